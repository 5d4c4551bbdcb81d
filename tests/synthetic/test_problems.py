import pickle

import numpy as np
import pytest
from scipy.stats import norm
from sklearn import datasets

from tenfold.errors import InputError
from tenfold.schemas import Spec, validate
from tenfold.synthetic import PROBLEMS, ProblemSpec, catalog

EVERY = [(name, task) for name, family in PROBLEMS.items() for task in family.tasks]


class Holder(Spec):
    problem: ProblemSpec


def sweep(task=None, **spec):
    return validate(Holder, {"problem": spec}).problem.sweep(task)


def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(("name", "task"), EVERY)
def test_the_bayes_model_attains_the_stated_noise(name, task):
    (problem,) = pickle.loads(pickle.dumps(sweep(task, name=name, noise_sd=0.7)))
    data = problem.sample(40_000, rng())
    bayes = problem.bayes(data.X)
    losses = (data.y - bayes) ** 2 if task == "regression" else data.y != bayes.argmax(axis=1)
    assert data.task == task
    assert losses.mean() == pytest.approx(problem.noise(data.X).mean(), abs=0.012)


@pytest.mark.parametrize(("name", "task"), EVERY)
def test_a_larger_sample_extends_a_smaller_one(name, task):
    small, large = (problem.sample(problem.n, rng()) for problem in sweep(task, name=name, n=[20, 50]))
    assert np.array_equal(small.X, large.X[:20])
    assert np.allclose(small.y, large.y[:20])


def test_a_sweep_over_noise_scales_the_same_draws():
    none, some, twice = (problem.sample(30, rng()).y for problem in sweep(name="friedman1", noise_sd=[0, 1, 2]))
    assert np.allclose(twice - none, 2 * (some - none))


@pytest.mark.parametrize("name", ["friedman1", "friedman2", "friedman3"])
def test_friedman_matches_scikit_learn(name):
    X, y = getattr(datasets, f"make_{name}")(5_000, random_state=0)
    (problem,) = sweep(name=name)
    assert np.allclose(problem.bayes(X), y)
    assert np.allclose(problem.inputs(5_000, rng()).mean(axis=0), X.mean(axis=0), rtol=0.05)


def test_gaussian_classes_have_the_textbook_bayes_error_and_their_shares():
    (even,) = sweep(name="gaussian_classes", n_features=5, separation=2)
    assert even.noise(even.inputs(50_000, rng())).mean() == pytest.approx(norm.cdf(-1), abs=0.003)
    (uneven,) = sweep(name="gaussian_classes", shares=[0.6, 0.3, 0.1])
    assert np.bincount(uneven.sample(50_000, rng()).y) / 50_000 == pytest.approx([0.6, 0.3, 0.1], abs=0.01)


def test_waves_keep_their_variance_as_they_grow_complex():
    problems = sweep(name="waves", complexity=[1, 4, 16])
    x = np.linspace(0, 1, 10_000)[:, None]
    assert [problem.setting["complexity"] for problem in problems] == [1, 4, 16]
    assert [problem.bayes(x).var() for problem in problems] == pytest.approx([1, 1, 1], abs=0.01)


def test_esl_problems_have_no_noise_by_default():
    data = sweep(name="esl_linear")[0].sample(80, rng())
    assert data.X.shape == (80, 20)
    assert np.array_equal(data.y, data.X[:, :10].sum(axis=1) > 5)


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"name": "freidman1"}, "friedman1"),
        ({"name": "curve", "nosie_sd": 1}, "noise_sd"),
        ({"name": "curve", "task": "classification"}, "is for regression"),
        ({"name": "noise", "n": 10**6, "n_features": 10**4}, "MAX_CELLS"),
        ({"name": "gaussian_classes", "noise_sd": 0}, "spread"),
        ({"name": "gaussian_classes", "shares": [0.5, 0.1]}, "sum to 1"),
        ({"name": "linear", "n_features": 1, "coefficients": [1, 2]}, "n_features"),
    ],
)
def test_bad_problems_are_refused(spec, words):
    with pytest.raises(InputError, match=words):
        sweep(**spec)


def test_the_catalogue_documents_every_parameter():
    assert [entry.name for entry in catalog()] == list(PROBLEMS)
    assert all(param["description"] for entry in catalog() for param in entry.params.values())
