"""The simulation study: estimators and criteria tried on many samples of a problem, against its truth."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tenfold.arrays import generator
from tenfold.errors import InputError
from tenfold.fitting import FitDiagnostics
from tenfold.learners import expand
from tenfold.limits import Limits
from tenfold.metrics import METRICS
from tenfold.resampling import Bootstrap, Holdout, Resampling
from tenfold.schemas import Request
from tenfold.studies.assessment import ResamplingDesign
from tenfold.studies.criteria.evaluation import CriteriaEvaluation
from tenfold.studies.criteria.schemas import Criterion
from tenfold.studies.parts import batches
from tenfold.studies.setup import Setup, set_up
from tenfold.studies.simulation.records import lowest, record, regret, true_metric
from tenfold.studies.simulation.replication import Replication
from tenfold.studies.simulation.schemas import (
    EstimatorRecord,
    Regret,
    SimulationCandidate,
    SimulationRequest,
    SimulationResult,
)
from tenfold.studies.study import Outcome, Part, Plan
from tenfold.synthetic import Problem
from tenfold.tables import Table

FEWEST_SAMPLES, MOST_SAMPLES, USUAL_SECONDS = 10, 100, 6.0
FEWEST_TEST_POINTS, USUAL_TEST_POINTS, MOST_TEST_POINTS = 500, 2_000, 200_000
USUAL_TEST_CELLS = 5_000_000
USUAL_CRITERIA: list[Criterion] = ["aic", "bic", "cp", "srm"]
ARRAYS = ("truth", "training", "estimates", "picks")


@dataclass(frozen=True)
class Runs:
    """All samples at one point of the sweep. Each array of `Replication.run` gains the samples as its first axis."""

    replication: Replication
    arrays: dict[str, Any]
    diagnostics: list[FitDiagnostics]


class SimulationPlan(Plan):
    def __init__(self, request: SimulationRequest, table: Table | None, limits: Limits) -> None:
        self.setup = setup = set_up(request, table, limits, sweep=True)
        self.confidence = request.confidence if request.intervals else None
        self.metrics, self.regret_metric = setup.metrics, setup.tuning.select_by
        if request.metrics is None and request.select_by is None:
            self.metrics, self.regret_metric = setup.metrics[:1], setup.metrics[0]
        largest = max(problem.n for problem in setup.problems)
        most = np.clip(USUAL_TEST_CELLS // setup.data.X.shape[1], FEWEST_TEST_POINTS, MOST_TEST_POINTS)
        self.test_points = request.test_points or min(max(10 * largest, USUAL_TEST_POINTS), int(most))
        columns = max(setup.data.X.shape[1], len(setup.candidates) * len(setup.data.classes or [0]))
        limits.check("max_cells", self.test_points * columns, "cells of test rows or predictions", "/test_points")
        estimators = _estimators(request, setup)
        self.estimator_names = [_name(method) for method in estimators]
        self.replications = [self._replication(request, problem, estimators, limits) for problem in setup.problems]
        costs = [replication.cost() for replication in self.replications]
        affordable = USUAL_SECONDS / sum(seconds for _, seconds in costs)
        self.samples = request.samples or int(np.clip(affordable // 10 * 10, FEWEST_SAMPLES, MOST_SAMPLES))
        limits.check("max_fits", self.samples * sum(fits for fits, _ in costs), "model fits", "/samples")
        figures = len(self.replications) * len(setup.candidates) * len(self.metrics) * (2 + 3 * len(estimators))
        limits.check("max_cells", self.samples * figures, "figures to keep", "/samples")
        self.work = [
            (point, range(self.samples)[run])
            for point, (_, seconds) in enumerate(costs)
            for run in batches(seconds, self.samples)
        ]
        self.fits = [costs[point][0] * len(samples) for point, samples in self.work]

    def _replication(
        self, request: SimulationRequest, problem: Problem, estimators: list[Resampling], limits: Limits
    ) -> Replication:
        engine = self.setup.engine
        if problem.n != len(engine.data):
            engine = self.setup.engine_on(problem.sample(problem.n, generator(request.seed, "sample")), engine.seed)
            expand(self.setup.learners, engine.data, limits)  # Refuses what does not suit this size.
        for method in estimators:
            ResamplingDesign.of(engine, method, self.metrics, request).check_size(len(engine.candidates), limits)
        asked = USUAL_CRITERIA if request.criteria is None else list(dict.fromkeys(request.criteria))
        criteria = asked if len(engine.candidates) > 1 else []
        evaluation = (
            CriteriaEvaluation.of(engine, request, limits, optimism="in_sample_error" in criteria) if criteria else None
        )
        settings = Request(confidence=request.confidence, seed=request.seed, intervals=request.intervals)
        return Replication(problem, engine, self.metrics, estimators, criteria, evaluation, self.test_points, settings)

    def run(self, part: int) -> Part:
        (point, samples), diagnostics = self.work[part], self._no_diagnostics()
        answers = [self.replications[point].run(sample, diagnostics) for sample in samples]
        arrays = {name: np.array([answer[name] for answer in answers]) for name in ARRAYS}
        return arrays | {"diagnostics": [each.pack() for each in diagnostics]}

    def summarise(self, parts: Sequence[Part]) -> Outcome:
        setup, sweep = self.setup, [self._gather(point, parts) for point in range(len(self.replications))]
        with np.errstate(all="ignore"):
            result = SimulationResult(
                data=setup.report,
                warnings=FitDiagnostics.of(runs.diagnostics[-1] for runs in sweep).warnings(setup.candidates),
                samples=self.samples,
                test_points=self.test_points,
                candidates=[self._candidate(index, runs) for index in range(len(setup.candidates)) for runs in sweep],
                regret_metric=self.regret_metric,
                regret=[each for runs in sweep for each in self._regrets(runs)] if len(setup.candidates) > 1 else [],
                choosing=setup.choosing_if_tuned(),
            )
        return Outcome(result)

    def _no_diagnostics(self) -> list[FitDiagnostics]:
        return [FitDiagnostics() for _ in range(len(self.estimator_names) + 1)]

    def _gather(self, point: int, parts: Sequence[Part]) -> Runs:
        own, diagnostics = (
            [parts[place] for place, (at, _) in enumerate(self.work) if at == point],
            self._no_diagnostics(),
        )
        for part in own:
            for each, packed in zip(diagnostics, part["diagnostics"], strict=True):
                each.add(FitDiagnostics.unpack(packed))
        arrays = {name: np.concatenate([part[name] for part in own]) for name in ARRAYS}
        for name in ARRAYS[:3]:
            arrays[name][..., list(diagnostics[-1].failures)] = (
                np.nan
            )  # Never a figure of only the samples that worked.
        return Runs(self.replications[point], arrays, diagnostics)

    def _candidate(self, index: int, runs: Runs) -> SimulationCandidate:
        truth, training, estimates = (runs.arrays[name][..., index] for name in ARRAYS[:3])
        failure = runs.diagnostics[-1].failures.get(index)
        records = []
        for place, estimator in enumerate(self.estimator_names):
            reason = _failed(failure or runs.diagnostics[place].failures.get(index))
            for row, metric in enumerate(self.metrics):
                figures = record(estimates[:, place, row], truth[:, row], self.confidence, reason)
                records.append(EstimatorRecord(estimator=estimator, metric=metric, **figures))
        return SimulationCandidate(
            **self.setup.describe(index),
            failure=failure,
            problem=runs.replication.problem.setting,
            truth={
                metric: true_metric(truth[:, row], training[:, row], self.confidence, _failed(failure))
                for row, metric in enumerate(self.metrics)
            },
            estimators=records,
        )

    def _regrets(self, runs: Runs) -> Iterator[Regret]:
        metric, row = METRICS[self.regret_metric], self.metrics.index(self.regret_metric)
        picks: list[tuple[str, Any]] = list(zip(runs.replication.criteria, runs.arrays["picks"].T, strict=True))
        for place, name in enumerate(self.estimator_names):
            picks.append((name, lowest(metric.badness(runs.arrays["estimates"][:, place, row, 0]))))
        truth, names = metric.badness(runs.arrays["truth"][:, row]), [each.name for each in self.setup.candidates]
        for name, picked in picks:
            yield Regret(
                by=name, problem=runs.replication.problem.setting, **regret(picked, truth, names, self.confidence)
            )


def _estimators(request: SimulationRequest, setup: Setup) -> list[Resampling]:
    usual: list[Resampling] = [Holdout(), setup.resampling, Bootstrap(rounds=50)]
    given = usual if request.estimators is None else request.estimators
    placed = [method.at(f"/estimators/{index}") for index, method in enumerate(given)]
    if pointer := next((pointer for method in placed for pointer in method.reserved()), None):
        raise InputError(f"Every sample has new rows, so {pointer} does not apply. Leave it out.", pointer)
    return placed


def _name(method: Resampling) -> str:
    settings = [f"{key}={value}" for key, value in method.describe().items() if key != "method" and value is not True]
    return f"{method.method}({', '.join(settings)})" if settings else method.method


def _failed(cause: str | None) -> str | None:
    return cause and f"A fit failed: {cause}"
