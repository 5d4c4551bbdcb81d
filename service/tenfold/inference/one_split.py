"""Estimates and paired tests of fixed models on one set of rows: predictions that were sent, or a study's holdout."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from tenfold.arrays import Floats, Ints
from tenfold.inference.estimates import Evaluation, Inference, merged
from tenfold.inference.models import Models
from tenfold.inference.paired import PairedTests
from tenfold.inference.sampling import SamplingDesign
from tenfold.metrics.counts import counts
from tenfold.metrics.label_metrics import CountMetric
from tenfold.metrics.metric import Metric
from tenfold.metrics.sample import Rows, Sample, kept
from tenfold.schemas import Estimate


class OneSplit(Models):
    def __init__(
        self,
        models: Sequence[Rows],
        design: SamplingDesign,
        metrics: Sequence[Metric],
        inference: Inference,
        confidence: float,
        usable: Mapping[Metric, Sequence[bool]] | None = None,
    ) -> None:
        """`usable` marks the models that each metric applies to, where that is not all of them."""
        self.models, self.design, self.metrics = models, design, metrics
        self.inference, self.confidence, self.usable = inference, confidence, usable or {}

    @np.errstate(all="ignore")
    def values(self, metric: Metric) -> Floats:
        return np.where(self.usable.get(metric, True), self._tests(metric).values(metric), np.nan)

    @np.errstate(all="ignore")
    def estimates(self, metric: Metric) -> list[Estimate]:
        return [
            evaluation.estimates([metric])[metric.name] if usable else Estimate.undefined(metric.undefined)
            for evaluation, usable in zip(
                self._evaluations, self.usable.get(metric) or [True] * len(self.models), strict=True
            )
        ]

    @np.errstate(all="ignore")
    def gaps(self, metric: Metric, a: Ints, b: Ints) -> list[Estimate]:
        return self._tests(metric).gaps(metric, a, b)

    @np.errstate(all="ignore")
    def steps(self, metric: Metric, which: Sequence[int]) -> tuple[float, float]:
        """The most that one row or group moves a model's figure down and up, or the gap between two models."""
        if np.isnan(self.values(metric)[list(which)]).any():
            return 0.0, 0.0
        tests = self._tests(metric)
        design, (first, *other) = tests.design, (tests.samples[model] for model in which)
        parts = metric.influence(first) - sum(map(metric.influence, other))
        parts = parts if design.plain else design.by_unit(parts)
        steps = np.array([-parts.min(initial=0), parts.max(initial=0)]) / design.total
        if isinstance(metric, CountMetric) and metric.trials and not other:  # A rate moves by whole rows, as for Yates.
            steps = np.maximum(steps, 1 / metric.trials(counts(first)))
        down, up = np.nan_to_num(steps * np.float64(self.inference.unit) ** metric.power, posinf=0, neginf=0).tolist()
        return down, up

    def tested_rows(self) -> Sample:
        return Sample(self.models[0], self.design.weights)

    @np.errstate(all="ignore")
    def baseline_gaps(self, metric: Metric, which: Ints, constant: Sample) -> list[Estimate]:
        models = [*(self.models[index] for index in which), constant.rows]
        inference = replace(self.inference, confidence=self.confidence, rounds=None)
        both = OneSplit(models, self.design, [metric], inference, self.confidence)
        if np.isnan(both.values(metric)[-1]):  # A correlation, which is its own gap to a constant's.
            return both.estimates(metric)[:-1]
        return both.gaps(metric, np.arange(len(which)), np.full(len(which), len(which)))

    def _tests(self, metric: Metric) -> PairedTests:
        return self._of_cells if metric.needs == "predictions" else self._of_rows

    @kept
    def _of_cells(self) -> PairedTests:
        metrics = [metric for metric in self.metrics if metric.needs == "predictions"]
        return PairedTests(*merged(self.models, self.design), metrics, self.inference, self.confidence)

    @kept
    def _of_rows(self) -> PairedTests:
        metrics = [metric for metric in self.metrics if metric.needs != "predictions"]
        return PairedTests(self.models, self.design, metrics, self.inference, self.confidence)

    @kept
    def _evaluations(self) -> list[Evaluation]:
        return [Evaluation(rows, self.design, self.inference) for rows in self.models]
