"""Splits that a learner or a step makes inside its own training rows. Each keeps a unit's rows on one side."""

from math import ceil

import numpy as np

from tenfold.arrays import Bools, Ints, generator


def validation_rows(units: Ints, classes: Ints | None, share: float, seed: int) -> Bools:
    """A group holdout for early stopping: a share of the units, leaving every class a row to be fitted on."""
    order = generator(seed, "early stopping").permutation(np.unique(units))
    needed = units[[0] if classes is None else np.unique(classes, return_index=True)[1]]
    held = np.isin(units, order[~np.isin(order, needed)][: ceil(share * len(order))])
    if not held.any():
        raise ValueError("There are too few groups to hold some out for early stopping.")
    return held


def cross_fitting_folds(units: Ints, k: int, seed: int) -> list[tuple[Ints, Ints]]:
    """Shuffled group k-fold, as scikit-learn's `cv` takes it. A lone unit's rows are dealt out singly."""
    names, of_row = np.unique(units, return_inverse=True)
    if len(names) == 1:
        of_row = np.arange(len(units))
    count = int(of_row.max()) + 1
    folds = (generator(seed, "cross-fitting").permutation(count) % k)[of_row]
    return [(np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)) for fold in range(min(k, count))]
