"""How far the terms can be trusted, given that the models and the rows are both samples."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add

import numpy as np
from scipy.special import exprel

from tenfold.arrays import Floats, Ints
from tenfold.inference.distributions import critical, satterthwaite
from tenfold.inference.sampling import Spread
from tenfold.metrics.loss_terms import RowTerms, Sums

BLOCKS = 10
"""Models are summed in this many blocks, so the jackknife over them needs no more memory for more models."""
_MOST_SKEW = 1.5


@dataclass(frozen=True)
class TermEstimate:
    """One term of each candidate, with the independent sources of its error."""

    value: Floats
    sources: tuple[tuple[Floats, Floats | float], ...] = ()
    """The variance that each source gives the value, and the degrees of freedom behind that variance."""
    slack: Floats | float = 0.0
    """How large a bias the value may still have."""
    removed: Floats | float = 0.0
    """What was subtracted from a mean of squares to give the value."""

    def plus(self, variance: Floats, df: Floats | float) -> "TermEstimate":
        return replace(self, sources=(*self.sources, (variance, df)))

    def times(self, factor: Floats | float) -> "TermEstimate":
        sources = tuple((variance * factor**2, df) for variance, df in self.sources)
        return TermEstimate(self.value * factor, sources, self.slack * factor, self.removed * factor)

    @classmethod
    def mean_of(cls, runs: Sequence["TermEstimate"]) -> "TermEstimate":
        """The mean of independent runs of one experiment."""
        sources = tuple(
            (np.mean([variance for variance, _ in source], axis=0) / len(runs), sum(df for _, df in source))
            for source in zip(*(run.sources for run in runs), strict=True)
        )
        slack, removed = sum(run.slack for run in runs), sum(run.removed for run in runs)
        return cls(np.mean([run.value for run in runs], axis=0), sources, slack / len(runs), removed / len(runs))

    @property
    def variance(self) -> Floats:
        return sum((variance for variance, _ in self.sources), np.zeros_like(self.value))

    def margin(self, confidence: float) -> Floats:
        """Half the width of a t interval, on Satterthwaite's degrees of freedom."""
        total = self.variance
        scatter = sum(2 * (part / np.where(total > 0, total, 1)) ** 2 / df for part, df in self.sources)
        margin: Floats = critical(confidence, satterthwaite(1.0, scatter)) * np.sqrt(total)
        return margin

    def bounds(self, confidence: float) -> tuple[Floats, Floats]:
        """A t interval on the log scale, since a mean of squares varies less when it comes out small.

        Squares are more skewed than the log scale allows for, so the upper side is stretched further. The stretch is
        capped, which keeps the bounds sensible where the value is near zero.
        """
        margin = self.margin(confidence)
        skew = margin / np.maximum(self.value + self.removed, margin / _MOST_SKEW + np.finfo(float).tiny)
        below, above = margin * exprel(-skew), margin * exprel(np.minimum(1.5 * skew, _MOST_SKEW))
        return self.value - below - self.slack, self.value + above + self.slack


def over_units(deviations: Floats, units: Ints | None) -> tuple[Floats, Floats | float]:
    """The variance of each candidate's mean over rows, where the rows of one unit are dependent.

    Its degrees of freedom are fewer where a handful of units make up most of it.
    """
    deviations = deviations / deviations.shape[1]
    if units is not None:
        present = np.bincount(units) > 0
        deviations = np.array([np.bincount(units, weights=row)[present] for row in deviations])
    count = deviations.shape[1]
    if count < 2:
        return np.full(len(deviations), np.nan), 1.0
    spread, scale = Spread.scaled(deviations)
    return spread.variance * scale**2 * (count / (count - 1)), spread.df


def over_models_and_rows(
    blocks: Sequence[Sums], terms_of: Callable[[Sums], RowTerms], units: Ints | None = None, *, fixed_rows: bool = False
) -> dict[str, TermEstimate]:
    """The mean of each term, with the errors that come from the models (first) and from the rows.

    The models' part is a jackknife over the blocks. It also measures the bias of terms that are not quadratic in the
    predictions: 1/R of it where they are smooth, but 1/√R, twice the jackknife's figure, where they are not.
    """
    total = reduce(add, blocks)
    without = [
        {name: rows.mean(axis=1) for name, rows in terms_of(total - block).items()}
        for block in blocks
        if total.count - block.count >= 2
    ]
    kept = np.array([total.count - block.count for block in blocks])
    figures = {}
    for name, rows in terms_of(total).items():
        value = rows.mean(axis=1)
        figure = TermEstimate(value).plus(np.full_like(value, np.nan), 1)
        if len(without) == len(blocks):
            shifts = np.array([means[name] for means in without]) - value
            variance = shifts.var(axis=0) * (len(blocks) - 1)
            figure = TermEstimate(value, slack=2 * np.abs(kept @ shifts) / total.count).plus(variance, len(blocks) - 1)
        figures[name] = figure if fixed_rows else figure.plus(*over_units(rows - value[:, None], units))
    for name in figures.keys() & {"bias2", "bias2_plus_noise"}:
        figures[name] = replace(figures[name], removed=figures["variance"].value / total.count)
    return figures
