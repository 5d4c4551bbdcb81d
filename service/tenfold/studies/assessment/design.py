"""How a resampling's splits are fitted in batches, and how the batches' parts are put together."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import Any, Self

import numpy as np

from tenfold.arrays import Ints
from tenfold.evaluation.rows import at
from tenfold.fitting import Engine, FitDiagnostics, FitRequest, ResampleResult
from tenfold.fitting.result import training_rows
from tenfold.inference.accumulator import Accumulator
from tenfold.inference.blocks import Blocks
from tenfold.inference.sampling import SamplingDesign
from tenfold.limits import Limits
from tenfold.metrics import METRICS, Metric, Predictions, Scorer
from tenfold.metrics.predictions import OUTPUTS
from tenfold.resampling import (
    ONE_REPEAT_FROM,
    Bootstrap,
    Folds,
    Holdout,
    KFold,
    Resampling,
    Split,
    Subsampling,
    TimeSeries,
    tested_rows,
)
from tenfold.schemas import Request
from tenfold.studies.assessment.scoring import measure_optimism, measure_training
from tenfold.studies.parts import LONGEST_SECONDS, Batch, cut, in_whole_rounds
from tenfold.studies.study import Part
from tenfold.tables.dataset import Dataset
from tenfold.tables.weights import scaled

FEWEST_TRAINING_ROWS_SCORED, MOST_TRAINING_ROWS_SCORED = 1000, 5000
CELLS_AT_ONCE = 500_000
"""Candidates are scored a few at a time, so that their predictions stay in the processor's cache."""


@dataclass(frozen=True)
class Collected:
    """All parts together. Everything is indexed by candidate."""

    accumulator: Accumulator
    diagnostics: FitDiagnostics
    picks: dict[int, Counter[int]]
    """For each tuned candidate, how often it picked each alternative."""
    kept: dict[tuple[int, ...], list[Predictions]]
    """For each batch's candidates, their predictions of the splits that are kept."""
    outputs: Ints
    """As in `Predictions`."""

    @property
    def candidates(self) -> int:
        return int(self.accumulator.sums.shape[-1])

    def predictions(self, wanted: Sequence[int]) -> Predictions:
        """The kept predictions of some candidates, in the order given. They do not say which failed."""
        wholes, order = [], []
        for which, pieces in self.kept.items():
            if len(places := np.flatnonzero(np.isin(which, wanted))):
                wholes.append(Predictions.concatenate([piece.of_candidates(places) for piece in pieces]))
                order += [which[place] for place in places]
        return Predictions.stack(wholes).of_candidates(np.argsort(order)[np.argsort(wanted).argsort()])


