"""Runs a handler in a worker: in its owner's turn, within the limits, and only while the client waits for it."""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import FIRST_COMPLETED, Future
from functools import partial
from typing import Any, Concatenate, ParamSpec, TypeVar

import structlog
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from tenfold.errors import TenfoldError
from tenfold.server.api.capacity import Reservation
from tenfold.server.api.failures import DisconnectedError, unexpected_error
from tenfold.server.api.services import Services
from tenfold.server.handlers.context import Reply, RequestContext, run, stream_reply
from tenfold.server.workers.failures import CrashError, Failure, TimeLimitError, WorkerError
from tenfold.server.workers.scheduler import Share

T = TypeVar("T")
P = ParamSpec("P")
Consumer = Callable[[Any], Coroutine[Any, Any, None]]

log = structlog.get_logger()


async def offload(request: Request, handler: Callable[..., T], *arguments: Any, consumer: Consumer | None = None) -> T:
    """The value of `handler(context, *arguments)`. The body must have been read. `consumer` takes what it emits."""
    services: Services = request.app.state.services
    settings, callbacks = services.settings, _Callbacks(request, consumer)
    request.scope["reservation"].queue()
    while not services.request_pool.ready:  # Compiling the kernels on a first start is not this request's time.
        await asyncio.sleep(0.05)
    share = Share(memory_limit=settings.max_request_memory_bytes, callback=callbacks, owner=request.scope["owner"])
    task = services.request_pool.submit(share, partial(run, handler, arguments, settings.limits))
    answer, hang_up = asyncio.wrap_future(task), asyncio.ensure_future(_hang_up(request.receive))
    try:
        emitted = None
        while emitted != callbacks.emitted and not (answer.done() or hang_up.done()):  # A moving download goes on.
            emitted = callbacks.emitted
            await asyncio.wait([answer, hang_up], timeout=settings.max_request_seconds, return_when=FIRST_COMPLETED)
        if not answer.done():
            raise DisconnectedError() if hang_up.done() else TimeLimitError("request", settings.max_request_seconds)
    finally:
        task.cancel()
        hang_up.cancel()
        callbacks.consumer = None
    value: T = answer.result()
    if isinstance(value, Failure):
        raise _error(value, request)
    return value


class Offloaded(Response):
    """The Reply of a handler, which is offloaded as this response is sent."""

    def __init__(self, handler: Callable[Concatenate[RequestContext, P], Reply], *arguments: P.args, **_: P.kwargs):
        super().__init__()
        self._call = (handler, *arguments)
        self._has_started = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            reply = await offload(
                Request(scope, receive), stream_reply, *self._call, consumer=partial(self._pass, send)
            )
        except TenfoldError:
            if self._has_started:
                return  # The server closes the connection, so the client can tell that the body is cut short.
            raise
        if reply:
            await Response(reply.body, 200, reply.headers, reply.media_type)(scope, receive, send)
        else:
            await send({"type": "http.response.body"})

    async def _pass(self, send: Send, item: Reply | bytes) -> None:
        self._has_started = True
        if isinstance(item, Reply):
            headers = StreamingResponse((), 200, item.headers, item.media_type).raw_headers
            await send({"type": "http.response.start", "status": 200, "headers": headers})
        else:
            await send({"type": "http.response.body", "body": item, "more_body": True})


class _Callbacks:
    """The web process's end of a RequestContext. It is called in the thread that watches the worker."""

    def __init__(self, request: Request, consumer: Consumer | None) -> None:
        self._store, self._owner = request.app.state.services.store, request.scope["owner"]
        self._reservation: Reservation = request.scope["reservation"]
        self.consumer, self._loop = consumer, asyncio.get_running_loop()
        self.emitted = 0

    def __call__(self, name: str, *arguments: Any) -> Any:
        return getattr(self, name)(*arguments)

    def dataset(self, id: str) -> Any:
        return self._store.datasets.content(self._owner, id, self._reservation.add)

    def job_blob(self, id: str, name: str) -> Any:
        return self._store.jobs.blob(self._owner, id, name)

    def emit(self, number: int, item: Any) -> Future[None]:
        return asyncio.run_coroutine_threadsafe(self._take(number, item), self._loop)

    async def _take(self, number: int, item: Any) -> None:
        """A handler that runs again after a crash emits again what was taken already."""
        if self.consumer and number == self.emitted:
            await self.consumer(item)
            self.emitted += 1


async def _hang_up(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass


def _error(failure: Failure, request: Request) -> TenfoldError:
    if failure.trace:
        is_debug = request.app.state.services.settings.log_level == "debug"
        quoted = {"exception": failure.problem["detail"]} if is_debug else {}
        log.error("request failed", request_id=request.scope["request_id"], stack=failure.trace, **quoted)
        return unexpected_error(request.scope)
    if failure.problem["title"] == CrashError.title:  # Sending it again would do the same, so it is no 5xx.
        return WorkerError(Failure(failure.problem | {"status": 422}))
    return WorkerError(failure)
