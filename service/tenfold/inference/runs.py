"""Mean scores of models that were each run several times on the same items: a crossed random-effects model.

A model's `Rows` hold each item's mean as `predicted`, and the items by runs as `scores`.
"""

import math
from collections.abc import Sequence

import numpy as np

from tenfold.arrays import Floats, Ints
from tenfold.inference.distributions import critical, satterthwaite, two_sided
from tenfold.inference.intervals.scales import Bounds
from tenfold.inference.one_split import OneSplit
from tenfold.metrics.metric import Metric
from tenfold.metrics.sample import Sample
from tenfold.schemas import Estimate, finite


def has_runs(sample: Sample) -> bool:
    return not sample.rows.classes and sample.rows.scores is not None and sample.rows.scores.shape[1] > 1


def run_effects(sample: Sample) -> Floats:
    """Each run's part in the error of the mean. Their squares sum to the variance between runs over their number."""
    assert sample.rows.scores is not None
    means = sample.mean(sample.rows.scores.T)
    return np.asarray((means - means.mean()) / math.sqrt(len(means) * (len(means) - 1)))


class SeveralRuns(OneSplit):
    """`OneSplit` counts the items. This adds the variance between runs, with Satterthwaite's degrees of freedom."""

    def estimates(self, metric: Metric) -> list[Estimate]:
        found = super().estimates(metric)
        return [self._with_runs(own, self.models[at].predicted, [at]) for at, own in enumerate(found)]

    def gaps(self, metric: Metric, a: Ints, b: Ints) -> list[Estimate]:
        pairs = zip(super().gaps(metric, a, b), a.tolist(), b.tolist(), strict=True)
        return [
            self._with_runs(own, self.models[one].predicted - self.models[other].predicted, [one, other])
            for own, one, other in pairs
        ]

    @np.errstate(all="ignore")
    def _with_runs(self, of_items: Estimate, scores: Floats, which: Sequence[int]) -> Estimate:
        samples = [each for at in which if has_runs(each := Sample(self.models[at], self.design.weights))]
        if not samples or self.design.units < 2:
            return of_items
        value = float(samples[0].mean(scores))
        items = self.design.spread(scores - value)
        between, residual, df = np.array([self._components(each) for each in samples]).T
        # The items' variance already holds the residual one, which also shows between runs.
        variance = items.variance + max(between.sum() - residual.sum(), 0)
        df = satterthwaite(variance, 2 * items.variance**2 / items.df + 2 * (between**2 / df).sum())
        if not variance > 0:
            return of_items
        reach = critical(self.confidence, df) * math.sqrt(variance) if self.inference.confidence else math.nan
        found = self.inference.estimate(value, Bounds(value - reach, value + reach, "items_and_runs"), "", power=1)
        found.p_value = finite(two_sided(value / math.sqrt(variance), df)) if len(which) > 1 else None
        return found

    def _components(self, sample: Sample) -> tuple[float, float, int]:
        """The variance of the mean that shows between runs, the residual part of it, and its degrees of freedom."""
        assert sample.rows.scores is not None
        residuals, runs = sample.rows.scores.T - sample.rows.predicted, sample.rows.scores.shape[1]
        residual = sum(self.design.spread(each - sample.mean(each)).variance for each in residuals)
        return float(np.square(run_effects(sample)).sum()), residual / (runs * (runs - 1)), runs - 1
