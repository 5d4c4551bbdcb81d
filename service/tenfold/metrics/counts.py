"""The summary of a confusion matrix that its metrics are written over."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tenfold.arrays import Bools, Floats, Ints
from tenfold.metrics.sample import Rows, Sample, bincount, look_up, once

STEP = 1e-30


class Counts:
    """For each class: its rows predicted right, its rows predicted wrong, and other rows wrongly given to it."""

    def __init__(self, table: NDArray[Any], positive: int | None, beta: float) -> None:
        self.table, self.positive, self.beta = table, positive, beta
        self.hits, self.misses, self.alarms = table[..., 0, :], table[..., 1, :], table[..., 2, :]
        self.actual, self.predicted = self.hits + self.misses, self.hits + self.alarms
        self.right, self.wrong = self.hits.sum(axis=-1), self.misses.sum(axis=-1)
        self.total = self.right + self.wrong
        if positive is not None:
            self.tp, self.fn, self.fp = (table[..., part, positive][()] for part in range(3))
            self.tn = self.rejections[..., positive][()]

    @property
    def rejections(self) -> Any:
        """For each class, the rows that neither belong to it nor were given to it."""
        if self.table.shape[-1] == 2:
            return self.hits[..., ::-1]
        rest = self.total[..., None] - self.actual - self.alarms
        rounding = 1e-14 * self.total.real[..., None]
        return rest - np.where(rest.real > rounding, 0, rest.real)

    @classmethod
    def of(cls, matrix: Floats, positive: int | None, beta: float) -> "Counts":
        """From true classes by predicted classes."""
        table = np.empty((*matrix.shape[:-2], 3, matrix.shape[-1]))
        errors = matrix * (1 - np.eye(matrix.shape[-1]))
        table[..., 0, :] = matrix.diagonal(axis1=-2, axis2=-1)
        table[..., 1, :], table[..., 2, :] = errors.sum(axis=-1), errors.sum(axis=-2)
        return cls(table, positive, beta)

    def like(self, table: NDArray[Any]) -> "Counts":
        return Counts(table, self.positive, self.beta)

    def against_the_rest(self) -> Floats:
        """For each class in turn, along a new last leading axis, the two-class matrix in which it comes second."""
        return np.stack((self.rejections, self.alarms, self.misses, self.hits), axis=-1).reshape(*self.hits.shape, 2, 2)

    def nudged(self) -> "Counts":
        """For the gradient by complex-step differentiation: a step on each count, along a new last leading axis."""
        size = self.table.shape[-1]
        return self.like(self.table[..., None, :, :] + (STEP * 1j) * np.eye(3 * size).reshape(-1, 3, size))

    def unrelated(self) -> "Counts":
        """The same margins, with predictions independent of the truth."""
        hits = self.actual * self.predicted / self.total[..., None]
        return self.like(np.stack([hits, self.actual - hits, self.predicted - hits], axis=-2))


def slopes(nudged_values: Any) -> Floats:
    """Gradient by complex-step differentiation, from a formula's values on `Counts.nudged()`."""
    return np.reshape(nudged_values.imag / STEP, (*nudged_values.shape[:-1], 3, -1))


@once
def wrong(rows: Rows) -> Bools:
    return np.not_equal(rows.truth, rows.predicted)


@once
def counts(sample: Sample) -> Counts:
    rows = sample.rows
    if rows.classes**2 <= len(rows):
        return Counts.of(confusion_matrix(sample), rows.positive, rows.options.beta)
    shift = rows.classes * wrong(rows)
    by_truth, by_prediction = (
        bincount(labels + shift, sample.weights, 2 * rows.classes) for labels in (rows.truth, rows.predicted)
    )
    table = np.concatenate([by_truth, by_prediction[..., rows.classes :]], axis=-1)
    return Counts(table.reshape(*table.shape[:-1], 3, rows.classes), rows.positive, rows.options.beta)


@once
def nudged_counts(sample: Sample) -> Counts:
    return counts(sample).nudged()


def of_rows(table: Floats, rows: Rows) -> Floats:
    """For each row, the sum of the entries of `table` for the counts that the row adds to."""
    missed = look_up(table[..., 1, :], rows.truth) + look_up(table[..., 2, :], rows.predicted)
    return np.where(wrong(rows), missed, look_up(table[..., 0, :], rows.truth))


@once
def cell_of_row(rows: Rows) -> Ints:
    return rows.truth * rows.classes + rows.predicted


@once
def confusion_matrix(sample: Sample) -> Floats:
    """True classes by predicted classes."""
    rows = sample.rows
    cells = bincount(cell_of_row(rows), sample.weights, rows.classes**2)
    return cells.reshape(*cells.shape[:-1], rows.classes, rows.classes)
