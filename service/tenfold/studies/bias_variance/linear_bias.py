"""The best function that a linear learner could express, whose distance from the Bayes model is its model bias."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tenfold.arrays import Floats
from tenfold.fitting import Engine
from tenfold.learners import LEARNERS, Candidate, Inputs
from tenfold.learners.steps import StandardizeStep
from tenfold.learners.tags import narrows
from tenfold.resampling import Split
from tenfold.synthetic import Problem

ROWS, WIDEST = 20_000, 200
"""The best function is fitted on so many rows without noise, and only for so many columns."""


def own_error(candidates: Sequence[Candidate]) -> Floats:
    """A generous bound on how far each best fit is from the true best, as a share of the model bias."""
    return np.array([3 * (max(each.width, len(each.columns)) + 1) / ROWS for each in candidates])


def _span(candidate: Candidate) -> Inputs | None:
    """The columns whose combinations a candidate can express. Selecting among them is estimation, not model."""
    inputs = candidate.inputs
    if not all(option.linear and option.inputs == inputs for option in candidate.alternatives or (candidate,)):
        return None
    if any(map(narrows, inputs.steps)):
        within_span = all(narrows(step) or isinstance(step, StandardizeStep) for step in inputs.steps)
        return replace(inputs, steps=()) if within_span else None
    return inputs if candidate.width <= WIDEST else None


def best_linear_fits(
    engine: Engine, which: Sequence[int], problem: Problem, inputs: Floats, rng: np.random.Generator | None
) -> dict[int, Floats]:
    """Each linear candidate's best function at `inputs`: the best on fresh inputs, or without `rng` on these."""
    if problem.task != "regression" or problem.width > WIDEST:
        return {}
    spans = {index: span for index in which if (span := _span(engine.candidates[index]))}
    if not spans:
        return {}
    owners = {span: index for index, span in spans.items()}
    references = [
        replace(engine.candidates[index], learner=LEARNERS["linear"](), inputs=span, alternatives=())
        for span, index in owners.items()
    ]
    X = inputs if rng is None else np.vstack([inputs, problem.inputs(ROWS, rng)])
    split = Split(np.arange(0 if rng is None else len(inputs), len(X)), np.arange(len(inputs)))
    fitted = Engine(replace(engine.data, X=X, y=problem.bayes(X)), references, engine.seed).predict([split]).test
    fits = {span: fitted.values[place] for place, span in enumerate(owners) if place not in fitted.failures}
    return {index: np.asarray(fits[span], dtype=float) for index, span in spans.items() if span in fits}
