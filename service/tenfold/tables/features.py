"""What kind of column this is, and its values as a feature."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from tenfold.arrays import Floats
from tenfold.errors import listing
from tenfold.schemas import Label, Notice
from tenfold.tables.column import Column
from tenfold.tables.dates import plain_dates, read_dates
from tenfold.tables.distinct import Value
from tenfold.tables.numbers import Numbers, only_numbers, read_numbers, stray_word
from tenfold.tables.options import ColumnType
from tenfold.tables.spelling import likeness, spellings, truth_values

AS_CATEGORY = 'If the column holds categories, set it to "category" in `column_types`.'
_AMOUNT = re.compile(r"[+-]?\d+(?:[.,]\d+)? ?(\D{0,12})")
_NO_LEVEL = frozenset({"NA"})
_TRIED = 50
_FEW_WORDS = 3
_NEARLY_ALL = 0.9
_ENOUGH_TO_TELL = 8
_FEW_CODES, _ROWS_A_CODE = 10, 5


@dataclass(frozen=True)
class Typed:
    type: ColumnType
    values: Floats
    """Numbers, days since 1970, or positions in `levels`; NaN where missing."""
    levels: tuple[str, ...] | None = None
    warnings: list[Notice] = field(default_factory=list)


def read_typed(column: Column) -> Typed:
    """The column as the type that it was declared to be, or else the one that its cells show."""
    declared = column.declared
    if declared == "number":
        return Typed("number", only_numbers(column))
    if declared in ("category", "text"):
        return _categories(column, [])
    if (days := plain_dates(column)) is not None:
        return Typed("date", days)
    if declared == "date":
        if (days := read_dates(column)) is None:
            raise column.error("is declared to hold dates, but does not. Write them like 2024-01-31.")
        return Typed("date", days)
    numbers = read_numbers(column)
    if not numbers.words:
        return Typed("number", numbers.values)
    warnings = [_mixed(column, numbers)] if _are_codes(column, numbers) else mixture_warnings(column, numbers)
    if (truths := truth_values(column)) is not None:
        return Typed("number", truths)
    if (days := read_dates(column)) is not None:
        return Typed("date", days)
    _refuse_amounts(column, numbers.words)
    return _categories(column, warnings)


def mixture_warnings(column: Column, numbers: Numbers) -> list[Notice]:
    """Refuse numbers with a few stray words. Numbers among many different words are codes, and get a warning."""
    known = numbers.values[~np.isnan(numbers.values)]
    if not len(known):
        return []
    words = set(numbers.words)
    strays = column.distinct().count(words)
    if len(known) <= strays and len(np.unique(known)) <= len(words):
        return []
    if len(words) <= _FEW_WORDS or strays <= len(known) / 9:
        raise stray_word(column, numbers, AS_CATEGORY)
    return [_mixed(column, numbers)]


def _are_codes(column: Column, numbers: Numbers) -> bool:
    """A few whole numbers beside words that are no strays: the commonest value, or codes such as 3+ that repeat."""
    if len(numbers.words) > _FEW_WORDS:
        return False
    codes, sizes = np.unique(numbers.values[~np.isnan(numbers.values)], return_counts=True)
    if not 1 < len(codes) <= min(_FEW_CODES, sizes.sum() / _ROWS_A_CODE) or (codes != np.floor(codes)).any():
        return False
    return all(
        column.distinct().count([word]) >= (_ROWS_A_CODE if re.search(r"\d", str(word)) else sizes.max())
        for word in numbers.words
    )


def _mixed(column: Column, numbers: Numbers) -> Notice:
    message = f"{column.title} mixes numbers with text such as {listing(numbers.words, 3)}, and was read as text."
    return Notice(code="mixed_column", message=f"{message} Say which it is in `column_types`.")


def _refuse_amounts(column: Column, words: list[Value]) -> None:
    """Many different numbers with one unit, such as 12 kg, are amounts and no categories."""
    matches = [_AMOUNT.fullmatch(str(word).strip()) for word in words[:_TRIED]]
    units = Counter(match[1] for match in matches if match)
    if len(words) >= _ENOUGH_TO_TELL and max(units.values(), default=0) >= _NEARLY_ALL * len(matches):
        raise column.error(
            f"holds amounts such as {listing(words, 3)}, which are not plain numbers. Leave units out of the cells, "
            f"and check `decimal`. {AS_CATEGORY}"
        )


def _level_labels(column: Column) -> list[Label | None]:
    """NA is R's missing value. Beside empty cells it must mean something else, such as North America."""
    labels = spellings(column)
    if _NO_LEVEL.isdisjoint(labels):
        return labels
    empty = column.distinct().spread([label is None for label in labels], True, bool)
    if empty.any():
        return labels
    return spellings(column, _NO_LEVEL)


def _categories(column: Column, warnings: list[Notice]) -> Typed:
    texts = [None if label is None else str(label) for label in _level_labels(column)]
    found = dict.fromkeys(filter(None, texts))
    merged, notices = _merged_levels(found, column)
    levels = sorted(text for text in found if text not in merged)
    positions: dict[str | None, int] = dict(zip(levels, range(len(levels)), strict=True))
    positions |= {text: positions[level] for text, level in merged.items()}
    places = list(map(positions.get, texts))
    values = column.distinct().spread(places, None, float)
    present = len(values) - np.count_nonzero(np.isnan(values))
    free_text = present >= _ENOUGH_TO_TELL and len(levels) >= _NEARLY_ALL * present
    kind = column.declared or ("text" if free_text else "category")
    return Typed(kind, values, tuple(levels), [*warnings, *notices])


def _merged_levels(texts: Collection[str], column: Column) -> tuple[dict[str, str], list[Notice]]:
    """The texts that join another's level. Unasked, words that are alike do, but short codes such as Aa do not."""
    policy = column.source.options.similar_labels
    if policy == "keep" or len(set(map(likeness, texts))) == len(texts):
        return {}, []
    alike: dict[str, list[str]] = {}
    for text in texts:
        alike.setdefault(likeness(text), []).append(text)
    clashes = sorted((key, sorted(group)) for key, group in alike.items() if len(group) > 1)
    merged: dict[str, str] = {}
    for key, group in clashes:
        if policy == "merge" or (len(key) > 2 and key.isalpha()) or key == "no":
            merged.update(dict.fromkeys(group[1:], group[0]))
    if policy:
        return merged, []
    group = clashes[0][1]
    outcome = "taken for one" if group[1] in merged else "kept apart"
    message = f"{column.title} has levels that are nearly alike, such as {listing(group)}, which were {outcome}."
    return merged, [Notice(code="similar_levels", message=f'{message} Set `similar_labels` to "merge" or "keep".')]
