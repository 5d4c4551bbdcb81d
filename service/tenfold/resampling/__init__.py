"""Rows to splits."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from tenfold.resampling.bootstrap import Bootstrap
from tenfold.resampling.folds import KFold, LeaveOneOut, Predefined
from tenfold.resampling.holdout import Holdout, Subsampling
from tenfold.resampling.method import Method
from tenfold.resampling.splits import Drawn, Folds, Split, others, tested_rows
from tenfold.resampling.time_series import TimeSeries, time_steps
from tenfold.resampling.units import Units
from tenfold.tables.dataset import Dataset

__all__ = [
    "FIVE_FOLDS_FROM",
    "ONE_REPEAT_FROM",
    "Bootstrap",
    "Drawn",
    "Folds",
    "Holdout",
    "KFold",
    "LeaveOneOut",
    "Method",
    "Predefined",
    "Resampling",
    "Split",
    "Subsampling",
    "TimeSeries",
    "Units",
    "default_inner",
    "default_resampling",
    "others",
    "tested_rows",
]


FIVE_FOLDS_FROM, ONE_REPEAT_FROM = 2_500, 20_000
"""The rows from which the default is five folds twice, and five folds once."""
_ROWS_A_BLOCK = 5
"""The first inner block of time is all that its models train on, and k-NN needs this many."""


def _require_method(given: Any) -> Any:
    if isinstance(given, str) or (isinstance(given, dict) and "method" not in given):
        raise ValueError('Give an object that names its `method`, as in {"method": "kfold", "k": 5}')
    return given


Resampling = Annotated[
    Holdout | KFold | Subsampling | LeaveOneOut | TimeSeries | Predefined | Bootstrap,
    Field(discriminator="method"),
    BeforeValidator(_require_method),
]


def default_resampling(data: Dataset, most_folds: int = 10) -> Resampling:
    """Five blocks of time, or else folds, with as few fits as keep the interval near its narrowest."""
    if data.time is not None:
        return TimeSeries(k=max(1, min(5, time_steps(data)[1] - 1)))
    units = Units.of(data).count
    k, repeats = (5, 1) if len(data) >= ONE_REPEAT_FROM else (5, 2) if len(data) >= FIVE_FOLDS_FROM else (10, 3)
    k = max(2, min(k, most_folds, units))
    return KFold(k=k, repeats=repeats if k < units else 1)  # With one unit in each fold, every shuffle is the same.


def default_inner(data: Dataset) -> Resampling:
    """Five folds or blocks of time, or as many as this training set holds. Rows of a single time get folds."""
    if data.time is not None and (times := time_steps(data)[1]) > 1:
        return TimeSeries(k=max(1, min(5, times - 1, len(data) // _ROWS_A_BLOCK - 1))).at("/inner")
    return KFold(k=max(2, min(5, Units.of(data).count))).at("/inner")
