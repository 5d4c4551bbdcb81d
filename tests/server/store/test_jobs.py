import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tenfold.errors import BusyError, ConflictError, NotFoundError
from tenfold.server.store import Claim, Progress, Submission

STUDY = Submission("ann", "error", b"{}", file=b"a,b")
HALFWAY = Progress(done=5, total=10, seconds=2.5, eta_seconds=600)


def add(store, **changes):
    return store.jobs.add(replace(STUDY, **changes), 10)[0]


def test_a_job_goes_from_queued_to_succeeded(store):
    job = add(store, expires_in=600)
    assert (job.status, job.done, job.total, job.started_at, job.expires_at) == ("queued", 0, 10, None, None)
    claim = store.leases.claim("runner")
    assert store.leases.inputs(claim).file == b"a,b"
    assert store.leases.save(claim, "cut", {0: b"zero", 7: b"seven"}, HALFWAY)
    running = store.jobs.get("ann", job.id)
    assert (running.status, running.done) == ("running", 5)
    assert 500 < running.eta_seconds <= 600
    assert (store.leases.saved(claim, "cut"), store.leases.saved(claim, "other")) == ({0, 7}, set())
    assert store.leases.part(claim, "cut", 7) == b"seven"

    ended = store.leases.succeed(claim, b'{"a": 1}', None, 10)
    assert ended == store.jobs.get("ann", job.id) == store.jobs.cancel("ann", job.id)
    assert (ended.status, ended.done, ended.eta_seconds, ended.result) == ("succeeded", 10, None, b'{"a": 1}')
    assert (ended.expires_at - ended.finished_at).total_seconds() == pytest.approx(600, abs=1)
    assert store.leases.saved(claim, "cut") == set()
    assert store.jobs.blob("ann", job.id, "request") == b"{}"
    assert store.stored_bytes() == len(b'{}{"a": 1}')
    store.jobs.delete("ann", job.id)
    assert store.stored_bytes() == 0


def test_another_owner_finds_nothing(store):
    job = add(store, idempotency_key="key")
    jobs = store.jobs
    for action in (jobs.get, jobs.cancel, jobs.delete, lambda owner, id: jobs.blob(owner, id, "request")):
        with pytest.raises(NotFoundError):
            action("bob", job.id)
    assert jobs.page("bob", 10).items == []
    assert add(store, owner="bob", idempotency_key="key").id != job.id
    assert jobs.page("ann", 10, status="queued", kind="error").items == [job]
    assert jobs.page("ann", 10, status="failed").items == []


def test_runners_that_race_claim_each_job_once(open_store):
    stores = [open_store() for _ in range(4)]
    ids = [add(stores[0]).id for _ in range(20)]
    with ThreadPoolExecutor(4) as threads:
        claims = threads.map(lambda store: list(iter(lambda: store.leases.claim("runner"), None)), stores)
    assert sorted(claim.id for batch in claims for claim in batch) == ids


def test_owners_take_turns_in_the_queue(store):
    anns, bobs = ([add(store, owner=owner).id for _ in range(2)] for owner in ("ann", "bob"))
    claims = iter(lambda: store.leases.claim("runner", only_small_of=["bob"], small_bytes=1000), None)
    assert [claim.id for claim in claims] == [anns[0], bobs[0], anns[1], bobs[1]]


def test_a_claim_counts_the_bytes_of_the_jobs_dataset(store):
    add(store, dataset=store.datasets.add("ann", bytes(1000), {}).id)
    assert store.leases.claim("runner").input_bytes == 1005


@pytest.mark.parametrize("loss", ["taken over", "released", "cancelled", "deleted"])
def test_a_lapsed_claim_changes_nothing(store, loss):
    job, leases = add(store), store.leases
    claim = leases.claim("first")
    assert leases.lapsed([claim]) == []
    {
        "taken over": lambda: (leases.expire("first"), leases.claim("second")),
        "released": lambda: leases.release([claim]),
        "cancelled": lambda: store.jobs.cancel("ann", job.id),
        "deleted": lambda: store.jobs.delete("ann", job.id),
    }[loss]()
    before = store.jobs.page("ann", 1)
    assert leases.lapsed([claim]) == [claim]
    assert not leases.save(claim, "cut", {0: b"late"}, HALFWAY)
    assert leases.succeed(claim, b"{}", None, 10) is leases.fail(claim, {}) is leases.inputs(claim) is None
    leases.release([claim])
    assert (store.jobs.page("ann", 1), leases.saved(claim, "cut")) == (before, set())


def test_a_lease_runs_out_unless_renewed(open_store):
    store = open_store(lease_seconds=1)
    jobs = [add(store), add(store)]
    _silent, renewed = store.leases.claim("first"), store.leases.claim("first")
    open_store().leases.renew([renewed])
    time.sleep(1.05)
    assert store.leases.claim("second") == Claim(jobs[0].id, "ann", attempt=2, takeovers=1, input_bytes=5)
    assert store.leases.claim("second") is None


def test_progress_clears_the_count_of_takeovers(store):
    job = add(store)
    store.leases.claim("first")
    store.leases.expire("first")
    claim = store.leases.claim("second")
    store.leases.save(claim, "cut", {0: b"part"}, HALFWAY)
    store.leases.release([claim])
    for passed_over in ({"held": [job.id]}, {"only_small_of": ["ann"]}, {"none_of": ["ann"]}, {"older_than": 600.5}):
        assert store.leases.claim("third", **passed_over) is None
    resumed = store.leases.claim("third")
    assert (resumed.takeovers, resumed.seconds) == (0, 2.5)


def test_retries_that_race_make_one_job(open_store):
    store = open_store(max_queued_jobs=1)
    retry = replace(STUDY, idempotency_key="key")
    assert store.jobs.replay(retry) is None
    with ThreadPoolExecutor(6) as threads:
        answers = list(threads.map(lambda _: store.jobs.add(retry, 10), range(6)))
    assert {job.id for job, _ in answers} == {store.jobs.replay(retry).id}
    assert sum(is_new for _, is_new in answers) == 1
    assert store.stored_bytes() == len(b"{}a,b")
    for other in (replace(retry, file=b"a,c"), replace(retry, kind="selection"), replace(retry, request=b"{ }")):
        with pytest.raises(ConflictError, match="Idempotency-Key"):
            store.jobs.add(other, 10)


def test_the_key_of_an_expired_job_is_free_again(store):
    job = add(store, idempotency_key="key", expires_in=0.01)
    store.jobs.cancel("ann", job.id)
    time.sleep(0.02)
    assert add(store, idempotency_key="key").id != job.id


def test_each_owner_has_a_limit_on_unfinished_jobs(open_store):
    store = open_store(max_queued_jobs=2)
    first, _ = add(store), add(store)
    with pytest.raises(BusyError, match="TENFOLD_MAX_QUEUED_JOBS"):
        add(store)
    add(store, owner="bob")
    store.jobs.cancel("ann", first.id)
    add(store)
    assert store.jobs.counts() == {"queued": 3, "cancelled": 1}
