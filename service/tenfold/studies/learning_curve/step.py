"""One training size: its fits, scored on test and on training rows."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np

from tenfold.fitting import Engine, FitDiagnostics, FitRequest
from tenfold.fitting.result import training_rows
from tenfold.inference.resampled import Resampled
from tenfold.inference.sampling import Spread
from tenfold.inference.training_sets import training_set_spread, widened
from tenfold.limits import Limits
from tenfold.metrics import METRICS, Scorer
from tenfold.resampling import Drawn, Split
from tenfold.schemas import Estimate, Request
from tenfold.studies.assessment import Assessment, ResamplingDesign
from tenfold.studies.learning_curve.training_sets import TrainingSets
from tenfold.studies.parts import LONGEST_SECONDS, Batch, in_whole_rounds
from tenfold.studies.setup import Setup
from tenfold.studies.study import Part

FEWEST_TRAINING_ROWS_SCORED = 200
WHOLE_ROUNDS_SECONDS = 0.2
_LOSS_OF = {"r2": "mse"}
"""R² is pooled, so a split's part in it is its loss over the variance of all tested rows, not of its own few."""


@dataclass(frozen=True)
class Found:
    """Everything is by candidate."""

    test: list[dict[str, Estimate]]
    train: list[dict[str, Estimate]]
    diagnostics: FitDiagnostics
    tested: Resampled
    luck: dict[str, Spread]
    """For each metric on the test rows, the error that the training sets add to that of `tested`."""


@dataclass(frozen=True)
class CurvePoint:
    """The training rows are assessed like test rows, by a design whose splits test what they train on."""

    source: TrainingSets
    engine: Engine
    designs: dict[str, ResamplingDesign]
    scored_rows: int

    @classmethod
    def of(cls, source: TrainingSets, setup: Setup, request: Request) -> Self:
        engine = setup.engine_on(source.data, request.seed) if setup.problems else setup.engine
        scored = max(FEWEST_TRAINING_ROWS_SCORED, len(source.splits[0].test))
        own_rows = Drawn(partial(_on_own_rows, source.splits, scored), range(len(source.splits)))
        designs = {
            side: ResamplingDesign.of(engine, source.resampling, setup.metrics, request, splits)
            for side, splits in (("test", source.splits), ("train", own_rows))
        }
        return cls(source, engine, designs, scored)

    def cut(self, limits: Limits) -> list[Batch]:
        """Whole rounds where they are quick, since the parts then hold sums and not predictions."""
        self.designs["train"].check_size(len(self.engine.candidates), limits)
        design, everyone = self.designs["test"], tuple(range(len(self.engine.candidates)))
        size, count = design.round_size, len(design.splits)
        seconds = self.engine.seconds(None, self.source.train_size, len(design.last.test) + self.scored_rows)
        if seconds * min(size, count) > LONGEST_SECONDS:
            return design.cut(self.engine, limits)
        design.check_size(len(everyone), limits)
        return in_whole_rounds(self.engine, everyone, count, size, seconds * size, WHOLE_ROUNDS_SECONDS)

    def requests(self) -> Iterator[FitRequest]:
        return self.engine.requests(self.source.splits, train=True, train_limit=self.scored_rows)

    def run(self, batch: Batch) -> Part:
        splits, scores = self.source.splits[batch.splits], self.designs["test"].scores
        fitted = self.engine.predict(splits, batch.which, scores=scores, train=True, train_limit=self.scored_rows)
        assert fitted.train is not None
        on_own_rows = replace(fitted, test=fitted.train, train=None)
        part: Part = {}
        for side, seen in (("test", fitted), ("train", on_own_rows)):
            design, scorer = self.designs[side], Scorer(self.source.data, seen.test)
            recorded = design.record(lambda *_, seen=seen, **__: seen, batch.splits)
            recorded["by_split"] = np.array(
                [scorer.by_split(METRICS[_LOSS_OF.get(each.name, each.name)]) for each in design.metrics]
            )
            part |= {f"{side}/{name}": value for name, value in recorded.items()}
        return part

    def read(self, own: Mapping[int, Batch], parts: Sequence[Part]) -> Found:
        """`own` holds this step's batches, by their place among all `parts`."""
        (tested, test, luck), (_, train, _) = (
            self._assess(side, list(own.values()), (parts[index] for index in own)) for side in self.designs
        )
        return Found(test, train, tested.collected.diagnostics, tested.resampled, luck)

    @np.errstate(all="ignore")
    def _assess(
        self, side: str, cuts: Sequence[Batch], parts: Iterable[Part]
    ) -> tuple[Assessment, list[dict[str, Estimate]], dict[str, Spread]]:
        design = self.designs[side]
        by_split = np.empty((len(design.metrics), len(self.engine.candidates), len(design.splits)))

        def own(batch: Batch, part: Part) -> Part:
            by_split[:, list(batch.which), batch.splits] = part[f"{side}/by_split"]
            return {name.removeprefix(f"{side}/"): value for name, value in part.items() if name.startswith(side)}

        assessment = Assessment.of(design, cuts, map(own, cuts, parts))
        estimates, luck = assessment.estimates(), {}
        for metric, values in zip(design.metrics, by_split, strict=True):
            own_scale = (
                metric.from_loss(values, assessment.resampled.tested_rows()) if metric.name in _LOSS_OF else values
            )
            luck[metric.name] = spread = training_set_spread(assessment.resampled, metric, own_scale)
            wider = widened(assessment.resampled, metric, assessment.of_metric(metric.name), spread)
            for found, estimate in zip(estimates, wider, strict=True):
                found[metric.name] = estimate
        return assessment, estimates, luck


def _on_own_rows(splits: Sequence[Split], most: int, key: int) -> Split:
    split = splits[key]
    return replace(split, test=training_rows([split], True, most)[0])
