"""Which labellings of a few points a learner can fit."""

from tenfold.studies.shattering.plans import plan
from tenfold.studies.shattering.schemas import ShatteringRequest, ShatteringResult
from tenfold.studies.study import Study

STUDY = Study(
    kind="shattering",
    summary="Test whether a learner shatters a set of points, and bound its VC dimension from below",
    request=ShatteringRequest,
    result=ShatteringResult,
    plan=plan,
    example={"learners": ["logistic", "tree"], "points": [[0, 0], [0, 1], [1, 0], [1, 1]]},
)
