import csv
import io

import polars as pl

from tenfold.tables import csv_chunks


def test_formulas_stay_text_and_numbers_stay_numbers():
    texts = ["=1+1", "+cmd", "-a", "@SUM(A1)", " =1", "\t1", "-1", 'a,"b"', None]
    frame = pl.DataFrame({"=name": texts, "kind": pl.Series(texts, dtype=pl.Categorical), "number": -1.5})
    header, *rows = csv.reader(io.StringIO(b"".join(csv_chunks(frame)).decode()))
    expected = ["'=1+1", "'+cmd", "'-a", "'@SUM(A1)", "' =1", "'\t1", "-1", 'a,"b"', ""]
    assert header == ["'=name", "kind", "number"]
    assert rows == [[text, text, "-1.5"] for text in expected]


def test_long_labels_come_in_bounded_chunks():
    label = "x" * 100_000
    frame = pl.DataFrame({"row": range(200), "label": pl.Series([label] * 200, dtype=pl.Categorical)})
    chunks = list(csv_chunks(frame))
    assert max(map(len, chunks)) < 5_000_000 and b"".join(chunks).decode() == frame.write_csv()
