"""Least squares and ridge: one eigendecomposition for every penalty, and every fold by downdating the Gram matrix."""

from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tenfold.arrays import Bools, Floats, Ints
from tenfold.learners.learner import Answer, FoldAnswers, Query, Targets, Training

_FULL_RANK = 1e-11
"""The least ratio of extreme eigenvalues. LinearRegression drops a direction at 1e-12."""
_WELL_CONDITIONED = 1e-6
"""The same once the columns are scaled alike, which is what limits the accuracy."""


def path(training: Training, query: Query, penalties: Floats, intercept: bool) -> list[Answer | None]:
    X, y = training.X, training.y
    if not _pays(X, penalties, len(penalties) - 1):
        return [None] * len(penalties)
    offset, mean = (X.mean(axis=0), y.mean()) if intercept else (0.0, 0.0)
    X, rows = X - offset, query.X - offset
    if _is_tall(X):
        gram, moment = X.T @ X, X.T @ (y - mean)
        weights, exact = _solve(gram, moment, penalties)
        if not exact.any() and not penalties.any():
            weights, exact = _solve(_completed(gram, X, rows), moment, penalties)
    else:
        weights, exact = _solve(_kernel(X, intercept), y - mean, penalties)
        weights = weights @ X
    values = weights @ rows.T + mean
    return [Answer(row) if certain else None for row, certain in zip(values, exact, strict=True)]


def folds(X: Floats, y: Targets, tested: Ints, bounds: Ints, penalties: Floats, intercept: bool) -> FoldAnswers | None:
    one_row_each = bool((np.diff(bounds) == 1).all())
    if not (one_row_each or _pays(X, penalties, len(penalties))):
        return None
    offset, mean = (X.mean(axis=0), y.mean()) if intercept else (0.0, 0.0)
    Z = X - offset
    gram = Z.T @ Z if _is_tall(Z) else _kernel(Z, intercept)
    usable = _solve(gram, gram[0], penalties)[1]
    if one_row_each or not _is_tall(Z) or not usable.all():
        Z, smallest = _independent(Z)
        gram = Z.T @ Z
        # LinearRegression works from singular values too, and so copes with dependent columns.
        usable = (usable & (penalties >= smallest)) | (penalties == 0)
    if not Z.size:
        return None
    if one_row_each:
        values, exact = _leave_one_out(Z, gram.diagonal(), y - mean, tested, penalties, intercept)
        return FoldAnswers(values + mean, exact & usable[:, None])

    def solve(fold: FoldSums) -> tuple[Floats, Bools]:
        weights, solved = _solve(fold.gram, fold.moment, penalties)
        # Where the test rows hold nearly all of a column, the subtraction leaves mostly rounding error.
        return weights, solved & usable & (penalties > (0.05 * gram.diagonal() - fold.gram.diagonal()).max())

    return downdated(Z, gram, y, tested, bounds, intercept, solve)


def _pays(X: Floats, penalties: Floats, spared: int) -> bool:
    """Whether eigenvectors cost less than the `spared` Gram matrices and Ridge's Cholesky solves."""
    short, long = sorted(X.shape)
    return bool(short <= 100 or not penalties.all() or spared * long + len(penalties) * short / 3 > 10 * short)


def _is_tall(X: Floats) -> bool:
    return bool(X.shape[1] < len(X))


def _kernel(X: Floats, centred: bool) -> Floats:
    """Centring leaves the constant vector a zero eigenvalue. Nothing lies along it, so it is given another."""
    kernel = X @ X.T
    return np.asarray(kernel + centred * kernel.trace() / kernel.size)


def _completed(gram: Floats, X: Floats, rows: Floats) -> Floats:
    """A singular `gram`, such as one-hot columns give, with an eigenvalue for each direction that no row has.

    That gives the minimum-norm solution. Where the rows do reach into those directions it stays singular.
    """
    eigenvalues, vectors = np.linalg.eigh(gram)
    null = eigenvalues <= 1e-14 * eigenvalues[-1]
    absent = vectors[:, null]
    if null.all() or np.square(X @ absent).sum() > 1e-22 * eigenvalues[-1]:
        return gram
    if (np.abs(rows @ absent).sum(axis=1) > 1e-7 * np.abs(rows) @ np.abs(absent).sum(axis=1)).any():
        return gram
    return np.asarray(gram + eigenvalues[~null][0] * absent @ absent.T)


