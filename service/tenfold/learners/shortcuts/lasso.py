"""The lasso and elastic net for every penalty: scikit-learn's coordinate descent, warm-started, on a Gram matrix."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from tenfold.arrays import Bools, Floats, Ints
from tenfold.learners.learner import Answer, FoldAnswers, Query, Targets, Training
from tenfold.learners.parameters import load
from tenfold.learners.shortcuts.least_squares import training_sums


class SparseModel(NamedTuple):
    coef_: Floats


@dataclass(frozen=True)
class LassoPath:
    alphas: Floats
    intercept: bool
    settings: Mapping[str, Any]
    """The other arguments of `enet_path`."""

    def answers(self, training: Training, query: Query) -> list[Answer | None]:
        """None for a penalty that did not converge, whose plain fit will say so."""
        X, y, offset, mean = self._centred(training.X, training.y)
        if X.shape[1] < len(X):
            weights, converged = self._descend(y, X.T @ X, y @ X)
        else:
            weights, converged = self._solve(np.asfortranarray(X), y, precompute=False)
        values = weights @ (query.X - offset).T + mean
        answers = (Answer(row, model=SparseModel(own)) for row, own in zip(values, weights, strict=True))
        return [answer if done else None for answer, done in zip(answers, converged, strict=True)]

    def folds(self, X: Floats, y: Targets, tested: Ints, bounds: Ints) -> FoldAnswers | None:
        """All folds from the Gram matrix of all rows."""
        if X.shape[1] >= len(X) - np.diff(bounds).max():
            return None
        Z, centred, _, overall = self._centred(X, y)
        gram = Z.T @ Z
        values, exact = np.empty((len(self.alphas), len(tested))), np.empty((len(self.alphas), len(bounds) - 1), bool)
        sums = training_sums(Z, gram, centred, tested, bounds, self.intercept)
        for fold, ((start, stop), (left, moment, rows, mean)) in enumerate(zip(pairwise(bounds), sums, strict=True)):
            # Where the test rows hold nearly all of a column, the subtraction leaves mostly rounding error.
            if (left.diagonal() < 1e-6 * gram.diagonal()).any():
                values[:, start:stop], exact[:, fold] = 0, False
                continue
            weights, exact[:, fold] = self._descend(np.delete(centred, tested[start:stop]) - mean, left, moment)
            values[:, start:stop] = weights @ rows.T + (mean + overall)
        return FoldAnswers(values, exact)

    def _centred(self, X: Floats, y: Targets) -> tuple[Floats, Floats, Floats, float]:
        offset, mean = X.mean(axis=0) * self.intercept, float(y.mean()) * self.intercept
        return X - offset, np.asarray(y - mean, dtype=np.float64), offset, mean

    def _descend(self, y: Floats, gram: Floats, moment: Floats) -> tuple[Floats, Bools]:
        """Given the Gram matrix, `enet_path` reads only the shape of X."""
        return self._solve(np.broadcast_to(0.0, (len(y), len(gram))), y, precompute=gram, Xy=moment)

    def _solve(self, X: Floats, y: Floats, **given: Any) -> tuple[Floats, Bools]:
        rising, places = np.unique(self.alphas, return_inverse=True)
        with warnings.catch_warnings(action="ignore"):
            _, weights, _, iterations = load("sklearn.linear_model:enet_path")(
                X, y, alphas=rising[::-1], check_input=False, return_n_iter=True, **given, **self.settings
            )
        return weights.T[::-1][places], np.array(iterations)[::-1][places] < self.settings["max_iter"]
