"""Fair-share scheduling: owners take turns, so do their jobs, and short work does not wait behind long work."""

import uuid
from collections import Counter
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any

from tenfold.server.workers.context import Task

SPARES = 3
"""Workers beyond one a core, for jobs that have none. Twice as many again are kept for owners who have none."""
BRIEF_SECONDS = 1.0
"""A job is brief until it has had this much time."""
STUCK_SECONDS = 3.0
"""A task that has run this long is not expected to end soon."""


def _no_callback(*arguments: Any) -> Any:
    raise LookupError(arguments)


@dataclass(eq=False)
class Share:
    """One job's or one request's share of the workers."""

    plan: bytes = b""
    seconds: float = 0
    memory_limit: int | None = None
    callback: Callable[..., Any] = _no_callback
    """Answers `WorkerContext.call`, in the thread that watches the worker. A slow one returns a Future."""
    owner: str = ""
    key: str = field(default_factory=lambda: uuid.uuid4().hex)
    last_turn: int = 0
    parts_left: int = 0
    """Where it is known, the idle cores are divided among that many tasks."""

    @property
    def is_brief(self) -> bool:
        return self.seconds < BRIEF_SECONDS


@dataclass(eq=False)
class Ticket:
    """A task in the pool. Cancelling its future stops it, even while it runs."""

    share: Share
    task: Task
    future: Future[Any] = field(default_factory=Future)
    seconds: float = 0
    crashes: int = 0
    threads: int = 1


class Scheduler:
    def __init__(self, cores: int) -> None:
        self.cores, self.most_workers = cores, cores + 3 * SPARES
        self.waiting: list[Ticket] = []
        self.running: list[Ticket] = []
        self._turn = 0
        self._owners_turns: Counter[str] = Counter()

    def drop_cancelled(self) -> None:
        self.waiting = [ticket for ticket in self.waiting if not ticket.future.cancelled()]

    def start_next(self) -> Ticket | None:
        """A task of the owner with the fewest workers, and then of their job with the fewest; ties go by turns."""
        jobs = Counter(ticket.share for ticket in self.running)
        owners = Counter(ticket.share.owner for ticket in self.running)

        def rank(ticket: Ticket) -> tuple[int, ...]:
            share = ticket.share
            return owners[share.owner], self._owners_turns[share.owner], jobs[share], share.last_turn

        startable = (ticket for ticket in self.waiting if self._may_start(ticket.share, jobs, owners))
        if ticket := min(startable, key=rank, default=None):
            self._turn += 1
            self._owners_turns[ticket.share.owner] = ticket.share.last_turn = self._turn
            ticket.seconds, ticket.threads = 0, self._threads(ticket.share)
            self.waiting.remove(ticket)
            self.running.append(ticket)
        return ticket

    def _may_start(self, share: Share, jobs: Counter[Share], owners: Counter[str]) -> bool:
        """With every core taken, a job starts on a spare if it is brief, or if the others are stuck in long tasks."""
        running = len(self.running)
        if running < self.cores:
            return True
        if not owners[share.owner]:
            return running < self.most_workers
        if jobs[share] or running >= self.cores + SPARES:
            return False
        if share.is_brief:
            return sum(other.is_brief for other in jobs) < self.cores
        return all(ticket.seconds > STUCK_SECONDS for ticket in self.running)

    def _threads(self, share: Share) -> int:
        if not share.parts_left or any(ticket.share is not share for ticket in self.waiting):
            return 1
        idle = self.cores - sum(ticket.threads for ticket in self.running if ticket.share is not share)
        return max(idle // share.parts_left, 1)
