"""The linear algebra of a design matrix: its rank, and the effective parameters of penalised fits."""

from typing import Any

import numpy as np

from tenfold.arrays import Floats
from tenfold.learners.learner import Training
from tenfold.learners.parameters import load

DEPENDENT = 1e-11
"""A singular value below this share of the largest is rounding error."""


def centre(X: Floats, intercept: bool) -> Floats:
    """What to subtract from each column. It leaves a constant column exactly zero."""
    if not intercept:
        return np.zeros(X.shape[1])
    return np.asarray(X[0] + (X - X[0]).mean(axis=0))


def _whitening(X: Floats, intercept: bool) -> tuple[Floats, Floats]:
    """PCA whitening: the offset and the matrix that turn the columns into independent ones of unit variance."""
    offset = centre(X, intercept)
    # R has the columns' norms and singular values, and far fewer rows where the table is tall.
    R = np.linalg.qr(X - offset, mode="r") if len(X) > X.shape[1] else X - offset
    scale = np.linalg.norm(R, axis=0)
    scale[scale == 0] = 1
    _, values, directions = np.linalg.svd(R / scale, full_matrices=False)
    kept = values > DEPENDENT * values.max(initial=0)
    return offset, directions[kept].T / scale[:, None] * (np.sqrt(len(X)) / values[kept])


def rank(X: Floats, intercept: bool) -> int:
    """Numerical rank: the independent columns, whatever their units, the intercept included."""
    return int(_whitening(X, intercept)[1].shape[1]) + intercept


def fit_orthonormal(estimator: Any, training: Training, intercept: bool) -> Any:
    """Fit an unpenalised linear model on an orthonormal basis: the same model, but perfectly conditioned."""
    offset, matrix = _whitening(training.X, intercept)
    if not matrix.size:
        matrix = np.zeros((len(offset), 1))
    basis = load("sklearn.preprocessing:FunctionTransformer")(lambda X: (X - offset) @ matrix)
    return load("sklearn.pipeline:make_pipeline")(basis, estimator).fit(training.X, training.y)


def ridge_trace(X: Floats, penalty: float, intercept: bool) -> float:
    """The trace of ridge regression's hat matrix."""
    if penalty == 0:
        return rank(X, intercept)
    squares = np.linalg.svd(X - centre(X, intercept), compute_uv=False) ** 2
    return float((squares / (squares + penalty)).sum()) + intercept


def logistic_trace(X: Floats, probabilities: Floats, penalty: float, intercept: bool) -> float:
    """trace((H + penalty)⁻¹ H), with H the Hessian of the log-likelihood and the intercepts unpenalised."""
    basis, values, _ = np.linalg.svd(X - centre(X, intercept), full_matrices=False)
    Z = np.column_stack([basis * values, np.ones((len(X), int(intercept)))])
    # Two classes share one vector of coefficients; more have one each.
    P = probabilities[:, 1:] if probabilities.shape[1] == 2 else probabilities
    classes = range(P.shape[1])
    hessian = np.block([[(Z.T * (P[:, a] * ((a == b) - P[:, b]))) @ Z for b in classes] for a in classes])
    penalised = hessian + np.diag(np.tile(np.r_[np.full(len(values), penalty), np.zeros(int(intercept))], len(classes)))
    scale = np.sqrt(np.outer(penalised.diagonal(), penalised.diagonal()))
    return float((np.linalg.pinv(penalised / scale, DEPENDENT, hermitian=True) * (hessian / scale)).sum())
