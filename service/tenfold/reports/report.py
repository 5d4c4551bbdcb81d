"""What a report is made of, before it is drawn or written as HTML."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Any, NamedTuple

import polars as pl

from tenfold.reports.wording import joined, quoted, term
from tenfold.schemas import Notice

_PAGE_CHARACTERS, _WRAPPED_CHARACTERS = 122, 30


@dataclass(frozen=True)
class ReportContext:
    """What a report needs beside the result."""

    confidence: float
    intervals: bool = True
    predictions: Callable[[], pl.DataFrame | None] = lambda: None
    request: Mapping[str, Any] = field(default_factory=dict)
    """The fields as they were sent, without defaults."""

    @property
    def interval(self) -> str:
        return f"{self.confidence * 100:g}% interval"

    def key(self, marks: str) -> str:
        """Says what the bars or bands of a chart are, if it has any."""
        return f" {marks} are {self.interval}s." if self.intervals else ""


@dataclass(frozen=True)
class Chart:
    name: str
    """The last segment of its path."""
    title: str
    caption: str
    spec: dict[str, Any]
    """Vega-Lite. Users' text is only ever a value in its data, never a field or part of an expression."""
    about: str = ""
    """The data and any lone model, for a chart that is shown without its page."""


class Cell(NamedTuple):
    text: str
    below: str = ""
    reason: str | None = None
    """Why a figure or its interval is missing."""


@dataclass(frozen=True)
class ReportTable:
    """A table as the page shows it."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    note: str
    numeric: Sequence[bool]
    """For each column."""
    has_intervals: bool

    @property
    def reasons(self) -> list[str]:
        return list(dict.fromkeys(cell.reason for row in self.rows for cell in row if cell.reason))

    def blocks(self) -> list[list[int]]:
        """The columns in the fewest even runs that fit across a page. Each begins with those that name a row."""
        columns = range(len(self.header))
        keys = next((n for n in (1, 2, 3) if len({tuple(row[:n]) for row in self.rows}) == len(self.rows)), 1)
        widths = [self._width(column) for column in columns]
        rest = columns[keys:]
        for count in range(1, max(len(rest), 1) + 1):
            ends = [math.ceil(len(rest) * block / count) for block in range(count + 1)]
            blocks = [[*columns[:keys], *rest[start:stop]] for start, stop in pairwise(ends)]
            if all(sum(widths[column] for column in block) <= _PAGE_CHARACTERS for block in blocks):
                break
        return blocks

    def _width(self, column: int) -> int:
        """In characters, with the padding. Headings and long texts wrap, and intervals are in smaller type."""
        cells = (max(len(row[column].text), len(row[column].below) * 5 // 6) for row in self.rows)
        return min(max(0, *cells, *map(len, self.header[column].split())), _WRAPPED_CHARACTERS) + 3


@dataclass(frozen=True)
class Report:
    title: str
    subject: str
    """The data that it is about, in one line."""
    finding: Sequence[str]
    """The headline, then what qualifies it. Empty sentences are passed over."""
    charts: Sequence[Chart]
    tables: Sequence[ReportTable]
    warnings: Sequence[Notice]
    leader: str = ""
    """Of several models, the one that the finding is about."""

    @property
    def cautions(self) -> list[str]:
        """The warnings in a few words each. The finding itself names any model that is no better than the baseline."""
        models: dict[str, list[str]] = {}
        for warning in self.warnings:
            if warning.code != "no_better_than_baseline" or not warning.models:
                models.setdefault(term(warning.code), []).extend(map(quoted, warning.models or ()))
        return [f"{code} ({joined(list(dict.fromkeys(own)), 3)})" if own else code for code, own in models.items()]

    def drawable(self) -> dict[str, Chart]:
        """The charts that have anything to show, by name."""
        return {chart.name: chart for chart in self.charts if chart.spec}
