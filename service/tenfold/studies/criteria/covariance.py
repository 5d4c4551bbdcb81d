"""The covariance penalty for any learner: redraw the targets twice, refit, and see how far the fit follows them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from tenfold.arrays import Floats, generator
from tenfold.fitting import Engine, FitDiagnostics
from tenfold.learners import Candidate, expand, load
from tenfold.learners.spec import parse_learner
from tenfold.limits import Limits
from tenfold.metrics import Predictions
from tenfold.resampling import KFold, Split, Units
from tenfold.studies.study import Part
from tenfold.synthetic import draw_classes
from tenfold.tables.dataset import Dataset

MOST_REFERENCE_ROWS = 10_000
MOST_REFERENCE_COLUMNS = 50
SAMPLED_ROWS = 5_000


def as_columns(data: Dataset, values: Any) -> Floats:
    """Targets or predictions with a last axis: the number itself, or one indicator for each class."""
    if data.classes is None:
        return np.asarray(values[..., None])
    return np.asarray(values[..., None] == np.arange(len(data.classes)), dtype=np.float64)


@dataclass(frozen=True)
class ReferenceModel:
    """The model that targets are redrawn from: a cross-fitted blend of a constant, a linear model and trees.

    No candidate can play this part, since one that interpolates would leave no noise to redraw.
    """

    engine: Engine

    @classmethod
    def beside(cls, engine: Engine, limits: Limits) -> Self:
        data = replace(engine.data, time=None)
        return cls(Engine(data, _reference_candidates(data, engine.candidates, limits), engine.seed))

    @cached_property
    def mean(self) -> Floats:
        """Rows by the target's columns. Each row is predicted by models that did not see it."""
        data, rng = self.engine.data, generator(self.engine.seed, "reference")
        target = as_columns(data, data.y)
        centre = target.mean(axis=0)
        folds = min(5 if len(data) < MOST_REFERENCE_ROWS else 2, Units.of(data).count)
        if folds < 2:
            return np.tile(centre, (len(data), 1))
        splits = [
            replace(split, train=rng.permutation(split.train)[:MOST_REFERENCE_ROWS])
            for split in KFold(k=folds).split(data, self.engine.seed)
        ]
        fitted = self.engine.predict(splits, scores=data.classes is not None).test
        opinions = as_columns(data, fitted.values) if fitted.scores is None else fitted.scores
        opinions = np.delete(opinions, list(fitted.failures), axis=0)[:, np.argsort(fitted.rows)] - centre
        design = opinions.reshape(len(opinions), -1).T
        shares = load("scipy.optimize:nnls")(design, (target - centre).ravel())[0]
        return np.asarray(centre + np.tensordot(shares / max(shares.sum(), 1), opinions, axes=1))

    @cached_property
    def squared_error(self) -> float:
        return float(np.mean((self.engine.data.y - self.mean[:, 0]) ** 2))

    def redraw(self, noise_variance: float | None, rng: np.random.Generator) -> Dataset:
        data = self.engine.data
        if data.classes is not None:
            return replace(data, y=draw_classes(self.mean, rng))
        spread = np.sqrt(noise_variance or self.squared_error)
        return replace(data, y=self.mean[:, 0] + spread * rng.standard_normal(len(data)))


def _reference_candidates(data: Dataset, beside: Sequence[Candidate], limits: Limits) -> list[Candidate]:
    features = [data.features[column] for column in sorted(set().union(*{each.columns for each in beside}))]
    if not features:
        return expand([parse_learner("baseline")], data, limits)
    linear: dict[str, Any] = {"type": "logistic", "grid": {"C": [0.03, 3]}}
    trees: dict[str, Any] = {"type": "random_forest", "params": {"n_estimators": 20, "min_samples_leaf": 3}}
    if data.classes is None:
        linear = {"type": "ridge", "grid": {"alpha": [0.1, 100]}}
        boosting = {"max_iter": 40, "learning_rate": 0.25, "max_leaf_nodes": 6, "min_samples_leaf": 5}
        trees = {"type": "hist_gradient_boosting", "params": boosting}
    steps: list[Any] = ["standardize"]
    if sum(len(feature.levels or [0]) for feature in features) > MOST_REFERENCE_COLUMNS:
        steps.append({"type": "select_k_best", "params": {"k": MOST_REFERENCE_COLUMNS}})
    shared = {"features": [feature.name for feature in features], "preprocess": steps}
    own_limits = limits.model_copy(update={"max_candidates": 4})
    return expand([parse_learner(spec) for spec in ("baseline", linear | shared, trees | shared)], data, own_limits)


def rows_to_predict(engine: Engine, which: Sequence[int]) -> int:
    """All rows, or a sample where predicting them is most of the cost, as for k-NN on a tall table."""
    rows = len(engine.data)
    sampling_pays = 4 * engine.seconds(which, rows, SAMPLED_ROWS) < engine.seconds(which, rows, rows)
    return SAMPLED_ROWS if sampling_pays else rows


def perturb(engine: Engine, which: Sequence[int], reference: ReferenceModel, noise: float | None, pairs: range) -> Part:
    """Candidates by pairs. Half the product of the changes in fit and target is unbiased for their covariance."""
    data, rows, predicted = engine.data, np.arange(len(engine.data)), rows_to_predict(engine, which)
    follows, optimism = np.zeros((2, len(which), len(pairs)))
    moved, diagnostics = np.zeros(len(pairs)), FitDiagnostics()
    for place, pair in enumerate(pairs):
        rng = generator(engine.seed, "perturbation", pair)
        draws = [reference.redraw(noise, rng) for _ in range(2)]
        split = Split(rows, np.sort(rng.permutation(rows)[:predicted]), pair)
        first, second = (
            replace(engine, data=draw, converge=False).predict([split], which, scores=data.classes is not None).test
            for draw in draws
        )
        diagnostics.add(FitDiagnostics(second.failures | first.failures))
        change = as_columns(data, draws[0].y[split.test]) - as_columns(data, draws[1].y[split.test])
        moved[place] = np.sum(change**2)
        for position in set(range(len(which))) - set(diagnostics.failures):
            follows[position, place] = np.vdot(_soft(data, first, position) - _soft(data, second, position), change)
            decided = as_columns(data, first.values[position]) - as_columns(data, second.values[position])
            optimism[position, place] = np.vdot(decided, change) / (2 * predicted)
    return {
        "df": len(data) * np.divide(follows, moved, out=np.zeros_like(follows), where=moved > 0),
        "optimism": optimism,
        **diagnostics.pack(),
        "reference_error": reference.squared_error,
    }


def _soft(data: Dataset, fitted: Predictions, position: int) -> Floats:
    if fitted.scores is not None and fitted.gives("probabilities")[position]:
        return np.asarray(fitted.scores[position])
    return as_columns(data, fitted.values[position])
