"""A job's page, charts and predictions."""

from collections.abc import Mapping
from functools import partial
from io import BytesIO
from typing import Any
from urllib.parse import quote

import polars as pl

from tenfold.errors import NotFoundError, listing
from tenfold.reports import POLICY, Format, SentRequest, build_report, draw, file_stem, job_page, render_report
from tenfold.server.handlers.context import CSV, HTML, JSON, PARQUET, Reply, RequestContext
from tenfold.studies import STUDIES, StudyResult
from tenfold.tables import csv_chunks

PAGE_HEADERS = {"Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'", "Cache-Control": "no-store"}
_PICTURES: dict[Format, str] = {"svg": "image/svg+xml", "png": "image/png", "json": JSON}


def progress_page(context: RequestContext, job: Mapping[str, Any]) -> Reply:
    request = SentRequest.read(f"studies/{job['kind']}", _blob(context, job["id"], "request"))
    return Reply(job_page(job, request), HTML, PAGE_HEADERS)


def report(context: RequestContext, id: str, kind: str, links: Mapping[str, str | None] | None) -> Reply:
    """Without `links`, the copy to save."""
    result, request = _result(context, id, kind), _blob(context, id, "request")
    page = render_report(f"studies/{kind}", result, request, partial(_predictions, context, id), links=links)
    return page_reply(*page, download=links is None)


def chart(context: RequestContext, id: str, kind: str, name: str, format: Format) -> Reply:
    result, request, path = _result(context, id, kind), _blob(context, id, "request"), f"studies/{kind}"
    charts = build_report(path, result, request, partial(_predictions, context, id)).drawable()
    if name not in charts:
        raise NotFoundError(f"This job has no chart {name[:60]!r}. It has {listing(charts, 40) or 'none'}.", "/name")
    filename = f"{file_stem(path, result, SentRequest.read(path, request))}-{name}.{format}"
    return Reply(draw(charts[name], format), _PICTURES[format], PAGE_HEADERS | _disposition(filename, False))


def predictions(context: RequestContext, id: str, kind: str, format: str) -> Reply:
    if (stored := context.job_blob(id, "predictions")) is None:
        raise NotFoundError(f"This {kind} study kept no predictions. Run an error study to get them.")
    headers = _disposition(f"predictions-{id}.{format}", True)
    if format == "csv":
        return Reply(csv_chunks(pl.read_parquet(stored)), CSV, headers)
    pl.read_parquet(stored).write_parquet(file := BytesIO())  # In zstd, which more readers know than the stored lz4.
    return Reply(file.getvalue(), PARQUET, headers)


def page_reply(html: bytes, filename: str, download: bool = False) -> Reply:
    return Reply(html, HTML, PAGE_HEADERS | _disposition(filename, download))


def _disposition(filename: str, download: bool) -> dict[str, str]:
    name = f'filename="{filename}"' if filename.isascii() else f"filename*=utf-8''{quote(filename)}"
    return {"Content-Disposition": f"{'attachment' if download else 'inline'}; {name}"}


def _blob(context: RequestContext, id: str, name: str) -> bytes:
    if (content := context.job_blob(id, name)) is None:
        raise NotFoundError("The job has just been deleted.")
    return content


def _result(context: RequestContext, id: str, kind: str) -> StudyResult:
    return STUDIES[kind].result.model_validate_json(_blob(context, id, "result"))


def _predictions(context: RequestContext, id: str) -> pl.DataFrame | None:
    stored = context.job_blob(id, "predictions")
    return None if stored is None else pl.read_parquet(stored)
