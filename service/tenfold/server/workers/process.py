"""The server's end of one worker."""

from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from operator import methodcaller
from typing import Any

import psutil

from tenfold.server.workers.forkserver import FORKSERVER
from tenfold.server.workers.scheduler import Share, Ticket

WATCH_SECONDS = 0.025
KEPT_PLANS, KEPT_PLAN_BYTES = 16, 32 << 20
LOST = (EOFError, OSError, psutil.Error)
"""What talking to a dead worker raises."""


class Process:
    """Blocks until the new worker has run `warm`."""

    def __init__(self, warm: methodcaller) -> None:
        self._channel = FORKSERVER.fork()
        try:
            self._channel.send(warm)
            self._process = psutil.Process(self._channel.receive())
            self._warm_bytes = self._process.memory_info().rss
        except LOST:
            self._channel.close()
            raise
        self._plans: dict[str, int] = {}
        """The size of each plan that the worker has, the last used last."""
        self.gained_bytes = 0
        """Resident memory beyond that of the warm worker, when last measured."""
        self.is_busy = self.ran_out_of_memory = False

    def has(self, share: Share) -> bool:
        return share.key in self._plans

    def is_lost(self) -> bool:
        """An idle worker says nothing, so anything to read is the end of the connection."""
        return self._channel.poll()

    def measure(self) -> int:
        self.gained_bytes = self._process.memory_info().rss - self._warm_bytes
        return self.gained_bytes

    def run(self, ticket: Ticket, watch: Callable[[], None]) -> Any:
        """The task's answer. `watch` is called often meanwhile, and may raise to give up."""
        self.is_busy = True
        self._send(ticket)
        while True:
            while not self._channel.poll(WATCH_SECONDS):
                watch()
            kind, value = self._channel.receive()
            if kind == "done":
                self.is_busy = False
                return value
            watch()
            self._channel.send(_awaited(ticket.share.callback(*value), watch))

    def kill(self) -> None:
        self.gained_bytes = 0
        with suppress(psutil.Error):
            self._process.kill()

    def close(self) -> None:
        self.kill()
        self._channel.close()

    def _send(self, ticket: Ticket) -> None:
        share, is_new = ticket.share, not self.has(ticket.share)
        self._plans.pop(share.key, None)
        while len(self._plans) >= KEPT_PLANS or sum(self._plans.values()) > KEPT_PLAN_BYTES:
            del self._plans[next(iter(self._plans))]
        kept = [*self._plans] if is_new else [*self._plans, share.key]
        self._channel.send((share.key, kept, share.plan if is_new else None, ticket.task, ticket.threads))
        self._plans[share.key] = len(share.plan)


def _awaited(reply: Any, watch: Callable[[], None]) -> Any:
    """The watch goes on while a future is pending. Otherwise the task would count as brief for as long as it waited."""
    if not isinstance(reply, Future):
        return reply
    try:
        while not wait([reply], WATCH_SECONDS).done:
            watch()
        return reply.result()
    finally:
        reply.cancel()
