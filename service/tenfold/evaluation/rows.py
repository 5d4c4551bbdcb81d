"""The fields that all requests for metrics share, and how they settle which rows count and for how much."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, Self, TypeVar

import numpy as np
from pydantic import Field

from tenfold.arrays import Floats, Ints
from tenfold.errors import InputError
from tenfold.evaluation.long_table import SentSplits, line_up
from tenfold.evaluation.stacks import download_settings, is_download, refuse_repeats, refuse_stacks
from tenfold.inference.estimates import Inference, cells
from tenfold.inference.sampling import FEW_UNITS, SamplingDesign
from tenfold.metrics.sample import Rows
from tenfold.schemas import Notice, Request, Result
from tenfold.tables import Fields, Table, TableSpec, Values
from tenfold.tables.weights import WeightSpec, checked_weights, scaled, weighted_rows

QUICK_ROWS = 1_000
_MOST_RESAMPLED, _REGRESSION_COST = 2_000_000_000, 5
_SAFE_EXPONENT = 30


class UnitsRequest(TableSpec, Request):
    groups: Values | None = None
    """Rows that share a value, such as a patient's, are not independent. Intervals and tests count the groups."""
    missing: Literal["error", "drop"] = "error"
    """Whether a row with a missing value is refused or left out."""


class RowsRequest(UnitsRequest):
    y_true: Values | None = None
    """The true class or number of each row."""


class MetricsRequest(WeightSpec, RowsRequest):
    metrics: Annotated[list[str], Field(min_length=1, max_length=100)] | None = None
    """Names from `/v1/catalog/metrics`. By default, the usual ones that the input allows."""
    bootstrap_rounds: Annotated[int, Field(ge=10, le=20_000)] | None = None
    """Makes every interval a bootstrap of this many rounds."""
    time: Values | None = None
    """Each row's date or time. Errors near in time are related, so intervals and tests count stretches of it."""
    folds: Values | None = None
    """Each row's cross-validation fold. Intervals and tests then count the training as well."""
    row_id: Literal[False] | Values | None = None
    """Lines that share it are one row, predicted in several repeats. False says that all lines are different rows."""

    def for_table(self, table: Table | None) -> Self:
        """With what a study's predictions download implies, in the fields that are not set."""
        if table is None or self.row_id is False or not is_download(table):
            return self
        unset = {name for name, value in self if value is None}
        unset |= {"weight_type"} - self.model_fields_set if self.weights is None else set()
        return self.model_copy(update={name: each for name, each in download_settings(table).items() if name in unset})

    def inference(self, models: Sequence[Rows], unit: float = 1.0) -> Inference:
        work = sum(map(cells, models))
        most = _MOST_RESAMPLED // (1 if models[0].classes else _REGRESSION_COST) // work
        if self.bootstrap_rounds and self.bootstrap_rounds > most:
            raise InputError(
                f"{self.bootstrap_rounds:,} rounds over {work:,} predictions are too much for one request. Ask for at "
                f"most {most:,}, or leave `bootstrap_rounds` out to get the default intervals.",
                "/bootstrap_rounds",
            )
        return Inference(self.confidence if self.intervals else None, self.bootstrap_rounds, self.seed, unit)


class RowsResult(Result):
    n: int
    """The rows that were scored; with frequency weights, their sum."""
    dropped: int
    """The rows that were left out for a missing value."""


A = TypeVar("A", bound=np.ndarray[Any, Any] | None)


def at(values: A, rows: Ints | None) -> A:
    """Some rows of an optional column. None stands for all."""
    return values if rows is None or values is None else values[rows]  # type: ignore[return-value]


@dataclass(frozen=True)
class Kept:
    """The lines that count."""

    rows: Ints | None
    """In a long table, model after model, each with its predictions in the same order."""
    design: SamplingDesign
    """Of the distinct rows, as are `groups` and `time`."""
    scale: float = 1.0
    """What the sampling weights were divided by."""
    names: list[str] | None = None
    """The models of a long table."""
    splits: SentSplits | None = None
    """Where there are folds or repeats."""
    groups: Ints | None = None
    time: Floats | None = None
    distinct: Ints | None = None
    """The first line of each distinct row."""

    def by_model(self, rows: Rows) -> list[Rows]:
        """The kept lines of a long table as each model's own."""
        size = len(rows) // len(self.names or [None])
        return [rows.take(slice(start, start + size)) for start in range(0, len(rows), size)] if self.names else [rows]

    def once(self, rows: Rows) -> Rows:
        """A model's first prediction of each row."""
        return rows if self.splits is None else rows.take(self.splits.first)

    def of(self, values: A) -> A:
        return at(values, self.rows)

    @property
    def n(self) -> int:
        return int(self.design.total) if self.design.frequency else self.design.rows


