"""The studies. Each module declares one, as `STUDY`."""

from typing import Any

from tenfold.limits import Limits
from tenfold.schemas import validate
from tenfold.studies import bias_variance, criteria, error, learning_curve, selection, shattering, simulation
from tenfold.studies.planning import plan_study
from tenfold.studies.study import JobRequest, Outcome, Part, Plan, Study, StudyResult, versions

__all__ = [
    "STUDIES",
    "JobRequest",
    "Outcome",
    "Part",
    "Plan",
    "Study",
    "StudyResult",
    "plan_study",
    "run_study",
    "versions",
]

STUDIES: dict[str, Study] = {
    module.STUDY.kind: module.STUDY
    for module in (error, selection, criteria, bias_variance, learning_curve, simulation, shattering)
}


def run_study(kind: str, body: dict[str, Any], file: bytes | None = None) -> Outcome:
    """Run a study in this process, one part after another."""
    study = STUDIES[kind]
    plan = plan_study(study, validate(study.request, body), file, lambda _: None, Limits())
    return plan.execute(lambda stage, numbers: map(stage.run, numbers))
