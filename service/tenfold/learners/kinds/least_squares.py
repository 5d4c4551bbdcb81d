"""Least squares, plain and penalised."""

from collections.abc import Sequence
from math import comb, sqrt
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import Field

from tenfold.arrays import Ints
from tenfold.learners import design
from tenfold.learners.learner import FIT_OVERHEAD, Answer, DfMethod, FoldAnswers, Learner, Query, Training
from tenfold.learners.parameters import Iterations, NonNegative, ParameterError, Proportion, Seed, Shape, load
from tenfold.learners.shortcuts import least_squares
from tenfold.learners.shortcuts.lasso import LassoPath
from tenfold.schemas import Task

MOST_SUBSETS = 2**40
"""How many subsets branch and bound can be expected to rule out in minutes."""


class LeastSquaresLearner(Learner):
    """What `linear` and `ridge` share: a penalty, possibly zero, on the squared coefficients."""

    linear = True

    fit_intercept: bool = True
    positive: bool = False
    """Keep every coefficient at or above zero."""

    @property
    def penalty(self) -> float:
        return 0.0

    @property
    def needs_features(self) -> bool:
        return not self.fit_intercept

    @property
    def shares_folds(self) -> bool:
        return self.has_shortcut

    def complexity(self) -> tuple[float, ...]:
        return (-self.penalty,)

    def seconds(self, shape: Shape, queries: int) -> float:
        return 2e-4 + shape.cells * (1e-8 + 2e-10 * min(shape.rows, shape.columns))

    def shortcut(self, family: Sequence[Self], training: Training, query: Query) -> Sequence[Answer | None]:
        penalties = np.array([member.penalty for member in family])
        return least_squares.path(training, query, penalties, self.fit_intercept)

    def across_folds(self, family: Sequence[Self], whole: Training, tested: Ints, bounds: Ints) -> FoldAnswers | None:
        penalties = np.array([member.penalty for member in family])
        return least_squares.folds(whole.X, whole.y, tested, bounds, penalties, self.fit_intercept)


class LinearLearner(LeastSquaresLearner):
    """Ordinary least squares."""

    type = "linear"
    estimators: ClassVar[dict[Task, str]] = {"regression": "sklearn.linear_model:LinearRegression"}

    tol: Proportion = 1e-6
    """Directions whose singular value is below this share of the largest are left out. Left out, none is."""

    @property
    def has_shortcut(self) -> bool:
        return not self.positive and design.DEPENDENT <= self.tol <= 1e-6

    @property
    def keeps_columns(self) -> bool:
        """Whether it must keep every direction that the data has, since the caller set no cut-off."""
        return not self.positive and "tol" not in self.model_fields_set

    def fit(self, training: Training) -> Any:
        if self.positive or not training.converge:
            model = super().fit(training)
            if not self.keeps_columns or model.rank_ == training.X.shape[1]:
                return model
            if model.rank_ + self.fit_intercept >= design.rank(training.X, self.fit_intercept):
                return model
        return design.fit_orthonormal(self.build("regression", 0), training, self.fit_intercept)

    def df_method(self, shape: Shape) -> DfMethod | None:
        return "rank"

    def df(self, model: Any, training: Training) -> float:
        used = training.X[:, model.coef_ > 0] if self.positive else training.X
        return design.rank(used, self.fit_intercept)


class RidgeLearner(LeastSquaresLearner):
    """Least squares with a penalty on the squared coefficients."""

    type = "ridge"
    estimators: ClassVar[dict[Task, str]] = {"regression": "sklearn.linear_model:Ridge"}
    varies = ("alpha",)

    alpha: NonNegative = 1.0
    """The penalty."""
    solver: Literal["auto", "svd", "cholesky", "lsqr", "sparse_cg", "sag", "saga", "lbfgs"] = "auto"
    max_iter: Iterations | None = None
    tol: NonNegative = 1e-4
    random_state: Seed = None

    @property
    def penalty(self) -> float:
        return self.alpha

    @property
    def has_shortcut(self) -> bool:
        return self.alpha > 0 and not self.positive and self.solver in ("auto", "svd", "cholesky")

    def check(self, shape: Shape) -> None:
        super().check(shape)
        if self.solver != "auto" and self.positive != (self.solver == "lbfgs"):
            raise ParameterError("solver", "`positive` and the 'lbfgs' solver go only together. Leave `solver` out.")

    def df_method(self, shape: Shape) -> DfMethod | None:
        return "trace"

    def df(self, model: Any, training: Training) -> float:
        if self.has_shortcut and self.fit_intercept:
            return 1 + float((training.spectrum / (training.spectrum + self.alpha)).sum())
        used = training.X[:, model.coef_ > 0] if self.positive else training.X
        return design.ridge_trace(used, self.alpha, self.fit_intercept)


