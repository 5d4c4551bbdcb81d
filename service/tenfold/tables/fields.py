"""A request's per-row fields, resolved to arrays of one length."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tenfold.arrays import Bools, Floats, Ints
from tenfold.errors import InputError, listing, pointer_step
from tenfold.limits import Limits
from tenfold.schemas import Label, Notice
from tenfold.tables.column import Column, Source, name_rows
from tenfold.tables.distinct import Cells, Value
from tenfold.tables.features import read_typed
from tenfold.tables.groups import code_groups
from tenfold.tables.inline import check_cells, is_nested, split_rows
from tenfold.tables.labels import OFF_LIST, LabelMap, Labels, code_predictions
from tenfold.tables.numbers import only_numbers
from tenfold.tables.options import DEFAULTS, ReadOptions
from tenfold.tables.table import Table
from tenfold.tables.values import ARRAYS

_FLAGS: dict[Label, bool] = {1: True, "yes": True, "t": True, "y": True, 0: False, "no": False, "f": False, "n": False}


class Fields:
    """Read each field, then call `complete` to learn which rows have all of them.

    Until then a missing number is NaN and a missing code is -1. The arrays may be read-only.
    """

    def __init__(self, table: Table | None, limits: Limits, options: ReadOptions = DEFAULTS) -> None:
        self.table, self.limits = table, limits
        self.rows = 0
        self.dropped = 0
        self.warnings: list[Notice] = list(table.warnings) if table else []
        self.used: dict[str, str] = {}
        """For each of the table's columns that was read, the pointer of the field that named it."""
        self._source = Source(options)
        self._first: Column | None = None
        self._gaps: list[tuple[Column, Bools]] = []

    def default(self, value: Any, name: str) -> Any:
        """The field's value; if it has none, the table's column that carries the field's own name, if any.

        False stands for no value and no column.
        """
        return self.table.find(name) if value is None and self.table else None if value is False else value

    def column(self, value: Any, pointer: str) -> Column:
        """A field's cells, checked to be as many as those of the fields before it."""
        if isinstance(value, str):
            return self.measured(self._named(value, pointer))
        if not isinstance(value, ARRAYS):
            cause = "is required" if value is None else "has the wrong form"
            raise InputError(
                f"{pointer} {cause}. Give an array with one value for each row, or a column name.", pointer
            )
        if is_nested(value):
            value, *others = split_rows(value, self.limits, pointer)
            if others:
                raise InputError(f"{pointer} has {len(others) + 1} values in each row. Give one for each.", pointer)
        return self._inline(value, pointer, pointer)

    def columns(self, value: Any, pointer: str) -> list[Column]:
        """The columns of a Matrix field."""
        if isinstance(value, dict):
            if not value:
                raise InputError(f"{pointer} is empty. Give at least one column.", pointer)
            check_cells(self.table.rows if self.table else 0, len(value), self.limits, pointer)
            return [self.column(part, f"{pointer}/{pointer_step(key[:60])}") for key, part in value.items()]
        if is_nested(value):
            parts = enumerate(split_rows(value, self.limits, pointer), 1)
            return [self._inline(cells, f"Column {place} of {pointer}", pointer) for place, cells in parts]
        if self._names_columns(value):
            check_cells(self.table.rows if self.table else 0, len(value), self.limits, pointer)
            return [self.column(name, f"{pointer}/{place}") for place, name in enumerate(value)]
        return [self.column(value, pointer)]

    def numbers(self, value: Any, pointer: str, *, infinite: bool = False) -> Floats:
        """One number for each row. Infinities are refused unless `infinite`."""
        column = self.column(value, pointer)
        return self.checked(column, only_numbers(column), infinite)

    def matrix(self, value: Any, pointer: str, *, infinite: bool = False, transposed: bool = False) -> Floats:
        """Rows by columns. With `transposed`, each inner array of `value` is a column, not a row."""
        if transposed and is_nested(value):
            value = {str(place): cells for place, cells in enumerate(value)}
        if isinstance(value, np.ndarray) and value.ndim == 2 and not self._source.options.na_values:
            parts = self.columns(value, pointer)
            if not np.isfinite(value).all():
                for column in parts:
                    self.checked(column, only_numbers(column), infinite)
            return value.astype(np.float64, copy=False)
        columns = [self.checked(column, only_numbers(column), infinite) for column in self.columns(value, pointer)]
        return columns[0][:, None] if len(columns) == 1 else np.array(columns).T

    def labels(
        self,
        values: Mapping[str, Any],
        declared: Sequence[Value] | None = None,
        maps: Mapping[str, LabelMap | None] | None = None,
    ) -> Labels:
        """Code fields, given by pointer with the truth first, against one list of classes: `declared`, if given.

        `maps` translates the labels of the fields under its pointers.
        """
        columns = [self.column(value, pointer) for pointer, value in values.items()]
        by_place = {place: own for place, pointer in enumerate(values) if maps and (own := maps.get(pointer))}
        labels = code_predictions(columns, self.limits, declared, by_place)
        for column, codes in zip(columns, labels.codes, strict=True):
            self._note_codes(column, codes)
            if labels.off_list and (rows := np.count_nonzero(codes == len(labels.listed))):
                message = (
                    f"{column.title} has an answer that is not in `labels` in {rows:,} of {self.rows:,} rows. Such "
                    f"answers ({listing(labels.off_list, 3)}) count as errors, and are shown as {OFF_LIST!r}."
                )
                self.warnings.append(Notice(code="off_list_answers", message=message))
        return labels

    def groups(self, value: Any, pointer: str) -> Ints:
        """Codes from 0 that are equal where the values are."""
        return self.levels(value, pointer)[0]

    def levels(self, value: Any, pointer: str) -> tuple[Ints, list[Any]]:
        """Each row's position among the field's sorted distinct values, and those values."""
        column = self.column(value, pointer)
        codes, levels = code_groups(column)
        self._note_codes(column, codes)
        return codes, levels

    def flags(self, value: Any, pointer: str) -> Bools:
        """True or false for each row."""
        codes, levels = self.levels(value, pointer)
        flags = [_FLAGS.get(level.lower() if isinstance(level, str) else level) for level in levels]
        if None in flags:
            found = listing([levels[flags.index(None)]])
            raise InputError(f"{pointer} has {found}. Give true or false, or 1 or 0, for each row.", pointer)
        return np.array([*flags, False])[codes]

    def time(self, value: Any, pointer: str) -> Floats:
        """Numbers or dates, as numbers in the same order."""
        column = self.column(value, pointer)
        typed = read_typed(column)
        if typed.levels is not None:
            only_numbers(column, "Time must be numbers, or dates such as 2024-01-31.")
        return self.checked(column, typed.values, False)

    def checked(self, column: Column, numbers: Floats, infinite: bool) -> Floats:
        """Note the missing numbers, and refuse infinite ones unless they are allowed."""
        if not np.isfinite(numbers).all():
            if not infinite:
                refuse_infinite(column, numbers)
            if (gaps := np.isnan(numbers)).any():
                self._gaps.append((column, gaps))
        return numbers

    def complete(self, drop: bool) -> Ints | None:
        """The rows that miss nothing, or None if that is all of them. A gap is refused unless `drop`."""
        gaps = self.gaps(drop)
        if gaps is None:
            return None
        self.dropped = int(gaps.sum())
        if self.dropped == self.rows:
            raise self._gaps[0][0].error("has missing values, and no row is left without one. Send complete rows.")
        message = f"{self.dropped:,} of {self.rows:,} rows were dropped for a missing value."
        self.warnings.append(Notice(code="rows_dropped", message=message))
        return np.flatnonzero(~gaps)

    def gaps(self, drop: bool, ignoring: Bools | None = None) -> Bools | None:
        """Which rows miss a value. Unless `drop`, any such row outside `ignoring` is refused."""
        for column, gaps in () if drop else self._gaps:
            if (flagged := gaps if ignoring is None else gaps & ~ignoring).any():
                raise column.error(
                    f"has a missing value (null, NaN or empty) in {name_rows(flagged)}. "
                    'Fill it in, or set "missing": "drop" to leave such rows out.',
                    missing=["drop"],
                )
        return np.logical_or.reduce([gaps for _, gaps in self._gaps]) if self._gaps else None

    def _note_codes(self, column: Column, codes: Ints) -> None:
        if codes.min() < 0:
            self._gaps.append((column, codes < 0))

    def _names_columns(self, value: Any) -> bool:
        if not (self.table and isinstance(value, list) and value and all(isinstance(item, str) for item in value)):
            return False
        return len(value) != self.table.rows or self.table.find(value[0]) is not None

    def _named(self, name: str, pointer: str) -> Column:
        if self.table is None:
            raise InputError(
                f"{pointer} names the column {name[:60]!r}, but the request has no table. "
                "Send `dataset` or a file, or give the values as an array.",
                pointer,
            )
        self.used.setdefault(self.table.resolve(name, pointer), pointer)
        return self.table.column(name, pointer)

    def _inline(self, cells: Cells, title: str, pointer: str) -> Column:
        check_cells(len(cells), 1, self.limits, pointer)
        return self.measured(Column(cells, self._source, title, pointer))

    def measured(self, column: Column) -> Column:
        if not len(column):
            raise column.error("is empty. Give one value for each row.")
        if self._first is None:
            self._first, self.rows = column, len(column)
        elif len(column) != self.rows:
            raise column.error(
                f"has {len(column):,} values but {self._first.title} has {self.rows:,}. "
                "Give them the same length, with one value for each row."
            )
        return column


def refuse_infinite(column: Column, numbers: Floats) -> None:
    if (endless := np.isinf(numbers)).any():
        raise column.error(f"is infinite in {name_rows(endless)}. Give a finite number, or leave the cell empty.")
