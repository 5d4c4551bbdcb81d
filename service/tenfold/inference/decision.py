"""Vickers and Elkin's decision curve: what acting on the probabilities gains, at each threshold of risk."""

import math

import numpy as np
from numpy.typing import NDArray

from tenfold.arrays import Bools, Floats, Ints
from tenfold.inference.distributions import critical
from tenfold.inference.intervals.scales import wilson
from tenfold.inference.sampling import SamplingDesign
from tenfold.metrics.compiled import kernel, reads, writes
from tenfold.metrics.risk_bins import is_positive, row_weights
from tenfold.metrics.sample import Sample
from tenfold.schemas import Result, omitted

_PERCENTS = np.arange(1, 100) / 100
_FINER = [np.arange(1, 10) / 10**places for places in (6, 5, 4, 3)]
_GUESSES = 4096


class DecisionCurve(Result):
    thresholds: list[float]
    """A row is treated where its probability is at least this. 0.01 to 0.99, and lower where positives are rare."""
    net_benefit: list[float]
    """True positives less t/(1 − t) times false positives, as a share of all rows. Treating nobody gives 0."""
    lower: list[float] | None = omitted()
    """With `upper`, a pointwise confidence band."""
    upper: list[float] | None = omitted()
    treat_all: list[float]
    """The net benefit of treating every row."""


@np.errstate(all="ignore")
def decision_curve(sample: Sample, design: SamplingDesign, confidence: float | None) -> DecisionCurve:
    """Of two classes' probabilities."""
    rows, positive = sample.rows, is_positive(sample.rows)
    prevalence = sample.mean(positive)
    thresholds = np.concatenate([*(steps for steps in _FINER if 0 < prevalence < 50 * steps[0]), _PERCENTS])
    passed, sums = np.empty(len(rows), np.uint8), np.zeros((2, 2, len(thresholds) + 1))
    guesses = thresholds.searchsorted(np.arange(_GUESSES + 1) / _GUESSES, side="right")
    _accumulate(
        rows.score(rows.focus), positive, row_weights(sample), np.append(thresholds, np.inf), guesses, passed, sums
    )
    (false, true), squares = np.cumsum(sums[..., :0:-1], axis=-1)[..., ::-1] / design.total
    odds = thresholds / (1 - thresholds)
    benefit = true - odds * false
    curve = DecisionCurve(
        thresholds=thresholds.tolist(),
        net_benefit=benefit.tolist(),
        treat_all=(prevalence - odds * (1 - prevalence)).tolist(),
    )
    if not confidence or design.units < 2:
        return curve
    effective, df = design.total, math.inf
    if not design.plain:
        if design.groups is None:
            products = np.array([squares[0], 0 * odds, squares[1], *squares]) * design.total
        else:
            products = _group_products(passed, positive, sample, design, len(odds))
        effective, df = _effective_rows(false, true, odds, products, design), max(design.effective - 1, 1)
    curve.lower, curve.upper = _band(false, true, odds, effective, critical(confidence, df))
    return curve


def _band(false: Floats, true: Floats, odds: Floats, rows: float | Floats, z: float) -> list[list[float]]:
    """Newcombe's method of variance estimates recovery, from Wilson's intervals for two shares of one sample."""
    rates = np.array([false, true]).clip(0, 1)
    lower, upper = wilson(rates, rows, z)
    opposed = np.nan_to_num(np.sqrt(np.prod(rates / (1 - rates), axis=0))).clip(0, 1)
    ends = []
    for side, of_false, of_true in ((-1, upper[0], lower[1]), (1, lower[0], upper[1])):
        harm, gain = odds * np.abs(of_false - false), np.abs(of_true - true)
        ends.append((true - odds * false + side * np.sqrt(harm**2 + gain**2 + 2 * opposed * harm * gain)).tolist())
    return ends