@dataclass(frozen=True)
class ResamplingDesign:
    """A round is the splits whose predictions are pooled: one repeat of k-fold, or all of a time series' blocks."""

    data: Dataset
    resampling: Resampling
    splits: Sequence[Split]
    metrics: tuple[Metric, ...]
    seed: int
    confidence: float
    intervals: bool
    scores: bool
    """Whether the candidates' scores for each class are asked for."""
    kept_splits: int = 0
    """The predictions of this many splits outlive their scoring."""
    own_splits: bool = True
    """False where others stand in for the resampling's own."""
    probe: Split | None = None
    """One fold of a second shuffle. After a single repeat, it measures how a row's loss varies between fits."""

    @classmethod
    def of(
        cls,
        engine: Engine,
        resampling: Resampling,
        metrics: Sequence[str],
        request: Request,
        splits: Sequence[Split] | None = None,
    ) -> Self:
        """`splits` may stand in for the resampling's own, if they have the same test rows and keys."""
        data, found = engine.data, tuple(METRICS[name] for name in metrics)
        own = splits is None
        splits = resampling.split(data, engine.seed) if splits is None else splits
        scores = any(metric.needs != "predictions" for metric in found)
        return cls(
            data,
            resampling,
            splits,
            found,
            engine.seed,
            request.confidence,
            request.intervals,
            scores,
            int(isinstance(resampling, Holdout)),
            own,
        )

    @property
    def is_bootstrap(self) -> bool:
        return isinstance(self.resampling, Bootstrap)

    @property
    def is_holdout(self) -> bool:
        return isinstance(self.resampling, Holdout)

    @cached_property
    def last(self) -> Split:
        return self.splits[len(self.splits) - 1]

    @cached_property
    def round_size(self) -> int:
        if isinstance(self.resampling, KFold):
            return self.resampling.k
        if isinstance(self.resampling, Subsampling):
            return math.ceil(len(self.data) / len(self.last.test))
        return 1 if self.is_bootstrap else len(self.splits)

    @cached_property
    def blocks(self) -> Blocks:
        size, folds = self.round_size, self.own_splits and isinstance(self.splits, Folds)
        starts, train = range(0, len(self.splits), size), len(self.last.train)
        ratio = size - 1 if folds else 1 if self.is_bootstrap else train / max(len(self.data) - train, 1)
        rounds = (tested_rows(self.splits[start : start + size])[0] for start in starts)
        blocks = Blocks.of(
            self.data,
            rounds,
            len(starts),
            ratio * (not self.is_holdout),
            rows_count_once=self.is_bootstrap,
            weights=self.data.weights,
            frequency=self.data.frequency,
        )
        if self.probe is not None:
            blocks = blocks.also_trained(self.probe.test)
        elif self._compares_training:
            blocks = blocks.also_trained(training_rows([self.last], True, self._training_limit)[0])
        return blocks.tested_in(size) if folds else blocks

    def sampling(self, rows: Ints) -> SamplingDesign:
        """Of one prediction of each of these rows."""
        data = self.data
        weights = None if data.weights is None else scaled(data.weights[rows], data.frequency)[0]
        return SamplingDesign.of(len(rows), weights, data.frequency, at(data.units, rows), at(data.time, rows))

    @property
    def _compares_training(self) -> bool:
        """On a large table, the training rows that are scored anyway stand in for a second repeat."""
        once = isinstance(self.splits, Folds) or isinstance(self.resampling, TimeSeries)
        single = once and self.own_splits and len(self.splits) == self.round_size
        return single and self.probe is None and len(self.data) >= ONE_REPEAT_FROM

    @property
    def _training_limit(self) -> int:
        return min(max(FEWEST_TRAINING_ROWS_SCORED, len(self.last.test)), MOST_TRAINING_ROWS_SCORED)

    @property
    def everything(self) -> Split:
        """The fit on all rows. It comes after the last split."""
        rows = np.arange(len(self.data))
        return Split(rows, rows, len(self.splits))

    def runs(self) -> list[slice]:
        """All that there is to fit, in as few batches as possible."""
        count = len(self.splits)
        return [slice(0, count), slice(count, count + 1)][: 1 + (self.is_bootstrap or self.probe is not None)]

    def cut(self, engine: Engine, limits: Limits) -> list[Batch]:
        self.check_size(len(engine.candidates), limits)
        planned: list[Batch] = []
        for which, own in groupby(cut(engine, self.splits, limits), key=lambda batch: batch.which):
            planned += self._in_whole_rounds(engine, which) or own
        for run in self.runs()[1:]:
            planned += [Batch(batch.which, run, batch.fits) for batch in cut(engine, [self.everything], limits)]
        return planned

    def check_size(self, candidates: int, limits: Limits) -> None:
        cells = len(self.last.test) * self.round_size * (len(self.data.classes or [0]) if self.scores else 1)
        limits.check("max_cells", candidates * cells, "predictions in one round of resampling", "/learners")

    def run(self, engine: Engine, batch: Batch) -> Part:
        return self.record(lambda splits, **wanted: engine.predict(splits, batch.which, **wanted), batch.splits)

    def record(self, predict: Callable[..., ResampleResult], run: slice) -> Part:
        """Fit a run of splits. Its whole rounds are scored here; the rest wait for the other parts."""
        splits, training = self._fits_of(run)
        fitted = predict(splits, scores=self.scores, **training)
        accumulator = Accumulator.blank(len(self.metrics), len(fitted.test.values), len(self.blocks))
        part = fitted.diagnostics.pack()
        part["picks"] = [[position, picks.tolist()] for position, picks in fitted.picks.items()]
        part["outputs"] = fitted.test.outputs
        if run.start == len(self.splits) and self.probe is not None:
            accumulator.add_trained(Scorer(self.data, fitted.test), self.metrics, self.blocks)
            return part | accumulator.pack()
        if run.start == len(self.splits):
            measure_training(accumulator, Scorer(self.data, fitted.test), self.metrics, no_information=True)
            return part | accumulator.pack()
        if fitted.train is not None and self.is_bootstrap:
            measure_optimism(accumulator, self.data, fitted.test, fitted.train, self.metrics)
        elif fitted.train is not None:
            measure_training(accumulator, trained := Scorer(self.data, fitted.train), self.metrics)
            if self._compares_training:
                accumulator.add_trained(trained, self.metrics, self.blocks)
        for start, stop, whole in self._spans(run):
            piece = fitted.test.of_splits(start - run.start, stop - run.start)
            if whole:
                self._measure(accumulator, np.arange(len(fitted.test.values)), [piece], stop)
            if not whole or start < self.kept_splits:
                part |= piece.pack(f"split{start}_")
        return part | accumulator.pack()

    def collect(self, batches: Sequence[Batch], parts: Iterable[Part], candidates: int) -> Collected:
        accumulator = Accumulator.blank(len(self.metrics), candidates, len(self.blocks))
        outputs = np.full(candidates, len(OUTPUTS) - 1)
        collected = Collected(accumulator, FitDiagnostics(), defaultdict(Counter), defaultdict(list), outputs)
        waiting: dict[tuple[int, ...], list[Predictions]] = defaultdict(list)
        for batch, part in zip(batches, parts, strict=True):
            which = np.array(batch.which)
            accumulator.merge(Accumulator.unpack(part), which)
            collected.diagnostics.add(FitDiagnostics.unpack(part), batch.which)
            if part["outputs"] is not None:
                outputs[which] = np.minimum(outputs[which], part["outputs"])
            for position, picks in part["picks"]:
                collected.picks[batch.which[position]].update(picks)
            for start, stop, whole in self._spans(batch.splits):
                if start < self.kept_splits:
                    collected.kept[batch.which].append(Predictions.unpack(part, f"split{start}_"))
                if not whole:
                    waiting[batch.which].append(Predictions.unpack(part, f"split{start}_"))
                if not whole and self._ends_round(stop):
                    self._measure(accumulator, which, waiting.pop(batch.which), stop)
        return collected

    def requests(self, engine: Engine) -> Iterator[FitRequest]:
        """The fits that external learners must make."""
        for run in self.runs():
            splits, training = self._fits_of(run)
            yield from engine.requests(splits, **training)

    def _fits_of(self, run: slice) -> tuple[Sequence[Split], dict[str, Any]]:
        """A run's splits, and which of their training rows to predict."""
        if run.start == len(self.splits):
            return [self.probe or self.everything], {}
        if isinstance(self.resampling, Bootstrap):
            return self.splits[run], {"train": self.resampling.estimator == "optimism"}
        # One model's training error costs no extra fit, and a sample of its rows keeps slow predictors in bounds.
        return self.splits[run], {"train": (self.last.key,), "train_limit": self._training_limit}

    def _measure(self, accumulator: Accumulator, which: Ints, pieces: list[Predictions], stop: int) -> None:
        """Add the round that ends before split `stop`, for the candidates `which`. A bootstrap's come many at once."""
        rounds = (
            np.arange(stop + 1 - len(pieces[0].bounds), stop) if self.is_bootstrap else (stop - 1) // self.round_size
        )
        step = max(1, CELLS_AT_ONCE // sum(len(piece.rows) for piece in pieces))
        for few in (slice(start, start + step) for start in range(0, len(which), step)):
            scorer = Scorer(self.data, Predictions.concatenate([piece.of_candidates(few) for piece in pieces]))
            accumulator.merge(Accumulator.of_round(scorer, self.metrics, self.blocks, rounds), which[few])

    def _in_whole_rounds(self, engine: Engine, which: tuple[int, ...]) -> list[Batch]:
        """Batches that score their own rounds, where the predictions are too many to store and a round is quick."""
        size, count, (train, test) = self.round_size, len(self.splits), (len(self.last.train), len(self.last.test))
        seconds = size * engine.seconds(which, train, test)
        if len(which) * count * test < 2 * CELLS_AT_ONCE or seconds > 4 * LONGEST_SECONDS or size in (1, count):
            return []
        return in_whole_rounds(engine, which, count, size, seconds)

    def _spans(self, run: slice) -> Iterator[tuple[int, int, bool]]:
        """A run cut where rounds end, and whether each span is whole. Bootstrap rounds are scored many at once."""
        start, stop, size = run.start, min(run.stop, len(self.splits)), self.round_size
        cuts = [self.kept_splits] if self.is_bootstrap else range(start - start % size, stop, size)
        for low, high in pairwise(sorted({start, stop, *(place for place in cuts if start < place < stop)})):
            yield low, high, low % size == 0 and self._ends_round(high)

    def _ends_round(self, stop: int) -> bool:
        return stop % self.round_size == 0 or stop == len(self.splits)
