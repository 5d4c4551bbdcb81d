"""Runs tasks on a Dask cluster. Each Dask worker keeps a Pool, because Dask's own cancel leaves a fit running."""

import asyncio
import pickle
import threading
import uuid
from concurrent.futures import CancelledError, Future, wait
from contextlib import suppress
from functools import partial
from typing import Any

import structlog
from distributed import Client, KilledWorker, get_worker

from tenfold.errors import UnavailableError
from tenfold.server.workers.context import Task, WorkerContext
from tenfold.server.workers.failures import Failure
from tenfold.server.workers.pool import CRASH_RETRIES, Pool
from tenfold.server.workers.scheduler import Share

LOOK_SECONDS = 0.5
PATIENCE_SECONDS = 10
LOST = (CancelledError, KilledWorker, OSError)
"""How the loss of a scheduler, of workers or of a plan that they held shows itself."""

log = structlog.get_logger()


class Cluster:
    def __init__(self, address: str) -> None:
        self.cores = self.losses = 0
        self.is_lost = False
        """Whether the scheduler was last found to be out of reach, or without workers."""
        self._address, self._prefix = address, f"tenfold-{uuid.uuid4().hex}"
        self._own_tasks = self._other_tasks = 0
        self._client: Any = None
        self._plans: dict[str, asyncio.Task[Any]] = {}
        self._loop = asyncio.new_event_loop()
        self._stopping = asyncio.Event()
        self._thread = threading.Thread(target=self._main, name="tenfold-dask", daemon=True)

    @property
    def is_full(self) -> bool:
        return self._own_tasks + self._other_tasks >= self.cores

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._stopping.set)
            self._thread.join(2)

    def submit(self, share: Share, task: Task) -> Future[Any]:
        """As `Pool.submit`. A task that a worker loses is sent again. If the cluster is lost, the answer is None."""
        return asyncio.run_coroutine_threadsafe(self._run(share, pickle.dumps(task)), self._loop)

    def forget(self, share: Share) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._forget, share.key)

    def _forget(self, key: str) -> None:
        if sending := self._plans.pop(key, None):
            sending.cancel()

    def _main(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._until_stopped())

    async def _until_stopped(self) -> None:
        connecting = asyncio.create_task(self._stay_connected())
        await self._stopping.wait()
        connecting.cancel()
        await asyncio.wait([connecting])

    async def _stay_connected(self) -> None:
        while True:
            try:
                async with Client(self._address, asynchronous=True, set_as_default=False, timeout=3) as client:
                    await self._follow(client)
            except Exception as error:
                self._count(0, repr(error)[:300])
            await asyncio.sleep(LOOK_SECONDS)

    async def _follow(self, client: Any) -> None:
        """Keep count of the cluster's cores, and warm each worker that joins."""
        known: set[str] = set()
        self._client = client
        try:
            while client.status == "running":
                async with asyncio.timeout(PATIENCE_SECONDS):
                    threads, tasks = await client.nthreads(), await client.processing()
                    if joined := threads.keys() - known:
                        await client.run(_start_pool, workers=list(joined), wait=False, on_error="ignore")
                known = set(threads)
                self._count(sum(threads.values()), "The scheduler has no workers.")
                self._other_tasks = sum(self._prefix not in key for keys in tasks.values() for key in keys)
                await asyncio.sleep(LOOK_SECONDS)
        finally:
            self._client = None
            self._count(0, "The scheduler does not answer.")

    def _count(self, cores: int, cause: str) -> None:
        """Log and count each change between having cores and having none, for the given cause."""
        if not cores and not self.is_lost and not self._stopping.is_set():
            self.losses += 1
            log.warning("dask_unavailable", cause=cause, remedy="Jobs run on local workers until it is back.")
        elif cores and not self.cores:
            log.info("dask_connected", cores=cores)
        self.cores, self.is_lost = cores, not cores

    async def _run(self, share: Share, task: bytes) -> Any:
        """A scheduler without workers would keep the task waiting for ever."""
        attempts = asyncio.ensure_future(self._keep_trying(share, task))
        try:
            while self.cores and not attempts.done():
                await asyncio.wait([attempts], timeout=LOOK_SECONDS)
            return attempts.result() if attempts.done() else None
        finally:
            attempts.cancel()

    async def _keep_trying(self, share: Share, task: bytes) -> Any:
        surprises = 0
        while True:
            if client := self._client:
                try:
                    return await self._run_once(client, share, task)
                except LOST:
                    pass
                except Exception as error:  # A loss in the middle of a transfer can show itself as anything.
                    surprises += client.status == "running"
                    if surprises > CRASH_RETRIES:
                        detail = f"The Dask cluster could not run the job ({error!r:.200}). Is Tenfold on it?"
                        return Failure(UnavailableError(detail).problem())
            await asyncio.sleep(LOOK_SECONDS)

    async def _run_once(self, client: Any, share: Share, task: bytes) -> Any:
        if share.key not in self._plans:
            scatter = client.scatter([share.plan], broadcast=True, hash=False, direct=False, timeout=PATIENCE_SECONDS)
            self._plans[share.key] = asyncio.ensure_future(scatter)
        sending = self._plans[share.key]
        try:
            [plan] = await asyncio.shield(sending)
            key = f"{self._prefix}-{uuid.uuid4().hex}"
            future = client.submit(_run_in_pool, share.key, plan, task, share.memory_limit, key=key)
            self._own_tasks += 1
            try:
                return await future
            finally:
                self._own_tasks -= 1
                future.release()
        except Exception:
            if self._plans.get(share.key) is sending:
                del self._plans[share.key]
            raise


_pools: dict[str, Pool] = {}
_pools_lock = threading.Lock()


def _pool_of(worker: Any) -> Pool:
    with _pools_lock:
        if worker.id not in _pools:
            _pools[worker.id] = Pool.for_jobs(worker.state.nthreads)
            _pools[worker.id].start()
        return _pools[worker.id]


async def _start_pool(dask_worker: Any) -> None:
    _pool_of(dask_worker)


def _run_pickled(task: bytes, context: WorkerContext) -> Any:
    return pickle.loads(task)(context)


def _run_in_pool(key: str, plan: bytes, task: bytes, memory_limit: int | None) -> Any:
    """Runs in a Dask worker, and kills the task once the runner no longer wants it."""
    worker = get_worker()
    state = worker.state.tasks[worker.get_current_task()]
    future = _pool_of(worker).submit(Share(plan, memory_limit=memory_limit, key=key), partial(_run_pickled, task))
    while not wait([future], timeout=0.05).done:
        if state.state == "cancelled" or worker.status.name not in ("running", "paused", "closing_gracefully"):
            future.cancel()
            raise CancelledError
    return future.result()
