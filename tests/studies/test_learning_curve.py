import numpy as np
import pytest
from sklearn.linear_model import LinearRegression

from tenfold.errors import InputError
from tenfold.resampling import KFold
from tenfold.studies import run_study
from tenfold.studies.learning_curve.training_sets import from_dataset
from tenfold.tables.dataset import Dataset, Feature

NEAREST = {"type": "knn", "params": {"n_neighbors": 1}}


def study(**body):
    return run_study("learning-curve", body).result


def covers(estimate, truth):
    return estimate.lower <= truth <= estimate.upper


def line(rows, seed=0, **fields):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3))
    return Dataset(X, X[:, 0] + rng.normal(size=rows), tuple(map(Feature, "abc")), **fields)


def least_squares_errors(n, p=3):
    """On test and training rows, for Gaussian inputs and unit noise."""
    return (1 + 1 / n) * (1 + p / (n - p - 2)), 1 - (p + 1) / n


def test_the_errors_are_those_of_plain_scikit_learn_on_the_same_rows():
    data = line(100)
    result = study(
        X=data.X, y=data.y, learners=["linear"], train_size=[10, 1.0], resampling={"method": "kfold", "k": 5}
    )
    sources = from_dataset(data, KFold(k=5), [10, 80], None, seed=0)
    for entry, source in zip(result.candidates, sources, strict=True):
        errors = []
        for split in source.splits:
            squares = (LinearRegression().fit(data.X[split.train], data.y[split.train]).predict(data.X) - data.y) ** 2
            errors.append([squares[split.test].mean(), squares[split.train].mean()])
        assert entry.train_size == len(split.train)
        assert [entry.metrics["mse"].value, entry.train_metrics["mse"].value] == pytest.approx(np.mean(errors, axis=0))


def test_a_problem_gives_the_closed_form_at_every_size_and_noise():
    problem = {"name": "linear", "n": 150, "n_features": 3, "noise_sd": [1, 2]}
    entries = study(problem=problem, learners=["linear"], metrics=["mse"], rounds=100).candidates
    assert [entry.train_size for entry in entries[::2]] == [15, 24, 38, 60, 95, 150]
    for entry in entries:
        test, train = np.multiply(least_squares_errors(entry.train_size), entry.problem["noise_sd"] ** 2)
        assert covers(entry.metrics["mse"], test) and covers(entry.train_metrics["mse"], train)


def test_intervals_count_the_luck_of_small_training_sets():
    """With many test rows and few training rows, that luck is nearly all of the uncertainty."""
    covered = []
    for seed in range(40):
        data = line(1000, seed)
        (entry,) = study(X=data.X, y=data.y, learners=["linear"], metrics=["mse"], train_size=15, seed=seed).candidates
        covered.append([*map(covers, (entry.metrics["mse"], entry.train_metrics["mse"]), least_squares_errors(15))])
    assert np.mean(covered, axis=0).min() >= 0.9


def test_smaller_training_sets_lie_within_larger_ones_and_keep_groups_whole():
    groups = np.arange(200) // 4
    small, large = from_dataset(line(200, groups=groups), None, [20, 100], None, seed=0)
    for few, many in zip(small.splits, large.splits, strict=True):
        assert set(few.train) < set(many.train) and np.array_equal(few.test, many.test)
        assert len(set(groups[few.train])) == 5 and not set(groups[many.train]) & set(groups[many.test])


def test_with_time_the_models_train_on_the_latest_past():
    time = np.random.default_rng(0).permutation(200).astype(float)
    sources = from_dataset(line(200, time=time), None, None, None, seed=0)
    assert sources[-1].train_size == 100
    for source in sources:
        assert len(source.splits) == 5
        for split in source.splits:
            start = time[split.test].min()
            assert sorted(time[split.train]) == list(np.arange(start - source.train_size, start))


def test_classes_and_a_size_too_small_for_the_learner():
    learners = [NEAREST, {"type": "knn", "name": "wide", "params": {"n_neighbors": 25}}]
    result = study(dataset="iris", target="target", learners=learners, train_size=[12, 120], rounds=10)
    few, many, failed, fitted = result.candidates
    assert many.metrics["error_rate"].value < few.metrics["error_rate"].value
    assert few.train_metrics["error_rate"].value == 0 < fitted.train_metrics["error_rate"].value
    assert failed.failure and failed.metrics["accuracy"].value is None and failed.train_metrics["brier"].value is None
    assert "candidate_failed" in [warning.code for warning in result.warnings]


@pytest.mark.parametrize("method", ["holdout", "subsampling", "loo", "time_series"])
def test_every_other_resampling(method):
    data = line(60)
    small, large = study(
        X=data.X, y=data.y, learners=["linear"], train_size=[5, 30], resampling={"method": method}
    ).candidates
    assert small.train_metrics["mse"].value < large.train_metrics["mse"].value
    assert covers(large.metrics["mse"], least_squares_errors(30)[0])


@pytest.mark.parametrize(
    ("settings", "pointer"),
    [
        ({"train_size": [10, 37]}, "/train_size"),
        ({"resampling": {"method": "bootstrap"}}, "/resampling/method"),
        ({"resampling": {"method": "loo"}, "rounds": 5}, "/rounds"),
    ],
)
def test_refusals(settings, pointer):
    with pytest.raises(InputError) as refusal:
        study(X=line(40).X, y=line(40).y, learners=["linear"], **settings)
    assert refusal.value.pointer == pointer


def test_the_training_error_counts_a_rare_class_at_the_end_of_the_table():
    y = (np.arange(1500) >= 1494).astype(int)
    body = {"X": np.arange(1500.0)[:, None].tolist(), "y": y.tolist(), "learners": ["baseline"], "train_size": [1.0]}
    assert study(**body).candidates[0].train_metrics["error_rate"].value == pytest.approx(6 / 1500, rel=0.25)


def test_r2_is_as_sure_as_the_mse_where_each_test_block_is_short():
    time = np.arange(24.0)
    y = time + np.random.default_rng(0).normal(size=24)
    last = study(X=time[:, None].tolist(), y=y.tolist(), time=time.tolist(), learners=["linear"]).candidates[-1]
    assert last.metrics["mse"].upper < 5 and last.metrics["r2"].lower > 0
