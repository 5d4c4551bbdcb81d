"""ROC, precision-recall and binned calibration curves. They are thinned for display; areas use every point."""

from collections.abc import Callable
from functools import partial
from operator import call
from typing import Any

import numpy as np

from tenfold.arrays import Floats
from tenfold.inference.calibration import Calibration, SmoothCalibration
from tenfold.inference.decision import DecisionCurve, decision_curve
from tenfold.inference.distributions import critical
from tenfold.inference.intervals.ranks import RankIntervals
from tenfold.inference.intervals.scales import wilson
from tenfold.metrics.compiled import kernel, reads, side_by_side, writes
from tenfold.metrics.ranking import Ranking, ranked_classes, rankings
from tenfold.metrics.ranking_metrics import class_weights
from tenfold.metrics.risk_bins import is_positive, row_weights
from tenfold.metrics.sample import Sample, dot
from tenfold.schemas import Estimate, Result, omitted

_BINS = 10
_CROWDED = 0.9


class RocCurve(Result):
    fpr: list[float]
    tpr: list[float]
    thresholds: list[float | None]
    """A row is predicted positive where its score is at least this. Null is infinite, as the first always is."""
    lower: list[float] | None = omitted()
    """With `upper`, a pointwise confidence band for the true positive rate at each false positive rate."""
    upper: list[float] | None = omitted()
    tolerance: float
    """Every point that was left out is within this of the point before it, on both axes."""


class PrCurve(Result):
    recall: list[float]
    precision: list[float]
    thresholds: list[float | None]
    """As for the ROC curve. The first point has no threshold, and a precision of 1 by convention."""
    prevalence: float
    """The precision of a model with no skill."""
    tolerance: float


class CalibrationCurve(Result):
    """Rows in ten equal ranges of probability; empty ranges are left out.

    Where one range would hold nine tenths of the rows and of their variance, as with rare events, each holds a tenth.
    """

    predicted: list[float]
    observed: list[float]
    share: list[float]
    """The share of the rows in each range."""
    lower: list[float] | None = omitted()
    upper: list[float] | None = omitted()
    error: Estimate
    """The expected calibration error: the mean gap between predicted and observed."""
    smooth: SmoothCalibration | None = omitted()
    """Of the whole model; the curves of one class among many have none."""


class Curves(Result):
    roc: RocCurve | None = omitted()
    pr: PrCurve | None = omitted()
    calibration: CalibrationCurve | None = omitted()
    decision: DecisionCurve | None = omitted()
    """Where there are two classes, one of them positive."""


def class_curves(
    sample: Sample, points: int | None, probabilities: bool, intervals: RankIntervals | None = None
) -> list[Curves]:
    """The curves of each ranked class, with at most `points` points each. `intervals` adds bands."""
    ranked, sizes, labels = rankings(sample), class_weights(sample), ranked_classes(sample.rows)
    z = critical(intervals.confidence) if intervals else 0.0

    def draw(index: int) -> Curves:
        ranking, positives = ranked[index], sizes[labels[index]]
        sides = np.array([sizes[: labels[index]].sum() + sizes[labels[index] + 1 :].sum(), positives])
        effective = intervals.effective_rows(index) if intervals else sides
        curves = Curves()
        if sides.min() > 0:
            curves.roc, curves.pr = _roc(ranking, sides, points, effective, z), _pr(ranking, sides, points)
        if probabilities:
            curves.calibration = _binned(_equal_ranges(ranking), effective.sum(), z)
        return curves

    return side_by_side(draw, range(len(ranked)), len(sample.rows))


def model_curves(
    sample: Sample,
    points: int | None,
    calibration: Calibration | None,
    confidence: float | None,
    intervals: RankIntervals | None = None,
) -> tuple[Curves | None, list[Curves]]:
    """The curves of the whole model, and those of each class where there are more than two.

    `calibration` is None where the scores are no probabilities. `intervals` adds bands to the classes' curves.
    """
    many, z = sample.rows.classes > 2, critical(confidence) if confidence else 0.0
    of_classes = partial(class_curves, sample, points, calibration is not None, intervals)
    if calibration is None:
        return (None, of_classes()) if many else (of_classes()[0], [])

    def of_risks() -> tuple[SmoothCalibration | None, DecisionCurve | None]:
        acts = not many and sample.rows.positive is not None
        return calibration.smooth(confidence), decision_curve(sample, calibration.design, confidence) if acts else None

    jobs: list[Callable[[], Any]] = [of_classes, of_risks]
    classes, (smooth, decision) = side_by_side(call, jobs, 0 if many else len(sample.rows))
    whole, effective = Curves() if many else classes.pop(), calibration.design.effective
    binned = whole.calibration or _binned(_equal_ranges(_unsorted(calibration.sample)), effective, z)
    if _is_crowded(binned):
        binned = _binned(calibration.quantile_bins(_BINS), effective, z)
    binned.smooth, whole.calibration, whole.decision = smooth, binned, decision
    return whole, classes


def thinned(ranking: Ranking, sides: Floats, points: int | None, by_precision: bool) -> tuple[Floats, float]:
    """At most `points` − 1 steps, the last among them, and the tolerance that they keep.

    Each is given as its number, and the negatives and positives flagged up to it.
    """
    steps = len(ranking.weights)
    room = steps if points is None else min(steps, points - 1)
    tolerance = -1.0 if room == steps else 2 / room
    chosen = np.empty((room, 3))
    while (count := _thin(ranking.weights, 1 / sides[0], 1 / sides[1], by_precision, tolerance, chosen)) < 0:
        tolerance *= 1.4
    return chosen[:count], max(tolerance, 0.0)


