"""Intervals from each row's influence on a metric, and from order statistics."""

import math

import numpy as np

from tenfold.arrays import Floats
from tenfold.inference.distributions import critical
from tenfold.inference.intervals.scales import Bounds, skewed_t, unseen_share
from tenfold.inference.sampling import SamplingDesign
from tenfold.metrics.error_metrics import Quantiles, centred
from tenfold.metrics.metric import Metric
from tenfold.metrics.sample import Sample

ROUNDING = 1e-12


def influence_bounds(metric: Metric, value: float, sample: Sample, design: SamplingDesign, confidence: float) -> Bounds:
    low, high = metric.limits(sample.rows.classes)
    if design.plain and (few := metric.condensed(sample)):
        spread = SamplingDesign(len(few.rows), few.weights, frequency=True).spread(metric.influence(few))
    else:
        spread = design.spread(metric.influence(sample))
    if not (low < value < high and math.sqrt(spread.variance) > ROUNDING * abs(value)):
        return unseen_bounds(metric, value, sample, design, confidence)
    stretch = metric.tail / math.sqrt(design.effective) * (-1 if metric.higher_is_better else 1)
    lower, upper = skewed_t(value, spread, confidence, (low, high), stretch)
    if metric.surprise is not None:
        unseen = critical(confidence) / 2 * metric.surprise(sample) * design.unequal_weights / design.total
        if metric.higher_is_better:
            lower = max(low, value - math.hypot(value - lower, unseen))
        else:
            upper = min(high, value + math.hypot(upper - value, unseen))
    return Bounds(lower, upper, "influence_t")


def unseen_bounds(metric: Metric, value: float, sample: Sample, design: SamplingDesign, confidence: float) -> Bounds:
    """Where every row tells the same story, allow for as many rows of another kind as the sample could have missed."""
    low, high = metric.limits(sample.rows.classes)
    if math.isfinite(high - low):
        size = high - low
    elif metric.surprise is not None:
        size = max(metric.surprise(sample), value)
    else:
        truth = sample.rows.truth
        deviation = math.sqrt(sample.mean(centred(sample, truth) ** 2)) or abs(truth[0]) or 1.0
        size = max(abs(value), 2 * deviation**metric.power)
    reach = size * unseen_share(design.effective, confidence)
    return Bounds(max(low, value - reach), min(high, value + reach), "unseen_rows")


def quantile_bounds(
    share: float, values: Floats, quantiles: Quantiles, design: SamplingDesign, confidence: float
) -> Bounds:
    """Woodruff's: the quantiles at the limits of the share of rows below. A limit beyond the data gives no bound."""
    variance, df = share * (1 - share) * design.unequal_weights / design.total, math.inf
    if not design.plain:
        below = values <= quantiles.at(share)
        spread = design.spread(below - np.average(below, weights=design.weights))
        variance, df = max(variance, spread.variance), max(1.0, design.effective - 1)
    reach = critical(confidence, df) * math.sqrt(variance) + 0.5 / design.total
    lower, upper = (float(quantiles.at(end)) if 0 < end < 1 else math.nan for end in (share - reach, share + reach))
    return Bounds(lower, upper, "order_statistics")
