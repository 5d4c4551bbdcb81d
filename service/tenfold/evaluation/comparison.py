"""`/v1/metrics/comparison`."""

from collections.abc import Mapping, Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from tenfold.errors import InputError, pointer_step
from tenfold.evaluation.classes import Classified, ClassRequest, ModelPredictions, choose_metrics, read_classes
from tenfold.evaluation.classification import ModelScores, needing
from tenfold.evaluation.endpoint import Endpoint
from tenfold.evaluation.notices import about_classes
from tenfold.evaluation.regression import NumberRequest, about_fit, read_numbers, regression_metrics
from tenfold.evaluation.rows import MetricsRequest, RowsResult
from tenfold.inference.estimates import Evaluation, Inference, merged
from tenfold.inference.paired import Comparison
from tenfold.inference.sampling import SamplingDesign
from tenfold.limits import Limits
from tenfold.metrics.compiled import side_by_side
from tenfold.metrics.metric import Metric
from tenfold.metrics.ranking import places
from tenfold.metrics.sample import Rows
from tenfold.schemas import Difference, Estimate, Label, Notice, Result, Task, omitted
from tenfold.tables import Fields, Table

_FOR_CLASSES = [name for name in ClassRequest.model_fields if name not in MetricsRequest.model_fields]


class ComparisonRequest(ClassRequest, NumberRequest):
    task: Task | None = None
    """It can be left out where a model has `y_score`."""
    models: Annotated[dict[str, ModelPredictions], Field(min_length=2, max_length=100)]
    """Each model's predictions for the same rows, by its name."""


class ModelFigures(Result):
    metrics: dict[str, Estimate]


class ComparisonResult(RowsResult):
    task: Task
    labels: list[Label] | None = omitted()
    positive: Label | None = omitted()
    models: dict[str, ModelFigures]
    differences: list[Difference]
    """For each metric that all models have: every pair, or each against the best where there are more than 10."""
    warnings: list[Notice]


@np.errstate(all="ignore")
def compare_models(request: ComparisonRequest, table: Table | None, limits: Limits) -> ComparisonResult:
    fields = Fields(table, limits, request)
    models = {f"/models/{pointer_step(name)}": each for name, each in request.models.items()}
    if request.task == "regression":
        return _compare_numbers(request, fields, models)
    if request.task is None and all(model.y_score is None for model in models.values()):
        raise InputError('Set `task` to "classification" or "regression".', "/task")
    return _compare_classes(request, fields, models)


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
    inference, figures = request.inference(rows, unit), {}
    scored = side_by_side(lambda own: Evaluation(own, kept.design, inference).estimates(metrics), rows, len(rows[0]))
    for name, estimates in zip(request.models, scored, strict=True):
        figures[name] = ModelFigures(metrics=estimates)
        fields.warnings.extend(about_fit(estimates, name))
    differences = _differences(request, rows, kept.design, inference, metrics)
    return ComparisonResult(
        n=kept.n,
        dropped=fields.dropped,
        task="regression",
        models=figures,
        differences=[each for metric in metrics for each in differences[metric.name]],
        warnings=fields.warnings,
    )


def _compare_classes(
    request: ComparisonRequest, fields: Fields, models: Mapping[str, ModelPredictions]
) -> ComparisonResult:
    if request.quantile is not None:
        raise InputError("/quantile is for regression. Leave it out, or change `task`.", "/quantile")
    data = read_classes(request, fields, models)
    shared, rows, design = choose_metrics(request, data, data.models), [m.rows for m in data.models], data.kept.design
    if not shared:
        raise InputError("The models share no metric. Give `y_pred` or `threshold`, or `y_score` for all.", "/models")
    inference, figures = request.inference(rows), {}

    def score(model: Classified) -> tuple[ModelScores, dict[str, Estimate]]:
        if needing(shared, "scores"):
            places(model.rows)  # The paired tests will need each row's rank, which then serves the areas too.
        scores = ModelScores(model, design, inference)
        return scores, scores.estimates(choose_metrics(request, data, [model]))

    scored = side_by_side(score, data.models, design.rows)
    for name, (scores, estimates) in zip(request.models, scored, strict=True):
        figures[name] = ModelFigures(metrics=estimates)
        fields.warnings.extend(scores.notices(estimates, name))
    differences = _differences(request, *merged(rows, design), inference, needing(shared, "predictions"))
    differences |= _differences(request, rows, design, inference, needing(shared, "scores", "probabilities"))
    return ComparisonResult(
        n=data.kept.n,
        dropped=fields.dropped,
        task="classification",
        labels=list(data.classes),
        positive=None if data.positive is None else data.classes[data.positive],
        models=figures,
        differences=[each for metric in shared for each in differences[metric.name]],
        warnings=[*fields.warnings, *about_classes(data, scores.class_rows)],
    )


def _differences(
    request: ComparisonRequest,
    rows: Sequence[Rows],
    design: SamplingDesign,
    inference: Inference,
    metrics: Sequence[Metric],
) -> dict[str, list[Difference]]:
    models = dict(zip(request.models, rows, strict=True))
    return Comparison(models, design, inference, request.confidence).differences(metrics)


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
