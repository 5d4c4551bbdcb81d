"""The shattering study, on given points or by a search."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from tenfold.arrays import Floats, Ints, generator
from tenfold.errors import listing
from tenfold.learners import Shape
from tenfold.learners.tags import reads_one_column
from tenfold.limits import Limits
from tenfold.schemas import Notice
from tenfold.studies.parts import batches
from tenfold.studies.shattering.labelling import FITTED, MISSED, Fitter, classes_of, labelled, make_fitters
from tenfold.studies.shattering.point_sets import given_points, largest_shattered_subset, point_sets
from tenfold.studies.shattering.schemas import SearchedSize, ShatteringCandidate, ShatteringRequest, ShatteringResult
from tenfold.studies.study import Outcome, Part, Plan
from tenfold.tables import DataReport, Table

MOST_MISSED_SHOWN = 100


def plan(request: ShatteringRequest, table: Table | None, limits: Limits) -> Plan:
    points = given_points(request, table, limits)
    return SearchPlan(request, limits) if points is None else GivenPointsPlan(request, points, limits)


class GivenPointsPlan(Plan):
    """Every labelling is tried."""

    def __init__(self, request: ShatteringRequest, points: Floats, limits: Limits) -> None:
        self.points = points
        self.fitters = make_fitters(request.learners, self.points, request.seed, limits)
        size, dimensions = self.points.shape
        limits.check("max_fits", 2**size * len(self.fitters), "model fits", "/points")
        self.work = [
            (index, range(2**size)[run])
            for index, fitter in enumerate(self.fitters)
            for run in batches(2e-3 + fitter.candidate.learner.seconds(Shape(size, dimensions, 2), size), 2**size, 1)
        ]
        self.fits = [len(labellings) for _, labellings in self.work]

    def run(self, part: int) -> Part:
        index, labellings = self.work[part]
        outcomes, failures = zip(*(self.fitters[index].outcome(self.points, each) for each in labellings), strict=True)
        return {"outcomes": np.array(outcomes), "failure": next(filter(None, failures), None)}

    def summarise(self, parts: Sequence[Part]) -> Outcome:
        outcomes, failures = np.zeros((len(self.fitters), 2 ** len(self.points)), dtype=np.int64), {}
        for (index, labellings), part in zip(self.work, parts, strict=True):
            outcomes[index, labellings] = part["outcomes"]
            if part["failure"]:
                failures[index] = part["failure"]
        candidates = [_verdict(fitter, self.points, row) for fitter, row in zip(self.fitters, outcomes, strict=True)]
        return _outcome(self.points, candidates, list(_warnings(candidates, failures)))


class SearchPlan(Plan):
    """Sizes are tried from the smallest up, and a set is dropped at its first missed labelling."""

    def __init__(self, request: ShatteringRequest, limits: Limits) -> None:
        self.dimensions = request.dimensions or (
            1 if all(reads_one_column(spec.params) for spec in request.learners) else 2
        )
        specs = [
            spec.model_copy(update={"features": spec.features or ["x0"]}) if reads_one_column(spec.params) else spec
            for spec in request.learners
        ]
        self.seed, self.sets = request.seed, request.point_sets
        self.largest = next(point_sets(request.max_points, self.dimensions, self.seed))
        self.fitters = make_fitters(specs, self.largest, request.seed, limits)
        self.fits = [2**size for size in range(1, request.max_points + 1) for _ in self.fitters]
        self.checkpoints = range(len(self.fitters), len(self.fits), len(self.fitters))
        limits.check("max_fits", sum(self.fits) * self.sets, "model fits at worst", "/max_points")

    def run(self, part: int) -> Part:
        size, fitter = part // len(self.fitters) + 1, self.fitters[part % len(self.fitters)]
        order, failure = generator(self.seed, "labellings", size).permutation(2**size), None
        for tried, points in enumerate(islice(point_sets(size, self.dimensions, self.seed), self.sets), 1):
            outcomes = np.zeros(2**size, dtype=np.int64)
            for labelling in order:
                outcomes[labelling], failure = fitter.outcome(points, labelling)
                if outcomes[labelling] == MISSED:
                    break
            else:
                return {"tried": tried, "points": points, "outcomes": outcomes, "failure": None}
        return {"tried": self.sets, "points": None, "failure": failure}

    def enough(self, parts: Sequence[Part]) -> bool:
        return all(parts[place]["points"] is None for place in range(len(parts) - len(self.fitters), len(parts)))

    def summarise(self, parts: Sequence[Part]) -> Outcome:
        candidates, failures = [], {}
        for index, fitter in enumerate(self.fitters):
            own = [parts[place] for place in range(index, len(parts), len(self.fitters))]
            search = [
                SearchedSize(size=size, sets_tried=part["tried"], shattered=part["points"] is not None)
                for size, part in enumerate(own, 1)
            ]
            nothing = {"points": np.empty((0, self.dimensions)), "outcomes": np.array([FITTED])}
            best = next((part for part in reversed(own) if part["points"] is not None), nothing)
            candidates.append(_verdict(fitter, best["points"], best["outcomes"], search=search))
            if failure := own[min(len(best["points"]), len(own) - 1)]["failure"]:
                failures[index] = failure
        warnings = list(_warnings(candidates, failures))
        if capped := [each.name for each in candidates if each.vc_lower_bound == len(self.largest)]:
            message = f"The search ended at `max_points`, so the VC dimension of {listing(capped)} may be far higher."
            warnings.append(Notice(code="search_capped", message=message))
        return _outcome(self.largest, candidates, warnings)


def _verdict(fitter: Fitter, points: Floats, outcomes: Ints, **fields: Any) -> ShatteringCandidate:
    represented, missed = np.flatnonzero(outcomes != MISSED), np.flatnonzero(outcomes == MISSED)
    return ShatteringCandidate(
        **{name: getattr(fitter.candidate, name) for name in ("name", "type", "params", "pipeline")},
        points=points.tolist(),
        shattered=not len(missed),
        labellings=len(outcomes),
        represented=len(represented),
        fitted=int(np.sum(outcomes == FITTED)),
        missed=[classes_of(labelling, len(points)).tolist() for labelling in missed[:MOST_MISSED_SHOWN]],
        vc_lower_bound=largest_shattered_subset(represented, len(points)),
        witness=fitter.witness,
        **fields,
    )


def _warnings(candidates: list[ShatteringCandidate], failures: dict[int, str]) -> Iterator[Notice]:
    if failures:
        yield Notice(
            code="fits_failed",
            message=f"Some fits of {listing(candidates[index].name for index in failures)} failed, and their "
            f"labellings count as missed. One cause: {next(iter(failures.values()))}",
        )
    if restrained := [each.name for each in candidates if each.fitted < each.represented]:
        yield Notice(
            code="learner_misses_labellings",
            message=f"The penalty or the fitting rule of {listing(restrained)} misses labellings that its class of "
            "functions represents. `shattered` and `vc_lower_bound` describe the class, and `fitted` the learner.",
        )


def _outcome(points: Floats, candidates: list[ShatteringCandidate], warnings: list[Notice]) -> Outcome:
    features = labelled(points, classes_of(0, len(points)), regresses=False).features
    data = DataReport(rows=len(points), features=[feature.name for feature in features])
    return Outcome(ShatteringResult(data=data, warnings=warnings, candidates=candidates, max_points=len(points)))
