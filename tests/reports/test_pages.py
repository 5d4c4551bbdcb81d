import csv
from xml.etree import ElementTree

import numpy as np
import pytest

from tenfold.evaluation import ENDPOINTS
from tenfold.studies import STUDIES
from tests.reports.pages import HTML, MARKUP, chart_names, chart_texts, finding, job_path, parsed

CHARTS = {
    "error": ["errors", "differences", "trade-off", "predicted-against-true"],
    "selection": ["errors", "candidates", "trade-off", "predicted-against-true"],
    "criteria": ["criteria", "criteria-2", "criteria-3"],
    "bias-variance": ["bias-variance", "remedies", "projected"],
    "learning-curve": ["learning-curve", "gains"],
    "simulation": ["estimator-bias", "coverage", "regret", "errors", "trade-off"],
    "shattering": ["vc-dimension", "missed"],
}
FEW_FOLDS = {"method": "kfold", "k": 3}
CHEAPER = {
    "error": {"resampling": FEW_FOLDS},
    "criteria": {"perturbations": 0},
    "bias-variance": {"learners": ["linear"], "rounds": 10},
    "learning-curve": {"resampling": FEW_FOLDS},
    "simulation": {"samples": 10},
}


def assert_self_contained(response):
    page = parsed(response)
    assert finding(page)
    assert page.select("svg") and page.select("table") and "scikit-learn" in page.main.get_text()
    assert not page.select("script, img, iframe, [src], [style]")
    assert all(each["href"].startswith(("/", "#", "data:")) for each in page.select("[href]"))
    assert not {"None", "nan", "NaN", "inf", "undefined"} & (set(finding(page).split()) | chart_texts(page))
    policy = response.headers["content-security-policy"]
    assert policy.startswith("default-src 'none'") and "unsafe" not in policy
    return page


@pytest.mark.parametrize("kind", STUDIES)
def test_every_study_has_a_report_with_its_charts(client, kind):
    path = job_path(client, kind, STUDIES[kind].example | CHEAPER.get(kind, {}))
    assert chart_names(assert_self_contained(client.get(f"{path}/report"))) == CHARTS[kind]


@pytest.mark.parametrize(("name", "intervals"), [*((name, True) for name in ENDPOINTS), ("regression", False)])
def test_every_endpoint_has_a_report(client, name, intervals):
    body = ENDPOINTS[name].example | {"confidence": 0.9, "intervals": intervals}
    page = assert_self_contained(client.post(f"/v1/metrics/{name}", json=body, headers=HTML))
    assert ("90% interval" in finding(page)) == intervals


def test_a_chart_comes_in_three_forms_and_a_wrong_name_lists_the_right_ones(client):
    body = {"dataset": "breast_cancer", "target": "target", "learners": ["naive_bayes"], "resampling": FEW_FOLDS}
    path = job_path(client, "error", body)
    svg, png, spec = (client.get(f"{path}/charts/roc.{form}") for form in ("svg", "png", "json"))
    assert svg.headers["content-type"] == "image/svg+xml"
    assert "ROC curve" in ElementTree.fromstring(svg.content).itertext()
    assert png.headers["content-type"] == "image/png" and png.content.startswith(b"\x89PNG")
    roc = client.get(path).json()["result"]["candidates"][0]["curves"]["roc"]
    line = spec.json()["layer"][-1]["data"]["values"]
    assert [(row["x"], row["y"]) for row in line] == list(zip(roc["fpr"], roc["tpr"], strict=True))
    wrong = client.get(f"{path}/charts/rock.svg")
    assert wrong.status_code == 404
    assert "'errors', 'confusion-matrix', 'roc', 'pr', 'calibration'" in wrong.json()["detail"]
    assert client.get(f"{path}/charts/roc.gif").status_code == 422


