"""Synthetic problems with a known Bayes model."""

from tenfold.synthetic.problem import Problem, ProblemFamily, draw_classes
from tenfold.synthetic.registry import PROBLEMS, ProblemEntry, ProblemSpec, catalog

__all__ = ["PROBLEMS", "Problem", "ProblemEntry", "ProblemFamily", "ProblemSpec", "catalog", "draw_classes"]
