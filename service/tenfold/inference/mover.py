"""Sums and differences of figures by the method of variance estimates recovery (MOVER; Zou and Donner).

It needs only their intervals, and keeps the skew of each.
"""

import math
from dataclasses import dataclass

from tenfold.schemas import Estimate


@dataclass(frozen=True)
class Bounded:
    """A figure with its confidence bounds. What is missing is NaN."""

    value: float
    lower: float
    upper: float

    @classmethod
    def of(cls, estimate: Estimate) -> "Bounded":
        return cls(*(math.nan if each is None else each for each in (estimate.value, estimate.lower, estimate.upper)))

    def plus(self, other: "Bounded", correlation: float = 0.0) -> "Bounded":
        def combined(a: float, b: float) -> float:
            return math.hypot(a + correlation * b, b * math.sqrt(1 - correlation**2))

        value = self.value + other.value
        below = combined(self.value - self.lower, other.value - other.lower)
        return Bounded(value, value - below, value + combined(self.upper - self.value, other.upper - other.value))

    def minus(self, other: "Bounded", correlation: float = 0.0) -> "Bounded":
        return self.plus(Bounded(-other.value, -other.upper, -other.lower), -correlation)

    def exceeds(self, other: "Bounded") -> bool:
        """Whether the interval of the difference lies above zero. Never where a bound that it needs is missing."""
        return self.minus(other).lower > 0
