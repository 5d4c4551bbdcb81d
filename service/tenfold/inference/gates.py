"""Whether a figure clears a limit: one-sided tests, joined by the intersection-union principle."""

import math
from collections.abc import Iterable
from typing import Literal

from scipy import special

from tenfold.schemas import Estimate

Verdict = Literal["pass", "fail", "inconclusive"]
POWER = 0.8


def two_sided_level(confidence: float, checks: int = 1) -> float:
    """The level of an interval whose ends are one-sided bounds, with Bonferroni's adjustment for `checks` of them."""
    return max(1 - 2 * (1 - confidence) / checks, 0.01)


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


def rows_needed(estimate: Estimate, level: float, limit: float, rows: int) -> int | None:
    """How many rows in all would settle a check with 80% power, if the true figure is the estimate."""
    if estimate.value is None or math.isclose(estimate.value, limit, abs_tol=1e-12 * abs(limit)):
        return None
    if (bound := estimate.lower if estimate.value > limit else estimate.upper) is None:
        return None
    ratio = (bound - estimate.value) / (limit - estimate.value)
    ratio *= 1 + special.ndtri(POWER) / special.ndtri((1 + level) / 2)
    return math.ceil(rows * ratio**2) if ratio < 1e6 else None
