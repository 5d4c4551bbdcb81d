import pickle

import numpy as np
import pytest
from scipy import stats

from tenfold.errors import InputError
from tenfold.inference.curves import class_curves
from tenfold.inference.distributions import holm
from tenfold.metrics import METRICS, Predictions, Scorer, catalog, find_metric
from tenfold.metrics.ordering import steps
from tenfold.tables import Dataset
from tests.metrics.made_up import REGRESSION, applicable, ask, names, predictions, score

BOUNDS = np.array([0, 30, 60, 90, 121])


def study(classes, **fields):
    """Two candidates' predictions of shuffled rows."""
    first, order = predictions(classes, 121), np.random.default_rng(3).permutation(121)
    both = {name: np.stack([first[name][order], first[name][::-1]]) for name in first.keys() - {"y_true"}}
    data = Dataset(np.zeros((121, 1)), first["y_true"], (), tuple(range(classes)) or None, 1 if classes == 2 else None)
    return data, Predictions(order, BOUNDS, both["y_pred"], both.get("y_score"), **fields)


def alone(classes, data, made, candidate, part, weights):
    columns = {"y_true": data.y[made.rows[part]], "y_pred": made.values[candidate, part]}
    columns |= {"y_score": made.scores[candidate, part]} if classes else {}
    found = score(classes, columns, metrics=names(classes), weights=weights[made.rows[part]], intervals=False)
    return {name: np.nan if each.value is None else each.value for name, each in found.metrics.items()}


@pytest.mark.parametrize("classes", [REGRESSION, 2, 3])
def test_batches_match_requests_for_each_candidate_split_and_weighting(classes):
    data, made = study(classes)
    scorer, weights = Scorer(data, made), np.stack([np.ones(121), np.random.default_rng(4).poisson(1.0, 121)])
    parts = [slice(None), *map(slice, BOUNDS[:-1], BOUNDS[1:])]
    expected = [[[alone(classes, data, made, c, part, w) for part in parts] for c in range(2)] for w in weights]
    for metric in set(applicable(classes)) - {METRICS["deviance"]}:
        table = np.array([[[each[metric.name] for each in own] for own in row] for row in expected])
        whole = table[..., 0] if metric.pooled else np.nanmean(table[..., 1:], axis=-1)
        np.testing.assert_allclose(scorer.by_split(metric, weights), table[..., 1:], atol=1e-12, err_msg=metric.name)
        np.testing.assert_allclose(scorer.score(metric, weights), whole, atol=1e-12, err_msg=metric.name)
        np.testing.assert_allclose(scorer.score(metric), whole[0], atol=1e-12, err_msg=metric.name)
        np.testing.assert_allclose(scorer.influence(metric).mean(axis=-1), 0, atol=1e-9, err_msg=metric.name)
        if (losses := scorer.losses(metric)) is not None:
            np.testing.assert_allclose(scorer.from_loss(metric, losses.mean(axis=-1)), whole[0], err_msg=metric.name)


def test_failed_candidates_and_scores_that_are_no_probabilities_give_nan():
    failed, uncalibrated = (
        Scorer(*study(2, **each)) for each in ({"failures": {1: "?"}}, {"outputs": np.array([1, 2])})
    )
    assert np.isnan(failed.score(METRICS["accuracy"])).tolist() == [False, True]
    assert np.isnan(uncalibrated.score(METRICS["brier"])).tolist() == [True, False]
    assert np.isfinite(uncalibrated.score(METRICS["roc_auc"])).all()


def test_leave_one_out_has_no_auc_but_has_an_accuracy():
    data, made = study(2)
    scorer = Scorer(data, Predictions(made.rows, np.arange(122), made.values, made.scores))
    assert np.isnan(scorer.score(METRICS["roc_auc"])).all()
    assert scorer.score(METRICS["accuracy"])[0] == np.mean(made.values[0] == data.y[made.rows])
    assert np.sum(scorer.confusion_matrix(0)) == 121
    assert class_curves(scorer.sample(0), 200, True)[0].roc.tpr[-1] == 1


@pytest.mark.parametrize("rows", [50, 20_000])
def test_steps_are_dense_ranks_even_of_values_one_bit_apart(rows):
    rng = np.random.default_rng(5)
    awkward = [0.0, -0.0, np.inf, -np.inf, 5e-324, -5e-324]
    close = (1 + rng.integers(rows, size=rows) * 2.0**-52) * rng.choice([-1, 1], rows)
    values = rng.permutation(np.concatenate([close, rng.normal(size=rows).round(2), rng.normal(size=rows), awkward]))
    np.testing.assert_array_equal(steps(values).of_row + 1, stats.rankdata(values, "dense"))


def test_holm():
    assert holm([0.01, None, 0.04, 0.03, 0.5]) == pytest.approx([0.04, None, 0.09, 0.09, 0.5])


def test_the_registry():
    assert {entry.name for entry in catalog()} == METRICS.keys()
    assert pickle.loads(pickle.dumps(METRICS["mse"])) is METRICS["mse"]
    assert METRICS["mean_error"].badness(np.array([np.nan, -3.0, 1.0])).argmin() == 2
    with pytest.raises(InputError, match="Did you mean 'roc_auc'"):
        find_metric("rocauc", (0, 1), 1, "/metrics/0")
    with pytest.raises(InputError, match="not a metric for regression"):
        find_metric("f1", None, None, "/metrics/0")


def test_a_rare_class_in_large_groups_leaves_balanced_accuracy_as_certain_as_its_parts():
    rows = np.arange(4000)
    found = ask("classification", y_true=rows % 20 == 0, y_pred=rows == 1, groups=rows // 200).metrics
    parts = [found["sensitivity"], found["specificity"]]
    assert found["balanced_accuracy"].upper < np.mean([part.upper for part in parts]) + 0.03
    assert found["balanced_accuracy"].lower > np.mean([part.lower for part in parts]) - 0.05
