"""Predicted numbers, scored."""

from collections.abc import Iterator, Mapping

from tenfold.evaluation.regression import RegressionResult
from tenfold.reports.predictions import scatter_chart
from tenfold.reports.report import Report, ReportContext
from tenfold.reports.tables import grid, metrics_grid
from tenfold.reports.wording import count, heading, stated
from tenfold.schemas import Estimate


def report(result: RegressionResult, source: ReportContext) -> Report:
    scatter = result.scatter
    return Report(
        "Regression metrics",
        count(result.n, "row"),
        list(_finding({name: each for name, each in result.metrics.items() if each.value is not None}, source)),
        [scatter_chart(scatter.y_true, scatter.y_pred, result.n)] if scatter else [],
        [
            metrics_grid(result.metrics, {}),
            grid(
                "Quantiles of truth − prediction", ["Share of rows below", "Error"], result.residual_quantiles.items()
            ),
        ],
        result.warnings,
    )


def _finding(metrics: Mapping[str, Estimate], source: ReportContext) -> Iterator[str]:
    if "mae" in metrics:
        yield f"Predictions miss by {stated(metrics['mae'], source.interval)} on average."
    elif metrics:
        name = next(iter(metrics))
        yield f"{heading(name)} is {stated(metrics[name], source.interval)}."
    else:
        yield "None of the metrics is defined for these rows."
    if r2 := metrics.get("r2"):
        verdicts = {1: "They beat", -1: "They do worse than", 0: "This data does not show that they beat"}
        bounded = r2.lower is not None or r2.upper is not None
        yield f"R² is {stated(r2)}." + (f" {verdicts[_sign(r2)]} always predicting the mean." if bounded else "")
    if (offset := metrics.get("mean_error")) and _sign(offset):
        yield f"They run {'low' if _sign(offset) > 0 else 'high'}: truth − prediction averages {stated(offset)}."


def _sign(estimate: Estimate) -> int:
    """Zero unless the whole interval is on one side."""
    return int((estimate.lower or 0) > 0) - int((estimate.upper or 0) < 0)
