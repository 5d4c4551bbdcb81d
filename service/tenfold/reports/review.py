"""Adds a result's gate and segments to the report of its kind."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from tenfold.evaluation.review import Review
from tenfold.reports.comparing import leading_metric
from tenfold.reports.gates import gate_charts, gate_finding, gate_table
from tenfold.reports.report import Report, ReportContext
from tenfold.reports.segments import (
    SegmentView,
    figures_by_model,
    none_weak_finding,
    weak_chart,
    weak_finding,
    weak_table,
)
from tenfold.schemas import Estimate

_LEADING = ("roc_auc", "balanced_accuracy", "pinball", "mae")
"""Those of classes do not follow a segment's mix of classes, as accuracy and the losses do."""


def with_review(report: Report, result: Review, source: ReportContext) -> Report:
    """A gate's verdict leads the page. Segments follow the kind's own finding, first chart and first table."""
    finding, charts, tables = list(report.finding), [], []
    if weak := result.weak_segments:
        finding.append(weak_finding(weak))
        charts.append(weak_chart(weak, source))
        tables.append(weak_table(weak))
    if view := _view(result, report.leader, source):
        finding += view.finding()
        charts.append(view.chart())
        tables += view.tables()
    if weak == []:
        finding.append(none_weak_finding(view))
    charts = [*report.charts[:1], *charts, *report.charts[1:]]
    tables = [*report.tables[:1], *tables, *report.tables[1:]]
    if gate := result.gate:
        finding, charts = [*gate_finding(gate), *finding], [*gate_charts(gate), *charts]
        tables.insert(0, gate_table(gate, source))
    return replace(report, finding=finding, charts=charts, tables=tables)


def _view(result: Review, leader: str, source: ReportContext) -> SegmentView | None:
    """Of the gate's candidate, or else of the finding's `leader`. A candidate whose fits failed has no segments."""
    if not result.segments:
        return None
    own, overall = figures_by_model(result.segments[0]), _overall(result)
    names = list(own)
    gated = [rule.metric for rule in result.gate.rules] if result.gate else []
    shared = [metric for metric in overall[names[0]] if all(metric in own[name].metrics for name in names)]
    preferred = [*gated, *(source.request.get("metrics") or ()), *_LEADING, *shared]
    metric = leading_metric(shared, source, next(each for each in preferred if each in shared))
    candidate = result.gate.candidate if result.gate else None
    model = next(name for name in (candidate or leader, leader, *names) if name in own)
    return SegmentView(result.segments, model, metric, overall[model][metric], source)


def _overall(result: Any) -> Mapping[str, Mapping[str, Estimate]]:
    if hasattr(result, "metrics"):
        return {"": result.metrics}
    models = result.models if hasattr(result, "models") else {each.name: each for each in result.candidates}
    return {name: each.metrics for name, each in models.items()}
