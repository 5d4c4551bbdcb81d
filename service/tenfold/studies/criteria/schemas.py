"""The request and the result of the criteria study."""

from typing import Literal, Self, get_args

from pydantic import Field, model_validator

from tenfold.learners import AnyLearnerSpec
from tenfold.schemas import Estimate, Spec, omitted
from tenfold.studies.setup import CandidateResult, Choosing, StudyRequest
from tenfold.studies.study import StudyResult

Criterion = Literal["aic", "aicc", "bic", "mdl", "cp", "gcv", "srm", "in_sample_error"]
CRITERIA: tuple[Criterion, ...] = get_args(Criterion)


class VcBound(Spec):
    """The constants of the bound behind `srm`. ESL's are the default; `a1` = 4 and `a2` = 2 is the worst case."""

    a1: float = Field(default=1.0, gt=0, le=4)
    a2: float = Field(default=1.0, gt=0, le=2)


class CriteriaSettings(StudyRequest):
    noise_variance: float | None = Field(default=None, gt=0, le=1e300)
    """σ², where you know it. Left out, it is estimated from the least restricted candidates."""
    perturbations: int | None = Field(default=None, ge=0, le=10_000)
    """Pairs of refits on redrawn targets, for the covariance penalty. Left out, 5 to 50, by their cost; 0 skips it."""
    vc_bound: VcBound = VcBound()
    """The bound holds with probability `confidence`."""


class OutsideModel(Spec):
    """The figures of a model that was fitted elsewhere."""

    name: str | None = Field(default=None, min_length=1, max_length=200)
    n: int = Field(ge=1, le=10**15)
    """The rows that it was fitted on."""
    parameters: float = Field(ge=0, le=1e15)
    """All that were estimated, as R's `logLik` counts them: the intercept and any noise variance too."""
    loglik: float | None = Field(default=None, ge=-1e300, le=1e300)
    """The maximised log-likelihood: a total over the rows, in natural logarithms."""
    df: float | None = Field(default=None, ge=0, le=1e15)
    """The effective parameters without the noise variance, for `cp`, `gcv` and `srm`. Left out, `parameters`."""
    mse: float | None = Field(default=None, ge=0, le=1e300)
    """A regression's mean squared error on those rows."""
    error_rate: float | None = Field(default=None, ge=0, le=1)
    """A classifier's error rate on those rows."""
    vc_dimension: float | None = Field(default=None, gt=0, le=1e12)

    @model_validator(mode="after")
    def _have_one_kind_of_fit(self) -> Self:
        if self.loglik is None and self.mse is None and self.error_rate is None:
            raise ValueError("Give `loglik`, `mse` or `error_rate`")
        if self.mse is not None and self.error_rate is not None:
            raise ValueError("Give `mse` for a regression or `error_rate` for a classifier, not both")
        return self


class CriteriaRequest(CriteriaSettings):
    learners: list[AnyLearnerSpec] = Field(default_factory=list)
    """Each is a type's name, or an object with its settings. It may be left out when `models` is given."""
    models: list[OutsideModel] = Field(default_factory=list)
    """Models fitted elsewhere on the same rows. They follow the learners in `candidates`; alone they need no data."""


class CriteriaCandidate(CandidateResult):
    df: Estimate
    """Effective parameters, counting the intercept but not the noise variance. `method` says how they were found."""
    parameters: float | None
    """The count in `aic`, `aicc`, `bic` and `mdl`. For a Gaussian model it includes the noise variance, as in R."""
    loglik: Estimate
    training_error: Estimate
    """The mean squared error, or the error rate."""
    optimism: Estimate
    """How far `training_error` falls short of the error on new targets at the same inputs."""
    criteria: dict[Criterion, Estimate]
    """Lower is better. One that does not apply is null, with the reason."""
    aic_weight: float | None
    bic_weight: float | None
    """Its share of exp(−BIC/2) among the candidates that have a BIC."""
    subset: list[str] | None = omitted()
    """The columns that it kept, if it chooses."""


class CriteriaResult(StudyResult):
    candidates: list[CriteriaCandidate]
    chosen_by: dict[Criterion, str | None]
    """The name of the candidate with the lowest value; null where none has one."""
    noise_variance: Estimate
    """The σ² in `cp`; `method` names its source."""
    choosing: Choosing | None = omitted()
    """How candidates with `tune` chose."""
