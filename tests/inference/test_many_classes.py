"""Exact coverage where an accurate model of many classes makes a binomial number of errors."""

import numpy as np
import pytest
from scipy import stats

from tests.metrics.made_up import ask


def scored(classes, errors):
    matrix = 10 * np.eye(classes, dtype=int)
    for error in range(errors):
        matrix[error % classes, [error % classes, (error + 3) % classes]] += [-1, 1]
    return ask("classification", confusion_matrix=matrix.tolist(), labels=list(range(classes)))


@pytest.mark.parametrize("classes", [10, 20])
def test_every_metric_of_the_matrix_covers(classes):
    found = [scored(classes, errors).metrics for errors in range(14)]
    for rate in (0.01, 0.02):
        chances, beyond_chance = stats.binom.pmf(range(14), 10 * classes, rate), 1 - rate * classes / (classes - 1)
        truths = dict.fromkeys(("balanced_accuracy", "f1_macro", "f1_weighted"), 1 - rate)
        for name, truth in (truths | {"kappa": beyond_chance, "mcc": beyond_chance}).items():
            assert 0.91 < chances @ [each[name].lower <= truth <= each[name].upper for each in found] < 0.999, name


def test_one_error_does_not_rule_out_a_nearly_perfect_class():
    result = scored(10, 1)
    assert result.metrics["kappa"].upper == pytest.approx(0.998, abs=5e-4)
    assert result.per_class[0].metrics["recall"].upper == pytest.approx(1 + np.log(0.95) / 10)
    assert result.per_class[0].metrics["f1"].upper > 0.99
