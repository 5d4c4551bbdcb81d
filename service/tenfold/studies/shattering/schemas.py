"""The request and the result of the shattering study."""

from typing import Literal

from pydantic import Field

from tenfold.learners import LearnerSpec
from tenfold.schemas import Result, omitted
from tenfold.studies.setup import CandidateResult
from tenfold.studies.study import JobRequest, StudyResult
from tenfold.tables import Matrix, TableSpec

MOST_POINTS = 12
"""Each point doubles the labellings."""
MOST_DIMENSIONS = 50


class ShatteringRequest(TableSpec, JobRequest):
    learners: list[LearnerSpec] = Field(min_length=1)
    """A learner for regression is fitted to −1 and 1, and classifies by its sign."""
    points: Matrix | None = None
    """At most 12 points, each a list of coordinates or one number; or the names of the table's columns that hold them.
    Left out, the table's rows are the points, and without a table, sets of points are searched."""
    X: Matrix | None = None
    """Another name for `points`, as in the other studies."""
    dimensions: int | None = Field(default=None, ge=1, le=MOST_DIMENSIONS)
    """For a search, the coordinates of a point: 2 by default, and 1 for `sine` alone, which reads the first."""
    max_points: int = Field(default=8, ge=1, le=MOST_POINTS)
    """For a search, the largest set to try."""
    point_sets: int = Field(default=10, ge=1, le=1000)
    """For a search, how many sets of each size to try."""


class PointSetVerdict(Result):
    """How one set of points fared."""

    points: list[list[float]]
    shattered: bool
    """Whether every labelling is represented."""
    labellings: int
    represented: int
    """Labellings that a function of the learner's class was found to fit."""
    fitted: int
    """Those that the learner itself fitted, with its penalty and its own way of fitting."""
    missed: list[list[int]]
    """The first 100 labellings that are not represented, each with a 0 or 1 for each point."""


class SearchedSize(Result):
    size: int
    sets_tried: int
    shattered: bool


class ShatteringCandidate(PointSetVerdict, CandidateResult):
    """The verdict is on the given points, or on the largest shattered set that the search found."""

    vc_lower_bound: int
    """The size of the largest set, or subset of the given points, that is shattered."""
    witness: Literal["any_hyperplane", "hard_margin", "learner"]
    """What looks for a function of its class where the learner misses: unpenalised logistic regression, its SVM with
    a hard margin, or nothing."""
    search: list[SearchedSize] | None = omitted()


class ShatteringResult(StudyResult):
    candidates: list[ShatteringCandidate]
    max_points: int
    """The cap on `vc_lower_bound` in this study."""
