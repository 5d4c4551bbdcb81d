"""A search for the rules on one or two binned columns under which a loss is highest. It proposes, and tests nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

import numpy as np

from tenfold.arrays import Bools, Floats, Ints
from tenfold.metrics.sample import bincount, dot

FEWEST_ROWS = 15
LARGEST_SHARE = 0.6


class Span(NamedTuple):
    """The bins of one column from `first` to `last`."""

    column: int
    first: int
    last: int


@dataclass(frozen=True)
class Binned:
    codes: Ints
    firsts: Ints
    lasts: Ints
    """Each condition takes the bins from its first to its last."""
    penalties: Floats
    """2 log of the number of conditions of its kind: about the largest z² that noise gives among them."""

    @classmethod
    def of(cls, codes: Ints, bins: int, ordered: bool) -> "Binned":
        """The last bin holds missing values. An ordered column offers every run of its other bins."""
        firsts = lasts = np.arange(bins)
        if ordered:
            firsts, lasts = (np.append(each, bins - 1) for each in np.triu_indices(bins - 1))
        inner = ordered & (firsts > 0) & (lasts < bins - 2)
        return cls(codes, firsts, lasts, 2 * np.log(np.where(inner, len(firsts), (~inner).sum())))

    @property
    def bins(self) -> int:
        return int(self.lasts[-1]) + 1

    def summed(self, by_bin: Floats) -> Floats:
        """From bins to conditions, along the first axis."""
        running = np.concatenate([np.zeros_like(by_bin[:1]), by_bin.cumsum(axis=0)])
        return np.asarray(running[self.lasts + 1] - running[self.firsts])


def costliest_rules(
    columns: Sequence[Binned], losses: Floats, weights: Floats, groups: Ints | None, most: int
) -> Iterator[list[Span]]:
    """Sequential covering: take the rule with the highest penalised z², set its rows aside, and search the others.

    `weights` have a mean of 1, or count rows. It stops where the best rule is no better than noise would give, counting
    the design effect of `groups`: each needless rule would cost the others power.
    """
    weights, losses = weights.copy(), losses / (np.abs(losses).max() or 1)
    for found in range(most):
        if weights.sum() < 2 * FEWEST_ROWS:
            return
        centred = losses - dot(weights, losses) / weights.sum()
        if (variance := dot(weights, centred**2) / weights.sum()) < 1e-24:
            return
        if found and groups is not None:
            variance = max(variance, np.square(np.bincount(groups, weights * centred)).sum() / weights.sum())
        score, rule = max(_best_rules(columns, weights * centred / np.sqrt(variance), weights))
        if score == -np.inf or (found and score < 0):
            return
        yield rule
        weights[selected([each.codes for each in columns], rule)] = 0


def selected(codes: Sequence[Ints], rule: Sequence[Span]) -> Bools:
    return np.logical_and.reduce([(codes[at] >= first) & (codes[at] <= last) for at, first, last in rule])


def _best_rules(columns: Sequence[Binned], excess: Floats, weights: Floats) -> Iterator[tuple[float, list[Span]]]:
    """For each column and each pair, from their histograms."""
    total = weights.sum()
    for place, one in enumerate(columns):
        sums, sizes = (one.summed(bincount(one.codes, each, one.bins)) for each in (excess, weights))
        scores = _squared_z(sums, sizes, total) - one.penalties - 2 * np.log(len(columns))
        yield scores.max(), [_span(columns, place, scores.argmax())]
    for a, b in combinations(range(len(columns)), 2):
        one, other = columns[a], columns[b]
        cells = one.codes * other.bins + other.codes
        sums, sizes = (
            one.summed(other.summed(bincount(cells, each, one.bins * other.bins).reshape(one.bins, -1).T).T)
            for each in (excess, weights)
        )
        scores = _squared_z(sums, sizes, total) - one.penalties[:, None] - other.penalties - 4 * np.log(len(columns))
        first, second = np.unravel_index(scores.argmax(), scores.shape)
        yield scores.max(), [_span(columns, a, first), _span(columns, b, second)]


@np.errstate(all="ignore")
def _squared_z(sums: Floats, sizes: Floats, total: float) -> Floats:
    allowed = (sums > 0) & (sizes >= FEWEST_ROWS) & (sizes <= LARGEST_SHARE * total)
    return np.where(allowed, sums * sums * total / (sizes * (total - sizes)), -np.inf)


def _span(columns: Sequence[Binned], place: int, condition: np.intp) -> Span:
    return Span(place, int(columns[place].firsts[condition]), int(columns[place].lasts[condition]))
