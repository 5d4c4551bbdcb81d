"""Scoring predictions that were sent."""

from tenfold.evaluation import ENDPOINTS
from tenfold.reports import render_report
from tenfold.schemas import Result
from tenfold.server.handlers.context import Reply, RequestContext
from tenfold.server.handlers.payload import Payload
from tenfold.server.handlers.reports import page_reply


def score(context: RequestContext, name: str, payload: Payload, as_page: bool) -> Reply:
    endpoint = ENDPOINTS[name]
    request = payload.parse(endpoint.request, context.limits)
    result = endpoint.run(request, payload.table(request, context), context.limits)
    if as_page:
        return page_reply(*render_report(f"metrics/{name}", result, payload.spec or b""))
    return Reply(result_json(result))


def result_json(result: Result) -> bytes:
    return result.__pydantic_serializer__.to_json(result)
