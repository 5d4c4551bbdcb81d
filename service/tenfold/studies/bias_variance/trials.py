"""Remedies put to the test: each learner's relatives, cross-validated beside it on the whole table."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Self

import numpy as np
from pydantic import ValidationError

from tenfold.arrays import Floats
from tenfold.errors import InputError
from tenfold.fitting import Engine, FitRequest
from tenfold.inference.accumulator import Statistic
from tenfold.inference.resampled import Resampled
from tenfold.inference.simultaneous import against_control
from tenfold.learners import Candidate, Shape, expand
from tenfold.learners.external import ExternalSpec
from tenfold.learners.relatives import SIMPLIFYING, Change, Relative, references, relatives
from tenfold.learners.search import searched, vary
from tenfold.learners.spec import parse_learner
from tenfold.limits import Limits
from tenfold.resampling import KFold, Units
from tenfold.schemas import Request, finite
from tenfold.studies.assessment import Assessment, ResamplingDesign
from tenfold.studies.bias_variance.schemas import NoiseBound, Trial
from tenfold.studies.parts import Batch
from tenfold.studies.setup import Setup
from tenfold.studies.study import Part

LARGEST_SMALL_GRID = 3
LEAST_SECONDS = 1.0
"""What the trials may take beside a quicker study, which would otherwise not afford a booster."""
MANY_ROWS = 5_000
"""Beyond them one pass of five folds is precise enough."""

_PRIORITY: list[Change] = ["scaling", "pruning", "simpler_model", "boosting", "richer_model", "bagging"]
"""Where not all relatives can be afforded. The first three cost no more than the learner itself."""


@dataclass(frozen=True)
class Family:
    """Candidates, of which the best is compared with some relatives. Both are positions in the trials' engine."""

    members: list[int]
    relatives: dict[int, Relative]


@dataclass(frozen=True)
class Outcomes:
    """What the trials found for one candidate."""

    tried: Sequence[Trial] = ()
    """The best relative of each remedy, the largest gain first."""
    reference: Trial | None = None
    """For a candidate whose remedies were not tried, the best learner that it was compared with."""
    simpler_won: bool = False
    """Whether a simpler one among those also had the lower error."""

    @property
    def best(self) -> Trial | None:
        return self.tried[0] if self.tried else self.reference


