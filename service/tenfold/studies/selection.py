"""Picks a learner, and assesses the picking on rows that took no part in it."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from tenfold.arrays import Ints
from tenfold.errors import InputError, listing
from tenfold.fitting import FitDiagnostics, FitRequest
from tenfold.fitting.tuning import Rule
from tenfold.limits import Limits
from tenfold.resampling import LeaveOneOut, Resampling, Split
from tenfold.schemas import Estimate, Notice, Result, finite
from tenfold.studies.assessment import Assessment, ResamplingDesign
from tenfold.studies.assessment.notices import grid_edges, tuning_edges
from tenfold.studies.assessment.reporting import (
    Assessed,
    Estimand,
    assessed,
    calibration_warnings,
    download,
    estimand,
    keeping_predictions,
)
from tenfold.studies.checks import data_warnings, rare_classes
from tenfold.studies.nested_cv import NestedSelection
from tenfold.studies.parts import Batch, batches
from tenfold.studies.setup import CandidateResult, Choosing, Setup, StudyRequest, set_up
from tenfold.studies.study import Outcome, Part, Plan, Study, StudyResult
from tenfold.tables import Table


class SelectionRequest(StudyRequest):
    resampling: Resampling | None = None
    """The outer loop, which assesses the picking: by default 10 folds repeated 3 times, or `time_series`."""
    rule: Rule = "best"
    """`one_se` picks the simplest candidate within one standard error of the best."""


class SelectionCandidate(CandidateResult):
    inner_score: Estimate
    """Its `select_by` by the inner resampling of all rows. The picked one's is optimistic, so none has bounds."""
    standard_error: float | None
    """Of the inner score, as the `one_se` rule uses it."""
    picked: float
    """The share of the outer splits that picked it."""


class Pick(Result):
    name: str
    params: dict[str, Any]
    """With what `tune` picked, if anything."""
    inner_score: float


class OuterPick(Pick):
    score: float | None
    """Its `select_by` on this split's test rows."""


class SelectionOptimism(Result):
    """What picking and scoring on the same rows would have claimed."""

    metric: str
    naive: float
    """The chosen candidate's inner score."""
    honest: float | None
    difference: float | None
    """`honest` − `naive`."""


class SelectionResult(Assessed, StudyResult, Choosing):
    """`metrics` assess the whole procedure: picking a candidate, then fitting it."""

    rule: Rule
    resampling: dict[str, Any]
    estimand: Estimand
    chosen: Pick
    """The pick on all rows: the one to deploy."""
    stability: float
    """The share of the outer splits that picked the chosen candidate, and tuned it to the same setting."""
    optimism: SelectionOptimism
    candidates: list[SelectionCandidate]
    outer: list[OuterPick]


@dataclass
class _Log:
    """What the parts say of their picks, gathered as they are read."""

    picks: list[dict[str, Any]] = field(default_factory=list)
    diagnostics: FitDiagnostics = field(default_factory=FitDiagnostics)
    last: Part = field(default_factory=dict)

    def read(self, parts: Sequence[Part]) -> Iterator[Part]:
        """The parts that hold scores. Reading to the end also takes in the last part, with the pick on all rows."""
        for self.last in parts:
            self.picks += self.last["outer"]
            self.diagnostics.add(FitDiagnostics.unpack(self.last, "inner_"))
            if "sums" in self.last:
                yield self.last


