"""`/v1/metrics/classification`."""

from collections.abc import Sequence
from dataclasses import replace
from operator import call
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, field_validator

from tenfold.arrays import Floats
from tenfold.errors import InputError
from tenfold.evaluation.classes import (
    Classified,
    ClassInput,
    ClassRequest,
    choose_metrics,
    own_model,
    read_classes,
    square,
)
from tenfold.evaluation.endpoint import Endpoint
from tenfold.evaluation.models import about_own_baseline, by_model, over_splits, sent_models
from tenfold.evaluation.notices import about_classes, about_model
from tenfold.evaluation.review import Review, ReviewRequest, review_classes
from tenfold.evaluation.rows import QUICK_ROWS, Kept, RowsResult
from tenfold.inference.calibration import Calibration
from tenfold.inference.curves import Curves, model_curves
from tenfold.inference.estimates import Evaluation, Inference, merged
from tenfold.inference.models import constant_value
from tenfold.inference.sampling import SamplingDesign
from tenfold.inference.thresholds import Aim, BestThreshold, ThresholdRule, best_threshold
from tenfold.limits import Limits
from tenfold.metrics.compiled import side_by_side
from tenfold.metrics.counts import confusion_matrix
from tenfold.metrics.metric import METRICS, Metric, Needs
from tenfold.metrics.ranking import places
from tenfold.metrics.ranking_metrics import RankMetric, class_weights
from tenfold.metrics.sample import Rows, bincount, kept
from tenfold.schemas import Estimate, Label, Notice, Result, omitted
from tenfold.tables import Fields, Labels, Matrix, Table, Values, canonical
from tenfold.tables.weights import MOST_ROWS

_POINTS, _POINTS_IN_ALL, _FEWEST_POINTS = 500, 5_000, 50
_MOST_POINTS = 5_000_000
_QUICK_CLASSES = 5
_BY_CLASS = [METRICS[name] for name in ("precision", "recall", "specificity", "f1")]
_OF_BASELINE = ("accuracy", "error_rate", "balanced_accuracy", "expected_cost", "log_loss", "brier")


class ClassificationRequest(ReviewRequest, ClassRequest):
    y_pred: Literal[False] | Values | None = None
    """The predicted class of each row. False, here or in `y_score`, leaves a column of that name unused."""
    y_score: Literal[False] | Matrix | None = None
    """One column in which higher means `positive`, a matrix in the order of `labels`, or a column for each class."""
    confusion_matrix: list[list[Annotated[float, Field(ge=0, le=MOST_ROWS)]]] | None = None
    """Counts in place of rows: true classes by predicted classes, in the order of `labels`."""
    curves: bool = True
    """False leaves the curves out."""
    curve_points: Annotated[int, Field(ge=10, le=_MOST_POINTS)] | Literal["all"] | None = None
    """The most points in a curve: 500 by default, and fewer where there are more than 10 classes."""
    thresholds: list[ThresholdRule] = Field(default=[], max_length=20)
    """Rules for choosing a threshold on `y_score`, or just their aims. True is short for `["youden", "f1"]`."""

    @field_validator("thresholds", mode="before", json_schema_input_type=bool | list[Aim | ThresholdRule])
    @classmethod
    def _as_rules(cls, given: Any) -> Any:
        if isinstance(given, bool):
            given = ["youden", "f1"] if given else []
        return [{"by": rule} if isinstance(rule, str) else rule for rule in given] if isinstance(given, list) else given


class ClassFigures(Result):
    """One class against the rest."""

    label: Label
    support: int | float
    """Its rows, or their weight."""
    metrics: dict[str, Estimate]
    curves: Curves | None = omitted()
    """Where there are more than two classes."""


class MajorityBaseline(Result):
    """A model that always predicts the commonest class, and gives the classes' shares as its probabilities."""

    label: Label
    metrics: dict[str, float]
    """`expected_cost` is that of always predicting the cheapest class."""


