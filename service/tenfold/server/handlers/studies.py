"""Planning a study, and listing the fits that it needs from its caller."""

from io import BytesIO
from typing import NamedTuple

from tenfold.errors import TenfoldError
from tenfold.server.handlers.context import PARQUET, Reply, RequestContext
from tenfold.server.handlers.payload import Payload
from tenfold.server.jobs.tasks import PickledPlan, pack
from tenfold.server.workers.failures import Failure
from tenfold.studies import STUDIES
from tenfold.studies.planning import needed_fits, plan_study

_LONGEST_NAME = 200


class Planned(NamedTuple):
    plan: PickledPlan | Failure
    """A retry gets its first job even where planning now fails, as it does once the dataset is deleted."""
    request: bytes | None
    """The whole JSON, unless that is the payload's `spec` as it came."""
    dataset: str | None
    copies: dict[str, bytes]
    expires_in: float | None
    source: str | None
    target: str | None


def plan(context: RequestContext, kind: str, payload: Payload) -> Planned:
    study, sent = STUDIES[kind], payload.spec
    request = payload.parse(study.request, context.limits)
    dataset, target = _text(request, "dataset"), _text(request, "target")
    source = _text(payload, "filename") or dataset or _text(getattr(request, "problem", None), "name")
    copies: dict[str, bytes] = {}

    def stored(id: str) -> bytes | None:
        if (table := context.dataset(id)) and id != dataset:
            copies[id] = table
        return table

    try:
        packed: PickledPlan | Failure = pack(plan_study(study, request, payload.file, stored, context.limits))
    except TenfoldError as error:
        packed = Failure(error.problem())
    whole = None if payload.spec is sent else payload.spec
    return Planned(packed, whole, dataset, copies, request.expires_in, source, target)


def _text(spec: object, field: str) -> str | None:
    return value[:_LONGEST_NAME] if isinstance(value := getattr(spec, field, None), str) else None


def list_splits(context: RequestContext, kind: str, payload: Payload, as_parquet: bool) -> Reply:
    study, limits = STUDIES[kind], context.limits
    fits = needed_fits(study, payload.parse(study.request, limits), payload.file, context.dataset, limits)
    if not as_parquet:
        return Reply(fits.to_json())
    fits.frame().write_parquet(file := BytesIO())
    return Reply(file.getvalue(), PARQUET)
