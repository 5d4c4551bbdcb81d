"""Segments and gates of a study, from the out-of-sample predictions that it keeps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from tenfold.errors import InputError, suggest
from tenfold.evaluation.long_table import SentSplits
from tenfold.evaluation.review import Review, Subject, search_metric, segment_metrics
from tenfold.evaluation.review.gate import CheckedGate
from tenfold.evaluation.review.schemas import MOST_COLUMNS, GateResult, Segment, SegmentCandidate
from tenfold.evaluation.review.segments import Cut, cut, score_segments
from tenfold.evaluation.review.weak import weak_segments
from tenfold.evaluation.rows import Kept, at
from tenfold.inference.estimates import Inference
from tenfold.inference.models import Models
from tenfold.limits import Limits
from tenfold.metrics import Scorer
from tenfold.metrics.predictions import OUTPUTS
from tenfold.studies.assessment.assessment import Assessment
from tenfold.studies.assessment.reporting import MOST_DETAILED
from tenfold.studies.setup import Setup, study_metric
from tenfold.tables import Fields, Table
from tenfold.tables.segments import MOST_LEVELS, SegmentColumn, read_segment_columns

MOST_ROUNDS = 10
"""Segments are scored on at most this many repeats, or bootstrap samples."""


@dataclass(frozen=True)
class StudyReview:
    columns: list[SegmentColumn]
    by_segment: bool
    search: bool
    gate: CheckedGate | None

    @classmethod
    def of(cls, request: Any, setup: Setup, table: Table | None, limits: Limits) -> Self:
        """`request` is both a `StudyRequest` and a `ReviewRequest`. What is wrong with it is refused before any fit."""
        candidates = setup.candidates
        gate = CheckedGate.of(
            request,
            [each.name for each in candidates],
            lambda name, pointer: study_metric(name, setup.data, pointer),
            lambda index, metric: candidates[index].gives(metric.needs),
        )
        columns = []
        if request.by is not None:
            columns = _named_columns(request.by, setup, Fields(table, limits, request))
            cut(columns, shown := min(len(candidates), MOST_DETAILED), shown * len(setup.data))
        elif request.weak_segments and not 0 < len(columns := list(_features(setup).values())) <= MOST_COLUMNS:
            raise InputError(f"`weak_segments` searches 1 to {MOST_COLUMNS} columns. Name them in `by`.", "/by")
        return cls(columns, request.by is not None, request.weak_segments, gate)

    @property
    def metrics(self) -> list[str]:
        """Those that the study must measure for it."""
        return [metric.name for metric in self.gate.metrics] if self.gate else []

    @np.errstate(all="ignore")
    def answer(self, setup: Setup, assessment: Assessment, order: Sequence[int]) -> Review:
        """`order` holds the candidates that did not fail, the best first."""
        if not self.columns and self.gate is None:
            return Review()
        names, metrics = [each.name for each in setup.candidates], assessment.design.metrics
        gated = [names.index(name) for name in self.gate.names] if self.gate else []
        shown = sorted({*order[:MOST_DETAILED], *(index for index in gated if index in order)})
        everyone = sorted({*shown, *gated})
        if not everyone:
            return Review()
        whole = _subject(assessment, everyone, names)
        subject = whole.only([everyone.index(index) for index in shown])
        columns = [column.take(whole.lines.distinct) for column in self.columns]
        cuts = cut(columns) if self.by_segment and shown else []
        found = Review(gate=self._judge(assessment, whole.only([*map(everyone.index, gated)]), gated, cuts))
        if cuts:
            segments = score_segments(subject, cuts, segment_metrics(subject, metrics))
            found.segments = [_with_candidates(each) for each in segments]
        if self.search and shown:
            learners = (index for index in order if setup.candidates[index].type != "baseline")
            index = next(each for each in (*gated[:1], *learners, *order) if each in shown)
            alone = subject.only([shown.index(index)])
            found.weak_segments = weak_segments(alone, columns, search_metric(alone, metrics))
        return found

    def _judge(self, assessment: Assessment, pair: Subject, gated: list[int], cuts: list[Cut]) -> GateResult | None:
        """All rows are judged on every repeat, as the study's own figures are."""

        def at_level(level: float) -> Models:
            return Assessment(replace(assessment.design, confidence=level, intervals=True), assessment.collected).models

        if self.gate is None:
            return None
        failed = next((assessment.failures[index] for index in gated if index in assessment.failures), None)
        found = self.gate.judge_with(at_level, gated, pair, [] if failed else cuts)
        for rule in found.rules if failed else ():
            rule.reason = f"A fit failed: {failed}" if rule.value is None else rule.reason
        return found


def _features(setup: Setup) -> dict[str, SegmentColumn]:
    return {
        each.name: SegmentColumn(each.name, setup.data.X[:, place], each.levels, each.is_date)
        for place, each in enumerate(setup.data.features)
        if len(each.levels or ()) <= MOST_LEVELS and not each.on_request
    }


def _named_columns(by: Sequence[str] | Mapping[str, Any], setup: Setup, fields: Fields) -> list[SegmentColumn]:
    """Any of the table's columns, whether or not it is a feature. Without a table, features or arrays."""
    if fields.table is None and not isinstance(by, Mapping):
        features = _features(setup)
        for place, name in enumerate(by):
            if name not in features:
                raise InputError(f"`by` cannot use {name[:60]!r}. {suggest(name, features)}", f"/by/{place}")
        return [features[name] for name in dict.fromkeys(by)]
    columns, report = read_segment_columns(by, fields), setup.report
    if fields.rows != (rows := report.rows + report.rows_without_target + report.rows_dropped):
        raise InputError(f"/by has {fields.rows:,} values, but the data has {rows:,} rows. Give one for each.", "/by")
    return [column.take(setup.data.source_rows) for column in columns]


def _subject(assessment: Assessment, which: Sequence[int], names: Sequence[str]) -> Subject:
    design, predictions = assessment.design, assessment.collected.predictions(which)
    count = min(len(predictions.bounds) - 1, MOST_ROUNDS * design.round_size)
    predictions = replace(predictions.of_splits(0, count), failures={})
    tested, splits = predictions.rows, None
    if not design.is_holdout:
        tested, first, rows = np.unique(tested, return_index=True, return_inverse=True)
        rounds = np.append(np.arange(0, count, design.round_size), count)
        splits = SentSplits(rows, predictions.bounds, rounds, first, trained=True)
    groups, time = at(design.data.units, tested), at(design.data.time, tested)
    lines = Kept(None, design.sampling(tested), splits=splits, groups=groups, time=time, distinct=tested)
    scorer, outputs = Scorer(design.data, predictions), assessment.collected.outputs
    offers = {
        place: frozenset(OUTPUTS[: 1 + outputs[index] * (predictions.scores is not None)])
        for place, index in enumerate(which)
    }
    inference = Inference(design.confidence if design.intervals else None, seed=design.seed)
    models = [scorer.sample(place).rows for place in range(len(which))]
    return Subject([names[index] for index in which], models, lines, inference, design.confidence, offers)


def _with_candidates(segment: Segment) -> Segment:
    segment.candidates = [SegmentCandidate(name=name, **dict(own)) for name, own in (segment.models or {}).items()]
    if len(segment.candidates) == 1:
        segment.metrics, segment.gaps = segment.candidates[0].metrics, segment.candidates[0].gaps
    segment.models = None
    return segment
