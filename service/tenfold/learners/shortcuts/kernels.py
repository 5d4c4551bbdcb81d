"""Radial kernels by matrix products. libsvm takes one pair of rows at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tenfold.arrays import Floats

_BLOCK_CELLS = 100_000


def radial_kernel(rows: Floats, vectors: Floats, gamma: float) -> Floats | None:
    """exp(−γ·‖x − v‖²) for each row and vector; None where rounding could reach 1e-9."""
    rows, vectors = _scaled(rows, vectors, gamma)
    if not _norms(vectors).max() < 1e6:
        return None
    kernel = np.empty((len(rows), len(vectors)))
    for block, values in _kernel_blocks(rows, vectors):
        kernel[block] = values
    return kernel


def radial_margins(model: Any, gamma: float, rows: Floats) -> Floats | None:
    """Σ α·exp(−γ·‖x − v‖²) + b over the support vectors; None where rounding could reach 1e-9."""
    if not len(model.support_vectors_) or not len(rows):
        return None
    weights, (rows, vectors) = model.dual_coef_[0], _scaled(rows, model.support_vectors_, gamma)
    if not np.abs(weights) @ (1 + _norms(vectors)) < 1e6:
        return None
    margins = np.concatenate([values @ weights for _, values in _kernel_blocks(rows, vectors)])
    return np.asarray(margins + model.intercept_[0])


def _scaled(rows: Floats, vectors: Floats, gamma: float) -> tuple[Floats, Floats]:
    offset = vectors.mean(axis=0)
    return np.sqrt(gamma) * (rows - offset), np.sqrt(gamma) * (vectors - offset)


def _norms(X: Floats) -> Floats:
    return np.asarray(np.einsum("ij,ij->i", X, X))


def _kernel_blocks(rows: Floats, vectors: Floats) -> Iterator[tuple[slice, Floats]]:
    """A few rows at a time, so that the work stays in the processor's cache."""
    left = np.column_stack([2 * rows, -_norms(rows), np.ones(len(rows))])
    right = np.column_stack([vectors, np.ones(len(vectors)), -_norms(vectors)]).T.copy()
    step = max(_BLOCK_CELLS // len(vectors), 16)
    for block in (slice(start, start + step) for start in range(0, len(rows), step)):
        exponents = left[block] @ right
        yield block, np.exp(exponents, out=exponents)
