"""What the reports of studies share: the data, the candidates' pipelines, and sweeps along a setting."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, TypeVar

from tenfold.reports import charts
from tenfold.reports.charts import Line, Point
from tenfold.reports.comparing import learner_of
from tenfold.reports.report import Chart, ReportTable
from tenfold.reports.tables import grid
from tenfold.reports.wording import count, heading, joined, quoted, settings, short, spelt
from tenfold.schemas import Estimate
from tenfold.studies.assessment.reporting import Estimand
from tenfold.studies.setup import CandidateResult
from tenfold.tables import DataReport

_MOST_SWEEPS = 4
_MOST_PIPELINES = 3

C = TypeVar("C", bound=CandidateResult)


def subject(data: DataReport) -> str:
    facts = [
        f"Predicting {quoted(data.target)}" if data.target else heading(data.task or ""),
        count(data.rows, "row"),
        count(len(data.features), "feature"),
        count(len(data.classes), "class") if data.classes else "",
        "" if data.positive is None else f"{quoted(data.positive)} is positive",
    ]
    return " · ".join(filter(None, facts))


def splits(estimand: Estimand) -> str:
    return f"{count(estimand.splits, 'split')} of {count(estimand.train_rows, 'training row')}"


def setup_grids(data: DataReport, candidates: Sequence[CandidateResult]) -> list[ReportTable]:
    """What ran, and on which columns and rows."""
    named, seen = [], Counter[str]()
    for each in {each.name: each for each in candidates}.values():
        seen[learner_of(each.name)] += 1
        named += [each] if each.failure or seen[learner_of(each.name)] <= _MOST_PIPELINES else []
    note = "" if len(named) == seen.total() else "The other candidates of a grid differ only in their settings."
    pipelines = [
        [
            each.name,
            " → ".join(each.pipeline) or None,
            _columns(each.features) if each.features and each.features != data.features else None,
            each.failure,
        ]
        for each in named
    ]
    if all(set(row) <= {row[0], None} for row in pipelines):  # The names say it all.
        pipelines = []
    left_out = {"a missing target": data.rows_without_target, "another missing value": data.rows_dropped}
    gaps = {"Cells imputed": data.imputed, "Missing, as a level of its own": data.missing_level}
    facts = [
        ["Features", _columns(data.features) or "none"],
        *(["Rows left out", f"{rows:,}, for {cause}"] for cause, rows in left_out.items() if rows),
        *([what, _counted(counts)] for what, counts in gaps.items() if counts),
        *([f"Ignored: {short(column.name)}", column.reason] for column in data.ignored),
    ]
    return [
        grid("What ran", ["Candidate", "Pipeline", "Columns", "Failure"], pipelines, note),
        grid("Data", ["What", "Detail"], facts),
    ]


def _counted(counts: Mapping[str, int]) -> str:
    return joined([f"{cells:,} in {short(name, 40)}" for name, cells in counts.items()], 10)


def _columns(names: Sequence[str]) -> str:
    return joined([short(name, 40) for name in names], 10)


def varying(points: Sequence[Mapping[str, Any]]) -> dict[str, int]:
    """The settings that differ between the points, each with its number of values."""
    keys = dict.fromkeys(key for point in points for key in point)
    return {key: values for key in keys if (values := len({repr(point.get(key)) for point in points})) > 1}


def sweep_names(candidates: Sequence[CandidateResult], points: Sequence[Mapping[str, Any]]) -> list[str]:
    """Each name, with whatever tells apart the points of a sweep."""
    keys = varying(points)
    return [
        f"{each.name}, {settings({key: point.get(key) for key in keys})}" if keys else each.name
        for each, point in zip(candidates, points, strict=True)
    ]


def sweep_charts(
    candidates: Sequence[C],
    figures: Callable[[C], Mapping[str, Estimate]],
    y_title: str,
    point: Callable[[C], Mapping[str, Any]] = lambda _: {},
    colours: Mapping[str, str] | None = None,
) -> list[Chart]:
    """A chart of the figures for each learner that was tried along a numeric setting."""
    found = []
    for index, (name, key, along) in enumerate(islice(_sweeps(candidates, point), _MOST_SWEEPS), 1):
        series = defaultdict(list)
        for x, each in along:
            for label, estimate in figures(each).items():
                series[label].append(Point.at(x, estimate))
        spec = charts.lines(
            [Line(label, points, colour=(colours or {}).get(label)) for label, points in series.items()], key, y_title
        )
        bands = any(point.lower is not None for points in series.values() for point in points)
        path = f"trade-off-{index}" if index > 1 else "trade-off"
        caption = f"For {quoted(name)}.{' Bands are intervals.' if bands else ''}"
        found.append(Chart(path, f"The trade-off along {key}", caption, spec))
    return found


def _sweeps(
    candidates: Sequence[C], point: Callable[[C], Mapping[str, Any]]
) -> Iterator[tuple[str, str, list[tuple[float | str, C]]]]:
    """The axis is the learner's numeric setting with the most values. Any others are held still."""
    learners = defaultdict(list)
    for each in candidates:
        learners[learner_of(each.name), each.type].append((each.params | dict(point(each)), each))
    for (stem, _), members in learners.items():
        keys = varying([values for values, _ in members])
        numeric = [key for key in keys if any(not isinstance(_position(own.get(key)), str) for own, _ in members)]
        if not numeric:
            continue
        key, held = max(numeric, key=keys.__getitem__), defaultdict(list)
        for values, each in members:
            if key in values:
                x = _position(values[key])
                held[", ".join([stem, *(f"{k}={spelt(values.get(k))}" for k in keys if k != key)])].append((x, each))
        for name, along in held.items():
            if len(along) > 1:
                yield name, key, sorted(along, key=lambda pair: (isinstance(pair[0], str), pair[0]))


def _position(value: Any) -> float | str:
    """A number, also from a list of one such as a network's only layer. Anything else, such as null, is spelt out."""
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    return value if type(value) in (int, float) else short(spelt(value), 16)
