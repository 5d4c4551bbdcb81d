"""Metrics of predicted classes. Formulas are plain arithmetic on Counts, for complex-step differentiation."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tenfold.arrays import Floats
from tenfold.metrics.counts import Counts, counts, nudged_counts, of_rows, slopes, wrong
from tenfold.metrics.error_metrics import centred
from tenfold.metrics.metric import Metric, register, register_mean
from tenfold.metrics.sample import Rows, Sample, once, total, wide

Formula = Callable[[Counts], Any]


@dataclass(frozen=True, kw_only=True, eq=False)
class CountMetric(Metric):
    formula: Formula
    gradient: Callable[[Sample], Floats]
    """The formula's derivative by each entry of `Counts.table`."""
    trials: Formula | None = None
    """The rows that it is a share of, where it is a plain rate."""
    shortfall: Formula | None = None
    """How far it runs low on small classes. Unlike their noise, that does not average out over many of them."""


def from_formula(formula: Formula) -> dict[str, Any]:
    """The fields of a CountMetric that follow from its formula."""

    @once
    def gradient(sample: Sample) -> Floats:
        return slopes(formula(nudged_counts(sample)))

    return {
        "formula": formula,
        "value": lambda sample: formula(counts(sample)),
        "gradient": gradient,
        "influence": lambda sample: of_rows(gradient(sample), sample.rows) * wide(total(sample)),
        "chance": lambda sample: formula(counts(sample).unrelated()),
    }


def _declare(name: str, description: str, formula: Formula, **facts: Any) -> None:
    facts = {"direction": "higher", "high": 1.0, **from_formula(formula), **facts}
    register(CountMetric(name=name, task="classification", description=description, **facts))


def _rate(name: str, description: str, successes: Formula, trials: Formula, **facts: Any) -> None:
    _declare(name, description, lambda c: successes(c) / trials(c), trials=trials, **facts)


def _macro(numerators: Any, denominators: Any, counted: Any) -> Any:
    """The mean ratio over the classes with something `counted`."""
    present = counted.real > 0
    return np.where(present, numerators / denominators, 0).sum(axis=-1) / present.sum(axis=-1)


def _mean_recall(c: Counts) -> Any:
    return _macro(c.hits, c.actual, c.actual)


def _f_score(c: Counts, beta: float) -> Any:
    return (1 + beta**2) * c.tp / ((1 + beta**2) * c.tp + beta**2 * c.fn + c.fp)


def _f1_weighted(c: Counts) -> Any:
    return np.where(c.actual.real > 0, 2 * c.hits * c.actual / (c.actual + c.predicted), 0).sum(axis=-1) / c.total


def _f1_shortfall(c: Counts) -> Any:
    """The second-order term of each class's F1, with its counts taken as Poisson."""
    return _macro(2 * c.hits * (c.misses + c.alarms), (c.actual + c.predicted) ** 3, c.actual + c.predicted)


def _unlike_pairs(left: Any, right: Any) -> Any:
    """The weight of pairs with different classes, one drawn from each margin; exactly 0 if there is one class."""
    return (left * (right.sum(axis=-1)[..., None] - right)).sum(axis=-1)


def _mcc(c: Counts) -> Any:
    spread = np.sqrt(_unlike_pairs(c.actual, c.actual) * _unlike_pairs(c.predicted, c.predicted))
    return (_unlike_pairs(c.actual, c.predicted) - c.wrong * c.total) / spread


@once
def zero_one(rows: Rows) -> Floats:
    return wrong(rows).astype(np.float64)


_NO_POSITIVES: dict[str, Any] = {"needs_positive": True, "undefined": "No row belongs to the positive class."}
_NO_NEGATIVES: dict[str, Any] = {"needs_positive": True, "undefined": "Every row belongs to the positive class."}
_NOTHING_POSITIVE: dict[str, Any] = {"needs_positive": True, "undefined": "No row is positive or predicted positive."}

