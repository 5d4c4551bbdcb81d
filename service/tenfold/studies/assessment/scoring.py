"""The figures on training rows, which the bootstrap's estimators need."""

from collections.abc import Sequence

import numpy as np

from tenfold.inference.accumulator import Accumulator, Statistic
from tenfold.metrics import Metric, Predictions, Scorer
from tenfold.tables.dataset import Dataset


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
