"""The columns of `by`, cut into segments: a category's levels, or ranges between round numbers."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, Literal, Self

import numpy as np

from tenfold.arrays import Bools, Floats, Ints
from tenfold.errors import pointer_step
from tenfold.schemas import Result
from tenfold.tables.column import Column
from tenfold.tables.features import read_typed
from tenfold.tables.fields import Fields, refuse_infinite
from tenfold.tables.spelling import canonical, spellings

MOST_LEVELS = 200
MOST_OWN_NUMBERS = 24
"""Up to this many different numbers, such as the hours of a day, are each a segment. More are cut into ranges."""
_EXPECTED_TIES = 20
_PADDED = re.compile(r"0\d+")

Level = bool | int | float | str | None


class Condition(Result):
    column: str
    op: Literal["==", "<=", ">"]
    value: Level
    """Null stands for a missing value. A date is written in ISO 8601."""


@dataclass(frozen=True)
class Bins:
    """A column's rows by bin. The last bin holds the missing values, and may be empty."""

    column: "SegmentColumn"
    codes: Ints
    tops: Floats
    """The highest value of each other bin."""
    ranges: bool
    """False where each bin holds one value."""

    def __len__(self) -> int:
        return len(self.tops) + 1

    def rule(self, first: int, last: int) -> list[Condition]:
        """The conditions that select the bins from `first` to `last`."""
        name, shown = self.column.name, self.column.shown
        if first == len(self.tops):
            return [Condition(column=name, op="==", value=None)]
        if first == last and not self.ranges:
            return [Condition(column=name, op="==", value=shown(self.tops[first]))]
        above = [Condition(column=name, op=">", value=shown(self.tops[first - 1]))] if first else []
        below = [Condition(column=name, op="<=", value=shown(self.tops[last]))] if last < len(self.tops) - 1 else []
        return above + below

    def holds(self, first: int, last: int) -> Bools:
        return (self.codes >= first) & (self.codes <= last)


@dataclass(frozen=True)
class SegmentColumn:
    name: str
    values: Floats
    """Numbers, days since 1970, or positions in `levels`; NaN where missing."""
    levels: Sequence[str] | None = None
    is_date: bool = False

    def take(self, rows: Ints | None) -> Self:
        return self if rows is None else replace(self, values=self.values[rows])

    def shown(self, value: float) -> Level:
        if self.levels is not None:
            return canonical(self.levels[int(value)])
        if self.is_date:
            return (
                (datetime(1970, 1, 1) + timedelta(seconds=round(value * 86_400))).isoformat().removesuffix("T00:00:00")
            )
        return int(value) if value.is_integer() and abs(value) < 2**53 else float(value)

    def bins(self, count: int) -> Bins:
        """Levels and few numbers each on their own, or else up to `count` ranges with about as many rows."""
        missing = np.isnan(self.values)
        if self.levels is not None:
            codes = np.where(missing, len(self.levels), self.values).astype(np.int64)
            return Bins(self, codes, np.arange(len(self.levels), dtype=np.float64), False)
        known = np.sort(self.values[~missing])
        tops = known[np.append(known[1:] != known[:-1], True)] if len(known) else known
        if ranges := len(tops) > MOST_OWN_NUMBERS:
            tops = np.append(_cuts(known, count), known[-1])
        codes = np.zeros(len(missing), dtype=np.int8)
        for top in tops[:-1]:
            codes += self.values > top
        return Bins(self, np.where(missing, len(tops), codes).astype(np.int64), tops, ranges)


def _cuts(ordered: Floats, count: int) -> Floats:
    """The roundest number near each quantile. A common highest value gets a range of its own."""
    places = (np.arange(1, count)[:, None] + [-0.4, 0, 0.4]) * (len(ordered) - 1) / count
    cuts = [_roundest(*near) for near in ordered[places.astype(np.int64)].tolist()]
    return np.unique(np.minimum(cuts, ordered[ordered.searchsorted(ordered[-1]) - 1]))


