"""Whole HTML pages, each one file with its style, script and pictures inside."""

from base64 import b64encode
from collections.abc import Mapping
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from tenfold.evaluation import ENDPOINTS
from tenfold.reports.drawing import draw
from tenfold.reports.report import Report
from tenfold.reports.request import SentRequest
from tenfold.studies import STUDIES
from tenfold.tables import SAMPLES

_HOME_SCRIPTS = ("dom", "api", "state", "requests", "settings", "columns", "predictions", "study", "jobs", "page")


def _joined(*names: str) -> Markup:
    folder = files("tenfold.reports") / "templates"
    return Markup("\n".join((folder / name).read_text(encoding="utf-8") for name in names))


_INLINE = {name: _joined(name) for name in ("style.css", "home.css", "job.js")}
_INLINE["home.js"] = _joined(*(f"home/{name}.js" for name in _HOME_SCRIPTS))


def _hashes(suffix: str) -> str:
    digests = (sha256(text.encode()).digest() for name, text in _INLINE.items() if name.endswith(suffix))
    return " ".join(f"'sha256-{b64encode(digest).decode()}'" for digest in digests)


POLICY = (
    f"default-src 'none'; style-src {_hashes('.css')}; script-src {_hashes('.js')}; "
    "connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'"
)
"""The Content-Security-Policy. Pages also carry it themselves, so that it holds in a saved copy."""

_TEMPLATES = Environment(
    loader=PackageLoader("tenfold.reports"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)


def _page(template: str, **values: Any) -> bytes:
    page = _TEMPLATES.get_template(template).render(inline=_INLINE, policy=POLICY, **values)
    return page.encode(errors="replace")


def home_page(root: str = "") -> bytes:
    """The page is told which fields each endpoint accepts, so that it offers no others."""
    accepted = {
        f"{group}/{name}": list(each.request.model_fields)
        for group, registry in (("metrics", ENDPOINTS), ("studies", STUDIES))
        for name, each in registry.items()
    }
    return _page("home.html", server={"root": root, "samples": list(SAMPLES), "accepted": accepted})


def problem_page(problem: Mapping[str, Any], root: str) -> bytes:
    return _page("problem.html", title=problem["title"], detail=problem["detail"], root=root)


def job_page(job: Mapping[str, Any], request: SentRequest) -> bytes:
    """A job without a result, given as the API gives it: its progress, or why it ended."""
    return _page("job.html", job=job, request=request, summary=STUDIES[job["kind"]].summary)


def report_page(
    report: Report, request: SentRequest, versions: Mapping[str, str], links: Mapping[str, str | None] | None
) -> bytes:
    """With a job's `links`, the page links to the job's downloads."""
    pictures = [(chart, Markup(draw(chart, "svg", titled=False).decode())) for chart in report.drawable().values()]
    return _page("report.html", report=report, pictures=pictures, request=request, versions=versions, links=links)
