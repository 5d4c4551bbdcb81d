import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression
from sklearn.tree import DecisionTreeRegressor

from tenfold import Tenfold
from tenfold.inference.simultaneous import each_level
from tenfold.learners import LEARNERS, Shape, expand
from tenfold.learners.relatives import relatives
from tenfold.limits import Limits
from tenfold.schemas import validate
from tenfold.studies import run_study
from tenfold.studies.bias_variance import BiasVarianceRequest
from tenfold.tables.dataset import Dataset, Feature

STUMP = {"type": "tree", "params": {"max_depth": 1}}


def table(curved, rows=300):
    """A weak linear signal in much noise, or a strong curved one in little."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, 3))
    return {
        "X": X,
        "y": X[:, 0] + (3 * np.abs(X[:, 1]) + 0.3 * rng.normal(size=rows) if curved else rng.normal(size=rows)),
    }


def study(curved, learners, **settings):
    return run_study("bias-variance", table(curved) | {"learners": learners, "rounds": 10} | settings).result


@pytest.fixture(scope="module")
def noisy():
    return study(False, ["tree", "linear"])


def test_an_overfitted_tree_is_told_to_prune_and_a_right_model_to_change_nothing(noisy):
    tree, linear = (each.diagnosis for each in noisy.candidates)
    assert tree.remedies[0] == "pruning" and "richer_model" not in tree.remedies
    assert linear.remedies == ["better_features"] and "little is left" in linear.summary
    assert noisy.noise_bound.error.lower < 1 < noisy.noise_bound.error.upper


def test_a_gain_is_that_of_the_error_study_on_the_specs_as_they_stand(noisy):
    tried = noisy.candidates[0].diagnosis.tried
    body = {"learners": ["tree", *(trial.learner for trial in tried)], "resampling": noisy.trial_resampling}
    result = run_study("error", table(False) | body | {"metrics": ["mse"]}).result
    before, *after = (each.metrics["mse"].value for each in result.candidates)
    assert [trial.gain.value for trial in tried] == pytest.approx(before - np.array(after))
    for trial, alone in zip(tried, result.differences, strict=False):
        assert trial.gain.lower < alone.lower < alone.upper < trial.gain.upper


def test_underfitting_is_shown_to_be_bias_and_what_harmed_is_not_advised():
    linear, stump, svm = (each.diagnosis for each in study(True, ["linear", STUMP, "svm"]).candidates)
    assert (
        set(linear.remedies) == {"richer_model", "boosting"} and 0 < linear.bias2_at_least < 3.3
    )  # The variance of 3|x|.
    assert {"richer_model", "boosting"} <= set(stump.remedies) and "pruning" not in stump.remedies
    assert "simpler_model" in {trial.remedy for trial in svm.tried if trial.harmed} - set(svm.remedies)


def test_a_linear_model_is_simpler_than_a_full_tree_and_richer_than_a_stump():
    X = table(False)["X"]
    for tree, noise, remedy in ((STUMP, 0.1, "richer_model"), ("tree", 2, "simpler_model")):
        (found,) = study(False, [tree], y=X.sum(axis=1) + noise * np.random.default_rng(1).normal(size=300)).candidates
        assert (found.diagnosis.tried[0].learner["type"], found.diagnosis.tried[0].remedy) == ("ridge", remedy)


def test_a_large_grid_tries_only_its_best_and_keeps_to_its_features():
    grid = {"type": "knn", "features": ["x0", "x2"], "grid": {"n_neighbors": [1, 2, 3, 4]}}
    *others, best = (each.diagnosis for each in study(False, [grid]).candidates)
    assert best.tried and all(trial.learner["features"] == ["x0", "x2"] for trial in best.tried)
    assert all(not each.tried and each.reference.helped and each.remedies[0] == "simpler_model" for each in others)


def test_relatives_keep_the_steps_as_they_were_given():
    steps = [{"type": "impute", "params": {"strategy": "mean"}}, {"type": "standardize"}]
    (tuned,) = study(
        False, [{"type": "knn", "preprocess": steps, "tune": {"n_neighbors": [3, 4]}}], rounds=4
    ).candidates
    richer = next(trial for trial in tuned.diagnosis.tried if trial.remedy == "richer_model")
    assert richer.learner == {"type": "knn", "params": {"n_neighbors": 1}, "preprocess": steps}


def test_own_models_are_advised_from_the_references_and_get_the_terms_of_the_catalogue():
    learners = ["linear", ("line", LinearRegression()), ("tree", DecisionTreeRegressor())]
    linear, line, _ = Tenfold().studies.bias_variance(**table(True), learners=learners, rounds=10).candidates
    assert not line.diagnosis.tried and line.diagnosis.remedies[0] == "richer_model" and line.diagnosis.bias2_at_least
    for one, other in ((linear, line), (linear.projected, line.projected)):
        for term in ("error", "bias2_plus_noise", "variance"):
            assert dict(getattr(other, term)) == pytest.approx(dict(getattr(one, term)))
    (tree,) = Tenfold().studies.bias_variance(**table(False), learners=learners[2:], rounds=10).candidates
    assert tree.diagnosis.reference.helped and tree.diagnosis.remedies[0] == "simpler_model"


def test_training_errors_tell_an_own_model_which_way_to_go():
    """The booster beats both trees and a line neither. The shallow one splits on any feature, so it too varies much."""
    X = np.random.default_rng(0).normal(size=(300, 3))
    y = np.abs(X).sum(axis=1) + 0.3 * np.random.default_rng(1).normal(size=300)
    learners = [DecisionTreeRegressor(max_depth=depth, random_state=0) for depth in (None, 4)]
    result = Tenfold().studies.bias_variance(X=X, y=y, learners=learners, rounds=10)
    full, shallow = (each.diagnosis for each in result.candidates)
    assert full.reference.learner["type"] == "hist_gradient_boosting" and full.reference.training_error_before == 0
    assert full.remedies[:2] == ["bagging", "boosting"] and "overfitting" in full.summary
    assert shallow.remedies[:2] == ["richer_model", "boosting"] and "underfits" in shallow.summary


def test_without_trials_noise_is_not_taken_for_bias():
    result = study(False, [{"type": "tree", "params": {"min_samples_leaf": 5}}, "linear"], try_remedies=False)
    tree, linear = (each.diagnosis for each in result.candidates)
    assert tree.dominant == "bias2_plus_noise" and tree.remedies[0] == "pruning" and not tree.tried
    assert linear.remedies == ["better_features"] and result.noise_bound is None


def test_the_advice_is_the_same_without_intervals(noisy):
    tree = study(False, ["tree", "linear"], intervals=False).candidates[0].diagnosis
    assert tree.remedies == noisy.candidates[0].diagnosis.remedies and tree.tried[0].gain.lower is None


@pytest.mark.parametrize("kind", LEARNERS)
def test_every_learner_has_relatives_that_can_be_sent(kind):
    X, classes = table(False)["X"], None if "regression" in LEARNERS[kind].estimators else (0, 1)
    data = Dataset(X, (X[:, 0] > 0) * 1, tuple(map(Feature, "abc")), classes)

    def candidates(specs):
        return expand(validate(BiasVarianceRequest, {"learners": specs}).learners, data, Limits())

    found = list(relatives(LEARNERS[kind](), [], Shape(300, 3, classes and 2)))
    assert len(candidates([each.spec for each in found])) >= 2


def test_the_level_of_each_interval_is_dunnetts():
    """For three treatments and one control the two-sided critical value at 95% is 2.35."""
    level = each_level(np.full((3, 3), 0.5) + np.eye(3) / 2, 0.95)
    assert stats.norm.ppf((1 + level) / 2) == pytest.approx(2.35, abs=0.03)
    assert each_level(np.ones((1, 1)), 0.95) == 0.95
