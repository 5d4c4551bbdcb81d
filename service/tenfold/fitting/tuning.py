"""Choosing among candidates by their scores on inner splits. `tune` and the selection study both pick this way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from tenfold.arrays import Floats
from tenfold.fitting.diagnostics import FitDiagnostics
from tenfold.fitting.result import ResampleResult
from tenfold.learners import Candidate
from tenfold.metrics import METRICS, Metric, Scorer
from tenfold.resampling import Resampling
from tenfold.tables.dataset import Dataset

Rule = Literal["best", "one_se"]

_TIED = 1e-12
"""Scores this close, relatively, are equal: rounding must not decide a pick."""


@dataclass(frozen=True)
class Tuning:
    inner: Resampling
    select_by: str

    @property
    def metric(self) -> Metric:
        return METRICS[self.select_by]


@dataclass(frozen=True)
class InnerScores:
    """Each candidate's inner score and its standard error; NaN where it failed or the metric is undefined."""

    scores: Floats
    errors: Floats
    diagnostics: FitDiagnostics

    @classmethod
    def blank(cls, count: int) -> Self:
        return cls(np.full(count, np.nan), np.full(count, np.nan), FitDiagnostics())

    def record(self, positions: list[int], data: Dataset, result: ResampleResult, metric: Metric, errors: bool) -> None:
        scorer = Scorer(data, result.test)
        self.scores[positions] = scorer.score(metric)
        if errors:
            self.errors[positions] = _standard_errors(scorer, metric, len(np.unique(result.test.rows)), result)
        self.diagnostics.add(result.diagnostics, positions)


def _standard_errors(scorer: Scorer, metric: Metric, rows: int, result: ResampleResult) -> Floats:
    """The spread of the splits over the root of their number in one repeat; without such splits, that of the rows."""
    predicted, splits = len(result.test.rows), len(result.test.bounds) - 1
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
