"""The best subset of every size, by branch and bound."""

from collections.abc import Sequence

import numpy as np

from tenfold.arrays import Bools, Floats, Ints
from tenfold.metrics.compiled import compile_cached

_DEPENDENT = 1e-11
"""A column adds nothing once less than this share of it is left after projecting out those already chosen."""
_BETTER = 1e-12
"""The share of the total sum of squares by which a subset must beat an earlier one, so rounding breaks no tie."""


def best_subsets(Z: Floats, y: Floats, sizes: Sequence[int]) -> list[Ints]:
    """The columns with the least residual sum of squares for each size; fewer where more add nothing.

    The columns of `Z` are centred with norm 1 or 0, and `y` is centred.
    """
    most = min(max(sizes), Z.shape[1], len(y) - 1)
    y = y / (np.linalg.norm(y) or 1)
    moments = Z.T @ y
    if most <= 1:
        first = np.flatnonzero(moments**2 >= (moments**2).max() - _BETTER)[:1]
        return [first[: min(size, most)] for size in sizes]
    gram = np.block([[Z.T @ Z, moments[:, None]], [moments, np.ones(1)]])
    wanted = np.isin(np.arange(most + 1), np.minimum(sizes, most))
    subsets = _search(gram, wanted, Z.shape[1] < len(y) - 1)
    return [np.sort(subsets[min(size, len(subsets) - 1), : min(size, len(subsets) - 1)]) for size in sizes]


@compile_cached
def _search(gram: Floats, wanted: Bools, bounded: bool) -> Ints:
    """Depth first. A node has chosen some columns, and holds the others' sums of products with those projected out.

    Its children each add one column, strongest first, and may go on only with the weaker ones. A child is skipped
    where even all of those together cannot beat the best known subset of any size that it could reach.
    """
    most, greedy = len(wanted) - 1, True
    least, subsets, chosen = np.full(most + 1, np.inf), np.zeros((most + 1, most), np.int64), np.zeros(most, np.int64)
    # Each entry: depth, the parent's matrix and columns, the child's place in them, and its bound.
    stack = [(0, gram, np.arange(len(gram) - 1), -1, 0.0)]
    while stack:
        depth, parent, columns, place, bound = stack.pop()
        # The first descent goes as deep as any can: it finds how many columns are independent.
        greedy = greedy and place <= 0
        count, reach = len(columns), most if greedy else 0
        for size in range(depth + 1, min(most, depth + count - place - 1) + 1):
            if wanted[size] and bound < least[size] - _BETTER:
                reach = max(reach, size)
        if reach == 0:
            continue
        if depth:
            chosen[depth - 1] = columns[place]
        pivot = parent[place] / parent[place, place] if depth else np.zeros(count + 1)
        remaining = parent[count, count] - pivot[count] * parent[place, count]
        gains = np.full(count, -1.0)
        for j in range(place + 1, count):
            norm = parent[j, j] - pivot[j] * parent[place, j]
            if norm > _DEPENDENT:
                gains[j] = (parent[count, j] - pivot[count] * parent[place, j]) ** 2 / norm
        top = gains.max()
        if top < 0:
            if greedy:
                most, wanted[depth] = depth, True
            continue
        if remaining - top < least[depth + 1] - _BETTER:
            least[depth + 1] = remaining - top
            for size in range(depth):
                subsets[depth + 1, size] = chosen[size]
            subsets[depth + 1, depth] = columns[np.argmax(gains >= top - _BETTER)]
        if reach == depth + 1:
            continue
        order = np.argsort(-np.round(gains, 12), kind="mergesort")[: np.count_nonzero(gains >= 0)]
        rows = np.append(order, count)
        node = np.empty((len(rows), len(rows)))
        for a, row in enumerate(rows):
            for b, column in enumerate(rows):
                node[a, b] = parent[row, column] - pivot[row] * parent[place, column]
        bounds = _bounds(node) if bounded else np.zeros(len(order))
        names = columns[order]
        for child in range(len(order) - 1, -1, -1):
            stack.append((depth + 1, node, names, child, bounds[child]))
    return subsets[: most + 1]


@compile_cached
def _bounds(node: Floats) -> Floats:
    """The residual sum of squares with each column and all those after it."""
    last = len(node) - 1
    work, moments, remaining = node.copy(), node[last].copy(), node[last, last]
    bounds = np.empty(last)
    for k in range(last - 1, -1, -1):
        if work[k, k] > _DEPENDENT:
            remaining -= moments[k] ** 2 / work[k, k]
            for a in range(k):
                factor = work[k, a] / work[k, k]
                moments[a] -= factor * moments[k]
                for b in range(a + 1):
                    work[a, b] -= factor * work[k, b]
        bounds[k] = remaining
    return bounds
