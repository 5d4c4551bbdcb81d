"""The columns that say which row a prediction is of, for a study's download."""

import re
from collections.abc import Collection

import polars as pl

from tenfold.tables.data_spec import DataSpec
from tenfold.tables.distinct import Cells, Distinct
from tenfold.tables.fields import Fields

_ROLES = {"/groups": "group", "/time": "time", "/series": "series"}
_TAKEN = re.compile(r"row|repeat|split|candidate|positive|group|time|weights?|y_(true|pred|score)|score_.*")
"""Names that mean something else in a download."""


def carried_columns(spec: DataSpec, fields: Fields, identifiers: Collection[str]) -> dict[str, Cells]:
    """The group, time, series and identifier columns as they were sent, under their own names where those are free."""
    carried = {}
    for name, cells in fields.table.cells.items() if fields.table else ():
        role = _ROLES.get(fields.used.get(name, ""))
        if role or name in identifiers:
            carried[f"source_{name}" if name != role and _TAKEN.fullmatch(name) else name] = cells
    for role, value in (("time", spec.time), ("series", spec.series)):
        if value is not None and not isinstance(value, str):
            carried[role] = fields.column(value, f"/{role}").cells
    return carried


def as_series(cells: Cells) -> pl.Series:
    return cells.as_text() if isinstance(cells, Distinct) else pl.Series(cells, strict=False)
