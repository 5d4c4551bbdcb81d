"""Logistic regression."""

from typing import Any, ClassVar, Literal

import numpy as np

from tenfold.arrays import Ints
from tenfold.learners import design
from tenfold.learners.learner import DfMethod, Learner, Training, unbounded
from tenfold.learners.parameters import (
    ClassWeight,
    Iterations,
    NonNegative,
    ParameterError,
    Positive,
    Proportion,
    Seed,
    Shape,
)
from tenfold.schemas import Task

_MOST_NEWTON_PARAMETERS = 2000
"""Newton's method, and the trace, hold a square matrix of the parameters."""


class LogisticLearner(Learner):
    """Logistic regression, for two or more classes."""

    type = "logistic"
    estimators: ClassVar[dict[Task, str]] = {"classification": "sklearn.linear_model:LogisticRegression"}
    own = ("penalty",)

    C: Positive | None = 1.0
    """The inverse of the penalty. Null is unpenalised."""
    l1_ratio: Proportion = 0.0
    """The lasso's share of the penalty. Above 0 it needs the `saga` solver; 1 can also use `liblinear`."""
    penalty: Literal["l2", "l1", "elasticnet"] | None = "elasticnet"
    """The older spelling: `l2` and `l1` stand for an `l1_ratio` of 0 and 1, and null for a null `C`."""
    fit_intercept: bool = True
    class_weight: ClassWeight = None
    solver: Literal["lbfgs", "liblinear", "newton-cg", "newton-cholesky", "sag", "saga"] = "lbfgs"
    max_iter: Iterations = 100
    tol: NonNegative = 1e-4
    random_state: Seed = None

    @property
    def strength(self) -> float | None:
        """The `C` in force."""
        return None if self.penalty is None else self.C

    @property
    def lasso_share(self) -> float:
        """The `l1_ratio` in force."""
        if self.strength is None:
            return 0.0
        return self.l1_ratio if self.penalty == "elasticnet" else float(self.penalty == "l1")

    @property
    def needs_features(self) -> bool:
        return not self.fit_intercept or self.class_weight is not None

    def complexity(self) -> tuple[float, ...]:
        return unbounded(self.strength), -self.lasso_share

    def seconds(self, shape: Shape, queries: int) -> float:
        return 3e-3 + 3e-8 * (shape.classes or 2) * shape.rows * (shape.columns + 20)

    def check(self, shape: Shape) -> None:
        super().check(shape)
        able = ("saga", "liblinear") if self.lasso_share == 1 else ("saga",)
        if self.lasso_share > 0 and self.solver not in able:
            raise ParameterError(
                "l1_ratio" if self.penalty == "elasticnet" else "penalty",
                f"The {self.solver!r} solver cannot fit l1_ratio = {self.lasso_share}. Set solver to 'saga'.",
            )
        if self.solver == "liblinear" and (self.strength is None or shape.classes != 2):
            raise ParameterError("solver", "'liblinear' needs two classes and a penalty. Use 'lbfgs' or 'saga'.")

    def build(self, task: Task, seed: int, **changes: Any) -> Any:
        return super().build(task, seed, C=unbounded(self.strength), l1_ratio=self.lasso_share, **changes)

    def fit(self, training: Training) -> Any:
        if not training.converge:
            return super().fit(training)
        changes: dict[str, Any] = {"tol": 1e-10, "max_iter": max(self.max_iter, 10_000)}
        columns = min(training.X.shape) if self.strength is None else training.X.shape[1]
        smooth = self.strength is None or (self.lasso_share == 0 and self.solver != "liblinear")
        if smooth and columns * (training.classes or 2) <= _MOST_NEWTON_PARAMETERS:
            changes["solver"] = "newton-cholesky"
        estimator = self.build(training.task, training.seed, **changes)
        if self.strength is None:
            return design.fit_orthonormal(estimator, training, self.fit_intercept)
        return estimator.fit(training.X, training.y)

    def df_method(self, shape: Shape) -> DfMethod | None:
        if self.strength is None:
            return "parameters"
        if self.lasso_share > 0:
            return "nonzero" if self.lasso_share == 1 else None
        small = min(shape.rows, shape.columns) * (shape.classes or 2) <= _MOST_NEWTON_PARAMETERS
        return "trace" if small and self.class_weight is None else None

    def df(self, model: Any, training: Training) -> float:
        X, contrasts = training.X, (training.classes or 2) - 1
        if self.strength is None:
            return design.rank(X, self.fit_intercept) * contrasts
        if self.lasso_share == 1:
            return int(np.count_nonzero(model.coef_)) + self.fit_intercept * contrasts
        return design.logistic_trace(X, model.predict_proba(X), 1 / self.strength, self.fit_intercept)

    def subset(self, model: Any) -> Ints | None:
        return np.flatnonzero(model.coef_.any(axis=0)) if self.lasso_share > 0 else None
