"""The best threshold on a score, how far it varies, and what it gives on rows that had no part in choosing it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from tenfold.arrays import Floats, Ints, generator
from tenfold.inference.curves import thinned
from tenfold.inference.estimates import Evaluation
from tenfold.inference.intervals.bootstrap import percentile_bounds, replicate
from tenfold.inference.intervals.cells import CellIntervals, Matrices
from tenfold.inference.intervals.scales import NO_BOUNDS, Bounds
from tenfold.inference.sampling import SamplingDesign
from tenfold.metrics.compiled import blocks
from tenfold.metrics.counts import Counts
from tenfold.metrics.label_metrics import CountMetric, cost_matrix
from tenfold.metrics.metric import METRICS
from tenfold.metrics.ranking import Places, Ranking, places, rankings
from tenfold.metrics.sample import Options, Rows, look_up
from tenfold.resampling.folds import dealt, dealt_copies
from tenfold.schemas import Estimate, Result, Spec, finite

Rate = Literal["sensitivity", "recall", "specificity", "precision", "npv"]
Aim = Literal["youden", "cost", "f_beta", "f1", "accuracy", "mcc", Rate]
_SHOWN = ("sensitivity", "specificity", "precision", "npv", "accuracy", "f1")
_ROUNDS, _FOLDS, _REPEATS = 200, 10, 5
_RESAMPLED_STEPS = 2_000
_SLACK = 1e-12


class ThresholdRule(Spec):
    by: Aim = "youden"
    """What to optimise. `youden` is sensitivity + specificity − 1; `cost` uses `costs` and `f_beta` uses `beta`."""
    at_least: dict[Rate, Annotated[float, Field(gt=0, le=1)]] = Field(default={})
    """Constraints, such as `{"precision": 0.9}`."""

    @model_validator(mode="after")
    def _default_aim(self) -> Self:
        if self.at_least and "by" not in self.model_fields_set:
            self.by = "specificity" if self.at_least.keys() & {"sensitivity", "recall", "npv"} else "sensitivity"
        return self


class BestThreshold(Result):
    by: str
    at_least: dict[str, float]
    threshold: Estimate
    """Predict positive from this score up. The bounds say how far the choice varies between resamples."""
    apparent: dict[str, float | None]
    """Figures on the rows that chose the threshold. They are optimistic."""
    corrected: dict[str, Estimate]
    """Figures from cross-validating the choice: what to expect on new rows."""


def _running(weights: Floats) -> Floats:
    """The weight flagged at each cut: cut 0 flags nothing, and cut i the first i steps."""
    return np.concatenate([np.zeros_like(weights[..., :1, :]), np.cumsum(weights, axis=-2)], axis=-2)


def _at(running: Floats, cuts: Ints) -> Floats:
    """The confusion matrix at each cut."""
    flagged = look_up(np.swapaxes(running, -1, -2), cuts[..., None, None])[..., 0]
    return np.stack([np.maximum(running[..., -1, :] - flagged, 0), flagged], axis=-1)


def _metric(name: str) -> CountMetric:
    metric = METRICS[name]
    assert isinstance(metric, CountMetric)
    return metric


class _Chooser:
    def __init__(self, rule: ThresholdRule, rows: Rows) -> None:
        order = [1 - rows.focus, rows.focus]
        self.rule, self.beta, self.costs = rule, rows.options.beta, cost_matrix(rows)[np.ix_(order, order)]

    def mean_cost(self, counts: Counts) -> Any:
        cells = counts.tn, counts.fp, counts.fn, counts.tp
        return sum(cost * cell for cost, cell in zip(self.costs.flat, cells, strict=True)) / counts.total

    def cuts(self, running: Floats) -> Ints:
        """The best cut, the highest of equals; −1 where none meets the constraints."""
        parts = [self._merit(running[..., each, :], running[..., -1:, :]) for each in blocks(running.shape[-2], 8)]
        merit = np.concatenate(parts, axis=-1)
        best = merit.max(axis=-1, keepdims=True)
        return np.where(best[..., 0] > -np.inf, (merit >= best - _SLACK * np.abs(best)).argmax(axis=-1), -1)

    def _merit(self, flagged: Floats, sides: Floats) -> Floats:
        fp, tp = flagged[..., 0], flagged[..., 1]
        tn, fn = np.maximum(sides[..., 0] - fp, 0), np.maximum(sides[..., 1] - tp, 0)
        # With the cuts adjacent in memory, NumPy's inner loops run over them and not over two classes.
        table = np.moveaxis(np.array([[tn, tp], [fp, fn], [fn, fp]]), (0, 1), (-2, -1))
        counts, by = Counts(table, 1, self.beta), self.rule.by
        if by == "cost":
            merit = -self.mean_cost(counts)
        else:
            merit = _metric("balanced_accuracy" if by == "youden" else by).formula(counts)
        if by == "specificity":  # Of cuts that flag the same negatives, the lowest finds the most positives.
            merit = merit + 1e-9 * counts.tp / counts.total
        allowed = ~np.isnan(merit)
        for name, least in self.rule.at_least.items():
            allowed &= _metric(name).formula(counts) >= least - _SLACK
        return np.where(allowed, merit, -np.inf)


def best_threshold(rule: ThresholdRule, evaluation: Evaluation) -> BestThreshold:
    ranking, chooser = rankings(evaluation.sample)[0], _Chooser(rule, evaluation.sample.rows)
    running = _running(ranking.weights)
    result = BestThreshold(
        by=rule.by, at_least=rule.at_least, threshold=Estimate(value=None), apparent={}, corrected={}
    )
    if running[-1].min() == 0 or (cut := chooser.cuts(running)) < 0:
        result.threshold.reason = "No threshold meets the constraints, or the truth holds only one class."
        return result
    names = list(dict.fromkeys([*_SHOWN, *([rule.by] if rule.by in METRICS else [])]))
    counts = Counts.of(_at(running, cut), 1, chooser.beta)
    result.apparent = {name: finite(_metric(name).formula(counts)) for name in names}
    cells, design = _coarse(evaluation, ranking, running[-1], int(cut))
    held_out = _cross_validated(chooser, cells, design, evaluation.inference.seed)
    result.corrected = _corrected(held_out, names, chooser, evaluation)
    if rule.by == "cost":
        result.apparent["expected_cost"] = finite(chooser.mean_cost(counts))
        result.corrected["expected_cost"] = _corrected_cost(held_out, chooser, evaluation)
    value = float(ranking.thresholds[cut - 1]) if cut else np.inf
    bounds = _variation(chooser, cells, design, evaluation) if evaluation.confidence else NO_BOUNDS
    reason = "The best threshold is infinite: it is best to flag no row, or only those with an infinite score."
    ends = np.minimum(bounds.lower, value), np.maximum(bounds.upper, value)
    result.threshold = Estimate.of(value, *ends, bounds.method, reason=reason)
    return result


def _coarse(evaluation: Evaluation, ranking: Ranking, sides: Floats, cut: int) -> tuple[Places, SamplingDesign]:
    """The rows to resample, on few enough steps to search them in every round. The chosen cut stays among them."""
    ends = np.union1d(thinned(ranking, sides, _RESAMPLED_STEPS, False)[0][:, 0].astype(np.int64), max(cut - 1, 0))
    thresholds = ranking.thresholds[ends]
    if not evaluation.design.plain:
        fine = places(evaluation.sample.rows)[0].of_row
        merged = np.repeat(np.arange(len(ends)), np.diff(ends, prepend=-1))
        return Places(2 * merged[fine // 2] + fine % 2, len(ends), lambda: thresholds), evaluation.design
    weights = np.add.reduceat(ranking.weights, np.concatenate([[0], ends[:-1] + 1])).reshape(-1)
    filled = np.flatnonzero(weights)
    return Places(filled, len(ends), lambda: thresholds), SamplingDesign(len(filled), weights[filled], frequency=True)


def _cross_validated(chooser: _Chooser, cells: Places, design: SamplingDesign, seed: int) -> Floats:
    """The confusion matrix of held-out folds, averaged over repeats. A fold with no allowed cut flags nothing."""
    rng, matrix = generator(seed, "threshold"), np.zeros((2, 2))
    for _ in range(_REPEATS):
        held_out = _running(np.stack([cells.ranking(fold).weights for fold in _folds(design, rng)]))
        cuts = chooser.cuts(held_out.sum(axis=0) - held_out)
        matrix += _at(held_out, np.maximum(cuts, 0)).sum(axis=0)
    return matrix / _REPEATS


def _folds(design: SamplingDesign, rng: np.random.Generator) -> Iterable[Floats]:
    """The row weights of each fold."""
    if design.plain and design.weights is not None:
        return dealt_copies(design.weights, _FOLDS, rng)
    folds = dealt(rng.permutation(int(design.units)), _FOLDS)
    return (design.row_weights((folds == fold) * 1.0) for fold in range(_FOLDS))


def _independent(matrix: Floats, evaluation: Evaluation) -> Floats:
    return matrix * (evaluation.ranks.effective_rows(0) / matrix.sum(axis=1)).min()


def _corrected(matrix: Floats, names: list[str], chooser: _Chooser, evaluation: Evaluation) -> dict[str, Estimate]:
    matrices = Matrices(_independent(matrix, evaluation) if evaluation.confidence else matrix, 1, chooser.beta)
    intervals = CellIntervals(matrices, evaluation.design, evaluation.confidence) if evaluation.confidence else None
    return {
        metric.name: evaluation.inference.estimate(
            metric.formula(matrices.counts), intervals.bounds(metric) if intervals else NO_BOUNDS, metric.undefined
        )
        for metric in map(_metric, names)
    }


def _corrected_cost(matrix: Floats, chooser: _Chooser, evaluation: Evaluation) -> Estimate:
    rows = Rows(*np.divmod(np.arange(4), 2), classes=2, options=Options(costs=chooser.costs))
    weights = (_independent(matrix, evaluation) if evaluation.confidence else matrix).reshape(-1)
    cells = Evaluation(rows, SamplingDesign(4, weights, frequency=True), replace(evaluation.inference, rounds=None))
    return cells.estimates([METRICS["expected_cost"]])["expected_cost"]


def _variation(chooser: _Chooser, cells: Places, design: SamplingDesign, evaluation: Evaluation) -> Bounds:
    of_steps = cells.find_thresholds()
    thresholds = np.concatenate([of_steps[:1], of_steps, [np.nan]])

    def chosen(weights: Floats) -> list[Floats]:
        return [thresholds[chooser.cuts(_running(cells.ranking(weights).weights))]]

    (drawn,) = replicate(chosen, design, _ROUNDS, evaluation.inference.seed)
    return percentile_bounds(drawn, design, evaluation.confidence)
