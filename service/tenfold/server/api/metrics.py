"""Predictions scored at once, one route for each registered endpoint."""

from collections.abc import Awaitable, Callable

from fastapi import APIRouter, Request, Response

from tenfold.evaluation import ENDPOINTS, Endpoint
from tenfold.limits import Limits
from tenfold.schemas import validate
from tenfold.server.api.intake import receive
from tenfold.server.api.offloading import Offloaded
from tenfold.server.api.routing import add_computation, prefers
from tenfold.server.handlers import metrics
from tenfold.server.handlers.context import HTML, JSON
from tenfold.server.handlers.payload import Payload
from tenfold.tables import parse_json

_SMALL_BYTES = 32 << 10
_CHEAP_FIELDS = frozenset(
    {"y_true", "y_pred", "y_score", "weights", "labels", "positive", "threshold"}
    | {"metrics", "confidence", "intervals", "seed"}
)
"""A request with any other field goes to a worker, so a new field cannot hold up the event loop."""

router = APIRouter(prefix="/v1/metrics", tags=["metrics"])


def _handler(endpoint: Endpoint) -> Callable[[Request], Awaitable[Response]]:
    async def score(request: Request) -> Response:
        payload, as_page = await receive(request), prefers(request, HTML)
        quick = None if as_page else _answer_if_quick(endpoint, payload, request.app.state.services.settings)
        return quick or Offloaded(metrics.score, endpoint.name, payload, as_page)

    return score


def _answer_if_quick(endpoint: Endpoint, payload: Payload, limits: Limits) -> Response | None:
    """The trip to a worker would cost a small request about as much as its own arithmetic."""
    if payload.file is not None or payload.pairs or not payload.spec or len(payload.spec) > _SMALL_BYTES:
        return None
    fields = parse_json(payload.spec, limits)
    if not (fields.keys() <= _CHEAP_FIELDS and endpoint.quick(request := validate(endpoint.request, fields))):
        return None
    return Response(metrics.result_json(endpoint.run(request, None, limits)), media_type=JSON)


for _endpoint in ENDPOINTS.values():
    add_computation(
        router,
        f"/{_endpoint.name}",
        _handler(_endpoint),
        body=_endpoint.request,
        example=_endpoint.example,
        takes_file=True,
        name=f"score_{_endpoint.name.replace('-', '_')}",
        summary=_endpoint.summary,
        response_model=_endpoint.result,
        response_description="The figures. With `Accept: text/html`, a report.",
        responses={200: {"content": {HTML: {"schema": {"type": "string"}}}}},
    )
