"""Running sums from which every estimate follows. Their size does not depend on the number of splits or rows."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Any, Self

import numpy as np

from tenfold.arrays import Floats, Ints
from tenfold.studies.study import Part


class Statistic(IntEnum):
    TEST = 0
    """The metric on the test rows; for a metric of a mean loss, that mean."""
    POOLED = 1
    """A fold-averaged metric on the pooled test rows."""
    CHANCE = 2
    """The no-information value of the test predictions."""
    TRIALS = 3
    """For a rate, the share of the predictions that it is a rate of."""
    TRAIN = 4
    NO_INFORMATION = 5
    """That of the bootstrap's fit on all rows."""
    OPTIMISM = 6


@dataclass(frozen=True)
class Accumulator:
    sums: Floats
    """Figures by metrics by candidates."""
    weights: Floats
    influence: Floats
    """Metrics by candidates by blocks: the weighted sums of the predictions' influence values."""

    @classmethod
    def blank(cls, metrics: int, candidates: int, blocks: int) -> Self:
        shape = len(Statistic), metrics, candidates
        return cls(np.zeros(shape), np.zeros(shape), np.zeros((metrics, candidates, blocks)))

    def add(self, figure: Statistic, metric: int, values: Floats, weight: Any = 1.0) -> None:
        """Count values towards a figure's mean, for the candidates whose value is defined."""
        defined = np.isfinite(values)
        self.sums[figure, metric] += np.where(defined, values, 0) * weight
        self.weights[figure, metric] += defined * weight

    def add_splits(self, figure: Statistic, metric: int, values: Floats) -> None:
        """The same for candidates by splits."""
        defined = np.isfinite(values)
        self.sums[figure, metric] += np.where(defined, values, 0).sum(axis=1)
        self.weights[figure, metric] += defined.sum(axis=1)

    def merge(self, other: "Accumulator", which: Ints) -> None:
        self.sums[:, :, which] += other.sums
        self.weights[:, :, which] += other.weights
        if other.influence.size:
            self.influence[:, which] += other.influence

    @np.errstate(all="ignore")
    def means(self) -> Floats:
        return self.sums / self.weights

    def pack(self) -> Part:
        return {
            "sums": self.sums,
            "weights": self.weights,
            "influence": self.influence if self.influence.any() else self.influence[..., :0],
        }

    @classmethod
    def unpack(cls, part: Part) -> Self:
        return cls(part["sums"], part["weights"], part["influence"])
