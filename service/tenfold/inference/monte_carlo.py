"""Means over independent random draws."""

import math

import numpy as np

from tenfold.arrays import Floats
from tenfold.inference.distributions import critical
from tenfold.schemas import Estimate


def mean_of(draws: Floats, confidence: float | None, low: float = -math.inf, high: float = math.inf) -> Estimate:
    """The mean, with a t interval for its Monte Carlo error unless `confidence` is None, kept within a known range."""
    mean = float(np.mean(draws))
    if confidence is None or len(draws) < 2:
        return Estimate.of(min(max(mean, low), high))
    margin = critical(confidence, len(draws) - 1) * np.std(draws, ddof=1) / math.sqrt(len(draws))
    value, lower, upper = (min(max(end, low), high) for end in (mean, mean - margin, mean + margin))
    return Estimate.of(value, lower, upper, "monte_carlo")
