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
    rerun: str | None
    """Null once the job has ended, if its table came as a file with the request, since that is not kept."""


class JobSummary(Result):
    id: str
    kind: str
    status: Status
    source: str | None
    """The name of the dataset, file, sample or problem, where it has one."""
    dataset: str | None
    """The request's `dataset`, where that is an id or a sample's name."""
    target: str | None
    notice: str | None
    """Anything unusual about how the job ran, such as the loss of the Dask cluster."""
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


def summarise(job: Job, root: str) -> JobSummary:
    path = f"{root}/v1/jobs/{job.id}"
    lacking = {"predictions": not job.has_predictions, "rerun": job.had_file} if job.ended else {}
    links = {name: None if lacking.get(name) else f"{path}/{name}" for name in JobLinks.model_fields} | {"self": path}
    progress = JobProgress(done=job.done, total=job.total, eta_seconds=job.eta_seconds)
    return JobSummary.model_validate({**vars(job), "progress": progress, "links": links, "result": None})


def job_json(job: Job, root: str) -> bytes:
    """The stored result is spliced in as it is, never parsed again."""
    result = orjson.Fragment(job.result) if job.result else None
    return orjson.dumps(summarise(job, root).model_dump(mode="json") | {"result": result})
