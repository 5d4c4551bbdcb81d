"""A request's classes, scores and predicted classes, read the same way for one model or several."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from tenfold.arrays import Floats, Ints
from tenfold.errors import InputError, listing
from tenfold.evaluation.class_scores import (
    ScoreType,
    about_hard_scores,
    as_probabilities,
    at_least,
    by_class,
    named_by_class,
)
from tenfold.evaluation.off_list import over_listed_classes, with_off_list_costs
from tenfold.evaluation.rows import Kept, MetricsRequest, keep_rows
from tenfold.evaluation.score_owner import of_positive_class, refuse_unpaired
from tenfold.metrics.metric import Metric
from tenfold.metrics.registry import find_metrics, lacks_positive, metrics_for
from tenfold.metrics.sample import Options, Rows
from tenfold.metrics.score_metrics import likeliest
from tenfold.schemas import Label, Notice, Spec
from tenfold.tables import Fields, Labels, Matrix, Values, canonical, in_order, likeness
from tenfold.tables.labels import translated

GivenLabel = bool | int | float | str
GivenMap = Annotated[dict[str, GivenLabel], Field(max_length=100_000)]
Costs = list[list[Annotated[float, Field(ge=0, le=1e15)]]]
_PARTNERS: dict[str, Label] = {
    "0": 1,
    "1": 0,
    "-1": 1,
    "false": True,
    "true": False,
    "no": "yes",
    "yes": "no",
    "negative": "positive",
    "positive": "negative",
}


class ClassSpec(Spec):
    labels: Annotated[list[GivenLabel], Field(min_length=1, max_length=100_000)] | None = None
    """Every class, in the order of the answer and of a score matrix's columns. Other predictions count as errors."""
    positive: GivenLabel | None = None
    """The class that sensitivity, precision and a one-column score refer to."""
    label_map: GivenMap | None = None
    """The true class that each predicted label stands for, as in `{"LABEL_0": "no", "LABEL_1": "yes"}`."""


class ModelPredictions(Spec):
    y_pred: Values | None = None
    """The predicted class or number of each row."""
    y_score: Matrix | None = None
    """Scores or probabilities, as for `/v1/metrics/classification`."""
    label_map: GivenMap | None = None
    """This model's own, in place of the request's."""
    score_type: ScoreType | None = None
    """This model's own, in place of the request's."""


class ClassRequest(MetricsRequest, ClassSpec):
    score_type: ScoreType | None = None
    """Whose score a one-column `y_score` is: that of `positive`, as is usual, or that of each row's `y_pred`."""
    threshold: float | None = None
    """Without `y_pred`, a row is predicted positive from this score up. It is 0.5 for probabilities."""
    beta: Annotated[float, Field(ge=1e-3, le=1e3)] | None = None
    """Adds `f_beta`, in which recall counts this many times as much as precision. Its default is 2."""
    max_fpr: Annotated[float, Field(ge=1e-6, le=1)] | None = None
    """Adds `partial_auc` up to this false positive rate. Its default is 0.2."""
    top_k: Annotated[int, Field(ge=1, le=100_000)] | None = None
    """Adds `top_k_accuracy` for this many classes. Its default is 2."""
    costs: Costs | None = None
    """Adds `expected_cost`. True classes by predicted classes, in the order of `labels`."""

    def options(self, labels: Labels, size: int) -> Options:
        given = {name: value for name in ("beta", "max_fpr", "top_k") if (value := getattr(self, name)) is not None}
        costs = None if self.costs is None else square(self.costs, labels.listed, "/costs")
        if costs is not None and labels.off_list:
            costs = with_off_list_costs(costs)
        return Options(**given, costs=costs, size=size)


_ADDED_BY = {"f_beta": "beta", "partial_auc": "max_fpr", "top_k_accuracy": "top_k", "expected_cost": "costs"}


def square(matrix: list[list[float]], classes: Sequence[Label], pointer: str) -> Floats:
    if len(matrix) != len(classes) or any(len(row) != len(classes) for row in matrix):
        size = len(classes)
        raise InputError(f"{pointer} must be {size} by {size}, for the classes {listing(classes)}.", pointer)
    return np.array(matrix, dtype=np.float64)


@dataclass(frozen=True)
class Classified:
    """One model's rows, and what they can be scored on."""

    rows: Rows
    offers: frozenset[str]
    """Which of a metric's possible needs it meets."""
    threshold: float | None = None
    pointer: str = ""


@dataclass(frozen=True)
class ClassInput:
    classes: tuple[Label, ...]
    positive: int | None
    models: list[Classified]
    kept: Kept
    off_list: bool = False
    """Whether the last class only collects the answers that are not in `labels`."""


