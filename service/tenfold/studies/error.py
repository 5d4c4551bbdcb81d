"""How well each learner does on rows that it has not seen, and how the learners differ."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from tenfold.evaluation.review import Review, ReviewRequest
from tenfold.fitting import FitRequest
from tenfold.inference.best import corrected_best, moved_to
from tenfold.limits import Limits
from tenfold.metrics import METRICS
from tenfold.resampling import Resampling
from tenfold.schemas import Difference, Estimate, Notice, Result, omitted
from tenfold.studies.assessment import Assessment, ResamplingDesign
from tenfold.studies.assessment.notices import (
    baseline_warnings,
    best_of_each_learner,
    few_units,
    grid_edges,
    tuning_edges,
)
from tenfold.studies.assessment.reporting import (
    Assessed,
    Estimand,
    assessed,
    calibration_warnings,
    download,
    estimand,
    keeping_predictions,
)
from tenfold.studies.assessment.review import StudyReview
from tenfold.studies.checks import data_warnings, rare_classes
from tenfold.studies.parts import Batch
from tenfold.studies.setup import CandidateResult, Choosing, Setup, WeightedStudyRequest, set_up
from tenfold.studies.study import Outcome, Part, Plan, Study, StudyResult
from tenfold.tables import Table

MOST_DOWNLOADED = 2_000_000
"""The download holds the best candidates whose predictions fit in this many lines."""


class ErrorRequest(ReviewRequest, WeightedStudyRequest):
    resampling: Resampling | None = None
    """By default k-fold, with fewer fits on larger tables, or `time_series` where `time` is given."""


class TunedPick(Result):
    params: dict[str, Any]
    share: float
    """Of the candidate's fits."""


class ErrorCandidate(Assessed, CandidateResult):
    tuned: list[TunedPick] | None = omitted()
    """What `tune` picked, the most frequent first."""


class BestCandidate(Result):
    """The candidate with the best `select_by`."""

    name: str
    params: dict[str, Any]
    metric: str
    score: Estimate
    """Optimistic, because it was picked as the best."""
    corrected: Estimate
    """With the luck of the pick taken out."""


class ErrorResult(Review, StudyResult, Choosing):
    resampling: dict[str, Any]
    estimand: Estimand
    candidates: list[ErrorCandidate]
    best: BestCandidate | None = omitted()
    """Given where two or more candidates have a score."""
    differences: list[Difference]
    """Every pair, or each against the best when there are more than 10 candidates."""


