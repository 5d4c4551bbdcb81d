"""Each metric's value and influence function."""

from tenfold.metrics.compiled import warm
from tenfold.metrics.metric import METRICS, Metric
from tenfold.metrics.predictions import Predictions
from tenfold.metrics.registry import MetricEntry, catalog, find_metric, find_metrics
from tenfold.metrics.sample import Options
from tenfold.metrics.scoring import Scorer

__all__ = [
    "METRICS",
    "Metric",
    "MetricEntry",
    "Options",
    "Predictions",
    "Scorer",
    "catalog",
    "find_metric",
    "find_metrics",
    "warm",
]
