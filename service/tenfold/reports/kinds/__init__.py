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
    scores,
    selection,
    shattering,
    simulation,
)
from tenfold.reports.report import Report, ReportContext

REPORTS: dict[str, Callable[[Any, ReportContext], Report]] = {
    "studies/error": error.report,
    "studies/selection": selection.report,
    "studies/criteria": criteria.report,
    "studies/bias-variance": bias_variance.report,
    "studies/learning-curve": learning_curve.report,
    "studies/simulation": simulation.report,
    "studies/shattering": shattering.report,
    "metrics/classification": classification.report,
    "metrics/regression": regression.report,
    "metrics/comparison": comparison.report,
    "metrics/scores": scores.report,
    "metrics/bias-variance": decomposition.report,
}
"""By the endpoint's path below `/v1`."""
