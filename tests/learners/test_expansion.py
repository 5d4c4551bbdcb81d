import pickle
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import tenfold
from tenfold.errors import InputError
from tenfold.learners import LEARNERS, catalog, named_features, step_catalog, task_hint
from tenfold.learners.kinds import boosting_extra
from tenfold.schemas import validate
from tenfold.tables.dataset import Feature
from tests.fitting.support import LearnerList, candidates_for, dataset, messy, sample


def specs(*learners):
    return validate(LearnerList, {"learners": list(learners)}).learners


def test_a_grid_expands_in_order_over_parameters_steps_and_features():
    grid = {"features": ["a", ["b", "colour"]], "polynomial.degree": [1, 2], "alpha": [3]}
    learner = {"type": "ridge", "params": {"fit_intercept": False}, "preprocess": ["polynomial"], "grid": grid}
    candidates = candidates_for([learner], messy())
    assert [candidate.width for candidate in candidates] == [2, 3, 7, 28]
    last = candidates[-1]
    assert last.name == "ridge(features=[b, colour], polynomial.degree=2, alpha=3)"
    assert last.params == {"fit_intercept": False, "features": ["b", "colour"], "polynomial.degree": 2, "alpha": 3}
    assert last.pipeline == ("impute", "one_hot", "polynomial(degree=2)", "ridge(fit_intercept=false, alpha=3)")
    assert pickle.loads(pickle.dumps(last)) == last


def test_tune_is_one_candidate_and_nothing_is_added_unasked():
    (tuned,) = candidates_for([{"type": "knn", "tune": {"n_neighbors": [1, 3]}}], sample())
    assert [alternative.varied for alternative in tuned.alternatives] == [{"n_neighbors": 1}, {"n_neighbors": 3}]
    assert tuned.pipeline == ("knn", "tuned over n_neighbors")


def test_names_are_distinct():
    learners = ["tree", "tree", {"type": "tree", "params": {"max_depth": 2}}, {"type": "linear", "name": "tree #2"}]
    names = [candidate.name for candidate in candidates_for(learners, sample())]
    assert names == ["tree", "tree #3", "tree(max_depth=2)", "tree #2"]


def test_settings_that_change_no_prediction_are_left_out():
    (forest,) = candidates_for([{"type": "random_forest", "params": {"n_jobs": -1, "max_depth": 2}}], sample())
    assert forest.params == {"max_depth": 2}


def test_a_count_and_a_share_of_the_same_value_are_different_learners():
    one, every = candidates_for([{"type": "tree", "grid": {"max_features": [1, 1.0]}}], sample())
    assert one.family != every.family


def test_an_identifier_reaches_only_the_learner_that_names_it():
    data = replace(sample(columns=2), features=(Feature("id", on_request=True), Feature("x")))
    usual, naming = candidates_for(["linear", {"type": "linear", "features": ["id"]}], data)
    assert (usual.columns, naming.columns) == ((1,), (0,))


def test_hints_for_reading_the_table():
    assert task_hint(specs("tree", "ridge")) == "regression"
    assert task_hint(specs("tree")) is task_hint(specs("ridge", "lda")) is None
    named = named_features(specs({"type": "tree", "features": ["a"], "tune": {"features": [["b"], "c"]}}))
    assert named == {
        "a": "/learners/0/features",
        "b": "/learners/0/tune/features/0",
        "c": "/learners/0/tune/features/1",
    }


