"""How rows were sampled: what counts as one independent unit, and so how far a figure can vary."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

from tenfold.arrays import Floats, Ints
from tenfold.metrics.compiled import kernel, reads, writes
from tenfold.metrics.ordering import steps
from tenfold.metrics.sample import bincount, dot, kept

_POISSON_FROM = 10_000


@dataclass(frozen=True)
class Spread:
    """The sampling distribution of a figure."""

    variance: float
    skew: float
    df: float
    """Degrees of freedom by Satterthwaite: few where a few units make up the variance."""

    @classmethod
    def of(cls, shares: Floats, repeats: Floats | None, units: float, correction: float = 1.0) -> "Spread":
        """From each unit's share of the figure's error; `repeats` units have each share."""
        sums = np.zeros(3)
        _power_sums(shares, np.broadcast_to(1.0, shares.shape) if repeats is None else repeats, sums)
        squares, cubes, fourths = sums
        unevenness = fourths - squares**2 / units
        df = min(units - 1, 2 * squares**2 / unevenness) if unevenness > 0 else units - 1
        return cls(squares * correction, cubes / squares**1.5 if squares > 0 else 0.0, max(df, 1.0))


@kernel(reads(np.float64), reads(np.float64, 1, "A"), writes(np.float64))
def _power_sums(values: Floats, repeats: Floats, sums: Floats) -> None:
    squares = cubes = fourths = 0.0
    for place in range(len(values)):
        square = values[place] * values[place] * repeats[place]
        squares += square
        cubes += square * values[place]
        fourths += square * values[place] * values[place]
    sums[0], sums[1], sums[2] = squares, cubes, fourths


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

    def by_unit(self, values: Floats) -> Floats:
        """Weighted sums within units, for a design that is not plain."""
        weighted = values if self.weights is None else values * self.weights
        return weighted if self.groups is None else bincount(self.groups, weighted, self._groups)

    def spread(self, influence: Floats) -> Spread:
        """The spread of a figure whose error is the weighted mean of `influence`."""
        if self.plain:
            return Spread.of(influence, self.weights, self.units, 1 / (self.total * (self.total - 1)))
        spread = Spread.of(self.by_unit(influence) * self._leverage, None, self.units, 1 / self.total**2)
        return Spread(spread.variance, spread.skew, max(1.0, min(spread.df, self.effective - 1)))

    @kept
    def _leverage(self) -> Floats:
        """A heavy unit pulls the figure towards itself, which hides part of its own deviation."""
        rest = self.total - self.sizes
        np.maximum(rest, 1e-12 * self.total, out=rest)
        return np.sqrt(np.divide(self.total, rest, out=rest), out=rest)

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
            return self._weighted(bincount(rng.integers(units, size=(rounds, units)), None, units))
        # With this many units, independent Poisson counts are as good as draws with replacement, and far quicker.
        drawn = np.empty((rounds, units))
        bits = rng.bit_generator.random_raw(math.ceil(drawn.size / 4)).view(np.uint16)
        _read_off(bits, _poisson_quantiles(), drawn.reshape(-1))
        return self._weighted(drawn)

    def folds(self, rng: np.random.Generator, count: int) -> Iterable[Floats]:
        """The row weights of each of the folds that share out the units."""
        if self.plain and self.weights is not None:
            return rng.multinomial(self.weights.astype(np.int64), np.full(count, 1 / count)).T.astype(np.float64)
        fold_of_unit = rng.permutation(int(self.units)) % count
        return (self._weighted((fold_of_unit == fold) * 1.0) for fold in range(count))

    def _weighted(self, drawn: Floats) -> Floats:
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
