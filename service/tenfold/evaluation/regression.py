"""`/v1/metrics/regression`."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from operator import call
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from tenfold.arrays import Floats, generator
from tenfold.evaluation.endpoint import Endpoint
from tenfold.evaluation.models import about_own_baseline, over_splits
from tenfold.evaluation.review import Review, ReviewRequest, Subject, review_numbers
from tenfold.evaluation.rows import QUICK_ROWS, Kept, MetricsRequest, RowsResult, in_range, keep_rows
from tenfold.inference.estimates import Evaluation
from tenfold.inference.intervals.general import quantile_bounds
from tenfold.inference.intervals.scales import NO_BOUNDS
from tenfold.limits import Limits
from tenfold.metrics.compiled import side_by_side
from tenfold.metrics.error_metrics import residual_quantiles, residuals
from tenfold.metrics.metric import METRICS, Metric
from tenfold.metrics.registry import find_metrics, metrics_for
from tenfold.metrics.sample import Options, Rows, Sample
from tenfold.schemas import Estimate, Notice, Result, omitted
from tenfold.tables import Fields, Table, Values

_SHARES = (0.05, 0.25, 0.5, 0.75, 0.95)
_POINTS = 500


class NumberRequest(MetricsRequest):
    quantile: Annotated[float, Field(gt=0, lt=1)] | None = None
    """Adds `pinball`, for predictions of this quantile. Its default is 0.5."""


class RegressionRequest(ReviewRequest, NumberRequest):
    y_pred: Values | None = None
    """The predicted number of each row."""
    curves: bool = True
    """False leaves `scatter` out."""


class Scatter(Result):
    """The rows, or a random 500 of them, for a plot."""

    y_true: list[float]
    y_pred: list[float]


class RegressionResult(Review, RowsResult):
    metrics: dict[str, Estimate]
    residual_quantiles: dict[str, Estimate]
    """Quantiles of truth − prediction, by the share of rows below them. A bound beyond the data is null."""
    scatter: Scatter | None = omitted()
    warnings: list[Notice]


def read_numbers(request: NumberRequest, fields: Fields, models: Mapping[str, Any]) -> tuple[list[Rows], Kept, float]:
    """The rows of the `y_pred` under each pointer, and the unit that they were divided by."""
    given = {"/y_true": fields.default(request.y_true, "y_true"), **models}
    columns = [fields.numbers(value, pointer) for pointer, value in given.items()]
    kept = keep_rows(request, fields, columns[0])
    (truth, *predictions), unit = in_range([kept.of(column) for column in columns])
    options = Options() if request.quantile is None else Options(quantile=request.quantile)
    rows = [own for predicted in predictions for own in kept.by_model(Rows(truth, predicted, options=options))]
    return rows, kept, unit


def regression_metrics(request: NumberRequest) -> list[Metric]:
    if request.metrics:
        return find_metrics(request.metrics, None, None)
    return [
        metric
        for metric in metrics_for("regression")
        if metric.default or (request.quantile and metric.name == "pinball")
    ]


@np.errstate(all="ignore")
def score_regression(request: RegressionRequest, table: Table | None, limits: Limits) -> RegressionResult:
    request = request.for_table(table)
    metrics, fields = regression_metrics(request), Fields(table, limits, request)
    (rows,), kept, unit = read_numbers(request, fields, {"/y_pred": fields.default(request.y_pred, "y_pred")})
    evaluation = Evaluation(kept.once(rows), kept.design, request.inference([rows], unit))
    review = review_numbers(
        request, fields, Subject([""], [rows], kept, evaluation.inference, request.confidence), metrics
    )
    if kept.splits is None:
        estimates, no_better = _on_one_split(evaluation, metrics, request.confidence)
    else:
        estimates, no_better = over_splits(rows, kept, metrics, evaluation.inference, request.confidence)
    return RegressionResult(
        n=kept.n,
        dropped=fields.dropped,
        **dict(review),
        metrics=estimates,
        residual_quantiles=_quantile_estimates(evaluation),
        scatter=_scatter(evaluation.sample.rows, unit, request.seed) if request.curves else None,
        warnings=[*fields.warnings, *no_better],
    )


def _on_one_split(
    evaluation: Evaluation, metrics: Sequence[Metric], confidence: float
) -> tuple[dict[str, Estimate], list[Notice]]:
    """Kendall's tau takes as long as all the rest, so it runs beside them, once the ranks that it shares are made."""

    def judged(metrics: Sequence[Metric]) -> tuple[dict[str, Estimate], list[Notice]]:
        estimates = evaluation.estimates(metrics)
        return estimates, about_own_baseline(evaluation, estimates, confidence)

    kendall = METRICS["kendall"]
    if kendall not in metrics or evaluation.inference.rounds:
        return judged(metrics)
    METRICS["spearman"].value(evaluation.sample)
    jobs: list[Callable[[], Any]] = [
        partial(evaluation.estimates, [kendall]),
        partial(judged, [metric for metric in metrics if metric is not kendall]),
        partial(residual_quantiles, evaluation.sample),
    ]
    own, (rest, notices), _ = side_by_side(call, jobs, evaluation.design.rows)
    return {metric.name: (own | rest)[metric.name] for metric in metrics}, notices


def _quantile(share: float, sample: Sample) -> Floats:
    return residual_quantiles(sample).at(share)


def _quantile_estimates(evaluation: Evaluation) -> dict[str, Estimate]:
    sample, estimates = evaluation.sample, {}
    for share, drawn in zip(_SHARES, evaluation.draws([partial(_quantile, share) for share in _SHARES]), strict=True):
        value, bounds = float(_quantile(share, sample)), NO_BOUNDS
        if evaluation.confidence:
            bounds = evaluation.resampled(value, drawn) or quantile_bounds(
                share, residuals(sample.rows), residual_quantiles(sample), evaluation.design, evaluation.confidence
            )
        estimates[str(share)] = evaluation.inference.estimate(value, bounds, METRICS["mae"].undefined, power=1)
    return estimates


def _scatter(rows: Rows, unit: float, seed: int) -> Scatter:
    if len(rows) > _POINTS:
        rows = rows.take(generator(seed, "scatter").choice(len(rows), _POINTS, replace=False))
    return Scatter(y_true=(rows.truth * unit).tolist(), y_pred=(rows.predicted * unit).tolist())


ENDPOINT = Endpoint(
    name="regression",
    summary="Score predicted numbers",
    request=RegressionRequest,
    result=RegressionResult,
    run=score_regression,
    quick=lambda request: (
        not request.bootstrap_rounds and request.y_true is not None and len(request.y_true) <= QUICK_ROWS
    ),
    example={
        "y_true": [59.4, 33.2, 11.8, 77.1, 40.6, 81.3, 83.0, 5.5, 76.7, 29.2, 20.4, 95.1],
        "y_pred": [63.1, 30.7, 13.3, 78.4, 32.9, 85.0, 76.4, 1.7, 80.9, 33.3, 22.4, 88.9],
    },
)