def own_model(request: Any, fields: Fields, scored: bool = True) -> ModelPredictions:
    """The request's `y_pred` and `y_score`, or else the columns of those names. A `threshold` replaces the first."""
    y_pred = False if request.y_pred is None and request.threshold is not None else request.y_pred
    y_score = False if request.y_score is None and not scored else request.y_score
    return ModelPredictions(y_pred=fields.default(y_pred, "y_pred"), y_score=fields.default(y_score, "y_score"))


def read_classes(request: ClassRequest, fields: Fields, models: Mapping[str, ModelPredictions]) -> ClassInput:
    """`models` gives each model's predictions under its pointer; a long table has one, with every model's lines."""
    maps = {pointer: model.label_map or request.label_map for pointer, model in models.items()}
    predicted = {f"{pointer}/y_pred": model.y_pred for pointer, model in models.items() if model.y_pred is not None}
    labels = fields.labels(
        {"/y_true": fields.default(request.y_true, "y_true"), **predicted},
        request.labels,
        {f"{pointer}/y_pred": own for pointer, own in maps.items()},
    )
    given = {pointer: model.y_score for pointer, model in models.items() if model.y_score is not None}
    if given and labels.off_list:
        raise InputError(
            f"The predictions have {listing(labels.off_list, 5)}, which `labels` does not list and `y_score` cannot "
            "score. Translate them with `label_map`, or send `y_pred` and `y_score` in separate requests.",
            "/labels",
        )
    scores = {pointer: fields.matrix(value, f"{pointer}/y_score", infinite=True) for pointer, value in given.items()}
    kept = keep_rows(request, fields, labels.codes[0])
    labels = labels.take(kept.rows)
    for pointer, value in given.items():
        if isinstance(value, dict) and (own := maps[pointer]):
            given[pointer] = dict(zip(translated(list(map(canonical, value)), own), value, strict=True))
        elif scores[pointer].shape[1] > 1:
            given[pointer] = named_by_class(value, labels, f"{pointer}/y_score", fields.warnings)
    keys = [key for value in given.values() if isinstance(value, dict) for key in value]
    labels = completed(labels, keys, request.positive)
    fields.limits.check("max_classes", len(labels.listed), "classes", "/y_score")
    positive = labels.positive(request.positive)
    if request.positive is None and len({canonical(key) for key in keys}) == 1:
        positive = labels.find(keys[0], "/y_score")
    codes = dict(zip(predicted, labels.codes[1:], strict=True))
    blank = Rows(labels.codes[0], labels.codes[0], None, len(labels.classes), positive, request.options(labels, kept.n))
    read = []
    for pointer, model in models.items():
        rows, answers = blank, codes.get(f"{pointer}/y_pred")
        if pointer in scores:
            sent = _SentScores(kept.of(scores[pointer]), given[pointer], model.score_type or request.score_type)
            rows = replace(rows, scores=sent.by_class(labels, positive, answers, f"{pointer}/y_score", fields.warnings))
            if answers is None and sent.score_type is None and sent.values.shape[1] == 1:
                refuse_unpaired(scores[pointer][:, 0], fields, f"{pointer}/y_score")
        for each in kept.by_model(rows if answers is None else replace(rows, predicted=answers)):
            answered = None if answers is None else each.predicted
            read.append(_classified(each, answered, request.threshold, pointer, fields.warnings))
    if request.threshold is not None and all(model.threshold is None for model in read):
        raise InputError("`threshold` turns `y_score` into classes. Send `y_score` without `y_pred`.", "/threshold")
    if request.costs is None and "expected_cost" in (request.metrics or ()):
        message = "Without `costs` every mistake costs 1, so `expected_cost` is the error rate."
        fields.warnings.append(Notice(code="no_costs", message=message))
    return ClassInput(labels.classes, positive, read, kept, bool(labels.off_list))


@dataclass(frozen=True)
class _SentScores:
    values: Floats
    field: Any
    """`y_score` as it was given, which may name the classes."""
    score_type: ScoreType | None

    def by_class(
        self, labels: Labels, positive: int | None, predicted: Ints | None, pointer: str, warnings: list[Notice]
    ) -> Floats | None:
        """None where the scores say too little about each class to be used."""
        one_column = self.values.shape[1] == 1
        if self.score_type == "predicted_class":
            if predicted is None or not one_column:
                raise InputError(f'"predicted_class" needs `y_pred` beside one column in {pointer}.', "/score_type")
            if len(labels.classes) > 2:
                message = f"{pointer} was left out: the predicted class's score does not give those of the others."
                warnings.append(Notice(code="scores_not_used", message=message))
                return None
        scores = by_class(self.values, self.field, labels, positive, pointer)
        warnings.extend(about_hard_scores(scores, labels.classes, pointer))
        if predicted is None or not one_column:
            return scores
        return of_positive_class(scores, predicted == positive, self.score_type, pointer)


