"""Fields sent as text beside a file, as in `-F target=price` or `?na_values=NA&na_values=-`."""

import json
from collections.abc import Container, Iterable
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from pydantic import BaseModel

from tenfold.errors import InputError
from tenfold.limits import Limits
from tenfold.tables import parse_json

_COMMA_SEPARATED = frozenset({"learners", "metrics"})
"""Lists of Tenfold's own names. A user's names, such as those of columns, may hold a comma."""


def loose_fields(
    pairs: Iterable[tuple[str, str]], model: type[BaseModel], in_spec: Container[str], limits: Limits
) -> dict[str, Any]:
    """Text that opens an array or an object is JSON. Other text stays as it is, for validation to convert."""
    sent: dict[str, list[Any]] = {}
    for name, text in pairs:
        value = _value(name, text, limits)
        is_joined = name in _COMMA_SEPARATED and isinstance(value, str)
        sent.setdefault(name, []).extend(map(str.strip, value.split(",")) if is_joined else [value])
    fields = {}
    for name, values in sent.items():
        declared = model.model_fields.get(name)
        listed = declared is not None and _takes_only_lists(declared.annotation) and not isinstance(values[0], list)
        if name in in_spec or (len(values) > 1 and not listed):
            raise InputError(f"The field {name[:60]!r} was sent twice. Send it once.", f"/{name[:60]}")
        fields[name] = values if listed else values[0]
    return fields


def _value(name: str, text: str, limits: Limits) -> Any:
    if not text.startswith(("[", "{")):
        return text
    try:
        parse_json(b'{"value":%b}' % text.encode(), limits)
        return json.loads(text)
    except (InputError, ValueError):
        raise InputError(
            f"The field {name[:60]!r} starts like JSON but is not valid: {text[:60]!r}. Put names in double quotes.",
            f"/{name[:60]}",
        ) from None


def _takes_only_lists(annotation: Any) -> bool:
    origin, members = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _takes_only_lists(members[0])
    if origin in (Union, UnionType):
        return all(_takes_only_lists(member) for member in members if member is not type(None))
    return origin is list
