"""The one way that work leaves the web process, tried with handlers that misbehave on purpose."""

import asyncio
import weakref
from pathlib import Path
from types import SimpleNamespace

import pytest

from tenfold.errors import BusyError, TenfoldError, TooLargeError
from tenfold.server.api.capacity import Capacity, Reservation
from tenfold.server.api.offloading import Offloaded
from tenfold.server.handlers.context import CHUNK_BYTES
from tenfold.server.settings import Settings
from tenfold.server.workers import machine
from tenfold.server.workers.pool import Pool
from tenfold.server.workers.scheduler import SPARES, Share
from tests.server.api import toy_handlers as toy
from tests.server.jobs.toy import is_gone, until


@pytest.fixture(scope="module")
def pool():
    pool = Pool.for_requests(cores=2)
    pool.start()
    yield pool
    pool.stop()


async def ask(pool, *call, owner="ann", hang_up=None, reading=None, **options):
    """The messages of the response, or the problem."""
    settings, sent = Settings(**options), []
    services = SimpleNamespace(settings=settings, request_pool=pool, store=None)
    app = SimpleNamespace(state=SimpleNamespace(services=services))

    async def receive():
        await (hang_up or asyncio.Event()).wait()
        return {"type": "http.disconnect"}

    async def send(message):
        if reading:
            await reading.wait()
        sent.append(message)

    try:
        scope = {"type": "http", "app": app, "owner": owner, "request_id": "7"}
        await Capacity(Offloaded(*call), settings)(scope, receive, send)
    except TenfoldError as error:
        return error.problem()
    return sent


def body(messages):
    return b"".join(message.get("body", b"") for message in messages)


def test_the_readers_have_every_core_although_the_fork_server_has_one(pool):
    assert list(body(asyncio.run(ask(pool, toy.count_threads)))) == [2, 2]


def test_a_long_answer_comes_back_whole_in_pieces(pool):
    content = bytes(range(256)) * (CHUNK_BYTES // 100)
    head, *pieces = asyncio.run(ask(pool, toy.echo, content))
    assert (b"content-length", b"%d" % len(content)) in head["headers"]
    assert body(pieces) == content
    assert max(len(piece.get("body", b"")) for piece in pieces) == CHUNK_BYTES


def test_a_stream_goes_on_where_its_worker_died(pool, tmp_path):
    assert body(asyncio.run(ask(pool, toy.stream_and_die_once, tmp_path / "mark"))) == b"one two"


def test_another_owner_gets_past_endless_requests_which_stop_when_their_client_hangs_up(pool, tmp_path):
    (trail := tmp_path / "trail").touch()

    async def main():
        hang_up = asyncio.Event()
        endless = asyncio.gather(
            *(ask(pool, toy.spin, trail, hang_up=hang_up, max_request_seconds=600) for _ in range(8))
        )
        await asyncio.to_thread(
            until, lambda: pool.worker_counts()["busy"] == len(trail.read_text().split()) == 2 + SPARES
        )
        assert body(await ask(pool, toy.echo, b"mine", owner="bob")) == b"mine"
        hang_up.set()
        return await endless

    assert {problem["status"] for problem in asyncio.run(main())} == {499}
    until(lambda: all(is_gone(int(pid)) for pid in trail.read_text().split()) and not pool.worker_counts()["busy"])


def test_paused_downloads_do_not_hold_up_their_owners_other_requests(pool):
    content = bytes(CHUNK_BYTES + 1)

    async def main():
        reading = asyncio.Event()
        paused = asyncio.gather(*(ask(pool, toy.echo, content, reading=reading) for _ in range(4)))
        await asyncio.to_thread(until, lambda: pool.worker_counts()["busy"] == 4)
        assert body(await ask(pool, toy.echo, b"mine")) == b"mine"
        reading.set()
        return await paused

    assert [body(messages) for messages in asyncio.run(main())] == [content] * 4


def test_a_download_that_nobody_reads_frees_its_worker(pool):
    never = asyncio.Event()
    asyncio.run(ask(pool, toy.echo, bytes(CHUNK_BYTES + 1), reading=never, max_request_seconds=1))
    until(lambda: not pool.worker_counts()["busy"])


def test_an_abandoned_request_is_let_go_although_no_worker_is_idle(monkeypatch):
    monkeypatch.setattr(Pool, "_supervise", lambda self: None)
    (pool := Pool.for_requests(cores=1)).start()
    held = weakref.ref(share := Share())
    pool.submit(share, print).cancel()
    del share
    pool.submit(Share(), print)
    assert held() is None


@pytest.mark.parametrize(
    ("call", "options", "status", "words"),
    [
        ((toy.spin, Path("/dev/null")), {"max_request_seconds": 0.2}, 422, "TENFOLD_MAX_REQUEST_SECONDS"),
        ((toy.hog,), {"max_request_memory_bytes": 50_000_000}, 422, "TENFOLD_MAX_REQUEST_MEMORY_BYTES"),
        ((toy.die,), {}, 422, "died 2 times"),
        ((toy.divide,), {}, 500, "under request 7."),
    ],
)
def test_work_that_goes_wrong_gets_a_problem(pool, call, options, status, words):
    problem = asyncio.run(ask(pool, *call, **options))
    assert (problem["status"], words in problem["detail"], "private" in str(problem)) == (status, True, False)


def test_the_largest_worker_is_stopped_when_the_container_is_nearly_full(pool, monkeypatch):
    monkeypatch.setattr(machine, "free_bytes", lambda: 1 << 20)
    assert "more memory than the server had free" in asyncio.run(ask(pool, toy.hog))["detail"]
    assert body(asyncio.run(ask(pool, toy.echo, b"small"))) == b"small"


def test_one_owner_cannot_reserve_all_the_memory_for_uploads(monkeypatch):
    monkeypatch.setattr(machine, "memory_bytes", lambda: 1600 << 20)
    capacity = Capacity(None, Settings())
    with pytest.raises(TooLargeError):
        Reservation(capacity, "ann").add(301 << 20)
    (held := Reservation(capacity, "ann")).add(300 << 20)
    with pytest.raises(BusyError):
        Reservation(capacity, "ann").add(2 << 20)
    Reservation(capacity, "bob").add(100 << 20)
    Reservation(capacity, "ann").add(1 << 20)
    held.release()
    Reservation(capacity, "ann").add(300 << 20)
