"""Metrics of how scores rank the rows. With many classes, each is the mean over one class against the rest."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tenfold.arrays import Floats
from tenfold.metrics.areas import (
    partial_area,
    partial_slopes,
    precision_area,
    precision_excess,
    precision_slopes,
    roc_area,
    roc_slopes,
)
from tenfold.metrics.compiled import side_by_side
from tenfold.metrics.metric import Metric, register
from tenfold.metrics.ranking import Ranking, places, ranked_classes, rankings
from tenfold.metrics.sample import Options, Sample, bincount, look_up, once, total, wide

Area = Callable[[Ranking, Options], Floats]


@dataclass(frozen=True, kw_only=True, eq=False)
class RankMetric(Metric):
    areas: Callable[[Sample], Floats]
    """The area of each ranked class, along the last axis."""
    slopes: Area
    """The area's derivative by each of the Ranking's weights."""
    excess: Callable[[Ranking], float] | None = None
    """Its upward bias on a small class. Unlike their noise, that does not average out over many of them."""
    delong: bool = False
    """Whether it is a share of rightly ordered pairs, whose variance DeLong gave."""
    against_the_rest: bool = True
    """Whether, with many classes, it is the mean of their areas."""


@once
def class_weights(sample: Sample) -> Floats:
    return bincount(sample.rows.truth, sample.weights, sample.rows.classes)


def _mean_over_classes(sample: Sample, values: Floats) -> Floats:
    """The mean along the last axis, over the ranked classes that occur."""
    if sample.rows.classes == 2:
        return values[..., 0]
    present = class_weights(sample) > 0
    return np.divide(np.where(present, values, 0).sum(axis=-1), present.sum(axis=-1))


def _mean_slopes(slopes: Area, sample: Sample) -> Floats:
    """The derivative of that mean by each row's weight."""
    classes = sample.rows.classes
    if classes == 2:
        return row_slopes(slopes, sample, 0)
    present = class_weights(sample) > 0
    places(sample.rows)  # Both threads need these, and would each make them.
    rankings(sample)

    def summed(labels: range) -> Any:
        return sum(np.where(present[..., label, None], row_slopes(slopes, sample, label), 0) for label in labels)

    halves = side_by_side(summed, [range(start, classes, 2) for start in (0, 1)], len(sample.rows) * min(classes, 5))
    return np.divide(sum(halves), wide(present.sum(axis=-1)))


def row_slopes(slopes: Area, sample: Sample, index: int) -> Floats:
    """The derivative of one ranked class's area by each row's weight."""
    table = slopes(rankings(sample)[index], sample.rows.options)
    return look_up(table.reshape(*table.shape[:-2], -1), places(sample.rows)[index].of_row)


@once
def _balanced(sample: Sample) -> Sample:
    """With every class given the same weight, one-against-the-rest areas average to the one-against-one area."""
    sizes = look_up(class_weights(sample), sample.rows.truth)
    return Sample(sample.rows, np.where(sizes > 0, (1.0 if sample.weights is None else sample.weights) / sizes, 0))


def _balanced_influence(sample: Sample) -> Floats:
    balanced, truth = _balanced(sample), sample.rows.truth
    slopes = _mean_slopes(roc_slopes, balanced)
    centres = bincount(truth, slopes * balanced.weights, sample.rows.classes)  # type: ignore[operator]
    return np.divide((slopes - look_up(centres, truth)) * wide(total(sample)), look_up(class_weights(sample), truth))


def _declare(name: str, description: str, area: Area, slopes: Area, **facts: Any) -> RankMetric:
    @once
    def areas(sample: Sample) -> Floats:
        ranked, rows = rankings(sample), sample.rows
        found = side_by_side(lambda index: area(ranked[index], rows.options), range(len(ranked)), len(rows))
        return np.stack(found, axis=-1)

    def value(sample: Sample) -> Floats:
        return _mean_over_classes(sample, areas(sample))

    def influence(sample: Sample) -> Floats:
        return _mean_slopes(slopes, sample) * wide(total(sample))

    derived: dict[str, Any] = {"value": value, "influence": influence, "chance": lambda sample: 0.5 + 0 * value(sample)}
    return register(
        RankMetric(
            name=name,
            task="classification",
            description=description,
            direction="higher",
            high=1.0,
            needs="scores",
            pooled=False,
            undefined="The truth holds only one class.",
            areas=areas,
            slopes=slopes,
            **(derived | facts),
        )
    )


def _prevalence(sample: Sample) -> Floats:
    shares = class_weights(sample)[..., ranked_classes(sample.rows)] / wide(total(sample))
    return _mean_over_classes(sample, shares)


ROC_AUC = _declare(
    "roc_auc", "The chance that a positive row outscores a negative one.", roc_area, roc_slopes, delong=True
)
_declare(
    "roc_auc_ovo",
    "The mean AUC over pairs of classes (Hand and Till).",
    roc_area,
    roc_slopes,
    delong=True,
    against_the_rest=False,
    value=lambda sample: ROC_AUC.value(sample if sample.rows.classes == 2 else _balanced(sample)),
    influence=lambda sample: ROC_AUC.influence(sample) if sample.rows.classes == 2 else _balanced_influence(sample),
    default=False,
)
_declare(
    "partial_auc",
    "The area under the ROC curve up to `max_fpr`, standardised so that chance is 0.5 (McClish).",
    partial_area,
    partial_slopes,
    needs_positive=True,
    default=False,
)
_declare(
    "average_precision",
    "The area under the PR curve, as a sum of steps.",
    precision_area,
    precision_slopes,
    excess=precision_excess,
    chance=_prevalence,
    needs_positive=True,
)