@dataclass(frozen=True)
class ErrorPlan(Plan):
    setup: Setup
    design: ResamplingDesign
    batches: list[Batch]
    fits: Sequence[int]
    review: StudyReview

    def run(self, part: int) -> Part:
        return self.design.run(self.setup.engine, self.batches[part])

    def requests(self) -> Iterator[FitRequest]:
        return self.design.requests(self.setup.engine)

    def summarise(self, parts: Sequence[Part]) -> Outcome:
        setup = self.setup
        assessment = Assessment.of(self.design, self.batches, parts)
        ranked = assessment.ranked(setup.tuning.select_by).tolist()
        # Candidates without a value of `select_by` still have predictions to show.
        everyone = dict.fromkeys([*ranked, *range(len(setup.candidates))])
        order = [index for index in everyone if index not in assessment.failures]
        best = self._best(assessment, ranked)
        result = ErrorResult(
            data=setup.report,
            **dict(setup.choosing()),
            **dict(self.review.answer(setup, assessment, order)),
            resampling=self.design.resampling.describe(),
            estimand=estimand(self.design, "each learner"),
            candidates=[
                ErrorCandidate(
                    **setup.describe(index),
                    **fields,
                    failure=assessment.failures.get(index),
                    tuned=self._tuned(assessment, index),
                )
                for index, fields in enumerate(assessed(assessment, order))
            ],
            best=best,
            differences=assessment.differences([each.name for each in setup.candidates]),
            warnings=self._warnings(assessment, ranked, best),
        )
        return Outcome(result, self._download(assessment, order))

    def _best(self, assessment: Assessment, ranked: list[int]) -> BestCandidate | None:
        if len(ranked) < 2:
            return None
        metric, candidate = METRICS[self.setup.tuning.select_by], self.setup.engine.candidates[ranked[0]]
        score = assessment.of_metric(metric.name)[ranked[0]]
        return BestCandidate(
            name=candidate.name,
            params=candidate.params,
            metric=metric.name,
            score=score,
            corrected=corrected_best(assessment.resampled, metric, np.array(ranked), score, self.design.seed),
        )

    def _tuned(self, assessment: Assessment, index: int) -> list[TunedPick] | None:
        if not (picks := assessment.collected.picks.get(index)) or index in assessment.failures:
            return None
        alternatives = self.setup.engine.candidates[index].alternatives
        return [
            TunedPick(params=alternatives[pick].varied, share=count / picks.total())
            for pick, count in picks.most_common()
        ]

    def _warnings(self, assessment: Assessment, ranked: list[int], best: BestCandidate | None) -> list[Notice]:
        candidates, metric = self.setup.candidates, METRICS[self.setup.tuning.select_by]
        leaders, badness = best_of_each_learner(candidates, ranked), metric.badness(assessment.values(metric.name))
        honest = {index: assessment.of_metric(metric.name)[index] for index in leaders}
        if best is not None and (fair := best.corrected.value) is not None:  # None is better than the best really is.
            limits, level = metric.limits(len(self.design.data.classes or ())), metric.badness(np.array(fair))
            honest |= {index: moved_to(honest[index], fair, limits) for index in leaders if badness[index] < level}
        judged = {index: candidates[index].name for index in leaders if candidates[index].type != "baseline"}
        return [
            *data_warnings(self.setup),
            *rare_classes(self.design.data, self.design.last),
            *few_units(self.design),
            *assessment.collected.diagnostics.warnings(candidates),
            *grid_edges(candidates, badness, leaders),
            *tuning_edges(candidates, assessment.collected.picks, [] if self.setup.is_first_look else leaders),
            *baseline_warnings(self.setup, assessment, judged, honest),
            *(each for index in ranked[:1] for each in calibration_warnings(assessment, index, candidates[index].name)),
        ]

    def _download(self, assessment: Assessment, order: list[int]) -> pl.DataFrame | None:
        if not order:
            return None
        lines = sum(len(piece.rows) for piece in next(iter(assessment.collected.kept.values())))
        shown = sorted(order[: max(1, MOST_DOWNLOADED // lines)])
        found = assessment.collected.predictions(shown)
        names = [candidate.name for candidate in self.setup.engine.candidates]
        return download(self.design, self.setup, found, names, np.repeat(shown, lines))


def plan(request: ErrorRequest, table: Table | None, limits: Limits) -> ErrorPlan:
    setup = set_up(request, table, limits, request.resampling)
    review = StudyReview.of(request, setup, table, limits)
    metrics = list(dict.fromkeys([*setup.metrics, *review.metrics]))
    design = ResamplingDesign.of(setup.engine, setup.resampling, metrics, request)
    design = keeping_predictions(design, len(setup.candidates), all(each.probabilistic for each in setup.candidates))
    batches = design.cut(setup.engine, limits)
    return ErrorPlan(setup, design, batches, [batch.fits for batch in batches], review)


STUDY = Study(
    kind="error",
    summary="Estimate each learner's error by holdout, cross-validation or the bootstrap, and compare the learners",
    request=ErrorRequest,
    result=ErrorResult,
    plan=plan,
    takes_predictions=True,
    example={
        "dataset": "diabetes",
        "target": "target",
        "learners": ["linear", {"type": "knn", "grid": {"n_neighbors": [5, 15, 45]}}],
        "resampling": {"method": "kfold", "k": 10, "repeats": 3},
        "metrics": ["mse", "r2"],
    },
)
