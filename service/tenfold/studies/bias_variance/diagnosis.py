"""Which term dominates, and what would help: by the trials where there were any, and otherwise by the terms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from tenfold.inference.mover import Bounded
from tenfold.learners import Candidate
from tenfold.learners.learner import Learner
from tenfold.learners.relatives import SIMPLIFYING, Change, against_bias, against_variance
from tenfold.studies.bias_variance.schemas import MATERIAL, Basis, Diagnosis, Dominant, Reference, Remedy, Trial
from tenfold.studies.bias_variance.trials import Outcomes

ADVICE: dict[Remedy, str] = {
    "more_rows": "more rows",
    "pruning": "pruning",
    "simpler_model": "a simpler model",
    "bagging": "bagging",
    "richer_model": "a richer model",
    "boosting": "boosting",
    "scaling": "standardising the features",
    "better_features": "more informative features",
}
_WHY_VARIANCE: dict[Dominant, str] = {
    "bias2_plus_noise": "Bias plus noise is the larger term, but it may be mostly noise, while variance can be cut.",
    "bias2": "Bias is the larger term, but variance was the easier to cut.",
    "noise": "No model removes the noise, so the advice is for the variance.",
}


@dataclass(frozen=True)
class ComparedTerms:
    """The terms that a diagnosis compares. Without `noise`, `bias` includes it."""

    basis: Basis
    variance: Bounded
    bias: Bounded
    noise: Bounded | None = None
    full_variance: float | None = None
    """The variance projected to the whole table, which is what advice is for."""

    @property
    def error(self) -> float:
        return self.variance.value + self.bias.value + (self.noise.value if self.noise else 0)

    @property
    def dominant(self) -> Dominant:
        if self.noise and self.noise.exceeds(self.bias.plus(self.variance)):
            return "noise"
        if self.variance.exceeds(self.bias):
            return "variance"
        if self.bias.exceeds(self.variance):
            return "bias2" if self.noise else "bias2_plus_noise"
        return "unclear"

    def share(self, term: Bounded) -> str:
        return f"{min(max(term.value / self.error, 0), 1):.0%}"


def diagnose(
    candidates: Sequence[Candidate],
    terms: Sequence[ComparedTerms | None],
    outcomes: dict[int, Outcomes],
    train_size: int,
    rounding: float,
) -> list[Diagnosis | None]:
    """`terms` is None for a candidate without figures. An error up to `rounding` counts as none."""
    # Every candidate faces the same noise, so the smallest sum of bias and noise bounds it.
    lowest = min((found.bias for found in terms if found), key=lambda span: span.upper, default=None)
    diagnoses: list[Diagnosis | None] = []
    for index, (candidate, found) in enumerate(zip(candidates, terms, strict=True)):
        if found is None or lowest is None:
            diagnoses.append(None)
        elif found.error <= rounding:
            summary = "It made no error on the tested rows, so there is nothing to split."
            diagnoses.append(Diagnosis(dominant="unclear", basis=found.basis, summary=summary, remedies=[]))
        else:
            diagnoses.append(_diagnose(candidate, found, outcomes.get(index, Outcomes()), lowest, train_size))
    return diagnoses


def _diagnose(candidate: Candidate, found: ComparedTerms, trials: Outcomes, lowest: Bounded, rows: int) -> Diagnosis:
    variance = found.variance.value if found.full_variance is None else found.full_variance
    bias, least = (found.bias.value, found.bias.lower) if found.noise else _known_bias(found, variance, trials, lowest)
    unsteady = variance >= MATERIAL * found.error
    remedies: list[Remedy]
    if trials.tried:
        remedies = [trial.remedy for trial in _helpful(trials.tried)]
    elif trials.reference and trials.reference.worthwhile:
        remedies = [*_by_reference(candidate.learner, trials.reference, trials.simpler_won, biased=bias > variance)]
    elif least > 0 and bias > max(variance, MATERIAL * found.error):
        remedies = [*against_bias(candidate.learner)]
    elif found.dominant == "variance" or (unsteady and not trials.reference):
        remedies = [*against_variance(candidate.learner)]
    else:
        remedies = []
    if unsteady:
        remedies.append("more_rows")
    if found.dominant == "noise" or remedies in ([], ["more_rows"]):
        remedies.append("better_features")
    diagnosis = Diagnosis(
        dominant=found.dominant,
        basis=found.basis,
        summary="",
        remedies=remedies,
        tried=list(trials.tried),
        reference=trials.reference and Reference(**dict(trials.reference)),
        bias2_at_least=least if least > 0 and not found.noise else None,
    )
    share = (diagnosis.bias2_at_least or 0) / found.error
    bias_share = f"At least {share:.0%} of the error is bias, not noise." if share >= 0.01 else ""
    diagnosis.summary = " ".join(
        filter(None, [_shares(found, rows), bias_share, *_advice(diagnosis), *reasons(diagnosis)])
    )
    return diagnosis


def _known_bias(found: ComparedTerms, variance: float, trials: Outcomes, lowest: Bounded) -> tuple[float, float]:
    """The part of bias plus noise that another learner shows not to be noise, and its lower bound.

    Noise is at most any learner's error, so bias is at least the gain from that learner less the variance.
    """
    above = found.bias.minus(lowest)
    if trials.best and trials.best.gain.lower is not None:
        gain = Bounded.of(trials.best.gain)
        return max(above.value, gain.value - variance), max(gain.minus(found.variance).lower, above.lower)
    return above.value, above.lower


def _by_reference(learner: Learner, reference: Trial, simpler_won: bool, biased: bool) -> list[Change]:
    """Remedies for a learner that lost to the `reference`. It is `biased` if more of the loss is bias than variance.

    A stump varies as much as an overfitted tree, so the training errors decide where they can. Simplifying adds bias,
    so it leads only if a simpler model won. A forest fits its training rows closely even where it is biased, so where
    they and the terms conflict, the reference's own remedy leads.
    """
    if not reference.fits_closer and (reference.fits_worse or biased):
        return against_bias(learner)
    remedies = against_variance(learner)
    if not (simpler_won and reference.fits_closer) and reference.remedy not in SIMPLIFYING:
        remedies = [*(each for each in remedies if each == "bagging"), reference.remedy]
    return list(dict.fromkeys([reference.remedy] * biased + remedies))


def _helpful(tried: Sequence[Trial]) -> list[Trial]:
    """Those that clearly helped, the largest gain first, or else the best if its unproven gain is material.

    Pruning is the smallest change, and leads if it may gain as much as the best.
    """
    best = tried[0]
    helped = [trial for trial in tried if trial.helped] or [best] * best.worthwhile
    return sorted(
        helped, key=lambda trial: not (trial.remedy == "pruning" and (trial.gain.upper or 0) >= (best.gain.value or 0))
    )


def _shares(found: ComparedTerms, train_size: int) -> str:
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
    return f"{verdicts[found.dominant]}: of the error at {train_size:,} training rows, {shares}."


def first_remedy(diagnosis: Diagnosis) -> Trial | None:
    """The trial behind the first remedy, if there is one."""
    return next((trial for trial in diagnosis.tried if [trial.remedy] == diagnosis.remedies[:1]), None)


def reasons(diagnosis: Diagnosis) -> Iterator[str]:
    """Why the first remedy leads, where it was not tried, is not for the dominant term or did not gain the most."""
    first, dominant = next(iter(diagnosis.remedies), None), diagnosis.dominant
    if (reference := diagnosis.reference) and reference.worthwhile:
        if reference.fits_closer:
            yield "Its training error is no larger than the reference's, which points to overfitting."
        elif reference.fits_worse:
            yield "Its training error is above even the reference's error on new rows, so it underfits."
    if first in (*SIMPLIFYING, "bagging") and dominant in _WHY_VARIANCE:
        yield _WHY_VARIANCE[dominant]
    elif first == "boosting" and dominant == "variance":
        yield "Boosting can cut variance as well as bias, since it adds up many small trees."
    elif first == "richer_model" and dominant == "variance":
        yield "Variance was measured on part of the table; all its rows can support a richer model."
    if first == "pruning" and diagnosis.tried and (best := diagnosis.tried[0].remedy) != first:
        yield f"Pruning comes first because it is the smallest change, and may gain as much as {ADVICE[best]}."


def _advice(diagnosis: Diagnosis) -> list[str]:
    first, reference = first_remedy(diagnosis), diagnosis.reference
    rest = _either([ADVICE[remedy] for remedy in diagnosis.remedies[bool(first) :]])
    if first:
        sentences = [f"Try {ADVICE[first.remedy]}: {_lowered(first)}."]
        sentences.append(rest and f"Also worth trying: {rest}.")
    elif diagnosis.tried:
        sentences = [f"No remedy that was tried clearly helped{_room(diagnosis.tried)}.", f"Try {rest}."]
    elif reference and reference.worthwhile:
        sentences = [f"The reference {_lowered(reference)}.", f"Use it, or try {rest}."]
    elif reference:
        sentences = [f"No reference learner clearly does better{_room([reference])}.", f"Try {rest}."]
    else:
        sentences = [rest and f"The terms suggest {rest}; no remedy was tried."]
    return sentences


def _lowered(rival: Reference) -> str:
    doubt = "" if rival.helped else ", though that may be chance"
    return f"{rival.name} lowered the error by {rival.relative_gain:.0%}{doubt}"


def little_left(rivals: Sequence[Reference]) -> bool:
    """Whether the intervals rule out a material gain from every one of them."""
    return all(each.gain.upper is not None and each.gain.upper < MATERIAL * each.error_before for each in rivals)


def _room(rivals: Sequence[Reference]) -> str:
    return (
        ", and little is left to gain that way"
        if little_left(rivals)
        else ", though the rows are too few to rule out a gain"
    )


def _either(options: list[str]) -> str:
    return " or ".join(filter(None, [", ".join(options[:-1]), *options[-1:]]))
