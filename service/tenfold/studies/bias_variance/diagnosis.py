"""Which term dominates, and what would help, in words."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from tenfold.learners import Candidate
from tenfold.studies.bias_variance.schemas import Basis, Diagnosis, Dominant, Remedy

_ADVICE: dict[Remedy, str] = {
    "more_rows": "more rows",
    "pruning": "pruning",
    "simpler_model": "stronger regularisation",
    "bagging": "bagging",
    "richer_model": "a richer model",
    "boosting": "boosting",
    "better_features": "more informative features",
}
_BAGGED = ("bagging", "random_forest", "extra_trees")
_BOOSTED = ("adaboost", "gradient_boosting", "hist_gradient_boosting", "xgboost", "lightgbm")
_NEARLY_ALL = 0.9


class Span(NamedTuple):
    value: float
    lower: float
    upper: float

    def excess(self, other: "Span") -> float:
        """The lower confidence bound of self − other, from the two intervals. NaN where either is missing."""
        return self.value - other.value - math.hypot(self.value - self.lower, other.upper - other.value)

    def plus(self, other: "Span") -> "Span":
        value = self.value + other.value
        below = math.hypot(self.value - self.lower, other.value - other.lower)
        return Span(value, value - below, value + math.hypot(self.upper - self.value, other.upper - other.value))


@dataclass(frozen=True)
class ComparedTerms:
    """The terms that a diagnosis compares. Without `noise`, `bias` includes it."""

    basis: Basis
    variance: Span
    bias: Span
    noise: Span | None = None

    @property
    def error(self) -> float:
        return self.variance.value + self.bias.value + (self.noise.value if self.noise else 0)

    def share(self, term: Span) -> str:
        return f"{min(max(term.value / self.error, 0), 1):.0%}"


def diagnose(
    candidates: list[Candidate], evidence: list[ComparedTerms | None], train_size: int, rounding: float
) -> list[Diagnosis | None]:
    """`evidence` is None for a candidate without figures. An error up to `rounding` counts as none."""
    steadiest: dict[str, tuple[str, Span]] = {}
    for candidate, found in zip(candidates, evidence, strict=True):
        if found and (found.basis not in steadiest or found.bias.upper < steadiest[found.basis][1].upper):
            steadiest[found.basis] = (candidate.name, found.bias)
    diagnoses: list[Diagnosis | None] = []
    for candidate, found in zip(candidates, evidence, strict=True):
        if found is None:
            diagnoses.append(None)
        elif found.error <= rounding:
            summary = "It made no error on the tested rows, so there is nothing to split."
            diagnoses.append(Diagnosis(dominant="unclear", basis=found.basis, summary=summary, remedies=[]))
        else:
            diagnoses.append(_diagnose(candidate, found, train_size, *steadiest[found.basis]))
    return diagnoses


def _diagnose(candidate: Candidate, found: ComparedTerms, train_size: int, rival: str, rivals_bias: Span) -> Diagnosis:
    larger: Dominant = "unclear"
    if found.variance.excess(found.bias) > 0:
        larger = "variance"
    elif found.bias.excess(found.variance) > 0:
        larger = "bias2" if found.noise else "bias2_plus_noise"
    dominant = "noise" if found.noise and found.noise.excess(found.bias.plus(found.variance)) > 0 else larger
    sentences = [_finding(found, dominant, train_size)]
    remedies = _remedies(candidate, larger)
    if found.noise and dominant == "noise":
        remedies = ["better_features", *(remedies if found.noise.value < _NEARLY_ALL * found.error else [])]
    elif larger == "bias2_plus_noise":
        sentences.append(_how_much_is_bias(found.bias.excess(rivals_bias), rival))
    if remedies:
        sentences.append(f"Try {_either([_ADVICE[remedy] for remedy in remedies])}.")
    return Diagnosis(dominant=dominant, basis=found.basis, summary=" ".join(sentences), remedies=remedies)


def _finding(found: ComparedTerms, dominant: Dominant, train_size: int) -> str:
    bias = "bias" if found.noise else "bias plus noise"
    shares = f"variance is {found.share(found.variance)}"
    shares += f", {bias} {found.share(found.bias)}" + (f", noise {found.share(found.noise)}" if found.noise else "")
    verdicts = {
        "variance": "Variance dominates",
        "bias2": "Bias dominates",
        "noise": "Noise dominates, and no learner removes it",
        "bias2_plus_noise": "Bias plus noise dominates",
        "unclear": f"The data cannot tell whether variance or {bias} is larger",
    }
    whole = "Brier score" if found.basis == "brier" else "error"
    return f"{verdicts[dominant]}: of the {whole} at {train_size:,} training rows, {shares}."


def _how_much_is_bias(avoidable: float, rival: str) -> str:
    """Every candidate faces the same noise, so the smallest sum of bias and noise bounds it."""
    if avoidable > 0:
        return f"At least {avoidable:.3g} of that sum is not noise, for {rival!r} has the same noise and a smaller sum."
    return "This data cannot split that sum, and only the part that is not noise can be reduced."


def _remedies(candidate: Candidate, larger: Dominant) -> list[Remedy]:
    if larger == "variance":
        simplify: Remedy = "pruning" if candidate.type == "tree" else "simpler_model"
        bagging_helps = candidate.type not in _BAGGED and not candidate.linear
        return ["more_rows", simplify, "bagging"] if bagging_helps else ["more_rows", simplify]
    if larger == "unclear":
        return ["more_rows"]
    remedies: list[Remedy] = ["richer_model"] if candidate.type in _BOOSTED else ["richer_model", "boosting"]
    return remedies if larger == "bias2" else [*remedies, "better_features"]


def _either(options: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(options[:-1]), options[-1]]))
