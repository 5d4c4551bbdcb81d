import json

import numpy as np
import pytest

from tenfold import Tenfold
from tenfold.evaluation import ENDPOINTS
from tenfold.reports import SentRequest, build_report, job_page
from tenfold.reports.wording import figure, number, percent
from tenfold.schemas import Estimate
from tests.reports.results import report, study, table

TRUTH = np.arange(200.0)
NOISE = np.random.default_rng(0).normal(size=(3, 200))
SINGULAR = {"X": [[0, 0], [1, 0]] * 15, "y": [0, 1] * 15}
HOLDOUT = {"resampling": {"method": "holdout"}}


def compared(**scales):
    models = {
        name: {"y_pred": TRUTH + scale * noise} for (name, scale), noise in zip(scales.items(), NOISE, strict=False)
    }
    return report("comparison", y_true=TRUTH, models=models, metrics=["mse"])


def test_a_lead_is_called_clear_only_where_the_paired_test_says_so():
    assert compared(poor=3, good=1).finding[0] == "“good” is clearly best by MSE."
    close = compared(a=1, b=1, poor=3).finding
    assert "cannot tell it from" in close[0] and "poor" not in close[0] and "ahead of “poor”" in close[1]


@pytest.mark.parametrize("scales", [{"poor": 3, "good": 1}, {"good": 1, "poor": 3}])
def test_the_distance_from_the_best_has_one_sign_whatever_the_order(scales):
    (row,) = compared(**scales).drawable()["differences"].spec["layer"][1]["data"]["values"]
    assert row["name"] == "poor" and 0 < row["lower"] < row["value"] < row["upper"]


@pytest.mark.parametrize(
    ("matrix", "verdict"),
    [
        ([[90, 10], [10, 90]], "better than the baseline"),
        ([[6, 4], [4, 6]], "cannot tell from the baseline"),
        ([[600, 300], [10, 90]], "worse than the baseline"),
    ],
)
def test_accuracy_is_set_against_the_baseline(matrix, verdict):
    assert verdict in report("classification", confusion_matrix=matrix, labels=[0, 1]).finding[0]


def test_a_rare_class_is_judged_by_its_ranking_unless_the_caller_chose_the_threshold():
    rng = np.random.default_rng(0)
    risks = rng.beta(1, 15, 2000)
    truth = rng.random(2000) < risks
    alone = report("classification", y_true=truth, y_score=risks, curves=False)
    assert alone.finding[0].startswith("ROC AUC") and "choose another threshold" in alone.warnings[-1].message
    assert report("classification", y_true=truth, y_score=risks, threshold=0.5).finding[0].startswith("Accuracy")
    models = {"good": {"y_score": risks}, "noise": {"y_score": rng.permutation(risks)}}
    assert report("comparison", y_true=truth, models=models).finding[0] == "“good” is clearly best by ROC AUC."


def test_scores_for_the_other_class_are_not_blamed_on_the_data():
    truth, risks = ["no", "yes"] * 50, np.tile([0.2, 0.7], 50) + np.linspace(0, 0.1, 100)
    models = {"a": {"y_score": risks}, "b": {"y_score": risks**2}}
    found = report("comparison", y_true=truth, models=models, positive="no")
    assert found.subject.endswith("“no” is positive") and any("wrong way" in each.message for each in found.warnings)


def test_predictions_on_another_scale_are_not_blamed_on_the_data():
    assert "same scale" in report("regression", y_true=TRUTH + 99, y_pred=np.log(TRUTH + 99)).warnings[-1].message


def test_sampling_weights_are_not_counted_as_mistakes():
    found = report("classification", y_true=[0, 0, 1, 1], y_pred=[0, 1, 1, 1], weights=[5, 700, 2, 3])
    assert "has a total weight of 700." in " ".join(found.finding)


@pytest.mark.parametrize(("offset", "word"), [(-5, "run low"), (5, "run high")])
def test_a_steady_offset_is_named(offset, word):
    assert word in report("regression", y_true=TRUTH, y_pred=TRUTH + offset + NOISE[0]).finding[-1]


@pytest.mark.parametrize(("offset", "larger"), [(0, "it"), (10, "bias plus noise")])
def test_the_larger_term_is_named(offset, larger):
    found = report(
        "bias-variance",
        y_true=TRUTH,
        loss="squared",
        predictions=TRUTH + offset + np.random.default_rng(0).normal(size=(30, 200)),
    )
    assert found.finding[0].endswith(f": {larger} is clearly the larger part.")


def test_the_roc_chart_has_the_band_of_the_result():
    chart = report("classification", **ENDPOINTS["classification"].example).drawable()["roc"]
    band = chart.spec["layer"][0]
    assert band["mark"]["type"] == "area" and "Bands are" in chart.caption
    assert all(
        row["lower"] <= row["y"] <= row["upper"] and row["lower"] < row["upper"] for row in band["data"]["values"][1:-1]
    )


def test_figures_on_either_side_of_zero_have_no_clear_winner():
    models = {"low": {"y_pred": TRUTH - 1 + NOISE[0]}, "high": {"y_pred": TRUTH + 1 + NOISE[1]}}
    found = report("comparison", task="regression", y_true=TRUTH, models=models, metrics=["mean_error"])
    assert found.finding[0].endswith("its lead is untested.")


