"""The bias and variance of the caller's own models."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from tenfold.evaluation.bias_variance import DecompositionResult
from tenfold.inference.decomposition import Terms
from tenfold.inference.mover import Bounded
from tenfold.reports import charts
from tenfold.reports.report import Cell, Chart, Report, ReportContext, ReportTable
from tenfold.reports.tables import figures_table
from tenfold.reports.wording import MISSING, count, heading, joined, only, percent, stated, term
from tenfold.schemas import Estimate

COLOURS = {
    heading("error"): charts.INK,
    heading("noise"): charts.GREY,
    heading("bias2"): charts.BLUE,
    heading("bias2_plus_noise"): charts.SKY,
    heading("variance"): charts.ORANGE,
}
T = TypeVar("T", bound=Terms)


def parts(terms: Terms) -> dict[str, Estimate]:
    """The finest terms that are known and add up to the error."""
    if terms.noise.value is None or terms.bias2.value is None:
        return {"bias2_plus_noise": terms.bias2_plus_noise, "variance": terms.variance}
    return {"noise": terms.noise, "bias2": terms.bias2, "variance": terms.variance}


def stacked_chart(
    name: str,
    title: str,
    named: Sequence[tuple[str, T]],
    loss: str,
    source: ReportContext,
    split: Callable[[T], Mapping[str, Estimate]] = parts,
) -> Chart:
    bars = [
        (label, terms.error, {heading(key): part.value or 0 for key, part in split(terms).items()})
        for label, terms in named
        if terms.error.value is not None
    ]
    total = len(bars)
    if total > charts.MOST_BARS:
        bars.sort(key=lambda bar: bar[1].value or 0)
    spec = charts.stacks(bars, COLOURS, heading(loss))
    caption = "A bar is the expected error." + source.key("Black lines")
    return Chart(name, title, caption + only(charts.MOST_BARS, total, "best"), spec)


def share(part: Estimate, terms: Terms) -> str:
    return percent(min(max((part.value or 0) / terms.error.value, 0), 1)) if terms.error.value else MISSING


def terms_grid(title: str, named: Sequence[tuple[str, Terms]], note: str = "") -> ReportTable:
    rows = [(name, {"error": terms.error, **parts(terms)}) for name, terms in named]
    return figures_table(title, "Model", rows, note)


def shares_grid(named: Sequence[tuple[str, T]], split: Callable[[T], Mapping[str, Estimate]] = parts) -> ReportTable:
    rows = [
        (name, {key: Cell(share(part, terms)) for key, part in split(terms).items()})
        for name, terms in named
        if terms.error.value
    ]
    return figures_table("Shares of the error", "Model", rows)


def vote_grid(named: Sequence[tuple[str, Terms]]) -> ReportTable:
    rows = [(name, dict(terms.majority_vote)) for name, terms in named if terms.majority_vote]
    return figures_table("Seen through the majority vote", "Model", rows, "The first three terms add up to the error.")


def report(result: DecompositionResult, source: ReportContext) -> Report:
    named = [("Your models", result)]
    return Report(
        "Bias and variance",
        f"{count(result.models, 'model')} · {count(result.n, 'row')}",
        _finding(result, source),
        [stacked_chart("bias-variance", "Where the error comes from", named, result.loss, source)],
        [terms_grid("Terms", named), shares_grid(named), vote_grid(named)],
        result.warnings,
    )


def _finding(result: DecompositionResult, source: ReportContext) -> list[str]:
    total = f"The expected {term(result.loss)} is {stated(result.error, source.interval)}."
    variance, rest = result.variance, result.bias2_plus_noise
    if not result.error.value or variance.value is None:
        return [total]
    lead = f"Variance makes {share(variance, result)} of the error"
    for name, larger, smaller in (("it", variance, rest), ("bias plus noise", rest, variance)):
        if Bounded.of(larger).exceeds(Bounded.of(smaller)):
            lead += f": {name} is clearly the larger part"
            break
    else:
        lead += ", but this data does not settle which part is larger" if source.intervals else ""
    left = joined([f"{term(key)} of {stated(part)}" for key, part in parts(result).items() if key != "variance"])
    # A majority vote's error is not the rest of Kohavi and Wolpert's terms.
    rest_is = "The rest is" if result.loss == "zero_one" else "Averaging many such models would leave"
    return [
        f"{lead}.",
        f"{total} Variance, from models differing with their training data, is {stated(variance)}. {rest_is} {left}.",
    ]
