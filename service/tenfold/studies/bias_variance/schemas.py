"""The request and the result of the bias-variance study."""

from typing import Any, Literal

from pydantic import Field

from tenfold.inference.decomposition import LossName, Terms
from tenfold.learners.relatives import Change
from tenfold.schemas import Estimate, Label, Result, omitted
from tenfold.studies.setup import CandidateResult, Choosing, StudyRequest
from tenfold.studies.sizes import TrainSize
from tenfold.studies.study import StudyResult

Basis = LossName | Literal["majority_vote"]
Dominant = Literal["variance", "bias2", "noise", "bias2_plus_noise", "unclear"]
Remedy = Change | Literal["more_rows", "better_features"]

MATERIAL = 0.1
"""The share of the error from which a term, or a gain, is worth going after."""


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
    try_remedies: bool = True
    """On a dataset, whether to cross-validate simpler, richer, bagged and boosted relatives of each learner."""
    test_points: int | None = Field(default=None, ge=10, le=1_000_000)
    """On a problem, how many fresh inputs every model predicts. Left out, some thousands, or fixed training inputs."""


class Reference(Result):
    """Another learner, cross-validated on the whole table and on the same splits as the candidate."""

    name: str
    learner: dict[str, Any]
    """It can be sent in `learners` as it stands."""
    error: float
    gain: Estimate
    """The candidate's error less this one's. The interval allows for all that the candidate was compared with."""
    relative_gain: float
    """The gain as a share of the candidate's error."""
    training_error: float | None = None
    """On the training rows of one split."""
    training_error_before: float | None = None
    """The candidate's, on the same rows."""

    @property
    def error_before(self) -> float:
        """The candidate's own, on the same splits."""
        return self.error + (self.gain.value or 0)

    @property
    def fits_closer(self) -> bool:
        """Whether the candidate has no larger a training error. If it loses all the same, it overfits."""
        own, rival = self.training_error_before, self.training_error
        return own is not None and rival is not None and own <= rival

    @property
    def fits_worse(self) -> bool:
        """Whether the candidate does worse on its training rows than this one does on new rows: it underfits."""
        return self.training_error_before is not None and self.training_error_before > self.error

    @property
    def helped(self) -> bool:
        return self.gain.lower is not None and self.gain.lower > 0

    @property
    def worthwhile(self) -> bool:
        """Whether it clearly helped, or has an unproven gain that is material."""
        return self.helped or self.relative_gain >= MATERIAL

    @property
    def harmed(self) -> bool:
        return self.gain.upper is not None and self.gain.upper < 0


class Trial(Reference):
    """A remedy that was tried. Where it was tried in several strengths, the best of them."""

    remedy: Change


class NoiseBound(Result):
    """The learner with the lowest error in the trials. The noise is at most that error."""

    name: str
    error: Estimate


class Diagnosis(Result):
    """Which term makes most of the error at `train_size`, and what would help on the whole table."""

    dominant: Dominant
    """`noise` where it is clearly over half of the error. Otherwise the clearly larger of `variance` and `bias2`, or
    `bias2_plus_noise` where the noise is unknown. `unclear` where the intervals cannot tell."""
    basis: Basis
    """The terms that were compared: those of the loss, or for 0-1 loss on a problem those of `majority_vote`."""
    summary: str
    remedies: list[Remedy]
    """The best first. Of those in `tried`, the ones that clearly helped, or else the best if it gained 10%."""
    tried: list[Trial] = []
    """The largest gain first. Empty for your own model, and for all but the best of a grid of more than three."""
    reference: Reference | None = omitted()
    """For those, the best learner that they were compared with."""
    bias2_at_least: float | None = omitted()
    """Where the noise is unknown, how much of `bias2_plus_noise` other learners show to be bias."""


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
    trial_resampling: dict[str, Any] | None = omitted()
    """The splits on which remedies were tried."""
    noise_bound: NoiseBound | None = omitted()
    candidates: list[BiasVarianceCandidate]
    """In request order, each at every point of the sweep in turn."""
