import time

import numpy as np
import pytest

from tenfold.errors import InputError, NotFoundError, TooLargeError
from tenfold.server.store import Submission, blobs


def test_content_comes_back_whole_across_chunks_and_restarts(open_store):
    store = open_store()
    for size in (0, 1, blobs.CHUNK_BYTES, 2 * blobs.CHUNK_BYTES + 1):
        content = np.random.default_rng(size).bytes(size)
        added = store.datasets.add("ann", content, {"columns": ["z", "a\0é"], "rows": 2})
        assert open_store().datasets.content("ann", added.id) == content
        assert store.datasets.get("ann", added.id) == added
        assert (added.size, added.expires_at, added.description["columns"]) == (size, None, ["z", "a\0é"])


def test_another_owner_finds_nothing(store):
    id = store.datasets.add("ann", b"table", {}).id
    assert store.datasets.content("bob", id) is None
    assert store.datasets.page("bob", 10).items == []
    for action in (store.datasets.get, store.datasets.delete):
        for owner, wanted in (("bob", id), ("ann", "\0"), ("ann", "\ud800")):
            with pytest.raises(NotFoundError):
                action(owner, wanted)
    with pytest.raises(InputError):
        store.jobs.add(Submission("bob", "error", b"{}", dataset=id), 1)
    assert store.datasets.content("ann", id) == b"table"


def test_pages_give_each_dataset_once_newest_first(store):
    ids = [store.datasets.add("ann", b"", {}).id for _ in range(4)]
    first = store.datasets.page("ann", 2)
    store.datasets.add("ann", b"", {})
    store.datasets.delete("ann", first.items[-1].id)
    second = store.datasets.page("ann", 2, first.next)
    assert [dataset.id for dataset in first.items + second.items] == ids[::-1]
    assert second.next is None
    with pytest.raises(InputError, match="no cursor"):
        store.datasets.page("ann", 2, "2")


def test_only_what_was_asked_to_expire_does(store):
    brief, lasting, kept = (store.datasets.add("ann", b"12345", {}, seconds) for seconds in (0.01, 1e300, None))
    time.sleep(0.02)
    assert store.datasets.content("ann", brief.id) is None
    store.sweep()
    assert store.datasets.page("ann", 10).items == [kept, lasting]
    assert store.stored_bytes() == 10


def test_retention_covers_datasets_and_ended_jobs(open_store):
    store = open_store(retention_seconds=0.01)
    assert store.datasets.add("ann", b"12345", {}).expires_at
    ended, queued = (store.jobs.add(Submission("ann", "error", b"{}"), 1)[0] for _ in range(2))
    store.jobs.cancel("ann", ended.id)
    time.sleep(0.02)
    store.sweep()
    store = open_store()
    assert store.datasets.page("ann", 10).items == []
    assert store.jobs.page("ann", 10).items == [queued]
    assert store.stored_bytes() == 2


def test_each_owner_has_a_limit_on_stored_bytes(open_store):
    store = open_store(max_stored_bytes=10)
    first = store.datasets.add("ann", b"x" * 9, {})
    with pytest.raises(TooLargeError, match="TENFOLD_MAX_STORED_BYTES"):
        store.datasets.add("ann", b"xx", {})
    with pytest.raises(TooLargeError):
        store.jobs.add(Submission("ann", "error", b"{}"), 1)
    store.datasets.add("bob", b"x" * 10, {})
    store.datasets.delete("ann", first.id)
    store.datasets.add("ann", b"x" * 10, {})
    assert store.stored_bytes() == 20


def test_a_deleted_dataset_lasts_for_its_jobs_only(store):
    id = store.datasets.add("ann", b"table", {}).id
    job, _ = store.jobs.add(Submission("ann", "error", b"{}", dataset=id), 1)
    store.datasets.delete("ann", id)
    store.sweep()
    assert store.datasets.content("ann", id) is None
    assert store.leases.inputs(store.leases.claim("runner")).datasets == {id: b"table"}
    store.jobs.cancel("ann", job.id)
    store.sweep()
    assert store.stored_bytes() == len(b"{}")
