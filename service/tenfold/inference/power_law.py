"""The learning curve a + b·n^−c, fitted to the paired differences between training sizes.

For each exponent c the fit is generalised least squares. The data seldom settle c, so the fits are averaged by their
likelihoods, and intervals are quantiles of that mixture. Differences from the largest size leave out a, and with it
most of the noise of the test rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import special

from tenfold.arrays import Floats
from tenfold.inference.influence import Influence
from tenfold.inference.mover import Bounded
from tenfold.inference.simultaneous import correlations
from tenfold.schemas import Estimate

EXPONENTS = np.geomspace(0.1, 2, 14)
"""Equally likely beforehand. Least squares has 1, and most other learners less."""
MISFIT = 0.05
"""How far a real curve strays from a power law, as a share of a difference, for each doubling that it spans."""
EXTRAPOLATION = 0.25
"""The standard error that going beyond the sizes adds, as a share of the projected change."""
METHOD = "power_law"
_POINTS = 400


@dataclass(frozen=True)
class PowerLaw:
    """Arrays are by exponent."""

    weights: Floats
    falls: Floats
    """The figure at half the largest size, less that at the largest."""
    errors: Floats
    df: float

    @classmethod
    @np.errstate(all="ignore")
    def fit(cls, sizes: Sequence[int], figures: Sequence[Influence], luck: Floats) -> Self | None:
        """One figure at each of two or more rising `sizes`, with the variance that its training sets add.

        None where the rows give no variance.
        """
        gaps = [figures[-1] - figure for figure in figures[:-1]]
        differences, spreads = -np.concatenate([gap.values for gap in gaps]), [gap.spread() for gap in gaps]
        errors, steps = np.concatenate([error for error, _ in spreads]), np.concatenate([gap.step for gap in gaps])
        ratios, df = sizes[-1] / np.array(sizes[:-1]), float(np.median([spread.df for _, spread in spreads]))
        unit = np.max([*np.abs(differences), *errors, *steps])
        if not np.isfinite(unit):
            return None
        if unit == 0:
            return cls(special.softmax(0 * EXPONENTS), 0 * EXPONENTS, 0 * EXPONENTS, df)
        differences, errors, steps, luck = differences / unit, errors / unit, steps / unit, luck / unit / unit
        own = luck[:-1] + steps**2 + (MISFIT * np.log2(ratios) * differences) ** 2
        shared = correlations(np.concatenate([gap.sums for gap in gaps])) * np.outer(errors, errors) + luck[-1]
        precision = np.linalg.pinv(shared + np.diag(own + 1e-12), hermitian=True)
        shapes = np.array([_shape(ratio) for ratio in ratios]).T
        information = np.einsum("ci,ij,cj->c", shapes, precision, shapes)
        falls = shapes @ precision @ differences / information
        residuals = differences - falls[:, None] * shapes
        misfit = np.einsum("ci,ij,cj->c", residuals, precision, residuals)
        # Birge's ratio: a curve that no power law fits gets wider intervals.
        excess = max(misfit.min() / max(len(gaps) - 2, 1), 1)
        return cls(special.softmax(-misfit / (2 * excess)), unit * falls, unit * np.sqrt(excess / information), df)

    def last_doubling(self, sign: int, confidence: float) -> Estimate:
        """How much the figure fell, or with a `sign` of −1 rose."""
        return Estimate.of(*self._mixture(sign * self.falls, self.errors, confidence), METHOD)

    def project(self, last: Estimate, times: float, confidence: float, limits: tuple[float, float]) -> Estimate:
        """The figure at so many `times` the largest size, where it is `last`."""
        assert last.value is not None
        changes = self.falls * _shape(1 / times)
        errors = np.hypot(self.errors * _shape(1 / times), EXTRAPOLATION * changes)
        found = Bounded.of(last).plus(Bounded(*self._mixture(changes, errors, confidence)))
        # Even with a = 0 and the steepest exponent, the curve only approaches the end of the metric's range.
        floor, ceiling = last.value + (np.array(limits) - last.value) * (1 - times ** -EXPONENTS[-1])
        value = float(np.clip(found.value, floor, ceiling))
        if last.lower is None or last.upper is None:
            return Estimate(value=value, reason=last.reason)
        lower, upper = np.clip(found.lower, limits[0], value), np.clip(found.upper, value, limits[1])
        return Estimate.of(value, lower, upper, METHOD)

    def _mixture(self, means: Floats, errors: Floats, confidence: float) -> tuple[float, float, float]:
        """The mean and the bounds of a mixture of t distributions."""
        mean, tails = float(self.weights @ means), np.array([1 - confidence, 1 + confidence]) / 2
        if not errors.all():
            return mean, mean, mean
        ends = means[:, None] + errors[:, None] * special.stdtrit(self.df, tails)
        likely = ends[self.weights > tails[0] / _POINTS]
        points = np.linspace(likely.min(), likely.max(), _POINTS)
        below = special.stdtr(self.df, (points[:, None] - means) / errors) @ self.weights
        lower, upper = np.interp(tails, below, points).tolist()
        return mean, min(lower, mean), max(upper, mean)


def _shape(ratio: float) -> Floats:
    """For each exponent, the curve at the largest size over `ratio`: 0 at that size, and 1 at half of it."""
    return np.asarray((ratio**EXPONENTS - 1) / (2**EXPONENTS - 1))
