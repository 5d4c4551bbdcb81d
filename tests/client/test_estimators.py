"""The caller's own estimators, in process and against a server."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestRegressor, StackingClassifier
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression, LogisticRegression, QuantileRegressor, Ridge, RidgeClassifier
from sklearn.metrics import mean_pinball_loss
from sklearn.model_selection import GridSearchCV, GroupKFold, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from tenfold import InputError

FOLDS = {"method": "kfold", "k": 3}
STUDIES = {
    "error": {"resampling": FOLDS},
    "selection": {"resampling": FOLDS, "inner": {"method": "kfold", "k": 2}},
    "bias_variance": {"rounds": 2, "project": False},
    "learning_curve": {"resampling": FOLDS, "train_size": [30, 50]},
}


def pipeline():
    columns = make_column_transformer(
        (OneHotEncoder(), ["plan"]),
        (make_pipeline(SimpleImputer(), StandardScaler()), ["age"]),
        (TfidfVectorizer(), "review"),
    )
    return make_pipeline(columns, LogisticRegression())


def figures(result):
    return result.to_frame()[["value", "lower", "upper"]].astype(float).to_numpy()


class Picky(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        raise RuntimeError("no licence")

    def predict(self, X):
        return np.zeros(len(X))


class LabelsOnly(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.where(X["review"].str.contains("slow"), "yes", "no")


class Bare:
    steps, transformers = 100, ["log"]

    def fit(self, X, y):
        self.mean = np.mean(y)

    def predict(self, X):
        return [self.mean] * len(X)


@pytest.mark.parametrize("kind", STUDIES)
def test_a_pipeline_gives_one_result_in_process_and_on_a_server(local, remote, shop, kind):
    request = {"target": "left", "learners": [("mine", pipeline()), "baseline"], **STUDIES[kind]}
    here, there = (getattr(tf.studies, kind)(shop, **request) for tf in (local, remote))
    assert here.model_dump(mode="json") == there.model_dump(mode="json")
    assert not here.candidates[0].failure
    assert "external_fits" in [warning.code for warning in here.warnings]


def stack():
    """Until it is fitted, it has neither `predict` nor `predict_proba`."""
    return make_pipeline(pipeline()[0], StackingClassifier([("ridge", RidgeClassifier())], cv=2))


@pytest.mark.parametrize("model", [pipeline, stack])
def test_its_predictions_are_those_of_plain_fits(local, shop, model):
    found = local.studies.error(shop, target="left", learners=[model()], resampling=FOLDS).predictions
    found = found.sort_values("row")
    X, y = shop.drop(columns="left"), shop["left"]
    for train, test in PredefinedSplit(found["split"]).split():
        expected = model().fit(X.iloc[train], y.iloc[train]).predict_proba(X.iloc[test])
        np.testing.assert_allclose(found["y_score"].iloc[test], expected[:, 1], rtol=1e-12)


def test_xgboost_takes_any_labels_and_a_training_set_that_lacks_one(local, numbers):
    model = pytest.importorskip("xgboost").XGBClassifier(n_estimators=2, n_jobs=1)
    X = numbers[["a", "b"]]
    y = np.where(np.arange(82) == 5, "odd", np.where(X.a > 0, "up", "down"))
    result = local.studies.error(X=X, y=y, learners=[model], resampling=FOLDS)
    [found], predicted = result.candidates, result.predictions
    assert found.metrics["accuracy"].value > 0.9 and "n_estimators=2" in found.pipeline[0]
    assert (predicted["y_pred"] == "up").equals(predicted["score_up"] > predicted["score_down"])


def test_it_gets_the_target_as_the_caller_holds_it(local, shop):
    class Rates(LabelsOnly):
        def fit(self, X, y):
            assert y.index.equals(X.index) and y.name == "left" and set(y) == {"0", "1"}

        def predict(self, X):
            return ["1"] * len(X)

    frame = shop.assign(left=np.where(shop["left"] == "yes", "1", "0"))
    X, request = frame.drop(columns="left"), {"learners": [Rates()], "resampling": FOLDS}
    for table in ({"dataset": frame, "target": "left"}, {"X": X, "y": frame["left"]}, {"X": X, "y": frame[["left"]]}):
        [found] = local.studies.error(**table, **request).candidates
        assert found.metrics["accuracy"].value == pytest.approx((shop["left"] == "yes").mean())
    with pytest.raises(InputError, match="as `y`"):
        local.studies.error(X, target=frame["left"], **request)


def test_a_one_vs_one_svm_gives_a_margin_for_each_class(local, numbers):
    X, y = numbers[["a", "b"]], np.digitize(numbers.a, [-0.5, 0.5])
    learners = [SVC(decision_function_shape=shape) for shape in ("ovo", "ovr")]
    found = local.studies.error(X=X, y=y, learners=learners, resampling=FOLDS).predictions
    one, other = (own.filter(like="score_").to_numpy() for _, own in found.groupby("candidate"))
    assert one.shape == (82, 3) and np.array_equal(one, other)


def test_references_do_not_get_a_column_that_the_pipeline_drops(local, remote, numbers):
    picks = make_pipeline(make_column_transformer(("passthrough", ["b", "a"])), Ridge())
    drops = make_pipeline(make_column_transformer(("drop", ["leak", "c"]), remainder="passthrough"), Ridge())
    for tf, learner in ((local, GridSearchCV(picks, {"ridge__alpha": [1]}, cv=2)), (remote, drops)):
        request = {"target": "y", "learners": [learner], "rounds": 6, "project": False}
        [found] = tf.studies.bias_variance(numbers.assign(leak=numbers.y), **request).candidates
        assert found.diagnosis.reference.learner["features"] == ["a", "b"] and not found.diagnosis.reference.helped


def test_a_quantile_regression_is_ranked_by_its_own_loss(local, numbers):
    upper = make_pipeline(StandardScaler(), QuantileRegressor(quantile=0.9, alpha=0.01))
    result = local.studies.error(numbers, target="y", learners=[Ridge(0.5), upper], resampling=FOLDS)
    own = result.predictions.query("candidate == 'QuantileRegressor'")
    assert (result.best.name, result.best.metric) == ("QuantileRegressor", "pinball")
    assert result.best.score.value == pytest.approx(mean_pinball_loss(own.y_true, own.y_pred, alpha=0.9))


def test_a_grid_edge_names_the_model(local, numbers):
    learner = {"estimator": Ridge(), "name": "mine", "grid": {"alpha": [100, 200, 400]}}
    result = local.studies.error(numbers, target="y", learners=[learner], resampling=FOLDS)
    assert any("alpha for 'mine', 100" in each.message for each in result.warnings)


def test_a_search_by_groups_gets_the_groups(local, numbers):
    search = GridSearchCV(Ridge(), {"alpha": [0.1, 1e6]}, cv=GroupKFold(2))
    learners = [search, make_pipeline(StandardScaler(with_std=False), search), Ridge(0.1)]
    result = local.studies.error(numbers, target="y", groups=np.arange(82) // 4, learners=learners, resampling=FOLDS)
    *searched, plain = (each.metrics["mse"].value for each in result.candidates)
    assert searched == pytest.approx([plain] * 2)


def test_an_index_decides_the_splits_as_a_column_would(local, remote, numbers):
    panel = numbers.assign(patient=np.arange(82) // 4, visit=np.arange(82)).set_index(["patient", "visit"])
    for tf, roles in ((local, {}), (remote, {"groups": "patient", "time": "visit"})):
        found, expected = (
            tf.studies.error(frame, target="y", learners=[Ridge()], exclude=["c"], **roles)
            for frame in (panel, panel.reset_index(None if roles else "patient"))
        )
        assert found.data.features == ["a", "b"]
        np.testing.assert_array_equal(figures(found), figures(expected))
    rising = numbers.assign(y=numbers.y + np.arange(82)).set_axis(pd.date_range("2020-01-01", periods=82))
    with pytest.raises(InputError, match="'date'"):
        local.studies.error(rising, target="y", learners=[Ridge()])
    assert not local.studies.error(rising, target="y", time="date", learners=[Ridge()]).candidates[0].failure


@pytest.mark.parametrize("kind", STUDIES)
def test_plain_least_squares_has_the_figures_of_the_catalogue(local, numbers, kind):
    run = getattr(local.studies, kind)
    own, listed = (
        run(numbers, target="y", learners=[each], **STUDIES[kind]) for each in (LinearRegression(), "linear")
    )
    np.testing.assert_allclose(figures(own), figures(listed), rtol=1e-7)


def test_a_random_state_left_out_is_the_one_that_the_catalogue_gets(local, numbers):
    learners = [RandomForestRegressor(3), {"type": "random_forest", "params": {"n_estimators": 3}}]
    own, listed = local.studies.error(numbers, target="y", learners=learners, resampling=FOLDS).candidates
    assert own.metrics["mse"].value == pytest.approx(listed.metrics["mse"].value)


@pytest.mark.parametrize("search", ["grid", "tune"])
def test_grid_and_tune_pick_as_for_the_catalogue(local, remote, numbers, search):
    alphas = {search: {"alpha": np.array([0.1, 10, 300])}}
    request = {"target": "y", "resampling": {"method": "bootstrap", "rounds": 3}}
    listed = local.studies.error(numbers, learners=[{"type": "ridge", "name": "r", **alphas}], **request)
    for tf in (local, remote):
        own = tf.studies.error(numbers, learners=[{"estimator": Ridge(), "name": "r", **alphas}], **request)
        np.testing.assert_allclose(figures(own), figures(listed), rtol=1e-7)
        assert [(each.name, each.tuned) for each in own.candidates] == [(e.name, e.tuned) for e in listed.candidates]


def test_a_grid_may_hold_objects_and_features(local, numbers):
    grid = {"ridge": [Ridge(1e6), LinearRegression()], "features": [["a", "b"], ["c"]]}
    learner = {"estimator": make_pipeline(StandardScaler(), Ridge()), "grid": grid}
    result = local.studies.selection(numbers, target="y", learners=[learner], resampling=FOLDS)
    assert result.chosen.params == {"ridge": "LinearRegression()", "features": ["a", "b"]}


def test_an_estimator_that_raises_fails_alone(local, remote, numbers):
    for tf in (local, remote):
        result = tf.studies.error(numbers, target="y", learners=[Picky(), Bare(), "baseline"], resampling=FOLDS)
        failed, bare, baseline = result.candidates
        assert (failed.failure, failed.metrics["mse"].value) == ("RuntimeError: no licence", None)
        assert bare.metrics["mse"].value == pytest.approx(baseline.metrics["mse"].value)


def test_a_model_gets_only_the_metrics_that_its_output_allows(local, remote, shop):
    margins = make_pipeline(make_column_transformer((TfidfVectorizer(), "review")), RidgeClassifier())
    request = {"target": "left", "learners": [LabelsOnly(), margins], "resampling": FOLDS}
    assert list(local.studies.error(shop, **request).candidates[0].metrics) == [
        "error_rate",
        "accuracy",
        "balanced_accuracy",
    ]
    for tf in (local, remote):
        labels, scores = tf.studies.error(shop, metrics=["accuracy", "roc_auc", "brier"], **request).candidates
        assert [each.value is None for each in labels.metrics.values()] == [False, True, True]
        assert [each.value is None for each in scores.metrics.values()] == [False, False, True]
        assert (labels.metrics["roc_auc"].reason, labels.curves) == ("The learner gives no scores.", None)


def test_it_sees_neither_the_target_nor_columns_with_a_role(local, shop):
    seen = []

    class Spy(LabelsOnly):
        def fit(self, X, y):
            seen.append(X.dtypes.to_dict())

    frame = shop.assign(ward=np.arange(120) // 4, note="x", vector=[[0.5, 1.0]] * 120)
    local.studies.error(frame, target="left", groups="ward", exclude=["note"], learners=[Spy()], resampling=FOLDS)
    assert seen == [frame.drop(columns=["left", "ward", "note"]).dtypes.to_dict()] * 3


@pytest.mark.parametrize(
    ("selected", "given"), [(["day", "row_id"], ["row_id", "day"]), ([1, 2], ["row_id"]), (["a"], [])]
)
def test_a_column_that_the_pipeline_selects_comes_back(local, numbers, selected, given):
    frame = numbers.assign(row_id=np.arange(82), day=np.arange(82) // 2)[["row_id", "a", "b", "day", "y"]]
    model = make_pipeline(make_column_transformer(("passthrough", selected)), Ridge())
    [found] = local.studies.error(frame, target="y", time="day", learners=[model]).candidates
    assert (found.failure, set(found.features)) == (None, {"a", "b", *given})


def test_every_container_gives_the_same_figures(local, remote, numbers, tmp_path):
    frame = numbers.dropna()
    X, y = frame[["a", "b", "c"]], frame["y"]
    frame.to_csv(path := tmp_path / "rows.csv", index=False)
    tables = [frame, pl.from_pandas(frame), pl.from_pandas(frame).to_arrow(), path, str(path), frame.to_dict("list")]
    matrices = [X, X.to_numpy(), X.to_numpy().tolist(), sparse.coo_array(X.to_numpy())]
    request = {"learners": [Ridge(solver="lsqr", tol=1e-12)], "resampling": FOLDS}
    for tf in (local, remote):
        results = [tf.studies.error(table, target="y", **request) for table in tables]
        results += [tf.studies.error(X=matrix, y=y, **request) for matrix in matrices]
        values = [result.candidates[0].metrics["mse"].value for result in results]
        assert values == pytest.approx([values[0]] * len(values))


def test_sentences_may_be_the_whole_of_x(local, remote, shop):
    learners = [make_pipeline(TfidfVectorizer(), LogisticRegression()), "baseline"]
    for tf in (local, remote):
        result = tf.studies.error(X=shop["review"], y=shop["left"], learners=learners, resampling=FOLDS)
        assert result.candidates[0].metrics["roc_auc"].value > 0.9


def test_studies_that_make_their_own_data_fit_it_here(remote):
    request = {"problem": {"name": "friedman1", "n": 40}, "rounds": 4, "test_points": 20}
    own, listed = remote.studies.bias_variance(learners=[LinearRegression(), "linear"], **request).candidates
    assert own.variance.value == pytest.approx(listed.variance.value)


@pytest.mark.parametrize(
    ("learner", "words"),
    [
        (LinearRegression, r"instance, as in LinearRegression\(\)"),
        (StandardScaler(), "is no learner"),
        (CalibratedClassifierCV(FrozenEstimator(LogisticRegression().fit([[0], [1]], [0, 1]))), "never refitted"),
        ({"estimator": Ridge(), "gird": {}}, "Did you mean 'grid'"),
        ({"estimator": Ridge(), "grid": {"alhpa": [1]}}, "'alhpa' cannot be set"),
        ({"estimator": Ridge(), "features": ["y"]}, "'y' is not a feature"),
    ],
)
def test_a_bad_learner_is_refused(local, numbers, learner, words):
    with pytest.raises(InputError, match=words):
        local.studies.error(numbers, target="y", learners=[learner])


@pytest.mark.parametrize("names", [[0, 1, 2, 3], [("x", "a"), ("x", "b"), ("x", "c"), ("y", "y")]])
def test_columns_may_be_named_by_numbers_or_tuples(local, numbers, names):
    def mse(frame):
        a, _, c, y = frame.columns
        learners = [LinearRegression(), {"type": "linear", "features": [a]}]
        result = local.studies.error(frame, target=y, exclude=[c], learners=learners)
        return [each.metrics["mse"].value for each in result.candidates]

    assert mse(numbers.set_axis(pd.Index(names), axis=1)) == mse(numbers)


def test_learners_may_be_a_dict_by_name_and_a_faulty_one_fails_alone(local, numbers):
    class Forgetful(LinearRegression):
        def __init__(self, depth=1):
            pass

    result = local.studies.error(numbers, target="y", learners={"bad": Forgetful(), "line": "linear"})
    assert [(each.name, "depth" in str(each.failure)) for each in result.candidates] == [("bad", True), ("line", False)]
