"""Cells read as classes: one class for each meaning, however it is spelt."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from tenfold.arrays import Ints
from tenfold.errors import InputError, listing
from tenfold.limits import Limits
from tenfold.schemas import Label
from tenfold.tables.agreement import USUAL_PAIRS, SpeltColumn, refuse_markers, refuse_other_classes
from tenfold.tables.column import MARKERS, Column
from tenfold.tables.distinct import Value
from tenfold.tables.spelling import canonical, in_order, likeness, refuse_inexact, spellings

_FRACTION = re.compile(r"[+-]?\d*[.,]\d+(?:[eE][+-]?\d+)?|[+-]?\d+[eE]-\d+", re.ASCII)
_PLAIN_WORDS = {word for pair in USUAL_PAIRS for word in pair if isinstance(word, str)}
OFF_LIST = "(off list)"
_NUMERAL = re.compile(r"[\d.,eE+-]*\d")
_REAL_WORDS = {"none", "Na", "nat", "Nat"}
"""Programs write `None` and `NA`; people write `none` and `Na` (sodium), and mean them."""
_RARE = 0.05
_FEW = 10
_SCANNED = 2000

LabelMap = Mapping[str, Value]


@dataclass(frozen=True)
class Labels:
    """Columns coded against one list of classes."""

    classes: tuple[Label, ...]
    codes: list[Ints]
    """For each column, each row's position in `classes`; -1 where it is missing."""
    declared: bool = False
    """Whether the request listed the classes, so that they stand even where no row has them."""
    off_list: tuple[Label, ...] = ()
    """The predicted labels that the request did not list. If there are any, they share a last class, OFF_LIST."""

    @property
    def listed(self) -> tuple[Label, ...]:
        return self.classes[:-1] if self.off_list else self.classes

    def take(self, rows: Ints | None) -> "Labels":
        """The given rows (None for all), without the classes that only other rows had."""
        if rows is None:
            return self
        codes = [column[rows] for column in self.codes]
        if self.declared:
            return replace(self, codes=codes)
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
                labels=self.classes,
            )
        return alike[0]

    def positive(self, given: Value | None, pointer: str = "/positive") -> int | None:
        """The position of the positive class: the one given, or else the one that two usual labels imply."""
        if given is not None:
            return self.find(given, pointer)
        pair = tuple(label.casefold() if isinstance(label, str) else label for label in self.listed[:3])
        return 1 if pair in USUAL_PAIRS else 0 if pair[::-1] in USUAL_PAIRS else None


def code_labels(columns: Sequence[Column], limits: Limits) -> Labels:
    """Code a study's target."""
    return _coded(_spelt(columns, limits, [], {}), limits, [], set())


def code_predictions(
    columns: Sequence[Column], limits: Limits, declared: Sequence[Value] | None, maps: Mapping[int, LabelMap]
) -> Labels:
    """Code the truth, which comes first, and any predictions of it. `maps` translates columns, by their position."""
    listed = _listed(declared)
    truth, *predictions = spelt = _spelt(columns, limits, listed, maps)
    if not listed:
        refuse_markers(truth, predictions)
    off_list: set[Label] = set()
    for predicted in predictions:
        if foreign := predicted.foreign([*truth.present, *listed]):
            refuse_other_classes(truth, predicted, foreign, bool(listed))
            off_list |= foreign if listed else set()
    return _coded(spelt, limits, listed, off_list)


def translated(labels: Sequence[Label | None], label_map: LabelMap) -> list[Label | None]:
    """The labels with `label_map` applied once, whatever their letter case and spacing."""
    exact = {canonical(old): canonical(new) for old, new in label_map.items()}
    alike = {likeness(old): new for old, new in exact.items()}
    return [None if label is None else exact.get(label, alike.get(likeness(label), label)) for label in labels]


def _spelt(
    columns: Sequence[Column], limits: Limits, listed: list[Label], maps: Mapping[int, LabelMap]
) -> list[SpeltColumn]:
    _refuse_numbers(columns, limits)
    spelt = []
    for place, column in enumerate(columns):
        labels = translated(spellings(column), maps[place]) if place in maps else spellings(column)
        _refuse_stray_words(column, labels, listed)
        spelt.append(SpeltColumn(column, labels))
    return spelt