@pytest.mark.parametrize(
    ("learner", "classes", "pointer", "said"),
    [
        ("ridg", None, "", "Did you mean 'ridge'"),
        ({"params": {}}, None, "", "`type`"),
        ({"type": "knn", "n_neighbors": 3}, None, "", "Put it in `params`"),
        ({"type": "knn", "preprocess": [{"type": "pca", "whiten": True}]}, None, "/preprocess/0", "in `params`"),
        ({"type": "tree", "params": {"class_weight": {"yes": 2}}}, 2, "/params/class_weight", "'yes' is not a class"),
        ({"type": "logistic", "params": {"penalty": "l1"}}, 2, "/params/penalty", "'saga'"),
        ({"type": "knn", "params": {"n_neighbours": 3}}, None, "/params/n_neighbours", "Did you mean 'n_neighbors'"),
        ({"type": "knn", "grid": {"n_neighbours": [3]}}, None, "/grid/n_neighbours", "Did you mean 'n_neighbors'"),
        ({"type": "knn", "tune": {"n_neighbors": [3, 0]}}, None, "/tune/n_neighbors/1", "not 0"),
        ({"type": "knn", "grid": {"n_neighbors": [3, 61]}}, None, "/grid/n_neighbors/1", "only 60 rows"),
        ({"type": "knn", "grid": {"n_neighbors": []}}, None, "/grid/n_neighbors", "at least 1"),
        ({"type": "knn", "grid": {"p": [1]}, "tune": {"p": [2]}}, None, "/tune/p", "both"),
        ({"type": "knn", "grid": {"pca.n_components": [1]}}, None, "/grid/pca.n_components", "`preprocess`"),
        ({"type": "knn", "preprocess": ["standardise"]}, None, "/preprocess/0", "Did you mean 'standardize'"),
        ({"type": "knn", "features": ["x9"]}, None, "/features", "'x9' is not a feature"),
        ({"type": "knn", "grid": {"features": [[0]]}}, None, "/grid/features/0", "a list of names"),
        ({"type": "knn", "features": []}, None, "", "needs a feature"),
        ({"type": "knn", "params": {"n_neighbors": True}}, None, "/params/n_neighbors", "not true"),
        ("logistic", None, "", "classification only"),
        ("linear", 2, "", "regression only"),
        ({"type": "tree", "params": {"criterion": "gini"}}, None, "/params/criterion", "classification only"),
        ({"type": "tree", "params": {"criterion": "poisson"}}, None, "/params/criterion", "undefined for the target"),
        ({"type": "tree", "params": {"max_features": 1.5}}, None, "/params/max_features", "1.5"),
        ({"type": "svm", "params": {"epsilon": 1}}, 2, "/params/epsilon", "regression only"),
        ({"type": "logistic", "params": {"l1_ratio": 1}}, 2, "/params/l1_ratio", "'saga'"),
        ({"type": "lda", "params": {"shrinkage": 0.5}}, 2, "/params/shrinkage", "'eigen'"),
        ({"type": "extra_trees", "params": {"max_samples": 5}}, 2, "/params/max_samples", "bootstrap"),
        ({"type": "adaboost", "params": {"estimator": "knn"}}, 2, "/params/estimator", "reweights"),
        ({"type": "bagging", "params": {"estimator": "lda"}}, None, "/params/estimator", "classification only"),
        ({"type": "mlp", "params": {"hidden_layer_sizes": [9999] * 2}}, 2, "/params/hidden_layer_sizes", "weights"),
        ("sine", 2, "", "one numeric feature"),
        (
            {"type": "linear", "preprocess": [{"type": "pca", "params": {"n_components": 5}}]},
            None,
            "/preprocess/0/params/n_components",
            "only 4 columns",
        ),
        (
            {"type": "linear", "preprocess": [{"type": "polynomial", "params": {"degree": 99}}]},
            None,
            "/preprocess/0",
            "TENFOLD_MAX_WIDTH",
        ),
    ],
)
def test_what_is_known_to_be_wrong_is_refused_where_it_stands(learner, classes, pointer, said):
    with pytest.raises(InputError) as refusal:
        candidates_for([learner], sample(classes=classes))
    assert refusal.value.causes()[0]["pointer"] == "/learners/0" + pointer
    assert said in refusal.value.detail


@pytest.mark.parametrize(
    ("learner", "data", "limits", "said"),
    [
        ("tree", dataset([[0, 1e39], [1, 2]], [0, 1]), {}, "'x1' reaches 1e\\+39"),
        ("linear", messy(), {"max_width": 5}, "'colour' alone gives 5 columns"),
        ({"type": "knn", "tune": {"p": [1, 2], "leaf_size": [1, 2]}}, sample(), {"max_candidates": 3}, "4 candidates"),
        ("svm", dataset(np.zeros((200_000, 1)), np.zeros(200_000)), {}, "200,000 rows"),
        ({"type": "best_subset", "params": {"k": 9}}, sample(columns=200), {}, "too many subsets"),
    ],
)
def test_what_is_too_large_is_refused(learner, data, limits, said):
    with pytest.raises(InputError, match=said):
        candidates_for([learner], data, **limits)


def test_a_missing_extra_says_what_to_install(monkeypatch):
    monkeypatch.setattr(boosting_extra, "installed", lambda package: False)
    with pytest.raises(InputError, match="pip install xgboost"):
        candidates_for(["xgboost"], sample())


def test_the_catalogue_lists_every_learner_with_its_parameters():
    entries = {entry.type: entry for entry in catalog()}
    assert list(entries) == list(LEARNERS)
    assert entries["knn"].parameters["n_neighbors"]["default"] == 5
    assert all(entry.summary and "$ref" not in entry.model_dump_json() for entry in [*catalog(), *step_catalog()])


def test_planning_does_not_import_scikit_learn():
    code = "import sys, tenfold.fitting; sys.exit('sklearn' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, cwd=Path(tenfold.__file__).parents[1])
