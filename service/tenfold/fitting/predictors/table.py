"""Predictions that were made elsewhere and sent with the request."""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np

from tenfold.arrays import Ints
from tenfold.fitting.predictors.predictor import Fit, Predictor
from tenfold.learners import Candidate
from tenfold.learners.sent import SentPredictions
from tenfold.tables.dataset import Dataset


def split_id(data: Dataset, train: Ints, seed: int) -> str:
    """A digest of a fit's seed, rows and targets, so that predictions made for another plan or table never match."""
    assert data.source is not None
    digest = hashlib.blake2b(seed.to_bytes(8, "little"), digest_size=8)
    digest.update(data.source[train].astype("<i8").tobytes())
    digest.update(data.y[train].astype("<f8").tobytes())
    return f"s{digest.hexdigest()}"  # The letter keeps a spreadsheet from reading it as a number.


class TablePredictor(Predictor):
    def predict(self, family: Sequence[Candidate]) -> Iterator[Fit]:
        data = self.columns.data
        assert data.source is not None
        split, rows = split_id(data, self.train, self.seed), np.asarray(data.source[self.query])
        for candidate in family:
            assert candidate.external is not None and isinstance(candidate.external.source, SentPredictions)
            sent, key = candidate.external.source, (split, candidate.external.setting)
            if (report := sent.reports.get(key)) and report.failure:
                yield Fit(failure=report.failure)
            else:
                yield Fit(sent.answer(key, rows), unconverged=report is not None and not report.converged)
