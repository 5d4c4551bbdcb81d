"""k nearest neighbours."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field

from tenfold.learners.learner import Answer, DfMethod, Learner, Query, Training, both
from tenfold.learners.parameters import Count, ParameterError, Shape
from tenfold.learners.shortcuts.neighbors import NeighborSearch
from tenfold.learners.threads import thread_count, threaded_map

_MOST_NEIGHBORS_HELD = 4_000_000


class KnnLearner(Learner):
    """The mean, or the vote, of the nearest training rows."""

    type = "knn"
    estimators = both("sklearn.neighbors:KNeighbors")
    distance_based = True
    takes_weights = False
    varies = ("n_neighbors",)

    n_neighbors: Count = 5
    weights: Literal["uniform", "distance"] = "uniform"
    metric: Literal["minkowski", "euclidean", "manhattan", "chebyshev", "cosine"] = "minkowski"
    p: float = Field(default=2, ge=1, le=100)
    """The power of the Minkowski distance."""
    algorithm: Literal["auto", "ball_tree", "kd_tree", "brute"] = "auto"
    leaf_size: Count = 30

    @property
    def has_shortcut(self) -> bool:
        return self.metric != "cosine"

    def complexity(self) -> tuple[float, ...]:
        return (-self.n_neighbors,)

    def seconds(self, shape: Shape, queries: int) -> float:
        visited = min(shape.rows, 30 * 2 ** min(shape.columns, 20))
        return (
            1e-3 + 2e-8 * shape.cells + queries * (visited * (2e-9 + 1e-10 * shape.columns) + 2e-7 * self.n_neighbors)
        )

    def check(self, shape: Shape) -> None:
        super().check(shape)
        self.at_most("n_neighbors", shape.rows, "rows")
        if self.metric == "cosine" and self.algorithm.endswith("tree"):
            raise ParameterError("algorithm", f"A {self.algorithm} cannot use the cosine distance. Leave it out.")

    def shortcut(self, family: Sequence[Self], training: Training, query: Query) -> Sequence[Answer | None]:
        weighted = self.weights == "distance"
        settings, sizes = (
            (self.metric, self.p, self.algorithm, self.leaf_size, weighted),
            [m.n_neighbors for m in family],
        )
        threads = thread_count(training.X.size)
        count = max(1 + len(query.X) * max(sizes) // _MOST_NEIGHBORS_HELD, min(threads, len(query.X)))
        blocks = np.array_split(query.X, count)
        found = [*threaded_map(lambda rows: NeighborSearch(training, rows, *settings).answers(sizes), blocks, threads)]
        return found[0] if len(found) == 1 else [_joined(parts) for parts in zip(*found, strict=True)]

    def df_method(self, shape: Shape) -> DfMethod | None:
        return "trace" if self.weights == "distance" else "n_over_k"

    def df(self, model: Any, training: Training) -> float:
        return len(training.y) / (1 if self.weights == "distance" else self.n_neighbors)


def _joined(parts: Sequence[Any]) -> Answer | None:
    if any(part is None for part in parts):
        return None
    values, scores, _ = zip(*parts, strict=True)
    return Answer(np.concatenate(values), None if scores[0] is None else np.concatenate(scores))
