"""The test behind a race: which models are so clearly behind that fitting them further is wasted."""

import numpy as np

from tenfold.arrays import Bools, Ints
from tenfold.inference.distributions import critical
from tenfold.metrics import Metric, Scorer
from tenfold.metrics.sample import bincount, dot

LEVEL = 0.05


@np.errstate(all="ignore")
def clearly_behind(scorer: Scorer, metric: Metric, units: Ints) -> Bools:
    """A one-sided paired t test of each model against the leader, where `units` gives each prediction's row or group.

    Any model could have been the leader, so the level is divided among them (Bonferroni). Nothing has measured the
    training's part of the variance yet, so that takes its cap and doubles the variance. A model without a value stays.
    """
    values = scorer.score(metric)
    badness, rivals = metric.badness(values), int(np.isfinite(values).sum()) - 1
    distinct, units = np.unique(units, return_inverse=True)
    if rivals < 1 or len(distinct) < 2:
        return np.zeros(len(values), dtype=bool)
    leader, influence = int(badness.argmin()), scorer.influence(metric, pooled=True)
    sums = bincount(units, influence - influence[leader], len(distinct)) / len(units)
    margin = critical(1 - 2 * LEVEL / rivals, len(distinct) - 1) * np.sqrt(2 * dot(sums, sums))
    return np.asarray(np.isfinite(values) & (badness - badness[leader] > margin) & (margin > 0))
