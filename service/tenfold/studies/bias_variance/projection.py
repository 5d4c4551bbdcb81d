"""The terms at a dataset's full size, extrapolated from two smaller sizes and checked by cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tenfold.arrays import Bools, Floats
from tenfold.inference.decomposition import Loss, TermEstimate, over_units
from tenfold.learners import Candidate
from tenfold.learners.tags import penalty_fades
from tenfold.studies.bias_variance.accumulator import TermAccumulator

TOLERANCE = 0.25
"""By what share the extrapolated error may miss the cross-validated one, where chance does not explain it."""
DOUBT = 0.25
"""The standard error that assuming a power law adds, as a share of the extrapolated change."""
POWER_SPREAD = 0.6
"""How far learners stray from the power at which a parametric model's term falls."""
UNSETTLED = 0.6
"""How much of a settling power's distance from 1 is left when the size doubles; for least squares about half."""
SETTING_IN = 2
"""A 0-1 variance that grows so many times as the size doubles, or is still zero, follows no power law."""
FEW_COLUMNS = 2


@dataclass(frozen=True)
class Projection:
    figures: dict[str, TermEstimate]
    withheld: dict[int, str]
    """The reason, for each candidate whose projection is not to be shown."""


def project(
    half: TermAccumulator,
    measured: TermAccumulator,
    full: TermAccumulator,
    loss: Loss,
    candidates: Sequence[Candidate],
    confidence: float,
) -> Projection:
    """Extrapolate each term, then scale both so that their sum passes through the cross-validated error."""
    settling = np.array([_settling(candidate) for candidate in candidates]) & (loss.name == "squared")
    trends = {
        "bias2_plus_noise": _Trend(half, measured, "bias2_plus_noise", 0, np.zeros_like(settling)),
        "variance": _Trend(half, measured, "variance", 0.5 if loss.name == "zero_one" else 1, settling),
    }
    if loss.name == "squared":
        noise = trends["bias2_plus_noise"].at(full.design.units.count)
        trends["variance"].level_off(noise * [_share_of_noise(candidate) for candidate in candidates])
    expected = np.sum([trend.at(full.design.size) for trend in trends.values()], axis=0)
    found = full.monte_carlo("error").value
    gap = _gap(measured, full, found - expected)

    values = {name: trend.at(full.design.units.count) * _ratio(found, expected) for name, trend in trends.items()}
    values["error"] = values["bias2_plus_noise"] + values["variance"]
    figures = {}
    for name, value in values.items():
        # A term keeps its relative error, and gains those of the scaling and of the trend.
        start = measured.figure(name)
        sources = start.times(_ratio(value, start.value)).sources + gap.times(_ratio(value, found)).sources
        figures[name] = (
            trends[name].widen(TermEstimate(value, sources)) if name in trends else TermEstimate(value, sources)
        )

    apart = np.abs(gap.value) > np.maximum(TOLERANCE * np.maximum(found, expected), gap.margin(confidence))
    withheld = {
        int(index): f"Extrapolating gives an error of {expected[index]:.3g} at {full.design.train_rows:,} rows, "
        f"but cross-validation gives {found[index]:.3g}."
        for index in np.flatnonzero(apart | ((expected <= 0) & (found > 0)))
    }
    if loss.name == "zero_one":
        before, after = (accumulator.monte_carlo("variance").value for accumulator in (half, measured))
        learns = np.array([candidate.learner.reads_features for candidate in candidates])
        onset = np.flatnonzero(learns & (found > 0) & (SETTING_IN * before <= after)).tolist()
        withheld |= dict.fromkeys(onset, "Its variance is zero or only setting in, as happens with a rare class.")
    for accumulator in (half, full):
        rows = accumulator.design.train_rows
        withheld |= {
            index: f"A fit on {rows:,} rows failed: {why}" for index, why in accumulator.diagnostics.failures.items()
        }
    return Projection(figures, withheld)


def _settling(candidate: Candidate) -> bool:
    selects = candidate.alternatives or candidate.inputs.supervised
    return penalty_fades(candidate.learner) and not selects


def _share_of_noise(candidate: Candidate) -> float:
    """The variance of k-NN never falls below σ²/k, and with few columns its bias² + noise is nearly σ²."""
    neighbours = dict(candidate.learner).get("n_neighbors")
    known = not candidate.alternatives and len(candidate.columns) <= FEW_COLUMNS
    return 1 / int(neighbours) if neighbours and known else 0.0


def _ratio(above: Floats, below: Floats) -> Floats:
    ratio: Floats = np.divide(above, below, out=np.ones_like(above), where=below > 0)
    return ratio


def _gap(measured: TermAccumulator, full: TermAccumulator, value: Floats) -> TermEstimate:
    """The cross-validated error less the extrapolated one. Both come from the same rows, so the two are paired."""
    before, after = measured.at_rows("error")[:, np.searchsorted(measured.rows, full.rows)], full.at_rows("error")
    paired = after - before * _ratio(after.mean(axis=1), before.mean(axis=1))[:, None]
    return TermEstimate(value, full.monte_carlo("error").sources).plus(*over_units(paired, full.units))


class _Trend:
    """A power law through a term's two sizes. Its power leans to the `usual` one as far as the rounds leave it open.

    The power of a `settling` term is on its way to 1, and so is any power above 1.
    """

    def __init__(
        self, half: TermAccumulator, measured: TermAccumulator, name: str, usual: float, settling: Bools
    ) -> None:
        ends = [accumulator.monte_carlo(name) for accumulator in (half, measured)]
        self.ends, self.weight = [ends[0], measured.lasting(name)], np.where(settling, UNSETTLED, 1)
        self.large, self.whole = measured.design.size, measured.design.units.count
        before, self.value = (np.maximum(end.value, 0) for end in ends)
        self.step = np.log(self.large / half.design.size)
        power = np.log(np.maximum(_ratio(before, self.value), np.exp(-self.step / 2))) / self.step
        doubt = sum(_ratio(end.variance, end.value**2) for end in ends) / (self.step * POWER_SPREAD) ** 2
        power = (power + doubt * usual) / (1 + doubt)
        self.power = np.where(settling | (power > 1), 1 + (power - 1) * UNSETTLED, power)

    def level_off(self, floor: Floats) -> None:
        """Fall no further than a positive `floor` by the full size."""
        steepest = np.log(np.maximum(_ratio(self.value, floor), 1)) / np.log(self.whole / self.large)
        self.power = np.where(floor > 0, np.minimum(self.power, steepest), self.power)

    def at(self, size: int) -> Floats:
        value: Floats = self.value * (self.large / size) ** self.power
        return value

    def widen(self, figure: TermEstimate) -> TermEstimate:
        """Add the errors of the two ends, as far as they tilt the power, and the doubt that it is a power law."""
        reach = self.weight * np.log(self.whole / self.large) / self.step
        slope = [source for end in self.ends for source in end.times(reach * _ratio(figure.value, end.value)).sources]
        change = self.weight * np.log(np.maximum(_ratio(figure.value, self.value), np.finfo(float).eps))
        return TermEstimate(figure.value, (*figure.sources, *slope)).plus((DOUBT * change * figure.value) ** 2, np.inf)
