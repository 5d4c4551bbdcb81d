"""The predictions under review, and any part of their rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from tenfold.arrays import Bools, Floats, Ints
from tenfold.evaluation.long_table import SentSplits
from tenfold.evaluation.models import sent_models
from tenfold.evaluation.rows import Kept, at
from tenfold.inference.estimates import Inference
from tenfold.inference.gaps import correlation, gap
from tenfold.inference.models import Models
from tenfold.inference.runs import has_runs, run_effects
from tenfold.inference.sampling import SamplingDesign
from tenfold.metrics.metric import Metric
from tenfold.metrics.sample import Rows, Sample, bincount, kept, total
from tenfold.schemas import Estimate
from tenfold.tables.weights import scaled


@dataclass(frozen=True)
class Subject:
    names: Sequence[str]
    rows: Sequence[Rows]
    """Each model's predictions."""
    lines: Kept
    inference: Inference
    confidence: float
    offers: Mapping[int, frozenset[str]] = field(default_factory=dict)
    """Which of a metric's possible needs each model meets, where that may not be all."""
    places: Ints | None = None
    """In a part, its rows' places in the whole."""

    @property
    def design(self) -> SamplingDesign:
        return self.lines.design

    def weights(self, counted: Bools | bool = True) -> Floats:
        """Each prediction's weight, or 0 where its row is not `counted`."""
        own = np.broadcast_to(counted, self.design.rows).astype(np.float64)
        if self.design.weights is not None:
            own *= self.design.weights
        return own if self.lines.splits is None else own[self.lines.splits.rows]

    def gives(self, model: int, metric: Metric) -> bool:
        return model not in self.offers or metric.needs in self.offers[model]

    def models(self, metrics: Sequence[Metric]) -> Models:
        usable = {metric: [self.gives(model, metric) for model in range(len(self.rows))] for metric in metrics}
        return sent_models(self.rows, self.lines, metrics, self.inference, self.confidence, usable)

    def at_level(self, confidence: float) -> Self:
        """With intervals, even where the request asks for none."""
        return replace(self, inference=replace(self.inference, confidence=confidence), confidence=confidence)

    def only(self, models: Sequence[int]) -> Self:
        offers = {place: self.offers[model] for place, model in enumerate(models) if model in self.offers}
        return replace(
            self, names=[self.names[each] for each in models], rows=[self.rows[each] for each in models], offers=offers
        )

    def part(self, inside: Bools) -> Self:
        """Some of the distinct rows, with all of their predictions."""
        lines, places = self.lines, np.flatnonzero(inside)
        weights, frequency = at(self.design.weights, places), self.design.frequency
        weights = None if weights is None else scaled(weights, frequency)[0]
        groups, time = at(lines.groups, places), at(lines.time, places)
        design = SamplingDesign.of(len(places), weights, frequency, groups, time)
        predictions, splits = (places, None) if lines.splits is None else _part_of_splits(lines.splits, inside)
        own = Kept(None, design, splits=splits, groups=groups, time=time)
        return replace(self, rows=[rows.take(predictions) for rows in self.rows], lines=own, places=places)

    @kept
    def samples(self) -> list[Sample]:
        """Each model's first prediction of each row."""
        return [Sample(self.lines.once(rows), self.design.weights) for rows in self.rows]

    def gap(self, metric: Metric, model: int, own: tuple[Self, Estimate], rest: tuple[Self, Estimate]) -> Estimate:
        """One part's estimate less another's. They are correlated where groups, times or runs reach into both."""
        shared = 0.0
        if self.design.groups is not None or has_runs(self.samples[model]):
            shared = correlation(*(self._errors(part, metric, model) for part, _ in (own, rest)))
        return gap(own[1], rest[1], self.confidence, min(own[0].design.df, rest[0].design.df), shared)

    def _errors(self, part: Self, metric: Metric, model: int) -> Floats:
        """Each of the whole's independent units, and each run, by its share of the error of a part's figure."""
        sample, groups = part.samples[model], self.design.groups
        errors = metric.influence(sample) * (1.0 if sample.weights is None else sample.weights) / total(sample)
        assert part.places is not None
        units, count = (part.places, self.design.rows) if groups is None else (groups[part.places], groups.max() + 1)
        return np.append(bincount(units, errors, count), run_effects(sample) if has_runs(sample) else [])


def _part_of_splits(splits: SentSplits, inside: Bools) -> tuple[Ints, SentSplits]:
    """Splits that are left empty stay, since their number says how much each model was trained on."""
    chosen = inside[splits.rows]
    before = np.concatenate([[0], np.cumsum(chosen)])
    bounds = before[splits.bounds]
    ends = splits.rounds[1:][np.diff(bounds[splits.rounds]) > 0]
    rounds = np.concatenate([[0], ends[:-1], splits.rounds[-1:]])
    rows = (np.cumsum(inside) - 1)[splits.rows[chosen]]
    return np.flatnonzero(chosen), SentSplits(rows, bounds, rounds, before[splits.first[inside]], splits.trained)
