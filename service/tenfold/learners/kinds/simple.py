"""Learners with one parameter to fit."""

from collections.abc import Sequence
from typing import Any, ClassVar, Self

import numpy as np
from pydantic import Field

from tenfold.arrays import Ints
from tenfold.learners.learner import Answer, DfMethod, FoldAnswers, Learner, Query, Training
from tenfold.learners.parameters import NonNegative, ParameterError, Shape
from tenfold.schemas import Task


class BaselineLearner(Learner):
    """Ignores the features: the mean, or the commonest class with the class shares as probabilities."""

    type = "baseline"
    estimators: ClassVar[dict[Task, str]] = {
        "regression": "sklearn.dummy:DummyRegressor",
        "classification": "sklearn.dummy:DummyClassifier",
    }
    reads_features = False

    @property
    def shares_folds(self) -> bool:
        return True

    def seconds(self, shape: Shape, queries: int) -> float:
        return 5e-5 + 2e-8 * (shape.rows + queries)

    def across_folds(self, family: Sequence[Self], whole: Training, tested: Ints, bounds: Ints) -> FoldAnswers | None:
        y = whole.y
        mean, sizes = y.mean(), np.diff(bounds)
        means = mean + ((y - mean).sum() - np.add.reduceat(y[tested] - mean, bounds[:-1])) / (len(y) - sizes)
        # Where the test rows hold nearly all of the total, the subtraction leaves mostly rounding error.
        exact = np.add.reduceat(np.abs(y[tested]), bounds[:-1]) < 0.99 * np.abs(y).sum()
        return FoldAnswers(np.tile(means.repeat(sizes), (len(family), 1)), np.tile(exact, (len(family), 1)))

    def fit(self, training: Training) -> Any:
        return training.y.mean() if training.classes is None else np.bincount(training.y) / len(training.y)

    def predict(self, model: Any, training: Training, query: Query) -> Answer:
        if training.classes is None:
            return Answer(np.full(len(query.X), model))
        return Answer.likeliest(np.tile(model, (len(query.X), 1)))

    def df_method(self, shape: Shape) -> DfMethod | None:
        return "parameters"

    def df(self, model: Any, training: Training) -> float:
        return (training.classes or 2) - 1


class ShrunkMeanLearner(Learner):
    """Ignores the features: (shrinkage · prior + Σy) / (shrinkage + N)."""

    type = "shrunk_mean"
    estimators: ClassVar[dict[Task, str]] = {"regression": "tenfold.learners.estimators.shrunk_mean:ShrunkMean"}
    reads_features = False

    shrinkage: NonNegative = 1.0
    """λ: how many rows the prior counts for."""
    prior: float = Field(default=0.0, ge=-1e100, le=1e100)
    """The value that the mean is pulled towards."""

    def complexity(self) -> tuple[float, ...]:
        return (-self.shrinkage,)

    def seconds(self, shape: Shape, queries: int) -> float:
        return 5e-5 + 2e-8 * (shape.rows + queries)

    def df_method(self, shape: Shape) -> DfMethod | None:
        return "trace"

    def df(self, model: Any, training: Training) -> float:
        return len(training.y) / (len(training.y) + self.shrinkage)


class SineLearner(Learner):
    """Predicts the second class where sin(α·x) > 0. It has one parameter, α, and an infinite VC dimension."""

    type = "sine"
    estimators: ClassVar[dict[Task, str]] = {"classification": "tenfold.learners.estimators.sine:SineClassifier"}
    takes_weights = False

    @property
    def probabilistic(self) -> bool:
        return False

    def check(self, shape: Shape) -> None:
        super().check(shape)
        if (shape.columns, shape.classes) != (1, 2):
            raise ParameterError(
                "type",
                f"'sine' needs one numeric feature and two classes, not {shape.columns} and {shape.classes}. "
                "Name one in `features`, or choose another learner.",
            )

    def seconds(self, shape: Shape, queries: int) -> float:
        return 2e-4 * shape.rows
