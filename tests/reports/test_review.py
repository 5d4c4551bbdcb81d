"""Gates and segments on the page. `report` checks that every figure of a finding stands in a table."""

import numpy as np
import pytest

from tests.metrics.test_segments import patients
from tests.reports.results import drawn, report, study, table

ROWS = patients(3000)
PLANTED = ((ROWS["age"] > 60) & (ROWS["region"] == "c")).to_numpy()
RISK = np.where(PLANTED, 1 - ROWS["y_score"].to_numpy(), ROWS["y_score"].to_numpy())
REQUEST = {"y_true": ROWS["y_true"].to_numpy(), "by": {name: ROWS[name].to_list() for name in ("age", "region")}}
MODELS = {"new": {"y_score": RISK}, "live": {"y_score": ROWS["other"].to_numpy()}}


def test_the_finding_names_the_weak_and_the_worst_segment():
    found = report("classification", **REQUEST, y_score=RISK, weak_segments=True, curves=False)
    said = " ".join(found.finding)
    assert "The model is weak for “age over 60 and region c”" in said and "ROC AUC is clearly worse for" in said
    assert table(found, "Weak segments, by Brier score")[0]["Rows"] == str(PLANTED.sum())
    assert len({row["name"] for row in drawn(found.drawable()["segments"]) if "name" in row}) == 8


@pytest.mark.parametrize(
    ("margin", "headline"),
    [(0.4, "“new” passes the gate."), (0.15, "The gate is inconclusive on"), (0.01, "“new” fails the gate on")],
)
def test_the_verdict_leads_the_page(margin, headline):
    gate = {"reference": "live", "each_segment": True, "rules": [{"metric": "roc_auc", "margin": margin}]}
    found = report("comparison", **REQUEST, models=MODELS, metrics=["roc_auc"], gate=gate)
    assert found.finding[0].startswith(headline) and found.charts[0].name == "gate-1"
    assert len(found.tables[0].rows) == 9 and "“live” clearly beats “new”" in " ".join(found.finding)


@pytest.mark.parametrize(
    ("higher", "best"), [(True, "“mean” is clearly best by mean score"), (False, "“b” is clearly")]
)
def test_scores_are_ranked_the_way_that_was_asked(higher, best):
    marks = np.random.default_rng(0).normal(size=(2, 3000))
    gate = {"candidate": "b", "rules": [{"metric": "mean", "at_most": 1}]}
    models = {"mean": marks[0] + 1, "b": marks[1]}
    found = report("scores", models=models, higher_is_better=higher, by=REQUEST["by"], gate=gate, weak_segments=True)
    assert found.finding[2].startswith(best) and "not clearly worse in any of the 8 segments" in " ".join(found.finding)


def test_a_study_shows_its_gate_and_segments():
    gate = {"candidate": "linear", "reference": "baseline", "rules": [{"metric": "mae", "margin": 0}]}
    asked = {"learners": ["baseline", "linear"], "by": ["sex"], "weak_segments": True, "gate": gate}
    found = study("error", dataset="diabetes", target="target", resampling={"method": "kfold", "k": 5}, **asked)
    assert found.finding[0] == "“linear” passes the gate." and len(table(found, "MAE of “linear” in 2 segments")) == 2


def test_segments_are_shown_when_the_gated_learner_fails():
    learners = ["linear", {"type": "knn", "name": "wide", "params": {"n_neighbors": 400}}]
    gate = {"candidate": "wide", "rules": [{"metric": "mae", "at_most": 50}]}
    asked = {"learners": learners, "by": ["sex"], "weak_segments": True, "gate": gate}
    found = study("error", dataset="diabetes", target="target", resampling={"method": "kfold", "k": 3}, **asked)
    assert "A fit failed" in found.finding[1] and len(table(found, "MAE of “linear” in 2 segments")) == 2


def test_segments_are_those_of_the_model_in_the_headline():
    truth, noise = np.random.default_rng(0).normal(size=(2, 200))
    models = {"spiky": {"y_pred": truth + 5 * (np.arange(200) < 4)}, "steady": {"y_pred": truth + noise / 3}}
    found = report("comparison", task="regression", y_true=truth, models=models, by={"half": ["a", "b"] * 100})
    mae = {row["Metric"]: row for row in table(found, "Metrics")}["MAE"]
    assert found.finding[0].startswith("“steady”") and float(mae["spiky"]) < float(mae["steady"])
    assert "For “steady”, MAE is not clearly worse in either segment than elsewhere." in found.finding
    assert [chart.name for chart in found.charts[:2]] == ["errors", "segments"] and "its RMSE is" in found.finding[1]


def test_a_tiny_segment_does_not_squash_the_chart():
    truth, noise = np.random.default_rng(0).normal(size=(2, 302))
    found = report("regression", y_true=truth, y_pred=truth + noise, by={"shop": ["a", "b", "c"] * 100 + ["tiny"] * 2})
    bars = [row for row in drawn(found.drawable()["segments"]) if "end" in row]
    assert [row["name"] for row in bars if row["end"] < row["upper"]] == ["shop tiny"]
