"""Data, splits and candidates to predictions. Importing this does not import scikit-learn."""

from tenfold.fitting.engine import Described, Engine
from tenfold.fitting.run import Fitted
from tenfold.fitting.split_fitter import Size
from tenfold.fitting.tuning import InnerScores, Rule, Tuning
from tenfold.fitting.warming import warm

__all__ = ["Described", "Engine", "Fitted", "InnerScores", "Rule", "Size", "Tuning", "warm"]
