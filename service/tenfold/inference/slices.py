"""A search for the rules on one or two binned columns under which a loss is highest. It proposes, and tests nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tenfold.arrays import Bools, Floats, Ints
from tenfold.metrics.compiled import kernel, reads, writes
from tenfold.metrics.sample import dot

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
    places = np.column_stack([each.codes for each in columns])
    places[:, 1:] += np.cumsum([each.bins for each in columns])[:-1]
    for found in range(most):
        if weights.sum() < 2 * FEWEST_ROWS:
            return
        centred = losses - dot(weights, losses) / weights.sum()
        if (variance := dot(weights, centred**2) / weights.sum()) < 1e-24:
            return
        if found and groups is not None:
            variance = max(variance, np.square(np.bincount(groups, weights * centred)).sum() / weights.sum())
        score, rule = max(_best_rules(columns, places, weights * centred / np.sqrt(variance), weights))
        if score == -np.inf or (found and score < 0):
            return
        yield rule
        weights[selected([each.codes for each in columns], rule)] = 0


def selected(codes: Sequence[Ints], rule: Sequence[Span]) -> Bools:
    return np.logical_and.reduce([(codes[at] >= first) & (codes[at] <= last) for at, first, last in rule])


def _best_rules(
    columns: Sequence[Binned], places: Ints, excess: Floats, weights: Floats
) -> Iterator[tuple[float, list[Span]]]:
    """For each column and each pair, from their histograms. `places` numbers the bins of all columns end to end."""
    total, ends = weights.sum(), np.cumsum([each.bins for each in columns])
    for a, one in enumerate(columns):
        crossed = np.zeros((one.bins, ends[-1], 2))
        _cross_tabulate(places[:, a:], one.codes, excess, weights, crossed)
        alone, *with_others = np.split(one.summed(crossed), ends[:-1], axis=1)[a:]
        scores = _squared_z(alone.sum(axis=1), total) - one.penalties - 2 * np.log(len(columns))
        yield scores.max(), [_span(columns, a, scores.argmax())]
        for b, by_bin in enumerate(with_others, a + 1):
            scores = _squared_z(columns[b].summed(by_bin.swapaxes(0, 1)), total).T
            scores = scores - one.penalties[:, None] - columns[b].penalties - 4 * np.log(len(columns))
            first, second = np.unravel_index(scores.argmax(), scores.shape)
            yield scores.max(), [_span(columns, a, first), _span(columns, b, second)]


@kernel(reads(np.int64, 2, "A"), reads(np.int64), reads(np.float64), reads(np.float64), writes(np.float64, 3))
def _cross_tabulate(places: Ints, codes: Ints, excess: Floats, weights: Floats, sums: Floats) -> None:
    for row in range(len(codes)):
        code, loss, weight = np.uint64(codes[row]), excess[row], weights[row]
        for column in range(places.shape[1]):
            place = np.uint64(places[row, column])
            sums[code, place, 0] += loss
            sums[code, place, 1] += weight


@np.errstate(all="ignore")
def _squared_z(histogram: Floats, total: float) -> Floats:
    sums, sizes = histogram[..., 0], histogram[..., 1]
    allowed = (sums > 0) & (sizes >= FEWEST_ROWS) & (sizes <= LARGEST_SHARE * total)
    return np.where(allowed, sums * sums * total / (sizes * (total - sizes)), -np.inf)


def _span(columns: Sequence[Binned], place: int, condition: np.intp) -> Span:
    return Span(place, int(columns[place].firsts[condition]), int(columns[place].lasts[condition]))
