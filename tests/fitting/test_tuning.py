from dataclasses import replace

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, PredefinedSplit, cross_val_score
from sklearn.neighbors import KNeighborsRegressor

from tenfold.fitting import Tuning
from tenfold.resampling import Bootstrap, KFold, LeaveOneOut, Split
from tests.fitting.support import dataset, engine_for, sample

SIZES = {"n_neighbors": [1, 3, 9, 20]}
EVERY_ROW = Split(np.arange(60), np.arange(0))


class EveryFifth:
    def split(self, data, seed):
        rows = np.arange(len(data))
        return [Split(rows[rows % 5 != fold], rows[rows % 5 == fold], fold) for fold in range(5)]


def test_tune_is_a_grid_search_inside_each_split():
    data = sample()
    engine = engine_for([{"type": "knn", "tune": SIZES}], data, tuning=Tuning(EveryFifth(), "mse"))
    splits = KFold(k=3).split(data, 0)
    fitted = engine.predict(splits)
    for split, values, pick in zip(splits, fitted.test.values.reshape(3, -1), fitted.picks[0], strict=True):
        inner = PredefinedSplit(np.arange(40) % 5)
        search = GridSearchCV(KNeighborsRegressor(), SIZES, cv=inner, scoring="neg_mean_squared_error")
        np.testing.assert_allclose(
            values, search.fit(data.X[split.train], data.y[split.train]).predict(data.X[split.test])
        )
        assert pick == search.best_index_
    assert engine.fits() == 1 + 4 * 5


def test_ranking_gives_the_mean_and_standard_error_of_the_folds():
    data = sample()
    ranking = engine_for(["knn"], data, tuning=Tuning(EveryFifth(), "mae")).rank(EVERY_ROW)
    inner = PredefinedSplit(np.arange(60) % 5)
    folds = -cross_val_score(KNeighborsRegressor(), data.X, data.y, cv=inner, scoring="neg_mean_absolute_error")
    assert (ranking.scores[0], ranking.errors[0]) == pytest.approx((folds.mean(), folds.std(ddof=1) / 5**0.5))


def test_under_leave_one_out_the_standard_error_is_that_of_the_rows():
    data = sample()
    ranking = engine_for(["baseline"], data, tuning=Tuning(LeaveOneOut(), "mse")).rank(EVERY_ROW)
    losses = np.square((data.y - data.y.mean()) * 60 / 59)
    assert ranking.errors[0] == pytest.approx(losses.std(ddof=1) / 60**0.5)


@pytest.mark.parametrize(
    ("metric", "scores", "best", "simplest"),
    [("mse", [2, 1, 1.4, 1.6], 1, 2), ("r2", [np.nan, 0.9, 0.9, 0.5], 1, 3), ("mse", [np.nan] * 4, None, None)],
)
def test_rules(metric, scores, best, simplest):
    engine = engine_for([{"type": "knn", "grid": SIZES}], sample(), tuning=Tuning(KFold(), metric))
    picks = [engine.choose(np.array(scores), np.full(4, 0.5), rule) for rule in ("best", "one_se")]
    assert picks == [best, simplest]


def test_copies_in_a_bootstrap_sample_do_not_leak_into_the_inner_loop():
    rng = np.random.default_rng(0)
    data = dataset(rng.normal(size=(200, 3)), rng.integers(2, size=200), 2)
    engine = engine_for([{"type": "knn", "params": {"n_neighbors": 1}}], data, tuning=Tuning(KFold(k=5), "error_rate"))
    scores = [engine.rank(split).scores[0] for split in Bootstrap(rounds=10).split(data, 0)]
    assert np.mean(scores) == pytest.approx(0.5, abs=0.07)


def test_tune_passes_over_alternatives_that_fail_and_fails_when_all_do():
    learners = [{"type": "knn", "tune": {"n_neighbors": sizes}} for sizes in ([50, 3], [50, 55])]
    engine = engine_for(learners, sample(), tuning=Tuning(KFold(k=2), "mse"))
    fitted = engine.predict([replace(EVERY_ROW, test=np.arange(3))])
    assert list(fitted.picks[0]) == [1]
    assert list(fitted.test.failures) == [1] and "n_neighbors = 50" in fitted.test.failures[1]
