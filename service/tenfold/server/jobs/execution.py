"""Takes one claimed job from its plan to its result, in a thread that only waits and stores."""

import threading
import time
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, TypeVar

import structlog

from tenfold.errors import ConflictError, TenfoldError, UnavailableError
from tenfold.limits import Limits
from tenfold.server.jobs import tasks
from tenfold.server.jobs.checkpoints import Checkpoints, signature
from tenfold.server.jobs.telemetry import Telemetry
from tenfold.server.settings import Settings
from tenfold.server.store import Claim, Job, Store
from tenfold.server.workers.failures import CrashError, Failure, TimeLimitError, WorkerError
from tenfold.server.workers.pool import Pool
from tenfold.server.workers.scheduler import Share
from tenfold.studies.study import Plan, versions

if TYPE_CHECKING:
    from tenfold.server.jobs.cluster import Cluster

T = TypeVar("T")
Planner = Callable[[str, bytes, bytes | None, Mapping[str, bytes], Limits], Plan]
TAKEOVERS = 10
"""More than a worker's retries: a runner fits nothing, so its death is seldom the job's fault."""
WAKE_SECONDS = 0.1
RETRY_SECONDS = 0.5
BATCH_PARTS = 2_000
CLUSTER_LOST = "The Dask cluster was out of reach or had no workers, so the job went on with the server's own."

log = structlog.get_logger()


@dataclass(frozen=True)
class Resources:
    """What all of a runner's jobs share."""

    store: Store
    settings: Settings
    pool: Pool
    cluster: "Cluster | None"
    planner: Planner
    telemetry: Telemetry


class _Stopped(Exception):
    """The job is no longer this runner's."""


