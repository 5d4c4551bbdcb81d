"""The splits of each training size. Smaller training sets lie within larger ones and share their test rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from tenfold.arrays import generator
from tenfold.errors import InputError
from tenfold.limits import Limits
from tenfold.resampling import Drawn, Folds, KFold, Resampling, Split, Subsampling, TimeSeries, Units
from tenfold.resampling.time_series import time_steps
from tenfold.studies.sizes import TrainSize, in_rows
from tenfold.synthetic import Problem
from tenfold.tables.dataset import Dataset

ROUNDS, FOLDS, TIME_BLOCKS = 30, 10, 9
TEST_ROWS = 500
"""Of each sample of a problem."""


@dataclass(frozen=True)
class TrainingSets:
    data: Dataset
    resampling: Resampling
    splits: Sequence[Split]
    train_size: int
    setting: dict[str, float] | None = None


def usual_sizes(largest: int) -> list[int]:
    return sorted(
        {round(size) for size in np.geomspace(min(max(largest / 10, 10), largest / 2), largest, 6) if size >= 2}
    )


def from_dataset(
    data: Dataset, resampling: Resampling | None, sizes: TrainSize | None, rounds: int | None, seed: int
) -> list[TrainingSets]:
    units = Units.of(data)
    resampling = resampling or _usual_resampling(data, units, rounds or ROUNDS)
    splits = resampling.split(data, seed)
    lengths = (
        len(data) - np.diff(splits.bounds)
        if isinstance(splits, Folds)
        else np.array([len(one.train) for one in splits])
    )
    growing = isinstance(resampling, TimeSeries)
    usual = int(np.sort(lengths)[len(lengths) // 2] if growing else lengths.min())
    most = int(lengths.max()) if growing else usual
    wanted = usual_sizes(usual) if sizes is None else in_rows(sizes, usual)
    if not wanted or max(wanted) > most:
        raise InputError(
            f"A train_size of {max(wanted, default=2):,} is more than the {most:,} rows that the splits leave for "
            "training. Ask for fewer, or use more folds.",
            "/train_size",
        )
    if growing:  # Early blocks have too little past for the largest size, and all sizes must test the same rows.
        splits = [split for split, length in zip(splits, lengths, strict=True) if length >= max(wanted)]
    sources: list[TrainingSets] = []
    for size in wanted:
        if data.time is not None:
            draw = partial(_latest, splits, data, size)
        else:
            count = max(1, round(size * units.count / len(data)))
            draw, size = partial(_some, splits, units, count, seed), round(count * len(data) / units.count)
        if sizes is None and sources and sources[-1].train_size == size:  # Whole groups round two sizes to one.
            continue
        sources.append(TrainingSets(data, resampling, Drawn(draw, range(len(splits))), size))
    return sources


def _usual_resampling(data: Dataset, units: Units, rounds: int) -> Resampling:
    if data.time is not None:
        return TimeSeries(k=max(1, min(TIME_BLOCKS, time_steps(data)[1] - 1)))
    return KFold(k=max(2, min(FOLDS, units.count)), repeats=math.ceil(rounds / FOLDS))


def _some(splits: Sequence[Split], units: Units, count: int, seed: int, key: int) -> Split:
    """A split with `count` of its training rows or groups."""
    split, chosen = splits[key], np.zeros(units.count, dtype=bool)
    of_row = units.of_row[split.train]
    available = np.flatnonzero(np.bincount(of_row))
    chosen[generator(seed, "learning curve", key).permutation(available)[:count]] = True
    return Split(split.train[chosen[of_row]], split.test, key)


def _latest(splits: Sequence[Split], data: Dataset, size: int, key: int) -> Split:
    """A split with its `size` most recent training rows."""
    assert data.time is not None
    split = splits[key]
    return Split(np.sort(split.train[np.argsort(data.time[split.train], kind="stable")[-size:]]), split.test, key)


def from_problems(problems: list[Problem], rounds: int, seed: int, limits: Limits) -> list[TrainingSets]:
    """Each round has its own test rows and training rows, stacked into one table for all sizes of a setting."""
    largest = max(problem.n for problem in problems)
    settings = {_apart_from_size(problem): problem for problem in problems}
    cells = len(settings) * rounds * (TEST_ROWS + largest) * (problems[0].width + 1)
    limits.check("max_cells", cells, "cells in the samples of all rounds", "/rounds")
    tables = {setting: _stacked(problem, largest, rounds, seed) for setting, problem in settings.items()}
    return [
        TrainingSets(
            tables[_apart_from_size(problem)],
            Subsampling(),
            Drawn(partial(_of_round, largest, problem.n), range(rounds)),
            problem.n,
            problem.setting,
        )
        for problem in problems
    ]


def _apart_from_size(problem: Problem) -> tuple[float, ...]:
    return tuple(value for name, value in problem.setting.items() if name != "n")


def _stacked(problem: Problem, largest: int, rounds: int, seed: int) -> Dataset:
    inputs = []
    for round_ in range(rounds):
        inputs.append(problem.inputs(TEST_ROWS, generator(seed, "test inputs", round_)))
        inputs.append(
            problem.inputs(largest, generator(seed, "training inputs", 0 if problem.fixed_inputs else round_))
        )
    return problem.observe(np.vstack(inputs), generator(seed, "targets"))


def _of_round(largest: int, size: int, key: int) -> Split:
    start = key * (TEST_ROWS + largest)
    return Split(start + TEST_ROWS + np.arange(size), start + np.arange(TEST_ROWS), key)