def keep_rows(request: UnitsRequest, fields: Fields, truth: Any) -> Kept:
    """Call once every other field is read. Rows without weight are left out along with the incomplete ones."""
    weights, frequency, time, scale = None, False, None, 1.0
    if isinstance(request, WeightSpec) and request.weights is not None:
        frequency = request.weight_type == "frequency"
        weights = checked_weights(fields.numbers(request.weights, "/weights"), frequency)
    if isinstance(request, MetricsRequest) and request.time is not None:
        time = fields.time(request.time, "/time")
    given = {name: getattr(request, name, None) for name in ("groups", "model", "row_id", "folds")}
    groups, model, row_id, folds = (
        None if value is None or value is False else fields.levels(value, f"/{name}") for name, value in given.items()
    )
    fields.warnings.extend(_unused_columns(request, fields))
    rows = fields.complete(drop=request.missing == "drop")
    if truth is not None and given["row_id"] is not False and model is None:
        refuse_stacks(fields, truth, row_id[0] if row_id else None, groups is not None)
    distinct, names, splits = rows, None, None
    if weights is not None:
        rows = distinct = weighted_rows(rows, weights)
    if model or row_id or folds:
        kept = np.arange(fields.rows) if rows is None else rows
        lined = line_up(kept, truth, model, row_id, folds, request.missing == "drop")
        if given["row_id"] is None and groups is None:
            refuse_repeats(fields, truth, lined.lines[0], folds is not None)
        rows, names, splits = lined.lines.ravel(), lined.names, lined.splits
        distinct = lined.lines[0] if splits is None else lined.lines[0][splits.first]
        if unmatched := len(kept) - len(rows):
            fields.dropped += unmatched
            message = f"{unmatched:,} rows were dropped, because not every model predicts them."
            fields.warnings.append(Notice(code="rows_dropped", message=message))
    if splits is not None and getattr(request, "bootstrap_rounds", None):
        raise InputError("A bootstrap of rows cannot count `folds` or repeats. Leave it out.", "/bootstrap_rounds")
    weights, codes, time = at(weights, distinct), at(groups[0] if groups else None, distinct), at(time, distinct)
    if weights is not None:
        weights, scale = scaled(weights, frequency)
    design = SamplingDesign.of(fields.rows if distinct is None else len(distinct), weights, frequency, codes, time)
    if not design.plain and design.effective < FEW_UNITS and request.intervals and time is None:
        message = (
            f"The groups and weights leave about {design.effective:.0f} independent units, so intervals are rough."
        )
        fields.warnings.append(Notice(code="few_independent_units", message=message))
    if splits and splits.trained and codes is not None and time is None and (cut := splits.cut_groups(codes)):
        message = (
            f"The folds cut through {cut:,} of the groups, so the models trained on the groups that they were tested "
            "on. The figures may be too good for new groups. Keep each group in one fold, as GroupKFold does."
        )
        fields.warnings.append(Notice(code="groups_across_folds", message=message))
    return Kept(rows, design, scale, names, splits, codes, time, distinct)


def _unused_columns(request: UnitsRequest, fields: Fields) -> Iterator[Notice]:
    """Unlike `y_true`, these names may mean something else in a table, so their columns count only when asked for."""
    for name in ("weights", "groups", "folds"):
        column = fields.default(None, name) or (name == "folds" and fields.default(None, "fold"))
        if getattr(request, name, "") is None and column and column not in fields.used:
            message = f'The column {column!r} was not used. To use it, set "{name}": "{column}".'
            yield Notice(code="column_not_used", message=message)


def in_range(columns: Sequence[Floats]) -> tuple[list[Floats], float]:
    """The columns divided by a power of two where their squares would overflow or vanish, and that power."""
    exponent = math.frexp(max(max(column.max(), -column.min()) for column in columns))[1] - 1
    if abs(exponent) <= _SAFE_EXPONENT:
        return list(columns), 1.0
    return [np.ldexp(column, -exponent) for column in columns], math.ldexp(1.0, exponent)
