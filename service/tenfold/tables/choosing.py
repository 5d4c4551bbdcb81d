"""Which columns are features, and why the others are not."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

import numpy as np

from tenfold.arrays import Floats, Ints
from tenfold.errors import InputError, listing
from tenfold.tables.column import Column, Source
from tenfold.tables.data_spec import DataSpec, IgnoredColumn
from tenfold.tables.dataset import Feature
from tenfold.tables.features import Typed, read_typed
from tenfold.tables.fields import Fields, refuse_infinite
from tenfold.tables.grouping import choose_groups
from tenfold.tables.identifiers import Identifier, find_identifier, may_mix_text, naming
from tenfold.tables.inline import inline_columns
from tenfold.tables.panels import unnamed_groups
from tenfold.tables.table import Table
from tenfold.tables.target import Target

_TARGETS = ("/target", "/y")
_NOT_ASKED = "It is not in `features`."
_LONGEST_NAME = 100
"""Distinct text that is longer is prose, not the name of a row."""


@dataclass
class Chosen:
    features: list[Feature] = field(default_factory=list)
    values: list[Floats] = field(default_factory=list)
    ignored: list[IgnoredColumn] = field(default_factory=list)
    raw_columns: dict[str, bool] = field(default_factory=dict)
    identifiers: list[str] = field(default_factory=list)
    """The columns that say which row or unit this is."""
    grouping: Identifier | None = None
    """The identifier that stands in for `groups`."""


def read_features(
    spec: DataSpec,
    fields: Fields,
    named: Collection[str] = (),
    needed: bool = True,
    groups: Ints | None = None,
    own_splits: Sequence[Ints] = (),
    target: Target | None = None,
) -> Chosen:
    """Call it after the other fields are read. `named` holds the columns that learners ask for by name.

    They are not `needed` where every learner takes the caller's own columns. What can be read then serves the checks.
    """
    if not needed and spec.X is None and fields.table is None:
        return Chosen()
    table, asked = _feature_table(spec, fields)
    candidates, reasons = _candidates(table, asked, spec.exclude or [], fields.used, named)
    withheld, unasked = dict(reasons), asked is None and spec.X is None
    read: dict[str, Typed] = {}
    identifiers: dict[str, Identifier] = {}
    # Leaving an identifier out of `features` does not make its rows independent.
    passed_over = {name for name, reason in reasons.items() if reason == _NOT_ASKED and naming(name)}
    wanted = set(candidates)
    for name in [*candidates, *sorted(passed_over)]:
        column = fields.measured(table.column(name, "/dataset" if spec.X is None else "/X"))
        try:
            lenient = (unasked or name in passed_over) and name not in named
            read[name], found = _read_column(name, column, fields, lenient)
        except InputError:
            if needed and name in wanted:
                raise
            continue
        identifiers |= {name: found} if found else {}

    free = [each for name, each in identifiers.items() if name not in fields.used and (unasked or name in passed_over)]
    grouping, notices = choose_groups(spec, free, own_splits)
    shuffled = spec.groups is None and spec.time is None and not own_splits
    if target and unasked and shuffled and grouping is None:
        grouping, notices = unnamed_groups({name: read[name] for name in read if name not in identifiers}, target)
        identifiers |= {grouping.name: grouping} if grouping else {}
    fields.warnings += notices
    for identifier in free:
        if reason := _why_no_feature(identifier, grouping, groups):
            withheld[identifier.name] = reasons[identifier.name] = reason
    chosen = Chosen(grouping=grouping)
    chosen.raw_columns = {name: name not in withheld for name in table.names if fields.used.get(name) not in _TARGETS}
    for name, typed in read.items():
        if _names_rows(typed, identifiers.get(name)):
            chosen.identifiers.append(name)
        if name not in wanted:
            continue
        reason = reasons.pop(name, None) or (_why_unusable(typed) if unasked else None)
        if reason and name not in named:
            reasons[name] = f"{reason} To use it, name it in `features`."
            continue
        fields.warnings += typed.warnings if needed else []
        chosen.features.append(Feature(name, typed.levels, on_request=reason is not None, is_date=typed.type == "date"))
        chosen.values.append(typed.values)
    if not needed:
        reasons = {name: reason for name, reason in reasons.items() if name in withheld}
    chosen.ignored = [IgnoredColumn(name=name, reason=reasons[name]) for name in table.names if name in reasons]
    if needed and not chosen.features:
        causes = " ".join(f"{column.name[:60]!r}: {column.reason}" for column in chosen.ignored[:5])
        raise InputError(f"No column is left to learn from. {causes}".rstrip(), "/features")
    return chosen


def _read_column(name: str, column: Column, fields: Fields, lenient: bool) -> tuple[Typed, Identifier | None]:
    """The numbers of a series, or of an identifier that can be learnt from, are read as a category."""
    typed = _read_unasked(name, column) if lenient else read_typed(column)
    refuse_infinite(column, typed.values)
    found = None if fields.table is None else find_identifier(name, column, typed)
    is_code = fields.used.get(name) == "/series" or (found is not None and found.is_learnable)
    return (_as_category(column) if is_code and typed.type != "category" and not column.declared else typed), found


def _why_no_feature(identifier: Identifier, grouping: Identifier | None, groups: Ints | None) -> str | None:
    if identifier is grouping:
        return "It is an identifier that repeats, and is used as `groups`."
    if identifier.is_category:
        return None
    groups = groups if grouping is None else grouping.groups
    if identifier.repeated_share and groups is not None and identifier.lies_within(groups):
        return "It is an identifier whose rows the groups keep together, so no value is both trained and tested on."
    return None if identifier.is_learnable else "It is an identifier or index: most of its values occur only once."


def _why_unusable(typed: Typed) -> str | None:
    if typed.type == "text":
        return "It is free text or an identifier: text that is nearly all distinct."
    return "It is empty." if np.isnan(typed.values).all() else None


def _names_rows(typed: Typed, identifier: Identifier | None) -> bool:
    if identifier is not None:
        return identifier.naming not in ("code", "place")
    return typed.type == "text" and max(map(len, typed.levels or ()), default=0) <= _LONGEST_NAME


def _read_unasked(name: str, column: Column) -> Typed:
    """An identifier may hold anything, such as C536379 among plain numbers."""
    try:
        return read_typed(column)
    except InputError as error:
        if column.declared or not may_mix_text(name, column):
            detail = f"{error.detail} To leave it out, name it in `exclude`."
            raise InputError(detail, column.pointer, **error.remedies, exclude=[name]) from None
        return _as_category(column)


def _as_category(column: Column) -> Typed:
    return read_typed(Column(column.cells, column.source, column.title, column.pointer, "category"))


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
    used = {name: pointer for name, pointer in used.items() if pointer != "/series"}  # A known series is a feature.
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
        reasons = {name: roles.get(name, _NOT_ASKED) for name in table.names if name not in wanted}
    reasons |= dict.fromkeys(excluded, "It is in `exclude`.")
    kept = [name for name in names if name not in excluded]
    return kept, {name: reason for name, reason in reasons.items() if name not in targets}
