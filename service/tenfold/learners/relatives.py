"""A learner's relatives: the simpler, richer, bagged and boosted models that are worth trying in its place."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import singledispatch
from typing import Any, Literal

from tenfold.learners.kinds.boosting import GradientBoostingLearner, HistGradientBoostingLearner
from tenfold.learners.kinds.boosting_extra import ExtraLearner, LightgbmLearner, XgboostLearner
from tenfold.learners.kinds.discriminants import GaussianLearner, LdaLearner, QdaLearner
from tenfold.learners.kinds.ensembles import AdaBoostLearner, EnsembleLearner
from tenfold.learners.kinds.least_squares import BestSubsetLearner, LassoLearner, LinearLearner, RidgeLearner
from tenfold.learners.kinds.logistic import LogisticLearner
from tenfold.learners.kinds.neighbors import KnnLearner
from tenfold.learners.kinds.networks import MlpLearner
from tenfold.learners.kinds.svm import SvmLearner
from tenfold.learners.kinds.trees import CriterionLearner, TreeLearner
from tenfold.learners.learner import Learner
from tenfold.learners.names import label, shown
from tenfold.learners.parameters import Parameters, Shape
from tenfold.learners.steps import (
    CodingStep,
    PcaStep,
    PolynomialStep,
    SelectKBestStep,
    SplineStep,
    StandardizeStep,
    Step,
)

Change = Literal["pruning", "simpler_model", "bagging", "richer_model", "boosting", "scaling"]
Settings = Iterator[tuple[Change, dict[str, Any]]]

SIMPLIFYING: tuple[Change, ...] = ("pruning", "simpler_model")
_BOOSTERS = (GradientBoostingLearner, HistGradientBoostingLearner, ExtraLearner, AdaBoostLearner)
_BAGGED_TREES = 15
"""An average of so many keeps only a fifteenth of the variance that bagging can remove."""
_STANDARDIZE = {"type": "standardize"}


@dataclass(frozen=True)
class Relative:
    remedy: Change
    spec: dict[str, Any]
    """As a request names a learner."""
    unrelated: bool = False
    """Whether it is of another family, so that only its errors can show if it is the simpler or the richer."""

    @property
    def name(self) -> str:
        stages = [*self.spec.get("preprocess", ()), self.spec]
        return " → ".join(label(stage["type"], stage.get("params", {})) for stage in stages)


def references(shape: Shape) -> list[Relative]:
    """A standardised linear model and a small booster. One or the other does well on most tables."""
    leaves = min(max(round(math.sqrt(shape.rows) / 4), 4), 31)
    booster = {"max_iter": 40, "learning_rate": 0.15, "max_leaf_nodes": leaves}
    return [
        Relative("simpler_model", _spec("logistic" if shape.classes else "ridge", {}, [_STANDARDIZE]), unrelated=True),
        Relative("boosting", _spec("hist_gradient_boosting", booster)),
    ]


def relatives(learner: Learner, preprocess: Sequence[Step], shape: Shape) -> Iterator[Relative]:
    """Those of a learner as a request gives it. Some may not suit the data, which expanding them will show."""
    params, steps = shown(learner), [_spec(step.type, shown(step)) for step in preprocess]
    is_scaled = any(isinstance(step, StandardizeStep) and step.with_std for step in preprocess)
    scaled = steps if is_scaled else [*steps, _STANDARDIZE]
    for remedy, changes in _retuned(learner, shape):
        yield Relative(remedy, _spec(learner.type, params | changes, steps))
    for place, step in enumerate(preprocess):
        for remedy, changes in _retuned(step, shape):
            changed = [*steps[:place], _spec(step.type, shown(step) | changes), *steps[place + 1 :]]
            yield Relative(remedy, _spec(learner.type, params, changed))
    if learner.distance_based and not is_scaled:
        yield Relative("scaling", _spec(learner.type, params, scaled))
    if isinstance(learner, TreeLearner):
        limits = {name: value for name, value in params.items() if name != "splitter"}
        yield Relative("bagging", _spec("random_forest", limits | {"n_estimators": _BAGGED_TREES}, steps))
    if isinstance(learner, LinearLearner):
        for share in (0.01, 0.3):
            yield Relative("simpler_model", _spec("ridge", {"alpha": _rounded(share * shape.rows)}, scaled))
    linear, booster = references(shape)
    if learner.linear or isinstance(learner, LogisticLearner | LdaLearner):
        plain = all(isinstance(step, StandardizeStep | CodingStep) for step in preprocess)
        if plain and 2 * shape.columns**2 <= shape.rows:  # Four rows for each product.
            yield Relative("richer_model", linear.spec | {"preprocess": [*scaled, {"type": "polynomial"}]})
    elif not learner.reads_features:
        yield Relative("richer_model", linear.spec)
    else:
        yield linear
    if not isinstance(learner, _BOOSTERS):
        yield booster


def against_variance(learner: Learner) -> list[Change]:
    """The textbook remedies, for where none was tried."""
    if isinstance(learner, TreeLearner):
        return ["pruning", "bagging"]
    steady = learner.linear or isinstance(
        learner, CriterionLearner | EnsembleLearner | LogisticLearner | GaussianLearner
    )
    return ["simpler_model"] if steady else ["simpler_model", "bagging"]


def against_bias(learner: Learner) -> list[Change]:
    return ["richer_model"] if isinstance(learner, _BOOSTERS) else ["richer_model", "boosting"]


def _spec(kind: str, params: dict[str, Any], steps: Sequence[dict[str, Any]] = ()) -> dict[str, Any]:
    return {"type": kind} | ({"params": params} if params else {}) | ({"preprocess": list(steps)} if steps else {})


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")


def _larger(count: int, rows: int) -> list[int]:
    """Two larger counts of rows to average over: at least the cube root and the square root of their number."""
    counts = max(3 * count, round(rows ** (1 / 3))), max(9 * count, round(math.sqrt(rows)))
    return [each for each in counts if 4 * each <= rows]


def _either_way(name: str, simpler: Any, richer: Any) -> Settings:
    yield "simpler_model", {name: simpler}
    yield "richer_model", {name: richer}


@singledispatch
def _retuned(stage: Parameters, shape: Shape) -> Settings:
    """Changes to the parameters that set the flexibility of a learner or a step."""
    yield from ()


@_retuned.register
def _trees(learner: CriterionLearner, shape: Shape) -> Settings:
    leaf = learner.min_samples_leaf
    leaf = leaf if isinstance(leaf, int) else math.ceil(leaf * shape.rows)
    for larger in _larger(leaf, shape.rows):
        yield "pruning" if isinstance(learner, TreeLearner) else "simpler_model", {"min_samples_leaf": larger}
    looser = {
        "max_depth": learner.max_depth and learner.max_depth + 3,
        "max_leaf_nodes": learner.max_leaf_nodes and learner.max_leaf_nodes * 4,
        "min_samples_leaf": leaf > 1 and math.ceil(leaf / 4),
        "min_samples_split": learner.min_samples_split != 2 and 2,
        "ccp_alpha": _rounded(learner.ccp_alpha / 10),
        "min_impurity_decrease": _rounded(learner.min_impurity_decrease / 10),
    }
    if changes := {name: value for name, value in looser.items() if value}:
        yield "richer_model", changes


def _boosted(rate: float, size: str, smaller: int, larger: int | None) -> Settings:
    """The learning rate stands in for the number of rounds, and costs nothing."""
    yield "simpler_model", {"learning_rate": _rounded(rate / 2), size: smaller}
    yield "richer_model", {"learning_rate": _rounded(max(min(3 * rate, 0.5), rate)), size: larger}


@_retuned.register
def _gradient_boosting(learner: GradientBoostingLearner | XgboostLearner, shape: Shape) -> Settings:
    depth = learner.max_depth
    return _boosted(learner.learning_rate, "max_depth", math.ceil((depth or 6) / 2), depth and depth + 2)


@_retuned.register
def _histogram_boosting(learner: HistGradientBoostingLearner, shape: Shape) -> Settings:
    leaves = learner.max_leaf_nodes
    return _boosted(learner.learning_rate, "max_leaf_nodes", max((leaves or 31) // 4, 2), leaves and 2 * leaves)


@_retuned.register
def _lightgbm(learner: LightgbmLearner, shape: Shape) -> Settings:
    return _boosted(learner.learning_rate, "num_leaves", max(learner.num_leaves // 4, 2), 2 * learner.num_leaves)


@_retuned.register
def _ensemble(learner: EnsembleLearner, shape: Shape) -> Settings:
    base = learner.base
    if isinstance(learner, AdaBoostLearner) and learner.estimator is None:
        base = TreeLearner(max_depth=1 if shape.classes else 3)
    for remedy, changes in _retuned(base, shape):
        changed = _spec(base.type, shown(base) | changes)
        yield "simpler_model" if remedy in SIMPLIFYING else remedy, {"estimator": changed}


@_retuned.register
def _neighbours(learner: KnnLearner, shape: Shape) -> Settings:
    for larger in _larger(learner.n_neighbors, shape.rows):
        yield "simpler_model", {"n_neighbors": larger}
    yield "richer_model", {"n_neighbors": math.ceil(learner.n_neighbors / 3)}


@_retuned.register
def _ridge(learner: RidgeLearner, shape: Shape) -> Settings:
    return _either_way("alpha", _rounded(max(30 * learner.alpha, shape.rows / 100)), _rounded(learner.alpha / 30))


@_retuned.register
def _lasso(learner: LassoLearner, shape: Shape) -> Settings:
    return _either_way("alpha", _rounded(5 * learner.alpha), _rounded(learner.alpha / 20))


@_retuned.register
def _inverse_penalty(learner: LogisticLearner | SvmLearner, shape: Shape) -> Settings:
    if learner.C is None or dict(learner).get("penalty", "l2") is None:
        yield "simpler_model", {"C": 0.1, "penalty": "l2"}
    else:
        yield from _either_way("C", _rounded(learner.C / 20), _rounded(20 * learner.C))


@_retuned.register
def _network(learner: MlpLearner, shape: Shape) -> Settings:
    yield "simpler_model", {"alpha": _rounded(max(30 * learner.alpha, 1))}
    wider = [2 * neurons for neurons in learner.hidden_layer_sizes]
    yield "richer_model", {"hidden_layer_sizes": wider, "alpha": _rounded(learner.alpha / 30)}


@_retuned.register
def _linear_discriminant(learner: LdaLearner, shape: Shape) -> Settings:
    if learner.shrinkage is None:
        yield "simpler_model", {"solver": "lsqr", "shrinkage": "auto"}


@_retuned.register
def _quadratic_discriminant(learner: QdaLearner, shape: Shape) -> Settings:
    return _either_way("reg_param", _rounded((1 + 3 * learner.reg_param) / 4), _rounded(learner.reg_param / 10))


@_retuned.register
def _selection(stage: BestSubsetLearner | SelectKBestStep | PcaStep, shape: Shape) -> Settings:
    name = "n_components" if isinstance(stage, PcaStep) else "k"
    if isinstance(kept := getattr(stage, name), int):
        yield from _either_way(name, math.ceil(kept / 2), max(min(2 * kept, shape.columns), kept, 1))


@_retuned.register
def _polynomial(step: PolynomialStep, shape: Shape) -> Settings:
    return _either_way("degree", math.ceil(step.degree / 2), step.degree + 1)


@_retuned.register
def _spline(step: SplineStep, shape: Shape) -> Settings:
    return _either_way("n_knots", max(step.n_knots // 2, 2), 2 * step.n_knots)
