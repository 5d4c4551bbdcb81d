"""Imputation, target encoding and one-hot coding, fitted on the training rows alone.

The columns are those of a scikit-learn ColumnTransformer: the numbers, through SimpleImputer; the categories that go
through TargetEncoder; then the others, through OneHotEncoder(handle_unknown="ignore"), where missing is the last level.
A learner that takes categories gets their codes instead, with the numbers, in the table's order.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tenfold.arrays import Bools, Floats, Ints
from tenfold.learners import load
from tenfold.learners.coding import Coding
from tenfold.metrics.compiled import kernel, reads, writes
from tenfold.resampling.validation import cross_fitting_folds
from tenfold.tables.dataset import Dataset, Feature

_MISSING = np.inf
"""The level of a missing cell. No cell holds it, since tables with infinite numbers are refused."""


@dataclass(frozen=True)
class Encoding:
    """Columns are known by their positions in the dataset."""

    copied: Ints
    """The columns that stay one column each, of those that have a value in training."""
    fills: Floats
    """What stands in for a missing cell in each of them. It may be NaN."""
    levels: list[tuple[int, float]]
    """The source and the level of each indicator column."""

    @classmethod
    def fit(cls, X: Floats, rows: Ints, columns: Ints, categorical: Bools, missing: Bools, coding: Coding) -> Self:
        """`categorical` and `missing` describe each of the dataset's columns."""
        spread, impute = categorical[columns] & coding.one_hot, coding.impute
        fills, empty, levels = np.full(X.shape[1], np.nan), np.zeros(X.shape[1], dtype=bool), []
        for column in columns[missing[columns] & ~spread].tolist():
            cells = X[:, column][rows]
            known = cells[~np.isnan(cells)]
            empty[column] = not len(known)
            if impute and len(known) and not categorical[column]:
                fills[column] = known.mean() if impute.strategy == "mean" else np.median(known)
                levels += [(column, _MISSING)] * (impute.add_indicator and len(known) < len(cells))
        for column in columns[spread].tolist():
            cells = X[:, column][rows]
            known = cells[~np.isnan(cells)]
            levels += [(column, level) for level in np.flatnonzero(np.bincount(known.astype(np.int64))).tolist()]
            levels += [(column, _MISSING)] * (len(known) < len(cells))
        copied = columns[~spread & ~empty[columns]]
        return cls(copied, fills[copied], levels)

    def transform(self, X: Floats, rows: Ints, encoded: Floats) -> Floats:
        """`encoded` holds the rows' target encodings, which go between the copied and the indicator columns."""
        owners, levels = np.array(self.levels, dtype=np.float64).reshape(-1, 2).T.copy()
        start, stop = len(self.copied), len(self.copied) + encoded.shape[1]
        coded = np.empty((len(rows), stop + len(levels)))
        _code(X, rows, self.copied, self.fills, owners.astype(np.int64), levels, coded)
        coded[:, start:stop] = encoded
        return coded

    def names(self, features: Sequence[Feature], encoded: Sequence[str]) -> list[str]:
        def level_name(feature: Feature, level: float) -> str:
            return f"{feature.name}={'(missing)' if level == _MISSING else (feature.levels or ())[int(level)]}"

        indicators = (level_name(features[column], level) for column, level in self.levels)
        return [*(features[column].name for column in self.copied), *encoded, *indicators]


def target_encoded(data: Dataset, train: Ints, query: Ints, coding: Coding, seed: int) -> tuple[Floats, Floats]:
    """The targeted columns of both sets of rows. A training row's encoding comes from the other folds alone."""
    if not coding.targeted:
        return np.empty((len(train), 0)), np.empty((len(query), 0))
    y, step = data.y[train], coding.target_encode
    folds = cross_fitting_folds(train if data.units is None else data.units[train], step.cv, seed)
    kind = "multiclass" if data.classes and np.count_nonzero(np.bincount(y)) > 2 else "continuous"
    encoder: Any = load(step.transformer)(target_type=kind, smooth=step.smooth, cv=folds)

    def codes(rows: Ints) -> Ints:
        return np.nan_to_num(data.X[rows[:, None], coding.targeted], nan=-1).astype(np.int64)

    trained = encoder.fit_transform(levels := codes(train), y)
    queried = encoder.transform(codes(query)) if len(query) else trained[:0]
    idle = np.repeat(_each_level_in_one_fold(levels, folds), trained.shape[1] // len(coding.targeted))
    trained[:, idle] = queried[:, idle] = 0
    return trained, queried


def _each_level_in_one_fold(levels: Ints, folds: list[tuple[Ints, Ints]]) -> Bools:
    """Such a column is encoded by the other folds' means alone, which fall as a row's own target rises.

    A model would learn that slope, and apply it to the real encodings of the rows that it predicts.
    """
    fold_of_row, fold_of_level = np.empty(len(levels), np.int8), np.empty(levels.max() + 2, np.int8)
    for fold, (_, rows) in enumerate(folds):
        fold_of_row[rows] = fold
    found = np.empty(levels.shape[1], dtype=bool)
    for place, column in enumerate(levels.T):
        fold_of_level[column] = fold_of_row
        found[place] = np.array_equal(fold_of_level[column], fold_of_row)
    return found


@kernel(
    reads(np.float64, 2, "A"),
    reads(np.int64, 1, "A"),
    *[reads(np.int64), reads(np.float64)] * 2,
    writes(np.float64, 2),
)
def _code(X: Floats, rows: Ints, copied: Ints, fills: Floats, owners: Ints, levels: Floats, coded: Floats) -> None:
    """The first columns are their sources, filled. Each of the last is whether its owner has its level."""
    first_level = coded.shape[1] - len(levels)
    for place in range(len(rows)):
        row, out = X[rows[place]], coded[place]
        for column in range(len(copied)):
            value = row[copied[column]]
            out[column] = fills[column] if np.isnan(value) else value
        for level in range(len(levels)):
            value = row[owners[level]]
            out[first_level + level] = (_MISSING if np.isnan(value) else value) == levels[level]