def completed(labels: Labels, named: Sequence[GivenLabel], positive: GivenLabel | None) -> Labels:
    """Add the classes that only scores name. A lone class gets its opposite, so that a matrix is never 1 by 1."""
    classes = list(labels.classes)
    known = {likeness(label) for label in classes}
    for label in (
        []
        if labels.declared
        else map(canonical, [*named, *([positive] if positive is not None and len(classes) == 1 else [])])
    ):
        if label not in classes and likeness(label) not in known:
            classes.append(label)
    if len(classes) == 1:
        classes.append(_PARTNERS.get(str(classes[0]).casefold(), f"not {classes[0]}"))
    if len(classes) == len(labels.classes):
        return labels
    ordered = classes if labels.declared else sorted(classes, key=in_order)
    places = np.array([ordered.index(label) for label in labels.classes])
    return Labels(tuple(ordered), [places[codes] for codes in labels.codes], labels.declared)


def _classified(
    rows: Rows, predicted: Ints | None, threshold: float | None, pointer: str, warnings: list[Notice]
) -> Classified:
    if rows.scores is None and predicted is None:
        needed = "Give `y_pred` (predicted classes), `y_score` (scores or probabilities) or both."
        skipped = (notice.message for notice in warnings if notice.code == "columns_skipped")
        raise InputError(" ".join([needed, *skipped]), f"{pointer}/y_pred")
    offers, used = set(), None
    if rows.scores is not None:
        offers = {"scores"}
        if (probabilities := as_probabilities(rows.scores, f"{pointer}/y_score", warnings)) is not None:
            rows, offers = replace(rows, scores=probabilities), {"scores", "probabilities"}
        if predicted is None:
            predicted, used = _decided(rows, threshold, "probabilities" in offers)
        if "probabilities" not in offers:
            message = (
                f"{pointer}/y_score holds no probabilities, so log loss, Brier score and calibration are left out."
            )
            message += " Set `threshold` to get the metrics of predicted classes." * (predicted is None)
            warnings.append(Notice(code="scores_not_probabilities", message=message))
    if predicted is None:
        return Classified(rows, frozenset(offers), None, pointer)
    return Classified(replace(rows, predicted=predicted), frozenset({"predictions", *offers}), used, pointer)


def _decided(rows: Rows, threshold: float | None, probabilities: bool) -> tuple[Any, float | None]:
    assert rows.scores is not None
    two_sided = rows.classes == 2 and rows.positive is not None
    if threshold is not None and not two_sided:
        raise InputError("`threshold` needs two classes, one of them named as `positive`.", "/threshold")
    if threshold is None and probabilities and two_sided:
        threshold = 0.5
    if threshold is None:
        return None if rows.scores.shape[1] == 1 else likeliest(rows.scores), None
    met = at_least(rows.score(rows.focus), threshold)
    return met if rows.focus else 1 - met, threshold


_REMEDIES = {
    "predictions": "predicted classes. Send `y_pred`, or set `threshold`",
    "scores": "scores. Send `y_score`",
    "probabilities": "probabilities. Send a `y_score` from 0 to 1 whose columns, if several, sum to 1",
}


def choose_metrics(request: ClassRequest, data: ClassInput, models: Sequence[Classified]) -> list[Metric]:
    """The metrics asked for, or else the usual ones that all of `models` allow."""
    chosen = _chosen_metrics(request, data, models)
    if data.off_list:
        return [over_listed_classes(metric, len(data.classes) - 1, data.positive) for metric in chosen]
    return chosen


def _chosen_metrics(request: ClassRequest, data: ClassInput, models: Sequence[Classified]) -> list[Metric]:
    classes = len(data.classes)
    added = [name for name, field in _ADDED_BY.items() if getattr(request, field) is not None]
    asked = find_metrics(request.metrics or added, data.classes, data.positive, ordered=request.labels is not None)
    for metric in asked:
        if metric.ordinal and data.off_list:
            raise InputError(
                f"{metric.name!r} needs the place of every prediction among `labels`, and some are not listed there. "
                "Translate them with `label_map`, or leave their rows out.",
                "/metrics",
            )
        for model in models:
            if metric.needs not in model.offers:
                where = f" in {model.pointer}" if model.pointer else ""
                raise InputError(f"{metric.name!r} needs {_REMEDIES[metric.needs]}{where}.", "/metrics")
    if request.metrics:
        return asked
    offers = frozenset.intersection(*(model.offers for model in models))
    return [
        metric
        for metric in metrics_for("classification")
        if (metric.default or metric in asked or (classes > 2 and metric.name == "roc_auc_ovo"))
        and metric.needs in offers
        and (metric.monotone or len(data.models) == 1)  # A paired test could not say which model is better.
        and not lacks_positive(metric, classes, data.positive)
    ]
