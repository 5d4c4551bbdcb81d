"""The interval of a cross-validated figure against its formula, with one test for each adjustment."""

import numpy as np
import pytest
from scipy import stats

from tenfold.inference.blocks import Blocks
from tenfold.inference.influence import Influence
from tenfold.inference.sampling import cluster_df
from tenfold.tables.dataset import Dataset
from tests.metrics.made_up import ask

ROWS, FOLDS, Z = 200, 5, stats.norm.ppf(0.975)


def design(repeats, rows=ROWS):
    rng = np.random.default_rng(1)
    folds = [rng.permutation(rows) % FOLDS + FOLDS * repeat for repeat in range(repeats)]
    return {"row_id": np.tile(np.arange(rows), repeats), "folds": np.concatenate(folds)}


def losses(noise, repeats=3, draw="normal"):
    """Repeats by rows."""
    rng = np.random.default_rng(0)
    return getattr(rng, draw)(size=ROWS) + noise * getattr(rng, draw)(size=(repeats, ROWS))


def estimate(loss, metric="mean_error", **settings):
    settings = design(*loss.shape) | settings
    return ask("regression", y_true=0 * loss.ravel(), y_pred=-loss.ravel(), metrics=[metric], **settings).metrics[
        metric
    ]


def margin(loss, paired=False, ratio=FOLDS - 1):
    """The manual's formula, with the degrees of freedom that the kurtosis leaves."""
    (repeats, n), means = loss.shape, loss.mean(axis=0)
    centred = loss - loss.mean(axis=1, keepdims=True)
    s2, w = means.var(), centred.var(axis=0, ddof=1).mean() if repeats > 1 else np.inf
    variance = (s2 + min(ratio * w, s2 - paired * w / repeats if paired else s2)) / (n - 1)
    return stats.t.ppf(0.975, min(n - 1, 2 * n / (stats.kurtosis(means) + 2))) * np.sqrt(variance)


@pytest.mark.parametrize(
    "loss",
    [losses(0), losses(0.2), losses(0.2, 2), losses(2), losses(0, 1), losses(0.2, draw="standard_cauchy")],
    ids=["stable", "measured", "two repeats", "capped", "one repeat", "heavy tails"],
)
def test_the_variance_counts_the_training(loss):
    found = estimate(loss)
    assert [found.value, found.upper - found.value] == pytest.approx([loss.mean(), margin(loss)])


def test_many_repeats_measure_the_same_variance():
    found = estimate(loss := losses(0.3, 8))
    assert found.upper - found.value == pytest.approx(margin(loss), rel=0.02)


def test_a_differences_cap_leaves_out_the_noise_of_the_splits():
    loss, zero = losses(2) + 0.3, np.zeros(3 * ROWS)
    models = {"a": {"y_pred": -loss.ravel()}, "b": {"y_pred": zero}}
    settings = {"task": "regression", "metrics": ["mean_error"], **design(3)}
    (gap,) = ask("comparison", y_true=zero, models=models, **settings).differences
    assert gap.upper - gap.value == pytest.approx(margin(loss, paired=True))
    assert margin(loss, paired=True) < 0.9 * margin(loss)


def test_a_skewed_loss_gets_the_gamma_interval_with_one_more_row_like_the_worst():
    loss = losses(0, 1, "exponential")
    mean, worst = loss.mean(), 2**0.5 * (loss.max() - loss.mean()) / ROWS
    variance = 2 * loss.var(ddof=1) / ROWS * (stats.t.ppf(0.975, ROWS - 1) / Z) ** 2
    ends = [(0.025, mean, variance), (0.975, mean + worst, variance + worst**2)]
    found = estimate(loss, "mae")
    assert [found.lower, found.upper] == pytest.approx([stats.gamma.ppf(p, m**2 / v, scale=v / m) for p, m, v in ends])


