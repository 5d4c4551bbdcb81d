"""How rows were sampled: what counts as one independent unit, and so how far a figure can vary."""

import math
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from tenfold.arrays import Floats, Ints
from tenfold.inference.distributions import satterthwaite
from tenfold.metrics.compiled import kernel, reads, writes
from tenfold.metrics.ordering import steps
from tenfold.metrics.sample import bincount, dot, kept

TIME_BLOCKS = 10
FEW_UNITS = 10
"""Fewer independent units than this get a warning."""
_POISSON_FROM = 10_000


@dataclass(frozen=True)
class Spread:
    """The sampling distribution of a figure, or of an array of figures."""

    variance: Any
    skew: Any
    df: Any
    """Satterthwaite's degrees of freedom: few where a few units make up the variance."""

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, influence: Floats, repeats: Floats | None, units: float, correction: float = 1.0) -> "Spread":
        """From each unit's part in the figure's error, along the last axis; `repeats` units have each part."""
        lead, width = influence.shape[:-1], influence.shape[-1]
        sums = np.empty((3, math.prod(lead)))
        counted = np.broadcast_to(1.0, width) if repeats is None else repeats
        _power_sums(np.ascontiguousarray(influence).reshape(-1, width), counted, sums)
        squares, cubes, fourths = sums.reshape(3, *lead)
        skew = np.where(squares > 0, cubes / squares**1.5, 0.0)[()]
        return cls(squares * correction, skew, satterthwaite(squares, fourths - squares**2 / units, units - 1))

    @classmethod
    def scaled(cls, influence: Floats) -> tuple["Spread", Floats]:
        """For figures by units, whose fourth powers may overflow: the spread in multiples of the scale returned."""
        largest = np.abs(influence).max(axis=-1)
        scale = np.where(largest > 0, largest, 1.0)
        return cls.of(influence / scale[..., None], None, influence.shape[-1]), scale


@kernel(reads(np.float64, 2), reads(np.float64, 1, "A"), writes(np.float64, 2))
def _power_sums(values: Floats, repeats: Floats, sums: Floats) -> None:
    for figure in range(len(values)):
        squares = cubes = fourths = 0.0
        for place in range(len(repeats)):
            value = values[figure, place]
            square = value * value * repeats[place]
            squares += square
            cubes += square * value
            fourths += square * value * value
        sums[0, figure], sums[1, figure], sums[2, figure] = squares, cubes, fourths


def hc2(shares: Floats) -> Floats:
    """HC2 leverage correction, for clusters with these shares of a mean: large ones shrink their own residuals."""
    return np.asarray(np.maximum(1 - shares, 1e-12) ** -0.5)


def bessel(units: Floats) -> Floats:
    """Bessel's correction, n / (n − 1), and at most 2."""
    return units / np.maximum(units - 1, units / 2 + 1e-300)


def cluster_df(shares: Floats) -> float:
    """Bell and McCaffrey's degrees of freedom of an HC2 variance: one less than the clusters where they are equal."""
    squares = np.square(shares)
    levered = squares / np.maximum(1 - shares, 1e-12)
    return max(1.0, float(1 / (squares.sum() + dot(levered, levered.sum() - levered))))