class Execution:
    def __init__(self, resources: Resources, claim: Claim, plan: tasks.PickledPlan | None) -> None:
        self.claim, self.owner, self.was_queued = claim, claim.owner, plan is None
        self.ended: Future[Job | None] = Future()
        """Gives the job if it ended here, and None if it was let go."""
        self.ended.set_running_or_notify_cancel()
        self._resources, self._leases, self._plan = resources, resources.store.leases, plan
        self._share = Share(
            plan.plan if plan else b"", claim.seconds, resources.settings.max_job_memory_bytes, self._fetch, claim.owner
        )
        self._checkpoints, self._signature = Checkpoints([], set()), ""
        self._in_flight: dict[Future[Any], list[int]] = {}
        self._completed: SimpleQueue[Future[Any] | None] = SimpleQueue()
        self._stopping = threading.Event()
        self._started = time.monotonic()
        self._starts_here = resources.cluster is None or resources.cluster.is_full
        self._has_noticed_loss = False

    @property
    def size(self) -> int:
        """The bytes of the plan, or until that is made, of what it is made from."""
        return len(self._share.plan) or self.claim.input_bytes

    @property
    def seconds(self) -> float:
        return self.claim.seconds + time.monotonic() - self._started

    def start(self) -> None:
        threading.Thread(target=self._main, name="tenfold-job", daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()
        self._completed.put(None)

    def _main(self) -> None:
        job = None
        try:
            with suppress(_Stopped):
                job = self._run_to_end()
        finally:
            self.ended.set_result(job)

    def _run_to_end(self) -> Job | None:
        try:
            return self._compute()
        except _Stopped:
            raise
        except WorkerError as error:
            failure = error.failure
        except TenfoldError as error:
            failure = Failure(error.problem())
        except Exception as error:
            failure = Failure.of_fault(error)
        finally:
            self._release()
        log.warning("job_failed", job=self.claim.id, problem=failure.problem["type"], trace=failure.trace)
        return self._retry(self._leases.fail, failure.problem)

    def _compute(self) -> Job | None:
        if self.claim.takeovers > TAKEOVERS:
            raise CrashError("runner", "job", self.claim.takeovers)
        fits, checkpoints = self._prepare()
        decision = b""
        for count in [*(count for count in checkpoints if count < len(fits)), len(fits)]:
            self._run_parts(count, decision)
            if count == len(fits) or (decision := self._ask(tasks.decide, count)) is None:
                break
        result, predictions = self._ask(tasks.summarise, count)
        return self._retry(self._leases.succeed, result, predictions, sum(fits[:count]))

    def _prepare(self) -> tuple[list[int], list[int]]:
        plan, fits, checkpoints = self._plan or self._plan_again()
        self._share = Share(plan, self._share.seconds, self._share.memory_limit, self._fetch, self.owner)
        self._plan, self._signature = None, signature(fits)
        is_resumed = self.claim.attempt > 1
        self._checkpoints = Checkpoints(fits, self._retry(self._leases.saved, self._signature) if is_resumed else set())
        if is_resumed:
            self._save()
        return fits, checkpoints

    def _plan_again(self) -> tasks.PickledPlan:
        if (inputs := self._retry(self._leases.inputs)) is None:
            raise _Stopped
        limits = self._resources.settings.limits
        planner = partial(self._resources.planner, inputs.kind, inputs.request, inputs.file, inputs.datasets, limits)
        self._submit(self._resources.pool, [], tasks.make_plan, planner)
        packed: tasks.PickledPlan = self._next_answer()[1]
        return packed

    def _run_parts(self, count: int, decision: bytes) -> None:
        """Two tasks a core are out at a time, so that no worker waits for this thread. Batches shrink near the end."""
        todo = deque(number for number in range(count) if number not in self._checkpoints.finished)
        while todo or self._in_flight:
            place, window = self._place()
            self._share.parts_left = len(todo) + sum(map(len, self._in_flight.values()))
            while todo and len(self._in_flight) < window:
                size = min(max(len(todo) // (4 * max(place.cores, 1)), 1), BATCH_PARTS)
                numbers = [todo.popleft() for _ in range(size)]
                self._submit(place, numbers, tasks.run, numbers, decision, versions())
            if completed := self._poll():
                numbers, answer = completed
                parts, seconds = answer or ({}, 0)  # A cluster that was lost gives the parts back.
                todo.extendleft(number for number in reversed(numbers) if number not in parts)
                self._resources.telemetry.count_fits(self._checkpoints.add(parts), seconds)

    def _place(self) -> "tuple[Pool | Cluster, int]":
        """Where tasks go now, and how many at once. A job that finds the cluster full starts here: it may be short."""
        pool, cluster = self._resources.pool, self._resources.cluster
        if cluster and cluster.is_lost and not self._has_noticed_loss:
            self._retry(self._leases.notify, CLUSTER_LOST)
            self._has_noticed_loss = True
        if cluster is None or not cluster.cores:
            return pool, 2 * pool.cores
        return (pool, 1) if self._starts_here and self._share.is_brief else (cluster, 2 * cluster.cores)

    def _ask(self, task: Callable[..., Any], count: int) -> Any:
        if not self._checkpoints.is_readable:
            self._save()
        self._submit(self._resources.pool, [], task, count, self._checkpoints.in_memory)
        return self._next_answer()[1]

    def _submit(self, place: "Pool | Cluster", numbers: list[int], task: Callable[..., Any], *arguments: Any) -> None:
        future = place.submit(self._share, partial(task, *arguments))
        self._in_flight[future] = numbers
        future.add_done_callback(self._completed.put)

    def _next_answer(self) -> tuple[list[int], Any]:
        while not (completed := self._poll()):
            pass
        return completed

    def _poll(self) -> tuple[list[int], Any] | None:
        """A finished task's part numbers and answer, if one comes soon."""
        if self.seconds > self._resources.settings.max_job_seconds:
            raise TimeLimitError("job", self._resources.settings.max_job_seconds)
        if self._checkpoints.is_due:
            self._save()
        future = None
        with suppress(Empty):
            future = self._completed.get(timeout=WAKE_SECONDS)
        if self._stopping.is_set():
            raise _Stopped
        if future is None:
            return None
        if isinstance(answer := future.result(), Failure):
            raise WorkerError(answer)
        return self._in_flight.pop(future), answer

    def _save(self) -> None:
        progress = self._checkpoints.progress(self.seconds)
        if not self._retry(self._leases.save, self._signature, self._checkpoints.unsaved, progress):
            raise _Stopped
        self._checkpoints.mark_saved()

    def _fetch(self, number: int) -> bytes:
        """Called by the pool for a worker. A part is missing only once the job has ended."""
        with suppress(_Stopped):
            if part := self._retry(self._leases.part, self._signature, number):
                return part
        raise ConflictError("A saved part of the job is gone. Send the study again.")

    def _retry(self, operation: Callable[..., T], *arguments: Any) -> T:
        """Retry a store operation through a full disk or a lost database, which do not count as the job's time."""
        while not self._stopping.is_set():
            tried = time.monotonic()
            with suppress(UnavailableError):
                return operation(self.claim, *arguments)
            self._stopping.wait(RETRY_SECONDS)
            self._started += time.monotonic() - tried
        raise _Stopped

    def _release(self) -> None:
        for future in self._in_flight:
            future.cancel()
        if self._resources.cluster:
            self._resources.cluster.forget(self._share)
        # The share refers back to this object, so the bytes would otherwise wait for the garbage collector.
        self._share, self._checkpoints = Share(seconds=self._share.seconds), Checkpoints([], set())
