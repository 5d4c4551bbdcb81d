"""Imputation and one-hot coding, fitted on the training rows alone.

The columns are those of a scikit-learn ColumnTransformer: first the numbers, through SimpleImputer(), then the
categories, through SimpleImputer(strategy="most_frequent") and OneHotEncoder(handle_unknown="ignore").
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from tenfold.arrays import Bools, Floats, Ints
from tenfold.metrics.compiled import kernel, reads, writes


@dataclass(frozen=True)
class Encoding:
    """Columns are known by their positions in the dataset."""

    numbers: Ints
    """The numeric columns that have a value in training."""
    levels: dict[int, Ints]
    """The levels that each categorical column has in training."""
    fills: Floats
    """For each of the dataset's columns, what stands in for a missing cell."""

    @classmethod
    def fit(cls, X: Floats, rows: Ints, columns: Ints, categorical: Bools, missing: Bools) -> Self:
        """`categorical` and `missing` describe each of the dataset's columns."""
        numbers, fills, levels = columns[~categorical[columns]], np.zeros(X.shape[1]), {}
        gappy = numbers[missing[numbers]]
        cells = X[rows[:, None], gappy]
        counts = len(rows) - np.isnan(cells).sum(axis=0)
        fills[gappy] = np.nansum(cells, axis=0) / np.where(counts, counts, np.nan)
        for column in columns[categorical[columns]].tolist():
            codes = X[:, column][rows]
            if len(counts := np.bincount(codes[~np.isnan(codes)].astype(np.int64))):
                levels[column], fills[column] = np.flatnonzero(counts), counts.argmax()
        return cls(numbers[~np.isnan(fills[numbers])], levels, fills)

    def transform(self, X: Floats, rows: Ints) -> Floats:
        owners = [np.full(len(levels), column) for column, levels in self.levels.items()]
        sources = np.concatenate([self.numbers, *owners])
        levels = np.concatenate([[], *self.levels.values()]).astype(np.float64)
        coded = np.empty((len(rows), len(sources)))
        _code(X, rows, sources, self.fills[sources], levels, coded)
        return coded


@kernel(
    reads(np.float64, 2, "A"), reads(np.int64, 1, "A"), reads(np.int64), *[reads(np.float64)] * 2, writes(np.float64, 2)
)
def _code(X: Floats, rows: Ints, sources: Ints, fills: Floats, levels: Floats, coded: Floats) -> None:
    """Each coded column is its source, filled; and each of the last ones is whether that is its level."""
    numbers = len(sources) - len(levels)
    for place in range(len(rows)):
        row, out = X[rows[place]], coded[place]
        for column in range(len(sources)):
            value = row[sources[column]]
            out[column] = fills[column] if np.isnan(value) else value
        for level in range(len(levels)):
            out[numbers + level] = out[numbers + level] == levels[level]
