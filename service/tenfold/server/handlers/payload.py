"""What a request carries, however it was sent: JSON, loose fields and perhaps a file."""

import json
from dataclasses import dataclass, field
from typing import Any, TypeVar

from pydantic import BaseModel

from tenfold.errors import InputError
from tenfold.limits import Limits
from tenfold.schemas import validate
from tenfold.server.handlers.context import RequestContext
from tenfold.server.handlers.loose_fields import loose_fields
from tenfold.tables import Table, TableSpec, load_table, parse_json

Model = TypeVar("Model", bound=BaseModel)


@dataclass
class Payload:
    spec: bytes | None = None
    file: bytes | None = None
    filename: str | None = None
    pairs: list[tuple[str, str]] = field(default_factory=list)
    """Form fields and query parameters."""

    def parse(self, model: type[Model], limits: Limits) -> Model:
        """The validated request. Afterwards `spec` holds all of it, the pairs included."""
        if self.spec == b"" and not self.pairs:
            raise InputError("The body is empty. Send a JSON object, or a table as the form part 'file'.")
        fields = parse_json(self.spec, limits) if self.spec else {}
        loose = loose_fields(self.pairs, model, fields, limits)
        request = validate(model, fields | loose)
        if loose or not self.spec:
            self.spec = _joined(loose, self.spec if fields else None)
        return request

    def table(self, request: BaseModel, context: RequestContext) -> Table | None:
        if not isinstance(request, TableSpec):
            return None
        return load_table(request, self.file, context.dataset, context.limits)


def _joined(fields: dict[str, Any], spec: bytes | None) -> bytes:
    """One JSON object from both, without writing the arrays in `spec` again."""
    written = json.dumps(fields).encode()
    return written[:-1] + b"," + spec.partition(b"{")[2] if spec else written
