"""Metrics of the errors of predicted numbers."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tenfold.arrays import Floats, Ints
from tenfold.metrics.metric import Metric, register, register_mean
from tenfold.metrics.ordering import steps
from tenfold.metrics.sample import Rows, Sample, look_up, once, total, wide
from tenfold.metrics.sorting import sorted_values

_SQUARED_TAIL = 3.0
_PAIRINGS = 64
_EITHER_SIDE = np.array([1 - 1e-13, 1 + 1e-13])


@once
def residuals(rows: Rows) -> Floats:
    return np.subtract(rows.truth, rows.predicted)


@once
def absolute_errors(rows: Rows) -> Floats:
    return np.abs(residuals(rows))


@once
def _squared_errors(rows: Rows) -> Floats:
    return np.square(residuals(rows))


@once
def _relative_errors(rows: Rows) -> Floats:
    return np.where(rows.truth == 0, np.nan, absolute_errors(rows) / np.abs(rows.truth))


@once
def _pinball(rows: Rows) -> Floats:
    return absolute_errors(rows) / 2 + (rows.options.quantile - 0.5) * residuals(rows)


def centred(sample: Sample, values: Floats) -> Floats:
    """Values less their mean; exactly 0 where they are all the same, which a computed mean does not ensure."""
    heaviest = np.zeros(1, np.int64) if sample.weights is None else wide(sample.weights.argmax(axis=-1))
    shifted = values - look_up(values, heaviest)  # type: ignore[arg-type]
    return shifted - wide(sample.mean(shifted))


@once
def _squared_deviations(sample: Sample) -> Floats:
    return np.square(centred(sample, sample.rows.truth))


def _truth_variance(sample: Sample) -> Floats:
    variance = sample.mean(_squared_deviations(sample))
    return np.where(variance > 0, variance, np.nan)


def _r2_influence(sample: Sample) -> Floats:
    errors, variance = _squared_errors(sample.rows), wide(_truth_variance(sample))
    return (wide(sample.mean(errors)) / variance * _squared_deviations(sample) - errors) / variance


def _mean_error(sample: Sample) -> Floats:
    return sample.mean(residuals(sample.rows))


def _chance_squared(sample: Sample) -> Any:
    spreads = sample.mean(_squared_deviations(sample)) + sample.mean(centred(sample, sample.rows.predicted) ** 2)
    return spreads + _mean_error(sample) ** 2


def _chance_absolute(sample: Sample, scale: Any = 1.0) -> Floats:
    """The mean of scale·|truth − prediction| over all pairs of rows, from the two distribution functions."""
    truth, predicted = np.broadcast_arrays(sample.rows.truth, sample.rows.predicted)
    weights = np.broadcast_to(1.0 if sample.weights is None else sample.weights, truth.shape) / wide(total(sample))
    values = np.concatenate([truth, predicted], axis=-1)
    order = np.argsort(values, axis=-1)
    nothing = np.zeros_like(weights)
    truths, predictions = (
        np.cumsum(look_up(np.concatenate(sides, axis=-1), order), axis=-1)
        for sides in ((weights * scale, nothing), (nothing, weights))
    )
    straddling = truths * (predictions[..., -1:] - predictions) + predictions * (truths[..., -1:] - truths)
    return (np.diff(look_up(values, order), axis=-1) * straddling[..., :-1]).sum(axis=-1)


@dataclass(frozen=True)
class Quantiles:
    """Weighted quantiles that match repeating each row; a share that falls between two rows gives their mean."""

    values: Floats
    """In rising order."""
    reached: Floats
    """The weight up to and including each value."""

    def at(self, share: float) -> Floats:
        targets = self.reached[..., -1:] * share * _EITHER_SIDE
        if self.reached.ndim == 1:
            ends = self.reached.searchsorted(targets)
        else:
            ends = (self.reached[..., None, :] < targets[..., None]).sum(axis=-1)
        middle = look_up(self.values, np.minimum(ends, self.values.shape[-1] - 1)).sum(axis=-1) / 2
        return np.where(targets[..., 0] > 0, middle, np.nan if share else self.values[..., 0])


def _quantiles_of(values: Callable[[Rows], Floats]) -> Callable[[Sample], Quantiles]:
    @once
    def ordered(rows: Rows) -> tuple[Floats, Ints]:
        order = steps(values(rows)).order
        return look_up(values(rows), order), order

    @once
    def quantiles(sample: Sample) -> Quantiles:
        if sample.weights is None:
            return Quantiles(sorted_values(values(sample.rows)), np.arange(1.0, len(sample.rows) + 1))
        rising, order = ordered(sample.rows)
        return Quantiles(rising, np.cumsum(look_up(sample.weights, order), axis=-1))

    return quantiles


error_quantiles, residual_quantiles = _quantiles_of(absolute_errors), _quantiles_of(residuals)


def _median_influence(sample: Sample) -> Floats:
    """The density at the median is Siddiqui's difference quotient of the quantiles around it."""
    quantiles, window = error_quantiles(sample), min(0.5, len(sample.rows) ** (-1 / 3))
    sparsity = (quantiles.at(0.5 + window) - quantiles.at(0.5 - window)) / (2 * window)
    return centred(sample, np.sign(absolute_errors(sample.rows) - wide(quantiles.at(0.5)))) * wide(sparsity / 2)