def _coded(spelt: Sequence[SpeltColumn], limits: Limits, listed: list[Label], off_list: set[Label]) -> Labels:
    truth = spelt[0].column
    found = [label for each in spelt for label in each.labels if label is not None and label not in off_list]
    names = _class_names([*listed, *found], listed, truth)
    classes = listed or sorted(set(names.values()), key=in_order)
    limits.check("max_classes", len(classes), "classes", truth.pointer)
    places = {label: place for place, label in enumerate(classes)}
    positions = {None: -1} | {label: places.get(name, len(classes)) for label, name in names.items()}
    for label in spelt[0].labels:
        if positions[label] == len(classes):
            raise truth.error(
                f"has the class {listing([label])}, which is not in `labels`: {listing(classes)}. Add it, or leave "
                'its rows out with `na_values` and "missing": "drop".',
                labels=[*classes, label],
                na_values=[label],
                missing=["drop"],
            )
    off_list = off_list | {label for label, name in names.items() if name not in places}
    positions |= dict.fromkeys(off_list, len(classes))
    codes = [each.column.distinct().recoded([positions[label] for label in each.labels]) for each in spelt]
    every = (*classes, OFF_LIST) if off_list else tuple(classes)
    return Labels(every, codes, bool(listed), tuple(sorted(off_list, key=in_order)))


def _refuse_numbers(columns: Sequence[Column], limits: Limits) -> None:
    """Refuse columns of scores, measurements or identifiers, which are no classes."""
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
        if column is columns[0] and count > 4 * limits.max_classes:  # Spellings may yet merge, but not so many.
            limits.check("max_classes", count, "classes", column.pointer)
        refuse_inexact(column)


def _first_fraction(column: Column) -> Value | None:
    decimal = column.decimal
    for value in column.distinct().values[:_SCANNED]:
        label = canonical(value, decimal)
        if isinstance(label, str) and _FRACTION.fullmatch(label):
            return value
    return None


def _refuse_stray_words(column: Column, labels: list[Label | None], listed: list[Label]) -> None:
    """Refuse words that may not be classes at all: markers of a missing value, and a rare word among numbers."""
    distinct, source = column.distinct(), column.source
    words = {value: label for value, label in zip(distinct.values, labels, strict=True) if isinstance(label, str)}
    words = {value: word for value, word in words.items() if word not in listed}
    markers = [value for value, word in words.items() if word.lower() in MARKERS and word not in _REAL_WORDS]
    among_numbers = any(isinstance(label, int) for label in labels)
    if markers and source.options.na_values is None and (source.from_file or among_numbers):
        shown = ", ".join(f'"{words[value]}"' for value in markers)
        raise column.error(
            f"has {listing(markers)}, first in {distinct.first_row(markers[0])}, which could be a class or mean "
            f"missing. Set `na_values` to [{shown}] for missing, or to [] for a class.",
            na_values=[words[value] for value in markers],
        )
    strays = [value for value, word in words.items() if value not in markers and not _NUMERAL.fullmatch(word)]
    undecided = source.from_file and not listed and column.declared is None
    if strays and among_numbers and undecided and distinct.count(set(strays)) <= max(1, len(column) * _RARE):
        raise column.error(
            f"holds numbers, but {distinct.first_row(strays[0])} has {listing(strays[:1])}. Correct it, list it in "
            '`na_values` if it means missing, or set the column to "category" in `column_types` if it is a class. '
            + "With `labels`, an answer off that list counts as an error."
            * column.pointer.endswith("/y_pred"),
            na_values=strays,
            column_types=["category"],
        )


def _listed(declared: Sequence[Value] | None) -> list[Label]:
    if declared is None:
        return []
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
                'Set `similar_labels` to "merge" if they are one class, or to "keep" if they are not.',
                similar_labels=["merge", "keep"],
            )
        name = group[0] if group[0] in listed else min(group, key=in_order)
        names.update({label: name for label in group if label not in listed})
    return names
