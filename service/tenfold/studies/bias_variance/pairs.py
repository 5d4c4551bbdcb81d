"""Training sets that share no row and no group, and so are independent samples of the population."""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tenfold.arrays import Bools, Floats, Ints, generator
from tenfold.errors import InputError
from tenfold.inference.decomposition import Loss, RowTerms, Sums, Truth
from tenfold.resampling import Split, Units
from tenfold.studies.sizes import TrainSize, in_rows

FOLDS = 10
LOG_SAMPLES = 8
"""Pairs give no unbiased terms for log loss. A jackknife over this many samples leaves little bias."""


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


def round_terms(loss: Loss, predicted: NDArray[Any], y: NDArray[Any], classes: int) -> RowTerms:
    """The terms at each tested row from one round's models, given as models by candidates by rows."""
    truth, sums = loss.observed(y, classes), loss.sums(predicted, classes)
    if sums.count == 1:
        return {"error": loss.terms(sums + sums, truth)["error"]}
    terms = loss.terms(sums, truth)
    if loss.name != "log":
        return {"error": terms["error"], "variance": terms["variance"]}
    singles = [loss.sums(model[None], classes) for model in predicted]
    variance, half = _jackknifed(loss, singles, truth), len(singles) // 2
    of_halves = (_jackknifed(loss, singles[:half], truth) + _jackknifed(loss, singles[half:], truth)) / 2
    return {"error": terms["error"], "variance": variance, "remaining": variance - of_halves}


def _jackknifed(loss: Loss, singles: list[Sums], truth: Truth) -> Floats:
    """The variance term without its bias of order 1/R."""
    total, count = sum(singles[1:], singles[0]), len(singles)
    fewer = np.mean([loss.terms(total - single, truth)["variance"] for single in singles], axis=0)
    variance: Floats = (count - 1) * loss.terms(total, truth)["variance"] - (count - 2) * fewer
    return variance


def designs_for(units: Units, sizes: TrainSize | None, loss: Loss, seed: int) -> list[DisjointSamples]:
    """One design for each training size, all on the same folds."""
    samples, rows = LOG_SAMPLES if loss.name == "log" else 2, len(units.of_row)
    least = 1 if units.count < rows else 2
    sets = f"{samples} disjoint training sets" + (", which log loss needs," if loss.name == "log" else "")
    usual, most = (units.count - math.ceil(units.count / FOLDS)) // samples, (units.count - 1) // samples
    if usual < least:
        raise InputError(
            f"{sets} and a test set cannot be cut from {units.count} {units.noun}. Send more {units.noun}.",
            "/groups" if least == 1 else "/dataset",
        )
    counts = [usual] if sizes is None else [round(size * units.count / rows) for size in in_rows(sizes, rows)]
    for count in counts:
        if not least <= count <= most:
            raise InputError(
                f"A train_size of {round(count * rows / units.count):,} cannot work: {sets} and a test set must come "
                f"from {units.count:,} {units.noun}. Use {math.ceil(least * rows / units.count):,} to "
                f"{most * rows // units.count:,} rows; `projected` gives the terms at full size.",
                "/train_size",
            )
    folds = max(min(FOLDS, units.count), math.ceil(units.count / (units.count - samples * max(counts))))
    return [DisjointSamples(units, count, samples, folds, seed) for count in counts]
