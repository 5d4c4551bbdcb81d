"""An Arrow column in a type that the rest of the package knows: a number, a truth value, a date, a category or text."""

import json
import re
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa

from tenfold.tables.distinct import Cells

TEXT = (pa.string(), pa.large_string(), pa.string_view())
_UUID, _BOOL8, _PERIOD, _INTERVAL = "arrow.uuid", "arrow.bool8", "pandas.period", "pandas.interval"
_PLAIN = ("null", "boolean", "integer", "floating", "decimal", "timestamp", "date", "time", "duration")
_SECONDS = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
_MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"]
_WEEKDAYS = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"]
_UNITS = {"D": "D", "h": "h", "H": "h", "min": "m", "T": "m", "s": "s", "S": "s", "ms": "ms", "us": "us", "ns": "ns"}
_BRACKETS = {"right": ("(", "]"), "left": ("[", ")"), "both": ("[", "]"), "neither": ("(", ")")}


def is_readable(field: Any) -> bool:
    """Whether each cell is a single value, and not a list, an object or bytes."""
    kind = _values_type(field)
    if _extension(field)[0] in (_UUID, _BOOL8, _PERIOD, _INTERVAL):
        return True
    return kind in TEXT or any(getattr(pa.types, f"is_{name}")(kind) for name in _PLAIN)


def as_cells(cells: Any, field: Any, categorical: bool = False) -> Cells:
    kind = cells.type
    if pa.types.is_dictionary(kind):
        if kind.value_type in TEXT:
            return pl.Series(cells)
        return pl.concat(
            _categories(_values(chunk.dictionary, field)).gather(pl.Series(chunk.indices))
            for chunk in cells.chunks or [cells.combine_chunks()]
        )
    if categorical:
        return _categories(_values(cells, field))
    if not _extension(field)[0] and (
        pa.types.is_floating(kind) or (pa.types.is_integer(kind) and not cells.null_count)
    ):
        return np.asarray(cells)
    return _values(cells, field)


def _values_type(field: Any) -> Any:
    return field.type.value_type if pa.types.is_dictionary(field.type) else field.type


def _extension(field: Any) -> tuple[str, bytes]:
    """The name and settings of an extension type. PyArrow leaves them in the metadata until pandas registers it."""
    kind, metadata = _values_type(field), field.metadata or {}
    if isinstance(kind, pa.BaseExtensionType):
        return kind.extension_name, kind.__arrow_ext_serialize__() if isinstance(kind, pa.ExtensionType) else b""
    name = metadata.get(b"ARROW:extension:name", b"").decode().replace("pandas_", "pandas.")
    return name, metadata.get(b"ARROW:extension:metadata", b"")


def _categories(values: pl.Series) -> pl.Series:
    """Dates stay dates, since their order matters more than their coding."""
    return values if values.dtype.is_temporal() else values.cast(pl.String).cast(pl.Categorical)


def _values(cells: Any, field: Any) -> pl.Series:
    if isinstance(cells.type, pa.BaseExtensionType):
        cells = (cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells).storage
    kind, (extension, settings) = cells.type, _extension(field)
    if extension == _UUID:
        digits = pl.Series(cells.cast(pa.large_binary())).bin.encode("hex")
        return digits.str.replace("(.{8})(.{4})(.{4})(.{4})", "$1-$2-$3-$4-")
    if extension == _BOOL8:
        return pl.Series(cells) != 0
    if extension == _PERIOD:
        return _period_starts(pl.Series(cells), json.loads(settings)["freq"])
    if extension == _INTERVAL:
        opening, closing = _BRACKETS[json.loads(settings)["closed"]]
        left, right = pl.Series(cells).struct.unnest().cast(pl.String).get_columns()
        return opening + left + ", " + right + closing
    if pa.types.is_decimal(kind):
        digits = pl.Series(cells.cast(pa.large_string()))
        return digits.cast(pl.Float64) if kind.scale else digits
    if pa.types.is_duration(kind):
        return pl.Series(cells.cast(pa.int64())) / _SECONDS[kind.unit]
    if pa.types.is_timestamp(kind) and kind.tz:  # The values are in UTC whatever the zone, which Polars may not know.
        cells = cells.cast(pa.timestamp(kind.unit, "UTC"))
    column = pl.Series(cells)
    return column.cast(pl.String) if isinstance(column.dtype, pl.Time | pl.Null) else column


def _period_starts(periods: pl.Series, frequency: str) -> pl.Series:
    """The first moment of each of pandas' periods, which it counts from 1970."""
    unit, _, last = re.sub(r"^\d+", "", frequency).partition("-")
    counts = periods.fill_null(0).to_numpy()
    if months := {"Y": 12, "A": 12, "Q": 3, "M": 1}.get(unit):
        starts = (counts * months + _MONTHS.index(last or "DEC") - 11).astype("datetime64[M]")
    elif unit == "W":
        starts = (7 * counts - 10 + _WEEKDAYS.index(last or "SUN")).astype("datetime64[D]")
    else:
        starts = counts.astype(f"datetime64[{_UNITS[unit]}]")
    return pl.Series(starts.astype("datetime64[us]")).set(periods.is_null(), None)