def _independent(Z: Floats) -> tuple[Floats, float]:
    """The rows in orthogonal columns, less the directions that none has; and the least penalty that ignores those."""
    basis, values, _ = np.linalg.svd(Z, full_matrices=False)
    kept = values > 1e-13 * values[0]
    return basis[:, kept] * values[kept], 1e12 * float(values[~kept].max(initial=0)) ** 2


def _leave_one_out(
    Z: Floats, squares: Floats, y: Floats, tested: Ints, penalties: Floats, intercept: bool
) -> tuple[Floats, Bools]:
    """PRESS residuals: a row's residual when it is left out is its own residual over one minus its leverage."""
    inverse, rows = 1 / (squares + penalties[:, None]), Z[tested].T
    slack = 1 - intercept / len(y) - inverse @ rows**2
    residuals = y[tested] - (inverse * (y @ Z)) @ rows
    spread = (inverse.min(axis=1) / inverse.max(axis=1))[:, None]
    exact = (slack > _WELL_CONDITIONED) & (slack * spread > _FULL_RANK)
    return y[tested] - residuals / np.where(exact, slack, 1), exact


class FoldSums(NamedTuple):
    """Of one fold's training rows, centred on them."""

    gram: Floats
    moment: Floats
    """Xᵀy."""
    mean: float
    """Of y, before the centring."""
    left_out: Ints


def downdated(
    Z: Floats,
    gram: Floats,
    y: Targets,
    tested: Ints,
    bounds: Ints,
    intercept: bool,
    solve: Callable[[FoldSums], tuple[Floats, Bools]],
) -> FoldAnswers:
    """Downdating: a fold's training sums are those of all rows less those of its test rows.

    `solve` gives each candidate's coefficients, and whether they are accurate.
    """
    level = y.mean() * intercept
    centred = np.asarray(y - level, dtype=np.float64)
    (moment, total), y_total = np.stack([centred, np.ones(len(y))]) @ Z, centred.sum()
    values, exact = [], []
    for start, stop in pairwise(bounds):
        left_out, count = tested[start:stop], len(y) - (stop - start)
        rows, targets = Z.take(left_out, axis=0), centred[left_out]
        offset, mean = intercept * (total - rows.sum(axis=0)) / count, intercept * (y_total - targets.sum()) / count
        left = gram - rows.T @ rows - count * np.outer(offset, offset)
        weights, solved = solve(FoldSums(left, moment - targets @ rows - count * mean * offset, mean + level, left_out))
        values.append(weights @ (rows - offset).T + mean + level)
        exact.append(solved)
    return FoldAnswers(
        np.hstack(values), np.column_stack(exact), lambda places: weights @ (Z[places] - offset).T + mean + level
    )


def _solve(gram: Floats, moment: Floats, penalties: Floats) -> tuple[Floats, Bools]:
    """The solution of (gram + penalty·I)·w = moment for each penalty, and whether it is accurate."""
    if not np.isfinite(gram).all():
        return np.zeros((len(penalties), len(gram))), np.zeros(len(penalties), dtype=bool)
    eigenvalues, vectors = np.linalg.eigh(gram)
    shifted = eigenvalues + penalties[:, None]
    exact = shifted[:, 0] > _FULL_RANK * shifted[:, -1]
    doubtful = np.flatnonzero(exact & (shifted[:, 0] <= _WELL_CONDITIONED * shifted[:, -1]))
    for index in doubtful[np.argsort(penalties[doubtful])]:
        if _well_conditioned_when_scaled(gram + penalties[index] * np.eye(len(gram))):
            break
        exact[index] = False
    shifted[~exact] = np.inf
    weights = (moment @ vectors / shifted) @ vectors.T
    # Eigenvectors blur columns of very different scales. Iterative refinement recovers the digits.
    for _ in range(2 if len(doubtful) else 0):
        weights += ((moment - weights @ gram - penalties[:, None] * weights) @ vectors / shifted) @ vectors.T
    return weights, exact


def _well_conditioned_when_scaled(matrix: Floats) -> bool:
    scale = np.sqrt(matrix.diagonal())
    eigenvalues = np.linalg.eigvalsh(matrix / np.outer(scale, scale))
    return bool(eigenvalues[0] > _WELL_CONDITIONED * eigenvalues[-1])