class ClassificationResult(Review, RowsResult):
    labels: list[Label]
    positive: Label | None
    threshold: float | None = omitted()
    """The score from which rows were predicted positive, where scores decided it."""
    confusion_matrix: list[list[int]] | list[list[float]] | None
    """Rows are the truth, in the order of `labels`."""
    metrics: dict[str, Estimate]
    per_class: list[ClassFigures]
    baseline: MajorityBaseline
    curves: Curves | None = omitted()
    """With more than two classes: the calibration of the likeliest class. The rest is in `per_class`."""
    thresholds: list[BestThreshold] | None = omitted()
    warnings: list[Notice]


class ModelScores:
    """One model's metrics. Those of predicted classes need only the cells of the confusion matrix, not the rows."""

    def __init__(self, model: Classified, lines: Kept, inference: Inference) -> None:
        """Of a row that was predicted in several repeats, this sees the first prediction."""
        self.model = model = replace(model, rows=lines.once(model.rows))
        design = lines.design
        self.of_rows = Evaluation(model.rows, design, inference)
        (rows,), design = merged([model.rows], design)
        self.of_cells = self.of_rows if rows is model.rows else Evaluation(rows, design, inference)

    def estimates(self, metrics: Sequence[Metric]) -> dict[str, Estimate]:
        rows, design, inference = self.model.rows, self.of_rows.design, self.of_rows.inference
        losses = [metric for metric in needing(metrics, "probabilities") if metric.loss]

        def of_losses() -> dict[str, Estimate]:
            found = self.of_cells.estimates(needing(metrics, "predictions"))
            # A copy of the rows takes their losses with it when it goes, which leaves the memory to the ranking.
            return found | Evaluation(replace(rows), design, inference).estimates(losses)

        def of_calibration() -> dict[str, Estimate]:
            if self.calibration:
                self.calibration.p_value  # noqa: B018  The warning will need it.
            return self.of_rows.estimates([each for each in needing(metrics, "probabilities") if each not in losses])

        def of_ranks() -> dict[str, Estimate]:
            areas = [metric for metric in metrics if isinstance(metric, RankMetric)]
            by_row = inference.confidence or not all(area.against_the_rest for area in areas)
            if areas and by_row and (rows.classes > 2 or not design.plain):
                places(rows)  # Each row's rank will be needed, and then serves the areas too.
            return self.of_rows.estimates(needing(metrics, "scores"))

        if rows.classes > 2 or inference.rounds:  # Then the ranking uses both threads itself.
            parts = [*side_by_side(call, [of_losses, of_calibration], 0 if inference.rounds else len(rows)), of_ranks()]
        else:
            parts = side_by_side(call, [of_ranks, of_losses, of_calibration], len(rows))
        found = {name: estimate for part in parts for name, estimate in part.items()}
        return {metric.name: found[metric.name] for metric in metrics}

    @property
    def class_weights(self) -> Floats:
        return class_weights(self.of_cells.sample)

    @property
    def class_rows(self) -> Floats:
        design, rows = self.of_cells.design, self.of_cells.sample.rows
        return self.class_weights if design.frequency else bincount(rows.truth, None, rows.classes)

    def notices(self, estimates: dict[str, Estimate], name: str = "") -> list[Notice]:
        found = about_model(self.model.rows, estimates, name)
        return [*found, *(self.calibration.notices(name) if self.calibration else ())]

    @kept
    def calibration(self) -> Calibration | None:
        rows = self.model.rows
        if "probabilities" not in self.model.offers or (rows.classes == 2 and rows.positive is None):
            return None
        return Calibration(self.of_rows.sample, self.of_rows.design)


def needing(metrics: Sequence[Metric], *needs: Needs) -> list[Metric]:
    return [metric for metric in metrics if metric.needs in needs]


