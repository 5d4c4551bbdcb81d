"""The catalogue's learners, with their preprocessing and shortcuts."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from tenfold.arrays import Ints
from tenfold.fitting.guard import cause
from tenfold.fitting.predictors.predictor import UNMEASURED, Fit, Predictor, Size, in_all_classes
from tenfold.fitting.preprocessing import Preprocessor
from tenfold.learners import LEARNERS, Answer, Candidate, Learner, Query, Training
from tenfold.learners.learner import Targets
from tenfold.learners.parameters import SINGLE_PRECISION_MAX
from tenfold.schemas import Label

_BASELINE = LEARNERS["baseline"]()


class CataloguePredictor(Predictor):
    def predict(self, family: Sequence[Candidate]) -> Iterator[Fit]:
        """The members share their inputs and, as far as is exact, their fitting."""
        try:
            training, query = self._prepare(family[0])
        except Exception as error:
            yield from [Fit(failure=cause(error))] * len(family)
            return
        labels, classes = self._labels, self._targets[1]
        if family[0].learner.weighs_positive and training.classes == 2 and self.columns.data.positive == 0:
            training, labels, classes = replace(training, y=1 - training.y), labels[::-1], np.array([1, 0])
        learners = [candidate.learner.for_classes(labels) for candidate in family]
        if training.classes == 1 or (learners[0].reads_features and not training.X.shape[1]):
            learners = [_BASELINE] * len(family)
        self.caught.clear()
        answers = self._shortcut(learners, training, query)
        shared = self.caught.copy()
        for candidate, learner, answer in zip(family, learners, answers, strict=True):
            self.caught[:] = () if answer is None else shared
            try:
                if answer is None:
                    model = learner.fit(training)
                    answer = learner.predict(model, training, query)._replace(model=model)
                size = self._size(candidate, learner, answer.model, training) if self.measure else UNMEASURED
                yield Fit(self._checked(answer, learner, classes), "", bool(self.caught), size)
            except Exception as error:
                yield Fit(failure=cause(error))

    @cached_property
    def _preprocessor(self) -> Preprocessor:
        return Preprocessor(self.columns, self.train, self.query, self.seed)

    @cached_property
    def _targets(self) -> tuple[Targets, Ints | None]:
        """The training targets, and the dataset's classes that occur in them. Those are numbered afresh."""
        data = self.columns.data
        y = data.y[self.train]
        if data.classes is None:
            return y, None
        occurs = np.bincount(y) > 0
        return (occurs.cumsum() - 1)[y], np.flatnonzero(occurs)

    @cached_property
    def _labels(self) -> list[Label]:
        labels, occurring = self.columns.data.classes, self._targets[1]
        return [] if labels is None or occurring is None else [labels[position] for position in occurring]

    @cached_property
    def _repeated(self) -> Ints | None:
        return self.train if np.bincount(self.train).max() > 1 else None

    @cached_property
    def _units(self) -> Ints | None:
        units = self.columns.data.units
        return self._repeated if units is None else units[self.train]

    def _prepare(self, candidate: Candidate) -> tuple[Training, Query]:
        if not len(self.train):
            raise ValueError("A split has no training rows.")
        made, learner = self._preprocessor.matrices(candidate.inputs), candidate.learner
        if learner.single_precision and made.transformers:
            largest = max(np.abs(X).max(initial=0) for X in (made.train, made.query))
            if largest > SINGLE_PRECISION_MAX:
                raise ValueError(f"Preprocessing gave {largest:.3g}, too large for float32. Standardize first.")
        y, classes = self._targets
        count = None if classes is None else len(classes)
        training = Training(
            made.train, y, count, self.seed, self._units, self._repeated, self.converge, made.categorical
        )
        return training, Query(made.query, self.scores)

    def _shortcut(self, family: list[Learner], training: Training, query: Query) -> Sequence[Answer | None]:
        if self.shortcuts and family[0].has_shortcut:
            try:
                return family[0].shortcut(family, training, query)
            except Exception:
                pass  # The plain fits tell which members fail, and why.
        return [None] * len(family)

    def _size(self, candidate: Candidate, learner: Learner, model: Any, training: Training) -> Size:
        names = None
        if (subset := learner.subset(model)) is not None:
            every = self._preprocessor.names(candidate.inputs)
            names = tuple(every[column] for column in subset)
        if candidate.df_method is None:
            return Size(subset=names)
        return Size(float(learner.df(model, training)), candidate.df_method, names)

    def _checked(self, answer: Answer, learner: Learner, classes: Ints | None) -> Answer:
        """The answer in the dataset's classes. `classes` are those that the learner numbered from 0."""
        values, scores = answer.values, answer.scores if self.scores else None
        if not np.isfinite(values if answer.scores is None else answer.scores).all():
            raise ValueError("Its predictions are not finite. Standardize the features, or regularise it.")
        count = len(self.columns.data.classes or ())
        if classes is None or np.array_equal(classes, np.arange(count)):
            return Answer(values, scores)
        scores = None if scores is None else in_all_classes(scores, classes, count, learner.probabilistic)
        return Answer(classes[np.asarray(values, dtype=np.int64)], scores)
