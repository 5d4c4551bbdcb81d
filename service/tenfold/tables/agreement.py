"""Checks that the truth and its predictions speak of the same classes. A poor model passes them all."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from tenfold.errors import listing
from tenfold.schemas import Label
from tenfold.tables.column import Column
from tenfold.tables.spelling import in_order, likeness

USUAL_PAIRS = ((0, 1), (-1, 1), ("no", "yes"), ("negative", "positive"))
"""The negative and the positive class, as they are commonly spelt."""
_BINARY_CODES = ({0, 1}, {-1, 1}, {1, 2})
_MARKERS = {-9999, -999, -100, -99}
_MARKERS_IF_UNPREDICTED = {-9, -1, 99, 255, 999, 9999, 65535}
_ENOUGH = 5

Crosstab = dict[tuple[Label, Label], int]
"""The rows with each true and predicted label."""


@dataclass(frozen=True)
class SpeltColumn:
    """A column with the label of each of its distinct values, or None where that is missing."""

    column: Column
    labels: list[Label | None]

    @property
    def present(self) -> set[Label]:
        return {label for label in self.labels if label is not None}

    def foreign(self, known: Collection[Label]) -> set[Label]:
        """Its labels that are none of `known`, however they are spelt."""
        others = self.present.difference(known)
        alike = set(map(likeness, known)) if others else set()
        return {label for label in others if likeness(label) not in alike}


def refuse_markers(truth: SpeltColumn, predictions: Sequence[SpeltColumn]) -> None:
    """Refuse a code such as PyTorch's `ignore_index`, -100, that stands apart from the classes 0, 1, 2 and so on."""
    markers = truth.present & (_MARKERS | _MARKERS_IF_UNPREDICTED)
    if not markers or truth.column.source.options.na_values is not None:
        return
    predicted = set[Label]().union(*(each.present for each in predictions))
    for marker in sorted(map(int, markers)):
        others = truth.present - {label for label in markers if abs(int(label)) >= abs(marker)}
        codes = [label for label in others if isinstance(label, int)]
        if marker in _MARKERS:
            stands_apart = min(codes, default=0) >= -1 and max(codes, default=0) != -marker
        else:
            numbered = all(0 <= code <= min(2 * len(codes), marker / 1.5 if marker > 0 else math.inf) for code in codes)
            stands_apart = numbered and marker not in predicted and len(others & predicted) > max(1, len(others) // 2)
        if others and stands_apart:
            raise truth.column.error(
                f"has {marker} beside the classes {_shown(others)}, and it may mark rows to ignore. To leave them "
                f'out, set "na_values": [{marker}] and "missing": "drop". If it is a class, list it in `labels`.',
                na_values=[marker],
                missing=["drop"],
                labels=sorted(truth.present, key=in_order),
            )


def refuse_other_classes(truth: SpeltColumn, predicted: SpeltColumn, foreign: set[Label], listed: bool) -> None:
    """Refuse predictions whose `foreign` labels are another coding of the classes or, unless `listed`, no classes."""
    cells = _crosstab(truth, predicted)
    actual, given = Counter[Label](), Counter[Label]()
    for (true, answer), rows in cells.items():
        actual[true] += rows
        given[answer] += rows
    if not (foreign := foreign & given.keys()):
        return
    if _recoded(cells, actual, given, foreign, listed):
        never_true = f" These are never true: {_shown(foreign)}." * (len(foreign) < len(given))
        raise predicted.column.error(
            f"has the labels {_shown(given)}, but the truth has {_shown(actual)}.{never_true} If they are two codings "
            'of the same classes, translate the predictions with `label_map`, as in {"predicted label": "true label"}. '
            "If they are different classes, list them all in `labels`.",
            label_map=sorted(given, key=in_order),
            labels=sorted(actual.keys() | foreign, key=in_order),
        )
    if not listed and (foreign & _MARKERS or _free_text(actual, foreign)):
        raise predicted.column.error(
            f"has answers that are none of the true classes in {sum(given[label] for label in foreign):,} rows: "
            f"{listing(sorted(foreign, key=in_order), 5)}. List the classes in `labels`, and every answer off that "
            "list counts as an error. `label_map` translates any that mean a class.",
            labels=sorted(actual, key=in_order),
            label_map=sorted(foreign, key=in_order),
        )


def _shown(labels: Collection[Label]) -> str:
    return listing(sorted(labels, key=in_order))


def _crosstab(truth: SpeltColumn, predicted: SpeltColumn) -> Crosstab:
    rows, columns = truth.column.distinct().codes, predicted.column.distinct().codes
    width, cells = len(predicted.labels), Counter[tuple[Label, Label]]()
    keys, counts = np.unique((rows * width + columns)[(rows >= 0) & (columns >= 0)], return_counts=True)
    for key, count in zip(keys.tolist(), counts.tolist(), strict=True):
        true, answer = truth.labels[key // width], predicted.labels[key % width]
        if true is not None and answer is not None:
            cells[true, answer] += count
    return cells


def _recoded(cells: Crosstab, actual: Counter[Label], given: Counter[Label], foreign: set[Label], listed: bool) -> bool:
    """In another coding, some true class is never predicted, and a label that is never true takes its place."""
    alike = set(map(likeness, given))
    unpredicted = {label for label in actual if label not in given and likeness(label) not in alike}
    if not unpredicted:
        return False
    if len(foreign) == len(given):
        both = {label.casefold() if isinstance(label, str) else label for label in (*actual, *given)}
        return all(both != set(pair) for pair in USUAL_PAIRS)
    if (set(actual) in _BINARY_CODES and set(given) in _BINARY_CODES) or _off_by_one(cells):
        return True
    # Beyond about log(classes) rows, a label is unlikely to be absent from the other column by chance.
    enough = max(2, min(_ENOUGH - 1 + math.log(len(actual)), actual.total() / 5))
    return any(
        rows >= max(enough, actual[true] / 4) and (not listed or rows > given[answer] / 2)
        for (true, answer), rows in cells.items()
        if true in unpredicted and answer in foreign
    )


def _off_by_one(cells: Crosstab) -> bool:
    """Whether the codes are a shifted range, or a sign test shows that shifting them by one fits far better."""
    gaps, actual, given = Counter[int](), set[int](), set[int]()
    for (true, answer), rows in cells.items():
        if isinstance(true, str) or isinstance(answer, str):
            return False
        gaps[answer - true] += rows
        actual.add(true)
        given.add(answer)
    return any(
        given == {code + shift for code in actual} or gaps[shift] - gaps[0] > 3 * math.sqrt(gaps[shift] + gaps[0])
        for shift in (-1, 1)
    )


def _free_text(actual: Counter[Label], foreign: set[Label]) -> bool:
    """Sentences, stray punctuation, or more new words than the truth's singletons explain (Good-Turing)."""
    words = [label for label in foreign if isinstance(label, str)]
    if len(words) >= max(_ENOUGH, 2 * sum(rows == 1 for rows in actual.values())):
        return True
    longest, alike = max(len(str(label).split()) for label in actual), set(map(likeness, actual))
    return any(len(word.split()) > longest + 1 or likeness(word.strip(".!*\"'`")) in alike for word in words)
