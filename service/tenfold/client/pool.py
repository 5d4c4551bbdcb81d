"""Runs a plan's parts on all cores: in a thread of this process at once, and in workers as each becomes ready.

Workers are new interpreters that never import the caller's script, and cloudpickle carries what it defined. A plan that
cannot be carried runs in this process alone.
"""

import ctypes
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
import weakref
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import nullcontext, suppress
from functools import partial
from typing import Any, Protocol

from joblib import cpu_count

from tenfold.client.pickling import pickled
from tenfold.client.worker import run_part
from tenfold.errors import TenfoldError
from tenfold.studies import Part

IDLE_SECONDS = 30.0
_ALONE_SECONDS = 0.1
"""Work that ends sooner starts no worker."""
_TICK_SECONDS = 0.05
_LANE = "tenfold-fits"
_FITTING = threading.Lock()
"""A fit changes this process's warning filters and BLAS threads, which two threads would restore in the wrong order."""


class Runnable(Protocol):
    def run(self, part: int) -> Part: ...


def _surroundings() -> tuple[str, dict[str, str]]:
    """The folder and the variables that a worker must share with its caller."""
    return os.getcwd(), os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}


class _Worker:
    def __init__(self) -> None:
        self.lock, self.surroundings = threading.Lock(), _surroundings()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "tenfold.client.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=self.surroundings[1],
            start_new_session=True,  # Ctrl-C is for the caller, who ends the workers.
        )

    def ask(self, message: bytes | tuple[int, int] | None) -> Any:
        """Load a pickled plan, run a part of it on some threads, or forget it."""
        assert self.process.stdin and self.process.stdout
        try:
            pickle.dump(message, self.process.stdin, pickle.HIGHEST_PROTOCOL)
            self.process.stdin.flush()
            answer = pickle.load(self.process.stdout)
        except (EOFError, OSError, ValueError):
            raise TenfoldError("A worker process died in a fit, perhaps for lack of memory. Try `workers=1`.") from None
        if isinstance(answer, Exception):
            raise answer
        return answer

    def stop(self) -> None:
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)
        with suppress(OSError), self.process:
            pass


def _stop(workers: list[_Worker]) -> None:
    while workers:
        workers.pop().stop()


class _Run:
    """Some parts of one plan, which each lane takes in turn."""

    def __init__(self, work: Runnable, numbers: range, cores: int) -> None:
        self.work, self.cores = work, cores
        self.waiting, self.unfinished = deque(numbers), len(numbers)
        self.finished: queue.SimpleQueue[tuple[int, Part] | BaseException] = queue.SimpleQueue()

    def here(self, within_a_fit: bool) -> None:
        with nullcontext() if within_a_fit else _FITTING:
            self._take_parts(partial(run_part, self.work))

    def on(self, worker: _Worker, plan: bytes) -> None:
        with worker.lock, suppress(Exception):
            worker.ask(plan)
            self._take_parts(lambda number, count: worker.ask((number, count)))
            worker.ask(None)

    def _take_parts(self, run: Callable[[int, int], Part]) -> None:
        """Cores that no part is left for go to the threads of those that run."""
        while True:
            try:
                number = self.waiting.popleft()
            except IndexError:
                return
            try:
                self.finished.put((number, run(number, max(1, self.cores // max(self.unfinished, 1)))))
            except BaseException as error:
                self.finished.put(error)
                return


class LocalPool:
    def __init__(self, cores: int | None) -> None:
        self.cores = cores or int(cpu_count())
        self._workers: list[_Worker] = []
        self._lock, self._idle = threading.RLock(), threading.Timer(0, int)
        weakref.finalize(self, _stop, self._workers)

    def run(self, work: Runnable, numbers: range) -> Generator[tuple[int, Part] | None, None, None]:
        """Each part with its number as it ends, and None as time passes. Leaving the loop stops the work."""
        with self._lock:
            self._idle.cancel()
            run = _Run(work, numbers, self.cores)
            within_a_fit = threading.current_thread().name == _LANE
            here = threading.Thread(target=run.here, args=(within_a_fit,), name=_LANE, daemon=True)
            here.start()
            try:
                yield from self._follow(run)
            except BaseException:
                run.waiting.clear()
                _stop(self._workers)
                if here.is_alive():  # Python has no other way to stop a thread in the middle of a fit.
                    ctypes.pythonapi.PyThreadState_SetAsyncExc(
                        ctypes.c_ulong(here.ident or 0), ctypes.py_object(SystemExit)
                    )
                raise
            if self._workers:
                self._idle = threading.Timer(IDLE_SECONDS, partial(_stop_idle, self._lock, self._workers))
                self._idle.daemon = True
                self._idle.start()

    def close(self) -> None:
        self._idle.cancel()
        _stop(self._workers)

    def _follow(self, run: _Run) -> Iterator[tuple[int, Part] | None]:
        help_from: float | None = time.monotonic() + (0 if self._workers else _ALONE_SECONDS)
        while run.unfinished:
            if help_from is not None and time.monotonic() >= help_from:
                help_from = None
                self._share(run)
            try:
                found = run.finished.get(timeout=_TICK_SECONDS)
            except queue.Empty:
                yield None
                continue
            if isinstance(found, BaseException):
                raise found
            run.unfinished -= 1
            yield found

    def _share(self, run: _Run) -> None:
        wanted = min(self.cores - 1, len(run.waiting), run.unfinished - 1)
        if wanted and (plan := pickled(run.work)):
            if any(each.process.poll() is not None or each.surroundings != _surroundings() for each in self._workers):
                _stop(self._workers)
            self._workers += [_Worker() for _ in range(wanted - len(self._workers))]
            for worker in self._workers[:wanted]:
                threading.Thread(target=run.on, args=(worker, plan), daemon=True).start()


def _stop_idle(lock: "threading.RLock", workers: list[_Worker]) -> None:
    if lock.acquire(blocking=False):
        _stop(workers)
        lock.release()
