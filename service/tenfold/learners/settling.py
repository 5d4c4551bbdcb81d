"""Defaults that depend on the data: how the columns are coded, and the solver that will reach the optimum.

They are settled before any fit and never from the target, so a result's `params` and `pipeline` say what every fit did.
"""

from dataclasses import replace

import numpy as np

from tenfold.arrays import Floats, Ints
from tenfold.errors import InputError
from tenfold.learners.candidate import Inputs
from tenfold.learners.coding import Coding, too_wide
from tenfold.learners.columns import ColumnFacts
from tenfold.learners.design import DEPENDENT
from tenfold.learners.kinds.least_squares import LinearLearner
from tenfold.learners.kinds.logistic import LogisticLearner
from tenfold.learners.learner import Learner
from tenfold.learners.names import label, shown, stage_labels
from tenfold.learners.parameters import SINGLE_PRECISION_MAX
from tenfold.learners.steps import (
    CodingStep,
    ImputeStep,
    OneHotStep,
    PolynomialStep,
    StandardizeStep,
    Step,
    TargetEncodeStep,
)

_MOST_CELLS = 100_000_000
_NEARLY_DROPPED = 1e-5
"""LinearRegression drops a direction whose singular value is below 1e-6 of the largest."""
_MOST_PROBED_COLUMNS = 60
_LARGEST_NORM = 3e7
"""Its square bounds the Hessian's condition number at C = 1, and scikit-learn's Newton solver gives up near 4e15."""


def coded_inputs(
    learner: Learner, columns: tuple[int, ...] | range, steps: tuple[Step, ...], facts: ColumnFacts, pointer: str
) -> Inputs:
    """The inputs of the learner at `pointer`, with its coding steps taken out of `steps`."""
    given = {type(step): step for step in steps if isinstance(step, CodingStep)}
    if late := [place for place, step in enumerate(steps) if isinstance(step, CodingStep) and place >= len(given)]:
        place = f"{pointer}/preprocess/{late[0]}"
        raise InputError(f"{place}: {steps[late[0]].type} works on the table's columns. Put it first, once.", place)
    inputs = Inputs(columns, steps[len(given) :])
    levels, missing = facts.levels[inputs.index], facts.missing[inputs.index]
    if not (levels.any() or missing.any() or TargetEncodeStep in given):
        return inputs

    # Trees split alike on any scale, so scaling is no reason to withhold categories or missing cells from them.
    unchanged = all(isinstance(step, StandardizeStep) for step in inputs.steps)
    unchanged = unchanged and facts.magnitudes[inputs.index].max(initial=0) <= SINGLE_PRECISION_MAX
    native = unchanged and learner.most_levels > 0 and OneHotStep not in given
    gaps = (missing & (levels == 0)).any()
    keeps_gaps = unchanged and learner.takes_missing and ImputeStep not in given and gaps
    if keeps_gaps or (native and levels.any()):
        inputs = replace(inputs, steps=())

    encoder, impute = given.get(TargetEncodeStep), given.get(ImputeStep)
    targeted = np.zeros(len(levels), dtype=bool)
    if isinstance(encoder, TargetEncodeStep):
        place = f"{pointer}/preprocess/{steps.index(encoder)}/params/columns"
        targeted = (levels > 0) & np.isin(columns, _targeted(encoder, facts, place))
    if native:
        targeted |= levels > learner.most_levels
    elif OneHotStep not in given:
        targeted[too_wide(levels * ~targeted, len(facts.data), facts.shape.encoded_width, _MOST_CELLS)] = True
    coding = Coding(
        None if keeps_gaps else impute if gaps and isinstance(impute, ImputeStep) else ImputeStep(),
        not (native and levels[~targeted].any()),
        tuple(np.array(columns, dtype=np.int64)[targeted].tolist()),
        encoder if isinstance(encoder, TargetEncodeStep) else TargetEncodeStep(),
    )
    return replace(inputs, coding=coding)


