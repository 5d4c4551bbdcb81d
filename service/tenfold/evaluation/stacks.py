"""Tables that stack several models or repeats. Pooled, they would give a blend of the models, and too many rows."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from tenfold.arrays import Ints
from tenfold.errors import InputError
from tenfold.evaluation.long_table import occurrence
from tenfold.tables import Fields, Table
from tenfold.tables.numbers import only_numbers

_ROW = re.compile(r"\.?row[_ .]?(ids?|index|idx|number|no)?", re.IGNORECASE)
_ID = re.compile(r"(.*[_ .])?(id|idx|index|key)|(?-i:.*[a-z]I[dD])|case|unnamed: 0", re.IGNORECASE)
_MODEL = re.compile(
    r"\.?(model|candidate|learner|algorithm|classifier|estimator|config|wflow)([_ .]?(id|name))?", re.IGNORECASE
)
_DOWNLOAD = ("row", "split", "candidate", "y_true", "y_pred")
_MOST_COPIES, _LONGEST_PATTERN = 1000, 20


def is_download(table: Table | None) -> bool:
    """Whether the table is a study's predictions download."""
    return table is not None and all(name in table.cells for name in _DOWNLOAD)


def download_settings(table: Table) -> dict[str, Any]:
    """The request fields that a study's download implies."""
    scores = {name.removeprefix("score_"): name for name in table.names if name.startswith("score_")}
    found: dict[str, Any] = {"row_id": "row", "folds": "split", "y_score": scores or None}
    found |= {field: name for field, name in (("groups", "group"), ("time", "time")) if name in table.cells}
    if weight := next((name for name in ("weight", "frequency_weight") if name in table.cells), None):
        found |= {"weights": weight, "weight_type": "sampling" if weight == "weight" else "frequency"}
    if "positive" in table.cells:
        found["positive"] = table.column("positive", "/positive").distinct().values[0]
    return found


def with_shared_scores(table: Table) -> Table:
    """A download without its scores, if some candidate gives none."""
    scores = [name for name in table.names if name == "y_score" or name.startswith("score_")]
    if scores and np.isnan(only_numbers(table.column(scores[0], "/y_score"))).any():
        return replace(table, cells={name: cells for name, cells in table.cells.items() if name not in scores})
    return table


def has_several_candidates(table: Table) -> bool:
    """In a download. That of a selection names several too, but each only in the splits that picked it."""
    rows, splits = (_codes(table, name) for name in ("row", "split"))
    return bool(occurrence(splits * (rows.max() + 1) + rows).any())


def refuse_stacks(fields: Fields, truth: Any, row_id: Ints | None, grouped: bool) -> None:
    """Looks among the columns that the request does not use. `row_id` is the field's codes, where it is given."""
    table = fields.table
    if table is None or table.rows != len(truth):
        return
    unused = [name for name in table.names if name not in fields.used]
    if is_download(table):
        if "candidate" in unused and has_several_candidates(table):
            raise _refusal("Column 'candidate' names several models", "candidate", "row")
        unused = [name for name in unused if name != "candidate"]
    for name in unused:
        if _MODEL.fullmatch(name) and _same_in_each(_codes(table, name), truth if row_id is None else row_id):
            identifier = next((each for each in unused if each != name and _names_rows(table, each, truth)), None)
            raise _refusal(f"Column {name[:60]!r} names several models of the same rows", name, identifier)
    if row_id is not None or grouped:
        return
    for name in unused:
        if _names_rows(table, name, truth):
            rows = _codes(table, name)
            others = (each for each in unused if each != name and _same_in_each(_codes(table, each), rows))
            cause = f"Column {name[:60]!r} names only {rows.max() + 1:,} rows in {len(rows):,} lines"
            raise _refusal(cause, next(others, None), name)
    for layout in _copies(truth) if unused else ():
        for name in unused:
            codes = _codes(table, name)[layout]
            if (codes == codes[:, :1]).all() and len(set(codes[:, 0])) == len(codes):
                raise _refusal(f"Every value of column {name[:60]!r} has the same `y_true`, row for row", name, None)


