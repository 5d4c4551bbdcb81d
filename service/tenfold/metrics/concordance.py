"""Concordant less discordant pairs for each row, in O(n log n): the heart of Kendall's tau."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tenfold.arrays import Floats, Ints
from tenfold.metrics.compiled import kernel, reads, writes
from tenfold.metrics.ordering import Steps
from tenfold.metrics.sample import bincount, look_up

_CACHED_LEVELS = 10
_SIGNS = np.array([-1.0, 1.0])


def twice_net_before(x: Steps, y: Steps, weights: Floats | None) -> Floats:
    """For each row, twice the weight of the rows before it in x that are below it in y, less those above it.

    Rows that tie with it in x count once: they come before it in just one of two sweeps.
    """
    weights = np.ones(1) if weights is None else weights
    shape = np.broadcast_shapes(x.order.shape, y.of_row.shape, weights.shape)
    rows, levels = shape[-1], (y.count - 1).bit_length()
    low = levels // 2 if levels > _CACHED_LEVELS else 0
    orders, net = [x.order], np.zeros(shape)
    if x.of_row.max(axis=-1).min() + 1 < rows:
        sizes = bincount(x.of_row, None, x.count).astype(np.int64)
        mirrors = look_up(2 * sizes.cumsum(axis=-1) - sizes - 1, look_up(x.of_row, x.order)) - np.arange(rows)
        orders.append(look_up(x.order, mirrors))
    tree, starts = np.empty(2 << (levels - low)), np.empty((1 << (levels - low)) + 1, np.int64)
    scratch = np.empty((2, rows), np.int64), np.empty(rows), tree, starts

    def flat(values: NDArray[Any]) -> NDArray[Any]:
        return np.broadcast_to(values, shape).reshape(-1, rows)

    for order in orders:
        _sweep(
            flat(order),
            flat(y.of_row),
            flat(weights),
            levels - low,
            low,
            2 / len(orders),
            net.reshape(-1, rows),
            *scratch,
        )
    return net


@kernel(
    reads(np.int64, 2, "A"),
    reads(np.int64, 2, "A"),
    reads(np.float64, 2, "A"),
    np.int64,
    np.int64,
    np.float64,
    writes(np.float64, 2),
    writes(np.int64, 2),
    writes(np.float64),
    writes(np.float64),
    writes(np.int64),
    passes=10,
)
def _sweep(
    order: Ints,
    y: Ints,
    weights: Floats,
    high: int,
    low: int,
    scale: float,
    net: Floats,
    keys: Ints,
    carried: Floats,
    tree: Floats,
    starts: Ints,
) -> None:
    """Rows enter a binary tree of sums over the `high` bits of y, then each leaf's rows one over the `low` bits.

    Two small trees stay in the processor's cache, where one deep tree would not.
    """

    def enter(leaf: int, levels: int, weight: float) -> float:
        node, below = np.uint64(leaf + (1 << levels)), 0.0
        for _ in range(levels):
            below += tree[node ^ np.uint64(1)] * _SIGNS[node & np.uint64(1)]
            tree[node] += weight
            node >>= np.uint64(1)
        return below

    for batch in range(len(order)):
        starts.fill(0)
        for place in range(order.shape[1]):
            keys[0, place] = y[batch, np.uint64(order[batch, place])]
        for place in range(order.shape[1]):
            starts[np.uint64((keys[0, place] >> low) + 1)] += 1
        for leaf in range(1, len(starts)):
            starts[leaf] += starts[leaf - 1]
        tree.fill(0.0)
        for place in range(order.shape[1]):
            row, leaf = order[batch, place], keys[0, place] >> low
            dealt = np.uint64(starts[np.uint64(leaf)])
            starts[np.uint64(leaf)] += 1
            keys[1, dealt] = (row << low) | (keys[0, place] - (leaf << low))
            carried[dealt] = enter(leaf, high, weights[batch, np.uint64(row)])
        for leaf in range(len(starts) - 1 if low else 0):
            tree.fill(0.0)
            for place in range(starts[leaf - 1] if leaf else 0, starts[leaf]):
                key = keys[1, np.uint64(place)]
                carried[np.uint64(place)] += enter(key & ((1 << low) - 1), low, weights[batch, np.uint64(key >> low)])
        for place in range(order.shape[1]):
            net[batch, np.uint64(keys[1, place] >> low)] += scale * carried[place]
