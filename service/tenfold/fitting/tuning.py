"""Choosing among candidates by their scores on inner splits. `tune` and the selection study both pick this way."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from tenfold.arrays import Bools, Floats
from tenfold.errors import InputError
from tenfold.fitting.diagnostics import FitDiagnostics
from tenfold.inference.race import clearly_behind
from tenfold.learners import Candidate
from tenfold.metrics import METRICS, Metric, Predictions, Scorer
from tenfold.resampling import Resampling, Split, default_inner
from tenfold.tables.dataset import Dataset

Rule = Literal["best", "one_se"]

_TIED = 1e-12
"""Scores this close, relatively, are equal: rounding must not decide a pick."""


@dataclass(frozen=True)
class Tuning:
    inner: Resampling | None
    """None for the default, which is sized to each training set."""
    select_by: str
    race: bool = True

    @property
    def metric(self) -> Metric:
        return METRICS[self.select_by]

    def resampling(self, data: Dataset) -> Resampling:
        return self.inner or default_inner(data)

    def split(self, data: Dataset, seed: int) -> Sequence[Split]:
        """The default gives up groups or series that leave no split. That can worsen a pick, but not flatter it."""
        try:
            return self.resampling(data).split(data, seed)
        except InputError:
            if self.inner is not None:
                raise
            rows = replace(data, groups=None, series=None)
            return default_inner(rows).split(rows, seed)


@dataclass(frozen=True)
class InnerScores:
    """Each candidate's inner score and its standard error; NaN where it failed or the metric is undefined."""

    scores: Floats
    errors: Floats
    diagnostics: FitDiagnostics
    behind: Floats
    """For a candidate that the race dropped, what its score would be if its gap to the best had held. Else NaN."""

    @classmethod
    def blank(cls, count: int) -> Self:
        return cls(np.full(count, np.nan), np.full(count, np.nan), FitDiagnostics(), np.full(count, np.nan))

    def record(self, positions: list[int], data: Dataset, tested: Predictions, metric: Metric, errors: bool) -> None:
        scorer = Scorer(data, tested)
        self.scores[positions] = scorer.score(metric)
        if errors:
            self.errors[positions] = _standard_errors(scorer, metric, len(np.unique(tested.rows)), tested)

    def record_dropped(self, heat: "Heat", metric: Metric) -> None:
        """Call it once the survivors have their scores."""
        best = int(metric.badness(self.scores).argmin())
        shift = np.nan_to_num(self.scores[best] - heat.scores[best])
        self.behind[:] = np.where(heat.survives, np.nan, np.clip(heat.scores + shift, metric.low, metric.high))
        self._readmit()

    def discard(self, position: int) -> None:
        self.scores[position] = np.nan
        self._readmit()

    def _readmit(self) -> None:
        """Once every survivor of the race has failed, the dropped candidates compete on their extrapolated scores."""
        if np.isnan(self.scores).all():
            self.scores[:], self.behind[:] = self.behind, np.nan


@dataclass(frozen=True)
class Heat:
    """The first splits of a race (Maron and Moore), after which the clearly beaten candidates are fitted no more."""

    scores: Floats
    survives: Bools

    @classmethod
    def of(cls, data: Dataset, tested: Predictions, metric: Metric, families: list[list[int]]) -> Self:
        """A family shares its fits, so it goes on whole unless all of it is beaten."""
        scorer = Scorer(data, tested)
        survives = ~clearly_behind(scorer, metric, tested.rows if data.units is None else data.units[tested.rows])
        for family in families:
            survives[family] = survives[family].any()
        return cls(scorer.score(metric), survives)


def _standard_errors(scorer: Scorer, metric: Metric, rows: int, tested: Predictions) -> Floats:
    """The spread of the splits over the root of their number in one repeat; without such splits, that of the rows."""
    predicted, splits = len(tested.rows), len(tested.bounds) - 1
    if 1 < splits < predicted:
        figures = np.ma.masked_invalid(scorer.by_split(metric))
        errors = figures.std(axis=1, ddof=1) / np.sqrt(max(splits * rows / predicted, 1))
        return np.asarray(errors.filled(np.nan))
    return np.asarray(np.sqrt(np.square(scorer.influence(metric)).mean(axis=1) / max(rows - 1, 1)))


def choose(candidates: Sequence[Candidate], metric: Metric, scores: Floats, errors: Floats, rule: Rule) -> int | None:
    """The best, or the simplest within one standard error of it. A tie goes to the first."""
    badness = np.where(np.isnan(scores), np.inf, metric.badness(scores))
    least = badness.min()
    if np.isnan(scores).all():
        return None
    tied = (badness <= least + _TIED * abs(least)) & ~np.isnan(scores)
    best = int(tied.argmax())
    if rule == "best" or not errors[best] > 0:
        within = tied if rule == "one_se" else np.arange(len(scores)) == best
    else:
        within = badness <= badness[best] + errors[best]
    return min(np.flatnonzero(within).tolist(), key=lambda index: (candidates[index].complexity, badness[index]))
