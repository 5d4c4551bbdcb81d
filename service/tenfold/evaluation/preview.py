"""How a table of predictions would be read, told before it is scored."""

from tenfold.errors import InputError
from tenfold.evaluation.classes import ClassSpec
from tenfold.evaluation.layout import Layout, ModelColumns
from tenfold.evaluation.stacks import download_settings, is_download
from tenfold.limits import Limits
from tenfold.schemas import Label, ProblemCause, Task
from tenfold.tables import Fields, Table, TableDescription, TableSpec
from tenfold.tables.target import infer_task

_IMPLIED = ("row_id", "folds", "groups", "time", "weights")


class PredictionsPreviewRequest(TableSpec, ClassSpec):
    y_true: str | None = None
    """The column of true values. Left out, one is suggested."""
    task: Task | None = None
    """Left out, the true values decide."""


class PredictionsPreview(TableDescription):
    prediction_columns: list[str]
    """The columns that look like a model's predictions or scores."""
    y_true: str | None
    task: Task | None = None
    classes: list[Label] | None = None
    positive: Label | None = None
    models: list[ModelColumns] = []
    """A suggestion of each model's columns."""
    implied: dict[str, str] = {}
    """In a study's predictions download, the column that each of these fields takes unless it is set."""
    refusals: list[ProblemCause] = []
    """Why the true values cannot be read yet."""


def preview_predictions(request: PredictionsPreviewRequest, table: Table | None, limits: Limits) -> PredictionsPreview:
    if table is None:
        raise InputError("The request needs a table: `dataset`, or a file.", "/dataset")
    layout = Layout(table)
    truth = layout.truth() if request.y_true is None else table.resolve(request.y_true, "/y_true")
    answer = PredictionsPreview(**dict(table.describe()), prediction_columns=layout.prediction_columns, y_true=truth)
    implied = download_settings(table) if is_download(table) else {}
    answer.implied = {name: implied[name] for name in _IMPLIED if name in implied}
    if truth is None:
        return answer
    try:
        answer.task = request.task or infer_task(table.column(truth, "/y_true"))
        if answer.task == "classification":
            labels = Fields(table, limits, request).labels({"/y_true": truth}, request.labels)
            answer.classes = list(labels.classes)
            positive = labels.positive(implied.get("positive") if request.positive is None else request.positive)
            answer.positive = None if positive is None else labels.classes[positive]
        answer.models = layout.models(truth, answer.classes)
    except InputError as error:
        answer.refusals = [ProblemCause(**cause) for cause in error.causes()]
    return answer
