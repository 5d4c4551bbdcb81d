"""The caller's arrays and frames, as the requests and the caller's own estimators take them."""

import datetime
import io
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import Any, Self

import numpy as np
import polars as pl
import pyarrow as pa

from tenfold.errors import InputError
from tenfold.schemas import Label
from tenfold.tables import Table, canonical
from tenfold.tables.features import read_typed

_SHORT = 1000
"""An array up to this long becomes a list, since it may be a list of labels or of settings."""


def is_frame(value: Any) -> bool:
    return isinstance(value, pl.DataFrame | pa.Table | pa.RecordBatch) or (_is_pandas(value) and value.ndim == 2)


def _is_pandas(value: Any) -> bool:
    return hasattr(value, "iloc")


def _columns(frame: Any) -> list[tuple[str, Any]]:
    if _is_pandas(frame):
        return [(str(name), _arrow(column)) for name, column in frame.items()]
    table = frame.to_arrow() if isinstance(frame, pl.DataFrame) else frame
    return list(zip(table.column_names, table.columns, strict=True))


def _arrow(column: Any) -> Any:
    """A pandas column. One of mixed objects becomes text, as it would in a CSV file."""
    try:
        return pa.array(column, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        values = np.asarray(column)
        cells = values if values.dtype.kind in "biuf" else [*map(str, values)]
        return pa.array(cells, mask=np.asarray(column.isna()))


def _index_columns(frame: Any, asked: Collection[str]) -> Iterator[tuple[str, Any]]:
    """The levels of a pandas index that may decide the splits: dates, named ones that repeat, and any `asked` for."""
    taken = {str(name) for name in frame.columns}
    for place, label in enumerate(frame.index.names):
        level = frame.index.get_level_values(place)
        level = level.to_timestamp() if hasattr(level, "to_timestamp") else level
        dates = level.dtype.kind == "M"
        name = str(label) if label is not None else "date" if dates else "index"
        if name not in taken and (name in asked or dates or not (label is None or level.is_unique)):
            taken.add(name)
            yield name, _arrow(level.to_series())


def arrow_file(frame: Any, asked: Collection[str], blank_nested: bool) -> bytes:
    """With `blank_nested`, a column of lists or objects is kept by name only, for an estimator that reads it."""
    if not (columns := _columns(frame)):
        raise InputError("The frame has no columns.", "/dataset")
    columns += _index_columns(frame, asked) if _is_pandas(frame) else ()
    cells = [pa.nulls(len(each)) if blank_nested and pa.types.is_nested(each.type) else each for _, each in columns]
    table = pa.Table.from_arrays(cells, [name for name, _ in columns])
    with pa.ipc.new_stream(file := io.BytesIO(), table.schema) as writer:
        writer.write_table(table)
    return file.getvalue()


def plain(value: Any) -> Any:
    """A field as parsed JSON would hold it, with long runs of numbers as NumPy arrays."""
    if value is None or type(value) in (str, int, float, bool):
        return value
    if isinstance(value, Mapping):
        return {_key(key): plain(item) for key, item in value.items()}
    if is_frame(value):
        return {name: plain(column) for name, column in _columns(value)}
    if isinstance(value, list | tuple | range):
        simple = set(map(type, value)) <= {str, int, float, bool, type(None)}
        return list(value) if simple else [plain(item) for item in value]
    if isinstance(value, datetime.date):
        return value.isoformat()
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_unset=True)
    if _is_pandas(value):
        value = _arrow(value)
    if isinstance(value, pl.Series | pa.Array | pa.ChunkedArray):
        series = pl.Series(value)
        exact = series.dtype.is_float() or (series.dtype.is_integer() and not series.null_count())
        return _array(series.to_numpy()) if exact else plain(series.to_list())
    return _array(np.asarray(value)) if hasattr(value, "__array__") else value


def _key(key: Any) -> str:
    return str(key).lower() if isinstance(key, bool | np.bool_) else str(key)


