"""CSV for people to open in a spreadsheet."""

from collections.abc import Iterator

import polars as pl

_FORMULA = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER = r"^-?\d+(\.\d+)?([eE][+-]?\d+)?$"
_CHUNK_BYTES = 4 << 20
_NUMBER_BYTES = 25


def csv_chunks(frame: pl.DataFrame) -> Iterator[bytes]:
    """The frame in pieces of a few megabytes, however long its labels are.

    Text that a spreadsheet would run as a formula gets a leading apostrophe, in the header as in the cells.
    """
    header = _as_text(pl.Series(frame.columns, dtype=pl.String)).to_frame().transpose()
    yield header.write_csv(include_header=False).encode()
    for rows in frame.iter_slices(max(1, _CHUNK_BYTES // sum(map(_widest_cell, frame.get_columns())))):
        columns = [_as_text(column) if _holds_text(column) else column for column in rows.get_columns()]
        yield pl.DataFrame(columns).write_csv(include_header=False).encode()


def _holds_text(column: pl.Series) -> bool:
    return column.dtype in (pl.String, pl.Categorical, pl.Enum)


def _widest_cell(column: pl.Series) -> int:
    if not _holds_text(column):
        return _NUMBER_BYTES
    texts = column if column.dtype == pl.String else column.unique().cast(pl.String)
    return 1 + int(texts.str.len_bytes().to_frame().max().item() or 0)


def _as_text(column: pl.Series) -> pl.Series:
    text = column.cast(pl.String)
    risky = text.str.contains(_FORMULA) & ~text.str.contains(_NUMBER)
    return ("'" + text).zip_with(risky.fill_null(False), text).alias(column.name)
