"""The types that pandas, Polars, Spark and databases write to Parquet and Arrow."""

from datetime import datetime
from decimal import Decimal
from functools import partial
from uuid import UUID

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tenfold.errors import suggest
from tests.tables.reading import fields_of, prepared, refusal, table_of, written


def write_stream(table, file):
    with pa.ipc.new_stream(file, table.schema) as writer:
        writer.write_table(table)


def file_of(column, write, **settings):
    if isinstance(column, pa.Array):
        table = pa.table({"a": column, "x": [0.5, 1.5], "y": ["p", "q"]})
    else:
        table = pa.Table.from_pandas(pd.DataFrame({"a": column, "x": [0.5, 1.5], "y": ["p", "q"]}))
    return written(partial(write, table), **settings)


def described(file):
    column = table_of(file).describe().columns[0]
    return column.type, column.preview


WRITERS = pytest.mark.parametrize("write", [write_stream, pq.write_table])
AN_ID = UUID("123e4567-e89b-12d3-a456-426614174000")


@WRITERS
@pytest.mark.parametrize(
    ("column", "kind", "values"),
    [
        (pd.Categorical([10, None]), "category", ["10", None]),
        (pd.Categorical(["b", "a"], ordered=True), "category", ["b", "a"]),
        (pd.array([1, None], "Int64"), "number", [1, None]),
        (pd.array([True, None], "boolean"), "number", [1, None]),
        (pd.array(["a", None], "str"), "category", ["a", None]),
        ([None, None], "number", [None, None]),
        (pd.to_datetime(["2024-01-01 05:30", None]).tz_localize("+05:30"), "date", ["2024-01-01", None]),
        (pd.to_datetime(["2024-07-01 02:00", None]).tz_localize("Europe/Paris"), "date", ["2024-07-01", None]),
        (pd.to_timedelta([1, None], "min"), "number", [60, None]),
        (pd.interval_range(0, 2, closed="left"), "category", ["[0, 1)", "[1, 2)"]),
        (pa.array([Decimal("0.7"), None], pa.decimal256(50, 2)), "number", [0.7, None]),
        (pa.array([AN_ID.bytes, None], pa.uuid()), "category", [str(AN_ID), None]),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_column_keeps_its_meaning(column, kind, values, write):
    assert described(file_of(column, write)) == (kind, values)


@WRITERS
@pytest.mark.parametrize("frequency", ["Y", "Y-JUN", "Q", "Q-JAN", "M", "2M", "W", "W-WED", "D", "h", "min"])
def test_a_period_is_its_first_moment(frequency, write):
    periods = pd.PeriodIndex(["2024-05-17 10:31", None], freq=frequency)
    start = periods[0].start_time.isoformat().removesuffix("T00:00:00")
    assert described(file_of(periods, write)) == ("date", [start, None])


def test_the_bins_that_pandas_cuts_are_categories():
    assert described(file_of(pd.cut([9, 1], [0, 4, 10]), write_stream)) == ("category", ["(4, 10]", "(0, 4]"])


def test_spark_s_dates_do_not_wrap_round():
    column = pa.array([datetime(9999, 12, 31), datetime(1500, 1, 1)])
    file = file_of(column, pq.write_table, use_deprecated_int96_timestamps=True, store_schema=False)
    assert described(file) == ("date", ["9999-12-31", "1500-01-01"])


@pytest.mark.parametrize("write", ["write_parquet", "write_ipc", "write_ipc_stream"])
def test_128_bit_integers_stay_exact(write):
    frame = pl.DataFrame(
        {"a": [-5, None, 2**100], "b": [2**127 + 1, 2**127, 0], "c": [[1]] * 3, "d": [1, 2, 3]},
        schema={"a": pl.Int128, "b": pl.UInt128, "c": pl.List(pl.Int128), "d": pl.Int16},
    )
    fields = fields_of(written(getattr(frame, write)))
    assert fields.numbers("a", "/a")[[0, 2]].tolist() == [-5, 2.0**100]
    assert fields.levels("b", "/b")[1] == [0, str(2**127), str(2**127 + 1)]
    assert fields.numbers("d", "/d").tolist() == [1, 2, 3]


@WRITERS
@pytest.mark.parametrize(
    "column",
    [
        pa.array([[1], [2, 3]]),
        pa.array([{"b": 1}, None]),
        pa.array([b"\xff", b"a"]).view(pa.string()),
        pa.array([86_400_000_000, 1]).view(pa.time64("us")),
    ],
    ids=["lists", "objects", "invalid text", "24:00"],
)
def test_a_column_that_cannot_be_read_stops_only_a_request_that_names_it(column, write):
    file = file_of(column, write)
    assert [feature.name for feature in prepared(file, target="y").data.features] == ["x"]
    refusal(lambda: prepared(file, target="a"), "left out: 'a'")


@pytest.mark.parametrize(
    ("name", "meant"),
    [("segments", None), ("cutoff", None), ("shet", "sheet"), ("Y_PROB", None), ("rounds", "bootstrap_rounds")],
)
def test_only_a_name_that_is_really_close_is_suggested(name, meant):
    remedy = suggest(name, ["sheet", "costs", "y_pred", "y_score", "groups", "bootstrap_rounds"])
    assert remedy == f"Did you mean {meant!r}?" if meant else remedy.startswith("Choose from")
