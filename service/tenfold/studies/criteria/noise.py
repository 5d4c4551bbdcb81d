"""The noise variance that Cp needs."""

from collections.abc import Sequence
from typing import NamedTuple

from scipy.special import chdtri

from tenfold.schemas import Estimate
from tenfold.studies.criteria.formulas import Figures

ENOUGH_SPARE_ROWS = 10
MOST_SMOOTHER_DF = 0.2
"""As a share of the rows: that of ESL's 5-NN."""
CHANCE = 0.001


class _Source(NamedTuple):
    name: str
    variance: float
    df: float


def estimate_noise(named: Sequence[tuple[str, Figures]], reference_error: float | None) -> Estimate:
    """RSS/(N − df) of the least restricted linear candidate, as in Mallows' Cp, or else of the k-NN candidate.

    A model's bias inflates its estimate, so a more flexible source takes over where it is lower beyond chance. The
    lowest of them all would be too low on average.
    """
    sources = [source for local in (False, True) if (source := _least_restricted(named, local))]
    if reference_error is not None:
        sources.append(_Source("cross-validated error of the reference model", reference_error, named[0][1].rows))
    if not sources:
        return Estimate.undefined(
            "No candidate leaves enough residual degrees of freedom to estimate a noise variance. "
            "Give `noise_variance`, or add a simpler candidate."
        )
    kept = sources[0]
    for source in sources[1:]:
        if source.variance < kept.variance * kept.df / chdtri(kept.df, CHANCE):
            kept = source
    return Estimate.of(kept.variance, method=kept.name)


def _least_restricted(named: Sequence[tuple[str, Figures]], local: bool) -> _Source | None:
    sources = []
    for name, figures in named:
        df, error, rows = figures.df.value, figures.squared_error.value, figures.rows
        own = (figures.df.method == "n_over_k") == local
        if own and df is not None and error is not None and _leaves_enough(figures, df):
            sources.append(_Source(f"residuals of {name}", error / (1 - df / rows), rows - df))
    return min(sources, key=lambda source: (source.df, source.variance), default=None)


def _leaves_enough(figures: Figures, df: float) -> bool:
    rows, method = figures.rows, figures.df.method
    if method == "covariance":
        return False
    if method == "n_over_k":
        return df <= MOST_SMOOTHER_DF * rows * (1 + 1e-9)
    # RSS/(N − df) is unbiased for a projection, and too low for a shrunken or selected fit that nears interpolation.
    return rows - df >= (min(ENOUGH_SPARE_ROWS, rows / 2) if method in ("rank", "given") else rows / 2)
