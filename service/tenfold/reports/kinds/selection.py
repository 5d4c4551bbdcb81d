"""The selection study."""

from collections.abc import Iterator

from tenfold.reports import charts
from tenfold.reports.calibration import risk_findings
from tenfold.reports.candidates import setup_grids, subject, sweep_charts
from tenfold.reports.comparing import axis, best_first
from tenfold.reports.predictions import out_of_sample_charts
from tenfold.reports.report import Cell, Chart, Report, ReportContext
from tenfold.reports.tables import Entry, grid, metrics_grid
from tenfold.reports.wording import count, heading, number, only, percent, quoted, settings, stated, term
from tenfold.schemas import Estimate
from tenfold.studies.selection import SelectionResult

_STEADY = 0.8


def report(result: SelectionResult, source: ReportContext) -> Report:
    metric, naive = result.select_by, result.optimism.naive
    honest = result.metrics.get(metric, Estimate(value=result.optimism.honest))
    by_name = {each.name: each for each in result.candidates}
    scores = best_first({name: each.inner_score for name, each in by_name.items()}, metric)
    inner: list[list[Entry]] = [
        [name, score, by_name[name].standard_error, Cell(percent(by_name[name].picked))] for name, score in scores
    ]
    outer: list[list[Entry]] = [[each.name, each.inner_score, each.score] for each in result.outer]
    claims = [
        ("On rows that took no part in the pick", honest),
        ("On the rows that made the pick", Estimate(value=naive)),
    ]
    return Report(
        "Model selection",
        f"{subject(result.data)} · {count(len(by_name), 'candidate')}",
        [*_finding(result, honest, source), *risk_findings(result.curves, result.metrics)],
        [
            Chart(
                "errors",
                "The honest estimate",
                "Only the first is safe to report." + source.key("Bars"),
                charts.intervals(claims, axis(metric)),
            ),
            Chart(
                "candidates",
                "Inner score of each candidate",
                "These scores made the pick, so the best are optimistic." + only(charts.MOST_BARS, len(scores), "best"),
                charts.intervals(scores, axis(metric)),
            ),
            *sweep_charts(result.candidates, lambda each: {"Inner score": each.inner_score}, axis(metric)),
            *out_of_sample_charts(result, result.data, source, None),
        ],
        [
            metrics_grid(result.metrics, {"On training rows": result.training}),
            grid("Candidates", ["Candidate", f"Inner {term(metric)}", "Standard error", "Picked in"], inner),
            grid("Each outer split", ["Pick", f"Inner {term(metric)}", f"{heading(metric)} on its test rows"], outer),
            *setup_grids(result.data, result.candidates),
        ],
        result.warnings,
    )


def _finding(result: SelectionResult, honest: Estimate, source: ReportContext) -> Iterator[str]:
    chosen, metric, rivals = result.chosen, term(result.select_by), len(result.candidates) > 1
    pick = f"Choose {quoted(chosen.name)}." if rivals else f"{quoted(chosen.name)} is the only candidate."
    if honest.value is None:
        yield f"{pick} Its {metric} on new rows could not be estimated."
        yield honest.reason or ""
    else:
        yield f"{pick} On new rows, expect its {metric} to be {stated(honest, source.interval)}."
        yield "That assesses the whole procedure of picking and fitting, on rows that took no part in it."
    if any(each.name == chosen.name and each.params != chosen.params for each in result.candidates):
        yield f"Its settings: {settings(chosen.params)}."
    yield f"The score that made the pick, {number(result.optimism.naive)}, is not one to report."
    if rivals and result.rule == "one_se":
        yield "The pick is the simplest candidate within one standard error of the best inner score."
    if rivals and len(result.outer) > 1:
        doubt = ", so another sample may well pick another" if result.stability < _STEADY else ""
        splits = count(len(result.outer), "outer split")
        yield f"The same candidate was picked in {percent(result.stability)} of {splits}{doubt}."
