"""Whether a model's probabilities can be believed, and whether acting on them pays."""

from collections.abc import Mapping
from itertools import groupby

import numpy as np

from tenfold.inference.calibration import WARNING_LEVEL
from tenfold.inference.curves import CalibrationCurve, Curves
from tenfold.inference.decision import DecisionCurve
from tenfold.metrics import METRICS
from tenfold.reports import charts
from tenfold.reports.charts import Line, Point
from tenfold.reports.comparing import overlap
from tenfold.reports.report import Cell, Chart, ReportTable
from tenfold.reports.tables import grid
from tenfold.reports.wording import heading, number, probability, stated
from tenfold.schemas import Estimate

_FIGURES = ("calibration_slope", "calibration_intercept", "observed_expected")
_TITLES = "Predicted probability", "Observed share"


def calibration_spec(lines: list[Line], whole: CalibrationCurve | None) -> charts.Spec:
    """The whole model's smooth curve over its ranges, or else `lines` of ranges. Rare events get shorter axes."""
    if whole is None or (smooth := whole.smooth) is None or len(smooth.predicted) < 3:
        return charts.lines(lines, *_TITLES, unit=True, joined=len(lines) > 1, guides=[charts.DIAGONAL])
    top = min(1.0, 1.05 * max(*smooth.predicted, *(smooth.upper or smooth.observed), *whole.predicted, *whole.observed))
    return charts.lines(
        [Line.of("smooth", smooth.predicted, smooth.observed, smooth.lower, smooth.upper)],
        *_TITLES,
        dots=False,
        x_span=[0, top],
        y_span=[0, top],
        guides=[[Point(0, 0), Point(top, top)]],
        marks=Line.of("ranges", whole.predicted, whole.observed).points,
    )


def decision_chart(curve: DecisionCurve | None, whose: str = "") -> list[Chart]:
    """Drawn a little past the last threshold at which anything gains, and a little below zero."""
    if curve is None or (top := max(*(curve.upper or curve.net_benefit), curve.treat_all[0])) <= 0:
        return []
    thresholds, floor = np.array(curve.thresholds), -top / 5
    gaining = np.flatnonzero(np.maximum(curve.net_benefit, curve.treat_all) > top / 100)
    shown = max(10, int(thresholds.searchsorted(1.5 * thresholds[gaining.max(initial=0)], side="right")))

    def line(name: str, *columns: list[float] | None) -> Line:
        above = [None if each is None else np.maximum(each[:shown], floor).tolist() for each in columns]
        return Line(name, [each for each in Line.of(name, curve.thresholds[:shown], *above).points if each.y != floor])

    spec = charts.lines(
        [line("Model", curve.net_benefit, curve.lower, curve.upper), line("Treat all", curve.treat_all)],
        "Risk threshold",
        "Net benefit",
        dots=False,
        x_span=[0, thresholds[shown - 1]],
        y_span=[floor, 1.05 * top],
        guides=[[Point(0, 0), Point(thresholds[shown - 1], 0)]],
    )
    caption = "The model is worth acting on where it lies above treating all rows and the grey line of treating none."
    return [Chart("decision", "Decision curve", whose + caption, spec)]


def risk_findings(curves: Curves | None, metrics: Mapping[str, Estimate]) -> list[str]:
    """On calibration, with the figures that are clearly off, and on the decision curve. Release 0.1 had neither."""
    if curves is None or curves.calibration is None or (smooth := curves.calibration.smooth) is None:
        return []
    gaps = (
        f"they are {number(smooth.error.value, 2)} from the observed share on average, where noise alone would give "
        f"{number(smooth.error_if_calibrated, 2)}."
    )
    opening = "The probabilities cannot be tested on so few independent rows:"
    if smooth.p_value is not None:
        shown = "are miscalibrated" if smooth.p_value < WARNING_LEVEL else "are not clearly miscalibrated"
        opening = f"The probabilities {shown}:"
    ideals = {name: METRICS[name].ideal for name in _FIGURES if name in metrics}
    calibration = f"{opening} {gaps}" + "".join(
        f" {heading(name)} is {stated(metrics[name])}; the ideal is {ideal:g}."
        for name, ideal in ideals.items()
        if not overlap(metrics[name], Estimate.of(ideal, ideal, ideal))
    )
    return [calibration] if curves.decision is None else [calibration, _decision_finding(curves.decision)]


def risk_grid(curves: Curves | None, whose: str = "") -> list[ReportTable]:
    """The figures that `risk_findings` gives beside the metrics."""
    if curves is None or curves.calibration is None or (smooth := curves.calibration.smooth) is None:
        return []
    rows = [
        ("Mean gap between predicted and observed", number(smooth.error.value, 2)),
        ("The gap that noise alone would give", number(smooth.error_if_calibrated, 2)),
        ("p, in a test of calibration", probability(smooth.p_value)),
    ]
    if curves.decision and (useful := _useful_thresholds(curves.decision)):
        rows.append(("Risk thresholds with a net benefit", f"{useful[0]:g} to {useful[-1]:g}"))
    return [grid("The probabilities", ["Figure", "Value"], ([name, Cell(text)] for name, text in rows), whose)]


def _useful_thresholds(curve: DecisionCurve) -> list[float]:
    """The longest run at which the model beats treating all rows and treating none."""
    ahead = np.array(curve.lower or curve.net_benefit) > np.maximum(curve.treat_all, 0) + 1e-12
    runs = [[curve.thresholds[i] for i in run] for gains, run in groupby(range(len(ahead)), ahead.__getitem__) if gains]
    return max(runs, key=len, default=[])


def _decision_finding(curve: DecisionCurve) -> str:
    beats = f"{'clearly ' if curve.lower else ''}beats treating all rows or none"
    if not (useful := _useful_thresholds(curve)):
        return f"There is no risk threshold at which acting on them {beats}."
    low, *rest = useful
    where = f"risk thresholds from {low:g} to {rest[-1]:g}" if rest else f"a risk threshold of {low:g}"
    return f"Acting on them {beats} at {where}."
