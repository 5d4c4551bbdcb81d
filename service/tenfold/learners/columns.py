"""What is known of a dataset's features before any fit, worked out once for all candidates."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tenfold.arrays import Bools, Floats, Ints
from tenfold.errors import InputError, listing, suggest
from tenfold.learners.parameters import Shape
from tenfold.tables.dataset import Dataset

_SAMPLED_ROWS = 1000


@dataclass
class ColumnFacts:
    data: Dataset

    @cached_property
    def positions(self) -> dict[str, int]:
        return {feature.name: index for index, feature in enumerate(self.data.features)}

    @cached_property
    def unnamed(self) -> tuple[int, ...] | range:
        """What a learner gets when it names no features."""
        usual = tuple(index for index, feature in enumerate(self.data.features) if not feature.on_request)
        return range(len(usual)) if len(usual) == len(self.data.features) else usual

    @cached_property
    def levels(self) -> Ints:
        """Of each category, counting missing as one. A number has 0."""
        named = np.array([len(feature.levels or ()) for feature in self.data.features], dtype=np.int64)
        return np.asarray(named + (self.missing & (named > 0)))

    @cached_property
    def missing(self) -> Bools:
        return np.asarray(np.isnan(self.data.X).any(axis=0))

    @cached_property
    def magnitudes(self) -> Floats:
        X = self.data.X
        return np.asarray(np.fmax(np.fmax.reduce(X, axis=0, initial=0), -np.fmin.reduce(X, axis=0, initial=0)))

    @cached_property
    def sample(self) -> Floats:
        """Evenly spaced rows, with missing cells at their column's mean and each category as one indicator."""
        X = self.data.X[:: len(self.data) // _SAMPLED_ROWS + 1]
        gaps = np.isnan(X)
        X = np.where(gaps, np.nansum(X, axis=0) / np.maximum((~gaps).sum(axis=0), 1), X)
        return np.where(self.levels > 0, X[0] == X, X)

    @cached_property
    def shape(self) -> Shape:
        data = self.data
        classes, lowest = None if data.classes is None else len(data.classes), float(data.y.min(initial=1))
        return Shape(len(data), 0, classes, lowest, data.groups is not None, data.classes or (), data.positive)

    def find(self, names: Sequence[str] | None, pointer: str) -> tuple[int, ...] | range:
        if names is None:
            return self.unnamed
        for name in names:
            if name not in self.positions:
                raise InputError(f"{name[:60]!r} is not a feature. {suggest(name, self.positions)}", pointer)
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise InputError(f"{listing(repeated)} is named twice. Name it once.", pointer)
        return tuple(self.positions[name] for name in names)
