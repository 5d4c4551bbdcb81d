"""Segments, gates, weights and costs in studies."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import mean_squared_error

from tenfold.errors import InputError
from tenfold.studies import run_study
from tests.metrics.made_up import ask_table

ROWS = 400
RNG = np.random.default_rng(0)
X = RNG.normal(size=(ROWS, 2))
SITE = RNG.choice(["a", "b", "c"], ROWS, p=[0.45, 0.4, 0.15])
Y = X[:, 0] + RNG.normal(size=ROWS) * np.where(SITE == "c", 3, 0.5)
COLUMNS = {"u": X[:, 0], "v": X[:, 1], "site": SITE, "w": RNG.integers(1, 5, ROWS), "g": np.arange(ROWS) // 4}
FOLDS = {"method": "kfold", "k": 4, "repeats": 2}
COSTS = [[0, 1], [9, 0]]


def study(kind="error", y=Y, columns=COLUMNS, **fields):
    table = {name: np.asarray(values).tolist() for name, values in (columns | {"y": y}).items()}
    return run_study(kind, {"dataset": table, "target": "y", "resampling": FOLDS, "features": ["u", "v"]} | fields)


@pytest.mark.parametrize(
    "design",
    [
        {},
        {"groups": "g", "weights": "w"},
        {"weights": "w", "weight_type": "frequency", "resampling": {"method": "holdout"}},
    ],
)
def test_a_study_gives_the_figures_and_segments_of_its_download(design):
    outcome = study(learners=["linear", "knn"], metrics=["mse", "pearson"], by=["site"], **design)
    lines = outcome.predictions.with_columns(site=pl.Series(SITE).gather(outcome.predictions["row"]))
    sent = ask_table("comparison", lines, metrics=["mse", "pearson"], by=["site"])
    for candidate in outcome.result.candidates:
        theirs = sent.models[candidate.name].metrics["mse"]
        assert candidate.metrics["mse"].model_dump() == pytest.approx(theirs.model_dump())
    for own, other in zip(outcome.result.segments, sent.segments, strict=True):
        assert (own.value, own.n) == (other.value, other.n)
        assert own.differences[0].model_dump() == pytest.approx(other.differences[0].model_dump())
        for name, gap in own.candidates[0].gaps.items():
            assert gap.model_dump() == pytest.approx(other.models["linear"].gaps[name].model_dump())


@pytest.mark.parametrize(
    "design",
    [
        {"resampling": {"method": "bootstrap", "rounds": 12}},
        {"resampling": {"method": "subsampling", "repeats": 7}},
        {"resampling": {"method": "loo"}, "groups": np.arange(ROWS) // 25},
        {"resampling": None, "time": "g"},
    ],
)
def test_every_resampling_has_segments(design):
    result = study(y=Y > 0, learners=["logistic"], by=["site", "g"], **design).result
    noisy = result.segments[2]
    assert sum(each.n for each in result.segments[:3]) >= 0.98 * result.estimand.test_rows
    assert noisy.gaps["error_rate"].value > 0 and noisy.gaps["error_rate"].lower is not None
    assert noisy.metrics["selection_rate"].value is not None


def test_the_search_needs_no_columns_named():
    result = study(learners=["baseline", "linear"], features=["u", "v", "site"], weak_segments=True).result
    assert [(each.model, each.description) for each in result.weak_segments] == [("linear", "site c")]
    assert result.segments is None


def test_a_gate_is_judged_on_the_studys_own_test():
    gate = {"candidate": "linear", "reference": "baseline", "rules": [{"metric": "mae", "margin": 0}]}
    asked = {"learners": ["linear", "baseline"], "by": ["site"]}
    result = study(gate=gate, metrics=["mse"], **asked).result
    (difference,) = study(metrics=["mae"], confidence=0.9, **asked).result.differences
    assert result.gate.verdict == "pass" and result.gate.rules[0].bound == pytest.approx(difference.upper)
    gate |= {"each_segment": True, "rules": [{"metric": "mae", "at_most": 1.2}]}
    assert [each.verdict for each in study(gate=gate, **asked).result.gate.rules] == ["pass"] * 3 + ["fail"]


def test_weights_count_in_the_score_and_are_no_feature():
    weights = np.where(np.arange(ROWS) < 5, 0, COLUMNS["w"])
    outcome = study(columns={"u": X[:, 0], "w": weights}, features=None, learners=["linear"], weights="w")
    lines, result = outcome.predictions, outcome.result
    wanted = mean_squared_error(lines["y_true"], lines["y_pred"], sample_weight=weights[lines["row"]])
    assert result.candidates[0].metrics["mse"].value == pytest.approx(wanted)
    assert result.data.features == ["u"] and "zero_weights" in {each.code for each in result.warnings}


@pytest.mark.parametrize("inner", [None, {"method": "kfold", "k": 3}])
def test_weights_decide_a_pick(inner):
    few = np.arange(ROWS) % 3 == 0
    learners = [{"type": "linear", "name": name, "features": [name]} for name in "uv"]
    asked = {"y": np.where(few, X[:, 1], X[:, 0]), "learners": learners, "inner": inner}
    assert study("selection", **asked).result.chosen.name == "u"
    assert study("selection", weights=(1 + 50 * few).tolist(), **asked).result.chosen.name == "v"


def test_costs_lead_the_metrics_and_decide_a_pick():
    asked = {
        "y": Y > 1,
        "learners": ["logistic", {"type": "logistic", "name": "even", "params": {"class_weight": "balanced"}}],
    }
    outcome = study(costs=COSTS, **asked)
    lines = outcome.predictions.filter(candidate="even").cast({"y_true": int, "y_pred": int})
    metrics = outcome.result.candidates[1].metrics
    assert outcome.result.select_by == next(iter(metrics)) == "expected_cost"
    assert metrics["expected_cost"].value == pytest.approx(np.array(COSTS)[lines["y_true"], lines["y_pred"]].mean())
    assert [study("selection", **asked, costs=each).result.chosen.name for each in (None, COSTS)] == [
        "logistic",
        "even",
    ]


@pytest.mark.parametrize(
    ("kind", "fields", "said"),
    [
        ("error", {"y": Y > 0, "metrics": ["expected_cost"]}, "needs `costs`"),
        ("selection", {"y": Y > 0, "select_by": "expected_cost"}, "needs `costs`"),
        ("error", {"costs": COSTS}, "for classification"),
        ("error", {"y": Y > 0, "costs": [[0]]}, "2 by 2"),
        ("error", {"weights": "u", "features": ["v"]}, "negative"),
        ("error", {"by": {"x": [1, 2]}}, "400 rows"),
        ("error", {"gate": {"candidate": "mine", "rules": [{"metric": "mse", "at_most": 1}]}}, "unknown model"),
    ],
)
def test_what_a_study_cannot_honour_is_refused(kind, fields, said):
    with pytest.raises(InputError, match=said):
        study(kind, learners=["knn"], **fields)


@pytest.mark.parametrize("kind", ["criteria", "bias-variance", "simulation"])
@pytest.mark.parametrize("field", ["weights", "costs"])
def test_other_studies_refuse_weights_and_costs(kind, field):
    with pytest.raises(InputError, match=f"Unknown field '{field}'"):
        run_study(kind, {"dataset": "diabetes", "target": "target", field: "age"})


def test_a_learning_curve_is_weighted_too():
    weights = np.where(SITE == "c", 100, 1).tolist()
    asked = {"learners": ["linear"], "metrics": ["mse"], "weights": weights}
    curve, error = study("learning-curve", train_size=[0.5, 1.0], **asked).result, study(**asked).result
    assert curve.candidates[-1].metrics["mse"].value == pytest.approx(error.candidates[0].metrics["mse"].value)
    assert curve.candidates[-1].train_metrics["mse"].value > 4


@pytest.mark.parametrize("weight_type", [{}, {"weight_type": "frequency"}])
def test_a_table_of_counts_is_refused_and_a_survey_is_not(weight_type):
    cells = {"u": [0, 0, 1, 1, 2, 2] * 2, "v": [0] * 6 + [1] * 6, "w": [90, 10, 50, 50, 10, 90] * 2}
    asked = {"weights": "w", "learners": ["logistic"]}
    with pytest.raises(InputError, match="Repeat each row by its count"):
        study(y=[0, 1] * 6, columns=cells, **asked, **weight_type)
    assert study(y=Y > 0, columns=COLUMNS | {"u": X[:, 0] > 0, "v": X[:, 1] > 0}, **asked).result.candidates
