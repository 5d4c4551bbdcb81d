"""Cells read as classes: one class for each meaning, however it is spelt."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tenfold.arrays import Ints
from tenfold.errors import InputError, listing
from tenfold.limits import Limits
from tenfold.schemas import Label
from tenfold.tables.column import MARKERS, Column
from tenfold.tables.distinct import Value
from tenfold.tables.spelling import canonical, in_order, likeness, refuse_inexact, spellings

_FRACTION = re.compile(r"[+-]?\d*[.,]\d+(?:[eE][+-]?\d+)?|[+-]?\d+[eE]-\d+", re.ASCII)
_WORD_PAIRS = (("no", "yes"), ("negative", "positive"))
_PAIRS = {(0, 1), (-1, 1), *_WORD_PAIRS}
_PLAIN_WORDS = {word for pair in _WORD_PAIRS for word in pair}
_NUMERAL = re.compile(r"[\d.,eE+-]*\d")
_REAL_WORDS = {"none", "Na", "nat", "Nat"}
"""Programs write `None` and `NA`; people write `none` and `Na` (sodium), and mean them."""
_RARE = 0.05
_FEW = 10
_SCANNED = 2000


@dataclass(frozen=True)
class Labels:
    """Columns coded against one list of classes."""

    classes: tuple[Label, ...]
    codes: list[Ints]
    """For each column, each row's position in `classes`; -1 where it is missing."""
    declared: bool = False
    """Whether the request listed the classes, so that they stand even where no row has them."""

    def take(self, rows: Ints | None) -> "Labels":
        """The given rows (None for all), without the classes that only other rows had."""
        if rows is None:
            return self
        codes = [column[rows] for column in self.codes]
        if self.declared:
            return Labels(self.classes, codes, True)
        seen = sum(np.bincount(column, minlength=len(self.classes)) for column in codes) > np.zeros(1)
        places = np.cumsum(seen) - 1
        return Labels(tuple(self.classes[i] for i in np.flatnonzero(seen)), [places[column] for column in codes])

    def find(self, label: Value, pointer: str) -> int:
        """The position of a class, however it is spelt."""
        wanted = canonical(label)
        if wanted in self.classes:
            return self.classes.index(wanted)
        alike = [place for place, known in enumerate(self.classes) if likeness(known) == likeness(wanted)]
        if len(alike) != 1:
            raise InputError(
                f"{pointer}: {listing([label])} is not one of the classes. Choose from {listing(self.classes)}, "
                "or list every class in `labels`.",
                pointer,
            )
        return alike[0]

    def positive(self, given: Value | None, pointer: str = "/positive") -> int | None:
        """The position of the positive class: the one given, or else the one that two usual labels imply."""
        if given is not None:
            return self.find(given, pointer)
        if len(self.classes) != 2:
            return None
        pair = tuple(label.casefold() if isinstance(label, str) else label for label in self.classes)
        return 1 if pair in _PAIRS else 0 if pair[::-1] in _PAIRS else None


def code_labels(columns: Sequence[Column], limits: Limits, declared: Sequence[Value] | None = None) -> Labels:
    """Code the truth, which comes first, and any predictions of it."""
    spelt = _class_spellings(columns, limits)
    listed = None if declared is None else _listed(declared)
    for column, labels in zip(columns, spelt, strict=True):
        _refuse_stray_words(column, labels, listed)
    found = {label: column for column, labels in zip(columns, spelt, strict=True) for label in labels}
    found.pop(None, None)
    every = [*(listed or ()), *(label for labels in spelt for label in labels if label is not None)]
    names = _class_names(every, listed or [], columns[0])
    classes = listed or sorted(set(names.values()), key=in_order)
    limits.check("max_classes", len(classes), "classes", columns[0].pointer)
    positions = {label: place for place, label in enumerate(classes)}
    for label, column in found.items():
        if label is not None and names[label] not in positions:
            raise column.error(f"has the class {listing([label])}, which is not in `labels`: {listing(classes)}.")
    codes = [
        column.distinct().recoded([-1 if label is None else positions[names[label]] for label in labels])
        for column, labels in zip(columns, spelt, strict=True)
    ]
    return Labels(tuple(classes), codes, declared is not None)


