"""Every registered metric, against scikit-learn or SciPy and through the shared invariants."""

from functools import partial
from itertools import permutations

import numpy as np
import pytest
from scipy import optimize, special, stats
from sklearn import metrics as sk
from sklearn.linear_model import LogisticRegression

from tenfold.metrics import METRICS, compiled, ordering, ranking, sample
from tenfold.metrics.sample import Rows, Sample
from tests.metrics.made_up import REGRESSION, applicable, assert_same, figures, names, predictions, score

pytestmark = pytest.mark.parametrize("classes", [REGRESSION, 2, 4])


def peers(classes, y_true, y_pred, y_score=None, weights=None):
    def of(function, values=y_pred, truth=y_true, **settings):
        return function(truth, values, sample_weight=weights, **settings)

    if classes == REGRESSION:
        repeated = [np.repeat(column, 1 if weights is None else weights) for column in (y_true, y_pred)]
        return {
            "mse": of(sk.mean_squared_error),
            "rmse": of(sk.root_mean_squared_error),
            "mae": of(sk.mean_absolute_error),
            "median_absolute_error": sk.median_absolute_error(*repeated),
            "mape": of(sk.mean_absolute_percentage_error),
            "pinball": of(sk.mean_pinball_loss),
            "r2": of(sk.r2_score),
            "mean_error": np.average(y_true - y_pred, weights=weights),
            "pearson": stats.pearsonr(*repeated).statistic,
            "spearman": stats.spearmanr(*repeated).statistic,
            "kendall": stats.kendalltau(*repeated).statistic,
        }
    scores, members = (y_score[:, 1], y_true) if classes == 2 else (y_score, np.eye(classes)[y_true])
    rows = np.repeat(np.arange(len(y_true)), 1 if weights is None else weights)
    # Averaging over every way to break ties shares the places out.
    jitters = np.array(list(permutations(range(classes))))[:, None, :] * 1e-9
    top_two = ((y_score + jitters).argsort(axis=-1)[..., -2:] == y_true[:, None]).any(axis=-1).mean(axis=0)
    found = {
        "accuracy": of(sk.accuracy_score),
        "error_rate": of(sk.zero_one_loss),
        "expected_cost": of(sk.zero_one_loss),
        "balanced_accuracy": of(sk.balanced_accuracy_score),
        "f1_macro": of(sk.f1_score, average="macro"),
        "f1_weighted": of(sk.f1_score, average="weighted"),
        "precision_macro": of(sk.precision_score, average="macro"),
        "recall_macro": of(sk.recall_score, average="macro"),
        "mcc": of(sk.matthews_corrcoef),
        "kappa": of(sk.cohen_kappa_score),
        "kappa_quadratic": of(sk.cohen_kappa_score, weights="quadratic"),
        "roc_auc": of(sk.roc_auc_score, scores, members),
        "roc_auc_ovo": sk.roc_auc_score(y_true[rows], scores[rows], multi_class="ovo"),
        "partial_auc": of(sk.roc_auc_score, scores, members, max_fpr=0.2),
        "average_precision": of(sk.average_precision_score, scores, members),
        "top_k_accuracy": np.average(top_two, weights=weights),
        "log_loss": of(sk.log_loss, scores),
        "deviance": 2 * of(sk.log_loss, scores, normalize=False),
        "brier": of(sk.brier_score_loss, scores),
    }
    if classes == 2:
        found["positive_likelihood_ratio"], found["negative_likelihood_ratio"] = of(sk.class_likelihood_ratios)
        found["sensitivity"] = found["recall"] = of(sk.recall_score)
        found |= {"specificity": of(sk.recall_score, pos_label=0), "npv": of(sk.precision_score, pos_label=0)}
        found |= {"precision": of(sk.precision_score), "f1": of(sk.f1_score), "f_beta": of(sk.fbeta_score, beta=2)}
        found["selection_rate"] = np.mean(y_pred[rows])
        found |= calibration_peers(y_true[rows], scores[rows])
    return found


def calibration_peers(truth, probabilities):
    logits = special.logit(probabilities)
    unpenalised = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-14).fit(logits[:, None], truth)
    return {
        "calibration_slope": unpenalised.coef_[0, 0],
        "calibration_intercept": optimize.brentq(lambda shift: np.sum(truth - special.expit(logits + shift)), -9, 9),
        "observed_expected": truth.sum() / probabilities.sum(),
    }


def everything(classes, columns, **settings):
    """Each figure of the answer with its bounds, those of each class included."""
    result = score(classes, columns, metrics=names(classes), **settings)
    found = figures(result.metrics)
    for place, own in enumerate(getattr(result, "per_class", [])):
        found |= {f"{name} of class {place}": each for name, each in figures(own.metrics).items()}
    return found | figures(getattr(result, "residual_quantiles", {}))


def counts(rows=90):
    return np.random.default_rng(1).integers(0, 4, rows)


@pytest.mark.parametrize(("rows", "weighted"), [(90, False), (90, True), (6000, False), (6000, True)])
def test_values_match_the_peers(classes, rows, weighted):
    columns = predictions(classes, rows) | ({"weights": counts(rows)} if weighted else {})
    expected = peers(classes, **columns)
    for name, estimate in score(classes, columns, metrics=names(classes), weight_type="frequency").metrics.items():
        assert estimate.value == pytest.approx(expected[name], rel=1e-9), name


