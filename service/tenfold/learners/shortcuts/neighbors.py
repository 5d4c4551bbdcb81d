"""One neighbour query for every k."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tenfold.arrays import Bools, Floats, Ints
from tenfold.learners.learner import Answer, Training
from tenfold.learners.parameters import load

_SPARE = 8
"""Neighbours beyond the largest k, to see where a run of tied ones ends."""
_TIED = 1e-12
"""Squared distances this close, as a share of the points' squared norms, could be in either order."""
_TOUCHING = 1e-5
"""Below this share, a squared distance has too few right digits to serve as a weight."""
_MOST_PARTITIONED = 8000
"""From about this many training rows, scikit-learn's heap is faster than a partition."""
_BLOCK_CELLS = 60_000


def _nearest_by_partition(X: Floats, rows: Floats, count: int) -> tuple[Floats, Ints]:
    """The Euclidean distances and positions of each row's nearest, in order."""
    squares, neighbors = np.empty((len(rows), count)), np.empty((len(rows), count), dtype=np.int64)
    norms, doubled, step = np.einsum("ij,ij->i", X, X), -2 * rows, max(_BLOCK_CELLS // len(X), min(X.shape[1], 256))
    for block in (slice(start, start + step) for start in range(0, len(rows), step)):
        partial = doubled[block] @ X.T
        partial += norms
        neighbors[block] = np.argpartition(partial, count - 1)[:, :count]
        squares[block] = np.take_along_axis(partial, neighbors[block], axis=1)
    order = squares.argsort(axis=1) + count * np.arange(len(rows))[:, None]
    squares = squares.take(order) + np.einsum("ij,ij->i", rows, rows)[:, None]
    return np.sqrt(squares.clip(0)), neighbors.take(order)


@dataclass
class NeighborSearch:
    """Where a tie decides who is a neighbour, only the search that scikit-learn itself would run gives its answer."""

    training: Training
    rows: Floats
    metric: str
    p: float
    algorithm: str
    leaf_size: int
    weighted: bool

    def answers(self, sizes: Sequence[int]) -> list[Answer | None]:
        possible = sorted({size for size in sizes if size <= len(self.training.y)})
        if not possible or not len(self.rows):
            return [None] * len(sizes)
        distances, neighbors = self._search(min(possible[-1] + _SPARE, len(self.training.y)))
        by_tree = self._doubtful(distances, neighbors, self.training.X.mean(axis=0))
        by_brute = by_tree if self._uses_tree(possible[-1]) else self._doubtful(distances, neighbors, 0.0)
        weights = 1 / np.maximum(distances, 1e-300) if self.weighted else np.ones(distances.shape)
        answers, totals, done = {}, np.zeros((1, 1)), 0
        for size in possible:
            totals = totals + self._accumulate(neighbors[:, done:size], weights[:, done:size])
            doubtful = (by_tree if self._uses_tree(size) else by_brute)[:, size - 1]
            answers[size], done = self._answer(totals, size, doubtful), size
        return [answers.get(size) for size in sizes]

    def _uses_tree(self, size: int) -> bool:
        rows, columns = self.training.X.shape
        return self.algorithm != "brute" and (self.algorithm != "auto" or (columns <= 15 and size < rows // 2))

    def _brute_force(self, X: Floats) -> Any:
        return load("sklearn.neighbors:NearestNeighbors")(algorithm="brute", metric=self.metric, p=self.p).fit(X)

    def _search(self, count: int) -> tuple[Floats, Ints]:
        X, offset = self.training.X, self.training.X.mean(axis=0)
        if self._tree_is_faster(count):
            distances, neighbors = self._tree.query(self.rows, count)
        elif len(X) <= _MOST_PARTITIONED and (self.metric == "euclidean" or (self.metric, self.p) == ("minkowski", 2)):
            distances, neighbors = _nearest_by_partition(X - offset, self.rows - offset, count)
        else:
            distances, neighbors = self._brute_force(X - offset).kneighbors(self.rows - offset, count)
        return distances, neighbors

    def _tree_is_faster(self, count: int) -> bool:
        """It depends on how many dimensions the data really has, so a large search first tries a few rows."""
        rows, columns = self.training.X.shape
        if rows * len(self.rows) < 2e7 or columns > 50:
            return bool(rows > 100 << min(columns, 40))
        probes = self.rows[:: len(self.rows) // 32 + 1]
        self._tree.query(probes, count)
        return bool(self._tree.get_n_calls() < rows * len(probes) / 8)

    def _doubtful(self, distances: Floats, neighbors: Ints, origin: Floats | float) -> Bools:
        """Rows by k: whether rounding, in a search that measures from `origin`, could change the prediction."""
        X, rows, squares = self.training.X - origin, self.rows - origin, distances**2
        norms = (np.einsum("ij,ij->i", rows, rows) + np.einsum("ij,ij->i", X, X).max())[:, None]
        tied = np.zeros(squares.shape, dtype=bool)
        tied[:, :-1] = ~(np.diff(squares) > _TIED * norms)
        if tied.any():
            # A run of tied neighbours is harmless if it has one target and is seen to end.
            targets = self.training.y[neighbors]
            harmful = np.full(tied.shape, squares.shape[1] < len(X))
            harmful[:, :-1] = tied[:, :-1] & (targets[:, 1:] != targets[:, :-1])
            runs = (np.cumsum(~tied) - ~tied.ravel()).reshape(tied.shape)
            tied &= np.bincount(runs.ravel(), harmful.ravel())[runs] > 0
        return tied | (squares[:, :1] <= _TOUCHING * norms) if self.weighted else tied

    def _accumulate(self, neighbors: Ints, weights: Floats) -> Floats:
        """For each row, the weight of each class; or the weighted sum of the targets, and the weight."""
        targets, classes = self.training.y[neighbors], self.training.classes
        if classes is None:
            return np.column_stack([np.einsum("ij,ij->i", targets, weights), weights.sum(axis=1)])
        cells = targets + classes * np.arange(len(targets))[:, None]
        votes = np.bincount(cells.ravel(), weights.ravel(), classes * len(targets))
        return np.asarray(votes, dtype=np.float64).reshape(-1, classes)

    def _answer(self, totals: Floats, size: int, doubtful: Bools) -> Answer | None:
        if doubtful.any():
            if not (self._uses_tree(size) or self._whole_numbers):
                return None
            totals = totals.copy()
            totals[doubtful] = self._ask_again(self.rows[doubtful], size)
        if self.training.classes is None:
            return Answer(totals[:, 0] / totals[:, 1])
        scores = totals / (totals.sum(axis=1, keepdims=True) if self.weighted else size)
        if self.weighted and (np.diff(np.sort(scores)[:, -2:]) < 1e-9).any():
            return None
        return Answer.likeliest(scores)

    @cached_property
    def _tree(self) -> Any:
        kind = load("sklearn.neighbors:BallTree" if self.algorithm == "ball_tree" else "sklearn.neighbors:KDTree")
        power = {"p": self.p} if self.metric == "minkowski" else {}
        return kind(self.training.X, self.leaf_size, metric=self.metric, **power)

    @cached_property
    def _whole_numbers(self) -> bool:
        """Whether brute force is free of rounding, so that a row's neighbours do not depend on the rows beside it."""
        return all(np.abs(X).max() < 1e5 and (np.round(X) == X).all() for X in (self.training.X, self.rows))

    @cached_property
    def _brute(self) -> Any:
        return self._brute_force(self.training.X)

    def _ask_again(self, rows: Floats, size: int) -> Floats:
        distances, neighbors = (self._tree.query if self._uses_tree(size) else self._brute.kneighbors)(rows, size)
        if not self.weighted:
            return self._accumulate(neighbors, np.ones(distances.shape))
        touching = distances == 0
        weights = np.where(touching[:, :1], touching, 1 / np.where(touching, 1, distances))
        return self._accumulate(neighbors, weights)
