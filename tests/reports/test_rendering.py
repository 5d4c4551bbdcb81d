"""Reports without a server."""

import numpy as np
import polars as pl
from bs4 import BeautifulSoup
from sklearn.linear_model import Ridge

from tenfold.reports import build_report, render_report, report_text
from tenfold.studies import run_study

REQUEST = {"dataset": "diabetes", "target": "target", "learners": ["linear"], "resampling": {"method": "kfold", "k": 3}}


def test_a_page_takes_python_objects_and_links_to_nothing():
    outcome = run_study("error", REQUEST)
    objects = {"learners": [("mine", Ridge(alpha=2))], "X": pl.DataFrame({"a": [1, 2, 3]}), "y": np.arange(99)}
    html, filename = render_report("studies/error", outcome.result, REQUEST | objects, lambda: outcome.predictions)
    page = BeautifulSoup(html, "html.parser")
    assert filename == "tenfold-error-diabetes-target.html"
    assert all(link["href"].startswith("#") for link in page.select("a"))
    assert all(part in page.pre.get_text() for part in ("Ridge(alpha=2)", "3 rows and 1 column", "… 94 more"))
    assert "Predicted against true" in page.get_text()


def test_the_text_has_the_finding_and_aligned_tables():
    report = build_report("studies/error", run_study("error", REQUEST).result, REQUEST)
    _, finding, table, *_ = report_text(report).split("\n\n")
    assert finding.startswith(report.finding[0])
    title, header, rule, row, *_ = table.splitlines()
    assert title == "On new rows" and len(header) == len(rule) == len(row)
    assert f"{report.tables[0].rows[0][1].text} ({report.tables[0].rows[0][1].below})" in row
