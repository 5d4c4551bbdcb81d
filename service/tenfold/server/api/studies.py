"""Studies become jobs, one route for each registered study."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Header, Request, Response

from tenfold.errors import InputError
from tenfold.server.api.intake import receive
from tenfold.server.api.job_schemas import JOB_MODELS
from tenfold.server.api.offloading import Offloaded, offload
from tenfold.server.api.routing import BINARY, add_computation, prefers
from tenfold.server.api.services import Services
from tenfold.server.api.waiting import ACCEPTED, Prefer, job_response, seconds_to_wait
from tenfold.server.handlers import studies
from tenfold.server.handlers.context import PARQUET
from tenfold.server.handlers.payload import Payload
from tenfold.server.store import Job, Submission
from tenfold.server.workers.failures import Failure, WorkerError
from tenfold.studies import STUDIES, Study
from tenfold.studies.external import SplitsResult
from tenfold.tables import TableSpec

_DEFAULT_WAIT = 5
_LONGEST_KEY = 255
_IdempotencyKey = Annotated[
    str | None,
    Header(
        alias="Idempotency-Key",
        max_length=_LONGEST_KEY,
        description="A retry with the same key and request gets the first job instead of a new one.",
    ),
]

router = APIRouter(prefix="/v1/studies", tags=["studies"])


def _handler(study: Study) -> Callable[[Request], Awaitable[Response]]:
    async def start(request: Request) -> Response:
        return await start_job(request, study.kind, partial(receive, request))

    return start


async def start_job(request: Request, kind: str, payload: Callable[[], Awaitable[Payload]]) -> Response:
    """Plan and store the study, and wait for it as long as the caller wants."""
    services: Services = request.app.state.services
    key = request.headers.get("idempotency-key") or None
    if key and len(key) > _LONGEST_KEY:
        raise InputError(f"The Idempotency-Key has {len(key):,} characters. Use at most {_LONGEST_KEY}.")
    job = await _accept(request, kind, await payload(), key)
    request.scope["reservation"].release()
    request.scope["job"] = job.id
    seconds = seconds_to_wait(",".join(request.headers.getlist("prefer")), _DEFAULT_WAIT)
    return job_response(await services.queue.wait(job, seconds), services.settings.root_path, unfinished_status=202)


async def _accept(request: Request, kind: str, payload: Payload, key: str | None) -> Job:
    """Apart from the wait that follows, so that the upload's memory is free by then."""
    planned = await offload(request, studies.plan, kind, payload)
    submission = Submission(
        owner=request.scope["owner"],
        kind=kind,
        request=planned.request or payload.spec or b"",
        file=payload.file,
        dataset=planned.dataset,
        expires_in=planned.expires_in,
        idempotency_key=key,
        copies=planned.copies,
        source=planned.source,
        target=planned.target,
    )
    return await asyncio.to_thread(_submit, request.app.state.services, submission, planned)


def _submit(services: Services, submission: Submission, planned: studies.Planned) -> Job:
    if earlier := services.store.jobs.replay(submission):
        return earlier
    if isinstance(planned.plan, Failure):
        raise WorkerError(planned.plan)
    return services.queue.submit(submission, planned.plan)


def _splits_handler(study: Study) -> Callable[[Request], Awaitable[Response]]:
    async def list_splits(request: Request) -> Response:
        return Offloaded(studies.list_splits, study.kind, await receive(request), prefers(request, PARQUET))

    return list_splits


for _study in STUDIES.values():
    add_computation(
        router,
        f"/{_study.kind}",
        _handler(_study),
        body=_study.request,
        example=_study.example,
        takes_file=issubclass(_study.request, TableSpec) and "problem" not in _study.example,
        headers={"prefer": Prefer, "idempotency_key": _IdempotencyKey},
        name=f"study_{_study.kind.replace('-', '_')}",
        summary=_study.summary,
        description=f"Answers with the job, after waiting up to {_DEFAULT_WAIT} seconds for it to end.",
        response_model=JOB_MODELS[_study.kind],
        response_description="The job has ended.",
        responses={202: {"model": JOB_MODELS[_study.kind], **ACCEPTED}},
    )
    if _study.takes_predictions:
        add_computation(
            router,
            f"/{_study.kind}/splits",
            _splits_handler(_study),
            body=_study.request,
            example=_study.example | {"learners": [{"type": "external", "name": "mine"}, "linear"]},
            takes_file=True,
            name=f"splits_{_study.kind.replace('-', '_')}",
            summary=f"List the fits that the {_study.kind} study needs from a model that you fit yourself",
            response_model=SplitsResult,
            response_description=f"The splits. With `Accept: {PARQUET}`, one line for each.",
            responses={200: {"content": {PARQUET: {"schema": BINARY}}}},
        )
