"""Polars' 128-bit integers. Arrow has no such type, so PyArrow refuses any file whose schema declares one.

The schema, a FlatBuffer, is edited to declare 16 raw bytes in their place. That changes neither its size nor the data.
"""

import re
import struct
from base64 import b64decode, b64encode
from typing import Any

import polars as pl

REFUSAL = "Integers with more than 64 bits"
_INT, _FIXED_SIZE_BINARY = 2, 15
_NAME, _TYPE_TAG, _TYPE, _CHILDREN = 0, 2, 3, 5
_IN_PARQUET = re.compile(rb"ARROW:schema\x18[\x80-\xff]*[\x00-\x7f]([A-Za-z0-9+/=]+)")


def declared_as_bytes(file: bytes) -> tuple[bytes, dict[str, bool]]:
    """The edited Parquet or Arrow file, and for each such column whether it is signed."""
    if file.startswith(b"PAR1"):
        if not (found := _IN_PARQUET.search(file, len(file) - 8 - _number(file, len(file) - 8))):
            return file, {}
        message, signed = _edited(b64decode(found[1]), 8, 2)
        return file[: found.start(1)] + b64encode(message) + file[found.end(1) :], signed
    if file.startswith(b"ARROW1"):
        return _edited(file, len(file) - 10 - _number(file, len(file) - 10), 1)
    return _edited(file, 8, 2)


def as_digits(cells: Any, signed: bool) -> pl.Series:
    """As text, which keeps an identifier exact and is still read as a number."""
    digits = [cell and str(int.from_bytes(cell, "little", signed=signed)) for cell in cells.to_pylist()]
    return pl.Series(digits, dtype=pl.String)


def _edited(buffer: bytes, root: int, schema_slot: int) -> tuple[bytes, dict[str, bool]]:
    edited, signed, seen = bytearray(buffer), {}, set()
    schema = _follow(buffer, _slot(buffer, _follow(buffer, root), schema_slot))
    waiting = [(field, True) for field in _tables(buffer, _slot(buffer, schema, 1))]
    while waiting:
        field, is_column = waiting.pop()
        if field in seen:
            continue
        seen.add(field)
        waiting += [(child, False) for child in _tables(buffer, _slot(buffer, field, _CHILDREN))]
        tag, kind = _slot(buffer, field, _TYPE_TAG), _follow(buffer, _slot(buffer, field, _TYPE))
        if buffer[tag] == _INT and _number(buffer, width := _slot(buffer, kind, 0)) == 128:
            edited[tag], edited[width] = _FIXED_SIZE_BINARY, 16
            if is_column:
                name, sign = _follow(buffer, _slot(buffer, field, _NAME)), _slot(buffer, kind, 1)
                signed[buffer[name + 4 : name + 4 + _number(buffer, name)].decode()] = bool(sign and buffer[sign])
    return bytes(edited), signed


def _number(buffer: bytes, place: int, form: str = "<I") -> int:
    return int(struct.unpack_from(form, buffer, place)[0])


def _follow(buffer: bytes, place: int) -> int:
    return place + _number(buffer, place)


def _slot(buffer: bytes, table: int, slot: int) -> int:
    """Where a table holds one of its members; 0 if it leaves that out."""
    vtable, entry = table - _number(buffer, table, "<i"), 4 + 2 * slot
    offset = _number(buffer, vtable + entry, "<H") if entry < _number(buffer, vtable, "<H") else 0
    return offset and table + offset


def _tables(buffer: bytes, place: int) -> list[int]:
    if not place:
        return []
    start = _follow(buffer, place)
    return [_follow(buffer, start + 4 + 4 * item) for item in range(_number(buffer, start))]
