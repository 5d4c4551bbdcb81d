"""One split's rows as the matrices that learners are fed."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from tenfold.arrays import Bools, Floats, Ints
from tenfold.fitting.encoding import Encoding
from tenfold.learners import Candidate, Inputs, Step
from tenfold.tables.dataset import Dataset


@dataclass(frozen=True)
class Columns:
    """Which of a dataset's features need imputing or coding."""

    data: Dataset

    @cached_property
    def categorical(self) -> Bools:
        return np.array([feature.levels is not None for feature in self.data.features], dtype=bool)

    @cached_property
    def missing(self) -> Bools:
        return np.asarray(np.isnan(self.data.X).any(axis=0))

    def shares_folds(self, candidate: Candidate) -> bool:
        """Whether one pass answers all folds. Each row's inputs must not depend on the split, bar unseen levels."""
        if self.data.classes is not None or candidate.alternatives or not candidate.learner.shares_folds:
            return False
        inputs = candidate.inputs
        return not self.missing[inputs.index].any() and all(step.stateless for step in inputs.steps)


@dataclass(frozen=True)
class FeatureMatrices:
    train: Floats
    query: Floats
    encoding: Encoding | None = None
    transformers: tuple[Any, ...] = ()


@dataclass
class Preprocessor:
    """Keeps the stages of the last inputs, so that the next start from the longest beginning that they share."""

    columns: Columns
    train: Ints
    query: Ints
    seed: int
    _stages: list[tuple[Hashable, FeatureMatrices]] = field(default_factory=list)

    def matrices(self, inputs: Inputs) -> FeatureMatrices:
        for depth, stage in enumerate((inputs.columns, *inputs.steps)):
            if depth < len(self._stages) and self._stages[depth][0] == stage:
                continue
            del self._stages[depth:]
            made = self._stepped(self._stages[-1][1], stage) if isinstance(stage, Step) else self._coded(inputs)
            self._stages.append((stage, made))
        return self._stages[len(inputs.steps)][1]

    def names(self, inputs: Inputs) -> list[str]:
        """The name of each column of `matrices`."""
        features, made = self.columns.data.features, self.matrices(inputs)
        names = [features[column].name for column in (made.encoding.numbers if made.encoding else inputs.columns)]
        if made.encoding is not None:
            names += [
                f"{features[column].name}={(features[column].levels or ())[level]}"
                for column, levels in made.encoding.levels.items()
                for level in levels
            ]
        for transformer in made.transformers:
            names = list(transformer.get_feature_names_out(names))
        return names

    def _coded(self, inputs: Inputs) -> FeatureMatrices:
        X, index, categorical, missing = (
            self.columns.data.X,
            inputs.index,
            self.columns.categorical,
            self.columns.missing,
        )
        if categorical[index].any() or missing[index].any():
            encoding = Encoding.fit(X, self.train, np.arange(X.shape[1])[index], categorical, missing)
            return FeatureMatrices(encoding.transform(X, self.train), encoding.transform(X, self.query), encoding)
        train, query = (
            X.take(rows, axis=0) if isinstance(index, slice) else X[rows[:, None], index]
            for rows in (self.train, self.query)
        )
        return FeatureMatrices(train, query)

    def _stepped(self, before: FeatureMatrices, step: Step) -> FeatureMatrices:
        if not before.train.shape[1]:
            return before
        data = self.columns.data
        transformer = step.build(data.task, self.seed)
        train = transformer.fit_transform(before.train, data.y[self.train])
        query = transformer.transform(before.query) if len(before.query) else train[:0]
        if not (np.isfinite(train).all() and np.isfinite(query).all()):
            raise ValueError(f"The {step.type} step gave values that are not finite. Rescale the features.")
        return replace(before, train=train, query=query, transformers=(*before.transformers, transformer))
