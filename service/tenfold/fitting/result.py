"""What every predictor fills, and every study scores."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from tenfold.arrays import Ints
from tenfold.fitting.diagnostics import FitDiagnostics
from tenfold.fitting.predictors import Fit, Size
from tenfold.learners import Candidate
from tenfold.metrics.predictions import OUTPUTS, Predictions
from tenfold.resampling import Drawn, Folds, Split, tested_rows
from tenfold.tables.dataset import Dataset

_GOLDEN_RATIO = (1 + 5**0.5) / 2
"""The fractions of its multiples spread evenly from 0 to 1."""


@dataclass(frozen=True)
class ResampleResult:
    """Predictions by candidate, split and row, with how each fit went. Candidates are known by their positions."""

    test: Predictions
    train: Predictions | None
    """Of training rows, in the splits where they were asked for."""
    diagnostics: FitDiagnostics
    picks: dict[int, Ints]
    """For each tuned candidate, the alternative that it picked in each split."""
    sizes: list[Size]
    """Of the last split's models, where they were measured."""

    @classmethod
    def blank(
        cls,
        data: Dataset,
        candidates: Sequence[Candidate],
        splits: Sequence[Split],
        trained: Sequence[Ints],
        scores: bool,
    ) -> Self:
        """Room for the splits' test rows, and for each run of `trained` rows."""
        diagnostics, outputs = FitDiagnostics(), np.array([OUTPUTS.index(each.output) for each in candidates])

        def room(rows: Ints, bounds: Ints) -> Predictions:
            shape = len(candidates), len(rows)
            matrix = np.zeros((*shape, len(data.classes))) if scores and data.classes else None
            values: Any = np.zeros(shape, np.float64 if data.classes is None else np.int64)
            return Predictions(rows, bounds, values, matrix, outputs, diagnostics.failures)

        train = room(np.concatenate(trained), np.cumsum([0, *map(len, trained)])) if trained else None
        picks = {index: np.zeros(len(splits), np.int64) for index, each in enumerate(candidates) if each.alternatives}
        return cls(room(*tested_rows(splits)), train, diagnostics, picks, [Size()] * len(candidates))

    def record(self, position: int, fit: Fit, split: int, trained: int | None) -> None:
        """Write one fit's answer: the split's test rows, and then the run of `trained` rows if there is one."""
        if (answer := fit.answer) is None:
            self.diagnostics.failures[position] = fit.failure
            return
        start = 0
        for predictions, run in ((self.test, split), (self.train, trained)):
            if predictions is not None and run is not None:
                span = predictions.span(run)
                own = slice(start, start := start + span.stop - span.start)
                predictions.values[position, span] = answer.values[own]
                if predictions.scores is not None and answer.scores is not None:
                    predictions.scores[position, span] = answer.scores[own]
        if fit.unconverged:
            self.diagnostics.unconverged[position] += 1
        if position not in self.picks:
            self.sizes[position] = fit.size


def training_rows(splits: Sequence[Split], keys: bool | Container[int], limit: int | None) -> dict[int, Ints]:
    """The training rows to predict, by the place of each split that has any: all, or `limit` evenly spaced ones.

    Each split's systematic sample has another start, so that together they miss no row, such as a rare class's.
    """
    if keys is False:
        return {}
    chosen = {}
    for place, key in enumerate(_keys(splits)):
        if keys is True or key in keys:
            rows = splits[place].train
            if limit is not None and len(rows) > limit:
                start = int(key * _GOLDEN_RATIO % 1 * len(rows))
                rows = rows[(start + np.arange(limit) * len(rows)) // limit]
            chosen[place] = rows
    return chosen


def _keys(splits: Sequence[Split]) -> Sequence[int]:
    if isinstance(splits, Folds):
        return range(splits.first_key, splits.first_key + len(splits))
    return splits.keys if isinstance(splits, Drawn) else [split.key for split in splits]
