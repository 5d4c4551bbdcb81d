"""The ways of sending data, brought to one form. Nothing is parsed here, since this runs on the event loop."""

import re

from starlette.requests import Request

from tenfold.errors import InputError
from tenfold.server.api.body import FormPart, read_body
from tenfold.server.api.capacity import HEAVY_BYTES
from tenfold.server.handlers.payload import Payload

_CURL_DEFAULT = "application/x-www-form-urlencoded"
# Clients send these when they were told no type, so the bytes decide between JSON and a file.
_UNTYPED = frozenset({"", _CURL_DEFAULT, "application/octet-stream", "text/plain"})
_OBJECT_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:\{|\Z)")
_INLINE_DATASET = re.compile(rb'"dataset"\s*:\s*(?:\{\s*"[^"]*"\s*:\s*\[|\[\s*\{)')


async def receive(request: Request, *, raw_is_file: bool = False) -> Payload:
    """With `raw_is_file`, a JSON body is the table itself, unless it has columns or records in `dataset`."""
    body = await read_body(request, request.app.state.services.settings)
    payload = Payload(pairs=request.query_params.multi_items() if request.scope["query_string"] else [])
    is_json = body.media_type.endswith(("/json", "+json")) or (
        body.media_type in _UNTYPED and _OBJECT_START.match(body.content)
    )
    if body.parts is not None:
        for part in body.parts:
            _take_part(payload, part)
    elif is_json and (not raw_is_file or _INLINE_DATASET.search(body.content, 0, 10_000)):
        payload.spec = body.content
    elif body.media_type == _CURL_DEFAULT and _is_one_line(body.content):
        raise InputError(
            "The body is one line that is neither JSON nor a table. Send a JSON object, or a file with "
            "`curl -F file=@table.csv` or `--data-binary @table.csv`: `curl -d @table.csv` drops its line breaks."
        )
    else:
        payload.file = body.content
    for text in [text for name, text in payload.pairs if name == "spec"]:
        _take_spec(payload, text.encode())
    payload.pairs = [(name, text) for name, text in payload.pairs if name != "spec" and text]
    return payload


def _take_part(payload: Payload, part: FormPart) -> None:
    content = part.content.getvalue()
    if part.name == "spec":
        _take_spec(payload, content)
    elif part.name == "file" and part.filename is None and _is_one_line(content):
        raise InputError(
            f"The part 'file' is the text {content[:60].decode(errors='replace')!r}, not a table. "
            "Attach the file itself, as the @ does in `curl -F file=@table.csv`.",
            "/file",
        )
    elif part.name == "file" and payload.file is None:
        payload.file, payload.filename = content, part.filename
    elif part.name == "file" or part.filename or len(content) > HEAVY_BYTES:
        raise InputError(
            f"The form has an unexpected file in {part.name[:60]!r}. Send one table, in the part named 'file'.",
            "/file",
        )
    else:
        payload.pairs.append((part.name, content.decode(errors="replace")))


def _take_spec(payload: Payload, content: bytes) -> None:
    if payload.spec is not None:
        raise InputError("The request's JSON was sent twice. Send one 'spec'.", "/spec")
    payload.spec = content or None


def _is_one_line(content: bytes) -> bool:
    """Whether this is text without line breaks that cannot be a table in JSON either."""
    return content[:99].lstrip()[:1] not in b"[{" and not any(mark in content for mark in (b"\n", b"\r", b"\0"))
