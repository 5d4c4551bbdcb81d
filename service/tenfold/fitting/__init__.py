"""Data, splits and candidates to predictions. Importing this does not import scikit-learn."""

from tenfold.fitting.diagnostics import FitDiagnostics
from tenfold.fitting.engine import Engine, FitRequest
from tenfold.fitting.predictors import Size
from tenfold.fitting.preprocessing import missing_counts
from tenfold.fitting.result import ResampleResult
from tenfold.fitting.tuning import InnerScores, Rule, Tuning
from tenfold.fitting.warming import warm
from tenfold.learners.threads import threads

__all__ = [
    "Engine",
    "FitDiagnostics",
    "FitRequest",
    "InnerScores",
    "ResampleResult",
    "Rule",
    "Size",
    "Tuning",
    "missing_counts",
    "threads",
    "warm",
]
