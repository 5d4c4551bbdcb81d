"""Results to charts and HTML."""

from tenfold.reports.drawing import Format, draw
from tenfold.reports.pages import POLICY, home_page, job_page, problem_page
from tenfold.reports.rendering import RenderedReport, build_report, file_stem, render_report, report_text
from tenfold.reports.report import Report
from tenfold.reports.request import SentRequest

__all__ = [
    "POLICY",
    "Format",
    "RenderedReport",
    "Report",
    "SentRequest",
    "build_report",
    "draw",
    "file_stem",
    "home_page",
    "job_page",
    "problem_page",
    "render_report",
    "report_text",
]
