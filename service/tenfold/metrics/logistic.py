"""Unpenalised logistic regression on a few columns."""

import math

import numpy as np

from tenfold.arrays import Floats
from tenfold.metrics.compiled import kernel, reads, writes

_MOST_STEPS = 2_000
_CONVERGED = 1e-7
"""A change in every log odds this small leaves an error of about its square."""


def fit_logistic(columns: Floats, offset: Floats, positives: Floats, totals: Floats) -> Floats:
    """The coefficients in logit P = offset + columns · coefficients; NaN where the likelihood has no maximum.

    Each row stands for `totals` cases, of which `positives` are positive.
    """
    count = columns.shape[1]
    coefficients = np.zeros(count)
    converged = _newton(columns, offset.copy(), positives, totals, coefficients, np.empty((count, count + 1)))
    return coefficients if converged else coefficients * np.nan


@kernel(
    reads(np.float64, 2, "A"),
    writes(np.float64),
    reads(np.float64, 1, "A"),
    reads(np.float64, 1, "A"),
    writes(np.float64),
    writes(np.float64, 2),
    passes=3,
)
def _newton(
    columns: Floats, logits: Floats, positives: Floats, totals: Floats, coefficients: Floats, system: Floats
) -> bool:
    """Newton's method, damped by ln(1 + δ)/δ where a log odds would change by δ, so that the likelihood always rises.

    The damping is that for generalised self-concordant functions (Sun and Tran-Dinh).
    """
    rows, count = columns.shape
    for _ in range(_MOST_STEPS):
        system.fill(0.0)
        for row in range(rows):
            odds = math.exp(-abs(logits[row]))
            larger = 1 / (1 + odds)
            residual = positives[row] - totals[row] * odds * larger
            if logits[row] > 0:
                residual = positives[row] - totals[row] + totals[row] * odds * larger
            variance = totals[row] * odds * larger * larger
            for left in range(count):
                system[left, count] += residual * columns[row, left]
                for right in range(count):
                    system[left, right] += variance * columns[row, left] * columns[row, right]
        for pivot in range(count):  # Gauss-Jordan elimination leaves the step in the last column.
            if not system[pivot, pivot] > 0:
                return False
            for right in range(count, pivot - 1, -1):
                system[pivot, right] /= system[pivot, pivot]
                for left in range(count):
                    if left != pivot:
                        system[left, right] -= system[left, pivot] * system[pivot, right]
        largest = 0.0
        for row in range(rows):
            change = 0.0
            for left in range(count):
                change += columns[row, left] * system[left, count]
            largest = max(largest, abs(change))
        damping = math.log1p(largest) / largest if largest > 0 else 1.0
        for left in range(count):
            step = damping * system[left, count]
            coefficients[left] += step
            for row in range(rows):
                logits[row] += step * columns[row, left]
        if largest < _CONVERGED:
            return True
    return False