class LassoLearner(Learner):
    """Least squares with a penalty on the absolute coefficients, which sets some to zero."""

    type = "lasso"
    estimators: ClassVar[dict[Task, str]] = {"regression": "sklearn.linear_model:Lasso"}
    linear = True
    varies = ("alpha",)

    alpha: NonNegative = 1.0
    """The penalty."""
    fit_intercept: bool = True
    positive: bool = False
    """Keep every coefficient at or above zero."""
    max_iter: Iterations = 1000
    tol: NonNegative = 1e-4
    selection: Literal["cyclic", "random"] = "cyclic"
    random_state: Seed = None

    @property
    def has_shortcut(self) -> bool:
        return self.alpha > 0 and self.selection == "cyclic"

    @property
    def shares_sums(self) -> bool:
        return self.has_shortcut

    @property
    def convergence_advice(self) -> str:
        return "Raise `max_iter` or `alpha`."

    def complexity(self) -> tuple[float, ...]:
        return (-self.alpha,)

    def shortcut(self, family: Sequence[Self], training: Training, query: Query) -> Sequence[Answer | None]:
        if len(family) == 1 or training.converge:
            return [None] * len(family)
        return self._path(family).answers(training, query)

    def across_folds(self, family: Sequence[Self], whole: Training, tested: Ints, bounds: Ints) -> FoldAnswers | None:
        return self._path(family).folds(whole, tested, bounds)

    def _path(self, family: Sequence[Self]) -> LassoPath:
        settings = {name: vars(self).get(name, 1.0) for name in ("l1_ratio", "positive", "max_iter", "tol")}
        return LassoPath(np.array([member.alpha for member in family]), self.fit_intercept, settings)

    def seconds(self, shape: Shape, queries: int) -> float:
        return FIT_OVERHEAD + 5e-8 * shape.cells

    def df_method(self, shape: Shape) -> DfMethod | None:
        return "nonzero"

    def df(self, model: Any, training: Training) -> float:
        return int(np.count_nonzero(model.coef_)) + self.fit_intercept

    def subset(self, model: Any) -> Ints | None:
        return np.flatnonzero(model.coef_)


class ElasticNetLearner(LassoLearner):
    """Least squares with a mix of the lasso's and ridge's penalties."""

    type = "elastic_net"
    estimators: ClassVar[dict[Task, str]] = {"regression": "sklearn.linear_model:ElasticNet"}

    l1_ratio: Proportion = 0.5
    """The lasso's share of the penalty."""

    def complexity(self) -> tuple[float, ...]:
        return -self.alpha, -self.l1_ratio

    def df_method(self, shape: Shape) -> DfMethod | None:
        return "trace"

    def df(self, model: Any, training: Training) -> float:
        penalty = self.alpha * (1 - self.l1_ratio) * len(training.y)
        return design.ridge_trace(training.X[:, model.coef_ != 0], penalty, self.fit_intercept)


class BestSubsetLearner(Learner):
    """Least squares on the columns, of a given number, that fit best. Two classes are fitted as 0 and 1."""

    type = "best_subset"
    estimators: ClassVar[dict[Task, str]] = {
        "regression": "tenfold.learners.estimators.best_subset:BestSubsetRegressor",
        "classification": "tenfold.learners.estimators.best_subset:BestSubsetClassifier",
    }
    linear = True
    takes_weights = False
    varies = ("k",)

    k: int = Field(default=1, ge=0, le=1000)
    """How many columns to keep, counted after one-hot coding."""

    @property
    def probabilistic(self) -> bool:
        return False

    def complexity(self) -> tuple[float, ...]:
        return (self.k,)

    def check(self, shape: Shape) -> None:
        super().check(shape)
        self.at_most("k", shape.columns, "columns")
        if (shape.classes or 2) > 2:
            raise ParameterError("type", f"'best_subset' takes two classes, not {shape.classes}. Try 'logistic'.")
        if self._effort(shape) > MOST_SUBSETS or (self.k > 1 and shape.columns > 2000):
            raise ParameterError(
                "k",
                f"There are too many subsets of {self.k} among {shape.columns:,} columns to search. "
                "Lower k, put select_k_best first, or use 'lasso'.",
            )

    def _effort(self, shape: Shape) -> int:
        """Bounds rule little out where the columns can fit the rows exactly."""
        subsets = comb(shape.columns, min(self.k, shape.columns // 2))
        return subsets * (1 if shape.columns <= min(shape.rows // 2, 64) else 1000)

    def seconds(self, shape: Shape, queries: int) -> float:
        return 5e-4 + 1e-9 * shape.cells * (20 + self.k) + 1e-5 * sqrt(self._effort(shape))

    def shortcut(self, family: Sequence[Self], training: Training, query: Query) -> Sequence[Answer | None]:
        kind = load(self.estimators[training.task])
        models = kind.fit_sizes([member.k for member in family], training.X, training.y)
        return [self.predict(model, training, query)._replace(model=model) for model in models]

    def df_method(self, shape: Shape) -> DfMethod | None:
        return "rank"

    def df(self, model: Any, training: Training) -> float:
        return len(model.subset_) + 1

    def subset(self, model: Any) -> Ints | None:
        return np.asarray(model.subset_)
