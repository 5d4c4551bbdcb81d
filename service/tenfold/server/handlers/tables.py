"""Reading an upload into the form that is stored."""

from typing import Any, NamedTuple

from pydantic import Field

from tenfold.errors import InputError
from tenfold.evaluation.preview import PredictionsPreviewRequest, preview_predictions
from tenfold.server.handlers.context import Reply, RequestContext
from tenfold.server.handlers.payload import Payload
from tenfold.studies.preview import PreviewRequest, preview
from tenfold.tables import TableSpec
from tenfold.tables.samples import sample_table


class DatasetUpload(TableSpec):
    name: str | None = Field(default=None, max_length=200)
    expires_in: float | None = Field(default=None, gt=0, le=1e10)


class ReadUpload(NamedTuple):
    content: bytes
    description: dict[str, Any]
    expires_in: float | None


def read_upload(context: RequestContext, payload: Payload) -> ReadUpload:
    upload = payload.parse(DatasetUpload, context.limits)
    if (table := payload.table(upload, context)) is None:
        raise InputError("The form has no part named 'file'. Send the table as in `-F file=@table.csv`.", "/file")
    description = table.describe().model_dump(mode="json") | {"name": upload.name or payload.filename}
    return ReadUpload(table.to_bytes(), description, upload.expires_in)


def preview_table(context: RequestContext, payload: Payload) -> Reply:
    request = payload.parse(PreviewRequest, context.limits)
    return Reply(preview(request, payload.table(request, context), context.limits).model_dump_json().encode())


def preview_predictions_table(context: RequestContext, payload: Payload) -> Reply:
    request = payload.parse(PredictionsPreviewRequest, context.limits)
    answer = preview_predictions(request, payload.table(request, context), context.limits)
    return Reply(answer.model_dump_json().encode())


def describe_sample(_: RequestContext, name: str) -> dict[str, Any]:
    return sample_table(name).describe().model_dump(mode="json")
