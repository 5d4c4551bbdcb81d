"""Stored tables."""

from collections.abc import Callable
from typing import Any

from sqlalchemy import exists, insert, update

from tenfold.errors import NotFoundError
from tenfold.server.store import blobs
from tenfold.server.store.records import UNFINISHED, Page, StoredDataset
from tenfold.server.store.repository import Record, Repository, new_id, to_datetime
from tenfold.server.store.schema import datasets, jobs

_UNUSED = ~exists().where(jobs.c.status.in_(UNFINISHED), jobs.c.dataset == datasets.c.id)


class Datasets(Repository):
    noun, table, retained_from = "dataset", datasets, datasets.c.created_at

    def add(
        self, owner: str, content: bytes, description: dict[str, Any], expires_in: float | None = None
    ) -> StoredDataset:
        id = new_id()
        addition = insert(datasets).values(
            id=id,
            owner=owner,
            description=description,
            size=len(content),
            created_at=self._now,
            expires_at=None if expires_in is None else self._now + float(expires_in),
        )
        with self._database.write(len(content)) as connection:
            blobs.write(connection, id, {"table": content})
            self._charge(connection, owner, len(content))
            return self._dataset(connection.execute(addition.returning(datasets)).one())

    def get(self, owner: str, id: str) -> StoredDataset:
        with self._database.read() as connection:
            return self._dataset(self._find(connection, owner, id))

    def content(self, owner: str, id: str, reserve: Callable[[int], object] = lambda size: None) -> bytes | None:
        """`reserve` is told the size first, and may raise."""
        with self._database.read() as connection:
            try:
                reserve(self._find(connection, owner, id).size)
            except NotFoundError:
                return None
            return blobs.read(connection, id, "table")

    def page(self, owner: str, limit: int, cursor: str | None = None) -> Page[StoredDataset]:
        return self._page(owner, limit, cursor, self._dataset)

    def delete(self, owner: str, id: str) -> None:
        """The dataset is gone at once for its owner. Its bytes stay until the jobs that use them have ended."""
        with self._database.write() as connection:
            self._find(connection, owner, id, lock=True)
            connection.execute(update(datasets).where(datasets.c.id == id).values(expires_at=0))
            self._remove(connection, datasets.c.id == id, _UNUSED)

    def sweep(self) -> None:
        self._sweep(_UNUSED)

    def _dataset(self, row: Record) -> StoredDataset:
        return StoredDataset(row.id, row.description, row.size, to_datetime(row.created_at), self._expiry(row))
