import numpy as np
import pytest
from sklearn import datasets

from tenfold.tables import SAMPLES, TableSpec, load_table
from tests.tables.reading import AWKWARD, LIMITS, column_file, prepared, refusal, table_of

COUNTING = list(range(101, 113))
AMOUNTS = [310, 25, 77, 1200, 93, 48, 560, 12, 705, 66, 9, 140]
COLUMNS = {"a": [1.5, None, 3, 4], "g": ["u", "u", "v", "w"], "y": [0.5, 1.5, None, 2.5]}


def is_ignored(name, values):
    return name not in prepared(dataset={name: values, "x": [0.5] * 12, "y": [0, 1] * 6}, target="y").report.features


@pytest.mark.parametrize("name", SAMPLES)
def test_samples_are_those_of_scikit_learn(name):
    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    data = prepared(dataset=name, target="target").data
    np.testing.assert_array_equal(data.X, X)
    np.testing.assert_array_equal(data.y, y)
    assert data.task == ("regression" if name == "diabetes" else "classification")


@pytest.mark.parametrize("case", ["pandas-index-column", "id-column"])
def test_identifiers_do_not_leak(case):
    report = prepared(AWKWARD[case]["input"]["csv"], target="label").report
    assert report.features == AWKWARD[case]["expected"]["features"]
    assert len(report.ignored) == 1


@pytest.mark.parametrize("name", ["id", "ID", "customer_id", "PassengerId", "userID", "Order ID", "patientid", "index"])
def test_names_of_identifiers(name):
    assert is_ignored(name, AMOUNTS)


@pytest.mark.parametrize("name", ["humidity", "paid", "body_mass_index", "price_index", "acid", "is_valid", "X", "日"])
def test_measures_are_not_identifiers(name):
    assert not is_ignored(name, AMOUNTS)
    assert not is_ignored(name, [value / 7 for value in AMOUNTS])


def test_values_decide_where_the_name_does_not():
    assert is_ignored("row_no", COUNTING)
    assert is_ignored("name", [f"person {chr(value)}" for value in COUNTING])
    assert not is_ignored("year", COUNTING)
    assert not is_ignored("日", COUNTING)
    assert not is_ignored("index", [value / 7 for value in AMOUNTS])
    assert not is_ignored("day", [f"2024-01-{day:02}" for day in range(1, 13)])


def test_an_identifier_is_a_feature_only_for_those_who_name_it():
    columns = {"id": COUNTING, "x": AMOUNTS, "site": [1, 2, 3] * 4, "y": [0, 1] * 6}
    assert prepared(dataset=columns, target="y", features=["x", "id"]).report.features == ["x", "id"]
    features = prepared(dataset=columns, target="y", groups="site", named={"id", "site"}).data.features
    assert [(feature.name, feature.on_request) for feature in features] == [("id", True), ("x", False), ("site", True)]
    assert prepared(X={"id": COUNTING}, y=[0, 1] * 6).report.features == ["id"]


def test_columns_with_another_role_are_listed_with_it():
    columns = {name: [2, 1, 2, 1] for name in ("x", "site", "day", "fold", "note")} | {"test": ["T", "no", 1, False]}
    reserved = {"/resampling/folds": "fold", "/resampling/test": "test"}
    request = {"groups": "site", "time": "day", "exclude": ["note"], "y": [1, 2, 3, 4]}
    result = prepared(dataset=columns, reserved=reserved, **request)
    assert result.report.features == ["x"]
    assert [column.reason.split("`")[1] for column in result.report.ignored] == [
        "groups",
        "time",
        "folds",
        "exclude",
        "test",
    ]
    taken = result.data.take(np.array([1, 2]))
    assert [column.tolist() for column in taken.columns.values()] == [[0, 1], [False, True]]
    refusal(lambda: prepared(dataset=columns, reserved={"/resampling/test": "fold"}, **request), "has 2")


def test_missing_features_stay_and_rows_without_a_target_go():
    result = prepared(dataset=COLUMNS, target="y", groups="g", task="regression")
    np.testing.assert_array_equal(result.data.X[:, 0], [1.5, np.nan, 4])
    assert (result.data.source.tolist(), result.data.groups.tolist()) == ([0, 1, 3], [0, 0, 1])
    assert (result.report.rows_without_target, result.warnings[0].code) == (1, "missing_target")
    dropped = prepared(dataset=COLUMNS, target="y", missing="drop")
    assert (dropped.data.source.tolist(), dropped.report.rows_dropped) == ([0, 3], 1)


@pytest.mark.parametrize("role", ["groups", "time"])
def test_a_missing_group_or_time_is_refused_unless_its_row_goes(role):
    request = {"dataset": COLUMNS | {"a": [1, 2, 3, 4]}, "target": "y"}
    assert refusal(lambda: prepared(**request, **{role: [1, None, 2, 3]}), "row 2").pointer == f"/{role}"
    assert prepared(**request, **{role: [1, None, 2, 3]}, missing="drop").data.source.tolist() == [0, 3]
    assert prepared(**request, **{role: [1, 2, None, 3]}).data.source.tolist() == [0, 1, 3]


