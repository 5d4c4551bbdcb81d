"""Several models against one control, with intervals that hold together."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from tenfold.arrays import Floats, generator
from tenfold.inference.distributions import critical
from tenfold.inference.resampled import Resampled
from tenfold.metrics import Metric
from tenfold.schemas import Estimate

DRAWS = 10_000


def against_control(
    models: Resampled, metric: Metric, controls: Sequence[int], rivals: Sequence[int]
) -> Iterator[tuple[int, list[Estimate]]]:
    """Each control in turn, with its figure less each rival's. Dunnett's intervals hold for all its rivals at once."""
    influence, values = models.influence(metric), models.values(metric)
    for control in controls:
        a, b = np.full(len(rivals), control), np.array(rivals, dtype=np.int64)
        gaps = influence.take(a) - influence.take(b)
        level = each_level(correlations(gaps.sums), models.confidence)
        found = replace(models, confidence=level).tests(metric, gaps, values[a] - values[b])
        spread = gaps.spread()[1]
        ratios = critical(level, gaps.df) / critical(level, spread.df)
        yield control, [_skewed(*each) for each in zip(found, spread.skew, ratios, strict=True)]


def _skewed(gap: Estimate, skew: float, ratio: float) -> Estimate:
    """A few large losses cost degrees of freedom, but only towards their own side: t's other tail is the lighter."""
    if gap.value is None or gap.lower is None or gap.upper is None:
        return gap.model_copy(update={"p_value": None})
    below, above = (ratio, 1) if skew > 0 else (1, ratio)
    lower, upper = gap.value - below * (gap.value - gap.lower), gap.value + above * (gap.upper - gap.value)
    return Estimate.of(gap.value, lower, upper, "dunnett")


def correlations(sums: Floats) -> Floats:
    """Of figures, from their influence values by block. A figure without variance is correlated with none."""
    largest = np.abs(sums).max(axis=1, keepdims=True)
    scaled = np.divide(sums, largest, out=np.zeros_like(sums), where=(largest > 0) & np.isfinite(largest))
    unit = scaled / np.maximum(np.linalg.norm(scaled, axis=1, keepdims=True), 1)
    matrix: Floats = unit @ unit.T
    np.fill_diagonal(matrix, 1)
    return matrix


def each_level(correlation: Floats, confidence: float) -> float:
    """The level that each interval needs for all to hold at `confidence`: that of the largest |z|, by simulation.

    It is kept between the two exact limits, of identical figures and of independent ones (Šidák).
    """
    count = len(correlation)
    draws = generator(0, "simultaneous").multivariate_normal(np.zeros(count), correlation, DRAWS, method="eigh")
    largest = np.quantile(np.abs(draws).max(axis=1), confidence)
    return float(np.clip(2 * special.ndtr(largest) - 1, confidence, confidence ** (1 / count)))
