"""Every shortcut gives what the plain fits give, on data made to be awkward."""

from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest

from tenfold.fitting import threads
from tenfold.learners import LEARNERS
from tenfold.learners.learner import Training
from tenfold.learners.shortcuts import growing
from tenfold.learners.shortcuts.logistic import path
from tenfold.resampling import Bootstrap, KFold, LeaveOneOut, Split
from tests.fitting.support import dataset, engine_for, labelled, messy, sample

ROWS = 36


def _outlier(X):
    X[0, 0] = 1e7
    return X


SHAPES = {
    "smooth": lambda X: X,
    "ties": np.round,
    "repeated_rows": lambda X: X[np.arange(ROWS) % 7],
    "collinear": lambda X: np.column_stack([X, X[:, 0] - X[:, 1], X[:, 2]]),
    "constant_column": lambda X: np.column_stack([X, np.full(ROWS, 0.1)]),
    "column_of_one_row": lambda X: np.column_stack([X, np.arange(ROWS) == 3]),
    "unlike_scales": lambda X: X * [1, 1e3, 1e-2, 1],
    "too_unlike_scales": lambda X: X * [1, 1e8, 1e-7, 1],
    "far_from_zero": lambda X: np.round(X, 1) + 1e4,
    "outlier": _outlier,
    "wide": lambda X: np.sin(X @ np.random.default_rng(0).normal(size=(4, 50)) * 3),
    "wide_counts": lambda X: np.round(np.abs(X @ np.random.default_rng(0).normal(size=(4, 20))) / 3),
    "wide_ties": lambda X: np.sign(X @ np.random.default_rng(0).normal(size=(4, 20))) * 0.1,
}
SIZES = {"n_estimators": [3, 1, 2]}
FAMILIES = [
    {"type": "linear", "grid": {"fit_intercept": [True, False]}},
    {"type": "linear", "preprocess": ["polynomial"]},
    {"type": "ridge", "grid": {"alpha": [0, 1e-3, 1, 1e5], "fit_intercept": [True, False]}},
    {"type": "best_subset", "grid": {"k": [0, 1, 2, 3]}},
    {"type": "knn", "grid": {"n_neighbors": [1, 2, 6, 15, 24], "weights": ["uniform", "distance"]}},
    {"type": "knn", "params": {"p": 1, "algorithm": "ball_tree"}, "grid": {"n_neighbors": [1, 4]}},
    {"type": "tree", "grid": {"max_leaf_nodes": [2, 5, 99, None], "ccp_alpha": [0, 0.02, 1 / 24]}},
    {"type": "svm", "grid": {"gamma": ["scale", "auto", 0.3]}},
    {"type": "tree", "params": {"max_features": 1, "min_samples_leaf": 2}, "grid": {"max_leaf_nodes": [3, 6]}},
]
GROWTH = [
    {"max_depth": 2, "max_features": "log2"},
    {"max_features": None, "min_samples_leaf": 0.1, "random_state": 0},
    {"max_features": 0.5, "min_samples_split": 0.3},
    {"max_features": 9, "min_samples_split": 1.0},
    {"min_weight_fraction_leaf": 0.15, "min_samples_split": 5},
    {"min_impurity_decrease": 0.03, "max_leaf_nodes": 5},
    {"ccp_alpha": 0.031},
]
ENSEMBLES = [
    *({"type": kind, "grid": SIZES} for kind in ("random_forest", "extra_trees", "bagging", "adaboost")),
    {"type": "gradient_boosting", "params": {"subsample": 0.7}, "grid": SIZES},
    {"type": "hist_gradient_boosting", "params": {"min_samples_leaf": 3}, "grid": {"max_iter": [4, 1, 3]}},
    {"type": "xgboost", "params": {"subsample": 0.7}, "grid": SIZES},
    {"type": "lightgbm", "params": {"min_child_samples": 3}, "grid": SIZES},
]
TIGHT = {"tol": 1e-12, "max_iter": 100_000}
PATHS = [
    {"type": "lasso", "params": TIGHT, "grid": {"alpha": [0.1, 9, 0.02, 0.1], "positive": [True, False]}},
    {"type": "elastic_net", "params": TIGHT, "grid": {"alpha": [0.02, 0.3], "fit_intercept": [True, False]}},
    {"type": "logistic", "grid": {"C": [1, 0.01, 30], "fit_intercept": [True, False]}},
    {"type": "logistic", "params": {"class_weight": "balanced"}, "grid": {"C": [1, 0.1]}},
    {"type": "logistic", "params": TIGHT | {"solver": "newton-cg"}, "grid": {"C": [1, 0.1]}},
    {"type": "svm", "params": {"tol": 1e-9}, "grid": {"C": [0.3, 3], "gamma": ["scale", 0.1]}},
    {"type": "svm", "params": {"tol": 1e-9, "gamma": 2.0}, "grid": {"C": [1000, 0.3, 100]}},
    {"type": "svm", "params": {"tol": 1e-9}, "grid": {"epsilon": [0.1, 0.5]}},
    {"type": "tree", "features": ["x0"], "grid": {"max_depth": [2, 1, None, 4], "ccp_alpha": [0, 0.021]}},
]
"""These agree to a solver's tolerance, or where no two columns tie."""


