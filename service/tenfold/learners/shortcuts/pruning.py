"""One tree holds every smaller one.

A tree grown best first numbers its nodes in the order of their splits, so its first 2·L − 1 nodes are the tree with L
leaves. Its nodes down to a depth are the tree of that depth, but for how random ties fall. Minimal cost-complexity
pruning collapses a node whose subtree costs no less than a leaf there would.
"""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from tenfold.arrays import Bools, Floats, Ints
from tenfold.metrics.compiled import kernel, reads, writes


def pruned_nodes(tree: Any, limits: Sequence[tuple[int | None, int | None, float]]) -> Iterator[Ints | None]:
    """For each `max_leaf_nodes`, `max_depth` and `ccp_alpha`, the node that answers for each of the full tree's nodes.

    None where rounding would decide whether a node is pruned.
    """
    left, right = (np.array(children, dtype=np.int64) for children in (tree.children_left, tree.children_right))
    risks = tree.impurity * tree.weighted_n_node_samples / tree.weighted_n_node_samples[0]
    depths = tree.compute_node_depths() if len({depth for _, depth, _ in limits}) > 1 else None  # The root's is 1.
    for leaves, depth, alpha in limits:
        nodes, stops = len(left) if leaves is None else min(2 * leaves - 1, len(left)), np.arange(len(left))
        is_leaf = (left < 0) | (right >= nodes)
        if depths is not None and depth is not None:
            is_leaf |= depths > depth
        certain = _prune(left, right, nodes, alpha > 0, risks + alpha, is_leaf, stops)
        yield stops if certain else None


@kernel(reads(np.int64), reads(np.int64), np.int64, np.bool_, writes(np.float64), writes(np.bool_), writes(np.int64))
def _prune(left: Ints, right: Ints, nodes: int, by_cost: bool, costs: Floats, is_leaf: Bools, stops: Ints) -> bool:
    """A child comes after its parent, so costs add up in one pass backwards and stops spread in one forwards."""
    for node in range(nodes - 1 if by_cost else -1, -1, -1):
        if not is_leaf[node]:
            below = costs[left[node]] + costs[right[node]]
            if abs(below - costs[node]) <= 1e-11 * abs(costs[node]):
                return False
            is_leaf[node] = costs[node] < below
            costs[node] = min(costs[node], below)
    for node in range(len(left)):
        if left[node] >= 0 and (is_leaf[node] or stops[node] != node):
            stops[left[node]] = stops[right[node]] = stops[node]
    return True
