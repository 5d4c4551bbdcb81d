"""Areas under a Ranking's ROC and PR curves, and their derivatives by its weights."""

from collections.abc import Callable
from typing import Any

import numpy as np

from tenfold.arrays import Floats
from tenfold.metrics.compiled import kernel, reads, writes
from tenfold.metrics.ranking import Ranking
from tenfold.metrics.sample import Options, wide


def _run(area: Callable[..., None], ranking: Ranking) -> Floats:
    areas = np.empty(ranking.weights.shape[:-2])
    area(ranking.weights.reshape(-1, *ranking.weights.shape[-2:]), areas.reshape(-1))
    return areas


@kernel(reads(np.float64, 3), writes(np.float64))
def _roc_area(weights: Floats, areas: Floats) -> None:
    for batch in range(len(weights)):
        negatives = positives = area = 0.0
        for step in range(weights.shape[1]):
            area += weights[batch, step, 0] * (positives + weights[batch, step, 1] / 2)
            negatives += weights[batch, step, 0]
            positives += weights[batch, step, 1]
        areas[batch] = min(area / (negatives * positives), 1.0) if negatives * positives > 0 else np.nan


@kernel(reads(np.float64, 3), writes(np.float64))
def _precision_area(weights: Floats, areas: Floats) -> None:
    for batch in range(len(weights)):
        negatives = positives = area = 0.0
        for step in range(weights.shape[1]):
            negatives += weights[batch, step, 0]
            positives += weights[batch, step, 1]
            area += weights[batch, step, 1] * (positives / max(positives + negatives, 1e-300))
        areas[batch] = area / positives if negatives > 0 else np.nan


def roc_area(ranking: Ranking, options: Options) -> Floats:
    return _run(_roc_area, ranking)


def _slopes(fill: Callable[..., None], area: Callable[..., None], ranking: Ranking) -> Floats:
    weights = ranking.weights.reshape(-1, *ranking.weights.shape[-2:])
    slopes = np.empty_like(weights)
    fill(weights, _run(area, ranking).reshape(-1), slopes)
    return slopes.reshape(ranking.weights.shape)


@kernel(reads(np.float64, 3), reads(np.float64), writes(np.float64, 3))
def _placements(weights: Floats, areas: Floats, slopes: Floats) -> None:
    """DeLong's placement values, centred and divided by the size of their class."""
    for batch in range(len(weights)):
        negatives = positives = 0.0
        for step in range(weights.shape[1]):
            negatives += weights[batch, step, 0]
            positives += weights[batch, step, 1]
        of_pairs = 1 / (negatives * positives)
        above, below = -areas[batch] * positives, (1 - areas[batch]) * negatives
        for step in range(weights.shape[1]):
            false, true = weights[batch, step, 0], weights[batch, step, 1]
            slopes[batch, step, 0], slopes[batch, step, 1] = (
                (above + true / 2) * of_pairs,
                (below - false / 2) * of_pairs,
            )
            above, below = above + true, below - false


@kernel(reads(np.float64, 3), reads(np.float64), writes(np.float64, 3))
def _precision_effects(weights: Floats, areas: Floats, slopes: Floats) -> None:
    """The gradient of average precision: a row changes the precision at its own step and at every later one."""
    for batch in range(len(weights)):
        flagged = positives = lowered = raised = 0.0
        for step in range(weights.shape[1]):
            flagged += weights[batch, step, 0] + weights[batch, step, 1]
            positives += weights[batch, step, 1]
            slopes[batch, step, 0] = 1 / max(flagged, 1e-300)
            slopes[batch, step, 1] = positives * slopes[batch, step, 0]
        for step in range(weights.shape[1] - 1, -1, -1):
            share, precision = weights[batch, step, 1] * slopes[batch, step, 0], slopes[batch, step, 1]
            lowered += share * precision
            raised += share * (1 - precision)
            slopes[batch, step, 0] = -lowered / positives
            slopes[batch, step, 1] = (precision - areas[batch] + raised) / positives


def roc_slopes(ranking: Ranking, options: Options) -> Floats:
    return _slopes(_placements, _roc_area, ranking)


def _partial_parts(ranking: Ranking, limit: float) -> tuple[Floats, Floats, Floats, Floats]:
    """For each step: the share of it inside the limit, the rate before it, and the ROC curve's rise and run on it."""
    rise = ranking.positives / wide(ranking.positives.sum(axis=-1))
    run = ranking.negatives / wide(ranking.negatives.sum(axis=-1))
    before = np.cumsum(run, axis=-1) - run
    inside = np.where(run == 0, before < limit, np.clip((limit - before) / run, 0, 1))
    return inside, before, rise, run


def partial_area(ranking: Ranking, options: Options) -> Floats:
    inside, _, rise, run = _partial_parts(ranking, options.max_fpr)
    raw = (run * inside * (np.cumsum(rise, axis=-1) - rise + rise * inside / 2)).sum(axis=-1)
    return np.minimum(_standardised(raw, options.max_fpr), 1.0)


def _standardised(raw: Any, limit: float) -> Any:
    return 0.5 * (1 + (raw - limit**2 / 2) / (limit - limit**2 / 2))


def partial_slopes(ranking: Ranking, options: Options) -> Floats:
    limit = options.max_fpr
    inside, before, rise, run = _partial_parts(ranking, limit)
    passed = rise * inside
    placements = [np.cumsum(passed, axis=-1) - passed * inside / 2, inside * (limit - before - run * inside / 2)]
    slopes = np.stack(
        [each - wide((each * share).sum(axis=-1)) for each, share in zip(placements, (run, rise), strict=True)], -1
    )
    return slopes / ranking.weights.sum(axis=-2, keepdims=True) / (2 * limit - limit**2)


def precision_area(ranking: Ranking, options: Options) -> Floats:
    return _run(_precision_area, ranking)


def precision_slopes(ranking: Ranking, options: Options) -> Floats:
    return _slopes(_precision_effects, _precision_area, ranking)


def precision_excess(ranking: Ranking) -> float:
    """The small-sample bias of average precision: each positive counts in the precision at its own score."""
    steps = np.flatnonzero(ranking.positives)
    positives, false = ranking.positives[steps], np.cumsum(ranking.negatives)[steps]
    flagged = np.cumsum(positives) + false
    return float(np.sum(positives * (false + 0.5) / (flagged * (flagged + 1))) / positives.sum())
