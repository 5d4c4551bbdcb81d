"""What a report is made of, before it is drawn or written as HTML."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl

from tenfold.schemas import Notice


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

    def drawable(self) -> dict[str, Chart]:
        """The charts that have anything to show, by name."""
        return {chart.name: chart for chart in self.charts if chart.spec}
