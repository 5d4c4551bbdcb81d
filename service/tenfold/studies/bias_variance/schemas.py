"""The request and the result of the bias-variance study."""

from typing import Literal

from pydantic import Field

from tenfold.inference.decomposition import LossName, Terms
from tenfold.schemas import Estimate, Label, Result, omitted
from tenfold.studies.setup import CandidateResult, Choosing, StudyRequest
from tenfold.studies.sizes import TrainSize
from tenfold.studies.study import StudyResult

Basis = LossName | Literal["majority_vote"]
Dominant = Literal["variance", "bias2", "noise", "bias2_plus_noise", "unclear"]
Remedy = Literal["more_rows", "pruning", "simpler_model", "bagging", "richer_model", "boosting", "better_features"]


class BiasVarianceRequest(StudyRequest):
    loss: LossName | None = None
    """Left out, `squared` for numbers and `zero_one` for classes."""
    rounds: int | None = Field(default=None, ge=2, le=100_000)
    """On a problem, fresh training sets: 100 by default. On a dataset, pairs of disjoint training sets: 50 by default,
    20 above 5,000 rows and 10 above 50,000."""
    train_size: TrainSize | None = None
    """Rows in a training set, or their share of all rows. A list is a sweep. On a dataset it is 45% by default and must
    be under half; on a problem it replaces `n`."""
    precision: float | None = Field(default=None, ge=1e-4, lt=1)
    """Run on, `rounds` at a time, until every term's Monte Carlo margin is at most this share of the error."""
    max_rounds: int = Field(default=5_000, ge=2, le=100_000)
    """Where a run for `precision` gives up."""
    noise: float | None = Field(default=None, ge=0, le=1e300)
    """A dataset's noise term, where you know it, in the loss's units: for squared loss a variance, not a deviation."""
    project: bool = True
    """On a dataset, whether to project the terms to its full size, which takes more fits."""
    test_points: int | None = Field(default=None, ge=10, le=1_000_000)
    """On a problem, how many fresh inputs every model predicts. Left out, some thousands, or fixed training inputs."""


class Diagnosis(Result):
    """Which term makes most of the error at `train_size`, and what would help."""

    dominant: Dominant
    """`noise` where it is clearly over half of the error. Otherwise the clearly larger of `variance` and `bias2`, or
    `bias2_plus_noise` where the noise is unknown. `unclear` where the intervals cannot tell."""
    basis: Basis
    """The terms that were compared. Those of 0-1 loss give even the best classifier a bias, so others stand in."""
    summary: str
    remedies: list[Remedy]


class ProjectedTerms(Terms):
    """The terms at the dataset's full size. They are null, with the reason, where the projection was withheld."""

    train_size: int
    cross_validated_error: float | None = omitted()
    """The error near full size, against which the projection was checked and to which it is scaled."""


class NotableRow(Result):
    row: int
    """Its position in the data as sent, from 0."""
    target: float | Label
    value: float
    """The term at this row."""


class NotableRows(Result):
    """The rows where each term is largest."""

    bias2_plus_noise: list[NotableRow]
    """Rows that every model misses in the same way: what the learner cannot express, outliers, wrong labels."""
    variance: list[NotableRow]
    """Rows where the models differ most."""


class ModelCurves(Result):
    """Predictions along a problem's one input. For classes they are the chance of the last class."""

    x: list[float]
    bayes: list[float]
    average: list[float]
    fits: list[list[float]]
    """The models of the first few training sets."""
    bias2: list[float]
    variance: list[float]


class BiasVarianceCandidate(Terms, CandidateResult):
    """One candidate at one point of the sweep. The terms of a candidate whose fits failed are null."""

    train_size: int
    """Rows in each training set; with `groups`, on average."""
    problem: dict[str, int | float] | None = omitted()
    """The problem's settings at this point of the sweep."""
    diagnosis: Diagnosis | None = None
    model_bias2: Estimate | None = omitted()
    """For a linear learner on a problem, the part of `bias2` that the best linear function also has."""
    estimation_bias2: Estimate | None = omitted()
    """The rest of `bias2`, which comes from penalties, selection and the small sample."""
    curves: ModelCurves | None = omitted()
    projected: ProjectedTerms | None = omitted()
    rows: NotableRows | None = omitted()


class BiasVarianceResult(StudyResult):
    loss: LossName
    method: Literal["fresh_samples", "disjoint_samples"]
    rounds: int
    """The rounds that were run at each point of the sweep."""
    training_sets: int
    """How many training sets each candidate was fitted on, over the whole sweep and the projection."""
    test_points: int
    """How many rows or inputs the terms average over."""
    choosing: Choosing | None = omitted()
    """How candidates with `tune` chose."""
    candidates: list[BiasVarianceCandidate]
    """In request order, each at every point of the sweep in turn."""
