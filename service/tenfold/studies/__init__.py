"""The studies. Each module declares one, as `STUDY`."""

from typing import Any

from tenfold.limits import Limits
from tenfold.schemas import validate
from tenfold.studies import bias_variance, criteria, error, learning_curve, selection, shattering, simulation
from tenfold.studies.study import JobRequest, Outcome, Part, Plan, Study, StudyResult, versions
from tenfold.tables import TableSpec, load_table

__all__ = ["STUDIES", "JobRequest", "Outcome", "Part", "Plan", "Study", "StudyResult", "run_study", "versions"]

STUDIES: dict[str, Study] = {
    module.STUDY.kind: module.STUDY
    for module in (error, selection, criteria, bias_variance, learning_curve, simulation, shattering)
}


def run_study(kind: str, body: dict[str, Any], file: bytes | None = None) -> Outcome:
    """Run a study in this process, one part after another."""
    study, limits = STUDIES[kind], Limits()
    request = validate(study.request, body)
    table = load_table(request, file, lambda _: None, limits) if isinstance(request, TableSpec) else None
    plan = study.plan(request, table, limits)
    parts: list[Part] = []
    for index in range(len(plan.fits)):
        if index in plan.checkpoints and plan.enough(parts):
            break
        parts.append(plan.run(index))
    return plan.summarise(parts)