def refuse_repeats(fields: Fields, truth: Any, lines: Ints, folded: bool) -> None:
    """For the `lines` of one model, where no `row_id` is given. With folds, an identifier may have any name."""
    table, own, named = fields.table, truth[lines], None
    if table is not None and table.rows == len(truth):
        unused = (name for name in table.names if name not in fields.used)
        named = next((name for name in unused if _names_rows(table, name, truth, lines, folded)), None)
    if named is None and not (folded and own.dtype.kind == "f" and _repeats_evenly(own)):
        return
    cause = f"Column {named[:60]!r} names each row" if named else "Every value of `y_true` occurs"
    rows = f'"row_id": "{named[:60]}"' if named else "`row_id` to each line's row"
    raise InputError(
        f"{cause} several times for one model, so the lines are repeats, which must not count as more rows. "
        f'Set {rows}. If the lines really are different rows, set "row_id": false, or name related ones in `groups`.',
        "/row_id",
        row_id=filter(None, [named]),
        groups=[],
    )


def _repeats_evenly(values: Any) -> bool:
    """Whether many distinct values all occur a multiple of some number of times."""
    counts = np.unique(values, return_counts=True)[1]
    return bool(len(counts) > 2 * _LONGEST_PATTERN and np.gcd.reduce(counts) > 1)


def _refusal(cause: str, model: str | None, row_id: str | None) -> InputError:
    rows = f'"row_id": "{row_id[:60]}"' if row_id else "`row_id`"
    named = f'"model": "{model[:60]}"' if model else "`model`"
    return InputError(
        f"{cause}, so the table stacks several models or repeats, which must not be pooled. For each model's own "
        f"figures, send it to /v1/metrics/comparison with {named}{f' and {rows}' if row_id else ''}. For repeats of "
        f"one model set {rows}, and `folds` if they are cross-validated. If the lines really are different rows, set "
        '"row_id": false, or name related ones in `groups`.',
        "/row_id",
        model=filter(None, [model]),
        row_id=filter(None, [row_id]),
        folds=[],
        groups=[],
    )


def _codes(table: Table, name: str) -> Ints:
    """Empty cells share the code 0 with the first value, which can only hide a stack."""
    try:
        return np.maximum(table.column(name, "/file").distinct().codes, 0).astype(np.int64)
    except InputError:
        return np.zeros(table.rows, dtype=np.int64)


def _names_rows(table: Table, name: str, truth: Any, lines: Ints | slice = slice(None), any_name: bool = False) -> bool:
    """Whether an identifier repeats, always with the same truth. Unless it is called "row", all equally often."""
    if not (any_name or _ROW.fullmatch(name) or _ID.fullmatch(name)):
        return False
    codes, truth = _codes(table, name)[lines], truth[lines]
    counts = np.bincount(codes)
    one, counts = np.empty(len(counts), dtype=truth.dtype), counts[counts > 0]
    if counts.max() < 2 or (not _ROW.fullmatch(name) and (counts.min() < counts.max() or counts.max() > len(counts))):
        return False
    if truth.dtype.kind != "f" and len(counts) == len(np.unique(truth)):  # It only restates the class.
        return False
    one[codes] = truth
    return bool(np.array_equal(one[codes], truth, equal_nan=True))


def _same_in_each(parts: Ints, values: Any) -> bool:
    """Whether two or more parts hold the same values, in any order."""
    counts = np.bincount(parts)
    if not 1 < len(counts) <= _MOST_COPIES or counts.min() < max(counts.max(), 2):
        return False
    table = values[np.lexsort([values, parts])].reshape(len(counts), -1)
    return bool((table == table[0]).all())


def _copies(truth: Any) -> Iterator[Ints]:
    """The lines as copies by rows, for each way in which the truth is one irregular sequence several times over."""
    lines = len(truth)
    counts = np.arange(2, min(_MOST_COPIES, lines // (2 * _LONGEST_PATTERN)) + 1)
    for count in counts[lines % counts == 0].tolist():
        for order in ("C", "F"):
            table = truth.reshape((count, -1), order=order)
            start = table[:, : 2 * _LONGEST_PATTERN]
            if (start == start[0]).all() and _irregular(table[0]) and (table == table[0]).all():
                yield np.arange(lines).reshape(table.shape, order=order)


def _irregular(values: Any) -> bool:
    """Stratified folds of sorted or alternating classes also have the same truth, row for row."""
    if np.count_nonzero(values[1:] != values[:-1]) < len(np.unique(values)) < len(values) / 2:
        return False
    return not any(np.array_equal(values[lag:], values[:-lag]) for lag in range(1, _LONGEST_PATTERN + 1))
