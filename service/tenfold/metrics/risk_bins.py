"""The positive class's probabilities in narrow bins of their odds: all that a smooth function of them needs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from tenfold.arrays import Bools, Floats
from tenfold.metrics.compiled import kernel, reads, writes
from tenfold.metrics.sample import Rows, Sample, once
from tenfold.metrics.score_metrics import EPSILON

_SHIFT = 46
"""A bin is the exponent and the next six bits of the odds, so it spans at most 1/64 in log odds."""
_FIRST, _LAST = (np.array([EPSILON, 1 / EPSILON]).view(np.int64) >> _SHIFT).tolist()
BINS = _LAST - _FIRST + 1
_EDGES = (np.arange(_FIRST, _LAST + 2) << _SHIFT).view(np.float64)
_TIED = 1e-9
_EITHER_SIDE = np.array([-1.0, 1.0])


@dataclass(frozen=True)
class RiskBins:
    """A cell is twice a bin's number, plus 1 for its positive rows."""

    cell_of_row: NDArray[np.uint16]
    cells: NDArray[np.int64]
    """Those that hold any weight, in rising order."""
    weights: Floats
    probabilities: Floats
    """For each of those cells, two points with the mean and variance of its odds, as in Gaussian quadrature."""


@once
def is_positive(rows: Rows) -> Bools:
    positive: Bools = rows.truth == rows.focus
    return positive


@once
def risk_bins(sample: Sample) -> RiskBins:
    """For one set of rows. Probabilities are clipped at machine epsilon, as for the log loss."""
    rows = sample.rows
    cell_of_row, moments = np.empty(len(rows), np.uint16), np.zeros((2 * BINS, 3))
    _accumulate(rows.score(rows.focus), is_positive(rows), row_weights(sample), cell_of_row, moments)
    cells = np.flatnonzero(moments[:, 0] > 0)
    weights, sums, squares = moments[cells].T
    mean = sums / weights
    variance = squares / weights - mean**2
    places = mean[:, None] + np.sqrt(np.where(variance > _TIED, variance, 0))[:, None] * _EITHER_SIDE
    low, high = _EDGES[cells >> 1, None], _EDGES[(cells >> 1) + 1, None]
    odds = low + places * (high - low)
    return RiskBins(cell_of_row, cells, weights, odds / (1 + odds))


@once
def row_weights(sample: Sample) -> Floats:
    return np.broadcast_to(1.0, len(sample.rows)) if sample.weights is None else sample.weights


@kernel(reads(np.float64, 1, "A"), reads(np.bool_), reads(np.float64, 1, "A"), writes(np.uint16), writes(np.float64, 2))
def _accumulate(
    probabilities: Floats, positive: Bools, weights: Floats, cells: NDArray[np.uint16], moments: Floats
) -> None:
    for row in range(len(probabilities)):
        odds = probabilities[row] / max(1 - probabilities[row], EPSILON)
        bits = np.float64(odds if odds > EPSILON else EPSILON).view(np.int64)
        cell = np.uint64(2 * (min(bits >> _SHIFT, _LAST) - _FIRST) + positive[row])
        within = (bits & ((1 << _SHIFT) - 1)) * 0.5**_SHIFT
        cells[row] = cell
        moments[cell, 0] += weights[row]
        moments[cell, 1] += weights[row] * within
        moments[cell, 2] += weights[row] * within * within