def test_the_baseline_of_probabilities_predicts_the_shares():
    found = report("classification", y_true=[0, 0, 0, 1], y_score=[0.1, 0.2, 0.6, 0.7], metrics=["brier"])
    assert "always predicts the classes' shares; its Brier score is 0.188." in found.finding[1]


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("error", SINGULAR | HOLDOUT),
        ("bias-variance", SINGULAR | {"rounds": 10}),
        ("learning-curve", SINGULAR | HOLDOUT | {"train_size": [8]}),
        (
            "simulation",
            {
                "problem": {"name": "noise", "n": 12, "n_features": 15},
                "samples": 10,
                "estimators": [{"method": "holdout"}],
            },
        ),
    ],
)
def test_a_study_whose_fits_all_fail_says_why(kind, body):
    found = study(kind, **body, learners=["qda"])
    assert found.finding[0].startswith("No model has a value of") and "failed" in found.finding[1]
    assert not found.drawable()


def test_a_selection_claims_nothing_that_it_did_not_measure():
    body = {"problem": {"name": "gaussian_classes", "n": 16}, "inner": {"method": "holdout"}}
    alone = " ".join(
        study("selection", **body, learners=["lda"], metrics=["roc_auc"], resampling={"method": "loo"}).finding
    )
    assert alone.startswith("“lda” is the only candidate. Its ROC AUC on new rows could not be estimated.")
    once = " ".join(study("selection", **body, **HOLDOUT, learners=["lda", "baseline"]).finding)
    assert "“lda”. On new rows" in once and "The same candidate" not in alone + once


@pytest.mark.parametrize("kind", ["bias-variance", "learning-curve"])
def test_a_learner_is_not_its_own_rival_along_a_sweep(kind):
    problem = {"name": "curve", "noise_sd": [0.1, 2]}
    text = " ".join(study(kind, problem=problem, learners=["linear"], rounds=10).finding)
    assert "“linear, noise_sd=0.1”" in text and "lowest" not in text and "best" not in text


def test_a_lone_model_without_a_training_error_is_described_by_its_criteria():
    found = study("criteria", models=[{"name": "a", "n": 100, "loglik": -5, "parameters": 3}])
    assert found.finding[0].startswith("For “a”, AIC is 16 and")


def test_numbers_keep_the_digits_that_matter():
    assert [number(each) for each in (0.12345, -1234.5678, 12, 2.5e-7, 0.0)] == [
        "0.123",
        "−1,235",
        "12",
        "2.50e−07",
        "0",
    ]
    assert figure(Estimate(value=0.99962, lower=0.99951, upper=0.99973)) == ("0.99962", "0.99951 to 0.99973")
    assert figure(Estimate.of(245_836_175.2, 201_806_286.1, 309_374_742.7))[0] == "246,000,000"
    assert number(1_234_567) == "1,234,567"
    assert figure(Estimate(value=None)) == ("—", "")
    assert [percent(each) for each in (0, 0.001, 0.999, 1)] == ["0%", "<1%", ">99%", "100%"]


def test_a_short_request_is_shown_whole_and_a_long_one_abridged():
    assert json.loads(SentRequest.read("/", json.dumps(body := ENDPOINTS["comparison"].example).encode()).text) == body
    long = SentRequest.read("/", json.dumps({"X": [[0.5] * 100] * 1000, "seed": 7}).encode())
    assert json.loads(long.text) == {"X": [[0.5] * 5 + ["… 95 more"]] * 5 + ["… 995 more"], "seed": 7}


def test_a_small_table_never_crowds_out_the_other_fields():
    sent = SentRequest.read("/", json.dumps({"X": [[0.123456789] * 50] * 50, "learners": ["knn"]}).encode())
    assert json.loads(sent.text)["learners"] == ["knn"]


def test_a_failed_job_shows_its_problem_as_text():
    job = {"kind": "error", "status": "failed", "error": {"detail": "<b> ran out of memory"}}
    job |= {"progress": {"done": 1, "total": 2}, "links": {"self": "/job", "home": "/"}}
    page = job_page(job, SentRequest.read("/", b"{}")).decode()
    assert "This study failed" in page and "&lt;b&gt; ran out of memory" in page


def test_a_tie_in_accuracy_does_not_hide_better_probabilities():
    risk = 1 / (1 + np.exp(-NOISE[0]))
    truth = np.random.default_rng(1).random(200) < risk
    models = {"sure": {"y_score": np.where(risk > 0.5, 0.99, 0.01)}, "fair": {"y_score": risk}}
    finding = report("comparison", y_true=truth, models=models).finding
    assert "cannot tell" in finding[0] and "“fair” is clearly best by Brier score" in finding[-1]


def test_a_metrics_report_names_the_columns_that_it_scored():
    result = Tenfold().metrics.regression(y_true=TRUTH, y_pred=TRUTH + NOISE[0])
    found = build_report("metrics/regression", result, {"y_true": "price", "y_pred": "guess"})
    assert found.subject == "Truth in “price” · Predictions in “guess” · 200 rows"


def test_pipelines_are_listed_only_where_the_names_leave_something_out():
    def listed(**steps):
        return table(study("error", X=NOISE.T, y=TRUTH, learners=[{"type": "linear", **steps}], **HOLDOUT), "What ran")

    assert not listed() and listed(preprocess=["standardize"])[0]["Pipeline"] == "standardize → linear"
