"""From one fit on all rows, and any refits on redrawn targets, to a candidate's figures."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tenfold.arrays import Floats
from tenfold.fitting import Engine
from tenfold.inference.monte_carlo import mean_of
from tenfold.learners import Candidate
from tenfold.learners.tags import searches_columns, smooths_indicators
from tenfold.metrics import METRICS, Predictions, Scorer
from tenfold.metrics.sample import Sample
from tenfold.metrics.score_metrics import log_likelihood
from tenfold.schemas import Estimate, finite
from tenfold.studies.criteria.formulas import Figures
from tenfold.tables.dataset import Dataset

MOST_DF = {"covariance": 0.25, "trace": 0.5, "nonzero": 0.5}
"""Shares of the rows. Nearer to interpolation the likelihood grows without bound and the penalty does not."""
NOT_PERTURBED = "It takes refits on redrawn targets. Leave `perturbations` out, or raise it."


@dataclass(frozen=True)
class Measured:
    """One fit on all rows, in plain JSON values."""

    failure: str | None = None
    unconverged: int = 0
    df: float | None = None
    subset: Sequence[str] | None = None
    squared_error: float | None = None
    error_rate: float | None = None
    class_loglik: float | None = None


@dataclass(frozen=True)
class Perturbed:
    """One value for each pair of refits."""

    df: Floats
    optimism: Floats
    failure: str | None


def smooths_classes(candidate: Candidate) -> bool:
    """Whether its scores are a linear smoother of the class indicators."""
    return candidate.df_method is not None and smooths_indicators(candidate.learner)


def measure(engine: Engine, which: Sequence[int]) -> list[Measured]:
    fitted, measured = engine.describe(which), []
    for position, (index, size) in enumerate(zip(which, fitted.sizes, strict=True)):
        if position in fitted.test.failures:
            measured.append(Measured(fitted.test.failures[position]))
        else:
            losses = _losses(engine.data, fitted.test, position, engine.candidates[index].probabilistic)
            measured.append(Measured(None, fitted.diagnostics.unconverged[position], size.df, size.subset, **losses))
    return measured


@np.errstate(all="ignore")
def _losses(data: Dataset, fitted: Predictions, position: int, probabilistic: bool) -> dict[str, Any]:
    sample = Scorer(data, fitted.of_candidates(slice(position, position + 1))).sample(0)
    if data.classes is None or sample.rows.scores is None:
        return {"squared_error": finite(float(METRICS["mse"].value(sample)))}
    if not probabilistic:  # Least squares on classes gives margins, which are its fitted indicators less one half.
        sample = Sample(replace(sample.rows, scores=sample.rows.scores + 0.5))
    return {
        "squared_error": finite(float(METRICS["brier"].value(sample)) / (1 if len(data.classes) == 2 else 2)),
        "error_rate": float(METRICS["error_rate"].value(sample)),
        "class_loglik": finite(float(log_likelihood(sample.rows))),
    }


@dataclass(frozen=True)
class FigureBuilder:
    """Turns measurements into figures, for the candidates of one study."""

    data: Dataset
    gaussian: bool
    """True for regression, and for classes where every candidate is least squares, so that likelihoods compare."""
    confidence: float | None

    def figures(self, candidate: Candidate, measured: Measured, perturbed: Perturbed | None) -> Figures:
        rows, classifies = len(self.data), self.data.classes is not None
        if measured.failure is not None:
            failed = Estimate.undefined(f"Its fit failed: {measured.failure}")
            return Figures(rows, classifies, failed, failed, None, failed, failed, error_rate_optimism=failed)
        covariance_df, optimism = self._penalties(perturbed)
        df = covariance_df if measured.df is None else Estimate.of(measured.df, method=candidate.df_method)
        squared = Estimate.of(measured.squared_error)
        if classifies and not smooths_classes(candidate):
            squared = Estimate.undefined("It is for squared error. For this classifier use `aic` or `in_sample_error`.")
        count = self._count(candidate, df)
        loglik = self._loglik(candidate, measured, count)
        return Figures(
            rows,
            classifies,
            df,
            loglik,
            None if count is None else count + self.gaussian,
            Estimate.of(measured.error_rate) if classifies else squared,
            squared,
            candidate.vc_dimension,
            covariance_df if searches_columns(candidate.learner) else None,
            optimism,
            perfect=self._is_exact(measured) and measured.df is not None and measured.df <= rows / 2,
        )

    def _is_exact(self, measured: Measured) -> bool:
        error, y = measured.squared_error, self.data.y
        return self.gaussian and error is not None and bool(math.sqrt(error) <= 1e-13 * max(y.max(), -y.min()))

    @property
    def _contrasts(self) -> int:
        return 1 if self.data.classes is None else len(self.data.classes) - 1

    def _penalties(self, perturbed: Perturbed | None) -> tuple[Estimate, Estimate]:
        if perturbed is None or perturbed.failure is not None:
            reason = NOT_PERTURBED if perturbed is None else f"A refit on redrawn targets failed: {perturbed.failure}"
            return Estimate.undefined(reason), Estimate.undefined(reason)
        df, optimism = (
            mean_of(draws, self.confidence, low=0).model_copy(update={"method": "covariance"})
            for draws in (perturbed.df, perturbed.optimism)
        )
        return df, optimism

    def _count(self, candidate: Candidate, df: Estimate) -> float | None:
        """The parameters of its mean or its class probabilities, where a penalised likelihood can use them."""
        if df.value is None or (df.method == "covariance" and not self.gaussian):
            return None
        count = df.value * (self._contrasts if smooths_classes(candidate) else 1)
        return count if count <= MOST_DF.get(df.method or "", math.inf) * len(self.data) * self._contrasts else None

    def _loglik(self, candidate: Candidate, measured: Measured, count: float | None) -> Estimate:
        rows, error = len(self.data), measured.squared_error
        saturated = count is not None and count >= rows * self._contrasts * (1 - 1e-9)
        if saturated or self._is_exact(measured):
            return Estimate.undefined("It interpolates its training rows, so it has no likelihood to compare.")
        if self.gaussian:
            return Estimate.of(error and -rows / 2 * (math.log(2 * math.pi * error) + 1))
        if not candidate.probabilistic:
            return Estimate.undefined("It gives no probabilities, so it has no likelihood.")
        return Estimate.of(measured.class_loglik, reason="It gives a training row's class no probability.")
