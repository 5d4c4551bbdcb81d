"""Admission control for a runner. Each owner has their own room, so nobody waits behind another's backlog."""

from collections import Counter
from collections.abc import Iterable

JOBS = 32
"""The most jobs of one owner that a runner holds."""
SMALL_BYTES = 1 << 20


class Admission:
    """Once the held jobs fill the budget of bytes, an owner who has one of them gets in only with small jobs."""

    def __init__(self, held: Iterable[tuple[str, int]], budget: int) -> None:
        """`held` has the owner and size of each job."""
        counts: Counter[str] = Counter()
        for owner, size in held:
            counts[owner] += 1
            budget -= size
        self.full = [owner for owner, count in counts.items() if count >= JOBS]
        self.small_only = [] if budget > 0 else list(counts)

    def admits(self, owner: str, size: int) -> bool:
        return owner not in self.full and (size <= SMALL_BYTES or owner not in self.small_only)
