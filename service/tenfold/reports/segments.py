"""Where a model does worse: its segments, and the weak ones that a search confirmed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from tenfold.evaluation.review import MAIN_METRICS
from tenfold.evaluation.review.schemas import Segment, SegmentFigures, WeakSegment
from tenfold.reports import charts
from tenfold.reports.comparing import KNOWN_METRICS, axis, best_first
from tenfold.reports.report import Cell, Chart, ReportContext, ReportTable
from tenfold.reports.tables import Entry, figures_table, grid
from tenfold.reports.wording import count, heading, joined, only, probability, quoted, short, stated, term
from tenfold.schemas import Difference, Estimate

_MOST_METRICS = 9


@dataclass(frozen=True)
class SegmentView:
    """The segments of one model, led by one metric."""

    segments: Sequence[Segment]
    model: str
    """Empty where there is only one."""
    metric: str
    overall: Estimate
    source: ReportContext

    def clearly_worse(self) -> list[Segment]:
        metric = KNOWN_METRICS[self.metric]
        return [
            each
            for each in self._worst_first()
            if (gap := self._clear_gap(each, self.metric))
            and (not metric.monotone or (gap < 0) == metric.higher_is_better)
        ]

    def finding(self) -> Iterator[str]:
        whose, metric = f"For {quoted(self.model)}, " if self.model else "", KNOWN_METRICS[self.metric]
        named = f"{whose}{term(self.metric)}" if whose else heading(self.metric)
        if worse := self.clearly_worse():
            first = self._figures(worse[0])
            more = [*(quoted(each.description) for each in worse[1:3]), *["others"] * (len(worse) > 3)]
            others = f" The same holds for {joined(more)}." if more else ""
            yield (
                f"{named} is clearly {'worse' if metric.monotone else 'different'} for {quoted(worse[0].description)}: "
                f"{stated(first.metrics[self.metric])}, a gap of {stated(first.gaps[self.metric])} to the other rows."
                f"{others}"
            )
        elif tested := sum(self._figures(each).gaps[self.metric].p_adjusted is not None for each in self.segments):
            rest = f", though it can be tested in only {tested:,}" if tested < len(self.segments) else ""
            where = (
                "either segment" if len(self.segments) == 2 else f"any of the {count(len(self.segments), 'segment')}"
            )
            yield f"{named} is not clearly worse in {where} than elsewhere{rest}."
        yield from self._selection()
        yield from self._overtaken()

    def _selection(self) -> Iterator[str]:
        """The column in which the share predicted positive differs most, by its surely lowest and highest segments."""
        if differing := [each for each in self.segments if self._clear_gap(each, "selection_rate")]:
            column = max(differing, key=lambda each: abs(self._clear_gap(each, "selection_rate"))).column
            rates = [
                (self._figures(each).metrics["selection_rate"], each) for each in self.segments if each.column == column
            ]
            ends = min(rates, key=lambda pair: pair[0].upper or 1.0), max(rates, key=lambda pair: pair[0].lower or 0.0)
            low, high = (f"{stated(rate)} for {quoted(each.description)}" for rate, each in ends)
            yield f"The share predicted positive differs: it is {low}, and {high}."

    def _overtaken(self) -> Iterator[str]:
        metric = KNOWN_METRICS[self.metric]
        for segment, pair in self._differences() if metric.monotone else ():
            ahead, behind = (pair.a, pair.b) if ((pair.value or 0) > 0) == metric.higher_is_better else (pair.b, pair.a)
            if behind == self.model and self._is_clear(pair.p_adjusted):
                yield f"For {quoted(segment.description)}, {quoted(ahead)} clearly beats {quoted(behind)}."
                return

    def chart(self) -> Chart:
        shown = self.segments if len(self.segments) <= charts.MOST_BARS else self._worst_first()
        bars = [(each.description, self._figures(each).metrics[self.metric]) for each in shown]
        caption = "The dashed line is all rows." + self.source.key("Bars") + only(charts.MOST_BARS, len(bars), "worst")
        spec = charts.intervals(bars, axis(self.metric), self.overall.value)
        return Chart("segments", f"{heading(self.metric)}{self._of_model} in each segment", caption, spec)

    def tables(self) -> list[ReportTable]:
        metrics = list(self._figures(self.segments[0]).metrics)
        metrics = metrics if len(metrics) <= _MOST_METRICS else [each for each in metrics if each in MAIN_METRICS]
        leading: list[list[Entry]] = []
        others = []
        for each in self.segments:
            own = self._figures(each)
            gap = own.gaps[self.metric]
            leading.append([each.description, Cell(f"{each.n:,}"), own.metrics[self.metric], gap, _p(gap.p_adjusted)])
            others.append((each.description, {name: own.metrics[name] for name in metrics if name != self.metric}))
        return [
            grid(
                f"{heading(self.metric)}{self._of_model} in {count(len(leading), 'segment')}",
                ["Segment", "Rows", heading(self.metric), "Gap to the other rows", "Adjusted p"],
                leading,
                "The adjusted p-value allows for the number of segments; the intervals do not.",
            ),
            figures_table(f"Other metrics{self._of_model} in each segment", "Segment", others if others[0][1] else []),
            grid(
                f"Differences in {term(self.metric)} in each segment",
                ["Segment", "Pair", "Difference", "Adjusted p"],
                (
                    [segment.description, f"{short(pair.a)} − {short(pair.b)}", pair, _p(pair.p_adjusted)]
                    for segment, pair in self._differences()
                ),
            ),
        ]

    @property
    def _of_model(self) -> str:
        return f" of {quoted(self.model)}" if self.model else ""

    def _figures(self, segment: Segment) -> SegmentFigures:
        return figures_by_model(segment)[self.model]

    def _clear_gap(self, segment: Segment, metric: str) -> float:
        """0 unless the adjusted test shows one."""
        gap = self._figures(segment).gaps.get(metric)
        return (gap.value or 0.0) if gap and self._is_clear(gap.p_adjusted) else 0.0

    def _is_clear(self, p: float | None) -> bool:
        return p is not None and p < 1 - self.source.confidence

    def _worst_first(self) -> list[Segment]:
        scores = {str(place): self._figures(each).metrics[self.metric] for place, each in enumerate(self.segments)}
        return [self.segments[int(place)] for place, _ in reversed(best_first(scores, self.metric))]

    def _differences(self) -> Iterator[tuple[Segment, Difference]]:
        for segment in self.segments:
            for pair in segment.differences or ():
                if pair.metric == self.metric and self.model in (pair.a, pair.b):
                    yield segment, pair


def figures_by_model(segment: Segment) -> Mapping[str, SegmentFigures]:
    if named := segment.models or {each.name: each for each in segment.candidates or ()}:
        return named
    return {"": SegmentFigures(metrics=segment.metrics or {}, gaps=segment.gaps or {})}


def _p(value: float | None) -> Cell | None:
    return None if value is None else Cell(probability(value))


def none_weak_finding(view: SegmentView | None) -> str:
    further = "further " if view and view.clearly_worse() else ""
    return f"The search found no {further}weak segment whose excess error held up on rows that it had not seen."


def weak_finding(weak: Sequence[WeakSegment]) -> str:
    first = weak[0]
    more = " The search confirmed others too." if len(weak) > 1 else ""
    return (
        f"{quoted(first.model) if first.model else 'The model'} is weak for {quoted(first.description)} "
        f"({count(first.n, 'row')}). On rows that the search had not seen, its {term(first.metric)} is "
        f"{stated(first.inside)} there and {stated(first.outside)} elsewhere.{more}"
    )


def weak_chart(weak: Sequence[WeakSegment], source: ReportContext) -> Chart:
    several = len({each.model for each in weak}) > 1
    bars = [(f"{each.model}: " * several + each.description, each.gap) for each in weak]
    caption = "Each minus all other rows, on the half that the search had not seen." + source.key("Bars")
    return Chart("weak-segments", "Weak segments", caption, charts.intervals(bars, f"Gap in {term(weak[0].metric)}", 0))


def weak_table(weak: Sequence[WeakSegment]) -> ReportTable:
    return grid(
        f"Weak segments, by {term(weak[0].metric)}",
        ["Rule", "Model", "Rows", "Tested", "Inside", "Elsewhere", "Gap", "Adjusted p"],
        (
            [
                each.description,
                each.model,
                each.n,
                each.n_tested,
                each.inside,
                each.outside,
                each.gap,
                _p(each.gap.p_adjusted),
            ]
            for each in weak
        ),
        "Rules were found on half of the rows or groups. The figures are from the other half.",
    )
