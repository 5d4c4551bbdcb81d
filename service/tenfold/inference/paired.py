"""Differences between models on the same rows, with tests that count how their errors go together."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np
from scipy import special

from tenfold.arrays import Floats, Ints
from tenfold.inference.distributions import critical, two_sided
from tenfold.inference.estimates import ONE_UNIT, Inference, cells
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
from tenfold.schemas import Estimate, finite

T = TypeVar("T")

_ROUNDS = 500
_BOOTSTRAP_UP_TO = 1_000
"""Past this many numbers a round, the influence values give the bootstrap's variance without its cost."""


class PairedTests:
    """Models are named by their positions. `metrics` are all that will be tested, since they share their resamples."""

    def __init__(
        self,
        models: Sequence[Rows],
        design: SamplingDesign,
        metrics: Sequence[Metric],
        inference: Inference,
        confidence: float,
    ) -> None:
        self.samples = [Sample(rows, design.weights) for rows in models]
        self.design, self.metrics, self.inference, self.confidence = design, metrics, inference, confidence
        self.first = self.samples[0]
        self._values: dict[Metric, Floats] = {}

    def values(self, metric: Metric) -> Floats:
        if metric not in self._values:
            self._values[metric] = np.array(self._of_models(metric.value), dtype=np.float64)
        return self._values[metric]

    def gaps(self, metric: Metric, firsts: Ints, seconds: Ints) -> list[Estimate]:
        values, draws, found = self.values(metric).tolist(), self._draws.get(metric), []
        exact = self._mcnemar_applies(metric) and not self.inference.rounds
        influence = [] if exact else self._of_models(metric.influence)
        for a, b in zip(firsts.tolist(), seconds.tolist(), strict=True):
            gap, bounds, p_value = values[a] - values[b], NO_BOUNDS, None
            if exact:
                bounds, p_value = self._mcnemar(a, b, gap)
            elif self.design.units >= 2:
                drawn = None if draws is None else draws[:, a] - draws[:, b]
                bounds, p_value = self._t_test(metric, (a, b), gap, influence[a] - influence[b], drawn)
            shown = bounds if self.inference.confidence else NO_BOUNDS._replace(method=bounds.method)
            found.append(self.inference.estimate(gap, shown, metric.undefined, metric.power))
            found[-1].p_value, found[-1].reason = finite(p_value), found[-1].reason if bounds.method else ONE_UNIT
        return found

    def _mcnemar_applies(self, metric: Metric) -> bool:
        return metric.loss is zero_one and self.design.plain

    def _resamples(self, metric: Metric) -> bool:
        """A mean loss has the paired t-test, and the AUC DeLong's."""
        classic = metric.loss is not None or (isinstance(metric, RankMetric) and metric.delong)
        return bool(self.inference.rounds) or (not classic and cells(self.first.rows) <= _BOOTSTRAP_UP_TO)

    @kept
    def _draws(self) -> dict[Metric, Floats]:
        """Rounds by models, for the metrics that are tested on a paired bootstrap."""
        metrics = [metric for metric in self.metrics if self._resamples(metric)]

        def evaluate(weights: Floats) -> list[Floats]:
            samples = [Sample(sample.rows, weights) for sample in self.samples]
            return [np.stack([metric.value(sample) for sample in samples], axis=-1) for metric in metrics]

        if not metrics:
            return {}
        # Unasked, the resamples ignore the seed, so that the same predictions always get the same p-value.
        rounds, seed = (self.inference.rounds, self.inference.seed) if self.inference.rounds else (_ROUNDS, 0)
        drawn = replicate(evaluate, self.design, rounds, seed, cells(self.first.rows) * len(self.samples))
        return dict(zip(metrics, drawn, strict=True))

    def _of_models(self, figure: Callable[[Sample], T]) -> list[T]:
        return side_by_side(figure, self.samples, self.design.rows)

    def _mcnemar(self, a: int, b: int, gap: float) -> tuple[Bounds, float]:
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
        self, metric: Metric, pair: tuple[int, int], gap: float, influence: Floats, drawn: Floats | None
    ) -> tuple[Bounds, float]:
        spread, method = self._spread(metric, influence, drawn)
        low, high = metric.limits(self.first.rows.classes)
        deviation, quantile = math.sqrt(spread.variance), critical(self.confidence, spread.df)
        size = max(abs(self.values(metric)[model]) for model in pair)
        if not deviation > ROUNDING * size:
            if self._identical(metric, *pair):
                return Bounds(gap, gap, method), 1.0
            # Every row shows the same gap, so only rows that the sample missed could change it.
            lower, upper, _ = unseen_bounds(metric, size, self.first, self.design, self.confidence)
            deviation = max(upper - size, size - lower) / quantile
        if isinstance(metric, CountMetric) and metric.trials is not None:
            # A rate of a few rows can be 0 or 1 by luck, so each model gets half a row of doubt.
            trials = np.array([metric.trials(counts(self.samples[model])) for model in pair])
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

    def _identical(self, metric: Metric, a: int, b: int) -> bool:
        field = "predicted" if metric.needs == "predictions" else "scores"
        return np.array_equal(*(getattr(self.samples[model].rows, field) for model in (a, b)))

    @kept
    def _class_units(self) -> Floats:
        return class_units(self.first, self.design)
