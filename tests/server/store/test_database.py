import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import Engine, event

from tenfold.errors import UnavailableError
from tenfold.server.settings import Settings
from tenfold.server.store import Store
from tenfold.server.store.database import PAGE_BYTES
from tenfold.server.store.schema import metadata
from tests.servers import free_port
from tests.services import postgres_database


def test_the_migrations_make_the_schema(store):
    with store._database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), metadata) == []


def test_replicas_may_start_together_on_an_empty_database(open_store):
    with ThreadPoolExecutor(3) as threads:
        stores = list(threads.map(lambda _: open_store(), range(3)))
    added = stores[0].datasets.add("ann", b"table", {})
    assert stores[2].datasets.get("ann", added.id) == added


def test_a_replica_that_freezes_in_a_write_loses_its_locks(monkeypatch):
    with postgres_database() as url, closing(Store(Settings(database_url=url))) as store:
        monkeypatch.setattr("tenfold.server.store.database.ABANDONED_SECONDS", 0.2)
        with pytest.raises(UnavailableError), store._database.write() as frozen:
            store.datasets._count_bytes(frozen, "ann", 100)
            monkeypatch.undo()
            store.datasets.add("ann", b"table", {})
        assert store.stored_bytes() == 5


def test_a_database_from_a_newer_version_is_left_alone(tmp_path):
    Store(Settings(data_dir=tmp_path)).close()
    with closing(sqlite3.connect(tmp_path / "tenfold.db")) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '999'")
    with pytest.raises(UnavailableError, match="newer Tenfold"):
        Store(Settings(data_dir=tmp_path))


def test_an_unusable_database_is_named_without_its_password():
    for url in ("mysql://ann:secret@127.0.0.1/db", f"postgresql://ann:secret@127.0.0.1:{free_port()}/db"):
        with pytest.raises(UnavailableError) as caught:
            Store(Settings(database_url=url))
        assert "secret" not in caught.value.detail


def test_a_full_disk_is_refused_cleanly_and_heals(tmp_path):
    def cap(connection, *_):
        connection.execute(f"PRAGMA max_page_count = {pages}")

    with closing(Store(Settings(data_dir=tmp_path))) as store:
        event.listen(Engine, "checkout", cap)
        try:
            pages = (1 << 20) // PAGE_BYTES
            kept = store.datasets.add("ann", b"table", {})
            with pytest.raises(UnavailableError, match="disk is full"):
                store.datasets.add("ann", bytes(1 << 20), {})
            assert (store.datasets.page("ann", 10).items, store.stored_bytes()) == ([kept], 5)
            pages = 10_000
            assert store.datasets.content("ann", store.datasets.add("ann", bytes(1 << 20), {}).id) == bytes(1 << 20)
        finally:
            event.remove(Engine, "checkout", cap)


def test_a_nearly_full_disk_keeps_room_to_delete_and_reuses_what_was_freed(tmp_path, monkeypatch):
    def used():
        return sum(file.stat().st_size for file in tmp_path.iterdir())

    with closing(Store(Settings(data_dir=tmp_path))) as store:
        large = store.datasets.add("ann", bytes(10 << 20), {})
        disk = used() + (1 << 20)
        monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=disk - used()))
        with pytest.raises(UnavailableError, match="disk is full"):
            store.datasets.add("ann", bytes(2 << 20), {})
        store.datasets.delete("ann", large.id)
        assert store.datasets.add("ann", bytes(2 << 20), {}).size == store.stored_bytes()
