"""Missing cells, categories and unlike scales give the right model with no settings."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder

from tenfold.errors import InputError
from tenfold.fitting.encoding import target_encoded
from tenfold.learners.coding import Coding, too_wide
from tenfold.resampling import KFold, Split
from tenfold.tables.dataset import Dataset, Feature
from tests.fitting.support import candidates_for, dataset, engine_for, messy, sample

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning:sklearn")


def shops(rows, levels, **fields):
    """A shop's own effect, a number and noise, with variances of 4, 1 and 0.25."""
    rng = np.random.default_rng(0)
    shop, x = rng.integers(levels, size=rows), rng.normal(size=rows)
    y = 2 * rng.normal(size=levels)[shop] + x + rng.normal(size=rows) / 2
    features = Feature("shop", tuple(f"{level:05}" for level in range(levels))), Feature("x")
    return Dataset(np.column_stack([shop, x]), y, features, **fields)


def held_out(learner, data):
    """The candidate, the split and what was predicted for its test rows."""
    engine, split = engine_for([learner], data), KFold(k=5).split(data, 0)[0]
    result = engine.predict([split], scores=True)
    assert result.diagnostics.failures == {} and not result.diagnostics.unconverged
    return engine.candidates[0], split, result.test.values[0] if data.classes is None else result.test.scores[0]


def test_a_missing_category_is_a_level_of_its_own():
    data = shops(200, 3)
    _, _, expected = held_out("linear", data)
    data.X[data.X[:, 0] == 1, 0] = np.nan
    np.testing.assert_allclose(held_out("linear", data)[2], expected)


def test_an_indicator_lets_a_linear_model_learn_from_missing_numbers():
    data = sample(200)
    data.X[:50, 1], data.y[:50] = np.nan, data.y[:50] + 100
    candidate, split, predicted = held_out(
        {"type": "linear", "preprocess": [{"type": "impute", "params": {"add_indicator": True}}]}, data
    )
    assert candidate.width == 5 and r2_score(data.y[split.test], predicted) > 0.99


@pytest.mark.parametrize("kind", ["hist_gradient_boosting", "lightgbm", "xgboost"])
@pytest.mark.parametrize("preprocess", [[], ["standardize"]])
def test_boosters_get_categories_and_missing_cells_as_they_are(kind, preprocess):
    data = shops(600, 30)
    data.X[::9, 0] = data.X[::7, 1] = np.nan
    params = {"max_iter" if kind.startswith("hist") else "n_estimators": 5}
    if kind == "lightgbm":
        plain = pytest.importorskip(kind).LGBMRegressor(**params, verbose=-1, n_jobs=1)
    elif kind == "xgboost":
        plain = pytest.importorskip(kind).XGBRegressor(**params, enable_categorical=True, n_jobs=1)
    else:
        plain = HistGradientBoostingRegressor(**params)
    candidate, split, predicted = held_out({"type": kind, "params": params, "preprocess": preprocess}, data)
    codes = np.nan_to_num(data.X[:, 0], nan=-1).astype(int)
    frame = pd.DataFrame({"shop": pd.Categorical.from_codes(codes, data.features[0].levels), "x": data.X[:, 1]})
    expected = plain.fit(frame.iloc[split.train], data.y[split.train]).predict(frame.iloc[split.test])
    np.testing.assert_allclose(predicted, expected, atol=1e-6)
    assert candidate.pipeline[:-1] == ("native_categories",)


def test_a_forest_gets_missing_numbers_as_they_are():
    data, params = sample(), {"n_estimators": 3, "random_state": 0}
    data.X[::4, 0] = np.nan
    _, split, predicted = held_out({"type": "random_forest", "params": params}, data)
    plain = RandomForestRegressor(**params).fit(data.X[split.train], data.y[split.train])
    np.testing.assert_allclose(predicted, plain.predict(data.X[split.test]))


@pytest.mark.parametrize("learner", ["linear", {"type": "hist_gradient_boosting", "params": {"max_iter": 30}}])
def test_thousands_of_levels_are_target_encoded(learner):
    data = shops(12_000, 2000)
    candidate, split, predicted = held_out(learner, data)
    assert candidate.pipeline[0] == "target_encode(columns=[shop])" and candidate.width == 2
    assert r2_score(data.y[split.test], predicted) > 0.8


@pytest.mark.parametrize("classes", [None, 2, 3])
def test_target_encoding_is_scikit_learns(classes):
    data, train, query = messy(90, classes), np.arange(1, 70), np.array([0, *range(70, 90)])
    kind = "continuous" if classes is None else "auto"
    expected = TargetEncoder(target_type=kind).fit(data.X[train, :1], data.y[train]).transform(data.X[query, :1])
    np.testing.assert_allclose(target_encoded(data, train, query, Coding(targeted=(0,)), 0)[1], expected)


@pytest.mark.parametrize("grouped", [True, False])
def test_no_row_is_encoded_by_its_own_group_or_copy(grouped):
    data = shops(400, 100)
    if grouped:
        data, train = replace(data, groups=data.X[:, 0].astype(np.int64)), np.arange(400)
    else:
        train = np.unique(data.X[:, 0], return_index=True)[1].repeat(4)
    encoded, _ = target_encoded(data, train, train[:0], Coding(targeted=(0,)), 0)
    assert not encoded.any()


def test_levels_that_training_sees_once_do_not_turn_the_predictions_round():
    data = shops(400, 100)
    train = np.unique(data.X[:, 0], return_index=True)[1]
    split = Split(train, np.setdiff1d(np.arange(400), train))
    with_shop, without = (
        engine_for(["linear", {"type": "linear", "features": ["x"]}], data).predict([split]).test.values
    )
    np.testing.assert_allclose(with_shop, without)


