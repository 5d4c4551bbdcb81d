"""Pearson's, Spearman's and Kendall's correlations between truth and prediction."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tenfold.arrays import Floats, midpoints
from tenfold.metrics.compiled import side_by_side
from tenfold.metrics.concordance import twice_net_before
from tenfold.metrics.error_metrics import centred
from tenfold.metrics.metric import Metric, register
from tenfold.metrics.ordering import Steps, steps
from tenfold.metrics.sample import Rows, Sample, bincount, dot, look_up, once, total, wide


@dataclass(frozen=True)
class _Pair:
    """Two centred variables."""

    x: Floats
    y: Floats
    x_variance: Floats
    y_variance: Floats
    correlation: Floats

    @classmethod
    def of(cls, sample: Sample, x: Floats, y: Floats) -> "_Pair":
        weighted_x, weighted_y = (x, y) if sample.weights is None else (x * sample.weights, y * sample.weights)
        xx, yy = dot(weighted_x, x), dot(weighted_y, y)
        correlation = np.clip(dot(weighted_x, y) / np.sqrt(xx * yy), -1, 1)
        return cls(x, y, xx / total(sample), yy / total(sample), correlation)

    def standardised(self) -> tuple[Floats, Floats]:
        return self.x / wide(np.sqrt(self.x_variance)), self.y / wide(np.sqrt(self.y_variance))

    def influence(self) -> Floats:
        x, y = self.standardised()
        return x * y - wide(self.correlation / 2) * (x * x + y * y)


@once
def _values(sample: Sample) -> _Pair:
    return _Pair.of(sample, centred(sample, sample.rows.truth), centred(sample, sample.rows.predicted))


@once
def _steps(rows: Rows) -> list[Steps]:
    return side_by_side(steps, [rows.truth, rows.predicted], len(rows))


def _net_below(side: Steps, weights: Floats | None) -> Any:
    """For each row, half of the weight ranked below it less that ranked above it: its centred mid-rank."""
    if weights is None and side.count == side.of_row.size:
        return side.of_row - (side.count - 1) / 2
    sizes = bincount(side.of_row, weights, side.count)
    return look_up(midpoints(sizes) - wide(sizes.sum(axis=-1) / 2), side.of_row)


@once
def _ranks(sample: Sample) -> _Pair:
    x, y = side_by_side(lambda side: _net_below(side, sample.weights), _steps(sample.rows), len(sample.rows))
    return _Pair.of(sample, x, y)


def _spearman_influence(sample: Sample) -> Floats:
    """Pearson's influence function on the ranks, plus the row's effect on the ranks of the rows above it."""
    ranks, weights = _ranks(sample), 1.0 if sample.weights is None else sample.weights
    x, y = ranks.standardised()
    influence = ranks.influence()
    sides = zip(_steps(sample.rows), (x, y), (y, x), (ranks.x_variance, ranks.y_variance), strict=True)
    for side, own, other, variance in sides:
        influence -= _net_below(side, weights * (other - wide(ranks.correlation) * own)) / wide(np.sqrt(variance))
    return influence


@once
def _concordance(sample: Sample) -> Floats:
    """For each row, the weight of the rows that are ordered like it, less that of those ordered against it."""
    x, y = _steps(sample.rows)
    if x.count < y.count:  # Ties cost a second sweep in x, and save time in y.
        return twice_net_before(y, x, sample.weights) - 2 * _ranks(sample).x
    return twice_net_before(x, y, sample.weights) - 2 * _ranks(sample).y


@once
def tie_sizes(sample: Sample) -> list[Floats]:
    return [_step_sizes(side, sample.weights) for side in _steps(sample.rows)]


def _step_sizes(side: Steps, weights: Floats | None) -> Floats:
    if weights is None and side.count == side.of_row.size:
        return np.broadcast_to(1.0, side.of_row.shape)
    return bincount(side.of_row, weights, side.count)


def _untied(sizes: Floats) -> Any:
    """The mean weight of the rows that a row does not tie with."""
    whole = sizes.sum(axis=-1)
    return dot(sizes, wide(whole) - sizes) / whole


@once
def _kendall(sample: Sample) -> Floats:
    scale = np.sqrt(math.prod(map(_untied, tie_sizes(sample))))
    return np.where(scale > 0, np.clip(sample.mean(_concordance(sample)) / scale, -1, 1), np.nan)


def _kendall_influence(sample: Sample) -> Floats:
    untied = [wide(_untied(sizes)) for sizes in tie_sizes(sample)]
    influence = 2 * _concordance(sample) / np.sqrt(untied[0] * untied[1])
    for side, sizes, mean in zip(_steps(sample.rows), tie_sizes(sample), untied, strict=True):
        influence -= wide(_kendall(sample)) * (wide(total(sample)) - look_up(sizes, side.of_row)) / mean
    return influence


def _declare(name: str, description: str, value: Callable[[Sample], Floats], **facts: Any) -> None:
    register(
        Metric(
            name=name,
            task="regression",
            description=description,
            direction="higher",
            low=-1.0,
            high=1.0,
            pooled=False,
            undefined="The true values or the predictions are all the same.",
            value=value,
            chance=lambda sample: np.abs(0 * value(sample)),
            **facts,
        )
    )


_declare(
    "pearson",
    "The linear correlation of truth and prediction.",
    lambda sample: _values(sample).correlation,
    influence=lambda sample: _values(sample).influence(),
    tail=1.5,
)
_declare(
    "spearman",
    "The correlation of their ranks, with ties at their mean rank.",
    lambda sample: _ranks(sample).correlation,
    influence=_spearman_influence,
)
_declare(
    "kendall",
    "Tau-b: pairs of rows ordered alike, less those ordered unlike, corrected for ties.",
    _kendall,
    influence=_kendall_influence,
)
