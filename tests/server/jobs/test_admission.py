from types import SimpleNamespace

from tenfold.server.jobs.admission import JOBS, divide


def jobs(owner, count, size=1):
    return [SimpleNamespace(owner=owner, size=size) for _ in range(count)]


def test_each_owner_has_their_own_room():
    kept, on_trial = divide(jobs("ann", 2 * JOBS) + jobs("bob", 1), budget=1000)
    assert (len(kept.jobs), len(on_trial.jobs)) == (JOBS + 1, JOBS)
    assert kept.full_owners() == on_trial.full_owners() == ["ann"]
    assert on_trial.has_room("ann", factor=2)


def test_a_job_that_takes_the_whole_budget_leaves_room_to_try_others():
    kept, on_trial = divide(jobs("ann", 1, size=5000), budget=1000)
    assert (kept.full_owners(), on_trial.full_owners()) == (["ann"], [])
    assert kept.has_room("bob")


def test_large_jobs_are_not_all_taken_at_once():
    kept, on_trial = divide(jobs("ann", 4, size=600), budget=1000)
    assert (len(kept.jobs), on_trial.full_owners()) == (2, ["ann"])
    assert not on_trial.has_room("ann", factor=2)
