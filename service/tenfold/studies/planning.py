"""From a request and its data to a plan, in the same way for Python, HTTP and a job that is taken up again."""

from collections.abc import Callable

from tenfold.errors import InputError
from tenfold.learners.external import ExternalSpec
from tenfold.limits import Limits
from tenfold.studies.external import NeededFits, fitted_elsewhere, why_not_listable
from tenfold.studies.study import JobRequest, Plan, Study
from tenfold.tables import TableSpec, load_table
from tenfold.tables.loading import referenced_table

Stored = Callable[[str], bytes | None]
"""Looks a stored dataset up by its id."""


def plan_study(study: Study, request: JobRequest, file: bytes | None, stored: Stored, limits: Limits) -> Plan:
    """Fits nothing, and raises for whatever can be known to be wrong."""
    if not (external := fitted_elsewhere(request)):
        return _plan(study, request, {}, file, stored, limits)
    if refusal := why_not_listable(study, request):
        raise refusal
    for index, spec in external.items():
        pointer = f"/learners/{index}/predictions"
        if spec.predictions is not None:
            external[index] = spec.using(referenced_table(spec.predictions, stored, limits, pointer))
        elif not spec.diagnostics:
            raise InputError(
                f"{pointer}: {spec.name!r} has no predictions. Send this request to /v1/studies/{study.kind}/splits, "
                "make the fits that it lists, and give their predictions here.",
                pointer,
            )
    plan = _plan(study, request, external, file, stored, limits)
    NeededFits.of(plan, limits).check()
    return plan


def needed_fits(study: Study, request: JobRequest, file: bytes | None, stored: Stored, limits: Limits) -> NeededFits:
    """The fits that the request's external learners must make. Any predictions in it are passed over."""
    if not (external := fitted_elsewhere(request)):
        raise InputError('No learner is external. Add {"type": "external", "name": "mine"} to `learners`.', "/learners")
    if refusal := why_not_listable(study, request):
        raise refusal
    bare = {index: spec.model_copy(update={"diagnostics": []}) for index, spec in external.items()}
    return NeededFits.of(_plan(study, request, bare, file, stored, limits), limits)


def _plan(
    study: Study,
    request: JobRequest,
    external: dict[int, ExternalSpec],
    file: bytes | None,
    stored: Stored,
    limits: Limits,
) -> Plan:
    if file is not None and not isinstance(request, TableSpec):
        raise InputError("This study reads no table. Send the request as JSON, without a file.", "/file")
    table = load_table(request, file, stored, limits) if isinstance(request, TableSpec) else None
    if external:
        learners = [external.get(index, spec) for index, spec in enumerate(vars(request)["learners"])]
        request = request.model_copy(update={"learners": learners})
    return study.plan(request, table, limits)
