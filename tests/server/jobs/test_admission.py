from tenfold.server.jobs.admission import JOBS, SMALL_BYTES, Admission


def test_each_owner_has_their_own_room():
    admission = Admission([("ann", 1)] * JOBS + [("bob", 1)], budget=1000)
    assert (admission.admits("ann", 1), admission.admits("bob", 10**9)) == (False, True)


def test_a_job_that_takes_the_whole_budget_leaves_room_for_small_ones_and_for_other_owners():
    admission = Admission([("ann", 5000)], budget=1000)
    assert [admission.admits("ann", size) for size in (SMALL_BYTES, SMALL_BYTES + 1)] == [True, False]
    assert admission.admits("bob", 10**9)
