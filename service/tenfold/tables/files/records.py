"""JSON and JSON Lines files."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import polars as pl

from tenfold.errors import InputError
from tenfold.limits import Limits
from tenfold.tables.column import Source
from tenfold.tables.distinct import Cells
from tenfold.tables.inline import check_cells, inline_columns, is_nested, split_rows
from tenfold.tables.json_body import parse_value
from tenfold.tables.table import Table, name_columns, skipped_columns

_START = re.compile(rb'\s*(\{\s*["}]|\[\s*[\[\]{])')
_NEXT_LINE = re.compile(rb"\}[ \t]*[\r\n]\s*\{")
_AFTER_RECORD = re.compile(rb"\}(?=[ \t]*[\r\n]\s*\{)")
_Piece = pl.Series | list[Any]
_BATCH_BYTES = 1 << 20
_DTYPES: list[tuple[set[type], Any]] = [
    ({bool}, pl.Boolean),
    ({int}, pl.Int64),
    ({int, float}, pl.Float64),
    ({str}, pl.String),
]


def is_json(text: bytes) -> bool:
    return bool(_START.match(text))


def read_json(text: bytes, limits: Limits) -> Table:
    """Records, one to a line or in a list, or an object of columns; also the other forms that pandas writes."""
    # One JSON value never has a next line like this: a line break cannot stand inside a string.
    cells = _read_lines(text, limits) if _NEXT_LINE.search(text) else _read_value(text, limits)
    nested = [
        name for name, column in cells.items() if isinstance(column, list) and {list, dict} & set(map(type, column))
    ]
    flat = [name for name in cells if name not in nested]
    cells = name_columns(flat, [cells[name] for name in flat], "/file")
    return Table(cells, Source(from_file=True), skipped_columns(nested))


def _read_value(text: bytes, limits: Limits) -> dict[str, Cells]:
    value = _table_in(parse_value(text, limits, "The file", "/file"))
    if not is_nested(value):
        return inline_columns(value, limits, "/file")
    if not all(isinstance(name, str) for name in value[0]):
        raise InputError("The file is a list of rows, so its first row must hold the column names.", "/file")
    return name_columns(value[0], [column[1:] for column in split_rows(value, limits, "/file")], "/file")


def _read_lines(text: bytes, limits: Limits) -> dict[str, Cells]:
    """A batch at a time, since records take ten times the memory as Python objects that they do as columns."""
    if len(text) <= _BATCH_BYTES:
        return inline_columns(next(_batches(text, limits)), limits, "/file")
    pieces: dict[str, list[_Piece]] = {}
    rows = 0
    for records in _batches(text, limits):
        columns = inline_columns(records, limits, "/file")
        check_cells(rows + len(records), len(pieces.keys() | columns.keys()), limits, "/file")
        for name in [*pieces, *(name for name in columns if name not in pieces)]:
            own = pieces.setdefault(name, [pl.Series().clear(rows)])
            own.append(_packed(columns[name]) if name in columns else pl.Series().clear(len(records)))
        rows += len(records)
    return {name: _joined(pieces.pop(name)) for name in list(pieces)}


def _batches(text: bytes, limits: Limits) -> Iterator[Any]:
    start, line = 0, 1
    while start < len(text):
        end = cut.end() - 1 if (cut := _NEXT_LINE.search(text, start + _BATCH_BYTES)) else len(text)
        batch = text[start:end]
        listed = b"[" + _AFTER_RECORD.sub(b"},", batch) + b"]"
        yield parse_value(listed, limits, f"The file, counting from line {line:,}," if start else "The file", "/file")
        start, line = end, line + batch.count(b"\n")


def _packed(values: Any) -> _Piece:
    """A list as a series, unless it mixes kinds of values."""
    kinds = set(map(type, values)) - {type(None)}
    for allowed, dtype in _DTYPES:
        if kinds <= allowed:
            with suppress(TypeError, OverflowError):  # A number beyond 64 bits.
                packed = pl.Series(values, dtype=dtype if kinds else pl.Null)
                return packed.shrink_dtype() if dtype == pl.Int64 else packed
            break
    return list(values)


def _joined(pieces: list[_Piece]) -> _Piece:
    series = [piece for piece in pieces if isinstance(piece, pl.Series)]
    kinds = {float if piece.dtype.is_numeric() else piece.dtype for piece in series if piece.dtype != pl.Null}
    if len(series) == len(pieces) and len(kinds) == 1:
        return pl.concat([piece.to_frame() for piece in series], how="vertical_relaxed").to_series()
    return [value for piece in pieces for value in piece]


def _table_in(value: Any) -> Any:
    if not isinstance(value, dict) or not value:
        return value
    members = list(value.values())
    if isinstance(value.get("columns"), list) and is_nested(value.get("data")):
        return [value["columns"], *value["data"]]
    if all(isinstance(member, dict) for member in members):
        if all(key.isdigit() for key in value):
            return members
        rows = dict.fromkeys(row for member in members for row in member)
        if all(len(member) == len(rows) for member in members):
            return {name: [member[row] for row in rows] for name, member in value.items()}
    lists = [member for member in members if isinstance(member, list)]
    if len(lists) == 1 and lists[0] and isinstance(lists[0][0], dict):
        return lists[0]
    return value if lists else [value]