def _chance_median(sample: Sample) -> Floats:
    """The median over cyclic pairings of truths with predictions: all of them, up to a fixed number."""
    rows = sample.rows
    shifts = np.unique(np.arange(_PAIRINGS) * len(rows) // _PAIRINGS) if len(rows) < 20_000 else [len(rows) // 3]
    shuffled = np.random.default_rng(0).permutation(len(rows))
    partners = np.concatenate([np.roll(shuffled, shift) for shift in shifts])
    own = np.tile(np.arange(len(rows)), len(shifts))
    weights = None if sample.weights is None else sample.weights[..., own] * sample.weights[..., partners]
    paired = replace(rows, truth=rows.truth[..., own], predicted=rows.predicted[..., partners])
    return error_quantiles(Sample(paired, weights)).at(0.5)


_TOO_LARGE = "It is too large for a double-precision number."
_ERROR: dict[str, Any] = {"task": "regression", "undefined": _TOO_LARGE}

register_mean(
    _squared_errors,
    _chance_squared,
    name="mse",
    description="The mean squared error.",
    power=2,
    tail=_SQUARED_TAIL,
    **_ERROR,
)
register_mean(
    _squared_errors,
    _chance_squared,
    from_loss=lambda mean, sample: np.sqrt(mean),
    slope=lambda mean, sample: np.where(mean > 0, 0.5 / np.sqrt(mean), 0),
    tail=_SQUARED_TAIL,
    name="rmse",
    description="The square root of the mean squared error.",
    power=1,
    **_ERROR,
)
register_mean(
    absolute_errors, _chance_absolute, name="mae", description="The mean absolute error.", power=1, tail=1.0, **_ERROR
)
register_mean(
    _pinball,
    lambda sample: _chance_absolute(sample) / 2 + (sample.rows.options.quantile - 0.5) * _mean_error(sample),
    name="pinball",
    description="The mean loss of a predicted `quantile` q: q times the error where it is too low, else 1 − q times.",
    power=1,
    tail=1.0,
    default=False,
    **_ERROR,
)
MEDIAN_ERROR = register(
    Metric(
        name="median_absolute_error",
        description="The absolute error that half of the rows stay within.",
        direction="lower",
        power=1,
        value=lambda sample: error_quantiles(sample).at(0.5),
        influence=_median_influence,
        chance=_chance_median,
        **_ERROR,
    )
)
register_mean(
    _relative_errors,
    lambda sample: _chance_absolute(sample, 1 / np.abs(sample.rows.truth)),
    tail=1.0,
    name="mape",
    task="regression",
    description="The mean of |error / truth|, as a fraction.",
    undefined="A true value is 0, and nothing is a percentage of 0.",
)
register_mean(
    _squared_errors,
    _chance_squared,
    from_loss=lambda mean, sample: 1 - mean / _truth_variance(sample),
    influence=_r2_influence,
    tail=2.0,
    name="r2",
    task="regression",
    description="1 − SSE/SST: the share of the truth's variance that the predictions remove.",
    direction="higher",
    low=-math.inf,
    high=1.0,
    undefined="The true values are all the same.",
)
register_mean(
    residuals,
    _mean_error,
    name="mean_error",
    description="The mean of truth − prediction: positive where predictions run low.",
    direction="zero",
    low=-math.inf,
    power=1,
    **_ERROR,
)