def _targeted(step: TargetEncodeStep, facts: ColumnFacts, pointer: str) -> tuple[int, ...] | range:
    if step.columns is None:
        return range(len(facts.levels))
    named = facts.find(step.columns, pointer)
    if number := next((name for name, column in zip(step.columns, named, strict=True) if not facts.levels[column]), ""):
        detail = f'{number[:60]!r} holds numbers. To encode it, set it to "category" in `column_types`.'
        raise InputError(f"{pointer}: {detail}", pointer)
    return named


def coded_widths(inputs: Inputs, facts: ColumnFacts) -> Ints:
    """At most how many columns each of the inputs' own becomes."""
    coding, levels = inputs.coding, facts.levels[inputs.index]
    widths = np.maximum(levels * coding.one_hot, 1)
    if coding.impute and coding.impute.add_indicator:
        widths += facts.missing[inputs.index] & (levels == 0)
    if coding.targeted:
        widths[np.isin(inputs.columns, coding.targeted)] = facts.shape.encoded_width
    return widths


def coding_labels(inputs: Inputs, facts: ColumnFacts) -> list[str]:
    """The stages of a result's `pipeline` that come before the other steps."""
    coding, levels, labels = inputs.coding, facts.levels[inputs.index], []
    if coding.impute and (facts.missing[inputs.index] & (levels == 0)).any():
        labels += stage_labels(coding.impute)
    if coding.targeted:
        names = [facts.data.features[column].name for column in coding.targeted]
        labels.append(label(TargetEncodeStep.type, shown(coding.target_encode) | {"columns": names}))
    if np.count_nonzero(levels) > len(coding.targeted):
        labels.append(OneHotStep.type if coding.one_hot else "native_categories")
    return labels


def conditioned(learner: Learner, inputs: Inputs, facts: ColumnFacts) -> tuple[Learner, Inputs]:
    """Standardize where the scales would defeat a solver that the caller did not choose."""
    if isinstance(learner, LinearLearner) and learner.keeps_columns and _nearly_singular(inputs, facts):
        intercept, learner = learner.fit_intercept, learner.model_copy(update={"tol": DEPENDENT})
    elif isinstance(learner, LogisticLearner) and not (learner.solver_chosen or inputs.steps) and _huge(inputs, facts):
        intercept = learner.fit_intercept
    else:
        return learner, inputs
    # Left as they are, one-hot columns keep their penalty, and an unseen level its prediction.
    spared = {"with_mean": not intercept, "indicators": not inputs.steps and facts.levels[inputs.index].any()}
    step = StandardizeStep.model_validate({name: False for name, off in spared.items() if off})
    return learner, inputs if inputs.steps[-1:] == (step,) else replace(inputs, steps=(*inputs.steps, step))


@np.errstate(all="ignore")
def _huge(inputs: Inputs, facts: ColumnFacts) -> bool:
    squares = np.square(facts.sample[:, inputs.index]).mean(axis=0) * len(facts.data)
    return bool(squares.max(initial=0) > _LARGEST_NORM**2)


@np.errstate(all="ignore")
def _nearly_singular(inputs: Inputs, facts: ColumnFacts) -> bool:
    """Whether a sample of the design, in its own units, has a real direction that LinearRegression would drop."""
    X = facts.sample[:, inputs.index]
    X = X[:, np.ptp(X, axis=0) > 0]
    for step in inputs.steps:
        if isinstance(step, StandardizeStep):
            X = (X - X.mean(axis=0) * step.with_mean) / (X.std(axis=0) if step.with_std else 1)
        elif isinstance(step, PolynomialStep) and not step.interaction_only and X.shape[1] <= _MOST_PROBED_COLUMNS:
            X = np.hstack([X**power for power in range(1, max(step.degree, 1) + 1)])
        else:
            return False
    X = X[:, np.isfinite(spreads := X.std(axis=0)) & (spreads > 0)]
    if X.shape[1] < 2:
        return False
    if (spreads := X.std(axis=0)).min() < _NEARLY_DROPPED * spreads.max():
        return True
    return X.shape[1] <= _MOST_PROBED_COLUMNS and _has_faint_direction(X - X.mean(axis=0))


def _has_faint_direction(X: Floats) -> bool:
    values = np.linalg.svd(X, compute_uv=False)
    return bool(((values > DEPENDENT * values[0]) & (values < _NEARLY_DROPPED * values[0])).any())