def test_the_lower_bound_survives_one_group_with_nearly_all_the_loss():
    groups = np.arange(ROWS) % 4
    found = estimate(np.where(groups == 0, 100.0, 1.0)[None], "mae", groups=groups, folds=groups)
    assert found.lower == pytest.approx(found.value * stats.expon.ppf(0.025))


def test_the_rmse_gets_the_root_of_the_mses_interval():
    mse, rmse = (estimate(losses(0, 1), metric) for metric in ("mse", "rmse"))
    assert [rmse.lower**2, rmse.upper**2] == pytest.approx([mse.lower, mse.upper])


def test_a_model_that_finds_no_positive_counts_what_one_would_add_to_its_f1():
    truth, predicted = np.arange(ROWS) < 20, np.zeros(ROWS, bool)
    found = ask("classification", y_true=truth, y_pred=predicted, metrics=["f1"], **design(1)).metrics["f1"]
    trials, t = 20 / 2, stats.t.ppf(0.975, 23.4)  # Welch's degrees of freedom for 20 and 180 rows.
    assert found.upper == pytest.approx(t**2 / (trials + t**2), rel=1e-3)


def test_worse_than_chance_is_no_evidence():
    truth = np.arange(ROWS) % 2
    scores = np.random.default_rng(0).normal(size=(2, ROWS)) - [truth, 0 * truth]
    models = {"reversed": {"y_score": scores[0]}, "constant": {"y_score": 0 * scores[1]}}
    result = ask("comparison", y_true=truth, models=models, metrics=["roc_auc"], folds=np.arange(ROWS) // 40)
    found = result.models["reversed"].metrics["roc_auc"]
    assert found.value < 0.3 < 0.5 < found.upper and result.differences[0].p_value == 1


def test_uneven_groups_get_hc2_and_bell_mccaffreys_degrees_of_freedom():
    sizes, loss = np.array([120, 40, 20, 10, 10]), losses(0, 1)
    groups, shares = np.repeat(np.arange(5), sizes), sizes / ROWS
    residuals = np.bincount(groups, loss[0] - loss.mean()) / ROWS
    covariance = (np.diag(shares) - np.outer(shares, shares)) / np.sqrt(np.outer(1 - shares, 1 - shares))
    df = np.trace(covariance) ** 2 / np.square(covariance).sum()
    found = estimate(loss, groups=groups, folds=groups)
    expected = stats.t.ppf(0.975, df) * np.sqrt(2 * (residuals**2 / (1 - shares)).sum())
    assert found.upper - found.value == pytest.approx(expected)
    assert cluster_df(np.full(7, 1 / 7)) == pytest.approx(6)


def test_repeats_that_leave_out_the_same_groups_show_nothing_of_the_training():
    loss, groups = losses(0, 2), np.arange(ROWS) % 8
    once = estimate(loss[:1], groups=groups, folds=groups)
    twice = estimate(loss, groups=np.tile(groups, 2), folds=np.append(groups, groups + 8))
    assert twice.model_dump() == pytest.approx(once.model_dump())


def test_only_the_other_groups_of_a_fold_change_between_repeats():
    loss, pairs = losses(0.2)[:, :20], np.arange(40) // 2
    found = estimate(np.repeat(loss, 2, axis=1), groups=np.tile(pairs, 3), folds=design(3, 20)["folds"].repeat(2))
    assert found.upper - found.value == pytest.approx(margin(loss, ratio=(FOLDS - 1) * 4 / 3))


def test_a_sample_of_each_groups_training_rows_measures_what_all_of_them_do():
    groups, (loss, change) = np.arange(ROWS) // 10, np.random.default_rng(0).normal(size=(2, 1, 20))
    once = Blocks.of(Dataset(np.empty((ROWS, 0)), np.zeros(ROWS), (), groups=groups), [np.arange(ROWS)], 1, FOLDS - 1)

    def inflation(rows):
        blocks, zero = once.also_trained(rows), np.zeros(1)
        contrasts = blocks.sums(rows, 0.3 * change[:, groups[rows]])[:, None] / ROWS
        return Influence(blocks, zero, loss / 20, contrasts, blocks.sizes, zero + 19, zero).spread()[1].variance

    assert 1.1 < inflation(np.arange(ROWS)) == pytest.approx(inflation(np.arange(0, ROWS, 2)))


def classified(metric, truth, repeats=3, **settings):
    settings = {name: np.tile(each, repeats) for name, each in (settings | {"y_true": truth}).items()}
    return ask("classification", metrics=[metric], **design(repeats, len(truth)) | settings).metrics[metric]


@pytest.mark.parametrize("size", [1, 10])
def test_a_perfect_score_allows_for_an_unseen_row_or_group(size):
    truth, units = np.arange(ROWS) % 2, ROWS // size
    found, z = (
        classified("error_rate", truth, y_pred=truth, groups=np.arange(ROWS) // size),
        stats.t.ppf(0.975, units - 1),
    )
    assert found.upper == pytest.approx(z**2 / (units + z**2))


def test_identical_but_for_one_row_is_not_a_clear_difference():
    truth = np.tile(np.arange(ROWS) % 2, 3)
    other = np.where(np.tile(np.arange(ROWS), 3) < 1, 1 - truth, truth)
    models = {"a": {"y_pred": other}, "b": {"y_pred": truth}}
    settings = {"task": "classification", "metrics": ["error_rate"], **design(3)}
    (gap,) = ask("comparison", y_true=truth, models=models, **settings).differences
    assert gap.upper - gap.value == pytest.approx(stats.t.ppf(0.975, 2) * 2**0.5 / ROWS, rel=0.02)


def test_a_difference_of_probabilities_needs_no_extra_row():
    truth, scores = np.arange(ROWS) % 2, 0.5 + losses(0.2) / 1000
    models = {"a": {"y_score": scores.ravel()}, "b": {"y_score": np.full(3 * ROWS, 0.5)}}
    (gap,) = ask("comparison", y_true=np.tile(truth, 3), models=models, metrics=["brier"], **design(3)).differences
    assert gap.upper - gap.value == pytest.approx(margin((scores - truth) ** 2, paired=True))


def test_a_metric_of_one_class_counts_the_class_shares_of_the_training():
    rng = np.random.default_rng(0)
    truth = np.arange(4000) % 2
    predicted = np.where(rng.random(4000) < 0.7, truth, 1 - truth)
    for metric, factor in (("recall", 2**0.5), ("balanced_accuracy", 1)):
        fixed = ask("classification", y_true=truth, y_pred=predicted).metrics[metric]
        found = classified(metric, truth, y_pred=predicted)
        assert found.upper - found.lower == pytest.approx(factor * (fixed.upper - fixed.lower), rel=0.06)


def test_a_metric_of_all_classes_counts_their_shares_in_proportion_to_the_imbalance():
    truth = (np.arange(4000) % 4 == 0).astype(int)
    predicted = np.where(np.random.default_rng(0).random(4000) < 0.7, truth, 1 - truth)
    fixed = ask("classification", y_true=truth, y_pred=predicted).metrics["balanced_accuracy"]
    found = classified("balanced_accuracy", truth, y_pred=predicted)
    assert found.upper - found.lower == pytest.approx((1 + 2 / 3) ** 0.5 * (fixed.upper - fixed.lower), rel=0.02)


def test_a_perfect_rate_counts_the_rows_that_it_is_a_rate_of():
    truth = (np.arange(ROWS) < 20).astype(int)
    t = stats.t.ppf(0.975, (1 / 20 + 1 / 180) ** 2 / (1 / (20**2 * 19) + 1 / (180**2 * 179)))
    assert classified("recall", truth, y_pred=truth).lower == pytest.approx(20 / (20 + t**2))


def test_confident_probabilities_allow_for_one_row_that_gave_the_truth_two_percent():
    truth = np.arange(ROWS) % 2
    found = classified("log_loss", truth, y_score=np.abs(truth - 1e-6 * (1 + np.arange(ROWS) % 3)))
    assert found.upper == pytest.approx(stats.expon.ppf(0.975) * 4 / ROWS, rel=1e-3)


def test_the_auc_of_few_positives_gets_delongs_divisor_and_welchs_degrees_of_freedom():
    truth = (np.arange(ROWS) < 10).astype(int)
    scores = np.random.default_rng(0).normal(size=ROWS) + 0.3 * truth
    found, wins = classified("roc_auc", truth, y_score=scores), scores[:10, None] > scores[10:]
    variance, step = sum(wins.mean(axis).var(ddof=1) / wins.shape[1 - axis] for axis in (0, 1)), 1 / 20
    trials, t = (found.value * (1 - found.value) + step) / (variance + step**2), stats.t.ppf(0.975, 10)
    expected = 2 * t * np.sqrt(trials * found.value * (1 - found.value) + t**2 / 4) / (trials + t**2)
    assert found.upper - found.lower == pytest.approx(expected, rel=0.01)


def test_a_mean_over_groups_left_out_in_turn_varies_as_their_own_figures_do():
    """One small group with a reversed ranking moves the mean of the areas, but hardly the pooled area."""
    groups = np.repeat(np.arange(6), [400] * 5 + [4])
    truth = np.arange(len(groups)) % 2
    scores = np.where(groups == 5, -5, 3) * truth + np.random.default_rng(0).normal(size=len(truth))
    found = ask("classification", y_true=truth, y_score=scores, groups=groups, folds=groups).metrics["roc_auc"]
    assert found.lower < found.value - 0.4


def test_a_mean_over_groups_counts_only_those_that_define_it():
    groups, (truth, noise) = np.arange(ROWS) // 10, np.random.default_rng(0).normal(size=(2, ROWS))
    truth[groups >= 3] = 0
    models = {"a": {"y_pred": truth}, "b": {"y_pred": truth + noise}}
    settings = {"task": "regression", "metrics": ["pearson"], "groups": groups, "folds": groups}
    (gap,) = ask("comparison", y_true=truth, models=models, **settings).differences
    gaps = 1 - stats.pearsonr(truth[:30].reshape(3, 10), (truth + noise)[:30].reshape(3, 10), axis=1).statistic
    assert gap.upper - gap.value == pytest.approx(stats.t.ppf(0.975, 2) * 2**0.5 * stats.sem(gaps))


def test_an_auc_within_groups_reaches_to_the_one_that_also_ranks_the_groups():
    groups, rng = np.arange(2000) // 50, np.random.default_rng(0)
    risks = 0.2 + 0.6 * (groups % 2)
    columns = {"y_true": rng.random(2000) < risks, "y_score": risks + rng.random(2000) / 100}
    found = ask("classification", **columns, groups=groups, folds=groups, metrics=["roc_auc"]).metrics["roc_auc"]
    assert found.value < 0.55 < 0.8 < found.upper


def test_an_interval_reaches_across_the_bias_of_small_folds():
    rng = np.random.default_rng(0)
    truth, scores = (np.arange(1000) % 10 == 0).astype(int), rng.random(1000)
    found = ask(
        "classification", y_true=truth, y_score=scores, folds=np.arange(1000) // 10, metrics=["average_precision"]
    ).metrics["average_precision"]
    assert found.lower < 0.1 < 0.25 < found.value


def test_r2_allows_for_the_mean_that_the_predictions_did_not_know():
    """Left out one at a time, the mean of the others scores 1 − (n / (n − 1))², whatever the data."""
    truth = np.random.default_rng(0).normal(size=30)
    found = ask("regression", y_true=truth, y_pred=(truth.sum() - truth) / 29, folds=np.arange(30)).metrics["r2"]
    assert found.value == pytest.approx(1 - (30 / 29) ** 2)
    assert found.upper == pytest.approx(1 - (30 / 29) ** 2 * 29 / 31, abs=1e-6)
