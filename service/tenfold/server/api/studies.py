"""Studies become jobs, one route for each registered study."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from io import BytesIO
from typing import Annotated

from fastapi import APIRouter, Header, Request, Response

from tenfold.errors import InputError
from tenfold.server.api.intake import Intake, receive
from tenfold.server.api.job_schemas import JOB_MODELS
from tenfold.server.api.jobs import PARQUET
from tenfold.server.api.routing import BINARY, JSON, add_computation, prefers
from tenfold.server.api.waiting import ACCEPTED, Prefer, job_response, seconds_to_wait
from tenfold.server.store import Job, Submission
from tenfold.studies import STUDIES, Study
from tenfold.studies.external import SplitsResult
from tenfold.studies.planning import needed_fits, plan_study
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
        key = request.headers.get("idempotency-key") or None
        if key and len(key) > _LONGEST_KEY:
            raise InputError(f"The Idempotency-Key has {len(key):,} characters. Use at most {_LONGEST_KEY}.")
        job = await _accept(request, study, key)
        request.scope["job"] = job.id
        seconds = seconds_to_wait(",".join(request.headers.getlist("prefer")), _DEFAULT_WAIT)
        return job_response(await request.app.state.services.queue.wait(job, seconds), unfinished_status=202)

    return start


async def _accept(request: Request, study: Study, key: str | None) -> Job:
    """Apart from the wait that follows, so that the upload's memory is free by then."""
    async with receive(request) as intake:
        return await intake.in_thread(partial(_submit, intake, study, key))


def _submit(intake: Intake, study: Study, key: str | None) -> Job:
    spec = intake.parse(study.request)
    dataset = getattr(spec, "dataset", None)
    submission = Submission(
        owner=intake.owner,
        kind=study.kind,
        request=intake.spec or b"",
        file=intake.file,
        dataset=dataset if isinstance(dataset, str) else None,
        expires_in=spec.expires_in,
        idempotency_key=key,
    )
    if earlier := intake.services.store.jobs.replay(submission):
        return earlier
    copies: dict[str, bytes] = {}

    def stored(id: str) -> bytes | None:
        if (table := intake.stored(id)) and id != submission.dataset:
            copies[id] = table
        return table

    plan = plan_study(study, spec, intake.file, stored, intake.settings)
    return intake.services.queue.submit(replace(submission, copies=copies), plan)


def _splits_handler(study: Study) -> Callable[[Request], Awaitable[Response]]:
    async def list_splits(request: Request) -> Response:
        async with receive(request) as intake:

            def answer() -> Response:
                fits = needed_fits(study, intake.parse(study.request), intake.file, intake.stored, intake.settings)
                if not prefers(request, PARQUET):
                    return Response(fits.to_json(), media_type=JSON)
                fits.frame().write_parquet(file := BytesIO())
                return Response(file.getvalue(), media_type=PARQUET)

            return await intake.in_thread(answer)

    return list_splits


for _study in STUDIES.values():
    add_computation(
        router,
        f"/{_study.kind}",
        _handler(_study),
        body=_study.request,
        example=_study.example,
        takes_file=issubclass(_study.request, TableSpec),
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
