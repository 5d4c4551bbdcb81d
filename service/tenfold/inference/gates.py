"""Whether a figure clears a limit: one-sided tests, joined by the intersection-union principle."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Self

from scipy import special

from tenfold.inference.models import Models
from tenfold.inference.one_split import OneSplit
from tenfold.metrics.metric import Metric
from tenfold.schemas import Estimate

Verdict = Literal["pass", "fail", "inconclusive"]
POWER = 0.8


def two_sided_level(confidence: float, checks: int = 1) -> float:
    """The level of an interval whose ends are one-sided bounds, with Bonferroni's adjustment for `checks` of them."""
    return max(1 - 2 * (1 - confidence) / checks, 0.01)


@dataclass(frozen=True)
class Continuity:
    """A continuity correction: how much further one-sided bounds reach than the ends of an interval.

    Skew and the steps of a count move an interval's misses to one side, by a share of order 1/√n. That cancels in its
    coverage, but not in a one-sided test. An exact bound counts one more unit on its side, as Clopper and Pearson's
    does, and a mid-p bound half of one.
    """

    down: float
    up: float
    limits: tuple[float, float]

    @classmethod
    def of(cls, models: Models, metric: Metric, which: Sequence[int]) -> Self:
        """For one model's figure, or the gap between two. Resampled intervals are cautious enough without it."""
        low, high = metric.limits(models.tested_rows().rows.classes)
        down, up = models.steps(metric, which) if isinstance(models, OneSplit) else (0, 0)
        return cls(down / 2, up / 2, (low, high) if len(which) == 1 else (low - high, high - low))

    def applied(self, estimate: Estimate) -> Estimate:
        lower = None if estimate.lower is None else max(estimate.lower - self.down, self.limits[0])
        upper = None if estimate.upper is None else min(estimate.upper + self.up, self.limits[1])
        return estimate.model_copy(update={"lower": lower, "upper": upper})


def ends(estimate: Estimate, at_least: bool) -> tuple[float | None, float | None]:
    """The bound that must clear a limit, and the other one."""
    return (estimate.lower, estimate.upper) if at_least else (estimate.upper, estimate.lower)


def verdict(passing: Estimate, failing: Estimate, limit: float, at_least: bool, strict: bool) -> Verdict:
    """A gate passes only if every check does, which needs no adjustment. Any one can fail it, so `failing` is wider.

    A `strict` check must clear its limit, not just reach it.
    """
    sign, worst, best = 1 if at_least else -1, ends(passing, at_least)[0], ends(failing, at_least)[1]
    if worst is not None and (sign * (worst - limit) > 0 or (worst == limit and not strict)):
        return "pass"
    return "fail" if best is not None and sign * (best - limit) < 0 else "inconclusive"


def overall(verdicts: Iterable[Verdict]) -> Verdict:
    found = set(verdicts)
    return "fail" if "fail" in found else "inconclusive" if "inconclusive" in found else "pass"


def rows_needed(estimate: Estimate, continuity: Continuity, level: float, limit: float, rows: int) -> int | None:
    """How many rows in all would settle a check with 80% power, if the true figure is the estimate.

    The interval shrinks with their root, and the continuity correction with their number (Fleiss, Tytun and Ury).
    """
    if estimate.value is None or math.isclose(estimate.value, limit, abs_tol=1e-12 * abs(limit)):
        return None
    if (bound := estimate.lower if estimate.value > limit else estimate.upper) is None:
        return None
    ratio = (bound - estimate.value) / (limit - estimate.value)
    ratio *= 1 + special.ndtri(POWER) / special.ndtri((1 + level) / 2)
    share = (continuity.down if estimate.value > limit else continuity.up) / abs(limit - estimate.value)
    ratio = ratio / 2 + math.hypot(ratio / 2, math.sqrt(share))
    return math.ceil(rows * ratio**2) if ratio < 1e6 else None
