"""Logistic regression."""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from copy import deepcopy
from typing import Any, ClassVar, Literal, Self

import numpy as np

from tenfold.arrays import Floats, Ints
from tenfold.learners import design
from tenfold.learners.learner import Answer, DfMethod, Learner, Query, Training, unbounded
from tenfold.learners.parameters import (
    ClassWeight,
    Iterations,
    NonNegative,
    ParameterError,
    Positive,
    Proportion,
    Seed,
    Shape,
    load,
    scikit_learn_version,
)
from tenfold.learners.shortcuts.logistic import path
from tenfold.schemas import Task

_MOST_NEWTON_PARAMETERS = 2000
"""Newton's method, and the trace, hold a square matrix of the parameters."""
_MOST_DIRECT_PARAMETERS, _MOST_DIRECT_CLASSES = 1000, 10
"""With more, or with more parameters than rows, conjugate gradients are quicker than forming that matrix."""
_EXACT_TOL = 1e-8


class LogisticLearner(Learner):
    """Logistic regression, for two or more classes."""

    type = "logistic"
    estimators: ClassVar[dict[Task, str]] = {"classification": "sklearn.linear_model:LogisticRegression"}
    own = ("penalty", "C")
    varies = ("C",)

    C: Positive | None = 1.0
    """The inverse of the penalty. Null is unpenalised."""
    l1_ratio: Proportion = 0.0
    """The lasso's share of the penalty. Above 0 it needs the `saga` solver; 1 can also use `liblinear`."""
    penalty: Literal["l2", "l1", "elasticnet"] | None = "elasticnet"
    """The older spelling: `l2` and `l1` stand for an `l1_ratio` of 0 and 1, and null for a null `C`."""
    fit_intercept: bool = True
    class_weight: ClassWeight = None
    solver: Literal["lbfgs", "liblinear", "newton-cg", "newton-cholesky", "sag", "saga"] = "lbfgs"
    """Without `solver`, `max_iter` and `tol`, they are set to reach the optimum, and the result's `params` has them."""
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

    @property
    def solver_chosen(self) -> bool:
        return not self.model_fields_set.isdisjoint(("solver", "max_iter", "tol"))

    @property
    def exact(self) -> bool:
        """Whether its settings ask for the optimum itself, whichever way that is found."""
        return self.solver.startswith("newton") and self.tol <= _EXACT_TOL and self.max_iter >= 100

    @property
    def has_shortcut(self) -> bool:
        return self.strength is not None and self.lasso_share == 0 and self.solver != "liblinear"

    @property
    def convergence_advice(self) -> str:
        if self.exact:
            return "Lower `C`."
        if self.lasso_share > 0:
            return super().convergence_advice
        return "Leave out `solver`, `max_iter` and `tol`, and it will reach its optimum."

    def with_solver(self, shape: Shape) -> Self:
        if self.solver_chosen:
            return self
        # Without a penalty the Hessian may be singular, which only conjugate gradients survive.
        few = shape.columns * shape.encoded_width <= min(_MOST_DIRECT_PARAMETERS, max(shape.rows, 100))
        direct = few and shape.encoded_width <= _MOST_DIRECT_CLASSES and self.strength is not None
        solver = {"solver": "newton-cholesky"} if direct else {"solver": "newton-cg", "max_iter": 1000}
        return self.model_copy(update=solver | {"tol": _EXACT_TOL})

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
        return super().build(task, seed, l1_ratio=self.lasso_share, **changes).set_params(**self._penalty())

    def _penalty(self) -> dict[str, Any]:
        """From 1.10, scikit-learn takes `alpha`, which is 1 / C."""
        C = unbounded(self.strength)
        return {"C": C} if scikit_learn_version() < (1, 10) else {"alpha": 1 / C}

    def shortcut(self, family: Sequence[Self], training: Training, query: Query) -> Sequence[Answer | None]:
        rising = sorted({unbounded(member.strength): member for member in family}.items())
        if training.converge:
            return [None] * len(family)
        if self.exact and self.solver == "newton-cholesky":
            models: Iterable[Any] = path(training, [C for C, _ in rising], self._weights(training), self.fit_intercept)
        elif len(family) > 1:
            models = self._warm_started([member for _, member in rising], training)
        else:
            models = ()
        answers = {
            C: Answer.likeliest(model.predict_proba(query.X))._replace(model=model)
            for (C, _), model in zip(rising, models, strict=False)
        }
        return [answers.get(unbounded(member.strength)) for member in family]

    def _weights(self, training: Training) -> Floats:
        if self.class_weight is None:
            return np.ones(len(training.y))
        return np.asarray(load("sklearn.utils:compute_sample_weight")(self.class_weight, training.y))

    def _warm_started(self, rising: Sequence[Self], training: Training) -> Iterator[Any]:
        """The caller's solver, each C from the last one's solution. It ends at a fit that does not converge."""
        model = self.build(training.task, training.seed, warm_start=True)
        for member in rising:
            with warnings.catch_warnings(record=True) as caught:
                model = deepcopy(model).set_params(**member._penalty()).fit(training.X, training.y)
            if caught:
                return
            yield model

    def fit(self, training: Training) -> Any:
        if not training.converge:
            if self.exact and self.strength is None and training.X.shape[1] <= _MOST_NEWTON_PARAMETERS:
                return design.fit_orthonormal(self.build(training.task, training.seed), training, self.fit_intercept)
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