def _effective_rows(false: Floats, true: Floats, odds: Floats, products: Floats, design: SamplingDesign) -> Floats:
    """The independent rows that would give each threshold's variance (Korn and Graubard).

    `products` sums over units: false², false·true, true², false·size and true·size, where each is the unit's weight.
    """
    benefit, total = true - odds * false, design.total
    squares = odds**2 * products[0] - 2 * odds * products[1] + products[2]
    squares += benefit**2 * total**2 / design.effective - 2 * benefit * (products[4] - odds * products[3])
    variance = squares / total**2 * design.effective / max(design.effective - 1, 1)
    # A row or two say little about how rows cluster, so one more counts as if a whole unit were alike.
    unseen = (1 + odds**2) / 2 / total
    return (true + odds**2 * false - benefit**2 + unseen) / (np.maximum(variance, 0) + unseen / design.effective)


def _group_products(
    passed: NDArray[np.uint8], positive: Bools, sample: Sample, design: SamplingDesign, count: int
) -> Floats:
    assert design.groups is not None
    products, flagged = np.zeros((count + 1, 5)), np.zeros((len(design.sizes), 3))
    flagged[:, 2] = design.sizes
    scratch = np.zeros(count + 2, np.int64), np.empty(design.rows, np.int64), np.empty(design.rows)
    _flag_in_turn(passed, positive, design.groups, row_weights(sample), flagged, products, *scratch)
    return np.cumsum(products[:0:-1], axis=0)[::-1].T


@kernel(
    reads(np.float64, 1, "A"),
    reads(np.bool_),
    reads(np.float64, 1, "A"),
    reads(np.float64),
    reads(np.int64),
    writes(np.uint8),
    writes(np.float64, 3),
)
def _accumulate(
    probabilities: Floats,
    positive: Bools,
    weights: Floats,
    thresholds: Floats,
    guesses: Ints,
    passed: NDArray[np.uint8],
    sums: Floats,
) -> None:
    """How many thresholds each row reaches; and by that and its class, the sums of the weights and their squares."""
    for row in range(len(probabilities)):
        probability, weight, label = probabilities[row], weights[row], np.uint64(positive[row])
        count = np.uint64(guesses[np.uint64(min(max(probability, 0.0), 1.0) * _GUESSES)])
        while probability >= thresholds[count]:
            count += np.uint64(1)
        passed[row] = count
        sums[0, label, count] += weight
        sums[1, label, count] += weight * weight


@kernel(
    reads(np.uint8),
    reads(np.bool_),
    reads(np.int64, 1, "A"),
    reads(np.float64, 1, "A"),
    writes(np.float64, 2),
    writes(np.float64, 2),
    writes(np.int64),
    writes(np.int64),
    writes(np.float64),
    passes=3,
)
def _flag_in_turn(
    passed: NDArray[np.uint8],
    positive: Bools,
    groups: Ints,
    weights: Floats,
    flagged: Floats,
    products: Floats,
    ends: Ints,
    keys: Ints,
    sizes: Floats,
) -> None:
    """A counting sort; then from the highest risk down, what each row adds to the products of its group's totals."""
    for count in passed:
        ends[count + 1] += 1
    for count in range(1, len(ends)):
        ends[count] += ends[count - 1]
    for row in range(len(passed)):
        place = ends[passed[row]]
        keys[place], sizes[place] = 2 * groups[row] + positive[row], weights[row]
        ends[passed[row]] += 1
    for count in range(len(products) - 1, 0, -1):
        added = products[count]
        for place in range(ends[count - 1], ends[count]):
            group, true = np.uint64(keys[place] >> 1), sizes[place] * (keys[place] & 1)
            false, had_false, had_true, size = (
                sizes[place] - true,
                flagged[group, 0],
                flagged[group, 1],
                flagged[group, 2],
            )
            added[0] += false * (2 * had_false + false)
            added[1] += false * had_true + true * had_false
            added[2] += true * (2 * had_true + true)
            added[3] += false * size
            added[4] += true * size
            flagged[group, 0], flagged[group, 1] = had_false + false, had_true + true
