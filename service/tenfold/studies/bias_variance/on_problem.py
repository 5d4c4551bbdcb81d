"""The terms on a problem, from fresh training sets and against its Bayes model."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tenfold.arrays import Floats, generator
from tenfold.fitting import FitDiagnostics
from tenfold.inference.decomposition import BLOCKS, Loss, Sums, TermEstimate
from tenfold.limits import Limits
from tenfold.resampling import Split
from tenfold.studies.bias_variance.linear_bias import best_linear_fits
from tenfold.studies.bias_variance.panel import CurveAccumulator, Panel, truth_at
from tenfold.studies.bias_variance.rounds import MAIN_TERMS, RoundsPlan, SweepPoint, Work, needed_by
from tenfold.studies.bias_variance.schemas import BiasVarianceRequest
from tenfold.studies.setup import Setup
from tenfold.studies.sizes import check_sweep
from tenfold.studies.study import Part
from tenfold.synthetic import Problem

ROUNDS = 100
POINTS_ALONE, POINTS_EACH = 5_000, 2_000
"""Test inputs of a stage's only panel, and of each of several."""
PANEL_ROUNDS, PANEL_BLOCKS, MOST_PANELS = 20, 4, 5
CURVE_POINTS, CURVE_FITS = 101, 5


class ProblemPlan(RoundsPlan):
    """Rounds come in panels, each with its own test inputs, which multiplies the inputs at no cost in predictions.

    A stage is one panel where its models must share their inputs: a majority vote and log loss need many at each.
    """

    method = "fresh_samples"
    interval_method = "jackknife_models_and_rows"

    def __init__(self, request: BiasVarianceRequest, setup: Setup, loss: Loss, limits: Limits) -> None:
        super().__init__(request, setup, loss, ROUNDS)
        first = setup.problems[0]
        check_sweep(setup, len(setup.problems), self.rounds, limits)
        self.in_sample = first.fixed_inputs and request.test_points is None
        shared = loss.name in ("zero_one", "log") or self.in_sample or request.test_points or not first.width
        self.panels = 1 if shared else min(max(self.rounds // PANEL_ROUNDS, 1), MOST_PANELS)
        self.blocks = min(BLOCKS, self.rounds) if self.panels == 1 else PANEL_BLOCKS
        usual = POINTS_ALONE if self.panels == 1 else POINTS_EACH
        self.test_points = request.test_points or (usual if first.width else 2)
        tested = [problem.n if self.in_sample else self.test_points for problem in setup.problems]
        limits.check("max_cells", max(tested) * first.width, "cells of test inputs", "/test_points")
        sums = self.panels * self.blocks * len(setup.candidates) * sum(tested) * (max(self.classes, 1) + 1)
        limits.check("max_cells", sums, "running sums, which grow with entries and `test_points`", "/test_points")
        stage = [
            piece
            for point, (problem, rows) in enumerate(zip(setup.problems, tested, strict=True))
            for work in self.cut_rounds(point, Split(np.arange(problem.n), np.arange(rows)), 1, self.rounds, limits)
            for piece in self._by_panel(work)
        ]
        self.schedule(sorted(stage, key=lambda work: (work.point, self._panel(work.rounds.start))), [], limits)

    def _block(self, round_: int) -> int:
        return round_ * self.panels * self.blocks // self.rounds

    def _panel(self, round_: int) -> int:
        return self._block(round_) // self.blocks

    def _by_panel(self, work: Work) -> Iterator[Work]:
        borders = (math.ceil(panel * self.rounds / self.panels) for panel in range(self.panels + 1))
        for start, stop in pairwise(borders):
            if rounds := range(max(start, work.rounds.start), min(stop, work.rounds.stop)):
                yield replace(work, rounds=rounds, fits=work.fits * len(rounds) // len(work.rounds))

    def training_sets(self, rounds: int) -> int:
        return rounds * len(self.setup.problems)

    def _training_inputs(self, problem: Problem, round_: int) -> Floats:
        return problem.inputs(problem.n, generator(self.seed, "training inputs", 0 if problem.fixed_inputs else round_))

    def _test_inputs(self, problem: Problem, panel: int) -> Floats:
        if self.in_sample:
            return self._training_inputs(problem, 0)
        return problem.inputs(self.test_points, generator(self.seed, "test inputs", panel))

    def _curve_inputs(self, problem: Problem) -> Floats:
        """Even steps along a problem's only input; no rows for other problems."""
        if problem.width != 1:
            return np.empty((0, max(problem.width, 1)))
        ends = np.quantile(problem.inputs(POINTS_ALONE, generator(self.seed, "curve")), [0.001, 0.999])
        return np.linspace(ends[0], ends[1], CURVE_POINTS)[:, None]

    def run(self, part: int) -> Part:
        work, diagnostics, packed = self.work[part], FitDiagnostics(), {}
        problem, panel = self.setup.problems[work.point], self._panel(work.rounds.start)
        inputs = self._test_inputs(problem, panel)
        if self._panel(work.rounds.start - 1) != panel:
            rng = None if self.in_sample else generator(self.seed, "best linear fit", panel)
            fits = best_linear_fits(self.setup.engine, work.which, problem, inputs, rng)
            packed = {f"linear/{index}": fit for index, fit in fits.items()}
        inputs = np.vstack([inputs, self._curve_inputs(problem)])
        blocks: dict[int, Sums] = {}
        for chunk in work.chunks(len(work.which) * len(inputs) * max(self.classes, 1) + problem.n * inputs.shape[1]):
            predicted = self._predict(problem, inputs, replace(work, rounds=chunk), diagnostics)
            for block, rounds in groupby(chunk, self._block):
                places = [round_ - chunk.start for round_ in rounds]
                sums = self.loss.sums(predicted[places[0] : places[-1] + 1], self.classes)
                blocks[block] = blocks[block] + sums if block in blocks else sums
            for round_, model in zip(chunk, predicted, strict=True):
                if problem.width == 1 and round_ < CURVE_FITS:
                    alone = self.loss.sums(model[None, :, -CURVE_POINTS:], self.classes)
                    packed[f"fit/{round_}"] = self.loss.average_model(alone)[..., -1]
        for block, sums in blocks.items():
            packed |= {f"mean/{block}": sums.mean, f"spread/{block}": sums.spread}
        return {"blocks": [[block, sums.count] for block, sums in blocks.items()], **packed, **diagnostics.pack()}

    def _predict(self, problem: Problem, inputs: Floats, work: Work, diagnostics: FitDiagnostics) -> NDArray[Any]:
        """Rounds by candidates by inputs. The samples are stacked under the inputs, as splits of one dataset."""
        samples = [
            problem.observe(self._training_inputs(problem, round_), generator(self.seed, "targets", round_))
            for round_ in work.rounds
        ]
        test, first = np.arange(len(inputs)), samples[0]
        X = np.vstack([inputs, *(sample.X for sample in samples)])
        y = np.concatenate([np.zeros_like(first.y, shape=len(inputs)), *(sample.y for sample in samples)])
        splits = [
            Split(len(inputs) + place * problem.n + np.arange(problem.n), test, round_)
            for place, round_ in enumerate(work.rounds)
        ]
        engine = self.setup.engine_on(replace(first, X=X, y=y), self.seed)
        fitted = engine.predict(splits, work.which, scores=self.loss.needs_scores)
        diagnostics.add(fitted.diagnostics, work.which)
        predicted = needed_by(self.loss, fitted)
        return predicted.reshape(len(work.which), len(splits), len(inputs), *predicted.shape[2:]).swapaxes(0, 1)

    def measure(self, parts: Sequence[Part]) -> list[SweepPoint]:
        return [self._point(point, problem, parts) for point, problem in enumerate(self.setup.problems)]

    def _point(self, point: int, problem: Problem, parts: Sequence[Part]) -> SweepPoint:
        diagnostics, runs = FitDiagnostics(), []
        curves = CurveAccumulator(self.loss, problem, self._curve_inputs(problem))
        count, indices = len(self.setup.candidates), self.parts_at(point, parts)
        for number, members in groupby(indices, lambda index: self._panel(self.work[index].rounds.start)):
            inputs = self._test_inputs(problem, number)
            panel = Panel(self.setup.candidates, len(inputs))
            for index in members:
                part = parts[index]
                diagnostics.add(FitDiagnostics.unpack(part))
                panel.add(part, self.work[index].which)
            runs.append(panel.figures(self.loss, truth_at(self.loss, problem, inputs), self.in_sample))
            curves.add(panel)
        figures = {name: TermEstimate.mean_of([run[name] for run in runs]) for name in runs[0]}
        tested = problem.n if self.in_sample else self.test_points * len(runs)
        units = tested * self.rounds if self.in_sample else tested
        return SweepPoint(
            train_size=problem.n,
            figures=figures,
            monte_carlo=[figures[name] for name in MAIN_TERMS],
            diagnostics=diagnostics,
            units=units,
            test_points=tested,
            fields=[{"problem": problem.setting, "curves": along} for along in curves.results(count)],
        )
