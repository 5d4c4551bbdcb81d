"""Cells read as the names of groups or folds, of which there may be very many."""

from typing import Any

import numpy as np

from tenfold.arrays import Ints
from tenfold.schemas import Label
from tenfold.tables.column import Column
from tenfold.tables.spelling import likeness, refuse_inexact, spellings

_NO_GROUP = frozenset({"NA", "NaN", "nan", "null", "NULL", "None", "N/A", "#N/A", "?"})


def code_groups(column: Column) -> tuple[Ints, list[Any]]:
    """Each row's position among the sorted distinct values, with -1 for a missing one, and those values."""
    refuse_inexact(column)
    distinct, options = column.distinct(), column.source.options
    if isinstance(column.cells, np.ndarray) and not options.na_values:
        return distinct.codes, distinct.values
    labels = spellings(column, _NO_GROUP)
    if options.similar_labels == "merge":
        first: dict[str, Label] = {}
        labels = [None if label is None else first.setdefault(likeness(label), label) for label in labels]
    found = dict.fromkeys(labels)
    numbers = sorted(label for label in found if isinstance(label, int))
    levels: list[Label] = [*numbers, *sorted(label for label in found if isinstance(label, str))]
    positions: dict[Label | None, int] = dict(zip(levels, range(len(levels)), strict=True))
    return distinct.recoded([positions.get(label, -1) for label in labels]), levels