_rate(
    "accuracy",
    "The share of rows predicted right.",
    lambda c: c.right,
    lambda c: c.total,
    loss=zero_one,
    from_loss=lambda mean, sample: 1 - mean,
)
_rate(
    "error_rate",
    "The share of rows predicted wrong.",
    lambda c: c.wrong,
    lambda c: c.total,
    direction="lower",
    loss=zero_one,
)
_declare("balanced_accuracy", "The mean recall of the classes.", _mean_recall)
_rate("sensitivity", "The share of positives found.", lambda c: c.tp, lambda c: c.tp + c.fn, **_NO_POSITIVES)
_rate("specificity", "The share of negatives rejected.", lambda c: c.tn, lambda c: c.tn + c.fp, **_NO_NEGATIVES)
_rate(
    "precision",
    "The share of predicted positives that are positive.",
    lambda c: c.tp,
    lambda c: c.tp + c.fp,
    needs_positive=True,
    undefined="No row was predicted positive.",
)
_rate("recall", "Another name for sensitivity.", lambda c: c.tp, lambda c: c.tp + c.fn, **_NO_POSITIVES)
_rate(
    "npv",
    "The share of predicted negatives that are negative.",
    lambda c: c.tn,
    lambda c: c.tn + c.fn,
    needs_positive=True,
    undefined="No row was predicted negative.",
)
_rate(
    "selection_rate",
    "The share of rows predicted positive.",
    lambda c: c.tp + c.fp,
    lambda c: c.total,
    direction="neither",
    needs_positive=True,
)
_declare("f1", "The harmonic mean of precision and recall.", lambda c: _f_score(c, 1), **_NOTHING_POSITIVE)
_declare(
    "f_beta",
    "The F-score in which recall counts `beta` times as much as precision.",
    lambda c: _f_score(c, c.beta),
    default=False,
    **_NOTHING_POSITIVE,
)
_declare(
    "f1_macro",
    "The mean F1 of the classes that occur or are predicted.",
    lambda c: _macro(2 * c.hits, c.actual + c.predicted, c.actual + c.predicted),
    shortfall=_f1_shortfall,
)
_declare("f1_weighted", "The F1 of the classes, weighted by their rows.", _f1_weighted)
_declare(
    "precision_macro",
    "The mean precision of the classes.",
    lambda c: _macro(c.hits, c.predicted, c.actual + c.predicted),
    default=False,
    undefined="A class was never predicted, so it has no precision.",
)
_declare("recall_macro", "Another name for balanced accuracy.", _mean_recall, default=False)
_declare(
    "mcc",
    "Matthews' correlation between the true and predicted classes.",
    _mcc,
    low=-1.0,
    undefined="The truth or the predictions hold only one class.",
)
_declare(
    "kappa",
    "Cohen's agreement beyond chance.",
    lambda c: 1 - c.wrong * c.total / _unlike_pairs(c.actual, c.predicted),
    low=-1.0,
    undefined="The truth and the predictions hold only one class.",
)
_declare(
    "positive_likelihood_ratio",
    "Sensitivity over the false positive rate.",
    lambda c: c.tp * (c.fp + c.tn) / (c.fp * (c.tp + c.fn)),
    high=math.inf,
    needs_positive=True,
    undefined="There are no false positives, or no positives.",
)
_declare(
    "negative_likelihood_ratio",
    "The false negative rate over specificity.",
    lambda c: c.fn * (c.fp + c.tn) / (c.tn * (c.tp + c.fn)),
    direction="lower",
    high=math.inf,
    needs_positive=True,
    undefined="There are no true negatives, or no positives.",
)


@once
def _squared_distances(sample: Sample) -> tuple[Floats, Floats]:
    """For each row, between the classes' positions: from its truth to its prediction, and if they were unrelated.

    The second is the row's share of the mean over all pairs of rows, which is what its influence needs.
    """
    truth, predicted = sample.rows.truth.astype(np.float64), sample.rows.predicted.astype(np.float64)
    gaps = truth - predicted
    shift = wide(sample.mean(gaps))
    return gaps**2, centred(sample, truth) ** 2 + centred(sample, predicted) ** 2 + shift * (2 * gaps - shift)


def _quadratic_kappa(sample: Sample) -> Floats:
    return np.subtract(1, np.divide(*map(sample.mean, _squared_distances(sample))))


def _quadratic_kappa_influence(sample: Sample) -> Floats:
    observed, by_chance = _squared_distances(sample)
    return (wide(1 - _quadratic_kappa(sample)) * by_chance - observed) / wide(sample.mean(by_chance))


register(
    Metric(
        name="kappa_quadratic",
        task="classification",
        description="Cohen's kappa for ordered classes, with each error weighted by the square of its distance.",
        direction="higher",
        low=-1.0,
        high=1.0,
        ordinal=True,
        default=False,
        tail=1.0,
        undefined="The truth and the predictions hold only one class.",
        value=_quadratic_kappa,
        influence=_quadratic_kappa_influence,
        chance=lambda sample: np.abs(0 * _quadratic_kappa(sample)),
    )
)


def cost_matrix(rows: Rows) -> Floats:
    return 1 - np.eye(rows.classes) if rows.options.costs is None else rows.options.costs


def _chance_cost(sample: Sample) -> Floats:
    c = counts(sample)
    return np.divide(np.einsum("...i,ij,...j->...", c.actual, cost_matrix(sample.rows), c.predicted), c.total**2)


register_mean(
    once(lambda rows: cost_matrix(rows)[rows.truth, rows.predicted]),
    _chance_cost,
    name="expected_cost",
    task="classification",
    surprise=lambda sample: float(cost_matrix(sample.rows).max()),
    description="The mean cost of a row under `costs`; without them each error costs 1.",
    default=False,
)
