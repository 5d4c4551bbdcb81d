"""What an upload answers with: how each column was understood."""

from collections.abc import Iterable
from datetime import datetime, timedelta

import numpy as np

from tenfold.errors import InputError
from tenfold.schemas import Notice, Result
from tenfold.tables.column import Column
from tenfold.tables.features import Typed, read_typed
from tenfold.tables.options import ColumnType

_PREVIEW_ROWS = 5
_PREVIEW_LENGTH = 200


class ColumnDescription(Result):
    name: str
    type: ColumnType
    """`text` is text that is nearly all distinct, or a column that needs a setting before it can be used."""
    missing: int
    preview: list[int | float | str | None]
    """The first values, as they were understood."""


class TableDescription(Result):
    rows: int
    columns: list[ColumnDescription]
    warnings: list[Notice]


def describe_columns(columns: Iterable[tuple[str, Column]]) -> tuple[list[ColumnDescription], list[Notice]]:
    """An ambiguous column is only a warning here, because it may never be used."""
    described, warnings = [], list[Notice]()
    for name, column in columns:
        typed, missing = _read(column, warnings)
        warnings += typed.warnings
        preview = [_shown(value, typed) for value in typed.values[:_PREVIEW_ROWS].tolist()]
        described.append(ColumnDescription(name=name, type=typed.type, missing=missing, preview=preview))
    return described, warnings


def _read(column: Column, warnings: list[Notice]) -> tuple[Typed, int]:
    """At least the column's first values, and how many of all are missing. Plain numbers need no copy as floats."""
    cells = column.cells
    if isinstance(cells, np.ndarray) and not (column.declared or column.source.options.na_values):
        return Typed("number", cells[:_PREVIEW_ROWS].astype(np.float64)), int(np.count_nonzero(np.isnan(cells)))
    try:
        typed = read_typed(column)
    except InputError as error:
        if column.declared:
            raise
        column.declared = "text"
        typed = read_typed(column)
        warnings.append(Notice(code="ambiguous_column", message=error.detail))
    return typed, int(np.count_nonzero(np.isnan(typed.values)))


def _shown(value: float, typed: Typed) -> int | float | str | None:
    if value != value:
        return None
    if typed.levels is not None:
        return typed.levels[int(value)][:_PREVIEW_LENGTH]
    if typed.type == "date" and -719_162 <= value <= 2_932_896:  # Years 1 to 9999, all that Python can show.
        return (datetime(1970, 1, 1) + timedelta(seconds=round(value * 86_400))).isoformat().removesuffix("T00:00:00")
    if value.is_integer() and abs(value) <= 2**53:
        return int(value)
    return value if np.isfinite(value) else str(value)
