"""The learning-curve study."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from tenfold.metrics import METRICS
from tenfold.reports import charts
from tenfold.reports.candidates import setup_grids, subject, sweep_names
from tenfold.reports.charts import MOST_LINES, Line, Point
from tenfold.reports.comparing import axis, best_first, overlap, unmeasured
from tenfold.reports.report import Cell, Chart, Report, ReportContext, ReportTable
from tenfold.reports.tables import Entry, figures_table, grid
from tenfold.reports.wording import count, figure, heading, joined, only, quoted, signed_percent, stated, term
from tenfold.schemas import Estimate
from tenfold.studies.learning_curve import LearningCurveCandidate, LearningCurveResult
from tenfold.studies.learning_curve.trends import Trend, meaning_of_gap

_MOST_CHARTS = 4
_HEADLINES = {
    "gaining": "{} still gains from more rows.",
    "levelled_off": "{} has levelled off: more rows would gain little.",
    "unclear": "The data cannot tell whether more rows would help {}.",
}
_OTHERS = {"gaining": "Still gaining", "levelled_off": "Levelled off", "unclear": "Unclear"}

Ranked = Sequence[tuple[str, Sequence[LearningCurveCandidate]]]


def report(result: LearningCurveResult, source: ReportContext) -> Report:
    candidates = result.candidates
    points = [{key: value for key, value in (each.problem or {}).items() if key != "n"} for each in candidates]
    curves, names = defaultdict(list), {}
    for name, each, point in sorted(
        zip(sweep_names(candidates, points), candidates, points, strict=True), key=lambda p: p[1].train_size
    ):
        curves[name].append(each)
        names[each.name, tuple(point.items())] = name
    trends = {names[each.name, tuple((each.problem or {}).items())]: each for each in result.trends}
    metric = result.trends[0].metric if result.trends else next(iter(candidates[0].metrics))
    metrics = sorted(candidates[0].metrics, key=lambda name: name != metric)
    ends = best_first({name: steps[-1].metrics[metric] for name, steps in curves.items()}, metric)
    ranked = [(name, curves[name]) for name, _ in ends]
    rivals = [(name, steps) for name, steps in ranked if steps[-1].problem == ranked[0][1][-1].problem]
    test: list[tuple[str, dict[str, Entry]]] = []
    train: list[tuple[str, dict[str, Entry]]] = []
    ahead: list[tuple[str, dict[str, Entry]]] = []
    for name, steps in ranked:
        test += [(name, {"training rows": each.train_size, **each.metrics}) for each in steps]
        train += [(name, {"training rows": each.train_size, **each.train_metrics}) for each in steps]
        projected = trends[name].projected if name in trends else []
        ahead += [(name, {"training rows": each.train_size, **each.metrics}) for each in projected]
    known = [(name, trends[name]) for name, _ in ranked if name in trends and trends[name].gain.value is not None]
    drawn = [
        Chart(
            f"learning-curve-{each}" if index else "learning-curve",
            f"{heading(each)} against training size",
            "Solid lines are on new rows, and dashed lines on the training rows."
            + source.key("Bands")
            + only(MOST_LINES, len(ranked), "best"),
            charts.lines([_line(*curve, each) for curve in ranked[:MOST_LINES]], "Training rows", axis(each)),
        )
        for index, each in enumerate(metrics[:_MOST_CHARTS])
    ]
    return Report(
        "Learning curve",
        f"{subject(result.data)} · {count(result.rounds, 'round')}",
        _finding(rivals, trends, metric, source),
        [
            *drawn[:1],
            Chart(
                "gains",
                "What the last doubling of the rows gained",
                "The dashed line is no gain." + source.key("Bars") + only(charts.MOST_BARS, len(known), "best"),
                charts.intervals([(name, each.gain) for name, each in known], f"Gain in {term(metric)}", reference=0),
            ),
            *drawn[1:],
        ],
        [
            _trends_grid(known, metric),
            figures_table(
                "Projected to more rows", "Model", ahead, "These assume that each curve goes on as it began."
            ),
            figures_table("On new rows", "Model", test),
            figures_table("On training rows", "Model", train),
            *setup_grids(result.data, candidates),
        ],
        result.warnings,
    )


def _trends_grid(trends: Sequence[tuple[str, Trend]], metric: str) -> ReportTable:
    rows: list[list[Entry]] = [
        [name, heading(each.verdict), each.gain, Cell(signed_percent(each.relative_gain)), each.gap]
        for name, each in trends
    ]
    note = (
        f"In {term(metric)}. The gain is from the last doubling of the rows, by a curve through all sizes. "
        "The error is the distance from a perfect score."
    )
    return grid("Trends", ["Model", "Verdict", "Gain", "Share of the error", "Gap to training rows"], rows, note)


def _line(name: str, steps: Sequence[LearningCurveCandidate], metric: str) -> Line:
    test = [Point.at(each.train_size, each.metrics[metric]) for each in steps]
    return Line(name, test, [Point(each.train_size, each.train_metrics[metric].value) for each in steps])


def _finding(ranked: Ranked, trends: Mapping[str, Trend], metric: str, source: ReportContext) -> list[str]:
    """About the best learner at the largest size, and then the others."""
    name, steps = next((curve for curve in ranked if curve[1][-1].type != "baseline"), ranked[0])
    if not (known := [each for each in steps if each.metrics[metric].value is not None]):
        return unmeasured(metric, steps[-1].metrics[metric])
    last, end, trend = known[-1], known[-1].metrics[metric], trends.get(name)
    reached = f"At {count(last.train_size, 'row')}, {term(metric)} is {stated(end, source.interval)} on new rows"
    reached += f" and {figure(last.train_metrics[metric])[0]} on the training rows."
    others = [(other, each[-1]) for other, each in ranked if other != name and not each[-1].failure]
    if trend is None or trend.gain.value is None:
        sizes = "at one size only" if len(known) == 1 else f"from {known[0].train_size:,} to {last.train_size:,} rows"
        return [f"{quoted(name)} was measured {sizes}.", reached, _order(end, others, metric)]
    twice = trend.projected[0]
    share = f", or {signed_percent(trend.relative_gain)} of the error" if trend.relative_gain else ""
    error = abs((end.value or 0) - METRICS[metric].ideal)
    return [
        _HEADLINES[trend.verdict].format(quoted(name)),
        f"{reached} The last doubling of the rows gained {stated(trend.gain)}{share}. "
        f"With {count(twice.train_size, 'row')}, expect {stated(twice.metrics[metric])}.",
        meaning_of_gap(trend.verdict, trend.gap, error),
        f"{_order(end, others, metric)} {_verdicts([(other, trends[other]) for other, _ in others])}".strip(),
    ]


def _order(end: Estimate, others: Sequence[tuple[str, LearningCurveCandidate]], metric: str) -> str:
    if not (others := [(name, each) for name, each in others if each.metrics[metric].value is not None]):
        return ""
    level = [
        (name, each)
        for name, each in others
        if overlap(each.metrics[metric], end)
        or best_first({"it": end, "other": each.metrics[metric]}, metric)[0][0] != "it"
    ]
    if any(each.type == "baseline" for _, each in level):
        return "The intervals do not show it, or any other model, to beat the baseline."
    close = joined([quoted(name) for name, _ in level], 3)
    return "It is the best at the largest size" + (f", though not clearly ahead of {close}." if close else ".")


def _verdicts(others: Sequence[tuple[str, Trend]]) -> str:
    named = defaultdict(list)
    for name, each in others:
        named[each.verdict].append(quoted(name))
    return " ".join(f"{_OTHERS[verdict]}: {joined(names)}." for verdict, names in named.items())
