"""Identifiers, drift, formulas and series: what keeps a default study from flattering a model."""

from uuid import UUID

import numpy as np
import pytest

from tenfold.errors import InputError
from tenfold.limits import Limits
from tenfold.schemas import validate
from tenfold.studies import STUDIES, run_study
from tenfold.studies.checks import data_warnings
from tenfold.studies.planning import needed_fits
from tenfold.studies.setup import set_up
from tenfold.tables import load_table

RNG = np.random.default_rng(0)
UNIT = np.repeat(np.arange(30), 6)
A, B, C, NOISE = RNG.normal(size=(4, len(UNIT)))
VISITS = {"a": RNG.normal(size=30)[UNIT] + 0.01 * A, "y": RNG.normal(size=30)[UNIT] + 0.1 * NOISE}
DAYS = (np.datetime64("2020-01-01") + np.arange(len(UNIT))).astype(str)
WALK = {"day": DAYS, "a": A, "y": NOISE.cumsum()}
NEAREST = {"type": "knn", "params": {"n_neighbors": 1}}
MINE = {"type": "external", "name": "mine"}


def body(columns, **fields):
    table = {name: np.asarray(values).tolist() for name, values in columns.items()}
    return {"dataset": table, "target": "y", "learners": ["tree"]} | fields


def setup_of(columns, **fields):
    request = validate(STUDIES["error"].request, body(columns, **fields))
    return set_up(request, load_table(request, None, {}.get, Limits()), Limits(), request.resampling)


def codes(setup):
    return {notice.code: notice.message for notice in data_warnings(setup)}


def splits_of(columns, **fields):
    setup = setup_of(columns, **fields)
    return setup.data, list(setup.resampling.split(setup.data, 0))


def test_a_repeating_identifier_gives_the_figures_of_groups():
    columns = VISITS | {"patient_id": UNIT}
    found, told, ignored = (
        run_study("error", body(columns, learners=[NEAREST], **fields)).result
        for fields in ({}, {"groups": "patient_id"}, {"exclude": ["patient_id"]})
    )
    assert found.candidates[0].metrics == told.candidates[0].metrics
    assert found.candidates[0].metrics["mse"].value > 3 * ignored.candidates[0].metrics["mse"].value
    assert (found.data.groups, ignored.data.groups) == ("patient_id", None)
    assert "`exclude`" in {each.code: each.message for each in found.warnings}["grouped_by_identifier"]


@pytest.mark.parametrize("order", [np.arange(180), np.argsort(A)])
@pytest.mark.parametrize("y", [VISITS["y"], VISITS["y"] > 0])
def test_units_with_an_unknown_name_are_kept_together_and_stay_a_feature(order, y):
    columns = {"v1": (UNIT + 1)[order], "a": A, "y": y[order]}
    setup = setup_of(columns)
    assert (setup.report.groups, setup.report.features) == ("v1", ["v1", "a"])
    assert (setup.data.groups == UNIT[order]).all() and "30 units" in codes(setup)["grouped_by_identifier"]
    assert setup_of(columns, features=["v1", "a"]).report.groups is None


def test_growth_within_units_does_not_hide_them():
    assert setup_of({"v1": UNIT, "y": VISITS["y"] + 2 * (np.arange(180) % 6)}).report.groups == "v1"


