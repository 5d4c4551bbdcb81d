"""Cells read as numbers, however people write them."""

import math
import re
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from tenfold.arrays import Floats
from tenfold.errors import InputError
from tenfold.tables.column import MARKERS, Column
from tenfold.tables.distinct import SHORT, Value
from tenfold.tables.spelling import truth_values

_NO_NUMBER = MARKERS | {"-", "--", "–", "—", "."}
_SIGNS = str.maketrans({"−": "-", "–": "-", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "’": "'"})
_SIGNS |= {0xFEE0 + ord(sign): sign for sign in "0123456789.,+-%"}  # Full-width forms, as typed in Japan and China.
_WITHOUT_DIGITS = {sign + word: float(sign + word) for sign in ("", "+", "-") for word in ("inf", "infinity")}
_WITHOUT_DIGITS |= {form.format(currency): 0.0 for currency in "$€£¥₹" for form in ("{}-", "{} -", "- {}", "-   {}")}
"""Infinity, and the dash beside a currency sign that a spreadsheet's accounting format writes for zero."""
_BRACKETED = re.compile(r"^([$€£¥₹]?) *\((.*)\)$")
_DIGIT = re.compile(r"[0-9]")
_PRINTED_ARRAY = re.compile(r"\[ *-?\d.*\]$|(tensor|array|np\.float\d+)\(")


def _numeral(mark: str, grouping: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{grouping} ']\d{{3}})+|[1-9]\d?(?:[{grouping}]\d\d)+[{grouping}]\d{{3}}|\d*"
    return re.compile(
        rf"(?P<sign>[+-]?)(?P<before>[$€£¥₹]?) ?(?P<late_sign>-?)(?=[{mark}]?\d)(?P<whole>{whole})"
        rf"(?:[{mark}](?P<fraction>\d*))?(?P<exponent>[eE][+-]?\d+)? ?(?P<after>[%$€£¥₹]?)",
        re.ASCII,
    )


_NUMERALS = {".": _numeral(".", ","), ",": _numeral(",", ".")}


@dataclass(frozen=True)
class Numbers:
    values: Floats
    """NaN where a cell is missing or holds a word."""
    words: list[Value] = field(default_factory=list)
    """The distinct cells that are neither numbers nor missing."""


def read_numbers(column: Column) -> Numbers:
    """Every cell that is a number. Raises only where a cell could be either of two numbers."""
    cells = column.cells
    if isinstance(cells, np.ndarray):
        numbers = Numbers(cells.astype(np.float64, copy=False))
    else:
        numbers = (isinstance(cells, pl.Series) and _cast(cells, column)) or _parse(column)
    if column.source.options.na_values:
        codes = [value for value in column.declared_missing() if isinstance(value, float)]
        return Numbers(np.where(np.isin(numbers.values, codes), np.nan, numbers.values), numbers.words)
    return numbers


def only_numbers(column: Column, remedy: str = "") -> Floats:
    """The column as numbers, refusing any word but true and false."""
    numbers = read_numbers(column)
    if (values := truth_values(column) if numbers.words else numbers.values) is None:
        raise stray_word(column, numbers, remedy)
    return values


def stray_word(column: Column, numbers: Numbers, remedy: str = "") -> InputError:
    word = numbers.words[0]
    found = f"has {str(word)[:60]!r} in {column.distinct().first_row(word)}, which is not a number."
    if _PRINTED_ARRAY.match(str(word)):
        return column.error(f"{found} It is a printed array: save its plain numbers, each in a column of its own.")
    if np.isnan(numbers.values).all():
        return column.error(f"{found} Nor is any other cell. {remedy or 'Give a column of numbers.'}")
    return column.error(
        f"{found} Correct it, or list it in `na_values` if it means missing. {remedy}".rstrip(), na_values=[str(word)]
    )


def _cast(cells: pl.Series, column: Column) -> Numbers | None:
    """The quick way, for columns of plain numbers and missing markers."""
    if cells.dtype != pl.String:
        plain = cells.dtype.is_numeric() or cells.dtype == pl.Boolean
        return Numbers(cells.cast(pl.Float64).to_numpy()) if plain else None
    mark = column.decimal
    if (mark == "," or (mark is None and column.source.doubts_points)) and cells.str.contains(".", literal=True).any():
        return None
    texts = cells.str.replace(",", ".", literal=True) if mark == "," else cells
    numbers = texts.cast(pl.Float64, strict=False)
    if len(cells) > SHORT and numbers.null_count() > cells.null_count():
        numbers = texts.str.strip_chars().cast(pl.Float64, strict=False)
    failed = numbers.null_count() - cells.null_count()
    if failed > len(cells) // 2:
        return None
    values = numbers.to_numpy()
    if failed:
        missing = column.declared_missing()
        rest = set(cells.gather(np.flatnonzero(np.isnan(values))).to_list())
        if not all(text is None or _is_missing(text, missing) for text in rest):
            return None
    return Numbers(values)


def _is_missing(text: str, declared: set[str | float]) -> bool:
    text = text.strip()
    return text.lower() in _NO_NUMBER or text in declared


def _parse(column: Column) -> Numbers:
    distinct, missing = column.distinct(), column.declared_missing()
    values = [
        math.nan if isinstance(value, str) and _is_missing(value, missing) else value for value in distinct.values
    ]
    parsed = _by_best_mark(values, column)
    words = [value for value, number in zip(values, parsed, strict=True) if number is None]
    return Numbers(distinct.spread(parsed, None, float), words)


def _by_best_mark(values: list[Value], column: Column) -> list[float | None]:
    """The values under whichever decimal mark reads more of them."""
    source = column.source
    if source.options.decimal:
        return [_number(value, source.options.decimal) for value in values]
    point = [_number(value, ".") for value in values]
    marked = [value for value in values if isinstance(value, str) and ("," in value or "." in value)]
    if not marked or (source.decimal == "." and None not in point):
        return point
    comma = [_number(value, ",") for value in values]
    if point.count(None) != comma.count(None):
        return min(point, comma, key=lambda numbers: numbers.count(None))
    if source.decimal is None:
        for value in marked:
            one, other = _number(value, "."), _number(value, ",")
            if one is not None and other is not None and one != other and ("," in value or source.doubts_points):
                raise column.error(
                    f"has {value[:60]!r} in {column.distinct().first_row(value)}, which could "
                    f'be {one:g} or {other:g}. Set `decimal` to "." for the first or "," for the second.',
                    decimal=[".", ","],
                )
    return comma if source.decimal == "," else point


def _number(value: Value, mark: str) -> float | None:
    if not isinstance(value, str):
        return float(value) if not abs(value) > 1e308 else math.inf if value > 0 else -math.inf
    text = value.strip()
    if not text.isascii():
        text = text.translate(_SIGNS)
    if text[0].isalpha() or ":" in text or not _DIGIT.search(text):
        return _WITHOUT_DIGITS.get(text.lower())
    if text[-1] == ")":  # Accountants' negative amounts.
        text = _BRACKETED.sub(r"-\1\2", text)
    if not (match := _NUMERALS[mark].fullmatch(text)) or (match["sign"] and match["late_sign"]):
        return None
    digits = "".join(filter(str.isdigit, match["whole"]))
    number = float(f"{match['sign']}{match['late_sign']}{digits}.{match['fraction'] or 0}{match['exponent'] or ''}")
    return number / 100 if match["after"] == "%" else number
