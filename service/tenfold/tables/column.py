"""One column of cells, kept as they arrived until a role says how to read them."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from tenfold.arrays import Bools
from tenfold.errors import InputError, listing
from tenfold.tables.distinct import Cells, Distinct, find_distinct
from tenfold.tables.options import ColumnType, ReadOptions

MARKERS = frozenset(
    {"", "na", "nan", "null", "none", "?", "n/a", "#n/a", "<na>", "nat", "\\n"},
)
"""What programs write for a missing value, in lower case."""


@dataclass(frozen=True)
class Source:
    """What is known about where cells came from."""

    options: ReadOptions = field(default_factory=ReadOptions)
    from_file: bool = False
    decimal: str | None = None
    """The decimal mark that the file's own numbers show."""
    semicolons: bool = False
    """Whether cells were separated by semicolons, as in the countries that write 1.234 for a thousand."""
    both_marks: bool = False
    """Whether some of the file's numbers have a decimal point and others a decimal comma."""

    @property
    def doubts_points(self) -> bool:
        return self.semicolons or self.both_marks


class Column:
    """`title` and `pointer` place the column in messages; `declared` is its entry in `column_types`."""

    def __init__(
        self, cells: Cells, source: Source, title: str, pointer: str, declared: ColumnType | None = None
    ) -> None:
        self.source, self.title, self.pointer, self.declared = source, title, pointer, declared
        self.cells = _simplest(cells)
        if declared is None and isinstance(self.cells, pl.Series) and self.cells.dtype in (pl.Categorical, pl.Enum):
            self.declared = "category"
        self._distinct: Distinct | None = None

    def __len__(self) -> int:
        return len(self.cells)

    @property
    def decimal(self) -> str | None:
        """The decimal mark, if it is known."""
        return self.source.options.decimal or self.source.decimal

    def error(self, detail: str, **remedies: Iterable[object]) -> InputError:
        return InputError(f"{self.title} {detail}", self.pointer, **remedies)

    def distinct(self) -> Distinct:
        if self._distinct is None:
            try:
                self._distinct = find_distinct(self.cells)
            except TypeError:
                raise self.error("holds lists or objects. Give one number or label for each row.") from None
        return self._distinct

    def declared_missing(self) -> set[str | float]:
        """Each of `na_values` as text and, where it is one, as a number."""
        missing: set[str | float] = set()
        for value in self.source.options.na_values or ():
            missing.add(str(value).strip())
            with suppress(ValueError, OverflowError):
                missing.add(float(value))
        return missing


def name_rows(flagged: Bools) -> str:
    """The flagged rows, for a message."""
    rows = np.flatnonzero(flagged) + 1
    if len(rows) == 1:
        return f"row {rows[0]} (counting from 1)"
    return f"{len(rows):,} rows: {listing(rows)} (counting from 1)"


def _simplest(cells: Cells) -> Cells:
    """Numbers and booleans as a NumPy array wherever that loses nothing."""
    if isinstance(cells, list):
        return _array_of(cells)
    if isinstance(cells, pl.Series):
        dtype = cells.dtype
        if dtype.is_float() or (not cells.null_count() and (dtype.is_integer() or dtype == pl.Boolean)):
            return cells.to_numpy()
    return cells


def _array_of(values: list[Any]) -> Cells:
    if not values or isinstance(values[0], str):
        return values
    types = set(map(type, values))
    try:
        if types == {int} or types == {bool}:
            return np.array(values, dtype=types.pop())
        if float in types and types <= {int, float, type(None)}:
            numbers = np.array(values, dtype=float)
            if int not in types or not (np.abs(numbers) >= 2**53).any():
                return numbers
    except OverflowError:
        pass
    return values
