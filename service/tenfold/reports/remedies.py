"""The part of a bias-variance report that says what would help."""

import json
from collections.abc import Iterator, Mapping, Sequence

from tenfold.reports import charts
from tenfold.reports.report import Cell, Chart, ReportContext, ReportTable
from tenfold.reports.tables import Entry, grid
from tenfold.reports.wording import heading, joined, number, only, quoted, signed_percent, stated, term
from tenfold.schemas import Estimate
from tenfold.studies.bias_variance.diagnosis import ADVICE, first_remedy, little_left, why_simpler
from tenfold.studies.bias_variance.schemas import BiasVarianceResult, Diagnosis, Reference

Advised = Mapping[str, Diagnosis]


def _comparisons(advised: Advised) -> Iterator[tuple[str, str, Reference]]:
    for name, diagnosis in advised.items():
        yield from ((name, trial.remedy, trial) for trial in diagnosis.tried)
        if diagnosis.reference:
            yield name, "reference", diagnosis.reference


def lowers(rival: Reference) -> str:
    return "lowers" if rival.helped else "may lower"


def next_step(diagnosis: Diagnosis, loss: str) -> str:
    """The evidence for the first remedy, and the other remedies."""
    first, reference = first_remedy(diagnosis), diagnosis.reference
    rest = joined([ADVICE[remedy] for remedy in diagnosis.remedies[bool(first) :]], 8)
    sentences = []
    if rival := first or (reference if reference and reference.helped else None):
        sentences.append(
            f"Cross-validated on the whole table, {'' if first else 'the reference '}{quoted(rival.name)} "
            f"{lowers(rival)} its {term(loss)} by {stated(rival.gain)}, to {number(rival.error)}."
        )
    elif rivals := [*diagnosis.tried, *filter(None, [reference])]:
        sentences.append(
            "Little is left to gain from the models that it was compared with."
            if little_left(rivals)
            else "No model that it was compared with is clearly better, though the rows are too few to rule that out."
        )
    if diagnosis.bias2_at_least:
        sentences.append(f"At least {number(diagnosis.bias2_at_least)} of its error is bias, not noise.")
    if reason := why_simpler(diagnosis):
        sentences.append(reason)
    if rest:
        sentences.append(f"{'Also worth' if first else 'Worth'} trying: {rest}.")
    return " ".join(sentences)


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
            rival.name,
            rival.error,
            rival.gain,
            Cell(signed_percent(rival.relative_gain)),
            outcome(rival),
        ]
        for name, remedy, rival in _comparisons(advised)
    )
    folds = (result.trial_resampling or {}).get("k")
    note = f"By {folds}-fold cross-validation of the whole table. A model's intervals allow for all that it tried."
    header = ["Model", "Remedy", "Tried", heading(result.loss), "Gain", "Share of the error", "Outcome"]
    return grid("Remedies tried", header, rows, note)


def specs_grid(advised: Advised) -> ReportTable:
    rows = (
        [name, json.dumps(first.learner, ensure_ascii=False)]
        for name, diagnosis in advised.items()
        if (first := first_remedy(diagnosis))
    )
    return grid("The first remedy, to send in learners", ["In place of", "Send"], rows)


def noise_grid(result: BiasVarianceResult) -> ReportTable:
    rows: list[list[str | Estimate]] = [[bound.name, bound.error] for bound in filter(None, [result.noise_bound])]
    note = "No learner avoids the noise, so the noise is at most this."
    return grid("The lowest error in the trials", ["Model", heading(result.loss)], rows, note)
