"""A figure of some rows less the same figure of the others."""

import math

import numpy as np

from tenfold.arrays import Floats
from tenfold.inference.distributions import critical, two_sided
from tenfold.inference.mover import Bounded
from tenfold.metrics.sample import dot
from tenfold.schemas import Estimate, finite


def gap(own: Estimate, rest: Estimate, confidence: float, df: float, correlation: float = 0.0) -> Estimate:
    """By MOVER, which for two rates is Newcombe's interval.

    It combines the two intervals, and so inherits their care for few rows. The p-value is that of a t-test on `df`
    degrees of freedom, with the standard error that the interval implies on the side of 0.
    """
    if own.value is None or rest.value is None:
        return Estimate.undefined(own.reason or "" if own.value is None else f"In the other rows: {rest.reason}")
    value = own.value - rest.value
    if own.lower is None or own.upper is None or rest.lower is None or rest.upper is None:
        return Estimate(value=finite(value), reason=own.reason or rest.reason)
    found = Bounded.of(own).minus(Bounded.of(rest), correlation)
    towards = value - found.lower if value > 0 else found.upper - value
    p_value = two_sided(value / towards * critical(confidence, df), df) if towards else float(not value)
    return Estimate.of(value, found.lower, found.upper, "mover", p_value=finite(p_value))


def of_the_rest(value: float, whole: Estimate, own: Estimate, share: float) -> Estimate | None:
    """The interval of many independent rows, from those of all rows and of the `share` that is left out.

    The variance of the whole is share² times that of the part plus (1 − share)² times that of the rest.
    """
    if whole.value is None or own.value is None or not math.isfinite(value):
        return None
    reaches = []
    for of_whole, of_own in ((whole.lower, own.lower), (whole.upper, own.upper)):
        if of_whole is None or of_own is None or of_whole == whole.value:
            return None
        reach = abs(of_whole - whole.value)
        explained = min(share * abs(of_own - own.value) / reach, 1) ** 2
        reaches.append(reach * math.sqrt(1 - explained) / (1 - share))
        if explained > 0.6:  # What is left of the variance would be mostly rounding.
            return None
    return Estimate.of(value, value - reaches[0], value + reaches[1], whole.method)


@np.errstate(all="ignore")
def correlation(own: Floats, rest: Floats) -> float:
    """Of two figures, from each independent unit's part in their errors."""
    own, rest = own / np.abs(own).max(), rest / np.abs(rest).max()
    return float(np.clip(np.nan_to_num(dot(own, rest) / np.sqrt(dot(own, own) * dot(rest, rest))), -1, 1))
