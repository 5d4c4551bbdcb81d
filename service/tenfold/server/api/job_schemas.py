"""A job as callers see it. Each study has its own subclass, so that generated clients get a typed result."""

from datetime import datetime
from typing import Annotated, Any, Literal, Union

import orjson
from pydantic import Field, create_model

from tenfold.schemas import ProblemCause, Result
from tenfold.server.store import Job, Status
from tenfold.studies import STUDIES, Study


class ProblemDetails(Result):
    """An error, as RFC 9457 has it."""

    type: str
    title: str
    status: int
    detail: str
    errors: list[ProblemCause]


class JobProgress(Result):
    done: int
    """Models fitted so far."""
    total: int
    eta_seconds: float | None


class JobLinks(Result):
    self: str
    events: str
    report: str
    predictions: str | None
    """Null once the job has ended without any. Only the error and selection studies keep them."""
    cancel: str


class JobSummary(Result):
    id: str
    kind: str
    status: Status
    progress: JobProgress
    result: Any
    """Null in a list, and until the job has succeeded."""
    error: ProblemDetails | None
    links: JobLinks
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    expires_at: datetime | None


class JobPage(Result):
    items: list[JobSummary]
    """Newest first."""
    next_cursor: str | None
    """Send it as `cursor` for the next page; null on the last."""


def _job_model(study: Study) -> type[JobSummary]:
    name = study.kind.title().replace("-", "") + "Job"
    fields: dict[str, Any] = {"kind": Literal[study.kind], "result": study.result | None}
    return create_model(name, __base__=JobSummary, **fields)


JOB_MODELS = {kind: _job_model(study) for kind, study in STUDIES.items()}
AnyJob: Any = Annotated[Union[*JOB_MODELS.values()], Field(discriminator="kind")]


def summarise(job: Job) -> JobSummary:
    path = f"/v1/jobs/{job.id}"
    links: dict[str, str | None] = {
        name: path if name == "self" else f"{path}/{name}" for name in JobLinks.model_fields
    }
    if job.ended and not job.has_predictions:
        links["predictions"] = None
    progress = JobProgress(done=job.done, total=job.total, eta_seconds=job.eta_seconds)
    return JobSummary.model_validate({**vars(job), "progress": progress, "links": links, "result": None})


def job_json(job: Job) -> bytes:
    """The stored result is spliced in as it is, never parsed again."""
    result = orjson.Fragment(job.result) if job.result else None
    return orjson.dumps(summarise(job).model_dump(mode="json") | {"result": result})
