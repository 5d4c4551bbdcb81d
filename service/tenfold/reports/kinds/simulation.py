"""The simulation study."""

from collections.abc import Sequence

from tenfold.reports import charts
from tenfold.reports.candidates import setup_grids, subject, sweep_charts, sweep_names, varying
from tenfold.reports.comparing import axis, best_first, overlap, unmeasured
from tenfold.reports.report import Chart, Report, ReportContext
from tenfold.reports.tables import Entry, grid
from tenfold.reports.wording import count, heading, joined, number, only, quoted, settings, stated, term
from tenfold.schemas import Estimate
from tenfold.studies.simulation.schemas import EstimatorRecord, Regret, SimulationResult


def report(result: SimulationResult, source: ReportContext) -> Report:
    candidates, metric = result.candidates, next(iter(result.candidates[0].truth))
    named = dict(zip(sweep_names(candidates, [each.problem for each in candidates]), candidates, strict=True))
    truths = best_first({name: each.truth[metric].expected for name, each in named.items()}, metric)
    best, truth = truths[0]
    records = [each for each in named[best].estimators if each.metric == metric]
    swept = varying([each.problem for each in result.regret])
    regrets = [(f"{each.by}, {settings(each.problem)}" if swept else each.by, each) for each in result.regret]
    bars = source.key("Bars")
    true_rows: list[list[Entry]] = [
        [name, heading(key), each.expected, each.conditional_sd, each.training]
        for name, _ in truths
        for key, each in named[name].truth.items()
    ]
    estimates: list[list[Entry]] = [
        [
            name,
            r.estimator,
            heading(r.metric),
            r.bias,
            r.sd,
            r.rmse_expected,
            r.coverage_expected,
            r.coverage_conditional,
            r.width,
        ]
        for name, _ in truths
        for r in named[name].estimators
    ]

    def estimators(name: str, title: str, caption: str, figures: list[Estimate], x: str, reference: float) -> Chart:
        rows = [(each.estimator, value) for each, value in zip(records, figures, strict=True)]
        return Chart(name, title, f"For {quoted(best)}. {caption}{bars}", charts.intervals(rows, x, reference))

    true = f"The true {term(metric)} of {quoted(best)} is {stated(truth, source.interval)}"
    true += ", the best here. The estimators are judged on that model." if len(truths) > 1 and records else "."
    return Report(
        "Simulation",
        f"{subject(result.data)} · {count(result.samples, 'sample')}",
        unmeasured(metric, truth)
        if truth.value is None
        else [*_accuracy(records, metric), true, _coverage(records, source), _regret(regrets)],
        [
            estimators(
                "estimator-bias",
                "Bias of each estimator",
                "The dashed line is no bias.",
                [r.bias for r in records],
                f"Estimate − truth, in {term(metric)}",
                0,
            ),
            estimators(
                "coverage",
                "Coverage of each estimator",
                "How often its intervals hold the expected error; the dashed line is the promise.",
                [r.coverage_expected for r in records],
                "Share of samples",
                source.confidence,
            ),
            Chart(
                "regret",
                "Regret of each way of picking",
                f"0 always picks the best candidate, and 100 the worst.{bars}"
                + only(charts.MOST_BARS, len(regrets), "first"),
                charts.intervals([(name, each.mean) for name, each in regrets], "Mean regret"),
            ),
            Chart(
                "errors",
                f"True {term(metric)} of each model",
                "The mean over the samples." + bars + only(charts.MOST_BARS, len(truths), "best"),
                charts.intervals(truths, axis(metric)),
            ),
            *sweep_charts(
                candidates,
                lambda each: {"New rows": each.truth[metric].expected, "Training rows": each.truth[metric].training},
                axis(metric),
                lambda each: each.problem,
            ),
        ],
        [
            grid("The truth", ["Model", "Metric", "Expected", "SD between samples", "On training rows"], true_rows),
            grid(
                "Estimators",
                [
                    "Model",
                    "Estimator",
                    "Metric",
                    "Bias",
                    "SD",
                    "RMSE",
                    "Covers expected",
                    "Covers conditional",
                    "Width",
                ],
                estimates,
                "The expected error is the mean over samples; the conditional error is that of one sample's model.",
            ),
            grid(
                f"Regret in {term(result.regret_metric)}",
                ["Picked by", "Mean", "Least", "Lower quartile", "Median", "Upper quartile", "Greatest"],
                ([name, each.mean, *each.quartiles] for name, each in regrets if each.quartiles),
            ),
            *setup_grids(result.data, candidates),
        ],
        result.warnings,
    )


def _accuracy(records: Sequence[EstimatorRecord], metric: str) -> list[str]:
    if not (known := sorted((r for r in records if r.rmse_expected is not None), key=lambda r: r.rmse_expected or 0)):
        return []
    first, last = known[0], known[-1]
    miss = f"typically missed the expected {term(metric)} by {number(first.rmse_expected)}"
    rest = f"{quoted(last.estimator)} was furthest, at {number(last.rmse_expected)}. " if last is not first else ""
    headline = f"In these samples {quoted(first.estimator)} {'came closest: it ' if rest else ''}{miss}."
    return [headline, f"{rest}The bias of {quoted(first.estimator)} is {stated(first.bias)}."]


def _coverage(records: Sequence[EstimatorRecord], source: ReportContext) -> str:
    short = [
        r for r in records if r.coverage_expected.upper is not None and r.coverage_expected.upper < source.confidence
    ]
    return " ".join(
        f"The intervals of {quoted(r.estimator)} hold the expected error too seldom: {stated(r.coverage_expected)}."
        for r in short[:3]
    )


def _regret(regrets: Sequence[tuple[str, Regret]]) -> str:
    if not (known := [(name, each.mean) for name, each in regrets if each.mean.value is not None]):
        return ""
    name, mean = min(known, key=lambda pair: pair[1].value or 0)
    scale = "where 0 is the best candidate and 100 the worst"
    close = [quoted(other) for other, each in known if other != name and overlap(each, mean)]
    rest = f" The intervals do not set it apart from {joined(close)}." if close else ""
    return f"Picking by {quoted(name)} had the lowest mean regret, {stated(mean)}, {scale}.{rest}"
