import json
import os
import subprocess
import sys

import psutil
import pytest

from tenfold.server.workers.forkserver import ONE_THREAD
from tests.server.jobs.toy import Toy
from tests.servers import environment


def test_workers_have_one_thread_and_low_priority(local):
    job = local.finish(local.submit(Toy(parts=1, act="count threads")))
    assert job.error["detail"] == "Thread pools of {1}."
    [pid] = json.loads(local.finish(local.submit(Toy(parts=1))).result)["pids"]
    assert psutil.Process(pid).nice() == min(psutil.Process().nice() + 10, 19)


def test_jobs_go_on_after_the_fork_server_and_all_workers_die(local):
    [pid] = json.loads(local.finish(local.submit(Toy(parts=1))).result)["pids"]
    os.killpg(os.getpgid(pid), 9)
    assert local.sums(local.submit(Toy())) == [0, 1, 2, 3]


@pytest.mark.skipif(sys.platform != "linux", reason="Only on Linux are kernels loaded before the fork.")
def test_preloading_starts_no_thread_that_a_fork_would_lose():
    script = """
from pathlib import Path
from tenfold.server import handlers
from tenfold.server.workers import warming
names = lambda: sorted(path.read_text().strip() for path in Path("/proc/self/task").glob("*/comm"))
print(*names())
warming.preload()
print(*names())"""
    output = subprocess.check_output([sys.executable, "-c", script], env=environment() | ONE_THREAD, text=True)
    # The allocator of Polars looks after its own threads in a fork.
    before, after = (line.replace("jemalloc_bg_thd", "").split() for line in output.splitlines())
    assert before == after
