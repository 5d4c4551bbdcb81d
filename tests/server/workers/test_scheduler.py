import pytest

from tenfold.server.workers.scheduler import SPARES, Scheduler, Share, Ticket


def queue(scheduler, share, count):
    scheduler.waiting += [Ticket(share, print) for _ in range(count)]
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


def test_brief_jobs_start_beside_full_cores():
    scheduler = Scheduler(cores=2)
    long = queue(scheduler, Share(seconds=60), 4)
    assert start_all(scheduler) == [long, long]
    queue(scheduler, Share(seconds=60), 4)
    brief = [queue(scheduler, Share(), 4) for _ in range(3)]
    assert start_all(scheduler) == brief[:2]


def test_a_longer_job_starts_beside_full_cores_only_when_they_are_stuck():
    scheduler = Scheduler(cores=1)
    queue(scheduler, Share(seconds=60), 1)
    stuck = scheduler.start_next()
    medium = queue(scheduler, Share(seconds=60), 2)
    assert start_all(scheduler) == []
    stuck.seconds = 600
    assert start_all(scheduler) == [medium]


def test_an_owner_without_a_worker_gets_one_when_another_has_taken_every_spare():
    scheduler = Scheduler(cores=1)
    scheduler.running = [Ticket(Share(seconds=600, owner="ann"), print, seconds=600) for _ in range(1 + SPARES)]
    queue(scheduler, Share(owner="ann"), 1)
    bob = queue(scheduler, Share(seconds=60, owner="bob"), 2)
    assert start_all(scheduler) == [bob]


@pytest.mark.parametrize(("others", "parts", "threads"), [(0, 1, 8), (0, 3, 2), (0, 9, 1), (2, 2, 3)])
def test_idle_cores_are_divided_among_a_jobs_last_parts(others, parts, threads):
    scheduler = Scheduler(cores=8)
    scheduler.running = [Ticket(Share(), print) for _ in range(others)]
    queue(scheduler, Share(parts_left=parts), parts)
    assert {ticket.threads for ticket in iter(scheduler.start_next, None)} == {threads}


def test_owners_take_turns_however_many_jobs_each_has():
    scheduler, order = Scheduler(cores=1), []
    for owner in ("ann", "ann", "ann", "bob"):
        queue(scheduler, Share(seconds=60, owner=owner), 3)
    while ticket := scheduler.start_next():
        order.append(ticket.share.owner)
        scheduler.running.remove(ticket)
    assert order == ["ann", "bob"] * 3 + ["ann"] * 6
