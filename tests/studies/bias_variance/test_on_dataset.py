from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from sklearn.datasets import make_friedman1
from sklearn.linear_model import LinearRegression

from tenfold.errors import InputError
from tenfold.inference.decomposition import LOSSES
from tenfold.resampling import Units
from tenfold.studies import run_study
from tenfold.studies.bias_variance.disjoint import designs_for

NEAREST = {"type": "knn", "params": {"n_neighbors": 1}}


def study(X, y, learners, **settings):
    body = {"X": X, "y": y, "learners": learners, "try_remedies": False}
    return run_study("bias-variance", body | settings).result


def covers(estimate, truth):
    return estimate.lower <= truth <= estimate.upper


def codes(result):
    return [warning.code for warning in result.warnings]


def line(rows, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3))
    return X, X[:, 0] + rng.normal(size=rows)


@pytest.mark.parametrize("loss", ["squared", "log"])
def test_samples_share_no_group_and_every_row_is_tested_equally_often(loss):
    groups = np.repeat(np.arange(43), np.random.default_rng(0).integers(1, 6, 43))
    (design,) = designs_for(Units(groups, 43, "groups", None), None, LOSSES[loss], seed=1)
    rounds = [design.splits(round_) for round_ in range(20)]
    for splits in rounds:
        sides = [set(groups[rows]) for rows in (splits[0].test, *(split.train for split in splits))]
        assert all(not a & b for a, b in combinations(sides, 2))
        assert {len(side) for side in sides[1:]} == {design.size}
    assert set(np.bincount(np.concatenate([splits[0].test for splits in rounds]))) == {2}


def test_the_terms_are_those_of_plain_scikit_learn_on_the_same_pairs():
    X, y = line(60)
    (design,) = designs_for(Units(np.arange(60), 60, "rows", None), None, LOSSES["squared"], seed=0)
    terms = []
    for splits in map(design.splits, range(20)):
        u, v = (LinearRegression().fit(X[s.train], y[s.train]).predict(X[s.test]) - y[s.test] for s in splits)
        terms.append([np.mean(u * v), np.mean((u - v) ** 2) / 2])
    result = study(X, y, ["linear"], rounds=20, project=False)
    (candidate,) = result.candidates
    assert [candidate.bias2_plus_noise.value, candidate.variance.value] == pytest.approx(np.mean(terms, axis=0))
    assert (candidate.train_size, result.training_sets, candidate.projected) == (27, 40, None)


def test_friedmans_table_gives_the_true_diagnosis_where_the_bootstrap_reverses_it():
    result = study(*make_friedman1(500, noise=1, random_state=0), ["linear", NEAREST])
    linear, nearest = result.candidates
    assert covers(nearest.bias2_plus_noise, 5.3) and covers(nearest.variance, 12.2)
    assert covers(nearest.projected.bias2_plus_noise, 4.41) and covers(nearest.projected.variance, 10.92)
    assert covers(linear.projected.bias2_plus_noise, 6.9) and covers(linear.projected.variance, 0.16)
    assert (linear.diagnosis.dominant, nearest.diagnosis.dominant) == ("bias2_plus_noise", "variance")
    assert "Bias dominates" not in linear.diagnosis.summary
    assert linear.noise.value is None and linear.bias2.value is None and linear.projected.bias2.reason
    for terms in (linear, linear.projected, nearest, nearest.projected):
        assert terms.bias2_plus_noise.value + terms.variance.value == pytest.approx(terms.error.value)
    assert (result.rounds, result.training_sets, nearest.projected.train_size) == (50, 200, 500)


def test_intervals_count_the_sampling_of_the_dataset():
    """Least squares on p Gaussian inputs has the variance σ²·(1/n + (1 + 1/n)·p/(n − p − 2))."""
    covered = []
    for seed in range(60):
        (candidate,) = study(*line(100, seed), ["linear"], rounds=20, seed=seed).candidates
        for terms in (candidate, candidate.projected):
            n = terms.train_size
            covered.append(
                [covers(terms.bias2_plus_noise, 1), covers(terms.variance, 1 / n + (1 + 1 / n) * 3 / (n - 5))]
            )
    assert np.mean(covered, axis=0).min() >= 0.9


