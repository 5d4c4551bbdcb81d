"""The runner's end of one worker."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import psutil

from tenfold.server.jobs.forkserver import FORKSERVER
from tenfold.server.jobs.scheduler import Share, Ticket

WATCH_SECONDS = 0.05
KEPT_PLANS, KEPT_PLAN_BYTES = 16, 32 << 20
LOST = (EOFError, OSError, psutil.Error)
"""What talking to a dead worker raises."""


class Process:
    """Blocks until the new worker is warm."""

    def __init__(self) -> None:
        self._connection = FORKSERVER.fork()
        self._process = psutil.Process(self._connection.recv())
        self._warm_bytes = self._process.memory_info().rss
        self._plans: dict[str, int] = {}
        """The size of each plan that the worker has, the last used last."""

    def has(self, share: Share) -> bool:
        return share.key in self._plans

    def is_lost(self) -> bool:
        """An idle worker says nothing, so anything to read is the end of the connection."""
        return self._connection.poll()

    def memory(self) -> int:
        """The resident bytes that the worker has gained since it was warm."""
        return int(self._process.memory_info().rss - self._warm_bytes)

    def run(self, ticket: Ticket, watch: Callable[[], None]) -> Any:
        """The task's answer. `watch` is called often meanwhile, and may raise to give up."""
        self._send(ticket)
        while True:
            while not self._connection.poll(WATCH_SECONDS):
                watch()
            kind, value = self._connection.recv()
            if kind == "done":
                return value
            watch()
            self._connection.send_bytes(ticket.share.fetch(value))

    def kill(self) -> None:
        with suppress(psutil.Error):
            self._process.kill()

    def close(self) -> None:
        self.kill()
        self._connection.close()

    def _send(self, ticket: Ticket) -> None:
        share, is_new = ticket.share, not self.has(ticket.share)
        self._plans.pop(share.key, None)
        while len(self._plans) >= KEPT_PLANS or sum(self._plans.values()) > KEPT_PLAN_BYTES:
            del self._plans[next(iter(self._plans))]
        self._connection.send((share.key, [*self._plans] if is_new else [*self._plans, share.key], ticket.task))
        if is_new:
            self._connection.send_bytes(share.plan)
        self._plans[share.key] = len(share.plan)
