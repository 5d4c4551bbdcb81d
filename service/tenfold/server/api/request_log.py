"""An id, a log line and a count for every request, and a problem for any that breaks."""

import os
import re
from functools import cache
from time import perf_counter

import structlog
from prometheus_client import Counter, Histogram
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tenfold.server.api.failures import problem_response, unexpected_error

_LABELS = ("method", "route", "status")
_REQUESTS = Counter("tenfold_requests", "Requests answered.", _LABELS)
_SECONDS = Histogram(
    "tenfold_request_seconds", "Time to answer.", ("route",), buckets=(0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60)
)
_METHODS = frozenset({"GET", "HEAD", "POST", "DELETE"})
_PROBES = frozenset({"/healthz", "/readyz"})
_PLAIN_ID = re.compile(r"[\w.:-]{1,100}", re.ASCII)

log = structlog.get_logger()


class RequestLog:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start, status = perf_counter(), 0
        given = Headers(scope=scope).get("x-request-id", "")
        request_id = given if _PLAIN_ID.fullmatch(given) else os.urandom(8).hex()
        added = [(b"x-request-id", request_id.encode()), (b"x-content-type-options", b"nosniff")]

        async def send_marked(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], *added]
            await send(message)

        method = scope["method"] if scope["method"] in _METHODS else "OTHER"
        scope = {**scope, "request_id": request_id}
        if method == "HEAD":
            scope["method"] = "GET"  # The server leaves the body out.
        try:
            await self.app(scope, receive, send_marked)
        except Exception as error:
            log.error("request failed", request_id=request_id, exc_info=error)
            if not status:
                await problem_response(unexpected_error(scope))(scope, receive, send_marked)
        _record(scope, method, status, perf_counter() - start)


def _record(scope: Scope, method: str, status: int, seconds: float) -> None:
    """Only the route's template is kept: a real path or query could hold anything."""
    route = getattr(scope.get("route"), "path", "other")
    requests, durations = _series(method, route, status)
    requests.inc()
    durations.observe(seconds)
    (log.debug if scope["path"] in _PROBES else log.info)(
        "request",
        request_id=scope["request_id"],
        method=method,
        route=route,
        status=status,
        milliseconds=round(seconds * 1000, 2),
        **{name: scope[name] for name in ("owner", "job") if name in scope},
    )


@cache
def _series(method: str, route: str, status: int) -> tuple[Counter, Histogram]:
    return _REQUESTS.labels(method, route, status), _SECONDS.labels(route)
