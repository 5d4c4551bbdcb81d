"""`gate`."""

import numpy as np
import pytest
from scipy import stats

from tenfold.errors import InputError
from tests.metrics.made_up import ask

RNG = np.random.default_rng(0)
LIVE = RNG.normal(size=200)
NOISE = RNG.normal(size=200)
NOISE = (NOISE - NOISE.mean()) / NOISE.std()


def gate_of(shift, rules, fields=None, **gate):
    models = {"live": LIVE, "new": LIVE + NOISE + shift}
    return ask("scores", models=models, gate={"reference": "live", "rules": rules, **gate}, **fields or {}).gate


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(("shift", "verdict"), [(0, "pass"), (-0.15, "inconclusive"), (-0.35, "fail")])
def test_a_margin_is_a_one_sided_paired_t_test_with_half_of_the_worst_row(sign, shift, verdict):
    gate = gate_of(
        sign * shift, [{"metric": "mean", "margin": 0.2}], {"higher_is_better": sign > 0, "intervals": False}
    )
    test = stats.ttest_1samp(NOISE + sign * shift, 0, alternative="greater" if sign > 0 else "less")
    (rule,) = gate.rules
    assert (gate.verdict, gate.candidate, rule.verdict, rule.limit) == (verdict, "new", verdict, -0.2 * sign)
    assert rule.bound == pytest.approx(
        test.confidence_interval()[sign < 0] + (sign * NOISE).min() * sign / 400, abs=1e-3
    )
    assert (rule.rows_needed is not None) == (verdict == "inconclusive")


def test_rows_needed_is_the_usual_sample_size_with_the_continuity_correction():
    (rule,) = gate_of(-0.15, [{"metric": "mean", "margin": 0.2}]).rules
    rows = rule.rows_needed
    assert (1.645 + 0.842) / rows**0.5 - NOISE.min() / 2 / rows == pytest.approx(0.05, rel=0.01)


def test_a_rate_at_any_limit_passes_and_fails_one_time_in_twenty_at_worst():
    """Summed exactly over the binomial distribution. Wilson's bounds alone err up to one time in five."""
    hits, limits = np.arange(21), np.linspace(0.005, 0.995, 199)[:, None]
    asked = {"labels": [0, 1], "metrics": ["recall"], "gate": {"rules": [{"metric": "recall", "at_least": 0.8}]}}
    rules = [ask("classification", confusion_matrix=[[5, 5], [20 - k, k]], **asked).gate.rules[0] for k in range(21)]
    for wrong in ([rule.bound for rule in rules] >= limits, [rule.best_case for rule in rules] < limits):
        assert (stats.binom.pmf(hits, 20, limits) * wrong).sum(axis=1).max() == pytest.approx(0.0475, abs=0.0025)


@pytest.mark.parametrize("unit", [1, 1e120])
def test_bounds_reach_further_by_half_of_the_most_extreme_group(unit):
    asked = {"y_true": unit * NOISE, "y_pred": 0 * NOISE, "groups": np.arange(200) // 10, "metrics": ["mse"]}
    (rule,) = ask("regression", gate={"rules": [{"metric": "mse", "at_most": 1}]}, **asked).gate.rules
    interval = ask("regression", confidence=0.9, **asked).metrics["mse"]
    parts = (np.square(NOISE).reshape(20, 10).mean(axis=1) - 1) / 20 * unit**2
    assert [rule.best_case - interval.lower, rule.bound - interval.upper] == pytest.approx(
        [parts.min() / 2, parts.max() / 2]
    )


def test_more_rules_make_failing_harder_but_not_passing():
    one, loose = {"metric": "mean", "margin": 0.2}, {"metric": "mean", "at_least": -9}
    assert [gate_of(-0.33, rules).verdict for rules in ([one], [one, *[loose] * 4])] == ["fail", "inconclusive"]
    assert gate_of(-0.07, [one, *[loose] * 4]).verdict == "pass"


def test_one_segment_can_fail_a_gate():
    side = np.arange(200) % 4
    shift, rules, by = np.where(side == 3, -1, 0.5), [{"metric": "mean", "margin": 0.2}], {"by": {"side": side}}
    assert gate_of(shift, rules, by).verdict == "pass"
    gate = gate_of(shift, rules, by, each_segment=True)
    assert gate.verdict == "fail"
    assert [each.segment.description for each in gate.rules if each.verdict == "fail"] == ["side 3"]


def test_one_model_is_gated_on_any_metric_and_an_undefined_one_never_passes():
    truth = np.arange(100) < 40
    rules = [{"metric": "recall", "at_least": 0.8}, {"metric": "selection_rate", "at_least": 0.2, "at_most": 0.6}]
    asked = {"y_true": truth, "y_pred": truth, "metrics": ["accuracy"], "by": {"ill": truth}}
    gate = ask("classification", gate={"rules": rules}, **asked).gate
    assert [each.verdict for each in gate.rules] == ["pass"] * 3
    assert gate.rules[0].bound == pytest.approx(stats.binomtest(40, 40).proportion_ci(0.9, "wilson").low - 0.5 / 40)
    gate = ask("classification", gate={"rules": rules[:1], "each_segment": True}, **asked).gate
    assert gate.verdict == "inconclusive" and "positive class" in gate.rules[1].reason


@pytest.mark.parametrize(
    ("gate", "said"),
    [
        ({"candidate": "nwe"}, "unknown model 'nwe'"),
        ({"candidate": "new", "reference": "old"}, "unknown model 'old'"),
        ({"candidate": "new", "reference": "new"}, "other than `reference`"),
        ({}, "Set `candidate`"),
        ({"candidate": "new"}, "needs `reference`"),
        ({"reference": "live", "each_segment": True}, "needs `by`"),
        ({"reference": "live", "rules": [{"metric": "roc_auc", "margin": 0}]}, "'live' does not give"),
        ({"reference": "live", "rules": [{"metric": "selection_rate", "margin": 0}]}, "no `margin`"),
        ({"reference": "live", "rules": [{"metric": "expected_cost", "margin": 0}]}, "needs `costs`"),
        ({"reference": "live", "rules": [{"metric": "recal", "margin": 0}]}, "Did you mean 'recall'"),
        ({"reference": "live", "rules": [{"metric": "recall"}]}, "Give `margin`"),
        ({"reference": "live", "rules": [{"metric": "recall", "margin": 2}]}, "give 0.02"),
        ({"candidate": "new", "rules": [{"metric": "error_rate", "at_most": 20}]}, "give 0.2"),
    ],
)
def test_a_faulty_gate_is_refused(gate, said):
    models = {"live": {"y_pred": [0, 1, 1]}, "new": {"y_score": [0.2, 0.4, 0.9]}}
    with pytest.raises(InputError, match=said):
        ask("comparison", y_true=[0, 0, 1], models=models, gate={"rules": [{"metric": "f1", "margin": 0.1}], **gate})


@pytest.mark.parametrize("metric", ["roc_auc", "brier", "accuracy"])
def test_a_copy_of_the_reference_is_not_better_than_it(metric):
    same = {"y_score": stats.norm.cdf(LIVE)}
    gate = {"reference": "live", "rules": [{"metric": metric, "margin": margin} for margin in (0, 0.05)]}
    rules = ask("comparison", y_true=LIVE + NOISE > 0, models={"live": same, "new": same}, gate=gate).gate.rules
    assert [each.verdict for each in rules] == ["inconclusive", "pass"]
