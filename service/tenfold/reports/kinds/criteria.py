"""The criteria study."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from tenfold.reports import charts
from tenfold.reports.candidates import setup_grids, subject
from tenfold.reports.charts import Line, Point
from tenfold.reports.report import Cell, Chart, Report, ReportContext
from tenfold.reports.tables import MOST_ROWS, Entry, figures_table, grid
from tenfold.reports.wording import count, heading, joined, number, percent, quoted, stated, term
from tenfold.schemas import Estimate
from tenfold.studies.criteria.schemas import CriteriaCandidate, CriteriaResult

_SCALES = {
    "AIC and BIC": ("aic", "bic"),
    "Estimated error": ("in_sample_error", "training_error", "cp", "gcv"),
    "SRM bound": ("srm",),
}
"""The figures that share an axis."""


def report(result: CriteriaResult, source: ReportContext) -> Report:
    picks = defaultdict(list)
    for criterion, name in result.chosen_by.items():
        if name is not None:
            picks[name].append(term(criterion))
    listed = result.candidates
    if len(listed) > MOST_ROWS:
        listed = sorted(listed, key=lambda each: each.name not in picks)
    fits: list[tuple[str, dict[str, Entry]]] = [
        (
            each.name,
            {
                "effective parameters": each.df,
                "log-likelihood": each.loglik,
                "training_error": each.training_error,
                "optimism": each.optimism,
                "AIC weight": None if each.aic_weight is None else Cell(percent(each.aic_weight)),
                "BIC weight": None if each.bic_weight is None else Cell(percent(each.bic_weight)),
            },
        )
        for each in listed
    ]
    return Report(
        "Information criteria",
        f"{subject(result.data)} · {count(len(listed), 'candidate')}",
        _finding(picks, result.candidates),
        _charts(result.candidates),
        [
            figures_table(
                "Criteria",
                "Model",
                [(each.name, _cells(each, result)) for each in listed],
                "Lower is better. Compare down a column, not along a row.",
            ),
            figures_table("Fit and complexity", "Model", fits),
            grid(
                "Columns kept",
                ["Model", "Columns"],
                ([each.name, joined(each.subset, 30)] for each in listed if each.subset),
            ),
            *setup_grids(result.data, listed),
        ],
        result.warnings,
    )


def _cells(candidate: CriteriaCandidate, result: CriteriaResult) -> dict[str, Entry]:
    """Criteria are read by their differences, which three digits would hide."""
    return {
        name: Cell(number(each.value, 5), "lowest" if result.chosen_by.get(name) == candidate.name else "", each.reason)
        for name, each in candidate.criteria.items()
    }


def _finding(picks: Mapping[str, list[str]], candidates: Sequence[CriteriaCandidate]) -> list[str]:
    if not picks:
        return ["No criterion applies to these candidates.", "The tables say why. An error study can compare them."]
    caveat = "Criteria are computed from one fit on all rows, and their picks come without intervals."
    (first, by), *others = sorted(picks.items(), key=lambda pick: -len(pick[1]))
    if len(candidates) == 1:
        figures = [("training_error", candidates[0].training_error), *candidates[0].criteria.items()]
        known = [f"{term(name)} is {stated(each)}" for name, each in figures if each.value is not None]
        fit = f"For {quoted(first)}, {joined(known[:2])}."
        return [fit, "Criteria are for comparing: add candidates to give them a choice."]
    aics = [(each.name, aic) for each in candidates if (aic := each.criteria["aic"].value) is not None]
    least = min((aic for _, aic in aics), default=0)
    close = [quoted(name) for name, aic in aics if aic <= least + 2]
    tie = f"{joined(close)} are within 2 of the lowest AIC, too near to call." if len(close) > 1 else ""
    if not others:
        return [f"Every criterion that applies picks {quoted(first)}.", f"They are {joined(by, 8)}. {tie}", caveat]
    rest = "; ".join(f"{quoted(name)} by {joined(criteria, 8)}" for name, criteria in others)
    return [
        f"The criteria disagree: {quoted(first)} is picked by {joined(by, 8)}.",
        f"Also picked: {rest}. {tie}",
        caveat,
    ]


def _charts(candidates: Sequence[CriteriaCandidate]) -> list[Chart]:
    along = sorted((each for each in candidates if each.df.value is not None), key=lambda each: each.df.value or 0)
    figures: list[dict[str, Estimate]] = [
        {"training_error": each.training_error, **{str(name): value for name, value in each.criteria.items()}}
        for each in along
    ]
    one_family = len({each.type for each in along}) == 1
    caption = "A criterion picks its lowest point. Criteria that agree may hide each other."
    if not one_family:
        caption += f" From the left: {joined([f'{quoted(each.name)} at {number(each.df.value)}' for each in along])}."
    found: list[Chart] = []
    for title, names in _SCALES.items():
        series = [
            Line(
                heading(name),
                [Point(each.df.value or 0, known[name].value) for each, known in zip(along, figures, strict=True)],
            )
            for name in names
        ]

        if spec := charts.lines(series, "Effective parameters", f"{title} (lower is better)", joined=one_family):
            name = f"criteria-{len(found) + 1}" if found else "criteria"
            found.append(Chart(name, f"{title} against complexity", caption, spec))
    return found
