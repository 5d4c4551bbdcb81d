"""Admission control for the web process: what each owner's requests may hold in its memory."""

import threading
from collections import Counter

from starlette.types import ASGIApp, Receive, Scope, Send

from tenfold.errors import BusyError, TooLargeError
from tenfold.server.settings import Settings
from tenfold.server.workers import machine

HEAVY_BYTES = 1 << 20
MEMORY_SHARE, OWNER_SHARE = 0.25, 0.75
"""Heavy requests hold at most that share of the memory, and one owner's at most that share of it."""
MOST_OFFLOADED = 256


class Capacity:
    """Middleware that puts a Reservation in `scope["reservation"]`, and frees it when the response has been sent."""

    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self.app, self.settings = app, settings
        self.budget = int(MEMORY_SHARE * machine.memory_bytes())
        self.heavy: set[Reservation] = set()
        self.offloaded: Counter[str] = Counter()
        self.lock = threading.Lock()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        reservation = scope["reservation"] = Reservation(self, scope.get("owner", ""))
        try:
            await self.app(scope, receive, send)
        finally:
            reservation.release()


class Reservation:
    def __init__(self, capacity: Capacity, owner: str) -> None:
        self._capacity, self.owner, self.size = capacity, owner, 0
        self._is_offloaded = self._is_released = False

    def add(self, size: int) -> None:
        """Count bytes that the request is about to hold, or raise. Any thread may call this."""
        capacity = self._capacity
        with capacity.lock:
            if self.size + size > HEAVY_BYTES and not self._is_released:
                self._check(self.size + size, capacity.heavy - {self})
                capacity.heavy.add(self)
            self.size += size

    def queue(self) -> None:
        """Count the request among those of its owner that need a worker, or raise."""
        if not self._is_offloaded:
            if self._capacity.offloaded[self.owner] >= MOST_OFFLOADED:
                raise BusyError(f"You have {MOST_OFFLOADED} requests in progress. Try again when some have ended.")
            self._capacity.offloaded[self.owner] += 1
            self._is_offloaded = True

    def release(self) -> None:
        self._capacity.offloaded[self.owner] -= self._is_offloaded
        self._is_offloaded = False
        with self._capacity.lock:
            self._is_released = True
            self._capacity.heavy.discard(self)

    def _check(self, size: int, others: set["Reservation"]) -> None:
        budget, most = self._capacity.budget, self._capacity.settings.max_heavy_requests
        own, allowed = [other.size for other in others if other.owner == self.owner], int(OWNER_SHARE * budget)
        if size > allowed:
            raise TooLargeError(
                f"The request holds {size:,} bytes or more, and this server has memory for {allowed:,}. "
                "Send fewer rows or a Parquet file, or have the operator give the server more memory."
            )
        if len(own) >= most:
            raise BusyError(
                f"You have {most} large requests in flight already. "
                "Try again in a moment, or have the operator raise TENFOLD_MAX_HEAVY_REQUESTS."
            )
        if size + sum(own) > allowed or size + sum(other.size for other in others) > budget:
            raise BusyError("Large requests in flight fill the memory that is set aside for them. Try again shortly.")