def awkward(shape, classes):
    if shape == "messy":
        return messy(ROWS, classes)
    rng = np.random.default_rng([*shape.encode(), classes or 0])
    X = rng.normal(size=(ROWS, 4))
    return labelled(SHAPES[shape](X.copy()), X[:, 0] + rng.normal(size=ROWS), classes)


def assert_exact(learners, data, splits, within=1e-9, **asked):
    usable = [
        learner
        for learner in learners
        if data.task in LEARNERS[learner["type"]].estimators
        and (learner["type"] not in ("xgboost", "lightgbm") or find_spec(learner["type"]))
        and ("epsilon" not in learner.get("grid", ()) or data.classes is None)
        and (learner["type"] != "best_subset" or data.classes is None)
    ]
    engine = engine_for(usable, data)
    quick, plain = (e.predict(splits, scores=True, **asked) for e in (engine, replace(engine, shortcuts=False)))
    assert quick.test.failures == plain.test.failures
    for ours, theirs in [(quick.test, plain.test), *([(quick.train, plain.train)] if asked else [])]:
        for index, candidate in enumerate(engine.candidates):
            for field in ("values", "scores") if data.classes else ("values",):
                expected = getattr(theirs, field)[index]
                tolerance = within * max(1, np.abs(expected).max())
                np.testing.assert_allclose(getattr(ours, field)[index], expected, 0, tolerance, err_msg=candidate.name)


@pytest.mark.parametrize("classes", [None, 2])
@pytest.mark.parametrize("shape", [*SHAPES, "messy"])
def test_folds_and_bootstrap_samples(shape, classes):
    data = awkward(shape, classes)
    assert_exact(FAMILIES, data, KFold(k=3).split(data, 0), train=[0])
    assert_exact(FAMILIES, data, Bootstrap(rounds=2).split(data, 0))


@pytest.mark.parametrize("classes", [None, 2, 3])
@pytest.mark.parametrize("shape", ["smooth", "constant_column", "column_of_one_row", "wide"])
def test_paths(shape, classes):
    data = awkward(shape, classes)
    assert_exact(PATHS, data, KFold(k=3).split(data, 0), 2e-5, train=[0])


@pytest.mark.parametrize("shape", SHAPES)
def test_shared_sums_also_predict_the_last_folds_training_rows(shape):
    data = awkward(shape, None)
    assert_exact(FAMILIES[:3], data, KFold(k=3).split(data, 0), train=[2], train_limit=10)
    assert_exact(PATHS[1:2], data, KFold(k=3).split(data, 0), 2e-5, train=[2])


