"""Whether the positive class's probabilities can be believed: Cox's slope and intercept, and observed over expected."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from tenfold.arrays import Bools, Floats
from tenfold.metrics.logistic import fit_logistic
from tenfold.metrics.metric import Metric, register
from tenfold.metrics.risk_bins import is_positive, risk_bins, row_weights
from tenfold.metrics.sample import Rows, Sample, dot, once, total, wide
from tenfold.metrics.score_metrics import EPSILON

_CONDENSED_FROM = 30_000
_STEEPEST = 5.0
"""Up to this slope, a fit on the bins is within about 1e-8 of the fit on the rows."""
_OVERLAP = 1e-9
_CERTAIN = 36.0
"""Log odds this far out were clipped at machine epsilon."""


class _Line(NamedTuple):
    """A fit of logit P(positive) = intercept + slope·logit p, and what the influence on one coefficient needs."""

    intercept: Any = math.nan
    slope: Any = math.nan
    centre: Any = math.nan
    """The mean of logit p, weighted by each row's variance."""
    information: Any = math.nan
    """Fisher's, for each unit of weight."""


def two_class_sample(positive: Any, probabilities: Floats, weights: Floats | None) -> Sample:
    return Sample(Rows(positive, positive, probabilities[..., None], 2, 1), weights)


@once
def _logits(rows: Rows) -> Floats:
    odds = np.clip(rows.score(rows.focus), EPSILON, 1 - EPSILON)
    odds /= 1 - odds
    return np.log(odds, out=odds)


@once
def _has_log_odds(rows: Rows) -> Bools:
    """One wrong probability of 0 or 1, as forests give, would set the slope by where it happened to be clipped."""
    logits = _logits(rows)
    return (logits > -_CERTAIN) & (logits < _CERTAIN)


def _fitted(rows: Rows, intercept: Any, slope: Any) -> Floats:
    """The logistic function, in one array: NumPy's `exp` is several times as fast as SciPy's `expit`."""
    fitted = _logits(rows) * -wide(slope)
    fitted -= wide(intercept)
    np.exp(fitted, out=fitted)
    fitted += 1
    return np.reciprocal(fitted, out=fitted)


@once
def _free_slope(sample: Sample) -> _Line:
    logits, positive, weights = _logits(sample.rows), is_positive(sample.rows), row_weights(sample)
    weights = weights * _has_log_odds(sample.rows)
    counted = weights > 0
    ones, zeros = logits[positive & counted], logits[~positive & counted]
    if not len(ones) or not len(zeros) or min(ones.max() - zeros.min(), zeros.max() - ones.min()) < _OVERLAP:
        return _Line()
    columns, middle = np.ones((len(logits), 2)), (ones[0] + zeros[0]) / 2
    np.subtract(logits, middle, out=columns[:, 1])
    shift, extra = fit_logistic(columns, logits, positive * weights, weights)
    intercept, slope = shift - extra * middle, 1 + extra
    fitted = _fitted(sample.rows, intercept, slope)
    variances = weights * fitted * (1 - fitted)
    centre = dot(variances, logits) / variances.sum()
    return _Line(intercept, slope, centre, dot(variances, (logits - centre) ** 2) / total(sample))


@once
def _unit_slope(sample: Sample) -> _Line:
    logits, positive, weights = _logits(sample.rows), is_positive(sample.rows), row_weights(sample)
    if not (weights[positive].any() and weights[~positive].any()):
        return _Line()
    (intercept,) = fit_logistic(np.ones((len(logits), 1)), logits, positive * weights, weights)
    fitted = _fitted(sample.rows, intercept, 1.0)
    return _Line(intercept, 1.0, 0.0, sample.mean(fitted * (1 - fitted)))


