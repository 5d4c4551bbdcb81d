import csv
import gzip
import io
import json
import zipfile
from datetime import date
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from xlsxwriter.utility import xl_rowcol_to_cell

from tenfold.errors import TenfoldError
from tenfold.limits import Limits
from tenfold.tables.files import records
from tests.tables.forms import CLEAN, FORMS, FRAME
from tests.tables.reading import fields_of, prepared, refusal, table_of, written


def cells(table):
    return {name: list(column) for name, column in table.cells.items()}


def workbook(**sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        for name, filled in sheets.items():
            sheet = book.add_worksheet(name)
            for place, value in filled.items():
                sheet.write(place, value)
    return buffer.getvalue()


@pytest.mark.parametrize("form", FORMS)
def test_every_ordinary_form_gives_the_values_that_were_saved(form):
    data = prepared(FORMS[form], target="y_true").data
    towns = sorted(set(FRAME["town"]))
    days = [(day - date(1970, 1, 1)).days for day in FRAME["seen"]]
    columns = [FRAME["y_score"], map(towns.index, FRAME["town"]), FRAME["income"], FRAME["member"], days]
    np.testing.assert_array_equal(data.X, np.array([list(column) for column in columns], dtype=float).T)
    assert [feature.levels for feature in data.features] == [None, tuple(towns), None, None, None]
    assert [data.classes[code] for code in data.y] == FRAME["y_true"].to_list()


@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_described_alike(form):
    described = [(column.type, column.missing) for column in table_of(FORMS[form]).describe().columns]
    expected = [("category", 0), ("number", 0), ("category", 0), ("number", 1), ("number", 0), ("date", 0)]
    assert described in (expected, [("number", 0), *expected])


def test_a_type_that_changes_late_is_read_from_all_rows():
    rows = [f"{row},{'' if row < 5000 else 'late'}" for row in range(5001)]
    table = table_of("\n".join(["a,b", *rows, "0.5,later"]))
    assert [(column.type, column.missing) for column in table.describe().columns] == [("number", 0), ("category", 5000)]
    assert fields_of("\n".join(["a,b", *rows, "0.5,later"])).numbers("a", "/a")[-1] == 0.5


@pytest.mark.parametrize("seed", range(40))
def test_any_text_that_the_csv_module_writes_is_read_back(seed):
    random = np.random.default_rng(seed)
    pieces = np.array(["a", "b c", ",", ";", '"', "\n", "é", "\t", "|", "'", "\\"])
    rows = [[f"r{row}", *("x" + "".join(random.choice(pieces, 2)) for _ in "ab")] for row in range(8)]
    buffer, delimiter = io.StringIO(), ",;\t"[seed % 3]
    csv.writer(buffer, delimiter=delimiter).writerows([["one", "two", "three"], *rows])
    assert list(zip(*cells(table_of(buffer.getvalue())).values(), strict=True)) == list(map(tuple, rows))


def test_inch_marks_do_not_swallow_rows():
    assert cells(table_of('part,n\n5" pipe,1\nnut,2\n7" pipe,3\nbolt 3",4\n'))["part"] == [
        '5" pipe',
        "nut",
        '7" pipe',
        'bolt 3"',
    ]


@pytest.mark.parametrize(
    ("file", "words"),
    [
        (b"", ["empty"]),
        (b"\xef\xbb\xbf \n", ["empty"]),
        (b"a,b\n", ["empty", "no rows"]),
        (b"[]", ["empty"]),
        (b"a,b,c\n1,2,3\n4,5\n6,7,8\n", ["Line 3", "2 cells"]),
        (b'a,b,c\n1,"x,y",3\n4,5\n6,7,8\n', ["Line 3", "2 cells"]),
        (b"a,b\n1,2\n4,5,6\n6,7\n", ["Line 3", "3 cells"]),
        (b"a,b\n1,2\n4,5\n6", ["Line 4", "1 cells"]),
        (b"y,score\n1,0,9\n0,0,3\n1,0,8\n", ["Line 2", "3 cells"]),
        (b"name,score\nAnn,0,9\nBob,0,3\nCy,0,8\n", ["Line 2", "3 cells"]),
        (b'a,b\n1,x\n2,"y\n3,z\n', ["Line 3", "quote"]),
        (b"a,b,a\n1,2,3\n", ["Two columns", "'a'"]),
        (b"5.1,3.5,setosa\n4.9,3.0,setosa\n4.7,3.2,setosa\n", ["header_row"]),
        (b'[{"a": 1},\n{"a": }]', ["JSON", "line 2"]),
        (b'{"a": [1, 2], "b": [1]}', ["'b'", "same length"]),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", ["not CSV"]),
        ("a,b\n1,2\n".encode("utf-16-le"), ["encoding"]),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", ["xls"]),
        (b"% A comment, or two\n\n@RELATION iris\n@ATTRIBUTE a real\n@DATA\n1\n", ["ARFF"]),
        (b"1 2:0.5 7:-1e-3\n0 1:4\n", ["LIBSVM"]),
        (b"# Made by dump_svmlight_file\n3 qid:1 1:1 # first\n2 qid:1 1:0\n", ["LIBSVM"]),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_faulty_file_is_refused_with_its_cause(file, words):
    refusal(lambda: table_of(file), *words)


@pytest.mark.parametrize("form", ["parquet", "arrow", "xlsx", "gzip"])
def test_a_file_cut_short_is_refused_as_damaged(form):
    refusal(lambda: table_of(FORMS[form][:-40]), "damaged")


def test_settings_settle_what_a_file_leaves_open():
    assert cells(table_of("1,2\n3,4\n", header_row=0)) == {"column_1": ["1", "3"], "column_2": ["2", "4"]}
    assert cells(table_of("a,b\nc,d\n1,2\n", header_row=2)) == {"c": ["1"], "d": ["2"]}
    assert table_of("a;b,c\n1;2,3\n", delimiter=",").names == ["a;b", "c"]
    assert table_of("0,1,2\n5,3,4\n").names == ["0", "1", "2"]


def test_an_encoding_is_never_assumed_silently():
    file = "город,y\nОмск,1\nТула,0\n".encode("cp1251")
    assert [warning.code for warning in table_of(file).warnings] == ["encoding_assumed"]
    refusal(lambda: prepared(file, target="город"), "`encoding`")
    table = table_of(file, encoding="windows-1251")
    assert (cells(table)["город"], table.warnings) == (["Омск", "Тула"], ())
    refusal(lambda: table_of(file, encoding="utf-8"), "not valid utf-8")
    refusal(lambda: prepared(file, encoding="punycode"), "Unknown encoding")


@pytest.mark.parametrize("saved", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("given", [None, "utf-16", "cp1252"])
def test_a_byte_order_mark_decides_the_encoding(saved, given):
    table = table_of("\ufefftown,y\nKöln,1\n".encode(saved), encoding=given)
    assert (cells(table), table.warnings) == ({"town": ["Köln"], "y": ["1"]}, ())


@pytest.mark.parametrize(
    ("file", "columns"),
    [
        ("# y s\n1 0.5\n0 0.25\n", {"y": ["1", "0"], "s": ["0.5", "0.25"]}),
        ("# of rooms,y\n3,0.5\n4,0.25\n", {"# of rooms": ["3", "4"], "y": ["0.5", "0.25"]}),
        (",0,1\n0,5,6\n1,7,8\n", {"Unnamed: 0": ["0", "1"], "0": ["5", "7"], "1": ["6", "8"]}),
        ('"g" "h"\n"1" "a b" "c"\n"2" NA NA\n', {"Unnamed: 0": ["1", "2"], "g": ["a b", "NA"], "h": ["c", "NA"]}),
    ],
    ids=["savetxt with spaces", "number sign", "pandas without names", "write.table"],
)
def test_headers_as_numpy_pandas_and_r_write_them(file, columns):
    assert cells(table_of(file)) == columns


def test_a_label_called_total_is_data():
    assert table_of("kind,n\ntotal,1\npartial,2\ntotal,3\n").rows == 3


def test_a_workbook_with_two_tables_asks_which():
    table = {"A1": "a", "B1": "b", "A2": 1e-12, "B2": "250.10"}
    file = workbook(first=table, second=table | {"A1": "c"})
    refusal(lambda: table_of(file), "`sheet`", "'second'")
    refusal(lambda: table_of(file, sheet="secnd"), "Did you mean 'second'")
    assert cells(table_of(file, sheet="second")) == {"c": ["1e-12"], "b": ["250.10"]}


def test_a_sheet_with_decimal_commas_puts_its_points_in_doubt():
    file = workbook(sheet={"A1": "mass", "B1": "size", "A2": "3.750", "B2": "39,1", "A3": "4.100", "B3": "40,5"})
    assert fields_of(file).numbers("size", "/y_true").tolist() == [39.1, 40.5]
    refusal(lambda: fields_of(file).numbers("mass", "/y_true"), "'3.750'", "`decimal`")


def test_typed_columns_keep_their_meaning_and_nested_ones_are_named():
    frame = pl.DataFrame({"price": [Decimal("1.25"), Decimal("2.50")], "tags": [[1], [2]], "grade": ["1", "2"]})
    described = table_of(written(frame.cast({"grade": pl.Categorical}).write_parquet)).describe()
    assert [(column.type, column.preview) for column in described.columns] == [
        ("number", [1.25, 2.5]),
        ("category", ["1", "2"]),
    ]
    assert "'tags'" in described.warnings[0].message
    assert table_of(written(frame.write_ipc)).names == ["price", "grade"]
    refusal(lambda: table_of(written(frame.clear().write_parquet)), "empty")
    assert table_of('{"a": 1, "b": {"c": 2}}\n{"a": 2, "b": null}').names == ["a"]


@pytest.mark.parametrize("form", ["csv", "parquet", "arrow", "json records", "json lines", "xlsx"])
def test_too_many_cells(form):
    refusal(lambda: table_of(FORMS[form], Limits(max_cells=300)), "TENFOLD_MAX_CELLS", status=413)


def test_unpacked_sizes_count():
    frame = pl.DataFrame({"text": [f"{row}{'x' * 20_000}" for row in range(100)]})
    text, archive = frame.write_csv(), io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as members:
        members.writestr("table.csv", text)
    files = [gzip.compress(text.encode()), archive.getvalue(), written(frame.write_parquet, statistics=False)]
    files += [written(frame.write_ipc, compression="zstd"), written(frame.write_ipc_stream, compression="lz4")]
    for file in [*files, written(frame.write_excel)]:
        assert len(file) < 100_000
        refusal(lambda file=file: table_of(file, Limits(max_body_bytes=10**6)), "TENFOLD_MAX_BODY_BYTES", status=413)
        assert table_of(file, Limits(max_body_bytes=3 * 10**6)).rows == 100


def test_text_that_a_parquet_file_holds_once_counts_for_every_row():
    file = written(pl.DataFrame({"text": ["x" * 20_000] * 100}).write_parquet, statistics=False)
    refusal(lambda: table_of(file, Limits(max_body_bytes=10**6)), "TENFOLD_MAX_BODY_BYTES", status=413)


@pytest.mark.parametrize("place", ["XFD1048576", "F30", "C900000"])
def test_a_stray_cell_under_a_workbook_s_table_is_left_out(place):
    table = table_of(workbook(sheet={"A1": "a", "B1": "b", "A2": 1, "B2": 2, "A3": 3, "B3": 4, place: 9}))
    assert cells(table) == {"a": ["1", "3"], "b": ["2", "4"]} and "'9'" in table.warnings[0].message


def test_cells_scattered_over_a_sheet_are_refused():
    diagonal = {xl_rowcol_to_cell(place, place): 1 for place in range(1500)}
    refusal(lambda: table_of(workbook(sheet=diagonal)), "scattered", status=413)


@pytest.mark.parametrize(("top", "left", "stray"), [(0, 0, False), (3, 2, False), (3, 200, True)])
def test_merged_cells_hold_their_value_in_every_row(top, left, stray):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        book.add_worksheet("notes").merge_range("A1:A9", "Read me")
        sheet = book.add_worksheet("data")
        sheet.merge_range(top, left, top + 1, left + 2, "A title")
        sheet.write_row(top + 2, left, ["shop", "year", "sales"])
        sheet.merge_range(top + 3, left, top + 5, left, "north")
        sheet.merge_range(top + 7, left, top + 8, left, "south")
        sheet.merge_range(top + 3, left + 1, top + 4, left + 1, 2024)
        sheet.write_column(top + 3, left + 2, range(6))
        sheet.merge_range(top + 10, left, top + 11, left + 2, "A note")
        if stray:
            sheet.write("XFD1048576", "oops")
    assert cells(table_of(buffer.getvalue())) == {
        "shop": ["north"] * 3 + [None] + ["south"] * 2,
        "year": ["2024"] * 2 + [None] * 4,
        "sales": list("012345"),
    }


def test_json_lines_read_alike_in_batches(monkeypatch):
    columns = {
        "whole": [1, None, 300, 2**40],
        "mixed numbers": [1, 2, 0.5, None],
        "truth": [True, False, None, True],
        "text": ["a", "NA", None, "}\n{"],
        "mixed": [1, "a", True, None],
        "late": [None, None, None, "x"],
        "huge": [1, 2, 10**30, 4],
        "nested": [None, None, [1], None],
    }
    rows = ({name: values[row] for name, values in columns.items() if values[row] is not None} for row in range(4))
    file = "\r\n".join(map(json.dumps, rows))
    whole = table_of(file)
    monkeypatch.setattr(records, "_BATCH_BYTES", 1)
    batched = table_of(file)
    assert cells(batched) == cells(whole) and batched.describe() == whole.describe()
    refusal(lambda: table_of(file + '\n{"a": }'), "from line 5")
    refusal(lambda: table_of(file, Limits(max_cells=20)), "TENFOLD_MAX_CELLS", status=413)


def test_too_many_columns():
    refusal(lambda: table_of(CLEAN, Limits(max_width=5)), "TENFOLD_MAX_WIDTH", status=413)


@pytest.mark.parametrize(
    "form", ["csv", "semicolons, decimal commas", "utf-16", "json records", "xlsx", "parquet", "arrow"]
)
def test_a_changed_byte_is_read_or_refused_but_never_a_crash(form):
    random, outcomes = np.random.default_rng(0), set()
    for _ in range(60):
        file = bytearray(FORMS[form])
        file[random.integers(len(file))] = random.integers(256)
        try:
            outcomes.add(len(prepared(bytes(file), target="y_true").data) > 50)
        except TenfoldError as error:
            outcomes.add(error.status == 422)
    assert outcomes == {True}
