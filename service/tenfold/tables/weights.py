"""How much each row counts."""

from typing import Literal

import numpy as np

from tenfold.arrays import Floats, Ints
from tenfold.errors import InputError
from tenfold.schemas import Spec
from tenfold.tables.column import name_rows
from tenfold.tables.values import Values

MOST_ROWS = 1e15
_WEIGHT_RANGE, _MOST_WEIGHT = 1e-60, 1e308


class WeightSpec(Spec):
    weights: Values | None = None
    """How much each row counts."""
    weight_type: Literal["sampling", "frequency"] = "sampling"
    """The scale of sampling weights changes no interval. A frequency weight stands for that many rows."""


def checked_weights(weights: Floats, frequency: bool) -> Floats:
    if (negative := weights < 0).any():
        raise InputError(f"/weights is negative in {name_rows(negative)}. Give weights of 0 or more.", "/weights")
    if (huge := weights > _MOST_WEIGHT / len(weights)).any():
        raise InputError(f"/weights is too large to add up in {name_rows(huge)}. Scale the weights down.", "/weights")
    if frequency and (unfit := (weights > np.floor(weights)) | (weights > MOST_ROWS / len(weights))).any():
        raise InputError(
            f"/weights is not a count of rows in {name_rows(unfit)}. Give whole numbers that sum to less than 1e15, "
            'or set `weight_type` to "sampling".',
            "/weights",
        )
    return weights


def weighted_rows(rows: Ints | None, weights: Floats) -> Ints | None:
    weights = weights if rows is None else weights[rows]
    if (largest := float(weights.max())) == 0:
        raise InputError("/weights is 0 in every row. Give some rows a positive weight.", "/weights")
    if weights.min() > largest * _WEIGHT_RANGE:
        return rows
    counted = np.flatnonzero(weights > largest * _WEIGHT_RANGE)
    return counted if rows is None else rows[counted]


def scaled(weights: Floats, frequency: bool) -> tuple[Floats | None, float]:
    """Sampling weights with a mean of 1, and what they were divided by. None where the weights change nothing."""
    largest = float(weights.max())
    if weights.min() == largest and (largest == 1 or not frequency):
        return None, largest
    if frequency:
        return np.ascontiguousarray(weights), 1.0
    weights = weights / largest
    mean = float(weights.mean())
    return np.divide(weights, mean, out=weights), largest * mean
