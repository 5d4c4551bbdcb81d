"""What the routes share: the store, the job queue, and threads for work that would hold up the event loop."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

from tenfold.server.jobs.queue import JobQueue
from tenfold.server.jobs.runner import Runner
from tenfold.server.settings import Settings
from tenfold.server.store import Store


class Services:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings)
        self.runner = None if settings.no_worker else Runner(self.store, settings)
        self.queue = JobQueue(self.store, self.runner)
        self.heavy_slots = threading.BoundedSemaphore(settings.max_heavy_requests)
        # Few heavy requests are unpacked at a time, and light ones never wait behind them.
        self.heavy_threads = ThreadPoolExecutor(4, "heavy")
        self.light_threads = ThreadPoolExecutor(8, "light")
        if self.runner:
            self.runner.start()

    async def stop_jobs(self) -> None:
        """Answer whoever waits for a job, and hand the running ones back to the queue."""
        self.queue.release()
        if self.runner:
            await asyncio.to_thread(self.runner.stop)
