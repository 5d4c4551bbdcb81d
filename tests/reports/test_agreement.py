"""A finding says what its page shows. `report` and `study` check its figures; these tests check their meaning."""

import numpy as np
import polars as pl
import pytest

from tenfold.evaluation import ENDPOINTS
from tenfold.reports import build_report
from tenfold.schemas import Notice
from tenfold.studies import STUDIES, run_study
from tests.reports.results import drawn, report, study, table
from tests.servers import ROOT

FOLDS = {"resampling": {"method": "kfold", "k": 5}}
DIABETES = {"dataset": "diabetes", "target": "target"} | FOLDS
RANDOM = np.random.default_rng(0).normal(size=(4, 200))
NOISE = {"X": RANDOM[1:].T.tolist(), "y": RANDOM[0].tolist()} | FOLDS
PENGUINS = pl.read_csv(ROOT / "examples/penguins.csv", null_values="NA").drop_nulls().to_dict(as_series=False)
SCALED = {"preprocess": [{"type": "standardize"}]}
CHEAPER = {"criteria": {"perturbations": 0}, "simulation": {"samples": 10}, "bias-variance": {"rounds": 10}}


@pytest.mark.parametrize("kind", STUDIES)
def test_the_finding_of_every_study_stands_on_its_page(kind):
    assert study(kind, **STUDIES[kind].example | CHEAPER.get(kind, {})).finding[0]


@pytest.mark.parametrize("name", ENDPOINTS)
def test_the_finding_of_every_endpoint_stands_on_its_page(name):
    assert report(name, **ENDPOINTS[name].example).finding[0]


def test_a_tuned_pick_has_one_share_for_the_candidate_and_one_for_its_settings():
    knn = {"type": "knn", "tune": {"n_neighbors": [10, 15, 20, 25, 30, 40]}} | SCALED
    found = study("selection", **DIABETES, learners=[knn, "tree"])
    outer, (pick,) = table(found, "Each outer split"), table(found, "The pick")
    alike = np.mean([row["Tuned to"] == pick["Tuned to"] for row in outer])
    assert {row["Pick"] for row in outer} == {"knn"} and alike < 1
    assert f"picked in 100% of the outer splits. Its tuning came out the same in {alike:.0%}" in " ".join(found.finding)


def test_the_pick_of_one_se_is_on_its_chart_and_no_warning_points_elsewhere():
    ridge = {"type": "ridge", "grid": {"alpha": np.geomspace(40, 1000, 120).round(1).tolist()}} | SCALED
    found = study("selection", **DIABETES, learners=[ridge], rule="one_se")
    (pick,), names = table(found, "The pick"), [row["Candidate"] for row in table(found, "Candidates")]
    assert found.finding[0].startswith(f"Choose “{pick['Candidate']}”") and pick["Candidate"] in names
    assert "that of “ridge(alpha=40)”" in " ".join(found.finding)
    assert f"{pick['Candidate']} (the pick)" in {row["name"] for row in drawn(found.drawable()["candidates"])}
    marked = {row["x"] for row in drawn(found.drawable()["trade-off"]) if row["name"] == "The pick"}
    assert [f"ridge(alpha={x:g})" for x in marked] == [pick["Candidate"]]
    assert "grid_edge" not in {each.code for each in found.warnings}


def test_a_criterion_with_one_candidate_neither_agrees_nor_dissents():
    found = study("criteria", dataset=PENGUINS, target="species", learners=["lda", "tree", "knn"], perturbations=2)
    assert "disagree" not in found.finding[0] and "Only “knn” has Cp and GCV" in " ".join(found.finding)
    criteria = found.tables[0]
    assert not any(row[criteria.header.index("Cp")].below for row in criteria.rows)


def test_criteria_that_choose_differently_among_the_same_candidates_disagree():
    models = [{"name": "small", "loglik": -100, "parameters": 2}, {"name": "large", "loglik": -95, "parameters": 5}]
    found = study("criteria", models=[each | {"n": 1000} for each in models])
    assert found.finding[0] == "The criteria disagree: “large” is picked by AIC and AICc."
    assert found.finding[1].startswith("Also picked: “small” by BIC")


def test_a_search_says_where_it_stopped():
    found = study("shattering", learners=["logistic"], point_sets=2)
    assert found.subject.endswith("up to 4 points") and "3 points, but not 4 (2 sets tried)" in found.finding[0]
    assert table(found, "The search")[-1] == {"Model": "logistic", "Points": "4", "Sets tried": "2", "Shattered": "no"}


def test_a_useless_learner_casts_no_doubt_on_the_winner():
    found = study("error", **DIABETES, learners=["linear", {"type": "knn", "name": "useless", "features": ["sex"]}])
    assert found.finding[0] == "“linear” is clearly best by MSE." and not found.cautions
    assert "By MSE, a constant prediction may do as well as “useless”." in found.finding


@pytest.mark.parametrize("kind", ["error", "selection"])
@pytest.mark.parametrize("learners", [["linear", "tree"], ["baseline", "tree"]])
def test_there_is_no_winner_where_none_beats_the_baseline(kind, learners):
    found = study(kind, **NOISE, learners=learners)
    assert "clearly beat" in found.finding[0] and "the baseline" in found.finding[0]
    assert not any(words in " ".join(found.finding) for words in ("best", "Choose"))


@pytest.mark.parametrize("metrics", [None, ["mae"]])
def test_nor_is_there_among_predictions_that_were_sent(metrics):
    models = {"poor": {"y_pred": RANDOM[1]}, "worse": {"y_pred": 3 * RANDOM[2]}}
    found = report("comparison", task="regression", y_true=RANDOM[0], models=models, metrics=metrics)
    assert found.finding[0].startswith("No model clearly beats the baseline")


def test_a_stored_warning_that_names_its_models_only_in_words_still_counts():
    body = NOISE | {"learners": ["linear", "tree"]}
    result = run_study("error", body).result
    result.warnings = [Notice(code="no_better_than_baseline", message="Not clearly better: 'linear', 'tree'.")]
    assert build_report("studies/error", result, body).finding[0] == "No model clearly beats the baseline by MSE."


def test_a_request_with_costs_leads_with_cost_against_the_cheapest_constant():
    costly = {"labels": [0, 1], "costs": [[0, 1], [20, 0]], "y_true": [0] * 900 + [1] * 100}
    timid, bold = [0] * 950 + [1] * 50, [0] * 700 + [1] * 300
    alone = report("classification", **costly, y_pred=timid)
    assert alone.finding[0].startswith("Expected cost is 1 ") and "its expected cost is 0.900" in alone.finding[1]
    assert "better than" not in alone.finding[0] and "Accuracy" not in " ".join(alone.finding)
    models = {"timid": {"y_pred": timid}, "bold": {"y_pred": bold}}
    both = report("comparison", **costly, task="classification", models=models)
    assert both.finding[0] == "“bold” is clearly best by expected cost."


@pytest.mark.parametrize(
    ("learner", "axis"),
    [
        ({"type": "tree", "grid": {"max_depth": [None, 4, 2]}}, [2, 4, "null"]),
        ({"type": "ridge", "grid": {"alpha": [0, 0.001, 0.01, 0.1, 1]}}, [0, 0.001, 0.01, 0.1, 1]),
    ],
)
def test_a_sweep_gives_null_and_zero_a_place(learner, axis):
    chart = study("error", **DIABETES, learners=[learner]).drawable()["trade-off"]
    line = chart.spec["layer"][-1]
    assert line["encoding"]["x"]["scale"]["domain"] == axis
    assert [row["x"] for row in line["data"]["values"] if row["name"] == "New rows"] == axis
