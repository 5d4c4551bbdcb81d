"""Warm worker processes, each watched by a thread that kills it on cancel or over the memory limit."""

import threading
import time
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

import structlog

from tenfold.errors import TenfoldError
from tenfold.server.jobs import machine
from tenfold.server.jobs.failures import CrashError, Failure, MemoryLimitError
from tenfold.server.jobs.process import LOST, Process
from tenfold.server.jobs.scheduler import Scheduler, Share, Ticket

SPARES = 3
"""Workers beyond one a core. One is kept idle for the next short study; the others start as needed."""
CRASH_RETRIES = 3
IDLE_SECONDS = 5
BLOATED_BYTES = 256 << 20

log = structlog.get_logger()


class _Interrupted(Exception):
    """The task was cancelled or evicted, and its worker must go."""


@dataclass(eq=False)
class Lane:
    process: Process
    inbox: SimpleQueue[Ticket | None] = field(default_factory=SimpleQueue)
    memory: int = 0


class Pool:
    def __init__(self, cores: int) -> None:
        self.cores, self.ready, self.crashes = cores, False, 0
        self._memory = int(0.8 * machine.memory_bytes())
        self._lock = threading.RLock()
        self._scheduler = Scheduler(cores)
        self._lanes: list[Lane] = []
        self._idle: list[Lane] = []
        self._starting = 0
        self._is_open = False

    def start(self) -> None:
        with self._lock:
            self._is_open = True
            self._balance()

    def stop(self) -> None:
        with self._lock:
            self._is_open = self.ready = False
            for lane in self._lanes:
                lane.process.kill()
                lane.inbox.put(None)

    def submit(self, share: Share, task: bytes) -> Future[Any]:
        """The future gives the task's answer or a Failure. Cancelling it kills the task."""
        ticket = Ticket(share, task)
        with self._lock:
            self._scheduler.waiting.append(ticket)
            self._balance()
        return ticket.future

    def census(self) -> dict[str, int]:
        with self._lock:
            return {"busy": len(self._scheduler.running), "idle": len(self._idle), "starting": self._starting}

    def _balance(self) -> None:
        """Hand tasks to idle workers, and start the workers that are lacking."""
        if not self._is_open:
            return
        while self._idle and (ticket := self._scheduler.start_next()):
            lane = max(reversed(self._idle), key=lambda lane: lane.process.has(ticket.share))
            self._idle.remove(lane)
            lane.inbox.put(ticket)
        # The first worker starts alone, so that only one has to compile the kernels.
        wanted = min(max(self.cores, len(self._scheduler.running)) + 1, self.cores + SPARES) if self.ready else 1
        for _ in range(wanted - len(self._lanes) - self._starting):
            self._starting += 1
            threading.Thread(target=self._keep_lane, name="tenfold-lane", daemon=True).start()

    def _keep_lane(self) -> None:
        if (lane := self._open_lane()) is None:
            return
        try:
            while (ticket := self._next_ticket(lane)) and self._run(lane, ticket):
                pass
        finally:
            lane.process.close()
            with self._lock:
                self._lanes.remove(lane)
                self._balance()

    def _open_lane(self) -> Lane | None:
        lane = None
        try:
            lane = Lane(Process())
        except LOST as error:
            if self._is_open:
                log.error("worker_did_not_start", cause=repr(error))
                time.sleep(1)
        with self._lock:
            self._starting -= 1
            if lane:
                self._lanes.append(lane)
                self._idle.append(lane)
                self.ready = self._is_open
                if not self._is_open:
                    lane.inbox.put(None)
            self._balance()
        return lane

    def _next_ticket(self, lane: Lane) -> Ticket | None:
        """None once the idle worker has died, is not needed, or holds on to much memory."""
        while True:
            with suppress(Empty):
                return lane.inbox.get(timeout=IDLE_SECONDS)
            with self._lock:
                if lane in self._idle and self._should_retire(lane):
                    self._idle.remove(lane)
                    return None

    def _should_retire(self, lane: Lane) -> bool:
        if len(self._idle) > max(self.cores - len(self._scheduler.running), 0) + 1:
            return True
        try:
            return lane.process.is_lost() or lane.process.memory() > BLOATED_BYTES
        except LOST:
            return True

    def _run(self, lane: Lane, ticket: Ticket) -> bool:
        """Whether the worker can go on. A task left without an answer waits for another worker."""
        started = time.monotonic()
        answer, is_usable = self._attempt(lane, ticket, started)
        with self._lock:
            self._charge(ticket, started)
            lane.memory = 0
            if ticket in self._scheduler.running:
                self._scheduler.running.remove(ticket)
            if answer is None:
                self._scheduler.waiting.insert(0, ticket)
            else:
                with suppress(InvalidStateError):  # It was cancelled.
                    ticket.future.set_result(answer)
            if is_usable:
                self._idle.append(lane)
                self._balance()
        return is_usable

    def _attempt(self, lane: Lane, ticket: Ticket, started: float) -> tuple[Any, bool]:
        try:
            if lane.process.is_lost():
                return None, False
            return lane.process.run(ticket, partial(self._watch, lane, ticket, started)), True
        except _Interrupted:
            return None, False
        except TenfoldError as error:
            return Failure(error.problem()), False
        except LOST:
            return self._note_crash(ticket), False
        except Exception as error:
            return Failure.of_fault(error), False

    def _charge(self, ticket: Ticket, started: float) -> None:
        seconds = time.monotonic() - started
        ticket.share.seconds += seconds - ticket.seconds
        ticket.seconds = seconds

    def _watch(self, lane: Lane, ticket: Ticket, started: float) -> None:
        lane.memory, limit = lane.process.memory(), ticket.share.memory_limit
        if ticket.future.cancelled():
            raise _Interrupted
        if limit and lane.memory > limit:
            raise MemoryLimitError(f"the limit of {limit:,} bytes")
        with self._lock:
            self._charge(ticket, started)
            used = [other.memory for other in self._lanes]
            if not limit and sum(used) > self._memory and lane.memory == max(used):
                raise MemoryLimitError(f"the limit of {self._memory:,} bytes that all fits share")
            if len(self._scheduler.running) == self.cores + SPARES and self._scheduler.evicts(ticket):
                self._scheduler.running.remove(ticket)  # At once, so that no second task is evicted too.
                raise _Interrupted
            self._balance()

    def _note_crash(self, ticket: Ticket) -> Failure | None:
        if self._is_open:
            log.warning("worker_died")
            self.crashes += 1
            ticket.crashes += 1
        if ticket.crashes <= CRASH_RETRIES:
            return None
        return Failure(CrashError("process that fits", ticket.crashes).problem())
