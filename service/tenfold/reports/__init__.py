"""Results to charts and HTML."""

from tenfold.reports.drawing import Format, draw
from tenfold.reports.kinds import ENDPOINT_REPORTS, STUDY_REPORTS
from tenfold.reports.pages import POLICY, home_page, job_page, report_page
from tenfold.reports.report import Report, ReportContext
from tenfold.reports.request import SentRequest

__all__ = [
    "ENDPOINT_REPORTS",
    "POLICY",
    "STUDY_REPORTS",
    "Format",
    "Report",
    "ReportContext",
    "SentRequest",
    "draw",
    "home_page",
    "job_page",
    "report_page",
]
