"""Stops the largest worker of any pool when memory runs short, before the kernel picks a process itself."""

import threading
import time
from weakref import WeakSet

from tenfold.server.workers import machine
from tenfold.server.workers.process import WATCH_SECONDS, Process

WORKERS_SHARE = 0.8
MOST_RESERVED_BYTES = 512 << 20
SMALL_BYTES = 32 << 20
"""Stopping a worker that has gained less would not help."""
FREEING_SECONDS = 0.2


class MemoryGuard:
    def __init__(self) -> None:
        self._processes: WeakSet[Process] = WeakSet()
        self._lock = threading.Lock()
        self._next_check = 0.0

    def add(self, process: Process) -> None:
        with self._lock:
            self._processes.add(process)

    def check(self) -> None:
        """An idle worker that holds memory goes before any busy one."""
        with self._lock:
            if (now := time.monotonic()) < self._next_check:
                return
            self._next_check = now + WATCH_SECONDS / 2
            large = [process for process in self._processes if process.gained_bytes > SMALL_BYTES]
            if large and _is_short(sum(process.gained_bytes for process in large)):
                victim = max(large, key=lambda process: (not process.is_busy, process.gained_bytes))
                victim.ran_out_of_memory = victim.is_busy
                victim.kill()
                self._processes.remove(victim)
                self._next_check = now + FREEING_SECONDS * victim.is_busy


def _is_short(gained_bytes: int) -> bool:
    """The reserve is for the libraries' code, and for what a worker can allocate between two checks."""
    total = machine.memory_bytes()
    return gained_bytes > WORKERS_SHARE * total or machine.free_bytes() < min(total // 6, MOST_RESERVED_BYTES)


MEMORY_GUARD = MemoryGuard()