def test_a_sweep_on_one_input_has_the_trade_off_and_the_fits(client):
    body = {"problem": "curve", "rounds": 10, "learners": [{"type": "knn", "grid": {"n_neighbors": [9, 1]}}]}
    body["learners"][0]["name"] = MARKUP[2]
    path = job_path(client, "bias-variance", body)
    assert chart_names(parsed(client.get(f"{path}/report"))) == ["bias-variance", "trade-off", "curves", "curves-2"]
    assert "Fits of a\"b'\\ {{7*7}}" in "".join(
        ElementTree.fromstring(client.get(f"{path}/charts/curves.svg").content).itertext()
    )
    drawn = client.get(f"{path}/charts/trade-off.json").json()["layer"][-1]["data"]["values"]
    nine, one = (each["variance"]["value"] for each in client.get(path).json()["result"]["candidates"])
    assert [(row["x"], row["y"]) for row in drawn if row["name"] == "Variance"] == [(1, one), (9, nine)]


def test_markup_in_columns_labels_and_learners_stays_text(client):
    target, feature, *_ = MARKUP
    columns = {target: MARKUP * 10, feature: [index % 4 + index / 100 for index in range(40)]}
    learners = [{"type": "naive_bayes", "name": name} for name in [*MARKUP, "constructor", "bell\x07"]]
    body = {"dataset": columns, "target": target, "learners": learners, "resampling": FEW_FOLDS}
    path = job_path(client, "error", body)
    page = assert_self_contained(client.get(f"{path}/report"))
    assert {*MARKUP, "constructor", "bell�"} <= chart_texts(page)
    assert target in page.select_one("p.note").get_text() and feature in page.select("table")[-1].get_text()
    for name in ("errors", "roc"):
        picture = ElementTree.fromstring(client.get(f"{path}/charts/{name}.svg").content)
        assert set(MARKUP) <= set(picture.itertext())
        rows = client.get(f"{path}/charts/{name}.json").json()["layer"][-1]["data"]["values"]
        assert set(MARKUP) <= {row["name"] for row in rows}


def test_formulas_in_labels_and_names_stay_text_in_the_download(client):
    labels = ["=1+1", "@SUM(A1)", "-a"]
    body = {"X": [[row] for row in range(30)], "y": labels * 10, "resampling": FEW_FOLDS}
    path = job_path(client, "error", body | {"learners": [{"type": "baseline", "name": "=2+2"}]})
    rows = list(csv.DictReader(client.get(f"{path}/predictions").text.splitlines()))
    assert {row["y_true"] for row in rows} == {f"'{label}" for label in labels}
    assert {row["candidate"] for row in rows} == {"'=2+2"}
    assert not [cell for row in rows for cell in (*row, *row.values()) if cell.startswith(("=", "@", "-"))]


def test_a_hundred_classes_show_the_most_confused_and_an_abridged_request(client):
    truth = [f"a long name that many classes share, {index}" for index in range(100)] * 5
    guess = [truth[98] if label == truth[99] else label for label in truth]
    body = {"y_true": truth, "y_pred": guess}
    page = assert_self_contained(client.post("/v1/metrics/classification", json=body, headers=HTML))
    assert "the 20 most confused classes of 100" in page.figcaption.get_text()
    assert sum(text.startswith((truth[98], truth[99])) for text in chart_texts(page)) == 2
    assert f"predict “{truth[98]}” for “{truth[99]}”, which happens 5 times" in finding(page)
    assert page.pre.get_text().count("… 495 more") == 2


def test_many_candidates_show_the_best_and_the_whole_sweep(client):
    learners = [{"type": "ridge", "grid": {"alpha": np.logspace(2, -3, 120).tolist()}}]
    body = {"dataset": "diabetes", "target": "target", "learners": learners, "metrics": ["mse"]}
    path = job_path(client, "error", body | {"resampling": {"method": "holdout"}})
    page = assert_self_contained(client.get(f"{path}/report"))
    assert "the 15 best of 120" in page.figcaption.get_text() and "alpha (log scale)" in chart_texts(page)
    assert page.td.get_text() == client.get(path).json()["result"]["best"]["name"]
    assert len(page.tbody.select("tr")) == 100
    assert len(page.find("h2", string="Differences in MSE").find_next("tbody").select("tr")) == 119
