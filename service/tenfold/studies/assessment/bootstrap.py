"""Efron's bootstrap estimators of a metric."""

import numpy as np

from tenfold.arrays import Floats
from tenfold.metrics import Metric
from tenfold.schemas import Result, omitted

IN_BAG = 0.632


class BootstrapFigures(Result):
    """One metric by each of the bootstrap's estimators."""

    apparent: float | None
    """On the rows that one model was fitted on: all of them."""
    oob: float | None
    """On the rows that each sample omits."""
    no_information: float | None
    """If the apparent predictions were unrelated to the truth."""
    overfitting_rate: float | None
    """Where `oob` lies between `apparent` (0) and `no_information` (1)."""
    e632: float | None
    e632plus: float | None
    optimism: float | None = omitted()
    """`apparent`, corrected by how much the samples flatter their own models. Given where it is the estimator."""


@np.errstate(all="ignore")
def estimators(metric: Metric, apparent: Floats, oob: Floats, chance: Floats, optimism: Floats) -> dict[str, Floats]:
    """The fields of `BootstrapFigures`, for each candidate."""
    sign = -1 if metric.higher_is_better else 1
    room = sign * (chance - apparent)
    gap = np.minimum(sign * (oob - apparent), room)
    rate = np.where((gap > 0) & (room > 0), gap / room, 0 * gap)
    e632 = apparent + IN_BAG * (oob - apparent)
    e632plus = e632 + sign * gap * (1 - IN_BAG) * IN_BAG * rate / (1 - (1 - IN_BAG) * rate)
    corrected = {"e632": e632, "e632plus": e632plus, "optimism": apparent + optimism}
    return {"apparent": apparent, "oob": oob, "no_information": chance, "overfitting_rate": rate} | {
        name: np.clip(values, metric.low, metric.high) for name, values in corrected.items()
    }
