"""The ways of sending data, brought to one form: a request's JSON and, perhaps, a file."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from pydantic import BaseModel
from starlette.requests import Request

from tenfold.errors import BusyError, InputError, NotFoundError, TooLargeError
from tenfold.schemas import validate
from tenfold.server.api.body import Body, FormPart, read_body
from tenfold.server.api.loose_fields import loose_fields
from tenfold.server.api.services import Services
from tenfold.tables import Table, TableSpec, load_table, parse_json

HEAVY_BYTES = 1 << 20
_CURL_DEFAULT = "application/x-www-form-urlencoded"
# Clients send these when they were told no type, so the bytes decide between JSON and a file.
_UNTYPED = frozenset({"", _CURL_DEFAULT, "application/octet-stream", "text/plain"})
_OBJECT_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:\{|\Z)")
_INLINE_DATASET = re.compile(rb'"dataset"\s*:\s*(?:\{\s*"[^"]*"\s*:\s*\[|\[\s*\{)')

T = TypeVar("T")
Model = TypeVar("Model", bound=BaseModel)


class Intake:
    """One request's data, and its place among the heavy requests once it proves to be one."""

    def __init__(self, request: Request) -> None:
        self.services: Services = request.app.state.services
        self.settings = self.services.settings
        self.owner: str = request.scope["owner"]
        self.spec: bytes | None = None
        self.file: bytes | None = None
        self.filename: str | None = None
        self.pairs = request.query_params.multi_items() if request.scope["query_string"] else []
        self.heavy = False

    def weigh(self, size: int) -> None:
        self.settings.check("max_body_bytes", size, "bytes or more in its body", error=TooLargeError)
        self._claim_slot(size)

    def _claim_slot(self, size: int) -> None:
        if size > HEAVY_BYTES and not self.heavy:
            self.heavy = self.services.heavy_slots.acquire(blocking=False)
            if not self.heavy:
                raise BusyError(
                    f"{self.settings.max_heavy_requests} large requests are in flight already. "
                    "Try again in a moment, or have the operator raise TENFOLD_MAX_HEAVY_REQUESTS."
                )

    def take(self, body: Body, raw_is_file: bool) -> None:
        """With `raw_is_file`, a JSON body is the table itself, unless it has columns or records in `dataset`."""
        is_json = body.media_type.endswith(("/json", "+json")) or (
            body.media_type in _UNTYPED and _OBJECT_START.match(body.content)
        )
        if body.parts is not None:
            for part in body.parts:
                self._take_part(part)
        elif is_json and (not raw_is_file or _INLINE_DATASET.search(body.content, 0, 10_000)):
            self.spec = body.content
        elif body.media_type == _CURL_DEFAULT and _is_one_line(body.content):
            raise InputError(
                "The body is one line that is neither JSON nor a table. Send a JSON object, or a file with "
                "`curl -F file=@table.csv` or `--data-binary @table.csv`: `curl -d @table.csv` drops its line breaks."
            )
        else:
            self.file = body.content
        for text in [text for name, text in self.pairs if name == "spec"]:
            self._take_spec(text.encode())
        self.pairs = [(name, text) for name, text in self.pairs if name != "spec" and text]

    def _take_part(self, part: FormPart) -> None:
        content = part.content.getvalue()
        if part.name == "spec":
            self._take_spec(content)
        elif part.name == "file" and part.filename is None and _is_one_line(content):
            raise InputError(
                f"The part 'file' is the text {content[:60].decode(errors='replace')!r}, not a table. "
                "Attach the file itself, as the @ does in `curl -F file=@table.csv`.",
                "/file",
            )
        elif part.name == "file" and self.file is None:
            self.file, self.filename = content, part.filename
        elif part.name == "file" or part.filename or len(content) > HEAVY_BYTES:
            raise InputError(
                f"The form has an unexpected file in {part.name[:60]!r}. Send one table, in the part named 'file'.",
                "/file",
            )
        else:
            self.pairs.append((part.name, content.decode(errors="replace")))

    def _take_spec(self, content: bytes) -> None:
        if self.spec is not None:
            raise InputError("The request's JSON was sent twice. Send one 'spec'.", "/spec")
        self.spec = content or None

    def parse(self, model: type[Model]) -> Model:
        """The validated request. Afterwards `spec` holds all of it, form fields and query parameters included."""
        if self.spec == b"" and not self.pairs:
            raise InputError("The body is empty. Send a JSON object, or a table as the form part 'file'.")
        fields = parse_json(self.spec, self.settings) if self.spec else {}
        loose = loose_fields(self.pairs, model, fields, self.settings)
        request = validate(model, fields | loose)
        if loose or not self.spec:
            self.spec = _joined(loose, self.spec if fields else None)
        return request

    def table(self, request: BaseModel) -> Table | None:
        return load_table(request, self.file, self.stored, self.settings) if isinstance(request, TableSpec) else None

    def stored(self, dataset_id: str) -> bytes | None:
        datasets = self.services.store.datasets
        try:
            self._claim_slot(datasets.get(self.owner, dataset_id).size)
        except NotFoundError:
            return None
        return datasets.content(self.owner, dataset_id)

    async def in_thread(self, work: Callable[[], T]) -> T:
        threads = self.services.heavy_threads if self.heavy else self.services.light_threads
        return await asyncio.get_running_loop().run_in_executor(threads, work)


@asynccontextmanager
async def receive(request: Request, *, raw_is_file: bool = False) -> AsyncIterator[Intake]:
    intake = Intake(request)
    try:
        intake.take(await read_body(request, intake.settings, intake.weigh), raw_is_file)
        yield intake
    finally:
        if intake.heavy:
            intake.services.heavy_slots.release()


def _is_one_line(content: bytes) -> bool:
    """Whether this is text without line breaks that cannot be a table in JSON either."""
    return content[:99].lstrip()[:1] not in b"[{" and not any(mark in content for mark in (b"\n", b"\r", b"\0"))


def _joined(fields: dict[str, Any], spec: bytes | None) -> bytes:
    """One JSON object from both, without writing the arrays in `spec` again."""
    written = json.dumps(fields).encode()
    return written[:-1] + b"," + spec.partition(b"{")[2] if spec else written
