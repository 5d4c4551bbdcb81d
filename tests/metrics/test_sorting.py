import subprocess
import sys

import numpy as np
import pytest
from scipy import stats
from sklearn import metrics as sk

from tenfold.metrics import METRICS, compiled, sorting
from tenfold.metrics.sample import Rows, Sample

SHAPES = {
    "signed": lambda rng, n: rng.normal(size=n),
    "every exponent": lambda rng, n: rng.choice([-1, 1], n) * 2.0 ** rng.uniform(-1074, 1023, n),
    "ties": lambda rng, n: rng.choice([-np.inf, -1.5, -0.0, 0.0, 5e-324, 1.0, np.inf], n),
    "a bit apart, and an outlier": lambda rng, n: np.append(1 + rng.integers(n, size=n - 1) * 2.0**-52, -1e300),
    "falling": lambda rng, n: -np.arange(n, dtype=float),
}


@pytest.mark.parametrize(("rows", "interpreted"), [(500, np.inf), (60_000, 0)])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_radix_sort_matches_numpy(shape, rows, interpreted, monkeypatch):
    monkeypatch.setattr(compiled, "_interpreted_up_to", interpreted)
    monkeypatch.setattr(sorting, "_RADIX_FROM", 2)
    values = SHAPES[shape](np.random.default_rng(0), rows)
    np.testing.assert_array_equal(sorting.sorted_values(values), np.sort(values))
    truth = np.arange(rows) % 3 == 0
    auc = METRICS["roc_auc"].value(Sample(Rows(truth, truth, values[:, None], 2, 1)))
    assert auc == pytest.approx(sk.roc_auc_score(truth, stats.rankdata(values)), rel=1e-12)


@pytest.mark.parametrize("decimals", [(9, 9), (3, 9), (9, 1), (3, 3)])
def test_kendalls_tau_matches_scipy_where_it_takes_two_trees(decimals):
    rng = np.random.default_rng(1)
    x, noise = rng.normal(size=(2, 30_000))
    x, y, weights = x.round(decimals[0]), (x + noise).round(decimals[1]), rng.integers(3, size=(2, 30_000))
    expected = [stats.kendalltau(x.repeat(each), y.repeat(each)).statistic for each in (1, *weights)]
    found = [METRICS["kendall"].value(Sample(Rows(x, y), each)) for each in (None, weights * 1.0)]
    np.testing.assert_allclose(np.hstack(found), expected, rtol=1e-10)


def test_a_few_rows_are_scored_without_numba():
    script = """
import sys
from tests.metrics.made_up import predictions, score
for classes in (0, 2, 3):
    score(classes, predictions(classes, 300))
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
