"""Critical values, p-values and degrees of freedom."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special


def critical(confidence: float, df: Any = math.inf) -> Any:
    """The two-sided critical value of Student's t, or of the normal distribution."""
    return special.stdtrit(df, (1 + confidence) / 2)


def two_sided(statistic: Any, df: Any = math.inf) -> Any:
    return 2 * special.stdtr(df, -np.abs(statistic))


@np.errstate(all="ignore")
def satterthwaite(variance: Any, its_variance: Any, most: Any = math.inf) -> Any:
    """Satterthwaite's degrees of freedom of an estimated variance, from 1 up to `most`."""
    return np.fmax(np.fmin(np.divide(2 * np.square(variance), np.maximum(its_variance, 0)), most), 1.0)


def holm(p_values: Sequence[float | None], family: int | None = None) -> list[float | None]:
    """Holm's step-down adjustment, for a `family` of that many tests. By default it is those with a p-value."""
    known = sorted((p, place) for place, p in enumerate(p_values) if p is not None and not np.isnan(p))
    adjusted: list[float | None] = [None] * len(p_values)
    floor = 0.0
    for rank, (p, place) in enumerate(known):
        adjusted[place] = floor = min(1.0, max(floor, ((family or len(known)) - rank) * p))
    return adjusted
