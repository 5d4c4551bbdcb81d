"""Tests that a correlation between truth and prediction is zero."""

import math

import numpy as np

from tenfold.inference.distributions import two_sided
from tenfold.inference.sampling import SamplingDesign
from tenfold.metrics.correlations import tie_sizes
from tenfold.metrics.metric import Metric
from tenfold.metrics.sample import Sample, dot, total


def _t_statistic(sample: Sample, value: float, rows: float) -> tuple[float, float]:
    return value * np.sqrt(np.float64(rows - 2) / (1 - value**2)), rows - 2


def _kendall_statistic(sample: Sample, value: float, n: float) -> tuple[float, float]:
    """The normal approximation, corrected for ties."""
    ties = [sizes * (n / total(sample)) for sizes in tie_sizes(sample)]
    pairs = [dot(sizes, sizes - 1) for sizes in ties]
    triples = [dot(sizes * (sizes - 1), sizes - 2) for sizes in ties]
    variance = (n * (n - 1) * (2 * n + 5) - 2 * sum(triples) - 9 * sum(pairs)) / 18
    variance += math.prod(pairs) / (2 * n * (n - 1)) + math.prod(triples) / (9 * n * (n - 1) * (n - 2))
    return value * np.sqrt(math.prod(n * (n - 1) - tied for tied in pairs) / variance) / 2, math.inf


_STATISTICS = {"pearson": _t_statistic, "spearman": _t_statistic, "kendall": _kendall_statistic}
"""Each gives a t statistic and its degrees of freedom, for independent rows."""


def correlation_p_value(metric: Metric, value: float, sample: Sample, design: SamplingDesign) -> float | None:
    """None for other metrics. With groups or sampling weights it is a Wald test on Fisher's z scale."""
    if metric.name not in _STATISTICS or design.units < 3:
        return None
    if design.plain:
        return two_sided(*_STATISTICS[metric.name](sample, np.float64(value), design.total))
    spread = design.spread(metric.influence(sample))
    return two_sided(np.arctanh(value) * (1 - value**2) / np.sqrt(spread.variance), spread.df)
