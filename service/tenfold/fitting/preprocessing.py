"""One split's rows as the matrices that learners are fed."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from tenfold.arrays import Bools, Floats, Ints
from tenfold.fitting.encoding import Encoding, target_encoded
from tenfold.learners import Candidate, Inputs, Step, Training
from tenfold.tables.dataset import Dataset


@dataclass(frozen=True)
class Columns:
    """Which of a dataset's features need imputing or coding."""

    data: Dataset
    _whole: dict[Inputs, Training] = field(default_factory=dict, compare=False)

    @cached_property
    def categorical(self) -> Bools:
        return np.array([feature.levels is not None for feature in self.data.features], dtype=bool)

    @cached_property
    def missing(self) -> Bools:
        return np.asarray(np.isnan(self.data.X).any(axis=0))

    def whole(self, inputs: Inputs, keep: bool) -> Training:
        """All rows as a training set. The last that was kept serves, with its sums, the study's other parts."""
        if (whole := self._whole.get(inputs)) is None:
            rows = np.arange(len(self.data))
            whole = Training(Preprocessor(self, rows, rows[:0], 0).matrices(inputs).train, self.data.y, None, 0)
            if keep:
                self._whole.clear()
                self._whole[inputs] = whole
        return whole

    def shares_folds(self, candidate: Candidate) -> bool:
        """Whether all folds together cost about one fit."""
        return candidate.learner.shares_folds and self.shares_sums(candidate)

    def shares_sums(self, candidate: Candidate) -> bool:
        """Whether one pass answers all folds. Each row's inputs must not depend on the split, bar unseen levels."""
        if self.data.classes is not None or candidate.alternatives or not candidate.learner.shares_sums:
            return False
        inputs = candidate.inputs
        fitted = inputs.coding.targeted or (self.missing & ~self.categorical)[inputs.index].any()
        return not fitted and all(step.stateless for step in inputs.steps)


def missing_counts(data: Dataset, candidates: Sequence[Candidate]) -> dict[str, dict[str, int]]:
    """The missing cells of each column that some candidate imputes, and of each category that one reads."""
    read, filled = np.zeros((2, len(data.features)), dtype=bool)
    options = (option for each in candidates if not each.external for option in each.alternatives or (each,))
    for inputs in {option.inputs for option in options}:
        read[inputs.index] = True
        filled[inputs.index] |= inputs.coding.impute is not None
    counts, categorical = np.isnan(data.X).sum(axis=0), Columns(data).categorical
    return {
        name: {data.features[column].name: int(counts[column]) for column in np.flatnonzero(where & (counts > 0))}
        for name, where in (("imputed", filled & ~categorical), ("missing_level", read & categorical))
    }


@dataclass(frozen=True)
class FeatureMatrices:
    train: Floats
    query: Floats
    encoding: Encoding | None = None
    transformers: tuple[Any, ...] = ()
    categorical: Bools | None = None
    """Which columns hold the codes of categories, if any does."""
    indicators: int = 0
    """How many of the last columns are one-hot."""


@dataclass
class Preprocessor:
    """Keeps the stages of the last inputs, so that the next start from the longest beginning that they share."""

    columns: Columns
    train: Ints
    query: Ints
    seed: int
    _stages: list[tuple[Hashable, FeatureMatrices]] = field(default_factory=list)

    def matrices(self, inputs: Inputs) -> FeatureMatrices:
        for depth, stage in enumerate(((inputs.columns, inputs.coding), *inputs.steps)):
            if depth < len(self._stages) and self._stages[depth][0] == stage:
                continue
            del self._stages[depth:]
            made = self._stepped(self._stages[-1][1], stage) if isinstance(stage, Step) else self._coded(inputs)
            self._stages.append((stage, made))
        return self._stages[len(inputs.steps)][1]

    def names(self, inputs: Inputs) -> list[str]:
        """The name of each column of `matrices`."""
        features, made = self.columns.data.features, self.matrices(inputs)
        names = [features[column].name for column in inputs.columns]
        if (encoding := made.encoding) is not None:
            width = self._stages[0][1].train.shape[1] - len(encoding.copied) - len(encoding.levels)
            targeted = inputs.coding.targeted
            encoded = [features[column].name for column in targeted for _ in range(width // len(targeted))]
            names = encoding.names(features, encoded)
        for transformer in made.transformers:
            names = list(transformer.get_feature_names_out(names))
        return names

    def _coded(self, inputs: Inputs) -> FeatureMatrices:
        X, index, categorical = self.columns.data.X, inputs.index, self.columns.categorical
        if categorical[index].any() or self.columns.missing[index].any():
            return self._encoded(inputs)
        train, query = (
            X.take(rows, axis=0) if isinstance(index, slice) else X[rows[:, None], index]
            for rows in (self.train, self.query)
        )
        return FeatureMatrices(train, query)

    def _encoded(self, inputs: Inputs) -> FeatureMatrices:
        data, coding, categorical = self.columns.data, inputs.coding, self.columns.categorical
        plain = np.array([column for column in inputs.columns if column not in coding.targeted], dtype=np.int64)
        encoding = Encoding.fit(data.X, self.train, plain, categorical, self.columns.missing, coding)
        encoded = target_encoded(data, self.train, self.query, coding, self.seed)
        train, query = map(encoding.transform, (data.X, data.X), (self.train, self.query), encoded)
        codes = np.zeros(train.shape[1], dtype=bool)
        codes[: len(encoding.copied)] = categorical[encoding.copied]
        return FeatureMatrices(train, query, encoding, (), codes if codes.any() else None, len(encoding.levels))

    def _stepped(self, before: FeatureMatrices, step: Step) -> FeatureMatrices:
        if not before.train.shape[1]:
            return before
        data = self.columns.data
        transformer = step.build(data.task, self.seed, before.indicators)
        train = transformer.fit_transform(before.train, data.y[self.train])
        query = transformer.transform(before.query) if len(before.query) else train[:0]
        if not (np.isfinite(train).all() and np.isfinite(query).all()):
            raise ValueError(f"The {step.type} step gave values that are not finite. Rescale the features.")
        return FeatureMatrices(train, query, before.encoding, (*before.transformers, transformer))
