"""Intervals from a value and its spread, made on a scale where the value's limits are out of reach."""

import math
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from tenfold.inference.distributions import critical
from tenfold.inference.sampling import Spread


class Bounds(NamedTuple):
    lower: Any
    upper: Any
    method: str | None


NO_BOUNDS = Bounds(math.nan, math.nan, None)


def wilson(rate: Any, trials: Any, z: Any) -> tuple[Any, Any]:
    shrink = z * z / trials
    centre, reach = rate + shrink / 2, np.sqrt(shrink * (rate * (1 - rate) + shrink / 4))
    lower, upper = (centre - reach) / (1 + shrink), (centre + reach) / (1 + shrink)
    return np.minimum(np.maximum(lower, 0), rate), np.minimum(np.maximum(upper, rate), 1)


def effective_trials(share: Any, variance: Any, step: Any) -> Any:
    """The trials that a share is worth (Korn and Graubard), with a pseudo-row that would move it by `step`."""
    return (share * (1 - share) + step) / (variance + step**2)


def modified_wilson(rate: Any, trials: Any, confidence: float) -> tuple[Any, Any]:
    """Brown, Cai and DasGupta's: for up to three events, Poisson's bound where Wilson's covers too little."""

    def least(share: Any) -> Any:
        events = share * trials
        return np.where((events > 0) & (events < 3.5), special.gammaincinv(events, 1 - confidence) / trials, 1)

    lower, upper = wilson(rate, trials, critical(confidence))
    return np.minimum(lower, least(rate)), np.maximum(upper, 1 - least(1 - rate))


def moved(value: Any, distance: Any, low: float, high: float, damped: bool = False) -> Any:
    """The value moved by about `distance`, along a logit scale between two limits or a log scale from one.

    A margin larger than a mean loss comes from an outlier, which has already raised that mean. From there on, `damped`
    follows the exponential's tangent.
    """
    if math.isfinite(low) and math.isfinite(high):
        share = (value - low) / (high - low)
        return low + (high - low) * special.expit(special.logit(share) + distance / (high - low) / share / (1 - share))
    limit = low if math.isfinite(low) else high
    if math.isinf(limit):
        return value + distance
    relative = distance / (value - limit)
    return limit + (value - limit) * (math.e * relative if damped and relative > 1 else np.exp(relative))


def gamma_bounds(value: Any, error: Any, largest: Any, confidence: float) -> tuple[Any, Any]:
    """Fay and Feuer's interval for a sum of positive terms, whose upper bound counts one more of the largest size.

    The lower bound takes a shape of at least 1, that of a single term: below that the quantile collapses to 0.
    """

    def quantile(mean: Any, deviation: Any, share: float) -> Any:
        shape = (mean / deviation) ** 2
        return np.where(deviation > 1e-12 * mean, mean * special.gammaincinv(shape, share) / shape, mean)

    tail = (1 - confidence) / 2
    return quantile(value, np.minimum(error, value), tail), quantile(
        value + largest, np.hypot(error, largest), 1 - tail
    )


def skewed_t(
    value: float, spread: Spread, confidence: float, limits: tuple[float, float], stretch: float = 0.0
) -> tuple[float, float]:
    """Student's interval on that scale, and further towards a long tail if its skew asks so (Cornish and Fisher).

    `stretch` lengthens the upper side by that share, or the lower side if it is negative.
    """
    reach, z = critical(confidence, spread.df) * math.sqrt(spread.variance), critical(confidence)
    lower = moved(value, -reach * (1 - min(stretch, 0)), *limits, damped=True)
    upper = moved(value, reach * (1 + max(stretch, 0)), *limits, damped=True)
    skewed = value + math.copysign(reach, spread.skew) * (1 + abs(spread.skew) * (2 * z * z + 1) / (6 * z))
    return max(limits[0], min(lower, skewed)), min(limits[1], max(upper, skewed))


def unseen_share(units: float, confidence: float) -> float:
    """How common a kind of unit can be, and yet be missing from the sample."""
    return float(-np.expm1(math.log((1 - confidence) / 2) / units))
