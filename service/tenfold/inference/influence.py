"""The variance of resampled figures and of their differences, and the intervals that follow from it.

A row counts twice. The variance T of the rows' influence values covers it as a test case, and already holds the effect
of training row j on the loss of row i. It misses the covariance with the effect of i on j, which is at most as large
again (Cauchy-Schwarz). A fit leaves out 1/K of the rows, so K − 1 times the variance of a row's loss over repeats
measures the size of that effect. It is part of T, which caps it. `docs/methods.md` gives the formula.
"""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from tenfold.arrays import Floats, Ints
from tenfold.inference.blocks import Blocks
from tenfold.inference.distributions import critical, two_sided
from tenfold.inference.intervals.scales import Bounds, effective_trials, gamma_bounds, wilson
from tenfold.inference.sampling import Spread, hc2
from tenfold.metrics.sample import dot


@dataclass(frozen=True)
class Influence:
    """Figures with their influence values summed by block. Any two on the same `Blocks` can be subtracted.

    So a difference between models, training sizes or segments needs no method of its own. Arrays are by figure.
    """

    blocks: Blocks
    values: Floats
    sums: Floats
    """Figures by blocks: each block's part in the figure's error."""
    contrasts: Floats
    """Figures by 2 by blocks: the same sums under the weights of the blocks' `Contrast`."""
    sizes: Floats
    """Each block's share of a figure."""
    df: Floats
    """The most degrees of freedom that the blocks and classes leave."""
    step: Floats
    """How far one more misjudged row would move the figure. With that pseudo-row no score is certain."""
    divisor: float = 1.0
    """DeLong's correction of the variance, for influence values that are centred within each class."""
    least_training: float = 0.0
    """The least share of the cap that the training counts for."""
    paired: bool = False

    def take(self, which: Ints) -> Self:
        by_figure = ("values", "sums", "contrasts", "df", "step")
        return replace(self, **{name: getattr(self, name)[which] for name in by_figure})

    def squared(self) -> Self:
        """By the delta method."""
        slopes = 2 * self.values[:, None]
        return replace(self, values=self.values**2, sums=self.sums * slopes, contrasts=self.contrasts * slopes[:, None])

    def __sub__(self, other: Self) -> Self:
        return replace(
            self,
            values=self.values - other.values,
            sums=self.sums - other.sums,
            contrasts=self.contrasts - other.contrasts,
            df=np.minimum(self.df, other.df),
            step=np.maximum(self.step, other.step),
            paired=True,
        )

    @np.errstate(all="ignore")
    def spread(self) -> tuple[Floats, Spread]:
        """The standard errors, and the spread in multiples of the standard error from testing alone."""
        blocks, leverage = self.blocks, hc2(self.sizes)
        testing, scale = Spread.scaled(self.sums * leverage)
        error = scale * np.sqrt(testing.variance)
        training = cap = np.full(len(error), float(blocks.train_ratio > 0))
        if blocks.contrast.norm and blocks.train_ratio:
            contrasts = self.contrasts * leverage / error[:, None, None]
            # w/n, as a share of T: the variance over repeats, as it would count in an estimate from one repeat.
            within = dot(contrasts, contrasts).sum(axis=1) * blocks.repeats * blocks.repeats * len(blocks.tested)
            within /= blocks.contrast.norm
            if self.paired and blocks.repeats > 1:  # The noise of the splits, which more repeats would remove.
                cap = np.maximum(1 - within / blocks.repeats, 0)
            training = np.fmin(blocks.train_ratio * within, cap)
        inflation = (1 + np.maximum(training, self.least_training * cap)) * self.divisor
        inflation = np.where(error > 0, inflation, 1.0)
        return error * np.sqrt(inflation), Spread(inflation, testing.skew, np.minimum(testing.df, self.df))

    @np.errstate(all="ignore")
    def test(self, confidence: float, others: Floats) -> tuple[Bounds, Floats]:
        """A t interval that also holds for each row of `others`, and the two-sided p-value that goes with it."""
        error, spread = self.spread()
        error = np.hypot(error, self._step(error))
        every = np.vstack([self.values, others])
        least, greatest = np.fmin.reduce(every), np.fmax.reduce(every)
        margin, nearest = critical(confidence, spread.df) * error, np.clip(0, least, greatest)
        p_values = np.where(nearest == 0, 1, two_sided(nearest / error, spread.df))
        return Bounds(least - margin, greatest + margin, "influence_t"), p_values

    @np.errstate(all="ignore")
    def interval(self, confidence: float, limits: tuple[float, float], least: Floats, greatest: Floats) -> Bounds:
        """Bounds within the metric's range, for an estimate that may stand for anything from `least` to `greatest`."""
        (low, high), (error, spread) = limits, self.spread()
        step = self._step(error)
        if math.isfinite(high - low):
            width, z = high - low, critical(confidence, self.df)
            share, *ends = (np.clip((each - low) / width, 0, 1) for each in (self.values, least, greatest))
            trials = effective_trials(share, (error / width) ** 2, step / width)
            lower, upper = wilson(ends[0], trials, z)[0], wilson(ends[1], trials, z)[1]
            lower, upper, method = low + width * lower, low + width * upper, "influence_wilson"
        elif math.isinf(low) and math.isinf(high):
            margin = critical(confidence, spread.df) * error
            lower, upper, method = least - margin, greatest + margin, "influence_t"
        else:
            # The gamma interval of the distance from the one limit. Its pseudo-row is as bad as the worst block.
            sign, limit, near, far = (1, low, least, greatest) if math.isfinite(low) else (-1, high, greatest, least)
            worst = np.maximum((sign * self.sums).max(axis=1) * np.sqrt(spread.variance), step)
            error = error * critical(confidence, self.df) / critical(confidence)
            size = np.abs(self.values - limit)
            inner, outer = gamma_bounds(size, error, worst, confidence)
            ends = [limit + (near - limit) * np.where(size > 0, inner / size, 0), far + sign * (outer - size)]
            lower, upper, method = *ends[::sign], "influence_gamma"
        return Bounds(
            np.clip(np.minimum(lower, least), low, high), np.clip(np.maximum(upper, greatest), low, high), method
        )

    def _step(self, error: Floats) -> Floats:
        """With zero variance nothing shows how errors cluster, so the pseudo-row is a whole group."""
        return np.where(error > 1e-9 * self.step, self.step, self.step * max(self.blocks.rows / self.blocks.units, 1))
