"""A study's data: from a table or from X and y, to a Dataset and an account of what was left out."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from tenfold.arrays import Bools, Ints
from tenfold.errors import InputError, listing
from tenfold.limits import Limits
from tenfold.schemas import Notice, Task
from tenfold.tables.choosing import read_features
from tenfold.tables.column import Column
from tenfold.tables.data_spec import DataReport, DataSpec
from tenfold.tables.dataset import Dataset
from tenfold.tables.fields import Fields, refuse_infinite
from tenfold.tables.labels import Labels, code_labels
from tenfold.tables.numbers import only_numbers
from tenfold.tables.table import Table
from tenfold.tables.target import infer_task


@dataclass(frozen=True)
class Prepared:
    data: Dataset
    report: DataReport
    warnings: list[Notice]
    kept: Ints
    """The source row of each row, counting from 0."""


def prepare(
    spec: DataSpec,
    table: Table | None,
    limits: Limits,
    task_hint: Task | None = None,
    reserved: Mapping[str, Any] | None = None,
    named: Collection[str] = (),
    needs_features: bool = True,
) -> Prepared:
    """`reserved` holds other per-row fields by pointer, such as folds; `named`, the features that learners name."""
    fields = Fields(table, limits, spec)
    target = _target_column(spec, fields)
    labels, y = _read_target(target, spec.task or task_hint or infer_task(target), limits)
    groups, names = (None, []) if spec.groups is None else fields.levels(spec.groups, "/groups")
    time = None if spec.time is None else fields.time(spec.time, "/time")
    others = {pointer: _read_reserved(fields, value, pointer) for pointer, value in (reserved or {}).items()}
    chosen = read_features(spec, fields, named, needs_features)

    no_target = np.isnan(y) if labels is None else y < 0
    X = np.array(chosen.values).reshape(len(chosen.values), len(y)).T
    kept = _kept_rows(spec, fields, no_target, X)
    labels = None if labels is None else labels.take(kept)
    positive = _positive(spec, labels, target)
    data = Dataset(
        X=np.ascontiguousarray(X if len(kept) == len(X) else X[kept]),
        y=y[kept] if labels is None else labels.codes[0],
        features=tuple(chosen.features),
        classes=None if labels is None else labels.classes,
        positive=positive,
        groups=None if groups is None else _kept_codes(groups, kept),
        time=None if time is None else time[kept],
        group_names=() if groups is None else [names[code] for code in np.unique(groups[kept]).tolist()],
        source=kept,
        raw_columns=chosen.raw_columns,
        columns={pointer: _kept_codes(column, kept) for pointer, column in others.items()},
    )
    own_features = [name for name, unasked in chosen.raw_columns.items() if unasked]
    report = DataReport(
        rows=len(data),
        features=[feature.name for feature in chosen.features] if needs_features else own_features,
        ignored=chosen.ignored,
        task=data.task,
        target=next((name for name, pointer in fields.used.items() if pointer == target.pointer), None),
        classes=None if labels is None else list(labels.classes),
        positive=None if labels is None or positive is None else labels.classes[positive],
        rows_without_target=int(no_target.sum()),
        rows_dropped=fields.rows - len(kept) - int(no_target.sum()),
    )
    return Prepared(data, report, [*fields.warnings, *_row_warnings(report)], kept)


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


def _read_target(column: Column, task: Task, limits: Limits) -> tuple[Labels | None, Any]:
    if task == "classification":
        labels = code_labels([column], limits)
        return labels, labels.codes[0]
    numbers = only_numbers(column, "If the target holds classes, use learners that classify.")
    refuse_infinite(column, numbers)
    return None, numbers


def _read_reserved(fields: Fields, value: Any, pointer: str) -> Any:
    return fields.flags(value, pointer) if pointer.endswith(("/test", "/train")) else fields.groups(value, pointer)


def _kept_codes(codes: Any, kept: Ints) -> Any:
    """The kept rows' codes, without the gaps that the other rows would leave among them."""
    if len(kept) == len(codes) or codes.dtype == bool:
        return codes[kept]
    return np.unique(codes[kept], return_inverse=True)[1]


def _positive(spec: DataSpec, labels: Labels | None, target: Column) -> int | None:
    if labels is not None and len(labels.classes) < 2:
        raise target.error(f"has only one class, {listing(labels.classes)}. There must be at least two to learn.")
    if labels is not None and len(labels.classes) == 2:
        return labels.positive(spec.positive)
    if spec.positive is not None:
        found = "is numeric" if labels is None else f"has {len(labels.classes)} classes"
        raise InputError(f"`positive` needs two classes, but the target {found}. Leave it out.", "/positive")
    return None


def _kept_rows(spec: DataSpec, fields: Fields, no_target: Bools, X: Any) -> Ints:
    drop = spec.missing == "drop"
    gaps = fields.gaps(drop, ignoring=no_target)
    left_out = no_target if gaps is None else no_target | gaps
    kept = np.flatnonzero(~(left_out | np.isnan(X).any(axis=1)) if drop else ~left_out)
    if len(kept) < 2:
        raise InputError(
            f"Only {len(kept)} of {fields.rows:,} rows can be used, after leaving out those with a missing target"
            f"{' or feature' if drop else ''}. A study needs at least 2.",
            "/dataset" if spec.X is None else "/X",
        )
    return kept


def _row_warnings(report: DataReport) -> list[Notice]:
    counts = {
        "missing_target": (report.rows_without_target, "they have no target"),
        "rows_dropped": (report.rows_dropped, "they have a missing value"),
    }
    return [
        Notice(code=code, message=f"Rows were left out because {cause}: {count:,}.")
        for code, (count, cause) in counts.items()
        if count
    ]