def in_order_of_rows(codes: Ints) -> Ints:
    """The same codes renumbered from 0 as they first appear, so that nothing depends on what they were called."""
    first = np.full(codes.max() + 1, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    return (np.cumsum(first[codes] == np.arange(len(codes))) - 1)[first[codes]]


def time_blocks(time: Floats, groups: Ints | None) -> Ints:
    """Batch means: errors near in time are correlated, so the units are a few long stretches of it.

    A group falls in the stretch in which it begins.
    """
    units = np.arange(len(time)) if groups is None else in_order_of_rows(groups)
    begins = np.full(units.max() + 1, np.inf)
    np.minimum.at(begins, units, time)
    distinct, places = np.unique(begins, return_inverse=True)
    if groups is not None and len(distinct) < min(len(begins), TIME_BLOCKS // 2):  # A panel: all begin together.
        return units % TIME_BLOCKS
    return np.asarray(places * min(len(distinct), TIME_BLOCKS) // len(distinct))[units]


class SamplingDesign:
    """Independent units are groups where there are any, and otherwise rows; a frequency weight repeats its row."""

    def __init__(
        self, rows: int, weights: Floats | None = None, frequency: bool = False, groups: Ints | None = None
    ) -> None:
        self.rows, self.weights, self.groups = rows, weights, groups
        self.plain = groups is None and (weights is None or frequency)
        """Whether the rows are as good as a simple random sample."""
        self.frequency = frequency
        self.total = np.float64(rows) if weights is None else weights.sum()
        self.units = self.effective = self.total
        """How many units there are, and how many of equal weight they are worth."""
        self._groups = 0 if groups is None else int(groups.max()) + 1
        if not self.plain:
            self.sizes = self.by_unit(np.broadcast_to(1.0, rows))
            self.units, self.effective = np.float64(len(self.sizes)), self.total**2 / dot(self.sizes, self.sizes)

    @classmethod
    def of(
        cls, rows: int, weights: Floats | None, frequency: bool, groups: Ints | None, time: Floats | None
    ) -> "SamplingDesign":
        """From a request's fields, whose groups may have gaps in their numbers, or be just the rows."""
        groups = groups if time is None else time_blocks(time, groups)
        if groups is not None:
            present = np.bincount(groups) > 0
            if present.sum() == rows and (weights is None or not frequency):
                groups = None
            elif not present.all():
                groups = (np.cumsum(present) - 1)[groups]
        return cls(rows, weights, frequency, groups)

    def by_unit(self, values: Floats) -> Floats:
        """Weighted sums within units, in a new array, for a design that is not plain."""
        weighted = values if self.weights is None else values * self.weights
        return weighted if self.groups is None else bincount(self.groups, weighted, self._groups)

    def spread(self, influence: Floats) -> Spread:
        """The spread of a figure whose error is the weighted mean of `influence`."""
        if self.plain:
            return Spread.of(influence, self.weights, self.units, 1 / (self.total * (self.total - 1)))
        totals = self.by_unit(influence)
        totals *= self._leverage
        spread = Spread.of(totals, None, self.units, 1 / self.total**2)
        return Spread(spread.variance, spread.skew, min(spread.df, self.df))

    @kept
    def _leverage(self) -> Floats:
        return hc2(self.sizes / self.total)

    @kept
    def df(self) -> float:
        """The degrees of freedom that the units' sizes leave."""
        return max(self.total - 1, 1.0) if self.plain else cluster_df(self.sizes / self.total)

    @kept
    def ungrouped(self) -> "SamplingDesign":
        return self if self.groups is None else SamplingDesign(self.rows, self.weights, self.frequency)

    def entries(self, groups: Ints, labels: Ints, classes: int) -> tuple[Ints, Ints, Ints]:
        """Number the pairs of a group and a class: each given pair's number, and each number's group and class."""
        keys = groups * classes + labels
        if self.units * classes <= 2 * len(keys):
            return keys, *np.divmod(np.arange(len(self.sizes) * classes), classes)
        found = steps(keys.astype(np.float64))
        distinct = np.empty(found.count, dtype=np.int64)
        distinct[found.of_row] = keys
        return found.of_row, *np.divmod(distinct, classes)

    @kept
    def unequal_weights(self) -> float:
        """How many times the variance of a mean grows through the sampling weights alone (Kish)."""
        return 1.0 if self.weights is None or self.frequency else dot(self.weights, self.weights) / self.total

    def draw(self, rng: np.random.Generator, rounds: int) -> Floats:
        """The row weights of bootstrap replicates: rounds by rows."""
        if self.plain and self.weights is not None:
            return rng.multinomial(int(self.total), self.weights / self.total, rounds).astype(np.float64)
        units = int(self.units)
        if units < _POISSON_FROM:
            return self.row_weights(bincount(rng.integers(units, size=(rounds, units)), None, units))
        # With this many units, independent Poisson counts are as good as draws with replacement, and far quicker.
        drawn = np.empty((rounds, units))
        bits = rng.bit_generator.random_raw(math.ceil(drawn.size / 4)).view(np.uint16)
        _read_off(bits, _poisson_quantiles(), drawn.reshape(-1))
        return self.row_weights(drawn)

    def row_weights(self, drawn: Floats) -> Floats:
        """From how often each unit was drawn."""
        drawn = drawn if self.groups is None else drawn.take(self.groups, axis=-1)
        return drawn if self.weights is None else drawn * self.weights

    def take(self, order: Ints) -> "SamplingDesign":
        """The same design with its rows in another order."""
        weights = None if self.weights is None else self.weights[order]
        return SamplingDesign(self.rows, weights, self.frequency, None if self.groups is None else self.groups[order])


@cache
def _poisson_quantiles() -> NDArray[np.uint8]:
    return special.pdtr(np.arange(12), 1.0).searchsorted((np.arange(2**16) + 0.5) / 2**16).astype(np.uint8)


@kernel(reads(np.uint16), reads(np.uint8), writes(np.float64))
def _read_off(bits: NDArray[Any], table: NDArray[Any], drawn: Floats) -> None:
    for place in range(len(drawn)):
        drawn[place] = table[bits[place]]
