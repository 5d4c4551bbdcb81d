"""The findings of the bias-variance and learning-curve reports, each held to its page by `study`."""

import json
import re

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from tenfold import Tenfold
from tenfold.reports import build_report
from tenfold.studies import run_study
from tests.reports.results import drawn, held_to_its_page, study, table

X = np.random.default_rng(0).normal(size=(300, 3))
NOISE = np.random.default_rng(1).normal(size=300)
NOISY, CURVED = {"X": X, "y": X[:, 0] + NOISE}, {"X": X, "y": 3 * np.abs(X[:, 1]) + 0.3 * NOISE}


def test_the_shares_of_classes_on_a_problem_are_those_of_the_chart():
    found = study("bias-variance", problem="gaussian_classes", learners=["lda"], rounds=20)
    pieces = {row["part"]: row["end"] - row["start"] for row in drawn(found.charts[0]) if "part" in row}
    share = pieces["Noise"] / sum(pieces.values())
    assert "noise dominates" in found.finding[0] and f"{share:.0%} is noise" in found.finding[1] and share > 0.9


def test_the_headline_is_the_first_remedy_with_its_gain_and_its_spec():
    found = study("bias-variance", **NOISY, learners=["tree"], rounds=10)
    (pruning,) = (row for row in table(found, "Remedies tried") if row["Remedy"] == "Pruning")
    assert found.finding[0] == f"For “tree”, pruning lowers the error by {pruning['Share of the error']}."
    assert pruning["Outcome"] == "helped" and pruning["Gain"] in found.finding[2]
    assert f"from {pruning['Before']} to {pruning['After']}" in found.finding[2]
    assert json.loads(table(found, "What to send in learners")[0]["Send"])["type"] == "tree"


@pytest.mark.parametrize("settings", [{}, {"train_size": [40, 120]}, {"intervals": False}, {"try_remedies": False}])
def test_a_right_model_gets_no_remedy_and_its_rival_does(settings):
    found = study("bias-variance", **NOISY, learners=["linear", "tree"], rounds=10, **settings)
    assert "lower" not in found.finding[0]
    assert ("error of “tree” by" in found.finding[3]) == settings.get("try_remedies", True)


def test_a_long_spec_is_shown_whole():
    names = [f"{'a long column name ' * 12}{index}" for index in range(3)]
    frame = pl.DataFrame(X, schema=names).with_columns(y=NOISY["y"])
    learners = [{"type": "tree", "features": names[:2]}]
    result = Tenfold().studies.bias_variance(frame, target="y", learners=learners, rounds=4)
    (sent,) = table(build_report("studies/bias-variance", result, {}), "What to send in learners")
    assert json.loads(sent["Send"])["features"] == names[:2]


def test_an_own_model_is_advised_from_the_reference():
    result = Tenfold().studies.bias_variance(**CURVED, learners=[("mine", LinearRegression())], rounds=10)
    found = held_to_its_page(build_report("studies/bias-variance", result, {}))
    advice, (sent,) = found.finding[2], table(found, "What to send in learners")
    assert json.loads(sent["Send"]) == result.candidates[0].diagnosis.reference.learner
    assert "the reference" in advice and "is bias, not noise" in advice and "a richer model" in advice


def test_advice_against_the_smaller_term_gives_its_reason():
    learners = [DecisionTreeRegressor(min_samples_leaf=5)]
    result = Tenfold().studies.bias_variance(**NOISY, learners=learners, rounds=10)
    headline, _, advice, *_ = held_to_its_page(build_report("studies/bias-variance", result, {})).finding
    assert "a reference model lowers" in headline and "mostly noise" in advice and "simpler model" in advice


def test_a_tried_remedy_against_the_smaller_term_gives_its_reason():
    found = study("bias-variance", **NOISY, learners=[{"type": "knn", "params": {"n_neighbors": 2}}], rounds=10)
    assert table(found, "Diagnosis")[0]["Largest term"] == "Bias² + noise"
    assert "a simpler model lowers" in found.finding[0] and "mostly noise" in found.finding[2]


def test_a_failed_model_gets_no_verdict_and_large_errors_one_notation():
    learners = ["linear", LinearRegression(n_jobs="many")]
    result = Tenfold().studies.learning_curve(X=X, y=31_000 * NOISY["y"], learners=learners, rounds=10)
    text = " ".join(held_to_its_page(build_report("studies/learning-curve", result, {})).finding)
    assert "Unclear" not in text and re.search(r"interval \d\.\d+e\+08 to \d\.\d+e\+09", text)


@pytest.mark.parametrize("kind", ["bias-variance", "learning-curve"])
def test_no_winner_is_named_on_pure_noise(kind):
    text = " ".join(study(kind, X=X, y=NOISE, learners=["baseline", "linear"], rounds=10).finding)
    assert "beat the baseline" in text and "lowest" not in text and "best" not in text


def test_a_trend_leads_its_report_and_a_result_without_one_still_opens():
    body = CURVED | {"learners": ["knn", "baseline"], "rounds": 10}
    result = run_study("learning-curve", body).result
    found = held_to_its_page(build_report("studies/learning-curve", result, body))
    assert found.finding[0] == "“knn” still gains from more rows." and "Levelled off: “baseline”" in found.finding[3]
    assert [row["Verdict"] for row in table(found, "Trends")] == ["Gaining", "Levelled off"]
    assert table(found, "Projected to more rows")[0]["MSE"] in found.finding[1]
    old = held_to_its_page(build_report("studies/learning-curve", result.model_copy(update={"trends": []}), body))
    assert old.finding[0] == "“knn” was measured from 27 to 270 rows."
