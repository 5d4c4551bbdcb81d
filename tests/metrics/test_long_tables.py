"""`folds`, `row_id`, `model` and `time`, and tables that stack models or repeats."""

import numpy as np
import polars as pl
import pytest

from tenfold.errors import InputError
from tests.metrics.made_up import ask, ask_table

ROWS = 60
RNG = np.random.default_rng(0)
TRUTH = RNG.normal(size=ROWS)
GUESSES = TRUTH + RNG.normal(size=(3, ROWS)) * [[0.5], [1], [2]]
LONG = pl.DataFrame(
    {
        "y_true": np.tile(TRUTH, 3),
        "y_pred": GUESSES.ravel(),
        "number": np.tile(np.arange(ROWS), 3),
        "setting": np.repeat(["low", "middle", "high"], ROWS),
        "fold": np.tile(np.arange(ROWS) % 5, 3),
    }
)
MSE = {"task": "regression", "metrics": ["mse"]}


@pytest.mark.parametrize("shuffled", [False, True])
def test_a_long_table_gives_what_a_wide_one_does(shuffled):
    models = {name: {"y_pred": own} for name, own in zip(("low", "middle", "high"), GUESSES, strict=True)}
    wide = ask("comparison", y_true=TRUTH, models=models, **MSE)
    lines = LONG.sample(fraction=1, shuffle=True, seed=1) if shuffled else LONG
    long = ask_table("comparison", lines, model="setting", row_id="number" if shuffled else None, **MSE)
    assert long.n == ROWS
    for name, own in wide.models.items():
        assert long.models[name].metrics["mse"].model_dump() == pytest.approx(own.metrics["mse"].model_dump())
    p_values = (sorted(each.p_adjusted for each in result.differences) for result in (long, wide))
    assert next(p_values) == pytest.approx(next(p_values))


@pytest.mark.parametrize(
    ("lines", "named"),
    [
        (LONG.rename({"number": "rowIndex"}).sample(fraction=1, shuffle=True, seed=0), '"model": "setting"'),
        (LONG.rename({"number": "sample_id"}), '"row_id": "sample_id"'),
        (LONG.rename({"setting": "model"}).sort("y_pred"), '"model": "model"'),
        (LONG.drop("number"), '"model": "setting"'),
        (LONG.sort("number", "setting").drop("number"), '"model": "setting"'),
    ],
)
def test_stacked_models_are_never_pooled(lines, named):
    with pytest.raises(InputError, match=named):
        ask_table("regression", lines)
    assert ask_table("regression", lines, row_id=False).n == 3 * ROWS


