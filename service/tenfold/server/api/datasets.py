"""Stored tables."""

import asyncio
from datetime import datetime
from typing import Annotated

from fastapi import APIRouter, Path, Request, Response

from tenfold.errors import InputError
from tenfold.evaluation.preview import PredictionsPreview, PredictionsPreviewRequest
from tenfold.schemas import Result
from tenfold.server.api.intake import receive
from tenfold.server.api.offloading import Offloaded, offload
from tenfold.server.api.routing import BINARY, FORM, Cursor, Owner, PageSize, Shared, add_computation, only_parameters
from tenfold.server.handlers.context import JSON
from tenfold.server.handlers.tables import describe_sample, preview_predictions_table, preview_table, read_upload
from tenfold.server.store import StoredDataset
from tenfold.studies.preview import Preview, PreviewRequest
from tenfold.tables import SAMPLES, TableDescription

_EXAMPLE = "rooms,district,price\n2,north,180\n3,south,240\n4,north,310\n3,north,255\n5,south,390\n"
_UPLOAD = {
    "description": "The table, as the raw body, the form part `file`, or `dataset` in a JSON body. Reading options "
    "and `expires_in` go beside `dataset`, in the form part `spec`, in form fields or in the query.",
    "required": True,
    "content": {
        "text/csv": {"schema": {"type": "string"}, "example": _EXAMPLE},
        "multipart/form-data": {"schema": FORM},
        "application/octet-stream": {"schema": BINARY},
    },
}
_EXPIRES_IN = {
    "name": "expires_in",
    "in": "query",
    "description": "Seconds until the dataset is deleted. Without it, it stays.",
    "schema": {"type": "number", "exclusiveMinimum": 0, "maximum": 1e10},
}

router = APIRouter(prefix="/v1/datasets", tags=["datasets"])


class DatasetEntry(TableDescription):
    id: str
    """Send it as `dataset`."""
    name: str | None = None
    """The name given with the upload, or else the file's."""
    created_at: datetime | None = None
    expires_at: datetime | None = None


class DatasetPage(Result):
    items: list[DatasetEntry]
    """Newest first."""
    next_cursor: str | None
    """Send it as `cursor` for the next page; null on the last."""


@router.post(
    "",
    status_code=201,
    response_model=DatasetEntry,
    openapi_extra={"requestBody": _UPLOAD, "parameters": [_EXPIRES_IN]},
)
async def upload_dataset(request: Request, owner: Owner, services: Shared) -> Response:
    """Store a table, and see how each column was understood."""
    upload = await offload(request, read_upload, await receive(request, raw_is_file=True))
    stored = await asyncio.to_thread(services.store.datasets.add, owner, *upload)
    return Response(
        _entry(stored).model_dump_json(),
        201,
        {"Location": f"{services.settings.root_path}/v1/datasets/{stored.id}"},
        JSON,
    )


async def preview_dataset(request: Request) -> Response:
    return Offloaded(preview_table, await receive(request))


add_computation(
    router,
    "/preview",
    preview_dataset,
    body=PreviewRequest,
    example={"dataset": "iris", "target": "target", "task": "classification"},
    takes_file=True,
    summary="See how a study would read each column and the target",
    response_model=Preview,
)


async def preview_predictions(request: Request) -> Response:
    return Offloaded(preview_predictions_table, await receive(request))


add_computation(
    router,
    "/preview/predictions",
    preview_predictions,
    body=PredictionsPreviewRequest,
    example={"dataset": {"churn": ["no", "yes", "no", "yes"], "score": [0.2, 0.7, 0.4, 0.9]}},
    takes_file=True,
    summary="See which columns look like the truth and its predictions",
    response_model=PredictionsPreview,
)


@router.get("", dependencies=[only_parameters("limit", "cursor")])
def list_datasets(owner: Owner, services: Shared, limit: PageSize = 50, cursor: Cursor = None) -> DatasetPage:
    """Your stored tables, newest first."""
    page = services.store.datasets.page(owner, limit, cursor)
    return DatasetPage(items=[_entry(stored) for stored in page.items], next_cursor=page.next)


@router.get("/{id}")
async def get_dataset(
    request: Request,
    id: Annotated[str, Path(openapi_examples={"sample": {"value": "iris"}})],
    owner: Owner,
    services: Shared,
) -> DatasetEntry:
    """The columns of a stored table or a built-in sample."""
    if id in SAMPLES:
        return DatasetEntry(id=id, name=id, **await offload(request, describe_sample, id))
    return _entry(await asyncio.to_thread(services.store.datasets.get, owner, id))


@router.delete("/{id}", status_code=204)
def delete_dataset(id: str, owner: Owner, services: Shared) -> None:
    """Delete a stored table. Jobs that have started with it still finish."""
    if id in SAMPLES:
        raise InputError(f"{id!r} is a built-in sample. Only uploaded tables can be deleted.", "/id")
    services.store.datasets.delete(owner, id)


def _entry(stored: StoredDataset) -> DatasetEntry:
    return DatasetEntry(id=stored.id, created_at=stored.created_at, expires_at=stored.expires_at, **stored.description)
