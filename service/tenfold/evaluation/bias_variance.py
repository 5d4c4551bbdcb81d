"""`/v1/metrics/bias-variance`."""

from typing import Annotated, Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from tenfold.arrays import Floats
from tenfold.errors import InputError, listing
from tenfold.evaluation.class_scores import as_probabilities, by_class, named_by_class
from tenfold.evaluation.classes import ClassSpec, completed
from tenfold.evaluation.endpoint import Endpoint
from tenfold.evaluation.notices import about_clipping
from tenfold.evaluation.rows import Kept, RowsRequest, RowsResult, keep_rows
from tenfold.inference.decomposition import LOSSES, LossName, Terms, decompose
from tenfold.limits import Limits
from tenfold.schemas import Label, Notice, omitted
from tenfold.tables import Fields, Labels, Matrix, Table
from tenfold.tables.inline import is_nested

_POINTER = "/predictions"
_WORKING_COPIES = 15


class DecompositionRequest(RowsRequest, ClassSpec):
    predictions: Matrix
    """One row for each independently trained model, or their column names.

    A row holds numbers for `squared` and classes for `zero_one`. For `brier` and `log` it holds the probabilities of
    `positive`, or for each predicted row those of every class in the order of `labels`.
    """
    loss: LossName = "squared"
    noise: Annotated[float, Field(ge=0)] | None = None
    """The loss of the Bayes model, if it is known. It splits `bias2` from `noise`."""


class DecompositionResult(Terms, RowsResult):
    loss: LossName
    models: int
    labels: list[Label] | None = omitted()
    warnings: list[Notice]


@np.errstate(all="ignore")
def decompose_predictions(request: DecompositionRequest, table: Table | None, limits: Limits) -> DecompositionResult:
    fields, loss = Fields(table, limits, request), LOSSES[request.loss]
    y_true, models = fields.default(request.y_true, "y_true"), _models(request.predictions, table)
    classes: tuple[Label, ...] = ()
    truth: NDArray[Any]
    if loss.task == "regression":
        columns = [fields.numbers(value, pointer) for pointer, value in {"/y_true": y_true, **models}.items()]
        kept = keep_rows(request, fields, columns[0])
        truth, *predictions = map(kept.of, columns)
    else:
        labels, predictions, kept = _read_classes(request, fields, y_true, models)
        classes, truth = labels.classes, labels.codes[0]
    limits.check("max_cells", len(truth) * max(len(classes), 1) * _WORKING_COPIES, "working numbers", _POINTER)
    stacked = np.stack(predictions)
    if request.loss == "log":
        fields.warnings.extend(about_clipping(stacked[:, np.arange(len(truth)), labels.codes[0]]))
    confidence = request.confidence if request.intervals else None
    terms = decompose(
        request.loss,
        truth,
        stacked,
        len(classes),
        confidence=confidence,
        noise=request.noise,
        groups=kept.design.groups,
    )
    return DecompositionResult(
        **dict(terms),
        n=kept.n,
        dropped=fields.dropped,
        loss=request.loss,
        models=len(models),
        labels=list(classes) or None,
        warnings=fields.warnings,
    )


def _models(given: Any, table: Table | None) -> dict[str, Any]:
    """Each model's predictions by their pointer."""
    names = table is not None and isinstance(given, list) and all(isinstance(item, str) for item in given)
    if not (isinstance(given, dict) or is_nested(given) or names) or len(given) < 2:
        raise InputError(f"{_POINTER} needs two or more models: give one array, or column name, for each.", _POINTER)
    return {
        f"{_POINTER}/{place}": each for place, each in enumerate(given.values() if isinstance(given, dict) else given)
    }


def _read_classes(
    request: DecompositionRequest, fields: Fields, y_true: Any, models: dict[str, Any]
) -> tuple[Labels, list[NDArray[Any]], Kept]:
    scored = LOSSES[request.loss].needs_scores
    maps = dict.fromkeys(models, request.label_map)
    labels = fields.labels({"/y_true": y_true, **({} if scored else models)}, request.labels, maps)
    scores = {pointer: fields.matrix(value, pointer) for pointer, value in models.items()} if scored else {}
    kept = keep_rows(request, fields, labels.codes[0])
    labels = completed(labels.take(kept.rows), [], request.positive)
    if not scored:
        return labels, labels.codes[1:], kept
    positive, notices = labels.positive(request.positive), list[Notice]()
    predictions = []
    for pointer, sent in scores.items():
        given = named_by_class(models[pointer], labels, pointer, notices) if sent.shape[1] > 1 else models[pointer]
        columns = as_probabilities(by_class(kept.of(sent), given, labels, positive, pointer), pointer, notices)
        if columns is None:
            raise InputError(
                f"{pointer} must hold probabilities of {listing(labels.classes)}: from 0 to 1, and summing to 1.",
                pointer,
            )
        predictions.append(_both_classes(columns, positive) if columns.shape[1] == 1 else columns)
    fields.warnings.extend({notice.code: notice for notice in reversed(notices)}.values())
    return labels, predictions, kept


def _both_classes(column: Floats, positive: int | None) -> Floats:
    return np.hstack([1 - column, column] if positive else [column, 1 - column])


ENDPOINT = Endpoint(
    name="bias-variance",
    summary="Split the error of your own models into bias and variance",
    request=DecompositionRequest,
    result=DecompositionResult,
    run=decompose_predictions,
    example={
        "y_true": [3.0, 5.0, 4.0, 8.0, 6.0],
        "loss": "squared",
        "predictions": [
            [3.9, 4.1, 4.8, 6.5, 6.1],
            [3.2, 5.3, 5.4, 7.2, 5.0],
            [4.4, 4.6, 4.1, 6.9, 5.8],
            [3.6, 5.1, 5.0, 6.1, 6.6],
        ],
    },
)
