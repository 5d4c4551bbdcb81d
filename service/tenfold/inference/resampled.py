"""Estimates and paired tests from the out-of-sample predictions of many fits."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from tenfold.arrays import Bools, Floats, Ints
from tenfold.inference.accumulator import Accumulator, Statistic
from tenfold.inference.blocks import Blocks
from tenfold.inference.distributions import critical, satterthwaite
from tenfold.inference.estimates import ONE_UNIT, Inference
from tenfold.inference.influence import Influence
from tenfold.inference.intervals.scales import NO_BOUNDS, Bounds
from tenfold.inference.models import Models, constant_model
from tenfold.inference.sampling import cluster_df
from tenfold.metrics import Metric
from tenfold.metrics.ranking_metrics import RankMetric
from tenfold.metrics.sample import Rows, Sample
from tenfold.schemas import Estimate, finite

NO_SPREAD = "Every test row has the same loss, which says nothing of how large an unseen one could be."


@dataclass(frozen=True)
class Resampled(Models):
    truth: Rows
    """The tested rows. Their predictions are not read."""
    blocks: Blocks
    metrics: Sequence[Metric]
    accumulator: Accumulator
    inference: Inference
    confidence: float
    corrected: Mapping[Metric, Sequence[Floats]] = field(default_factory=dict)
    """Other estimators than the test rows' figure, such as the bootstrap's. The first is reported, and all covered."""

    def statistic(self, statistic: Statistic, metric: Metric) -> Floats:
        return np.asarray(self._means[statistic, self.metrics.index(metric)])

    @np.errstate(all="ignore")
    def tested(self, metric: Metric) -> Floats:
        """The metric on the test rows."""
        values = self.statistic(Statistic.TEST, metric)
        values = values if metric.loss is None else metric.from_loss(values, self._tested_rows)
        return np.where(np.isfinite(values), values, np.nan)

    def values(self, metric: Metric) -> Floats:
        return self.corrected[metric][0] if metric in self.corrected else self.tested(metric)

    def estimates(self, metric: Metric) -> list[Estimate]:
        values, bounds = self.values(metric), NO_BOUNDS
        if self.inference.confidence:
            bounds = self._bounds(metric)
        found = self._listed(metric, values, bounds)
        for place, each in enumerate(found):
            if self.inference.confidence and each.value is not None and each.lower == each.upper:
                found[place] = Estimate(value=each.value, reason=NO_SPREAD if len(self.blocks) > 1 else ONE_UNIT)
            elif each.value is None and np.isfinite(self.statistic(Statistic.POOLED, metric)[place]):
                each.reason = (
                    f"It is averaged over the test folds, and no fold defines it. In each: {metric.undefined} "
                    "Pooling the folds would bias it, so use fewer, larger folds."
                )
        return found

    @np.errstate(all="ignore")
    def gaps(self, metric: Metric, a: Ints, b: Ints) -> list[Estimate]:
        influence, values, fair = self.influence(metric), self.values(metric), self._at_least_chance(metric)
        gaps, shown = influence.take(a) - influence.take(b), bool(self.inference.confidence)
        return self.tests(metric, gaps, values[a] - values[b], shown, fair[a] - fair[b])

    def tested_rows(self) -> Sample:
        return self._tested_rows

    @np.errstate(all="ignore")
    def baseline_gaps(self, metric: Metric, which: Ints, constant: Sample) -> list[Estimate]:
        blocks, own = self.blocks, self.influence(metric).take(which)
        value, tested = np.nan_to_num(metric.value(constant)), blocks.tested
        times = blocks.shares[tested] / (1.0 if blocks.counted is None else blocks.counted[tested])
        sums = blocks.sums(tested, metric.influence(constant) * times)
        fixed = replace(own, values=value, sums=sums - sums.sum() * own.sizes, contrasts=np.zeros(1))
        return self.tests(metric, own - fixed, self.values(metric)[which] - value)

    def tests(
        self, metric: Metric, gaps: Influence, values: Floats, bounded: bool = True, also: Floats | None = None
    ) -> list[Estimate]:
        """Differences of `influence`, reported at these `values`, with intervals and p-values that `also` hold."""
        if metric.task == "regression" or metric.needs == "probabilities":  # Only counts move in steps.
            gaps = replace(gaps, step=np.zeros_like(gaps.step))
        (lower, upper, method), p_values = gaps.test(
            self.confidence, values if also is None else np.stack([values, also])
        )
        low, high = self._limits(metric)
        bounds = Bounds(np.maximum(lower, low - high), np.minimum(upper, high - low), method)
        found = self._listed(metric, values, bounds if bounded else NO_BOUNDS)
        for each, p_value in zip(found, p_values.tolist(), strict=True):
            each.p_value, each.reason = (finite(p_value), each.reason) if len(self.blocks) > 1 else (None, ONE_UNIT)
        return found

    @np.errstate(all="ignore")
    def influence(self, metric: Metric) -> Influence:
        """Each model's figure on the test rows, with all that its variance and those of its differences need."""
        blocks, values, place = self.blocks, self.tested(metric), self.metrics.index(metric)
        parts, sizes = self.accumulator.influence[:, place] / blocks.total, blocks.sizes
        df = np.full(len(values), cluster_df(sizes))
        if blocks.whole_splits and not metric.pooled:  # Each group counts alike, where it defines the metric.
            sizes = np.full(len(blocks), 1 / len(blocks))
            df = np.maximum(self.accumulator.weights[Statistic.TEST, place] / blocks.repeats - 1, 1)
            parts *= np.sqrt((1 - sizes[0]) * (1 + 1 / df))[:, None]  # Bessel's correction counts only those.
        parts -= parts.sum(axis=-1, keepdims=True) * sizes
        step = np.where(self._follows_the_majority(metric), 1.0, self._step(metric))
        found = Influence(blocks, values, parts[0], parts[1:].swapaxes(0, 1), sizes, df, step)
        if metric.task == "regression" or metric.loss is not None:
            return found
        # The classes are samples of their own, so Welch's degrees of freedom apply.
        inverse = 1 / blocks.class_units
        class_df = satterthwaite(inverse.sum(), 2 * (inverse**2 / np.maximum(blocks.class_units - 1, 1)).sum())
        # A training set's class shares shift all its predictions, which stratified folds never show. A mean loss
        # feels that only at second order, and with even classes so do the metrics that treat all classes alike.
        uneven = 1.0 if metric.needs_positive else 1 - blocks.class_rows.min() / blocks.class_rows.max()
        return replace(
            found,
            df=np.minimum(df, max(class_df, 2)),
            divisor=1 + 1 / class_df,
            least_training=uneven * (metric.needs == "predictions"),
        )

    @np.errstate(all="ignore")
    def _bounds(self, metric: Metric) -> Bounds:
        influence, limits, (least, greatest) = self.influence(metric), self._limits(metric), self._reach(metric)
        if metric.name == "rmse":  # The root of the MSE's interval.
            lower, upper, method = influence.squared().interval(self.confidence, limits, least**2, greatest**2)
            return Bounds(np.minimum(np.sqrt(lower), least), np.maximum(np.sqrt(upper), greatest), method)
        return influence.interval(self.confidence, limits, least, greatest)

    def _step(self, metric: Metric) -> Floats | float:
        """What one more misjudged row would add to the metric."""
        blocks, (low, high) = self.blocks, self._limits(metric)
        if metric.surprise is not None:
            return metric.surprise(constant_model(self._tested_rows, metric)) / blocks.rows
        if metric.task == "regression":
            return 0.0
        if metric.loss is not None:
            return 1 / blocks.rows
        if np.isfinite(shares := self.statistic(Statistic.TRIALS, metric)).any():
            return 1 / np.maximum(shares * blocks.rows, 1)
        # A mean over the classes, of which the rarest moves it most.
        rarest = blocks.rows * blocks.class_rows.min() / blocks.class_rows.sum()
        return (high - low if math.isfinite(high - low) else 1.0) / (len(blocks.class_rows) * rarest)

    def _follows_the_majority(self, metric: Metric) -> Bools:
        """Models that only ever predict one class, where a sign test cannot tell which class is the larger.

        Another sample could turn all their predictions, so for a metric of one class this sample is a single trial.
        """
        second, first = np.sort(np.append(self.blocks.class_units, 0))[-2:]
        tied = first - second < critical(self.confidence) * math.sqrt(first + second)
        return np.asarray(tied & (self.statistic(Statistic.COMMONEST, metric) > 1 - 1e-9))

    def _at_least_chance(self, metric: Metric) -> Floats:
        """Taking rows out shifts the rest away from them, so a learner without skill can look far worse than chance."""
        tested, chance = self.tested(metric), self.statistic(Statistic.CHANCE, metric)
        return np.where(metric.monotone & (metric.badness(chance) < metric.badness(tested)), chance, tested)

    def _reach(self, metric: Metric) -> tuple[Floats, Floats]:
        """Where the estimate has a known bias, the interval reaches to a figure that errs the other way."""
        tested = self.tested(metric)
        others = [tested, self._at_least_chance(metric), *self.corrected.get(metric, ())]
        # Small folds bias every fold-averaged metric but the AUC, and folds of a few groups bias that too.
        if not (isinstance(metric, RankMetric) and metric.delong and self.blocks.units >= len(self.blocks.tested)):
            others.append(self.statistic(Statistic.POOLED, metric))
        if metric.name == "r2":  # The truth's variance is about its own mean, which the predictions did not know.
            others.append(tested + (1 - tested) * 2 / (self.blocks.units + 1))
        return np.fmin.reduce(others), np.fmax.reduce(others)

    def _limits(self, metric: Metric) -> tuple[float, float]:
        return metric.limits(self.truth.classes)

    def _listed(self, metric: Metric, values: Floats, bounds: Bounds) -> list[Estimate]:
        lower, upper, method = bounds if len(self.blocks) > 1 else NO_BOUNDS
        figures = np.column_stack(np.broadcast_arrays(values, lower, upper)).tolist()
        return [
            self.inference.estimate(value, Bounds(least, most, method), metric.undefined, metric.power)
            for value, least, most in figures
        ]

    @cached_property
    def _means(self) -> Floats:
        return self.accumulator.means()

    @cached_property
    def _tested_rows(self) -> Sample:
        weights = self.blocks.weights
        return Sample(self.truth, None if weights is None else weights[self.blocks.tested])
