"""Pictures of one model's predictions, whether the caller or a study made them."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from tenfold.inference.curves import Curves
from tenfold.reports import charts
from tenfold.reports.calibration import calibration_spec, decision_chart
from tenfold.reports.charts import DIAGONAL, MOST_LINES, Line, Point
from tenfold.reports.report import Chart, ReportContext
from tenfold.reports.wording import number, only, quoted, spelt
from tenfold.schemas import Label
from tenfold.studies.assessment.reporting import Assessed
from tenfold.tables import DataReport

_MOST_CLASSES = 20
_MOST_DOTS = 500
_MOST_BANDS = 3

Matrix = Sequence[Sequence[float]]


def confusion_chart(matrix: Matrix | None, labels: Sequence[Label], whose: str = "") -> list[Chart]:
    if not matrix:
        return []
    counts = np.array(matrix)
    wrong = counts - np.diag(counts.diagonal())
    mistakes = np.maximum(wrong.max(axis=0), wrong.max(axis=1))
    shown = np.sort(np.argsort(-mistakes, kind="stable")[:_MOST_CLASSES])
    names = [spelt(labels[index]) for index in shown]
    spec = charts.heat_map(names, counts[np.ix_(shown, shown)].tolist(), counts[shown].sum(axis=1).tolist())
    caption = f"{whose}The diagonal holds the correct predictions. Darker cells hold more of their true class."
    caption += only(len(shown), len(labels), "most confused classes")
    return [Chart("confusion-matrix", "Confusion matrix", caption, spec)]


def commonest_mistake(matrix: Matrix | None, labels: Sequence[Label], source: ReportContext) -> str:
    if not matrix:
        return ""
    counts = np.array(matrix)
    mistakes = counts - np.diag(counts.diagonal())
    truth, guess = divmod(int(mistakes.argmax()), len(counts))
    if not mistakes[truth, guess]:
        return ""
    often = "happens once" if mistakes[truth, guess] == 1 else f"happens {number(mistakes[truth, guess])} times"
    if source.request.get("weights") is not None and source.request.get("weight_type") != "frequency":
        often = f"has a total weight of {number(mistakes[truth, guess])}"
    verb = "The commonest mistake" if (mistakes == mistakes.max()).sum() == 1 else "One of the commonest mistakes"
    return f"{verb} is to predict {quoted(labels[guess])} for {quoted(labels[truth])}, which {often}."


def curve_charts(curves: Curves | None, classes: Sequence[tuple[Label, Curves]], whose: str = "") -> list[Chart]:
    """ROC, PR, calibration and decision: of the whole model where it has them, and otherwise of its weakest classes."""
    weakest = sorted(classes, key=lambda each: np.trapezoid(roc.tpr, roc.fpr) if (roc := each[1].roc) else np.inf)
    each_class = [(spelt(label), found) for label, found in weakest[:MOST_LINES]]
    whole = [("all rows", curves)] if curves else []
    ranked = whole if curves and curves.roc else each_class
    calibrated = whole if curves and curves.calibration else each_class
    by_class = " Each class against the rest." + only(len(each_class), len(classes), "weakest classes")

    def chart(name: str, title: str, caption: str, of: object, spec: charts.Spec) -> Chart:
        return Chart(name, title, whose + caption + (by_class if of is each_class else ""), spec)

    rocs = [Line.of(name, roc.fpr, roc.tpr, roc.lower, roc.upper) for name, each in ranked if (roc := each.roc)]
    if len(rocs) > _MOST_BANDS:
        rocs = [Line(line.name, [Point(point.x, point.y) for point in line.points]) for line in rocs]
    bands = " Bands are pointwise intervals." if rocs and rocs[0].points[0].lower is not None else ""
    likeliest = " Of each row's likeliest class." if classes and calibrated is whole else ""
    smooth = curves and curves.calibration and curves.calibration.smooth
    smoothed = " The curve is a spline through all rows; dots are ranges of them." if smooth else ""
    prs = [Line.of(name, pr.recall, pr.precision) for name, each in ranked if (pr := each.pr)]
    ranges = [
        Line.of(name, bins.predicted, bins.observed, bins.lower, bins.upper)
        for name, each in calibrated
        if (bins := each.calibration)
    ]
    chance = [[Point(x, curves.pr.prevalence) for x in (0, 1)]] if curves and curves.pr else []
    return [
        chart(
            "roc",
            "ROC curve",
            f"Nearer the top left is better; the grey line is guessing.{bands}",
            ranked,
            charts.lines(rocs, "False positive rate", "True positive rate", unit=True, dots=False, guides=[DIAGONAL]),
        ),
        chart(
            "pr",
            "Precision and recall",
            f"Nearer the top right is better{'; the grey line is guessing' if chance else ''}.",
            ranked,
            charts.lines(prs, "Recall", "Precision", unit=True, dots=False, steps=True, guides=chance),
        ),
        chart(
            "calibration",
            "Calibration",
            f"On the grey line, the probabilities come true as often as they say.{smoothed}{likeliest}",
            calibrated,
            calibration_spec(ranges, curves.calibration if curves else None),
        ),
        *decision_chart(curves.decision if curves else None, whose),
    ]


def scatter_chart(y_true: Sequence[float], y_pred: Sequence[float], rows: int, whose: str = "") -> Chart:
    both = [*y_true, *y_pred]
    exact = [Point(end, end) for end in (min(both, default=0), max(both, default=0))]
    spec = charts.lines(
        [Line.of("rows", y_true, y_pred)], "True value", "Predicted value", joined=False, guides=[exact]
    )
    caption = f"{whose}A dot is a row; on the grey line it is predicted exactly." + only(
        len(y_true), rows, "rows drawn at random out"
    )
    return Chart("predicted-against-true", "Predicted against true", caption, spec)


def out_of_sample_charts(figures: Assessed, data: DataReport, source: ReportContext, name: str | None) -> list[Chart]:
    """Of the named candidate, or else of whatever each split picked."""
    whose = f"{quoted(name) if name else 'The picked models'}, out of sample. "
    if data.classes:
        classes = list(zip(data.classes, figures.class_curves or [], strict=False))
        matrix = confusion_chart(figures.confusion_matrix, data.classes, whose)
        return [*matrix, *curve_charts(figures.curves, classes, whose)]
    if (frame := source.predictions()) is None:
        return []
    frame = frame.filter(pl.col("y_pred").is_finite(), pl.col("candidate") == name if name else True)
    frame = frame.unique("row", keep="first", maintain_order=True)
    dots = frame.sample(min(_MOST_DOTS, len(frame)), seed=0)
    return [scatter_chart(dots["y_true"].to_list(), dots["y_pred"].to_list(), len(frame), whose)]
