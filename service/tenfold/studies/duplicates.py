"""Rows that are alike, found by hashing."""

import numpy as np
from numpy.typing import NDArray

from tenfold.arrays import Floats, generator
from tenfold.errors import InputError
from tenfold.schemas import Notice
from tenfold.tables.dataset import Dataset


def duplicate_rows(data: Dataset, columns: Floats) -> Notice | None:
    """Rows that are alike in every feature and the target, in different groups, more often than chance explains."""
    inputs, prints = _of_features_and_rows(data)
    if data.groups is None:
        copies = len(data) - _distinct(prints)
    else:
        copies = _distinct(prints + data.groups.astype(np.uint64)) - _distinct(prints)
    if copies < max(2, len(data) // 200):
        return None
    targets = np.unique(data.y, return_counts=True)[1] / len(data)
    alike = np.maximum((columns == np.roll(columns, 1, axis=1)).mean(axis=1), 1 / len(data))
    # Pairs with equal features: as independent features would give, or as those that differ in the target show.
    pairs = max(np.exp(np.log(alike).sum()) * len(data) ** 2 / 2, _equal_pairs(inputs) - _equal_pairs(prints))
    if 3 * pairs * (targets @ targets) > copies:
        return None
    message = (
        f"{copies:,} of {len(data):,} rows repeat another row in every feature and the target, so a model can be "
        "tested on a copy of its training rows. If they are the same case, remove them or give them one of `groups`."
    )
    return Notice(code="duplicate_rows", message=message)


def refuse_counts(data: Dataset) -> None:
    """A contingency table holds what there is to learn in its weights, which no learner sees."""
    if data.weights is None or (data.classes is None and not data.frequency) or not data.X.size:
        return
    inputs, prints = _of_features_and_rows(data)
    counts = np.unique(inputs, return_counts=True)[1]
    # In a survey, rows with the same features mostly have the same class too. A table of counts lists each once.
    if 2 * counts[counts > 1].sum() > len(data) and (data.frequency or _distinct(prints) == len(data)):
        raise InputError(
            "Most rows have the same features as another, so the weights seem to count the cases of each outcome. "
            "Learners are fitted without weights, and would miss that. Repeat each row by its count, and leave "
            "`weights` out.",
            "/weights",
        )


def _of_features_and_rows(data: Dataset) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
    """Fingerprints without the target, and with it."""
    inputs = _fingerprints(data.X)
    return inputs, inputs + _fingerprints(data.y[:, None].astype(np.float64))


def _fingerprints(values: Floats) -> NDArray[np.uint64]:
    words = np.ascontiguousarray(values).view(np.uint32)
    factors = generator(0, "fingerprints", words.shape[1]).integers(2**63, size=words.shape[1], dtype=np.uint64)
    return np.asarray(np.einsum("ij,j->i", words, 2 * factors + 1))


def _distinct(prints: NDArray[np.uint64]) -> int:
    return 1 + int(np.count_nonzero(np.diff(np.sort(prints))))


def _equal_pairs(prints: NDArray[np.uint64]) -> int:
    counts = np.unique(prints, return_counts=True)[1]
    return int(counts @ (counts - 1)) // 2
