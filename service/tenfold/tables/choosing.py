"""Which columns are features, and why the others are not."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from tenfold.arrays import Floats
from tenfold.errors import InputError, listing
from tenfold.tables.column import Column, Source
from tenfold.tables.data_spec import DataSpec, IgnoredColumn
from tenfold.tables.dataset import Feature
from tenfold.tables.features import Typed, read_typed
from tenfold.tables.fields import Fields, refuse_infinite
from tenfold.tables.identifiers import has_identifier_name, why_identifier
from tenfold.tables.inline import inline_columns
from tenfold.tables.table import Table

_TARGETS = ("/target", "/y")


@dataclass
class Chosen:
    features: list[Feature] = field(default_factory=list)
    values: list[Floats] = field(default_factory=list)
    ignored: list[IgnoredColumn] = field(default_factory=list)
    raw_columns: dict[str, bool] = field(default_factory=dict)


def read_features(spec: DataSpec, fields: Fields, named: Collection[str], needed: bool = True) -> Chosen:
    """Call it after the other fields are read. `named` holds the columns that learners ask for by name.

    They are not `needed` where every learner takes the caller's own columns. What can be read then serves the checks.
    """
    if not needed and spec.X is None and fields.table is None:
        return Chosen()
    table, asked = _feature_table(spec, fields)
    candidates, reasons = _candidates(table, asked, spec.exclude or [], fields.used, named)
    given = dict(reasons)
    chosen = Chosen(
        raw_columns={name: name not in given for name in table.names if fields.used.get(name) not in _TARGETS}
    )
    for name in candidates:
        column = fields.measured(table.column(name, "/dataset" if spec.X is None else "/X"))
        unasked = asked is None and spec.X is None
        try:
            typed = _read_unasked(name, column) if unasked and name not in named else read_typed(column)
            refuse_infinite(column, typed.values)
        except InputError:
            if needed:
                raise
            continue
        reason = reasons.pop(name, None)
        if unasked and reason is None:
            reason = why_identifier(name, typed) or ("It is empty." if np.isnan(typed.values).all() else None)
        if reason and name not in named:
            reasons[name] = f"{reason} To use it, name it in `features`."
            continue
        fields.warnings += typed.warnings if needed else []
        chosen.features.append(Feature(name, typed.levels, on_request=reason is not None))
        chosen.values.append(typed.values)
    reasons = reasons if needed else given
    chosen.ignored = [IgnoredColumn(name=name, reason=reasons[name]) for name in table.names if name in reasons]
    if needed and not chosen.features:
        causes = " ".join(f"{column.name[:60]!r}: {column.reason}" for column in chosen.ignored[:5])
        raise InputError(f"No column is left to learn from. {causes}".rstrip(), "/features")
    return chosen


def _read_unasked(name: str, column: Column) -> Typed:
    """An identifier will be left out, so it may hold anything, such as C536379 among plain numbers."""
    try:
        return read_typed(column)
    except InputError as error:
        if not has_identifier_name(name):
            raise InputError(f"{error.detail} To leave it out, name it in `exclude`.", column.pointer) from None
        return Typed("text", np.full(len(column), np.nan))


def _feature_table(spec: DataSpec, fields: Fields) -> tuple[Table, list[str] | None]:
    """The table that the features come from (the request's own, or X), and the names asked of it."""
    X = [spec.X] if isinstance(spec.X, str) and fields.table else spec.X
    if fields.table is not None:
        if X is None:
            return fields.table, spec.features
        if spec.features is None and isinstance(X, list) and all(isinstance(name, str) for name in X):
            return fields.table, X
        raise InputError("The request has both a table and `X`. To choose columns, use `features` alone.", "/X")
    if X is None:
        raise InputError("`y` needs `X`: an array of rows, or an object of columns.", "/X")
    if isinstance(X, dict) or (isinstance(X, list) and X and isinstance(X[0], dict)):
        cells = inline_columns(X, fields.limits, "/X")
    else:
        cells = {f"x{place}": column.cells for place, column in enumerate(fields.columns(X, "/X"))}
    return Table(cells, Source()).with_options(spec), spec.features


def _candidates(
    table: Table, asked: list[str] | None, exclude: list[str], used: dict[str, str], named: Collection[str]
) -> tuple[list[str], dict[str, str]]:
    """The columns to read, and the reasons that are known before reading for a column to be no feature."""
    targets = {name for name, pointer in used.items() if pointer in _TARGETS}
    roles = {name: f"It is used as `{pointer.rpartition('/')[2]}`." for name, pointer in used.items()}
    excluded = {table.resolve(name, f"/exclude/{place}") for place, name in enumerate(exclude)}
    if asked is None:
        names = [name for name in table.names if name not in used or (name in named and name not in targets)]
        reasons = roles
    else:
        wanted = dict.fromkeys(table.resolve(name, f"/features/{place}") for place, name in enumerate(asked))
        if leaked := targets.intersection(wanted):
            raise InputError(f"`features` names the target, {listing(leaked)}. Leave it out.", "/features")
        names = list(wanted)
        reasons = {name: roles.get(name, "It is not in `features`.") for name in table.names if name not in wanted}
    reasons |= dict.fromkeys(excluded, "It is in `exclude`.")
    kept = [name for name in names if name not in excluded]
    return kept, {name: reason for name, reason in reasons.items() if name not in targets}
