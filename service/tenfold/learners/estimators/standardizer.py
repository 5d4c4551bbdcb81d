"""StandardScaler's arithmetic, to the last bit, without its checks, which cost more than scaling a small table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tenfold.arrays import Floats
from tenfold.learners.learner import Targets

_EPSILON = np.finfo(np.float64).eps


@dataclass
class Standardizer:
    with_mean: bool = True
    with_std: bool = True
    spared: int = 0
    """How many of the last columns are left as they are."""

    def fit_transform(self, X: Floats, y: Targets) -> Floats:
        rows = len(X)
        self.mean = X.sum(axis=0) / rows
        deviations = X - self.mean
        correction = deviations.sum(axis=0) ** 2 / rows
        variance = (np.square(deviations, out=deviations).sum(axis=0) - correction) / rows
        constant = variance <= rows * _EPSILON * variance + (rows * self.mean * _EPSILON) ** 2
        self.scale = np.sqrt(np.where(constant, 1, variance))
        first_spared = X.shape[1] - self.spared
        self.mean[first_spared:], self.scale[first_spared:] = 0, 1
        del deviations
        return self.transform(X)

    def transform(self, X: Floats) -> Floats:
        scaled = X - (self.mean if self.with_mean else 0)
        scaled /= self.scale if self.with_std else 1
        return np.asarray(scaled)

    def get_feature_names_out(self, names: Sequence[str]) -> Sequence[str]:
        return names
