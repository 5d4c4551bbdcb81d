"""The one place that fits."""

from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from tenfold.arrays import Floats, Ints
from tenfold.errors import InputError, listing
from tenfold.fitting.batching import bundles, families_of
from tenfold.fitting.predictors import split_id
from tenfold.fitting.preprocessing import Columns
from tenfold.fitting.result import ResampleResult, training_rows
from tenfold.fitting.run import FitOptions, Run, derived_seed, fit_seed
from tenfold.fitting.tuning import Heat, InnerScores, Rule, Tuning, choose
from tenfold.learners import Candidate, Shape
from tenfold.metrics import Predictions
from tenfold.resampling import Split
from tenfold.tables.dataset import Dataset

_MOST_RANKED_CELLS = 10_000_000
"""How many inner predictions are held at once, where the families allow."""
_FEWEST_RACED_SPLITS = 4
_RACED_FROM_SECONDS = 0.5
"""A pick that is guessed to be quicker than this scores every candidate in full."""


class FitRequest(NamedTuple):
    """One fit that external learners must make. Rows are positions in the table as it was sent."""

    id: str
    train: Ints
    predict: Ints
    seed: int
    candidates: Sequence[Candidate]


@dataclass(frozen=True)
class Engine:
    """`which` picks candidates by their index, and results are indexed by position in it. None means all."""

    data: Dataset
    candidates: Sequence[Candidate]
    seed: int = 0
    tuning: Tuning | None = None
    threshold: float | None = None
    converge: bool = False
    """Fit to the exact optimum, as a likelihood needs."""
    shortcuts: bool = True
    """False fits every candidate on its own, which is what the shortcuts are tested against."""

    def check(self) -> None:
        """Refuse a threshold that cannot apply."""
        if self.threshold is None:
            return
        if len(self.data.classes or ()) != 2 or self.data.positive is None:
            raise InputError("`threshold` needs two classes, with `positive` naming one of them.", "/threshold")
        if lacking := [candidate.name for candidate in self.candidates if not candidate.probabilistic]:
            raise InputError(
                f"`threshold` applies to probabilities, which {listing(lacking)} cannot give. "
                'Leave it out, or give an SVM "probability": true.',
                "/threshold",
            )

    def predict(
        self,
        splits: Sequence[Split],
        which: Sequence[int] | None = None,
        *,
        scores: bool = False,
        train: bool | Container[int] = False,
        train_limit: int | None = None,
    ) -> ResampleResult:
        """Predict each split's test rows, and up to `train_limit` training rows of the splits with keys in `train`."""
        options = FitOptions(
            self.seed, scores, self.threshold, self.converge, self.shortcuts, False, train, train_limit
        )
        return Run(self._columns, self._chosen(which), splits, options, self._tune).finish()

    def describe(self, which: Sequence[int] | None = None) -> ResampleResult:
        """One fit on all rows, with each model's size."""
        rows = np.arange(len(self.data))
        options = FitOptions(self.seed, True, self.threshold, self.converge, self.shortcuts, True, False, None)
        return Run(self._columns, self._chosen(which), [Split(rows, rows)], options, self._tune).finish()

    def requests(
        self, splits: Sequence[Split], *, train: bool | Container[int] = False, train_limit: int | None = None
    ) -> Iterator[FitRequest]:
        """Every fit that `predict` may ask of the external candidates, without making any."""
        external, source = [each for each in self.candidates if each.external], self.data.source
        assert source is not None
        options = [option for each in external for option in each.alternatives or (each,)]
        trained = training_rows(splits, train, train_limit)
        for place, split in enumerate(splits):
            seed, rows = fit_seed(self.seed, split), np.concatenate([split.test, trained.get(place, split.test[:0])])
            yield FitRequest(split_id(self.data, split.train, seed), source[split.train], source[rows], seed, options)
            if tuned := [option for each in external for option in each.alternatives]:
                yield from replace(self, candidates=tuned).inner_requests(split)

    def inner_requests(self, split: Split) -> Iterator[FitRequest]:
        """The same for `rank`, which makes no fit where the rows are too few to split."""
        with suppress(InputError):
            inner, splits = self._inner(self.candidates, split)
            yield from inner.requests(splits)

    def rank(self, split: Split, which: Sequence[int] | None = None, *, errors: bool = True) -> InnerScores:
        """Score the candidates by the inner resampling of the split's training rows. Its test rows take no part."""
        return self._rank(self._chosen(which), split, errors)

    def races(self, splits: Sequence[Split]) -> bool:
        """Whether a pick over these splits is raced. Early blocks of time would be unfair to richer models."""
        if not self._tuning.race or self.data.time is not None or len(splits) < _FEWEST_RACED_SPLITS:
            return False
        seconds = len(splits) * self.seconds(None, len(splits[0].train), len(splits[0].test))
        return seconds > _RACED_FROM_SECONDS and len(self.families()) > 1

    def choose(
        self, scores: Floats, errors: Floats, rule: Rule = "best", which: Sequence[int] | None = None
    ) -> int | None:
        """The position that the rule picks from a ranking; None where no candidate has a score."""
        return choose(self._chosen(which), self._tuning.metric, scores, errors, rule)

    def families(self) -> list[list[int]]:
        """The candidates that share their fitting, and so belong in one part."""
        return families_of(self.candidates)

    def fits(self, which: Sequence[int] | None = None) -> int:
        """The models of one split, those of inner loops included, whether or not a shortcut spares their fits."""
        tried = [len(candidate.alternatives) for candidate in self._chosen(which)]
        return len(tried) + (sum(tried) * self._inner_shape[0] if any(tried) else 0)

    def seconds(self, which: Sequence[int] | None, train_rows: int, test_rows: int) -> float:
        """A guess at the cost of one split. It depends on the request alone."""
        return self._seconds(self._chosen(which), train_rows, test_rows)

    @cached_property
    def _columns(self) -> Columns:
        return Columns(self.data)

    @property
    def _tuning(self) -> Tuning:
        assert self.tuning is not None, "An engine that picks needs its Tuning."
        return self.tuning

    @cached_property
    def _inner_shape(self) -> tuple[int, float, float]:
        """How many inner splits there are, and the shares of the rows that one trains on and tests."""
        splits = self._tuning.split(self.data, self.seed)
        typical = splits[len(splits) // 2]
        return len(splits), len(typical.train) / len(self.data), len(typical.test) / len(self.data)

    def _chosen(self, which: Sequence[int] | None) -> Sequence[Candidate]:
        return self.candidates if which is None else [self.candidates[index] for index in which]

    def _inner(self, candidates: Sequence[Candidate], split: Split) -> tuple[Self, Sequence[Split]]:
        """An engine on the split's training rows alone, and its inner splits."""
        data, seed = self.data.take(split.train), derived_seed(self.seed, "inner", split.key)
        return replace(self, data=data, candidates=candidates, seed=seed), self._tuning.split(data, seed)

    def _rank(self, candidates: Sequence[Candidate], split: Split, errors: bool) -> InnerScores:
        metric, ranking = self._tuning.metric, InnerScores.blank(len(candidates))
        try:
            inner, splits = self._inner(candidates, split)
        except InputError as error:
            cause = f"In an inner loop: {error.detail}"
            ranking.diagnostics.failures.update(dict.fromkeys(range(len(candidates)), cause))
            return ranking
        cells = len(splits) * len(splits[0].test) * len(inner.data.classes or [None])
        bundled = bundles(((len(each), each) for each in inner.families()), _MOST_RANKED_CELLS // max(cells, 1))
        if len(bundled) == 1 and inner.races(splits):
            inner._race(splits, ranking, errors)
            return ranking
        for _, which in bundled:
            result = inner.predict(splits, which, scores=metric.needs != "predictions")
            ranking.diagnostics.add(result.diagnostics, which)
            ranking.record(which, inner.data, result.test, metric, errors)
        return ranking

    def _race(self, splits: Sequence[Split], ranking: InnerScores, errors: bool) -> None:
        metric, early = self._tuning.metric, len(splits) // 2
        first = self.predict(splits[:early], scores=metric.needs != "predictions")
        heat = Heat.of(self.data, first.test, metric, self.families())
        which = np.flatnonzero(heat.survives)
        rest = self.predict(splits[early:], which.tolist(), scores=metric.needs != "predictions")
        ranking.diagnostics.add(first.diagnostics)
        ranking.diagnostics.add(rest.diagnostics, which.tolist())
        tested = Predictions.concatenate([first.test.of_candidates(which), rest.test])
        ranking.record(which.tolist(), self.data, tested, metric, errors)
        ranking.record_dropped(heat, metric)

    def _tune(self, candidate: Candidate, split: Split) -> int:
        ranking = self._rank(candidate.alternatives, split, errors=False)
        pick = choose(candidate.alternatives, self._tuning.metric, ranking.scores, ranking.errors, "best")
        if pick is None:
            undefined = f"{self._tuning.select_by} is undefined on the inner splits. Change `select_by` or `inner`."
            raise ValueError(
                f"Tuning could score no alternative. {next(iter(ranking.diagnostics.failures.values()), undefined)}"
            )
        return pick

    def _seconds(self, candidates: Sequence[Candidate], train_rows: int, test_rows: int) -> float:
        families = ([candidates[position] for position in family] for family in families_of(candidates))
        return sum(self._family_seconds(family, max(train_rows, 1), test_rows) for family in families)

    def _family_seconds(self, family: list[Candidate], train_rows: int, test_rows: int) -> float:
        first, classes = family[0], self.data.classes and len(self.data.classes)
        shape = Shape(train_rows, max(first.width, 1), classes or None)
        if test_rows <= 1 and self._columns.shares_folds(first):
            return first.learner.seconds(shape, 1) * 5 / train_rows + 1e-7 * len(family)
        costs = [member.learner.seconds(shape, test_rows) for member in first.alternatives or family]
        seconds = max(costs) if first.learner.has_shortcut or first.alternatives else sum(costs)
        seconds += len(family) * (1e-5 + 1e-8 * test_rows)
        seconds += len(first.inputs.steps) * (5e-4 + 2e-8 * train_rows * max(first.width, len(first.columns)))
        if first.alternatives:
            splits, trained, tested = self._inner_shape
            inner_rows = round(train_rows * trained), round(train_rows * tested)
            seconds += 1e-3 + splits * self._seconds(first.alternatives, *inner_rows)
        return seconds
