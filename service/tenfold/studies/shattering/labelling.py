"""Whether a learner, or failing that another function of its class, fits a labelling.

A labelling is a whole number whose bit i is the class of point i.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from tenfold.arrays import Floats, Ints
from tenfold.errors import InputError
from tenfold.fitting import Engine
from tenfold.learners import LEARNERS, Candidate, LearnerSpec, expand
from tenfold.learners.spec import parse_learner
from tenfold.learners.tags import has_margin, spans_hyperplanes
from tenfold.limits import Limits
from tenfold.resampling import Split
from tenfold.tables.dataset import Dataset, Feature

MISSED, REPRESENTED, FITTED = 0, 1, 2
LEAST_MARGIN = 1e-9
"""A point on the boundary falls to either side by rounding, which must not count as a fit."""


def classes_of(labelling: int, points: int) -> Ints:
    return np.asarray(labelling >> np.arange(points) & 1)


def labelled(points: Floats, classes: Ints, regresses: bool) -> Dataset:
    features = tuple(Feature(f"x{column}") for column in range(points.shape[1]))
    return Dataset(points, 2.0 * classes - 1, features) if regresses else Dataset(points, classes, features, (0, 1), 1)


@dataclass(frozen=True)
class Fitter:
    candidate: Candidate
    seed: int

    @property
    def witness(self) -> Literal["any_hyperplane", "hard_margin", "learner"]:
        if spans_hyperplanes(self.candidate.learner):
            return "any_hyperplane"
        return "hard_margin" if has_margin(self.candidate.learner) else "learner"

    def outcome(self, points: Floats, labelling: int) -> tuple[int, str | None]:
        """FITTED, REPRESENTED or MISSED, and the cause where a miss comes from a failed fit."""
        classes = classes_of(labelling, len(points))
        fits, failure = self._fits(self.candidate, points, classes, converge=False)
        if fits or self.witness == "learner":
            return FITTED * fits, failure
        fits, failure = self._fits(self._unrestrained(), points, classes, converge=True)
        return REPRESENTED * fits, failure

    def _unrestrained(self) -> Candidate:
        learner = self.candidate.learner
        if self.witness == "hard_margin":
            learner = learner.model_copy(update={"C": 1e8, "max_iter": 100_000, "probability": False})
        else:
            learner = LEARNERS["logistic"].model_validate({"C": None, "fit_intercept": self._has_intercept})
        return replace(self.candidate, learner=learner)

    @property
    def _has_intercept(self) -> bool:
        return bool(dict(self.candidate.learner).get("fit_intercept", True))

    def _fits(self, candidate: Candidate, points: Floats, classes: Ints, converge: bool) -> tuple[bool, str | None]:
        regresses, rows = "classification" not in candidate.learner.estimators, np.arange(len(points))
        data = labelled(points, classes, regresses)
        if not self._has_intercept and classes.min() == classes.max():
            # One class would be answered with a constant, which this class lacks. A row at the origin moves no fit.
            data = labelled(np.vstack([points, 0 * points[0]]), np.append(classes, 1 - classes[0]), regresses)
        engine = Engine(data, [candidate], self.seed, converge=converge, shortcuts=False)
        fitted = engine.predict([Split(np.arange(len(data)), rows)], scores=not regresses).test
        if fitted.failures:
            return False, fitted.failures[0]
        margins = fitted.values[0] if fitted.scores is None else fitted.scores[0, :, 1] - fitted.scores[0, :, 0]
        return bool(np.all(margins * (2 * classes - 1) > LEAST_MARGIN)), None


def make_fitters(specs: Sequence[LearnerSpec], points: Floats, seed: int, limits: Limits) -> list[Fitter]:
    """One for each candidate, in request order."""
    for index, spec in enumerate(specs):
        if spec.tune:
            raise InputError("A few points leave nothing to tune on. Use `grid`.", f"/learners/{index}/tune")
    candidates = []
    blank = parse_learner("baseline")
    for regresses in (False, True):
        own = [("classification" not in spec.params.estimators) == regresses for spec in specs]
        # The other task's learners give way to blanks, so that errors point at the right place in the request.
        placed = [
            spec if mine else blank.model_copy(update={"name": spec.name or f"/learners/{index}"})
            for index, (spec, mine) in enumerate(zip(specs, own, strict=True))
        ]
        data = labelled(points, np.arange(len(points)) % 2, regresses)
        candidates += [each for each in expand(placed, data, limits) if own[each.source]]
    return [Fitter(candidate, seed) for candidate in sorted(candidates, key=lambda candidate: candidate.source)]
