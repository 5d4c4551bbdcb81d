"""Intervals and paired tests for resampled estimates.

The variance is that of the rows' influence values, summed by block. It counts each row as a test case, so it is
inflated for what the row also does as a training case. The constants are set by `benchmarks/error_coverage.py`.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from tenfold.arrays import Floats
from tenfold.inference.distributions import critical
from tenfold.inference.intervals.scales import wilson
from tenfold.metrics.sample import dot
from tenfold.schemas import Task

STABLE_INFLATION = 1.2
COMPOUNDED = 0.6


def inflation(task: Task, overfit: Floats) -> Floats:
    """`overfit` is the share of the test error that training error hides: 0 for a constant, 1 for 1-NN.

    The more closely a learner follows a row, the more an odd row also spoils its neighbours' predictions. That doubles
    the variance of a bounded loss, and triples that of squared error.
    """
    return STABLE_INFLATION + (2.2 * overfit if task == "regression" else 1.1 * np.sqrt(overfit))


@dataclass(frozen=True)
class Spread:
    """How far each of several estimates may be off."""

    pulls: Floats
    """Estimates by blocks: the squares sum to the variance from testing alone."""
    inflation: Floats
    df: Floats
    step: Floats
    """How far one more misjudged row would move each estimate. It keeps a perfect score from looking certain."""

    @np.errstate(all="ignore")
    def shape(self) -> tuple[Floats, Floats]:
        """The standard error, and Satterthwaite's degrees of freedom: few where a few blocks make the variance."""
        largest = np.abs(self.pulls).max(axis=-1)
        squares = np.square(self.pulls / np.where(largest > 0, largest, 1)[..., None])
        total = squares.sum(axis=-1)
        scatter = np.maximum(dot(squares, squares) - total**2 / squares.shape[-1], 0)
        return largest * np.sqrt(self.inflation * total), np.fmin(self.df, 2 + 2 * total**2 / scatter)


@dataclass(frozen=True)
class Centres:
    """The estimate whose spread was measured, and the least and greatest values that it may stand for."""

    measured: Floats
    least: Floats
    greatest: Floats


@np.errstate(all="ignore")
def interval(centres: Centres, spread: Spread, low: float, high: float, level: float) -> tuple[Floats, Floats, str]:
    """Bounds within the range from `low` to `high`, and the name of the method."""
    measured, least, greatest = centres.measured, centres.least, centres.greatest
    if math.isfinite(low) and math.isfinite(high):
        shares = (np.clip((each - low) / (high - low), 0, 1) for each in (measured, least, greatest))
        lower, upper = _wilson(Centres(*shares), spread, high - low, level)
        lower, upper, method = low + lower * (high - low), low + upper * (high - low), "influence_wilson"
    elif math.isfinite(low):
        lower, upper = _skewed(Centres(measured - low, least - low, greatest - low), spread, level)
        lower, upper, method = low + lower, low + upper, "influence_log"
    elif math.isfinite(high):
        upper, lower = _skewed(Centres(high - measured, high - greatest, high - least), spread, level)
        lower, upper, method = high - lower, high - upper, "influence_log"
    else:
        error, df = spread.shape()
        margin = critical(level, df) * error
        lower, upper, method = least - margin, greatest + margin, "influence_t"
    return np.clip(np.minimum(lower, least), low, high), np.clip(np.maximum(upper, greatest), low, high), method


@np.errstate(all="ignore")
def paired(difference: Floats, spread: Spread, level: float) -> tuple[Floats, Floats]:
    """The margin around each difference, and its two-sided p-value."""
    error, df = spread.shape()
    error = np.hypot(error, spread.step)
    p_values = np.where(difference == 0, 1, 2 * special.stdtr(df, -np.abs(difference) / error))
    return critical(level, df) * error, p_values


def _wilson(shares: Centres, spread: Spread, width: float, level: float) -> tuple[Floats, Floats]:
    """Wilson's interval at the number of trials that the variance implies, with one step added to both of its sides."""
    variance, step = (spread.shape()[0] / width) ** 2, spread.step / width
    trials = (shares.measured * (1 - shares.measured) + step) / (variance + step**2)
    z = critical(level, spread.df)
    return wilson(shares.least, trials, z)[0], wilson(shares.greatest, trials, z)[1]


def _skewed(sizes: Centres, spread: Spread, level: float) -> tuple[Floats, Floats]:
    """A t interval for the logarithm, whose top is at least the score bound of a count of steps."""
    error, df = spread.shape()
    margin = critical(level, df) * np.hypot(error, np.minimum(spread.step, sizes.measured))
    relative = np.where(sizes.measured > 0, margin / sizes.measured, 0)
    # A wide margin comes from an outlier, which has already raised the estimate, so it stops compounding.
    down = np.exp(np.minimum(relative, 1)) * np.maximum(relative, 1)
    up = np.exp(np.minimum(relative, COMPOUNDED)) + np.maximum(relative - COMPOUNDED, 0)
    unseen = spread.step * critical(level) ** 2 / 2
    return sizes.least / down, np.maximum(sizes.greatest * up, sizes.greatest + unseen + np.hypot(unseen, margin))
