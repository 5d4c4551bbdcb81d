"""The request and the result of the selection study."""

from typing import Any

from tenfold.fitting.tuning import Rule
from tenfold.resampling import Resampling
from tenfold.schemas import Estimate, Result
from tenfold.studies.assessment.reporting import (
    Assessed,
    Estimand,
)
from tenfold.studies.setup import CandidateResult, Choosing, WeightedStudyRequest
from tenfold.studies.study import StudyResult


class SelectionRequest(WeightedStudyRequest):
    resampling: Resampling | None = None
    """The outer loop, which assesses the picking: by default 5 folds, 3 times on a small table, or `time_series`."""
    rule: Rule = "best"
    """`one_se` picks the simplest candidate within one standard error of the best."""


class SelectionCandidate(CandidateResult):
    inner_score: Estimate
    """Its `select_by` by the inner resampling of all rows. The picked one's is optimistic, so none has bounds."""
    standard_error: float | None
    """Of the inner score, as the `one_se` rule uses it."""
    raced_out: bool = False
    """Whether the race dropped it. Its inner score is then the best one's plus their gap in the splits that it ran."""
    picked: float
    """The share of the outer splits that picked it."""


class Pick(Result):
    name: str
    params: dict[str, Any]
    """With what `tune` picked, if anything."""
    inner_score: float


class OuterPick(Pick):
    score: float | None
    """Its `select_by` on this split's test rows."""


class SelectionOptimism(Result):
    """What picking and scoring on the same rows would have claimed."""

    metric: str
    naive: float
    """The chosen candidate's inner score."""
    honest: float | None
    difference: float | None
    """`honest` − `naive`."""


class SelectionResult(Assessed, StudyResult, Choosing):
    """`metrics` assess the whole procedure: picking a candidate, then fitting it."""

    rule: Rule
    resampling: dict[str, Any]
    estimand: Estimand
    chosen: Pick
    """The pick on all rows: the one to deploy."""
    stability: float
    """The share of the outer splits that picked the chosen candidate, and tuned it to the same setting."""
    optimism: SelectionOptimism
    candidates: list[SelectionCandidate]
    outer: list[OuterPick]
