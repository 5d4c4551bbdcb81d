"""The selection study."""

from collections.abc import Iterator, Sequence

from tenfold.reports import charts
from tenfold.reports.calibration import risk_findings, risk_grid
from tenfold.reports.candidates import setup_grids, subject, sweep_charts
from tenfold.reports.comparing import axis, best_first, no_better_than_baseline
from tenfold.reports.predictions import out_of_sample_charts
from tenfold.reports.report import Cell, Chart, Report, ReportContext, ReportTable
from tenfold.reports.tables import MOST_ROWS, Entry, grid, metrics_grid
from tenfold.reports.wording import count, heading, in_units, number, only, percent, quoted, settings, stated, term
from tenfold.schemas import Estimate
from tenfold.studies.selection import Pick, SelectionCandidate, SelectionResult

_STEADY = 0.8


def report(result: SelectionResult, source: ReportContext) -> Report:
    metric, naive = result.select_by, result.optimism.naive
    honest = result.metrics.get(metric, Estimate(value=result.optimism.honest))
    by_name = {each.name: each for each in result.candidates}
    scores = best_first({name: each.inner_score for name, each in by_name.items()}, metric)
    chosen = result.chosen
    beaten = chosen.name in no_better_than_baseline(result.warnings, metric).get(metric, ())
    wins = not beaten and by_name[chosen.name].type != "baseline"
    claims = [
        ("On rows that took no part in the pick", honest),
        ("On the rows that made the pick", Estimate(value=naive)),
    ]
    return Report(
        "Model selection",
        f"{subject(result.data)} · {count(len(by_name), 'candidate')} · {count(len(result.outer), 'outer split')}",
        [
            *_finding(result, honest, scores, wins, source),
            *(risk_findings(result.curves, result.metrics) if wins else ()),
        ],
        [
            Chart(
                "errors",
                "The honest estimate",
                f"For the pick, {quoted(chosen.name)}. Only the first is safe to report." + source.key("Bars"),
                charts.intervals(claims, axis(metric)),
            ),
            Chart(
                "candidates",
                "Inner score of each candidate",
                "These scores made the pick, so the best are optimistic."
                + only(charts.MOST_BARS, len(scores), "best or picked"),
                charts.intervals(scores, axis(metric), pick=chosen.name),
            ),
            *sweep_charts(
                result.candidates,
                lambda each: dict.fromkeys(
                    ["Inner score", "The pick"][: 1 + (each.name == chosen.name)], each.inner_score
                ),
                axis(metric),
            ),
            *out_of_sample_charts(result, result.data, source, None),
        ],
        [
            metrics_grid(result.metrics, {"On training rows": result.training}),
            *risk_grid(result.curves),
            *_pick_grids(result, scores),
            *setup_grids(result.data, result.candidates),
        ],
        result.warnings,
    )


def _pick_grids(result: SelectionResult, scores: Sequence[tuple[str, Estimate]]) -> list[ReportTable]:
    """The pick, every candidate's inner score, and the pick of each outer split."""
    by_name, chosen = {each.name: each for each in result.candidates}, result.chosen
    inner, tuned = f"Inner {term(result.select_by)}", _tuned(chosen, by_name[chosen.name])
    shares = [Cell(percent(by_name[chosen.name].picked)), tuned and Cell(percent(result.stability))]
    marks = {each.name: "dropped early" for each in result.candidates if each.raced_out}
    note = "A candidate that was dropped early was clearly beaten. Its score is extrapolated from the splits it ran."
    note, marks[chosen.name] = note if marks else "", "the pick"
    listed = scores if len(scores) <= MOST_ROWS else sorted(scores, key=lambda pair: pair[0] != chosen.name)
    candidates: list[list[Entry]] = [
        [
            name,
            Cell(number(score.value), marks.get(name, ""), score.reason),
            by_name[name].standard_error,
            Cell(percent(by_name[name].picked)),
        ]
        for name, score in listed
    ]
    outer: list[list[Entry]] = [
        [each.name, _tuned(each, by_name[each.name]), each.inner_score, each.score] for each in result.outer
    ]
    return [
        grid(
            "The pick",
            ["Candidate", "Tuned to", inner, "Picked in", "With these settings in"],
            [[chosen.name, tuned, result.optimism.naive, *shares]],
            "Shares are of the outer splits, each of which picks afresh.",
        ),
        grid("Candidates", ["Candidate", inner, "Standard error", "Picked in"], candidates, note),
        grid("Each outer split", ["Pick", "Tuned to", inner, f"{heading(result.select_by)} on its test rows"], outer),
    ]


def _tuned(pick: Pick, candidate: SelectionCandidate) -> str | None:
    """The settings that `tune` chose."""
    chosen = {key: value for key, value in pick.params.items() if (key, value) not in candidate.params.items()}
    return settings(chosen) or None


def _finding(
    result: SelectionResult, honest: Estimate, scores: Sequence[tuple[str, Estimate]], wins: bool, source: ReportContext
) -> Iterator[str]:
    name, metric, rivals = quoted(result.chosen.name), term(result.select_by), len(scores) > 1
    candidate = next(each for each in result.candidates if each.name == result.chosen.name)
    if rivals and not wins:
        yield f"No candidate clearly beats the baseline by {metric}."
    opening = f"Choose {name}." if wins else f"The pick would be {name}."
    if not rivals:
        opening = f"{name} is the only candidate{'' if wins else ', and does not clearly beat the baseline'}."
    if honest.value is None:
        yield f"{opening} Its {metric} on new rows could not be estimated."
        yield honest.reason or ""
    else:
        yield f"{opening} On new rows, expect its {metric} to be {stated(honest, source.interval)}."
        yield in_units(result.select_by, result.metrics)
        naive = number(result.optimism.naive)
        caution = (
            "" if naive == number(honest.value) else f" The score that made the pick, {naive}, is not one to report."
        )
        yield f"This assesses the whole procedure of picking and fitting, on rows that took no part in it.{caution}"
    if tuned := _tuned(result.chosen, candidate):
        yield f"It was tuned to {tuned}."
    if rivals and result.rule == "one_se":
        best = "" if scores[0][0] == candidate.name else f", which is that of {quoted(scores[0][0])}"
        yield f"The pick is the simplest candidate within one standard error of the best inner score{best}."
    if len(result.outer) > 1 and (rivals or tuned):
        doubt = ", so another sample may well pick another" if candidate.picked < _STEADY else ""
        picked = f"The same candidate was picked in {percent(candidate.picked)} of the outer splits{doubt}."
        alike = f"Its tuning came out the same in {percent(result.stability)} of the outer splits."
        yield " ".join([picked] * rivals + [alike] * bool(tuned))
