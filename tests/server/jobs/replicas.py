"""A store and a runner in this process, set up to run the toy study."""

import asyncio
import json
from contextlib import contextmanager
from dataclasses import asdict

from tenfold.server.jobs.queue import JobQueue
from tenfold.server.jobs.runner import Runner
from tenfold.server.jobs.tasks import pack
from tenfold.server.settings import Settings
from tenfold.server.store import Store, Submission
from tests.server.jobs.toy import PATIENCE_SECONDS, plan_toy, until


class Replica:
    def __init__(self, store, runner):
        self.store, self.runner, self.queue = store, runner, JobQueue(store, runner)

    def submit(self, toy, owner="ann", **fields):
        return self.queue.submit(Submission(owner, "toy", json.dumps(asdict(toy)).encode(), **fields), pack(toy))

    def get(self, job):
        return self.store.jobs.get("ann", job.id)

    def finish(self, job):
        job = asyncio.run(self.queue.wait(job, PATIENCE_SECONDS))
        assert job.ended
        return job

    def sums(self, job):
        job = self.finish(job)
        assert job.status == "succeeded", job.error
        return json.loads(job.result)["sums"]


@contextmanager
def replica(worker=True, **options):
    settings = Settings(**{"workers": 2, "dask_scheduler": None, "database_url": None} | options)
    store = Store(settings)
    runner = Runner(store, settings, plan_toy) if worker else None
    try:
        if runner:
            runner.start()
            until(lambda: runner.ready)
        yield Replica(store, runner)
    finally:
        if runner:
            runner.stop()
        store.close()
