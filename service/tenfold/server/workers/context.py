"""What a task is given in a worker: its job's plan, its threads, and a way to call back to the server."""

import pickle
from collections.abc import Callable
from typing import Any

from tenfold.server.workers.channel import Channel


class WorkerContext:
    def __init__(self, channel: Channel, pickled_plan: bytes) -> None:
        self._channel, self._pickled_plan = channel, pickled_plan
        self._plan: Any = None
        self.threads = 1
        """The cores that the present task may use."""

    def plan(self) -> Any:
        if self._plan is None:
            self._plan, self._pickled_plan = pickle.loads(self._pickled_plan), b""
        return self._plan

    def call(self, *arguments: Any) -> Any:
        """Run the `callback` of the task's Share in the server, and wait for its value."""
        self._channel.send(("call", arguments))
        return self._channel.receive()


Task = Callable[[WorkerContext], Any]
"""It must pickle, so it is a module's function or a `partial` of one."""
