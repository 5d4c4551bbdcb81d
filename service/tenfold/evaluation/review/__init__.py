"""The questions of a model review: where does it fail, and may it ship?"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tenfold.errors import InputError
from tenfold.evaluation.review.gate import CheckedGate, FindMetric
from tenfold.evaluation.review.schemas import Review, ReviewRequest
from tenfold.evaluation.review.segments import Cut, cut, segments
from tenfold.evaluation.review.subject import Subject
from tenfold.evaluation.review.weak import SEARCHED_BY, weak_segments
from tenfold.inference.estimates import cells
from tenfold.metrics import METRICS, Metric
from tenfold.tables import Fields
from tenfold.tables.segments import SegmentColumn, read_segment_columns

MOST_SEARCHED = 5
"""Of more models than this, the best are searched for weak segments."""

__all__ = ["Review", "ReviewRequest", "Subject", "review_sent", "segment_metrics"]


def review_sent(
    request: ReviewRequest, fields: Fields, subject: Subject, metrics: Sequence[Metric], find: FindMetric
) -> Review:
    """For predictions that were sent. Call it before other work, since it may refuse the request."""
    gate = CheckedGate.of(request, subject.names, find, subject.gives)
    if request.by is None:
        if request.weak_segments:
            raise InputError("`weak_segments` needs `by`: the columns to search.", "/by")
        return Review(gate=gate and gate.judge(subject, []))
    columns = [column.take(subject.lines.distinct) for column in read_segment_columns(request.by, fields)]
    cuts = cut(columns, sum(map(cells, subject.rows)))
    found = Review(gate=gate and gate.judge(subject, cuts))
    if request.weak_segments:
        metric = search_metric(subject, metrics)
        badness = metric.badness(subject.models([metric]).values(metric))
        best = np.sort(np.argsort(badness, kind="stable")[:MOST_SEARCHED]).tolist()
        found.weak_segments = weak_segments(subject.only(best), columns, metric)
    found.segments = segments(subject, cuts, segment_metrics(subject, metrics))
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
