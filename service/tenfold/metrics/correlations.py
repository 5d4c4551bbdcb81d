"""Pearson's, Spearman's and Kendall's correlations between truth and prediction."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from tenfold.arrays import Floats, Ints
from tenfold.metrics.compiled import kernel, reads, side_by_side, writes
from tenfold.metrics.error_metrics import centred
from tenfold.metrics.metric import Metric, register
from tenfold.metrics.ordering import Steps, midpoints, steps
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
    """A row counts as in Pearson's formula, and also shifts the rank of every row above it."""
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
    weights = np.ones(1) if sample.weights is None else look_up(sample.weights, x.order)
    shape = np.broadcast_shapes(x.order.shape, y.order.shape, weights.shape)
    x_steps, y_steps, weights = (
        np.ascontiguousarray(np.broadcast_to(each, shape)).reshape(-1, shape[-1])
        for each in (look_up(x.of_row, x.order), look_up(y.of_row, x.order), weights)
    )
    swept = np.empty(weights.shape)
    _sweep(x_steps, y_steps, weights, swept, np.empty((2, y.count + 1)))
    net = bincount(x.order, swept.reshape(shape), shape[-1])
    return net - 2 * _ranks(sample).y


@kernel(
    reads(np.int64, 2),
    reads(np.int64, 2),
    reads(np.float64, 2),
    writes(np.float64, 2),
    writes(np.float64, 2),
    passes=10,
)
def _sweep(x: Ints, y: Ints, weights: Floats, net: Floats, scratch: Floats) -> None:
    """Along rising x, with a Fenwick tree over y: the net weight below each row, before plus after its ties enter."""
    tree, level = scratch[0], scratch[1]
    for batch in range(len(x)):
        for step in range(len(tree)):
            tree[step] = level[step] = 0.0
        start, entered = 0, 0.0
        while start < x.shape[1]:
            end = start + 1
            while end < x.shape[1] and x[batch, end] == x[batch, start]:
                end += 1
            for after in range(2):
                for row in range(start, end):
                    if after and end - start == 1:
                        net[batch, row] *= 2
                        continue
                    below, node = 0.0, y[batch, row]
                    while node > 0:
                        below += tree[node]
                        node &= node - 1
                    net[batch, row] = 2 * below + level[y[batch, row]] - entered + (net[batch, row] if after else 0.0)
                for row in range(start, start if after else end):
                    entered += weights[batch, row]
                    level[y[batch, row]] += weights[batch, row]
                    node = y[batch, row] + 1
                    while node < len(tree):
                        tree[node] += weights[batch, row]
                        node += node & -node
            start = end


@once
def _tie_sizes(sample: Sample) -> list[Floats]:
    return [bincount(side.of_row, sample.weights, side.count) for side in _steps(sample.rows)]


def _untied(sizes: Floats) -> Any:
    """The mean weight of the rows that a row does not tie with."""
    whole = sizes.sum(axis=-1)
    return dot(sizes, wide(whole) - sizes) / whole


@once
def _kendall(sample: Sample) -> Floats:
    scale = np.sqrt(math.prod(map(_untied, _tie_sizes(sample))))
    return np.where(scale > 0, np.clip(sample.mean(_concordance(sample)) / scale, -1, 1), np.nan)


def _kendall_influence(sample: Sample) -> Floats:
    untied = [wide(_untied(sizes)) for sizes in _tie_sizes(sample)]
    influence = 2 * _concordance(sample) / np.sqrt(untied[0] * untied[1])
    for side, sizes, mean in zip(_steps(sample.rows), _tie_sizes(sample), untied, strict=True):
        influence -= wide(_kendall(sample)) * (wide(total(sample)) - look_up(sizes, side.of_row)) / mean
    return influence


def _t_statistic(sample: Sample, value: float, rows: float) -> tuple[float, float]:
    return value * np.sqrt(np.float64(rows - 2) / (1 - value**2)), rows - 2


def _kendall_statistic(sample: Sample, value: float, n: float) -> tuple[float, float]:
    """The normal approximation, corrected for ties."""
    ties = [sizes * (n / total(sample)) for sizes in _tie_sizes(sample)]
    pairs = [dot(sizes, sizes - 1) for sizes in ties]
    triples = [dot(sizes * (sizes - 1), sizes - 2) for sizes in ties]
    variance = (n * (n - 1) * (2 * n + 5) - 2 * sum(triples) - 9 * sum(pairs)) / 18
    variance += math.prod(pairs) / (2 * n * (n - 1)) + math.prod(triples) / (9 * n * (n - 1) * (n - 2))
    return value * np.sqrt(math.prod(n * (n - 1) - tied for tied in pairs) / variance) / 2, math.inf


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
    test_statistic=_t_statistic,
)
_declare(
    "spearman",
    "The correlation of their ranks, with ties at their mean rank.",
    lambda sample: _ranks(sample).correlation,
    influence=_spearman_influence,
    test_statistic=_t_statistic,
)
_declare(
    "kendall",
    "Tau-b: pairs of rows ordered alike, less those ordered unlike, corrected for ties.",
    _kendall,
    influence=_kendall_influence,
    test_statistic=_kendall_statistic,
)