@np.errstate(all="ignore")
def score_classification(request: ClassificationRequest, table: Table | None, limits: Limits) -> ClassificationResult:
    request = request.for_table(table)
    fields = Fields(table, limits, request)
    if request.confusion_matrix is None:
        data = read_classes(request, fields, {"": own_model(request, fields)})
    else:
        data = _read_matrix(request, limits)
    (model,) = data.models
    metrics, inference = choose_metrics(request, data, data.models), request.inference([model.rows])
    review = review_classes(request, fields, data, [""], metrics, inference)
    scores = ModelScores(model, data.kept, inference)
    if data.kept.splits is None:
        estimates = scores.estimates(metrics)
        no_better = about_own_baseline(scores.of_cells, estimates, request.confidence)
    else:
        estimates, no_better = over_splits(model.rows, data.kept, metrics, inference, request.confidence)
    result = ClassificationResult(
        n=data.kept.n,
        dropped=fields.dropped,
        **dict(review),
        labels=list(data.classes),
        positive=None if data.positive is None else data.classes[data.positive],
        threshold=model.threshold,
        confusion_matrix=None,
        metrics=estimates,
        per_class=_per_class(data, scores, metrics, limits),
        baseline=_baseline(data, scores, estimates),
        warnings=[
            *fields.warnings,
            *about_classes(data, scores.class_rows),
            *scores.notices(estimates),
            *no_better,
        ],
    )
    if "predictions" in model.offers:
        result.confusion_matrix = _as_given(confusion_matrix(scores.of_cells.sample), data.kept)
    if request.curves and "scores" in model.offers:
        _add_curves(result, request, scores)
    if request.thresholds:
        _add_thresholds(result, request, scores)
    return result


def _read_matrix(request: ClassificationRequest, limits: Limits) -> ClassInput:
    assert request.confusion_matrix is not None
    for name in (
        "y_true",
        "y_pred",
        "y_score",
        "weights",
        "groups",
        "time",
        "folds",
        "row_id",
        "threshold",
        "label_map",
        "score_type",
        "by",
    ):
        if getattr(request, name) is not None:
            raise InputError(f"`confusion_matrix` stands in for the rows. Leave it out, or `{name}`.", f"/{name}")
    classes = tuple(map(canonical, request.labels or ()))
    if len(set(classes)) < max(2, len(classes)):
        raise InputError("`confusion_matrix` needs `labels`: two or more classes, each named once.", "/labels")
    limits.check("max_classes", len(classes), "classes", "/labels")
    matrix = square(request.confusion_matrix, classes, "/confusion_matrix")
    if (matrix % 1).any() or not 0 < matrix.sum() <= MOST_ROWS:
        raise InputError(
            "/confusion_matrix must hold whole counts of rows, not shares, with a sum from 1 to 1e15.",
            "/confusion_matrix",
        )
    truth, predicted = map(np.ascontiguousarray, matrix.nonzero())
    kept = Kept(None, SamplingDesign(len(truth), matrix[truth, predicted], frequency=True))
    labels = Labels(classes, [])
    positive = labels.positive(request.positive)
    rows = Rows(truth, predicted, None, len(classes), positive, request.options(labels, kept.n))
    return ClassInput(classes, positive, [Classified(rows, frozenset({"predictions"}))], kept)


def _as_given(weights: Floats, kept: Kept) -> Any:
    """Sums of weights on the caller's scale: whole numbers where they count rows."""
    if kept.design.frequency or (kept.design.weights is None and kept.scale == 1):
        return weights.astype(np.int64).tolist()
    return (weights * kept.scale).tolist()


def _per_class(data: ClassInput, scores: ModelScores, metrics: Sequence[Metric], limits: Limits) -> list[ClassFigures]:
    figures: list[dict[str, Estimate]] = [{} for _ in data.classes]
    rates = _BY_CLASS + [metric for metric in metrics if metric.name == "f_beta"]
    rates = rates if "predictions" in scores.model.offers else []
    areas = [each for each in metrics if isinstance(each, RankMetric) and each.against_the_rest and len(figures) > 2]
    if data.kept.splits is not None and (rates or areas):
        limits.check("max_cells", len(figures) * len(data.models[0].rows), "predictions times classes", "/folds")
        figures = [_resampled_class(data, label, [*rates, *areas], scores) for label in range(len(figures))]
    else:
        for evaluation, own in ((scores.of_cells, rates), (scores.of_rows, areas)):
            figures = [a | b for a, b in zip(figures, evaluation.by_class(own), strict=True)] if own else figures
    supports = _as_given(scores.class_weights, data.kept)
    return [
        ClassFigures(label=label, support=support, metrics=own)
        for label, support, own in zip(data.classes, supports, figures, strict=True)
    ][: len(data.classes) - data.off_list]


