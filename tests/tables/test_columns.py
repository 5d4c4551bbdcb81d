from datetime import UTC, datetime

import numpy as np
import pytest

from tests.tables.reading import column_file, fields_of, prepared, refusal, table_of


def numbers(cells, delimiter="\t", **options):
    return fields_of(column_file(cells, delimiter), **options).numbers("a", "/a", infinite=True)


def days(*moment):
    return datetime(*moment, tzinfo=UTC).timestamp() / 86_400


@pytest.mark.parametrize("repeats", [1, 600])
@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", " 2.5 ", "-3e2", ".5", "+4", "−7"], [1, 2.5, -300, 0.5, 4, -7]),
        (["1,5", "2", "0,125", "1,250"], [1.5, 2, 0.125, 1.25]),
        (["1,234.5", "1,000", "12,34,567"], [1234.5, 1000, 1234567]),
        (["1.234,5", "1.000", "1 000,25"], [1234.5, 1000, 1000.25]),
        (["$1,200.50", "-$3", "($4)", "5 €"], [1200.5, -3, -4, 5]),
        (["12.5%", "50 %"], [0.125, 0.5]),
        (["1", "NA", "NaN", "null", "None", "?", "", "#N/A"], [1, *[np.nan] * 7]),
        (["inf", "-inf", "1"], [np.inf, -np.inf, 1]),
    ],
)
def test_numbers_as_people_write_them(cells, expected, repeats):
    np.testing.assert_array_equal(numbers(cells * repeats), expected * repeats)


def test_floats_are_read_exactly_under_either_decimal_mark():
    random = np.random.default_rng(0)
    values = random.normal(size=500) * 10.0 ** random.integers(-30, 30, 500)
    for spell in (repr, lambda value: f" {value!r} ", lambda value: repr(value).replace(".", ",")):
        np.testing.assert_array_equal(numbers(map(spell, values.tolist()), ";"), values)


def test_a_mark_that_could_be_either_asks_for_decimal():
    refusal(lambda: numbers(["1,234", "12"]), "'1,234'", "row 1", "`decimal`")
    refusal(lambda: numbers(["12", "1.234"], ";"), "'1.234'", "row 2", "`decimal`")
    assert numbers(["1,234", "12"], decimal=".").tolist() == [1234, 12]
    assert numbers(["1,234", "12"], decimal=",").tolist() == [1.234, 12]
    assert numbers(["1.234", "12"], ",").tolist() == [1.234, 12]
    assert fields_of("a;b\n1.234;0,5\n12;1\n").numbers("a", "/a").tolist() == [1234, 12]


def test_na_values_also_name_numbers():
    np.testing.assert_array_equal(numbers(["1", "-999.0", "gone"], na_values=[-999, "gone"]), [1, np.nan, np.nan])


@pytest.mark.parametrize("rows", [4, 3000])
def test_a_stray_word_never_turns_numbers_into_categories(rows):
    file = column_file([*(row / 2 for row in range(rows)), "oops"])
    refusal(lambda: prepared(file, target="y"), "'a'", "'oops'", f"row {rows + 1}", "na_values", "column_types")
    refusal(lambda: prepared(file, target="a"), "'oops'")
    assert np.isnan(prepared(file, target="y", na_values=["oops"]).data.X[-1, 0])
    assert len(prepared(file, target="y", column_types={"A": "category"}).data.features[0].levels) == rows + 1
    assert [warning.code for warning in table_of(file).describe().warnings] == ["ambiguous_column"]


def test_numbers_mostly_below_a_limit_and_numbers_with_units_are_not_categories():
    refusal(lambda: prepared(column_file(["<0.1"] * 20 + [0.5, 0.7, 1.2]), target="y"), "'<0.1'")
    refusal(lambda: prepared(column_file([f"{row % 9}.5 kg" for row in range(40)]), target="y"), "'0.5 kg'")


def test_codes_that_mix_digits_and_letters_are_categories_with_a_warning():
    result = prepared(column_file(["1", "2", "3", "4", "5", "A1", "B2", "C3", "D4"] * 4), target="y")
    assert len(result.data.features[0].levels) == 9
    assert [warning.code for warning in result.warnings] == ["mixed_column"]


@pytest.mark.parametrize("cells", [["0", "1", "2", "3+"], ["1", "2", "3", "4", "1OT"], ["car", "car", "1", "2"]])
def test_a_few_whole_numbers_beside_a_code_that_is_no_stray_are_categories(cells):
    result = prepared(column_file(cells * 10), target="y")
    assert result.data.features[0].levels == tuple(sorted(set(cells)))
    assert [warning.code for warning in result.warnings] == ["mixed_column"]


@pytest.mark.parametrize("strays", [["1O"], ["refused"] * 6])
def test_a_typo_or_a_word_that_may_mean_missing_is_refused_among_a_few_numbers_too(strays):
    refusal(lambda: prepared(column_file([1, 2, 3] * 10 + strays), target="y"), repr(strays[0]), "na_values")


def test_a_range_of_days_is_no_date():
    file = column_file(["July 21-25", "August 18-22", "May 3-10"] * 4)
    assert len(prepared(file, target="y").data.features[0].levels) == 3


@pytest.mark.parametrize("cell", ["[0.14 0.86]", "tensor(0.86)"])
def test_a_printed_array_is_named(cell):
    refusal(lambda: numbers([cell]), "printed array")


def test_only_na_is_missing_in_a_text_feature():
    beside_empty_cells = column_file(["EU", "NA", ""])
    assert prepared(beside_empty_cells, target="y").data.features[0].levels == ("EU", "NA")
    file = column_file(["EU", "NA", "None", "?"])
    assert prepared(file, target="y").data.features[0].levels == ("?", "EU", "None")
    assert prepared(file, target="y", na_values=[]).data.features[0].levels == ("?", "EU", "NA", "None")


