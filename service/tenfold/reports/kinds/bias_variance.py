"""The bias-variance study."""

from collections.abc import Sequence
from typing import Any

from tenfold.reports import charts
from tenfold.reports.candidates import setup_grids, subject, sweep_charts, sweep_names
from tenfold.reports.charts import Line, Point
from tenfold.reports.comparing import overlap, unmeasured
from tenfold.reports.kinds.decomposition import COLOURS, parts, stacked_chart, terms_grid, vote_grid
from tenfold.reports.report import Chart, Report, ReportContext, ReportTable
from tenfold.reports.tables import Entry, figures_table, grid
from tenfold.reports.wording import count, heading, joined, quoted, short, spelt, stated, term
from tenfold.studies.bias_variance.schemas import BiasVarianceCandidate, BiasVarianceResult, ModelCurves

_MOST_CURVES = 6
_DOMINANT = {
    "variance": "variance",
    "bias2": "bias",
    "noise": "noise",
    "bias2_plus_noise": "bias plus noise",
}

Named = Sequence[tuple[str, BiasVarianceCandidate]]


def _point(candidate: BiasVarianceCandidate) -> dict[str, Any]:
    problem = {key: value for key, value in (candidate.problem or {}).items() if key != "n"}
    return {"train_size": candidate.train_size, **problem}


def report(result: BiasVarianceResult, source: ReportContext) -> Report:
    candidates, loss = result.candidates, result.loss
    named = list(zip(sweep_names(candidates, list(map(_point, candidates))), candidates, strict=True))
    ranked = sorted(
        (pair for pair in named if pair[1].error.value is not None), key=lambda pair: pair[1].error.value or 0
    )
    # An easier problem or more rows is no merit of a learner.
    rivals = [pair for pair in ranked if _point(pair[1]) == _point(ranked[0][1])]
    listed = named if len(named) <= charts.MOST_BARS else [*ranked, *(p for p in named if p[1].error.value is None)]
    projected = list({each.name: each.projected for _, each in listed if each.projected}.items())
    sizes = {each.train_size for each in candidates}
    at = f" at {count(min(sizes), 'training row')}" if len(sizes) == 1 else ""
    full = f"Projected to all {count(projected[0][1].train_size, 'row')}" if projected else ""
    linear = [(name, {"model_bias2": c.model_bias2, "estimation_bias2": c.estimation_bias2}) for name, c in listed]
    return Report(
        "Bias and variance",
        f"{subject(result.data)} · {count(result.rounds, 'round')}",
        [*_finding(rivals, loss, at, source), _sweep(ranked)] if ranked else unmeasured(loss, candidates[0].error),
        [
            stacked_chart("bias-variance", f"The parts of the error{at}", named, loss, source),
            stacked_chart("projected", full, projected, loss, source),
            *sweep_charts(
                candidates,
                lambda each: {heading(key): value for key, value in {"error": each.error, **parts(each)}.items()},
                heading(loss),
                _point,
                COLOURS,
            ),
            *_curve_charts(named, of_classes=bool(result.data.classes)),
        ],
        [
            terms_grid(f"Terms{at}", listed),
            terms_grid(full, projected),
            grid("Diagnosis", ["Model", "Finding"], ([n, c.diagnosis.summary] for n, c in listed if c.diagnosis)),
            vote_grid(listed),
            figures_table("Bias² of linear learners", "Model", [row for row in linear if row[1]["model_bias2"]]),
            *(_notable_rows(*pair) for pair in ranked[:1]),
            *setup_grids(result.data, candidates),
        ],
        result.warnings,
    )


def _finding(ranked: Named, loss: str, at: str, source: ReportContext) -> list[str]:
    (name, best), others = ranked[0], ranked[1:]
    cause = _DOMINANT.get(best.diagnosis.dominant) if best.diagnosis else None
    error = f"expected {term(loss)}{at} is {stated(best.error, source.interval)}."
    diagnosis = best.diagnosis.summary if best.diagnosis else ""
    made_of = f"{cause} dominates" if cause else "no one term clearly dominates"
    by_brier = loss != "brier" and best.diagnosis and best.diagnosis.basis == "brier"
    if not others:
        return [
            f"For {quoted(name)}, {made_of} {'the Brier score' if by_brier else 'the error'}.",
            f"Its {error}",
            diagnosis,
        ]
    close = [quoted(other) for other, each in others if overlap(each.error, best.error)]
    headline = (
        f"{quoted(name)} has the lowest estimated error, and {made_of} {'its Brier score' if by_brier else 'it'}."
    )
    order = (
        f"The intervals do not set it apart from {joined(close, 3)}."
        if close
        else "Every rival's interval lies above it."
    )
    if best.error.upper is None:
        order = "Without intervals, that order may be chance."
    unsteady = [quoted(other) for other, each in others if each.diagnosis and each.diagnosis.dominant == "variance"]
    rest = f"Variance dominates the error of {joined(unsteady)}." if unsteady else ""
    return [headline, f"Its {error} {order}", diagnosis, rest]


def _sweep(ranked: Named) -> str:
    """How the best learner fares at the other end of a sweep of size or noise."""
    (name, worst), *rest = reversed([pair for pair in ranked if pair[1].name == ranked[0][1].name])
    return f"Elsewhere in the sweep its error reaches {stated(worst.error)}, for {quoted(name)}." if rest else ""


def _curve_charts(named: Named, of_classes: bool) -> list[Chart]:
    """Of candidates spread evenly from the first to the last."""
    curves = [(name, each.curves) for name, each in named if each.curves]
    if len(curves) > _MOST_CURVES:
        curves = [curves[step * (len(curves) - 1) // (_MOST_CURVES - 1)] for step in range(_MOST_CURVES)]
    heights = [y for _, each in curves for ys in (each.bayes, each.average, *each.fits) for y in ys]
    span = (min(heights, default=0), max(heights, default=0))
    return [
        Chart(
            f"curves-{index}" if index > 1 else "curves",
            f"Fits of {short(name, 36)}",
            "Grey lines are single fits: their spread is variance. The gap from their average to the truth is bias.",
            _curves(each, "Probability of the last class" if of_classes else "Prediction", span),
        )
        for index, (name, each) in enumerate(curves, 1)
    ]


def _curves(curves: ModelCurves, y_title: str, span: tuple[float, float]) -> charts.Spec:
    average, bayes, *fits = (list(map(Point, curves.x, ys)) for ys in (curves.average, curves.bayes, *curves.fits))
    series = [Line("Average fit", average), Line("Truth", bayes)]
    return charts.lines(series, "x", y_title, dots=False, y_span=span, guides=fits)


def _notable_rows(name: str, candidate: BiasVarianceCandidate) -> ReportTable:
    rows: list[list[Entry]] = [
        [heading(key), row.row, row.target if isinstance(row.target, float) else spelt(row.target), row.value]
        for key, found in candidate.rows or ()
        for row in found[:5]
    ]
    note = (
        f"For {quoted(name)}; rows count from 0. A row that every model misses may be an outlier or wrongly labelled."
    )
    return grid("Rows where each term is largest", ["Term", "Row", "Target", "Value"], rows, note)
