"""The questions of a model review: where does it fail, and may it ship?"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from tenfold.errors import InputError
from tenfold.evaluation.classes import ClassInput
from tenfold.evaluation.off_list import over_listed_classes
from tenfold.evaluation.review.gate import CheckedGate, FindMetric
from tenfold.evaluation.review.schemas import Review, ReviewRequest
from tenfold.evaluation.review.segments import cut, score_segments
from tenfold.evaluation.review.subject import Subject
from tenfold.evaluation.review.weak import SEARCHED_BY, weak_segments
from tenfold.inference.estimates import Inference, cells
from tenfold.metrics import METRICS, Metric, find_metric
from tenfold.tables import Fields
from tenfold.tables.segments import read_segment_columns

MOST_SEARCHED = 5
"""Of more models than this, the best are searched for weak segments."""
MAIN_METRICS = {"selection_rate", "accuracy", "balanced_accuracy", "recall", "specificity", "precision", "roc_auc"}
MAIN_METRICS |= {"brier", "observed_expected", "rmse", "mae", "r2", "mean_error"}
"""A search names many columns, so unless `metrics` says otherwise their segments get only these."""

__all__ = ["Review", "ReviewRequest", "Subject", "review_classes", "review_numbers", "review_sent"]


def review_classes(
    request: Any,
    fields: Fields,
    data: ClassInput,
    names: Sequence[str],
    metrics: Sequence[Metric],
    inference: Inference,
) -> Review:
    """`request` is both a `ClassRequest` and a `ReviewRequest`."""

    def find(name: str, pointer: str) -> Metric:
        metric = find_metric(name, data.classes, data.positive, pointer, request.labels is not None)
        if name == "expected_cost" and request.costs is None:
            raise InputError("A gate on 'expected_cost' needs `costs`.", "/costs")
        return over_listed_classes(metric, len(data.classes) - 1, data.positive) if data.off_list else metric

    rows, offers = [model.rows for model in data.models], dict(enumerate(model.offers for model in data.models))
    subject = Subject(names, rows, data.kept, inference, request.confidence, offers)
    return review_sent(request, fields, subject, metrics, find)


def review_numbers(request: ReviewRequest, fields: Fields, subject: Subject, metrics: Sequence[Metric]) -> Review:
    return review_sent(request, fields, subject, metrics, lambda name, pointer: find_metric(name, None, None, pointer))


def review_sent(
    request: ReviewRequest, fields: Fields, subject: Subject, metrics: Sequence[Metric], find: FindMetric
) -> Review:
    """For predictions that were sent. Call it before other work, since it may refuse the request."""
    # A bootstrap of a few rows would be confident, and wrong.
    subject = replace(subject, inference=replace(subject.inference, rounds=None))
    gate = CheckedGate.of(request, subject.names, find, subject.gives)
    if request.by is None:
        if request.weak_segments:
            raise InputError("`weak_segments` needs `by`: the columns to search.", "/by")
        return Review(gate=gate and gate.judge(subject, []))
    columns = [column.take(subject.lines.distinct) for column in read_segment_columns(request.by, fields)]
    cuts = cut(columns, len(subject.rows), sum(map(cells, subject.rows)))
    found = Review(gate=gate and gate.judge(subject, cuts))
    if request.weak_segments:
        metric = search_metric(subject, metrics)
        badness = metric.badness(subject.models([metric]).values(metric))
        best = np.sort(np.argsort(badness, kind="stable")[:MOST_SEARCHED]).tolist()
        found.weak_segments = weak_segments(subject.only(best), columns, metric)
    if request.weak_segments and not getattr(request, "metrics", True):
        metrics = [metric for metric in metrics if metric.name in MAIN_METRICS or not metric.default]
    found.segments = score_segments(subject, cuts, segment_metrics(subject, metrics))
    for each in found.segments if subject.names == [""] else ():
        assert each.models is not None
        each.metrics, each.gaps = each.models[""].metrics, each.models[""].gaps
        each.models = each.differences = None
    return found


def segment_metrics(subject: Subject, metrics: Sequence[Metric]) -> list[Metric]:
    """With the share predicted positive, which the usual fairness figures need."""
    rate, rows = METRICS["selection_rate"], subject.rows[0]
    applies = rows.positive is not None and any(subject.gives(model, rate) for model in range(len(subject.rows)))
    return [*metrics, rate] if applies and rate.name not in (each.name for each in metrics) else list(metrics)


def search_metric(subject: Subject, metrics: Sequence[Metric]) -> Metric:
    """One of the request's own where it can, and otherwise one that every model has."""
    own, task = {metric.name: metric for metric in metrics}, metrics[0].task
    usual = [METRICS[name] for name in ("brier", "error_rate", "roc_auc", "mae") if METRICS[name].task == task]
    options = [*(own[name] for name in SEARCHED_BY if name in own), *usual]
    return next(each for each in options if all(subject.gives(model, each) for model in range(len(subject.rows))))
