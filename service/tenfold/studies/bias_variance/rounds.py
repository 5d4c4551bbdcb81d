"""What the study does alike on problems and datasets: rounds in stages, and figures made into a result."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from tenfold.fitting import FitDiagnostics, ResampleResult
from tenfold.inference.decomposition import BLOCKS, Loss, TermEstimate, Terms, as_terms, bounds_of, report_terms
from tenfold.inference.mover import Bounded
from tenfold.limits import Limits
from tenfold.resampling import Split
from tenfold.schemas import Estimate, Notice
from tenfold.studies.bias_variance.diagnosis import ComparedTerms, diagnose
from tenfold.studies.bias_variance.schemas import Basis, BiasVarianceCandidate, BiasVarianceRequest, BiasVarianceResult
from tenfold.studies.bias_variance.trials import Outcomes, Trials
from tenfold.studies.checks import data_warnings
from tenfold.studies.parts import cut
from tenfold.studies.setup import Setup
from tenfold.studies.study import Outcome, Part, Plan

CELLS_AT_ONCE = 2_000_000
MOST_PARTS = 100_000
LINEAR_TERMS = ("model_bias2", "estimation_bias2")
MAIN_TERMS = ("error", "bias2_plus_noise", "variance")
TRIAL = -1
"""The `point` of the parts that try remedies. They come first."""


@dataclass(frozen=True)
class Work:
    """One part: some candidates on some rounds, at one point of the sweep."""

    point: int
    which: tuple[int, ...]
    rounds: range
    fits: int

    def chunks(self, cells_a_round: int) -> Iterator[range]:
        step = max(1, CELLS_AT_ONCE // cells_a_round)
        return (self.rounds[start : start + step] for start in range(0, len(self.rounds), step))


@dataclass(frozen=True)
class SweepPoint:
    """Every candidate's figures at one point of the sweep."""

    train_size: int
    figures: dict[str, TermEstimate]
    monte_carlo: list[TermEstimate]
    """The three main terms, with only the error that more rounds would shrink."""
    diagnostics: FitDiagnostics
    units: int
    """Independent test rows or groups."""
    test_points: int
    fields: list[dict[str, Any]]
    """What else each candidate's entry holds."""


def needed_by(loss: Loss, fitted: ResampleResult) -> NDArray[Any]:
    """The predictions that a loss takes, with harmless stand-ins for those of failed candidates."""
    predicted = fitted.test.scores if loss.needs_scores else fitted.test.values
    assert predicted is not None
    if fitted.test.failures:
        predicted = predicted.copy()
        predicted[list(fitted.test.failures)] = loss.needs_scores
    return predicted


