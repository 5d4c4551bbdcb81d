"""Early stopping whose held-out rows share no group, and no bootstrap copy, with the rows that are fitted.

scikit-learn holds out single rows. With copies on both sides the score never stalls, and the model overfits.
"""

import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from copy import deepcopy
from typing import Any

import numpy as np

from tenfold.arrays import Floats
from tenfold.learners.learner import Targets, Training
from tenfold.learners.parameters import load
from tenfold.resampling.validation import validation_rows


def can_hold_out_rows(training: Training, share: float) -> bool:
    """Whether scikit-learn's own split will do. It is stratified, and fails on a class of one row."""
    if training.units is not None or training.classes is None:
        return training.units is None
    return bool(np.bincount(training.y).min() > 1 and share * len(training.y) >= training.classes)


def hold_out(training: Training, share: float, seed: int | None) -> tuple[Floats, Targets, Floats, Targets]:
    """The inputs and targets to fit, then those held out."""
    X, y = training.X, training.y
    units = np.arange(len(y)) if training.units is None else training.units
    classes = None if training.classes is None else y.astype(np.int64)
    held = validation_rows(units, classes, share, training.seed if seed is None else seed)
    return X[~held], y[~held], X[held], y[held]


def train_network(network: Any, X: Floats, y: Targets, held_X: Floats, held_y: Targets) -> Any:
    """An epoch at a time, by scikit-learn's own rule for stopping, and ending on the best weights."""
    classes = {"classes": np.unique(y)} if hasattr(network, "predict_proba") else {}
    best, weights, stalled = -np.inf, None, 0
    for _ in range(network.max_iter):
        score = network.partial_fit(X, y, **classes).score(held_X, held_y)
        stalled = 0 if score >= best + network.tol else stalled + 1
        if weights is None or score > best:
            best, weights = score, deepcopy((network.coefs_, network.intercepts_))
        if stalled > network.n_iter_no_change:
            break
    else:
        warnings.warn("Reached max_iter.", load("sklearn.exceptions:ConvergenceWarning"), stacklevel=2)
    assert weights is not None
    network.coefs_, network.intercepts_ = weights
    return network


def staged_losses(model: Any, X: Floats, y: Targets) -> Iterator[float]:
    """A gradient-boosted model's loss after each round."""
    if hasattr(model, "staged_predict_proba"):
        for probabilities in model.staged_predict_proba(X):
            yield float(-np.log(probabilities[np.arange(len(y)), y]).mean())
        return
    for predicted in model.staged_predict(X):
        errors = y - predicted
        if model.loss == "quantile":
            yield float(np.maximum(model.alpha * errors, (model.alpha - 1) * errors).mean())
        else:
            yield float((np.square(errors) if model.loss == "squared_error" else np.abs(errors)).mean())


def rounds_until_stalled(losses: Iterable[float], patience: int, tolerance: float) -> int:
    """The first round whose loss beats none of the last `patience`, as in scikit-learn's gradient boosting."""
    recent: deque[float] = deque(maxlen=patience)
    rounds = 0
    for rounds, loss in enumerate(losses, 1):
        if rounds > patience and loss + tolerance >= max(recent):
            break
        recent.append(loss)
    return rounds
