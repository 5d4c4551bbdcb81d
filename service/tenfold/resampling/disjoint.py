"""Training sets that share no row and no group, and so are independent samples of the population."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from tenfold.arrays import Bools, Ints, generator
from tenfold.resampling.splits import Split
from tenfold.resampling.units import Units


@lru_cache(maxsize=1)
def _folds(units: int, folds: int, seed: int, repeat: int) -> Ints:
    return generator(seed, "test folds", repeat).permutation(units) % folds


@dataclass(frozen=True)
class DisjointSamples:
    """Each round tests one fold and deals `samples` training sets of `size` units out of the other folds.

    The folds take turns, so that every row is tested equally often. Designs with the same seed test the same rows in
    each round and deal from the same shuffle, so that sizes are compared on common random numbers.
    """

    units: Units
    size: int
    samples: int
    folds: int
    seed: int

    @property
    def train_rows(self) -> int:
        return round(self.size * len(self.units.of_row) / self.units.count)

    def _in_fold(self, round_: int) -> Bools:
        repeat, fold = divmod(round_, self.folds)
        return np.equal(_folds(self.units.count, self.folds, self.seed, repeat), fold)

    def tested(self, round_: int) -> Ints:
        return np.flatnonzero(self._in_fold(round_)[self.units.of_row])

    def splits(self, round_: int) -> list[Split]:
        pool = generator(self.seed, "disjoint samples", round_).permutation(np.flatnonzero(~self._in_fold(round_)))
        sample_of = np.full(self.units.count, -1)
        for sample, share in enumerate(np.array_split(pool, self.samples)):
            sample_of[share[: self.size]] = sample
        of_row, test = sample_of[self.units.of_row], self.tested(round_)
        return [
            Split(np.flatnonzero(of_row == sample), test, round_ * self.samples + sample)
            for sample in range(self.samples)
        ]