def _resampled_class(
    data: ClassInput, label: int, metrics: Sequence[Metric], scores: ModelScores
) -> dict[str, Estimate]:
    rows, inference = data.models[0].rows, scores.of_rows.inference
    truth, predicted = ((each == label).astype(np.int64) for each in (rows.truth, rows.predicted))
    own = None if rows.scores is None or rows.classes == 2 else rows.scores[:, [label]]
    two = Rows(truth, predicted, own, 2, 1, rows.options)
    return by_model(sent_models([two], data.kept, metrics, inference, inference.confidence or 0.0), metrics)[0]


def _baseline(data: ClassInput, scores: ModelScores, estimates: dict[str, Estimate]) -> MajorityBaseline:
    values = {name: constant_value(scores.of_cells.sample, METRICS[name]) for name in _OF_BASELINE if name in estimates}
    return MajorityBaseline(label=data.classes[int(scores.class_weights.argmax())], metrics=values)


def _add_curves(result: ClassificationResult, request: ClassificationRequest, scores: ModelScores) -> None:
    evaluation, rows = scores.of_rows, scores.model.rows
    drawn = 1 if rows.classes == 2 else rows.classes
    points = request.curve_points or min(_POINTS, max(_FEWEST_POINTS, _POINTS_IN_ALL // drawn))
    if drawn * (len(rows) if points == "all" else min(points, len(rows))) > _MOST_POINTS:
        raise InputError(
            f"The curves would have too many points. Set `curve_points` to {_MOST_POINTS // drawn:,} or less.",
            "/curve_points",
        )
    intervals, most = evaluation.ranks if request.intervals else None, None if points == "all" else points
    whole, classes = model_curves(
        evaluation.sample, most, scores.calibration, evaluation.inference.confidence, intervals
    )
    result.curves = Curves(roc=whole.roc) if whole and rows.classes == 2 and rows.positive is None else whole
    for figures, own in zip(result.per_class, classes, strict=False):
        figures.curves = own


def _add_thresholds(result: ClassificationResult, request: ClassificationRequest, scores: ModelScores) -> None:
    rows = scores.model.rows
    if rows.scores is None or rows.classes != 2 or rows.positive is None:
        raise InputError("`thresholds` needs `y_score` and two classes, one of them `positive`.", "/thresholds")
    result.thresholds = [best_threshold(rule, scores.of_rows) for rule in request.thresholds]
    message = "Figures at a threshold chosen on the same rows are optimistic. Quote `corrected`, not `apparent`."
    result.warnings.append(Notice(code="threshold_optimism", message=message))


def _quick(request: ClassificationRequest) -> bool:
    if request.bootstrap_rounds or request.thresholds or len(request.labels or ()) > _QUICK_CLASSES:
        return False
    if isinstance(request.y_score, dict) and len(request.y_score) > _QUICK_CLASSES:
        return False
    columns = [values for values in (request.y_true, request.y_pred) if values is not None and values is not False]
    try:
        return all(len(values) <= QUICK_ROWS and len(set(values)) <= _QUICK_CLASSES for values in columns)
    except TypeError:  # Nested arrays cannot be hashed.
        return False


ENDPOINT = Endpoint(
    name="classification",
    summary="Score predicted classes or probabilities",
    request=ClassificationRequest,
    result=ClassificationResult,
    run=score_classification,
    quick=_quick,
    example={
        "y_true": [1, 1, 0, 1, 1, 1, 0, 0, 1, 0, 1, 0, 1, 0, 0, 0, 1, 0, 1, 0],
        "y_score": [n / 100 for n in (90, 80, 70, 60, 56, 55, 54, 53, 52, 51, 40, 39, 38, 37, 36, 35, 34, 33, 30, 10)],
        "thresholds": [{"by": "youden"}],
    },
)
