"""What a task is given in a worker: its job's plan, and a way to ask the runner for a saved part."""

import pickle
from multiprocessing.connection import Connection
from typing import Any


class WorkerContext:
    def __init__(self, connection: Connection, pickled_plan: bytes) -> None:
        self._connection, self._pickled_plan = connection, pickled_plan
        self._plan: Any = None

    def plan(self) -> Any:
        if self._plan is None:
            self._plan, self._pickled_plan = pickle.loads(self._pickled_plan), b""
        return self._plan

    def fetch(self, part: int) -> bytes:
        self._connection.send(("fetch", part))
        return self._connection.recv_bytes()
