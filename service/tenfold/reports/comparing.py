"""Several models by one metric: their order, and what the intervals let one say about it."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from tenfold.metrics import METRICS
from tenfold.metrics.mean_score import MEAN
from tenfold.reports import charts
from tenfold.reports.report import Chart, ReportContext
from tenfold.reports.wording import heading, joined, only, quoted, stated, term
from tenfold.schemas import Difference, Estimate, Notice

KNOWN_METRICS = METRICS | {"mean_score": replace(MEAN, direction="higher"), "mean_loss": MEAN}
_BETTER = {
    "lower": "lower is better",
    "higher": "higher is better",
    "zero": "nearer zero is better",
    "one": "nearer 1 is better",
    "neither": "neither way is better",
}
_UNADJUSTED = " They do not allow for the number of pairs."


def axis(metric: str) -> str:
    return f"{heading(metric)} ({_BETTER[KNOWN_METRICS[metric].direction]})"


def leading_metric(metrics: Collection[str], source: ReportContext, usual: str) -> str:
    """The cost where the request has costs and does not pick by something else; otherwise the `usual` one."""
    costed = source.request.get("costs") is not None and source.request.get("select_by") is None
    return "expected_cost" if costed and "expected_cost" in metrics else usual


def best_first(scores: Mapping[str, Estimate], metric: str) -> list[tuple[str, Estimate]]:
    named = list(scores.items())
    badness = KNOWN_METRICS[metric].badness(np.array([each.value for _, each in named], dtype=float))
    return [named[index] for index in np.argsort(badness, kind="stable")]


def overlap(one: Estimate, other: Estimate) -> bool:
    """Estimates without bounds are never known to differ."""
    if one.lower is None or one.upper is None or other.lower is None or other.upper is None:
        return True
    return one.lower <= other.upper and other.lower <= one.upper


def unmeasured(metric: str, estimate: Estimate) -> list[str]:
    """The finding where there is no figure to report."""
    return [f"No model has a value of {term(metric)}.", estimate.reason or ""]


def no_better_than_baseline(warnings: Sequence[Notice], metric: str) -> dict[str, list[str]]:
    """The models that were not shown to beat a constant prediction, by the metric that judged them."""
    found: dict[str, list[str]] = {}
    for warning in warnings:
        if warning.code == "no_better_than_baseline" and warning.models:
            # R² is a rescaled MSE, so the two judge alike.
            alike = {warning.metric, metric} <= {"r2", "mse", "rmse"}
            found.setdefault(metric if alike else warning.metric or metric, []).extend(warning.models)
    return found


def verdict(
    scores: Mapping[str, Estimate],
    differences: Sequence[Difference],
    metric: str,
    source: ReportContext,
    warnings: Sequence[Notice],
    baselines: Collection[str] = (),
) -> tuple[list[str], bool]:
    """The finding, and whether it has a winner. `baselines` names the models that predict a constant.

    The warnings say who beats those, since a few extreme rows can leave the paired test open.
    """
    (best, score), *_ = ranked = best_first(scores, metric)
    if score.value is None:
        return unmeasured(metric, score), False
    weak = no_better_than_baseline(warnings, metric)
    models = [name for name, each in ranked if each.value is not None and name not in baselines]
    tests = _against(best, differences, metric)
    level = [name for name in baselines if name in tests and (tests[name].p_adjusted or 0) >= 1 - source.confidence]
    tied = bool(level) and metric == "expected_cost"  # A cost can lead the report where the warnings judge by another.
    if wins := not (models and (best in baselines or best in weak.get(metric, ()) or tied)):
        finding = _lead([each for each in ranked if each[0] not in level], tests, metric, source)
    else:
        doubtful = {learner_of(name) for name in [best, *weak.pop(metric, ())]}
        if len(models) == 1 or best in baselines or doubtful >= set(map(learner_of, models)) or tied:
            who = f"{quoted(models[0])} does not clearly beat" if len(models) == 1 else "No model clearly beats"
        else:
            who = f"{quoted(best)} leads here, but does not clearly beat"
        constant = "here always predicts the cheapest class" if metric == "expected_cost" else "ignores the features"
        finding = [
            f"{who} the baseline by {term(metric)}.",
            f"The baseline {constant}. For {quoted(models[0])}, {term(metric)} is "
            f"{stated(scores[models[0]], source.interval)}.",
        ]
    for judge, names in weak.items():
        finding.append(f"By {term(judge)}, a constant prediction may do as well as {joined(list(map(quoted, names)))}.")
    return finding, wins


def learner_of(name: str) -> str:
    """A candidate's name without its settings."""
    return name.partition("(")[0]


def _lead(
    ranked: Sequence[tuple[str, Estimate]], against: Mapping[str, Difference], metric: str, source: ReportContext
) -> list[str]:
    """Which model leads, and whether the paired tests bear the lead out."""
    (best, score), *others = ranked
    has = f"{term(metric)} is {stated(score, source.interval)}"
    if not (rivals := [name for name, each in others if each.value is not None]):
        return [f"For {quoted(best)}, {has}.", "No other model has a value to compare it with." if others else ""]
    tests = {name: each.p_adjusted for name, each in against.items()}
    # Two figures on either side of the ideal can differ, and yet be equally near it.
    if not KNOWN_METRICS[metric].monotone or all(tests.get(name) is None for name in rivals):
        return [f"{quoted(best)} has the best {term(metric)} here, but its lead is untested.", f"Its {has}."]
    close = [quoted(name) for name in rivals if (p := tests.get(name)) is None or p >= 1 - source.confidence]
    beaten = [name for name in map(quoted, rivals) if name not in close]
    if not close:
        return [
            f"{quoted(best)} is clearly best by {term(metric)}.",
            f"Its {has}. Paired tests put it ahead of {joined(beaten, 3)}.",
        ]
    tested = "Paired tests that allow for the number of pairs" if len(rivals) > 1 else "A paired test"
    outcome = f"put it ahead of {joined(beaten, 3)}" if beaten else "found no clear lead"
    return [
        f"{quoted(best)} has the best {term(metric)}, but this data cannot tell it from {joined(close, 2)}.",
        f"Its {has}. {tested} {outcome}.",
    ]


def _against(best: str, differences: Sequence[Difference], metric: str) -> dict[str, Difference]:
    """Each other model minus the best."""
    found = {}
    for each in differences:
        if each.metric == metric and each.b == best:
            found[each.a] = each
        elif each.metric == metric and each.a == best:
            turned = {"value": each.value, "lower": each.upper, "upper": each.lower}
            found[each.b] = each.model_copy(update={key: value and -value for key, value in turned.items()})
    return found


def comparison_charts(
    scores: Mapping[str, Estimate], differences: Sequence[Difference], metric: str, source: ReportContext
) -> list[Chart]:
    ranked = best_first(scores, metric)
    best, against = ranked[0][0], _against(ranked[0][0], differences, metric)
    gaps = [(name, against[name]) for name, _ in ranked if name in against]
    return [
        Chart(
            "errors",
            f"{heading(metric)} of each model",
            "The best comes first." + source.key("Bars") + only(charts.MOST_BARS, len(ranked), "best"),
            charts.intervals(ranked, axis(metric)),
        ),
        Chart(
            "differences",
            "Distance from the best",
            f"Each model minus {quoted(best)}, on the same rows. The dashed line is no difference."
            + source.key("Bars")
            + (_UNADJUSTED if source.intervals and len(gaps) > 1 else "")
            + only(charts.MOST_BARS, len(gaps), "nearest"),
            charts.intervals(gaps, f"Difference in {term(metric)}", reference=0),
        ),
    ]
