"""Differences between models on the same rows, with tests that count how their errors go together."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import TypeVar

import numpy as np
from scipy import special

from tenfold.arrays import Floats
from tenfold.inference.distributions import critical, holm, two_sided
from tenfold.inference.estimates import Inference, cells
from tenfold.inference.intervals.bootstrap import replicate
from tenfold.inference.intervals.general import ROUNDING, unseen_bounds
from tenfold.inference.intervals.ranks import class_corrected, class_units, small_minority
from tenfold.inference.intervals.scales import NO_BOUNDS, Bounds
from tenfold.inference.sampling import SamplingDesign, Spread
from tenfold.metrics.compiled import side_by_side
from tenfold.metrics.counts import counts, wrong
from tenfold.metrics.label_metrics import CountMetric, zero_one
from tenfold.metrics.metric import Metric
from tenfold.metrics.ranking_metrics import RankMetric
from tenfold.metrics.sample import Rows, Sample, kept, total
from tenfold.schemas import Difference, finite

T = TypeVar("T")

EVERY_PAIR_UP_TO = 10
_ROUNDS = 500
_BOOTSTRAP_UP_TO = 1_000
"""Past this many numbers a round, the influence values give the bootstrap's variance without its cost."""


class Comparison:
    def __init__(
        self, models: Mapping[str, Rows], design: SamplingDesign, inference: Inference, confidence: float
    ) -> None:
        self.samples = {name: Sample(rows, design.weights) for name, rows in models.items()}
        self.design, self.inference, self.confidence = design, inference, confidence
        self.first = next(iter(self.samples.values()))

    def differences(self, metrics: Sequence[Metric]) -> dict[str, list[Difference]]:
        draws = self._draws([metric for metric in metrics if self._resamples(metric)])
        return {metric.name: self._of_metric(metric, draws.get(metric)) for metric in metrics}

    def _mcnemar_applies(self, metric: Metric) -> bool:
        return metric.loss is zero_one and self.design.plain

    def _resamples(self, metric: Metric) -> bool:
        classic = self._mcnemar_applies(metric) or (isinstance(metric, RankMetric) and metric.delong)
        return bool(self.inference.rounds) or (not classic and cells(self.first.rows) <= _BOOTSTRAP_UP_TO)

    def _draws(self, metrics: Sequence[Metric]) -> dict[Metric, dict[str, Floats]]:
        def evaluate(weights: Floats) -> list[Floats]:
            samples = [Sample(sample.rows, weights) for sample in self.samples.values()]
            return [np.stack([metric.value(sample) for sample in samples], axis=-1) for metric in metrics]

        if not metrics:
            return {}
        rounds = self.inference.rounds or _ROUNDS
        drawn = replicate(
            evaluate, self.design, rounds, self.inference.seed, cells(self.first.rows) * len(self.samples)
        )
        return {
            metric: dict(zip(self.samples, each.T, strict=True)) for metric, each in zip(metrics, drawn, strict=True)
        }

    def _of_models(self, figure: Callable[[Sample], T]) -> dict[str, T]:
        return dict(zip(self.samples, side_by_side(figure, list(self.samples.values()), self.design.rows), strict=True))

    def _of_metric(self, metric: Metric, draws: dict[str, Floats] | None) -> list[Difference]:
        values = self._of_models(lambda sample: float(metric.value(sample)))
        pairs = list(combinations(values, 2))
        possible = len(pairs)
        if len(values) > EVERY_PAIR_UP_TO:
            best = list(values)[int(metric.badness(np.array(list(values.values()))).argmin())]
            pairs = [(name, best) for name in values if name != best]
        influences = cache(lambda: self._of_models(metric.influence))
        differences = []
        for a, b in pairs:
            gap, bounds, p_value = values[a] - values[b], NO_BOUNDS, None
            if math.isfinite(gap) and self._mcnemar_applies(metric) and not self.inference.rounds:
                bounds, p_value = self._mcnemar(a, b, gap)
            elif math.isfinite(gap) and self.design.units >= 2:
                drawn = None if draws is None else draws[a] - draws[b]
                bounds, p_value = self._t_test(metric, (a, b), gap, influences()[a] - influences()[b], drawn)
            shown = bounds if self.inference.confidence else NO_BOUNDS._replace(method=bounds.method)
            estimate = self.inference.estimate(gap, shown, metric.undefined, metric.power)
            differences.append(
                Difference(**dict(estimate) | {"p_value": finite(p_value)}, a=a, b=b, metric=metric.name)
            )
        # The best was picked by looking at every pair, so every pair counts in the adjustment.
        adjusted = holm([each.p_value for each in differences] + [1.0] * (possible - len(pairs)))
        for difference, p_value in zip(differences, adjusted, strict=False):
            difference.p_adjusted = p_value
        return differences

    def _mcnemar(self, a: str, b: str, gap: float) -> tuple[Bounds, float]:
        """The exact test, with Bonett and Price's interval."""
        rows = total(self.first)
        split = round(float(self.first.mean(wrong(self.samples[a].rows) != wrong(self.samples[b].rows)) * rows))
        lead = round(abs(gap) * rows)
        fewer = (split - lead) / 2
        p_value = 1.0 if lead <= 1 else min(1.0, 2 * special.betainc(split - fewer, fewer + 1, 0.5))
        centre = gap * rows / (rows + 2)
        reach = critical(self.confidence) * math.sqrt(((split + 2) / (rows + 2) - centre**2) / (rows + 2))
        return Bounds(max(-1.0, min(centre - reach, gap)), min(1.0, max(centre + reach, gap)), "mcnemar_exact"), p_value

    def _t_test(
        self, metric: Metric, pair: tuple[str, str], gap: float, influence: Floats, drawn: Floats | None
    ) -> tuple[Bounds, float]:
        spread, method = self._spread(metric, influence, drawn)
        low, high = metric.limits(self.first.rows.classes)
        deviation, quantile = math.sqrt(spread.variance), critical(self.confidence, spread.df)
        size = max(abs(float(metric.value(self.samples[name]))) for name in pair)
        if not deviation > ROUNDING * size:
            if self._identical(metric, *pair):
                return Bounds(gap, gap, method), 1.0
            # Every row shows the same gap, so only rows that the sample missed could change it.
            lower, upper, _ = unseen_bounds(metric, size, self.first, self.design, self.confidence)
            deviation = max(upper - size, size - lower) / quantile
        if isinstance(metric, CountMetric) and metric.trials is not None:
            # A rate of a few rows can be 0 or 1 by luck, so each model gets half a row of doubt.
            trials = np.array([metric.trials(counts(self.samples[name])) for name in pair])
            deviation = math.sqrt(deviation**2 + np.sum((self.design.unequal_weights / trials) ** 2) / 2)
        reach = quantile * deviation
        bounds = Bounds(max(gap - reach, low - high), min(gap + reach, high - low), method)
        return bounds, two_sided(gap / deviation, spread.df)

    def _spread(self, metric: Metric, influence: Floats, drawn: Floats | None) -> tuple[Spread, str]:
        if isinstance(metric, RankMetric):
            spread = class_corrected(influence, self.first, self.design, self._class_units)
            sizes = self._class_units[self._class_units > 0].tolist()
            if small_minority(sizes):
                spread = replace(spread, df=max(1.0, min(spread.df, min(sizes) - 1)))
            elif metric.delong and drawn is None and self.design.plain:
                spread = replace(spread, df=math.inf)
            if metric.delong and drawn is None:
                return spread, "delong" if self.design.plain else "delong_t"
        else:
            spread = self.design.spread(influence)
        if drawn is None or len(defined := drawn[np.isfinite(drawn)]) < 2:
            return spread, "paired_influence"
        variance = defined.var(ddof=1) * (1 + 1 / max(self.design.effective - 1, 1))
        # A figure that resamples often leave undefined rests on a row or two.
        df = min(spread.df, len(drawn) / max(len(drawn) - len(defined), 1e-9))
        return Spread(variance, spread.skew, df), "paired_bootstrap"

    def _identical(self, metric: Metric, a: str, b: str) -> bool:
        field = "predicted" if metric.needs == "predictions" else "scores"
        return np.array_equal(*(getattr(self.samples[name].rows, field) for name in (a, b)))

    @kept
    def _class_units(self) -> Floats:
        return class_units(self.first, self.design)
