"""Metrics where the last class only collects the answers that are off the list of `labels`.

Such an answer is a miss for the row's true class and a false alarm for none, as with scikit-learn's `labels`.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from tenfold.arrays import Floats
from tenfold.errors import InputError
from tenfold.metrics.counts import Counts
from tenfold.metrics.label_metrics import CountMetric, Formula, from_formula
from tenfold.metrics.metric import METRICS, Metric

_MACRO_AVERAGES = ("f1_macro", "precision_macro")
_MIRRORS = {"specificity": "sensitivity", "npv": "precision"}
"""Of two classes, an answer that is not the positive one need not be the negative one."""


def over_listed_classes(metric: Metric, listed: int, positive: int | None) -> Metric:
    if metric.ordinal:
        raise InputError(f"{metric.name!r} cannot place answers that are off the list. Use `label_map`.", "/metrics")
    if metric.name in _MACRO_AVERAGES:
        return _viewed(metric, metric, lambda c: c.like(c.table[..., :-1]))
    if listed != 2 or positive is None:
        return metric
    # These take their class from here, so that their intervals see the whole matrix and not one class against the rest.
    whole = replace(metric, needs_positive=False)
    if metric.name in _MIRRORS:
        return _viewed(whole, METRICS[_MIRRORS[metric.name]], lambda c: Counts(c.table, 1 - positive, c.beta))
    if metric.name == "negative_likelihood_ratio":
        return replace(whole, **from_formula(lambda c: _negative_likelihood_ratio(c, positive, 1 - positive)))
    return metric


def with_off_list_costs(costs: Floats) -> Floats:
    """An answer off the list costs as much as the worst mistake for the row's true class."""
    return np.pad(np.column_stack([costs, costs.max(axis=1)]), ((0, 1), (0, 0)))


def _viewed(metric: Metric, source: Metric, view: Callable[[Counts], Counts]) -> Metric:
    """The metric, computed by the formulas of `source` on another view of the counts."""
    assert isinstance(metric, CountMetric) and isinstance(source, CountMetric)

    def through(formula: Formula | None) -> Any:
        return formula and (lambda c: formula(view(c)))

    changes = from_formula(through(source.formula))
    return replace(metric, **changes, trials=through(source.trials), shortfall=through(source.shortfall))


def _negative_likelihood_ratio(c: Counts, positive: int, negative: int) -> Any:
    return c.alarms[..., negative] * c.actual[..., negative] / (c.hits[..., negative] * c.actual[..., positive])
