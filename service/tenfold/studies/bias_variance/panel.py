"""The sums of one panel of rounds on a problem, gathered from its parts, and the figures and curves that they give."""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np

from tenfold.arrays import Floats
from tenfold.inference.decomposition import Loss, RowTerms, Sums, TermEstimate, Truth, over_models_and_rows
from tenfold.learners import Candidate
from tenfold.studies.bias_variance.linear_bias import own_error
from tenfold.studies.bias_variance.schemas import ModelCurves
from tenfold.studies.study import Part
from tenfold.synthetic import Problem


def truth_at(loss: Loss, problem: Problem, inputs: Floats) -> Truth:
    return loss.known(problem.bayes(inputs), problem.noise(inputs))


class Panel:
    """Every candidate's sums in each block of rounds: at the `tested` inputs, and after them along the curve."""

    def __init__(self, candidates: Sequence[Candidate], tested: int) -> None:
        self.candidates, self.tested = candidates, tested
        self.fits: dict[int, list[list[float]]] = {}
        self._sums: dict[int, dict[tuple[int, ...], Sums]] = {}
        self._linear: dict[int, Floats] = {}

    def add(self, part: Part, which: tuple[int, ...]) -> None:
        for block, count in part["blocks"]:
            sums, held = Sums(count, part[f"mean/{block}"], part[f"spread/{block}"]), self._sums.setdefault(block, {})
            held[which] = held[which] + sums if which in held else sums
        self._linear |= {index: part[f"linear/{index}"] for index in which if f"linear/{index}" in part}
        for name in sorted(name for name in part if name.startswith("fit/")):
            for index, fit in zip(which, part[name], strict=True):
                self.fits.setdefault(index, []).append(fit.tolist())

    def blocks(self, rows: slice) -> list[Sums]:
        blocks = []
        for held in self._sums.values():
            order = np.argsort(np.concatenate(list(held)))
            mean = np.concatenate([sums.mean[:, rows] for sums in held.values()])[order]
            spread = np.concatenate([sums.spread[:, rows] for sums in held.values()])[order]
            blocks.append(Sums(next(iter(held.values())).count, mean, spread))
        return blocks

    def figures(self, loss: Loss, truth: Truth, fixed_rows: bool) -> dict[str, TermEstimate]:
        best_linear = np.full((len(self.candidates), self.tested), np.nan)
        for index, fit in self._linear.items():
            best_linear[index] = fit

        def terms_of(sums: Sums) -> RowTerms:
            terms = loss.terms(sums, truth) | loss.votes(sums, truth)
            if self._linear:
                estimation = (sums.mean[..., 0] - best_linear) ** 2 - terms["variance"] / sums.count
                terms |= {"model_bias2": terms["bias2"] - estimation, "estimation_bias2": estimation}
            return terms

        figures = over_models_and_rows(self.blocks(slice(self.tested)), terms_of, fixed_rows=fixed_rows)
        if self._linear:
            slack = 0.0 if fixed_rows else own_error(self.candidates) * np.abs(figures["model_bias2"].value)
            estimation = figures["estimation_bias2"]
            figures["estimation_bias2"] = replace(estimation, slack=slack, removed=figures["bias2"].removed)
        return figures


class CurveAccumulator:
    """The models along a problem's only input. With no `inputs` there are none."""

    def __init__(self, loss: Loss, problem: Problem, inputs: Floats) -> None:
        self._loss, self._problem, self._inputs = loss, problem, inputs
        self._panels: list[Sums] = []
        self._fits: dict[int, list[list[float]]] = {}

    def add(self, panel: Panel) -> None:
        if len(self._inputs):
            self._panels.append(reduce(add, panel.blocks(slice(panel.tested, None))))
            self._fits = self._fits or panel.fits

    def results(self, candidates: int) -> list[ModelCurves | None]:
        if not self._panels:
            return [None] * candidates
        sums, truth = reduce(add, self._panels), truth_at(self._loss, self._problem, self._inputs)
        terms, average = self._loss.terms(sums, truth), self._loss.average_model(sums)[..., -1]
        return [
            ModelCurves(
                x=self._inputs[:, 0].tolist(),
                bayes=truth.target[:, -1].tolist(),
                average=average[index].tolist(),
                fits=self._fits[index],
                bias2=terms["bias2"][index].tolist(),
                variance=terms["variance"][index].tolist(),
            )
            if np.isfinite(terms["error"][index]).all()
            else None
            for index in range(candidates)
        ]
