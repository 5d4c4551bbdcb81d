"""How requests are read, and what is refused."""

import json
from itertools import product

import numpy as np
import pytest

from benchmarks.metrics_coverage import Setting, coverage
from tenfold.errors import InputError
from tenfold.evaluation import ENDPOINTS
from tests.metrics.made_up import ask, assert_same, figures, names, predictions, score

BINARY = {"y_true": [0, 1, 1, 0], "y_score": [0.1, 0.8, 0.4, 0.6]}
TWO_MODELS = {"y_true": [1, 2], "models": {"a": {"y_pred": [1, 2]}, "b": {"y_pred": [2, 3]}}}


@pytest.mark.parametrize(
    ("endpoint", "body", "pointer", "message"),
    [
        ("classification", {"y_true": [0, 1]}, "/y_pred", "y_score"),
        ("classification", BINARY | {"y_true": list("abba")}, "/positive", "'a', 'b'"),
        ("classification", {"y_true": list("ab"), "y_pred": list("ab"), "metrics": ["f1"]}, "/metrics/0", "'a', 'b'"),
        ("classification", BINARY | {"y_true": [0, 1, 2, 0]}, "/y_score", "1 of the 3 classes"),
        ("classification", {"y_true": ["a", "b"], "y_score": [[0.5, 0.5]] * 2}, "/labels", "labels"),
        ("classification", BINARY | {"y_score": {"0": [1, 2, 3, 4], "one": [1, 2, 3, 4]}}, "/y_score", "2 of the 3"),
        ("classification", BINARY | {"y_score": [1, 2, 3, 4], "metrics": ["brier"]}, "/metrics", "probabilities"),
        ("classification", BINARY | {"y_score": [1, 2, 3, 4], "metrics": ["f1"]}, "/metrics", "threshold"),
        ("classification", BINARY | {"y_pred": [0, 1, 1, 0], "threshold": 0.3}, "/threshold", "without `y_pred`"),
        ("classification", BINARY | {"costs": [[0, 1]]}, "/costs", "2 by 2"),
        ("classification", BINARY | {"weights": [1, -1, 1, 1]}, "/weights", "row 2"),
        ("classification", BINARY | {"weights": [1e308] * 4}, "/weights", "too large"),
        ("classification", BINARY | {"weights": [0, 0, 0, 0]}, "/weights", "every row"),
        ("classification", BINARY | {"weights": [1, 1, 0.5, 1], "weight_type": "frequency"}, "/weights", "row 3"),
        ("classification", {"y_true": [0, 1], "y_pred": [0, 1], "thresholds": [{}]}, "/thresholds", "y_score"),
        ("classification", {"confusion_matrix": [[1, 2], [3, 4]]}, "/labels", "labels"),
        ("classification", {"confusion_matrix": [[0.5, 0], [0, 0.5]], "labels": [0, 1]}, "/confusion_matrix", "whole"),
        (
            "regression",
            dict.fromkeys(("y_true", "y_pred"), np.ones(10**5)) | {"bootstrap_rounds": 5000},
            "/bootstrap_rounds",
            "4,000",
        ),
        ("comparison", TWO_MODELS, "/task", "regression"),
        ("comparison", {"y_true": [0, 1], "models": {name: {"y_pred": [0.2, 0.9]} for name in "ab"}}, "/task", "task"),
        ("comparison", TWO_MODELS | {"task": "regression", "positive": 1}, "/positive", "classification"),
        ("bias-variance", {"y_true": [1, 2], "predictions": [[1, 2]]}, "/predictions", "two or more"),
        (
            "bias-variance",
            {"y_true": [0, 1], "predictions": [[0, 1], [0, 2]], "loss": "log"},
            "/predictions/1",
            "0 to 1",
        ),
    ],
)
def test_refusals(endpoint, body, pointer, message):
    with pytest.raises(InputError, match=message) as refusal:
        ask(endpoint, **body)
    assert refusal.value.pointer == pointer


@pytest.mark.parametrize("classes", [2, 3])
def test_the_spelling_of_labels_and_the_form_of_scores_change_nothing(classes):
    columns, words = predictions(classes), np.array(["z", "y", "x"])[:classes]
    expected = figures(score(classes, columns).metrics)
    spelt = {name: words[columns[name]].tolist() for name in ("y_true", "y_pred")} | {
        "positive": "y" if classes == 2 else None
    }
    forms = [
        {"y_score": columns["y_score"], "labels": words.tolist()},
        {"y_score": dict(zip(words.tolist(), columns["y_score"].T, strict=True))},
        *[{"y_score": columns["y_score"][:, 1]}] * (classes == 2),
    ]
    for form in forms:
        assert_same(figures(ask("classification", **spelt, **form).metrics), expected)


def test_a_confusion_matrix_answers_as_its_rows_do():
    columns = predictions(3)
    of_rows = score(3, {name: columns[name] for name in ("y_true", "y_pred")})
    assert score(3, {"confusion_matrix": of_rows.confusion_matrix}) == of_rows


