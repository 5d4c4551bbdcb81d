"""The numeric form of a table that learners are fitted on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from tenfold.arrays import Floats, Ints
from tenfold.schemas import Label, Task


@dataclass(frozen=True)
class Feature:
    name: str
    levels: tuple[str, ...] | None = None
    """A category's levels, sorted; its column holds their positions. None for a number."""
    on_request: bool = False
    """An identifier that some learner's `features` names. Learners that name no features must not see it."""
    is_date: bool = False


@dataclass(frozen=True)
class Dataset:
    X: Floats
    """Rows by features, NaN where missing."""
    y: NDArray[np.float64 | np.int64]
    """Numbers, or positions in `classes`."""
    features: tuple[Feature, ...]
    classes: tuple[Label, ...] | None = None
    positive: int | None = None
    """The position of the positive class, where there are two classes and it is known."""
    groups: Ints | None = None
    time: Floats | None = None
    series: Ints | None = None
    """The series of each row, which is tested only after some of its past was trained on."""
    origin: Ints | None = None
    """Where rows were drawn with replacement, the row that each is a copy of."""
    group_names: Sequence[Label] = ()
    """What each code in `groups` stands for, where the groups have names."""
    source: Ints | None = None
    """Each row's position in the table as it was sent. None for synthetic data."""
    raw_columns: Mapping[str, bool] = field(default_factory=dict)
    """The table's columns that an external learner may name, and whether it gets each without naming any."""
    columns: Mapping[str, NDArray[np.int64 | np.bool_]] = field(default_factory=dict)
    """Other per-row fields by pointer: true or false for `…/test` and `…/train`, else codes in their values' order."""
    metric_options: Mapping[str, Any] = field(default_factory=dict)
    """Settings of the metrics that score predictions of these rows, such as `quantile`, by name."""
    weights: Floats | None = None
    """How much each row counts in a score. Sampling weights start with a mean of 1."""
    frequency: bool = False
    """Whether a weight stands for that many rows."""

    def __len__(self) -> int:
        return len(self.y)

    @property
    def task(self) -> Task:
        return "regression" if self.classes is None else "classification"

    @property
    def units(self) -> Ints | None:
        """Rows that share a value here must stay on one side of every split."""
        return self.origin if self.groups is None else self.groups

    @property
    def source_rows(self) -> Ints:
        """`source`, or for synthetic data the rows' own positions."""
        return np.arange(len(self)) if self.source is None else self.source

    def take(self, rows: Ints) -> Self:
        """The given rows, remembering which are copies of one another."""
        origin = self.origin[rows] if self.origin is not None else None
        if origin is None and len(rows) and np.bincount(rows).max() > 1:
            origin = rows
        return replace(
            self,
            X=self.X[rows],
            y=self.y[rows],
            groups=None if self.groups is None else self.groups[rows],
            time=None if self.time is None else self.time[rows],
            series=None if self.series is None else self.series[rows],
            origin=origin,
            weights=None if self.weights is None else self.weights[rows],
            source=None if self.source is None else self.source[rows],
            columns={pointer: column[rows] for pointer, column in self.columns.items()},
        )
