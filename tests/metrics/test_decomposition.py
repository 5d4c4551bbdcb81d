import json
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, log_loss, mean_squared_error, zero_one_loss

from tenfold.inference.decomposition import LOSSES, Sums, decompose

CASES = {case["id"]: case for case in json.loads(Path("tests/reference/awkward-inputs.json").read_text())}


def awkward(name, loss, classes=0):
    given = CASES[name]["input"]
    terms = decompose(
        loss, np.array(given["y_true"]), np.array(given["predictions_per_round"]), classes, confidence=0.95
    )
    return terms, CASES[name]["expected"]


def random_models(loss, classes, models=7, rows=40, seed=0):
    rng = np.random.default_rng(seed)
    if loss == "squared":
        return rng.normal(size=rows), rng.normal(size=(models, rows))
    scores = rng.dirichlet(np.ones(classes), (models, rows))
    return rng.permutation(rows) % classes, scores.argmax(axis=-1) if loss == "zero_one" else scores


def test_small_targets_are_not_truncated():
    terms, expected = awkward("bias-variance-small-targets", "squared")
    assert terms.error.value == pytest.approx(expected["expected_loss"])
    assert terms.bias2_plus_noise.value == pytest.approx(expected["bias_squared_plus_noise"])
    assert terms.variance.value == pytest.approx(expected["variance"])
    assert terms.noise.value is None and terms.bias2.value is None and "noise" in terms.bias2.reason


def test_majority_vote_terms():
    terms, expected = awkward("bias-variance-zero-one-loss", "zero_one", 2)
    vote = terms.majority_vote
    assert terms.error.value == pytest.approx(expected["expected_loss"])
    assert vote.systematic_effect.value == pytest.approx(expected["bias"])
    assert vote.variance.value == pytest.approx(expected["variance"])
    assert vote.variance_effect.value == pytest.approx(expected["net_variance"])


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    ("loss", "reference"),
    [("squared", mean_squared_error), ("zero_one", zero_one_loss), ("brier", brier_score_loss), ("log", log_loss)],
)
def test_terms_sum_to_scikit_learns_mean_loss(loss, reference, classes):
    y, models = random_models(loss, classes, models=23)
    terms = decompose(loss, y, models, classes, confidence=0.95, noise=0.01)
    assert terms.error.value == pytest.approx(np.mean([reference(y, model) for model in models]))
    assert terms.noise.value + terms.bias2.value + terms.variance.value == pytest.approx(terms.error.value)
    for term in (terms.error, terms.variance, terms.bias2_plus_noise, terms.bias2):
        assert term.lower <= term.value < term.upper


def test_zero_one_variance_is_half_the_chance_that_two_models_disagree():
    y, models = random_models("zero_one", 3)
    disagreement = np.mean([np.mean(a != b) for a, b in combinations(models, 2)])
    assert decompose("zero_one", y, models, 3, confidence=None).variance.value == pytest.approx(disagreement / 2)


def test_log_variance_is_the_divergence_from_the_geometric_mean():
    y, models = random_models("log", 3)
    centre = np.exp(np.log(models).mean(axis=0))
    centre /= centre.sum(axis=1, keepdims=True)
    divergence = (centre * np.log(centre / models)).sum(axis=-1).mean()
    assert decompose("log", y, models, 3, confidence=None).variance.value == pytest.approx(divergence * 7 / 6)


def test_sums_merge_and_part_far_from_zero():
    vectors = 1e9 + np.random.default_rng(0).normal(size=(9, 2, 5, 1))
    first, rest, whole = Sums.of(vectors[:2]), Sums.of(vectors[2:]), Sums.of(vectors)
    np.testing.assert_allclose((first + rest).spread, whole.spread, rtol=1e-5)
    np.testing.assert_allclose((whole - first).spread, rest.spread, rtol=1e-5)


def test_the_bayes_classifier_has_a_bias_but_no_systematic_effect():
    loss = LOSSES["zero_one"]
    truth, sums = loss.known(np.array([[0.3, 0.7]]), np.array([0.3])), loss.sums(np.ones((5, 1, 1), dtype=int), 2)
    assert loss.terms(sums, truth)["bias2"].item() == pytest.approx(0.09)
    assert loss.votes(sums, truth)["systematic_effect"].item() == 0


def test_intervals_count_the_models_as_well_as_the_rows():
    rng, covered = np.random.default_rng(1), []
    for _ in range(300):
        models = rng.normal(size=(20, 1)) + 0.5 * rng.normal(size=(20, 200))
        terms = decompose("squared", 1 + rng.normal(size=200), models, confidence=0.95)
        covered.append(
            [t.lower <= truth <= t.upper for t, truth in ((terms.variance, 1.25), (terms.bias2_plus_noise, 2))]
        )
    assert np.mean(covered, axis=0).min() >= 0.9


def test_two_models_give_values_without_intervals():
    terms = decompose("squared", np.zeros(3), np.array([[0.0, 1, 2], [2, 1, 0]]), confidence=0.95)
    assert terms.variance.value == pytest.approx(4 / 3)
    assert terms.variance.lower is None and "three models" in terms.variance.reason


def test_no_mistakes_in_few_rows_leave_a_wide_interval():
    y = np.array([0, 1] * 5)
    assert decompose("zero_one", y, np.tile(y, (4, 1)), 2, confidence=0.95).error.upper > 0.25


def test_overflow_is_undefined():
    y, models = random_models("squared", 0)
    assert decompose("squared", y * 1e160, models * 1e160, confidence=0.95).error.value is None
