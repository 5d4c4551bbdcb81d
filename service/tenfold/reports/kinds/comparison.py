"""Several models' predictions for the same rows."""

from collections.abc import Mapping, Sequence

from tenfold.evaluation.comparison import ComparisonResult
from tenfold.evaluation.models import ranks_rows
from tenfold.metrics import METRICS
from tenfold.reports.comparing import best_first, comparison_charts, leading_metric, no_better_than_baseline, verdict
from tenfold.reports.report import Report, ReportContext, ReportTable
from tenfold.reports.tables import differences_grids, figures_table, grid
from tenfold.reports.wording import count, heading, in_units, quoted, short
from tenfold.schemas import Estimate


def report(result: ComparisonResult, source: ReportContext) -> Report:
    shared = [each.metric for each in result.differences if each.value is not None]
    shared = shared or [name for model in result.models.values() for name in model.metrics]
    metric = leading_metric(shared, source, "roc_auc" if _only_ranks_tell(result, shared, source) else shared[0])
    scores = {name: model.metrics.get(metric, Estimate(value=None)) for name, model in result.models.items()}
    rows = [(name, result.models[name].metrics) for name, _ in best_first(scores, metric)]
    finding, _ = verdict(scores, result.differences, metric, source, result.warnings)
    finding[1] = f"{finding[1]} {in_units(metric, rows[0][1])}".strip()
    facts = [count(len(result.models), "model"), count(result.n, "row")]
    facts += [] if result.positive is None else [f"{quoted(result.positive)} is positive"]
    return Report(
        "Model comparison",
        " · ".join(facts),
        [*finding, _by_brier(result, metric, source)],
        comparison_charts(scores, result.differences, metric, source),
        [
            _metrics_grid(rows, metric),
            *differences_grids(result.differences, metric, rows[0][0]),
        ],
        result.warnings,
        rows[0][0],
    )


def _only_ranks_tell(result: ComparisonResult, shared: Sequence[str], source: ReportContext) -> bool:
    """With a rare class, models that rank well may all have the accuracy of a constant."""
    weak = no_better_than_baseline(result.warnings, "accuracy").get("accuracy", ())
    tied = source.request.get("metrics") is None and "roc_auc" in shared and set(weak) == set(result.models)
    return tied and any(ranks_rows(model.metrics) for model in result.models.values())


def _by_brier(result: ComparisonResult, leading: str, source: ReportContext) -> str:
    """Models that tie on their classes often differ in their probabilities."""
    scores = {name: model.metrics["brier"] for name, model in result.models.items() if "brier" in model.metrics}
    if len(scores) < len(result.models) or leading not in METRICS or METRICS[leading].needs == "probabilities":
        return ""
    return f"As for the probabilities: {verdict(scores, result.differences, 'brier', source, result.warnings)[0][0]}"


def _metrics_grid(models: Sequence[tuple[str, Mapping[str, Estimate]]], first: str) -> ReportTable:
    """The models run down the page, unless there are far more metrics."""
    metrics = dict.fromkeys([first, *(metric for _, own in models for metric in own)])
    if len(metrics) <= 3 * len(models):
        return figures_table("Metrics", "Model", models, first=first)
    rows = ([heading(metric), *(own.get(metric) for _, own in models)] for metric in metrics)
    return grid("Metrics", ["Metric", *(short(name) for name, _ in models)], rows)
