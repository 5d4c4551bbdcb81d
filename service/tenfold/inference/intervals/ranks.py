"""Intervals for the areas under ROC and PR curves."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tenfold.arrays import Floats
from tenfold.inference.distributions import critical
from tenfold.inference.intervals.general import ROUNDING
from tenfold.inference.intervals.scales import Bounds, effective_trials, moved, wilson
from tenfold.inference.sampling import SamplingDesign, Spread, bessel
from tenfold.metrics.ranking import places, ranked_classes, rankings
from tenfold.metrics.ranking_metrics import ROC_AUC, RankMetric, class_weights, row_slopes
from tenfold.metrics.sample import Sample, bincount

_HALVINGS = 40
_FEW = 100
_NEGLIGIBLE_EXCESS = 500


class Sides(NamedTuple):
    """The negatives and the positives, counted in two ways."""

    units: Floats
    rows: Floats
    """As many rows of equal weight as they are worth, whatever their groups."""


class RankIntervals:
    def __init__(self, sample: Sample, design: SamplingDesign, confidence: float) -> None:
        self.sample, self.design, self.confidence = sample, design, confidence
        self.z = critical(confidence)
        self.units = self.rows = class_units(sample, design)
        if design.groups is not None:
            self.rows = class_units(sample, design.ungrouped)

    def overall(self, metric: RankMetric, value: float) -> Bounds:
        if self.sample.rows.classes == 2:
            return self.of_class(metric, 0, value)
        spread = class_corrected(metric.influence(self.sample), self.sample, self.design, self.units)
        bounds = self._bounds(metric, value, spread, Sides(_as_two(self.units), _as_two(self.rows)))
        if metric.excess is None:
            return bounds
        small = np.flatnonzero((self.rows > 0) & (self.rows < _NEGLIGIBLE_EXCESS)).tolist()
        excess = sum(metric.excess(rankings(self.sample)[label]) for label in small) / np.count_nonzero(self.rows)
        return bounds._replace(lower=max(0.0, bounds.lower - excess))

    def of_class(self, metric: RankMetric, index: int, value: float) -> Bounds:
        """For one of the ranked classes against the rest."""
        sides = self._sides(index)
        ranking, scales = rankings(self.sample)[index], np.sqrt(bessel(sides.units))
        slopes = metric.slopes(ranking, self.sample.rows.options)
        slopes[:, 0] *= scales[0]
        slopes[:, 1] *= scales[1]
        if self.design.plain:
            spread = Spread.of(slopes.reshape(-1), ranking.weights.reshape(-1), self.design.units)
        else:
            slopes *= self.design.total
            spread = self.design.spread(slopes.take(places(self.sample.rows)[index].of_row))
        return self._bounds(metric, value, spread, sides)

    def effective_rows(self, index: int) -> Floats:
        """The independent negatives and positives that the rows are worth for a ranked class's ROC curve."""
        sides = self._sides(index)
        if self.design.groups is None:
            return sides.rows
        slopes = row_slopes(ROC_AUC.slopes, self.sample, index) * self.design.total
        ungrouped = self.design.ungrouped.spread(slopes)
        effect = self._widened(self.design.spread(slopes)) / ungrouped.variance
        return np.fmax(sides.units, sides.rows / np.maximum(effect, 1))

    def _sides(self, index: int) -> Sides:
        label = ranked_classes(self.sample.rows)[index]
        units, rows = (np.array([each.sum() - each[label], each[label]]) for each in (self.units, self.rows))
        return Sides(np.minimum(units, self.design.units), rows)

    def _widened(self, spread: Spread) -> Any:
        """The variance that gives Student's interval when it is used with z."""
        return spread.variance * (critical(self.confidence, spread.df) / self.z) ** 2

    def _bounds(self, metric: RankMetric, value: float, spread: Spread, sides: Sides) -> Bounds:
        informative = 0 < value < 1 and spread.variance > ROUNDING**2 and sides.units.min() > 1
        if not informative and metric.delong:
            return Bounds(*_score_interval(value, sides.units.tolist(), self.z), "hanley_mcneil_score")
        if not informative:
            return Bounds(*wilson(value, sides.units.min(), self.z), "wilson_effective")
        variance = spread.variance if metric.delong and self.design.plain else self._widened(spread)
        if metric.delong and not small_minority(sides.rows.tolist()):
            reach = self.z * math.sqrt(variance)
            return Bounds(moved(value, -reach, 0, 1), moved(value, reach, 0, 1), "delong_logit")
        # The rarer class makes up nearly all the variance, and its rows often show too little by luck. So count one
        # more misjudged row, as a study does. For the AUC it is ranked at random, and loses half of its pairs.
        step = (0.5 if metric.delong else 1) / sides.rows.min()
        return Bounds(*wilson(value, effective_trials(value, variance, step), self.z), "wilson_effective")


def small_minority(sizes: Sequence[float]) -> bool:
    return min(sizes) < min(_FEW, max(sizes) / 2)


def class_units(sample: Sample, design: SamplingDesign) -> Floats:
    """For each class, the units of equal weight that its rows are worth."""
    sizes, truth, classes = class_weights(sample), sample.rows.truth, sample.rows.classes
    if design.plain:
        return sizes
    if design.groups is None:
        squares = bincount(truth, design.sizes**2, classes)
    else:
        entries, _, labels = design.entries(design.groups, truth, classes)
        squares = bincount(labels, bincount(entries, design.weights, len(labels)) ** 2, classes)
    return np.where(sizes > 0, sizes**2 / squares, 0)


def _as_two(sizes: Floats) -> Floats:
    """The sizes of two classes whose area is about as uncertain as the mean area of these classes."""
    present = sizes[sizes > 0]
    return np.full(2, len(present) ** 2 / (1 / present).sum() / 2)


def class_corrected(influence: Floats, sample: Sample, design: SamplingDesign, units: Floats) -> Spread:
    """The spread with DeLong's divisor of one less than the size of each class."""
    scales = bessel(units) * (1 - 1 / design.total if design.plain else 1)
    return design.spread(influence * np.sqrt(scales)[sample.rows.truth])


def _model_variance(area: float, sides: Sequence[float]) -> float:
    """Hanley and McNeil's variance of an AUC, in Newcombe's symmetric form."""
    negatives, positives = sides
    shared = ((negatives + positives) / 2 - 1) * ((1 - area) / (2 - area) + area / (1 + area))
    return area * (1 - area) * (1 + shared) / (negatives * positives)


def _score_interval(value: float, sides: Sequence[float], z: float) -> tuple[float, float]:
    """The areas that lie within z of their own standard error from the value."""
    ends = []
    for outer in (0.0, 1.0):
        inner = value
        for _ in range(_HALVINGS):
            area = (inner + outer) / 2
            near = (area - value) ** 2 <= z * z * _model_variance(area, sides)
            inner, outer = (area, outer) if near else (inner, area)
        ends.append(outer)
    return ends[0], ends[1]
