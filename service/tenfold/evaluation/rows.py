"""The fields that all requests for metrics share, and how they settle which rows count and for how much."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from pydantic import Field

from tenfold.arrays import Floats, Ints
from tenfold.errors import InputError
from tenfold.inference.estimates import Inference, cells
from tenfold.inference.sampling import SamplingDesign
from tenfold.metrics.sample import Rows
from tenfold.schemas import Notice, Request, Result
from tenfold.tables import Fields, TableSpec, Values
from tenfold.tables.column import name_rows

MOST_ROWS = 1e15
QUICK_ROWS = 1_000
_MOST_RESAMPLED, _REGRESSION_COST = 2_000_000_000, 5
_FEW_UNITS = 10
_WEIGHT_RANGE, _MOST_WEIGHT = 1e-60, 1e308
_SAFE_EXPONENT = 30


class RowsRequest(TableSpec, Request):
    y_true: Values | None = None
    """The true class or number of each row."""
    groups: Values | None = None
    """Rows that share a value, such as a patient's, are not independent. Intervals and tests count the groups."""
    missing: Literal["error", "drop"] = "error"
    """Whether a row with a missing value is refused or left out."""


class MetricsRequest(RowsRequest):
    weights: Values | None = None
    """How much each row counts."""
    weight_type: Literal["sampling", "frequency"] = "sampling"
    """The scale of sampling weights changes no interval. A frequency weight stands for that many rows."""
    metrics: Annotated[list[str], Field(min_length=1, max_length=100)] | None = None
    """Names from `/v1/catalog/metrics`. By default, the usual ones that the input allows."""
    bootstrap_rounds: Annotated[int, Field(ge=10, le=20_000)] | None = None
    """Makes every interval a bootstrap of this many rounds."""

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


@dataclass(frozen=True)
class Kept:
    """The rows that count."""

    rows: Ints | None
    design: SamplingDesign
    scale: float = 1.0
    """What the sampling weights were divided by."""

    def of(self, values: A) -> A:
        return values if self.rows is None or values is None else values[self.rows]  # type: ignore[return-value]

    @property
    def n(self) -> int:
        return int(self.design.total) if self.design.frequency else self.design.rows


def keep_rows(request: RowsRequest, fields: Fields) -> Kept:
    """Call once every other field is read. Rows without weight are left out along with the incomplete ones."""
    weights, frequency, groups, scale = None, False, None, 1.0
    if isinstance(request, MetricsRequest) and request.weights is not None:
        frequency = request.weight_type == "frequency"
        weights = _checked_weights(fields.numbers(request.weights, "/weights"), frequency)
    if request.groups is not None:
        groups = fields.groups(request.groups, "/groups")
    fields.warnings.extend(_unused_columns(request, fields))
    rows = fields.complete(drop=request.missing == "drop")
    if weights is not None:
        rows, weights, scale = _weighted_rows(rows, weights, frequency)
    if groups is not None:
        groups = _renumbered(groups if rows is None else groups[rows], each_row_alone=weights is None or not frequency)
    design = SamplingDesign(fields.rows if rows is None else len(rows), weights, frequency, groups)
    if not design.plain and design.effective < _FEW_UNITS and request.intervals:
        message = (
            f"The groups and weights leave about {design.effective:.0f} independent units, so intervals are rough."
        )
        fields.warnings.append(Notice(code="few_independent_units", message=message))
    return Kept(rows, design, scale)


def _unused_columns(request: RowsRequest, fields: Fields) -> Iterator[Notice]:
    """Unlike `y_true`, these names may mean something else in a table, so their columns count only when asked for."""
    for name in ("weights", "groups"):
        if getattr(request, name, "") is None and (column := fields.default(None, name)) and column not in fields.used:
            message = f'The column {column!r} was not used. To use it, set "{name}": "{column}".'
            yield Notice(code="column_not_used", message=message)


def _checked_weights(weights: Floats, frequency: bool) -> Floats:
    if (negative := weights < 0).any():
        raise InputError(f"/weights is negative in {name_rows(negative)}. Give weights of 0 or more.", "/weights")
    if (huge := weights > _MOST_WEIGHT / len(weights)).any():
        raise InputError(f"/weights is too large to add up in {name_rows(huge)}. Scale the weights down.", "/weights")
    if frequency and (unfit := (weights > np.floor(weights)) | (weights > MOST_ROWS / len(weights))).any():
        raise InputError(
            f"/weights is not a count of rows in {name_rows(unfit)}. Give whole numbers that sum to less than 1e15, "
            'or set `weight_type` to "sampling".',
            "/weights",
        )
    return weights


def _weighted_rows(rows: Ints | None, weights: Floats, frequency: bool) -> tuple[Ints | None, Floats | None, float]:
    weights = weights if rows is None else weights[rows]
    largest = float(weights.max())
    if largest == 0:
        raise InputError("/weights is 0 in every row. Give some rows a positive weight.", "/weights")
    if weights.min() <= largest * _WEIGHT_RANGE:
        counted = np.flatnonzero(weights > largest * _WEIGHT_RANGE)
        rows, weights = counted if rows is None else rows[counted], weights[counted]
    if weights.min() == largest and (largest == 1 or not frequency):
        return rows, None, largest
    if frequency:
        return rows, np.ascontiguousarray(weights), 1.0
    weights = weights / largest
    mean = float(weights.mean())
    return rows, np.divide(weights, mean, out=weights), largest * mean


def _renumbered(groups: Ints, each_row_alone: bool) -> Ints | None:
    """Groups numbered without gaps; None where they are just the rows."""
    present = np.bincount(groups) > 0
    if each_row_alone and present.sum() == len(groups):
        return None
    return groups if present.all() else (np.cumsum(present) - 1)[groups]


def in_range(columns: Sequence[Floats]) -> tuple[list[Floats], float]:
    """The columns divided by a power of two where their squares would overflow or vanish, and that power."""
    exponent = math.frexp(max(max(column.max(), -column.min()) for column in columns))[1] - 1
    if abs(exponent) <= _SAFE_EXPONENT:
        return list(columns), 1.0
    return [np.ldexp(column, -exponent) for column in columns], math.ldexp(1.0, exponent)
