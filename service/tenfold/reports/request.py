"""The request as a report shows it."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from tenfold.limits import Limits
from tenfold.schemas import Request
from tenfold.tables import parse_json

_LONGEST, _KEPT = 60, 5
"""A longer array or object keeps only its first items."""
_MOST_CHARACTERS = 20_000
_LINE = 100
_ACCEPTED = Limits(max_cells=2**62, max_json_depth=1000)
"""The request has already passed the limits that held when it came."""


@dataclass(frozen=True)
class SentRequest:
    path: str
    text: str
    """Its JSON, with long arrays abridged."""
    options: Request
    fields: Mapping[str, Any]

    @classmethod
    def read(cls, kind: str, body: bytes | Mapping[str, Any]) -> "SentRequest":
        """`kind` is the path below `/v1`, and `body` the request's JSON or its fields."""
        fields = parse_json(body or b"{}", _ACCEPTED) if isinstance(body, bytes) else body
        common = Request.model_validate({name: fields[name] for name in Request.model_fields if name in fields})
        text = _laid_out({name: _fitted(value) for name, value in fields.items()}, "")
        if len(text) > _MOST_CHARACTERS:
            text = f"{text[:_MOST_CHARACTERS]}\n… the rest is left out"
        return cls(f"/v1/{kind}", text, common, fields)


def _fitted(field: Any) -> Any:
    """A table of many short arrays is cut further, so that it leaves room for the other fields."""
    abridged = _abridged(field, _LONGEST)
    return abridged if len(repr(abridged)) <= _MOST_CHARACTERS / 4 else _abridged(field, _KEPT)


def _abridged(value: Any, longest: int) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str | int | float | None):
        return value
    shape: tuple[int, ...] = getattr(value, "shape", ())
    if len(shape) == 2 and not isinstance(value, np.ndarray):
        return f"a table of {shape[0]:,} rows and {shape[1]:,} columns"
    if not shape and not isinstance(value, Mapping | list | tuple):
        return " ".join(repr(value).split())
    kept = len(value) if len(value) <= longest else _KEPT
    rest = [f"… {len(value) - kept:,} more"] if kept < len(value) else []
    if isinstance(value, Mapping):
        return {key: _abridged(item, longest) for key, item in islice(value.items(), kept)} | dict.fromkeys(rest, "…")
    return [*(_abridged(item, longest) for item in islice(value, kept)), *rest]


def _laid_out(value: Any, indent: str) -> str:
    """Indented JSON in which whatever is short, or a flat array, stays on one line."""
    line, inner = json.dumps(value, ensure_ascii=False), indent + "  "
    if len(line) > _LINE and isinstance(value, dict):
        members = (f"{inner}{_laid_out(key, inner)}: {_laid_out(item, inner)}" for key, item in value.items())
        return "{\n" + ",\n".join(members) + f"\n{indent}}}"
    if len(line) > _LINE and isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        return "[\n" + ",\n".join(inner + _laid_out(item, inner) for item in value) + f"\n{indent}]"
    return line
