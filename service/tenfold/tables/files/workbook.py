"""Excel workbooks."""

from dataclasses import replace

import fastexcel
import numpy as np
import polars as pl

from tenfold.errors import InputError, listing, suggest
from tenfold.limits import Limits
from tenfold.tables.files.layout import HEAD_ROWS, data_rows, find_header, numbered_header, source_of
from tenfold.tables.files.sheet_xml import merged_rows, without_gaps
from tenfold.tables.options import ReadOptions
from tenfold.tables.table import Table, name_columns


def read_workbook(file: bytes, options: ReadOptions, limits: Limits) -> Table:
    file = without_gaps(file, limits)
    workbook = fastexcel.read_excel(file)
    sheet = _choose_sheet(workbook, options.sheet)
    frame = _filled_down(_cells(workbook, sheet), merged_rows(file, sheet))
    head = [[cell or "" for cell in row] for row in frame.head(HEAD_ROWS + (options.header_row or 0)).rows()]
    start = find_header(head) + 1 if options.header_row is None else min(options.header_row, len(head))
    header = head[start - 1] if start else numbered_header(frame.width)
    frame, warnings = data_rows(frame.slice(start), header)
    columns = frame.get_columns()
    margin = next((i for i, column in enumerate(columns) if header[i] or column.null_count() < len(column)), 0)
    source = source_of(head[start:])
    if source.decimal == ",":  # It is the mark of numbers typed as text; a sheet's true numbers come with a point.
        source = replace(source, decimal=None, both_marks=True)
    return Table(name_columns(header[margin:], columns[margin:], "/file"), source, warnings)


def _choose_sheet(workbook: fastexcel.ExcelReader, wanted: str | None) -> str:
    names = workbook.sheet_names
    if wanted is not None:
        if wanted not in names:
            raise InputError(f"The workbook has no sheet {wanted[:60]!r}. {suggest(wanted, names)}", "/sheet")
        return wanted
    if len(names) == 1:
        return names[0]
    sheets = (workbook.load_sheet(name, header_row=None) for name in names)
    tables = [sheet.name for sheet in sheets if sheet.visible == "visible" and sheet.width > 1 and sheet.height > 1]
    if len(tables) != 1:
        raise InputError(
            f"The workbook has several sheets. Set `sheet` to one of {listing(tables or names)}.",
            "/sheet",
            sheet=tables or names,
        )
    return tables[0]


def _cells(workbook: fastexcel.ExcelReader, name: str) -> pl.DataFrame:
    """Every cell as text, in columns named by their place in the sheet.

    The reader's own text has only nine decimals, so numbers are also read as numbers.
    """
    sheet = workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    numbers = pl.DataFrame(workbook.load_sheet(name, header_row=None, skip_rows=0, dtypes="float"))
    columns = {}
    for info, text, number in zip(sheet.selected_columns, pl.DataFrame(sheet), numbers, strict=True):
        rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
        columns[str(info.absolute_index)] = number.cast(pl.String).zip_with(rounded, text)
    return pl.DataFrame(columns)


def _filled_down(frame: pl.DataFrame, merged: dict[int, list[tuple[int, int]]]) -> pl.DataFrame:
    """A merged cell's value in each of its rows that holds anything else: a tall title or note stays one row."""
    if not merged or frame.is_empty():
        return frame
    rows, used = np.arange(frame.height), frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series().to_numpy()
    filled = []
    for column in frame:
        if spans := [span for span in merged.get(int(column.name), ()) if 0 <= span[0] < frame.height]:
            tops, bottoms = np.array(spans).T
            top, bottom = np.zeros_like(rows), np.full_like(rows, -1)
            top[tops], bottom[tops] = tops, bottoms
            top = np.maximum.accumulate(top)
            filled.append(column.gather(np.where(used & (rows <= bottom[top]), top, rows)))
    return frame.with_columns(filled)
