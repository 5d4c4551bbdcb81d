"""Choosing a candidate, treated as a learner of its own, so that the choice is assessed like any fit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from tenfold.errors import InputError
from tenfold.fitting import Engine, FitDiagnostics, InnerScores, ResampleResult
from tenfold.fitting.tuning import Rule
from tenfold.metrics import Metric, Predictions, Scorer
from tenfold.resampling import Split
from tenfold.schemas import finite
from tenfold.studies.study import Part


@dataclass
class NestedSelection:
    """Picks within each split's training rows, fits the pick on them, and remembers what it did."""

    engine: Engine
    metric: Metric
    rule: Rule
    rank: Callable[[Split], InnerScores]
    """The candidates' scores within a split's training rows."""
    picks: list[dict[str, Any]] = field(default_factory=list)
    diagnostics: FitDiagnostics = field(default_factory=FitDiagnostics)
    ranking: InnerScores = field(init=False)
    """Of the last split."""

    def predict(self, splits: Sequence[Split], **wanted: Any) -> ResampleResult:
        """As `Engine.predict` for a single candidate."""
        fits = [self._fit(split, wanted) for split in splits]
        trained = [fit.train for fit in fits if fit.train is not None]
        test, train = (
            Predictions.concatenate([fit.test for fit in fits]),
            Predictions.concatenate(trained) if trained else None,
        )
        return ResampleResult(test, train, FitDiagnostics(), {}, [])

    def pack(self) -> Part:
        return {
            "outer": self.picks,
            **self.diagnostics.pack("inner_"),
            "inner_scores": self.ranking.scores,
            "inner_errors": self.ranking.errors,
            "inner_behind": self.ranking.behind,
        }

    def _fit(self, split: Split, wanted: dict[str, Any]) -> ResampleResult:
        """A pick whose own fit fails gives way to the next."""
        self.ranking = ranking = self.rank(split)
        self.diagnostics.add(ranking.diagnostics)
        while (pick := self.engine.choose(ranking.scores, ranking.errors, self.rule)) is not None:
            fitted = self.engine.predict([split], [pick], **wanted)
            self.diagnostics.add(fitted.diagnostics, [pick])
            if not fitted.test.failures:
                self._remember(pick, fitted)
                return fitted
            ranking.discard(pick)
        undefined = f"{self.metric.name} is undefined on its inner splits. {self.metric.undefined}"
        cause = next(iter(self.diagnostics.failures.values()), f"{undefined} Change `select_by` or `inner`.")
        raise InputError(f"No candidate could be picked from {len(split.train):,} training rows. {cause}", "/learners")

    def _remember(self, pick: int, fitted: ResampleResult) -> None:
        self.picks.append(
            {
                "candidate": pick,
                "alternative": int(fitted.picks[0][0]) if fitted.picks else None,
                "inner_score": float(self.ranking.scores[pick]),
                "score": finite(Scorer(self.engine.data, fitted.test).pooled(self.metric)[0]),
            }
        )
