"""The lasso and elastic net for every penalty: scikit-learn's coordinate descent, warm-started, on a Gram matrix."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from tenfold.arrays import Bools, Floats, Ints
from tenfold.learners.learner import Answer, FoldAnswers, Query, Training
from tenfold.learners.parameters import load
from tenfold.learners.shortcuts.least_squares import FoldSums, downdated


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
        X, mean = training.X, training.y.mean() * self.intercept
        y = np.asarray(training.y - mean, dtype=np.float64)
        if X.shape[1] < len(X):
            offset, Z, gram = self._centred(training)
            weights, converged = self._descend(y, gram, y @ Z)
        else:
            offset = X.mean(axis=0) * self.intercept
            weights, converged = self._solve(np.asfortranarray(X - offset), y, precompute=False)
        values = weights @ (query.X - offset).T + mean
        answers = (Answer(row, model=SparseModel(own)) for row, own in zip(values, weights, strict=True))
        return [answer if done else None for answer, done in zip(answers, converged, strict=True)]

    def folds(self, whole: Training, tested: Ints, bounds: Ints) -> FoldAnswers | None:
        """All folds from the Gram matrix of all rows."""
        if whole.X.shape[1] >= len(whole.X) - np.diff(bounds).max():
            return None
        _, Z, gram = self._centred(whole)

        def solve(fold: FoldSums) -> tuple[Floats, Bools]:
            # Where the test rows hold nearly all of a column, the subtraction leaves mostly rounding error.
            if (fold.gram.diagonal() < 1e-6 * gram.diagonal()).any():
                return np.zeros((len(self.alphas), len(gram))), np.zeros(len(self.alphas), dtype=bool)
            y = np.subtract(np.delete(whole.y, fold.left_out), fold.mean, dtype=np.float64)
            return self._descend(y, fold.gram, fold.moment)

        return downdated(Z, gram, whole.y, tested, bounds, self.intercept, solve)

    def _centred(self, training: Training) -> tuple[Floats, Floats, Floats]:
        X = training.X
        return training.centred if self.intercept else (np.zeros(X.shape[1]), X, X.T @ X)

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