def _roundest(low: float, near: float, high: float) -> float:
    if not 0 < high - low < math.inf:
        return near
    coarsest = math.floor(math.log10(high - low)) + 1
    steps = [(power, size) for power in range(coarsest, coarsest - 3, -1) for size in (1, 0.5)]
    rounded = (round(round(near / size, -power) * size, 1 - power) + 0.0 for power, size in steps)
    return next((each for each in rounded if low <= each <= high), near)


def read_segment_columns(by: Sequence[str] | Mapping[str, Any], fields: Fields) -> list[SegmentColumn]:
    """`by` names the table's columns, or maps names to arrays."""
    if isinstance(by, Mapping):
        return [_read(name, fields.column(cells, f"/by/{pointer_step(name[:60])}")) for name, cells in by.items()]
    return [_read(name, fields.column(name, f"/by/{by.index(name)}")) for name in dict.fromkeys(by)]


def _read(name: str, column: Column) -> SegmentColumn:
    typed = read_typed(column)
    if typed.levels is not None and len(typed.levels) > MOST_LEVELS:
        raise column.error(
            f"has {len(typed.levels):,} different values, and `by` takes up to {MOST_LEVELS}. Merge them into fewer. "
            "If they name patients or other units, they belong in `groups`."
        )
    refuse_infinite(column, typed.values)
    if typed.type == "number" and column.declared is None and _numbers_rows(typed.values):
        raise column.error(
            f"has {len(column):,} different whole numbers, as an identifier does, so `by` cannot make segments of it. "
            'To cut it into ranges all the same, set it to "number" in `column_types`.'
        )
    if typed.type == "number" and column.declared is None and _are_truths(column, typed.values):
        return SegmentColumn(name, typed.values, ("false", "true"))
    if typed.type == "number" and column.declared is None and (codes := _as_codes(name, column, typed.values)):
        return codes
    return SegmentColumn(name, typed.values, typed.levels, typed.type == "date")


def _are_truths(column: Column, numbers: Floats) -> bool:
    """Whether its 1 and 0 were written as true and false."""
    if (numbers > 1).any() or not np.isin(numbers[~np.isnan(numbers)], (0, 1)).all():
        return False
    return any(isinstance(label, bool) for label in spellings(column))


def _as_codes(name: str, column: Column, numbers: Floats) -> SegmentColumn | None:
    """Numerals whose spelling matters: postcodes such as 02134, or versions 1.1 and 1.10."""
    if isinstance(column.cells, np.ndarray) or len(np.unique(numbers[: 5 * MOST_LEVELS])) > MOST_LEVELS:
        return None
    distinct, known = column.distinct(), ~np.isnan(numbers)
    spelt = {code: str(canonical(distinct.values[code], column.decimal)) for code in np.unique(distinct.codes[known])}
    levels, count = sorted(set(spelt.values())), len(np.unique(numbers[known]))
    merged = count < len(levels) <= MOST_OWN_NUMBERS and all(isinstance(distinct.values[code], str) for code in spelt)
    if len(levels) > MOST_LEVELS or not (merged or any(map(_PADDED.fullmatch, levels))):
        return None
    places = [levels.index(spelt[code]) if code in spelt else None for code in range(len(distinct.values))]
    return SegmentColumn(name, distinct.spread(places, None, float), levels)


@np.errstate(all="ignore")
def _numbers_rows(values: Floats) -> bool:
    """Whole numbers that never repeat, though they lie so close that measurements would (the birthday problem)."""
    if len(values) <= MOST_LEVELS or (values != np.floor(values)).any():
        return False
    return bool(len(values) ** 2 / 2 > _EXPECTED_TIES * np.ptp(values) and np.diff(np.sort(values)).all())


def values_in_words(rule: Sequence[Condition]) -> str:
    """Of conditions on one column, as in "over 40 up to 60"."""
    words = {"==": "", ">": "over ", "<=": "up to "}
    special: dict[Level, str] = {None: "missing", "missing": "'missing'"}
    return " ".join(special.get(each.value) or f"{words[each.op]}{each.value}" for each in rule)


def in_words(rule: Sequence[Condition]) -> str:
    """As in "age over 60 and region c"."""
    names = dict.fromkeys(each.column for each in rule)
    return " and ".join(f"{name} {values_in_words([each for each in rule if each.column == name])}" for name in names)
