"""Cells read as dates, which become days since 1970. This works out their formats, and Polars parses them."""

import re

import numpy as np
import polars as pl

from tenfold.arrays import Floats
from tenfold.tables.column import MARKERS, Column, name_rows
from tenfold.tables.distinct import SHORT, Value

_PART = r"\d{1,4}|[a-z]{3,9}"
_GAP = r"(?:st|nd|rd|th)?[-/., ]{1,2}"
_CLOCK = (
    r"[T ,]+(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)? ?"
    r"(?:z|utc|gmt|(?P<zone>[+-]\d\d(?::?\d\d)?))?"
)
_SHAPES = [
    re.compile(shape, re.IGNORECASE | re.ASCII)
    for shape in (
        r"(?![a-z]+ \d\d?-\d\d$)"  # July 21-25 is a range of days, and not one in 2025.
        rf"(?:(?P<weekday>[a-z]{{3,9}}), )?(?P<a>{_PART}){_GAP}(?P<b>{_PART}){_GAP}(?P<c>\d{{1,4}})(?:{_CLOCK})?",
        r"(?P<a>\d{4})(?P<b>\d\d)(?P<c>\d\d)",
        r"(?P<y>[12]\d{3})[-/](?P<m>\d\d)",
        r"(?P<m>[a-z]{3,9})[- ](?P<y>[12]\d{3})",
    )
]
_DIRECTIVES = {"weekday": "%A", "minute": "%M", "second": "%S%.f", "half": "%p", "zone": "%#z"}
_ORDERS = ("dmy", "mdy", "ymd")
_MICROSECONDS_A_DAY = 86_400e6
_TRIED_FIRST = 20
_MOST_ATTEMPTS = 100
"""How many formats and stray cells a column may have before the rest of it is given up."""


def plain_dates(column: Column) -> Floats | None:
    """The quick way, for a column that its file types as dates, or a long one of text that starts with dates."""
    cells = column.cells
    if not isinstance(cells, pl.Series):
        return None
    if cells.dtype in (pl.Date, pl.Datetime):
        return _days(cells)
    if cells.dtype != pl.String or len(cells) <= SHORT:
        return None
    first = [text for text in cells.head(_TRIED_FIRST).drop_nulls().to_list() if not text.strip().isdigit()]
    return _by_best_order(cells, column) if _mostly_dates(first, column) else None


def read_dates(column: Column) -> Floats | None:
    """The column in days since 1970, NaN where missing; None where it is not a column of dates."""
    distinct = column.distinct()
    if not _mostly_dates(list(map(_text, distinct.values[: 2 * _TRIED_FIRST])), column):
        return None
    texts = pl.Series([*map(_text, distinct.values), None], dtype=pl.String)
    return _by_best_order(texts.gather(distinct.codes), column)


def _text(value: Value) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _days(moments: pl.Series) -> Floats:
    days: Floats = moments.dt.epoch("us").cast(pl.Float64).to_numpy() / _MICROSECONDS_A_DAY
    return days


def _missing(column: Column) -> set[str]:
    return {*MARKERS, *(text.lower() for text in column.declared_missing() if isinstance(text, str))}


def _mostly_dates(cells: list[str], column: Column) -> bool:
    missing = _missing(column)
    texts = [text for text in map(str.strip, cells) if text.lower() not in missing]
    shaped = [text for text in texts if len(text) > 5 and any(shape.fullmatch(text) for shape in _SHAPES)]
    if len(shaped) <= len(texts) / 2:
        return False
    unread = np.isnan(list(_readings(pl.Series(shaped), _ORDERS).values())).all(axis=0)
    return bool(np.count_nonzero(~unread) > len(texts) / 2)


