"""`/v1/metrics/comparison`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from tenfold.errors import InputError, pointer_step
from tenfold.evaluation.classes import ClassRequest, ModelPredictions, choose_metrics, own_model, read_classes
from tenfold.evaluation.classification import ModelScores, needing
from tenfold.evaluation.endpoint import Endpoint
from tenfold.evaluation.models import about_baseline, by_model, sent_models
from tenfold.evaluation.notices import about_classes
from tenfold.evaluation.regression import NumberRequest, read_numbers, regression_metrics
from tenfold.evaluation.review import Review, ReviewRequest, Subject, review_classes, review_numbers
from tenfold.evaluation.rows import MetricsRequest, RowsResult
from tenfold.evaluation.stacks import has_several_candidates, is_download, with_shared_scores
from tenfold.inference.estimates import Evaluation
from tenfold.limits import Limits
from tenfold.metrics.compiled import side_by_side
from tenfold.metrics.ranking import places
from tenfold.schemas import Difference, Estimate, Label, Notice, Result, Task, omitted
from tenfold.tables import Fields, Matrix, Table, Values, numbers

_FOR_CLASSES = [name for name in ClassRequest.model_fields if name not in MetricsRequest.model_fields]


class ComparisonRequest(ReviewRequest, ClassRequest, NumberRequest):
    task: Task | None = None
    """It can be left out where a model has `y_score`, or where the values show it."""
    models: Annotated[dict[str, ModelPredictions], Field(min_length=2, max_length=100)] | None = None
    """Each model's predictions for the same rows, by its name."""
    model: Values | None = None
    """In place of `models`: the column that names each line's model in a long table."""
    y_pred: Literal[False] | Values | None = None
    """With `model`: each line's predicted class or number."""
    y_score: Literal[False] | Matrix | None = None
    """With `model`: each line's scores or probabilities."""


class ModelFigures(Result):
    metrics: dict[str, Estimate]


class ComparisonResult(Review, RowsResult):
    task: Task
    labels: list[Label] | None = omitted()
    positive: Label | None = omitted()
    models: dict[str, ModelFigures]
    differences: list[Difference]
    """For each metric that all models have: every pair, or each against the best where there are more than 10."""
    warnings: list[Notice]


@np.errstate(all="ignore")
def compare_models(request: ComparisonRequest, table: Table | None, limits: Limits) -> ComparisonResult:
    if table and is_download(table):
        request, table = _as_download(request, table)
    fields = Fields(table, limits, request)
    models = _models(request, fields)
    if (request.task or _task(request, fields, models)) == "regression":
        return _compare_numbers(request, fields, models)
    return _compare_classes(request, fields, models)


def _as_download(request: ComparisonRequest, table: Table) -> tuple[ComparisonRequest, Table]:
    """With what a study's download implies. That of a selection holds one model."""
    if request.models is not None:
        return request.for_table(table).model_copy(update={"y_score": request.y_score}), table
    table = table if request.y_score is not None else with_shared_scores(table)
    one = len(table.column("candidate", "/model").distinct().values) > 1 and not has_several_candidates(table)
    model = request.model if request.model is not None else ["selection"] * table.rows if one else "candidate"
    return request.for_table(table).model_copy(update={"model": model}), table


def _task(request: ComparisonRequest, fields: Fields, models: Mapping[str, ModelPredictions]) -> Task:
    """Scores mean classes. So do words or two values, and fractions beside a varied truth mean numbers."""
    if any(model.y_score is not None for model in models.values()):
        return "classification"
    given = {"/y_true": fields.default(request.y_true, "y_true")}
    given |= {f"{pointer}/y_pred": model.y_pred for pointer, model in models.items()}
    read = [numbers.read_numbers(fields.column(value, pointer)) for pointer, value in given.items()]
    values = np.unique(np.concatenate([each.values for each in read]))
    if len(values) <= 2 or (read[0].words and len(values) <= 3):
        return "classification"
    if (values % 1 > 0).any() and len(np.unique(read[0].values)) > 2:
        return "regression"
    raise InputError('Set `task` to "classification" or "regression".', "/task")


def _models(request: ComparisonRequest, fields: Fields) -> dict[str, ModelPredictions]:
    """Each model's predictions by their pointer. A long table has one set of them."""
    if request.models is not None:
        if extra := next((name for name in ("model", "y_pred", "y_score") if getattr(request, name) is not None), None):
            raise InputError(f"/{extra} is for a long table. Leave it out, or `models`.", f"/{extra}")
        return {f"/models/{pointer_step(name)}": each for name, each in request.models.items()}
    if request.model is None:
        raise InputError(
            "Give `models`, with each model's predictions, or `model`, the column that names each line's model.",
            "/models",
        )
    return {"": own_model(request, fields, request.task != "regression")}


