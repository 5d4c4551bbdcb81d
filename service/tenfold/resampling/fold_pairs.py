"""Splits that leave out two folds at once, so that one fit is an inner fit of both folds' outer splits."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np

from tenfold.resampling.splits import Folds

_FIRST_KEY = 2**30
"""Beyond the key of any outer split."""


@dataclass(frozen=True)
class FoldPairs:
    splits: Folds
    """Each tests the rows of its first fold, and then those of its second."""
    pairs: list[tuple[int, int]]
    """The two outer splits of each."""
    early: int
    """This many come first and give every outer split about half of its inner folds."""

    @classmethod
    def of(cls, outer: Folds, k: int) -> Self:
        """Pairs within each repeat of `k` folds. Neighbours round a ring come first, so all splits advance alike."""
        near = max(1, (k - 1) // 4)
        pairs = [pair for start in range(0, len(outer), k) for pair in combinations(range(start, start + k), 2)]
        early = [(a, b) for a, b in pairs if min(b - a, k - (b - a)) <= near]
        pairs = early + sorted(set(pairs) - set(early))
        sizes, folds = np.diff(outer.bounds), np.split(outer.tested, outer.bounds[1:-1])
        tested = np.concatenate([folds[fold] for pair in pairs for fold in pair])
        bounds = np.cumsum([0, *(sizes[a] + sizes[b] for a, b in pairs)])
        return cls(Folds(outer.rows, tested, bounds, _FIRST_KEY), pairs, len(early))
