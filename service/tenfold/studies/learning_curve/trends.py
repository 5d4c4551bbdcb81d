"""Whether more rows would help each learner, and by how much."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from tenfold.inference.influence import Influence
from tenfold.inference.power_law import PowerLaw
from tenfold.metrics import Metric
from tenfold.schemas import Estimate, Result, omitted
from tenfold.studies.learning_curve.step import Found

Verdict = Literal["gaining", "levelled_off", "unclear"]

WORTHWHILE, LARGE = 0.02, 0.05
"""Gains from a doubling, as shares of the error. A level curve is under the first, with the second ruled out."""
TIMES = (2, 4)


class ProjectedSize(Result):
    train_size: int
    metrics: dict[str, Estimate]
    """Those for which higher or lower is better."""


class Trend(Result):
    """One candidate's curve. Its error is the distance of `metric` from a perfect score, at the largest size."""

    name: str
    problem: dict[str, int | float] | None = omitted()
    """The problem's settings, but for its size."""
    metric: str
    """That of `select_by`."""
    verdict: Verdict
    """`gaining`: `gain` is clearly above zero, and 2% of the error or more. `levelled_off`: it is under 2%, and clearly
    under 5%."""
    gain: Estimate
    """How much the metric improved from half the largest size to the largest, by a curve through all sizes."""
    relative_gain: float | None = None
    """The gain as a share of the error."""
    gap: float | None = None
    """How much better the metric is on the training rows, at the largest size."""
    summary: str
    projected: list[ProjectedSize] = []
    """At two and four times the largest size."""


@dataclass(frozen=True)
class LearningCurves:
    """Every candidate's figures at rising training sizes, all on the same test rows."""

    sizes: Sequence[int]
    points: Sequence[Found]
    problem: dict[str, int | float] | None
    intervals: bool

    def trends(self, names: Sequence[str], select_by: str) -> Iterator[Trend]:
        metrics = sorted(self._influence, key=lambda metric: metric.name != select_by)
        for index, name in enumerate(names):
            laws = {metric: law for metric in metrics if (law := self._fit(metric, index))}
            yield self._trend(name, index, laws) if laws else self._unknown(name, index, select_by)

    @cached_property
    def _influence(self) -> dict[Metric, list[Influence]]:
        metrics = (metric for metric in self.points[0].tested.metrics if metric.monotone)
        return {metric: [point.tested.influence(metric) for point in self.points] for metric in metrics}

    def _fit(self, metric: Metric, index: int) -> PowerLaw | None:
        """Through the sizes at which the candidate has a value, which must include the largest."""
        known = [place for place, point in enumerate(self.points) if point.test[index][metric.name].value is not None]
        if len(known) < 2 or known[-1] != len(self.points) - 1:
            return None
        return PowerLaw.fit(
            [self.sizes[place] for place in known],
            [self._influence[metric][place].take(np.array([index])) for place in known],
            np.array([self.points[place].luck[metric.name].variance[index] for place in known]),
        )

    def _unknown(self, name: str, index: int, metric: str) -> Trend:
        reason = self.points[-1].test[index][metric].reason or (
            "A trend needs a metric for which higher or lower is better, at the largest size and at another."
        )
        gain = Estimate.undefined(reason)
        return Trend(name=name, problem=self.problem, metric=metric, verdict="unclear", gain=gain, summary=reason)

    def _trend(self, name: str, index: int, laws: dict[Metric, PowerLaw]) -> Trend:
        last, (metric, law) = self.points[-1], next(iter(laws.items()))
        tested, trained = last.test[index], last.train[index][metric.name].value
        value, sign = tested[metric.name].value or 0.0, -1 if metric.higher_is_better else 1
        confidence, classes = last.tested.confidence, last.tested.truth.classes
        gain, error = law.last_doubling(sign, confidence), abs(value - metric.ideal)
        verdict, gap = _verdict(gain, error), None if trained is None else sign * (value - trained)
        projected = [
            ProjectedSize(
                train_size=times * self.sizes[-1],
                metrics={
                    each.name: laws[each].project(tested[each.name], times, confidence, each.limits(classes))
                    for each in self._influence
                    if each in laws
                },
            )
            for times in TIMES
        ]
        return Trend(
            name=name,
            problem=self.problem,
            metric=metric.name,
            verdict=verdict,
            gain=gain if self.intervals else Estimate(value=gain.value),
            relative_gain=gain.value / error if error and gain.value is not None else None,
            gap=gap,
            summary=" ".join(filter(None, [_VERDICTS[verdict], meaning_of_gap(verdict, gap, error)])),
            projected=projected,
        )


def _verdict(gain: Estimate, error: float) -> Verdict:
    if gain.value is None or gain.lower is None or gain.upper is None:
        return "unclear"
    if error == 0 or (gain.value < WORTHWHILE * error and gain.upper < LARGE * error):
        return "levelled_off"
    return "gaining" if gain.value >= WORTHWHILE * error and gain.lower > 0 else "unclear"


_VERDICTS: dict[Verdict, str] = {
    "gaining": "It still gains from more rows.",
    "levelled_off": "It has levelled off: more rows would gain little.",
    "unclear": "The data cannot tell whether more rows would help.",
}
_GAPS: dict[Verdict, str] = {
    "gaining": "and more rows narrow that gap",
    "levelled_off": "so try a simpler model before collecting rows",
    "unclear": "and more rows or a simpler model may narrow that gap",
}


def meaning_of_gap(verdict: Verdict, gap: float | None, error: float) -> str:
    """Training and test error approach one limit from either side, so their gap bounds what rows can still gain."""
    if gap is None or error == 0:
        return ""
    if gap < 2 * LARGE * error:
        return (
            "It does about as well on new rows as on its training rows, so a large gain needs a richer model or "
            "more informative features."
        )
    return f"It does better on its training rows than on new ones, {_GAPS[verdict]}."
