"""Counts along sorted scores: the summary behind ROC and PR curves and their areas."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from operator import call
from typing import Any

import numpy as np

from tenfold.arrays import Bools, Floats, Ints
from tenfold.metrics.compiled import kernel, reads, side_by_side, writes
from tenfold.metrics.ordering import steps
from tenfold.metrics.sample import Rows, Sample, bincount, is_made, kept, once
from tenfold.metrics.sorting import MAGNITUDE, sort_keys

_MOST_KEPT = 10_000_000
"""Past this many scores, keeping every class's Ranking would take gigabytes."""


@dataclass(frozen=True)
class Ranking:
    """One class against the rest, at each distinct score from the highest down."""

    weights: Floats
    """Steps by (negatives, positives)."""
    find_thresholds: Callable[[], Floats]

    @kept
    def thresholds(self) -> Floats:
        """The score at each step, where there is one set of scores. Areas do without them."""
        return self.find_thresholds()

    @property
    def negatives(self) -> Floats:
        return self.weights[..., 0]

    @property
    def positives(self) -> Floats:
        return self.weights[..., 1]


@dataclass(frozen=True)
class Places:
    """Where each row falls among the flattened weights of a Ranking."""

    of_row: Ints
    steps: int
    find_thresholds: Callable[[], Floats]

    def ranking(self, weights: Floats | None) -> Ranking:
        sums = bincount(self.of_row, weights, 2 * self.steps)
        return Ranking(sums.reshape(*sums.shape[:-1], self.steps, 2), self.find_thresholds)


def ranked_classes(rows: Rows) -> range:
    """The classes that are ranked against the rest: with two, only one is."""
    return range(rows.focus, rows.focus + 1) if rows.classes == 2 else range(rows.classes)


@once
def places(rows: Rows) -> list[Places]:
    def locate(label: int) -> Places:
        scores = rows.score(label)
        found = steps(-scores)
        of_row, count = found.of_row, found.count
        of_row *= 2
        of_row += rows.truth == label

        def find_thresholds() -> Floats:
            thresholds = np.empty(count)
            thresholds[of_row >> 1] = scores
            return thresholds

        return Places(of_row, count, find_thresholds)

    return side_by_side(locate, ranked_classes(rows), len(rows))


@dataclass(frozen=True)
class _Retallied(Sequence[Ranking]):
    """Rankings that are made each time they are read."""

    places: list[Places]
    weights: Floats | None

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, index: Any) -> Any:
        return self.places[index].ranking(self.weights)


@once
def rankings(sample: Sample) -> Sequence[Ranking]:
    """A Ranking for each of the ranked classes."""
    rows = sample.rows
    if rows.classes > 2 and rows.classes * len(rows) > _MOST_KEPT:
        return _Retallied(places(rows), sample.weights)
    if sample.weights is None and rows.score(0).ndim == 1 and not is_made(places, rows):
        return side_by_side(lambda label: rank(rows.score(label), rows.truth == label), ranked_classes(rows), len(rows))
    return [each.ranking(sample.weights) for each in places(rows)]


def rank(scores: Floats, positive: Bools) -> Ranking:
    """Unweighted rows need no argsort: each class is sorted alone, and the two are merged."""
    parted, thresholds = np.empty(len(scores), np.int64), np.empty(len(scores), np.int64)
    negatives = _part(np.ascontiguousarray(scores).view(np.int64), positive, parted)
    weights = np.empty((len(scores), 2))
    sorts = [partial(sort_keys, parted[side], thresholds[side]) for side in (slice(negatives), slice(negatives, None))]
    # The thread with the smaller class goes on to page in the answer's memory.
    side_by_side(call, [*sorts, partial(weights.fill, 0)], len(scores) // 2)
    count = _merge(parted, negatives, weights, thresholds)
    return Ranking(weights[:count], lambda: thresholds[:count].view(np.float64))


@kernel(reads(np.int64), reads(np.bool_), writes(np.int64))
def _part(bits: Ints, positive: Bools, parted: Ints) -> int:
    front, back = 0, len(bits) - 1
    for row in range(len(bits)):
        # Writing to both ends leaves no branch to mispredict.
        parted[np.uint64(front)] = parted[np.uint64(back)] = -(bits[row] & MAGNITUDE) if bits[row] < 0 else bits[row]
        back -= positive[row]
        front += 1 - positive[row]
    return front


@kernel(reads(np.int64), np.int64, writes(np.float64, 2), writes(np.int64))
def _merge(parted: Ints, negatives: int, weights: Floats, thresholds: Ints) -> int:
    left, right, step, last = negatives - 1, len(parted) - 1, -1, ~MAGNITUDE
    for _ in range(len(parted)):
        low = parted[np.uint64(left)] if left >= 0 else ~MAGNITUDE
        high = parted[np.uint64(right)] if right >= negatives else ~MAGNITUDE
        side, key = int(high > low), max(low, high)
        right -= side
        left -= 1 - side
        step += key != last
        weights[np.uint64(step), np.uint64(side)] += 1
        last, thresholds[np.uint64(step)] = key, -(key & MAGNITUDE) if key < 0 else key
    return step + 1
