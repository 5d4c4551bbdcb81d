"""Which jobs a runner has room for. Each owner has their own room, so nobody waits behind another's backlog."""

from collections import Counter
from collections.abc import Iterable
from typing import Generic, Protocol, TypeVar

JOBS = 16
"""Long jobs of one owner that a runner keeps. It tries as many new ones from the queue."""


class Held(Protocol):
    @property
    def owner(self) -> str: ...
    @property
    def size(self) -> int: ...


H = TypeVar("H", bound=Held)


class Group(Generic[H]):
    """Jobs that share a budget of bytes, past which an owner may still have one."""

    def __init__(self, budget: int) -> None:
        self.jobs: list[H] = []
        self._counts: Counter[str] = Counter()
        self._free_bytes = budget

    def add(self, job: H) -> None:
        self.jobs.append(job)
        self._counts[job.owner] += 1
        self._free_bytes -= job.size

    def has_room(self, owner: str, factor: int = 1) -> bool:
        return self._counts[owner] < (factor * JOBS if self._free_bytes > 0 else 1)

    def full_owners(self) -> list[str]:
        return [owner for owner in self._counts if not self.has_room(owner)]


def divide(held: Iterable[H], budget: int) -> tuple[Group[H], Group[H]]:
    """The earliest jobs, which are kept, and the rest, which are on trial and go back to the queue if long."""
    kept, on_trial = Group[H](budget), Group[H](budget)
    for job in held:
        (kept if kept.has_room(job.owner) else on_trial).add(job)
    return kept, on_trial
