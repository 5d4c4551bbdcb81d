"""What a learner is. One subclass declares its parameters, traits, cost, size and shortcuts."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from tenfold.arrays import Bools, Floats, Ints
from tenfold.errors import listing, suggest
from tenfold.learners.parameters import ParameterError, Parameters, Shape, load, spelt
from tenfold.metrics.metric import Needs
from tenfold.schemas import Label, Task

Targets = NDArray[np.float64 | np.int64]

DfMethod = Literal["rank", "trace", "n_over_k", "nonzero", "parameters"]

FIT_OVERHEAD = 5e-4
"""Seconds that scikit-learn spends on a fit and a prediction, however small."""


@dataclass(frozen=True)
class Training:
    """A preprocessed training set. Classes are numbered from 0, and there are at least two, each with a row."""

    X: Floats
    y: Targets
    classes: int | None
    seed: int
    units: Ints | None = None
    """Rows that share a value here must stay on one side of a learner's own validation split."""
    rows: Ints | None = None
    """The dataset's row behind each, where some are drawn more than once."""
    converge: bool = False
    """Whether to find the exact optimum, which a likelihood needs, whatever the learner's own tolerance."""
    categorical: Bools | None = None
    """Which columns hold the codes of categories, for a learner that takes them."""

    @property
    def task(self) -> Task:
        return "regression" if self.classes is None else "classification"

    @cached_property
    def centred(self) -> tuple[Floats, Floats, Floats]:
        """The columns' means, the centred columns and their Gram matrix."""
        means = self.X.mean(axis=0)
        Z = self.X - means
        return means, Z, Z.T @ Z

    @cached_property
    def spectrum(self) -> Floats:
        """The squared singular values of the centred columns."""
        return np.linalg.svd(self.X - self.X.mean(axis=0), compute_uv=False) ** 2


@dataclass(frozen=True)
class Query:
    """Preprocessed rows to predict."""

    X: Floats
    scores: bool = False


class Answer(NamedTuple):
    values: Targets
    scores: Floats | None = None
    """Rows by classes."""
    model: Any = None
    """A shortcut gives it only where `df` or `subset` needs it."""

    @classmethod
    def likeliest(cls, scores: Floats) -> "Answer":
        return cls(scores.argmax(axis=1), scores)

    @classmethod
    def by_sign(cls, margins: Floats) -> "Answer":
        return cls.likeliest(np.column_stack([-margins, margins]))


class FoldAnswers(NamedTuple):
    """Test predictions for many folds at once."""

    values: Floats
    """Members by tested rows."""
    exact: Bools
    """Members by folds. The others are fitted one by one."""
    of_last: Callable[[Ints], Floats] | None = None
    """What the last fold's models predict for any rows."""