def test_which_categories_are_too_wide_for_one_hot_columns():
    levels = np.array([0, 2, 30, 100, 5000])
    assert too_wide(levels, 60, 1, 10**8).tolist() == [3, 4]
    assert too_wide(levels, 1500, 1, 10**8).tolist() == [4]
    assert too_wide(levels, 10**6, 1, 10**8).tolist() == [3, 4]
    assert candidates_for([{"type": "ridge", "preprocess": ["one_hot"]}], shops(300, 200))[0].width == 201


@pytest.mark.parametrize(
    ("preprocess", "pointer"),
    [
        (["standardize", "target_encode"], "/learners/0/preprocess/1"),
        (["impute", "impute"], "/learners/0/preprocess/1"),
        ([{"type": "target_encode", "params": {"columns": ["x"]}}], "/learners/0/preprocess/0/params/columns"),
        (["impute", {"type": "pca", "params": {"n_components": 99}}], "/learners/0/preprocess/1/params/n_components"),
    ],
)
def test_coding_steps_that_cannot_work(preprocess, pointer):
    with pytest.raises(InputError) as refusal:
        candidates_for([{"type": "ridge", "preprocess": preprocess}], shops(50, 3))
    assert refusal.value.pointer == pointer


def deployed(candidate, estimator):
    """What a reader of the result would build."""
    return make_pipeline(*[StandardScaler()] * ("standardize" in candidate.pipeline), estimator(**candidate.params))


@pytest.mark.parametrize(
    "units",
    [np.diag([1e-3, 1, 1, 1e9]), np.diag([1e-12, 1, 1e12, 1]), np.eye(4) + np.outer([0, 1, 0, 0], [1e7, 1e7, 0, 0])],
    ids=["unlike", "very unlike", "start and end"],
)
def test_least_squares_keeps_every_column_in_any_units(units):
    ordinary = sample(200)
    candidate, _, expected = held_out("linear", ordinary)
    assert (candidate.params, candidate.pipeline) == ({}, ("linear",))
    data = replace(ordinary, X=ordinary.X @ units)
    candidate, split, predicted = held_out("linear", data)
    model = deployed(candidate, LinearRegression).fit(data.X[split.train], data.y[split.train])
    np.testing.assert_allclose([predicted, model.predict(data.X[split.test])], [expected] * 2, atol=1e-6)


def test_a_polynomial_keeps_its_highest_powers():
    x = np.linspace(0, 50, 100)
    data = dataset(x[:, None], np.sin(x / 4))
    _, split, predicted = held_out(
        {"type": "linear", "preprocess": [{"type": "polynomial", "params": {"degree": 9}}]}, data
    )
    expected = np.polynomial.Polynomial.fit(x[split.train], data.y[split.train], 9)(x[split.test])
    np.testing.assert_allclose(predicted, expected, atol=1e-6)


@pytest.mark.filterwarnings("ignore:.*[Ll]ine [Ss]earch")
@pytest.mark.parametrize("scale", [1, 1e5, 1e12])
@pytest.mark.parametrize("C", [1e4, None])
def test_logistic_regression_reaches_its_optimum_in_any_units(scale, C):
    rng = np.random.default_rng(0)
    X = rng.normal([0, 2, 0], size=(600, 3))
    y = (rng.random(600) < expit(X @ [2, 0.3, -1])).astype(np.int64)
    data = dataset(X * [1, scale, 1], y, 2)
    candidate, split, scores = held_out({"type": "logistic", "params": {"C": C}}, data)
    best = LogisticRegression(C=np.inf, tol=1e-10).fit(X[split.train], y[split.train])
    np.testing.assert_allclose(scores, best.predict_proba(X[split.test]), atol=1e-4)
    model = deployed(replace(candidate, params=candidate.params | {"C": C or np.inf}), LogisticRegression)
    model.fit(data.X[split.train], y[split.train])
    np.testing.assert_allclose(scores, model.predict_proba(data.X[split.test]), atol=1e-4)


def test_a_chosen_solver_is_kept_and_gets_advice_that_fits():
    learners = [
        {"type": kind, "params": {"max_iter": 1}, "preprocess": ["standardize"]} for kind in ("logistic", "mlp")
    ]
    engine = engine_for(learners, data := sample(classes=2))
    assert engine.candidates[0].params == {"max_iter": 1}
    (notice,) = engine.predict(KFold(k=2).split(data, 0)).diagnostics.warnings(engine.candidates)
    assert "converged. Leave out `solver`" in notice.message
    assert notice.message.endswith("'mlp' stopped before they converged. Raise `max_iter`.")


@pytest.mark.parametrize("kind", ["xgboost", "lightgbm"])
def test_scale_pos_weight_follows_positive(kind):
    pytest.importorskip(kind)
    learner, rows = {"type": kind, "params": {"scale_pos_weight": 9, "n_estimators": 5}}, np.arange(200)
    second = sample(200, classes=2)
    first = replace(second, y=1 - second.y, positive=0)
    ours, theirs = (engine_for([learner], d).predict([Split(rows, rows)], scores=True).test for d in (first, second))
    np.testing.assert_array_equal(ours.scores[0][:, ::-1], theirs.scores[0])
    assert (ours.values[0] == 0).mean() > 0.6
    with pytest.raises(InputError, match="Set `positive`"):
        candidates_for([learner], replace(second, positive=None))
