"""What a handler is given in a worker, and how its answer gets back to the web process."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any

from tenfold.limits import Limits
from tenfold.server.workers.context import WorkerContext

JSON, HTML, CSV, PARQUET = "application/json", "text/html", "text/csv", "application/vnd.apache.parquet"
CHUNK_BYTES = 4 << 20


class RequestContext:
    """The limits, and the caller's own stored data, which the web process reads on the worker's behalf."""

    def __init__(self, worker: WorkerContext, limits: Limits) -> None:
        self.limits, self._call, self._emitted = limits, worker.call, count()

    def dataset(self, id: str) -> bytes | None:
        content: bytes | None = self._call("dataset", id)
        return content

    def job_blob(self, id: str, name: str) -> bytes | None:
        content: bytes | None = self._call("job_blob", id, name)
        return content

    def emit(self, item: Any) -> None:
        """Hand a piece of the answer over, and wait until it has been taken."""
        self._call("emit", next(self._emitted), item)


@dataclass(frozen=True)
class Reply:
    body: bytes | Iterable[bytes]
    media_type: str = JSON
    headers: dict[str, str] = field(default_factory=dict)


def run(handler: Callable[..., Any], arguments: tuple[Any, ...], limits: Limits, worker: WorkerContext) -> Any:
    return handler(RequestContext(worker, limits), *arguments)


def stream_reply(context: RequestContext, handler: Callable[..., Reply], *arguments: Any) -> Reply | None:
    """A short reply is returned. A long one is emitted, head first, so that the web process never holds it all."""
    reply = handler(context, *arguments)
    if not isinstance(body := reply.body, bytes):
        chunks, headers = body, reply.headers
    elif len(body) > CHUNK_BYTES:
        chunks = (body[start : start + CHUNK_BYTES] for start in range(0, len(body), CHUNK_BYTES))
        headers = reply.headers | {"Content-Length": str(len(body))}
    else:
        return reply
    context.emit(replace(reply, body=(), headers=headers))
    for chunk in chunks:
        context.emit(chunk)
    return None
