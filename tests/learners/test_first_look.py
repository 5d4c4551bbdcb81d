"""The learners of a study that names none."""

import numpy as np
import pytest

from tenfold.studies import run_study

RNG = np.random.default_rng(0)


def first_look(table, **extra):
    body = {"dataset": {name: np.asarray(column).tolist() for name, column in table.items()}, "target": "y"}
    result = run_study("error", body | {"resampling": {"method": "kfold", "k": 3}} | extra).result
    assert [candidate.failure for candidate in result.candidates] == [None] * 3
    return result, {candidate.name: candidate for candidate in result.candidates}


def test_the_booster_finds_a_curve_in_a_small_table():
    x = np.linspace(0, 6, 45)
    _, found = first_look({"x": x, "y": np.sin(2 * x)})
    assert list(found) == ["baseline", "ridge", "hist_gradient_boosting"]
    assert found["hist_gradient_boosting"].metrics["r2"].value > 0.6 > found["ridge"].metrics["r2"].value


def test_the_linear_model_is_not_misled_by_many_idle_columns():
    X = RNG.normal(size=(40, 60))
    _, found = first_look({**{f"x{place}": column for place, column in enumerate(X)}, "y": RNG.normal(size=60)})
    assert found["ridge"].metrics["r2"].value > -0.4


def test_missing_cells_are_counted_and_learnt_from():
    income, pool = RNG.normal(size=90).astype(object), np.array(["good", "fair", None] * 30)
    income[::5] = None
    result, found = first_look({"income": income, "pool": pool, "y": (income == None) | (pool == None)})  # noqa: E711
    assert (result.data.imputed, result.data.missing_level) == ({"income": 18}, {"pool": 30})
    assert found["logistic"].metrics["accuracy"].value == 1


@pytest.mark.parametrize("rows", [6, 2100])
def test_a_class_of_one_row_fails_no_learner(rows):
    x = np.arange(rows) % 7 / 3
    _, found = first_look({"x": x, "y": ["rare", *["a", "b"] * rows][:rows]})
    assert found["hist_gradient_boosting"].params["early_stopping"] == (rows > 2000)