@pytest.mark.parametrize(
    "columns",
    [
        {"dose": UNIT, "y": np.sin(UNIT / 5) + 0.1 * NOISE},
        {"dose": UNIT, "y": NOISE},
        {"day_of_month": UNIT, "y": VISITS["y"]},
        {"variety": UNIT // 3, "y": VISITS["y"]},
    ],
)
def test_measures_times_and_a_few_codes_are_no_units(columns):
    assert setup_of(columns).report.groups is None


@pytest.mark.parametrize(
    ("name", "values", "treatment"),
    [
        *((name, UNIT, "group") for name in ("id", "subject", "Chick", "patient", "school_id", "townid", "family")),
        ("patient", [f"P{unit}" for unit in UNIT], "group"),
        ("family", np.where(UNIT == 7, "6A", UNIT.astype(str)), "group"),
        ("user_id", UNIT + 2**60, "group"),
        ("id", np.minimum(np.arange(180), 177), "group"),
        ("customer_id", np.where(UNIT < 12, 0, UNIT), "group"),
        ("store_id", UNIT % 4, "category"),
        ("payment_type_id", UNIT, "category"),
        ("zip_code", 10_000 + UNIT, "category"),
        ("school", UNIT, "category"),
        ("shop", [f"S{unit}" for unit in UNIT], "category"),
        ("speaker", [f"SP-{unit:03}" for unit in UNIT], "group"),
        ("device", [str(UUID(int=int(unit) + 2**127)) for unit in UNIT], "group"),
        ("period", [f"FY{1990 + unit}" for unit in UNIT], "category"),
        ("diagnosis", [f"{'CEK'[unit % 3]}{100 + unit}" for unit in UNIT], "category"),
        ("rownames", np.arange(180), "ignored"),
        ("subject", np.arange(180) * 3, "ignored"),
        ("year", 1990 + np.arange(180) % 6, "number"),
        ("family", RNG.poisson(4, 180), "number"),
        ("school", RNG.binomial(20, 0.6, 180), "number"),
        ("paid", UNIT // 2, "number"),
    ],
)
def test_what_becomes_of_a_column(name, values, treatment):
    setup = setup_of(VISITS | {name: values})
    kinds = {each.name: "number" if each.levels is None else "category" for each in setup.data.features}
    assert ("group" if setup.report.groups == name else kinds.get(name, "ignored")) == treatment


def test_rows_without_an_identifier_are_groups_of_their_own():
    data = setup_of(VISITS | {"id": np.where(UNIT == 0, None, UNIT)}).data
    assert len(set(data.groups)) == len(data.group_names) == 29 + 6


def test_two_repeating_identifiers_are_ambiguous_unless_they_agree():
    columns = VISITS | {"patient_id": UNIT, "doctor_id": np.arange(180) % 20}
    with pytest.raises(InputError, match="Set `groups`"):
        setup_of(columns)
    assert setup_of(columns, groups="patient_id").report.features == ["a", "doctor_id"]
    assert setup_of(columns | {"doctor_id": 99 - UNIT}).report.features == ["a"]


@pytest.mark.parametrize(
    ("fields", "groups", "code"),
    [
        ({"features": ["a"]}, "id", "grouped_by_identifier"),
        ({"features": ["a", "id"]}, None, None),
        ({"resampling": {"method": "predefined", "folds": (UNIT % 3).tolist()}}, "id", "grouped_by_identifier"),
        ({"resampling": {"method": "predefined", "folds": [0, 1] * 90}}, None, "repeated_identifier"),
        ({"time": list(range(6)) * 30}, None, "repeated_identifier"),
    ],
)
def test_the_callers_fields_come_first(fields, groups, code):
    setup = setup_of(VISITS | {"id": UNIT}, **fields)
    assert (setup.report.groups, next((each.code for each in setup.warnings), None)) == (groups, code)


def test_too_many_folds_for_groups_that_were_not_asked_for():
    with pytest.raises(InputError, match=r"need 40 groups.*identifier 'id'"):
        setup_of(VISITS | {"id": UNIT}, resampling={"method": "kfold", "k": 40})


def test_the_guards_protect_an_own_model():
    columns = VISITS | {"id": UNIT, "row_no": np.arange(180), "note": [f"n{row}" for row in range(180)]}
    assert setup_of(columns, learners=[MINE]).report.features == ["a", "note"]
    request = validate(STUDIES["error"].request, body(columns, learners=[MINE]))
    for split in needed_fits(STUDIES["error"], request, None, {}.get, Limits()).frame().iter_rows(named=True):
        assert not set(UNIT[split["train"]]) & set(UNIT[sorted(set(split["predict"]) - set(split["train"]))])
    with pytest.raises(InputError, match="drifts"):
        setup_of(WALK, learners=[MINE])
    assert "leaking_feature" in codes(setup_of({"a": A, "b": B, "y": A + B}, learners=[MINE]))


@pytest.mark.parametrize("kind", ["error", "selection", "learning-curve", "bias-variance", "criteria"])
def test_a_drifting_target_is_refused_by_every_study(kind):
    with pytest.raises(InputError, match=r"drifts with 'day'.*`time`"):
        run_study(kind, body(WALK, learners=["linear", "ridge"]))


@pytest.mark.parametrize(
    "columns",
    [
        WALK | {"y": np.arange(180) / 90 + NOISE > 1},
        WALK | {"id": np.arange(180) % 12},
        {"year": 1800 + np.arange(180), "y": WALK["y"]},
        {"date": [int(day.replace("-", "")) for day in DAYS], "y": WALK["y"]},
    ],
)
def test_other_forms_of_drift(columns):
    with pytest.raises(InputError, match="drifts"):
        setup_of(columns)


def test_a_year_that_repeats_is_a_date_in_a_panel_and_not_as_a_model_year():
    year, mixed = 1990 + np.arange(180) % 12, np.random.default_rng(1).permutation(180)
    panel = {"land": np.repeat(list("abcdefghijklmno"), 12), "year": year, "y": year / 4 + NOISE}
    monthly = {"year": 1990 + np.arange(180) // 12, "y": WALK["y"]}
    for columns in (panel, {name: values[mixed] for name, values in panel.items()}, monthly):
        with pytest.raises(InputError, match="drifts with 'year'"):
            setup_of(columns)
    assert setup_of(panel | {"y": NOISE}).report.rows == 180
    cars = {"make": panel["land"], "year": year[mixed], "y": panel["y"][mixed]}
    assert setup_of(cars).report.features == ["make", "year"]


def test_drift_passes_once_the_caller_has_chosen():
    for fields in ({"time": "day"}, {"resampling": {"method": "kfold"}}, {"exclude": ["day"]}):
        assert setup_of(WALK, **fields).report.rows == 180
    assert setup_of({"birth_date": DAYS, "y": WALK["y"]}).report.rows == 180


def test_dates_without_drift_pass():
    for seed in range(30):
        rng = np.random.default_rng(seed)
        assert setup_of(WALK | {"y": rng.exponential(size=180) ** 3}).report.rows == 180
        assert setup_of(WALK | {"y": rng.random(180) < 0.08}).report.rows == 180
        assert setup_of({"day": DAYS[UNIT], "id": UNIT, "y": rng.normal(size=30)[UNIT]}).report.groups == "id"


@pytest.mark.parametrize(
    ("a", "b", "y"),
    [
        (A, B, np.round(A + B, 2)),
        (1000 * A, 1000 * A + B, B),
        (np.exp(A), np.exp(B), np.exp(A - B)),
        (np.where(UNIT < 2, None, A), B, A + B),
        (A, B, A > B),
        (A > 0, np.where(B > 0, "p", "q"), (A > 0) ^ (B > 0)),
    ],
)
def test_columns_that_give_the_target_away_together(a, b, y):
    others = {f"x{place}": values for place, values in enumerate(np.random.default_rng(1).normal(size=(12, 180)))}
    assert "features 'a', 'b' together" in codes(setup_of(others | {"a": a, "b": b, "y": y}))["leaking_feature"]


def test_a_good_fit_a_wide_table_or_an_outlier_is_no_leak():
    spike = np.r_[1e6, np.zeros(179)]
    wide = {f"x{place}": values for place, values in enumerate(np.random.default_rng(1).normal(size=(300, 12)))}
    for columns in (
        {"a": A, "b": B, "y": A + B + 0.1 * NOISE},
        {"a": A, "b": B, "y": A + B + 0.3 * NOISE > 0},
        {"a": A + spike, "b": B + np.roll(spike, 1), "y": NOISE + spike + np.roll(spike, 1)},
        wide | {"y": NOISE[:12]},
    ):
        assert "leaking_feature" not in codes(setup_of(columns))


def panel(spans):
    unit = np.concatenate([np.full(stop - start, place) for place, (start, stop) in enumerate(spans)])
    time = np.concatenate([np.arange(start, stop) for start, stop in spans])
    return {"unit": unit, "t": time, "a": np.cos(time), "y": np.sin(time) + unit}


def test_with_time_and_groups_every_later_row_is_tested_once_on_an_unseen_group():
    data, splits = splits_of(panel([(0, 24)] * 8), time="t", groups="unit")
    assert sorted(np.concatenate([split.test for split in splits])) == list(np.flatnonzero(data.time >= 4))
    for split in splits:
        assert data.time[split.train].max() < data.time[split.test].min()
        assert not set(data.groups[split.train]) & set(data.groups[split.test])


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("gap", [0, 2])
def test_every_series_is_tested_on_its_own_future_and_no_model_sees_any_future(seed, gap):
    rng = np.random.default_rng(seed)
    spans = [(start, start + rng.integers(5, 40)) for start in rng.integers(10, 200, 20)] + [(0, 30)] * 4
    fields = {"time": "t", "series": "unit", "resampling": {"method": "time_series", "gap": gap}}
    data, splits = splits_of(panel(spans), **fields)
    tested = np.concatenate([split.test for split in splits])
    assert (len(set(tested)), len(set(data.series[tested]))) == (len(tested), len(spans))
    for split in splits:
        assert data.time[split.train].max() + gap < data.time[split.test].min()
        assert set(data.series[split.test]) <= set(data.series[split.train])


def test_series_that_run_together_are_split_as_by_time_and_are_a_category():
    columns = panel([(0, 24)] * 3)
    (data, ours), (_, plain) = splits_of(columns, time="t", series="unit"), splits_of(columns, time="t")
    assert [(list(each.train), list(each.test)) for each in ours] == [(list(e.train), list(e.test)) for e in plain]
    assert data.features[0].levels == ("0", "1", "2")
    for fields, words in (({}, "needs `time`"), ({"time": "t", "groups": "a"}, "one of them")):
        with pytest.raises(InputError, match=words):
            setup_of(columns, series="unit", **fields)


def test_own_marks_may_cut_each_series_at_its_own_time():
    columns = panel([(0, 10), (20, 30)])
    resampling = {"method": "holdout", "test": (columns["t"] % 10 > 7).tolist()}
    assert len(splits_of(columns, time="t", series="unit", resampling=resampling)[1][0].test) == 4
    with pytest.raises(InputError, match="Not every test row is later"):
        splits_of(columns, time="t", resampling=resampling)


def test_the_estimand_says_whether_the_units_are_known():
    for field, words in (("groups", "All 8 groups were tested as unseen"), ("series", "All 8 series")):
        result = run_study("error", body(panel([(0, 24)] * 8), time="t", **{field: "unit"})).result
        assert words in result.estimand.description


@pytest.mark.parametrize("kind", ["error", "selection"])
def test_the_download_carries_the_columns_that_name_a_row(kind):
    named = {"day": DAYS, "shop": np.array(["007", "010"] * 90), "order_id": 3 * np.arange(180), "row": np.arange(180)}
    columns = named | {"a": A, "y": np.where(UNIT == 20, None, B)}
    lines = run_study(kind, body(columns, time="day", series="shop", learners=["linear", "tree"])).predictions
    for name, values in named.items():
        assert lines["source_row" if name == "row" else name].to_list() == values[lines["row"]].tolist()


def test_leaving_one_group_out_makes_no_class_rare():
    columns = {"site": np.repeat([0, 1, 2, 3], [120, 40, 17, 3]), "a": A, "y": np.arange(180) % 2}
    result = run_study("error", body(columns, groups="site", resampling={"method": "loo"})).result
    assert "rare_class" not in [notice.code for notice in result.warnings]
