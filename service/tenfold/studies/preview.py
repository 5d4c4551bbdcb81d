"""How a study would read a table, told before the study is sent."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Literal

from tenfold.errors import InputError
from tenfold.limits import Limits
from tenfold.resampling import Resampling
from tenfold.schemas import Label, Notice, ProblemCause, Result, Task
from tenfold.studies.checks import data_warnings
from tenfold.studies.error import ErrorRequest
from tenfold.studies.setup import set_up
from tenfold.tables import ColumnDescription, DataSpec, Fields, Table
from tenfold.tables.choosing import read_features
from tenfold.tables.preparing import read_splitting
from tenfold.tables.target import Target, read_target

Role = Literal["feature", "target", "group", "time", "series", "ignored"]
_ROLES: dict[str, Role] = {
    "/target": "target",
    "/y": "target",
    "/groups": "group",
    "/time": "time",
    "/series": "series",
}


class PreviewRequest(DataSpec):
    """A study's data fields. The target may be left out."""

    resampling: Resampling | None = None
    """The study's own, if it chooses one."""


class PreviewColumn(ColumnDescription):
    role: Role | None = None
    """Null where a refusal keeps it from being known. A `series` is also a feature, unless it has a `reason`."""
    reason: str | None = None
    """Why it is no feature."""


class Preview(Result):
    rows: int
    columns: list[PreviewColumn]
    task: Task | None = None
    classes: list[Label] | None = None
    positive: Label | None = None
    warnings: list[Notice]
    refusals: list[ProblemCause]
    """Why a study of these fields would be refused. Settling one may bring up another."""


def preview(request: PreviewRequest, table: Table | None, limits: Limits) -> Preview:
    """The target and the other columns are read apart, so that a doubt about one does not hide the other."""
    if table is None:
        raise InputError("The request needs a table: `dataset`, or a file.", "/dataset")
    described, fields = table.describe(), Fields(table, limits, request)
    columns = {column.name: PreviewColumn(**dict(column)) for column in described.columns}
    answer = Preview(rows=table.rows, columns=list(columns.values()), warnings=described.warnings, refusals=[])
    has_target = request.target is not None or request.y is not None
    target = None
    if has_target:
        with _noting_refusal(answer):
            target = read_target(request, fields)
            answer.task, answer.classes, answer.positive = target.task, target.classes, target.positive_label(request)
    with _noting_refusal(answer):
        _read_roles(columns, request, fields, target)
        answer.warnings = fields.warnings
    for name, pointer in fields.used.items():
        columns[name].role = _ROLES.get(pointer, "ignored")
    if has_target and not answer.refusals:
        with _noting_refusal(answer):
            setup = set_up(ErrorRequest.model_construct(**dict(request)), table, limits, request.resampling)
            answer.classes, answer.positive = setup.report.classes, setup.report.positive
            answer.warnings = data_warnings(setup)
    return answer


def _read_roles(
    columns: dict[str, PreviewColumn], request: PreviewRequest, fields: Fields, target: Target | None
) -> None:
    splitting = read_splitting(request, fields, request.resampling.reserved() if request.resampling else {})
    chosen = read_features(request, fields, groups=splitting.groups, own_splits=splitting.own_splits, target=target)
    for feature in chosen.features:
        columns[feature.name].role = "feature"
        if feature.levels is not None:
            columns[feature.name].type = "category"
    for ignored in chosen.ignored:
        columns[ignored.name].role, columns[ignored.name].reason = "ignored", ignored.reason
    if chosen.grouping is not None:
        columns[chosen.grouping.name].role = "group"


@contextmanager
def _noting_refusal(answer: Preview) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        answer.refusals += [ProblemCause(**cause) for cause in error.causes()]
