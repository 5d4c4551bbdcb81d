"""The error from a small training set being good or bad on all rows at once, which no interval from the rows sees."""

import numpy as np

from tenfold.arrays import Floats
from tenfold.inference.distributions import critical
from tenfold.inference.mover import Bounded
from tenfold.inference.resampled import Resampled
from tenfold.inference.sampling import Spread
from tenfold.metrics import Metric
from tenfold.schemas import Estimate


@np.errstate(all="ignore")
def training_set_spread(models: Resampled, metric: Metric, by_split: Floats) -> Spread:
    """The variance component between splits: their spread beyond what their test rows explain.

    `by_split` is models by splits.
    """
    defined = np.isfinite(by_split)
    count = defined.sum(axis=1)
    centred = np.where(defined, by_split - (np.where(defined, by_split, 0).sum(axis=1) / count)[:, None], 0)
    spread = np.square(centred).sum(axis=1) / (count - 1)
    from_rows = np.square(models.influence(metric).sums).sum(axis=1) * by_split.shape[1] / models.blocks.repeats
    skew = (centred**3).sum(axis=1) / (count * spread) ** 1.5
    return Spread(np.nan_to_num(np.maximum(spread - from_rows, 0) / count), skew, np.maximum(count - 1, 1))


@np.errstate(all="ignore")
def widened(models: Resampled, metric: Metric, estimates: list[Estimate], spread: Spread) -> list[Estimate]:
    """Each model's interval with that component added, shifted towards its long tail as in Hall's transformation."""
    error, quantile = np.sqrt(spread.variance), critical(models.confidence, spread.df)
    shift = spread.skew * (2 * quantile**2 + 1) / 3
    below, above = (np.nan_to_num(error * (quantile + np.maximum(side * shift, 0))) for side in (-1, 1))
    limits = metric.limits(models.truth.classes)
    return [_widened(*each, limits) for each in zip(estimates, below, above, strict=True)]


def _widened(estimate: Estimate, below: float, above: float, limits: tuple[float, float]) -> Estimate:
    if estimate.value is None or estimate.lower is None or estimate.upper is None:
        return estimate
    found = Bounded.of(estimate).plus(Bounded(0, -below, above))
    return Estimate.of(estimate.value, max(found.lower, limits[0]), min(found.upper, limits[1]), estimate.method)
