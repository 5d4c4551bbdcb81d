"""The intervals and tests of fixed models against their formulas, with one test for each adjustment."""

import numpy as np
import pytest
from scipy import special, stats

from tenfold.inference.intervals.bootstrap import percentile_bounds
from tenfold.inference.sampling import SamplingDesign
from tests.metrics.made_up import ask

ROWS, Z = 50, stats.norm.ppf(0.975)


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape)


def margin(influence):
    """Student's, with the degrees of freedom that the kurtosis leaves."""
    n = len(influence)
    return stats.t.ppf(0.975, min(n - 1, 2 * n / (stats.kurtosis(influence) + 2))) * stats.sem(influence)


def wilson(rate, trials):
    return np.sort(np.roots([1 + Z**2 / trials, -2 * rate - Z**2 / trials, rate**2]))


def found(endpoint, metric, **body):
    return ask(endpoint, metrics=[metric], **body).metrics[metric]


def gap(metric, truth, field, a, b, **settings):
    models = {"a": {field: a}, "b": {field: b}}
    body = {"task": "classification", "y_true": truth, "models": models, "metrics": [metric]}
    return ask("comparison", **body | settings).differences[0]


def few_positives(scores):
    """DeLong's variance from the wins of the first 10 rows over the others."""
    wins = [each[:10, None] > each[10:] for each in np.atleast_2d(scores)]
    wins = wins[0] - 1.0 * sum(wins[1:])
    return sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1))


@pytest.mark.parametrize(
    ("metric", "loss", "tail"),
    [("mse", np.square, 3), ("mae", np.abs, 1), ("mape", np.abs, 1), ("pinball", lambda error: np.abs(error) / 2, 1)],
)
def test_a_mean_loss_gets_students_interval_on_a_log_scale_stretched_upwards(metric, loss, tail):
    errors = normal(ROWS)
    own = found("regression", metric, y_true=np.ones(ROWS), y_pred=1 - errors, quantile=0.5)
    reach = margin(loss(errors)) / own.value * np.array([-1, 1 + tail / ROWS**0.5])
    assert [own.lower, own.upper] == pytest.approx(own.value * np.exp(reach))


@pytest.mark.parametrize(
    ("metric", "scale", "tail"),
    [
        ("rmse", np.log, 3),
        ("pearson", np.arctanh, 1.5),
        ("kappa_quadratic", np.arctanh, 1),
        ("spearman", np.arctanh, 0),
    ],
)
def test_the_worse_side_is_stretched_for_large_errors_that_the_sample_missed(metric, scale, tail):
    truth, noise = normal(2, ROWS)
    columns = {"y_true": truth, "y_pred": truth + 0.4 * noise}
    if ordinal := metric == "kappa_quadratic":
        columns = {name: np.digitize(each, [-0.8, 0, 0.8]) for name, each in columns.items()}
    own = found("classification" if ordinal else "regression", metric, **columns)
    better, worse = sorted(np.abs(scale(np.array([own.lower, own.upper])) - scale(own.value)))
    assert worse / better == pytest.approx(1 + tail / ROWS**0.5)


def test_r2_is_stretched_downwards_on_the_log_scale_of_what_it_leaves_unexplained():
    truth, errors = normal(2, ROWS)
    own = found("regression", "r2", y_true=truth, y_pred=truth - errors)
    left = 1 - own.value
    reach = margin((errors**2 - left * (truth - truth.mean()) ** 2) / truth.var()) * (1 + 2 / ROWS**0.5)
    assert 1 - own.lower == pytest.approx(left * np.exp(reach / left))


def test_skew_lengthens_one_side_by_the_cornish_fisher_term():
    errors = np.exp(normal(ROWS))
    own = found("regression", "mean_error", y_true=errors, y_pred=0 * errors)
    term = stats.skew(errors) / ROWS**0.5 * (2 * Z**2 + 1) / (6 * Z)
    assert [own.value - own.lower, own.upper - own.value] == pytest.approx(margin(errors) * np.array([1, 1 + term]))


@pytest.mark.parametrize(("metric", "mistake"), [("log_loss", 4), ("deviance", 2 * 4 * ROWS), ("brier", 1)])
def test_confident_probabilities_allow_for_a_mistake_that_the_sample_missed(metric, mistake):
    truth = np.arange(ROWS) % 2
    own = found("classification", metric, y_true=truth, y_score=np.abs(truth - 1e-4 * np.exp(normal(ROWS))))
    assert own.upper - own.value == pytest.approx(Z / 2 * mistake / ROWS, rel=1e-3)


def test_the_median_reaches_half_a_row_further_than_woodruffs_limits():
    own = found("regression", "median_absolute_error", y_true=np.arange(1.0, 27), y_pred=np.zeros(26))
    assert stats.binom.cdf(own.upper - 1, 26, 0.5) - stats.binom.cdf(own.lower - 1, 26, 0.5) > 0.95


def test_a_likelihood_ratio_gets_the_log_interval_with_about_half_a_row_in_each_cell():
    matrix = np.array([[30, 2], [3, 9]])
    own = found("classification", "positive_likelihood_ratio", confusion_matrix=matrix.tolist(), labels=[0, 1])
    flagged, rows = matrix[:, 1] + Z**2 / 8, matrix.sum(axis=1) + Z**2 / 4
    centre, error = np.diff(np.log(flagged / rows))[0], np.sqrt(np.sum(1 / flagged - 1 / rows))
    assert [own.lower, own.upper] == pytest.approx(np.exp(centre + Z * error * np.array([-1, 1])))