def test_other_tables_are_not_taken_for_stacks():
    lines = np.arange(200)
    for truth in (lines % 2, lines % 50 // 25, RNG.integers(2, size=200)):
        columns = {"y_true": truth, "y_pred": truth, "fold": lines // 50, "id": lines, "shop_id": lines // 4 % 7}
        assert ask_table("classification", pl.DataFrame(columns)).n == 200


@pytest.mark.parametrize("name", ["class_id", "species"])
def test_a_column_that_restates_many_even_classes_is_no_identifier(name):
    truth = RNG.permutation(200) % 20
    lines = pl.DataFrame({"y_true": truth, "y_pred": truth, name: truth + 100, "fold": np.arange(200) % 5})
    assert ask_table("classification", lines, folds="fold").n == 200


@pytest.mark.parametrize("models", [1, 2])
@pytest.mark.parametrize("task", ["regression", "classification"])
def test_repeats_without_a_row_id_never_count_as_more_rows(task, models):
    lines = LONG.drop("setting").with_columns(fold=np.arange(3 * ROWS) // 12)
    lines = lines if task == "regression" else lines.with_columns(pl.col("y_true", "y_pred") > 0)
    lines = lines[np.concatenate([RNG.permutation(ROWS) + ROWS * repeat for repeat in range(3)])]
    endpoint, settings = task, {"folds": "fold"}
    if models > 1:
        lines = pl.concat([lines.with_columns(learner=pl.lit(name)) for name in "ab"])
        endpoint, settings = "comparison", settings | {"task": task, "model": "learner"}
    with pytest.raises(InputError, match='"row_id": "number"'):
        ask_table(endpoint, lines, **settings)
    if task == "regression":
        with pytest.raises(InputError, match="Every value of `y_true` occurs several times"):
            ask_table(endpoint, lines.drop("number"), **settings)
    assert [ask_table(endpoint, lines, row_id=each, **settings).n for each in ("number", False)] == [ROWS, 3 * ROWS]


def test_a_column_of_folds_is_not_passed_over_in_silence():
    assert '"folds": "fold"' in ask_table("regression", LONG.head(ROWS)).warnings[0].message


def test_folds_that_cut_through_groups_are_warned_of():
    def warnings(groups, **settings):
        found = ask_table("regression", LONG.head(ROWS), folds="fold", groups=groups, **settings).warnings
        return [each.message for each in found if each.code == "groups_across_folds"]

    rows = np.arange(ROWS)
    assert "cut through 20 of the groups" in warnings(rows // 3)[0]
    assert warnings(rows % 20) == warnings(rows // 3, time=rows) == []


def test_copies_of_a_row_add_no_evidence():
    once = ask("regression", y_true=TRUTH, y_pred=GUESSES[0], metrics=["mean_error"]).metrics["mean_error"]
    copies = LONG.with_columns(y_pred=np.tile(GUESSES[0], 3))
    thrice = ask_table("regression", copies, row_id="number", metrics=["mean_error"]).metrics["mean_error"]
    assert thrice.upper - thrice.lower == pytest.approx(once.upper - once.lower, rel=0.02)


@pytest.mark.parametrize(
    ("lines", "settings", "cause"),
    [
        (LONG.head(-1), {"model": "setting", "row_id": "number"}, "'high' has no prediction to match"),
        (LONG.sort("y_pred"), {"model": "setting"}, "`y_true` differs"),
        (LONG, {"model": "setting", "row_id": "fold"}, "share a `row_id`"),
        (LONG, {"model": "setting", "folds": "fold", "bootstrap_rounds": 50}, "cannot count `folds`"),
        (LONG, {}, "Give `models`"),
    ],
)
def test_lines_that_do_not_match_are_refused(lines, settings, cause):
    with pytest.raises(InputError, match=cause):
        ask_table("comparison", lines, **MSE | settings)


def test_models_in_the_same_folds_are_not_taken_for_repeats():
    with pytest.raises(InputError, match="several models' and not repeats"):
        ask_table("regression", LONG, row_id="number", folds="fold")


def test_a_row_that_one_model_lacks_can_be_dropped():
    result = ask_table("comparison", LONG.head(-1), model="setting", row_id="number", missing="drop", **MSE)
    assert (result.n, result.dropped) == (ROWS - 1, 2)


def test_time_counts_stretches_of_it():
    errors, time = np.cumsum(RNG.normal(size=500)), RNG.permutation(500)
    rows = {"y_true": errors[time], "y_pred": np.zeros(500), "metrics": ["mae"]}
    assert ask("regression", **rows, time=time).metrics == ask("regression", **rows, groups=time // 50).metrics


@pytest.mark.parametrize("weight_type", ["sampling", "frequency"])
def test_weights_count_with_folds(weight_type):
    weights, folds = RNG.integers(1, 4, size=3000), np.arange(3000) % 5
    truth, zero, settings = RNG.normal(size=3000), np.zeros(3000), {"metrics": ["mean_error"]}
    rows = {"y_true": truth, "y_pred": zero, "weights": weights, "weight_type": weight_type}
    fixed, trained = (ask("regression", **rows, **settings, folds=each).metrics["mean_error"] for each in (None, folds))
    assert trained.value == pytest.approx(fixed.value)
    assert trained.upper - trained.lower == pytest.approx(2**0.5 * (fixed.upper - fixed.lower), rel=0.07)


def test_the_values_of_a_long_table_show_its_task():
    def task(**columns):
        return ask_table("comparison", LONG.with_columns(**columns), model="setting").task

    words = {name: "class " + pl.col(name).round().clip(-1, 1).cast(int).cast(str) for name in ("y_true", "y_pred")}
    assert (task(), task(**words)) == ("regression", "classification")
    with pytest.raises(InputError, match="Set `task`"):
        task(y_true=pl.col("y_true").round(), y_pred=pl.col("y_pred").round())
