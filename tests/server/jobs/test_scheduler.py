from tenfold.server.jobs.scheduler import Scheduler, Share, Ticket


def queue(scheduler, share, count):
    scheduler.waiting += [Ticket(share, b"") for _ in range(count)]
    return share


def start_all(scheduler):
    return [ticket.share for ticket in iter(scheduler.start_next, None)]


def test_jobs_take_turns_whatever_the_order_of_their_tasks():
    scheduler, order = Scheduler(cores=1), []
    shares = [queue(scheduler, Share(seconds=60), 2) for _ in range(3)]
    while ticket := scheduler.start_next():
        order.append(ticket.share)
        scheduler.running.remove(ticket)
    assert order == shares * 2


def test_the_newest_brief_jobs_start_beside_full_cores():
    scheduler = Scheduler(cores=2)
    long = queue(scheduler, Share(seconds=60), 4)
    assert start_all(scheduler) == [long, long]
    queue(scheduler, Share(seconds=60), 4)
    brief = [queue(scheduler, Share(), 4) for _ in range(3)]
    assert start_all(scheduler) == [brief[2], brief[1]]


def test_a_longer_job_starts_beside_full_cores_only_when_they_are_stuck():
    scheduler = Scheduler(cores=1)
    queue(scheduler, Share(seconds=60), 1)
    stuck = scheduler.start_next()
    queue(scheduler, Share(seconds=60, was_evicted=True), 1)
    medium = queue(scheduler, Share(seconds=60), 2)
    assert start_all(scheduler) == []
    stuck.seconds = 600
    assert start_all(scheduler) == [medium]


def test_a_task_is_evicted_only_for_a_job_that_waits_and_only_the_youngest():
    scheduler = Scheduler(cores=1)
    old, young = scheduler.running = [Ticket(Share(seconds=seconds), b"", seconds=seconds) for seconds in (600, 5)]
    assert not scheduler.evicts(young)
    queue(scheduler, Share(), 1)
    assert (scheduler.evicts(old), scheduler.evicts(young), young.share.was_evicted) == (False, True, True)


def test_owners_take_turns_however_many_jobs_each_has():
    scheduler, order = Scheduler(cores=1), []
    for owner in ("ann", "ann", "ann", "bob"):
        queue(scheduler, Share(seconds=60, owner=owner), 3)
    while ticket := scheduler.start_next():
        order.append(ticket.share.owner)
        scheduler.running.remove(ticket)
    assert order == ["ann", "bob"] * 3 + ["ann"] * 6
