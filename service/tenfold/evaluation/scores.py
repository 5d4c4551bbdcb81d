"""`/v1/metrics/scores`."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from tenfold.arrays import Floats
from tenfold.errors import InputError, pointer_step
from tenfold.evaluation.comparison import ModelFigures
from tenfold.evaluation.endpoint import Endpoint
from tenfold.evaluation.review import Review, ReviewRequest, Subject, review_sent
from tenfold.evaluation.rows import RowsResult, UnitsRequest, in_range, keep_rows
from tenfold.inference.estimates import Inference
from tenfold.limits import Limits
from tenfold.metrics import METRICS, Metric
from tenfold.metrics.mean_score import MEAN
from tenfold.metrics.sample import Rows
from tenfold.schemas import Difference, Notice
from tenfold.tables import Fields, Matrix, Table
from tenfold.tables.values import ARRAYS
from tenfold.tables.weights import WeightSpec

MOST_RUNS = 100


class ScoresRequest(ReviewRequest, WeightSpec, UnitsRequest):
    models: Annotated[dict[str, Matrix], Field(min_length=1, max_length=100)]
    """Each model's score of every item: an array or a column, or a list of them, one for each independent run."""
    higher_is_better: bool = True
    """False for a loss."""


class ScoresResult(Review, RowsResult):
    higher_is_better: bool
    runs: dict[str, int]
    """How many runs each model had. With one, its figures hold for that run, not for the recipe behind it."""
    models: dict[str, ModelFigures]
    """Each has the one metric `mean`."""
    differences: list[Difference]
    """Every pair, or each against the best where there are more than 10."""
    warnings: list[Notice]


@np.errstate(all="ignore")
def compare_scores(request: ScoresRequest, table: Table | None, limits: Limits) -> ScoresResult:
    fields, names = Fields(table, limits, request), list(request.models)
    sent = [_runs(fields, given, f"/models/{pointer_step(name[:60])}") for name, given in request.models.items()]
    limits.check("max_cells", sum(each.size for each in sent), "scores", "/models")
    kept = keep_rows(request, fields, None)
    scores, unit = in_range([kept.of(each) for each in sent])
    rows, metric = _as_rows(scores, unit)
    metric = replace(metric, name=MEAN.name, direction="higher" if request.higher_is_better else "lower")

    def find(name: str, pointer: str) -> Metric:
        if name != metric.name:
            raise InputError(f"Scores have the one metric 'mean', not {name[:60]!r}.", pointer)
        return metric

    inference = Inference(request.confidence if request.intervals else None, seed=request.seed, unit=unit)
    subject = Subject(names, rows, kept, inference, request.confidence)
    review, models = review_sent(request, fields, subject, [metric], find), subject.models([metric])
    runs = {name: each.shape[1] for name, each in zip(names, scores, strict=True)}
    estimates = zip(names, models.estimates(metric), strict=True)
    return ScoresResult(
        n=kept.n,
        dropped=fields.dropped,
        **dict(review),
        higher_is_better=request.higher_is_better,
        runs=runs,
        models={name: ModelFigures(metrics={metric.name: estimate}) for name, estimate in estimates},
        differences=models.differences(metric, names),
        warnings=fields.warnings,
    )


def _runs(fields: Fields, given: Any, pointer: str) -> Floats:
    """Items by runs."""
    several = len(given) and not isinstance(given, str | dict) and isinstance(given[0], ARRAYS)
    if isinstance(given, list) and given and fields.table and isinstance(given[0], str):
        several = fields.table.find(given[0]) is not None or len(given) != fields.table.rows
    if not several:
        return fields.matrix(given, pointer)
    if len(given) > MOST_RUNS:
        raise InputError(
            f"{pointer} has {len(given):,} runs, and takes up to {MOST_RUNS}. Give one array for each run, not one "
            "for each item.",
            pointer,
        )
    return np.column_stack([fields.numbers(run, f"{pointer}/{place}") for place, run in enumerate(given)])


def _as_rows(scores: list[Floats], unit: float) -> tuple[list[Rows], Metric]:
    """Single runs of 0 and 1 are right and wrong answers, which have Wilson's interval and McNemar's exact test."""
    if unit == 1 and all(each.shape[1] == 1 and ((each == 0) | (each == 1)).all() for each in scores):
        right = np.ones(len(scores[0]), dtype=np.int64)
        return [Rows(right, each[:, 0].astype(np.int64), classes=2) for each in scores], METRICS["accuracy"]
    return [Rows(means := each.mean(axis=1), means, each) for each in scores], MEAN


ENDPOINT = Endpoint(
    name="scores",
    summary="Compare any per-item scores, such as a judge's marks",
    request=ScoresRequest,
    result=ScoresResult,
    run=compare_scores,
    example={"models": {"old": [3, 4, 2, 5, 3, 4, 1, 3, 4, 2], "new": [4, 4, 3, 5, 5, 4, 2, 4, 4, 3]}},
)
