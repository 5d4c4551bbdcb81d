import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, PredefinedSplit

from tenfold.errors import InputError
from tenfold.studies import run_study

ALPHAS = [0.1, 3, 10, 30, 300]
RIDGES = {"type": "ridge", "grid": {"alpha": ALPHAS}}
RNG = np.random.default_rng(0)
X = RNG.normal(size=(60, 12))
Y = X[:, 0] + 1.5 * RNG.normal(size=60)
DATA = {"X": X.tolist(), "y": Y.tolist()}
FOLDS = {"method": "kfold", "k": 4}


def select(**body):
    return run_study("selection", body).result


def test_nested_folds_match_a_grid_search_in_each_outer_fold():
    outer, inner = np.arange(60) % 5, np.arange(60) // 5 % 4

    def search(rows):
        splits = PredefinedSplit(inner[rows])
        return GridSearchCV(Ridge(), {"alpha": ALPHAS}, cv=splits, scoring="neg_mean_squared_error").fit(
            X[rows], Y[rows]
        )

    searches, final = [search(outer != fold) for fold in range(5)], search(outer >= 0)
    errors = [-each.score(X[outer == fold], Y[outer == fold]) for fold, each in enumerate(searches)]
    resampling, within = ({"method": "predefined", "folds": folds.tolist()} for folds in (outer, inner))
    outcome = run_study("selection", DATA | {"learners": [RIDGES], "resampling": resampling, "inner": within})
    result = outcome.result
    assert [pick.params for pick in result.outer] == [each.best_params_ for each in searches]
    assert [pick.score for pick in result.outer] == pytest.approx(errors)
    assert result.metrics["mse"].value == result.optimism.honest == pytest.approx(np.mean(errors))
    assert (result.chosen.params, result.optimism.naive) == (final.best_params_, pytest.approx(-final.best_score_))
    assert [each.inner_score.value for each in result.candidates] == pytest.approx(
        -final.cv_results_["mean_test_score"]
    )
    assert result.stability == np.mean([each.best_params_ == final.best_params_ for each in searches])
    names = outcome.predictions.unique("split").sort("split")["candidate"]
    assert names.to_list() == [pick.name for pick in result.outer]


def test_selection_agrees_with_a_tuned_learner():
    tuned = {"type": "ridge", "tune": {"alpha": ALPHAS}}
    error = run_study("error", DATA | {"learners": [tuned], "resampling": FOLDS}).result.candidates[0]
    picked, wrapped = (
        select(**DATA, learners=[each], resampling=FOLDS, inner={"method": "kfold", "k": 5}) for each in (RIDGES, tuned)
    )
    for result in (picked, wrapped):
        assert result.metrics["mse"].model_dump() == pytest.approx(error.metrics["mse"].model_dump())
    assert (wrapped.chosen.params, wrapped.stability) == (picked.chosen.params, picked.stability)
    assert wrapped.stability < 1


def test_the_one_standard_error_rule_picks_the_simplest_within_reach():
    result = select(**DATA, learners=[RIDGES], resampling={"method": "holdout"}, rule="one_se")
    best = min(result.candidates, key=lambda each: each.inner_score.value)
    reach = best.inner_score.value + best.standard_error
    within = [each.params["alpha"] for each in result.candidates if each.inner_score.value <= reach]
    assert result.chosen.params["alpha"] == max(within) > best.params["alpha"]


def test_a_pick_among_noise_is_assessed_at_chance():
    figures = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        columns = {f"x{place}": rng.normal(size=40).tolist() for place in range(25)}
        learner = {"type": "tree", "grid": {"features": [[name] for name in columns]}}
        halves = {"method": "kfold", "k": 2}
        body = {"dataset": columns | {"y": [0, 1] * 20}, "target": "y", "metrics": ["error_rate"]}
        optimism = select(**body, learners=[learner], resampling=halves, inner=halves).optimism
        figures.append([optimism.naive, optimism.honest])
    naive, honest = np.mean(figures, axis=0)
    assert naive < 0.37
    assert honest == pytest.approx(0.5, abs=0.07)


def test_a_failing_candidate_is_never_picked():
    greedy = {"type": "knn", "params": {"n_neighbors": 55}}
    result = select(**DATA, learners=[greedy, "ridge"], resampling=FOLDS)
    assert (result.chosen.name, result.stability) == ("ridge", 1)
    assert result.candidates[0].failure
    assert "candidate_failed" in [notice.code for notice in result.warnings]
    with pytest.raises(InputError, match="No candidate could be picked"):
        select(**DATA, learners=[greedy], resampling=FOLDS)


@pytest.mark.parametrize(
    ("body", "pointer"),
    [
        ({"learners": ["svm", "lda"], "select_by": "brier"}, "/select_by"),
        ({"select_by": "roc_auc", "inner": {"method": "loo"}}, "/inner"),
        ({"inner": {"method": "kfold", "k": 59}}, "/inner/k"),
    ],
)
def test_a_pick_that_cannot_be_made_is_refused(body, pointer):
    with pytest.raises(InputError) as refusal:
        select(**{"X": X.tolist(), "y": [0, 1] * 30, "learners": ["lda"], "resampling": FOLDS} | body)
    assert refusal.value.pointer == pointer
