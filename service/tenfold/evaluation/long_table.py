"""Lines that hold several models, folds or repeats, lined up as each model's predictions of the same rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tenfold.arrays import Ints
from tenfold.errors import InputError, listing
from tenfold.inference.sampling import in_order_of_rows

MOST_MODELS = 1000

Levels = tuple[Ints, list[Any]]
"""Each line's position among a field's distinct values, and those values."""


@dataclass(frozen=True)
class SentSplits:
    """One model's predictions, split after split."""

    rows: Ints
    """The row behind each prediction."""
    bounds: Ints
    """Split i made the predictions from `bounds[i]` up to `bounds[i + 1]`."""
    rounds: Ints
    """Repeat r has the splits from `rounds[r]` up to `rounds[r + 1]`."""
    first: Ints
    """Each row's first prediction."""
    trained: bool
    """Whether the splits are folds, whose models were fitted on the other rows."""

    def cut_groups(self, groups: Ints) -> int:
        """How many of the rows' groups some split tests only in part."""
        sizes, splits = np.bincount(groups), np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))
        pairs, tested = np.unique(splits * len(sizes) + groups[self.rows], return_counts=True)
        owners = pairs % len(sizes)
        return len(np.unique(owners[tested < sizes[owners]]))


@dataclass(frozen=True)
class Lined:
    lines: Ints
    """Models by predictions: the line that holds each."""
    names: list[str] | None
    splits: SentSplits | None
    """None where there is only one."""


def line_up(
    kept: Ints, truth: Any, model: Levels | None, row_id: Levels | None, folds: Levels | None, drop: bool
) -> Lined:
    """`kept` holds the lines that count. With `drop`, what one model lacks is left out of all."""
    nothing = np.zeros(len(truth), dtype=np.int64)
    models, fold = (nothing if each is None else each[0] + 1 for each in (model, folds))
    rows = occurrence(models) if row_id is None else row_id[0] + 1
    width = int(rows.max()) + 1
    repeat = nothing if row_id is None else occurrence(models * width + rows)
    split = repeat if folds is None else fold
    if folds is not None and repeat.any():
        again = occurrence((models * width + rows) * (len(folds[1]) + 1) + fold)
        if again.any():  # Each repeat numbers its folds afresh.
            _refuse_one_partition(repeat, again)
            split = repeat * (len(folds[1]) + 1) + fold
        elif isinstance(folds[1][-1], int):
            order = np.argsort(fold, kind="stable")
            repeat[order] = occurrence((models * width + rows)[order])

    places = in_order_of_rows(models[kept])
    names = (
        None
        if model is None
        else [str(model[1][model[0][line]]) for line in kept[occurrence(places) == 0][: MOST_MODELS + 1]]
    )
    if names and len(names) > MOST_MODELS:
        raise InputError(f"/model names more than {MOST_MODELS:,} models. Name the column that holds them.", "/model")
    lines = _matched(kept, places, (split * width + rows)[kept], names, drop)
    _, starts, splits = np.unique(split[lines[0]], return_index=True, return_inverse=True)
    round_of_split = repeat[lines[0]][starts]
    order = np.lexsort([lines[0], splits, round_of_split[splits]])
    lines, splits = lines[:, order], splits[order]
    _, first, numbered = np.unique(rows[lines[0]], return_index=True, return_inverse=True)
    _refuse_other_truths(truth, lines, lines[0][first][numbered], row_id is not None)
    if len(starts) == 1:
        return Lined(lines, names, None)
    bounds = _runs(splits)
    rounds = _runs(round_of_split[splits[bounds[:-1]]])
    return Lined(lines, names, SentSplits(numbered, bounds, rounds, first, folds is not None))


def occurrence(keys: Ints) -> Ints:
    """For each line, how many before it have its key."""
    order = np.argsort(keys, kind="stable")
    runs = _runs(keys[order])
    counts = np.empty(len(keys), dtype=np.int64)
    counts[order] = np.arange(len(keys)) - np.repeat(runs[:-1], np.diff(runs))
    return counts


def _runs(values: Ints) -> Ints:
    """The bounds between runs of equal values."""
    return np.concatenate([[0], np.flatnonzero(np.diff(values)) + 1, [len(values)]])


def _matched(kept: Ints, models: Ints, keys: Ints, names: list[str] | None, drop: bool) -> Ints:
    """Models by keys. No model has a key twice."""
    if names is None:
        return kept[None]
    _, keys, counts = np.unique(keys, return_inverse=True, return_counts=True)
    shared = counts[keys] == len(names)
    if not (shared.any() if drop else shared.all()):
        lone = int(shared.argmin())
        lacking = np.setdiff1d(np.arange(len(names)), models[keys == keys[lone]])[0]
        raise InputError(
            f"{listing([names[lacking]])} has no prediction to match that of {listing([names[models[lone]]])} in row "
            f"{kept[lone] + 1} (counting from 1). Every model must predict the same rows, in the same `folds`. Name "
            'the rows in `row_id`, or set "missing": "drop" to compare the models on the rows that all of them have.',
            "/model",
            row_id=[],
            missing=["drop"],
        )
    return kept[shared][np.lexsort([keys[shared], models[shared]])].reshape(len(names), -1)


def _refuse_one_partition(repeat: Ints, again: Ints) -> None:
    if np.array_equal(repeat, again):
        raise InputError(
            "Each row is in the same fold every time that it is predicted, so the lines are several models' and not "
            "repeats. Send them to /v1/metrics/comparison, and name the column that tells them apart in `model`.",
            "/folds",
            model=[],
        )


def _refuse_other_truths(truth: Any, lines: Ints, firsts: Ints, named: bool) -> None:
    if (differs := truth[lines] != truth[firsts]).any():
        model, place = np.argwhere(differs)[0]
        cause, remedy = (
            ("share a `row_id`", "Name the column that identifies each row.")
            if named
            else (
                "stand at the same place among their models' lines",
                "Name the column that identifies each row in `row_id`.",
            )
        )
        raise InputError(
            f"Rows {firsts[place] + 1} and {lines[model, place] + 1} (counting from 1) {cause}, but their `y_true` "
            f"differs. {remedy}",
            "/row_id",
        )
