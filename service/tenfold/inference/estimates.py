"""One model's predictions to Estimates: each metric's value, with the interval that suits it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from tenfold.arrays import Floats
from tenfold.inference.independence import correlation_p_value
from tenfold.inference.intervals.bootstrap import percentile_bounds, replicate
from tenfold.inference.intervals.cells import CellIntervals, Matrices, class_products, class_squares, matrix_squares
from tenfold.inference.intervals.general import ROUNDING, influence_bounds, quantile_bounds, unseen_bounds
from tenfold.inference.intervals.ranks import RankIntervals
from tenfold.inference.intervals.scales import NO_BOUNDS, Bounds
from tenfold.inference.sampling import SamplingDesign
from tenfold.metrics.compiled import blocks, side_by_side
from tenfold.metrics.counts import Counts, confusion_matrix, counts
from tenfold.metrics.error_metrics import MEDIAN_ERROR, absolute_errors, error_quantiles
from tenfold.metrics.label_metrics import CountMetric
from tenfold.metrics.metric import Metric
from tenfold.metrics.ranking_metrics import RankMetric
from tenfold.metrics.sample import Rows, Sample, bincount, kept, once
from tenfold.schemas import Estimate, finite

_FEW_CELLS, _MOST_CELLS = 10_000, 1_000_000
ONE_UNIT = "An interval needs two or more independent test rows, groups or times."
_NO_ROWS = "This class has no rows, or the others have none."


@dataclass(frozen=True)
class Inference:
    """What a request asks of every figure."""

    confidence: float | None
    """None asks for no intervals."""
    rounds: int | None = None
    seed: int = 0
    unit: float = 1.0
    """What regression values were divided by, to keep their squares in range."""

    def estimate(self, value: float, bounds: Bounds, reason: str, power: int = 0) -> Estimate:
        figures = [value, bounds.lower, bounds.upper]
        for _ in range(power if self.unit != 1 else 0):
            figures = [figure * self.unit for figure in figures]
        return Estimate.of(figures[0], figures[1], figures[2], bounds.method, reason=reason)


def merged(models: Sequence[Rows], design: SamplingDesign) -> tuple[list[Rows], SamplingDesign]:
    """Independent rows with the same true and predicted classes, as one row with a frequency weight."""
    first = models[0]
    shape = (first.classes,) * (len(models) + 1)
    if not design.plain or not 0 < math.prod(shape) <= min(_MOST_CELLS, len(first)):
        return list(models), design
    cells = np.zeros(math.prod(shape))
    for block in blocks(len(first)) if len(cells) <= _FEW_CELLS else [slice(None)]:
        keys = first.truth[block]
        for rows in models:
            keys = keys * first.classes
            keys += rows.predicted[block]
        cells += bincount(keys, None if design.weights is None else design.weights[block], len(cells))
    filled = np.flatnonzero(cells)
    truth, *predictions = np.unravel_index(filled, shape)
    alike = [replace(first, truth=truth, predicted=predicted, scores=None) for predicted in predictions]
    return alike, SamplingDesign(len(filled), cells[filled], frequency=True)


def class_values(metric: Metric, sample: Sample) -> Floats:
    """The metric for each class against the rest, along the last axis."""
    if isinstance(metric, RankMetric):
        return metric.areas(sample)
    assert isinstance(metric, CountMetric)
    return metric.formula(_against_the_rest(sample))


@once
def _against_the_rest(sample: Sample) -> Counts:
    return Counts.of(counts(sample).against_the_rest(), 1, sample.rows.options.beta)


class Evaluation:
    """Metrics that can all be computed from one Sample."""

    def __init__(self, rows: Rows, design: SamplingDesign, inference: Inference) -> None:
        self.sample, self.design, self.inference = Sample(rows, design.weights), design, inference
        self.confidence = inference.confidence or 0.0

    def estimates(self, metrics: Sequence[Metric]) -> dict[str, Estimate]:
        draws = self.draws([metric.value for metric in metrics])
        estimates = {}
        for metric, drawn in zip(metrics, draws, strict=True):
            value = float(metric.value(self.sample))
            bounds = NO_BOUNDS
            if self.confidence and math.isfinite(value):
                bounds = self.resampled(value, drawn) or self._bounds(metric, value)
            estimate = estimates[metric.name] = self.inference.estimate(value, bounds, metric.undefined, metric.power)
            if estimate.value is not None and self.confidence and bounds.method is None:
                estimate.reason = ONE_UNIT
            if estimate.value is not None:
                estimate.p_value = finite(correlation_p_value(metric, value, self.sample, self.design))
        return estimates

    def with_intervals(self, confidence: float) -> "Evaluation":
        """Shares the sample, and so all that has been computed from it."""
        bounded = Evaluation(self.sample.rows, self.design, Inference(confidence, unit=self.inference.unit))
        bounded.sample = self.sample
        return bounded

    def by_class(self, metrics: Sequence[Metric]) -> list[dict[str, Estimate]]:
        """Estimates for each class against the rest."""
        draws = self.draws([partial(class_values, metric) for metric in metrics])
        classes: list[dict[str, Estimate]] = [{} for _ in range(self.sample.rows.classes)]
        for metric, drawn in zip(metrics, draws, strict=True):
            values = class_values(metric, self.sample).tolist()
            usual = self._class_bounds(metric, values) if self.confidence else [NO_BOUNDS] * len(values)
            reason = _NO_ROWS if isinstance(metric, RankMetric) else metric.undefined
            for label, (value, bounds) in enumerate(zip(values, usual, strict=True)):
                bounds = bounds if drawn is None else self.resampled(value, drawn[:, label]) or bounds
                classes[label][metric.name] = self.inference.estimate(value, bounds, reason)
        return classes

    def draws(self, figures: Sequence[Callable[[Sample], Floats]]) -> Sequence[Floats | None]:
        """Bootstrap replicates of the figures, where the request asks for them."""
        if not (self.confidence and self.inference.rounds and figures):
            return [None] * len(figures)
        rows, design = self._resampled_rows

        def evaluate(weights: Floats) -> list[Floats]:
            sample = Sample(rows, weights)
            return [figure(sample) for figure in figures]

        return replicate(evaluate, design, self.inference.rounds, self.inference.seed, cells(rows))

    @kept
    def _resampled_rows(self) -> tuple[Rows, SamplingDesign]:
        """In the order of their scores, rows are tallied without jumping about in memory."""
        rows = self.sample.rows
        if rows.scores is None or rows.classes != 2:
            return rows, self.design
        order = np.argsort(-rows.score(rows.focus), kind="stable")
        return rows.take(order), self.design.take(order)

    def resampled(self, value: float, drawn: Floats | None) -> Bounds | None:
        """None also where resamples never differ, as with a perfect score: the usual interval then stands."""
        if drawn is None:
            return None
        lower, upper, method = percentile_bounds(drawn, self.design, self.confidence)
        return Bounds(min(lower, value), max(upper, value), method) if upper - lower > ROUNDING * abs(value) else None

    def _bounds(self, metric: Metric, value: float) -> Bounds:
        rows, context = self.sample.rows, (self.sample, self.design, self.confidence)
        if self.design.units < 2 and not (self.design.plain and isinstance(metric, CountMetric)):
            return NO_BOUNDS
        if isinstance(metric, CountMetric):
            one_class = rows.classes == 2 or metric.needs_positive
            return (self._focus_cells if one_class else self._all_cells).bounds(metric)
        if isinstance(metric, RankMetric):
            return self.ranks.overall(metric, value)
        if metric is not MEDIAN_ERROR:
            return influence_bounds(metric, value, *context)
        lower, upper, method = quantile_bounds(0.5, absolute_errors(rows), error_quantiles(self.sample), *context[1:])
        bounds = Bounds(np.fmax(lower, 0), upper, method)
        return bounds if bounds.lower != upper and upper > 0 else unseen_bounds(metric, value, *context)

    def _class_bounds(self, metric: Metric, values: list[float]) -> list[Bounds]:
        if self.design.units < 2 and not self.design.plain:
            return [NO_BOUNDS] * len(values)
        if isinstance(metric, CountMetric):
            lower, upper, method = self._class_cells.bounds(metric)
            return [Bounds(*ends, method) for ends in zip(lower.tolist(), upper.tolist(), strict=True)]
        assert isinstance(metric, RankMetric)
        ranks = self.ranks

        def bounds(label: int) -> Bounds:
            return ranks.of_class(metric, label, values[label]) if math.isfinite(values[label]) else NO_BOUNDS

        return side_by_side(bounds, range(len(values)), self.design.rows)

    @kept
    def ranks(self) -> RankIntervals:
        return RankIntervals(self.sample, self.design, self.confidence)

    @kept
    def _all_cells(self) -> CellIntervals:
        rows = self.sample.rows
        squares = None if self.design.plain else matrix_squares(rows, self.design)
        matrices = Matrices(confusion_matrix(self.sample), None, rows.options.beta)
        return CellIntervals(matrices, self.design, self.confidence, squares, rows.classes)

    @kept
    def _class_cells(self) -> CellIntervals:
        return self._cells_of(slice(None))

    @kept
    def _focus_cells(self) -> CellIntervals:
        return self._cells_of(self.sample.rows.focus)

    def _cells_of(self, classes: Any) -> CellIntervals:
        matrices = Matrices(counts(self.sample).against_the_rest()[classes], 1, self.sample.rows.options.beta)
        squares = None if self.design.plain else class_squares(self._products[classes])
        return CellIntervals(matrices, self.design, self.confidence, squares, self.sample.rows.classes)

    @kept
    def _products(self) -> Floats:
        return class_products(self.sample.rows, self.design)


def cells(rows: Rows) -> int:
    """About how many numbers one bootstrap round works through."""
    return max(len(rows) * (rows.classes if rows.scores is not None and rows.classes > 2 else 1), 3 * rows.classes)
