"""Counts along sorted scores: the summary behind ROC and PR curves and their areas."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import call
from typing import Any

import numpy as np

from tenfold.arrays import Bools, Floats, Ints
from tenfold.metrics.compiled import kernel, reads, side_by_side, writes
from tenfold.metrics.ordering import steps
from tenfold.metrics.sample import Rows, Sample, bincount, is_made, kept, once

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
    parted = np.empty(len(scores))
    negatives = _part(np.ascontiguousarray(scores), positive, parted)
    weights, thresholds = np.empty((len(scores), 2)), np.empty(len(scores))
    # The thread with the smaller class goes on to page in the answer's memory.
    jobs = [parted[:negatives].sort, parted[negatives:].sort, lambda: weights.fill(0), lambda: thresholds.fill(0)]
    side_by_side(call, jobs, len(scores) // 2)
    count = _merge(parted, negatives, weights, thresholds)
    return Ranking(weights[:count], lambda: thresholds[:count])


@kernel(reads(np.float64), reads(np.bool_), writes(np.float64))
def _part(scores: Floats, positive: Bools, parted: Floats) -> int:
    front, back = 0, len(scores) - 1
    for row in range(len(scores)):
        # Writing to both ends leaves no branch to mispredict.
        parted[front] = parted[back] = scores[row]
        back -= positive[row]
        front += 1 - positive[row]
    return front


@kernel(reads(np.float64), np.int64, writes(np.float64, 2), writes(np.float64))
def _merge(parted: Floats, negatives: int, weights: Floats, thresholds: Floats) -> int:
    left, right, step, last = negatives - 1, len(parted) - 1, -1, np.nan
    for _ in range(len(parted)):
        low, high = parted[np.uint64(max(left, 0))], parted[np.uint64(right)]
        side = int((right >= negatives) & ((left < 0) | (high > low)))
        score = parted[np.uint64(left + side * (right - left))]
        right -= side
        left -= 1 - side
        step += score != last
        weights[np.uint64(step), np.uint64(side)] += 1
        thresholds[np.uint64(step)] = last = score
    return step + 1