class RoundsPlan(Plan):
    """One stage of rounds; with `precision`, as many as it takes."""

    method: ClassVar[Literal["fresh_samples", "disjoint_samples"]]
    interval_method: ClassVar[str]

    def __init__(self, request: BiasVarianceRequest, setup: Setup, loss: Loss, rounds: int) -> None:
        self.setup, self.loss, self.rounds = setup, loss, request.rounds or rounds
        self.seed, self.confidence, self.intervals = request.seed, request.confidence, request.intervals
        self.precision, self.classes = request.precision, len(setup.data.classes or ())
        self.stages = 1
        if request.precision:
            self.rounds = max(self.rounds, BLOCKS)  # Fewer say too little of their own error to stop on.
            self.stages = max(1, request.max_rounds // self.rounds)
        self.work: list[Work] = []
        self.trials: Trials | None = None

    def cut_rounds(self, point: int, typical: Split, samples: int, rounds: int, limits: Limits) -> list[Work]:
        """The first stage's parts, where a round fits `samples` training sets like the `typical` one."""
        return [
            Work(point, batch.which, range(rounds)[batch.splits], batch.fits * samples)
            for batch in cut(self.setup.engine, [typical] * rounds, limits)
        ]

    def schedule(self, stage: list[Work], once: list[Work], limits: Limits) -> None:
        """Lay out the work that runs `once`, and then as many stages as are wanted and allowed."""
        if self.trials:
            once = [Work(TRIAL, batch.which, range(0), batch.fits) for batch in self.trials.batches] + once
        each, before = (sum(work.fits for work in parts) for parts in (stage, once))
        limits.check("max_fits", before + each, "model fits", "/rounds")
        self.stages = min(self.stages, (limits.max_fits - before) // each, max(1, MOST_PARTS // len(stage)))
        starts = range(0, self.stages * self.rounds, self.rounds)
        self.work = once + [
            Work(work.point, work.which, range(start + work.rounds.start, start + work.rounds.stop), work.fits)
            for start in starts
            for work in stage
        ]
        self.fits = [work.fits for work in self.work]
        # Each check reads all parts so far, so checks grow sparser.
        stops = {math.ceil(1.3**power) for power in range(math.ceil(math.log(self.stages, 1.3)))}
        self.checkpoints = [len(once) + stop * len(stage) for stop in sorted(stops) if stop < self.stages]

    def parts_at(self, point: int, parts: Sequence[Part]) -> list[int]:
        return [index for index in range(len(parts)) if self.work[index].point == point]

    @abstractmethod
    def measure(self, parts: Sequence[Part]) -> list[SweepPoint]: ...

    @abstractmethod
    def training_sets(self, rounds: int) -> int: ...

    def notices(self, points: list[SweepPoint]) -> list[Notice]:
        return []

    def enough(self, parts: Sequence[Part]) -> bool:
        with np.errstate(over="ignore", invalid="ignore"):
            return all(map(self._precise, self.measure(parts)))

    def _precise(self, point: SweepPoint) -> bool:
        allowed = (self.precision or np.inf) * np.maximum(point.figures["error"].value, np.finfo(float).tiny)
        precise = np.all([figure.margin(self.confidence) <= allowed for figure in point.monte_carlo], axis=0)
        return bool(np.delete(precise, list(point.diagnostics.failures)).all())

    def spans(self, name: str, point: SweepPoint) -> list[Bounded]:
        figure = point.figures[name]
        bounds = bounds_of(name, figure, self.loss, self.classes, point.units, self.confidence)
        return [Bounded(*map(float, numbers)) for numbers in zip(figure.value, *bounds, strict=True)]

    def _compared(self, point: SweepPoint) -> list[ComparedTerms | None]:
        """The terms to diagnose by. Those of 0-1 loss give even the Bayes classifier a bias, so it is not split off."""
        basis: Basis = self.loss.name
        names = ["variance", "bias2_plus_noise"]
        if "bayes_error" in point.figures:
            basis, names = "majority_vote", ["variance_effect", "systematic_effect", "bayes_error"]
        elif "noise" in point.figures and self.loss.name != "zero_one":
            names = ["variance", "bias2", "noise"]
        compared: list[ComparedTerms | None] = []
        for index, spans in enumerate(zip(*(self.spans(name, point) for name in names), strict=True)):
            found, projected = ComparedTerms(basis, *spans), point.fields[index].get("projected")
            usable = index not in point.diagnostics.failures and math.isfinite(found.error)
            compared.append(replace(found, full_variance=projected and projected.variance.value) if usable else None)
        return compared

    def report(self, figures: dict[str, TermEstimate], units: int, method: str) -> list[dict[str, Any]]:
        confidence = self.confidence if self.intervals else None
        return report_terms(figures, self.loss, self.classes, units, confidence, method)

    def summarise(self, parts: Sequence[Part]) -> Outcome:
        with np.errstate(over="ignore", invalid="ignore"):
            points = self.measure(parts)
            tried = (parts[index] for index in self.parts_at(TRIAL, parts))
            variances = max(points, key=lambda point: point.train_size).figures["variance"].value
            outcomes, noise_bound = self.trials.read(tried, variances) if self.trials else ({}, None)
            entries = [self._entries(point, outcomes) for point in points]
            notices = [*data_warnings(self.setup), *self.notices(points), *self._diagnostics(points)]
        rounds = max(work.rounds.stop for work in self.work[: len(parts)])
        result = BiasVarianceResult(
            data=self.setup.report,
            warnings=notices,
            loss=self.loss.name,
            method=self.method,
            rounds=rounds,
            training_sets=self.training_sets(rounds),
            test_points=max(point.test_points for point in points),
            choosing=self.setup.choosing_if_tuned(),
            trial_resampling=self.trials and self.trials.design.resampling.describe(),
            noise_bound=noise_bound,
            candidates=[entry for along_sweep in zip(*entries, strict=True) for entry in along_sweep],
        )
        if not self.intervals:
            _drop_trial_bounds(result)
        return Outcome(result)

    def _entries(self, point: SweepPoint, outcomes: dict[int, Outcomes]) -> list[BiasVarianceCandidate]:
        failures = point.diagnostics.failures
        rounding = float(np.square(1e-14 * np.abs(self.setup.data.y).max()))
        diagnoses = diagnose(self.setup.candidates, self._compared(point), outcomes, point.train_size, rounding)
        entries = []
        for index, estimates in enumerate(self.report(point.figures, point.units, self.interval_method)):
            fields = self.setup.describe(index) | {"train_size": point.train_size}
            if index in failures:
                fields |= dict(Terms.undefined(f"A fit failed: {failures[index]}"), failure=failures[index])
                fields["problem"] = point.fields[index].get("problem")
            else:
                fields |= dict(as_terms(estimates), diagnosis=diagnoses[index]) | point.fields[index]
                fields |= {
                    name: estimates[name]
                    for name in LINEAR_TERMS
                    if name in estimates and estimates[name].value is not None
                }
            entries.append(BiasVarianceCandidate(**fields))
        return entries

    def _diagnostics(self, points: list[SweepPoint]) -> list[Notice]:
        notices = FitDiagnostics.of(point.diagnostics for point in points).warnings(self.setup.candidates)
        if self.precision and not all(map(self._precise, points)):
            message = f"The precision {self.precision:g} was not reached. Raise `max_rounds`, or ask for less."
            notices.append(Notice(code="precision_not_reached", message=message))
        return notices


def _drop_trial_bounds(result: BiasVarianceResult) -> None:
    for diagnosis in filter(None, (each.diagnosis for each in result.candidates)):
        for rival in filter(None, [*diagnosis.tried, diagnosis.reference]):
            rival.gain = Estimate(value=rival.gain.value)
    if result.noise_bound:
        result.noise_bound.error = Estimate(value=result.noise_bound.error.value)