@kernel(reads(np.float64, 2), np.float64, np.float64, np.bool_, np.float64, writes(np.float64, 2))
def _thin(
    weights: Floats, per_negative: float, per_positive: float, by_precision: bool, tolerance: float, chosen: Floats
) -> int:
    """Keep a point where it or the next would stray too far from the last one kept. −1 if they do not fit."""

    def strays(false: float, true: float, kept_false: float, kept_true: float) -> bool:
        if (true - kept_true) * per_positive > tolerance:
            return True
        if not by_precision:
            return (false - kept_false) * per_negative > tolerance
        return abs(true * kept_false - false * kept_true) > tolerance * (true + false) * (kept_true + kept_false)

    count, false, true, kept_false, kept_true, far = 0, weights[0, 0], weights[0, 1], 0.0, 0.0, True
    for step in range(1, len(weights)):
        next_false, next_true = false + weights[step, 0], true + weights[step, 1]
        if far or strays(next_false, next_true, kept_false, kept_true):
            if count == len(chosen) - 1:
                return -1
            chosen[count, 0], chosen[count, 1], chosen[count, 2] = step - 1, false, true
            count, kept_false, kept_true = count + 1, false, true
            far = strays(next_false, next_true, false, true)
        false, true = next_false, next_true
    chosen[count, 0], chosen[count, 1], chosen[count, 2] = len(weights) - 1, false, true
    return count + 1


def _thresholds(ranking: Ranking, chosen: Floats) -> list[float | None]:
    return [None, *ranking.thresholds[chosen[:, 0].astype(np.int64)].tolist()]


def _roc(ranking: Ranking, sides: Floats, points: int | None, effective: Floats, z: float) -> RocCurve:
    chosen, tolerance = thinned(ranking, sides, points, False)
    fpr, tpr = ([0.0, *rates] for rates in (chosen[:, 1:] / chosen[-1, 1:]).T.tolist())
    curve = RocCurve(fpr=fpr, tpr=tpr, thresholds=_thresholds(ranking, chosen), tolerance=tolerance)
    if z:
        curve.lower, curve.upper = _band(np.array(fpr), np.array(tpr), effective, z)
    return curve


def _band(fpr: Floats, tpr: Floats, effective: Floats, z: float) -> list[list[float]]:
    """The uncertainty of the true positive rate, combined with what that of the false positive rate does to it."""
    shifted = [np.interp(end, fpr, tpr) for end in wilson(fpr, effective[0], z)]
    shifted[0][fpr == 0] = 0
    down, up = (
        np.hypot(end - tpr, moved - tpr) for end, moved in zip(wilson(tpr, effective[1], z), shifted, strict=True)
    )
    return [np.maximum(tpr - down, 0).tolist(), np.minimum(tpr + up, 1).tolist()]


def _pr(ranking: Ranking, sides: Floats, points: int | None) -> PrCurve:
    chosen, tolerance = thinned(ranking, sides, points, True)
    false, true = chosen[:, 1], chosen[:, 2]
    return PrCurve(
        recall=[0.0, *(true / true[-1]).tolist()],
        precision=[1.0, *(true / (true + false)).tolist()],
        thresholds=_thresholds(ranking, chosen),
        prevalence=sides[1] / sides.sum(),
        tolerance=tolerance,
    )


def _unsorted(sample: Sample) -> Ranking:
    """Each row as a step of its own, which is all that binning needs."""
    positive = is_positive(sample.rows)
    weights = np.column_stack([~positive, positive]) * row_weights(sample)[:, None]
    return Ranking(weights, lambda: sample.rows.score(sample.rows.focus))


def _equal_ranges(ranking: Ranking) -> Floats:
    bins = np.zeros((_BINS, 3))
    _bin(ranking.weights, ranking.thresholds, bins)
    return bins


def _is_crowded(curve: CalibrationCurve) -> bool:
    shares, predicted = np.array(curve.share), np.array(curve.predicted)
    variances = shares * predicted * (1 - predicted)
    return bool(np.any((shares > _CROWDED) & (variances > _CROWDED * variances.sum())))


def _binned(bins: Floats, effective: float, z: float) -> CalibrationCurve:
    """`bins` holds the weight of each range's rows, that of its positives, and the sum of its probabilities."""
    sizes, positives, probabilities = bins[bins[:, 0] > 0].T
    share, observed, predicted = sizes / sizes.sum(), positives / sizes, probabilities / sizes
    error = dot(share, np.abs(observed - predicted))
    curve = CalibrationCurve(
        predicted=predicted.tolist(), observed=observed.tolist(), share=share.tolist(), error=Estimate.of(error)
    )
    if z:
        lower, upper = wilson(observed, share * effective, z)
        # Noise only adds to the gaps, so the lower bound counts just those that the ranges' intervals leave.
        least = dot(share, np.maximum(np.maximum(lower - predicted, predicted - upper), 0))
        reach = share * np.maximum(upper - observed, observed - lower)
        curve.lower, curve.upper = lower.tolist(), upper.tolist()
        curve.error = Estimate.of(error, least, min(1.0, error + np.sqrt(dot(reach, reach))), "wilson_by_range")
    return curve


@kernel(reads(np.float64, 2), reads(np.float64), writes(np.float64, 2))
def _bin(weights: Floats, probabilities: Floats, bins: Floats) -> None:
    step = 0
    while step < len(weights):
        place, size, positives, summed = int(probabilities[step] * _BINS), 0.0, 0.0, 0.0
        # Sorted scores stay in one range for long, and sums in registers are quicker than those in memory.
        while step < len(weights) and int(probabilities[step] * _BINS) == place:
            weight = weights[step, 0] + weights[step, 1]
            size, positives, summed = size + weight, positives + weights[step, 1], summed + weight * probabilities[step]
            step += 1
        for column, value in enumerate((size, positives, summed)):
            bins[max(0, min(place, _BINS - 1)), column] += value
