"""Ensembles of any base learner."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, ClassVar, Literal, Self

from tenfold.arrays import Floats
from tenfold.learners.kinds.bases import BaseSpec
from tenfold.learners.kinds.staged import StagedLearner
from tenfold.learners.kinds.trees import TreeLearner
from tenfold.learners.learner import Answer, Learner, Query, Training, both
from tenfold.learners.parameters import Count, Members, ParameterError, Parameters, Positive, Seed, Shape, Share
from tenfold.schemas import Label, Task

_LEAK = (
    "Inside an ensemble, the base learner's own validation split cannot keep groups or bootstrap copies together. "
    "Turn off its early stopping or its probabilities."
)


class _AskedOnce:
    """A fitted member that repeats its first predictions, since every size of its ensemble asks for the same rows."""

    def __init__(self, member: Any) -> None:
        self._member, self._answers = member, dict[str, Any]()

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._member, name)
        return partial(self._ask, name) if name in ("predict", "predict_proba") else found

    def _ask(self, method: str, X: Floats) -> Any:
        if method not in self._answers:
            self._answers[method] = getattr(self._member, method)(X)
        return self._answers[method]


class EnsembleLearner(StagedLearner):
    estimator: BaseSpec | None = None
    """The base learner: a type's name, or an object with `type` and `params`. Left out, a tree, which AdaBoost keeps
    to depth 1, or 3 for regression, unless a grid sets one of its parameters."""
    n_estimators: Members
    random_state: Seed = None

    @property
    def distance_based(self) -> bool:  # type: ignore[override]
        return self.base.distance_based

    @property
    def single_precision(self) -> bool:  # type: ignore[override]
        return self.base.single_precision

    def nested(self) -> dict[str, Parameters]:
        return {"estimator": self.base}

    @property
    def base(self) -> Learner:
        return TreeLearner() if self.estimator is None else self.estimator.params

    def splits_internally(self, rows: int) -> bool:
        return self.base.splits_internally(rows)

    def complexity(self) -> tuple[float, ...]:
        return *self.base.complexity(), self.n_estimators

    def seconds(self, shape: Shape, queries: int) -> float:
        return self.n_estimators * (1e-3 + self.base.seconds(shape, queries))

    def check(self, shape: Shape) -> None:
        super().check(shape)
        try:
            self.base.check(shape)
        except ParameterError as error:
            place = "estimator" if error.parameter == "type" else f"estimator.{error.parameter}"
            raise ParameterError(place, error.detail) from None
        if shape.grouped and self.splits_internally(shape.rows):
            raise ParameterError("estimator", _LEAK)

    @property
    def weighs_positive(self) -> bool:
        return self.base.weighs_positive

    @property
    def convergence_advice(self) -> str:
        return self.base.convergence_advice

    def with_solver(self, shape: Shape) -> Self:
        return self._with_base(self.base.with_solver(shape))

    def for_classes(self, labels: Sequence[Label]) -> Self:
        return self._with_base(self.base.for_classes(labels))

    def _with_base(self, base: Learner) -> Self:
        if self.estimator is None or base is self.estimator.params:
            return self
        return self.model_copy(update={"estimator": self.estimator.model_copy(update={"params": base})})

    def build(self, task: Task, seed: int, **changes: Any) -> Any:
        return super().build(task, seed, estimator=self.estimator and self.base.build(task, seed), **changes)

    def fit(self, training: Training) -> Any:
        if training.units is not None and self.splits_internally(len(training.y)):
            raise ValueError(_LEAK)
        return super().fit(training)

    def stages(self, model: Any, sizes: list[int], training: Training, query: Query) -> Iterable[Answer]:
        if len(sizes) > 2:
            model.estimators_ = [_AskedOnce(member) for member in model.estimators_]
        return super().stages(model, sizes, training, query)


class BaggingLearner(EnsembleLearner):
    """The average of a base learner fitted on bootstrap samples."""

    type = "bagging"
    estimators = both("sklearn.ensemble:Bagging")

    n_estimators: Members = 10
    max_samples: Count | Share | None = None
    """The size of each sample: a count of rows, or a share of them."""
    max_features: Count | Share = 1.0
    """The columns that each member sees: a count, or a share."""
    bootstrap: bool = True
    bootstrap_features: bool = False

    def check(self, shape: Shape) -> None:
        super().check(shape)
        self.at_most("max_samples", shape.rows, "rows")
        self.at_most("max_features", shape.columns, "columns")


class AdaBoostLearner(EnsembleLearner):
    """A base learner refitted with more weight on the rows that it gets wrong."""

    type = "adaboost"
    estimators = both("sklearn.ensemble:AdaBoost")
    only: ClassVar[dict[str, Task]] = {"loss": "regression"}

    n_estimators: Members = 50
    learning_rate: Positive = 1.0
    loss: Literal["linear", "square", "exponential"] = "linear"
    """Regression: how errors become weights."""

    def seconds(self, shape: Shape, queries: int) -> float:
        base = self.base if self.estimator else TreeLearner(max_depth=1 if shape.classes else 3)
        return self.n_estimators * (1e-3 + base.seconds(shape, queries))

    def check(self, shape: Shape) -> None:
        super().check(shape)
        if shape.classes is not None and not self.base.takes_weights:
            raise ParameterError(
                "estimator", f"AdaBoost reweights rows, which {self.base.type!r} cannot do. Use 'tree'."
            )
        if shape.classes is None and self.splits_internally(shape.rows):
            raise ParameterError("estimator", _LEAK)
