"""From many samples' answers to each estimator's record and each picker's regret."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from tenfold.arrays import Bools, Floats, Ints
from tenfold.inference.distributions import critical
from tenfold.inference.intervals.scales import wilson
from tenfold.inference.monte_carlo import mean_of
from tenfold.schemas import Estimate, finite
from tenfold.studies.simulation.replication import NO_PICK
from tenfold.studies.simulation.schemas import TrueMetric

UNDEFINED = "The metric is undefined for this candidate on nearly every sample."


def true_metric(truth: Floats, training: Floats, confidence: float | None, failure: str | None) -> TrueMetric:
    expected, trained = (_mean(values, confidence, failure or UNDEFINED) for values in (truth, training))
    known = truth[np.isfinite(truth)]
    spread = None if expected.value is None else finite(known.std(ddof=1))
    return TrueMetric(expected=expected, conditional_sd=spread, training=trained)


def record(estimates: Floats, truth: Floats, confidence: float | None, failure: str | None) -> dict[str, Any]:
    """The figures of an `EstimatorRecord`. `estimates` is samples by value, lower and upper bound."""
    known = np.isfinite(estimates[:, 0]) & np.isfinite(truth)
    if failure or known.sum() < 2:
        names = ("mean", "bias", "coverage_conditional", "coverage_expected")
        return {"samples": 0, **dict.fromkeys(names, Estimate.undefined(failure or UNDEFINED))}
    expected, (values, lower, upper), truth = truth[np.isfinite(truth)].mean(), estimates[known].T, truth[known]
    bounded = np.isfinite(lower) & np.isfinite(upper)
    varies = np.ptp(values) > 0 and np.ptp(truth) > 0
    return {
        "samples": len(values),
        "mean": mean_of(values, confidence),
        "bias": mean_of(values - truth, confidence),
        "sd": finite(values.std(ddof=1)),
        "rmse_conditional": finite(np.sqrt(np.mean((values - truth) ** 2))),
        "rmse_expected": finite(np.sqrt(np.mean((values - expected) ** 2))),
        "correlation": finite(np.corrcoef(values, truth)[0, 1]) if varies else None,
        "coverage_conditional": _share(((lower <= truth) & (truth <= upper))[bounded], confidence),
        "coverage_expected": _share(((lower <= expected) & (expected <= upper))[bounded], confidence),
        "width": finite(np.mean((upper - lower)[bounded])) if bounded.any() else None,
    }


def lowest(badness: Floats) -> Ints:
    """For each sample, the first of the best candidates."""
    return np.where(np.isfinite(badness).any(axis=1), badness.argmin(axis=1), NO_PICK)


def regret(picks: Ints, badness: Floats, names: Sequence[str], confidence: float | None) -> dict[str, Any]:
    """The figures of a `Regret`. `badness` is samples by candidates, and not finite where there is no truth."""
    made = (picks != NO_PICK) & np.isfinite(badness[np.arange(len(picks)), picks])
    picks, errors = picks[made], np.where(np.isfinite(badness[made]), badness[made], np.nan)
    best, span = np.nanmin(errors, axis=1), np.nanmax(errors, axis=1) - np.nanmin(errors, axis=1)
    excess = errors[np.arange(len(picks)), picks] - best
    shares = 100 * np.divide(excess, span, out=np.zeros_like(excess), where=span > 0)
    return {
        "samples": len(picks),
        "mean": _mean(shares, confidence, "It applies to none of the candidates.", low=0, high=100),
        "quartiles": np.quantile(shares, [0, 0.25, 0.5, 0.75, 1]).tolist() if len(picks) else [],
        "picks": {names[index]: count for index, count in sorted(Counter(picks.tolist()).items())},
    }


def _mean(values: Floats, confidence: float | None, reason: str, **bounds: float) -> Estimate:
    known = values[np.isfinite(values)]
    return mean_of(known, confidence, **bounds) if len(known) > 1 else Estimate.undefined(reason)


def _share(hits: Bools, confidence: float | None) -> Estimate:
    if confidence is None or not len(hits):
        return Estimate.undefined("It gave no intervals.")
    lower, upper = wilson(hits.mean(), len(hits), critical(confidence))
    return Estimate.of(hits.mean(), lower, upper, "wilson")
