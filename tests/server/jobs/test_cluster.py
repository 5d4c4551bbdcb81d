import json

import psutil

from tenfold.limits import Limits
from tenfold.server.jobs.planning import plan_again
from tenfold.server.jobs.tasks import pack
from tenfold.server.store import Submission
from tenfold.studies import run_study
from tests.server.jobs.replicas import replica
from tests.server.jobs.toy import Toy, is_gone, until
from tests.services import Dask, address


def wait_for_cores(local, cores):
    until(lambda: local.runner.cluster.cores == cores and not local.runner.cluster.is_full)


def is_ours(pid):
    """Whether a worker came from this process's fork server, and so not from a Dask worker's."""
    return psutil.Process(pid).parent().parent() == psutil.Process()


def test_a_study_spreads_over_the_cluster_and_can_be_cancelled(tmp_path, trail):
    with replica(data_dir=tmp_path, dask_scheduler=address("TEST_DASK_SCHEDULER")) as local:
        wait_for_cores(local, 2)
        toy = Toy(parts=2, act="spin", trail=trail)
        job = local.submit(toy)
        until(lambda: len(toy.begun()) == 2 and local.runner.cluster.is_full)
        assert len({psutil.Process(pid).ppid() for _, pid in toy.begun()}) == 2
        assert not any(is_ours(pid) for _, pid in toy.begun())
        assert local.sums(local.submit(Toy(parts=1, offset=5))) == [5]

        local.queue.cancel("ann", job.id)
        until(lambda: all(is_gone(pid) for _, pid in toy.begun()))
        wait_for_cores(local, 2)
        job = local.finish(local.submit(Toy(parts=40, size=1000)))
        assert local.sums(job) == list(range(0, 40_000, 1000))
        assert not any(map(is_ours, json.loads(job.result)["pids"]))
        assert local.finish(local.submit(Toy(act="refuse"))).error["detail"] == "Too few rows."


def test_a_real_study_gives_the_same_result_on_the_cluster(tmp_path):
    body = {"dataset": "wine", "target": "target", "learners": ["lda", "tree"], "seed": 7}
    request = json.dumps(body).encode()
    with replica(data_dir=tmp_path, dask_scheduler=address("TEST_DASK_SCHEDULER")) as local:
        wait_for_cores(local, 2)
        plan = plan_again("error", request, None, {}, Limits())
        job = local.finish(local.queue.submit(Submission("ann", "error", request), pack(plan)))
    assert json.loads(job.result) == run_study("error", body).result.model_dump(mode="json", by_alias=True)


def test_a_study_survives_the_loss_of_a_worker_and_goes_on_locally_without_the_scheduler(tmp_path, trail):
    with Dask(tmp_path) as dask:
        scheduler, first, second = dask.scheduler(), dask.worker(), dask.worker()
        with replica(data_dir=tmp_path, dask_scheduler=dask.address) as local:
            wait_for_cores(local, 2)
            toy = Toy(parts=6, act="wait for gate", trail=trail)
            job = local.submit(toy)
            until(lambda: len(toy.begun()) == 2)
            dask.kill(first)
            toy.open_gate(4)
            until(lambda: local.get(job).done > 0)
            dask.kill(scheduler)
            dask.kill(second)
            assert "Dask" in until(lambda: local.get(job).notice)
            toy.open_gate(6)
            assert local.sums(job) == list(range(6))
            assert is_ours(toy.begun()[-1][1])
            figures = {
                metric.name: metric.samples[0].value for metric in local.queue.collector.collect() if metric.samples
            }
            assert (figures["tenfold_dask_cores"], figures["tenfold_dask_losses"] > 0) == (0, True)
            dask.scheduler(), dask.worker()
            wait_for_cores(local, 1)
            job = local.finish(local.submit(Toy(parts=1)))
            assert (job.notice, is_ours(*json.loads(job.result)["pids"])) == (None, False)
    until(lambda: all(is_gone(pid) for _, pid in toy.begun()))
