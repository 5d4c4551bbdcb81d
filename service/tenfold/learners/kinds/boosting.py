"""Gradient boosting."""

from collections.abc import Iterable
from itertools import chain, islice, pairwise
from math import log2
from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from tenfold.learners import early_stopping
from tenfold.learners.kinds.staged import StagedLearner, first_members
from tenfold.learners.kinds.trees import GrownLearner, Leaves
from tenfold.learners.learner import Answer, Query, Training, both, unbounded
from tenfold.learners.parameters import (
    ClassWeight,
    Count,
    Members,
    NonNegative,
    ParameterError,
    Positive,
    ProperShare,
    Seed,
    Shape,
    Share,
    by_task,
)
from tenfold.learners.threads import openmp
from tenfold.schemas import Task

_AUTOMATIC_STOPPING_ROWS = 10_000


def histogram_seconds(shape: Shape, leaves: float) -> float:
    """One round of boosting on binned columns."""
    leaves = min(leaves, shape.rows / 20 + 1)
    return shape.encoded_width * (leaves * (6e-5 + 2e-6 * shape.columns) + 1e-9 * shape.cells * log2(2 * leaves))


class GradientBoostingLearner(GrownLearner, StagedLearner):
    """Small trees, each fitted to the errors of those before it."""

    type = "gradient_boosting"
    estimators = both("sklearn.ensemble:GradientBoosting")
    only: ClassVar[dict[str, Task]] = {
        "alpha": "regression",
        **{f"loss={name}": "classification" for name in ("log_loss", "exponential")},
        **{f"loss={name}": "regression" for name in ("squared_error", "absolute_error", "huber", "quantile")},
    }

    n_estimators: Members = 100
    learning_rate: NonNegative = 0.1
    max_depth: Count | None = 3
    subsample: Share = 1.0
    loss: Literal["log_loss", "exponential", "squared_error", "absolute_error", "huber", "quantile"] = by_task()
    """Left out, `log_loss` or `squared_error`."""
    alpha: ProperShare = 0.9
    """Regression: the quantile of the `huber` and `quantile` losses."""
    n_iter_no_change: Count | None = None
    """Stop early after this many rounds without gain on held-out rows."""
    validation_fraction: ProperShare = 0.1
    tol: NonNegative = 1e-4

    @property
    def predicted_quantile(self) -> float | None:
        return self.alpha if self.loss == "quantile" else None

    def splits_internally(self, rows: int) -> bool:
        return self.n_iter_no_change is not None

    def complexity(self) -> tuple[float, ...]:
        return *super().complexity(), self.n_estimators * self.learning_rate

    def seconds(self, shape: Shape, queries: int) -> float:
        return self.n_estimators * shape.encoded_width * (2e-4 + self.tree_seconds(shape, shape.columns))

    def check(self, shape: Shape) -> None:
        super().check(shape)
        if self.loss == "exponential" and shape.classes != 2:
            raise ParameterError("loss", f"The exponential loss needs two classes, not {shape.classes}. Leave it out.")

    def fit(self, training: Training) -> Any:
        if self.n_iter_no_change is None or training.units is None:
            return super().fit(training)
        X, y, held_X, held_y = early_stopping.hold_out(training, self.validation_fraction, self.random_state)
        model = self.build(training.task, training.seed, n_iter_no_change=None).fit(X, y)
        losses = early_stopping.staged_losses(model, held_X, held_y)
        return first_members(model, early_stopping.rounds_until_stalled(losses, self.n_iter_no_change, self.tol))

    def predict(self, model: Any, training: Training, query: Query) -> Answer:
        # At even odds it predicts the second class, not the first of the likeliest.
        scores = model.predict_proba(query.X) if training.classes and query.scores else None
        return Answer(model.predict(query.X), scores)


class HistGradientBoostingLearner(StagedLearner):
    """Gradient boosting on binned columns, much faster on many rows."""

    type = "hist_gradient_boosting"
    estimators = both("sklearn.ensemble:HistGradientBoosting")
    only: ClassVar[dict[str, Task]] = {
        "quantile": "regression",
        "loss=log_loss": "classification",
        **{
            f"loss={name}": "regression" for name in ("squared_error", "absolute_error", "poisson", "gamma", "quantile")
        },
    }
    varies = ("max_iter",)

    max_iter: Members = 100
    """The number of rounds."""
    learning_rate: Positive = 0.1
    max_leaf_nodes: Leaves | None = 31
    max_depth: Count | None = None
    min_samples_leaf: Count = 20
    l2_regularization: NonNegative = 0.0
    max_features: Share = 1.0
    max_bins: Annotated[int, Field(ge=2, le=255)] = 255
    loss: Literal["log_loss", "squared_error", "absolute_error", "poisson", "gamma", "quantile"] = by_task()
    """Left out, `log_loss` or `squared_error`."""
    quantile: ProperShare | None = None
    early_stopping: bool | Literal["auto"] = "auto"
    """`auto` stops early on more than 10,000 rows."""
    validation_fraction: ProperShare = 0.1
    n_iter_no_change: Count = 10
    tol: NonNegative = 1e-7
    class_weight: ClassWeight = None
    random_state: Seed = None

    @property
    def predicted_quantile(self) -> float | None:
        return self.quantile if self.loss == "quantile" else None

    @property
    def takes_missing(self) -> bool:
        return True

    @property
    def most_levels(self) -> float:
        return self.max_bins

    def splits_internally(self, rows: int) -> bool:
        return rows > _AUTOMATIC_STOPPING_ROWS if self.early_stopping == "auto" else self.early_stopping

    def complexity(self) -> tuple[float, ...]:
        limits = unbounded(self.max_leaf_nodes), unbounded(self.max_depth), -self.min_samples_leaf
        return *limits, self.max_iter * self.learning_rate, -self.l2_regularization

    def seconds(self, shape: Shape, queries: int) -> float:
        return 3e-4 * shape.columns + self.max_iter * histogram_seconds(shape, unbounded(self.max_leaf_nodes))

    def check(self, shape: Shape) -> None:
        super().check(shape)
        if self.loss in ("poisson", "gamma"):
            shape.require_counts("loss", above_zero=self.loss == "gamma")
        if self.loss == "quantile" and self.quantile is None:
            raise ParameterError("loss", "The quantile loss needs `quantile`, such as 0.5.")

    def fit(self, training: Training) -> Any:
        model = self.build(training.task, training.seed, categorical_features=training.categorical)
        with openmp(training.X.size):
            if not self.splits_internally(len(training.y)) or early_stopping.can_hold_out_rows(
                training, self.validation_fraction
            ):
                return model.fit(training.X, training.y)
            X, y, held_X, held_y = early_stopping.hold_out(training, self.validation_fraction, self.random_state)
            return model.set_params(early_stopping=True).fit(X, y, X_val=held_X, y_val=held_y)

    def predict(self, model: Any, training: Training, query: Query) -> Answer:
        with openmp(query.X.size):
            return super().predict(model, training, query)

    def stages(self, model: Any, sizes: list[int], training: Training, query: Query) -> Iterable[Answer]:
        staged = model.staged_predict(query.X) if training.classes is None else model.staged_predict_proba(query.X)
        for done, size in pairwise(chain([0], sizes)):
            if size >= model.n_iter_:
                yield self.predict(model, training, query)
            else:
                stage = next(islice(staged, size - done - 1, None)).copy()
                yield Answer(stage) if training.classes is None else Answer.likeliest(stage)