def test_levels_that_are_alike():
    def levels(cells, **options):
        result = prepared(column_file(cells), target="y", **options)
        return result.data.features[0].levels, [warning.code for warning in result.warnings]

    assert levels(["male", "Male ", "female"]) == (("Male", "female"), ["similar_levels"])
    assert levels(["AA", "Aa", "aa"]) == (("AA", "Aa", "aa"), ["similar_levels"])
    assert levels(["m", "M", "f"], similar_labels="merge") == (("M", "f"), [])
    assert levels(["male", "Male"], similar_labels="keep") == (("Male", "male"), [])


@pytest.mark.parametrize("repeats", [1, 1200])
@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("2024-03-25", (2024, 3, 25)),
        ("2024-03-25 14:30:05", (2024, 3, 25, 14, 30, 5)),
        ("2024-03-25T14:30:05.5Z", (2024, 3, 25, 14, 30, 5, 500_000)),
        ("2024-03-25T14:30:00-02:30", (2024, 3, 25, 17)),
        ("25.03.2024", (2024, 3, 25)),
        ("3/25/2024 12:30 AM", (2024, 3, 25, 0, 30)),
        ("3/25/24 2:30 PM", (2024, 3, 25, 14, 30)),
        ("25-Mar-99", (1999, 3, 25)),
        ("March 5, 2024", (2024, 3, 5)),
        ("2024-03", (2024, 3, 1)),
        ("sept 2024", (2024, 9, 1)),
        ("Mar-2024", (2024, 3, 1)),
        ("2nd september 2024", (2024, 9, 2)),
        ("Mon, 25 Mar 2024 14:30:05 GMT", (2024, 3, 25, 14, 30, 5)),
        ("Monday, March 25, 2024 2:30pm", (2024, 3, 25, 14, 30)),
        ("2024/3/5 4:30 +0530", (2024, 3, 4, 23)),
        ("2024-03-25 14:30:05+01", (2024, 3, 25, 13, 30, 5)),
        ("25-Mar-69", (1969, 3, 25)),
        ("25-Mar-68", (2068, 3, 25)),
        ("0001-01-01", (1, 1, 1)),
        ("9999-12-31", (9999, 12, 31)),
    ],
)
def test_dates(cell, moment, repeats):
    assert set(fields_of(column_file([cell] * repeats)).time("a", "/time")) == {days(*moment)}


@pytest.mark.parametrize("repeats", [1, 400])
def test_one_column_may_mix_forms_of_dates(repeats):
    cells = ["25/03/2024", "NA", "26/03/24", "2024-03-27", " 28 Mar 2024", "29/03/2024 00:00"] * repeats
    read = fields_of(column_file(cells)).time("a", "/time")
    np.testing.assert_array_equal(read, np.tile(days(2024, 3, 25) + np.array([0, np.nan, 1, 2, 3, 4]), repeats))


@pytest.mark.parametrize("repeats", [2, 1200])
@pytest.mark.parametrize("ending", ["25 25:00 PM", "25 13:00 AM", "25 10:00+99:99", "25 10:00:75", "25 10:61", "32"])
def test_impossible_moments_are_no_dates(ending, repeats):
    file = column_file(["2024-03-24 10:00+01:00"] * repeats + ["2024-03-23", f"2024-03-{ending}"])
    refusal(lambda: fields_of(file).time("a", "/time"), ending, f"row {repeats + 2}")
    assert table_of(column_file([f"2024-03-{ending}"] * repeats)).describe().columns[0].type == "category"


def test_dates_in_digits_alone_must_be_declared():
    file = column_file(["20240325"] * 1200)
    assert fields_of(file).time("a", "/time")[0] == 20240325
    assert fields_of(file, column_types={"a": "date"}).time("a", "/time")[0] == days(2024, 3, 25)


def test_dates_in_an_unknown_order_ask_for_it():
    file = column_file(["01/02/2024", "03/02/2024"])
    refusal(lambda: fields_of(file).time("a", "/time"), "'01/02/2024'", "`date_order`")
    assert fields_of(file, date_order="mdy").time("a", "/time").tolist() == [days(2024, 1, 2), days(2024, 3, 2)]
    assert fields_of(file + "\n13/02/2024\tp").time("a", "/time")[0] == days(2024, 2, 1)


def test_a_stray_word_among_dates_or_times_is_refused():
    refusal(lambda: prepared(column_file(["2024-01-01", "2024-01-02", "soon"]), target="y"), "'soon'", "row 3")
    refusal(lambda: fields_of().time(["Monday", "Tuesday"], "/time"), "'Monday'", "dates")


def test_an_upload_is_described():
    described = table_of("n,day,kind\n1.5,2024-01-31,a\nNA,,NA\n3,2024-02-01 08:00,b\n").describe()
    assert [tuple(column.model_dump().values()) for column in described.columns] == [
        ("n", "number", 1, [1.5, None, 3]),
        ("day", "date", 1, ["2024-01-31", None, "2024-02-01T08:00:00"]),
        ("kind", "category", 1, ["a", None, "b"]),
    ]
    refusal(lambda: table_of("a,b\nx,1\n", column_types={"a": "number"}).describe(), "'x'")
    refusal(lambda: table_of("age,b\n3,1\n", column_types={"agee": "number"}), "Did you mean 'age'")


def test_full_width_digits_are_numbers():
    assert fields_of(column_file(["\uff14\uff0e\uff15", "2"])).numbers("a", "/a").tolist() == [4.5, 2]
