"""The learners of a study that names none: ordinary specs, sized to the table's shape."""

from math import sqrt
from typing import Any

import numpy as np

from tenfold.arrays import Ints
from tenfold.learners.coding import too_wide
from tenfold.learners.columns import ColumnFacts
from tenfold.learners.spec import LearnerSpec, parse_learner
from tenfold.resampling import Units
from tenfold.resampling.time_series import time_steps
from tenfold.tables.dataset import Dataset

# A tie goes to the first.
_ALPHAS = [1, 0.01, 0.1, 3, 10, 30, 100, 300, 1000, 10_000]
_CS = [1, 0.1, 0.01, 0.3, 0.03, 0.001, 10, 100]
_MOST_COLUMNS, _MOST_CELLS = 300, 40_000_000
"""Of the linear model's matrix. Categories that would take it further are target encoded."""
_MOST_TUNED_ROWS, _MOST_TUNED_CELLS = 20_000, 2_000_000
"""On more rows the penalty hardly matters. The cells bound the time of a search for C."""
_FEWEST_TO_SPLIT = 20
_EARLY_STOPPING_ROWS, _MOST_ROWS_FOR_MORE_ROUNDS = 2000, 100_000
_ROWS_A_LEVEL = 20
"""scikit-learn's booster passes over a level that has fewer than 10 rows in a node."""


def first_look(data: Dataset) -> list[LearnerSpec]:
    """A baseline, a linear model with a tuned penalty, and a booster."""
    facts = ColumnFacts(data)
    levels = np.zeros_like(facts.levels)
    levels[list(facts.unnamed)] = facts.levels[list(facts.unnamed)]
    return [parse_learner(spec) for spec in ("baseline", _linear(facts, levels), _booster(facts, levels))]


def _linear(facts: ColumnFacts, levels: Ints) -> dict[str, Any]:
    """Numbers are standardised and one-hot columns are not, so that the penalty shrinks rare levels most."""
    data, encoded_width = facts.data, facts.shape.encoded_width
    targeted = too_wide(levels, len(data), encoded_width, min(_MOST_CELLS, _MOST_COLUMNS * len(data)))
    steps = [
        {"type": "impute", "params": {"add_indicator": True}},
        *_target_encoding(data, targeted),
        {"type": "standardize", "params": {"indicators": False} if levels.any() or facts.missing.any() else {}},
    ]
    tuned = len(data) <= _MOST_TUNED_ROWS and _can_split(data)
    if data.classes is None:
        return {"type": "ridge", "preprocess": steps, "tune": {"alpha": _ALPHAS} if tuned else {}}
    width = len(levels) + levels.sum() - levels[targeted].sum()
    cells = len(data) * width * encoded_width
    tried = _CS if cells <= _MOST_TUNED_CELLS / 10 else _CS[:3]
    search = {"C": tried} if tuned and cells <= _MOST_TUNED_CELLS else {}
    return {"type": "logistic", "preprocess": steps, "tune": search}


def _booster(facts: ColumnFacts, levels: Ints) -> dict[str, Any]:
    """scikit-learn's defaults suit 10,000 rows. Fewer get smaller trees with smaller leaves."""
    data, rows = facts.data, len(facts.data)
    params: dict[str, Any] = {
        "max_leaf_nodes": min(max(round(sqrt(rows) / 3), 6), 31),
        "min_samples_leaf": min(max(rows // 50, 2), 20),
        "max_features": 0.5 if len(facts.unnamed) > 3 else 1.0,
        "l2_regularization": 1.0,
        "early_stopping": rows >= _EARLY_STOPPING_ROWS and _can_split(data),
    }
    if params["early_stopping"] and rows <= _MOST_ROWS_FOR_MORE_ROUNDS:
        params["max_iter"] = 300
    sparse = np.flatnonzero((levels > max(facts.shape.encoded_width, 2)) & (levels * _ROWS_A_LEVEL > rows))
    return {"type": "hist_gradient_boosting", "params": params, "preprocess": _target_encoding(data, sparse)}


def _target_encoding(data: Dataset, columns: Ints) -> list[dict[str, Any]]:
    names = [data.features[column].name for column in columns]
    return [{"type": "target_encode", "params": {"columns": names}}] if names else []


def _can_split(data: Dataset) -> bool:
    """Whether a training set has the rows, groups, times and classes for a validation split of its own."""
    # A learning curve trains on as little as a tenth of the groups.
    counts = [len(data) if data.groups is None else Units.of(data).count // 5]
    if data.time is not None:
        counts.append(time_steps(data)[1])
    if data.classes is not None:
        counts.append(2 * int(np.sort(np.bincount(data.y))[-2]))
    return min(counts) >= _FEWEST_TO_SPLIT