@pytest.mark.parametrize(("learner", "classes"), [(PATHS[0], None), (PATHS[2], 3), (PATHS[4], 2), (PATHS[5], 2)])
def test_a_path_makes_no_plain_fit(learner, classes, monkeypatch):
    monkeypatch.setattr(LEARNERS[learner["type"]], "fit", None)
    data = sample(classes=classes)
    assert engine_for([learner], data).predict(KFold(k=3).split(data, 0), train=[0]).test.failures == {}


@pytest.mark.parametrize(("seed", "trees"), [(None, 1), (0, 3)])
def test_depths_share_a_tree_unless_the_seed_is_fixed(seed, trees):
    learner = {"type": "tree", "params": {"random_state": seed}, "grid": {"max_depth": [1, 2, None]}}
    assert len(engine_for([learner], sample()).families()) == trees


@pytest.mark.parametrize(
    ("learner", "classes"),
    [
        ({"type": "lasso", "params": {"max_iter": 2}, "grid": {"alpha": [1e-4, 9]}}, None),
        ({"type": "logistic", "params": {"max_iter": 8, "tol": 1e-6}, "grid": {"C": [100, 1e-9]}}, 2),
    ],
)
def test_only_the_members_that_do_not_converge_are_counted(learner, classes):
    data = awkward("collinear", classes)
    engine, splits = engine_for([learner], data), KFold(k=3).split(data, 0)
    assert engine.predict(splits).diagnostics.unconverged == {0: 3}


def test_the_tree_builders_of_an_unknown_release_are_not_called(monkeypatch, caplog, request):
    monkeypatch.setattr(growing, "scikit_learn_version", lambda: (2, 0))
    monkeypatch.setattr(growing.Grower, "grow", lambda *_: pytest.fail("A builder was called."))
    growing.builders_known.cache_clear()
    request.addfinalizer(growing.builders_known.cache_clear)
    data = sample()
    assert_exact([FAMILIES[6], ENSEMBLES[0]], data, KFold(k=2).split(data, 0))
    assert ["scikit-learn 2.0" in record.getMessage() for record in caplog.records] == [True]


@pytest.mark.parametrize("classes", [None, 2])
def test_threads_change_no_prediction(classes):
    data = sample(1500, 20, classes)
    learners = [{"type": kind, "params": {"n_estimators": 3}} for kind in ("random_forest", "xgboost", "lightgbm")]
    learners += [{"type": "hist_gradient_boosting", "params": {"max_iter": 3}}, {"type": "knn"}]
    usable = [each for each in learners if each["type"] not in ("xgboost", "lightgbm") or find_spec(each["type"])]
    engine, splits = engine_for(usable, data), KFold(k=5).split(data, 0)[:1]
    with threads(3):
        several = engine.predict(splits, scores=True).test
    one = engine.predict(splits, scores=True).test
    assert several.failures == {}
    np.testing.assert_array_equal(several.values, one.values)
    np.testing.assert_array_equal(several.scores, one.scores)


@pytest.mark.parametrize("shape", SHAPES)
def test_leave_one_out(shape):
    data = awkward(shape, None)
    assert_exact(FAMILIES[:3], data, LeaveOneOut().split(data, 0)[:8])


@pytest.mark.parametrize("method", [KFold(k=3, repeats=2), LeaveOneOut()])
@pytest.mark.parametrize("first", [0, 1e17])
def test_the_baseline_across_folds(method, first):
    data = sample(12)
    data.y[0] = first
    splits = method.split(data, 0)
    expected = np.concatenate([np.full(len(split.test), data.y[split.train].mean()) for split in splits])
    np.testing.assert_allclose(engine_for(["baseline"], data).predict(splits).test.values[0], expected, 1e-12)


@pytest.mark.parametrize("classes", [None, 3])
def test_neighbours_found_a_block_of_rows_at_a_time(classes, monkeypatch):
    monkeypatch.setattr("tenfold.learners.kinds.neighbors._MOST_NEIGHBORS_HELD", 100)
    data = awkward("wide_ties", classes)
    assert_exact(FAMILIES[4:6], data, KFold(k=3).split(data, 0))


