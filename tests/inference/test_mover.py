import pytest
from scipy import stats

from tenfold.inference.mover import Bounded
from tenfold.schemas import Estimate


def test_the_difference_of_two_wilson_intervals_is_newcombes():
    """His first example: 56/70 less 48/80."""
    one, other = (
        Bounded(k / n, *stats.binomtest(k, n).proportion_ci(method="wilson")) for k, n in ((56, 70), (48, 80))
    )
    found = one.minus(other)
    assert (found.lower, found.upper) == pytest.approx((0.0524, 0.3339), abs=1e-4)
    assert one.exceeds(other) and not other.exceeds(one)


def test_margins_add_or_cancel_under_full_correlation():
    one, other = Bounded(5, 2, 8), Bounded(1, 0, 2)
    assert one.plus(other, 1) == Bounded(6, 2, 10) and one.minus(other, 1) == Bounded(4, 2, 6)


def test_a_figure_without_bounds_exceeds_nothing():
    assert not Bounded.of(Estimate(value=9)).exceeds(Bounded(1, 0, 2))
