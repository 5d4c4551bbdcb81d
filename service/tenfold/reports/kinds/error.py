"""The error study."""

from tenfold.reports.calibration import risk_findings, risk_grid
from tenfold.reports.candidates import setup_grids, splits, subject, sweep_charts
from tenfold.reports.comparing import axis, best_first, comparison_charts, leading_metric, verdict
from tenfold.reports.predictions import out_of_sample_charts
from tenfold.reports.report import Cell, Report, ReportContext, ReportTable
from tenfold.reports.tables import Entry, differences_grids, figures_table, grid
from tenfold.reports.wording import heading, in_units, percent, quoted, settings, stated
from tenfold.schemas import Estimate
from tenfold.studies.error import ErrorCandidate, ErrorResult


def report(result: ErrorResult, source: ReportContext) -> Report:
    measured = result.candidates[0].metrics
    metric = leading_metric(
        measured, source, result.select_by if result.select_by in measured else next(iter(measured))
    )
    by_name = {each.name: each for each in result.candidates}
    scores = {name: each.metrics[metric] for name, each in by_name.items()}
    ranked = [by_name[name] for name, _ in best_first(scores, metric)]
    baselines = [each.name for each in ranked if each.type == "baseline"]
    finding, wins = verdict(scores, result.differences, metric, source, result.warnings, baselines)
    leader = next((each for each in ranked if each.type != "baseline"), ranked[0])
    finding[1] = f"{finding[1]} {in_units(metric, leader.metrics)}".strip()
    luck: list[list[Entry]] = []
    if (best := result.best) and best.corrected.value is not None and stated(best.corrected) != stated(best.score):
        luck.append([best.name, best.score, best.corrected])
        if wins and best.metric == metric:
            expected = stated(best.corrected)
            finding.insert(
                2, f"Being picked as the best flatters a score. With that luck taken out, expect {expected}."
            )
    whose = f"{quoted(ranked[0].name)}, out of sample."
    if wins and (risks := risk_findings(ranked[0].curves, ranked[0].metrics)):
        finding.append(f"{whose} {' '.join(risks)}")
    return Report(
        "Error estimates",
        f"{subject(result.data)} · {splits(result.estimand)}",
        [*finding, f"What was measured: t{result.estimand.description[1:]}"],
        [
            *comparison_charts(scores, result.differences, metric, source),
            *sweep_charts(
                result.candidates,
                lambda each: {
                    "New rows": each.metrics[metric],
                    "Training rows": Estimate(value=each.training.get(metric)),
                },
                axis(metric),
            ),
            *out_of_sample_charts(ranked[0], result.data, source, ranked[0].name),
        ],
        [
            figures_table("On new rows", "Model", [(each.name, each.metrics) for each in ranked], first=metric),
            grid(
                f"{heading(result.select_by)} of the leader",
                ["Model", "As measured", "With the luck of the pick taken out"],
                luck,
            ),
            *differences_grids(result.differences, metric, ranked[0].name),
            _groups_table(ranked, metric),
            *risk_grid(ranked[0].curves, whose),
            figures_table(
                "On training rows",
                "Model",
                [(each.name, each.training) for each in ranked],
                "Much better figures here than on new rows mean overfitting.",
                first=metric,
            ),
            figures_table(
                f"{heading(metric)} by each bootstrap estimator",
                "Model",
                [
                    (each.name, dict(each.bootstrap[metric]))
                    for each in ranked
                    if each.bootstrap and metric in each.bootstrap
                ],
            ),
            grid(
                "What tuning picked",
                ["Model", "Setting", "Share of fits"],
                (
                    [each.name, settings(pick.params), Cell(percent(pick.share))]
                    for each in ranked
                    for pick in each.tuned or []
                ),
            ),
            *setup_grids(result.data, result.candidates),
        ],
        result.warnings,
        leader.name,
    )


def _groups_table(ranked: list[ErrorCandidate], metric: str) -> ReportTable:
    """The largest group first."""
    shown = [each for each in ranked if each.groups]
    by_group = sorted(zip(*(each.groups or () for each in shown), strict=True), key=lambda figures: -figures[0].n)
    return grid(
        f"{heading(metric)} in each group",
        ["Group", "Rows", *(each.name for each in shown)],
        ([str(own[0].group), Cell(f"{own[0].n:,}"), *(each.metrics[metric] for each in own)] for own in by_group),
        "Each group was predicted by models that had not seen it. The figures of small groups are rough.",
    )
