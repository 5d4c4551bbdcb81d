"""Where the table stands among the rows of a sheet or text file: under a title, between blank rows, over a note."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise

import numpy as np
import polars as pl

from tenfold.arrays import Ints
from tenfold.errors import InputError, listing
from tenfold.schemas import Notice
from tenfold.tables.column import Source

Row = Sequence[str]
HEAD_ROWS = 40
"""How many of a file's first rows are looked at to tell its layout."""
_NUMERAL = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?")
_TOTAL = re.compile(r"(grand |sub)?totals?:?|sum:?", re.IGNORECASE)
_DECIMALS = {
    mark: re.compile(rf"^ ?-?(0[{mark}]\d+|\d[\d{other} ]*[{mark}](\d\d?|\d{{4,}}))%?$", re.MULTILINE)
    for mark, other in (".,", ",.")
}


def extent(row: Row) -> int:
    """The row's length without its trailing empty cells."""
    return next((len(row) - back for back, cell in enumerate(reversed(row)) if cell.strip()), 0)


def find_header(rows: Sequence[Row]) -> int:
    """The place of the row that names the columns: the first one that is as wide as the data."""
    places = [place for place, row in enumerate(rows) if extent(row)]
    if not places:
        raise InputError("The file is empty. Send a table with a header and at least one row.", "/file")
    counts = Counter(extent(rows[place]) for place in places)
    usual = max(counts, key=lambda width: (counts[width] * min(width, 2), width))
    for order, place in enumerate(places):
        row, below = rows[place], [rows[later] for later in places[order + 1 :]]
        if extent(row) >= usual:
            set_apart = row[0].startswith(("#", "sep=")) or _before_gap(places[order : order + 3])
            if not (len(below) > 1 and (set_apart or _is_sparse(row, below[0])) and _names_columns(below)):
                break
        elif extent(row) > usual / 2 and below and places[order + 1] == place + 1 and not _names_columns(below):
            break  # It is short of a name or two, but what follows it is data.
    if below and _is_data(row, below):
        raise InputError(
            f"Line {place + 1} should name the columns, but looks like data: {listing(row, 5)}. Set `header_row` to "
            f"0 if the file has no header, or to {place + 1} if these are the names.",
            "/header_row",
            header_row=[0, place + 1],
        )
    return place


def _before_gap(places: list[int]) -> bool:
    return len(places) == 3 and places[1] > places[0] + 1 and places[2] == places[1] + 1


def _is_sparse(row: Row, following: Row) -> bool:
    """Whether a row has gaps, past its first cell, where the next has none: a heading over groups of columns."""
    return any(not cell.strip() and under.strip() for cell, under in zip(row[1:], following[1:], strict=False))


def _like_data(cell: str, place: int, below: Sequence[Row]) -> bool:
    return bool(_NUMERAL.fullmatch(cell.strip())) or any(row[place : place + 1] == [cell] for row in below)


def _names_columns(rows: Sequence[Row]) -> bool:
    """Whether none of the first row's cells is a number or comes again in its column."""
    first, *below = rows
    return not any(_like_data(cell, place, below) for place, cell in enumerate(first) if cell.strip())


def _is_data(row: Row, below: Sequence[Row]) -> bool:
    below = [other for other in below if other != row] or below
    if not all(_like_data(cell, place, below) for place, cell in enumerate(row) if cell.strip()):
        return False
    numbers = [float(cell.replace(",", ".")) for cell in row if _NUMERAL.fullmatch(cell.strip())]
    enough = len(numbers) > 2 or (not row[0] and numbers[:1] == [0] and all(other[0] for other in below))
    counted = enough and all(later - number == 1 for number, later in pairwise(numbers))
    return not counted  # pandas names columns 0, 1, 2, and leaves its index unnamed.


def source_of(rows: Sequence[Row], semicolons: bool = False) -> Source:
    """What the first rows of data show about the decimal mark, through numbers such as 0,5 or 12.25."""
    cells = "\n".join(chain.from_iterable(rows))
    marks = [mark for mark, pattern in _DECIMALS.items() if mark in cells and pattern.search(cells)]
    decimal = marks[0] if len(marks) == 1 else None
    return Source(from_file=True, decimal=decimal, semicolons=semicolons, both_marks=len(marks) == 2)


def numbered_header(width: int) -> list[str]:
    return [f"column_{place}" for place in range(1, width + 1)]


def is_closing_remark(row: Row, after_gap: bool) -> bool:
    """Whether a row at the foot of a table is a total or a note."""
    first = next((cell.strip() for cell in row if cell.strip()), "")
    alone = extent(row) == 1 and not _NUMERAL.fullmatch(first)
    return bool(_TOTAL.fullmatch(first)) or (alone and (after_gap or first.startswith("#")))


def data_rows(frame: pl.DataFrame, header: Row) -> tuple[pl.DataFrame, tuple[Notice, ...]]:
    """A frame of text without its blank rows, its repeats of the header, and a total or notes at its foot."""
    columns = frame.get_columns()
    if not frame.height:
        return frame, ()
    blank = _rows_like(columns, [""] * len(columns))
    left_out = np.concatenate([blank, _rows_like(columns, header)])
    remarks = _closing_remarks(frame, header, blank)
    if not len(left_out) and not remarks:
        return frame, ()
    keep = np.ones(frame.height, dtype=bool)
    keep[left_out] = keep[list(remarks)] = False
    message = f"Rows at the foot of the table were taken for totals or notes and left out: {listing(remarks.values())}."
    return frame.filter(keep), (Notice(code="footer_skipped", message=message),) if remarks else ()


def _rows_like(columns: list[pl.Series], cells: Row) -> Ints:
    """The rows that hold just these cells. Nearly all rows are ruled out by the last column alone."""
    last = columns[-1]
    alike = last == cells[-1] if cells[-1] else last.is_null()
    if not alike.any():
        return np.empty(0, np.int64)
    rows = alike.arg_true()
    for column, cell in zip(columns, cells, strict=True):
        if not len(rows := rows.filter(column.gather(rows).str.strip_chars().fill_null("") == cell.strip())):
            break
    return rows.to_numpy().astype(np.int64)


def _closing_remarks(frame: pl.DataFrame, header: Row, blank: Ints) -> dict[int, str]:
    """Each total, note or stray cell at the foot, by its row."""
    remarks: dict[int, str] = {}
    filled = np.setdiff1d(np.arange(max(frame.height - HEAD_ROWS - len(blank), 1), frame.height), blank)
    for place in filled[-HEAD_ROWS:][::-1].tolist():
        row = [cell or "" for cell in frame.row(place)]
        after_gap = bool(((blank >= place - 5) & (blank < place)).any())
        beside_table = after_gap and not any(cell.strip() for cell in row[: extent(header)])
        if frame.width < 2 or not (beside_table or is_closing_remark(row, after_gap)):
            break
        column, text = next((column, cell) for column, cell in enumerate(row) if cell.strip())
        if (frame.to_series(column) == text).sum() > 1:  # A label that other rows have too is data.
            break
        remarks[place] = text
    return remarks
