"""`/v1/metrics/scores`."""

import numpy as np
import polars as pl
import pytest
from scipy import stats

from tenfold.errors import InputError
from tests.metrics.made_up import ask, ask_table

RNG = np.random.default_rng(0)
ITEMS = RNG.normal(size=300)
A, B = (ITEMS + RNG.normal(size=(3, 300)) + [[-0.3], [0], [0.4]] for _ in "ab")


def test_single_runs_get_the_paired_t_test_and_right_answers_mcnemars():
    (gap,) = ask("scores", models={"a": A[0], "b": B[0]}).differences
    assert gap.p_value == pytest.approx(stats.ttest_rel(A[0], B[0]).pvalue, rel=0.01)
    a, b = A[0] > 0, B[1] > 0
    result = ask("scores", models={"a": a, "b": b})
    assert result.models["a"].metrics["mean"].value == pytest.approx(a.mean())
    assert result.differences[0].p_value == pytest.approx(stats.binomtest((a > b).sum(), (a != b).sum()).pvalue)


def test_true_and_false_in_a_text_file_are_scores():
    result = ask_table("scores", pl.DataFrame({"a": A[0] > 0, "b": B[0] > 0}), models={"a": "a", "b": "b"})
    assert result.models["a"].metrics["mean"].value == pytest.approx(np.mean(A[0] > 0))


def test_runs_add_the_variance_of_a_two_way_anova():
    result = ask("scores", models={"a": list(A), "b": list(B + 0.5)})
    residuals = [own - own.mean(axis=0) - own.mean(axis=1, keepdims=True) + own.mean() for own in (A, B)]
    residual = sum((each**2).sum() / (2 * 299) for each in residuals) / 900
    items, runs = (A - B).mean(axis=0).var(ddof=1) / 300, np.array([own.mean(axis=1).var(ddof=1) / 3 for own in (A, B)])
    variance = items + runs.sum() - residual
    df = variance**2 / (items**2 / 299 + (runs**2).sum() / 2)
    (gap,) = result.differences
    assert result.runs == {"a": 3, "b": 3} and gap.value == pytest.approx(A.mean() - B.mean() - 0.5)
    assert gap.p_value == pytest.approx(2 * stats.t.sf(abs(gap.value) / variance**0.5, df), rel=1e-3)


def test_runs_may_be_columns_arrays_or_a_matrix():
    table = pl.DataFrame(A.T, schema=["r1", "r2", "r3"])
    wanted = ask_table("scores", table, models={"a": ["r1", "r2", "r3"], "b": "r1"}).differences[0].model_dump()
    for runs in (A, A.tolist()):
        assert ask("scores", models={"a": runs, "b": A[0]}).differences[0].model_dump() == pytest.approx(wanted)
    with pytest.raises(InputError, match="one array for each run"):
        ask("scores", models={"a": A.T})


def test_copies_in_a_group_count_once_and_weights_weigh():
    once = ask("scores", models={"a": A, "b": B}).differences[0]
    copied = ask("scores", models={"a": A.repeat(4, 1), "b": B.repeat(4, 1)}, groups=np.arange(1200) // 4)
    assert copied.differences[0].model_dump() == pytest.approx(once.model_dump())
    weights = RNG.random(300)
    mean = ask("scores", models={"a": A}, weights=weights).models["a"].metrics["mean"]
    assert mean.value == pytest.approx(np.average(A.mean(axis=0), weights=weights))