def _array(values: Any) -> Any:
    kind = values.dtype.kind
    if kind == "M":
        return plain(values.astype("datetime64[us]").tolist())
    if kind in "biuf" and values.size > _SHORT and values.ndim <= 2:
        return np.ascontiguousarray(values, {"b": np.bool_, "f": np.float64}.get(kind, np.int64))
    return plain(values.tolist())


@dataclass(frozen=True)
class CallerFrame:
    """What the caller's estimator is fed: rows of the very object that the caller gave."""

    data: Any
    positions: dict[str, int] | None
    """Each column's position, by the name that Tenfold knows it under. None where Tenfold has not read it."""
    y: Any = None
    """The target, where it is a pandas Series."""
    spellings: Mapping[Label, str] = field(default_factory=dict)
    """Its texts, by the class that Tenfold reads each as: "1" by 1."""

    @classmethod
    def of(cls, data: Any) -> Self:
        if is_frame(data):
            names = _names(data)
            return cls(data, {str(name).strip() or f"Unnamed: {place}": place for place, name in enumerate(names)})
        if isinstance(data, np.ndarray) and data.ndim == 2:
            return cls(data, {f"x{place}": place for place in range(data.shape[1])})
        return cls(data.tocsr() if hasattr(data, "tocsr") else data, None)

    @classmethod
    def read(cls, table: Table) -> Self:
        """For a file or a sample: numbers as Tenfold reads them, and every other cell as it was written."""
        return cls.of(as_usual_frame(pl.DataFrame([_series(table, name) for name in table.names]), None))

    def with_target(self, y: Any) -> Self:
        """`y` is the caller's own, or the name of a column."""
        if isinstance(y, str):
            y = self.column(y)
        values = plain(y)
        texts = {each for each in values if isinstance(each, str)} if isinstance(values, list) else ()
        return replace(
            self, y=y if _is_pandas(y) else None, spellings={canonical(each): each for each in sorted(texts)}
        )

    def column(self, name: str) -> Any:
        """None unless the caller's frame has it."""
        if not (is_frame(self.data) and self.positions and name in self.positions):
            return None
        place = self.positions[name]
        return self.data.iloc[:, place] if _is_pandas(self.data) else self.data[_names(self.data)[place]]

    def spelt(self, label: Label) -> Label:
        return self.spellings.get(label, label)

    def target(self, rows: Any, values: Any) -> Any:
        return values if self.y is None else type(self.y)(values, index=self.y.index[rows], name=self.y.name)

    def take(self, rows: Any, columns: Sequence[str]) -> Any:
        """An index stays the index, even where Tenfold reads it as a column."""
        from sklearn.utils import _safe_indexing

        taken = _safe_indexing(self.data, rows)
        if self.positions is None:
            return taken
        places = [self.positions[name] for name in columns if name in self.positions]
        return taken if places == [*range(len(self.positions))] else _safe_indexing(taken, places, axis=1)


def _names(frame: Any) -> Sequence[Any]:
    return list(frame.column_names if isinstance(frame, pa.Table | pa.RecordBatch) else frame.columns)


def _series(table: Table, name: str) -> pl.Series:
    column = table.column(name, "/dataset")
    if isinstance(column.cells, pl.Series) and column.cells.dtype.is_temporal():
        return column.cells.alias(name)
    try:
        typed = read_typed(column)
    except InputError:
        typed = None
    if typed and typed.type == "number":
        whole = np.array_equal(typed.values, np.rint(typed.values)) and np.abs(typed.values).max() < 2**53
        return pl.Series(name, typed.values.astype(np.int64) if whole else typed.values)
    distinct = column.distinct()
    texts = pl.Series(name, [*(str(value) or None for value in distinct.values), None], pl.String).gather(
        distinct.codes
    )
    return texts if typed is None else texts.set(pl.Series(np.isnan(typed.values)), None)


def prefers_polars(table: Any) -> bool:
    return is_frame(table) and not _is_pandas(table)


def as_usual_frame(frame: pl.DataFrame, like: Any) -> Any:
    """In pandas, unless the caller's own table came in Polars or Arrow or pandas is not installed."""
    return frame if prefers_polars(like) or not find_spec("pandas") else frame.to_pandas()
