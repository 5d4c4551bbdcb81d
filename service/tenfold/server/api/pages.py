"""What people open in a browser."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Path, Query, Response
from starlette.types import Receive, Scope, Send

from tenfold.errors import NotFoundError, listing
from tenfold.reports import (
    POLICY,
    Format,
    SentRequest,
    build_report,
    draw,
    file_stem,
    home_page,
    job_page,
    render_report,
)
from tenfold.schemas import Result
from tenfold.server.api.job_schemas import summarise
from tenfold.server.api.jobs import OwnJob, require_result
from tenfold.server.api.routing import BINARY, JSON, Shared
from tenfold.server.store import Job
from tenfold.studies import STUDIES, StudyResult

HTML = "text/html"
_PICTURES: dict[Format, str] = {"svg": "image/svg+xml", "png": "image/png", "json": JSON}
_TEXT = {"schema": {"type": "string"}}
_HEADERS = {"Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'", "Cache-Control": "no-store"}
_THREADS = ThreadPoolExecutor(2, "pages")

router = APIRouter(tags=["reports"])


class _Drawn(Response):
    """A body that is made as it is sent. It waits for its turn without holding a thread that other requests need."""

    def __init__(self, make: Callable[[], tuple[bytes, str]], media_type: str = HTML, download: bool = False) -> None:
        """`make` gives the body and its file name."""
        super().__init__(media_type=media_type)
        self.make, self.disposition = make, "attachment" if download else "inline"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        body, filename = await asyncio.get_running_loop().run_in_executor(_THREADS, self.make)
        name = f'filename="{filename}"' if filename.isascii() else f"filename*=utf-8''{quote(filename)}"
        headers = _HEADERS | {"Content-Disposition": f"{self.disposition}; {name}"}
        await Response(body, headers=headers, media_type=self.media_type)(scope, receive, send)


@router.get("/", include_in_schema=False)
def home() -> Response:
    return Response(home_page(), headers=_HEADERS, media_type=HTML)


@router.get("/v1/jobs/{id}/report", response_class=Response, responses={200: {"content": {HTML: _TEXT}}})
def get_report(
    job: OwnJob,
    services: Shared,
    download: Annotated[
        bool, Query(description="True gives the copy to save or send on, which has no link to this server.")
    ] = False,
) -> Response:
    """The job as one self-contained page: its progress while it runs, and then its finding, charts and tables."""
    jobs, kind, summary = services.store.jobs, f"studies/{job.kind}", summarise(job)
    request = jobs.request(job.owner, job.id)
    if download:
        require_result(job)
    elif job.result is None:
        page = job_page(summary.model_dump(), SentRequest.read(kind, request))
        return Response(page, headers=_HEADERS, media_type=HTML)
    predictions, links = partial(jobs.predictions, job.owner, job.id), None if download else dict(summary.links)
    return _Drawn(lambda: render_report(kind, _result(job), request, predictions, links=links), download=download)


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
    jobs, kind = services.store.jobs, f"studies/{job.kind}"
    request = jobs.request(job.owner, job.id)

    def picture() -> tuple[bytes, str]:
        result = _result(job)
        charts = build_report(kind, result, request, partial(jobs.predictions, job.owner, job.id)).drawable()
        if name not in charts:
            raise NotFoundError(
                f"This job has no chart {name[:60]!r}. It has {listing(charts, 40) or 'none'}.", "/name"
            )
        return draw(charts[name], format), f"{file_stem(kind, result, SentRequest.read(kind, request))}-{name}.{format}"

    return _Drawn(picture, _PICTURES[format])


def metrics_page(name: str, body: bytes, result: Result) -> Response:
    """The answer of /v1/metrics/{name} as HTML; `body` is the request's JSON."""
    return _Drawn(partial(render_report, f"metrics/{name}", result, body))


def _result(job: Job) -> StudyResult:
    return STUDIES[job.kind].result.model_validate_json(require_result(job))
