"""Running sums over the rounds of one design on a dataset, and the figures that they give."""

from dataclasses import replace

import numpy as np

from tenfold.arrays import Floats
from tenfold.fitting import FitDiagnostics
from tenfold.inference.decomposition import RowTerms, TermEstimate, over_units
from tenfold.resampling.disjoint import DisjointSamples
from tenfold.studies.bias_variance.rounds import MAIN_TERMS, Work
from tenfold.studies.study import Part

LASTING_SHARE = 0.1
"""The share of the variance between rounds that no number of rounds removes, where the samples use up the rows."""
LASTING_SHARE_OF_A_TOSS_UP = 0.5
"""The same where the fits flip between two rival models, since the dataset at hand then decides how often they do."""


class TermAccumulator:
    """The terms, summed over the rounds at each row and averaged over the rows in each round."""

    def __init__(self, design: DisjointSamples, candidates: int, rounds: int) -> None:
        self.design, self.candidates, self.rounds = design, candidates, rounds
        units, self.diagnostics = design.units, FitDiagnostics()
        self._totals: RowTerms = {}
        self._by_round: dict[str, Floats] = {}
        self._figures: dict[str, TermEstimate] = {}
        self._counts = np.zeros(len(units.of_row), dtype=np.int64)
        for round_ in range(rounds):
            self._counts[design.tested(round_)] += 1
        self.rows = np.flatnonzero(self._counts)
        """The rows that were tested."""
        self.units = units.of_row[self.rows] if units.count < len(units.of_row) else None
        self.unit_count = len(self.rows if self.units is None else np.unique(self.units))

    def add(self, part: Part, work: Work) -> None:
        self.diagnostics.add(FitDiagnostics.unpack(part))
        for name in part["terms"]:
            if name not in self._totals:
                self._totals[name] = np.zeros((self.candidates, len(self._counts)))
                self._by_round[name] = np.zeros((self.candidates, self.rounds))
            self._totals[name][np.ix_(work.which, part["rows"])] += part[f"{name}/rows"]
            self._by_round[name][np.ix_(work.which, work.rounds)] = part[f"{name}/rounds"]

    def at_rows(self, name: str) -> Floats:
        """A term's mean at each tested row, as candidates by rows."""
        tested = slice(None) if len(self.rows) == len(self._counts) else self.rows
        means: Floats = _term(self._totals, name)[:, tested] / self._counts[tested]
        return means

    def monte_carlo(self, name: str) -> TermEstimate:
        """A term with the error that comes from running only so many rounds."""
        if name not in self._figures:
            at_rows = self.at_rows(name)
            variance = self._between_rounds(_term(self._by_round, name), at_rows) / self.rounds
            self._figures[name] = TermEstimate(at_rows.mean(axis=1)).plus(variance, self.rounds - 1)
        return self._figures[name]

    def _between_rounds(self, means: Floats, at_rows: Floats) -> Floats:
        """The variance of a round's mean, less what comes from the rows that it happened to test."""
        variance: Floats = means.var(axis=1, ddof=1)
        repeats = self.rounds / self.design.folds
        if repeats < 2:
            return variance
        usual = np.column_stack([at_rows[:, self.design.tested(round_)].mean(axis=1) for round_ in range(self.rounds)])
        least: Floats = np.minimum(variance, (means - usual).var(axis=1, ddof=1) / (1 - 1 / repeats) ** 2)
        return least

    def figure(self, name: str, less: Floats | float = 0.0) -> TermEstimate:
        """A term with all of its errors: of the rounds, and of the dataset as training rows and as test rows.

        `less` is taken off each row's influence, for a term that is the difference of two.
        """
        figure = self.lasting(name)
        influence = self.at_rows(name) - figure.value[:, None] - less
        if name != "bias2_plus_noise":
            # Models vary as much as their training rows are hard to predict.
            error, variance = self.monte_carlo("error").value[:, None], self.monte_carlo("variance").value[:, None]
            influence += (self.at_rows("error") - error) * (variance / np.where(error > 0, error, 1))
        return figure.plus(*over_units(influence, self.units))

    def lasting(self, name: str) -> TermEstimate:
        """A term with the error of its rounds, and the error that comes from them all training on the same rows."""
        figure, used = self.monte_carlo(name), self.design.size * self.design.samples / self.design.units.count
        toss_up = _two_valued(self._by_round["variance"])
        share = (LASTING_SHARE + (LASTING_SHARE_OF_A_TOSS_UP - LASTING_SHARE) * toss_up) * used**2
        return figure.plus(figure.variance * self.rounds * share, self.rounds - 1)

    def figures(self, noise: Floats | None = None) -> dict[str, TermEstimate]:
        """All terms. `noise` is each row's measure of it, NaN for a row without replicates."""
        figures = {name: self.figure(name) for name in MAIN_TERMS}
        if "remaining" in self._totals:
            slack = np.abs(self.at_rows("remaining").mean(axis=1))
            figures |= {name: replace(figures[name], slack=slack) for name in ("bias2_plus_noise", "variance")}
        if noise is None or np.isnan(noise := noise[self.rows]).all():
            return figures
        level, share = float(np.nanmean(noise)), np.mean(~np.isnan(noise))
        # A row counts twice: in its own distances, and in those of its replicates.
        influence = np.nan_to_num(2 * (noise - level) / share)[None]
        figures["noise"] = TermEstimate(np.full(self.candidates, level)).plus(*over_units(influence, self.units))
        bias = self.figure("bias2_plus_noise", less=influence)
        figures["bias2"] = replace(bias, value=bias.value - level, removed=level)
        return figures

    def notable(self, name: str, most: int) -> list[list[tuple[int, float]]]:
        """For each candidate, the rows where a term is largest, with its value there."""
        values, most, notable = self.at_rows(name), min(most, len(self.rows)), []
        for term, places in zip(values, np.argpartition(-values, most - 1, axis=1)[:, :most], strict=True):
            ranked = places[np.lexsort((places, -term[places]))]
            notable.append(
                [(int(self.rows[place]), float(term[place])) for place in ranked if 0 < term[place] < np.inf]
            )
        return notable


def _term(terms: RowTerms, name: str) -> Floats:
    return terms["error"] - terms["variance"] if name == "bias2_plus_noise" else terms[name]


def _two_valued(values: Floats) -> Floats:
    """1 for a row of two distinct values, whose kurtosis is skewness² + 1, and 0 well short of a normal's + 3."""
    centred = values - values.mean(axis=1, keepdims=True)
    spread = centred.std(axis=1, keepdims=True)
    standard = centred / np.where(spread > 0, spread, 1)
    excess = (standard**4).mean(axis=1) - (standard**3).mean(axis=1) ** 2 - 1
    weight: Floats = np.clip(1 - excess / 1.3, 0, 1)
    return weight