def _by_best_order(cells: pl.Series, column: Column) -> Floats:
    """The dates under the one order of day, month and year that reads them all."""
    texts, given = cells.str.strip_chars(), column.source.options.date_order
    texts = texts.set(texts.str.to_lowercase().is_in(_missing(column)), None)
    readings = _readings(texts, (given,) if given else _ORDERS)
    present = texts.is_not_null().to_numpy()
    strays = {order: np.isnan(days) & present for order, days in readings.items()}
    whole = [order for order in readings if not strays[order].any()]

    def first(flagged: np.ndarray) -> str:
        row = int(flagged.argmax())
        return f"{texts[row][:60]!r} in {name_rows(np.arange(row + 1) == row)}"

    if not whole:
        raise column.error(
            f"holds dates, but has {first(min(strays.values(), key=np.count_nonzero))}. "
            "Correct it, list it in `na_values` if it means missing, or give the column's type in `column_types`.",
            na_values=[],
            column_types=[],
        )
    for other in whole[1:]:
        if (differing := (readings[whole[0]] != readings[other]) & present).any():
            raise column.error(
                f"has the date {first(differing)}, which can be read in more than one order. "
                f"Set `date_order` to {' or '.join(map(repr, whole))}.",
                date_order=whole,
            )
    return readings[whole[0]]


def _readings(texts: pl.Series, orders: tuple[str, ...]) -> dict[str, Floats]:
    """The days under each order, or under the first alone where the texts show their own."""
    readings = {}
    for order in orders:
        readings[order], tried = _parsed(texts, order)
        if all(len({_format(text, each) for each in orders}) == 1 for text in tried):
            break
    return readings


def _parsed(texts: pl.Series, order: str) -> tuple[Floats, list[str]]:
    """Parse in the format of the first unread cell, again and again. Also gives those cells."""
    days, unread = np.full(len(texts), np.nan), np.flatnonzero(texts.is_not_null().to_numpy())
    formats: set[str | None] = {None}
    tried: list[str] = []
    while len(unread) and len(tried) < _MOST_ATTEMPTS:
        tried.append(texts[int(unread[0])])
        if (form := _format(tried[-1], order)) not in formats and form:
            formats.add(form)
            days[unread] = _days(_moments(texts if len(unread) == len(texts) else texts.gather(unread), form))
            unread = unread[1:][np.isnan(days[unread[1:]])]
        else:
            unread = unread[1:]
    return days, tried


def _moments(texts: pl.Series, form: str) -> pl.Series:
    if "%d" not in form:  # A month counts as its first day.
        texts, form = texts + " 1", form + " %d"
    moments = texts.str.to_datetime(form, time_unit="us", time_zone="UTC", strict=False, cache=False)
    years = moments.dt.year()
    if "%y" in form:  # The POSIX rule, which starts the century with 1969.
        return moments.dt.offset_by("-100y").zip_with((years == 2069).fill_null(False), moments)
    if (early := years < 1000).any():  # %Y also takes two digits, as the first century.
        return moments.set((early & ~texts.str.contains(r"\b0\d{3}")).fill_null(False), None)
    return moments


def _format(text: str, order: str) -> str | None:
    """The strptime format of a text that has the shape of a date. `order` counts only where the text leaves it open."""
    if not (match := next(filter(None, (shape.fullmatch(text) for shape in _SHAPES)), None)):
        return None
    parts = {name: part for name, part in match.groupdict().items() if part}
    if "a" in parts:
        if parts["a"].isalpha() or len(parts["a"]) == 4:
            order = "mdy" if parts["a"].isalpha() else "ymd"
        elif parts["b"].isalpha():
            order = "dmy"
    roles = dict(zip("abc", order, strict=True))
    for name in sorted(parts, key=match.start, reverse=True):
        if not (directive := _directive(roles.get(name, name), parts[name], "half" in parts)):
            return None
        text = text[: match.start(name)] + directive + text[match.end(name) :]
    return text


def _directive(role: str, part: str, twelve_hours: bool) -> str | None:
    if role == "y":
        return {2: "%y", 4: "%Y"}.get(len(part))
    if role == "d":
        return "%d" if len(part) <= 2 else None
    if role == "m":
        return "%m" if part.isdigit() else "%b" + part[3] if part.lower() == "sept" else "%B"
    return _DIRECTIVES.get(role, "%I" if twelve_hours else "%H")
