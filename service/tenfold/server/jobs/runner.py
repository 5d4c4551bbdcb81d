"""Claims jobs, keeps their leases, and lets them go when they are cancelled or the runner stops."""

import os
import socket
import threading
import time
from concurrent.futures import Future, wait
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING

import psutil
import structlog

from tenfold.errors import UnavailableError
from tenfold.server.jobs.admission import SMALL_BYTES, Admission
from tenfold.server.jobs.execution import Execution, Planner, Resources
from tenfold.server.jobs.planning import plan_again
from tenfold.server.jobs.tasks import PickledPlan
from tenfold.server.jobs.telemetry import Telemetry
from tenfold.server.settings import Settings
from tenfold.server.store import Claim, Job, Store
from tenfold.server.workers import machine
from tenfold.server.workers.failures import Failure
from tenfold.server.workers.pool import Pool
from tenfold.server.workers.scheduler import BRIEF_SECONDS

if TYPE_CHECKING:
    from tenfold.server.jobs.cluster import Cluster

TICK_SECONDS = 0.1
SWEEP_SECONDS = 5
DEFERENCE_SECONDS = 0.25
"""How long a busy runner leaves a new job for an idle one to take."""

log = structlog.get_logger()


class Runner:
    def __init__(self, store: Store, settings: Settings, planner: Planner = plan_again) -> None:
        self.name = _name(os.getpid())
        self.pool, self.telemetry = Pool.for_jobs(settings.workers or machine.cores()), Telemetry()
        self.cluster = _cluster(settings.dask_scheduler) if settings.dask_scheduler else None
        self._resources = Resources(store, settings, self.pool, self.cluster, planner, self.telemetry)
        self._store, self._leases, self._settings = store, store.leases, settings
        self._held: dict[str, Execution] = {}
        self._lock, self._woken, self._stopping = threading.Lock(), threading.Event(), threading.Event()
        self._renewed, self._budget = time.monotonic(), machine.memory_bytes() // 16
        self._threads = [
            threading.Thread(target=target, name="tenfold-runner", daemon=True)
            for target in (self._keep_ticking, self._keep_sweeping)
        ]

    @property
    def ready(self) -> bool:
        return self.pool.ready

    def start(self) -> None:
        self.pool.start()
        if self.cluster:
            self.cluster.start()
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        """Kill the workers and hand the jobs back, for any runner to resume at once."""
        with self._lock:
            self._stopping.set()
        self._woken.set()
        held = self._executions()
        for execution in held:
            execution.stop()
        self.pool.stop()
        wait([execution.ended for execution in held], timeout=2)
        if held:
            self._release([execution.claim for execution in held])
        if self.cluster:
            self.cluster.stop()
        for thread in self._threads:
            if thread.is_alive():
                thread.join(1)

    def wake(self) -> None:
        self._woken.set()

    def has_room(self, owner: str, size: int) -> bool:
        """Whether to take a new job directly. Where other machines may be idle, only if this one is."""
        if self._stopping.is_set():
            return False
        return self._admission().admits(owner, size) and (self._is_idle() or not self._store.is_shared)

    def adopt(self, claim: Claim, plan: PickledPlan | None = None) -> None:
        execution = Execution(self._resources, claim, plan)
        with self._lock:
            if not self._stopping.is_set():
                self._held[claim.id] = execution
                execution.ended.add_done_callback(partial(self._note_end, execution))
                execution.start()
                return
        self._release([claim])

    def drop(self, id: str) -> None:
        if execution := self._held.get(id):
            execution.stop()

    def ending(self, id: str) -> Future[Job | None] | None:
        """What tells of the job's end, if it runs here."""
        execution = self._held.get(id)
        return execution.ended if execution else None

    def _note_end(self, execution: Execution, ended: Future[Job | None]) -> None:
        with self._lock:
            if self._held.get(execution.claim.id) is execution:
                del self._held[execution.claim.id]
        if job := ended.result():
            self.telemetry.count_job(job)
        if execution.was_queued:
            self.wake()

    def _executions(self) -> list[Execution]:
        with self._lock:
            return list(self._held.values())

    def _admission(self) -> Admission:
        return Admission(((execution.owner, execution.size) for execution in self._executions()), self._budget)

    def _is_idle(self) -> bool:
        held = self._executions()
        return len(held) <= self.pool.cores and all(execution.seconds < BRIEF_SECONDS for execution in held)

    def _keep_ticking(self) -> None:
        with suppress(UnavailableError):
            self._expire_dead_neighbours()
        while not self._stopping.is_set():
            self._woken.clear()
            try:
                self._keep_leases()
                self._claim()
            except UnavailableError:
                self._stopping.wait(1)
            except Exception as error:
                log.error("runner_fault", trace=Failure.of_fault(error).trace)
                self._stopping.wait(1)
            self._woken.wait(TICK_SECONDS)

    def _keep_sweeping(self) -> None:
        while not self._stopping.wait(SWEEP_SECONDS):
            with suppress(UnavailableError):
                self._store.sweep()

    def _expire_dead_neighbours(self) -> None:
        """After a crash and restart on this host, there is no need to wait for the leases to run out."""
        for name in self._leases.runners():
            host, pid, _ = name.rsplit("/", 2)
            if host == socket.gethostname() and name != _name(int(pid)):
                self._leases.expire(name)

    def _keep_leases(self) -> None:
        held = {execution.claim: execution for execution in self._executions()}
        if not held:
            self._renewed = time.monotonic()
            return
        for claim in self._leases.lapsed(held):
            held[claim].stop()
        if time.monotonic() - self._renewed > self._settings.lease_seconds / 4:
            self._leases.renew(held)
            self._renewed = time.monotonic()

    def _claim(self) -> None:
        while self.pool.ready:
            is_idle, admission = self._is_idle(), self._admission()
            claim = self._leases.claim(
                self.name,
                held=[execution.claim.id for execution in self._executions()],
                none_of=admission.full,
                only_small_of=admission.small_only,
                small_bytes=SMALL_BYTES,
                older_than=0 if is_idle else DEFERENCE_SECONDS,
            )
            if claim:
                self.adopt(claim)
            if not (claim and is_idle):
                return

    def _release(self, claims: list[Claim]) -> None:
        with suppress(UnavailableError):  # The leases then run out instead.
            self._leases.release(claims)


def _name(pid: int) -> str:
    """Tells a runner's process from any other that had or will have its id."""
    try:
        process = psutil.Process(pid)
        if process.status() == psutil.STATUS_ZOMBIE:
            return ""
        return f"{socket.gethostname()}/{pid}/{process.create_time():.1f}"
    except psutil.Error:
        return ""


def _cluster(address: str) -> "Cluster":
    try:
        from tenfold.server.jobs.cluster import Cluster
    except ImportError:
        raise UnavailableError("TENFOLD_DASK_SCHEDULER needs Dask: pip install distributed.") from None
    return Cluster(address)