@pytest.mark.parametrize("design", ["plain", "weights", "groups", "both"])
def test_row_order_changes_nothing_and_bounds_hold_the_value(classes, design):
    extra = {"weights": counts() + 0.5, "groups": np.arange(90) % 30}
    columns = predictions(classes) | {name: extra[name] for name in extra if design in (name, "both")}
    found, order = everything(classes, columns), np.random.default_rng(2).permutation(90)
    assert_same(found, everything(classes, {name: column[order] for name, column in columns.items()}))
    for metric in applicable(classes):
        value, lower, upper = found[metric.name]
        assert metric.low <= lower <= value <= upper <= metric.high and lower < upper, metric.name


def test_frequency_weights_repeat_rows(classes):
    columns = predictions(classes)
    repeated = {name: np.repeat(column, counts(), axis=0) for name, column in columns.items()}
    assert_same(everything(classes, columns, weights=counts(), weight_type="frequency"), everything(classes, repeated))


def test_the_scale_of_sampling_weights_changes_nothing(classes):
    found = partial(everything, classes, predictions(classes))
    assert_same(found(weights=counts() * 1e-200), found(weights=counts() * 1e200))
    assert_same(found(weights=np.full(90, 7.5)), found())


def test_copies_within_groups_add_no_certainty(classes):
    columns = predictions(classes, 300)
    copies = {name: np.repeat(column, 8, axis=0) for name, column in columns.items()}
    once, grouped = everything(classes, columns), everything(classes, copies, groups=np.arange(2400) // 8)
    for name in once.keys() - {"deviance"}:
        assert grouped[name][0] == pytest.approx(once[name][0])
        assert 0.7 < np.ptp(grouped[name]) / np.ptp(once[name]) < 1.3, name


def test_perfect_predictions_still_get_an_interval(classes):
    truth = predictions(classes, 20)["y_true"]
    columns = {"y_true": truth, "y_pred": truth} | ({"y_score": np.eye(classes)[truth]} if classes else {})
    for settings in ({}, {"bootstrap_rounds": 20}, {"groups": np.arange(20) // 2}):
        for name, estimate in score(classes, columns, metrics=names(classes), **settings).metrics.items():
            infinite = name in ("positive_likelihood_ratio", "calibration_slope")
            assert estimate.value is None if infinite else estimate.upper - estimate.lower > 0.02, name


def test_the_bootstrap_agrees_with_the_default_intervals(classes):
    columns = predictions(classes, 1000)
    resampled, usual = everything(classes, columns, bootstrap_rounds=400), everything(classes, columns)
    assert resampled == everything(classes, columns, bootstrap_rounds=400)
    for metric in applicable(classes):
        if metric.name != "median_absolute_error" and (metric.name != "top_k_accuracy" or classes > 2):
            assert np.ptp(resampled[metric.name]) == pytest.approx(np.ptp(usual[metric.name]), rel=0.3), metric.name


@np.errstate(all="ignore")
def test_influence_is_the_derivative_by_a_rows_weight(classes):
    columns, weights, step = predictions(classes), counts() + 0.5, 1e-7
    rows = Rows(*columns.values(), classes=classes, positive=1 if classes == 2 else None)
    for metric in set(applicable(classes)) - {METRICS["median_absolute_error"]}:
        above, below = (metric.value(Sample(rows, weights + change * np.eye(90))) for change in (step, -step))
        slopes = (above - below) / (2 * step) * weights.sum()
        np.testing.assert_allclose(metric.influence(Sample(rows, weights)), slopes, atol=1e-5, err_msg=metric.name)


@np.errstate(all="ignore")
def test_no_information_is_the_value_over_all_pairs_of_rows(classes):
    truth, *predicted = predictions(classes, 30).values()
    settings = {"classes": classes, "positive": 1 if classes == 2 else None}
    own, other = np.divmod(np.arange(900), 30)
    given = Sample(Rows(truth, *predicted, **settings))
    pairs = Sample(Rows(truth[own], *(column[other] for column in predicted), **settings))
    for metric in applicable(classes):
        assert metric.chance(given) == pytest.approx(metric.value(pairs), abs=1e-12), metric.name


@pytest.mark.parametrize("most_kept", [0, 10**6])
@pytest.mark.parametrize("design", [{}, {"weights": counts() + 0.5}, {"groups": np.arange(90) % 30}])
def test_the_paths_for_many_rows_change_nothing(classes, design, most_kept, monkeypatch):
    columns = predictions(classes) | design
    usual = everything(classes, columns)
    monkeypatch.setattr(ranking, "_MOST_KEPT", most_kept)
    monkeypatch.setattr(compiled, "LARGE", 0)
    monkeypatch.setattr(compiled, "_BLOCK", 16)
    monkeypatch.setattr(ordering, "_PACKED_FROM", 0)
    monkeypatch.setattr(sample, "_COMPILED_FROM", 0)
    assert_same(everything(classes, columns), usual)


@pytest.mark.parametrize("design", [{}, {"weights": counts() + 0.5}, {"groups": np.arange(90) % 30}])
def test_kernels_give_the_same_answer_before_they_are_compiled(classes, design, monkeypatch):
    answers = []
    monkeypatch.setattr(ordering, "_PACKED_FROM", 0)
    for interpreted in (np.inf, 0):
        monkeypatch.setattr(compiled, "_interpreted_up_to", interpreted)
        answers.append(score(classes, predictions(classes) | design, metrics=names(classes)))
    assert answers[0] == answers[1]


def test_groups_of_one_row_agree_with_no_groups(classes):
    """Only the first two rows share a group, which takes the path for groups but can hardly change an interval."""
    columns = predictions(classes, 2000) | {"weights": counts(2000) + 0.5}
    alone, grouped = everything(classes, columns), everything(classes, columns, groups=np.arange(2000).clip(1))
    for name in alone:
        assert np.ptp(grouped[name]) == pytest.approx(np.ptp(alone[name]), rel=0.03), name
