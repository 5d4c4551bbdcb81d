"""The request and the result of the simulation study."""

from pydantic import Field

from tenfold.resampling import Resampling
from tenfold.schemas import Estimate, Result, omitted
from tenfold.studies.criteria.schemas import CriteriaSettings, Criterion
from tenfold.studies.setup import CandidateResult, Choosing
from tenfold.studies.study import StudyResult
from tenfold.synthetic import ProblemSpec


class SimulationRequest(CriteriaSettings):
    problem: ProblemSpec
    """Where the samples come from. Lists in it are a sweep."""
    samples: int | None = Field(default=None, ge=2, le=100_000)
    """How many training sets to draw. Left out, 10 to 100, by their cost."""
    estimators: list[Resampling] | None = Field(default=None, max_length=20)
    """The resampling methods to try. Left out, a holdout, 10 folds repeated 3 times and a .632+ of 50 rounds."""
    criteria: list[Criterion] | None = None
    """The criteria to pick by. Left out, `aic`, `bic`, `cp` and `srm` where there are several candidates."""
    perturbations: int | None = Field(default=5, ge=0, le=10_000)
    """Pairs of refits on each sample, where a criterion needs the covariance penalty."""
    test_points: int | None = Field(default=None, ge=10, le=1_000_000)
    """Fresh rows on which each model's true error is measured. Left out, 2,000 or more; fewer if very wide."""


class EstimatorRecord(Result):
    """How one resampling method estimated one metric over the samples."""

    estimator: str
    metric: str
    samples: int
    """Those on which it gave a value."""
    mean: Estimate
    bias: Estimate
    """The mean of the estimate minus the truth. It is the same against the conditional and the expected error."""
    sd: float | None = None
    rmse_conditional: float | None = None
    """Its root mean squared distance from the error of the model fitted on the same sample."""
    rmse_expected: float | None = None
    correlation: float | None = None
    """With the conditional error."""
    coverage_conditional: Estimate
    coverage_expected: Estimate
    """The share of its intervals that hold the expected error."""
    width: float | None = None
    """The mean width of its intervals."""


class TrueMetric(Result):
    expected: Estimate
    """The mean over samples of the fitted model's figure on fresh rows."""
    conditional_sd: float | None
    """How much that figure varies from sample to sample."""
    training: Estimate
    """The mean of the same model's figure on its own training rows."""


class SimulationCandidate(CandidateResult):
    problem: dict[str, int | float]
    """The problem's settings at this point of the sweep."""
    truth: dict[str, TrueMetric]
    estimators: list[EstimatorRecord]


class Regret(Result):
    """100·(chosen − best)/(worst − best), of the candidates' conditional errors on each sample."""

    by: str
    """The criterion or estimator that picked."""
    problem: dict[str, int | float]
    samples: int
    """Those on which it made a pick."""
    mean: Estimate
    quartiles: list[float]
    """The least value, the three quartiles and the greatest."""
    picks: dict[str, int]
    """How often it picked each candidate."""


class SimulationResult(StudyResult):
    samples: int
    test_points: int
    candidates: list[SimulationCandidate]
    """In request order, each at every point of the sweep in turn."""
    regret_metric: str
    regret: list[Regret]
    """Empty with one candidate."""
    choosing: Choosing | None = omitted()
    """How candidates with `tune` chose."""
