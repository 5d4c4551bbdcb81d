"""Cross-validation: every row is tested once in each repeat."""

from typing import Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from tenfold.arrays import Floats, Ints, generator
from tenfold.resampling.method import Method
from tenfold.resampling.splits import Folds
from tenfold.resampling.units import Units
from tenfold.tables import Values
from tenfold.tables.dataset import Dataset

MOST_TESTED = 30_000_000
"""Repeats times rows. Every repeat's order of the rows is held at once."""


class KFold(Method):
    """Shuffled k-fold cross-validation."""

    method: Literal["kfold"] = "kfold"
    k: int = Field(default=10, ge=2)
    """The number of folds."""
    repeats: int = Field(default=1, ge=1, le=1000)
    """How often it is done, each time with another shuffle."""
    stratify: bool = True
    """Whether each fold keeps the class shares."""

    def _split(self, data: Dataset, seed: int) -> Folds:
        units = Units.of(data, self.stratify)
        if self.k > units.count:
            remedy = "there is only one" if units.count < 2 else f"there are {units.count}. Lower `k`"
            raise self._refusal("k", f"{self.k} folds need {self.k} {units.noun}, and {remedy}.")
        if self.repeats > (most := max(3, MOST_TESTED // len(data))):
            raise self._refusal(
                "repeats", f"{self.repeats} repeats of {len(data):,} rows are too many to hold. Give at most {most}."
            )
        folds = np.empty((self.repeats, units.count), dtype=np.min_scalar_type(self.k))
        for repeat in range(self.repeats):
            folds[repeat] = dealt(units.shuffled(generator(seed, "kfold", repeat)), self.k)
        return _folds(folds[:, units.of_row])


class LeaveOneOut(Method):
    """Tests each row, or each group, on its own."""

    method: Literal["loo"] = "loo"

    def _split(self, data: Dataset, seed: int) -> Folds:
        units = Units.of(data)
        if units.count < 2:
            raise self._refusal("method", f"Leave-one-out needs 2 {units.noun}, and there is {units.count}.")
        return _folds(units.of_row[None])


class Predefined(Method):
    """Cross-validation on the caller's own folds."""

    method: Literal["predefined"] = "predefined"
    folds: Values
    """Each row's fold, or the column that holds it."""
    row_fields = ("folds",)

    def _split(self, data: Dataset, seed: int) -> Folds:
        names, folds = np.unique(self._column(data, "folds"), return_inverse=True)
        if len(names) < 2:
            raise self._refusal(
                "folds", "Every row is in the same fold, which leaves none to train on. Give 2 or more."
            )
        self._refuse_divided_groups(data, folds, "folds")
        return _folds(folds[None])


def dealt(order: Ints, k: int) -> Ints:
    """Each unit's fold, when they are dealt out in this order."""
    folds = np.empty(len(order), dtype=np.int64)
    folds[order] = np.arange(len(order)) % k
    return folds


def dealt_copies(copies: Floats, k: int, rng: np.random.Generator) -> Floats:
    """Folds by rows: how many of each row's copies fall in each fold."""
    return rng.multinomial(copies.astype(np.int64), np.full(k, 1 / k)).T.astype(np.float64)


def _folds(assignments: NDArray[np.integer]) -> Folds:
    """Splits from each row's fold in each repeat. Folds are numbered from 0, and none is empty."""
    sizes = np.concatenate([np.bincount(folds) for folds in assignments])
    narrow = assignments.astype(np.min_scalar_type(len(sizes)))  # NumPy sorts short integers in linear time.
    tested = np.argsort(narrow, axis=1, kind="stable").ravel()
    return Folds(assignments.shape[1], tested, np.concatenate([[0], np.cumsum(sizes)]))
