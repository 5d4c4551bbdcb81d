"""What datasets and jobs share: ids, owners, paging, expiry and the count of stored bytes."""

import re
import secrets
import time
from collections import Counter
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, ClassVar, TypeVar

from sqlalchemy import Column, ColumnElement, Connection, Row, Table, bindparam, delete, func, select

from tenfold.errors import InputError, NotFoundError, TooLargeError, listing
from tenfold.server.settings import Settings
from tenfold.server.store import blobs
from tenfold.server.store.database import Database
from tenfold.server.store.records import Page
from tenfold.server.store.schema import owners

T = TypeVar("T")
Condition = ColumnElement[bool]
Record = Row[*tuple[Any, ...]]
LATEST_TIMESTAMP = datetime(9999, 1, 1, tzinfo=UTC).timestamp()


def new_id() -> str:
    """Ids sort by age, so they are also the cursors of pages."""
    return f"{time.time_ns():016x}{secrets.token_hex(8)}"


def is_id(text: str) -> bool:
    return re.fullmatch("[0-9a-f]{32}", text) is not None


def to_datetime(seconds: float) -> datetime:
    return datetime.fromtimestamp(min(seconds, LATEST_TIMESTAMP), UTC)


class Repository:
    """A table of things that have an owner. Transactions lock the thing's row first and its owner's row last."""

    noun: ClassVar[str]
    table: ClassVar[Table]
    retained_from: ClassVar[Column[Any]]

    def __init__(self, database: Database, settings: Settings) -> None:
        self._database, self._settings, self._now = database, settings, database.now
        self._columns = (*self.table.c, database.now.label("now"))
        self._expired: Condition = self.table.c.expires_at <= database.now
        if settings.retention_seconds is not None:
            self._expired |= self.retained_from <= database.now - settings.retention_seconds
        self._visible = select(*self._columns).where(
            self.table.c.owner == bindparam("owner"), ~func.coalesce(self._expired, False)
        )
        self._one = self._visible.where(self.table.c.id == bindparam("id"))
        first = database.insert(owners)
        self._add_bytes = first.on_conflict_do_update(
            index_elements=["name"], set_={"stored_bytes": owners.c.stored_bytes + first.excluded.stored_bytes}
        ).returning(owners.c.stored_bytes)

    def _find(self, connection: Connection, owner: str, id: str, lock: bool = False) -> Record:
        query = self._one.with_for_update() if lock else self._one
        if is_id(id) and (row := connection.execute(query, {"owner": owner, "id": id}).first()):
            return row
        raise self._missing(id)

    def _missing(self, id: str) -> NotFoundError:
        return NotFoundError(
            f"There is no {self.noun} {listing([id])}. It may have expired or been deleted: see /v1/{self.noun}s."
        )

    def _page(
        self, owner: str, limit: int, cursor: str | None, convert: Callable[[Record], T], *conditions: Condition
    ) -> Page[T]:
        query = self._visible.where(*conditions).order_by(self.table.c.id.desc()).limit(limit + 1)
        if cursor is not None:
            if not is_id(cursor):
                raise InputError(f"{listing([cursor])} is no cursor. Send the one that the last page gave.", "/cursor")
            query = query.where(self.table.c.id < cursor)
        with self._database.read() as connection:
            rows = connection.execute(query, {"owner": owner}).all()
        return Page([convert(row) for row in rows[:limit]], rows[limit - 1].id if len(rows) > limit else None)

    def _expiry(self, row: Record) -> datetime | None:
        retention, start = self._settings.retention_seconds, getattr(row, self.retained_from.name)
        ends = [end for end in (row.expires_at, retention and start and start + retention) if end]
        return to_datetime(min(ends)) if ends else None

    def _count_bytes(self, connection: Connection, owner: str, size: int) -> int:
        """Add to the owner's stored bytes, and keep the owner's other transactions waiting until this one ends."""
        return int(connection.execute(self._add_bytes, {"name": owner, "stored_bytes": size}).scalar_one())

    def _charge(self, connection: Connection, owner: str, size: int) -> None:
        total, allowed = self._count_bytes(connection, owner, size), self._settings.max_stored_bytes
        if total > allowed:
            raise TooLargeError(
                f"This {self.noun} would bring your stored data to {total:,} bytes, over the limit of {allowed:,}. "
                "Delete datasets or jobs, or have the operator raise TENFOLD_MAX_STORED_BYTES."
            )

    def _remove(self, connection: Connection, *conditions: Condition) -> None:
        columns = self.table.c
        removal = delete(self.table).where(*conditions).returning(columns.id, columns.owner, columns.size)
        rows = connection.execute(removal).all()
        with self._database.erasing(connection, sum(row.size for row in rows), for_good=bool(rows)):
            blobs.remove(connection, [row.id for row in rows])
        freed: Counter[str] = Counter()
        for row in rows:
            freed[row.owner] += row.size
        for owner in sorted(freed):
            self._count_bytes(connection, owner, -freed[owner])

    def _sweep(self, *conditions: Condition) -> None:
        """A batch at a time, so that other writers get their turn."""
        due = select(self.table.c.id).where(self._expired, *conditions).limit(100).with_for_update(skip_locked=True)
        while True:
            with self._database.write() as connection:
                if not (ids := connection.scalars(due).all()):
                    return
                self._remove(connection, self.table.c.id.in_(ids), *conditions)
