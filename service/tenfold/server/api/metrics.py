"""Predictions scored at once, one route for each registered endpoint."""

from collections.abc import Awaitable, Callable

from fastapi import APIRouter, Request, Response

from tenfold.evaluation import ENDPOINTS, Endpoint
from tenfold.server.api import pages
from tenfold.server.api.intake import receive
from tenfold.server.api.routing import JSON, add_computation, prefers

_SMALL_BYTES = 32 << 10

router = APIRouter(prefix="/v1/metrics", tags=["metrics"])


def _handler(endpoint: Endpoint) -> Callable[[Request], Awaitable[Response]]:
    async def score(request: Request) -> Response:
        as_page = prefers(request, "text/html")
        async with receive(request) as intake:
            small = intake.file is None and not intake.pairs and len(intake.spec or b"") <= _SMALL_BYTES
            parsed = intake.parse(endpoint.request) if small else None

            def answer() -> Response:
                spec = parsed or intake.parse(endpoint.request)
                result = endpoint.run(spec, intake.table(spec), intake.settings)
                if as_page:
                    return pages.metrics_page(endpoint.name, intake.spec or b"", result)
                return Response(result.__pydantic_serializer__.to_json(result), media_type=JSON)

            # A thread would cost a small request more than its own arithmetic does.
            if parsed and not as_page and getattr(parsed, "dataset", None) is None and endpoint.quick(parsed):
                return answer()
            return await intake.in_thread(answer)

    return score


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
    )
