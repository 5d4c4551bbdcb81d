"""Every criterion for every candidate, in parts. The criteria study and the simulation both run these."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from typing import Self

import numpy as np

from tenfold.arrays import Floats
from tenfold.errors import InputError
from tenfold.fitting import Engine, FitDiagnostics
from tenfold.learners.tags import searches_columns
from tenfold.limits import Limits
from tenfold.resampling import Split
from tenfold.schemas import Estimate
from tenfold.studies.criteria.covariance import ReferenceModel, perturb
from tenfold.studies.criteria.formulas import BY_LIKELIHOOD, Figures, criteria
from tenfold.studies.criteria.noise import estimate_noise
from tenfold.studies.criteria.schemas import CriteriaSettings, Criterion, VcBound
from tenfold.studies.criteria.scoring import FigureBuilder, Measured, Perturbed, measure
from tenfold.studies.parts import Batch, cut
from tenfold.studies.study import Part

FEWEST_PAIRS, MOST_PAIRS = 5, 50
SECONDS_FOR_EACH_LEARNER = 1.0
LARGEST_TARGET = 1e100


@dataclass(frozen=True)
class Rules:
    """The request's settings, without its data."""

    noise_variance: float | None
    bound: VcBound
    confidence: float
    intervals: bool

    @classmethod
    def of(cls, request: CriteriaSettings) -> Self:
        return cls(request.noise_variance, request.vc_bound, request.confidence, request.intervals)

    def apply(
        self, named: Sequence[tuple[str, Figures]], reference_error: float | None
    ) -> tuple[Estimate, list[dict[Criterion, Estimate]]]:
        """The noise variance, and each model's criteria."""
        noise = Estimate.of(self.noise_variance, method="given")
        if noise.value is None:
            noise = estimate_noise(named, reference_error)
        return noise, [criteria(figures, noise, self.bound, self.confidence) for _, figures in named]


@dataclass(frozen=True)
class CriteriaInputs:
    measured: list[Measured]
    named: list[tuple[str, Figures]]
    reference_error: float | None


