"""Predictions as other tools write them: each is read rightly or refused, and a poor model is still scored."""

import numpy as np
import polars as pl
import pytest
from sklearn import metrics as sk

from tenfold.errors import InputError
from tenfold.evaluation import ENDPOINTS
from tenfold.limits import Limits
from tenfold.schemas import validate
from tenfold.tables import ReadOptions, read_table
from tests.metrics.made_up import ask, assert_same, figures, predictions

BINARY = predictions(2, 200)
TRUTH, CHANCES = BINARY["y_true"], BINARY["y_score"][:, 1]
ANSWERS = (CHANCES >= 0.5).astype(int)


def spelt(codes, names):
    return [names[code] for code in codes]


def classify(**body):
    return ask("classification", **body)


def of_file(columns, **body):
    table = read_table(pl.DataFrame(columns).write_csv().encode(), ReadOptions(), Limits())
    endpoint = ENDPOINTS["classification"]
    return endpoint.run(validate(endpoint.request, body), table, Limits())


def codes_of(result):
    return {warning.code for warning in result.warnings}


@pytest.mark.parametrize("listed", [False, True])
@pytest.mark.parametrize(
    ("true", "given"),
    [
        (["ham", "spam"], [0, 1]),
        ([0, 1], ["NEG", "POS"]),
        ([-1, 1], [0, 1]),
        ([0, 1], [1, -1]),
        ([1, 2], [False, True]),
        ([1, 2, 3, 4, 5], [0, 1, 2, 3, 4]),
        (["neg", "neutral", "pos"], ["negative", "neutral", "positive"]),
    ],
)
def test_two_codings_are_refused_until_they_are_mapped(true, given, listed):
    codes = predictions(len(true), 200)
    truth, answers = spelt(codes["y_true"], true), spelt(codes["y_pred"], given)
    body = {"y_true": truth} | ({"labels": true} if listed else {})
    label_map = dict(zip(map(str, given), true, strict=True))
    with pytest.raises(InputError, match="label_map") as refusal:
        classify(**body, y_pred=answers)
    assert all(str(label) in refusal.value.detail for label in true + given)
    accuracy = classify(**body, y_pred=answers, label_map=label_map).metrics["accuracy"]
    assert accuracy.value == pytest.approx(np.mean(codes["y_true"] == codes["y_pred"]))

    models = {"same": {"y_pred": spelt(codes["y_pred"], true)}, "other": {"y_pred": answers}}
    with pytest.raises(InputError, match="/models/other/y_pred"):
        ask("comparison", **body, task="classification", models=models)
    models["other"]["label_map"] = label_map
    assert (
        ask("comparison", **body, task="classification", models=models).models["other"].metrics["accuracy"] == accuracy
    )

    body |= {"predictions": [answers, answers], "loss": "zero_one"}
    with pytest.raises(InputError, match="label_map"):
        ask("bias-variance", **body)
    assert ask("bias-variance", **body, label_map=label_map).error.value == pytest.approx(1 - accuracy.value)


def poor_models(rng):
    for classes, rows in ((2, 200), (3, 60), (10, 300), (100, 150), (300, 1000)):
        truth, random = rng.integers(classes, size=(2, rows))
        now_and_then = rng.random(rows) < 0.03
        yield truth, random
        yield truth, classes - 1 - truth
        yield truth, np.full(rows, truth[0])
        yield truth, np.where(now_and_then, classes + 1, truth)
        yield truth, np.where(now_and_then, classes + 1, truth[0])
        yield truth - 1, np.full(rows, truth[0] - 1)


@pytest.mark.parametrize("spelling", [int, "class {}".format])
def test_poor_models_are_still_scored(spelling):
    for truth, answers in poor_models(np.random.default_rng(0)):
        y_true, y_pred = (list(map(spelling, codes.tolist())) for codes in (truth, answers))
        result = classify(y_true=y_true, y_pred=y_pred, metrics=["f1_macro"], intervals=False)
        assert result.metrics["f1_macro"].value == pytest.approx(sk.f1_score(truth, answers, average="macro"))
    assert classify(y_true=["no"] * 9, y_pred=["yes"] * 9).metrics["accuracy"].value == 0


