"""A process that imports the libraries once and forks a worker on request.

Unlike that of `multiprocessing`, it needs no temporary file, sets its own environment and may run in a Dask worker.
"""

import atexit
import os
import socket
import subprocess
import sys
import threading
from contextlib import suppress

from tenfold.server.workers.channel import Channel

ONE_THREAD = dict.fromkeys(
    [f"{library}_NUM_THREADS" for library in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA")]
    + ["VECLIB_MAXIMUM_THREADS", "POLARS_MAX_THREADS"],
    "1",
)
KEEP_FREED_MEMORY = {
    "MALLOC_TRIM_THRESHOLD_": str(128 << 20),
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_ARENA_MAX": "1",
}
"""glibc would otherwise hand memory back after each fit, and fault it in again. A thread's own arena always does."""
MACOS_FORK = {"OBJC_DISABLE_INITIALIZE_FORK_SAFETY": "YES"}


class ForkServer:
    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._process: subprocess.Popen[bytes] | None = None
        self._requests: socket.socket
        self._lifeline, _never_written = os.pipe()
        """Every worker's stdin. It reaches its end when this process dies, however that happens."""
        atexit.register(self._stop)

    def start(self) -> None:
        """Returns at once, and does nothing while the server is alive."""
        with self._lock:
            if self._process and self._process.poll() is None:
                return
            self._stop()
            inherited = {name: value for name, value in os.environ.items() if not name.startswith("TENFOLD_")}
            path = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
            self._requests, theirs = socket.socketpair()
            with theirs:
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", "tenfold.server.workers.main", str(theirs.fileno())],
                    stdin=self._lifeline,
                    pass_fds=[theirs.fileno()],
                    env=KEEP_FREED_MEMORY | inherited | ONE_THREAD | MACOS_FORK | path,
                    process_group=0,  # Ctrl-C is for the server, which ends its workers itself.
                )

    def fork(self) -> Channel:
        """A connection to a new worker. It reaches its end if the worker never starts."""
        ours, theirs = socket.socketpair()
        with self._lock, ours, theirs:
            self.start()
            with suppress(OSError):
                socket.send_fds(self._requests, [b"f"], [theirs.fileno()])
                self._requests.recv(1)  # macOS loses a descriptor that is closed before it has arrived.
            return Channel(socket.socket(fileno=ours.detach()))

    def _stop(self) -> None:
        if process := self._process:
            process.kill()
            process.wait()
            self._requests.close()


FORKSERVER = ForkServer()
