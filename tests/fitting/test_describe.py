"""Effective parameters are the sum of each fitted value's derivative by its own target."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from tests.fitting.support import dataset, engine_for, messy, sample

EXACT = {"alpha": 0.2, "tol": 1e-14, "max_iter": 100_000}


@pytest.mark.parametrize(
    "learner",
    [
        "baseline",
        "shrunk_mean",
        "linear",
        {"type": "linear", "params": {"fit_intercept": False}},
        {"type": "ridge", "params": {"alpha": 7}},
        {"type": "lasso", "params": EXACT},
        {"type": "elastic_net", "params": EXACT},
        {"type": "best_subset", "params": {"k": 2}},
        {"type": "knn", "features": ["a", "b"]},
    ],
)
def test_df_is_the_divergence(learner):
    data = messy(20)
    engine = engine_for([learner], data, converge=True)
    described, divergence = engine.describe(), 0
    for row, step in enumerate(1e-5 * np.eye(20)):
        nudged = replace(engine, data=replace(data, y=data.y + step)).describe().test.values[0, row]
        divergence += (nudged - described.test.values[0, row]) / 1e-5
    assert described.sizes[0].df == pytest.approx(divergence, abs=1e-4)


def test_subsets_are_named():
    data = messy()
    data = replace(data, y=5 * (data.X[:, 0] == 2) + np.nan_to_num(data.X[:, 2]))
    (size,) = engine_for([{"type": "best_subset", "params": {"k": 2}}], data).describe().sizes
    assert size.subset == ("b", "colour=red")


def test_choosing_features_by_the_target_has_no_closed_form():
    engine = engine_for([{"type": "linear", "preprocess": ["select_k_best"]}, "tree"], sample())
    assert [size.df for size in engine.describe().sizes] == [None, None]


@pytest.mark.parametrize("C", [None, 0.1])
def test_logistic_reaches_the_optimum_that_newtons_method_finds(C):
    data = sample(classes=2)
    Z, penalty = np.column_stack([np.ones(60), data.X]), np.diag([0] + [1 / C if C else 0] * 4)
    weights = np.zeros(5)
    for _ in range(20):
        p = expit(Z @ weights)
        hessian = (Z.T * p * (1 - p)) @ Z
        weights += np.linalg.solve(hessian + penalty, Z.T @ (data.y - p) - penalty @ weights)
    # Without a penalty, neither units nor a repeated column may matter.
    X = data.X if C else np.column_stack([data.X * [1e7, 1, 1e-4, 1], data.X[:, 1]])
    described = engine_for([{"type": "logistic", "params": {"C": C}}], dataset(X, data.y, 2), converge=True).describe()
    np.testing.assert_allclose(described.test.scores[0, :, 1], p, atol=1e-9)
    assert described.sizes[0].df == pytest.approx(np.linalg.solve(hessian + penalty, hessian).trace())
    assert not described.diagnostics.unconverged


def test_a_faint_penalty_leaves_all_parameters_of_many_classes():
    learners = [{"type": "logistic", "grid": {"C": [None, 1e7]}}, "lda"]
    sizes = engine_for(learners, sample(classes=3), converge=True).describe().sizes
    assert [size.df for size in sizes] == pytest.approx([10] * 3, abs=1e-4)
