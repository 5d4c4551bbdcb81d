"""XGBoost and LightGBM, which come with the `boosting` extra."""

from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from math import inf
from typing import Any, ClassVar

from pydantic import Field

from tenfold.learners.kinds.boosting import histogram_seconds
from tenfold.learners.kinds.staged import StagedLearner
from tenfold.learners.learner import Answer, Query, Training, both
from tenfold.learners.parameters import (
    ClassWeight,
    Count,
    Members,
    NonNegative,
    ParameterError,
    Positive,
    Seed,
    Shape,
    Share,
)
from tenfold.learners.threads import thread_count
from tenfold.schemas import Task


@cache
def installed(package: str) -> bool:
    return find_spec(package) is not None


class ExtraLearner(StagedLearner):
    fixed: ClassVar[dict[str, Any]]
    only: ClassVar[dict[str, Task]] = {"scale_pos_weight": "classification"}

    n_estimators: Members = 100
    subsample: Share = 1.0
    colsample_bytree: Share = 1.0
    reg_alpha: NonNegative = 0.0
    scale_pos_weight: Positive = 1.0
    """Two classes: the weight of the `positive` one."""
    random_state: Seed = None

    @property
    def takes_missing(self) -> bool:
        return True

    @property
    def most_levels(self) -> float:
        return inf

    @property
    def weighs_positive(self) -> bool:
        return self.scale_pos_weight != 1

    def check(self, shape: Shape) -> None:
        super().check(shape)
        if not installed(self.type):
            raise ParameterError(
                "type",
                f"{self.type!r} is not installed on this server. Install it with `pip install {self.type}`, "
                "or use 'hist_gradient_boosting'.",
            )
        if self.weighs_positive and shape.positive is None:
            remedy = "Set `positive` to one of them." if shape.classes == 2 else f"There are {shape.classes}."
            raise ParameterError("scale_pos_weight", f"It weighs the positive one of two classes. {remedy}")

    def build(self, task: Task, seed: int, **changes: Any) -> Any:
        return super().build(task, seed, **{"n_jobs": 1, **self.fixed, **changes})

    def _threaded(self, training: Training) -> Any:
        return self.build(training.task, training.seed, n_jobs=thread_count(training.X.size))

    def first_rounds(self, size: int) -> dict[str, Any]:
        """The arguments that make a prediction use only the first rounds."""
        raise NotImplementedError

    def stages(self, model: Any, sizes: list[int], training: Training, query: Query) -> Iterable[Answer]:
        for size in sizes:
            if training.classes is None:
                yield Answer(model.predict(query.X, **self.first_rounds(size)))
            else:
                yield Answer.likeliest(model.predict_proba(query.X, **self.first_rounds(size)))


class XgboostLearner(ExtraLearner):
    """XGBoost's gradient boosting. It needs the `boosting` extra."""

    type = "xgboost"
    estimators = both("xgboost:XGB")
    single_precision = True
    fixed: ClassVar[dict[str, Any]] = {"verbosity": 0}

    learning_rate: Positive = 0.3
    max_depth: int = Field(default=6, ge=0, le=30)
    max_leaves: int = Field(default=0, ge=0, le=131_072)
    min_child_weight: NonNegative = 1.0
    gamma: NonNegative = 0.0
    reg_lambda: NonNegative = 1.0
    max_bin: int = Field(default=256, ge=2, le=65_536)

    def fit(self, training: Training) -> Any:
        model = self._threaded(training)
        if training.categorical is not None:
            model.set_params(enable_categorical=True, feature_types=["c" if c else "q" for c in training.categorical])
        return model.fit(training.X, training.y)

    def complexity(self) -> tuple[float, ...]:
        return self.max_depth or 99, self.n_estimators * self.learning_rate, -self.gamma, -self.reg_lambda

    def seconds(self, shape: Shape, queries: int) -> float:
        return self.n_estimators * histogram_seconds(shape, 2 ** (self.max_depth or 10))

    def first_rounds(self, size: int) -> dict[str, Any]:
        return {"iteration_range": (0, size)}


class LightgbmLearner(ExtraLearner):
    """LightGBM's gradient boosting. It needs the `boosting` extra."""

    type = "lightgbm"
    estimators = both("lightgbm:LGBM")
    # Left alone it times two ways of building histograms and takes the faster, which need not repeat.
    fixed: ClassVar[dict[str, Any]] = {"verbose": -1, "force_col_wise": True, "deterministic": True}

    learning_rate: Positive = 0.1
    num_leaves: int = Field(default=31, ge=2, le=131_072)
    max_depth: int = Field(default=-1, ge=-1, le=1000)
    min_child_samples: Count = 20
    min_child_weight: NonNegative = 1e-3
    min_split_gain: NonNegative = 0.0
    reg_lambda: NonNegative = 0.0
    subsample_freq: int = Field(default=0, ge=0, le=100_000)
    """`subsample` applies only where this is above 0."""
    class_weight: ClassWeight = None

    def fit(self, training: Training) -> Any:
        categories = "auto" if training.categorical is None else training.categorical.nonzero()[0].tolist()
        return self._threaded(training).fit(training.X, training.y, categorical_feature=categories)

    def complexity(self) -> tuple[float, ...]:
        return self.num_leaves, self.n_estimators * self.learning_rate, -self.min_child_samples, -self.reg_lambda

    def seconds(self, shape: Shape, queries: int) -> float:
        return 0.4 * self.n_estimators * histogram_seconds(shape, self.num_leaves)

    def first_rounds(self, size: int) -> dict[str, Any]:
        return {"num_iteration": size}
