"""Reports built in this process, and the check that holds a finding to its page."""

import re

from tenfold.evaluation import ENDPOINTS
from tenfold.limits import Limits
from tenfold.reports import build_report
from tenfold.schemas import validate
from tenfold.studies import run_study

_NUMBER = re.compile(r"(?<![\w.=])−?\d+(?:,\d{3})*(?:\.\d+)?(?:e[−+]\d+)?%?")
_NAME = re.compile("“(.*?)”")
_NOT_FIGURES = re.compile(r"“.*?”|[\d.]+% interval|ideal is \d|\d+ others?|where 0 is .*? worst")
"""Names, the confidence level, the ends of a scale, and counts of the names that a sentence leaves out."""


def report(name, **body):
    endpoint = ENDPOINTS[name]
    result = endpoint.run(validate(endpoint.request, body), None, Limits())
    return held_to_its_page(build_report(f"metrics/{name}", result, body))


def study(kind, **body):
    return held_to_its_page(build_report(f"studies/{kind}", run_study(kind, body).result, body))


def held_to_its_page(found):
    """Every figure and name in the finding stands, digit for digit, in the page's subject, tables or charts."""
    cells = [text for table in found.tables for row in table.rows for cell in row for text in filter(None, cell)]
    titles = [text for table in found.tables for text in (table.title, *table.header)]
    printed = [str(row["text"]) for chart in found.drawable().values() for row in drawn(chart) if "text" in row]
    page = " ; ".join([found.subject, *cells, *titles, *printed])
    finding = " ".join(found.finding)
    assert set(_NUMBER.findall(_NOT_FIGURES.sub("", finding))) <= set(_NUMBER.findall(page)), finding
    assert all(name in page for name in _NAME.findall(finding)), finding
    return found


def drawn(chart):
    """The rows of data of all its layers."""
    return [row for layer in [chart.spec, *chart.spec["layer"]] for row in layer.get("data", {}).get("values", ())]


def table(found, title):
    """Its cells' texts, as a dict for each row."""
    (match,) = (each for each in found.tables if each.title == title)
    return [{name: cell.text for name, cell in zip(match.header, row, strict=True)} for row in match.rows]
