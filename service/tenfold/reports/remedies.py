"""The part of a bias-variance report that says what would help."""

import json
import sys
from collections.abc import Iterator, Mapping, Sequence

from tenfold.reports import charts
from tenfold.reports.report import Cell, Chart, ReportContext, ReportTable
from tenfold.reports.tables import Entry, grid
from tenfold.reports.wording import heading, joined, number, only, percent, quoted, signed_percent, stated, term
from tenfold.schemas import Estimate
from tenfold.studies.bias_variance.diagnosis import ADVICE, first_remedy, little_left, reasons
from tenfold.studies.bias_variance.schemas import BiasVarianceResult, Diagnosis, Reference

Advised = Mapping[str, Diagnosis]


def _comparisons(advised: Advised) -> Iterator[tuple[str, str, Reference]]:
    for name, diagnosis in advised.items():
        yield from ((name, trial.remedy, trial) for trial in diagnosis.tried)
        if diagnosis.reference:
            yield name, "reference", diagnosis.reference


def _advised(diagnosis: Diagnosis) -> Reference | None:
    """The learner to use in its place: that of the first remedy, or a reference that is worthwhile."""
    reference = diagnosis.reference
    return first_remedy(diagnosis) or (reference if reference and reference.worthwhile else None)


def _lowers(rival: Reference) -> str:
    return "lowers" if rival.helped else "may lower"


def gain(diagnosis: Diagnosis | None, error: str) -> str:
    """As in "pruning lowers the error by 17%". Empty where no learner is advised in its place."""
    if diagnosis is None or (rival := _advised(diagnosis)) is None:
        return ""
    change = ADVICE[first.remedy] if (first := first_remedy(diagnosis)) else "a reference model"
    return f"{change} {_lowers(rival)} {error} by {percent(rival.relative_gain)}"


def next_step(diagnosis: Diagnosis, loss: str) -> str:
    """The evidence for the first remedy, and the other remedies."""
    first, reference = first_remedy(diagnosis), diagnosis.reference
    rest = joined([ADVICE[remedy] for remedy in diagnosis.remedies[bool(first) :]], 8)
    sentences = []
    if rival := _advised(diagnosis):
        sentences.append(
            f"Cross-validated on the whole table, {'' if first else 'the reference '}{quoted(rival.name)} "
            f"{_lowers(rival)} its {term(loss)} from {number(rival.error_before)} to {number(rival.error)}, "
            f"a gain of {stated(rival.gain)}."
        )
    elif rivals := [*diagnosis.tried, *filter(None, [reference])]:
        sentences.append(
            "Little is left to gain from the models that it was compared with."
            if little_left(rivals)
            else "No model that it was compared with is clearly better, though the rows are too few to rule that out."
        )
    if diagnosis.bias2_at_least:
        sentences.append(f"Of its {term(loss)}, at least {number(diagnosis.bias2_at_least)} is bias, not noise.")
    if rest:
        lead = "Also worth" if rival else "Worth" if diagnosis.tried or reference else "By the terms alone, worth"
        sentences.append(f"{lead} trying: {rest}.")
    return " ".join([*sentences, *reasons(diagnosis)])


def gains_chart(advised: Advised, loss: str, source: ReportContext) -> Chart:
    gains = [(f"{name}: {term(remedy)}", rival.gain) for name, remedy, rival in _comparisons(advised)]
    return Chart(
        "remedies",
        "What each remedy gained",
        "Right of the dashed line it helped, and left of it harmed."
        + source.key("Bars")
        + only(charts.MOST_BARS, len(gains), "first"),
        charts.intervals(gains, f"Fall in {term(loss)}", reference=0),
    )


def advice_grid(named: Sequence[tuple[str, Diagnosis]]) -> ReportTable:
    rows: list[list[Entry]] = [
        [
            name,
            heading(each.dominant),
            ", ".join(ADVICE[remedy] for remedy in each.remedies) or None,
            each.bias2_at_least,
        ]
        for name, each in named
    ]
    return grid("Diagnosis", ["Model", "Largest term", "Try, in this order", "Bias², at least"], rows)


def trials_grid(advised: Advised, result: BiasVarianceResult) -> ReportTable:
    def outcome(rival: Reference) -> str | None:
        if rival.gain.lower is None:
            return None
        return "helped" if rival.helped else "harmed" if rival.harmed else "no clear change"

    rows: Iterator[list[Entry]] = (
        [
            name,
            heading(remedy),
            outcome(rival),
            Cell(signed_percent(rival.relative_gain)),
            rival.gain,
            rival.error_before,
            rival.error,
            rival.name,
        ]
        for name, remedy, rival in _comparisons(advised)
    )
    folds = (result.trial_resampling or {}).get("k")
    note = (
        f"{heading(result.loss)}, by {folds}-fold cross-validation of the whole table. "
        "A model's intervals allow for all that it tried."
    )
    header = ["Model", "Remedy", "Outcome", "Share of the error", "Gain", "Before", "After", "Tried"]
    return grid("Remedies tried", header, rows, note)


def training_grid(advised: Advised) -> ReportTable:
    rows: list[list[Entry]] = [
        [name, rival.training_error_before, rival.error_before, rival.training_error, rival.error]
        for name, diagnosis in advised.items()
        if (rival := diagnosis.reference) and rival.training_error is not None
    ]
    header = ["Model", "On training rows", "On new rows", "Its reference, on training rows", "And on new rows"]
    return grid("Overfitted or underfitted?", header, rows, "The training rows are those of one split.")


def specs_grid(advised: Advised) -> ReportTable:
    rows = (
        [name, json.dumps(first.learner, ensure_ascii=False)]
        for name, diagnosis in advised.items()
        if (first := _advised(diagnosis))
    )
    return grid("What to send in learners", ["In place of", "Send"], rows, longest=sys.maxsize)


def noise_grid(result: BiasVarianceResult) -> ReportTable:
    rows: list[list[str | Estimate]] = [[bound.name, bound.error] for bound in filter(None, [result.noise_bound])]
    note = "No learner avoids the noise, so the noise is at most this."
    return grid("The lowest error in the trials", ["Model", heading(result.loss)], rows, note)