@pytest.mark.parametrize(
    ("cells", "task"),
    [
        (["a", "b", "c"] * 4, "classification"),
        ([3, 7] * 6, "classification"),
        ([0.5, 1.5] * 6, "classification"),
        (["TRUE", "FALSE"] * 6, "classification"),
        ([0.5, 1, 2] * 4, "regression"),
        ([*AMOUNTS, "NA"], "regression"),
    ],
)
def test_the_target_decides_the_task(cells, task):
    assert prepared(column_file(cells), target="a").data.task == task


def test_a_few_whole_numbers_could_be_either_task():
    file = column_file([1, 2, 3] * 4)
    assert refusal(lambda: prepared(file, target="a"), "1, 2, 3", "classification").pointer == "/task"
    assert prepared(file, target="a", hint="regression").data.task == "regression"
    assert prepared(file, target="a", task="classification").data.classes == (1, 2, 3)


def test_the_ways_of_sending_data_agree():
    rows, y = [[1, "u"], [None, "v"], [2.5, None]], [0.5, 1, 2]
    records = [{"x0": a, "x1": b, "y": value} for (a, b), value in zip(rows, y, strict=True)]
    results = [
        prepared(X=rows, y=y),
        prepared(dataset=records, target="y"),
        prepared(dataset=records, X=["x0", "x1"], y="y"),
        prepared("x0,x1,y\n1,u,0.5\n,v,1\n2.5,,2\n", target="y"),
    ]
    for result in results:
        np.testing.assert_array_equal(result.data.X, [[1, 0], [np.nan, 1], [2.5, np.nan]])
        assert result.data.features == results[0].data.features


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        ({}, ["needs data"]),
        ({"dataset": {"price": [1, 2], "x": [1, 2]}, "target": "prise"}, ["Did you mean 'price'"]),
        ({"dataset": {"price": [1, 2], "x": [1, 2]}}, ["`target`", "'price'"]),
        ({"dataset": COLUMNS, "target": "y", "features": ["a", "y"]}, ["names the target"]),
        ({"dataset": COLUMNS, "target": "y", "exclude": ["a", "g"]}, ["No column is left"]),
        ({"dataset": COLUMNS, "target": "y", "positive": 1}, ["two classes"]),
        ({"dataset": COLUMNS, "target": "y", "delimiter": ";"}, ["only applies to a file"]),
        ({"dataset": [1, 2], "target": "y"}, ["records"]),
        ({"X": [[1], [2]], "y": [1, 2, 3]}, ["2 values", "has 3"]),
        ({"X": {"a": [1, 2]}, "y": [1, 2, 3]}, ["2 values", "has 3"]),
        ({"X": [[1], [2, 3]], "y": [1, 2]}, ["row 2"]),
        ({"X": [[1], [float("inf")]], "y": [1, 2]}, ["infinite", "row 2"]),
        ({"X": [[1], [2]], "y": ["a", "a"]}, ["one class"]),
        ({"X": [[1], [2]], "y": ["a", "b"], "task": "regression"}, ["'a'", "Nor is any other", "`task`"]),
        ({"X": 5, "y": [1]}, ["/X", "array"]),
    ],
)
def test_faulty_requests(request_, words):
    refusal(lambda: prepared(**request_), *words)


def test_a_stored_table_keeps_its_settings_until_a_request_changes_them():
    stored = {"abc": table_of("a,y\n1,NA\n2,EU\n", na_values=[], column_types={"a": "category"}).to_bytes()}

    def described(**options):
        table = load_table(TableSpec(dataset="abc", **options), None, stored.get, LIMITS)
        return [column.preview for column in table.describe().columns]

    assert described() == [["1", "2"], ["NA", "EU"]]
    assert described(na_values=["EU"], column_types={"y": "text"}) == [["1", "2"], ["NA", None]]
    refusal(lambda: load_table(TableSpec(dataset="irus"), None, stored.get, LIMITS), "'iris'", status=404)


@pytest.mark.parametrize("name", ["invoice_id", "Unnamed: 0", "Unnamed: 1"])
def test_an_identifier_may_mix_numbers_and_text(name):
    columns = {name: [*map(str, range(536360, 536379)), "C536379"], "x": [*range(20)], "y": ["p", "q"] * 10}
    report = prepared(dataset=columns, target="y").report
    assert (report.features, [column.name for column in report.ignored]) == (["x"], [name])
    refusal(lambda: prepared(dataset=columns, target="y", features=[name]), "'C536379'")
    refusal(lambda: prepared(dataset=columns | {"amount": columns[name]}, target="y"), "'amount'", "`exclude`")
