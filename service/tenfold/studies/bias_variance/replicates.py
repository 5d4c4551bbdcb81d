"""The noise of a dataset in which the same inputs were observed more than once."""

import numpy as np

from tenfold.arrays import Floats, Ints
from tenfold.inference.decomposition import Loss
from tenfold.resampling import Units
from tenfold.tables.dataset import Dataset

LEAST_SHARE, LEAST_ROWS = 0.5, 20


def replicate_noise(data: Dataset, units: Units, loss: Loss) -> Floats | None:
    """Half of each row's mean loss against other units' rows with the same inputs; NaN where it has none.

    None where too few rows are replicated to speak for the rest, or where the replicates look like copied records.
    """
    if loss.name == "log":
        return None
    cells = _cells(data.X)
    own = np.unique(cells * units.count + units.of_row, return_inverse=True)[1]
    others = np.bincount(cells)[cells] - np.bincount(own)[own]
    replicated = others > 0
    if replicated.sum() < max(LEAST_ROWS, LEAST_SHARE * len(data)):
        return None
    if data.classes is None:
        # Measured from a row of its own cell, so that equal targets give exactly zero.
        y = np.asarray(data.y - data.y[np.unique(cells, return_index=True)[1]][cells], dtype=float)
        distances = _distances(y, cells) - _distances(y, own)
    else:
        distances = 2 * (others - _same_class(data, cells) + _same_class(data, own)).astype(float)
    if not distances.any():
        return None
    noise = loss.scale(len(data.classes or ())) * distances / (2 * np.maximum(others, 1))
    return np.where(replicated, noise, np.nan)


def _cells(X: Floats) -> Ints:
    """A number for each row that rows with equal inputs share. It stops reading columns once most rows are alone."""
    cells = np.zeros(len(X), dtype=np.int64)
    for column in X.T:
        values = np.unique(column, return_inverse=True)[1]
        _, cells, sizes = np.unique(cells * len(X) + values, return_inverse=True, return_counts=True)
        if (sizes == 1).sum() > (1 - LEAST_SHARE) * len(X):
            break
    return cells


def _distances(y: Floats, cells: Ints) -> Floats:
    """Each row's sum of squared distances to the rows of its cell."""
    count, total, squares = (np.bincount(cells, weights)[cells] for weights in (None, y, y * y))
    distances: Floats = count * y * y - 2 * y * total + squares
    return distances


def _same_class(data: Dataset, cells: Ints) -> Ints:
    _, places, counts = np.unique(cells * len(data.classes or ()) + data.y, return_inverse=True, return_counts=True)
    return counts[places]
