"""A study's target, and whether it holds classes or numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tenfold.arrays import Bools, Ints
from tenfold.errors import InputError, listing
from tenfold.schemas import Label, Task
from tenfold.tables.column import Column
from tenfold.tables.data_spec import DataSpec
from tenfold.tables.features import mixture_warnings
from tenfold.tables.fields import Fields, refuse_infinite
from tenfold.tables.labels import Labels, code_labels
from tenfold.tables.numbers import only_numbers, read_numbers

_FEW = 20


@dataclass(frozen=True)
class Target:
    column: Column
    labels: Labels | None
    values: Any
    """Numbers with NaN where missing, or positions in the classes with -1."""

    @property
    def task(self) -> Task:
        return "regression" if self.labels is None else "classification"

    @property
    def classes(self) -> list[Label] | None:
        return None if self.labels is None else list(self.labels.classes)

    @property
    def missing(self) -> Bools:
        return np.asarray(np.isnan(self.values) if self.labels is None else self.values < 0)

    def take(self, rows: Ints) -> "Target":
        labels = None if self.labels is None else self.labels.take(rows)
        return Target(self.column, labels, self.values[rows] if labels is None else labels.codes[0])

    def positive(self, spec: DataSpec) -> int | None:
        labels = self.labels
        if labels is not None and len(labels.classes) < 2:
            raise self.column.error(
                f"has only one class, {listing(labels.classes)}. There must be at least two to learn."
            )
        if labels is not None and len(labels.classes) == 2:
            return labels.positive(spec.positive)
        if spec.positive is not None:
            found = "is numeric" if labels is None else f"has {len(labels.classes)} classes"
            raise InputError(f"`positive` needs two classes, but the target {found}. Leave it out.", "/positive")
        return None

    def positive_label(self, spec: DataSpec) -> Label | None:
        place = self.positive(spec)
        return None if self.labels is None or place is None else self.labels.classes[place]


def read_target(spec: DataSpec, fields: Fields, task_hint: Task | None = None) -> Target:
    column = _target_column(spec, fields)
    if (spec.task or task_hint or infer_task(column)) == "classification":
        labels = code_labels([column], fields.limits)
        return Target(column, labels, labels.codes[0])
    remedy = 'set `task` to "classification"' if spec.task else "use learners that classify, as `logistic` does"
    numbers = only_numbers(column, f"If the target holds classes, {remedy}.")
    refuse_infinite(column, numbers)
    return Target(column, None, numbers)


def _target_column(spec: DataSpec, fields: Fields) -> Column:
    if spec.target is not None and spec.y is not None:
        raise InputError("The request has both `target` and `y`. Give only one of them.", "/y")
    if spec.y is not None:
        return fields.column(spec.y, "/y")
    if fields.table is None:
        pointer = "/dataset" if spec.X is None else "/y"
        raise InputError("The request needs data: `dataset` (or a file) and `target`, or `X` and `y`.", pointer)
    if (name := fields.default(spec.target, "target") or fields.default(None, "y")) is None:
        raise InputError(f"Set `target` to the column to predict: {listing(fields.table.names, 40)}.", "/target")
    return fields.column(name, "/target")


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
            task=["classification", "regression"],
        )
    return "regression"
