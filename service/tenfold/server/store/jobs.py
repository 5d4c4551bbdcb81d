"""Jobs as their owners see them."""

from sqlalchemy import Connection, bindparam, func, insert, or_, select

from tenfold.errors import BusyError, ConflictError, InputError
from tenfold.server.settings import Settings
from tenfold.server.store import blobs
from tenfold.server.store.database import Database
from tenfold.server.store.job_repository import JobRepository
from tenfold.server.store.records import UNFINISHED, Job, Page, Status, Submission
from tenfold.server.store.repository import Record, is_id, new_id
from tenfold.server.store.schema import datasets, jobs

_COUNT_UNFINISHED = select(func.count()).where(
    or_(*(jobs.c.status == status for status in UNFINISHED)), jobs.c.owner == bindparam("owner")
)
_HOLD_DATASET = (
    select(datasets.c.id, datasets.c.description)
    .where(datasets.c.id == bindparam("id"), datasets.c.owner == bindparam("owner"))
    .with_for_update(read=True)
)


class Jobs(JobRepository):
    def __init__(self, database: Database, settings: Settings) -> None:
        super().__init__(database, settings)
        addition = insert(jobs).values(created_at=self._now, done=0, takeovers=0, seconds=0).returning(*self._columns)
        self._add_queued = addition.values(status="queued", attempt=0)
        self._add_claimed = addition.values(
            status="running", attempt=1, started_at=self._now, leased_until=self._now + settings.lease_seconds
        )

    def add(self, submission: Submission, total: int, runner: str | None = None) -> tuple[Job, bool]:
        """The job, and whether it is new and no retry. Given a `runner`, a new job starts as claimed by it."""
        id, owner = new_id(), submission.owner
        inputs = {"request": submission.request} | ({} if submission.file is None else {"file": submission.file})
        inputs |= {f"{blobs.COPY}{name}": table for name, table in submission.copies.items()}
        size = blobs.size(inputs)
        with self._database.write(size) as connection:
            dataset, source = self._hold_dataset(connection, submission)
            blobs.write(connection, id, inputs)
            if submission.key:
                self._count_bytes(connection, owner, 0)  # Retries that arrive together now take turns.
                if earlier := self._replay(connection, submission):
                    connection.rollback()
                    return earlier, False
            self._charge(connection, owner, size)
            self._check_room(connection, owner)
            values = {
                "id": id,
                "owner": owner,
                "kind": submission.kind,
                "dataset": dataset,
                "key": submission.key,
                "fingerprint": submission.fingerprint,
                "size": size,
                "file_size": size - len(submission.request),
                "total": total,
                "runner": runner,
                "expires_in": submission.expires_in,
                "description": {
                    "source": source,
                    "dataset": submission.dataset,
                    "target": submission.target,
                    "had_file": submission.file is not None,
                },
            }
            return self._job(connection.execute(self._add_claimed if runner else self._add_queued, values).one()), True

    def replay(self, submission: Submission) -> Job | None:
        """The job that an earlier request with the same Idempotency-Key made."""
        if not submission.key:
            return None
        with self._database.read() as connection:
            return self._replay(connection, submission)

    def get(self, owner: str, id: str, with_result: bool = True) -> Job:
        with self._database.read() as connection:
            row = self._find(connection, owner, id)
            return self._with_result(connection, row) if with_result else self._job(row)

    def page(
        self, owner: str, limit: int, cursor: str | None = None, status: Status | None = None, kind: str | None = None
    ) -> Page[Job]:
        wanted = [column == value for column, value in ((jobs.c.status, status), (jobs.c.kind, kind)) if value]
        return self._page(owner, limit, cursor, self._job, *wanted)

    def blob(self, owner: str, id: str, name: str) -> bytes | None:
        """The job's `request`, its `file` until it ends, and then its `result` and `predictions`."""
        with self._database.read() as connection:
            return blobs.read(connection, self._find(connection, owner, id).id, name)

    def cancel(self, owner: str, id: str) -> Job:
        """A job that has ended stays as it is."""
        with self._database.write() as connection:
            row = self._find(connection, owner, id, lock=True)
            return self._end(connection, id, row.attempt, "cancelled", {}) or self._with_result(connection, row)

    def delete(self, owner: str, id: str) -> None:
        with self._database.write() as connection:
            self._find(connection, owner, id, lock=True)
            self._remove(connection, jobs.c.id == id)

    def counts(self, owner: str | None = None) -> dict[str, int]:
        """Jobs by status, of one owner or of all."""
        query = select(jobs.c.status, func.count()).group_by(jobs.c.status)
        with self._database.read() as connection:
            return {row[0]: row[1] for row in connection.execute(query.filter_by(owner=owner) if owner else query)}

    def sweep(self) -> None:
        self._sweep()

    def _replay(self, connection: Connection, submission: Submission) -> Job | None:
        same_key = self._visible.where(jobs.c.key == submission.key)
        if (row := connection.execute(same_key, {"owner": submission.owner}).first()) is None:
            return None
        if row.fingerprint != submission.fingerprint:
            raise ConflictError(
                f"This Idempotency-Key belongs to job {row.id}, whose request was different. Send a new key."
            )
        return self._with_result(connection, row)

    def _hold_dataset(self, connection: Connection, submission: Submission) -> tuple[str | None, str | None]:
        """The id of the job's stored dataset, which cannot now be removed before the job is added, and its name."""
        id = submission.dataset
        if id is None or not is_id(id):
            return None, submission.source
        if (row := connection.execute(_HOLD_DATASET, {"id": id, "owner": submission.owner}).first()) is None:
            raise InputError(f"Dataset {id!r} has just been deleted. Upload it again.", "/dataset")
        return id, row.description.get("name")

    def _check_room(self, connection: Connection, owner: str) -> None:
        allowed = self._settings.max_queued_jobs
        if connection.execute(_COUNT_UNFINISHED, {"owner": owner}).scalar_one() >= allowed:
            raise BusyError(
                f"You have {allowed:,} jobs queued or running, which is the limit. "
                "Wait for some, cancel some, or have the operator raise TENFOLD_MAX_QUEUED_JOBS."
            )

    def _with_result(self, connection: Connection, row: Record) -> Job:
        if row.status != "succeeded":
            return self._job(row)
        if (result := blobs.read(connection, row.id, "result")) is None:
            raise self._missing(row.id)
        return self._job(row, result)
