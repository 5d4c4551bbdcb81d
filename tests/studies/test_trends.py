import numpy as np
import pytest

from tenfold.studies import run_study


def trends(**body):
    return run_study("learning-curve", body).result.trends


def line(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    return {"X": X, "y": X[:, 0] + rng.normal(size=rows)}


def least_squares(n, p):
    return (1 + 1 / n) * (1 + p / (n - p - 2))


def covers(estimate, truth):
    return estimate.lower <= truth <= estimate.upper


def test_the_gain_and_the_projections_are_those_of_the_closed_form():
    covered = []
    for seed in range(12):
        (trend,) = trends(**line(300, 12, seed), learners=["linear"], metrics=["mse"])
        assert trend.verdict == "gaining" and [each.train_size for each in trend.projected] == [540, 1080]
        covered.append(covers(trend.gain, least_squares(135, 12) - least_squares(270, 12)))
        covered += [covers(each.metrics["mse"], least_squares(each.train_size, 12)) for each in trend.projected]
    assert np.mean(covered) >= 0.85


def test_a_flat_curve_has_levelled_off_and_its_gap_says_what_else_to_try():
    linear, neighbours = trends(**line(2000, 1), learners=["linear", {"type": "knn", "params": {"n_neighbors": 3}}])
    assert linear.verdict == neighbours.verdict == "levelled_off"
    assert "richer model" in linear.summary and "simpler model" in neighbours.summary
    assert neighbours.gap == pytest.approx(2 / 3, rel=0.15)  # σ²(1 + 1/k) on new rows, and σ²(1 − 1/k) on its own.


def test_a_gain_is_positive_whichever_way_the_metric_runs():
    by_error, by_r2 = (trends(**line(200, 10), learners=["linear"], metrics=[name])[0] for name in ("mse", "r2"))
    assert by_r2.gain.lower > 0 and by_r2.relative_gain == pytest.approx(by_error.relative_gain, rel=0.2)


def test_two_sizes_a_doubling_apart_give_their_difference():
    result = run_study("learning-curve", line(200, 10) | {"learners": ["linear"], "train_size": [120, 60]}).result
    large, small = (each.metrics["mse"].value for each in result.candidates)
    assert result.trends[0].gain.value == pytest.approx(small - large)


def test_one_size_a_failed_fit_and_a_perfect_score():
    (alone,) = trends(**line(60, 2), learners=["linear"], train_size=20)
    assert (alone.verdict, alone.gain.value, alone.projected) == ("unclear", None, [])
    (failing,) = trends(**line(200, 2), learners=[{"type": "knn", "params": {"n_neighbors": 30}}])
    assert failing.verdict == "gaining"
    y = np.arange(200) % 2
    (perfect,) = trends(X=y[:, None] * 1.0, y=y, learners=["tree"], rounds=10)
    assert perfect.verdict == "levelled_off" and perfect.projected[0].metrics["accuracy"].value == 1


def test_each_setting_of_a_problem_has_its_trend():
    found = trends(problem={"name": "linear", "n": 100, "noise_sd": [1, 2]}, learners=["linear"], intervals=False)
    assert [each.problem["noise_sd"] for each in found] == [1, 2]
    assert found[1].gain.value == pytest.approx(4 * found[0].gain.value) and found[0].gain.lower is None