def test_without_an_error_to_show_otherwise_a_group_errs_as_one():
    truth = np.arange(400) % 2
    own = found("classification", "error_rate", y_true=truth, y_pred=truth, groups=np.arange(400) // 10)
    assert own.upper == pytest.approx(wilson(0, 40 * (Z / stats.t.ppf(0.975, 39)) ** 2)[1])


def test_many_classes_get_wilsons_interval_at_the_trials_of_the_smoothed_variance():
    hits = np.array([10, 10, 9, 8, 6])
    matrix = np.diag(hits) + np.roll(np.diag(10 - hits), 1, axis=1)
    own = found("classification", "balanced_accuracy", confusion_matrix=matrix.tolist(), labels=list(range(5)))
    added = Z**2 / 8 * np.sqrt(2 / 5)
    recalls = (hits + added) / (10 + 2 * added)
    variance = np.sum(recalls * (1 - recalls) / (10 + 2 * added - 1)) / 5**2
    assert [own.lower, own.upper] == pytest.approx(wilson(0.86, recalls.mean() * (1 - recalls.mean()) / variance))


def test_weights_leave_no_more_than_kishs_rows_even_if_only_light_ones_erred():
    rows = np.arange(200)
    truth, weights = rows % 2, np.where(rows < 100, 1.0, 10.0)
    own = found("classification", "error_rate", y_true=truth, y_pred=truth ^ (rows < 40), weights=weights)
    assert [own.lower, own.upper] == pytest.approx(wilson(own.value, weights.sum() ** 2 / (weights @ weights)))


def test_a_nearly_perfect_average_precision_counts_one_more_misjudged_positive():
    truth = np.isin(np.arange(200), [*range(9), 10])
    own = found("classification", "average_precision", y_true=truth, y_score=-np.arange(200))
    assert own.lower == pytest.approx(wilson(own.value, 11)[0], abs=0.01)


def test_the_auc_of_few_groups_gets_students_quantile():
    truth, groups = np.arange(120) % 2, np.arange(120) // 30

    def reach(confidence):
        scores = normal(120) + truth * (groups % 2)
        own = found("classification", "roc_auc", y_true=truth, y_score=scores, groups=groups, confidence=confidence)
        return special.logit(own.upper) - special.logit(own.value)

    assert reach(0.99) / reach(0.9) == pytest.approx(stats.t.ppf(0.995, 3) / stats.t.ppf(0.95, 3))


def test_the_auc_of_a_small_minority_counts_one_more_of_its_rows_ranked_at_random():
    truth, scores = np.arange(200) < 10, np.append(np.full(10, 170.5), np.arange(190))
    own = found("classification", "roc_auc", y_true=truth, y_score=scores)
    trials = (0.9 * 0.1 + 1 / 20) / (few_positives(scores) + 1 / 20**2)
    assert [own.lower, own.upper] == pytest.approx(wilson(0.9, trials), rel=1e-3)


def test_delongs_test_of_a_small_minority_has_its_degrees_of_freedom():
    truth = np.arange(200) < 10
    scores = normal(2, 200)
    scores[:, :10] = [[2] * 6 + [-0.5] * 4, [0] * 10]
    own = gap("roc_auc", truth, "y_score", *scores)
    assert own.p_value == pytest.approx(2 * stats.t.sf(abs(own.value) / few_positives(scores) ** 0.5, 9))


def test_a_difference_of_rates_on_few_rows_gives_each_model_half_a_row_of_doubt():
    truth = np.arange(2000) < 10
    a, b = np.arange(2000) < 9, np.arange(2000) < 4
    own = gap("recall", truth, "y_pred", a, b, groups=np.arange(2000) % 1000)
    error = np.sqrt(0.5 * 0.5 / 10 + 2 * 0.5 / 10**2)
    assert own.upper - own.value == pytest.approx(stats.t.ppf(0.975, 20) * error, rel=2e-3)


def test_a_paired_bootstrap_of_few_rows_gets_bessels_correction():
    errors = np.abs(normal(2, 6))
    own = gap("mae", np.zeros(6), "y_pred", *errors, task="regression", bootstrap_rounds=20_000)
    assert own.upper - own.value == pytest.approx(margin(errors[0] - errors[1]), rel=0.02)


def test_a_figure_that_rests_on_one_row_has_few_degrees_of_freedom():
    """Resamples omit that row one time in e, and the degrees of freedom are the inverse of that share."""
    rows = np.arange(100)
    own = gap("precision", rows % 2, "y_pred", 1 * (rows == 1), 1 * (rows < 60), confidence=0.6)
    error = (own.value - own.lower) / stats.t.ppf(0.8, np.e)
    assert own.p_value == pytest.approx(2 * stats.t.sf(own.value / error, np.e), abs=1e-3)


@pytest.fixture(scope="module")
def hundred_classes():
    """Every class is alike, so the mean over them is nearly certain and only its bias is left."""
    truth = np.repeat(np.arange(100), 10)
    scores = normal(1000, 100) + 3 * np.eye(100)[truth]
    body = {"y_true": truth, "y_score": scores, "curves": False, "metrics": ["f1_macro", "average_precision"]}
    return ask("classification", **body).metrics


def test_macro_f1_reaches_further_up_because_small_classes_pull_it_down(hundred_classes):
    own = hundred_classes["f1_macro"]
    assert own.upper - own.value > 1.2 * (own.value - own.lower)


def test_average_precision_reaches_further_down_because_small_classes_push_it_up(hundred_classes):
    own = hundred_classes["average_precision"]
    assert own.value - own.lower > 1.5 * (own.upper - own.value)


def test_a_bootstrap_of_few_units_gets_hesterbergs_expanded_percentiles():
    draws = stats.norm.ppf((np.arange(100_000) + 0.5) / 100_000)
    upper = percentile_bounds(draws, SamplingDesign(10), 0.95).upper
    assert upper == pytest.approx(stats.t.ppf(0.975, 9) * np.sqrt(10 / 9), rel=1e-3)
