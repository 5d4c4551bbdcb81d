"""A result as a report, a page or plain text. The server, the Python client and the command line all start here."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import polars as pl

from tenfold.errors import listing
from tenfold.evaluation.review import Review
from tenfold.evaluation.scores import ScoresResult
from tenfold.reports.comparing import learner_of
from tenfold.reports.kinds import REPORTS
from tenfold.reports.kinds.scores import with_direction
from tenfold.reports.names import renamed, short_labels
from tenfold.reports.pages import report_page
from tenfold.reports.report import Report, ReportContext, ReportTable
from tenfold.reports.request import SentRequest
from tenfold.reports.review import with_review
from tenfold.reports.tables import grid
from tenfold.reports.wording import quoted
from tenfold.schemas import Notice, Result
from tenfold.studies import StudyResult, versions
from tenfold.tables import SAMPLES

RequestFields = bytes | Mapping[str, Any]
LoadPredictions = Callable[[], pl.DataFrame | None]


class RenderedReport(NamedTuple):
    html: bytes
    """In UTF-8."""
    filename: str
    """Such as `tenfold-error-penguins-species.html`."""


def build_report(
    kind: str, result: Result, request: RequestFields, predictions: LoadPredictions | None = None
) -> Report:
    """The finding, charts and tables, with nothing drawn yet. The arguments are those of `render_report`."""
    return _build(kind, result, SentRequest.read(kind, request), predictions)


def render_report(
    kind: str,
    result: Result,
    request: RequestFields,
    predictions: LoadPredictions | None = None,
    *,
    links: Mapping[str, str | None] | None = None,
) -> RenderedReport:
    """One self-contained HTML page.

    Args:
        kind: The endpoint's path below `/v1`, such as `studies/error` or `metrics/comparison`.
        result: What that endpoint answered.
        request: Its JSON, or its fields. Arrays are abridged; a frame is shown by its size, an estimator by its `repr`.
        predictions: Gives a study's out-of-sample predictions. It is called only if a chart needs them.
        links: A job's `links`, for a page that its server shows. Without them the page links to nothing.
    """
    sent = SentRequest.read(kind, request)
    report, filename = _build(kind, result, sent, predictions), f"{file_stem(kind, result, sent)}.html"
    used = result.versions if isinstance(result, StudyResult) else versions()
    return RenderedReport(report_page(report, sent, used, links), filename)


def _build(kind: str, result: Result, sent: SentRequest, predictions: LoadPredictions | None) -> Report:
    """The kind's own report, of a result whose long names are shortened and whose warnings name their models."""
    models = _model_names(result)
    classes = result.data.classes if isinstance(result, StudyResult) else getattr(result, "labels", None)
    labels = short_labels(models) | short_labels([each for each in classes or () if isinstance(each, str)])
    warnings = [_with_models(warning, models) for warning in getattr(result, "warnings", ())]
    result = result.model_copy(update={"warnings": warnings})

    def load() -> pl.DataFrame | None:
        frame = predictions() if predictions else None
        return None if frame is None else frame.with_columns(pl.col("candidate").cast(pl.String).replace(labels))

    context = ReportContext(sent.options.confidence, sent.options.intervals, load, sent.fields)
    result = with_direction(result) if isinstance(result, ScoresResult) else result
    result = renamed(result, labels) if labels else result
    report = REPORTS[kind](result, context)
    report = with_review(report, result, context) if isinstance(result, Review) else report
    report = replace(report, subject=" · ".join([*_scored(result, sent), report.subject]))
    about = " · ".join([report.subject, *(quoted(labels.get(name, name)) for name in models if len(models) == 1)])
    names = grid("Shortened names", ["Label", "Full name"], ([label, name] for name, label in labels.items()))
    return replace(
        report, charts=[replace(each, about=about) for each in report.charts], tables=[*report.tables, names]
    )


def _scored(result: Result, sent: SentRequest) -> Iterator[str]:
    """The columns of a request for metrics, where it names them. A study's result knows its own target."""
    if not isinstance(result, StudyResult):
        for field, role in (("y_true", "Truth"), ("y_pred", "Predictions"), ("y_score", "Scores")):
            if isinstance(column := sent.fields.get(field), str):
                yield f"{role} in {quoted(column)}"


def _model_names(result: Result) -> list[str]:
    if isinstance(models := getattr(result, "models", None), Mapping):
        return list(models)
    return list(dict.fromkeys(each.name for each in getattr(result, "candidates", ())))


def _with_models(warning: Notice, models: Sequence[str]) -> Notice:
    """Most warnings, and all that an earlier release stored, name their models only in the message."""
    text, names = warning.message, dict.fromkeys([*models, *map(learner_of, models)])
    named = [name for name in names if listing([name]) in text or text.startswith(f"{name[:60]}: ")]
    return warning.model_copy(update={"models": warning.models or named})


def file_stem(kind: str, result: Result, sent: SentRequest) -> str:
    """Names the question, the sample or problem, and what was predicted, as far as they are known."""
    fields = sent.fields
    dataset, problem = fields.get("dataset"), fields.get("problem")
    parts = [
        kind.rpartition("/")[2],
        dataset if isinstance(dataset, str) and dataset in SAMPLES else None,
        problem.get("name") if isinstance(problem, Mapping) else problem,
        result.data.target if isinstance(result, StudyResult) else fields.get("y_true"),
        *(() if isinstance(result, StudyResult) else _model_names(result)[:3]),
    ]
    words = (word for part in parts if isinstance(part, str) for word in re.findall(r"\w+", part[:30]))
    return "-".join(["tenfold", *words])[:80]


def report_text(report: Report) -> str:
    """The finding, the tables and the warnings, for a terminal."""
    blocks = [
        f"{report.title}\n{report.subject}",
        "\n".join(sentence.strip() for sentence in report.finding if sentence),
        *("\n".join(_table_lines(table)) for table in report.tables if table.rows),
        *(f"Warning ({warning.code}): {warning.message}" for warning in report.warnings),
    ]
    return "\n\n".join(blocks)


def _table_lines(table: ReportTable) -> Iterator[str]:
    texts = [[f"{cell.text} ({cell.below})" if cell.below else cell.text for cell in row] for row in table.rows]
    widths = [max(map(len, column)) for column in zip(table.header, *texts, strict=True)]
    yield table.title
    for row in (table.header, ["-" * width for width in widths], *texts):
        cells = zip(row, widths, table.numeric, strict=True)
        yield "  ".join(text.rjust(width) if numeric else text.ljust(width) for text, width, numeric in cells).rstrip()
    yield from filter(None, [table.note.strip(), *table.reasons])
