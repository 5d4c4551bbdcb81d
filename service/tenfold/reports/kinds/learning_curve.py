"""The learning-curve study."""

from collections import defaultdict
from collections.abc import Sequence

from tenfold.reports import charts
from tenfold.reports.candidates import setup_grids, subject, sweep_names
from tenfold.reports.charts import MOST_LINES, Line, Point
from tenfold.reports.comparing import axis, best_first, overlap, unmeasured
from tenfold.reports.report import Chart, Report, ReportContext
from tenfold.reports.tables import Entry, figures_table
from tenfold.reports.wording import count, figure, heading, joined, only, quoted, stated, term
from tenfold.schemas import Estimate
from tenfold.studies.learning_curve import LearningCurveCandidate, LearningCurveResult

_MOST_CHARTS = 4


def report(result: LearningCurveResult, source: ReportContext) -> Report:
    candidates = result.candidates
    points = [{key: value for key, value in (each.problem or {}).items() if key != "n"} for each in candidates]
    curves = defaultdict(list)
    for name, each in sorted(
        zip(sweep_names(candidates, points), candidates, strict=True), key=lambda p: p[1].train_size
    ):
        curves[name].append(each)
    metrics = list(candidates[0].metrics)
    ends = best_first({name: steps[-1].metrics[metrics[0]] for name, steps in curves.items()}, metrics[0])
    ranked = [(name, curves[name]) for name, _ in ends]
    rivals = [(name, end) for name, end in ends if curves[name][-1].problem == ranked[0][1][-1].problem]
    test: list[tuple[str, dict[str, Entry]]] = []
    train: list[tuple[str, dict[str, Entry]]] = []
    for name, steps in ranked:
        test += [(name, {"training rows": each.train_size, **each.metrics}) for each in steps]
        train += [(name, {"training rows": each.train_size, **each.train_metrics}) for each in steps]
    return Report(
        "Learning curve",
        f"{subject(result.data)} · {count(result.rounds, 'round')}",
        [*_finding(*ranked[0], metrics[0], source), _order(rivals)],
        [
            Chart(
                f"learning-curve-{metric}" if index else "learning-curve",
                f"{heading(metric)} against training size",
                "Solid lines are on new rows, and dashed lines on the training rows."
                + source.key("Bands")
                + only(MOST_LINES, len(ranked), "best"),
                charts.lines([_line(*curve, metric) for curve in ranked[:MOST_LINES]], "Training rows", axis(metric)),
            )
            for index, metric in enumerate(metrics[:_MOST_CHARTS])
        ],
        [
            figures_table("On new rows", "Model", test),
            figures_table("On training rows", "Model", train),
            *setup_grids(result.data, candidates),
        ],
        result.warnings,
    )


def _line(name: str, steps: Sequence[LearningCurveCandidate], metric: str) -> Line:
    test = [Point.at(each.train_size, each.metrics[metric]) for each in steps]
    return Line(name, test, [Point(each.train_size, each.train_metrics[metric].value) for each in steps])


def _finding(name: str, steps: Sequence[LearningCurveCandidate], metric: str, source: ReportContext) -> list[str]:
    if all(each.metrics[metric].value is None for each in steps):
        return unmeasured(metric, steps[-1].metrics[metric])
    steps = [each for each in steps if each.metrics[metric].value is not None]
    last, end = steps[-1], steps[-1].metrics[metric]
    reached = f"At {count(last.train_size, 'row')}, {term(metric)} is {stated(end, source.interval)} on new rows"
    reached += f" and {figure(last.train_metrics[metric])[0]} on the training rows."
    if len(steps) == 1:
        return [f"{quoted(name)} was measured at one size only.", reached]
    half = min(steps[:-1], key=lambda each: abs(each.train_size - last.train_size / 2))
    before, growth = half.metrics[metric], f"from {half.train_size:,} to {count(last.train_size, 'row')}"
    moved = f"{term(metric)} went from {figure(before)[0]} to {figure(end)[0]}"
    if overlap(before, end):
        return [
            f"Whether more rows would help {quoted(name)} is not clear: {growth}, {moved}.",
            f"{'There are no intervals' if end.lower is None else 'The two intervals overlap'}. {reached}",
        ]
    better = best_first({"before": before, "end": end}, metric)[0][0] == "end"
    return [f"{quoted(name)} {'still gains' if better else 'does worse'} with more rows: {growth}, {moved}.", reached]


def _order(ends: Sequence[tuple[str, Estimate]]) -> str:
    if not (others := [(name, each) for name, each in ends[1:] if each.value is not None]):
        return ""
    close = [quoted(name) for name, each in others if overlap(each, ends[0][1])]
    return "It is the best at the largest size" + (
        f", though not clearly ahead of {joined(close, 3)}." if close else "."
    )
