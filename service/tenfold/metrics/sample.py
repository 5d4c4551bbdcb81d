"""Predicted rows and their weights. Rows lie along the last axis; leading axes are candidates, splits or replicates."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import wraps
from inspect import unwrap
from typing import Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from tenfold.arrays import Floats, Ints
from tenfold.metrics.compiled import LARGE, is_warm, kernel, reads, writes

_COMPILED_FROM = 10_000
_COMPARED_UP_TO = 4
"""For this few places, a vectorised comparison with each is quicker than adding up in memory."""


@dataclass(frozen=True)
class Options:
    """The settings that some metrics take."""

    beta: float = 2.0
    max_fpr: float = 0.2
    top_k: int = 2
    quantile: float = 0.5
    costs: Floats | None = None
    """True classes by predicted classes. None charges 1 for every error."""
    size: float = 1.0
    """The number of rows that a total, such as the deviance, is stated for."""


@dataclass(frozen=True, eq=False)
class Rows:
    truth: NDArray[Any]
    """Numbers, or positions among the classes."""
    predicted: NDArray[Any]
    scores: Floats | None = None
    """Rows by classes. With two classes, one column for the positive class will do."""
    classes: int = 0
    positive: int | None = None
    options: Options = Options()
    memo: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return int(self.truth.shape[-1])

    @property
    def focus(self) -> int:
        """Of two classes, the one whose scores are read."""
        return 1 if self.positive is None else self.positive

    def score(self, label: int) -> Floats:
        assert self.scores is not None
        return self.scores[..., label if self.scores.shape[-1] > 1 else 0]

    def take(self, places: Ints | slice) -> "Rows":
        return replace(
            self,
            truth=self.truth[..., places],
            predicted=self.predicted[..., places],
            scores=None if self.scores is None else self.scores[..., places, :],
        )


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows under one weighting. Bootstrap replicates share their Rows, and with them every sort and loss."""

    rows: Rows
    weights: Floats | None = None
    memo: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    def mean(self, values: NDArray[Any]) -> Any:
        summed = values.sum(axis=-1) if self.weights is None else dot(values, self.weights)
        return np.divide(summed, total(self))


Owner = TypeVar("Owner", Rows, Sample)
T = TypeVar("T")


def once(function: Callable[[Owner], T]) -> Callable[[Owner], T]:
    """Keep a summary with the rows or sample it was made from, for every metric that needs it."""

    @wraps(function)
    def remembered(owner: Owner) -> T:
        if function not in owner.memo:
            owner.memo[function] = function(owner)
        summary: T = owner.memo[function]
        return summary

    return remembered


def is_made(summary: Callable[[Rows], object], rows: Rows) -> bool:
    return unwrap(summary) in rows.memo


class kept(Generic[T]):
    """`functools.cached_property`, without the lock that makes all requests queue for it in Python 3.11."""

    def __init__(self, function: Callable[[Any], T]) -> None:
        self.function = function

    def __get__(self, owner: Any, kind: type) -> T:
        value = owner.__dict__[self.function.__name__] = self.function(owner)
        return value


@once
def total(sample: Sample) -> Any:
    return np.float64(len(sample.rows)) if sample.weights is None else sample.weights.sum(axis=-1)


def dot(left: NDArray[Any], right: NDArray[Any]) -> Any:
    """Sums of products along the last axis, without waking BLAS threads in the web process."""
    return np.einsum("...i,...i->...", left, right)


def wide(values: Any) -> Floats:
    """One figure for each set of rows, shaped to meet those rows."""
    return np.asarray(values)[..., None]


def look_up(table: NDArray[Any], places: Ints) -> NDArray[Any]:
    """`table[..., places]`, where both may have leading axes."""
    if places.ndim == 1:
        return table.take(places, axis=-1)
    depth = max(table.ndim, places.ndim)
    return np.take_along_axis(table[(None,) * (depth - table.ndim)], places[(None,) * (depth - places.ndim)], -1)


def bincount(places: Ints, weights: Floats | None, width: int) -> Floats:
    """The weight at each of `width` places: `bincount` along the last axis."""
    if places.ndim == 1 and (weights is None or weights.ndim == 1) and (len(places) < _COMPILED_FROM or not width):
        return np.bincount(places, weights, width).astype(np.float64, copy=False)
    if places.ndim == 1 and weights is None and width <= _COMPARED_UP_TO:
        return np.array([np.count_nonzero(places == place) for place in range(width)], dtype=np.float64)
    places = places.astype(np.int64, copy=False)
    weights = None if weights is None else weights.astype(np.float64, copy=False)
    shape = places.shape if weights is None else np.broadcast_shapes(places.shape, weights.shape)
    places, weights = np.broadcast_to(places, shape), np.broadcast_to(1.0 if weights is None else weights, shape)
    if 0 < places.size < 10 * LARGE and not is_warm():  # Loading Numba would cost a script more than it saves.
        starts = width * np.arange(places.size // shape[-1]).reshape(*shape[:-1], 1)
        flat = np.bincount((places + starts).ravel(), weights.ravel(), width * starts.size)
        return flat.astype(np.float64, copy=False).reshape(*shape[:-1], width)
    sums = np.zeros((*places.shape[:-1], width))
    rows = places.shape[-1]
    if rows:
        _accumulate(places.reshape(-1, rows), weights.reshape(-1, rows), sums.reshape(-1, width))
    return sums


@kernel(reads(np.int64, 2, "A"), reads(np.float64, 2, "A"), writes(np.float64, 2))
def _accumulate(places: Ints, weights: Floats, sums: Floats) -> None:
    for batch in range(places.shape[0]):
        for row in range(places.shape[1]):
            sums[batch, np.uint64(places[batch, row])] += weights[batch, row]
