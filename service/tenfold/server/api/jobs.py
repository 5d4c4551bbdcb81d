"""Follow, fetch, cancel and delete jobs."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException, Path, Query, Request, Response
from fastapi.sse import EventSourceResponse, ServerSentEvent

from tenfold.errors import ConflictError, InputError, NotFoundError, TenfoldError, suggest
from tenfold.server.api.job_schemas import AnyJob, JobPage, job_json, summarise
from tenfold.server.api.offloading import Offloaded
from tenfold.server.api.routing import BINARY, Cursor, Owner, PageSize, Root, Shared, only_parameters, prefers
from tenfold.server.api.studies import start_job
from tenfold.server.api.waiting import ACCEPTED, Prefer, job_response, seconds_to_wait
from tenfold.server.handlers import reports
from tenfold.server.handlers.context import CSV, PARQUET
from tenfold.server.handlers.payload import Payload
from tenfold.server.store import Job, Status
from tenfold.studies import STUDIES

_LAST_EVENT = "end"
_LATEST = {"latest": None, **{f"latest-{kind}": kind for kind in STUDIES}}
_JobName = Annotated[
    str,
    Path(
        description="An id, `latest` for your newest job, or `latest-` and a study's name for the newest of those.",
        openapi_examples={"Your newest error study": {"value": "latest-error"}},
    ),
]

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])


async def _find(id: _JobName, owner: Owner, services: Shared, with_result: bool) -> Job:
    jobs = services.store.jobs
    if id in _LATEST:
        newest = await asyncio.to_thread(jobs.page, owner, 1, kind=_LATEST[id])
        if not newest.items:
            raise NotFoundError(f"You have no such job yet. Start one with POST /v1/studies/{_LATEST[id] or 'error'}.")
        id = newest.items[0].id
    return await asyncio.to_thread(jobs.get, owner, id, with_result)


async def _job(id: _JobName, owner: Owner, services: Shared) -> Job:
    return await _find(id, owner, services, with_result=True)


async def _record(id: _JobName, owner: Owner, services: Shared) -> Job:
    return await _find(id, owner, services, with_result=False)


OwnJob = Annotated[Job, Depends(_job)]
OwnJobRecord = Annotated[Job, Depends(_record)]
"""Without the result, which may be large."""


def require_result(job: Job) -> None:
    if job.status != "succeeded":
        remedy = "Run the study again." if job.ended else "Wait until it has succeeded."
        raise ConflictError(f"The job has no result: its status is {job.status!r}. {remedy}")


@router.get("", dependencies=[only_parameters("limit", "cursor", "status", "kind")])
def list_jobs(
    owner: Owner,
    services: Shared,
    root: Root,
    limit: PageSize = 50,
    cursor: Cursor = None,
    status: Status | None = None,
    kind: Annotated[str | None, Query(description="A study's name, such as `error`.")] = None,
) -> JobPage:
    """Your jobs, newest first and without their results."""
    if kind is not None and kind not in STUDIES:
        raise InputError(f"There is no study {kind[:60]!r}. {suggest(kind, STUDIES)}", "/kind")
    page = services.store.jobs.page(owner, limit, cursor, status, kind)
    return JobPage(items=[summarise(job, root) for job in page.items], next_cursor=page.next)


@router.get("/{id}", response_model=AnyJob)
async def get_job(job: OwnJob, services: Shared, root: Root, prefer: Prefer = None) -> Response:
    """A job with its progress or result. Waits only when asked to."""
    return job_response(await services.queue.wait(job, seconds_to_wait(prefer, 0)), root)


@router.delete("/{id}", status_code=204)
def delete_job(id: str, owner: Owner, services: Shared) -> None:
    """Delete a job and its result, stopping it if it runs."""
    services.queue.delete(owner, id)


@router.post("/{id}/cancel", response_model=AnyJob)
def cancel_job(id: str, owner: Owner, services: Shared, root: Root) -> Response:
    """Stop a job. One that has ended stays as it is."""
    return job_response(services.queue.cancel(owner, id), root)


@router.post("/{id}/rerun", response_model=AnyJob, responses={202: {"model": AnyJob, **ACCEPTED}})
async def rerun_job(request: Request, id: str, owner: Owner, services: Shared, prefer: Prefer = None) -> Response:
    """Start a new job from this one's request, where its data still exists. It answers as the study does."""

    def stored_payload() -> Payload:
        spec, file = (services.store.jobs.blob(owner, id, name) for name in ("request", "file"))
        request.scope["reservation"].add(len(spec or b"") + len(file or b""))
        if job.had_file and file is None:
            raise ConflictError("The job's file was deleted when it ended. Send the study again with the file.")
        return Payload(spec, file, job.source)

    job = await asyncio.to_thread(services.store.jobs.get, owner, id, with_result=False)
    return await start_job(request, job.kind, partial(asyncio.to_thread, stored_payload))


async def _unless_end_was_seen(request: Request) -> None:
    if request.headers.get("last-event-id") == _LAST_EVENT:
        raise HTTPException(204)  # The one answer that stops an EventSource from connecting again.


@router.get(
    "/{id}/events",
    response_class=EventSourceResponse,
    dependencies=[Depends(_unless_end_was_seen)],
    responses={204: {"description": "`Last-Event-ID` shows that the client has seen the job end."}},
)
async def follow_job(job: OwnJob, services: Shared, root: Root) -> AsyncIterator[ServerSentEvent]:
    """Server-sent events: the job now and at each change, until it has ended."""
    # A stream that has begun can only end. The client's next request gets the problem.
    with suppress(TenfoldError):
        async for state in services.queue.watch(job):
            yield ServerSentEvent(raw_data=job_json(state, root).decode(), id=_LAST_EVENT if state.ended else None)


@router.get(
    "/{id}/predictions",
    response_class=Response,
    responses={200: {"content": {CSV: {"schema": {"type": "string"}}, PARQUET: {"schema": BINARY}}}},
)
async def get_predictions(
    request: Request,
    job: OwnJobRecord,
    format: Annotated[Literal["csv", "parquet"] | None, Query(description="CSV unless Accept says Parquet.")] = None,
) -> Response:
    """The study's out-of-sample predictions."""
    require_result(job)
    return Offloaded(
        reports.predictions, job.id, job.kind, format or ("parquet" if prefers(request, PARQUET) else "csv")
    )
