"""Decides which task runs next, so that jobs take turns and a short study never waits behind long fits."""

import uuid
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

BRIEF_SECONDS = 1.0
"""A job is brief until it has had this much time."""
STUCK_SECONDS = 3.0
"""A task that has run this long is not expected to end soon."""


def _nothing_saved(part: int) -> bytes:
    raise LookupError(part)


@dataclass(eq=False)
class Share:
    """One job's share of the workers."""

    plan: bytes = b""
    seconds: float = 0
    memory_limit: int | None = None
    fetch: Callable[[int], bytes] = _nothing_saved
    owner: str = ""
    key: str = field(default_factory=lambda: uuid.uuid4().hex)
    last_turn: int = 0
    was_evicted: bool = False

    @property
    def is_brief(self) -> bool:
        return self.seconds < BRIEF_SECONDS


@dataclass(eq=False)
class Ticket:
    """A pickled task. Cancelling its future stops it, even while it runs."""

    share: Share
    task: bytes
    future: Future[Any] = field(default_factory=Future)
    seconds: float = 0
    crashes: int = 0


class Scheduler:
    def __init__(self, cores: int) -> None:
        self.cores = cores
        self.waiting: list[Ticket] = []
        self.running: list[Ticket] = []
        self._turn = 0
        self._owners_turns: Counter[str] = Counter()

    def start_next(self) -> Ticket | None:
        self.waiting = [ticket for ticket in self.waiting if not ticket.future.cancelled()]
        ticket = self._for_free_core() if len(self.running) < self.cores else self._for_spare()
        if ticket:
            self._turn += 1
            ticket.share.last_turn, ticket.seconds = self._turn, 0
            self._owners_turns[ticket.share.owner] = self._turn
            self.waiting.remove(ticket)
            self.running.append(ticket)
        return ticket

    def evicts(self, ticket: Ticket) -> bool:
        """With no worker to spare, whether this task must give its own up: it has had a turn, and loses least."""
        had_turn = [other for other in self.running if other.seconds > BRIEF_SECONDS]
        if ticket is not min(had_turn, key=lambda other: other.seconds, default=None) or not self._for_spare():
            return False
        ticket.share.was_evicted |= ticket.seconds > STUCK_SECONDS
        return True

    def _for_free_core(self) -> Ticket | None:
        busy = Counter(ticket.share for ticket in self.running)
        return self._fairest(sorted(self.waiting, key=lambda ticket: (busy[ticket.share], ticket.share.last_turn)))

    def _for_spare(self) -> Ticket | None:
        """With every core taken, a job that has none may still start: a brief one, or any if all others are stuck."""
        busy = {ticket.share for ticket in self.running}
        left_out = [ticket for ticket in self.waiting if ticket.share not in busy]
        brief = [ticket for ticket in left_out if ticket.share.is_brief]
        if brief and sum(share.is_brief for share in busy) < self.cores:
            return self._fairest(brief[::-1])
        if all(ticket.seconds > STUCK_SECONDS for ticket in self.running):
            hopeful = [ticket for ticket in left_out if not ticket.share.was_evicted]
            return self._fairest(sorted(hopeful, key=lambda ticket: ticket.share.last_turn))
        return None

    def _fairest(self, tickets: list[Ticket]) -> Ticket | None:
        """The first task of the owner who has the fewest workers, and among those has waited longest."""
        busy, scheduler = Counter(ticket.share.owner for ticket in self.running), self._owners_turns
        return min(tickets, key=lambda ticket: (busy[ticket.share.owner], scheduler[ticket.share.owner]), default=None)
