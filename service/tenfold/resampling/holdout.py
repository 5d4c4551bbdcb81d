"""Random or given test sets: one, or many."""

import math
from functools import partial
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from tenfold.arrays import Ints, generator
from tenfold.resampling.method import Method
from tenfold.resampling.splits import Drawn, Split, others
from tenfold.resampling.time_series import last_period, time_steps
from tenfold.resampling.units import Units
from tenfold.tables import Values
from tenfold.tables.dataset import Dataset


class _TestSet(Method):
    test_size: float
    stratify: bool = True
    """Whether the test set keeps the class shares."""

    def _test_count(self, available: int, noun: str) -> int:
        if self.test_size >= 1 and self.test_size % 1:
            raise self._refusal("test_size", f"{self.test_size} is neither a share below 1 nor a whole number.")
        count = int(self.test_size) if self.test_size >= 1 else max(1, math.ceil(self.test_size * available - 1e-9))
        if count >= available:
            raise self._refusal(
                "test_size", f"Testing on {count} of {available} {noun} leaves none to train on. Lower `test_size`."
            )
        return count

    def _random_splits(self, data: Dataset, seed: int, repeats: int) -> Drawn:
        units = Units.of(data, self.stratify)
        return Drawn(partial(_draw, units, self._test_count(units.count, units.noun), seed), range(repeats))


class Holdout(_TestSet):
    """One test set: random, the latest rows where `time` is given, or the rows that the caller marks."""

    method: Literal["holdout"] = "holdout"
    test_size: float = Field(default=0.3, gt=0)
    """The share tested, or from 1 up their number: of rows, groups, or distinct times."""
    test: Values | None = None
    """True for the rows to test on."""
    train: Values | None = None
    """True for the rows to train on."""
    keeps_time_order = True
    row_fields = ("test", "train")

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        given = [name for name in ("test_size", *self.row_fields) if name in self.model_fields_set]
        if sum(getattr(self, name) is not None for name in given) > 1:
            raise ValueError("Give only one of `test_size`, `test` and `train`")
        return self

    def describe(self) -> dict[str, object]:
        unused = ("test_size", "stratify") if self.reserved() else ()
        return {name: value for name, value in super().describe().items() if name not in unused}

    def _split(self, data: Dataset, seed: int) -> list[Split]:
        if self.reserved():
            return [self._marked(data, "test" if self.test is not None else "train")]
        if data.time is None:
            return list(self._random_splits(data, seed, 1))
        steps, count = time_steps(data)
        start = count - self._test_count(count, "distinct times")
        return [last_period(data, steps, start, seed)]

    def _marked(self, data: Dataset, field: str) -> Split:
        marks = self._column(data, field)
        test = np.flatnonzero(marks == (field == "test"))
        if len(test) in (0, len(data)):
            raise self._refusal(field, f"`{field}` is the same in every row. It must be true in some, false in others.")
        self._refuse_divided_groups(data, marks, field)
        train = others(len(data), test)
        if not _is_later(data, train, test):
            raise self._refusal(
                field, "Not every test row is later than the training rows. Mark the latest rows, or leave `time` out."
            )
        return Split(train, test)


class Subsampling(_TestSet):
    """Many random test sets."""

    method: Literal["subsampling"] = "subsampling"
    test_size: float = Field(default=0.1, gt=0)
    """The share tested, or from 1 up their number: of rows or groups."""
    repeats: int = Field(default=30, ge=2, le=100_000)
    """The number of splits."""

    def _split(self, data: Dataset, seed: int) -> Drawn:
        return self._random_splits(data, seed, self.repeats)


def _is_later(data: Dataset, train: Ints, test: Ints) -> bool:
    """Whether every test row follows the training rows: those of its own series, where there are series."""
    if data.time is None:
        return True
    series = np.zeros(len(data), dtype=np.int64) if data.series is None else data.series
    latest = np.full(series.max() + 1, -np.inf)
    np.maximum.at(latest, series[train], data.time[train])
    return bool((data.time[test] > latest[series[test]]).all())


def _draw(units: Units, count: int, seed: int, key: int) -> Split:
    test = units.sample(count, generator(seed, "holdout", key))
    return Split(others(len(units.of_row), test), test, key)
