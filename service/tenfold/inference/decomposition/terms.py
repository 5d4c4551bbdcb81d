"""The terms as a result shows them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tenfold.arrays import Floats, Ints
from tenfold.inference.decomposition.uncertainty import BLOCKS, TermEstimate, over_models_and_rows
from tenfold.metrics.loss_terms import LOSSES, Loss, LossName, RowTerms, Sums
from tenfold.schemas import Estimate, Result, omitted

INSEPARABLE = (
    "Observed targets cannot separate noise from bias. That takes a known `noise`, or rows that repeat the same inputs."
)


class MajorityVote(Result):
    """0-1 loss seen through the class that most models predict. The first three terms sum to the error."""

    bayes_error: Estimate
    """The error of the best possible classifier. Where it is unknown, `systematic_effect` includes it."""
    systematic_effect: Estimate
    """How much more the majority vote errs than the Bayes classifier: Domingos' bias."""
    variance_effect: Estimate
    """How much more a single model errs than the vote: Domingos' net variance. It can be negative."""
    variance: Estimate
    """How often a single model differs from the vote."""


class Terms(Result):
    """An expected loss and its parts: error = bias2_plus_noise + variance, and bias2_plus_noise = bias2 + noise."""

    error: Estimate
    """The expected loss of a model trained on a fresh sample."""
    bias2_plus_noise: Estimate
    """The loss of the average model."""
    variance: Estimate
    """The loss that comes from models differing with their training samples."""
    bias2: Estimate
    """The average model's distance from the Bayes model. Being unbiased, it can fall just below zero."""
    noise: Estimate
    """The loss of the Bayes model, which no learner avoids."""
    majority_vote: MajorityVote | None = omitted()
    """For 0-1 loss, where there are many independent models."""

    @classmethod
    def undefined(cls, reason: str) -> "Terms":
        nothing = Estimate.undefined(reason)
        return Terms(error=nothing, bias2_plus_noise=nothing, variance=nothing, bias2=nothing, noise=nothing)


def report_terms(
    figures: Mapping[str, TermEstimate], loss: Loss, classes: int, units: int, confidence: float | None, method: str
) -> list[dict[str, Estimate]]:
    """Each candidate's Estimates by name. `units` counts the independent rows; no `confidence`, no bounds."""
    reports: list[dict[str, Estimate]] = [{} for _ in figures["error"].value]
    for name, figure in figures.items():
        lower = upper = np.full_like(figure.value, np.nan)
        if confidence is not None:
            lower, upper = bounds_of(name, figure, loss, classes, units, confidence)
        for report, value, low, high in zip(reports, figure.value, lower, upper, strict=True):
            bounded = np.isfinite(low) and np.isfinite(high)
            report[name] = Estimate.of(value, reason="It is too large for a double.")
            if bounded and report[name].value is not None:
                report[name] = Estimate.of(value, low, high, method)
            elif confidence is not None and report[name].value is not None:
                report[name].reason = "An interval needs three models, two rows and squares that fit a double."
    return reports


def bounds_of(
    name: str, figure: TermEstimate, loss: Loss, classes: int, units: int, confidence: float
) -> tuple[Floats, Floats]:
    """The interval of the term called `name`, kept to the values that it can take."""
    if name == "variance_effect":
        margin = figure.margin(confidence) + figure.slack
        return np.maximum(figure.value - margin, -1), np.minimum(figure.value + margin, 1)
    lower, upper = figure.bounds(confidence)
    ceiling = loss.ceiling(classes)
    if figure.sources and np.isfinite(ceiling) and (not loss.needs_scores or name in ("error", "bias2_plus_noise")):
        # No mistake in n rows still leaves room for a few in the next n.
        upper = np.maximum(upper, -np.expm1(np.log((1 - confidence) / 2) / units))
    return np.minimum(np.maximum(lower, 0), figure.value), np.maximum(np.clip(upper, 0, ceiling), figure.value)


def as_terms(estimates: Mapping[str, Estimate]) -> Terms:
    unknown = Estimate.undefined(INSEPARABLE)
    vote = None
    if "dissent" in estimates:
        vote = MajorityVote(
            bayes_error=estimates.get("bayes_error", Estimate.undefined("It is part of `systematic_effect` here.")),
            systematic_effect=estimates["systematic_effect"],
            variance_effect=estimates["variance_effect"],
            variance=estimates["dissent"],
        )
    return Terms(
        error=estimates["error"],
        bias2_plus_noise=estimates["bias2_plus_noise"],
        variance=estimates["variance"],
        bias2=estimates.get("bias2", unknown),
        noise=estimates.get("noise", unknown),
        majority_vote=vote,
    )


def with_noise(figures: Mapping[str, TermEstimate], noise: TermEstimate) -> dict[str, TermEstimate]:
    """Split the noise off the average model's loss."""
    both = figures["bias2_plus_noise"]
    bias = TermEstimate(both.value - noise.value, both.sources + noise.sources, both.slack, both.removed + noise.value)
    return {**figures, "noise": noise, "bias2": bias}


def decompose(
    loss_name: LossName,
    y: NDArray[Any],
    predictions: NDArray[Any],
    classes: int = 0,
    *,
    confidence: float | None,
    noise: float | None = None,
    groups: Ints | None = None,
) -> Terms:
    """The terms of two or more independently trained models that all predicted the rows of `y`.

    `predictions` is models by rows: numbers, or positions in the classes. For Brier and log loss it is models by rows
    by classes.
    """
    loss = LOSSES[loss_name]
    truth = loss.observed(y, classes)

    def terms_of(sums: Sums) -> RowTerms:
        return loss.terms(sums, truth) | loss.votes(sums, truth)

    count = min(BLOCKS, len(predictions))
    with np.errstate(over="ignore", invalid="ignore"):
        blocks = [loss.sums(block[:, None], classes) for block in np.array_split(predictions, count)]
        figures = over_models_and_rows(blocks, terms_of, groups)
        if noise is not None:
            figures = with_noise(figures, TermEstimate(np.array([noise])))
        units = len(y) if groups is None else len(np.unique(groups))
        return as_terms(report_terms(figures, loss, classes, units, confidence, "jackknife_models_and_rows")[0])
