"""A request's classes, scores and predicted classes, read the same way for one model or several."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from tenfold.arrays import Floats, Ints
from tenfold.errors import InputError, listing
from tenfold.evaluation.rows import Kept, MetricsRequest, keep_rows
from tenfold.metrics.metric import Metric
from tenfold.metrics.registry import find_metrics, lacks_positive, metrics_for
from tenfold.metrics.sample import Options, Rows
from tenfold.metrics.score_metrics import likeliest
from tenfold.schemas import Label, Notice, Spec
from tenfold.tables import Fields, Labels, canonical, in_order, likeness

GivenLabel = bool | int | float | str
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
_ROUNDED = 0.005
"""How far a probability that was rounded to two decimals can be off."""


class ClassSpec(Spec):
    labels: Annotated[list[GivenLabel], Field(min_length=1, max_length=100_000)] | None = None
    """Every class, in the order of the answer and of the columns of a score matrix."""
    positive: GivenLabel | None = None
    """The class that sensitivity, precision and a one-column score refer to."""


class ClassRequest(MetricsRequest, ClassSpec):
    threshold: float | None = None
    """Without `y_pred`, a row is predicted positive from this score up. It is 0.5 for probabilities."""
    beta: Annotated[float, Field(ge=1e-3, le=1e3)] | None = None
    """Adds `f_beta`, in which recall counts this many times as much as precision. Its default is 2."""
    max_fpr: Annotated[float, Field(ge=1e-6, le=1)] | None = None
    """Adds `partial_auc` up to this false positive rate. Its default is 0.2."""
    top_k: Annotated[int, Field(ge=1, le=100_000)] | None = None
    """Adds `top_k_accuracy` for this many classes. Its default is 2."""
    costs: list[list[Annotated[float, Field(ge=0, le=1e15)]]] | None = None
    """Adds `expected_cost`. True classes by predicted classes, in the order of `labels`."""

    def options(self, classes: Sequence[Label], size: int) -> Options:
        given = {name: value for name in ("beta", "max_fpr", "top_k") if (value := getattr(self, name)) is not None}
        return Options(**given, costs=None if self.costs is None else square(self.costs, classes, "/costs"), size=size)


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


def read_classes(request: ClassRequest, fields: Fields, models: Mapping[str, tuple[Any, Any]]) -> ClassInput:
    """`models` gives the `y_pred` and `y_score` under each pointer."""
    predicted = {f"{pointer}/y_pred": y_pred for pointer, (y_pred, _) in models.items() if y_pred is not None}
    labels = fields.labels({"/y_true": fields.default(request.y_true, "y_true"), **predicted}, request.labels)
    given = {pointer: y_score for pointer, (_, y_score) in models.items() if y_score is not None}
    scores = {pointer: fields.matrix(value, f"{pointer}/y_score", infinite=True) for pointer, value in given.items()}
    kept = keep_rows(request, fields)
    keys = [key for value in given.values() if isinstance(value, dict) for key in value]
    labels = completed(labels.take(kept.rows), keys, request.positive)
    fields.limits.check("max_classes", len(labels.classes), "classes", "/y_score")
    positive = labels.positive(request.positive)
    if request.positive is None and len({canonical(key) for key in keys}) == 1:
        positive = labels.find(keys[0], "/y_score")
    options = request.options(labels.classes, kept.n)
    codes = dict(zip(predicted, labels.codes[1:], strict=True))
    read = []
    for pointer in models:
        columns = None
        if pointer in scores:
            columns = by_class(kept.of(scores[pointer]), given[pointer], labels, positive, f"{pointer}/y_score")
        rows = Rows(labels.codes[0], labels.codes[0], columns, len(labels.classes), positive, options)
        read.append(_classified(rows, codes.get(f"{pointer}/y_pred"), request.threshold, pointer, fields.warnings))
    if request.threshold is not None and all(model.threshold is None for model in read):
        raise InputError("`threshold` turns `y_score` into classes. Send `y_score` without `y_pred`.", "/threshold")
    return ClassInput(labels.classes, positive, read, kept)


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


def by_class(scores: Floats, given: Any, labels: Labels, positive: int | None, pointer: str) -> Floats:
    """Columns in the order of the classes, or the positive class's alone."""
    classes, columns = labels.classes, scores.shape[1]
    named = [labels.find(key, pointer) for key in given] if isinstance(given, dict) else None
    if columns == 1 and len(classes) == 2:
        if positive is None:
            raise InputError(f"{pointer} is one column: set `positive` to one of {listing(classes)}.", "/positive")
        if named not in (None, [positive]):
            raise InputError(f"{pointer} has no column for the positive class {listing([classes[positive]])}.", pointer)
        return scores
    if columns != len(classes) or (named and len(set(named)) < columns):
        raise InputError(
            f"{pointer} has scores for {len(set(named or range(columns)))} of the {len(classes)} classes "
            f"{listing(classes)}. Give one column for each class, and list every class in `labels`.",
            pointer,
        )
    if named is None and not labels.declared:
        raise InputError(f"{pointer} has {columns} columns: give `labels` to say which class each is for.", "/labels")
    return scores if named is None or named == sorted(named) else scores[:, np.argsort(named)]


def are_probabilities(scores: Floats, pointer: str, warnings: list[Notice]) -> bool:
    """Rows may miss a sum of 1 by rounding. They are never rescaled."""
    if not (scores.min() >= 0 and scores.max() <= 1):
        return False
    off = 0.0 if scores.shape[-1] == 1 else float(np.abs(np.einsum("...k->...", scores) - 1).max())
    if off > min(_ROUNDED * scores.shape[-1], 0.1) + 1e-9:
        return False
    if off > 1e-4:
        message = f"The probabilities in {pointer} miss a sum of 1 by up to {off:.2g}. They were not rescaled."
        warnings.append(Notice(code="probabilities_rounded", message=message))
    return True


def _classified(
    rows: Rows, predicted: Ints | None, threshold: float | None, pointer: str, warnings: list[Notice]
) -> Classified:
    if rows.scores is None and predicted is None:
        raise InputError(
            "Give `y_pred` (predicted classes), `y_score` (scores or probabilities) or both.", f"{pointer}/y_pred"
        )
    offers, used = set(), None
    if rows.scores is not None:
        offers = {"scores", *["probabilities"] * are_probabilities(rows.scores, f"{pointer}/y_score", warnings)}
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
    scores = rows.score(rows.focus)
    return (scores >= threshold if rows.focus else scores < threshold).view(np.int8), threshold


_REMEDIES = {
    "predictions": "predicted classes. Send `y_pred`, or set `threshold`",
    "scores": "scores. Send `y_score`",
    "probabilities": "probabilities. Send a `y_score` from 0 to 1 whose columns, if several, sum to 1",
}


def choose_metrics(request: ClassRequest, data: ClassInput, models: Sequence[Classified]) -> list[Metric]:
    """The metrics asked for, or else the usual ones that all of `models` allow."""
    classes = len(data.classes)
    added = [name for name, field in _ADDED_BY.items() if getattr(request, field) is not None]
    asked = find_metrics(request.metrics or added, data.classes, data.positive)
    for metric in asked:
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
        and not lacks_positive(metric, classes, data.positive)
    ]
