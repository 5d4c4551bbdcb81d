"""When two cells spell the same label."""

import re
import unicodedata
from decimal import Decimal

import numpy as np

from tenfold.arrays import Floats
from tenfold.schemas import Label
from tenfold.tables.column import Column
from tenfold.tables.distinct import Value

_WHOLE = re.compile(r"[+-]?(?:0|[1-9]\d{0,99})(?:\.0*)?|[+-]?\d(?:\.\d{1,30})?[eE][+-]\d\d?", re.ASCII)
_TRUTHS = {"true": True, "false": False}
_MOST_SPELLINGS = 8
_INVISIBLE = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))


def canonical(value: Value, decimal: str | None = None) -> Label:
    """One spelling for each whole number and truth value. Other text only loses its surrounding spaces."""
    if isinstance(value, float):
        return int(value) if value.is_integer() else repr(value)
    if not isinstance(value, str):
        return value if abs(value) < 2**63 else str(value)
    text = value.strip()
    if text[:1] in "+-0123456789":
        numeral = text.replace(",", ".") if decimal == "," and "." not in text else text
        if _WHOLE.fullmatch(numeral) and (number := Decimal(numeral)) == int(number):
            return canonical(int(number))
    return _TRUTHS.get(text.lower(), text) if text.isascii() else unicodedata.normalize("NFC", text)


def likeness(label: Label) -> str:
    """What labels share when they differ only by letter case, spaces or leading zeros."""
    text = str(label)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(_INVISIBLE)
    text = "".join(text.casefold().split())
    return text.lstrip("0") if text.isdigit() else text


def in_order(label: Label) -> tuple[bool, Label]:
    """A sort key that puts numbers before text."""
    return isinstance(label, str), label


def spellings(column: Column, markers: frozenset[str] = frozenset()) -> list[Label | None]:
    """Each distinct value's canonical label, or None where it means missing.

    The `markers` mean missing in a file, unless `na_values` says what does.
    """
    source, decimal = column.source, column.decimal
    missing = {"", *column.declared_missing()}
    if source.from_file and source.options.na_values is None:
        missing |= markers
    values = column.distinct().values
    labels = [canonical(value, decimal) for value in values]
    return [
        None if label in missing or value in missing else label for value, label in zip(values, labels, strict=True)
    ]


def truth_values(column: Column) -> Floats | None:
    """True and false are 1 and 0 in a text file as in any other. None if the column holds anything else."""
    if len(column.distinct().values) > _MOST_SPELLINGS:
        return None
    labels = spellings(column, frozenset({"NA"}))
    return column.distinct().spread(labels, None, float) if all(label in (None, 0, 1) for label in labels) else None


def refuse_inexact(column: Column) -> None:
    """Beyond 2^53, floating point gives neighbouring whole numbers one value."""
    values = column.distinct().values
    for value in values[:1] + values[-1:] if isinstance(column.cells, np.ndarray) else values:
        if isinstance(value, float) and abs(value) >= 2**53:
            raise column.error(f"has {value:g}, which is too large to be exact. Send such values as text.")