def _compare_numbers(
    request: ComparisonRequest, fields: Fields, models: Mapping[str, ModelPredictions]
) -> ComparisonResult:
    misplaced = [f"/{name}" for name in _FOR_CLASSES if getattr(request, name) is not None]
    for pointer, model in models.items():
        misplaced += [f"{pointer}/{name}" for name, value in model if name != "y_pred" and value is not None]
    if misplaced:
        raise InputError(f"{misplaced[0]} is for classification. Leave it out, or change `task`.", misplaced[0])
    metrics = regression_metrics(request)
    rows, kept, unit = read_numbers(request, fields, {f"{key}/y_pred": model.y_pred for key, model in models.items()})
    inference, names = request.inference(rows, unit), kept.names or list(request.models or ())
    subject = Subject(names, rows, kept, inference, request.confidence)
    review, compared = review_numbers(request, fields, subject, metrics), subject.models(metrics)
    if kept.splits is None:
        scored = side_by_side(
            lambda own: Evaluation(own, kept.design, inference).estimates(metrics), rows, len(rows[0])
        )
    else:
        scored = by_model(compared, metrics)
    return ComparisonResult(
        n=kept.n,
        dropped=fields.dropped,
        **dict(review),
        task="regression",
        models=_figures(names, scored),
        differences=[each for metric in metrics for each in compared.differences(metric, names)],
        warnings=[*fields.warnings, *about_baseline(compared, metrics, names, scored)],
    )


def _compare_classes(
    request: ComparisonRequest, fields: Fields, models: Mapping[str, ModelPredictions]
) -> ComparisonResult:
    if request.quantile is not None:
        raise InputError("/quantile is for regression. Leave it out, or change `task`.", "/quantile")
    data = read_classes(request, fields, models)
    kept, rows = data.kept, [model.rows for model in data.models]
    if not (wanted := {metric.name for metric in choose_metrics(request, data, data.models)}):
        raise InputError("The models share no metric. Give `y_pred` or `threshold`, or `y_score` for all.", "/models")
    offered = replace(data.models[0], offers=frozenset().union(*(model.offers for model in data.models)))
    metrics = choose_metrics(request, data, [offered])
    shared = [metric for metric in metrics if metric.name in wanted]
    usable = {metric: [metric.needs in model.offers for model in data.models] for metric in metrics}
    inference, names = request.inference(rows), kept.names or list(request.models or ())
    review = review_classes(request, fields, data, names, metrics, inference)
    compared = sent_models(rows, kept, metrics, inference, request.confidence, usable)
    resampled = [] if kept.splits is None else by_model(compared, metrics)

    def score(index: int) -> tuple[ModelScores, dict[str, Estimate]]:
        own = [metric for metric in metrics if usable[metric][index]]
        scores = ModelScores(data.models[index], kept, inference)
        if resampled:
            return scores, {metric.name: resampled[index][metric.name] for metric in own}
        if needing(shared, "scores"):
            places(rows[index])  # The paired tests will need each row's rank, which then serves the areas too.
        return scores, scores.estimates(own)

    scored = side_by_side(score, range(len(rows)), kept.design.rows)
    for name, (scores, estimates) in zip(names, scored, strict=True):
        fields.warnings.extend(scores.notices(estimates, name))
    figures = [estimates for _, estimates in scored]
    fields.warnings.extend(about_baseline(compared, shared, names, figures))
    return ComparisonResult(
        n=kept.n,
        dropped=fields.dropped,
        **dict(review),
        task="classification",
        labels=list(data.classes),
        positive=None if data.positive is None else data.classes[data.positive],
        models=_figures(names, figures),
        differences=[each for metric in shared for each in compared.differences(metric, names)],
        warnings=[*fields.warnings, *about_classes(data, scores.class_rows)],
    )


def _figures(names: Sequence[str], estimates: Sequence[dict[str, Estimate]]) -> dict[str, ModelFigures]:
    return {name: ModelFigures(metrics=own) for name, own in zip(names, estimates, strict=True)}


ENDPOINT = Endpoint(
    name="comparison",
    summary="Compare models on the same rows",
    request=ComparisonRequest,
    result=ComparisonResult,
    run=compare_models,
    example={
        "task": "classification",
        "y_true": [1, 1, 0, 1, 0, 1, 0, 0, 1, 0, 1, 0],
        "models": {
            "forest": {"y_score": [0.9, 0.8, 0.6, 0.7, 0.3, 0.55, 0.2, 0.4, 0.45, 0.1, 0.85, 0.35]},
            "logistic": {"y_score": [0.7, 0.4, 0.65, 0.8, 0.45, 0.3, 0.35, 0.55, 0.6, 0.2, 0.75, 0.25]},
        },
        "metrics": ["roc_auc", "accuracy", "brier"],
    },
)
