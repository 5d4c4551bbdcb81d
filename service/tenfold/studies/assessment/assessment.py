"""Estimates of every metric for every candidate."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tenfold.fitting import Engine
from tenfold.metrics import Scorer
from tenfold.resampling import Resampling
from tenfold.schemas import Estimate, Request, finite
from tenfold.studies.assessment.accumulator import Statistic
from tenfold.studies.assessment.bootstrap import BootstrapFigures
from tenfold.studies.assessment.design import Collected, ResamplingDesign
from tenfold.studies.assessment.estimate import MetricEstimate, constant_predictions
from tenfold.studies.parts import Batch
from tenfold.studies.study import Part

ONE_BLOCK = "An interval needs two or more independent test rows, groups or times."
NO_SPREAD = "Every test row has the same loss, which says nothing of how large an unseen one could be."


@dataclass(frozen=True)
class Assessment:
    design: ResamplingDesign
    collected: Collected
    readings: dict[str, MetricEstimate]

    @classmethod
    def of(
        cls, design: ResamplingDesign, batches: Sequence[Batch], parts: Iterable[Part], *, picked: bool = False
    ) -> Self:
        """`picked` says that the predictions are those of a pick among several candidates."""
        collected = design.collect(batches, parts, 1 + max(max(batch.which) for batch in batches))
        figures, constant = collected.accumulator.means(), Scorer(design.data, constant_predictions(design))
        figures[:, :, list(collected.diagnostics.failures)] = np.nan  # Never a figure from only the splits that worked.
        picking = np.isin(np.arange(collected.candidates), list(collected.picks)) | picked
        readings = {
            metric.name: MetricEstimate(design, metric, figures[:, place], influence, constant, picking)
            for place, (metric, influence) in enumerate(
                zip(design.metrics, collected.accumulator.influence, strict=True)
            )
        }
        return cls(design, collected, readings)

    @property
    def failures(self) -> dict[int, str]:
        return self.collected.diagnostics.failures

    def estimates(self) -> list[dict[str, Estimate]]:
        """For each candidate, each metric with its interval."""
        return self._by_candidate({name: self.of_metric(name) for name in self.readings})

    def training(self) -> list[dict[str, float | None]]:
        """For each candidate, each metric on the rows that one of its models was fitted on."""
        return self._by_candidate(
            {name: [*map(finite, each.training.tolist())] for name, each in self.readings.items()}
        )

    def bootstrap(self) -> list[dict[str, BootstrapFigures] | None]:
        if not self.design.is_bootstrap:
            return [None] * self.collected.candidates
        columns = {}
        for name, reading in self.readings.items():
            figures = {field: [*map(finite, values.tolist())] for field, values in reading.bootstrap.items()}
            columns[name] = [BootstrapFigures(**fields) for fields in self._by_candidate(figures)]
        return [*self._by_candidate(columns)]

    def of_metric(self, name: str) -> list[Estimate]:
        reading = self.readings[name]
        lowers, uppers, method = reading.bounds()
        rows = np.column_stack([reading.values, lowers, uppers]).tolist()
        return [self._estimate(reading, index, row, method) for index, row in enumerate(rows)]

    def of_candidate(self, reading: MetricEstimate, index: int, value: float) -> Estimate:
        """A candidate's estimate moved to `value`, with its interval stretched that far."""
        lowers, uppers, method = reading.bounds(value)
        return self._estimate(reading, index, [value, lowers[index], uppers[index]], method)

    def _estimate(self, reading: MetricEstimate, index: int, figures: list[float], method: str) -> Estimate:
        value, lower, upper = map(finite, figures)
        if value is None:
            return Estimate.undefined(self.why_undefined(reading, index))
        if not self.design.intervals:
            return Estimate(value=value)
        if len(self.design.blocks) < 2 or lower == upper:
            return Estimate(value=value, reason=ONE_BLOCK if len(self.design.blocks) < 2 else NO_SPREAD)
        if lower is None or upper is None:
            return Estimate(value=value, reason=f"The test rows give no bounds. {reading.metric.undefined}")
        return Estimate(value=value, lower=lower, upper=upper, method=method)

    def why_undefined(self, reading: MetricEstimate, index: int) -> str:
        metric = reading.metric
        if index in self.failures:
            return f"A fit failed: {self.failures[index]}"
        if metric.needs != "predictions" and np.isnan(reading.figures[Statistic.CHANCE, index]):
            return f"The learner gives no {metric.needs}."
        if np.isfinite(reading.tested[index]):
            return f"The estimator needs the metric on the training rows, where it is undefined. {metric.undefined}"
        if np.isfinite(reading.figures[Statistic.POOLED, index]):
            return (
                f"It is averaged over the test folds, and no fold defines it. In each: {metric.undefined} "
                "Pooling the folds would bias it, so use fewer, larger folds."
            )
        return metric.undefined

    @staticmethod
    def _by_candidate(columns: dict[str, list[Any]]) -> list[dict[str, Any]]:
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def assess(engine: Engine, resampling: Resampling, metrics: Sequence[str], request: Request) -> Assessment:
    """Fit and score in this process, with the splits that the engine's seed gives."""
    design = ResamplingDesign.of(engine, resampling, metrics, request)
    batches = [Batch(tuple(range(len(engine.candidates))), run, 0) for run in design.runs()]
    return Assessment.of(design, batches, (design.run(engine, batch) for batch in batches))
