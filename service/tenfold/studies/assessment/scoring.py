"""Predictions into a tally."""

from collections.abc import Sequence

import numpy as np

from tenfold.metrics import Metric, Predictions, Scorer
from tenfold.metrics.counts import counts
from tenfold.metrics.label_metrics import CountMetric
from tenfold.metrics.sample import Sample, total
from tenfold.studies.assessment.accumulator import Accumulator, Statistic
from tenfold.studies.assessment.blocks import Blocks
from tenfold.tables.dataset import Dataset


@np.errstate(all="ignore")
def measure_test(scorer: Scorer, metrics: Sequence[Metric], blocks: Blocks, *, by_split: bool) -> Accumulator:
    """One round of test predictions. `by_split` makes each split a round of its own, as in the bootstrap."""
    rows, sample = scorer.predictions.rows, Sample(scorer.rows)
    accumulator = Accumulator.blank(len(metrics), len(scorer.predictions.values), len(blocks))
    weights = None if blocks.weights is None else blocks.weights[rows]
    for place, metric in enumerate(metrics):
        if metric.loss is not None:
            weighted = sample if weights is None else Sample(scorer.rows, weights)
            accumulator.weights[Statistic.TEST, place] = total(weighted)
            accumulator.sums[Statistic.TEST, place] = weighted.mean(metric.loss(scorer.rows)) * total(weighted)
            accumulator.sums[Statistic.TEST, place, ~scorer.predictions.gives(metric.needs)] = np.nan
        elif by_split or not metric.pooled:
            accumulator.add_splits(Statistic.TEST, place, scorer.by_split(metric))
        else:
            accumulator.add(Statistic.TEST, place, scorer.pooled(metric), len(rows))
        if not metric.pooled:
            accumulator.add(Statistic.POOLED, place, scorer.pooled(metric), len(rows))
        if metric.task == "classification" or not metric.pooled:
            accumulator.add(Statistic.CHANCE, place, scorer.no_information(metric), len(rows))
        if isinstance(metric, CountMetric) and metric.trials and metric.loss is None:
            accumulator.add(Statistic.TRIALS, place, metric.trials(counts(sample)) / len(rows), len(rows))
        # Pooled even for fold-averaged metrics: a fold's only positive has no influence within that fold.
        influence = metric.influence(sample)
        sums = blocks.sums(rows, influence if weights is None else influence * weights)
        accumulator.influence[place] = np.where(np.isfinite(sums), sums, 0)
    return accumulator


def measure_training(
    accumulator: Accumulator, scorer: Scorer, metrics: Sequence[Metric], *, no_information: bool = False
) -> None:
    for place, metric in enumerate(metrics):
        accumulator.add(Statistic.TRAIN, place, scorer.pooled(metric))
        if no_information:
            accumulator.add(Statistic.NO_INFORMATION, place, scorer.no_information(metric))


def measure_optimism(
    accumulator: Accumulator, data: Dataset, test: Predictions, train: Predictions, metrics: Sequence[Metric]
) -> None:
    """Each bootstrap model's figure on the original rows, less that on its own sample."""
    both, splits = Predictions.concatenate([test, train]), np.concatenate([test.splits, train.splits])
    _, places = np.unique(splits * len(data) + both.rows, return_index=True)
    original = Scorer(data, both.take(places, np.cumsum([0, *np.bincount(splits[places])])))
    own = Scorer(data, train)
    for place, metric in enumerate(metrics):
        accumulator.add_splits(Statistic.OPTIMISM, place, original.by_split(metric) - own.by_split(metric))
