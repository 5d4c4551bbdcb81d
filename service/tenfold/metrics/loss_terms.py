"""The terms of each loss at each row, from running sums over independently trained models.

Every loss sees a prediction as a vector: a number, a one-hot class, probabilities or their logarithms.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from scipy.special import entr, logsumexp, softmax

from tenfold.arrays import Floats
from tenfold.schemas import Task

LossName = Literal["squared", "zero_one", "brier", "log"]
RowTerms = dict[str, Floats]
"""Each term by its name in the result, as candidates by rows."""


def _square(vectors: Floats) -> Floats:
    length: Floats = np.einsum("...d,...d->...", vectors, vectors)
    return length


@dataclass(frozen=True)
class Sums:
    """All that a decomposition needs to know of `count` models."""

    count: int
    mean: Floats
    """The mean vector, as candidates by rows by dimensions."""
    spread: Floats
    """The sum of squared distances from the mean, as candidates by rows."""

    @classmethod
    def of(cls, vectors: Floats) -> "Sums":
        mean = vectors.mean(axis=0)
        return cls(len(vectors), mean, _square(vectors - mean).sum(axis=0))

    def __add__(self, other: "Sums") -> "Sums":
        count, step = self.count + other.count, other.mean - self.mean
        between = _square(step) * (self.count * other.count / count)
        return Sums(count, self.mean + step * (other.count / count), self.spread + other.spread + between)

    def __sub__(self, other: "Sums") -> "Sums":
        count, step = self.count - other.count, other.mean - self.mean
        between = _square(step) * (self.count * other.count / count)
        spread = np.maximum(self.spread - other.spread - between, 0)
        return Sums(count, self.mean - step * (other.count / count), spread)


@dataclass(frozen=True)
class Truth:
    """What the models are compared with: the Bayes model where it is known, and otherwise the observed targets."""

    target: Floats
    """Rows by dimensions."""
    noise: Floats | None = None
    """The Bayes model's loss at each row; None for observed targets."""


@dataclass(frozen=True)
class Loss:
    """Squared loss. The others override what differs."""

    name: LossName
    task: Task
    needs_scores: bool = False

    def scale(self, classes: int) -> float:
        """The loss for each unit of squared distance between vectors."""
        return 1.0

    def ceiling(self, classes: int) -> float:
        """The largest loss there can be."""
        return np.inf

    def sums(self, predicted: NDArray[Any], classes: int) -> Sums:
        """`predicted` is models by candidates by rows, and then by classes where the loss needs scores."""
        return Sums.of(predicted[..., None])

    def observed(self, y: NDArray[Any], classes: int) -> Truth:
        return Truth(y[:, None] if self.task == "regression" else (y[:, None] == np.arange(classes)).astype(float))

    def known(self, bayes: Floats, noise: Floats) -> Truth:
        """`bayes` is the true mean with `noise` the variance around it, or else the true class probabilities."""
        if self.task == "regression":
            return Truth(bayes[:, None], noise)
        return Truth(bayes, self.scale(bayes.shape[1]) * np.maximum(1 - _square(bayes), 0))

    def terms(self, sums: Sums, truth: Truth) -> RowTerms:
        """The mean of R models holds 1/R of the variance, which is moved from the bias to the variance."""
        average_model, around_it = self._split(sums, truth)
        error, variance = average_model + around_it, around_it * (sums.count / (sums.count - 1))
        terms = {"error": error, "bias2_plus_noise": error - variance, "variance": variance}
        if truth.noise is not None:
            terms["noise"] = np.broadcast_to(truth.noise, error.shape)
            terms["bias2"] = terms["bias2_plus_noise"] - truth.noise
        return terms

    def average_model(self, sums: Sums) -> Floats:
        """What the average model predicts: a number, or the chance of each class."""
        return sums.mean

    def votes(self, sums: Sums, truth: Truth) -> RowTerms:
        """The terms of the majority vote, for a loss that has one."""
        return {}

    def _split(self, sums: Sums, truth: Truth) -> tuple[Floats, Floats]:
        """The average model's expected loss, and the single models' mean loss beyond that."""
        scale = self.scale(truth.target.shape[1])
        distance = scale * _square(sums.mean - truth.target)
        return distance if truth.noise is None else distance + truth.noise, sums.spread * (scale / sums.count)


class ZeroOne(Loss):
    """Kohavi and Wolpert's terms: 0-1 loss is half the squared distance between one-hot vectors."""

    def scale(self, classes: int) -> float:
        return 0.5

    def ceiling(self, classes: int) -> float:
        return 1.0

    def sums(self, predicted: NDArray[Any], classes: int) -> Sums:
        count, cells = len(predicted), predicted[0].size
        places = np.arange(cells) * classes + predicted.reshape(count, cells).astype(np.int64)
        votes = np.bincount(places.ravel(), minlength=cells * classes).reshape(*predicted.shape[1:], classes)
        return Sums(count, votes / count, count - _square(votes.astype(float)) / count)

    def votes(self, sums: Sums, truth: Truth) -> RowTerms:
        """The view through the majority vote (Domingos; James). Tied classes share the vote."""
        most = sums.mean.max(axis=-1)
        winners = sums.mean >= most[..., None] - 0.5 / sums.count
        vote_right = (winners * truth.target).sum(axis=-1) / winners.sum(axis=-1)
        bayes_right = truth.target.max(axis=-1)
        terms = {
            "systematic_effect": bayes_right - vote_right,
            "variance_effect": vote_right - (sums.mean * truth.target).sum(axis=-1),
            "dissent": 1 - most,
        }
        if truth.noise is not None:
            terms["bayes_error"] = np.broadcast_to(1 - bayes_right, most.shape)
        return terms


class Brier(Loss):
    def scale(self, classes: int) -> float:
        return 0.5 if classes == 2 else 1.0

    def ceiling(self, classes: int) -> float:
        return 2 * self.scale(classes)

    def sums(self, predicted: NDArray[Any], classes: int) -> Sums:
        return Sums.of(predicted)


class Log(Loss):
    """The average model is the normalised geometric mean of the probabilities, which are clipped at machine epsilon."""

    def sums(self, predicted: NDArray[Any], classes: int) -> Sums:
        shares = predicted / predicted.sum(axis=-1, keepdims=True)
        return Sums.of(np.log(np.maximum(shares, np.finfo(float).eps)))

    def known(self, bayes: Floats, noise: Floats) -> Truth:
        return Truth(bayes, entr(bayes).sum(axis=1))

    def average_model(self, sums: Sums) -> Floats:
        chances: Floats = softmax(sums.mean, axis=-1)
        return chances

    def _split(self, sums: Sums, truth: Truth) -> tuple[Floats, Floats]:
        around_it = np.maximum(-logsumexp(sums.mean, axis=-1), 0)
        return -(sums.mean * truth.target).sum(axis=-1) - around_it, around_it


LOSSES: dict[LossName, Loss] = {
    loss.name: loss
    for loss in (
        Loss("squared", "regression"),
        ZeroOne("zero_one", "classification"),
        Brier("brier", "classification", needs_scores=True),
        Log("log", "classification", needs_scores=True),
    )
}
