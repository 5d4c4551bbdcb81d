import asyncio
import json

import polars as pl
import pytest
from prometheus_client import CollectorRegistry

from tenfold.errors import NotFoundError
from tenfold.server.jobs import admission, checkpoints, execution
from tenfold.server.workers.scheduler import SPARES
from tests.server.jobs.replicas import replica
from tests.server.jobs.toy import Toy, is_gone, until
from tests.services import outage, postgres_database


def test_a_job_gives_its_result_predictions_and_figures(local):
    job = local.finish(local.submit(Toy(parts=500, size=2)))
    assert json.loads(job.result)["sums"] == list(range(0, 1000, 2))
    assert (job.done, job.total, job) == (1500, 1500, local.get(job))
    assert pl.read_parquet(local.store.jobs.blob("ann", job.id, "predictions"))["sum"].to_list() == list(
        range(0, 1000, 2)
    )
    registry = CollectorRegistry()
    registry.register(local.queue.collector)
    assert registry.get_sample_value("tenfold_fits_total") == 1500
    assert registry.get_sample_value("tenfold_jobs", {"status": "succeeded"}) == 1
    assert registry.get_sample_value("tenfold_job_seconds_count", {"kind": "toy", "status": "succeeded"}) == 1


def test_one_job_uses_every_core_and_reports_its_progress(local, trail):
    async def follow(job):
        states = []
        async for state in local.queue.watch(job):
            states.append(state)
            toy.open_gate(4 if state.done else 2)
        return states

    toy = Toy(parts=4, act="wait for gate", trail=trail)
    job = local.submit(toy)
    until(lambda: len({pid for _, pid in toy.begun()}) == 2)
    states = asyncio.run(follow(job))
    assert [state.done for state in states] == [*sorted({state.done for state in states[:-1]}), 12]
    assert any(0 < state.done < 12 and state.eta_seconds is not None for state in states)


@pytest.mark.parametrize(("enough_at", "parts"), [(3, 5), (99, 12)])
def test_a_job_stops_at_the_first_checkpoint_that_is_enough(local, trail, enough_at, parts):
    toy = Toy(parts=12, checkpoints=[2, 5, 8], enough_at=enough_at, trail=trail)
    job = local.finish(local.submit(toy))
    assert local.sums(job) == sorted(part for part, _ in toy.begun()) == list(range(parts))
    assert job.done == job.total == 3 * parts


def test_parts_too_large_to_keep_are_read_back_from_the_store(local, monkeypatch):
    monkeypatch.setattr(checkpoints, "KEPT_BYTES", 2_000)
    assert local.sums(local.submit(Toy(parts=9, size=100))) == list(range(0, 900, 100))


def test_a_queued_job_is_planned_again_from_its_file_and_deleted_dataset(tmp_path):
    with replica(worker=False, data_dir=tmp_path) as front:
        dataset = front.store.datasets.add("ann", b"100", {}).id
        job = front.submit(Toy(parts=2), file=b"10", dataset=dataset)
        front.store.datasets.delete("ann", dataset)
        assert asyncio.run(front.queue.wait(job, 0.05)).status == "queued"
        with replica(data_dir=tmp_path):
            assert front.sums(job) == [110, 111]


@pytest.mark.parametrize("upgraded", [False, True])
def test_a_job_resumes_from_its_saved_parts_unless_the_libraries_changed(tmp_path, trail, monkeypatch, upgraded):
    toy = Toy(parts=6, act="wait for gate", trail=trail)
    toy.open_gate(3)
    with replica(data_dir=tmp_path) as first:
        job = first.submit(toy)
        until(lambda: first.get(job).done == 9 and len(toy.begun()) == 5)
    with replica(worker=False, data_dir=tmp_path) as front:
        stopped, begun = front.get(job), len(toy.begun())
    assert (stopped.status, stopped.done) == ("queued", 9)
    toy.open_gate(6)
    if upgraded:
        monkeypatch.setattr(checkpoints, "versions", lambda: {"numpy": "99"})
    with replica(data_dir=tmp_path) as second:
        assert second.sums(job) == list(range(6))
    assert sorted(part for part, _ in toy.begun()[begun:]) == list(range(0 if upgraded else 3, 6))


