"""The score of the best of several models, less the luck of being picked."""

import numpy as np

from tenfold.arrays import Ints, generator
from tenfold.inference.resampled import Resampled
from tenfold.metrics import Metric
from tenfold.metrics.sample import bincount
from tenfold.schemas import Estimate

ROUNDS = 200


@np.errstate(all="ignore")
def corrected_best(models: Resampled, metric: Metric, ranked: Ints, score: Estimate, seed: int) -> Estimate:
    """Bootstrap bias correction (Tsamardinos and others): pick on a sample of the blocks, and score on the others.

    `ranked` holds the models that have a value, the best first, and `score` is the best one's estimate.
    """
    influence, values = models.influence(metric).take(ranked), models.values(metric)[ranked]
    sizes, limits = influence.sizes, metric.limits(models.truth.classes)
    copies = bincount(generator(seed, "best").integers(len(sizes), size=(ROUNDS, len(sizes))), None, len(sizes))
    copies = copies[(copies == 0).any(axis=1)]
    if not len(copies):
        return Estimate.undefined("The correction needs two or more independent test rows, groups or times.")
    # Luck in the training rows counts too, as in the interval, but it cannot exceed the spread that the scores show.
    luck = np.fmin(influence.spread()[1].variance, values.var() / influence.sums.var(axis=0).sum())
    sums = influence.sums * np.sqrt(np.maximum(luck, 1))[:, None]
    picks = metric.badness(values + copies @ sums.T / (copies @ sizes)[:, None]).argmin(axis=1)
    omitted = copies == 0
    # Measured from the best one's own figure on the omitted blocks, which averages to its score, for less noise.
    scored = values[picks] + (omitted * (sums[picks] - sums[0])).sum(axis=1) / (omitted @ sizes)
    either = np.array([np.clip(scored.mean(), *limits), values[0]])
    return moved_to(score, float(either[metric.badness(either).argmax()]), limits)


def moved_to(estimate: Estimate, value: float, limits: tuple[float, float]) -> Estimate:
    """An estimate at another value, with its interval stretched as far on that side."""
    if estimate.value is None or estimate.lower is None or estimate.upper is None:
        return Estimate(value=value, reason=estimate.reason)
    shift = value - estimate.value
    lower, upper = max(estimate.lower + min(shift, 0), limits[0]), min(estimate.upper + max(shift, 0), limits[1])
    return Estimate.of(value, lower, upper, estimate.method)
