"""The shattering study."""

from tenfold.reports import charts
from tenfold.reports.charts import Line, Point
from tenfold.reports.report import Chart, Report, ReportContext
from tenfold.reports.tables import Entry, grid
from tenfold.reports.wording import count, only, quoted
from tenfold.schemas import Estimate
from tenfold.studies.shattering.schemas import ShatteringCandidate, ShatteringResult

_MOST_SHOWN = 4


def report(result: ShatteringResult, source: ReportContext) -> Report:
    ranked = sorted(result.candidates, key=lambda each: -each.vc_lower_bound)
    missing = [each for each in ranked if each.missed and len(each.points[0]) <= 2][:_MOST_SHOWN]
    bounds = [(each.name, each.vc_lower_bound) for each in ranked]
    bars = [(name, Estimate(value=bound), {"Points": float(bound)}) for name, bound in bounds]
    rows: list[list[Entry]] = [
        [
            each.name,
            len(each.points),
            "yes" if each.shattered else "no",
            each.labellings,
            each.represented,
            each.fitted,
            each.vc_lower_bound,
            each.failure,
        ]
        for each in ranked
    ]
    searches = [(each.name, size) for each in ranked for size in each.search or ()]
    largest = max((size.size for _, size in searches), default=result.max_points)
    return Report(
        "Shattering",
        f"{count(len(ranked), 'candidate')} · {'searched up to ' if searches else ''}{count(largest, 'point')}",
        [
            *map(_verdict, ranked[:_MOST_SHOWN]),
            "A learner shatters points when it can fit every way of giving them two labels. Failing on these points "
            "does not rule out others, so each figure is only a lower bound.",
        ],
        [
            Chart(
                "vc-dimension",
                "Lower bound on the VC dimension",
                "The largest set that each was seen to shatter." + only(charts.MOST_BARS, len(bars), "highest"),
                charts.stacks(bars, {"Points": charts.BLUE}, "Points shattered"),
            ),
            *(_missed(each, f"missed-{index}" if index > 1 else "missed") for index, each in enumerate(missing, 1)),
        ],
        [
            grid(
                "Verdicts",
                ["Model", "Points", "Shattered", "Labellings", "Represented", "Fitted", "VC at least", "Failure"],
                rows,
                "Represented: some function of its class fits the labelling. Fitted: the learner itself found one.",
            ),
            grid(
                "The search",
                ["Model", "Points", "Sets tried", "Shattered"],
                ([name, size.size, size.sets_tried, "yes" if size.shattered else "no"] for name, size in searches),
                "It ends at the first size where no learner shatters a set, or at max_points.",
            ),
        ],
        result.warnings,
    )


def _verdict(candidate: ShatteringCandidate) -> str:
    points = count(len(candidate.points), "point")
    if candidate.failure:
        return f"{quoted(candidate.name)} could not be fitted."
    some = f"represents only {candidate.represented:,} of the {candidate.labellings:,} labellings of"
    did = "shatters" if candidate.shattered else some
    if failed := next((size for size in candidate.search or () if size.size > len(candidate.points)), None):
        points += f", but not {failed.size} ({count(failed.sets_tried, 'set')} tried)"
    elif candidate.search:
        points += ", the most that the search tried"
    return f"{quoted(candidate.name)} {did} {points}; its VC dimension is at least {candidate.vc_lower_bound}."


def _missed(candidate: ShatteringCandidate, name: str) -> Chart:
    labelled = list(zip(candidate.points, candidate.missed[0], strict=True))
    sides = [
        Line(f"Label {side}", [Point(point[0], [*point, 0][1]) for point, label in labelled if label == side])
        for side in (0, 1)
    ]
    spec = charts.lines(sides, "First coordinate", "Second coordinate", joined=False)
    return Chart(name, "A labelling that was missed", f"No fit of {quoted(candidate.name)} gave these labels.", spec)
