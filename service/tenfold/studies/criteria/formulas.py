"""The criteria, from a few figures of one fitted model."""

import math
from dataclasses import dataclass, field

from tenfold.schemas import Estimate
from tenfold.studies.criteria.schemas import Criterion, VcBound

BY_LIKELIHOOD: tuple[Criterion, ...] = ("aic", "aicc", "bic", "mdl")


@dataclass(frozen=True)
class Figures:
    """What is known of one model. A figure that is missing carries its reason on to the criteria that need it."""

    rows: int
    classifies: bool
    df: Estimate
    loglik: Estimate
    parameters: float | None
    """The count that goes with `loglik`."""
    training_error: Estimate
    squared_error: Estimate
    """For a linear smoother of classes, half the squared distance to the class indicators: for two, the Brier score."""
    vc_dimension: float | None = None
    covariance_df: Estimate | None = None
    """Σ Cov(ŷ, y)/σ², where that differs from `df`."""
    error_rate_optimism: Estimate = field(default_factory=lambda: Estimate.undefined("It needs refits of a learner."))
    perfect: bool = False
    """Whether few parameters fit the rows exactly, so that its likelihood is infinite and beats every other."""


def criteria(figures: Figures, noise: Estimate, bound: VcBound, confidence: float) -> dict[Criterion, Estimate]:
    return {
        **_penalised_likelihoods(figures),
        "cp": _cp(figures, noise),
        "gcv": _gcv(figures),
        "srm": _srm(figures, bound, confidence),
        "in_sample_error": _sum(figures.training_error, optimism(figures, noise)),
    }


def optimism(figures: Figures, noise: Estimate) -> Estimate:
    if figures.classifies:
        return figures.error_rate_optimism
    return _penalty(figures.covariance_df or figures.df, noise, figures.rows)


def weights(values: list[float | None]) -> list[float | None]:
    """Each known value's share of exp(−value/2)."""
    least = min((value for value in values if value is not None), default=0.0)
    odds = [None if value is None else math.exp((least - value) / 2) for value in values]
    total = sum(filter(None, odds))
    return [None if each is None else each / total for each in odds]


def _lacking(*needed: Estimate) -> Estimate:
    return next(each for each in needed if each.value is None)


def _sum(first: Estimate, second: Estimate) -> Estimate:
    if first.value is None or second.value is None:
        return _lacking(first, second)
    return Estimate.of(first.value + second.value)


def _penalty(df: Estimate, noise: Estimate, rows: int) -> Estimate:
    if df.value is None or noise.value is None:
        return _lacking(df, noise)
    ends = df.value, df.lower, df.upper
    value, lower, upper = (None if each is None else 2 * each * noise.value / rows for each in ends)
    return Estimate.of(value, lower, upper, df.method)


def _penalised_likelihoods(figures: Figures) -> dict[Criterion, Estimate]:
    count, rows = figures.parameters, figures.rows
    if figures.loglik.value is None or count is None:
        uncounted = Estimate.undefined(
            "A penalised likelihood needs a count of parameters that is small beside the rows, and this learner has "
            "none. Use `in_sample_error`."
        )
        return dict.fromkeys(BY_LIKELIHOOD, _lacking(figures.loglik, figures.df, uncounted))
    aic, bic = (-2 * figures.loglik.value + each * count for each in (2, math.log(rows)))
    spare = rows - count - 1
    return {
        "aic": Estimate.of(aic),
        "aicc": Estimate.of(
            aic + 2 * count * (count + 1) / spare if spare > 0 else None,
            reason=f"Its {count:.4g} parameters need more than {count + 1:.4g} rows.",
        ),
        "bic": Estimate.of(bic),
        "mdl": Estimate.of(bic / 2),
    }


def _cp(figures: Figures, noise: Estimate) -> Estimate:
    """For a smoother of classes, ESL adds the same penalty to the error rate."""
    if figures.squared_error.value is None:
        return figures.squared_error
    return _sum(figures.training_error, _penalty(figures.df, noise, figures.rows))


def _gcv(figures: Figures) -> Estimate:
    error, df = figures.squared_error, figures.df
    if error.value is None or df.value is None:
        return _lacking(error, df)
    if df.value >= figures.rows * (1 - 1e-9):
        return Estimate.undefined("It has as many effective parameters as there are rows.")
    return Estimate.of(error.value / (1 - df.value / figures.rows) ** 2)


def _srm(figures: Figures, bound: VcBound, confidence: float) -> Estimate:
    error, rows = figures.training_error.value, figures.rows
    source = "df" if figures.vc_dimension is None else "vc_dimension"
    dimension = figures.vc_dimension or figures.df.value
    if error is None or dimension is None:
        return _lacking(figures.training_error, figures.df)
    capped = min(dimension, bound.a2 * rows)  # The formula falls again past its peak, and the growth function does not.
    growth = capped * (math.log(bound.a2 * rows / capped) + 1) if capped else 0.0
    slack = bound.a1 * (growth - math.log((1 - confidence) / 4)) / rows
    vacuous = f"The bound is vacuous: {rows:,} rows are too few for a VC dimension ({source}) of {dimension:.4g}."
    if not figures.classifies:
        return Estimate.of(error / (1 - math.sqrt(slack)) if slack < 1 else None, method=source, reason=vacuous)
    value = error + slack / 2 * (1 + math.sqrt(1 + 4 * error / slack))
    return Estimate(value=value, method=source, reason=vacuous if value >= 1 else None)
