"""The caller's side of the external loop: a server's splits in, a table of predictions out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from tenfold.arrays import Ints
from tenfold.fitting.guard import guarded
from tenfold.fitting.predictors import EstimatorPredictor
from tenfold.fitting.preprocessing import Columns
from tenfold.learners import Candidate
from tenfold.studies import Part
from tenfold.tables import Dataset


@dataclass(frozen=True)
class OwnFit:
    split: str
    train: Ints
    predict: Ints
    seed: int
    candidate: Candidate


@dataclass(frozen=True)
class OwnFits:
    """Each part is one setting of one estimator on one split."""

    data: Dataset
    fits: list[OwnFit]

    @classmethod
    def of(cls, data: Dataset, candidates: Sequence[Candidate], splits: pl.DataFrame) -> Self:
        options = [option for each in candidates for option in each.alternatives or (each,)]
        fits = []
        for line, (split, seed, learners) in enumerate(splits.select("id", "seed", "learners").iter_rows()):
            train, predict = (splits[name][line].to_numpy() for name in ("train", "predict"))
            own = (each for each in options if each.external and each.external.learner in learners)
            fits += [OwnFit(split, train, predict, seed, each) for each in own]
        return cls(data, fits)

    def run(self, part: int) -> Part:
        fit, source = self.fits[part], self.data.source
        assert source is not None
        train, query = np.searchsorted(source, fit.train), np.searchsorted(source, fit.predict)
        with guarded() as caught:
            [made] = EstimatorPredictor(Columns(self.data), train, query, fit.seed, True, caught).predict(
                [fit.candidate]
            )
        return {"answer": made.answer, "failure": made.failure, "converged": not made.unconverged}

    def of_learner(self, source: int, parts: Sequence[Part]) -> tuple[pl.DataFrame | None, list[dict[str, Any]]]:
        """The `predictions` and `diagnostics` of the learner at this position in the request."""
        lines, diagnostics = [], []
        for fit, part in zip(self.fits, parts, strict=True):
            if fit.candidate.source != source or fit.candidate.external is None:
                continue
            key = {"split": fit.split, "setting": fit.candidate.external.setting}
            if part["failure"] or not part["converged"]:
                diagnostics.append(key | {"failure": part["failure"] or None, "converged": part["converged"]})
            if (answer := part["answer"]) is not None:
                lines.append(pl.DataFrame({"row": fit.predict, **self._columns(answer.values, answer.scores), **key}))
        return (pl.concat(lines) if lines else None), diagnostics

    def _columns(self, values: Any, scores: Any) -> dict[str, Any]:
        if (classes := self.data.classes) is None:
            return {"y_pred": values}
        named = {} if scores is None else {f"score_{label}": scores[:, place] for place, label in enumerate(classes)}
        return {"y_pred": pl.Series(classes, strict=False).gather(values), **named}
