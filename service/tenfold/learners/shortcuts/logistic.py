"""Ridge-penalised logistic regression along a path of C, by Newton's method with warm starts.

The optimum is unique, so it is the model that scikit-learn's solvers approach. Each C starts from the last one's
solution, and a Hessian is kept for as long as it converges fast (the chord method). Newton's steps and the rule for
stopping, the Newton decrement, do not depend on the columns' units.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

import numpy as np

from tenfold.arrays import Floats
from tenfold.learners.learner import Training
from tenfold.learners.parameters import load
from tenfold.metrics.compiled import blocks

_DECREMENT = 1e-8
"""Twice the log-likelihood left to gain. The coefficients are then within 1e-4 standard errors, before a last step."""
_CONTRACTION = 0.02
"""A Hessian is computed again when a step leaves more than this share of the decrement."""
_MOST_STEPS = 200


@dataclass(frozen=True)
class LogisticModel:
    coefficients: Floats
    """Classes by columns."""
    intercepts: Floats

    def predict_proba(self, X: Floats) -> Floats:
        return _softmax(self.coefficients @ X.T + self.intercepts[:, None])[0].T


def _softmax(logits: Floats) -> tuple[Floats, Floats]:
    """Classes by rows: the probabilities, and each row's log of the normaliser."""
    largest = logits.max(axis=0)
    shares = np.exp(logits - largest)
    totals = shares.sum(axis=0)
    return shares / totals, largest + np.log(totals)


class _Likelihood:
    """The negative log-likelihood in Helmert contrasts of the classes, which remove the softmax's flat direction."""

    def __init__(self, training: Training, weights: Floats, intercept: bool) -> None:
        X, classes = training.X, training.classes or 2
        self.offset = X.mean(axis=0) * intercept
        self.Z = np.ones((len(X), X.shape[1] + intercept))
        np.subtract(X, self.offset, out=self.Z[:, : X.shape[1]])
        # Two classes share one vector of coefficients, as in scikit-learn.
        self.contrasts = np.array([[0.0], [1.0]]) if classes == 2 else load("scipy.linalg:helmert")(classes).T
        self.weights, self.observed = weights, self.contrasts.T.take(training.y.astype(np.int64), axis=1) * weights

    def at(self, point: Floats) -> tuple[float, Floats, Floats]:
        """The loss, its gradient and the probabilities."""
        scores = point.reshape(len(self.observed), -1) @ self.Z.T
        probabilities, normalisers = _softmax(np.dot(self.contrasts, scores))
        residuals = self.contrasts.T @ probabilities * self.weights - self.observed
        loss = normalisers @ self.weights - np.vdot(scores, self.observed)
        return float(loss), (residuals @ self.Z).ravel(), probabilities

    def hessian(self, probabilities: Floats) -> Floats:
        count, width, means = len(self.observed), self.Z.shape[1], self.contrasts.T @ probabilities
        hessian = np.zeros((count, width, count, width))
        for a, b in combinations_with_replacement(range(count), 2):
            curvature = (self.contrasts[:, a] * self.contrasts[:, b]) @ probabilities - means[a] * means[b]
            curvature *= self.weights
            for rows in blocks(len(self.Z), min(width, 64)):
                if a == b:  # A matrix times its own transpose takes half the work.
                    scaled = self.Z[rows] * np.sqrt(curvature[rows, None].clip(0))
                    hessian[a, :, b] += scaled.T @ scaled
                else:
                    hessian[a, :, b] += (self.Z[rows] * curvature[rows, None]).T @ self.Z[rows]
            hessian[b, :, a] = hessian[a, :, b].T
        return hessian.reshape(count * width, -1)

    def model(self, point: Floats) -> LogisticModel:
        every, columns = self.contrasts @ point.reshape(len(self.observed), -1), len(self.offset)
        return LogisticModel(every[:, :columns], every[:, columns:].sum(axis=1) - every[:, :columns] @ self.offset)


def path(training: Training, strengths: Sequence[float], weights: Floats, intercept: bool) -> Iterator[LogisticModel]:
    """The model for each of the rising values of C. It ends early at one for which Newton's method fails."""
    likelihood, lapack = _Likelihood(training, weights, intercept), load("scipy.linalg.lapack")
    penalised = np.tile(np.arange(likelihood.Z.shape[1]) < training.X.shape[1], len(likelihood.observed))
    tolerance = _DECREMENT * min(weights.mean(), 1)  # The loss scales with the weights.
    point = np.zeros(len(penalised))
    loss, gradient, probabilities = likelihood.at(point)
    hessian = likelihood.hessian(probabilities)
    for strength in strengths:
        penalty, factor, last = penalised / strength, None, np.inf
        for _ in range(_MOST_STEPS):
            if factor is None:
                factor, failed = lapack.dpotrf(hessian + np.diag(penalty))
                if failed:
                    return
            slope = gradient + penalty * point
            step = lapack.dpotrs(factor, slope)[0]
            if (decrement := slope @ step) < tolerance:
                break
            if not decrement < _CONTRACTION * last:
                hessian, factor, last = likelihood.hessian(probabilities), None, np.inf
                continue
            objective, last = loss + penalty @ point**2 / 2, decrement
            for size in 0.5 ** np.arange(30):  # Armijo backtracking.
                trial = point - size * step
                loss, gradient, probabilities = likelihood.at(trial)
                if loss + penalty @ trial**2 / 2 <= objective * (1 + 1e-12) - 0.1 * size * decrement:
                    break
            point = trial
        else:
            return
        yield likelihood.model(point - step)
