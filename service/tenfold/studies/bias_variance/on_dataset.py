"""The terms on a dataset, from models trained on disjoint samples of it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from tenfold.arrays import Floats, Ints
from tenfold.errors import listing
from tenfold.fitting import FitDiagnostics, FitRequest
from tenfold.inference.decomposition import Loss, RowTerms, TermEstimate, Terms, as_terms, with_noise
from tenfold.limits import Limits
from tenfold.resampling import Units
from tenfold.schemas import Notice, finite
from tenfold.studies.bias_variance.accumulator import TermAccumulator
from tenfold.studies.bias_variance.disjoint import designs_for, round_terms
from tenfold.studies.bias_variance.projection import project
from tenfold.studies.bias_variance.replicates import replicate_noise
from tenfold.studies.bias_variance.rounds import MAIN_TERMS, TRIAL, RoundsPlan, SweepPoint, Work, needed_by
from tenfold.studies.bias_variance.schemas import BiasVarianceRequest, NotableRow, NotableRows, ProjectedTerms
from tenfold.studies.bias_variance.trials import Trials
from tenfold.studies.setup import Setup
from tenfold.studies.sizes import check_sweep
from tenfold.studies.study import Part

PROJECTION_ROUNDS = 20
FURTHEST_PROJECTION = 5.5
NOTABLE_ROWS = 10
FEW_UNITS = 30
METRIC_OF_LOSS = {"squared": "mse", "zero_one": "error_rate", "brier": "brier", "log": "log_loss"}


def default_rounds(rows: int) -> int:
    return 50 if rows <= 5_000 else 20 if rows <= 50_000 else 10


class DatasetPlan(RoundsPlan):
    """One design for each size of the sweep, and then two for the projection: half the largest size, and all rows."""

    method = "disjoint_samples"
    interval_method = "rounds_and_dataset"

    def __init__(self, request: BiasVarianceRequest, setup: Setup, loss: Loss, limits: Limits) -> None:
        super().__init__(request, setup, loss, default_rounds(len(setup.data)))
        self.noise, self.project = request.noise, request.project
        self.designs = designs_for(Units.of(setup.data), request.train_size, loss, request.seed)
        self.sizes = len(self.designs)
        check_sweep(setup, self.sizes, self.rounds * self.designs[0].samples, limits)
        self.largest = max(range(self.sizes), key=lambda point: self.designs[point].size)
        if self.project and self._too_far() is None:
            start = self.designs[self.largest]
            rest = start.units.count - math.ceil(start.units.count / start.folds)
            self.designs += [replace(start, size=start.size // 2, samples=4), replace(start, size=rest, samples=1)]
        cells = 8 * len(setup.candidates) * len(setup.data)
        limits.check("max_cells", cells, "running sums (8 × candidates × rows)", "/learners")
        stage: list[Work] = []
        once: list[Work] = []
        seconds = 0.0
        for point, design in enumerate(self.designs):
            rounds = self.rounds if point < self.sizes else min(self.rounds, PROJECTION_ROUNDS)
            typical = design.splits(0)[0]
            seconds += rounds * design.samples * setup.engine.seconds(None, len(typical.train), len(typical.test))
            (stage if point < self.sizes else once).extend(
                self.cut_rounds(point, typical, design.samples, rounds, limits)
            )
        if request.try_remedies:
            fits = limits.max_fits - sum(work.fits for work in stage + once)
            self.trials = Trials.within(seconds, fits, setup, METRIC_OF_LOSS[loss.name], request, limits)
        self.schedule(stage, once, limits)

    def _too_far(self) -> str | None:
        largest = self.designs[self.largest]
        if largest.size * FURTHEST_PROJECTION < largest.units.count:
            return f"Training sets of {largest.train_rows:,} rows are too far from the full size to project from."
        if largest.size < 4:
            return f"There are too few {largest.units.noun} to project from."
        return None

    def training_sets(self, rounds: int) -> int:
        samples = [design.samples for design in self.designs]
        return rounds * sum(samples[: self.sizes]) + min(self.rounds, PROJECTION_ROUNDS) * sum(samples[self.sizes :])

    def requests(self) -> Iterator[FitRequest]:
        for point, round_ in dict.fromkeys((work.point, round_) for work in self.work for round_ in work.rounds):
            yield from self.setup.engine.requests(self.designs[point].splits(round_))
        if self.trials:
            yield from self.trials.requests()

    def run(self, part: int) -> Part:
        work, diagnostics = self.work[part], FitDiagnostics()
        if self.trials and work.point == TRIAL:
            return self.trials.run(part)
        tested = np.zeros(len(self.setup.data), dtype=bool)
        for round_ in work.rounds:
            tested[self.designs[work.point].tested(round_)] = True
        rows, places = np.flatnonzero(tested), np.cumsum(tested) - 1
        packed: Part = {"rows": rows}
        with np.errstate(over="ignore", invalid="ignore"):
            for round_, test, terms in self._rounds(work, diagnostics):
                packed["terms"] = list(terms)
                for name, values in terms.items():
                    if round_ == work.rounds.start:
                        packed[f"{name}/rows"] = np.zeros((len(work.which), len(rows)))
                        packed[f"{name}/rounds"] = np.zeros((len(work.which), len(work.rounds)))
                    packed[f"{name}/rows"][:, places[test]] += values
                    packed[f"{name}/rounds"][:, round_ - work.rounds.start] = values.mean(axis=1)
        return packed | diagnostics.pack()

    def _rounds(self, work: Work, diagnostics: FitDiagnostics) -> Iterator[tuple[int, Ints, RowTerms]]:
        """Each round with its tested rows, and the terms there."""
        design, data = self.designs[work.point], self.setup.data
        predictions = design.samples * len(work.which) * max(self.classes, 1) * len(data) // design.folds
        for chunk in work.chunks(predictions + len(data)):
            splits = [split for round_ in chunk for split in design.splits(round_)]
            fitted = self.setup.engine.predict(splits, work.which, scores=self.loss.needs_scores)
            diagnostics.add(fitted.diagnostics, work.which)
            predicted = needed_by(self.loss, fitted)
            for round_, first in zip(chunk, range(0, len(splits), design.samples), strict=True):
                test, bounds = splits[first].test, fitted.test.bounds[first : first + design.samples + 1]
                models = np.stack([predicted[:, start:stop] for start, stop in pairwise(bounds)])
                yield round_, test, round_terms(self.loss, models, data.y[test], self.classes)

    def _accumulator(self, point: int, parts: Sequence[Part]) -> TermAccumulator:
        indices = self.parts_at(point, parts)
        rounds = max(self.work[index].rounds.stop for index in indices)
        accumulator = TermAccumulator(self.designs[point], len(self.setup.candidates), rounds)
        for index in indices:
            accumulator.add(parts[index], self.work[index])
        return accumulator

    def measure(self, parts: Sequence[Part]) -> list[SweepPoint]:
        noise = None if self.noise is not None else replicate_noise(self.setup.data, self.designs[0].units, self.loss)
        points, projected = [], []
        for index in range(self.sizes):
            accumulator = self._accumulator(index, parts)
            points.append(self._point(accumulator, noise))
            if index == self.largest and self.project:
                projected = self._projected(accumulator, points[-1], parts)
        for point in points:
            for fields, terms in zip(point.fields, projected, strict=False):
                fields["projected"] = terms
        return points

    def _point(self, accumulator: TermAccumulator, noise: Floats | None) -> SweepPoint:
        figures = accumulator.figures(noise)
        if self.noise is not None:
            figures = with_noise(figures, TermEstimate(np.full(accumulator.candidates, self.noise)))
        notable = zip(
            self._notable(accumulator, "bias2_plus_noise"), self._notable(accumulator, "variance"), strict=True
        )
        return SweepPoint(
            train_size=accumulator.design.train_rows,
            figures=figures,
            monte_carlo=[accumulator.monte_carlo(name) for name in MAIN_TERMS],
            diagnostics=accumulator.diagnostics,
            units=accumulator.unit_count,
            test_points=len(accumulator.rows),
            fields=[{"rows": NotableRows(bias2_plus_noise=bias, variance=variance)} for bias, variance in notable],
        )

    def _notable(self, accumulator: TermAccumulator, name: str) -> list[list[NotableRow]]:
        def describe(row: int, value: float) -> NotableRow:
            target = data.classes[int(data.y[row])] if data.classes else float(data.y[row])
            return NotableRow(row=int(data.source_rows[row]), target=target, value=value)

        data = self.setup.data
        return [[describe(*pair) for pair in pairs] for pairs in accumulator.notable(name, NOTABLE_ROWS)]

    def _projected(self, measured: TermAccumulator, point: SweepPoint, parts: Sequence[Part]) -> list[ProjectedTerms]:
        def shown(terms: Terms | str, check: float | None = None) -> ProjectedTerms:
            terms = Terms.undefined(f"Withheld. {terms}") if isinstance(terms, str) else terms
            return ProjectedTerms(**dict(terms), train_size=len(self.setup.data), cross_validated_error=check)

        if reason := self._too_far():
            return [shown(reason)] * measured.candidates
        half, full = (self._accumulator(index, parts) for index in (self.sizes, self.sizes + 1))
        projection = project(half, measured, full, self.loss, self.setup.candidates, self.confidence)
        figures = projection.figures
        if "noise" in point.figures:
            figures = with_noise(figures, point.figures["noise"])
        return [
            shown(
                projection.withheld.get(index) or as_terms(estimates),
                None if index in full.diagnostics.failures else finite(full.monte_carlo("error").value[index]),
            )
            for index, estimates in enumerate(self.report(figures, point.units, "projection"))
        ]

    def notices(self, points: list[SweepPoint]) -> list[Notice]:
        notices, units, point = [], self.designs[0].units, points[self.largest]
        if units.count < FEW_UNITS:
            message = f"With only {units.count} {units.noun}, the terms and their intervals are rough."
            notices.append(Notice(code="few_units", message=message))
        names = {
            index: each.name
            for index, each in enumerate(self.setup.candidates)
            if index not in point.diagnostics.failures
        }
        if self.project and (
            withheld := [name for index, name in names.items() if point.fields[index]["projected"].error.value is None]
        ):
            message = f"The projection to full size is withheld for {listing(withheld)}; `projected` says why."
            notices.append(Notice(code="projection_withheld", message=message))
        sums = self.spans("bias2_plus_noise", point)
        if self.noise and (below := [name for index, name in names.items() if sums[index].upper < self.noise]):
            message = f"The given noise, {self.noise:g}, is more than bias and noise together for {listing(below)}."
            notices.append(Notice(code="noise_too_large", message=message))
        return notices