@dataclass(frozen=True)
class SelectionPlan(Plan):
    """The last part makes the pick on all rows."""

    setup: Setup
    design: ResamplingDesign
    rule: Rule
    batches: list[Batch]
    fits: Sequence[int]

    def run(self, part: int) -> Part:
        design, run = self.design, self.batches[part].splits
        selection = NestedSelection(self.setup.engine, self.setup.tuning.metric, self.rule)
        if design.is_bootstrap or run.start < len(design.splits):
            return design.record(selection.predict, run) | selection.pack()
        selection.predict([self._final], scores=design.scores)
        return selection.pack()

    @property
    def _final(self) -> Split:
        """The pick on all rows is fitted too, to learn that it can be and what it tunes to."""
        everything = self.design.everything
        return replace(everything, test=everything.test[:1])

    def requests(self) -> Iterator[FitRequest]:
        engine = self.setup.engine
        yield from self.design.requests(engine)
        yield from engine.requests([self._final])
        for split in chain(self.design.splits, [self._final]):
            yield from engine.inner_requests(split)

    def summarise(self, parts: Sequence[Part]) -> Outcome:
        setup, design = self.setup, self.design
        log = _Log()
        scored = self.batches if design.is_bootstrap else self.batches[:-1]
        assessment = Assessment.of(design, scored, log.read(parts))
        *outer, final = log.picks
        times = Counter(pick["candidate"] for pick in outer)
        same = [pick for pick in outer if all(pick[key] == final[key] for key in ("candidate", "alternative"))]
        honest = finite(assessment.values(setup.tuning.select_by)[0])
        result = SelectionResult(
            data=setup.report,
            **dict(setup.choosing()),
            **assessed(assessment, [0])[0],
            rule=self.rule,
            resampling=design.resampling.describe(),
            estimand=estimand(design, "picking a candidate and fitting it"),
            chosen=Pick(**self._describe(final)),
            stability=len(same) / len(outer),
            optimism=SelectionOptimism(
                metric=setup.tuning.select_by,
                naive=final["inner_score"],
                honest=honest,
                difference=None if honest is None else finite(honest - final["inner_score"]),
            ),
            candidates=[
                self._candidate(index, log, times[index] / len(outer)) for index in range(len(setup.candidates))
            ],
            outer=[OuterPick(**self._describe(pick), score=pick["score"]) for pick in outer],
            warnings=self._warnings(assessment, log),
        )
        return Outcome(result, self._download(assessment, np.array([pick["candidate"] for pick in outer])))

    def _describe(self, pick: dict[str, Any]) -> dict[str, Any]:
        candidate = self.setup.engine.candidates[pick["candidate"]]
        tuned = {} if pick["alternative"] is None else candidate.alternatives[pick["alternative"]].varied
        return {"name": candidate.name, "params": candidate.params | tuned, "inner_score": pick["inner_score"]}

    def _candidate(self, index: int, log: _Log, picked: float) -> SelectionCandidate:
        score = finite(log.last["inner_scores"][index])
        failure = log.diagnostics.failures.get(index) if score is None else None
        reason = f"A fit failed: {failure}" if failure else self.setup.tuning.metric.undefined
        return SelectionCandidate(
            **self.setup.describe(index),
            failure=failure,
            inner_score=Estimate.of(score, reason=reason),
            standard_error=finite(log.last["inner_errors"][index]),
            picked=picked,
        )

    def _warnings(self, assessment: Assessment, log: _Log) -> list[Notice]:
        candidates, metric = self.setup.candidates, self.setup.tuning.metric
        badness = metric.badness(log.last["inner_scores"])
        chosen = log.picks[-1]["candidate"]
        tuned = Counter(pick["alternative"] for pick in log.picks if pick["candidate"] == chosen)
        return [
            *data_warnings(self.setup),
            *rare_classes(self.design.data, self.design.last),
            *log.diagnostics.warnings(candidates),
            *calibration_warnings(assessment, 0),
            *grid_edges(candidates, badness, [int(badness.argmin())]),
            *tuning_edges(candidates, {} if None in tuned else {chosen: tuned}, [chosen]),
            *assessment.models.baseline_warnings(
                metric, {0: candidates[chosen].name}, {0: assessment.of_metric(metric.name)[0]}
            ),
        ]

    def _download(self, assessment: Assessment, picks: Ints) -> pl.DataFrame:
        found, names = assessment.collected.predictions([0]), [each.name for each in self.setup.candidates]
        return download(self.design, self.setup, found, names, picks[found.splits])


def plan(request: SelectionRequest, table: Table | None, limits: Limits) -> SelectionPlan:
    setup = set_up(request, table, limits, request.resampling)
    _refuse_unscorable(setup)
    engine, design = setup.engine, ResamplingDesign.of(setup.engine, setup.resampling, setup.metrics, request)
    design = keeping_predictions(design, 1, all(each.probabilistic for each in setup.candidates))
    design.check_size(1, limits)
    # The first split is the smallest of a time series. What fails there is refused now, not in the job.
    setup.tuning.inner.split(setup.data.take(design.splits[0].train), request.seed)
    inner = setup.tuning.inner.split(setup.data.take(design.last.train), request.seed)
    typical, count = inner[len(inner) // 2], len(design.splits)
    fits = len(inner) * engine.fits() + 1
    limits.check("max_fits", fits * (count + 1), "model fits", "/resampling")
    seconds = 1e-3 + len(inner) * engine.seconds(None, len(typical.train), len(typical.test))
    runs = [*batches(seconds, count), slice(count, count + 1)]
    cut = [Batch((0,), run, fits * (run.stop - run.start)) for run in runs]
    return SelectionPlan(setup, design, request.rule, cut, [batch.fits for batch in cut])


def _refuse_unscorable(setup: Setup) -> None:
    metric = setup.tuning.metric
    lacking = [candidate.name for candidate in setup.candidates if not candidate.gives(metric.needs)]
    if lacking:
        raise InputError(
            f"{listing(lacking)} gives no {metric.needs}, so it cannot be compared by {metric.name!r}. "
            "Set `select_by` to a metric that every learner has, such as balanced_accuracy.",
            "/select_by",
        )
    if not metric.pooled and isinstance(setup.tuning.inner, LeaveOneOut) and setup.data.groups is None:
        raise InputError(
            f"{metric.name!r} is averaged over folds, and a fold of one row has none. Use 'kfold' for `inner`, or "
            "change `select_by`.",
            "/inner",
        )


STUDY = Study(
    kind="selection",
    summary="Pick a learner by inner resampling, and assess the pick on rows that took no part in it",
    request=SelectionRequest,
    result=SelectionResult,
    plan=plan,
    takes_predictions=True,
    example={
        "dataset": "diabetes",
        "target": "target",
        "learners": [{"type": "ridge", "preprocess": [{"type": "standardize"}], "grid": {"alpha": [1, 30, 1000]}}],
        "resampling": {"method": "kfold", "k": 5},
        "rule": "one_se",
    },
)
