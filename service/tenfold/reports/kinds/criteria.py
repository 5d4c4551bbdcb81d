"""The criteria study."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from tenfold.reports import charts
from tenfold.reports.candidates import setup_grids, subject
from tenfold.reports.charts import Line, Point
from tenfold.reports.report import Cell, Chart, Report, ReportContext
from tenfold.reports.tables import MOST_ROWS, Entry, figures_table, grid
from tenfold.reports.wording import count, heading, joined, number, percent, quoted, term
from tenfold.schemas import Estimate
from tenfold.studies.criteria.schemas import CriteriaCandidate, CriteriaResult, Criterion

_SCALES = {
    "AIC and BIC": ("aic", "bic"),
    "Estimated error": ("in_sample_error", "training_error", "cp", "gcv"),
    "SRM bound": ("srm",),
}
"""The figures that share an axis."""
_DIGITS = 5
_MOST_NAMED = 8

Contest = tuple[tuple[str, ...], list[Criterion]]
"""Some candidates, and the criteria that apply to exactly those."""


def report(result: CriteriaResult, source: ReportContext) -> Report:
    contests = _contests(result)
    compared = {criterion for field, criteria in contests if len(field) > 1 for criterion in criteria}
    picks = set(result.chosen_by.values())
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
                "AIC weight": None
                if each.aic_weight is None or "aic" not in compared
                else Cell(percent(each.aic_weight)),
                "BIC weight": None
                if each.bic_weight is None or "bic" not in compared
                else Cell(percent(each.bic_weight)),
            },
        )
        for each in listed
    ]
    return Report(
        "Information criteria",
        f"{subject(result.data)} · {count(len(listed), 'candidate')}",
        _finding(contests, result),
        _charts(result.candidates),
        [
            figures_table(
                "Criteria",
                "Model",
                [(each.name, _cells(each, result, compared)) for each in listed],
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


def _cells(candidate: CriteriaCandidate, result: CriteriaResult, compared: set[Criterion]) -> dict[str, Entry]:
    """Criteria are read by their differences, which three digits would hide."""
    lowest = {name for name in compared if result.chosen_by[name] == candidate.name}
    return {
        name: Cell(number(each.value, _DIGITS), "lowest" if name in lowest else "", each.reason)
        for name, each in candidate.criteria.items()
    }


def _contests(result: CriteriaResult) -> list[Contest]:
    """The widest first. Criteria can only agree or disagree where they choose among the same candidates."""
    contests = defaultdict(list)
    for criterion, pick in result.chosen_by.items():
        if pick is not None:
            field = (c.name for c in result.candidates if c.criteria[criterion].value is not None or c.name == pick)
            contests[tuple(field)].append(criterion)
    return sorted(contests.items(), key=lambda contest: (-len(contest[0]), -len(contest[1])))


def _finding(contests: Sequence[Contest], result: CriteriaResult) -> list[str]:
    candidates = result.candidates
    if not contests:
        return ["No criterion applies to these candidates.", "The tables say why. An error study can compare them."]
    if len(candidates) == 1:
        figures = [(name, each.value) for name, each in candidates[0].criteria.items() if each.value is not None]
        known = [f"{term(name)} is {number(value, _DIGITS)}" for name, value in figures] or ["the fit is perfect"]
        fit = f"For {quoted(candidates[0].name)}, {joined(known[:2])}."
        return [fit, "Criteria are for comparing: add candidates to give them a choice."]
    if len(contests[0][0]) == 1:
        return ["No criterion can compare these candidates; an error study can.", *_narrower(contests, result)]
    (field, criteria), *narrower = contests
    (first, by), *others = _picks(criteria, result)
    among = "all the candidates" if len(field) == len(candidates) else joined(list(map(quoted, field)))
    if others:
        finding = [f"The criteria disagree: {quoted(first)} is picked by {by}.", f"Also picked: {_listed(others)}."]
        finding[1] += f" These criteria compare {among}."
    elif any(first in rivals and result.chosen_by[each] != first for rivals, own in narrower for each in own):
        finding = [f"The criteria disagree: {quoted(first)} is picked by {by}, comparing {among}."]
    elif len(criteria) == 1:
        finding = [f"{quoted(first)} is picked by {by}, the only criterion that compares {among}."]
    else:
        finding = [f"Every criterion that compares {among} picks {quoted(first)}.", f"They are {by}."]
    aics = [(each.name, aic) for each in candidates if (aic := each.criteria["aic"].value) is not None]
    least = min((aic for _, aic in aics), default=0)
    close = [quoted(name) for name, aic in aics if aic <= least + 2]
    return [
        *finding,
        " ".join(_narrower(narrower, result)),
        f"{joined(close)} are within two of the lowest AIC, too near to call." if len(close) > 1 else "",
        "Criteria are computed from one fit on all rows, and their picks come without intervals.",
    ]


def _picks(criteria: Sequence[Criterion], result: CriteriaResult) -> list[tuple[str | None, str]]:
    """Each pick with the criteria that made it, the commonest first."""
    picks = defaultdict(list)
    for criterion in criteria:
        picks[result.chosen_by[criterion]].append(term(criterion))
    return [(name, joined(by, 8)) for name, by in sorted(picks.items(), key=lambda pick: -len(pick[1]))]


def _listed(picks: Sequence[tuple[str | None, str]]) -> str:
    return "; ".join(f"{quoted(name)} by {by}" for name, by in picks)


def _narrower(contests: Sequence[Contest], result: CriteriaResult) -> Iterator[str]:
    for field, criteria in contests:
        if len(field) == 1:
            yield f"Only {quoted(field[0])} has {joined(list(map(term, criteria)), 8)}, so there is nothing to compare."
        else:
            yield f"Among only {joined(list(map(quoted, field)))}, the pick is {_listed(_picks(criteria, result))}."


def _charts(candidates: Sequence[CriteriaCandidate]) -> list[Chart]:
    along = sorted((each for each in candidates if each.df.value is not None), key=lambda each: each.df.value or 0)
    figures: list[dict[str, Estimate]] = [
        {"training_error": each.training_error, **{str(name): value for name, value in each.criteria.items()}}
        for each in along
    ]
    one_family = len({each.type for each in along}) == 1
    found: list[Chart] = []
    for title, names in _SCALES.items():
        series = [
            Line(
                heading(name),
                [Point(each.df.value or 0, known[name].value) for each, known in zip(along, figures, strict=True)],
            )
            for name in names
        ]

        caption = "A criterion picks its lowest point. Criteria that agree may hide each other."
        drawn = [
            each for each, known in zip(along, figures, strict=True) if any(known[n].value is not None for n in names)
        ]
        places = [f"{quoted(each.name)} at {number(each.df.value)}" for each in drawn]
        caption += f" From the left: {joined(places, _MOST_NAMED)}."
        if spec := charts.lines(series, "Effective parameters", f"{title} (lower is better)", joined=one_family):
            name = f"criteria-{len(found) + 1}" if found else "criteria"
            found.append(Chart(name, f"{title} against complexity", caption, spec))
    return found
