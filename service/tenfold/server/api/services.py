"""What the routes share: the store, the job queue, and the workers that compute answers."""

import asyncio

from tenfold.server.jobs.queue import JobQueue
from tenfold.server.jobs.runner import Runner
from tenfold.server.settings import Settings
from tenfold.server.store import Store
from tenfold.server.workers import machine
from tenfold.server.workers.pool import Pool


class Services:
    def __init__(self, settings: Settings, with_api: bool) -> None:
        self.settings = settings
        self.store = Store(settings)
        self.runner = None if settings.no_worker else Runner(self.store, settings)
        self.queue = JobQueue(self.store, self.runner)
        self.request_pool = Pool.for_requests(machine.cores())
        self._with_api = with_api
        if with_api:
            self.request_pool.start()
        if self.runner:
            self.runner.start()

    @property
    def ready(self) -> bool:
        """Whether each pool that this process needs has a warm worker."""
        return (self.request_pool.ready or not self._with_api) and (self.runner is None or self.runner.ready)

    async def stop_jobs(self) -> None:
        """Answer whoever waits for a job, and hand the running ones back to the queue."""
        self.queue.release()
        if self.runner:
            await asyncio.to_thread(self.runner.stop)

    def close(self) -> None:
        self.request_pool.stop()
        self.store.close()
