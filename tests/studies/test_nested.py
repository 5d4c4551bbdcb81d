"""Inner fits that outer splits share, and the race."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GridSearchCV, PredefinedSplit

from tenfold import Tenfold
from tenfold.fitting import engine
from tenfold.fitting.predictors.catalogue import CataloguePredictor
from tenfold.inference.race import clearly_behind
from tenfold.metrics import METRICS, Predictions, Scorer
from tenfold.studies import run_study
from tenfold.tables import Dataset
from tests.servers import study

RNG = np.random.default_rng(0)
X = RNG.normal(size=(400, 12))
Y = X[:, 0] + RNG.normal(size=400)
ALPHAS = [1, 30, 60, 100]
TREES = [{"type": "tree", "params": {"min_samples_leaf": size}} for size in (1, 2)]
RACE = {"X": X, "y": Y + 2 * X[:, 1], "learners": ["baseline", *TREES, "ridge", "linear"], "metrics": ["mse"]}


@pytest.fixture
def fits(monkeypatch):
    """Every study is raced, and the families that are fitted one split at a time are listed."""
    made, predict = [], CataloguePredictor.predict
    monkeypatch.setattr(engine, "_RACED_FROM_SECONDS", 0)
    monkeypatch.setattr(CataloguePredictor, "predict", lambda self, family: made.append(1) or predict(self, family))
    return made


@pytest.mark.parametrize("k", [4, 5, 10])
def test_shared_folds_are_a_grid_search_on_the_other_outer_folds(k):
    folds = np.arange(400) % k
    request = {"X": X, "y": Y, "resampling": {"method": "predefined", "folds": folds}, "metrics": ["mse"]}
    result = run_study("selection", request | {"learners": [{"type": "ridge", "grid": {"alpha": ALPHAS}}]}).result

    def search(rows):
        splits = PredefinedSplit(folds[rows])
        return GridSearchCV(Ridge(), {"alpha": ALPHAS}, cv=splits, scoring="neg_mean_squared_error").fit(
            X[rows], Y[rows]
        )

    for fold, pick in enumerate(result.outer):
        peer, test = search(folds != fold), folds == fold
        assert (pick.params, pick.inner_score) == (peer.best_params_, pytest.approx(-peer.best_score_))
        assert pick.score == pytest.approx(-peer.score(X[test], Y[test]))
    scores = [each.inner_score.value for each in result.candidates]
    assert scores == pytest.approx(-search(folds >= 0).cv_results_["mean_test_score"])
    assert result.inner == {"method": "kfold", "k": k - 1, "folds": "outer"}


@pytest.mark.parametrize("inner", [None, {"method": "kfold", "k": 6}])
def test_a_race_picks_the_same_with_fewer_fits(fits, inner):
    full = run_study("selection", RACE | {"inner": inner, "race": False}).result
    count = len(fits)
    raced = run_study("selection", RACE | {"inner": inner}).result
    assert len(fits) - count < 0.65 * count
    assert (raced.chosen, raced.outer, raced.metrics) == (full.chosen, full.outer, full.metrics)
    assert [each.raced_out for each in raced.candidates] == [True, True, True, False, False]
    for guessed, known in zip(raced.candidates, full.candidates, strict=True):
        assert guessed.inner_score.value == pytest.approx(known.inner_score.value, rel=0.3)


def test_a_test_fold_takes_no_part_in_its_own_pick(fits):
    folds = np.arange(400) % 5
    request = RACE | {"resampling": {"method": "predefined", "folds": folds}}
    spoilt = np.where(folds == 2, 50 * RNG.normal(size=400), RACE["y"])
    before, after = (run_study("selection", request | {"y": y}).result.outer[2] for y in (RACE["y"], spoilt))
    assert (before.name, before.inner_score) == (after.name, pytest.approx(after.inner_score))


def test_the_one_standard_error_rule_runs_no_race(fits):
    assert not any(each.raced_out for each in run_study("selection", RACE | {"rule": "one_se"}).result.candidates)


def test_equally_good_models_are_seldom_dropped():
    rng, rows, dropped = np.random.default_rng(1), np.arange(100), []
    for _ in range(200):
        data = Dataset(np.empty((100, 0)), rng.normal(size=100), ())
        scorer = Scorer(data, Predictions(rows, np.array([0, 100]), 0.5 * rng.normal(size=(8, 100))))
        dropped.append(clearly_behind(scorer, METRICS["mse"], rows).mean())
    assert np.mean(dropped) < 0.01


def test_a_job_races_as_this_process_does(client):
    forests = [{"type": "random_forest", "params": {"n_estimators": 25, "max_features": m}} for m in (1, 2)]
    request = RACE | {"X": X.tolist(), "y": RACE["y"].tolist(), "learners": ["linear", *forests]}
    request["resampling"] = {"method": "kfold", "k": 5}
    result = study(client, "selection", request)
    assert [each["raced_out"] for each in result["candidates"]] == [False, True, True]
    assert result == run_study("selection", request).result.model_dump(mode="json")


def test_one_repeat_of_a_large_table_gives_no_wider_an_interval():
    rng = np.random.default_rng(2)
    wide = rng.normal(size=(3000, 3))
    request = {"X": wide, "y": wide[:, 0] + rng.normal(size=3000), "learners": ["linear", "ridge"]}
    once = run_study("selection", request).result
    thrice = run_study("selection", request | {"resampling": {"method": "kfold", "k": 5, "repeats": 3}}).result
    first, second = (each.metrics["mse"].upper - each.metrics["mse"].lower for each in (once, thrice))
    assert (len(once.outer), first) == (5, pytest.approx(second, rel=0.05))


class Fickle(LinearRegression):
    """The clear leader, until it has been fitted `lasts` times."""

    lasts = 0

    def fit(self, X, y):
        Fickle.lasts -= 1
        if Fickle.lasts < 0:
            raise ValueError("Worn out.")
        return super().fit(X, y)


@pytest.mark.parametrize(
    ("inner", "lasts"), [(None, 5), (None, 15), ({"method": "kfold", "k": 6}, 3), ({"method": "kfold", "k": 6}, 6)]
)
def test_when_the_leader_fails_late_the_best_dropped_candidate_takes_over(fits, inner, lasts):
    Fickle.lasts, outer = lasts, {"method": "kfold", "k": 5}
    request = RACE | {"y": RACE["y"] + 100, "learners": [Fickle(), "baseline", TREES[1]], "resampling": outer}
    result = Tenfold(workers=1).studies.selection(**request, inner=inner)
    assert {pick.name for pick in result.outer} == {"tree"}
    assert all(1 < pick.inner_score < 6 for pick in result.outer)
