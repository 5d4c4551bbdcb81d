"""What people open in a browser."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Annotated

from fastapi import APIRouter, Path, Response
from starlette.types import Receive, Scope, Send

from tenfold.errors import NotFoundError, listing
from tenfold.reports import (
    ENDPOINT_REPORTS,
    POLICY,
    STUDY_REPORTS,
    Format,
    Report,
    ReportContext,
    SentRequest,
    draw,
    home_page,
    job_page,
    report_page,
)
from tenfold.schemas import Result
from tenfold.server.api.job_schemas import summarise
from tenfold.server.api.jobs import OwnJob, require_result
from tenfold.server.api.routing import BINARY, JSON, Shared
from tenfold.server.api.services import Services
from tenfold.server.store import Job
from tenfold.studies import STUDIES, StudyResult, versions

HTML = "text/html"
_PICTURES: dict[Format, str] = {"svg": "image/svg+xml", "png": "image/png", "json": JSON}
_TEXT = {"schema": {"type": "string"}}
_HEADERS = {"Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'", "Cache-Control": "no-store"}
_THREADS = ThreadPoolExecutor(2, "pages")

router = APIRouter(tags=["reports"])


class _Drawn(Response):
    """A body that is made as it is sent. It waits for its turn without holding a thread that other requests need."""

    def __init__(self, make: Callable[[], bytes], media_type: str = HTML) -> None:
        super().__init__(media_type=media_type)
        self.make = make

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        body = await asyncio.get_running_loop().run_in_executor(_THREADS, self.make)
        await Response(body, headers=_HEADERS, media_type=self.media_type)(scope, receive, send)


@router.get("/", include_in_schema=False)
def home() -> Response:
    return Response(home_page(), headers=_HEADERS, media_type=HTML)


@router.get("/v1/jobs/{id}/report", response_class=Response, responses={200: {"content": {HTML: _TEXT}}})
def get_report(job: OwnJob, services: Shared) -> Response:
    """The job as one self-contained page: its progress while it runs, and then its finding, charts and tables."""
    request, summary = _request(job, services), summarise(job)
    if job.result is None:
        return Response(job_page(summary.model_dump(), request), headers=_HEADERS, media_type=HTML)

    def page() -> bytes:
        result, report = _report(job, request, services)
        return report_page(report, request, result.versions, summary.links.self)

    return _Drawn(page)


@router.get(
    "/v1/jobs/{id}/charts/{name}.{format}",
    response_class=Response,
    responses={200: {"content": {"image/svg+xml": _TEXT, "image/png": {"schema": BINARY}, JSON: {"schema": {}}}}},
)
def get_chart(
    job: OwnJob,
    services: Shared,
    name: Annotated[
        str,
        Path(
            description="An unknown name is answered with those that the job has.",
            openapi_examples={"errors": {"value": "errors"}},
        ),
    ],
    format: Format,
) -> Response:
    """One of the report's charts, as a picture or as Vega-Lite with its data."""
    require_result(job)
    request = _request(job, services)

    def picture() -> bytes:
        charts = _report(job, request, services)[1].drawable()
        if name not in charts:
            raise NotFoundError(
                f"This job has no chart {name[:60]!r}. It has {listing(charts, 40) or 'none'}.", "/name"
            )
        return draw(charts[name], format)

    return _Drawn(picture, _PICTURES[format])


def metrics_page(name: str, body: bytes, result: Result) -> Response:
    """The answer of /v1/metrics/{name} as HTML; `body` is the request's JSON."""
    request = SentRequest.read(f"/v1/metrics/{name}", body)
    report = ENDPOINT_REPORTS[name](result, ReportContext(request.options.confidence, request.options.intervals))
    return _Drawn(partial(report_page, report, request, versions()))


def _request(job: Job, services: Services) -> SentRequest:
    return SentRequest.read(f"/v1/studies/{job.kind}", services.store.jobs.request(job.owner, job.id))


def _report(job: Job, request: SentRequest, services: Services) -> tuple[StudyResult, Report]:
    result = STUDIES[job.kind].result.model_validate_json(require_result(job))
    predictions = partial(services.store.jobs.predictions, job.owner, job.id)
    source = ReportContext(request.options.confidence, request.options.intervals, predictions)
    return result, STUDY_REPORTS[job.kind](result, source)
