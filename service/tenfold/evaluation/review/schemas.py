"""The fields that ask for segments and gates, and their answers."""

from typing import Annotated, Any, Self

from pydantic import Field, field_validator, model_validator

from tenfold.inference.gates import Verdict
from tenfold.schemas import Difference, Estimate, Result, Spec, omitted
from tenfold.tables import Values
from tenfold.tables.segments import Condition, Level

MOST_COLUMNS = 30


class GateRule(Spec):
    metric: str
    margin: Annotated[float, Field(ge=0)] | None = None
    """How much worse than the reference the candidate may be. With 0 it must be better."""
    at_least: float | None = None
    at_most: float | None = None

    @model_validator(mode="after")
    def _has_a_limit(self) -> Self:
        if self.margin is None and self.at_least is None and self.at_most is None:
            raise ValueError("Give `margin`, `at_least` or `at_most`")
        if self.at_least is not None and self.at_most is not None and self.at_least >= self.at_most:
            raise ValueError("Nothing can meet this rule. Put `at_least` below `at_most`")
        return self


class Gate(Spec):
    rules: Annotated[list[GateRule], Field(min_length=1, max_length=20)]
    candidate: str | None = None
    """The model that is judged. It can be left out where there is only one besides the reference."""
    reference: str | None = None
    """The model that a `margin` refers to."""
    each_segment: bool = False
    """Whether every rule must also hold in each segment of `by`."""


class ReviewRequest(Spec):
    by: Annotated[list[str] | dict[str, Values], Field(min_length=1, max_length=MOST_COLUMNS)] | None = None
    """Columns to give the figures by, each on its own, or an object of arrays. Numbers are cut into ranges."""
    weak_segments: bool = False
    """Whether to search the columns of `by`, and their pairs, for rows that are predicted badly."""
    gate: Gate | None = None
    """Rules that a model must meet. The answer is pass, fail or inconclusive."""

    @field_validator("by", mode="before")
    @classmethod
    def _one_name(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given


class Gap(Estimate):
    """A segment's figure less that of all other rows."""

    p_value: float | None = None
    p_adjusted: float | None = None
    """The p-value after Holm's adjustment over the segments."""


class SegmentFigures(Result):
    metrics: dict[str, Estimate]
    gaps: dict[str, Gap]


class SegmentCandidate(SegmentFigures):
    name: str


class SegmentName(Result):
    column: str
    value: Level
    """A level, a range in words, or null for the rows that miss a value."""
    rule: list[Condition]
    description: str
    """The rule in words."""


class Segment(SegmentName):
    n: int
    metrics: dict[str, Estimate] | None = omitted()
    """Given with `gaps` where there is one model."""
    gaps: dict[str, Gap] | None = omitted()
    models: dict[str, SegmentFigures] | None = omitted()
    candidates: list[SegmentCandidate] | None = omitted()
    """In a study: the 10 best, and those of the gate."""
    differences: list[Difference] | None = omitted()
    """Between models in this segment. Holm's adjustment is over the pairs of all segments."""


class WeakSegment(Result):
    """Found on half of the rows. Its figures are from the other half, so the search does not flatter them."""

    rule: list[Condition]
    description: str
    """The rule in words."""
    model: str | None = omitted()
    n: int
    """All rows that meet the rule."""
    n_tested: int
    """Those of them in the other half."""
    metric: str
    inside: Estimate
    outside: Estimate
    gap: Gap
    """With classes, its p-value also covers the claim that their mix does not explain it."""


class RuleVerdict(Result):
    """One limit of a rule, for all rows or for one segment."""

    metric: str
    margin: float | None = omitted()
    at_least: float | None = omitted()
    at_most: float | None = omitted()
    segment: SegmentName | None = omitted()
    verdict: Verdict
    n: int
    value: float | None
    """The candidate's figure; for a margin, less the reference's."""
    limit: float
    """On the scale of `value`."""
    higher_passes: bool
    """Whether `value` must be above the limit, or below it."""
    bound: float | None
    """The worst that `value` could be, at the request's confidence, one-sided. The rule passes if it clears `limit`."""
    best_case: float | None
    """The best that it could be, adjusted for the number of rules. The rule fails if even this misses `limit`."""
    rows_needed: int | None = omitted()
    """How many such rows in all would settle it four times in five, if `value` is the truth."""
    reason: str | None = omitted()
    """Why an inconclusive rule has no `rows_needed`."""


class GateResult(Result):
    verdict: Verdict
    candidate: str | None = omitted()
    reference: str | None = omitted()
    rules: list[RuleVerdict]
    """Those for all rows, then those for each segment."""


class Review(Result):
    gate: GateResult | None = omitted()
    segments: list[Segment] | None = omitted()
    weak_segments: list[WeakSegment] | None = omitted()
    """The clearest first. Empty where the search confirmed none."""