def test_one_of_many_classes_can_be_positive():
    result = score(3, predictions(3), positive=2)
    assert result.metrics["precision"] == result.per_class[2].metrics["precision"]


def test_a_lone_class_gets_its_opposite():
    result = ask("classification", y_true=[0, 0], y_score=[0.2, 0.7])
    assert (result.labels, result.confusion_matrix, result.metrics["roc_auc"].value) == ([0, 1], [[1, 1], [0, 0]], None)


def test_thresholds_costs_and_the_baseline():
    result = ask("classification", y_true=[0, 0, 0, 1], y_score=[-1, 2, 3, 2], threshold=2, costs=[[0, 1], [9, 0.5]])
    assert result.confusion_matrix == [[1, 2], [0, 1]] and result.metrics["expected_cost"].value == 2.5 / 4
    assert result.baseline.label == 0
    assert (result.baseline.metrics["accuracy"], result.baseline.metrics["expected_cost"]) == (0.75, 3.5 / 4)


def test_residual_quantiles():
    columns = predictions(0, 500)
    for share, estimate in score(0, columns).residual_quantiles.items():
        expected = np.quantile(columns["y_true"] - columns["y_pred"], float(share), method="averaged_inverted_cdf")
        assert estimate.lower <= estimate.value == pytest.approx(expected) and estimate.value <= estimate.upper


@pytest.mark.parametrize("loss", ["brier", "log"])
def test_decompositions_take_one_column_or_all(loss):
    truth, positive = np.array([0, 1, 1, 0, 1]), np.random.default_rng(0).uniform(0.1, 0.9, (4, 5))
    both = np.stack([1 - positive, positive], axis=-1).tolist()
    one, two = (
        ask("bias-variance", y_true=truth, predictions=each, loss=loss, labels=[0, 1]) for each in (positive, both)
    )
    losses = (positive - truth) ** 2 if loss == "brier" else -np.log(np.abs(1 - truth - positive))
    assert one == two and one.error.value == pytest.approx(losses.mean())
    assert one.error.value == pytest.approx(one.bias2_plus_noise.value + one.variance.value)


def tiny_request(rng):
    """A few rows of degenerate data, under any design."""
    rows, classes = int(rng.choice([1, 2, 3, 5, 12])), int(rng.choice([0, 2, 2, 3]))
    pool = rng.choice([0, 1, -2.5, 0.1, 1e-300, 1e300, -1.7e308], 3)

    def model():
        if not classes:
            return {"y_pred": rng.choice(pool, rows)}
        sure, unsure = np.eye(classes)[rng.integers(classes, size=rows)], rng.dirichlet(np.ones(classes), rows)
        return {"y_score": [sure, unsure, np.full_like(sure, 1 / classes)][rng.integers(3)]}

    body = {
        "y_true": rng.integers(classes, size=rows) if classes else rng.choice(pool, rows),
        "metrics": names(classes),
    }
    extras = {
        "weights": rng.choice([1, 1, 3, 1e9], rows),
        "weight_type": "frequency",
        "groups": rng.integers(3, size=rows),
        "bootstrap_rounds": 10,
        "confidence": float(rng.choice([0.5, 0.9999])),
    }
    body |= {name: value for name, value in extras.items() if rng.random() < 0.35}
    body |= {"labels": list(range(classes))} if classes else {}
    task = "classification" if classes else "regression"
    if rng.random() < 0.3:
        return "comparison", body | {"task": task, "models": {"a": model(), "b": model()}}
    rules = [{"by": "cost"}, {"at_least": {"precision": 0.6}}] if classes == 2 and rng.random() < 0.3 else None
    return task, body | model() | ({"thresholds": rules} if rules else {})


def assert_orderly(part):
    if isinstance(part, dict) and "value" in part:
        assert part["value"] is not None or part["reason"]
        ends = [part[name] for name in ("lower", "value", "upper") if part[name] is not None]
        assert ends == sorted(ends) and 0 <= (part.get("p_value") or 0) <= 1, part
    for inner in part.values() if isinstance(part, dict) else part if isinstance(part, list) else ():
        assert_orderly(inner)


def test_degenerate_requests_get_orderly_answers(seeds=range(300)):
    for seed in seeds:
        endpoint, body = tiny_request(np.random.default_rng(seed))
        answer = ask(endpoint, **body).model_dump_json()
        ENDPOINTS[endpoint].result.model_validate_json(answer)
        assert_orderly(json.loads(answer))


@pytest.mark.parametrize(("kind", "design"), list(product(["balanced", "exponential errors"], ["plain", "grouped"])))
def test_intervals_cover(kind, design):
    covered = coverage(Setting(kind, design), 60, 200, 0)
    assert min(covered.values()) >= 0.89 and np.mean(list(covered.values())) >= 0.935
