"""Calibration, pinball loss and quadratic kappa in studies, against the predictions that the study kept."""

import numpy as np
import pytest
from scipy import special
from sklearn import metrics as sk

from tenfold.errors import InputError
from tenfold.studies import run_study
from tests.metrics.made_up import ask

RNG = np.random.default_rng(0)
X = RNG.normal(size=(600, 1))
NUMBERS = {"X": X.tolist(), "y": (X[:, 0] + RNG.normal(size=600)).tolist(), "resampling": {"method": "kfold", "k": 3}}
CLASSES = NUMBERS | {"y": (RNG.random(600) < special.expit(X[:, 0])).astype(int).tolist()}
CALIBRATION = ["calibration_slope", "calibration_intercept", "observed_expected"]


def booster(quantile):
    return {"type": "hist_gradient_boosting", "params": {"loss": "quantile", "quantile": quantile, "max_iter": 20}}


def codes(result):
    return {each.code for each in result.warnings}


def test_calibration_is_that_of_the_pooled_predictions_and_ranks_by_nearness_to_one():
    learners = [{"type": "logistic", "grid": {"C": [0.003, 100]}}]
    outcome = run_study("error", CLASSES | {"learners": learners, "metrics": CALIBRATION})
    shrunk, free = outcome.result.candidates
    assert shrunk.metrics["calibration_slope"].lower > 2 and outcome.result.best.name == free.name
    rows = outcome.predictions.filter(candidate=free.name)
    pooled = ask("classification", y_true=rows["y_true"].to_numpy(), y_score=rows["y_score"].to_numpy())
    for name, ideal in zip(CALIBRATION, (1, 0, 1), strict=True):
        assert free.metrics[name].value == pytest.approx(pooled.metrics[name].value)
        assert free.metrics[name].lower < ideal < free.metrics[name].upper
    assert free.curves.decision.net_benefit == pytest.approx(pooled.curves.decision.net_benefit)
    assert free.curves.calibration.smooth.upper == pytest.approx(pooled.curves.calibration.smooth.upper)
    assert "miscalibrated" not in codes(outcome.result)


@pytest.mark.parametrize("kind", ["error", "selection"])
def test_an_overconfident_learner_is_warned_of_and_the_baseline_is_not(kind):
    body = CLASSES | {"resampling": {"method": "kfold", "k": 20, "stratify": False}}
    near = {"type": "knn", "params": {"n_neighbors": 2}}
    assert "miscalibrated" in codes(run_study(kind, body | {"learners": [near]}).result)
    assert "miscalibrated" not in codes(run_study(kind, body | {"learners": ["baseline"]}).result)


def test_without_a_positive_class_there_is_no_decision_curve():
    named = CLASSES | {"y": [("cat", "dog")[label] for label in CLASSES["y"]], "learners": ["logistic"]}
    assert run_study("error", named).result.candidates[0].curves.decision is None
    assert run_study("error", named | {"positive": "dog"}).result.candidates[0].curves.decision


def test_a_quantile_learner_is_ranked_by_pinball_loss_at_its_quantile():
    outcome = run_study("error", NUMBERS | {"learners": ["linear", booster(0.9)]})
    result, (linear, upper) = outcome.result, outcome.result.candidates
    assert (result.select_by, result.best.name) == ("pinball", upper.name)
    assert linear.metrics["mse"].value < upper.metrics["mse"].value
    rows = outcome.predictions.filter(candidate=upper.name)
    expected = sk.mean_pinball_loss(rows["y_true"], rows["y_pred"], alpha=0.9)
    assert upper.metrics["pinball"].value == pytest.approx(expected)


def test_the_quantile_reaches_the_fresh_samples_of_a_simulation():
    body = {"problem": {"name": "linear", "n": 30}, "learners": ["linear"], "samples": 5, "metrics": ["pinball"]}
    half, most = (run_study("simulation", body | {"quantile": each}).result for each in (0.5, 0.9))
    assert half != most


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (NUMBERS | {"learners": [booster(0.1), booster(0.9)]}, "different quantiles"),
        (CLASSES | {"learners": ["logistic"], "quantile": 0.9}, "for regression"),
        (CLASSES | {"learners": ["logistic"], "metrics": ["selection_rate"]}, "No value of"),
        (
            CLASSES | {"learners": ["logistic"], "y": ["low", "mid", "top"] * 200, "metrics": ["kappa_quadratic"]},
            "order",
        ),
    ],
)
def test_what_cannot_be_ranked_is_refused(body, message):
    with pytest.raises(InputError, match=message):
        run_study("error", body)


@pytest.mark.parametrize("kind", ["error", "selection"])
def test_a_model_that_only_lacks_the_threshold_for_its_costs_is_told_it(kind):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(600, 1))
    body = {"X": x.tolist(), "y": (x[:, 0] + rng.normal(size=600) > 1).tolist(), "learners": ["logistic"]}

    def said(**fields):
        warnings = run_study(kind, body | {"costs": [[0, 1], [7, 0]]} | fields).result.warnings
        return "".join(each.message for each in warnings if each.code == "no_better_than_baseline")

    assert said().endswith("set it to 0.125.")
    assert not said(threshold=0.125)