def _class_spellings(columns: Sequence[Column], limits: Limits) -> list[list[Label | None]]:
    fractions = [_first_fraction(column) for column in columns]
    for column, fraction in zip(columns[1:], fractions[1:], strict=True):
        if fraction is not None and fractions[0] is None:
            raise column.error(
                f"has the fraction {listing([fraction])}, but takes classes. Send probabilities or scores as `y_score`."
            )
    for column, fraction in zip(columns, fractions, strict=True):
        count = len(column.distinct().values)
        if fraction is not None and count > max(_FEW, len(column) // 2):
            raise column.error(
                f"has {count:,} distinct values such as {listing([fraction])}, which are no classes. "
                "Use regression for a numeric target, and send probabilities or scores as `y_score`."
            )
        if count > 4 * limits.max_classes:  # Spellings may yet merge, but not so many.
            limits.check("max_classes", count, "classes", column.pointer)
        refuse_inexact(column)
    return [spellings(column) for column in columns]


def _first_fraction(column: Column) -> Value | None:
    decimal = column.decimal
    for value in column.distinct().values[:_SCANNED]:
        label = canonical(value, decimal)
        if isinstance(label, str) and _FRACTION.fullmatch(label):
            return value
    return None


def _refuse_stray_words(column: Column, labels: list[Label | None], listed: list[Label] | None) -> None:
    """Refuse words that may not be classes at all: markers of a missing value, and a rare word among numbers."""
    distinct, source = column.distinct(), column.source
    words = {value: label for value, label in zip(distinct.values, labels, strict=True) if isinstance(label, str)}
    words = {value: word for value, word in words.items() if word not in (listed or ())}
    markers = [value for value, word in words.items() if word.lower() in MARKERS and word not in _REAL_WORDS]
    among_numbers = any(isinstance(label, int) for label in labels)
    if markers and source.options.na_values is None and (source.from_file or among_numbers):
        shown = ", ".join(f'"{words[value]}"' for value in markers)
        raise column.error(
            f"has {listing(markers)}, first in {distinct.first_row(markers[0])}, which could be a class or mean "
            f"missing. Set `na_values` to [{shown}] for missing, or to [] for a class."
        )
    strays = [value for value, word in words.items() if value not in markers and not _NUMERAL.fullmatch(word)]
    undecided = source.from_file and listed is None and column.declared is None
    if strays and among_numbers and undecided and distinct.count(set(strays)) <= max(1, len(column) * _RARE):
        raise column.error(
            f"holds numbers, but {distinct.first_row(strays[0])} has {listing(strays[:1])}. Correct it, list it in "
            '`na_values` if it means missing, or set the column to "category" in `column_types` if it is a class.'
        )


def _listed(declared: Sequence[Value]) -> list[Label]:
    listed = [canonical(label) for label in declared]
    if len(set(listed)) < len(listed) or not listed:
        raise InputError(f"/labels must name each class once, not [{listing(declared)}].", "/labels")
    return listed


def _class_names(labels: list[Label], listed: list[Label], truth: Column) -> dict[Label, Label]:
    """The class of each label. Among labels that are alike, a listed one or else the least gives it its name."""
    policy = truth.source.options.similar_labels
    names = {label: label for label in labels}  # As keys, True is 1 and False is 0: they share a class.
    truth_values = all(isinstance(label, bool) for label in labels)
    alike: dict[str, list[Label]] = {}
    for label in names:
        if isinstance(label, bool) and not truth_values and label not in listed:
            label = int(label)
        names[label] = label
        alike.setdefault(likeness(label), []).append(label)
    for key, group in alike.items():
        if len(group) == 1 or policy == "keep" or all(label in listed for label in group):
            continue
        if policy is None and key not in _PLAIN_WORDS:
            raise truth.error(
                f"has labels that differ only by letter case, spaces or leading zeros: {listing(group)}. "
                'Set `similar_labels` to "merge" if they are one class, or to "keep" if they are not.'
            )
        name = group[0] if group[0] in listed else min(group, key=in_order)
        names.update({label: name for label in group if label not in listed})
    return names
