"""Running sums of resampled predictions. Their size does not depend on the number of splits or rows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Self

import numpy as np

from tenfold.arrays import Floats, Ints
from tenfold.inference.blocks import Blocks
from tenfold.metrics import Metric, Scorer
from tenfold.metrics.counts import counts
from tenfold.metrics.label_metrics import CountMetric
from tenfold.metrics.sample import Sample, total


class Statistic(IntEnum):
    TEST = 0
    """The metric on the test rows; for a metric of a mean loss, that mean."""
    POOLED = 1
    """A fold-averaged metric on the pooled test rows."""
    TRIALS = 2
    """For a rate, the share of the predictions that it is a rate of. See `_trials` for other metrics of counts."""
    TRAIN = 3
    NO_INFORMATION = 4
    """That of the bootstrap's fit on all rows."""
    OPTIMISM = 5
    COMMONEST = 6
    """The share of the predictions that name their commonest class."""
    CHANCE = 7
    """The no-information value of the test predictions, for metrics of classes or ranks."""


@dataclass(frozen=True)
class Accumulator:
    sums: Floats
    """Statistics by metrics by models."""
    weights: Floats
    influence: Floats
    """3 by metrics by models by blocks: the sums of the influence values, then the two parts of their `Contrast`."""

    @classmethod
    def blank(cls, metrics: int, models: int, blocks: int) -> Self:
        shape = len(Statistic), metrics, models
        return cls(np.zeros(shape), np.zeros(shape), np.zeros((3, metrics, models, blocks)))

    @classmethod
    @np.errstate(all="ignore")
    def of_round(cls, scorer: Scorer, metrics: Sequence[Metric], blocks: Blocks, rounds: int | Ints) -> Self:
        """The test predictions of one round. Or `rounds` gives one for each split, as in the bootstrap."""
        predictions, contrast = scorer.predictions, blocks.contrast
        rows, by_split = predictions.rows, not isinstance(rounds, int)
        sample = _weighted(scorer, blocks.weights)
        own = cls.blank(len(metrics), len(predictions.values), len(blocks))
        turns: Any = contrast.of_round[rounds]
        turns = np.repeat(turns, np.diff(predictions.bounds)) if by_split else turns
        turns = turns if contrast.of_row is None else turns + contrast.of_row[rows]
        for place, metric in enumerate(metrics):
            of_splits = None
            if metric.loss is not None:
                counted = sample if blocks.counted is blocks.weights else _weighted(scorer, blocks.counted)
                own.weights[Statistic.TEST, place] = total(counted)
                own.sums[Statistic.TEST, place] = counted.mean(metric.loss(scorer.rows)) * total(counted)
                own.sums[Statistic.TEST, place, ~predictions.gives(metric.needs)] = np.nan
            elif by_split or not metric.pooled:
                own.add_splits(Statistic.TEST, place, of_splits := scorer.by_split(metric, blocks.weights))
            else:
                own.add(Statistic.TEST, place, scorer.pooled(metric, blocks.weights), len(rows))
            if not metric.pooled and not by_split:
                own.add(Statistic.POOLED, place, scorer.pooled(metric, blocks.weights), len(rows))
            # Only a rate's trials add up alike however a bootstrap's splits are cut into batches.
            if isinstance(metric, CountMetric) and metric.loss is None and (metric.trials or not by_split):
                own.add(Statistic.TRIALS, place, _trials(metric, sample) / total(sample), len(rows))
            if (isinstance(metric, CountMetric) or not metric.pooled) and not by_split:
                own.add(Statistic.CHANCE, place, metric.chance(sample), len(rows))
            if isinstance(metric, CountMetric) and metric.needs_positive:
                own.add(Statistic.COMMONEST, place, counts(sample).predicted.max(axis=-1) / total(sample), len(rows))
            # Pooled over a round even for a fold-averaged metric, since a fold's only positive has no influence in it.
            influence = scorer.influence_by_split(metric, blocks.weights) if by_split else metric.influence(sample)
            sums = blocks.sums(rows, influence)
            if of_splits is not None and blocks.whole_splits:
                sums[:, blocks.of_row[rows[predictions.bounds[:-1]]]] = (
                    _deviations(of_splits) * blocks.total / blocks.repeats
                )
            own.influence[0, place] = sums
            for part, turn in ((1, turns.real), (2, turns.imag)) if contrast.norm else ():
                own.influence[part, place] = blocks.sums(rows, influence * turn) if turn.ndim else sums * turn
        return own

    @np.errstate(all="ignore")
    def add_trained(self, scorer: Scorer, metrics: Sequence[Metric], blocks: Blocks) -> None:
        """The predictions of the rows named in `Blocks.also_trained`."""
        sample, rows = _weighted(scorer, blocks.weights), scorer.predictions.rows
        for place, metric in enumerate(metrics):
            self.influence[1, place] -= blocks.sums(rows, metric.influence(sample) * (blocks.shares[rows] > 0))

    def add(self, statistic: Statistic, metric: int, values: Floats, weight: Any = 1.0) -> None:
        """Count values towards a statistic's mean, for the models whose value is defined."""
        defined = np.isfinite(values)
        self.sums[statistic, metric] += np.where(defined, values, 0) * weight
        self.weights[statistic, metric] += defined * weight

    def add_splits(self, statistic: Statistic, metric: int, values: Floats) -> None:
        """The same for models by splits."""
        defined = np.isfinite(values)
        self.sums[statistic, metric] += np.where(defined, values, 0).sum(axis=1)
        self.weights[statistic, metric] += defined.sum(axis=1)

    def merge(self, other: "Accumulator", which: Ints, metrics: Sequence[int] | None = None) -> None:
        """Add the sums of the models `which`, for all metrics or for those at these places."""
        places = np.arange(self.sums.shape[1]) if metrics is None else np.array(metrics)
        self.sums[:, places[:, None], which] += other.sums
        self.weights[:, places[:, None], which] += other.weights
        self.influence[: len(other.influence), places[:, None], which] += other.influence

    @np.errstate(all="ignore")
    def means(self) -> Floats:
        return self.sums / self.weights

    def pack(self) -> dict[str, Any]:
        """As arrays, without the last parts of `influence` where they are empty."""
        used = next((part + 1 for part in (2, 1, 0) if self.influence[part].any()), 0)
        return {"sums": self.sums, "weights": self.weights, "influence": self.influence[:used]}

    @classmethod
    def unpack(cls, part: Mapping[str, Any]) -> Self:
        return cls(part["sums"], part["weights"], part["influence"])


def _weighted(scorer: Scorer, weights: Floats | None) -> Sample:
    return Sample(scorer.rows, None if weights is None else weights[scorer.predictions.rows])


def _trials(metric: CountMetric, sample: Sample) -> Any:
    """The rows of a rate, or of one that a changed prediction moves as far. NaN for a mean over many classes.

    The F1 of a model that hardly ever predicts the positive class gains four times what its balanced accuracy does.
    """
    if metric.trials:
        return metric.trials(counts(sample))
    if sample.rows.classes > 2 or math.isinf(metric.high):
        return np.nan
    table = metric.gradient(sample)
    return 1 / np.abs(table[..., 0, :] - table[..., 1, :] - table[..., 2, ::-1]).max(axis=-1)


def _deviations(of_splits: Floats) -> Floats:
    """Each split's part in the error of the mean over the splits that have a value."""
    defined = np.isfinite(of_splits)
    count = defined.sum(axis=1, keepdims=True)
    mean = np.where(defined, of_splits, 0).sum(axis=1, keepdims=True) / count
    return np.where(defined, (of_splits - mean) / count, 0)
