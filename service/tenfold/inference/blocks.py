"""The design of resampled predictions: which rows were tested how often, in blocks that are independent."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tenfold.arrays import Floats, Ints, generator
from tenfold.inference.sampling import in_order_of_rows, time_blocks
from tenfold.metrics.sample import bincount, dot
from tenfold.tables.dataset import Dataset

MOST_BLOCKS = 1000
"""Beyond this many, units share blocks at random: the variance is known well enough, and the sums stay small."""


@dataclass(frozen=True)
class Contrast:
    """Weights on each row's predictions that sum to 0, and so measure how a row's loss varies between fits.

    A prediction in round r of R has the weight exp(2πi·r/R), less the row's mean of those. Up to three repeats that
    gives exactly the variance over repeats; beyond them, two of its degrees of freedom, in sums of a fixed size.
    """

    of_round: NDArray[np.complex128]
    of_row: NDArray[np.complex128] | None
    """Added to `of_round`. None where every round tests the same rows."""
    norm: float
    """The sum of the squared weights: 0 where no row is predicted twice."""


@dataclass(frozen=True)
class Blocks:
    of_row: Ints
    tested: Ints
    """The rows that some split tests."""
    weights: Floats | None
    """Each row's own weight."""
    counted: Floats | None
    """What one prediction of each row counts for in a mean loss, where that is not 1."""
    varied: Floats | None
    """The same in its variance. Copies of a row are independent, so a frequency weight counts by its root."""
    shares: Floats
    """Each row's share of an estimate."""
    total: float
    """What all predictions count for."""
    sizes: Floats
    """Each block's share of an estimate."""
    rows: float
    """How many rows of equal weight the tested ones are worth (Kish)."""
    units: float
    """How many independent rows or groups are tested."""
    class_units: Floats
    """How many of them hold each class that is tested."""
    class_rows: Floats
    contrast: Contrast
    train_ratio: float
    """The rows that a fit trains on, for each that it leaves out: K − 1 for K folds. 0 ignores the training."""
    repeats: float
    """How often a row is predicted, on average."""
    whole_splits: bool = False
    """Whether each split tests exactly one block, as in leaving out one group at a time."""

    @classmethod
    def of(
        cls,
        data: Dataset,
        rounds: Iterable[Ints],
        count: int,
        train_ratio: float,
        *,
        rows_count_once: bool = False,
        weights: Floats | None = None,
        frequency: bool = False,
    ) -> Self:
        """`rounds` gives the test rows of each of `count` rounds, which are the splits whose predictions are pooled."""
        phases = np.exp(2j * np.pi * np.arange(count) / count)
        times, turned = np.zeros(len(data)), np.zeros(len(data), dtype=np.complex128)
        for phase, rows in zip(phases, rounds, strict=True):
            seen = np.bincount(rows, minlength=len(data))
            times += seen
            turned += phase * seen
        tested, centres = np.flatnonzero(times), turned / np.maximum(times, 1)
        norm = float(dot(times, 1 - np.abs(centres) ** 2))
        contrast = Contrast(phases, -centres if np.abs(centres).max() > 1e-9 else None, norm if norm > 1e-6 else 0.0)

        units = np.arange(len(tested)) if data.units is None else in_order_of_rows(data.units[tested])
        of_row, unit_count = np.zeros(len(data), dtype=np.int64), int(units.max()) + 1
        if data.time is not None:
            of_row[tested] = time_blocks(data.time[tested], None if data.units is None else units)
        elif unit_count > MOST_BLOCKS:
            of_row[tested] = generator(0, "blocks").permutation(unit_count)[units] % MOST_BLOCKS
        else:
            of_row[tested] = units

        counted = varied = weights
        copies = weights if frequency and data.units is None and data.time is None else None
        if rows_count_once:
            counted = varied = (1.0 if weights is None else weights) / np.maximum(times, 1)
        if counted is not None and copies is not None:
            varied = counted / np.sqrt(copies)
        shares = times if counted is None else times * counted
        total, own = float(shares.sum()), np.ones(len(tested)) if weights is None else weights[tested]
        classes = np.zeros(len(tested), np.int64) if data.classes is None else data.y[tested].astype(np.int64)
        class_rows = np.bincount(classes, own).astype(float)
        if unit_count < len(tested):
            class_units = np.bincount(np.unique(classes * unit_count + units) // unit_count).astype(float)
        else:
            class_units = np.bincount(classes, None if copies is None else own).astype(float)
        return cls(
            of_row=of_row,
            tested=tested,
            weights=weights,
            counted=counted,
            varied=varied,
            shares=shares / total,
            total=total,
            sizes=np.bincount(of_row[tested], shares[tested] / total).astype(float),
            rows=float(own.sum() if frequency else own.sum() ** 2 / dot(own, own)),
            units=float(unit_count if copies is None else own.sum()),
            class_units=class_units[class_rows > 0],
            class_rows=class_rows[class_rows > 0],
            contrast=contrast,
            train_ratio=train_ratio,
            repeats=float(times.sum() / len(tested)),
        )

    def __len__(self) -> int:
        return len(self.sizes)

    def tested_in(self, splits: int) -> Self:
        """The same, knowing how many splits there are in a round that tests every row once.

        Of the m groups in a row's fold, only the m − 1 others change between repeats. With one, repeats show nothing.
        """
        each, grouped, found = self.units / splits, self.units < len(self.tested), self
        if self.repeats > 1 and each <= 1:
            found = replace(self, contrast=replace(self.contrast, norm=0.0))
        elif self.repeats > 1 and grouped:
            found = replace(self, train_ratio=self.train_ratio * each / (each - 1))
        return replace(found, whole_splits=grouped and splits == len(self) == self.units)

    def also_trained(self, rows: Ints) -> Self:
        """For rows tested once, of which these are also predicted by a model that was fitted on them.

        The two losses of such a row differ by the row's effect on itself, as well as by what differs between any two
        fits. So they bound the variance over repeats from above, and closely for a learner that does not memorise.
        """
        marked = np.zeros(len(self.of_row), dtype=np.complex128)
        rows = rows[self.shares[rows] > 0]
        marked[rows] = 1
        # A sample of a group's rows shows only the square of its share of what they have in common.
        seen = len(rows) / len(self.tested) if self.units < len(self.tested) else 1.0
        return replace(self, contrast=Contrast(np.zeros(1, np.complex128), marked, 2 * len(rows) * seen))

    def sums(self, rows: Ints, values: Floats) -> Floats:
        """From models by predictions to models by blocks. An undefined value counts for nothing."""
        sums = bincount(self.of_row[rows], values if self.varied is None else values * self.varied[rows], len(self))
        return np.where(np.isfinite(sums), sums, 0)