@pytest.mark.parametrize("classes", [None, 2, 3])
def test_ensembles(classes):
    data = awkward("ties", classes)
    assert_exact(ENSEMBLES, data, KFold(k=2).split(data, 0), train=True)


@pytest.mark.parametrize(
    ("classes", "others"),
    [(None, [{"criterion": "absolute_error"}]), (3, [{"criterion": "entropy"}, {"class_weight": "balanced"}])],
)
def test_every_limit_on_the_growth_of_trees(classes, others):
    two = {"n_estimators": 2}
    kinds = [("tree", {}), ("tree", {"splitter": "random"}), ("random_forest", two), ("extra_trees", two)]
    kinds += [("extra_trees", two | {"bootstrap": True}), ("random_forest", two | {"max_samples": 0.5})]
    learners = [{"type": kind, "params": own | params} for kind, own in kinds for params in GROWTH + others]
    data = awkward("ties", classes)
    assert_exact(learners, data, Bootstrap(rounds=2).split(data, 0))


def test_a_level_that_a_fold_never_sees():
    data = messy(ROWS)
    data = replace(data, X=np.nan_to_num(data.X[:, :3]), features=data.features[:3])
    for method in (KFold(k=4), LeaveOneOut()):
        assert_exact(FAMILIES[:3], data, method.split(data, 0))


def test_a_neighbour_search_large_enough_to_choose_a_tree():
    data = sample(10_000, 2)
    data = dataset(np.round(data.X, 2) @ np.eye(2, 12), data.y)
    assert_exact([{"type": "knn", "grid": {"n_neighbors": [1, 4]}}], data, KFold(k=2).split(data, 0)[:1])


def test_many_classes():
    data = awkward("ties", 4)
    assert_exact(FAMILIES, data, KFold(k=3).split(data, 0))


def test_one_hot_columns_do_not_stop_least_squares(monkeypatch):
    monkeypatch.setattr(LEARNERS["linear"], "fit", None)
    engine = engine_for([{"type": "linear", "features": ["colour", "a", "b"]}], messy())
    assert engine.predict([Split(np.arange(40), np.arange(40, 60))]).test.failures == {}


@pytest.mark.parametrize("classes", [None, 3])
@pytest.mark.parametrize("learner", ENSEMBLES[2:6], ids=lambda learner: learner["type"])
def test_an_ensemble_is_fitted_once_for_all_its_sizes(learner, classes, monkeypatch):
    kind, fitted, data = LEARNERS[learner["type"]], [], sample(classes=classes)
    monkeypatch.setattr(kind, "fit", lambda self, training, fit=kind.fit: fitted.append(self) or fit(self, training))
    engine_for([learner], data).predict(KFold(k=2).split(data, 0)[:1], scores=True)
    assert len(fitted) == 1


def test_every_declared_shortcut_is_tested():
    tested = {(learner["type"], key) for learner in FAMILIES + ENSEMBLES + PATHS for key in learner.get("grid", ())}
    assert {(kind, key) for kind, learner in LEARNERS.items() for key in learner.varies} <= tested


@pytest.mark.parametrize(
    "learner", [FAMILIES[0], {"type": "ridge", "grid": {"alpha": [0.1, 9]}}, *FAMILIES[3:], *ENSEMBLES[:2]]
)
def test_shortcuts_do_not_step_aside_on_ordinary_data(learner, monkeypatch):
    monkeypatch.setattr(LEARNERS[learner["type"]], "build" if learner["type"] != "svm" else "predict", None)
    data = sample()
    assert engine_for([learner], data).predict(KFold(k=3).split(data, 0)).test.failures == {}


def test_the_logistic_path_reaches_the_optimum_under_small_class_weights():
    data = sample(60, 3, 2)
    training = Training(data.X, data.y, 2, 0)
    weights = 1.0 + 2 * data.y
    (usual,), (small,) = (path(training, [1 / scale], scale * weights, True) for scale in (1, 1e-9))
    np.testing.assert_allclose(small.predict_proba(data.X), usual.predict_proba(data.X), atol=1e-6)
