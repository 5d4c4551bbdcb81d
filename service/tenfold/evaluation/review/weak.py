"""Weak segments by cross-fitting: each half of the rows or groups proposes rules, and the other half tests them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tenfold.arrays import Bools, Floats, generator
from tenfold.evaluation.review.schemas import Gap, WeakSegment
from tenfold.evaluation.review.subject import Subject
from tenfold.evaluation.rows import at
from tenfold.inference.distributions import holm
from tenfold.inference.sampling import in_order_of_rows
from tenfold.inference.slices import Binned, costliest_rules, selected
from tenfold.metrics.compiled import side_by_side
from tenfold.metrics.mean_score import MEAN, as_scores
from tenfold.metrics.metric import Metric
from tenfold.metrics.sample import Sample, bincount
from tenfold.schemas import Estimate
from tenfold.tables.segments import Bins, SegmentColumn, in_words

BINS = 16
MOST_RULES = 5
SEARCHED_BY = (
    *("mean", "expected_cost", "pinball", "brier", "log_loss", "error_rate", "accuracy", "roc_auc"),
    *("mae", "mse", "rmse", "mape"),
)
"""The metrics that can judge single rows, in order of preference."""


def weak_segments(subject: Subject, columns: Sequence[SegmentColumn], metric: Metric) -> list[WeakSegment]:
    """For each model of `subject`. Holm's adjustment is over all the rules that were tested."""
    subject, bins = subject.at_level(subject.confidence), [column.bins(BINS) for column in columns]
    first = _half(subject)
    searches = [(subject.only([model]), half) for model in range(len(subject.names)) for half in (first, ~first)]
    found = side_by_side(lambda search: _tested(*search, bins, metric), searches, subject.design.rows)
    tested = [each for own in found for each in own]
    confirmed: list[tuple[WeakSegment, Bools]] = []
    for (each, rows), adjusted in zip(tested, holm([each.gap.p_value for each, _ in tested]), strict=True):
        each.gap.p_adjusted = adjusted
        is_new = not any(each.model == other.model and _overlap(rows, its) for other, its in confirmed)
        if is_new and adjusted is not None and adjusted < 1 - subject.confidence:
            confirmed.append((each, rows))
    return sorted((each for each, _ in confirmed), key=lambda each: each.gap.p_adjusted or 0.0)


def _overlap(one: Bools, other: Bools) -> bool:
    """Whether two rules are mostly one find."""
    return bool(2 * (one & other).sum() > min(one.sum(), other.sum()))


def _half(subject: Subject) -> Bools:
    """Whole groups, or alternate stretches of time, so that the two halves are independent."""
    design = subject.design
    if design.groups is not None and subject.lines.time is not None:
        return np.equal(design.groups % 2, 0)
    units = np.arange(design.rows) if design.groups is None else in_order_of_rows(design.groups)
    return np.equal(generator(subject.inference.seed, "weak_segments").permutation(units.max() + 1)[units] % 2, 0)


@np.errstate(all="ignore")
def _tested(subject: Subject, searched: Bools, bins: Sequence[Bins], metric: Metric) -> list[tuple[WeakSegment, Bools]]:
    """The rules that one half proposes, each with its rows and its figures from the other half."""
    if searched.all() or not searched.any():
        return []
    rows, splits, weights = subject.rows[0], subject.lines.splits, subject.design.weights
    losses = _row_losses(subject, metric)
    excess = _beyond_class(subject, losses, searched)
    if splits is not None:
        excess = np.bincount(splits.rows, excess) / np.bincount(splits.rows)
    own = np.flatnonzero(searched)
    columns = [Binned.of(each.codes[own], len(each), each.column.levels is None) for each in bins]
    counted, found = np.ones(len(own)) if weights is None else weights[own], []
    for spans in costliest_rules(columns, excess[own], counted, at(subject.design.groups, own), MOST_RULES):
        meets = selected([each.codes for each in bins], spans)
        inside, outside = meets & ~searched, ~meets & ~searched
        if not (inside.any() and outside.any()):
            continue
        of_inside, of_outside, gap = _gap(subject, metric, inside, outside)
        p_value = _p_if_worse(gap, metric)
        if rows.classes:
            adjusted = replace(subject, rows=[as_scores(rows, _beyond_class(subject, losses, outside))], offers={})
            p_value = max(p_value, _p_if_worse(_gap(adjusted, MEAN, inside, outside)[2], MEAN))
        rule = [condition for place, first, last in spans for condition in bins[place].rule(first, last)]
        segment = WeakSegment(
            rule=rule,
            description=in_words(rule),
            model=subject.names[0] or None,
            n=_count(subject, meets),
            n_tested=_count(subject, inside),
            metric=metric.name,
            inside=of_inside,
            outside=of_outside,
            gap=Gap(**{**dict(gap), "p_value": p_value}),
        )
        found.append((segment, meets))
    return found


def _row_losses(subject: Subject, metric: Metric) -> Floats:
    """Each prediction's influence on the metric, turned so that higher is worse."""
    rows = subject.rows[0]
    if metric.loss is not None and metric.name != "mean":
        return metric.loss(rows)
    influence = metric.influence(Sample(rows, subject.weights()))
    return np.nan_to_num(-influence if metric.higher_is_better else influence)


def _beyond_class(subject: Subject, losses: Floats, standard: Bools) -> Floats:
    """Indirect standardisation: each loss less the mean loss of its true class in the `standard` rows.

    The rarer class costs more, so a segment with more of it would otherwise look badly modelled.
    """
    rows, counted = subject.rows[0], subject.weights(standard)
    if not rows.classes:
        return losses
    sums, sizes = (bincount(rows.truth, each, rows.classes) for each in (counted * losses, counted))
    return np.asarray(losses - np.where(sizes > 0, sums / sizes, sums.sum() / sizes.sum())[rows.truth])


def _gap(subject: Subject, metric: Metric, inside: Bools, outside: Bools) -> tuple[Estimate, Estimate, Estimate]:
    own, rest = ((part, part.models([metric]).estimates(metric)[0]) for part in map(subject.part, (inside, outside)))
    return own[1], rest[1], subject.gap(metric, 0, own, rest)


def _p_if_worse(gap: Estimate, metric: Metric) -> float:
    worse = gap.value is not None and (gap.value < 0) == metric.higher_is_better
    return gap.p_value if worse and gap.p_value is not None else 1.0


def _count(subject: Subject, rows: Bools) -> int:
    design = subject.design
    return int(design.weights[rows].sum() if design.frequency and design.weights is not None else rows.sum())
