"""The bias-variance study."""

from collections.abc import Sequence
from typing import Any

from tenfold.reports import charts, remedies
from tenfold.reports.candidates import setup_grids, subject, sweep_charts, sweep_names
from tenfold.reports.charts import Line, Point
from tenfold.reports.comparing import unmeasured
from tenfold.reports.kinds.decomposition import COLOURS, parts, share, shares_grid, stacked_chart, terms_grid, vote_grid
from tenfold.reports.report import Chart, Report, ReportContext, ReportTable
from tenfold.reports.tables import Entry, figures_table, grid
from tenfold.reports.wording import count, heading, joined, quoted, spelt, stated, term
from tenfold.schemas import Estimate
from tenfold.studies.bias_variance.schemas import BiasVarianceCandidate, BiasVarianceResult, ModelCurves

_MOST_CURVES = 6
_SHOWN_TRIALS = 3
_DOMINANT = {"variance": "variance", "bias2": "bias", "noise": "noise", "bias2_plus_noise": "bias plus noise"}
_KOHAVI_WOLPERT = "Kohavi and Wolpert's terms. They count part of the best classifier's error as bias, not as noise."

Named = Sequence[tuple[str, BiasVarianceCandidate]]


def _point(candidate: BiasVarianceCandidate) -> dict[str, Any]:
    problem = {key: value for key, value in (candidate.problem or {}).items() if key != "n"}
    return {"train_size": candidate.train_size, **problem}


def compared(candidate: BiasVarianceCandidate) -> dict[str, Estimate]:
    """The terms that its diagnosis compares. The finding, the charts and the shares all show these."""
    if (vote := candidate.majority_vote) and vote.bayes_error.value is not None:
        return {"noise": vote.bayes_error, "bias2": vote.systematic_effect, "variance": vote.variance_effect}
    if candidate.diagnosis and candidate.diagnosis.basis == "zero_one":
        return {"bias2_plus_noise": candidate.bias2_plus_noise, "variance": candidate.variance}
    return parts(candidate)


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
    # Trials are of the whole table, so they are the same all along a sweep of sizes.
    advised = {each.name: each.diagnosis for _, each in rivals if each.diagnosis}
    sizes = {each.train_size for each in candidates}
    at = f" at {count(min(sizes), 'training row')}" if len(sizes) == 1 else ""
    full = f"Projected to all {count(projected[0][1].train_size, 'row')}" if projected else ""
    linear = [(name, {"model_bias2": c.model_bias2, "estimation_bias2": c.estimation_bias2}) for name, c in listed]
    by_vote = any(each.majority_vote for each in candidates)
    finding = unmeasured(loss, candidates[0].error)
    if ranked:
        finding = [*_finding(rivals, result, at, source), _sweep(ranked)]
    return Report(
        "Bias and variance",
        f"{subject(result.data)} · {count(result.rounds, 'round')}",
        finding,
        [
            stacked_chart(
                "bias-variance",
                f"The parts of the error{at}{', by majority vote' * by_vote}",
                named,
                loss,
                source,
                compared,
            ),
            remedies.gains_chart(advised, loss, source),
            stacked_chart("projected", full, projected, loss, source),
            *sweep_charts(
                candidates,
                lambda each: {heading(key): value for key, value in {"error": each.error, **compared(each)}.items()},
                heading(loss),
                _point,
                COLOURS,
            ),
            *_curve_charts(named, of_classes=bool(result.data.classes)),
        ],
        [
            remedies.advice_grid([(name, each.diagnosis) for name, each in listed if each.diagnosis]),
            remedies.trials_grid(advised, result),
            remedies.training_grid(advised),
            remedies.specs_grid(advised),
            shares_grid(listed, compared),
            vote_grid(listed),
            terms_grid(f"Terms{at}", listed, _KOHAVI_WOLPERT if loss == "zero_one" else ""),
            terms_grid(full, projected),
            remedies.noise_grid(result),
            figures_table("Bias² of linear learners", "Model", [row for row in linear if row[1]["model_bias2"]]),
            *(_notable_rows(*pair) for pair in ranked[:1]),
            *setup_grids(result.data, candidates),
        ],
        result.warnings,
    )


def _finding(ranked: Named, result: BiasVarianceResult, at: str, source: ReportContext) -> list[str]:
    """About the learner with the lowest error, and then what would help the others."""
    learners = [pair for pair in ranked if pair[1].type != "baseline"] or ranked
    (name, best), others = learners[0], learners[1:]
    diagnosis = best.diagnosis
    # A diagnosis of 0.1.0 may rest on Brier's terms, which its result does not hold.
    cause = (
        _DOMINANT.get(diagnosis.dominant) if diagnosis and diagnosis.basis in (result.loss, "majority_vote") else None
    )
    shares = joined([f"{share(part, best)} is {term(key)}" for key, part in compared(best).items()])
    error = f"Its expected {term(result.loss)}{at} is {stated(best.error, source.interval)}"
    error += f", of which {shares}." if best.error.value else "."
    if gain := remedies.gain(diagnosis, "the error"):
        headline = f"For {quoted(name)}, {gain}."
    elif diagnosis and diagnosis.tried:
        headline = f"No remedy that was tried clearly helps {quoted(name)}."
    else:
        headline = (
            f"For {quoted(name)}, {f'{cause} dominates' if cause else 'no one term clearly dominates'} the error."
        )
    gains = [text for _, each in others if (text := remedies.gain(each.diagnosis, f"the error of {quoted(each.name)}"))]
    return [
        headline,
        f"{error} {_order(best, [pair for pair in ranked if pair[1] is not best])}".strip(),
        remedies.next_step(diagnosis, result.loss) if diagnosis else "",
        f"Among the others, {joined(gains[:_SHOWN_TRIALS])}." if gains else "",
    ]


def _order(best: BiasVarianceCandidate, others: Named) -> str:
    if not others:
        return ""
    if best.error.upper is None:
        return "Without intervals, the order of the models may be chance."
    level = [pair for pair in others if (pair[1].error.lower or 0) <= best.error.upper]
    if any(each.type == "baseline" for _, each in level):
        return "The intervals do not show it, or any other model, to beat the baseline."
    if level:
        close = joined([quoted(name) for name, _ in level], 3)
        return f"That is the lowest, though the intervals do not set it apart from {close}."
    return "That is clearly the lowest."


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
            f"Fits of {name}",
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
