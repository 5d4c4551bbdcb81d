"""One batch of work: some candidates on some splits."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass
from warnings import WarningMessage

import numpy as np

from tenfold.arrays import Bools, generator
from tenfold.fitting.batching import families_of
from tenfold.fitting.guard import cause, guarded
from tenfold.fitting.predictors import Fit, predictor_of
from tenfold.fitting.preprocessing import Columns
from tenfold.fitting.result import ResampleResult, training_rows
from tenfold.learners import Answer, Candidate
from tenfold.resampling import Drawn, Folds, Split

_MOST_HELD_ROWS = 10_000_000
"""Random splits with more rows than this in all are drawn twice rather than held."""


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


def fit_seed(seed: int, split: Split) -> int:
    return derived_seed(seed, "fit", split.key)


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
        if isinstance(splits, Drawn) and len(splits) * len(columns.data) <= _MOST_HELD_ROWS:
            splits = list(splits)
        self.splits, self.kinds = splits, set(map(predictor_of, candidates))
        trained = training_rows(splits, options.train, options.train_limit)
        self.train_places = {place: index for index, place in enumerate(trained)}
        self.result = ResampleResult.blank(columns.data, candidates, splits, [*trained.values()], options.scores)
        self.failures = self.result.diagnostics.failures

    def finish(self) -> ResampleResult:
        families = families_of(self.candidates)
        with guarded() as caught:
            pending = np.ones((len(self.candidates), len(self.splits)), dtype=bool)
            for family in families:
                if (exact := self._across_folds(family)) is not None:
                    pending[family] = ~exact
            for place in np.flatnonzero(pending.any(axis=0)).tolist():
                self._fit_split(place, families, pending[:, place].tolist(), caught)
        return self.result

    def _across_folds(self, family: list[int]) -> Bools | None:
        """Answer all folds at once where the learner can, and say for which members and folds that was exact."""
        first, splits = self.candidates[family[0]], self.splits
        if not (self.options.shortcuts and isinstance(splits, Folds) and self.columns.shares_sums(first)):
            return None
        # A path is cut into parts of single folds, which share the sums. Closed forms pay from two folds.
        path = not first.learner.shares_folds
        if len(family if path else splits) < 2:
            return None
        learners = [self.candidates[position].learner for position in family]
        try:
            whole = self.columns.whole(first.inputs, keep=path)
            answers = first.learner.across_folds(learners, whole, splits.tested, splits.bounds)
        except ValueError:
            return None  # The plain fits tell why.
        if answers is None:
            return None
        self.result.test.values[family] = answers.values
        exact, train = answers.exact & np.isfinite(answers.values).all(axis=1, keepdims=True), self.result.train
        if train is not None and answers.of_last and list(self.train_places) == [len(splits) - 1]:
            train.values[family] = answers.of_last(train.rows)
        else:
            exact[:, list(self.train_places)] = False
        return exact

    def _fit_split(self, place: int, families: list[list[int]], due: list[bool], caught: list[WarningMessage]) -> None:
        if len(self.failures) == len(self.candidates):
            return
        split, options, train = self.splits[place], self.options, self.result.train
        query, trained = split.test, self.train_places.get(place)
        if train is not None and trained is not None:
            query = np.concatenate([query, train.rows[train.span(trained)]])
        if not len(query):
            return
        seed, scores = fit_seed(options.seed, split), options.scores or options.threshold is not None
        settings = options.converge, options.measure, options.shortcuts
        predictors = {
            kind: kind(self.columns, split.train, query, seed, scores, caught, *settings) for kind in self.kinds
        }
        for family in families:
            positions = [position for position in family if due[position] and position not in self.failures]
            members = {p: member for p in positions if (member := self._resolved(p, place, split)) is not None}
            if members:
                fits = predictors[predictor_of(self.candidates[family[0]])].predict([*members.values()])
                for position, fit in zip(members, fits, strict=True):
                    self.result.record(position, self._thresholded(fit), place, trained)

    def _resolved(self, position: int, place: int, split: Split) -> Candidate | None:
        """The candidate itself, or the alternative that it picks; None where it can pick none."""
        candidate = self.candidates[position]
        if not candidate.alternatives:
            return candidate
        try:
            self.result.picks[position][place] = pick = self.tune(candidate, split)
        except ValueError as error:
            self.failures[position] = cause(error)
            return None
        return candidate.alternatives[pick]

    def _thresholded(self, fit: Fit) -> Fit:
        answer, threshold, positive = fit.answer, self.options.threshold, self.columns.data.positive
        if answer is None or threshold is None or positive is None or answer.scores is None:
            return fit
        values = np.where(answer.scores[:, positive] >= threshold, positive, 1 - positive)
        return fit._replace(answer=Answer(values, answer.scores))
