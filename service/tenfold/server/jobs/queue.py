"""What the API does with jobs: submit, wait for, follow, cancel and delete them."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from typing import get_args

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.registry import Collector

from tenfold.errors import UnavailableError
from tenfold.server.jobs.runner import Runner
from tenfold.server.jobs.tasks import PickledPlan
from tenfold.server.store import Claim, Job, Status, Store, Submission

POLL_SECONDS = 0.25


class JobQueue:
    """`wait` and `watch` are for the event loop. The other methods block."""

    def __init__(self, store: Store, runner: Runner | None) -> None:
        self._store, self._runner = store, runner
        self._is_released = False
        self.collector = QueueCollector(store, runner)

    def submit(self, submission: Submission, plan: PickledPlan) -> Job:
        """The job is on disk when this returns. A runner here with room starts on `plan` without a second commit."""
        runner = self._runner if self._runner and self._runner.has_room(submission.owner, len(plan.plan)) else None
        job, is_new = self._store.jobs.add(submission, sum(plan.fits), runner.name if runner else None)
        if runner and is_new:
            runner.adopt(Claim(job.id, job.owner), plan)
        return job

    def cancel(self, owner: str, id: str) -> Job:
        job = self._store.jobs.cancel(owner, id)
        self._drop(id)
        return job

    def delete(self, owner: str, id: str) -> None:
        self._store.jobs.delete(owner, id)
        self._drop(id)

    def release(self) -> None:
        """End every wait and watch, now and from now on, so that they do not hold up a shutdown."""
        self._is_released = True

    async def wait(self, job: Job, seconds: float) -> Job:
        """The job as soon as it ends, or as it stands after `seconds`."""
        async for state in self._states(job, time.monotonic() + seconds):
            job = state
        return job

    async def watch(self, job: Job) -> AsyncIterator[Job]:
        """The job as given, and then after each change, until it ends."""
        yield job
        async for state in self._states(job, float("inf")):
            if any(getattr(state, name) != getattr(job, name) for name in ("status", "done", "total", "notice")):
                yield (job := state)

    async def _states(self, job: Job, deadline: float) -> AsyncIterator[Job]:
        """A job that runs here tells of its end at once. For the rest, polls start quick and slow down."""
        started = time.monotonic()
        ending: asyncio.Future[Job | None] | None = None
        while not job.ended and not self._is_released and (now := time.monotonic()) < deadline:
            if ending is None and self._runner and (local := self._runner.ending(job.id)):
                ending = asyncio.wrap_future(local)
            ended = None
            if ending is None:
                await asyncio.sleep(min((now - started) / 5, POLL_SECONDS, deadline - now))
            elif (await asyncio.wait([ending], timeout=min(POLL_SECONDS, deadline - now)))[0]:
                ended, ending = ending.result(), None
            with suppress(UnavailableError):  # The job is safe, and what is known of it still holds.
                job = ended or await asyncio.to_thread(self._store.jobs.get, job.owner, job.id)
            yield job

    def _drop(self, id: str) -> None:
        if self._runner:
            self._runner.drop(id)


class QueueCollector(Collector):
    """Queue figures cover every replica, and every owner unless one is named. The others are this runner's."""

    def __init__(self, store: Store, runner: Runner | None = None, owner: str | None = None) -> None:
        self._store, self._runner, self._owner = store, runner, owner

    def collect(self) -> Iterator[Metric]:
        with suppress(UnavailableError):
            counts = dict.fromkeys(get_args(Status), 0) | self._store.jobs.counts(self._owner)
            yield _gauge("tenfold_jobs", "Stored jobs.", "status", counts)
            stored_bytes = self._store.stored_bytes(self._owner)
            yield GaugeMetricFamily("tenfold_stored_bytes", "Bytes of datasets and jobs.", stored_bytes)
        if runner := self._runner:
            yield _gauge("tenfold_workers", "Local worker processes.", "state", runner.pool.worker_counts())
            yield CounterMetricFamily("tenfold_worker_crashes", "Workers that died in a task.", runner.pool.crashes)
            yield from runner.telemetry.collect()
            if cluster := runner.cluster:
                yield GaugeMetricFamily(
                    "tenfold_dask_cores", "Cores of the cluster; 0 while it is lost.", cluster.cores
                )
                yield CounterMetricFamily("tenfold_dask_losses", "Times that the cluster was lost.", cluster.losses)


def _gauge(name: str, description: str, label: str, values: dict[str, int]) -> Metric:
    gauge = GaugeMetricFamily(name, description, labels=[label])
    for value, count in values.items():
        gauge.add_metric([value], count)
    return gauge
