import numpy as np
import pytest
from scipy import special, stats

from tenfold.metrics import compiled
from tests.metrics.made_up import ask


def two_models(rows, seed=0, gap=0.4):
    rng = np.random.default_rng(seed)
    truth, shared = rng.integers(2, size=rows), rng.normal(size=rows)
    return truth, *(
        special.expit(shared + rng.normal(size=rows) + skill * (2 * truth - 1)) for skill in (0.5 + gap, 0.5)
    )


def compared(truth, a, b, **settings):
    result = ask("comparison", y_true=truth, models={"a": {"y_score": a}, "b": {"y_score": b}}, **settings)
    return {difference.metric: difference for difference in result.differences}


def test_delong_matches_the_sum_over_all_pairs():
    truth, *models = two_models(150)
    models = [scores.round(1) for scores in models]
    a, b = (np.sign(scores[truth == 1, None] - scores[truth == 0]) / 2 for scores in models)
    deviation = np.sqrt(sum((a - b).mean(axis).var(ddof=1) / a.shape[1 - axis] for axis in (0, 1)))
    found, gap = compared(truth, *models)["roc_auc"], (a - b).mean()
    assert found.method == "delong" and found.p_value == pytest.approx(2 * stats.norm.sf(abs(gap) / deviation))
    assert [found.lower, found.upper] == pytest.approx(stats.norm.interval(0.95, gap, deviation))


def test_mcnemar_is_the_exact_binomial_test():
    truth, a, b = two_models(150)
    right_a, right_b = (a >= 0.5) == truth, (b >= 0.5) == truth
    expected = stats.binomtest(int(sum(right_a & ~right_b)), int(sum(right_a != right_b))).pvalue
    found = compared(truth, a, b)
    assert [found[name].p_value for name in ("accuracy", "error_rate")] == pytest.approx([expected] * 2)


@pytest.mark.parametrize(("rounds", "method"), [(500, "paired_bootstrap"), (None, "paired_influence")])
def test_a_mean_loss_agrees_with_the_paired_t_test(rounds, method):
    truth, a, b = two_models(400)
    found = compared(truth, a, b, metrics=["brier"], bootstrap_rounds=rounds)["brier"]
    expected = stats.ttest_rel((a - truth) ** 2, (b - truth) ** 2)
    assert found.method == method and found.p_value < 0.01
    assert found.upper - found.lower == pytest.approx(np.ptp(expected.confidence_interval()), rel=0.1)


@pytest.mark.parametrize("settings", [{}, {"groups": np.arange(60) // 3}, {"bootstrap_rounds": 50}])
def test_identical_models_give_p_of_one(settings):
    truth, a, _ = two_models(60)
    assert {(each.value, each.p_value) for each in compared(truth, a, a, **settings).values()} == {(0, 1)}


def test_copies_within_groups_add_no_evidence():
    columns = two_models(200)
    once = compared(*columns)
    grouped = compared(*(np.repeat(column, 10) for column in columns), groups=np.arange(2000) // 10)
    for name in ("accuracy", "roc_auc", "f1", "log_loss"):
        assert grouped[name].upper - grouped[name].lower == pytest.approx(once[name].upper - once[name].lower, rel=0.15)


@pytest.mark.parametrize(("count", "pairs", "tested"), [(3, 3, 3), (12, 66, 11)])
def test_holm_counts_every_pair(count, pairs, tested):
    rng = np.random.default_rng(0)
    truth = rng.normal(size=200)
    models = {f"m{size}": {"y_pred": truth + size * rng.normal(size=200)} for size in range(1, count + 1)}
    differences = ask("comparison", task="regression", y_true=truth, models=models, metrics=["mae"]).differences
    least = min(differences, key=lambda each: each.p_value)
    assert len(differences) == tested and least.p_adjusted == pytest.approx(pairs * least.p_value, abs=0)


def test_only_shared_metrics_are_compared():
    truth, a, b = two_models(60)
    result = ask("comparison", y_true=truth, models={"a": {"y_score": a}, "b": {"y_pred": b.round()}})
    assert "roc_auc" in result.models["a"].metrics
    assert {difference.metric for difference in result.differences} == result.models["b"].metrics.keys()


def test_threads_change_nothing(monkeypatch):
    usual = compared(*two_models(1500))
    monkeypatch.setattr(compiled, "LARGE", 0)
    assert compared(*two_models(1500)) == usual


def test_one_outlier_does_not_blow_up_the_upper_bound():
    errors = np.append(np.random.default_rng(0).normal(size=19), 30)
    found = ask("regression", y_true=errors, y_pred=0 * errors).metrics["mse"]
    assert 4 * found.value < found.upper < 25 * found.value
