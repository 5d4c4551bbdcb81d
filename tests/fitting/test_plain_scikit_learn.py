"""On the same splits, every learner predicts what the pipeline that a user would write does."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn import discriminant_analysis, dummy, ensemble, linear_model, naive_bayes, neighbors, svm, tree
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, PolynomialFeatures, SplineTransformer, StandardScaler

from tenfold.learners import LEARNERS, STEPS, load
from tenfold.resampling import KFold, Split
from tests.fitting.support import engine_for, messy, sample

pytestmark = [
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
    pytest.mark.filterwarnings("ignore::FutureWarning:sklearn"),
    pytest.mark.filterwarnings("ignore:Skipping features without any observed values"),
]

SEED, FEW = {"random_state": 3}, {"random_state": 3, "n_estimators": 4}
PLAIN = [
    ("baseline", {}, dummy.DummyRegressor, dummy.DummyClassifier),
    ("linear", {}, linear_model.LinearRegression, None),
    ("linear", {"positive": True, "fit_intercept": False}, linear_model.LinearRegression, None),
    ("ridge", {"alpha": 2.0}, linear_model.Ridge, None),
    ("lasso", {"alpha": 0.1}, linear_model.Lasso, None),
    ("elastic_net", {"alpha": 0.1}, linear_model.ElasticNet, None),
    ("logistic", {"class_weight": "balanced", "solver": "newton-cholesky"}, None, linear_model.LogisticRegression),
    ("lda", {}, None, discriminant_analysis.LinearDiscriminantAnalysis),
    ("qda", {"reg_param": 0.1}, None, discriminant_analysis.QuadraticDiscriminantAnalysis),
    ("naive_bayes", {}, None, naive_bayes.GaussianNB),
    ("knn", {}, neighbors.KNeighborsRegressor, neighbors.KNeighborsClassifier),
    ("knn", {"metric": "cosine"}, neighbors.KNeighborsRegressor, neighbors.KNeighborsClassifier),
    ("svm", {"C": 3.0}, svm.SVR, svm.SVC),
    ("tree", SEED, tree.DecisionTreeRegressor, tree.DecisionTreeClassifier),
    ("tree", SEED | {"ccp_alpha": 0.031}, tree.DecisionTreeRegressor, tree.DecisionTreeClassifier),
    ("bagging", FEW, ensemble.BaggingRegressor, ensemble.BaggingClassifier),
    ("random_forest", FEW, ensemble.RandomForestRegressor, ensemble.RandomForestClassifier),
    ("extra_trees", FEW, ensemble.ExtraTreesRegressor, ensemble.ExtraTreesClassifier),
    ("adaboost", FEW, ensemble.AdaBoostRegressor, ensemble.AdaBoostClassifier),
    ("gradient_boosting", FEW, ensemble.GradientBoostingRegressor, ensemble.GradientBoostingClassifier),
    (
        "hist_gradient_boosting",
        SEED | {"max_iter": 3, "min_samples_leaf": 5},
        ensemble.HistGradientBoostingRegressor,
        ensemble.HistGradientBoostingClassifier,
    ),
    ("mlp", SEED | {"max_iter": 5, "early_stopping": True}, MLPRegressor, MLPClassifier),
]


def assert_same(learner, estimator, classes, steps=()):
    data = messy(classes=classes)
    splits = KFold(k=2).split(data, 0)
    learner = learner | {"preprocess": ["impute", "one_hot", *learner.get("preprocess", [])]}
    predicted = engine_for([learner], data).predict(splits, scores=True).test
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    coding = make_column_transformer((SimpleImputer(), [1, 2, 3]), (one_hot, [0]))
    assert predicted.failures == {}
    for split, start, stop in zip(splits, predicted.bounds, predicted.bounds[1:], strict=False):
        model = clone(make_pipeline(coding, *steps, estimator)).fit(data.X[split.train], data.y[split.train])
        X = data.X[split.test]
        np.testing.assert_allclose(predicted.values[0, start:stop], model.predict(X), atol=1e-9)
        if classes:
            scores = model.predict_proba(X) if hasattr(model, "predict_proba") else model.decision_function(X)
            ours = predicted.scores[0, start:stop]
            np.testing.assert_allclose(ours if scores.ndim == 2 else ours[:, 1], scores, atol=1e-9)


@pytest.mark.parametrize(("kind", "params", "regressor", "classifier"), PLAIN, ids=[row[0] for row in PLAIN])
def test_learner(kind, params, regressor, classifier):
    for classes, plain in ((None, regressor), (2, classifier), (3, classifier)):
        if plain is not None:
            assert_same({"type": kind, "params": params}, plain(**params), classes)


def test_every_learner_that_scikit_learn_has_is_compared():
    others = {"shrunk_mean", "sine", "best_subset", "xgboost", "lightgbm"}
    assert {row[0] for row in PLAIN} | others == set(LEARNERS)


@pytest.mark.parametrize(
    ("package", "prefix", "quiet"), [("xgboost", "XGB", {}), ("lightgbm", "LGBM", {"verbose": -1})]
)
@pytest.mark.parametrize(("classes", "suffix"), [(None, "Regressor"), (3, "Classifier")])
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_boosting_extra(package, prefix, quiet, classes, suffix):
    plain = getattr(pytest.importorskip(package), prefix + suffix)
    params = FEW | ({"min_child_samples": 3} if package == "lightgbm" else {})
    assert_same({"type": package, "params": params}, plain(**params, **quiet, n_jobs=1), classes)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ({"C": None}, {"C": np.inf}),
        ({"penalty": None}, {"C": np.inf}),
        ({"penalty": "l2", "C": 0.1}, {"C": 0.1}),
        ({"penalty": "l1"}, {"l1_ratio": 1}),
        ({"penalty": "elasticnet", "l1_ratio": 0.3}, {"l1_ratio": 0.3}),
    ],
)
def test_penalties_of_logistic(ours, theirs):
    params = SEED | {"max_iter": 5, "solver": "saga"}
    assert_same({"type": "logistic", "params": params | ours}, linear_model.LogisticRegression(**params, **theirs), 2)


def test_class_weights_follow_their_labels_when_a_class_is_absent():
    data = replace(sample(classes=3), classes=("a", "b", "c"))
    train, test = np.flatnonzero(data.y > 0), np.arange(len(data))
    weights = {"class_weight": {"a": 9, "c": 4}}
    learners = [
        {"type": "logistic", "params": weights},
        {"type": "random_forest", "params": FEW | weights},
        {"type": "bagging", "params": FEW | {"estimator": {"type": "logistic", "params": weights}}},
    ]
    predicted = engine_for(learners, data).predict([Split(train, test)], scores=True).test
    weights = {"class_weight": {0: 1, 1: 4}}
    plain = linear_model.LogisticRegression(**weights, solver="newton-cholesky", tol=1e-8)
    models = plain, ensemble.RandomForestClassifier(**FEW, **weights), ensemble.BaggingClassifier(plain, **FEW)
    for scores, model in zip(predicted.scores, models, strict=True):
        np.testing.assert_allclose(
            scores[:, 1:], model.fit(data.X[train], data.y[train] - 1).predict_proba(data.X), 1e-5
        )


def test_an_ensemble_counts_the_unconverged_fits_of_its_members():
    params = FEW | {"estimator": {"type": "logistic", "params": {"max_iter": 1}}}
    engine = engine_for([{"type": "bagging", "params": params}, "lda"], data := sample(classes=2))
    assert engine.predict(KFold(k=2).split(data, 0)).diagnostics.unconverged == {0: 2}


def test_calibrated_svm():
    plain = CalibratedClassifierCV(svm.SVC(), ensemble=False)
    assert_same({"type": "svm", "params": {"probability": True}}, plain, 2)


def test_bagging_of_another_learner():
    params = FEW | {"estimator": {"type": "knn", "params": {"n_neighbors": 3}}}
    plain = ensemble.BaggingRegressor(neighbors.KNeighborsRegressor(3), **FEW)
    assert_same({"type": "bagging", "params": params}, plain, None)


def test_steps():
    steps = {
        "standardize": ({}, StandardScaler()),
        "spline": ({"n_knots": 3}, SplineTransformer(n_knots=3)),
        "pca": ({"n_components": 4}, PCA(4)),
        "polynomial": ({"include_bias": False}, PolynomialFeatures(include_bias=False)),
        "select_k_best": ({"k": 5}, SelectKBest(f_regression, k=5)),
    }
    assert {*steps, "impute", "one_hot", "target_encode"} == set(STEPS)
    preprocess = [{"type": name, "params": params} for name, (params, _) in steps.items()]
    plain = [transformer for _, transformer in steps.values()]
    assert_same({"type": "ridge", "preprocess": preprocess}, linear_model.Ridge(), None, plain)


@pytest.mark.parametrize("params", [{}, {"with_mean": False}, {"with_std": False}])
@pytest.mark.parametrize("order", ["C", "F"])
def test_standardize_to_the_last_bit(params, order):
    X = np.random.default_rng(0).normal(size=(300, 5)) * [1, 1e-20, 1e9, 0, 1e-9] + [0, 0, 5, 0.1, 1e7]
    X = np.asarray(X, order=order)
    ours, theirs = STEPS["standardize"](**params).build("regression", 0), StandardScaler(**params)
    np.testing.assert_array_equal(ours.fit_transform(X, None), theirs.fit_transform(X))
    np.testing.assert_array_equal(ours.transform(X[:9] + 1), theirs.transform(X[:9] + 1))


@pytest.mark.parametrize("kind", [*LEARNERS.values(), *STEPS.values()], ids=lambda kind: kind.type)
def test_names_and_defaults_are_scikit_learns(kind):
    paths = [kind.transformer] if kind.type in STEPS else kind.estimators.values()
    theirs = [load(path)().get_params() for path in paths if path.startswith("sklearn")]
    for name, field in kind.model_fields.items():
        if (
            theirs
            and name not in (*getattr(kind, "own", ()), "score_func", "columns")
            and (kind.type, name) != ("logistic", "solver")
        ):
            defaults = [params[name] for params in theirs if name in params]
            assert defaults, name
            assert field.default_factory is not None or all(field.default == value for value in defaults), name
