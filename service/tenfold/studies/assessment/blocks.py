"""The tested rows, gathered into blocks that are independent of one another."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tenfold.arrays import Floats, Ints, generator
from tenfold.metrics.sample import bincount
from tenfold.resampling import Folds, Split, Units
from tenfold.resampling.time_series import time_steps
from tenfold.tables.dataset import Dataset

MOST_BLOCKS = 1000
"""Beyond this many, units share blocks at random: the variance is known well enough, and the sums stay small."""
TIME_BLOCKS = 10
"""Errors near in time are correlated, so time is cut into a few long stretches."""


@dataclass(frozen=True)
class Blocks:
    of_row: Ints
    tested: Ints
    """The rows that some split tests."""
    weights: Floats | None
    """What one prediction of each row counts for, where that is not 1."""
    weight: float
    """What all predictions count for."""
    shares: Floats
    """Each row's share of an estimate."""
    sizes: Floats
    """Each block's share of an estimate."""
    units: int
    """How many rows or groups are tested."""
    class_units: Floats
    """How many of them hold each class that is tested."""
    class_rows: Floats

    @classmethod
    def of(cls, data: Dataset, splits: Sequence[Split], seed: int, *, rows_count_once: bool) -> Self:
        times = _times_tested(len(data), splits)
        tested = np.flatnonzero(times)
        units = Units.of(data).of_row[tested]
        units = np.cumsum(np.bincount(units) > 0)[units] - 1
        count = int(units.max()) + 1
        of_row = np.zeros(len(data), dtype=np.int64)
        if data.time is not None:
            of_row[tested] = _stretches(time_steps(data)[0][tested], units, count)
        elif count > MOST_BLOCKS:
            of_row[tested] = generator(seed, "blocks").permutation(count)[units] % MOST_BLOCKS
        else:
            of_row[tested] = units
        weights = 1 / np.maximum(times, 1) if rows_count_once else None
        shares = times if weights is None else times * weights
        weight = float(shares.sum())
        shares = shares / weight
        classes = np.zeros(len(tested), np.int64) if data.classes is None else data.y[tested].astype(np.int64)
        class_rows = np.bincount(classes)
        class_units = class_rows if count == len(tested) else np.bincount(np.unique(classes * count + units) // count)
        held = (each[class_rows > 0].astype(float) for each in (class_units, class_rows))
        sizes = np.bincount(of_row[tested], shares[tested]).astype(float)
        return cls(of_row, tested, weights, weight, shares, sizes, count, *held)

    def __len__(self) -> int:
        return len(self.sizes)

    @property
    def df(self) -> float:
        """The degrees of freedom of a variance over the blocks. Unequal blocks give fewer."""
        return max(float(1 / (self.sizes @ self.sizes)) - 1, 1.0)

    def sums(self, rows: Ints, values: Floats) -> Floats:
        """From candidates by predictions to candidates by blocks."""
        return bincount(self.of_row[rows], values, len(self))


def _times_tested(rows: int, splits: Sequence[Split]) -> Floats:
    if isinstance(splits, Folds):
        return np.bincount(splits.tested, minlength=rows).astype(float)
    times = np.zeros(rows)
    for split in splits:
        times[split.test] += 1
    return times


def _stretches(steps: Ints, units: Ints, count: int) -> Ints:
    """Each unit falls in the stretch of time in which it begins."""
    begins = np.full(count, steps.max())
    np.minimum.at(begins, units, steps)
    distinct, places = np.unique(begins, return_inverse=True)
    if len(distinct) < min(count, TIME_BLOCKS // 2):  # As in a panel, where the units all begin together.
        return units % TIME_BLOCKS
    return np.asarray(places * min(len(distinct), TIME_BLOCKS) // len(distinct))[units]
