"""Several models' predictions for the same rows."""

from tenfold.evaluation.comparison import ComparisonResult
from tenfold.reports.comparing import best_first, comparison_charts, verdict
from tenfold.reports.report import Report, ReportContext
from tenfold.reports.tables import differences_grid, figures_table
from tenfold.reports.wording import count
from tenfold.schemas import Estimate


def report(result: ComparisonResult, source: ReportContext) -> Report:
    shared = [each.metric for each in result.differences if each.value is not None]
    metric = next(iter(shared or [name for model in result.models.values() for name in model.metrics]))
    scores = {name: model.metrics.get(metric, Estimate(value=None)) for name, model in result.models.items()}
    rows = [(name, result.models[name].metrics) for name, _ in best_first(scores, metric)]
    return Report(
        "Model comparison",
        f"{count(len(result.models), 'model')} · {count(result.n, 'row')}",
        verdict(scores, result.differences, metric, source),
        comparison_charts(scores, result.differences, metric, source),
        [figures_table("Metrics", "Model", rows), differences_grid(result.differences, metric)],
        result.warnings,
    )
