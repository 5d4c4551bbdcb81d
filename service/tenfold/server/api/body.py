"""Take a body in as it arrives: counted, unpacked and cut into a form's parts, with one copy and no file on disk."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from io import BytesIO
from typing import Any

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header
from starlette.requests import Request

from tenfold.errors import TooLargeError
from tenfold.server.api.failures import MalformedError, StalledError, UnsupportedError
from tenfold.server.api.offloading import offload
from tenfold.server.handlers.unpacking import gunzip
from tenfold.server.settings import Settings

_MOST_PARTS = 1_000
_PACE_BYTES = 64 << 10
_BROKEN_FORM = (
    "The multipart form is cut short or does not match its boundary. "
    "Let the HTTP client set Content-Type, as `curl -F file=@table.csv` does."
)

Keep = Callable[[bytes], object]


@dataclass
class FormPart:
    name: str = ""
    filename: str | None = None
    content: BytesIO = field(default_factory=BytesIO)


@dataclass(frozen=True)
class Body:
    media_type: str
    content: bytes = b""
    parts: list[FormPart] | None = None
    """Those of a multipart form, which has no `content`."""


async def read_body(request: Request, settings: Settings) -> Body:
    encoding = request.headers.get("content-encoding", "identity").lower()
    if encoding not in ("identity", "gzip", "x-gzip"):
        raise UnsupportedError(f"The Content-Encoding {encoding[:60]!r} is not read. Send gzip, or the plain bytes.")
    media_type, options = parse_options_header(request.headers.get("content-type"))
    if media_type.lower() != b"multipart/form-data":
        content = BytesIO()
        await _read_into(request, content.write, encoding != "identity", settings)
        return Body(media_type.decode("latin-1").lower(), content.getvalue())
    form = _Form()
    with suppress(FormParserError):
        parser = MultipartParser(options.get(b"boundary", b""), form.callbacks())
        await _read_into(request, parser.write, encoding != "identity", settings)
    if not form.ended:
        raise MalformedError(_BROKEN_FORM)
    return Body("multipart/form-data", parts=form.parts)


async def _read_into(request: Request, keep: Keep, gzipped: bool, settings: Settings) -> None:
    """The announced size is reserved before any of the body is read, and the rest as it comes."""
    reservation, size = request.scope["reservation"], 0

    def admit(known: int) -> None:
        settings.check("max_body_bytes", known, "bytes or more in its body", error=TooLargeError)
        if known > reservation.size:
            reservation.add(known - reservation.size)

    async def keep_unpacked(piece: bytes) -> None:
        reservation.add(len(piece))
        try:
            keep(piece)
        except FormParserError:
            raise MalformedError(_BROKEN_FORM) from None

    admit(int(request.headers.get("content-length", 0)))
    packed = BytesIO()
    async for chunk in _chunks(request, settings.max_stall_seconds):
        admit(size := size + len(chunk))
        (packed.write if gzipped else keep)(chunk)
    if gzipped and not await offload(request, gunzip, packed.getvalue(), consumer=keep_unpacked):
        raise MalformedError("The body is not whole gzip. Compress it with gzip, or leave out Content-Encoding.")


async def _chunks(request: Request, patience: float) -> AsyncIterator[bytes]:
    """Only a good amount of data moves the deadline, so a byte now and then cannot keep a request alive."""
    clock, more, pending = asyncio.get_running_loop().time, True, 0
    deadline = clock() + patience
    while more:
        try:
            async with asyncio.timeout_at(deadline):
                message = await request.receive()
        except TimeoutError:
            raise StalledError(
                f"Less than 64 KiB of the body came in {patience:g} seconds (TENFOLD_MAX_STALL_SECONDS). Send it again."
            ) from None
        if message["type"] != "http.request":
            raise MalformedError("The connection closed before the body ended.")
        more, pending = message.get("more_body", False), pending + len(message["body"])
        if pending >= _PACE_BYTES:
            deadline, pending = clock() + patience, 0
        yield message["body"]


class _Form:
    """Collects what a parser finds. Holding the parser would make a cycle, and keep uploads until a collection."""

    def __init__(self) -> None:
        self.parts: list[FormPart] = []
        self.header = [b"", b""]
        self.ended = False

    def callbacks(self) -> Any:
        return {
            "on_part_begin": self._begin_part,
            "on_header_field": lambda data, start, end: self._extend_header(0, data[start:end]),
            "on_header_value": lambda data, start, end: self._extend_header(1, data[start:end]),
            "on_header_end": self._end_header,
            "on_part_data": self._extend_part,
            "on_end": self._end,
        }

    def _begin_part(self) -> None:
        if len(self.parts) == _MOST_PARTS:
            raise MalformedError(f"The form has over {_MOST_PARTS:,} parts. Send `file`, and the rest in `spec`.")
        self.parts.append(FormPart())

    def _extend_header(self, side: int, piece: bytes) -> None:
        self.header[side] += piece

    def _end_header(self) -> None:
        (name, value), self.header = self.header, [b"", b""]
        if name.lower() == b"content-disposition":
            options = {key: text.decode(errors="replace") for key, text in parse_options_header(value)[1].items()}
            self.parts[-1].name = options.get(b"name", "")
            self.parts[-1].filename = options.get(b"filename")

    def _extend_part(self, data: bytes, start: int, end: int) -> None:
        self.parts[-1].content.write(memoryview(data)[start:end])

    def _end(self) -> None:
        self.ended = True
