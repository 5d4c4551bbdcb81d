"""Whether a target holds classes or numbers."""

import numpy as np

from tenfold.errors import InputError, listing
from tenfold.schemas import Task
from tenfold.tables.column import Column
from tenfold.tables.features import mixture_warnings
from tenfold.tables.numbers import read_numbers

_FEW = 20


def infer_task(column: Column) -> Task:
    """Text or two values mean classes. A few whole numbers that repeat could be either, and are refused."""
    if column.declared:
        return "regression" if column.declared == "number" else "classification"
    numbers = read_numbers(column)
    known = numbers.values[~np.isnan(numbers.values)]
    values = np.unique(known)
    if numbers.words:
        if len(values) > 2:
            mixture_warnings(column, numbers)
        return "classification"
    if len(values) <= 2:
        return "classification"
    if len(values) <= min(_FEW, len(known) / 2) and (values == np.floor(values)).all() and np.isfinite(values).all():
        raise InputError(
            f"{column.title} holds a few distinct whole numbers ({listing(map(int, values))}), which "
            'could be classes or amounts. Set `task` to "classification" or "regression".',
            "/task",
        )
    return "regression"
