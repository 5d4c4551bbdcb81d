"""Splits that train on the past and test on what follows."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np
from pydantic import Field

from tenfold.arrays import Bools, Ints, generator
from tenfold.errors import InputError
from tenfold.resampling.method import Method
from tenfold.resampling.splits import Drawn, Split
from tenfold.tables.dataset import Dataset

GROUP_FOLDS = 3
"""Groups that span a cutoff are tested in this many turns, so that about two thirds of the past is trained on."""
MOST_EXTRA_CUTOFFS = 50
FEWEST_TIMES, FEWEST_ROWS = 6, 30
"""What an extra cutoff leaves to train on: enough for the default inner splits and the default learners."""


@dataclass(frozen=True)
class Window:
    """Train on the times before `start`, less the gap, and test on those from `start` up to `stop`."""

    start: int
    stop: int
    only: Ints | None = None
    """The groups or series to test, if not all."""


class TimeSeries(Method):
    """Tests on successive blocks of time, each after training on all that came before. Without `time`, row order.

    With `groups`, each block's groups are tested in turns. With `series`, cutoffs are added until each is tested.
    """

    method: Literal["time_series"] = "time_series"
    k: int = Field(default=5, ge=1, le=1000)
    """The number of test blocks."""
    gap: int = Field(default=0, ge=0)
    """How many distinct times are left out between the training rows and each test block."""
    keeps_time_order = True

    def _split(self, data: Dataset, seed: int) -> Drawn:
        steps, count = time_steps(data)
        if count < 2:
            raise InputError("/time: The rows to split all have the same time, so none is later than another.", "/time")
        block = count // (self.k + 1)
        if block == 0:
            raise self._refusal(
                "k", f"{self.k} test blocks need {self.k + 1} distinct times, and there are {count}. Lower `k`."
            )
        starts = range(count - self.k * block, count, block)
        if self.gap >= starts[0]:
            raise self._refusal(
                "gap", f"A gap of {self.gap} leaves nothing of the {starts[0]} times before the first test block."
            )
        windows = [Window(start, start + block) for start in starts]
        if data.units is not None:
            windows = [turn for window in windows for turn in _group_turns(data.units, steps, window, self.gap, seed)]
        elif data.series is not None:
            windows = _series_windows(data.series, steps, windows, self.gap)
        if not windows:
            raise _nothing_to_test(data)
        return Drawn(partial(_draw, data, steps, windows, self.gap), range(len(windows)))


def time_steps(data: Dataset) -> tuple[Ints, int]:
    """The rank of each row's time, with equal times at one rank, and the number of ranks."""
    if data.time is None:
        return np.arange(len(data)), len(data)
    times, steps = np.unique(data.time, return_inverse=True)
    return steps, len(times)


def last_period(data: Dataset, steps: Ints, start: int, seed: int) -> Split:
    """One split at `start`. Of the groups that span it, a single model can be tested on only one turn."""
    windows = [Window(start, int(steps.max()) + 1)]
    if data.units is not None:
        windows = _group_turns(data.units, steps, windows[0], 0, seed)
    if not windows or not len((split := _draw(data, steps, windows, 0, 0)).test):
        raise _nothing_to_test(data)
    return split


def _nothing_to_test(data: Dataset) -> InputError:
    if data.units is None:
        cause = "No series has rows both before a cutoff and after it. Leave `series` out to test on new ones."
        return InputError(f"/series: {cause}", "/series")
    return InputError(
        "/groups: One group fills both the training period and the test period that follows, so no split keeps "
        "both groups and time apart. Use `series` in place of `groups` to forecast the same groups.",
        "/groups",
    )


def _periods(steps: Ints, window: Window, gap: int) -> tuple[Bools, Bools]:
    return steps < window.start - gap, (steps >= window.start) & (steps < window.stop)


def _draw(data: Dataset, steps: Ints, windows: list[Window], gap: int, key: int) -> Split:
    window = windows[key]
    earlier, later = _periods(steps, window, gap)
    if data.units is not None and window.only is not None:
        tested = np.isin(data.units, window.only)
        earlier, later = earlier & ~tested, later & tested
    elif data.series is not None:
        later &= np.isin(data.series, data.series[earlier] if window.only is None else window.only)
    return Split(np.flatnonzero(earlier), np.flatnonzero(later), key)


def _group_turns(groups: Ints, steps: Ints, window: Window, gap: int, seed: int) -> list[Window]:
    """Group k-fold within a period: each of its groups is tested once, by a model of the other groups' past."""
    earlier, later = _periods(steps, window, gap)
    past, present = (np.bincount(groups[rows], minlength=groups.max() + 1) for rows in (earlier, later))
    present[past == past.sum()] = 0  # Without the only group that has a past, nothing is left to train on.
    tested = generator(seed, "time", window.start).permutation(np.flatnonzero(present))
    tested = tested[np.argsort(past[tested] == 0, kind="stable")]
    turns = min(math.ceil(GROUP_FOLDS * past[tested].sum() / past.sum()), np.count_nonzero(past[tested])) or 1
    return [Window(window.start, window.stop, tested[turn::turns]) for turn in range(min(turns, len(tested)))]


def _series_windows(series: Ints, steps: Ints, windows: list[Window], gap: int) -> list[Window]:
    """The usual windows, after extra ones for the series that those miss. No model sees any series' future."""
    first, last = np.full(series.max() + 1, steps.max()), np.zeros(series.max() + 1, dtype=np.int64)
    np.minimum.at(first, series, steps)
    np.maximum.at(last, series, steps)
    begin, length = windows[0].start, windows[0].stop - windows[0].start
    place = (steps - begin) // length
    tested = (place >= 0) & (first[series] < begin + place * length - gap)
    enough = int(np.searchsorted(np.cumsum(np.bincount(steps)), FEWEST_ROWS)) + 1
    earliest = np.maximum(first + gap + 1, min(max(enough, FEWEST_TIMES) + gap, begin))
    missed = np.setdiff1d(np.flatnonzero(earliest <= last), series[tested])
    extra = _extra_windows(missed, earliest, last)
    return [*extra, *(windows[index] for index in np.unique(place[tested]))]


def _extra_windows(missed: Ints, earliest: Ints, last: Ints) -> list[Window]:
    """Greedy interval stabbing: the fewest cutoffs that fall within every one of these series."""
    windows = []
    while len(missed):
        latest = last[missed].min()
        served, missed = missed[earliest[missed] <= latest], missed[earliest[missed] > latest]
        start = (earliest[served].max() + latest + 1) // 2
        windows.append(Window(int(start), int(last[served].max()) + 1, served))
    return windows[:: math.ceil(len(windows) / MOST_EXTRA_CUTOFFS) or 1]
