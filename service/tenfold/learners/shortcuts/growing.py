"""scikit-learn's own tree builders, called without the estimator, whose checks cost more than a small tree does.

These classes are not public. With a release that they were not checked against, the estimators grow the trees.
"""

import logging
import threading
from collections.abc import Mapping
from functools import cache
from math import ceil, log2, sqrt
from typing import Any

import numpy as np

from tenfold.arrays import Floats
from tenfold.learners.learner import Training
from tenfold.learners.parameters import load, scikit_learn_version

NO_LIMIT = 2**31 - 1
_CHECKED_VERSIONS = (1, 9), (1, 10)


@cache
def builders_known() -> bool:
    if not (known := scikit_learn_version() in _CHECKED_VERSIONS):
        message = (
            "The tree builders of scikit-learn %d.%d are unknown. Its estimators grow the same trees, more slowly."
        )
        logging.getLogger(__name__).warning(message, *scikit_learn_version())
    return known


class _Reused(threading.local):
    """Seeding a RandomState again is ten times as fast as making one."""

    def __init__(self) -> None:
        self.state = np.random.RandomState()


_REUSED = _Reused()


def reseeded(seed: int) -> np.random.RandomState:
    """What `RandomState(seed)` gives, until the next call."""
    _REUSED.state.seed(seed)
    return _REUSED.state


class Grower:
    """`settings` holds a DecisionTree's parameters. Class weights and pruning are not applied."""

    def __init__(self, settings: Mapping[str, Any], training: Training) -> None:
        self.settings, self.classes = settings, training.classes
        self.X, self.y = np.asfortranarray(training.X, np.float32), training.y.astype(np.float64)[:, None]
        gappy = np.isnan(self.X.max(axis=0))
        self.gappy = gappy if gappy.any() else None

    def grow(self, seed: int, weights: Floats | None, most_leaves: int | None) -> Any:
        """The fitted estimator's `tree_`."""
        settings, kinds, (rows, columns) = self.settings, load("sklearn.tree._classes"), self.X.shape
        leaf, split = (_rows(settings[name], rows) for name in ("min_samples_leaf", "min_samples_split"))
        weight = settings["min_weight_fraction_leaf"] * rows  # A bootstrap's weights add up to its rows.
        classes = np.array([self.classes or 1], dtype=np.intp)
        if self.classes is None:
            criterion = kinds.CRITERIA_REG[settings["criterion"] or "squared_error"](1, rows)
        else:
            criterion = kinds.CRITERIA_CLF[settings["criterion"] or "gini"](1, classes)
        tried = _columns(settings["max_features"], columns)
        splitter = kinds.DENSE_SPLITTERS[settings["splitter"]](criterion, tried, leaf, weight, reseeded(seed), None)
        limits = splitter, max(split, 2 * leaf), leaf, weight, settings["max_depth"] or NO_LIMIT
        if most_leaves is None:
            builder = kinds.DepthFirstTreeBuilder(*limits, settings["min_impurity_decrease"])
        else:
            builder = kinds.BestFirstTreeBuilder(*limits, most_leaves, settings["min_impurity_decrease"])
        no_categories = [np.full(columns, -1, dtype=np.intp)] if scikit_learn_version() >= (1, 10) else []
        builder.build(tree := kinds.Tree(columns, classes, 1, *no_categories), self.X, self.y, weights, self.gappy)
        return tree


def _rows(limit: float, rows: int) -> int:
    return limit if isinstance(limit, int) else ceil(limit * rows)


def _columns(limit: float | str | None, columns: int) -> int:
    if limit is None or isinstance(limit, int):
        return limit or columns
    return max(1, int(limit * columns if isinstance(limit, float) else {"sqrt": sqrt, "log2": log2}[limit](columns)))
