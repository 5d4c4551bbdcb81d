"""Choosing a candidate, treated as a learner of its own, so that the choice is assessed like any fit."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tenfold.arrays import Ints
from tenfold.errors import InputError
from tenfold.fitting import Engine, Fitted, InnerScores
from tenfold.fitting.tuning import Rule
from tenfold.metrics import Metric, Scorer
from tenfold.resampling import Split
from tenfold.schemas import finite
from tenfold.studies.assessment.pieces import joined
from tenfold.studies.study import Part


@dataclass
class NestedSelection:
    """Picks within each split's training rows, fits the pick on them, and remembers what it did."""

    engine: Engine
    metric: Metric
    rule: Rule
    picks: list[dict[str, Any]] = field(default_factory=list)
    failures: dict[int, str] = field(default_factory=dict)
    unconverged: Ints = field(init=False)
    ranking: InnerScores = field(init=False)
    """Of the last split."""

    def __post_init__(self) -> None:
        self.unconverged = np.zeros(len(self.engine.candidates), dtype=np.int64)

    def predict(self, splits: Sequence[Split], **wanted: Any) -> Fitted:
        """As `Engine.predict` for a single candidate."""
        fits = [self._fit(split, wanted) for split in splits]
        trained = [fit.train for fit in fits if fit.train is not None]
        test, train = joined([fit.test for fit in fits]), joined(trained) if trained else None
        return Fitted(test, train, np.zeros(1, dtype=np.int64), {}, [])

    def pack(self) -> Part:
        return {
            "outer": self.picks,
            "inner_failures": [[index, cause] for index, cause in self.failures.items()],
            "inner_unconverged": self.unconverged,
            "inner_scores": self.ranking.scores,
            "inner_errors": self.ranking.errors,
        }

    def _fit(self, split: Split, wanted: dict[str, Any]) -> Fitted:
        """A pick whose own fit fails gives way to the next."""
        self.ranking = ranking = self.engine.rank(split)
        self.unconverged += ranking.unconverged
        self.failures |= ranking.failures
        while (pick := self.engine.choose(ranking.scores, ranking.errors, self.rule)) is not None:
            fitted = self.engine.predict([split], [pick], **wanted)
            if not fitted.test.failures:
                self._remember(pick, fitted)
                return fitted
            self.failures[pick], ranking.scores[pick] = fitted.test.failures[0], np.nan
        undefined = f"{self.metric.name} is undefined on its inner splits. {self.metric.undefined}"
        cause = next(iter(self.failures.values()), f"{undefined} Change `select_by` or `inner`.")
        raise InputError(f"No candidate could be picked from {len(split.train):,} training rows. {cause}", "/learners")

    def _remember(self, pick: int, fitted: Fitted) -> None:
        self.unconverged[pick] += fitted.unconverged[0]
        self.picks.append(
            {
                "candidate": pick,
                "alternative": int(fitted.picks[0][0]) if fitted.picks else None,
                "inner_score": float(self.ranking.scores[pick]),
                "score": finite(Scorer(self.engine.data, fitted.test).pooled(self.metric)[0]),
            }
        )
