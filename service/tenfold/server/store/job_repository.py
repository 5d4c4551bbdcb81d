"""What an owner's and a runner's dealings with a job share: reading its row, and ending it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sqlalchemy import Connection, bindparam, exists, update

from tenfold.server.settings import Settings
from tenfold.server.store import blobs
from tenfold.server.store.database import Database
from tenfold.server.store.records import UNFINISHED, Job, Status
from tenfold.server.store.repository import Record, Repository, to_datetime
from tenfold.server.store.schema import chunks, jobs

CLAIMED = (jobs.c.id == bindparam("job")) & (jobs.c.attempt == bindparam("claim")) & jobs.c.finished_at.is_(None)
_HAS_PREDICTIONS = exists().where(chunks.c.holder == jobs.c.id, chunks.c.name == "predictions").label("has_predictions")


class JobRepository(Repository):
    noun, table, retained_from = "job", jobs, jobs.c.finished_at

    def __init__(self, database: Database, settings: Settings) -> None:
        super().__init__(database, settings)
        self._visible, self._one = (query.add_columns(_HAS_PREDICTIONS) for query in (self._visible, self._one))
        self._ending = (
            update(jobs)
            .where(CLAIMED)
            .values(
                finished_at=self._now,
                expires_at=self._now + jobs.c.expires_in,
                size=jobs.c.size - jobs.c.file_size + bindparam("added"),
            )
            .returning(*self._columns)
        )

    def _job(self, row: Record, result: bytes | None = None) -> Job:
        is_expected = row.status in UNFINISHED and row.expected_at is not None
        return Job(
            id=row.id,
            owner=row.owner,
            kind=row.kind,
            status=row.status,
            done=row.done,
            total=row.total,
            eta_seconds=round(max(row.expected_at - row.now, 0.0), 1) if is_expected else None,
            created_at=to_datetime(row.created_at),
            started_at=row.started_at and to_datetime(row.started_at),
            finished_at=row.finished_at and to_datetime(row.finished_at),
            expires_at=self._expiry(row),
            error=row.error,
            result=result,
            notice=row.notice,
            **row.description or {},
            has_predictions=getattr(row, "has_predictions", False),
        )

    def _end(
        self, connection: Connection, id: str, attempt: int, status: Status, outputs: Mapping[str, bytes], **values: Any
    ) -> Job | None:
        """Swap the job's file and parts for its outputs. None where it has ended or been claimed again."""
        added = blobs.size(outputs)
        changes = {"job": id, "claim": attempt, "added": added, "status": status, **values}
        if (row := connection.execute(self._ending, changes).first()) is None:
            return None
        with self._database.erasing(connection, row.file_size):
            blobs.keep_only(connection, id, "request")
        blobs.write(connection, id, outputs)
        self._count_bytes(connection, row.owner, added - row.file_size)
        return replace(self._job(row, outputs.get("result")), has_predictions="predictions" in outputs)
