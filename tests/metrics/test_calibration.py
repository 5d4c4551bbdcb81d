import re

import numpy as np
import pytest
from scipy import special

from benchmarks.calibration_coverage import METRICS, draw, outcomes
from tenfold.errors import InputError
from tenfold.metrics import calibration_metrics
from tests.metrics.made_up import ask, assert_same, figures, predictions, score
from tests.metrics.test_invariants import calibration_peers


def risks(rows, events="common", design="plain", slope=1.0, seed=0):
    return draw(np.random.default_rng(seed), rows, events, design, slope)


def warned(result):
    return [each.message for each in result.warnings if each.code == "miscalibrated"]


def test_an_overconfident_model_of_a_rare_event_is_shown_up_with_no_settings():
    rng = np.random.default_rng(1)
    said = np.minimum(special.expit(rng.normal(-5, 1.3, 20_000)), 0.099)
    real = special.expit(-2.7 + 0.35 * special.logit(said))
    result = ask("classification", y_true=(rng.random(20_000) < real).astype(int), y_score=said)
    slope, curve = result.metrics["calibration_slope"], result.curves.calibration
    assert slope.lower < 0.35 < slope.upper < 0.6 and f"slope is {slope.value:.2f}" in warned(result)[0]
    assert curve.share == pytest.approx([0.1] * 10, abs=0.03) and curve.error.lower > 0
    assert 2 * curve.smooth.error_if_calibrated < curve.smooth.error.lower < np.abs(real - said).mean()
    assert min(result.curves.decision.thresholds) == 0.001


def test_a_curve_of_the_wrong_shape_is_shown_where_it_is_off_and_not_by_its_slope():
    def real(said):
        return said + 0.3 * said * (1 - said) * np.cos(2 * np.pi * said) + 0.015

    rng = np.random.default_rng(0)
    said = rng.uniform(0.02, 0.98, 20_000)
    result = ask("classification", y_true=(rng.random(20_000) < real(said)).astype(int), y_score=said)
    (message,) = warned(result)
    predicted, observed = map(float, re.findall(r"0\.\d+", message))
    assert result.metrics["calibration_slope"].value == pytest.approx(1, abs=0.1) and "slope" not in message
    assert observed != predicted and observed == pytest.approx(real(predicted), abs=0.04)


@pytest.mark.parametrize("design", ["plain", "groups of 5", "weights"])
@pytest.mark.parametrize("events", ["common", "rare"])
def test_a_calibrated_model_is_seldom_warned_of_and_intervals_hold_the_truth(events, design):
    warnings, *held = np.nanmean(list(outcomes(1000, events, design, 1.0, 100, 0)), axis=0)
    assert warnings <= 0.05 and min(held) >= 0.87 and np.mean(held) < 0.985


