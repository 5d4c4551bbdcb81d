"""A report as its next reader meets it: saved, printed or on a phone."""

from itertools import pairwise
from unicodedata import normalize

import numpy as np
import pytest

from tests.reports.pages import HTML, job_path, parsed

A4 = (688, 1016)
"""In pixels, inside the margins."""
STUDY = {"dataset": "diabetes", "target": "target", "learners": ["linear"], "resampling": {"method": "kfold", "k": 3}}
SINGULAR = {"X": [[0, 0], [1, 0]] * 15, "y": [0, 1] * 15, "learners": ["qda"], "resampling": {"method": "holdout"}}
ORGANS = ["heart", "lungs", "liver", "kidneys", "skin"]
CLASSES = [
    f"{kind} of the {organ}, not otherwise specified"
    for kind in ("Injury", "Tumour", "Infection", "Malformation")
    for organ in ORGANS
]
OVERFLOWING = """return [...document.querySelectorAll("main *:not(svg *)")].filter(each =>
    each.getBoundingClientRect().right > innerWidth + 1
    || each.matches(".scroll, pre") && each.scrollHeight > each.clientHeight + 1
).map(each => each.outerHTML.slice(0, 80))"""
AS_IN_PRINT = """for (const rule of document.styleSheets[0].cssRules)
    if (rule.conditionText === "print") rule.media.mediaText = "all"
"""
"""WebDriver cannot measure a page while it is printed."""


def guesses(seed):
    random = np.random.default_rng(seed)
    return [CLASSES[(row + (random.random() < 0.3)) % 20] for row in range(400)]


def open_saved(page, folder, response):
    (file := folder / "report.html").write_bytes(response.raise_for_status().content)
    page.open(file.as_uri())


def lay_out_for_print(page):
    page.resize(*A4)
    page.run(AS_IN_PRINT)


def all_of(page, selector, expression):
    return page.run(f"return [...document.querySelectorAll(arguments[0])].map(each => {expression})", selector)


def test_a_saved_report_has_a_telling_name_and_no_dead_link_and_prints(page, client, tmp_path):
    path = job_path(client, "error", STUDY)
    page.open(f"{path}/report")
    assert f"{path}/predictions" in all_of(page, "a", "each.getAttribute('href')")
    finding, charts = page.text("#finding"), all_of(page, "figure svg", "each.textContent")
    file = page.download("Save report", tmp_path)
    assert file.name == "tenfold-error-diabetes-target.html"
    page.open(file.as_uri())
    assert page.text("#finding") == finding
    assert charts and all_of(page, "figure svg", "each.textContent") == charts
    assert all_of(page, "a:not([href^='#'])", "each.href") == []
    printed = page.printed()
    for text in [finding, *all_of(page, "h2, td.number", "each.firstChild?.textContent ?? ''")]:
        assert "".join(normalize("NFKC", text).split()) in printed


@pytest.mark.parametrize(
    ("kind", "body"), [("shattering", {"learners": ["lda"], "points": [0, 1]}), ("error", SINGULAR)]
)
def test_a_job_without_predictions_links_to_none(client, kind, body):
    path = job_path(client, kind, body)
    assert client.get(path).json()["links"]["predictions"] is None
    assert not parsed(client.get(f"{path}/report")).select("a[href$=predictions]")


def test_wide_tables_print_whole_and_keep_their_row_names_on_a_phone(page, client, tmp_path):
    models = {f"A model with a long and descriptive name, run {seed}": {"y_pred": guesses(seed)} for seed in range(6)}
    body = {"task": "classification", "y_true": CLASSES * 20, "models": models}
    open_saved(page, tmp_path, client.post("/v1/metrics/comparison", json=body, headers=HTML))
    name = page.find("td")
    before = name.rect["x"]
    assert (
        page.run("const box = arguments[0].closest('.scroll'); box.scrollLeft = 999; return box.scrollLeft", name) > 0
    )
    assert name.rect["x"] == pytest.approx(before, abs=1)
    assert page.fits_the_screen()

    lay_out_for_print(page)
    assert page.run(OVERFLOWING) == []
    rows = dict(
        all_of(
            page, "h2:has(+ .scroll)", "[each.textContent, each.nextElementSibling.querySelectorAll('tbody tr').length]"
        )
    )
    assert rows["Differences in accuracy"] == 15
    names = all_of(page, "table", "[...each.rows].map(row => row.cells[0].innerText)")
    blocks = [set(column[1:]) for column in names if column[0] == "Model"]
    assert len(blocks) > 1 and all(block == set(models) for block in blocks)


def test_twenty_long_class_names_print_whole_and_apart(page, client, tmp_path):
    body = {"y_true": CLASSES * 20, "y_pred": guesses(0)}
    open_saved(page, tmp_path, client.post("/v1/metrics/classification", json=body, headers=HTML))
    lay_out_for_print(page)
    assert page.run(OVERFLOWING) == []
    lines = "[...each.childNodes].map(line => line.textContent).join(' ')"
    texts = all_of(page, "svg text", f"[{lines}, each.getBoundingClientRect().toJSON()]")
    labels, boxes = zip(*(each for each in texts if "of the" in each[0]), strict=True)
    assert [label.rpartition(" (")[0] for label in labels] == sorted(CLASSES)
    assert min(box["height"] for box in boxes) >= 10 and min(box["x"] for box in boxes) >= 0
    assert all(above["bottom"] <= below["top"] for above, below in pairwise(boxes))
