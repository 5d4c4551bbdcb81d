"""A study's predictions, sent back to the metrics endpoints, get the study's own figures."""

import numpy as np
import polars as pl
import pytest

from tenfold.errors import InputError
from tenfold.studies import run_study
from tests.metrics.made_up import ask_table

HOLDOUT, REPEATED = {"method": "holdout"}, {"method": "kfold", "k": 4, "repeats": 3}
OF_CLASSES = ["accuracy", "f1_macro", "mcc", "roc_auc", "average_precision", "brier", "deviance"]


def study(target, resampling, learners=None, rows=120, kind="error", **settings):
    rng = np.random.default_rng(0)
    a, b, noise = rng.normal(size=(3, rows))
    y = {
        "number": a + noise,
        "two": np.where(a + noise > 0, "stay", "churn"),
        "three": np.digitize(a + noise, [-0.7, 0.7]),
    }[target]
    table = {"a": a, "b": b, "y": y, "site": [f"s{row % 30}" for row in range(rows)], "day": rng.permutation(rows)}
    body = {
        "target": "y",
        "features": ["a", "b"],
        "learners": learners or ["baseline", "linear" if target == "number" else "lda", "knn"],
        "metrics": ["mse", "r2", "spearman", "median_absolute_error"] if target == "number" else OF_CLASSES,
        "resampling": resampling,
        "seed": 3,
    }
    body |= {"positive": "churn"} if target == "two" else {}
    return run_study(kind, body | settings, pl.DataFrame(table).write_csv().encode())


def same(one, other):
    assert one.model_dump(exclude={"reason"}) == pytest.approx(other.model_dump(exclude={"reason"}))


@pytest.mark.parametrize(
    ("target", "resampling", "settings"),
    [
        *((target, each, {}) for target in ("number", "two", "three") for each in (HOLDOUT, REPEATED)),
        ("two", HOLDOUT, {"groups": "site"}),
        ("two", REPEATED, {"groups": "site"}),
        ("two", {"method": "loo"}, {"groups": "site"}),
        ("number", {"method": "kfold", "k": 5}, {}),
        ("number", {"method": "kfold", "k": 2, "repeats": 5}, {"rows": 1500}),
        ("number", HOLDOUT, {"time": "day"}),
        ("number", {"method": "time_series"}, {"time": "day"}),
        ("number", REPEATED, {"learners": [{"type": "knn", "grid": {"n_neighbors": list(range(1, 13))}}]}),
    ],
    ids=str,
)
def test_comparison_gives_the_studys_figures_intervals_and_p_values(target, resampling, settings):
    outcome = study(target, resampling, **settings)
    result = outcome.result
    sent = ask_table("comparison", outcome.predictions, metrics=list(result.candidates[0].metrics))
    assert sent.n == result.estimand.test_rows
    for candidate in result.candidates:
        for name, estimate in candidate.metrics.items():
            same(sent.models[candidate.name].metrics[name], estimate)
    own = {(each.a, each.b, each.metric): each for each in result.differences}
    assert len(sent.differences) == len(own) > 0
    for each in sent.differences:
        same(each, own[each.a, each.b, each.metric])


def test_the_order_of_the_lines_and_the_names_of_the_folds_do_not_matter():
    lines = study("two", REPEATED).predictions
    usual = ask_table("comparison", lines, metrics=["f1", "roc_auc"])
    shuffled = lines.sample(fraction=1, shuffle=True, seed=0)
    afresh = lines.with_columns(pl.col("split") % 4).rename({"row": "case", "split": "fold", "candidate": "learner"})
    settings = {"model": "learner", "row_id": "case", "folds": "fold", "positive": "churn"}
    for other in (ask_table("comparison", shuffled), ask_table("comparison", afresh, **settings)):
        for name, estimate in usual.models["knn"].metrics.items():
            same(other.models["knn"].metrics[name], estimate)


@pytest.mark.parametrize(("target", "endpoint"), [("number", "regression"), ("two", "classification")])
def test_one_candidate_is_scored_and_several_are_refused(target, endpoint):
    outcome = study(target, REPEATED)
    with pytest.raises(InputError, match=r"'candidate' names several models.*comparison"):
        ask_table(endpoint, outcome.predictions)
    sent, own = ask_table(endpoint, outcome.predictions.filter(candidate="knn")), outcome.result.candidates[2]
    assert sent.n == 120
    for name, estimate in own.metrics.items():
        same(sent.metrics[name], estimate)
    if target == "two":
        assert sent.confusion_matrix == own.confusion_matrix
        same(sent.per_class[0].metrics["recall"], sent.metrics["recall"])


def test_a_candidate_without_scores_is_compared_by_its_classes():
    lines = study("two", REPEATED).predictions
    lines = lines.with_columns(y_score=pl.when(pl.col("candidate") != "knn").then("y_score"))
    assert {"accuracy", "f1"} < {each.metric for each in ask_table("comparison", lines).differences}


def test_a_selections_picks_are_one_model():
    twins = [{"type": "knn", "grid": {"n_neighbors": [14, 15, 16]}}]
    outcome = study("number", REPEATED, twins, kind="selection")
    assert outcome.predictions["candidate"].n_unique() > 1
    (compared,) = ask_table("comparison", outcome.predictions).models.values()
    for sent in (compared, ask_table("regression", outcome.predictions)):
        same(sent.metrics["mse"], outcome.result.metrics["mse"])


def test_each_group_has_its_own_figures_and_the_training_sizes_are_true():
    sites = np.repeat(["small", "middle", "large"], [5, 35, 80]).tolist()
    outcome = study("number", {"method": "loo"}, ["linear"], groups=sites)
    estimand, lines = outcome.result.estimand, outcome.predictions
    assert (estimand.train_rows_range, "40 to 115 rows" in estimand.description) == ((40, 115), True)
    errors = lines.group_by("group").agg(pl.len(), ((pl.col("y_true") - pl.col("y_pred")) ** 2).mean()).sort("group")
    found = [(each.group, each.n, pytest.approx(each.metrics["mse"])) for each in outcome.result.candidates[0].groups]
    assert errors.rows() == found
