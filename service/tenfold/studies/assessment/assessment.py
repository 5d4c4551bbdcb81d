"""Estimates of every metric for every candidate."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np

from tenfold.arrays import Floats, Ints
from tenfold.evaluation.rows import in_range
from tenfold.fitting import Engine
from tenfold.inference.accumulator import Statistic
from tenfold.inference.estimates import Inference
from tenfold.inference.models import Models
from tenfold.inference.one_split import OneSplit
from tenfold.inference.resampled import Resampled
from tenfold.metrics import METRICS, Metric, Predictions, Scorer
from tenfold.metrics.predictions import OUTPUTS
from tenfold.resampling import Bootstrap, Resampling
from tenfold.schemas import Difference, Estimate, Request, finite
from tenfold.studies.assessment.bootstrap import BootstrapFigures, estimators
from tenfold.studies.assessment.design import Collected, ResamplingDesign
from tenfold.studies.parts import Batch
from tenfold.studies.study import Part


@dataclass(frozen=True)
class Assessment:
    design: ResamplingDesign
    collected: Collected

    @classmethod
    def of(cls, design: ResamplingDesign, batches: Sequence[Batch], parts: Iterable[Part]) -> Self:
        collected = design.collect(batches, parts, 1 + max(max(batch.which) for batch in batches))
        # Never a figure from only the splits that worked.
        collected.accumulator.sums[:, :, list(collected.diagnostics.failures)] = np.nan
        return cls(design, collected)

    @property
    def failures(self) -> dict[int, str]:
        return self.collected.diagnostics.failures

    @cached_property
    def resampled(self) -> Resampled:
        design, tested = self.design, self.design.blocks.tested
        truth = Scorer(
            design.data, Predictions(tested, np.array([0, len(tested)]), design.data.y[None, tested])
        ).sample(0)
        found = Resampled(
            truth.rows, design.blocks, design.metrics, self.collected.accumulator, self._inference, design.confidence
        )
        if not isinstance(design.resampling, Bootstrap):
            return found
        shown = design.resampling.estimator, "e632plus"
        return replace(
            found, corrected={metric: [_estimators(found, metric)[name] for name in shown] for metric in design.metrics}
        )

    @cached_property
    def models(self) -> Models:
        """A holdout tests fixed models, so it is judged exactly as if its predictions had been sent."""
        design, data, everyone = self.design, self.design.data, range(self.collected.candidates)
        if not design.is_holdout:
            return self.resampled
        predictions = replace(self.collected.predictions(everyone), failures=self.failures)
        scorer, unit = Scorer(data, predictions), 1.0
        rows = [scorer.sample(index).rows for index in everyone]
        if data.classes is None:
            (truth, *columns), unit = in_range([rows[0].truth, *(each.predicted for each in rows)])
            rows = [replace(each, truth=truth, predicted=own) for each, own in zip(rows, columns, strict=True)]
        sampling = design.sampling(predictions.rows)
        usable = {metric: [self._lacks(metric, index) is None for index in everyone] for metric in design.metrics}
        return OneSplit(rows, sampling, design.metrics, replace(self._inference, unit=unit), design.confidence, usable)

    def values(self, name: str) -> Floats:
        """Each candidate's value; NaN where it failed or the metric is undefined."""
        return self.resampled.values(METRICS[name])

    def ranked(self, name: str) -> Ints:
        """The candidates that have a value, the best first. A tie goes to the first."""
        values = self.values(name)
        order = np.argsort(METRICS[name].badness(values), kind="stable")
        return order[np.isfinite(values[order])]

    def of_metric(self, name: str) -> list[Estimate]:
        return self._estimates[name]

    def estimates(self) -> list[dict[str, Estimate]]:
        """For each candidate, each metric with its interval."""
        return _by_candidate(self._estimates)

    def differences(self, names: Sequence[str]) -> list[Difference]:
        return [
            difference
            for metric in self.design.metrics
            for difference in self.models.differences(metric, names, partial(self._reason, metric.name))
        ]

    def training(self) -> list[dict[str, float | None]]:
        """For each candidate, each metric on the rows that one of its models was fitted on."""
        columns = {metric.name: self.resampled.statistic(Statistic.TRAIN, metric) for metric in self.design.metrics}
        return _by_candidate(_finite(columns))

    def bootstrap(self) -> list[dict[str, BootstrapFigures] | None]:
        if not self.design.is_bootstrap:
            return [None] * self.collected.candidates
        columns = {
            metric.name: [
                BootstrapFigures(**own) for own in _by_candidate(_finite(_estimators(self.resampled, metric)))
            ]
            for metric in self.design.metrics
        }
        return [*_by_candidate(columns)]

    @cached_property
    def _estimates(self) -> dict[str, list[Estimate]]:
        found = {metric.name: self.models.estimates(metric) for metric in self.design.metrics}
        for metric in self.design.metrics:
            for index, estimate in enumerate(found[metric.name]):
                if estimate.value is None:
                    estimate.reason = self._lacks(metric, index) or self._untrained(metric, index) or estimate.reason
        return found

    def _reason(self, name: str, index: int) -> str:
        return self._estimates[name][index].reason or ""

    def _lacks(self, metric: Metric, index: int) -> str | None:
        if index in self.failures:
            return f"A fit failed: {self.failures[index]}"
        if self.collected.outputs[index] < OUTPUTS.index(metric.needs):
            return f"The learner gives no {metric.needs}."
        return None

    def _untrained(self, metric: Metric, index: int) -> str | None:
        if self.design.is_bootstrap and np.isfinite(self.resampled.tested(metric)[index]):
            return f"The estimator needs the metric on the training rows, where it is undefined. {metric.undefined}"
        return None

    @property
    def _inference(self) -> Inference:
        return Inference(self.design.confidence if self.design.intervals else None)


def _estimators(models: Resampled, metric: Metric) -> dict[str, Floats]:
    apparent, chance, optimism = (
        models.statistic(each, metric) for each in (Statistic.TRAIN, Statistic.NO_INFORMATION, Statistic.OPTIMISM)
    )
    return estimators(metric, apparent, models.tested(metric), chance, optimism)


def _finite(columns: Mapping[str, Floats]) -> dict[str, list[float | None]]:
    return {name: [*map(finite, values.tolist())] for name, values in columns.items()}


def _by_candidate(columns: Mapping[str, list[Any]]) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def assess(engine: Engine, resampling: Resampling, metrics: Sequence[str], request: Request) -> Assessment:
    """Fit and score in this process, with the splits that the engine's seed gives."""
    design = ResamplingDesign.of(engine, resampling, metrics, request)
    batches = [Batch(tuple(range(len(engine.candidates))), run, 0) for run in design.runs()]
    return Assessment.of(design, batches, (design.run(engine, batch) for batch in batches))
