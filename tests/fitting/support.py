"""Small datasets and engines for the tests of learners and fitting."""

import numpy as np

from tenfold.fitting import Engine
from tenfold.learners import LearnerSpec, expand
from tenfold.limits import Limits
from tenfold.schemas import Spec, validate
from tenfold.tables.dataset import Dataset, Feature


class LearnerList(Spec):
    learners: list[LearnerSpec]


def candidates_for(learners, data, **limits):
    return expand(validate(LearnerList, {"learners": learners}).learners, data, Limits(**limits))


def engine_for(learners, data, **settings):
    return Engine(data, candidates_for(learners, data), **settings)


def dataset(X, y, classes=None, **fields):
    X = np.asarray(X, dtype=float)
    features = tuple(Feature(f"x{index}") for index in range(X.shape[1]))
    if classes is None:
        return Dataset(X, np.asarray(y, dtype=float), features, **fields)
    return Dataset(X, np.asarray(y), features, tuple(range(classes)), 1 if classes == 2 else None, **fields)


def labelled(X, signal, classes, **fields):
    """The signal itself as the target, or cut into classes of equal size."""
    if classes is None:
        return dataset(X, signal, **fields)
    return dataset(X, signal.argsort().argsort() * classes // len(signal), classes, **fields)


def sample(rows=60, columns=4, classes=None, seed=0, **fields):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    return labelled(X, X[:, 0] - X[:, -1] ** 2 + rng.normal(size=rows), classes, **fields)


def messy(rows=60, classes=None, seed=0):
    """Numbers and categories, with missing cells, a level and a column that only row 0 has, and unlike scales."""
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.integers(3, size=rows), rng.normal(size=(rows, 2)) * [1, 20], np.full(rows, np.nan)])
    data = labelled(X, X[:, 0] + X[:, 1] + rng.normal(size=rows), classes)
    X = np.where(rng.random(X.shape) < 0.1, np.nan, X)
    X[0, [0, 3]] = 3
    features = Feature("colour", ("blue", "green", "red", "white")), Feature("a"), Feature("b"), Feature("rare")
    return Dataset(X, data.y, features, data.classes, data.positive)