@pytest.mark.parametrize("how", ["cancel", "delete", "cancel elsewhere"])
def test_cancel_kills_the_fit(local, tmp_path, trail, how):
    toy = Toy(parts=2, act="spin", trail=trail)
    job = local.submit(toy)
    until(lambda: len(toy.begun()) == 2)
    if how == "delete":
        local.queue.delete("ann", job.id)
        with pytest.raises(NotFoundError):
            local.finish(job)
    else:
        with replica(worker=False, data_dir=tmp_path) as other:
            (local if how == "cancel" else other).queue.cancel("ann", job.id)
        assert local.finish(job).status == "cancelled"
    until(lambda: all(is_gone(pid) for _, pid in toy.begun()))
    assert local.sums(local.submit(Toy())) == [0, 1, 2, 3]


@pytest.mark.parametrize(
    ("act", "options", "problem", "words"),
    [
        ("spin", {"max_job_seconds": 0.2}, "time_limit", "TENFOLD_MAX_JOB_SECONDS"),
        ("hog", {"max_job_memory_bytes": 80_000_000}, "memory_limit", "80,000,000 bytes"),
        ("refuse", {}, "invalid_input", "Too few rows."),
        ("divide", {}, "internal_error", "ZeroDivisionError"),
        ("die", {}, "crashed", "died 4 times"),
    ],
)
def test_a_failed_job_says_why(tmp_path, act, options, problem, words):
    with replica(data_dir=tmp_path, **options) as local:
        job = local.finish(local.submit(Toy(parts=1, act=act)))
        assert (job.status, job.error["type"], job.result) == ("failed", f"urn:tenfold:problem:{problem}", None)
        assert words in job.error["detail"]
        until(lambda: local.runner.pool.worker_counts()["busy"] == 0)


def test_by_default_fits_share_the_containers_memory(tmp_path, monkeypatch):
    monkeypatch.setattr("tenfold.server.workers.machine.memory_bytes", lambda: 100_000_000)
    with replica(data_dir=tmp_path) as local:
        assert "than the server had free" in local.finish(local.submit(Toy(act="hog"))).error["detail"]


def test_a_part_whose_worker_dies_is_tried_again(local, trail):
    assert local.sums(local.submit(Toy(parts=1, offset=7, act="die twice", trail=trail))) == [7]


def test_a_job_that_outlives_too_many_runners_fails(tmp_path):
    with replica(worker=False, data_dir=tmp_path) as front:
        job = front.submit(Toy())
        for _ in range(execution.TAKEOVERS + 1):
            front.store.leases.claim("host/1/0")
            front.store.leases.expire("host/1/0")
        with replica(data_dir=tmp_path):
            assert "The runner died 11 times" in front.finish(job).error["detail"]


def test_a_short_study_gets_past_long_fits(tmp_path):
    with replica(data_dir=tmp_path, workers=1) as local:
        long = [local.submit(Toy(seconds=600))]
        assert local.sums(local.submit(Toy(parts=1))) == [0]
        long += [local.submit(Toy(seconds=600)) for _ in range(5)]
        until(lambda: local.runner.pool.worker_counts()["busy"] == 1 + SPARES)
        assert local.sums(local.submit(Toy(parts=1), owner="bob")) == [0]
        assert not any(local.get(job).ended for job in long)


def test_a_backlog_does_not_hold_up_another_owner(tmp_path, monkeypatch):
    monkeypatch.setattr(admission, "JOBS", 2)
    with replica(worker=False, data_dir=tmp_path) as front:
        for _ in range(9):
            front.submit(Toy(parts=9999, seconds=0.1), owner="bob")
        with replica(data_dir=tmp_path):
            until(lambda: front.store.jobs.counts().get("running") == 2)
            assert front.sums(front.submit(Toy(parts=1))) == [0]
            assert front.store.jobs.counts() == {"running": 2, "queued": 7, "succeeded": 1}


def test_release_ends_every_wait(local):
    async def wait_and_release(job):
        asyncio.get_running_loop().call_later(0.05, local.queue.release)
        return await asyncio.wait_for(local.queue.wait(job, 600), 30)

    assert asyncio.run(wait_and_release(local.submit(Toy(seconds=600)))).status == "running"


def test_a_job_outlasts_the_loss_of_its_database(trail):
    toy = Toy(parts=4, act="wait for gate", trail=trail)
    with postgres_database() as url, replica(database_url=url) as local:
        job = local.submit(toy)
        with outage(url):
            toy.open_gate(4)
            until(lambda: len(toy.begun()) == 4)
            assert not asyncio.run(local.queue.wait(job, 1)).ended
        assert local.sums(job) == [0, 1, 2, 3]