@dataclass(frozen=True)
class CriteriaEvaluation:
    engine: Engine
    rules: Rules
    fitting: list[Batch]
    perturbing: list[Batch]
    """Their `splits` number the pairs of refits."""
    reference: ReferenceModel | None

    @classmethod
    def of(cls, engine: Engine, request: CriteriaSettings, limits: Limits, optimism: bool = True) -> Self:
        """Without `optimism`, only candidates whose df needs it are perturbed."""
        engine, data = replace(engine, converge=True), engine.data
        if (largest := np.abs(data.y).max()) > LARGEST_TARGET:
            raise InputError(f"The target reaches {largest:.3g}, too large for sums of squares. Rescale it.", "/target")
        cells = len(data) * len(data.classes or [0]) * max(map(len, engine.families()))
        limits.check("max_cells", cells, "fitted values in one grid", "/learners")
        everything = Split(np.arange(len(data)), np.arange(len(data)))
        refitted = [
            index
            for index, each in enumerate(engine.candidates)
            if each.df_method is None or (optimism and (data.classes is not None or searches_columns(each.learner)))
        ]
        perturbing = [
            batch
            for _, grid in groupby(refitted, lambda index: engine.candidates[index].source)
            for batch in _perturbing(engine, list(grid), request.perturbations, everything, limits)
        ]
        limits.check("max_fits", sum(batch.fits for batch in perturbing), "model fits", "/perturbations")
        reference = ReferenceModel.beside(engine, limits) if perturbing else None
        return cls(engine, Rules.of(request), cut(engine, [everything], limits), perturbing, reference)

    def on(self, engine: Engine) -> Self:
        """The same work on another sample of the same shape."""
        reference = self.reference and ReferenceModel(
            replace(self.reference.engine, data=engine.data, seed=engine.seed)
        )
        return replace(self, engine=replace(engine, converge=True), reference=reference)

    @property
    def fits(self) -> list[int]:
        return [batch.fits for batch in (*self.fitting, *self.perturbing)]

    def seconds(self) -> float:
        rows, batches = len(self.engine.data), (*self.fitting, *self.perturbing)
        refits = sum(self.engine.seconds(b.which, rows, rows) * b.fits / self.engine.fits(b.which) for b in batches)
        return refits + (5 * self.reference.engine.seconds(None, rows, rows) if self.reference else 0)

    def run(self, part: int) -> Part:
        if self.reference is None or part < len(self.fitting):
            return {"measured": [asdict(each) for each in measure(self.engine, self.fitting[part].which)]}
        batch = self.perturbing[part - len(self.fitting)]
        pairs = range(batch.splits.start, batch.splits.stop)
        return perturb(self.engine, batch.which, self.reference, self.rules.noise_variance, pairs)

    def evidence(self, parts: Sequence[Part]) -> CriteriaInputs:
        data, candidates = self.engine.data, self.engine.candidates
        found = {
            index: Measured(**fields)
            for place, batch in enumerate(self.fitting)
            for index, fields in zip(batch.which, parts[place]["measured"], strict=True)
        }
        measured = [found[index] for index in range(len(candidates))]
        perturbed = self._perturbed(parts[place] for place in range(len(self.fitting), len(parts)))
        gaussian = data.classes is None or all(each.linear for each in candidates)
        reader = FigureBuilder(data, gaussian, self.rules.confidence if self.rules.intervals else None)
        named = [
            (each.name, reader.figures(each, measured[index], perturbed.get(index)))
            for index, each in enumerate(candidates)
        ]
        # A flexible learner's residuals say nothing of the noise, so the reference model speaks for it.
        flexible = self.perturbing and data.classes is None and any(each.df_method is None for each in candidates)
        return CriteriaInputs(measured, named, parts[len(parts) - 1]["reference_error"] if flexible else None)

    def _perturbed(self, parts: Iterable[Part]) -> dict[int, Perturbed]:
        draws: dict[int, list[Floats]] = defaultdict(list)
        diagnostics = FitDiagnostics()
        for batch, part in zip(self.perturbing, parts, strict=True):
            diagnostics.add(FitDiagnostics.unpack(part), batch.which)
            for position, index in enumerate(batch.which):
                draws[index].append(np.array([part["df"][position], part["optimism"][position]]))
        joined = {index: np.hstack(runs) for index, runs in draws.items()}
        return {
            index: Perturbed(df, optimism, diagnostics.failures.get(index)) for index, (df, optimism) in joined.items()
        }


def _perturbing(engine: Engine, which: list[int], pairs: int | None, split: Split, limits: Limits) -> list[Batch]:
    if pairs == 0:
        return []
    if pairs is None:
        affordable = SECONDS_FOR_EACH_LEARNER / (2 * engine.seconds(which, len(split.train), len(split.test)))
        pairs = int(np.clip(affordable, FEWEST_PAIRS, MOST_PAIRS))
    refitted = replace(engine, candidates=[engine.candidates[index] for index in which])
    return [
        Batch(tuple(which[position] for position in batch.which), batch.splits, 2 * batch.fits)
        for batch in cut(refitted, [split] * pairs, limits)
    ]


def pick(
    named: Sequence[tuple[str, Figures]], table: Sequence[dict[Criterion, Estimate]], criterion: Criterion
) -> int | None:
    """The first model with the lowest value, if any has one. By likelihood, the smallest perfect model comes first."""
    perfect = [(figures.df.value or 0, index) for index, (_, figures) in enumerate(named) if figures.perfect]
    if perfect and criterion in BY_LIKELIHOOD:
        return min(perfect)[1]
    known = [(value, index) for index, row in enumerate(table) if (value := row[criterion].value) is not None]
    return min(known)[1] if known else None
