"""A study's data: from a table or from X and y, to a Dataset and an account of what was left out."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tenfold.arrays import Bools, Floats, Ints
from tenfold.errors import InputError
from tenfold.limits import Limits
from tenfold.schemas import Label, Notice, Task
from tenfold.tables.carried import carried_columns
from tenfold.tables.choosing import read_features
from tenfold.tables.data_spec import DataReport, DataSpec
from tenfold.tables.dataset import Dataset
from tenfold.tables.distinct import Cells
from tenfold.tables.fields import Fields
from tenfold.tables.table import Table
from tenfold.tables.target import read_target
from tenfold.tables.weights import WeightSpec, checked_weights, scaled, weighted_rows


@dataclass(frozen=True)
class Prepared:
    data: Dataset
    report: DataReport
    warnings: list[Notice]
    carried: Mapping[str, Cells] = field(default_factory=dict)
    """The group, time, series and identifier columns as they were sent, with every source row."""


@dataclass(frozen=True)
class Splitting:
    """The per-row fields that splits must respect."""

    groups: Ints | None
    group_names: list[Label]
    time: Floats | None
    series: Ints | None
    reserved: dict[str, Any]

    @property
    def own_splits(self) -> list[Ints]:
        return list(self.reserved.values())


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
    target = read_target(spec, fields, task_hint)
    splitting = read_splitting(spec, fields, reserved or {})
    weights, frequency = None, False
    if isinstance(spec, WeightSpec) and spec.weights is not None:
        frequency = spec.weight_type == "frequency"
        weights = checked_weights(fields.numbers(spec.weights, "/weights"), frequency)
    chosen = read_features(spec, fields, named, needs_features, splitting.groups, splitting.own_splits, target)
    columns = {pointer: name for name, pointer in fields.used.items()}
    groups, names = splitting.groups, splitting.group_names
    if chosen.grouping is not None:
        groups, names, columns["/groups"] = chosen.grouping.groups, chosen.grouping.group_names, chosen.grouping.name

    no_target = target.missing
    X = np.array(chosen.values).reshape(len(chosen.values), len(no_target)).T
    kept = _kept_rows(spec, fields, no_target, X)
    complete = len(kept)
    if weights is not None:
        kept = kept if (counted := weighted_rows(kept, weights)) is None else counted
        weights = scaled(weights[kept], frequency)[0]
    target = target.take(kept)
    data = Dataset(
        X=np.ascontiguousarray(X if len(kept) == len(X) else X[kept]),
        y=target.values,
        features=tuple(chosen.features),
        classes=None if target.labels is None else target.labels.classes,
        positive=target.positive(spec),
        groups=None if groups is None else _kept_codes(groups, kept),
        group_names=() if groups is None else [names[code] for code in np.unique(groups[kept]).tolist()],
        time=None if splitting.time is None else splitting.time[kept],
        series=None if splitting.series is None else _kept_codes(splitting.series, kept),
        source=kept,
        weights=weights,
        frequency=frequency,
        metric_options={"size": weights.sum()} if frequency and weights is not None else {},
        raw_columns=chosen.raw_columns,
        columns={pointer: _kept_codes(column, kept) for pointer, column in splitting.reserved.items()},
    )
    own_features = [name for name, unasked in chosen.raw_columns.items() if unasked]
    report = DataReport(
        rows=len(data),
        features=[feature.name for feature in chosen.features] if needs_features else own_features,
        ignored=chosen.ignored,
        task=data.task,
        target=columns.get(target.column.pointer),
        classes=target.classes,
        positive=target.positive_label(spec),
        groups=columns.get("/groups"),
        rows_without_target=int(no_target.sum()),
        rows_dropped=fields.rows - len(kept) - int(no_target.sum()),
    )
    warnings = [*fields.warnings, *_row_warnings(report, complete - len(kept))]
    return Prepared(data, report, warnings, carried_columns(spec, fields, chosen.identifiers))


def read_splitting(spec: DataSpec, fields: Fields, reserved: Mapping[str, Any]) -> Splitting:
    if spec.series is not None and spec.time is None:
        raise InputError("`series` needs `time`: the column that puts each series' rows in order.", "/time")
    if spec.series is not None and spec.groups is not None:
        raise InputError(
            "`series` tests known units on their own future, and `groups` tests unseen ones. Give one of them.",
            "/series",
        )
    groups, names = (None, []) if spec.groups is None else fields.levels(spec.groups, "/groups")
    time = None if spec.time is None else fields.time(spec.time, "/time")
    series = None if spec.series is None else fields.groups(spec.series, "/series")
    others = {pointer: _read_reserved(fields, value, pointer) for pointer, value in reserved.items()}
    return Splitting(groups, names, time, series, others)


def _read_reserved(fields: Fields, value: Any, pointer: str) -> Any:
    return fields.flags(value, pointer) if pointer.endswith(("/test", "/train")) else fields.groups(value, pointer)


def _kept_codes(codes: Any, kept: Ints) -> Any:
    """The kept rows' codes, without the gaps that the other rows would leave among them."""
    if len(kept) == len(codes) or codes.dtype == bool:
        return codes[kept]
    return np.unique(codes[kept], return_inverse=True)[1]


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


def _row_warnings(report: DataReport, weightless: int) -> list[Notice]:
    counts = {
        "missing_target": (report.rows_without_target, "they have no target"),
        "rows_dropped": (report.rows_dropped - weightless, "they have a missing value"),
        "zero_weights": (weightless, "their weight is 0"),
    }
    return [
        Notice(code=code, message=f"Rows were left out because {cause}: {count:,}.")
        for code, (count, cause) in counts.items()
        if count
    ]
