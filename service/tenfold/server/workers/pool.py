"""Warm worker processes, each watched by a thread that kills it on cancel or over the memory limit."""

import threading
import time
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from operator import methodcaller
from queue import Empty, SimpleQueue
from typing import Any, Self

import structlog

from tenfold.errors import TenfoldError
from tenfold.server.workers.context import Task
from tenfold.server.workers.failures import CrashError, Failure, MemoryLimitError
from tenfold.server.workers.memory import MEMORY_GUARD
from tenfold.server.workers.process import LOST, Process
from tenfold.server.workers.scheduler import Scheduler, Share, Ticket

CRASH_RETRIES = 3
IDLE_SECONDS = 5
BLOATED_BYTES = 512 << 20

_NO_ANSWER = object()

log = structlog.get_logger()


class _Interrupted(Exception):
    """The task was cancelled, and its worker must go."""


@dataclass(eq=False)
class Worker:
    process: Process
    inbox: SimpleQueue[Ticket | None] = field(default_factory=SimpleQueue)


class Pool:
    """`resident` workers and one spare are always warm. A task is tried `retries` more times if its worker dies.

    `warm` names a function of `warming`. Importing that here would stall a Dask scheduler, which loads this module.
    """

    def __init__(self, noun: str, cores: int, resident: int, retries: int, warm: methodcaller) -> None:
        self.cores, self.ready, self.crashes = cores, False, 0
        self._noun, self._resident, self._retries, self._warm = noun, resident, retries, warm
        self._lock = threading.RLock()
        self._scheduler = Scheduler(cores)
        self._workers: list[Worker] = []
        self._idle: list[Worker] = []
        self._starting = 0
        self._is_open = False

    @classmethod
    def for_jobs(cls, cores: int) -> Self:
        return cls("job", cores, cores, CRASH_RETRIES, methodcaller("warm_for_jobs"))

    @classmethod
    def for_requests(cls, cores: int) -> Self:
        return cls("request", cores, 1, 1, methodcaller("warm_for_requests", cores))

    def start(self) -> None:
        with self._lock:
            self._is_open = True
            self._balance()

    def stop(self) -> None:
        with self._lock:
            self._is_open = self.ready = False
            for worker in self._workers:
                worker.process.kill()
                worker.inbox.put(None)

    def submit(self, share: Share, task: Task) -> Future[Any]:
        """The future gives the task's answer or a Failure. Cancelling it kills the task."""
        ticket = Ticket(share, task)
        with self._lock:
            self._scheduler.waiting.append(ticket)
            self._balance()
        return ticket.future

    def worker_counts(self) -> dict[str, int]:
        with self._lock:
            return {"busy": len(self._scheduler.running), "idle": len(self._idle), "starting": self._starting}

    def _balance(self) -> None:
        """Hand tasks to idle workers, and start the workers that are lacking."""
        if not self._is_open:
            return
        self._scheduler.drop_cancelled()  # Even with no worker idle, since they hold their requests' bodies.
        while self._idle and (ticket := self._scheduler.start_next()):
            worker = max(reversed(self._idle), key=lambda worker: worker.process.has(ticket.share))
            self._idle.remove(worker)
            worker.inbox.put(ticket)
        # The first worker starts alone, so that only one has to compile the kernels.
        wanted = min(self._needed() + 1, self._scheduler.most_workers) if self.ready else 1
        for _ in range(wanted - len(self._workers) - self._starting):
            self._starting += 1
            threading.Thread(target=self._supervise, name="tenfold-worker", daemon=True).start()

    def _needed(self) -> int:
        running, waiting = len(self._scheduler.running), len(self._scheduler.waiting)
        return max(self._resident, running, min(running + waiting, self.cores))

    def _supervise(self) -> None:
        if (worker := self._start_worker()) is None:
            return
        try:
            while self._run_next(worker):
                pass
        finally:
            worker.process.close()
            with self._lock:
                self._workers.remove(worker)
                self._balance()

    def _start_worker(self) -> Worker | None:
        worker = None
        try:
            worker = Worker(Process(self._warm))
            MEMORY_GUARD.add(worker.process)
        except LOST as error:
            if self._is_open:
                log.error("worker_did_not_start", cause=repr(error))
                time.sleep(1)
        with self._lock:
            self._starting -= 1
            if worker:
                self._workers.append(worker)
                self._idle.insert(0, worker)  # The last is used first, and its caches are the warmest.
                self.ready = self._is_open
                if not self._is_open:
                    worker.inbox.put(None)
            self._balance()
        return worker

    def _next_ticket(self, worker: Worker) -> Ticket | None:
        """None once the idle worker has died, is not needed, or holds on to much memory."""
        while True:
            with suppress(Empty):
                return worker.inbox.get(timeout=IDLE_SECONDS)
            with self._lock:
                if worker in self._idle and self._should_retire(worker):
                    self._idle.remove(worker)
                    return None

    def _should_retire(self, worker: Worker) -> bool:
        if len(self._idle) > self._needed() - len(self._scheduler.running) + 1 and worker is self._idle[0]:
            return True
        try:
            return worker.process.is_lost() or worker.process.measure() > BLOATED_BYTES
        except LOST:
            return True

    def _run_next(self, worker: Worker) -> bool:
        """Whether the worker can go on. A task left without an answer waits for another worker."""
        if (ticket := self._next_ticket(worker)) is None:
            return False
        started = time.monotonic()
        answer, is_usable = self._attempt(worker, ticket, started)
        with self._lock:
            self._charge(ticket, started)
            self._scheduler.running.remove(ticket)
            if answer is _NO_ANSWER:
                self._scheduler.waiting.insert(0, ticket)
            if is_usable:
                self._idle.append(worker)
                self._balance()
        if answer is not _NO_ANSWER:
            with suppress(InvalidStateError):  # It was cancelled.
                ticket.future.set_result(answer)
        with suppress(*LOST):
            worker.process.measure()
        return is_usable

    def _attempt(self, worker: Worker, ticket: Ticket, started: float) -> tuple[Any, bool]:
        try:
            if worker.process.is_lost():
                return _NO_ANSWER, False
            return worker.process.run(ticket, partial(self._watch, worker, ticket, started)), True
        except _Interrupted:
            return _NO_ANSWER, False
        except TenfoldError as error:
            return Failure(error.problem()), False
        except LOST:
            if worker.process.ran_out_of_memory:
                return Failure(MemoryLimitError(self._noun).problem()), False
            return self._note_crash(ticket), False
        except Exception as error:
            return Failure.of_fault(error), False

    def _charge(self, ticket: Ticket, started: float) -> None:
        seconds = time.monotonic() - started
        ticket.share.seconds += seconds - ticket.seconds
        ticket.seconds = seconds

    def _watch(self, worker: Worker, ticket: Ticket, started: float) -> None:
        gained, limit = worker.process.measure(), ticket.share.memory_limit
        if ticket.future.cancelled():
            raise _Interrupted
        if limit and gained > limit:
            raise MemoryLimitError(self._noun, limit)
        MEMORY_GUARD.check()
        with self._lock:
            self._charge(ticket, started)
            self._balance()

    def _note_crash(self, ticket: Ticket) -> object:
        if self._is_open:
            log.warning("worker_died")
            self.crashes += 1
            ticket.crashes += 1
        if ticket.crashes <= self._retries:
            return _NO_ANSWER
        return Failure(CrashError("worker", self._noun, ticket.crashes).problem())
