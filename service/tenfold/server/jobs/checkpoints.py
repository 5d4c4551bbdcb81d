"""The parts that a job has finished: which are saved, which are in memory, and how far along it is."""

import hashlib
import time

from tenfold.server.store import Progress
from tenfold.studies import versions

SAVE_SECONDS = 0.5
"""A job that ends sooner saves no parts."""
KEPT_BYTES = 32 << 20


def signature(fits: list[int]) -> str:
    """Saved parts are used only by the same cut of the plan, under the same libraries."""
    return hashlib.sha256(f"{versions()} {fits}".encode()).hexdigest()[:16]


class Checkpoints:
    def __init__(self, fits: list[int], saved: set[int]) -> None:
        self.finished = set(saved)
        self.in_memory: dict[int, bytes] = {}
        self.unsaved: dict[int, bytes] = {}
        self._fits, self._resumed = fits, len(saved)
        self._done, self._total = sum(fits[number] for number in saved), sum(fits)
        self._bytes = self._unsaved_bytes = 0
        self._started = self._saved_at = time.monotonic()

    def add(self, parts: dict[int, bytes]) -> int:
        """The number of fits in the parts."""
        size, fits = sum(map(len, parts.values())), sum(self._fits[number] for number in parts)
        self.finished.update(parts)
        self.unsaved.update(parts)
        self._done += fits
        self._bytes += size
        self._unsaved_bytes += size
        if self._bytes <= KEPT_BYTES:
            self.in_memory.update(parts)
        return fits

    @property
    def is_due(self) -> bool:
        is_late = time.monotonic() - self._saved_at > SAVE_SECONDS
        return bool(self.unsaved) and (is_late or self._unsaved_bytes > KEPT_BYTES)

    @property
    def is_readable(self) -> bool:
        """Whether every finished part is either in memory or in the store."""
        return self.unsaved.keys() <= self.in_memory.keys()

    def mark_saved(self) -> None:
        self.unsaved, self._unsaved_bytes, self._saved_at = {}, 0, time.monotonic()

    def progress(self, seconds: float) -> Progress:
        """The time left goes by parts, which are cut to take about as long as each other, as fits are not."""
        ran, left = len(self.finished) - self._resumed, len(self._fits) - len(self.finished)
        eta = (time.monotonic() - self._started) * left / ran if ran else None
        return Progress(self._done, self._total, seconds, eta)
