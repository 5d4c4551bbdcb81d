"""Critical values and p-values."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special


def critical(confidence: float, df: Any = math.inf) -> Any:
    """The two-sided critical value of Student's t, or of the normal distribution."""
    return special.stdtrit(df, (1 + confidence) / 2)


def two_sided(statistic: float, df: float = math.inf) -> float:
    return float(2 * special.stdtr(df, -abs(statistic)))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Holm's step-down adjustment. A missing p-value stays missing and is not counted."""
    known = sorted((p, place) for place, p in enumerate(p_values) if p is not None and not np.isnan(p))
    adjusted: list[float | None] = [None] * len(p_values)
    floor = 0.0
    for rank, (p, place) in enumerate(known):
        adjusted[place] = floor = min(1.0, max(floor, (len(known) - rank) * p))
    return adjusted
