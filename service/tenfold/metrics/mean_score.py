"""The mean of any number for each row. It needs no truth, so it is not among the metrics that a request can name."""

import math
from dataclasses import replace

import numpy as np

from tenfold.arrays import Floats
from tenfold.metrics.metric import Metric
from tenfold.metrics.sample import Rows, Sample, wide


def _mean(sample: Sample) -> Floats:
    return np.asarray(sample.mean(sample.rows.predicted))


MEAN = Metric(
    name="mean",
    task="regression",
    description="The mean score.",
    direction="lower",
    low=-math.inf,
    power=1,
    value=_mean,
    influence=lambda sample: sample.rows.predicted - wide(_mean(sample)),
    chance=_mean,
    loss=lambda rows: rows.predicted,
)
"""Of the rows' `predicted`."""


def as_scores(rows: Rows, scores: Floats) -> Rows:
    """The same rows, for `MEAN` of these scores."""
    return replace(rows, truth=scores, predicted=scores, scores=None, classes=0, positive=None)