@pytest.mark.parametrize("marker", [-100, -1, 255, -999])
def test_a_marker_is_refused_until_it_is_explained(marker):
    body = {"y_true": np.where(np.arange(200) < 30, marker, TRUTH), "y_pred": ANSWERS}
    with pytest.raises(InputError, match=rf'"na_values": \[{marker}\]'):
        classify(**body)
    without = classify(**body, na_values=[marker], missing="drop")
    assert without.metrics == classify(y_true=TRUTH[30:], y_pred=ANSWERS[30:]).metrics
    assert classify(**body, labels=[0, 1, marker]).n == 200


def test_a_marker_among_sparse_codes_or_in_the_predictions():
    with pytest.raises(InputError, match="rows to ignore"):
        classify(y_true=[-100, 7, 2054, 7], y_pred=[7, 7, 2054, 7])
    with pytest.raises(InputError, match="none of the true classes"):
        classify(y_true=TRUTH, y_pred=np.r_[-100, ANSWERS[1:]])


@pytest.mark.parametrize("classes", [[-1, 0, 1], [-100, 0, 100], [250, 401, 999], [0, 1, 99]])
def test_codes_that_look_like_markers_may_be_classes(classes):
    codes = predictions(3)
    assert classify(y_true=spelt(codes["y_true"], classes), y_pred=spelt(codes["y_pred"], classes)).labels == classes


@pytest.mark.parametrize("classes", [["no", "yes"], ["ant", "bee", "cat", "dog"]])
def test_answers_off_the_list_count_as_errors(classes):
    codes = predictions(len(classes), 200)
    truth, answers = spelt(codes["y_true"], classes), spelt(codes["y_pred"], classes)
    answers[:20] = ["I cannot say", "i cannot say", *(f"Perhaps {place}?" for place in range(18))]
    with pytest.raises(InputError, match=r"in 20 rows.*`labels`"):
        classify(y_true=truth, y_pred=answers)
    expected = {
        "accuracy": sk.accuracy_score(truth, answers),
        "kappa": sk.cohen_kappa_score(truth, answers),
        "f1_macro": sk.f1_score(truth, answers, labels=classes, average="macro"),
        "precision_macro": sk.precision_score(truth, answers, labels=classes, average="macro"),
        "expected_cost": 2 - 2 * sk.accuracy_score(truth, answers),
    }
    if len(classes) == 2:
        precision, recall, _, _ = sk.precision_recall_fscore_support(truth, answers, labels=classes)
        said_no = sk.confusion_matrix(truth, answers, labels=classes)[:, 0] / np.bincount(codes["y_true"])
        expected |= {"specificity": recall[0], "sensitivity": recall[1], "npv": precision[0], "precision": precision[1]}
        expected["negative_likelihood_ratio"] = said_no[1] / said_no[0]
    costs = (2 - 2 * np.eye(len(classes))).tolist()
    body = {"y_true": truth, "labels": classes, "metrics": list(expected), "costs": costs}
    result = classify(**body, y_pred=answers)
    assert {name: each.value for name, each in result.metrics.items()} == pytest.approx(expected)
    for name, each in result.metrics.items():
        assert each.lower < each.value < each.upper, name
    assert [each.label for each in result.per_class] == classes and "off_list_answers" in codes_of(result)
    compared = ask(
        "comparison", **body, task="classification", models={"a": {"y_pred": answers}, "b": {"y_pred": truth}}
    )
    gaps = {each.metric: each.value for each in compared.differences}
    assert gaps["f1_macro"] == pytest.approx(expected["f1_macro"] - 1)


@pytest.mark.parametrize("answer", ["yes.", "The answer is yes"])
def test_one_answer_in_free_text_is_noticed(answer):
    with pytest.raises(InputError, match="none of the true classes"):
        classify(y_true=["no", "yes"] * 9, y_pred=["no", "yes"] * 8 + ["no", answer])


@pytest.mark.parametrize("whole", [1, 100])
def test_the_score_of_the_predicted_class(whole):
    body = {"y_true": TRUTH, "y_pred": ANSWERS, "y_score": np.maximum(CHANCES, 1 - CHANCES) * whole}
    with pytest.raises(InputError, match="score_type"):
        classify(**body)
    read = classify(**body, score_type="predicted_class").metrics
    assert read["brier"].value == pytest.approx(sk.brier_score_loss(TRUTH, CHANCES))
    assert read["roc_auc"].value == pytest.approx(sk.roc_auc_score(TRUTH, CHANCES), abs=0.01)  # Ties may round apart.
    as_sent = classify(**body, score_type="positive_class").metrics["roc_auc"]
    assert as_sent.value == pytest.approx(sk.roc_auc_score(TRUTH, body["y_score"]))