def test_groups_keep_a_learner_from_recognising_its_own_rows():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(150), 4)
    X, y = rng.normal(size=(150, 2))[groups] + 1e-3 * rng.normal(size=(600, 2)), rng.normal(size=150)[groups]
    (candidate,) = study(X, y, [NEAREST], groups=groups, rounds=20).candidates
    assert covers(candidate.bias2_plus_noise, 1) and covers(candidate.variance, 1)
    assert covers(candidate.projected.error, 2)


def test_a_projection_that_cross_validation_contradicts_is_withheld():
    """With 110 features, least squares is worst near 110 rows, so the trend from 45 to 90 rows reverses by 180."""
    rng = np.random.default_rng(0)
    result = study(rng.normal(size=(200, 110)), rng.normal(size=200), ["linear"], rounds=10)
    projected = result.candidates[0].projected
    assert projected.variance.value is None and "cross-validation" in projected.variance.reason
    assert "projection_withheld" in codes(result) and result.candidates[0].variance.value > 1


def test_a_failure_at_one_size_leaves_the_others():
    result = study(*line(100), [{"type": "knn", "params": {"n_neighbors": 30}}], train_size=[20, 0.4], rounds=10)
    small, large = result.candidates
    assert "n_neighbors" in small.failure and small.error.value is None and small.diagnosis is None
    assert large.train_size == 40 and large.error.value > 0 and "20 rows failed" in large.projected.error.reason


def test_the_rows_with_most_bias_and_variance_are_named_as_sent():
    X, y = line(200)
    y[17], y[3], X[40, 1] = 15, np.nan, 12
    rows = study(X, y, ["linear"]).candidates[0].rows
    assert (rows.bias2_plus_noise[0].row, rows.bias2_plus_noise[0].target) == (17, 15)
    assert rows.variance[0].row == 40


def test_a_given_noise_is_split_off_and_checked():
    (candidate,) = study(*line(400), ["baseline"], noise=1).candidates
    assert candidate.noise.value == 1 and covers(candidate.bias2, 1) and covers(candidate.projected.bias2, 1)
    assert "noise_too_large" in codes(study(*line(400), ["linear"], noise=3))


def test_replicated_inputs_give_the_noise_but_copied_records_do_not():
    rng = np.random.default_rng(0)
    X = np.repeat(rng.normal(size=(200, 1)), 3, axis=0)
    (candidate,) = study(X, 2 * X[:, 0] + rng.normal(size=600), ["baseline"]).candidates
    assert covers(candidate.noise, 1) and candidate.noise.upper < 1.4 and covers(candidate.bias2, 4 * X.var())
    assert candidate.diagnosis.dominant == "bias2"
    shared = np.repeat(rng.normal(size=200), 3)
    assert study(X, shared, ["baseline"]).candidates[0].noise.value is None
    within_groups = study(X, shared + rng.normal(size=600), ["baseline"], groups=np.arange(600) // 3)
    assert within_groups.candidates[0].noise.value is None


def test_replicated_inputs_give_the_noise_of_classes():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(600, 1)).astype(float)
    y = (rng.random(600) < 0.3 + 0.4 * X[:, 0]).astype(int)
    zero_one, brier = (study(X, y, ["tree"], loss=loss, rounds=20).candidates[0] for loss in ("zero_one", "brier"))
    assert covers(zero_one.noise, 0.21) and covers(zero_one.bias2, 0.09)
    assert covers(brier.noise, 0.21) and covers(brier.bias2, 0)
    assert (zero_one.diagnosis.dominant, brier.diagnosis.dominant) == ("bias2_plus_noise", "noise")


