"""What people open in a browser."""

from typing import Annotated

from fastapi import APIRouter, Path, Query, Response

from tenfold.reports import Format, home_page
from tenfold.server.api.job_schemas import summarise
from tenfold.server.api.jobs import OwnJobRecord, require_result
from tenfold.server.api.offloading import Offloaded
from tenfold.server.api.routing import BINARY, Root
from tenfold.server.handlers import reports
from tenfold.server.handlers.context import HTML, JSON

_TEXT = {"schema": {"type": "string"}}

router = APIRouter(tags=["reports"])


@router.get("/", include_in_schema=False)
def home(root: Root) -> Response:
    return Response(home_page(root), headers=reports.PAGE_HEADERS, media_type=HTML)


@router.get("/v1/jobs/{id}/report", response_class=Response, responses={200: {"content": {HTML: _TEXT}}})
async def get_report(
    job: OwnJobRecord,
    root: Root,
    download: Annotated[
        bool, Query(description="True gives the copy to save or send on, which has no link to this server.")
    ] = False,
) -> Response:
    """The job as one self-contained page: its progress while it runs, and then its finding, charts and tables."""
    summary = summarise(job, root).model_dump()
    summary["links"]["home"] = f"{root}/"
    if job.status != "succeeded" and not download:
        return Offloaded(reports.progress_page, summary)
    require_result(job)
    return Offloaded(reports.report, job.id, job.kind, None if download else summary["links"])


@router.get(
    "/v1/jobs/{id}/charts/{name}.{format}",
    response_class=Response,
    responses={200: {"content": {"image/svg+xml": _TEXT, "image/png": {"schema": BINARY}, JSON: {"schema": {}}}}},
)
async def get_chart(
    job: OwnJobRecord,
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
    return Offloaded(reports.chart, job.id, job.kind, name, format)
