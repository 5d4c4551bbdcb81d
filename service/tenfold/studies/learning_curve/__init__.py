"""Training and test error against the size of the training set."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from pydantic import Field

from tenfold.errors import InputError
from tenfold.fitting import FitDiagnostics, FitRequest
from tenfold.limits import Limits
from tenfold.resampling import Bootstrap, Resampling
from tenfold.schemas import Estimate, omitted
from tenfold.studies.assessment.notices import few_units
from tenfold.studies.checks import data_warnings
from tenfold.studies.learning_curve.step import CurvePoint, Found
from tenfold.studies.learning_curve.training_sets import ROUNDS, TrainingSets, from_dataset, from_problems, usual_sizes
from tenfold.studies.learning_curve.trends import LearningCurves, Trend
from tenfold.studies.parts import Batch
from tenfold.studies.setup import CandidateResult, Choosing, Setup, WeightedStudyRequest, set_up
from tenfold.studies.sizes import TrainSize, check_sweep, sized_problem
from tenfold.studies.study import Outcome, Part, Plan, Study, StudyResult
from tenfold.tables import Table


class LearningCurveRequest(WeightedStudyRequest):
    train_size: TrainSize | None = None
    """Rows in a training set, or their share of the largest there can be. Left out, six sizes from a tenth up."""
    resampling: Resampling | None = None
    """On a dataset, the splits whose training rows are cut down to each size. Any but the bootstrap."""
    rounds: int | None = Field(default=None, ge=2, le=10_000)
    """Training sets of each size, 30 by default: fresh samples of a problem, or folds of a dataset, in tens."""


class LearningCurveCandidate(CandidateResult):
    """One candidate at one training size."""

    train_size: int
    """Rows in each training set; with `groups`, on average."""
    problem: dict[str, int | float] | None = omitted()
    """The problem's settings at this point of the sweep."""
    metrics: dict[str, Estimate]
    """On rows that took no part in the fit."""
    train_metrics: dict[str, Estimate]
    """On the rows that each model was fitted on."""


class LearningCurveResult(StudyResult):
    resampling: dict[str, Any] | None = omitted()
    """The splits of a dataset."""
    rounds: int
    """Training sets of each size."""
    choosing: Choosing | None = omitted()
    """How candidates with `tune` chose."""
    candidates: list[LearningCurveCandidate]
    """In request order, each at every size in turn."""
    trends: list[Trend] = []
    """Whether more rows would help each candidate."""


@dataclass(frozen=True)
class LearningCurvePlan(Plan):
    setup: Setup
    steps: list[CurvePoint]
    work: list[tuple[int, Batch]]
    """Each part's step and batch."""
    fits: Sequence[int]
    intervals: bool

    def run(self, part: int) -> Part:
        step, batch = self.work[part]
        return self.steps[step].run(batch)

    def requests(self) -> Iterator[FitRequest]:
        return (request for step in self.steps for request in step.requests())

    def summarise(self, parts: Sequence[Part]) -> Outcome:
        setup, entries = self.setup, []
        diagnostics, points = FitDiagnostics(), []
        for number, step in enumerate(self.steps):
            own = {index: batch for index, (owner, batch) in enumerate(self.work) if owner == number}
            found = step.read(own, parts)
            diagnostics.add(found.diagnostics)
            points.append(found)
            entries.append(
                [
                    LearningCurveCandidate(
                        **setup.describe(index),
                        failure=found.diagnostics.failures.get(index),
                        train_size=step.source.train_size,
                        problem=step.source.setting,
                        metrics=test,
                        train_metrics=train,
                    )
                    for index, (test, train) in enumerate(zip(found.test, found.train, strict=True))
                ]
            )
        first = self.steps[0].source
        result = LearningCurveResult(
            data=setup.report,
            warnings=[
                *data_warnings(setup),
                *few_units(self.steps[0].designs["test"]),
                *diagnostics.warnings(setup.candidates),
            ],
            resampling=None if setup.problems else first.resampling.describe(),
            rounds=len(first.splits),
            choosing=setup.choosing_if_tuned(),
            candidates=[entry for along_sizes in zip(*entries, strict=True) for entry in along_sizes],
            trends=self._trends(points),
        )
        return Outcome(result)

    def _trends(self, points: Sequence[Found]) -> list[Trend]:
        """Each candidate's, at every setting of a problem in turn."""
        by_setting: dict[tuple[tuple[str, float], ...], dict[int, Found]] = {}
        for step, found in zip(self.steps, points, strict=True):
            setting = tuple((key, value) for key, value in (step.source.setting or {}).items() if key != "n")
            by_setting.setdefault(setting, {})[step.source.train_size] = found
        names, trends = [candidate.name for candidate in self.setup.candidates], []
        for setting, by_size in by_setting.items():
            sizes = sorted(by_size)
            curves = LearningCurves(sizes, [by_size[size] for size in sizes], dict(setting) or None, self.intervals)
            trends.append(list(curves.trends(names, self.setup.tuning.select_by)))
        return [trend for along_settings in zip(*trends, strict=True) for trend in along_settings]


def plan(request: LearningCurveRequest, table: Table | None, limits: Limits) -> LearningCurvePlan:
    setup, sources = _sources(request, table, limits)
    steps = [CurvePoint.of(source, setup, request) for source in sources]
    work = [(number, batch) for number, step in enumerate(steps) for batch in step.cut(limits)]
    return LearningCurvePlan(setup, steps, work, [batch.fits for _, batch in work], request.intervals)


def _sources(request: LearningCurveRequest, table: Table | None, limits: Limits) -> tuple[Setup, list[TrainingSets]]:
    if isinstance(request.resampling, Bootstrap):
        raise InputError(
            "A bootstrap sample repeats rows, so its size is not a training size. Use 'kfold' or 'subsampling'.",
            "/resampling/method",
        )
    if request.resampling is not None and request.problem is not None:
        raise InputError("A problem gives fresh samples. Leave `resampling` out; `rounds` counts them.", "/resampling")
    if request.rounds is not None and (request.resampling is not None or request.time is not None):
        raise InputError("With `resampling` or `time`, the splits are the rounds. Leave `rounds` out.", "/rounds")
    if request.problem is None:
        setup = set_up(request, table, limits, request.resampling)
        sources = from_dataset(setup.data, request.resampling, request.train_size, request.rounds, request.seed)
        check_sweep(setup, len(sources), len(sources[0].splits), limits)
        return setup, sources
    sizes = request.train_size
    if sizes is None and isinstance(request.problem.n, int):
        sizes = [*usual_sizes(request.problem.n)]
    setup = set_up(
        request.model_copy(update={"problem": sized_problem(request.problem, sizes)}), table, limits, sweep=True
    )
    check_sweep(setup, len(setup.problems), request.rounds or ROUNDS, limits)
    return setup, from_problems(setup.problems, request.rounds or ROUNDS, request.seed, limits)


STUDY = Study(
    kind="learning-curve",
    summary="Trace each learner's training and test error against the size of its training set",
    request=LearningCurveRequest,
    result=LearningCurveResult,
    plan=plan,
    takes_predictions=True,
    example={"dataset": "diabetes", "target": "target", "learners": ["linear", "knn"], "metrics": ["mse"]},
)