def test_log_loss_matches_fresh_samples_of_the_same_size():
    rng, problem = np.random.default_rng(1), {"name": "gaussian_classes", "n": 90, "n_features": 4, "separation": 2}
    body = {"problem": problem, "learners": ["naive_bayes"], "loss": "log"}
    (truth,) = run_study("bias-variance", body).result.candidates
    y = rng.integers(2, size=800)
    X = rng.normal(size=(800, 4)) + y[:, None] * [2, 0, 0, 0]
    (candidate,) = study(X, y, ["naive_bayes"], loss="log", rounds=20).candidates
    assert candidate.train_size == 90
    assert covers(candidate.variance, truth.variance.value) and candidate.variance.upper < 2 * truth.variance.value
    assert covers(candidate.bias2_plus_noise, truth.bias2_plus_noise.value)


@pytest.mark.parametrize("target", ["body_mass_g", "species"])
def test_a_real_file_with_text_and_gaps(target):
    body = {"target": target, "learners": ["knn", "tree"], "rounds": 10, "intervals": False}
    result = run_study("bias-variance", body, Path("examples/penguins.csv").read_bytes()).result
    for candidate in result.candidates:
        assert 0 < candidate.variance.value < candidate.error.value and candidate.variance.lower is None
        assert candidate.diagnosis.summary


def test_precision_adds_rounds():
    rough, fine = (study(*line(100), ["linear"], precision=precision) for precision in (0.3, 0.02))
    assert rough.rounds == 50 < fine.rounds and not codes(fine)


def test_an_exact_fit_has_nothing_to_split():
    X, _ = line(40)
    (candidate,) = study(X, X[:, 0], ["linear"]).candidates
    assert candidate.error.value == pytest.approx(0) and not candidate.diagnosis.remedies


def test_squares_that_overflow_are_null():
    X, y = line(40)
    (candidate,) = study(X, y * 1e200, ["baseline"]).candidates
    assert candidate.error.value is None and candidate.error.reason and candidate.diagnosis is None


def test_smooth_probabilities_around_an_unsteady_boundary_are_not_called_bias():
    """Without noise, the majority of these models is right everywhere, though their probabilities are far off."""
    X = np.random.default_rng(0).normal(size=(600, 6))
    (candidate,) = study(X, (X[:, 0] > 0).astype(int), ["lda"], rounds=20).candidates
    assert candidate.diagnosis.dominant in ("variance", "unclear")


@pytest.mark.parametrize(
    ("settings", "pointer", "words"),
    [
        ({"time": list(range(40))}, "/time", "learning-curve"),
        ({"train_size": 20}, "/train_size", "2 to 19 rows"),
        ({"groups": [0, 1] * 20}, "/groups", "2 groups"),
        ({"test_points": 100}, "/test_points", "every row"),
    ],
)
def test_refusals(settings, pointer, words):
    with pytest.raises(InputError, match=words) as refusal:
        study(*line(40), ["linear"], **settings)
    assert refusal.value.pointer == pointer


def test_the_projected_variance_of_neighbours_levels_off_in_one_dimension():
    learner, found = {"type": "knn", "params": {"n_neighbors": 10}}, []
    for seed in range(6):
        rng = np.random.default_rng(seed)
        X = rng.random((500, 1))
        y = 2 * np.sin(2 * np.pi * X[:, 0]) + 0.3 * rng.standard_normal(500)
        found.append(study(X, y, [learner]).candidates[0].projected.variance.value)
    assert np.mean(found) == pytest.approx(0.3**2 / 10, rel=0.1)


def test_a_variance_that_has_not_set_in_is_not_projected():
    rng = np.random.default_rng(0)
    y = (np.arange(500) < 20) * 1
    X = rng.standard_normal((500, 2)) + y[:, None]
    knn, baseline = study(X, y, [{"type": "knn", "params": {"n_neighbors": 25}}, "baseline"]).candidates
    assert "setting in" in knn.projected.variance.reason
    assert baseline.projected.variance.value == 0
