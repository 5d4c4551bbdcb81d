"""One batch of work: some candidates on some splits."""

from collections.abc import Callable, Container, Hashable, Sequence
from dataclasses import dataclass
from warnings import WarningMessage

import numpy as np

from tenfold.arrays import Bools, Ints, generator
from tenfold.fitting.guard import cause, guarded
from tenfold.fitting.preprocessing import Columns, Preprocessor
from tenfold.fitting.sheet import Sheet, training_rows
from tenfold.fitting.split_fitter import Fit, Size, SplitFitter
from tenfold.learners import Answer, Candidate, Inputs
from tenfold.metrics.predictions import Predictions
from tenfold.resampling import Drawn, Folds, Split, tested_rows

_FEWEST_SHARED_FOLDS = 2
_MOST_HELD_ROWS = 10_000_000
"""Random splits with more rows than this in all are drawn twice rather than held."""


@dataclass(frozen=True)
class Fitted:
    """Everything here is indexed by position among the candidates that were asked for."""

    test: Predictions
    train: Predictions | None
    unconverged: Ints
    """How many of each candidate's fits stopped short of convergence."""
    picks: dict[int, Ints]
    """For each tuned candidate, the alternative that it picked in each split."""
    sizes: list[Size]
    """Of the last split's models, where they were measured."""


@dataclass(frozen=True)
class FitOptions:
    seed: int
    scores: bool
    threshold: float | None
    converge: bool
    shortcuts: bool
    measure: bool
    train: bool | Container[int]
    train_limit: int | None


def derived_seed(seed: int, purpose: str, key: int) -> int:
    return int(generator(seed, purpose, key).integers(2**31 - 1))


def group(candidates: Sequence[Candidate]) -> list[list[int]]:
    """The positions of each family, those with the same inputs next to one another."""
    groups: dict[Inputs, dict[Hashable, list[int]]] = {}
    for position, candidate in enumerate(candidates):
        groups.setdefault(candidate.inputs, {}).setdefault(candidate.family, []).append(position)
    return [family for families in groups.values() for family in families.values()]


class Run:
    """`tune` gives the alternative that a tuned candidate picks within a split's training rows."""

    def __init__(
        self,
        columns: Columns,
        candidates: Sequence[Candidate],
        splits: Sequence[Split],
        options: FitOptions,
        tune: Callable[[Candidate, Split], int],
    ) -> None:
        self.columns, self.candidates, self.options, self.tune = columns, candidates, options, tune
        data, count = columns.data, len(candidates)
        if isinstance(splits, Drawn) and len(splits) * len(data) <= _MOST_HELD_ROWS:
            splits = list(splits)
        self.splits = splits
        self.test = Sheet.blank(data, count, *tested_rows(splits), options.scores)
        self.train: Sheet | None = None
        trained = training_rows(splits, options.train, options.train_limit)
        self.train_places = {place: index for index, place in enumerate(trained)}
        if trained:
            bounds = np.cumsum([0, *map(len, trained.values())])
            self.train = Sheet.blank(data, count, np.concatenate([*trained.values()]), bounds, options.scores)
        self.failures: dict[int, str] = {}
        self.unconverged = np.zeros(count, dtype=np.int64)
        self.picks = {i: np.zeros(len(splits), np.int64) for i, c in enumerate(candidates) if c.alternatives}
        self.sizes = [Size()] * count

    def finish(self) -> Fitted:
        families = group(self.candidates)
        with guarded() as caught:
            pending = np.ones((len(self.candidates), len(self.splits)), dtype=bool)
            for family in families:
                if (exact := self._across_folds(family)) is not None:
                    pending[family] = ~exact
            pending[:, list(self.train_places)] = True
            for place in np.flatnonzero(pending.any(axis=0)).tolist():
                self._fit_split(place, families, pending[:, place].tolist(), caught)
        probabilistic = np.array([candidate.probabilistic for candidate in self.candidates], dtype=bool)
        train = None if self.train is None else self.train.predictions(probabilistic, self.failures)
        test = self.test.predictions(probabilistic, self.failures)
        return Fitted(test, train, self.unconverged, self.picks, self.sizes)

    def _across_folds(self, family: list[int]) -> Bools | None:
        """Answer all folds at once where the learner can, and say for which members and folds that was exact."""
        first, splits, data = self.candidates[family[0]], self.splits, self.columns.data
        if not (self.options.shortcuts and isinstance(splits, Folds)):
            return None
        if len(splits) < _FEWEST_SHARED_FOLDS or not self.columns.shares_folds(first):
            return None
        rows, learners = np.arange(len(data)), [self.candidates[position].learner for position in family]
        try:
            X = Preprocessor(self.columns, rows, rows[:0], 0).matrices(first.inputs).train
            answers = first.learner.across_folds(learners, X, data.y, splits.tested, splits.bounds)
        except ValueError:
            return None  # The plain fits tell why.
        if answers is None:
            return None
        self.test.values[family] = answers.values
        return answers.exact & np.isfinite(answers.values).all(axis=1, keepdims=True)

    def _fit_split(self, place: int, families: list[list[int]], due: list[bool], caught: list[WarningMessage]) -> None:
        if len(self.failures) == len(self.candidates):
            return
        split, options = self.splits[place], self.options
        spans = [(self.test, self.test.span(place), 0)]
        if self.train is not None and place in self.train_places:
            spans.append((self.train, self.train.span(self.train_places[place]), len(split.test)))
        query = np.concatenate([sheet.rows[span] for sheet, span, _ in spans])
        if not len(query):
            return
        fitter = SplitFitter(
            self.columns,
            split.train,
            query,
            derived_seed(options.seed, "fit", split.key),
            options.scores or options.threshold is not None,
            options.converge,
            options.measure,
            options.shortcuts,
            caught,
        )
        for family in families:
            positions = [position for position in family if due[position] and position not in self.failures]
            members = {p: member for p in positions if (member := self._resolved(p, place, split)) is not None}
            for position, fit in zip(members, fitter.fit_family([*members.values()]) if members else (), strict=True):
                self._record(position, fit, spans)

    def _resolved(self, position: int, place: int, split: Split) -> Candidate | None:
        """The candidate itself, or the alternative that it picks; None where it can pick none."""
        candidate = self.candidates[position]
        if not candidate.alternatives:
            return candidate
        try:
            self.picks[position][place] = pick = self.tune(candidate, split)
        except ValueError as error:
            self.failures[position] = cause(error)
            return None
        return candidate.alternatives[pick]

    def _record(self, position: int, fit: Fit, spans: list[tuple[Sheet, slice, int]]) -> None:
        answer, threshold, positive = fit.answer, self.options.threshold, self.columns.data.positive
        if answer is None:
            self.failures[position] = fit.failure
            return
        if threshold is not None and positive is not None and answer.scores is not None:
            answer = Answer(np.where(answer.scores[:, positive] >= threshold, positive, 1 - positive), answer.scores)
        for sheet, span, start in spans:
            sheet.write(position, span, answer, start)
        if fit.unconverged:
            self.unconverged[position] += 1
        if position not in self.picks:
            self.sizes[position] = fit.size
