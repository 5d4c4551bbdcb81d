"""Several models' per-item scores."""

from typing import Any

from pydantic import BaseModel

from tenfold.evaluation.scores import ScoresResult
from tenfold.reports.comparing import best_first, comparison_charts, verdict
from tenfold.reports.report import Report, ReportContext
from tenfold.reports.tables import differences_grids, grid
from tenfold.reports.wording import count, heading, joined, quoted


def with_direction(result: ScoresResult) -> ScoresResult:
    """With the metric `mean` under a name that says which way is better."""
    name = "mean_score" if result.higher_is_better else "mean_loss"

    def renamed(value: Any, field: str = "") -> Any:
        if isinstance(value, BaseModel):
            return value.model_copy(update={key: renamed(item, key) for key, item in value})
        if field in ("metrics", "gaps") and value:
            return {name: value["mean"]}
        if isinstance(value, dict):
            return {key: renamed(item) for key, item in value.items()}
        return [*map(renamed, value)] if isinstance(value, list) else name if field == "metric" else value

    return result.model_copy(update=dict(renamed(result)))


def report(result: ScoresResult, source: ReportContext) -> Report:
    """Of a result `with_direction`."""
    (metric,) = next(iter(result.models.values())).metrics
    scores = {name: model.metrics[metric] for name, model in result.models.items()}
    ranked = best_first(scores, metric)
    return Report(
        "Score comparison",
        f"{count(len(scores), 'model')} · {count(result.n, 'item')}",
        [*verdict(scores, result.differences, metric, source, result.warnings)[0], _about_runs(result)],
        comparison_charts(scores, result.differences, metric, source),
        [
            grid(
                "Scores", ["Model", heading(metric), "Runs"], ([name, own, result.runs[name]] for name, own in ranked)
            ),
            *differences_grids(result.differences, metric, ranked[0][0]),
        ],
        result.warnings,
        ranked[0][0],
    )


def _about_runs(result: ScoresResult) -> str:
    if not (single := [quoted(name) for name, runs in result.runs.items() if runs == 1]):
        return "The intervals and tests count the luck of the runs as well as that of the items."
    whose = "each model" if len(single) == len(result.runs) > 1 else joined(single)
    return f"There is one run of {whose}, so the figures do not count how much another run would differ."
