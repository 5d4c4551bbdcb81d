"""Every metric in each segment, with its gap to the other rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tenfold.arrays import Bools, Floats, Ints
from tenfold.errors import InputError
from tenfold.evaluation.review.schemas import Gap, Segment, SegmentFigures, SegmentName
from tenfold.evaluation.review.subject import Subject
from tenfold.evaluation.rows import at
from tenfold.inference.distributions import holm
from tenfold.inference.estimates import cells
from tenfold.inference.gaps import gap, of_the_rest
from tenfold.inference.runs import has_runs
from tenfold.metrics.compiled import side_by_side
from tenfold.metrics.metric import Metric
from tenfold.metrics.sample import Rows, Sample, bincount, kept
from tenfold.schemas import Difference, Estimate
from tenfold.tables.segments import SegmentColumn, in_words, values_in_words

RANGES = 4
MOST_SEGMENTS, MOST_FIGURES, MOST_WORK = 500, 2_000, 1_000_000_000
_MANY_ROWS, _SMALL_SHARE = 10_000, 0.45
_NO_OTHERS = "All rows are in this segment."


@dataclass(frozen=True)
class Cut:
    """One segment's rows."""

    name: SegmentName
    codes: Ints
    code: int

    @property
    def inside(self) -> Bools:
        return np.equal(self.codes, self.code)


def cut(columns: Sequence[SegmentColumn], models: int = 1, predictions: int = 1) -> list[Cut]:
    """`predictions` counts those of all models, since each segment is set against all the others."""
    cuts = []
    for column in columns:
        bins = column.bins(RANGES)
        for code in np.flatnonzero(np.bincount(bins.codes)).tolist():
            rule = bins.rule(code, code)
            value = rule[0].value if rule[0].op == "==" else values_in_words(rule)
            name = SegmentName(column=column.name, value=value, rule=rule, description=in_words(rule))
            cuts.append(Cut(name, bins.codes, code))
    if len(cuts) > (most := max(min(MOST_SEGMENTS, MOST_FIGURES // models, MOST_WORK // predictions), RANGES + 1)):
        raise InputError(
            f"`by` makes {len(cuts):,} segments, and this request can have {most:,}. Name fewer columns, or merge "
            "their rare values.",
            "/by",
        )
    return cuts


def score_segments(subject: Subject, cuts: Sequence[Cut], metrics: Sequence[Metric]) -> list[Segment]:
    """With each model's figures under `models`."""
    scorer = _SegmentScorer(subject, metrics)
    found = [scorer.segment(cuts[0]), *side_by_side(scorer.segment, cuts[1:], sum(map(cells, subject.rows)))]
    pairs = len(subject.names) * (len(subject.names) - 1) // 2
    for metric in metrics:
        for name in subject.names:
            gaps = (each.models[name].gaps.get(metric.name) for each in found if each.models)
            _adjust([each for each in gaps if each is not None])
        differences = [pair for each in found for pair in each.differences or () if pair.metric == metric.name]
        _adjust(differences, pairs * len(found) if len(differences) < pairs * len(found) else None)
    return found


def _adjust(tests: Sequence[Gap | Difference], family: int | None = None) -> None:
    for test, adjusted in zip(tests, holm([each.p_value for each in tests], family), strict=True):
        test.p_adjusted = adjusted


class _SegmentScorer:
    def __init__(self, subject: Subject, metrics: Sequence[Metric]) -> None:
        self.subject, self.metrics = subject, metrics

    @np.errstate(all="ignore")
    def segment(self, cut: Cut) -> Segment:
        subject, inside = self.subject, cut.inside
        part = subject.part(inside)
        models, others = part.models(self.metrics), _Others(self, part, inside)
        figures = {name: SegmentFigures(metrics={}, gaps={}) for name in subject.names}
        differences = []
        for metric in self.metrics:
            giving = [model for model in range(len(subject.names)) if subject.gives(model, metric)]
            estimates = models.estimates(metric)
            for model in giving:
                own = figures[subject.names[model]]
                own.metrics[metric.name] = estimates[model]
                own.gaps[metric.name] = Gap(**dict(others.gap(metric, model, estimates[model])))
            if 1 < len(giving) == len(subject.names):
                differences += models.differences(metric, subject.names)
        return Segment(**dict(cut.name), n=part.lines.n, models=figures, differences=differences)

    @kept
    def whole(self) -> dict[Metric, list[Estimate]]:
        models = self.subject.models(self.metrics)
        return {metric: models.estimates(metric) for metric in self.metrics}

    @kept
    def margins(self) -> Floats:
        return _margins(self.subject.rows, self.subject.design.weights)


class _Others:
    """The rows outside a segment. Many independent ones share the whole's sorts, and need no interval of their own."""

    def __init__(self, scorer: _SegmentScorer, part: Subject, inside: Bools) -> None:
        self.scorer, self.subject, self.part, self.outside = scorer, scorer.subject, part, ~inside
        self.estimates: dict[Metric, list[Estimate]] = {}

    def gap(self, metric: Metric, model: int, own: Estimate) -> Estimate:
        subject = self.subject
        if self.part.design.rows == subject.design.rows:
            return Estimate.undefined(_NO_OTHERS)
        if own.value is None:
            return own
        if self._share < _SMALL_SHARE:
            value = float(metric.value(self._masked[model]))
            if rest := of_the_rest(value, self.scorer.whole[metric][model], own, self._share):
                return gap(own, rest, subject.confidence, self.part.design.df)
        if metric not in self.estimates:
            self.estimates[metric] = self._rest.models([metric]).estimates(metric)
        return subject.gap(metric, model, (self.part, own), (self._rest, self.estimates[metric][model]))

    @kept
    def _rest(self) -> Subject:
        return self.subject.part(self.outside)

    @kept
    def _masked(self) -> list[Sample]:
        weights = self.subject.weights(self.outside)
        return [Sample(rows, weights) for rows in self.subject.rows]

    @kept
    def _share(self) -> float:
        """The segment's largest share of the rows or of a true or predicted class; 1 where the shortcut is unsafe."""
        subject, design = self.subject, self.subject.design
        related = design.groups is not None or subject.lines.splits or any(map(has_runs, subject.samples))
        if related or design.rows < _MANY_ROWS or subject.inference.unit != 1:
            return 1.0
        weights = at(design.weights, self.part.places)
        if not subject.rows[0].classes:
            return float((self.part.design.rows if weights is None else weights.sum()) / design.total)
        return float(np.nanmax(_margins(self.part.rows, weights) / self.scorer.margins))


def _margins(models: Sequence[Rows], weights: Floats | None) -> Floats:
    """The weight of each true and each predicted class."""
    return np.array([bincount(side, weights, rows.classes) for rows in models for side in (rows.truth, rows.predicted)])