@once
def _condensed(sample: Sample) -> Sample | None:
    """A few thousand weighted rows that stand in for very many. None where the rows themselves must serve."""
    if len(sample.rows) < _CONDENSED_FROM:
        return None
    bins = risk_bins(sample)
    points = two_class_sample((bins.cells & 1).repeat(2), bins.probabilities.ravel(), (bins.weights / 2).repeat(2))
    return points if abs(_free_slope(points).slope) <= _STEEPEST else None


def _for_each_set(fit: Callable[[Sample], _Line]) -> Callable[[Sample], _Line]:
    """A fit of one set of rows, along any leading axes."""

    @once
    def fits(sample: Sample) -> _Line:
        rows = sample.rows
        parts: list[Any] = [is_positive(rows), rows.score(rows.focus), row_weights(sample)]
        if all(part.ndim == 1 for part in parts):
            return fit(_condensed(sample) or sample)
        shape = np.broadcast_shapes(*(part.shape for part in parts))
        positive, probabilities, weights = (np.broadcast_to(part, shape) for part in parts)
        lines = np.empty((len(_Line._fields), *shape[:-1]))
        for index in np.ndindex(shape[:-1]):
            lines[:, *index] = fits(two_class_sample(positive[index], probabilities[index], weights[index]))
        return _Line(*lines)

    return fits


_slope_fit, _intercept_fit = _for_each_set(_free_slope), _for_each_set(_unit_slope)


def _scaled_residuals(rows: Rows, line: _Line) -> Floats:
    residuals = _fitted(rows, line.intercept, line.slope)
    residuals -= is_positive(rows)
    residuals *= wide(-1 / np.asarray(line.information))
    return residuals


def _slope_influence(sample: Sample) -> Floats:
    line = _slope_fit(sample)
    influence = _scaled_residuals(sample.rows, line)
    influence *= _logits(sample.rows) - wide(line.centre)
    influence *= _has_log_odds(sample.rows)
    return influence


@once
def expected_share(sample: Sample) -> Any:
    return sample.mean(sample.rows.score(sample.rows.focus))


@once
def _ratio(sample: Sample) -> Floats:
    return np.divide(sample.mean(is_positive(sample.rows)), expected_share(sample))


def _ratio_influence(sample: Sample) -> Floats:
    influence = sample.rows.score(sample.rows.focus) * -wide(_ratio(sample))
    influence += is_positive(sample.rows)
    influence /= wide(expected_share(sample))
    return influence


def _declare(name: str, description: str, value: Callable[[Sample], Floats], **facts: Any) -> Metric:
    """The intercept and the ratio rest on the margins alone, so chance leaves them as they are."""
    facts = {"chance": value, "low": -math.inf, **facts}
    return register(
        Metric(
            name=name,
            task="classification",
            description=description,
            value=value,
            needs="probabilities",
            needs_positive=True,
            one_class=True,
            condensed=_condensed,
            **facts,
        )
    )


SLOPE = _declare(
    "calibration_slope",
    "b in the unpenalised fit of logit P(positive) = a + b·logit p, where p is neither 0 nor 1. Below 1, the "
    "probabilities are too extreme.",
    lambda sample: np.asarray(_slope_fit(sample).slope),
    influence=_slope_influence,
    chance=lambda sample: np.zeros(np.shape(_ratio(sample))),
    direction="one",
    undefined="Apart from 0 and 1, the probabilities are all the same, or those of the two classes do not overlap.",
)
_declare(
    "calibration_intercept",
    "a in that fit with b fixed at 1 (calibration in the large). Below 0, the probabilities run high.",
    lambda sample: np.asarray(_intercept_fit(sample).intercept),
    influence=lambda sample: _scaled_residuals(sample.rows, _intercept_fit(sample)),
    direction="zero",
    undefined="The truth holds only one class.",
)
OBSERVED_EXPECTED = _declare(
    "observed_expected",
    "The positive rows over the sum of the probabilities. Below 1, the probabilities run high.",
    _ratio,
    influence=_ratio_influence,
    surprise=lambda sample: float(1 / expected_share(sample)),
    direction="one",
    low=0.0,
    undefined="Every probability is 0.",
)
