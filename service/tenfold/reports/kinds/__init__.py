"""One module for each kind of result. Each has `report(result, source)`."""

from collections.abc import Callable
from typing import Any

from tenfold.reports.kinds import (
    bias_variance,
    classification,
    comparison,
    criteria,
    decomposition,
    error,
    learning_curve,
    regression,
    selection,
    shattering,
    simulation,
)
from tenfold.reports.report import Report, ReportContext

STUDY_REPORTS: dict[str, Callable[[Any, ReportContext], Report]] = {
    "error": error.report,
    "selection": selection.report,
    "criteria": criteria.report,
    "bias-variance": bias_variance.report,
    "learning-curve": learning_curve.report,
    "simulation": simulation.report,
    "shattering": shattering.report,
}
ENDPOINT_REPORTS: dict[str, Callable[[Any, ReportContext], Report]] = {
    "classification": classification.report,
    "regression": regression.report,
    "comparison": comparison.report,
    "bias-variance": decomposition.report,
}