def test_the_score_of_the_predicted_class_without_its_column():
    columns = {"y_true": TRUTH, "prediction_label": ANSWERS, "y_score": np.maximum(CHANCES, 1 - CHANCES)}
    with pytest.raises(InputError, match=r"'prediction_label'.*`y_pred`"):
        of_file(columns)
    assert of_file(columns, score_type="positive_class").n == len(TRUTH)
    similarity = of_file(columns | {"y_score": 0.5 + CHANCES / 2})
    assert similarity.metrics["roc_auc"].value == pytest.approx(sk.roc_auc_score(TRUTH, CHANCES), abs=1e-3)


@pytest.mark.parametrize("scores", [1 - CHANCES, 1 - ANSWERS, 0.5 - CHANCES])
def test_the_score_of_the_negative_class(scores):
    body = {"y_true": TRUTH, "y_pred": ANSWERS, "y_score": scores}
    with pytest.raises(InputError, match="other class"):
        classify(**body)
    as_sent = classify(**body, score_type="positive_class").metrics["roc_auc"]
    assert as_sent.value == pytest.approx(sk.roc_auc_score(TRUTH, scores))


def test_high_scores_with_a_high_threshold_are_the_positive_class():
    scores = 0.5 + CHANCES / 2
    result = classify(y_true=TRUTH, y_pred=scores > 0.8, y_score=scores)
    assert result.metrics["roc_auc"].value == pytest.approx(sk.roc_auc_score(TRUTH, scores))


@pytest.mark.parametrize("pattern", ["{}", ".pred_{}", "P({})", "{} probability"])
@pytest.mark.parametrize("labels", [None, ["cat", "cow", "car"]])
def test_score_columns_are_matched_by_name(pattern, labels):
    codes, classes = predictions(3), ["cow", "car", "cat"]
    columns = {pattern.format(name): column for name, column in zip(classes, codes["y_score"].T, strict=True)}
    result = of_file(columns | {"y_true": spelt(codes["y_true"], classes)}, y_score=list(columns), labels=labels)
    assert result.metrics["log_loss"].value == pytest.approx(sk.log_loss(codes["y_true"], codes["y_score"]))


def test_columns_that_name_no_class_follow_the_labels():
    columns = {"y_true": TRUTH, "V1": 1 - CHANCES, "V2": CHANCES}
    assert of_file(columns, y_score=["V1", "V2"], labels=[0, 1]).metrics["roc_auc"].value > 0.7


def test_the_negative_class_s_column_is_refused():
    with pytest.raises(InputError, match="not the positive class"):
        of_file({"y_true": spelt(TRUTH, ["no", "yes"]), ".pred_no": 1 - CHANCES}, y_score=".pred_no")


def test_probabilities_a_rounding_step_out_of_range():
    exact, rounded = (np.r_[ends, CHANCES[2:]] for ends in ([0, 1], [-1e-7, 1.0001]))
    result = classify(y_true=TRUTH, y_score=rounded)
    assert_same(figures(result.metrics), figures(classify(y_true=TRUTH, y_score=exact).metrics))
    assert "probabilities_clipped" in codes_of(result)
    for margins in ((CHANCES - 0.5) / 1000, np.r_[1.1, CHANCES[1:]]):
        assert "log_loss" not in classify(y_true=TRUTH, y_score=margins).metrics


def test_hard_classes_sent_as_scores_are_named():
    assert "hard_scores" in codes_of(classify(y_true=TRUTH, y_score=ANSWERS))
    assert "hard_scores" in codes_of(classify(y_true=2 * TRUTH - 1, y_score=2 * ANSWERS - 1))
    assert "hard_scores" not in codes_of(classify(y_true=TRUTH, y_score=np.r_[0, CHANCES[1:]]))


def test_a_single_precision_score_meets_the_threshold_that_it_prints_as():
    scores = np.array([0.7, 0.6999999, 0.9, 0.5], dtype=np.float32)
    assert classify(y_true=[1, 0, 1, 0], y_score=scores, threshold=0.7).metrics["accuracy"].value == 1
    assert classify(y_true=[1, 1, 1, 0], y_score=scores, threshold=0.5 + 1e-9).metrics["accuracy"].value == 1