def test_copies_of_rows_do_not_make_a_model_miscalibrated_once_they_are_grouped():
    once = risks(300, seed=3)
    copies = {name: np.repeat(once[name], 30) for name in ("y_true", "y_score")}
    alone, grouped = ask("classification", **once), ask("classification", **copies, groups=np.arange(9000) // 30)
    assert warned(ask("classification", **copies)) and not warned(grouped)
    for part in (lambda curves: curves.decision, lambda curves: curves.calibration.smooth):
        widths = [np.median(np.subtract(part(each.curves).upper, part(each.curves).lower)) for each in (alone, grouped)]
        assert widths[1] == pytest.approx(widths[0], rel=0.25)


def test_weights_that_undo_a_case_control_sample_restore_calibration():
    whole = risks(200_000, "rare")
    kept = (whole["y_true"] == 1) | (np.arange(200_000) % 40 == 0)
    truth, scores = whole["y_true"][kept], whole["y_score"][kept]
    weights = np.where(truth == 1, 1, 40)
    assert not warned(ask("classification", y_true=truth, y_score=scores, weights=weights))
    assert warned(ask("classification", y_true=truth, y_score=scores * 0.85, weights=weights))


@pytest.mark.parametrize("design", ["plain", "weights"])
@pytest.mark.parametrize("slope", [0.2, 1, 300])
def test_many_rows_in_bins_give_the_fit_of_the_rows(design, slope, monkeypatch):
    rows = risks(40_000, design=design, slope=slope)
    binned = ask("classification", **rows, metrics=METRICS, curves=False).metrics
    monkeypatch.setattr(calibration_metrics, "_CONDENSED_FROM", np.inf)
    assert_same(figures(binned), figures(ask("classification", **rows, metrics=METRICS, curves=False).metrics), 1e-7)


@pytest.mark.parametrize("count", [2000, 40_000])
def test_probabilities_of_0_and_1_do_not_set_the_slope(count):
    rows = risks(count)
    truth, scores = rows["y_true"], rows["y_score"].round(1)
    inside = (scores > 0) & (scores < 1)
    slope, without = (
        ask("classification", y_true=truth[own], y_score=scores[own], curves=False).metrics["calibration_slope"]
        for own in (slice(None), inside)
    )
    warnings = ask("classification", y_true=truth, y_score=scores, metrics=["calibration_slope"]).warnings
    assert any("slope leaves those rows out" in each.message for each in warnings)
    assert slope.value == pytest.approx(calibration_peers(truth[inside], scores[inside])["calibration_slope"])
    assert (slope.lower, slope.upper) == pytest.approx((without.lower, without.upper), abs=0.01)


@pytest.mark.parametrize("shift", [-25, 0, 8])
def test_the_fit_converges_from_far_away(shift):
    rows = risks(500, slope=0.5)
    scores = special.expit(special.logit(rows["y_score"]) / 3 + shift)
    found = ask("classification", y_true=rows["y_true"], y_score=scores).metrics
    near = calibration_peers(rows["y_true"], special.expit(special.logit(scores) - shift))
    assert found["calibration_slope"].value == pytest.approx(near["calibration_slope"])
    assert found["calibration_intercept"].value == pytest.approx(near["calibration_intercept"] - shift)


@pytest.mark.parametrize(
    ("truth", "scores"),
    [([0, 1] * 10, [0.5] * 20), ([0, 0, 1, 1], [0.1, 0.4, 0.4, 0.9]), ([0] * 9, [0.01] * 8 + [0.2]), ([0, 1], [0, 1])],
)
def test_a_slope_that_does_not_exist_has_a_reason(truth, scores):
    result = ask("classification", y_true=truth, y_score=scores, labels=[0, 1])
    assert result.metrics["calibration_slope"].value is None and result.metrics["calibration_slope"].reason
    assert not warned(result) and np.isfinite(result.curves.calibration.smooth.upper).all()


@pytest.mark.parametrize("design", ["plain", "20 groups", "weights"])
@pytest.mark.parametrize(
    "distort",
    [
        lambda p: special.expit(60 * special.logit(p)),
        lambda p: p.round(1),
        lambda p: p.round(),
        lambda p: np.where(p > 0.5, 1.0, 0.3),
        lambda p: p * 1e-200,
        lambda p: 1 - (p * 4).round() * 2.0**-53,
    ],
)
def test_probabilities_at_the_ends_of_the_scale_still_get_finite_curves(distort, design):
    rows = risks(600, design=design)
    curves = ask("classification", **rows | {"y_score": distort(rows["y_score"])}).curves
    smooth, decision = curves.calibration.smooth, curves.decision
    assert 0 <= smooth.p_value <= 1 and smooth.error.lower <= smooth.error.value <= smooth.error.upper
    assert (np.diff([smooth.lower, smooth.observed, smooth.upper], axis=0) >= 0).all()
    assert (np.diff([decision.lower, decision.net_benefit, decision.upper], axis=0) >= 0).all()


def test_no_events_leave_the_poisson_bound_on_observed_over_expected():
    result = ask("classification", y_true=[0] * 1000, y_score=[0.002] * 1000, labels=[0, 1])
    assert result.metrics["observed_expected"].upper == pytest.approx(3.689 / 2, rel=0.01)


@pytest.mark.parametrize("design", ["plain", "weights", "groups of 5"])
def test_the_decision_curve_matches_brute_force(design):
    rows = risks(4000, design=design)
    rows["y_score"] = rows["y_score"].round(2)
    curve, truth = ask("classification", **rows).curves.decision, rows["y_true"]
    weights, thresholds = rows.get("weights", np.ones(4000)), np.array(curve.thresholds)[:, None]
    treated = np.where(truth == 1, 1, -thresholds / (1 - thresholds))
    gains = treated * (rows["y_score"] >= thresholds)
    benefit = np.average(gains, axis=1, weights=weights)
    np.testing.assert_allclose(
        [curve.net_benefit, curve.treat_all], [benefit, treated @ weights / weights.sum()], 0, 1e-12
    )
    units = ((gains - benefit[:, None]) * weights).reshape(99, -1, 5 if "groups" in rows else 1).sum(axis=-1)
    widths = 2 * 1.96 * np.linalg.norm(units, axis=1) / weights.sum()
    np.testing.assert_allclose(np.subtract(curve.upper, curve.lower)[:60], widths[:60], rtol=0.03)


def test_either_class_can_be_the_positive_one():
    rows = risks(400, slope=0.5)
    one, other = (
        ask("classification", **rows),
        ask("classification", **rows | {"y_true": 1 - rows["y_true"]}, positive=0),
    )
    assert one.curves == other.curves and one.metrics["calibration_slope"] == other.metrics["calibration_slope"]


def test_with_many_classes_the_likeliest_class_is_tested():
    columns = predictions(3, 3000)
    sharp = special.softmax(4 * np.log(columns["y_score"]), axis=1)
    result = score(3, columns | {"y_score": sharp})
    assert "likeliest class" in warned(result)[0] and "calibration_slope" not in result.metrics
    with pytest.raises(InputError, match="positive class"):
        score(3, columns, metrics=["calibration_slope"])


def test_a_comparison_names_the_miscalibrated_model_and_tests_slopes_on_request():
    good, bad = risks(2000), risks(2000, slope=0.5)
    models = {"good": {"y_score": good["y_score"]}, "bad": {"y_score": bad["y_score"]}}
    result = ask("comparison", y_true=good["y_true"], models=models, metrics=["calibration_slope"])
    assert [message[:4] for message in warned(result)] == ["bad:"]
    assert result.differences[0].lower < 0.5 < result.differences[0].upper and result.differences[0].p_value < 1e-6
