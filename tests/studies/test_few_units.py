"""Tables with many rows but few groups, few times or a few extreme targets."""

import numpy as np
import pytest

from tenfold.errors import InputError
from tenfold.reports import build_report
from tenfold.studies import run_study

RIDGES = [{"type": "ridge", "grid": {"alpha": [0.1, 1000]}}]


def panel(times, units=12):
    rng = np.random.default_rng(0)
    x = rng.normal(size=times * units)
    time, unit = np.divmod(np.arange(len(x)), units)
    columns = {"x": x, "t": time, "unit": unit, "y": x + 0.1 * rng.normal(size=len(x))}
    return {"dataset": {name: each.tolist() for name, each in columns.items()}, "target": "y", "features": ["x"]}


def warned(result):
    return {each.code: each.message for each in result.warnings}


@pytest.mark.parametrize("times", [2, 4, 24])
def test_picks_fit_in_the_short_training_sets_of_a_panel(times):
    tuned = [{"type": "ridge", "tune": {"alpha": [1000, 0.1]}}, "baseline"]
    result = run_study("selection", panel(times) | {"time": "t", "series": "unit", "learners": tuned}).result
    assert "candidate_failed" not in warned(result)
    assert (result.chosen.params, result.stability) == ({"alpha": 0.1}, 1)


def test_a_single_time_is_refused_with_its_cause():
    with pytest.raises(InputError, match="all have the same time"):
        run_study("error", panel(1) | {"time": "t", "learners": ["linear"]})


def test_three_groups_are_each_left_out_once_and_the_last_pick_trains_on_two():
    body = panel(20, units=3) | {"groups": "unit", "learners": RIDGES}
    picked, each = run_study("selection", body).result, run_study("error", body).result
    assert picked.estimand.splits == each.estimand.splits == 3
    assert picked.optimism.naive == pytest.approx(each.best.score.value)


@pytest.mark.parametrize("kind", ["error", "selection", "learning-curve"])
def test_few_groups_or_times_are_named_as_the_cause_of_wide_intervals(kind):
    def cause(times, units, **fields):
        result = run_study(kind, panel(times, units) | fields | {"learners": ["linear"]}).result
        return warned(result).get("few_independent_units", "")

    assert "have 4. So" in cause(10, 4, groups="unit")
    assert "more times" in cause(4, 12, time="t")
    assert not cause(4, 12, groups="unit")


def test_a_learning_curve_on_few_groups_has_each_size_once():
    result = run_study("learning-curve", panel(12, units=6) | {"groups": "unit", "learners": ["linear"]}).result
    assert [each.train_size for each in result.candidates] == [12, 24, 48, 60]


def test_extreme_targets_do_not_hide_that_a_model_beats_the_mean():
    rng = np.random.default_rng(4)
    x = np.exp(2 * rng.normal(size=100))
    body = {
        "X": x[:, None].tolist(),
        "y": (x * rng.uniform(0.5, 1.5, 100)).tolist(),
        "learners": ["baseline", "linear"],
    }
    result = run_study("error", body).result
    baseline, linear = (each.metrics for each in result.candidates)
    assert result.differences[0].p_value > 0.05 and linear["mse"].upper > baseline["mse"].value
    assert linear["r2"].lower > 0 and "no_better_than_baseline" not in warned(result)
    assert build_report("studies/error", result, body).finding[0].startswith("For “linear”")


@pytest.mark.parametrize("kind", ["error", "selection", "learning-curve"])
def test_a_training_set_of_one_group_is_tuned_on_its_rows(kind):
    body = panel(20, units=2) | {"groups": "unit", "learners": [{"type": "ridge", "tune": {"alpha": [1000, 0.1]}}]}
    result = run_study(kind, body).result
    assert "candidate_failed" not in warned(result)
    assert (result if kind == "selection" else result.candidates[-1]).metrics["r2"].value > 0.9
