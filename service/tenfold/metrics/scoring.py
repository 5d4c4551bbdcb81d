"""Scores a study's predictions for all candidates at once. Undefined values and failed candidates are NaN."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from tenfold.arrays import Floats, Ints
from tenfold.metrics.counts import confusion_matrix
from tenfold.metrics.metric import Metric
from tenfold.metrics.predictions import Predictions
from tenfold.metrics.sample import Options, Rows, Sample, kept
from tenfold.tables.dataset import Dataset


class Scorer:
    """Keeps the sorts and losses that metrics and reweightings share.

    `weights` has one entry for each row of the dataset. Leading axes, such as bootstrap replicates, lead the answer.
    Left out, it is the dataset's own.
    """

    def __init__(self, data: Dataset, predictions: Predictions) -> None:
        self.predictions = predictions
        values, scores = predictions.values, predictions.scores
        if predictions.failures:
            values = values.copy()
            values[list(predictions.failures)] = 0
        classes = 0 if data.classes is None else len(data.classes)
        options = Options(**{"size": len(data), **data.metric_options})
        self.rows = Rows(data.y[predictions.rows], values, scores, classes, data.positive, options)
        self._weights = data.weights
        self._whole = Sample(self.rows, None if data.weights is None else data.weights[predictions.rows])

    def score(self, metric: Metric, weights: Floats | None = None) -> Floats:
        """For each candidate: pooled, or the mean over the splits that define it, as the metric says."""
        if metric.pooled:
            return self.pooled(metric, weights)
        values = self.by_split(metric, weights)
        defined = ~np.isnan(values)
        with np.errstate(all="ignore"):
            return np.where(defined, values, 0).sum(axis=-1) / defined.sum(axis=-1)

    @np.errstate(all="ignore")
    def pooled(self, metric: Metric, weights: Floats | None = None) -> Floats:
        """For each candidate, over all of its predictions as one sample."""
        sample = self._whole if weights is None else Sample(self.rows, weights[..., None, self.predictions.rows])
        return self._masked(metric, metric.value(sample), axis=-1)

    @np.errstate(all="ignore")
    def by_split(self, metric: Metric, weights: Floats | None = None) -> Floats:
        """Candidates by splits."""
        lead = () if weights is None else weights.shape[:-1]
        values = np.full((*lead, len(self.rows.predicted), len(self.predictions.bounds) - 1), np.nan)
        for splits, _, sample in self._splits(weights):
            values[..., splits] = metric.value(sample)
        return self._masked(metric, values, axis=-2)

    @np.errstate(all="ignore")
    def losses(self, metric: Metric) -> Floats | None:
        """Candidates by predictions, for a metric that follows from a mean loss."""
        return None if metric.loss is None else self._masked(metric, metric.loss(self.rows), axis=-2)

    @np.errstate(all="ignore")
    def from_loss(self, metric: Metric, mean_loss: Floats) -> Floats:
        """The metric at these mean losses."""
        return metric.from_loss(mean_loss, self._whole)

    @np.errstate(all="ignore")
    def influence(self, metric: Metric, pooled: bool = False) -> Floats:
        """Candidates by predictions: the sampling error of `score`, or of `pooled`, is close to their mean."""
        values = metric.influence(self._whole) if pooled or metric.pooled else self.influence_by_split(metric)
        if (weights := self._whole.weights) is not None:
            values = values * (weights / weights.mean())
        return self._masked(metric, np.where(np.isfinite(values), values, 0), axis=-2)

    @np.errstate(all="ignore")
    def influence_by_split(self, metric: Metric, weights: Floats | None = None) -> Floats:
        """Candidates by predictions: their influence within their own split, or 0 where it lacks the metric."""
        values = np.zeros(self.rows.predicted.shape)
        for _, places, sample in self._splits(weights):
            values[:, places] = metric.influence(sample)
        return np.where(np.isfinite(values), values, 0)

    @np.errstate(all="ignore")
    def no_information(self, metric: Metric) -> Floats:
        """For each candidate, the metric if its predictions were unrelated to the truth."""
        chance = np.broadcast_to(metric.chance(self._whole), len(self.rows.predicted))
        return self._masked(metric, chance, axis=-1)

    def confusion_matrix(self, candidate: int) -> list[list[int]] | list[list[float]]:
        """True classes by predicted classes, over all of a candidate's predictions."""
        cells = confusion_matrix(self.sample(candidate))
        return (cells if (cells % 1).any() else cells.astype(np.int64)).tolist()

    def sample(self, candidate: int) -> Sample:
        """All predictions of one candidate."""
        scores = None if self.rows.scores is None else self.rows.scores[candidate]
        return Sample(replace(self.rows, predicted=self.rows.predicted[candidate], scores=scores), self._whole.weights)

    @kept
    def _by_size(self) -> list[tuple[Ints, Ints, Sample]]:
        """Splits of one size stack into one array, so thousands of them cost a few calls."""
        starts, sizes = self.predictions.bounds[:-1], np.diff(self.predictions.bounds)
        stacks = []
        for size in np.unique(sizes[sizes > 0]):
            splits = np.flatnonzero(sizes == size)
            places = starts[splits, None] + np.arange(size)
            stacks.append((splits, places, Sample(self.rows.take(places))))
        return stacks

    def _splits(self, weights: Floats | None) -> Iterator[tuple[Ints, Ints, Sample]]:
        weights = self._weights if weights is None else weights
        for splits, places, sample in self._by_size:
            if weights is not None:
                sample = Sample(sample.rows, weights[..., None, self.predictions.rows[places]])
            yield splits, places, sample

    def _masked(self, metric: Metric, values: Any, axis: int) -> Floats:
        """NaN for what is infinite, and for candidates that failed or lack what the metric needs."""
        usable = self.predictions.gives(metric.needs)
        usable[list(self.predictions.failures)] = False
        return np.where(np.isfinite(values) & (usable if axis == -1 else usable[:, None]), values, np.nan)
