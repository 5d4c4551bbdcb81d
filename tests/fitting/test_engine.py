from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from tenfold.errors import InputError
from tenfold.fitting import warm
from tenfold.resampling import KFold, Split
from tests.fitting.support import dataset, engine_for, sample

FIRST, REST = np.arange(20), np.arange(20, 60)


def test_predictions_depend_on_the_seed_and_the_split_but_not_on_the_batch():
    data = sample()
    engine = engine_for(["knn", {"type": "extra_trees", "params": {"n_estimators": 2}}], data)
    splits = KFold(k=3).split(data, 0)
    whole = engine.predict(splits).test.values[1]
    np.testing.assert_array_equal(whole[40:], engine.predict(splits[2:], [1]).test.values[0])
    assert not np.allclose(whole, replace(engine, seed=1).predict(splits).test.values[1])


def test_training_rows_of_chosen_splits_up_to_a_limit():
    data = sample()
    engine, splits = engine_for(["tree"], data), KFold(k=3).split(data, 0)
    train = engine.predict(splits, train=[1], train_limit=10).train
    assert train.rows.tolist() in [splits[1].train[start::4].tolist() for start in range(4)]
    np.testing.assert_allclose(train.values[0], data.y[train.rows])
    assert engine.predict(splits[2:], train=[1]).train is None


def test_a_class_absent_from_training_is_never_predicted():
    data = sample(classes=3)
    train = np.flatnonzero(data.y != 1)
    fitted = engine_for(["logistic", "svm"], data).predict([Split(train, FIRST)], scores=True).test
    plain = LogisticRegression(tol=1e-10).fit(data.X[train], data.y[train])
    np.testing.assert_array_equal(fitted.values[0], plain.predict(data.X[FIRST]))
    np.testing.assert_allclose(fitted.scores[0], np.insert(plain.predict_proba(data.X[FIRST]), 1, 0, axis=1), 1e-5)
    assert (fitted.scores[1].argmin(axis=1) == 1).all()


def test_one_class_in_training_is_what_is_predicted():
    data = sample(classes=2)
    fitted = engine_for(["logistic", "svm"], data).predict([Split(np.flatnonzero(data.y), FIRST)], scores=True).test
    assert (fitted.values == 1).all() and (fitted.scores == [0, 1]).all()


@pytest.mark.parametrize("positive", [0, 1])
def test_threshold(positive):
    data = replace(sample(classes=2), positive=positive)
    engine = engine_for(["knn"], data, threshold=0.2)
    probabilities = engine.predict([Split(REST, FIRST)], scores=True).test.scores[0, :, positive]
    assert list(engine.predict([Split(REST, FIRST)]).test.values[0] == positive) == list(probabilities >= 0.2)


@pytest.mark.parametrize(("learner", "classes"), [("svm", 2), ("tree", 3), ("tree", None)])
def test_a_threshold_that_cannot_apply_is_refused(learner, classes):
    with pytest.raises(InputError, match="`threshold`"):
        engine_for([learner], sample(classes=classes), threshold=0.3).check()


def test_a_failed_candidate_has_its_cause_and_the_others_finish():
    data = sample()
    overflowing = {"type": "ridge", "preprocess": [{"type": "polynomial", "params": {"degree": 9}}]}
    engine = engine_for(
        [{"type": "knn", "grid": {"n_neighbors": [41, 40]}}, overflowing], replace(data, X=data.X * 1e50)
    )
    fitted = engine.predict([Split(REST, FIRST)]).test
    assert list(fitted.failures) == [0, 2]
    assert "n_neighbors = 41" in fitted.failures[0] and "polynomial step" in fitted.failures[2]
    np.testing.assert_allclose(fitted.values[1], data.y[REST].mean())


def test_fits_that_do_not_converge_are_counted():
    data = sample(classes=2)
    engine = engine_for([{"type": "logistic", "grid": {"max_iter": [1, 100]}}], data)
    assert engine.predict(KFold(k=3).split(data, 0)).diagnostics.unconverged == {0: 3}


def test_a_column_with_no_value_in_training_leaves_the_baseline():
    data = dataset([[np.nan], [np.nan], [1]], [2, 4, 9])
    assert engine_for(["tree"], data).predict([Split(np.arange(2), np.array([2]))]).test.values[0, 0] == 3


def test_families_share_their_cost():
    grid = {"n_neighbors": [1, 2, 3], "weights": ["uniform", "distance"]}
    engine = engine_for([{"type": "knn", "grid": grid}, "tree"], sample())
    assert engine.families() == [[0, 2, 4], [1, 3, 5], [6]]
    assert engine.seconds([0, 2, 4], 50, 10) < 1.5 * engine.seconds([4], 50, 10)


def test_warming_loads_the_kernels():
    warm()
    from tenfold.learners.shortcuts.subsets import _search

    assert len(_search.signatures) == 1
