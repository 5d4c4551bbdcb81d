"""Jobs as runners see them. Every write names its claim, so a runner that lost the job changes nothing."""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from typing import Any

from sqlalchemy import Double, Select, bindparam, case, func, select, tuple_, update

from tenfold.server.store import blobs
from tenfold.server.store.job_repository import CLAIMED, JobRepository
from tenfold.server.store.records import Claim, Job, JobInputs, Progress
from tenfold.server.store.repository import Condition
from tenfold.server.store.schema import datasets, jobs

_RUNNING = jobs.c.status == "running"
_BUSY = jobs.alias("busy")
_OWNERS_RUNNING = select(func.count()).where(_BUSY.c.status == "running", _BUSY.c.owner == jobs.c.owner)
_DATASET_BYTES = select(datasets.c.size).where(datasets.c.id == jobs.c.dataset).scalar_subquery()
_INPUT_BYTES = jobs.c.size + func.coalesce(_DATASET_BYTES, 0)


class Leases(JobRepository):
    @cached_property
    def _claimable(self) -> Select[Any]:
        return (
            select(jobs.c.id)
            .where(
                (jobs.c.status == "queued") | (_RUNNING & (jobs.c.leased_until < self._now)),
                jobs.c.id.not_in(bindparam("held")),
                jobs.c.owner.not_in(bindparam("only_small_of")) | (bindparam("small_bytes") >= _INPUT_BYTES),
                jobs.c.owner.not_in(bindparam("none_of")),
                (bindparam("older_than", type_=Double) == 0)
                | (jobs.c.created_at < self._now - bindparam("older_than")),
            )
            .limit(1)
        )

    def claim(
        self,
        runner: str,
        held: Sequence[str] = (),
        none_of: Sequence[str] = (),
        only_small_of: Sequence[str] = (),
        small_bytes: int = 0,
        older_than: float = 0,
    ) -> Claim | None:
        """Take a job that is queued or whose lease has run out: the oldest of the owner with the fewest running.

        `held` are jobs to pass over. `none_of` and `only_small_of` are owners.
        """
        wanted = {
            "held": held,
            "none_of": none_of,
            "only_small_of": only_small_of,
            "small_bytes": small_bytes,
            "older_than": older_than,
        }
        with self._database.read() as connection:  # Most calls find nothing, and need no turn to write.
            if connection.scalar(self._claimable, wanted) is None:
                return None
        first = (
            self._claimable.add_columns(_INPUT_BYTES)
            .order_by(_OWNERS_RUNNING.scalar_subquery(), jobs.c.created_at, jobs.c.id)
            .with_for_update(skip_locked=True)
        )
        claiming = (
            update(jobs)
            .values(
                status="running",
                runner=runner,
                attempt=jobs.c.attempt + 1,
                takeovers=jobs.c.takeovers + case((_RUNNING, 1), else_=0),
                leased_until=self._now + self._settings.lease_seconds,
                started_at=func.coalesce(jobs.c.started_at, self._now),
            )
            .returning(jobs.c.id, jobs.c.owner, jobs.c.attempt, jobs.c.seconds, jobs.c.takeovers)
        )
        with self._database.write() as connection:
            if (found := connection.execute(first, wanted).first()) is None:
                return None
            row = connection.execute(claiming.where(jobs.c.id == found.id)).one()
        return Claim(**row._asdict(), input_bytes=found[1])

    def lapsed(self, claims: Collection[Claim]) -> list[Claim]:
        """Those whose job was cancelled, deleted or taken over."""
        with self._database.read() as connection:
            valid = set(connection.execute(select(jobs.c.id, jobs.c.attempt).where(_any_of(claims))).all())
        return [claim for claim in claims if (claim.id, claim.attempt) not in valid]

    def renew(self, claims: Collection[Claim]) -> None:
        self._change(_any_of(claims), leased_until=self._now + self._settings.lease_seconds)

    def release(self, claims: Collection[Claim]) -> None:
        """Put the jobs back in the queue, with the parts that were saved."""
        self._change(_any_of(claims), status="queued", attempt=jobs.c.attempt + 1, expected_at=None)

    def notify(self, claim: Claim, notice: str) -> None:
        """Tell the job's owner something about how it runs."""
        self._change(_any_of([claim]), notice=notice)

    def runners(self) -> list[str]:
        with self._database.read() as connection:
            return list(connection.scalars(select(jobs.c.runner).where(_RUNNING).distinct()))

    def expire(self, runner: str) -> None:
        """End the leases of a runner that is known to be dead."""
        self._change(_RUNNING & (jobs.c.runner == runner), leased_until=0)

    def inputs(self, claim: Claim) -> JobInputs | None:
        with self._database.read() as connection:
            request, file = (blobs.read(connection, claim.id, name) for name in ("request", "file"))
            row = connection.execute(select(jobs.c.kind, jobs.c.dataset).where(_any_of([claim]))).first()
            if row is None or request is None:
                return None
            copies = (name for name in blobs.names(connection, claim.id) if name.startswith(blobs.COPY))
            tables = {name.removeprefix(blobs.COPY): blobs.read(connection, claim.id, name) for name in copies}
            tables |= {row.dataset: blobs.read(connection, row.dataset, "table")} if row.dataset else {}
            return JobInputs(row.kind, request, file, {id: table for id, table in tables.items() if table})

    def saved(self, claim: Claim, signature: str) -> set[int]:
        """The parts that were saved under `signature`, which stands for the plan and the libraries that ran it."""
        with self._database.read() as connection:
            names = [name.partition("/") for name in blobs.names(connection, claim.id)]
        return {int(number) for prefix, _, number in names if prefix == signature}

    def part(self, claim: Claim, signature: str, number: int) -> bytes | None:
        with self._database.read() as connection:
            return blobs.read(connection, claim.id, f"{signature}/{number}")

    def save(self, claim: Claim, signature: str, parts: Mapping[int, bytes], progress: Progress) -> bool:
        """False where the claim has lapsed."""
        saving = (
            update(jobs)
            .where(CLAIMED)
            .values(
                done=progress.done,
                total=progress.total,
                seconds=progress.seconds,
                expected_at=None if progress.eta_seconds is None else self._now + progress.eta_seconds,
                takeovers=0 if parts else jobs.c.takeovers,
            )
        )
        with self._database.write(blobs.size(parts)) as connection:
            if not connection.execute(saving, {"job": claim.id, "claim": claim.attempt}).rowcount:
                return False
            blobs.write(connection, claim.id, {f"{signature}/{number}": part for number, part in parts.items()})
            return True

    def succeed(self, claim: Claim, result: bytes, predictions: bytes | None, fits: int) -> Job | None:
        """`result` is JSON and `predictions` Parquet. None where the claim has lapsed."""
        outputs = {"result": result} | ({} if predictions is None else {"predictions": predictions})
        with self._database.write(blobs.size(outputs)) as connection:
            return self._end(connection, claim.id, claim.attempt, "succeeded", outputs, done=fits, total=fits)

    def fail(self, claim: Claim, problem: dict[str, Any]) -> Job | None:
        with self._database.write() as connection:
            return self._end(connection, claim.id, claim.attempt, "failed", {}, error=problem)

    def _change(self, condition: Condition, **values: Any) -> None:
        with self._database.write() as connection:
            connection.execute(update(jobs).where(condition).values(**values))


def _any_of(claims: Collection[Claim]) -> Condition:
    return _RUNNING & tuple_(jobs.c.id, jobs.c.attempt).in_([(claim.id, claim.attempt) for claim in claims])
