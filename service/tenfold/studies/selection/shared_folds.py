"""Nested cross-validation whose inner folds are the other outer folds.

The model that leaves out folds i and j is an inner fit of both outer splits: split i reads its predictions of fold j,
and the other way round. That halves the inner fits, and no pick sees its own test fold. The pick on all rows reads the
outer folds of the first repeat.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from tenfold.arrays import Bools
from tenfold.fitting import Engine, FitDiagnostics, FitRequest, InnerScores, ResampleResult
from tenfold.fitting.tuning import Heat
from tenfold.limits import Limits
from tenfold.metrics import Metric, Predictions
from tenfold.resampling import Folds, Split
from tenfold.resampling.fold_pairs import FoldPairs
from tenfold.studies.parts import Batch, cut
from tenfold.studies.study import Part

FOLDS = range(4, 11)
"""With fewer the inner models would see too few rows, and with more the pairs would outnumber five fresh folds."""
FEWEST_ROWS_IN_A_FOLD = 10
CELLS_A_SECOND, MOST_CELLS = 2_000_000, 50_000_000
"""All inner predictions are held at once, which must cost less than the fits that it saves."""


class InnerBatch(NamedTuple):
    paired: bool
    """Whether its splits are pairs of folds, or else outer folds."""
    batch: Batch


@dataclass(frozen=True)
class SharedFolds:
    """Picks are numbered by their outer split. The last is the one on all rows."""

    engine: Engine
    metric: Metric
    outer: Folds
    k: int
    pairs: FoldPairs
    work: list[InnerBatch]
    heat: int
    """How many parts come before the race drops anyone; 0 where there is no race."""

    @classmethod
    def of(cls, engine: Engine, metric: Metric, outer: Sequence[Split], k: int, limits: Limits) -> Self | None:
        """None where the outer splits cannot serve as inner ones."""
        if not (isinstance(outer, Folds) and k in FOLDS and np.diff(outer.bounds).min() >= FEWEST_ROWS_IN_A_FOLD):
            return None
        data, fits = engine.data, len(outer) * (k - 1) // 2
        cells = len(engine.candidates) * len(outer.tested) * k * len(data.classes or [None])
        seconds = fits * engine.seconds(None, len(data) * (k - 2) // k, len(data) * 2 // k)
        if cells > min(MOST_CELLS, CELLS_A_SECOND * max(seconds, 1)):
            return None
        pairs = FoldPairs.of(outer, k)
        early = pairs.early if engine.races(pairs.splits) else 0
        first = _work(engine, True, pairs.splits, slice(0, early), limits)
        rest = _work(engine, False, outer, slice(0, k), limits)
        rest += _work(engine, True, pairs.splits, slice(early, fits), limits)
        return cls(engine, metric, outer, k, pairs, first + rest, len(first))

    def requests(self) -> Iterator[FitRequest]:
        yield from self.engine.requests(self.pairs.splits)
        yield from self.engine.requests(self.outer[: self.k])

    def run(self, part: int, survivors: Bools | None) -> Part:
        """`survivors` is picks by candidates. A fit is made where either of the picks that read it still needs it."""
        paired, batch = self.work[part]
        which = list(batch.which)
        if survivors is not None:
            readers = np.ravel(self.pairs.pairs[batch.splits]) if paired else [-1]
            which = [index for index in which if survivors[readers, index].any()]
        if not which:
            return {"which": []}
        splits = (self.pairs.splits if paired else self.outer)[batch.splits]
        result = self.engine.predict(splits, which, scores=self.metric.needs != "predictions")
        return {"which": which, **result.test.pack("test_"), **result.diagnostics.pack()}

    def survivors(self, parts: Sequence[Part]) -> Bools:
        return np.array([heat.survives for heat in self._heats(parts)])

    def rankings(self, parts: Sequence[Part]) -> tuple[list[InnerScores], FitDiagnostics]:
        """The inner scores of each pick, and how the fits behind them went."""
        (pairs, of_pairs), (outer, of_outer) = self._gather(parts, True), self._gather(parts, False)
        heats, count, rankings = self._heats(parts), len(self.engine.candidates), []
        for pick in range(len(self.outer) + 1):
            tested = outer if pick == len(self.outer) else self._inner(pairs, pick, len(self.pairs.pairs))
            which = np.flatnonzero(heats[pick].survives) if heats else np.arange(count)
            rankings.append(ranking := InnerScores.blank(count))
            ranking.record(which.tolist(), self.engine.data, tested.of_candidates(which), self.metric, errors=True)
            if heats:
                ranking.record_dropped(heats[pick], self.metric)
        return rankings, FitDiagnostics.of([of_outer, of_pairs])

    def _heats(self, parts: Sequence[Part]) -> list[Heat]:
        """From the early parts alone, so that a later failure cannot change who was dropped.

        The pick on all rows may read every early prediction.
        """
        if not self.heat:
            return []
        pairs = self._gather(parts[: self.heat], True)[0]
        early = [self._inner(pairs, pick, self.pairs.early) for pick in range(len(self.outer))]
        early.append(pairs.of_splits(0, self.pairs.early))
        return [Heat.of(self.engine.data, each, self.metric, self.engine.families()) for each in early]

    def _inner(self, pairs: Predictions, pick: int, count: int) -> Predictions:
        """Of the first `count` pairs, the predictions of the other fold by each model that left this pick's out."""
        sizes, spans = np.diff(self.outer.bounds), []
        for place, (a, b) in enumerate(self.pairs.pairs[:count]):
            span = pairs.span(place)
            if pick in (a, b):
                middle = span.start + sizes[a]
                spans.append(np.arange(middle, span.stop) if pick == a else np.arange(span.start, middle))
        return pairs.take(np.concatenate(spans), np.cumsum([0, *map(len, spans)]))

    def _gather(self, parts: Sequence[Part], paired: bool) -> tuple[Predictions, FitDiagnostics]:
        """The predictions so far of the pairs, or of the outer folds. Those that were never made are zeros."""
        splits, scores = self.pairs.splits if paired else self.outer[: self.k], self.metric.needs != "predictions"
        whole = ResampleResult.blank(self.engine.data, self.engine.candidates, splits, [], scores)
        for place, work in enumerate(self.work[: len(parts)]):
            if work.paired == paired and (part := parts[place])["which"]:
                found, start = Predictions.unpack(part, "test_"), splits.bounds[work.batch.splits.start]
                whole.test.values[part["which"], start : start + len(found.rows)] = found.values
                if whole.test.scores is not None:
                    whole.test.scores[part["which"], start : start + len(found.rows)] = found.scores
                whole.diagnostics.add(FitDiagnostics.unpack(part), part["which"])
        return whole.test, whole.diagnostics


def _work(engine: Engine, paired: bool, splits: Folds, run: slice, limits: Limits) -> list[InnerBatch]:
    if run.start == run.stop:
        return []
    return [
        InnerBatch(
            paired, Batch(each.which, slice(run.start + each.splits.start, run.start + each.splits.stop), each.fits)
        )
        for each in cut(engine, splits[run], limits)
    ]
