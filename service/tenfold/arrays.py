"""Array types, mid-ranks, and the one way to derive random numbers from a request's seed."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def generator(seed: int, purpose: str, *keys: int) -> np.random.Generator:
    """An independent stream for each purpose and key, so no draw depends on the worker or on what ran before."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(*purpose.encode(), 256, *keys)))


def midpoints(weights: Floats | Ints) -> Floats:
    """For each step, the weight of the steps before it plus half its own: of counts, the mid-ranks."""
    return np.asarray(np.cumsum(weights, axis=-1) - weights / 2)
