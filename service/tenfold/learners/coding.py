"""How missing cells and categories reach a learner."""

from dataclasses import dataclass, field

import numpy as np

from tenfold.arrays import Ints
from tenfold.learners.steps import ImputeStep, TargetEncodeStep

_FEW_LEVELS = 32
_MANY_LEVELS = 1000
_ROWS_A_LEVEL = 10
"""One-hot columns raise least squares' error by about levels / rows, so with fewer rows by over a tenth."""


@dataclass(frozen=True)
class Coding:
    """What becomes of the columns before the other steps."""

    impute: ImputeStep | None = field(default_factory=ImputeStep)
    """None leaves missing numbers as NaN."""
    one_hot: bool = True
    """False leaves each category that is not targeted as one column of codes."""
    targeted: tuple[int, ...] = ()
    """The dataset's columns that are target encoded."""
    target_encode: TargetEncodeStep = field(default_factory=TargetEncodeStep)


def too_wide(levels: Ints, rows: int, encoded_width: int, most_cells: int) -> Ints:
    """The positions of the categories to target encode, since one-hot columns would overfit or fill the memory.

    `levels` is 0 for a number. The categories with the fewest levels have the first claim on the cells.
    """
    sparse = (levels > _MANY_LEVELS) | ((levels > _FEW_LEVELS) & (levels * _ROWS_A_LEVEL > rows))
    widths = np.where(sparse, encoded_width, np.maximum(levels, 1))
    order = np.argsort(widths, kind="stable")
    over = np.empty(len(levels), dtype=bool)
    over[order] = widths[order].cumsum() * rows > most_cells
    return np.flatnonzero((sparse | over) & (levels > max(encoded_width, 2)))