class Learner(Parameters):
    estimators: ClassVar[dict[Task, str]]
    """The class that is fitted for each task that the learner can do."""
    only: ClassVar[dict[str, Task]] = {}
    """Parameters, or `parameter=value` settings, that apply to one task."""
    own: ClassVar[tuple[str, ...]] = ()
    """Parameters that are not passed to the estimator."""
    linear: ClassVar[bool] = False
    distance_based: ClassVar[bool] = False
    single_precision: ClassVar[bool] = False
    takes_weights: ClassVar[bool] = True
    reads_features: ClassVar[bool] = True
    varies: ClassVar[tuple[str, ...]] = ()
    """The parameters over which `shortcut` shares its work."""

    @property
    def takes_missing(self) -> bool:
        """Whether it handles NaN itself."""
        return False

    @property
    def most_levels(self) -> float:
        """The most levels of a category that it handles itself."""
        return 0

    @property
    def weighs_positive(self) -> bool:
        """Whether a parameter applies to the positive class, which its estimator takes to be the second."""
        return False

    @property
    def convergence_advice(self) -> str:
        return "Raise `max_iter`." if "max_iter" in vars(self) else "Raise the model's own limit on its iterations."

    def with_solver(self, shape: Shape) -> Self:
        """This learner with a solver that reaches the optimum, unless the caller chose the solver or its limits."""
        return self

    @property
    def probabilistic(self) -> bool:
        return True

    @property
    def output(self) -> Needs:
        """The most that it gives for classes."""
        return "probabilities" if self.probabilistic else "scores"

    @property
    def predicted_quantile(self) -> float | None:
        """The quantile that it is fitted to, where it is not fitted to the centre."""
        return None

    @property
    def needs_features(self) -> bool:
        """False where, without any, it is the baseline."""
        return self.reads_features

    def splits_internally(self, rows: int) -> bool:
        """Whether a fit holds some of its rows out, for early stopping or calibration."""
        return False

    def complexity(self) -> tuple[float, ...]:
        """Orders learners of one type, the simplest first."""
        return ()

    def seconds(self, shape: Shape, queries: int) -> float:
        """A rough cost of one fit and its predictions. It only sizes the parts of a job."""
        return FIT_OVERHEAD + 2e-9 * shape.cells * min(shape.rows, shape.columns + 10)

    def check(self, shape: Shape) -> None:
        if shape.task not in self.estimators:
            raise ParameterError(
                "type",
                f"{self.type!r} does {next(iter(self.estimators))} only, and the task is {shape.task}. "
                "Choose another learner, or set `task`.",
            )
        if shape.columns == 0 and self.needs_features:
            raise ParameterError(
                "type", f"{self.type!r} needs a feature, and has none. Give it one, or use 'baseline'."
            )
        for name, value in self.given().items():
            for setting in (name, f"{name}={value}"):
                task = self._restrictions().get(setting, shape.task)
                if task != shape.task and value is not None:
                    raise ParameterError(
                        name,
                        f"{name} = {listing([value])} applies to {task} only, and the task is {shape.task}."
                        " Leave it out.",
                    )
        for key in self._class_weights or ():
            if key not in (known := [spelt(label) for label in shape.labels]):
                raise ParameterError("class_weight", f"{key[:60]!r} is not a class. {suggest(key, known)}")

    @property
    def _class_weights(self) -> dict[str, float] | None:
        return weights if isinstance(weights := vars(self).get("class_weight"), dict) else None

    def for_classes(self, labels: Sequence[Label]) -> Self:
        """This learner for a training set that has these classes, which its estimator knows by their positions."""
        if (weights := self._class_weights) is None:
            return self
        return self.model_copy(update={"class_weight": {i: weights.get(spelt(c), 1.0) for i, c in enumerate(labels)}})

    def build(self, task: Task, seed: int, **changes: Any) -> Any:
        """The unfitted estimator."""
        settings = self.seeded(seed) | changes
        unknown = {*self.own, *(name for name, only in self._restrictions().items() if only != task)}
        return load(self.estimators[task])(**{name: value for name, value in settings.items() if name not in unknown})

    def _restrictions(self) -> dict[str, Task]:
        return {"class_weight": "classification", **self.only}

    def fit(self, training: Training) -> Any:
        return self.build(training.task, training.seed).fit(training.X, training.y)

    def predict(self, model: Any, training: Training, query: Query) -> Answer:
        if training.classes is None or not query.scores:
            return Answer(model.predict(query.X))
        if self.probabilistic:
            return Answer.likeliest(model.predict_proba(query.X))
        margins = model.decision_function(query.X)
        return Answer(model.predict(query.X), Answer.by_sign(margins).scores if margins.ndim == 1 else margins)

    def df_method(self, shape: Shape) -> DfMethod | None:
        """Which closed form gives the effective parameters, if any does."""
        return None

    def df(self, model: Any, training: Training) -> float:
        """The effective parameters, counting the intercept, where `df_method` names a closed form."""
        raise NotImplementedError

    def subset(self, model: Any) -> Ints | None:
        """The columns that the model chose, if it chooses."""
        return None

    @property
    def has_shortcut(self) -> bool:
        """Whether `shortcut` applies with these parameters."""
        return bool(self.varies)

    @property
    def shared(self) -> tuple[str, ...]:
        """Those of `varies` that are shared with these parameters."""
        return self.varies

    def family(self) -> Hashable:
        """Learners with the same family go to `shortcut` together. Values are compared as text, since 1 is not 1.0."""
        shared = self.shared if self.has_shortcut else ()
        return self.type, shared, repr([item for item in self.given().items() if item[0] not in shared])

    def shortcut(self, family: Sequence[Self], training: Training, query: Query) -> Sequence[Answer | None]:
        """What `fit` and `predict` would give for each member, or None where that is not certain.

        It is right to 1e-9, but for an iterative solver's tolerance and for random ties that no `random_state` fixes.
        """
        raise NotImplementedError

    @property
    def shares_folds(self) -> bool:
        """Whether all folds together cost about one fit, where the target is a number."""
        return False

    @property
    def shares_sums(self) -> bool:
        """Whether `across_folds` applies, where the target is a number."""
        return self.shares_folds

    def across_folds(self, family: Sequence[Self], whole: Training, tested: Ints, bounds: Ints) -> FoldAnswers | None:
        """The same for folds that each train on every row they do not test, from one pass over the data."""
        raise NotImplementedError


def both(prefix: str) -> dict[Task, str]:
    """The estimators of a learner whose two classes are named in scikit-learn's usual way."""
    return {"regression": f"{prefix}Regressor", "classification": f"{prefix}Classifier"}


def unbounded(limit: float | None) -> float:
    return np.inf if limit is None else limit