@dataclass(frozen=True)
class Trials:
    """The relatives are chosen before any fit, in both directions, so that all parts can run side by side."""

    engine: Engine
    """The study's candidates, and after them the relatives."""
    families: list[Family]
    design: ResamplingDesign
    batches: list[Batch]

    @classmethod
    def within(
        cls, seconds: float, fits: int, setup: Setup, metric: str, request: Request, limits: Limits
    ) -> Self | None:
        """The trials that the study's guessed `seconds` allow: with fewer fits each, and then with fewer relatives."""
        pool = _Pool(setup, limits)
        families = [pool.family(members) for members in _grids(setup.candidates)]
        rows, units, own = len(setup.data), Units.of(setup.data).count, len(setup.candidates)
        engine, most = replace(setup.engine, candidates=pool.candidates), max(seconds, LEAST_SECONDS)

        def cost(which: Sequence[int] | None, folds: int, repeats: int) -> Floats:
            each = engine.seconds(which, rows - rows // folds, rows // folds), engine.fits(which)
            return np.array([folds * repeats * amount for amount in each])

        kept = list(range(len(pool.candidates)))
        for folds, repeats, allowed in [(10, 2, seconds), (5, 2, most)] * (rows <= MANY_ROWS) + [(5, 1, most)]:
            if (cost(None, folds, repeats) <= (allowed, fits)).all():
                break
        else:
            remedies = {index: each.remedy for family in families for index, each in family.relatives.items()}
            kept, left = kept[:own], (most, fits) - cost(kept[:own], folds, repeats)
            for index in sorted(remedies, key=lambda index: _PRIORITY.index(remedies[index])):
                if ((rest := left - cost([index], folds, repeats)) >= 0).all():
                    kept, left = [*kept, index], rest
        if len(kept) == own:
            return None
        places = {index: place for place, index in enumerate(kept)}
        families = [
            Family(each.members, {places[i]: relative for i, relative in each.relatives.items() if i in places})
            for each in families
        ]
        engine = replace(engine, candidates=[pool.candidates[index] for index in kept])
        bounded = request.model_copy(update={"intervals": True})  # The advice rests on them, shown or not.
        with suppress(InputError):  # A limit that the study itself keeps to must not refuse it.
            design = ResamplingDesign.of(engine, KFold(k=min(folds, units), repeats=repeats), [metric], bounded)
            return cls(engine, families, design, design.cut(engine, limits))
        return None

    def run(self, part: int) -> Part:
        return self.design.run(self.engine, self.batches[part])

    def requests(self) -> Iterator[FitRequest]:
        return self.design.requests(self.engine)

    def read(self, parts: Iterable[Part], variances: Floats) -> tuple[dict[int, Outcomes], NoiseBound | None]:
        """The outcomes by candidate, given their variance terms, and the bound on the noise."""
        models, (metric,) = Assessment.of(self.design, self.batches, parts).resampled, self.design.metrics
        errors = models.values(metric)
        if np.isnan(errors).all():
            return {}, None
        outcomes = {
            index: found for family in self.families for index, found in self._outcomes(models, family, variances)
        }
        lowest = int(np.nanargmin(errors))
        bound = NoiseBound(name=self.engine.candidates[lowest].name, error=models.estimates(metric)[lowest])
        return outcomes, bound

    def _outcomes(self, models: Resampled, family: Family, variances: Floats) -> Iterator[tuple[int, Outcomes]]:
        errors = models.values(metric := self.design.metrics[0])
        training = models.statistic(Statistic.TRAIN, metric)
        members, rivals = (
            sorted((index for index in group if np.isfinite(errors[index])), key=errors.__getitem__)
            for group in (family.members, family.relatives)
        )
        for member, gains in against_control(models, metric, members if rivals else [], rivals):
            tried: dict[Change, Trial] = {}
            for rival, gain in zip(rivals, gains, strict=True):
                relative, error = family.relatives[rival], errors[rival]
                share = 1 - error / errors[member] if errors[member] > 0 else 0.0
                trial = Trial(
                    name=relative.name,
                    learner=relative.spec,
                    remedy=relative.remedy,
                    error=error,
                    gain=gain,
                    relative_gain=share,
                    training_error=finite(training[rival]),
                    training_error_before=finite(training[member]),
                )
                # What it gains beyond the candidate's variance is bias. If that is the most, it is the richer model.
                mostly_bias = errors[member] - error > 2 * variances[member] and not trial.fits_closer
                if relative.unrelated and (mostly_bias or trial.fits_worse):
                    trial.remedy = "richer_model"
                tried.setdefault(trial.remedy, trial)
            if member == members[0] and not self.engine.candidates[member].external:
                yield member, Outcomes(list(tried.values()))
            else:
                simpler_won = any(tried[each].relative_gain > 0 for each in SIMPLIFYING if each in tried)
                yield member, Outcomes(reference=next(iter(tried.values())), simpler_won=simpler_won)


def _grids(candidates: Sequence[Candidate]) -> Iterator[list[int]]:
    """The members of each large grid together, and every other candidate alone."""
    for _, group in groupby(range(len(candidates)), lambda index: candidates[index].source):
        members = list(group)
        yield from [members] if len(members) > LARGEST_SMALL_GRID else ([member] for member in members)


class _Pool:
    """The study's candidates and their relatives. A relative that several share is fitted once."""

    def __init__(self, setup: Setup, limits: Limits) -> None:
        self.setup, self.limits, self.candidates = setup, limits, setup.candidates
        self._places: dict[str, int | None] = {}

    def family(self, members: list[int]) -> Family:
        """A grid, like `tune`, has tried the settings between its ends, so the relatives lie beyond them."""
        options = [
            (option, candidate.varied | option.varied)
            for candidate in (self.candidates[index] for index in members)
            for option in candidate.alternatives or [candidate]
        ]
        simplest, richest = (pick(options, key=lambda pair: pair[0].complexity) for pick in (min, max))
        wanted = [each for each in self._relatives(*simplest) if each.remedy in SIMPLIFYING]
        wanted += [each for each in self._relatives(*richest) if each.remedy not in SIMPLIFYING]
        found = {}
        for relative in wanted:
            place = self._place(relative)
            if place is not None and not any(_same(self.candidates[place], option) for option, _ in options):
                found[place] = relative
        return Family(members, found)

    def _relatives(self, candidate: Candidate, varied: dict[str, Any]) -> list[Relative]:
        """On the features that the candidate itself may use. `varied` holds its values of `grid` and `tune`."""
        data, spec = self.setup.data, self.setup.learners[candidate.source]
        usual = [feature for feature in data.features if not feature.on_request]
        features = (
            [data.features[column] for column in candidate.columns] if candidate.learner.reads_features else usual
        )
        if isinstance(spec, ExternalSpec) and spec.used_features is not None:  # It may drop a column that leaks.
            used = set(spec.used_features)
            features = [feature for feature in features if feature.name in used]
        width = sum(len(feature.levels or [None]) for feature in features)
        shape = Shape(len(data), width, len(data.classes) if data.classes else None)
        if isinstance(spec, ExternalSpec):
            found = references(shape)
        else:
            axes = [*searched(spec, "grid", ""), *searched(spec, "tune", "")]
            learner, steps, _ = vary(spec, [replace(axis[0], value=varied[axis[0].key]) for axis in axes])
            found = list(relatives(learner, steps, shape))
        named = {} if features == usual else {"features": [feature.name for feature in features]}
        return [replace(each, spec=each.spec | named) for each in found if features]

    def _place(self, relative: Relative) -> int | None:
        """None for a relative that cannot work on this data."""
        key = json.dumps(relative.spec, sort_keys=True)
        if key not in self._places:
            self._places[key] = None
            with suppress(InputError, ValidationError):
                (candidate,) = expand([parse_learner(relative.spec)], self.setup.data, self.limits)
                self._places[key] = len(self.candidates)
                self.candidates.append(replace(candidate, name=relative.name))
        return self._places[key]


def _same(one: Candidate, other: Candidate) -> bool:
    return (one.type, dict(one.learner), one.inputs) == (other.type, dict(other.learner), other.inputs)
