"""Metrics that are means of a loss on each row's scores."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from tenfold.arrays import Floats, Ints
from tenfold.metrics.compiled import blocks
from tenfold.metrics.label_metrics import zero_one
from tenfold.metrics.metric import register_mean
from tenfold.metrics.ranking_metrics import class_weights
from tenfold.metrics.sample import Rows, Sample, dot, once, total, wide

EPSILON = float(np.finfo(np.float64).eps)
_SURPRISE = 4.0
"""The log loss of giving the true class a probability of about 2%."""


def true_scores(rows: Rows) -> Floats:
    """The score that each row gave to its true class, in a new array."""
    assert rows.scores is not None
    if rows.scores.shape[-1] == 1:
        gaps = (rows.truth != rows.focus) - rows.score(rows.focus)
        return np.abs(gaps, out=gaps)
    truth = np.broadcast_to(rows.truth, rows.scores.shape[:-1])
    return np.take_along_axis(rows.scores, truth[..., None], -1)[..., 0]


def log_likelihood(rows: Rows) -> Floats:
    """Unlike the log loss it is not clipped, so it is −∞ where a true class has no probability."""
    return np.asarray(np.log(true_scores(rows)).sum(axis=-1))


def likeliest(scores: Floats) -> Ints:
    """The class with each row's highest score. NumPy would copy the whole of a matrix that is stored by column."""
    return np.concatenate([scores[block].argmax(axis=1) for block in blocks(*scores.shape)])


@once
def _log_loss(rows: Rows) -> Floats:
    losses = true_scores(rows)
    np.maximum(losses, EPSILON, out=losses)
    return np.subtract(0.0, np.log(losses, out=losses), out=losses)


@once
def _brier(rows: Rows) -> Floats:
    assert rows.scores is not None
    if rows.classes == 2:
        gaps = rows.score(rows.focus) - (rows.truth == rows.focus)
        return np.square(gaps, out=gaps)
    true = true_scores(rows)
    return np.maximum(dot(rows.scores, rows.scores) - true**2, 0) + (1 - true) ** 2


@once
def _outside_top(rows: Rows) -> Floats:
    """Classes that tie share the places left, so that their order does not matter."""
    assert rows.scores is not None
    if rows.classes <= rows.options.top_k:
        return np.zeros(rows.score(0).shape)
    if rows.scores.shape[-1] == 1:
        return zero_one(rows)
    true = wide(true_scores(rows))
    above, level = (rows.scores > true).sum(axis=-1), (rows.scores == true).sum(axis=-1)
    return 1 - np.clip((rows.options.top_k - above) / level, 0, 1)


def _by_chance(loss: Callable[[Rows], Floats]) -> Callable[[Sample], Floats]:
    """Efron and Tibshirani's no-information rate: the mean loss if each row's class were drawn from the shares."""

    def chance(sample: Sample) -> Any:
        rows, sizes = sample.rows, class_weights(sample)
        as_each = (replace(rows, truth=np.full_like(rows.truth, label)) for label in range(rows.classes))
        return sum(sizes[..., label] * sample.mean(loss(each)) for label, each in enumerate(as_each)) / total(sample)

    return chance


def _declare(name: str, description: str, loss: Callable[[Rows], Floats], **facts: Any) -> None:
    facts = {"needs": "probabilities"} | facts
    register_mean(loss, _by_chance(loss), name=name, task="classification", description=description, **facts)


_declare(
    "log_loss",
    "The mean of −ln of the true class's probability, clipped at machine epsilon.",
    _log_loss,
    surprise=lambda sample: _SURPRISE,
)
_declare(
    "deviance",
    "−2 times the log-likelihood of all the rows.",
    _log_loss,
    from_loss=lambda mean, sample: 2 * sample.rows.options.size * mean,
    slope=lambda mean, sample: 2 * sample.rows.options.size,
    surprise=lambda sample: 2 * sample.rows.options.size * _SURPRISE,
)
_declare(
    "brier",
    "The mean squared error of the probabilities; with more than two classes, summed over them.",
    _brier,
    high=2.0,
    two_class_high=1.0,
    surprise=lambda sample: 1.0 if sample.rows.classes == 2 else 2.0,
)
_declare(
    "top_k_accuracy",
    "The share of rows whose true class is among the `top_k` highest scores.",
    _outside_top,
    from_loss=lambda mean, sample: 1 - mean,
    slope=lambda mean, sample: -1.0,
    direction="higher",
    high=1.0,
    needs="scores",
    surprise=lambda sample: 1.0,
    default=False,
)
