"""Predicted classes or probabilities, scored."""

from tenfold.evaluation.classification import ClassificationResult
from tenfold.evaluation.models import ranks_rows
from tenfold.metrics import METRICS
from tenfold.reports.calibration import risk_findings, risk_grid
from tenfold.reports.comparing import leading_metric
from tenfold.reports.predictions import commonest_mistake, confusion_chart, curve_charts
from tenfold.reports.report import Report, ReportContext
from tenfold.reports.tables import Entry, figures_table, grid, metrics_grid
from tenfold.reports.wording import count, heading, number, quoted, spelt, stated, term

_LEADING = ("accuracy", "roc_auc", "balanced_accuracy")


def report(result: ClassificationResult, source: ReportContext) -> Report:
    classes = [(each.label, each.curves) for each in result.per_class if each.curves]
    facts = [count(result.n, "row"), count(len(result.labels), "class")]
    facts += [] if result.positive is None else [f"{quoted(result.positive)} is positive"]
    facts += [] if result.threshold is None else [f"threshold {result.threshold:g}"]
    per_class: list[tuple[str, dict[str, Entry]]] = [
        (spelt(each.label), {"rows": each.support, **each.metrics}) for each in result.per_class
    ]
    thresholds: list[list[Entry]] = [
        [each.by, each.threshold, heading(name), each.apparent.get(name), estimate]
        for each in result.thresholds or []
        for name, estimate in each.corrected.items()
    ]
    first = leading_metric(result.metrics, source, "")
    metrics = dict(sorted(result.metrics.items(), key=lambda pair: pair[0] != first))
    return Report(
        "Classification metrics",
        " · ".join(facts),
        [
            *_finding(result, source),
            _cheapest_threshold(result) if source.request.get("costs") is not None else "",
            commonest_mistake(result.confusion_matrix, result.labels, source),
            *risk_findings(result.curves, result.metrics),
        ],
        [*confusion_chart(result.confusion_matrix, result.labels), *curve_charts(result.curves, classes)],
        [
            metrics_grid(metrics, {"Baseline": result.baseline.metrics}),
            *risk_grid(result.curves),
            figures_table("Each class against the rest", "Class", per_class),
            grid(
                "Best thresholds",
                ["Chosen by", "Threshold", "Metric", "On these rows", "Expected on new rows"],
                thresholds,
                "Figures on the rows that chose a threshold are optimistic.",
            ),
        ],
        result.warnings,
    )


def _cheapest_threshold(result: ClassificationResult) -> str:
    if (best := next((each for each in result.thresholds or () if each.by == "cost"), None)) is None:
        return "" if result.threshold is None else 'Another threshold may cost less: ask for "thresholds": ["cost"].'
    if (cost := best.corrected.get("expected_cost")) is None or cost.value is None:
        return ""
    return f"The cheapest threshold is {stated(best.threshold)}. With it, expect a cost of {stated(cost)} on new rows."


def _threshold_hides_skill(result: ClassificationResult, source: ReportContext) -> bool:
    """With a rare class few rows reach 0.5, and the caller did not choose that threshold."""
    unchosen = result.threshold is not None and source.request.get("threshold") is None
    return unchosen and ranks_rows(result.metrics) and any(each.metric == "accuracy" for each in result.warnings)


def _finding(result: ClassificationResult, source: ReportContext) -> list[str]:
    order = dict.fromkeys([leading_metric(result.metrics, source, _LEADING[0]), *_LEADING, *result.metrics])
    known = [name for name in order if name in result.metrics]
    if not (known := [name for name in known if result.metrics[name].value is not None]):
        return ["None of the metrics is defined for these rows."]
    name, lead = known[0], result.metrics[known[0]]
    if name == "expected_cost":  # Accuracy counts every mistake alike, which the costs deny.
        known = [each for each in known if each not in ("accuracy", "error_rate")]
    elif name == "accuracy":
        known = [each for each in known if each != "error_rate"]
    if name == "accuracy" and _threshold_hides_skill(result, source):
        return [
            f"ROC AUC is {stated(result.metrics['roc_auc'], source.interval)}, better than chance.",
            f"At the default threshold of {result.threshold:g}, accuracy is {stated(lead)}: not clearly above the "
            f"{number(result.baseline.metrics[name])} of always predicting {quoted(result.baseline.label)}.",
        ]
    others = " ".join(f"{heading(other)} is {stated(result.metrics[other])}." for other in known[1:3])
    headline = f"{heading(name)} is {stated(lead, source.interval)}"
    if name == "expected_cost":
        headline += " a row" + ("" if result.threshold is None else f" at the threshold {result.threshold:g}")
    if (baseline := result.baseline.metrics.get(name)) is None:
        return [f"{headline}.", others]
    if lead.lower is not None and lead.upper is not None:
        if lead.lower <= baseline <= lead.upper:
            headline += ", which this data cannot tell from the baseline"
        else:
            better = (lead.lower > baseline) == METRICS[name].higher_is_better
            headline += f", {'better' if better else 'worse'} than the baseline"
    always = f"the commonest class, {quoted(result.baseline.label)}"
    if METRICS[name].needs == "probabilities":
        always = "the classes' shares"
    elif name == "expected_cost":
        always = "the cheapest class"
    return [f"{headline}.", f"The baseline always predicts {always}; its {term(name)} is {number(baseline)}. {others}"]
