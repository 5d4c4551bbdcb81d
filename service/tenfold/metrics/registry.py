"""Every metric, and which of them a request may have."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import get_args

from tenfold.errors import InputError, listing, suggest
from tenfold.metrics import (  # noqa: F401
    calibration_metrics,
    correlations,
    error_metrics,
    label_metrics,
    ranking_metrics,
    score_metrics,
)
from tenfold.metrics.metric import METRICS, Direction, Metric, Needs
from tenfold.schemas import Label, Result, Task, finite


class MetricEntry(Result):
    name: str
    task: Task
    description: str
    direction: Direction
    """Which values are better; `zero` and `one` mean nearer to that number."""
    minimum: float | None
    maximum: float | None
    needs: Needs
    needs_positive: bool
    """Whether it depends on which class is the positive one."""
    pooled: bool
    """Whether a study pools the rows of its folds. Otherwise it averages the folds' values."""
    default: bool
    """Whether `/v1/metrics` gives it unasked."""


@cache
def metrics_for(task: Task) -> list[Metric]:
    """In the order of every answer: those that need the least come first."""
    return sorted(
        (each for each in METRICS.values() if each.task == task), key=lambda each: get_args(Needs).index(each.needs)
    )


def catalog() -> list[MetricEntry]:
    shared = MetricEntry.model_fields.keys() - {"minimum", "maximum"}
    return [
        MetricEntry(
            minimum=finite(metric.low), maximum=finite(metric.high), **{name: getattr(metric, name) for name in shared}
        )
        for task in get_args(Task)
        for metric in metrics_for(task)
    ]


def lacks_positive(metric: Metric, classes: int, positive: int | None) -> bool:
    """With many classes, most metrics of scores average over them and so need no positive class."""
    averages = classes > 2 and metric.needs != "predictions" and not metric.one_class
    return metric.needs_positive and positive is None and not averages


def find_metric(
    name: str, classes: Sequence[Label] | None, positive: int | None, pointer: str, ordered: bool = False
) -> Metric:
    """The metric of that name, or a refusal if it does not apply. `classes` is None for regression.

    `ordered` says whether the caller gave their order.
    """
    task: Task = "regression" if classes is None else "classification"
    metric = METRICS.get(name)
    if metric is None or metric.task != task:
        fault = f"Unknown metric {name[:60]!r}." if metric is None else f"{name!r} is not a metric for {task}."
        remedy = suggest(name, (each.name for each in metrics_for(task)))
        raise InputError(f"{fault} {remedy}", pointer)
    if classes is not None and lacks_positive(metric, len(classes), positive):
        remedy = "Ask for f1_macro, precision_macro or recall_macro."
        remedy = (
            "Set `positive`." if len(classes) <= 2 else "Ask for brier or log_loss." if metric.one_class else remedy
        )
        raise InputError(f"{name!r} depends on which of {listing(classes)} is the positive class. {remedy}", pointer)
    if metric.ordinal and classes and len(classes) > 2 and not (ordered or _rising_numbers(classes)):
        raise InputError(
            f"{name!r} depends on the order of {listing(classes)}, which is not known. Write the classes as numbers, "
            "or list them in their order in `labels` where the request has that field.",
            pointer,
        )
    return metric


def _rising_numbers(classes: Sequence[Label]) -> bool:
    try:
        return all(float(low) < float(high) for low, high in pairwise(classes))
    except ValueError:
        return False


def find_metrics(
    names: Sequence[str],
    classes: Sequence[Label] | None,
    positive: int | None,
    pointer: str = "/metrics",
    ordered: bool = False,
) -> list[Metric]:
    found = (find_metric(name, classes, positive, f"{pointer}/{place}", ordered) for place, name in enumerate(names))
    return list(dict.fromkeys(found))
