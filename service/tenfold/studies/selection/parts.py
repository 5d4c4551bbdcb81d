"""The parts of a selection study, and their summary."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Self

import numpy as np
import polars as pl

from tenfold.arrays import Ints
from tenfold.fitting import FitDiagnostics, FitRequest, InnerScores
from tenfold.fitting.tuning import Rule
from tenfold.resampling import Split
from tenfold.schemas import Estimate, Notice, finite
from tenfold.studies.assessment import Assessment, ResamplingDesign
from tenfold.studies.assessment.notices import baseline_warnings, few_units, grid_edges, tuning_edges
from tenfold.studies.assessment.reporting import (
    assessed,
    calibration_warnings,
    download,
    estimand,
)
from tenfold.studies.checks import data_warnings, rare_classes
from tenfold.studies.parts import Batch
from tenfold.studies.selection.nested_cv import NestedSelection
from tenfold.studies.selection.schemas import OuterPick, Pick, SelectionCandidate, SelectionOptimism, SelectionResult
from tenfold.studies.selection.shared_folds import SharedFolds
from tenfold.studies.setup import Choosing, Setup
from tenfold.studies.study import Outcome, Part, Plan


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
    """First come the inner fits that outer splits share, if any, then the outer splits, then the pick on all rows."""

    setup: Setup
    design: ResamplingDesign
    rule: Rule
    shared: SharedFolds | None
    batches: list[Batch]
    fits: Sequence[int]
    checkpoints: Sequence[int] = ()
    decision: Part = field(default_factory=dict)

    @property
    def _inner_parts(self) -> int:
        return len(self.fits) - len(self.batches)

    def decide(self, parts: Sequence[Part]) -> Part:
        assert self.shared is not None
        if len(parts) < self._inner_parts:
            return {"survivors": self.shared.survivors(parts)}
        rankings, diagnostics = self.shared.rankings(parts)
        table = np.array([[each.scores, each.errors, each.behind] for each in rankings])
        return {"rankings": table, **diagnostics.pack()}

    def given(self, decision: Part) -> Self:
        return replace(self, decision=decision)

    def run(self, part: int) -> Part:
        if self.shared is not None and part < self._inner_parts:
            return self.shared.run(part, self.decision.get("survivors"))
        design, engine, run = self.design, self.setup.engine, self.batches[part - self._inner_parts].splits
        selection = NestedSelection(engine, self.setup.tuning.metric, self.rule, self._rank)
        if design.is_bootstrap or run.start < len(design.splits):
            return design.record(selection.predict, run) | selection.pack()
        selection.predict([self._final], scores=design.scores)
        if design.probe is None:
            return selection.pack()
        chosen = [selection.picks[-1]["candidate"]]
        return design.record(lambda splits, **wanted: engine.predict(splits, chosen, **wanted), run) | selection.pack()

    def _rank(self, split: Split) -> InnerScores:
        if self.shared is None:
            return self.setup.engine.rank(split)
        scores, errors, behind = self.decision["rankings"][split.key].copy()
        diagnostics = FitDiagnostics.unpack(self.decision)
        if split.key < len(self.design.splits):
            diagnostics.unconverged.clear()  # The shared fits are counted once, with the last pick.
        return InnerScores(scores, errors, diagnostics, behind)

    @property
    def _final(self) -> Split:
        """The pick on all rows is fitted too, to learn that it can be and what it tunes to."""
        everything = self.design.everything
        return replace(everything, test=everything.test[:1])

    def requests(self) -> Iterator[FitRequest]:
        engine = self.setup.engine
        yield from self.design.requests(engine)
        yield from engine.requests([self._final])
        if self.shared is not None:
            yield from self.shared.requests()
            return
        for split in chain(self.design.splits, [self._final]):
            yield from engine.inner_requests(split)

    def summarise(self, parts: Sequence[Part]) -> Outcome:
        setup, design = self.setup, self.design
        log = _Log()
        scored = self.batches if len(design.runs()) > 1 else self.batches[:-1]
        assessment = Assessment.of(design, scored, log.read(parts[self._inner_parts :]))
        *outer, final = log.picks
        times = Counter(pick["candidate"] for pick in outer)
        same = [pick for pick in outer if all(pick[key] == final[key] for key in ("candidate", "alternative"))]
        honest = finite(assessment.values(setup.tuning.select_by)[0])
        result = SelectionResult(
            data=setup.report,
            **dict(self._choosing()),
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

    def _choosing(self) -> Choosing:
        choosing = self.setup.choosing()
        if self.shared is not None:
            choosing.inner = {"method": "kfold", "k": self.shared.k - 1, "folds": "outer"}
        return choosing

    def _describe(self, pick: dict[str, Any]) -> dict[str, Any]:
        candidate = self.setup.engine.candidates[pick["candidate"]]
        tuned = {} if pick["alternative"] is None else candidate.alternatives[pick["alternative"]].varied
        return {"name": candidate.name, "params": candidate.params | tuned, "inner_score": pick["inner_score"]}

    def _candidate(self, index: int, log: _Log, picked: float) -> SelectionCandidate:
        behind = finite(log.last["inner_behind"][index])
        score = finite(log.last["inner_scores"][index]) if behind is None else behind
        failure = log.diagnostics.failures.get(index) if score is None else None
        reason = f"A fit failed: {failure}" if failure else self.setup.tuning.metric.undefined
        return SelectionCandidate(
            **self.setup.describe(index),
            failure=failure,
            inner_score=Estimate.of(score, reason=reason),
            standard_error=finite(log.last["inner_errors"][index]),
            raced_out=behind is not None,
            picked=picked,
        )

    def _warnings(self, assessment: Assessment, log: _Log) -> list[Notice]:
        candidates, metric = self.setup.candidates, self.setup.tuning.metric
        badness = metric.badness(log.last["inner_scores"])
        chosen, setting = log.picks[-1]["candidate"], log.picks[-1]["alternative"]
        tuned = Counter(pick["alternative"] for pick in log.picks if pick["candidate"] == chosen)
        # A grid's edge matters only where the pick lies on it, and `one_se` may pick far from the best.
        is_best = badness[chosen] == badness.min()
        is_usual = setting is not None and tuned[setting] == max(tuned.values())
        return [
            *data_warnings(self.setup),
            *rare_classes(self.design.data, self.design.last),
            *few_units(self.design),
            *log.diagnostics.warnings(candidates),
            *calibration_warnings(assessment, 0),
            *grid_edges(candidates, badness, [chosen] if is_best else []),
            *tuning_edges(candidates, {chosen: tuned} if is_usual and not self.setup.is_first_look else {}, [chosen]),
            *baseline_warnings(
                self.setup, assessment, {0: candidates[chosen].name}, {0: assessment.of_metric(metric.name)[0]}
            ),
        ]

    def _download(self, assessment: Assessment, picks: Ints) -> pl.DataFrame:
        found, names = assessment.collected.predictions([0]), [each.name for each in self.setup.candidates]
        return download(self.design, self.setup, found, names, picks[found.splits])
