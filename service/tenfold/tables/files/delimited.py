"""CSV, TSV and their relatives. Every cell stays text, so no type is guessed from the first rows alone."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import polars as pl

from tenfold.errors import InputError
from tenfold.limits import Limits
from tenfold.tables.files.layout import (
    HEAD_ROWS,
    Row,
    data_rows,
    extent,
    find_header,
    is_closing_remark,
    numbered_header,
    source_of,
)
from tenfold.tables.files.sizes import check_shape
from tenfold.tables.json_body import count_byte
from tenfold.tables.options import ReadOptions
from tenfold.tables.table import Table, name_columns

_DELIMITERS = "\t;|,"
"""A tie goes to the earlier one, because commas also stand in numbers and text."""
_BATCH_CELLS = 500_000
_QUOTED = re.compile(r'"[^"]*"')


def read_delimited(text: bytes, options: ReadOptions, limits: Limits) -> Table:
    if b"\n" not in text:
        text = text.replace(b"\r", b"\n")
    head = list(islice(_lines(text), HEAD_ROWS + (options.header_row or 0)))
    if len(longest := max(head, key=len, default="")) > limits.max_width:
        check_shape(1, max(map(longest.count, options.delimiter or _DELIMITERS)), limits)
    delimiter = options.delimiter or _find_delimiter(head)
    header, start, below = _split_header(head, delimiter, options.header_row)
    body = text[len("".join(head[:start]).encode()) :]
    breaks = count_byte(body, "\n")
    check_shape(breaks, len(header), limits)
    frame = _read_plain(body, delimiter, len(header), breaks)
    if frame is None:
        frame = _read_carefully(body, delimiter, len(header), start)
    frame, warnings = data_rows(frame, header)
    source = source_of(below, semicolons=delimiter == ";")
    return Table(name_columns(header, frame.get_columns(), "/file"), source, warnings)


def _lines(text: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", newline="")


def _rows(lines: Iterable[str], delimiter: str, start: int = 0, whole: bool = False) -> Iterator[tuple[list[str], int]]:
    """Each row, and the line on which it ends. Only the `whole` file is sure to close every quote that it opens."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=whole)
    line = start
    try:
        for row in reader:
            yield row, (line := start + reader.line_num)
    except csv.Error as error:
        raise InputError(
            f"Line {line + 1:,} cannot be cut into cells: {error}. Close every quote, and double any inside a cell.",
            "/file",
        ) from None


def _find_delimiter(head: list[str]) -> str:
    """The one that cuts most lines into equally many cells."""
    lines = [_QUOTED.sub("cell", line) for line in head if not line.isspace()]

    def regularity(cuts: Iterable[int]) -> float:
        return max(Counter(filter(None, cuts)).values(), default=0) / max(len(head), 1)

    scores = {delimiter: regularity(line.count(delimiter) for line in lines) for delimiter in _DELIMITERS}
    if any(scores.values()):
        return max(scores, key=scores.__getitem__)
    return " " if regularity(len(line.split()) - 1 for line in lines) > 0.5 else ","


def _split_header(head: list[str], delimiter: str, header_row: int | None) -> tuple[Row, int, list[Row]]:
    """A name for each column, the number of lines above the data, and the first rows of data."""
    numbered = list(_rows(head, delimiter))
    if header_row is None:
        place = find_header([row for row, _ in numbered])
    else:
        place = sum(line < header_row for _, line in numbered) if header_row else -1
    below: list[Row] = [row for row, _ in numbered[place + 1 :] if extent(row)]
    if not below:
        raise InputError("The table is empty: it has no rows of data under its header.", "/file")
    if place < 0:
        return numbered_header(len(below[0])), 0, below
    header, start = numbered[place]
    if delimiter == " " and header[:1] == ["#"] and len(header) > len(below[0]):  # As NumPy's savetxt writes it.
        header = header[1:]
    if _lacks_row_names(header, below, quoted=head[start - 1].startswith('"')):
        return ["", *header], start, below
    if not any(extent(row) > extent(header) for row in below):
        header = [*header, *[""] * len(below[0])][: max(len(below[0]), extent(header))]  # Trailing delimiters.
    return header, start, below


def _lacks_row_names(header: Row, below: Sequence[Row], quoted: bool) -> bool:
    """R's write.table starts each row with its number or its name, and gives that column no header."""
    if any(len(row) != len(header) + 1 for row in below) or not any(row[-1] for row in below):
        return False
    names = [row[0] for row in below]
    return len(set(names)) == len(names) if quoted else names == [str(row + 1) for row in range(max(len(names), 3))]


def _read_plain(body: bytes, delimiter: str, width: int, breaks: int) -> pl.DataFrame | None:
    """The quick way. None unless each line is one whole row: Polars would pad a short one without a word."""
    if delimiter == " " or (b'"' in body and f'{delimiter} "'.encode() in body):
        return None
    try:
        schema = dict.fromkeys(numbered_header(width), pl.String)
        frame = pl.read_csv(body, has_header=False, separator=delimiter, schema=schema)
    except pl.exceptions.PolarsError:
        return None
    if frame.height != breaks + (not body.endswith(b"\n")):
        return None
    if frame.to_series(-1).null_count():
        empty_lines = len(re.findall(rb"\n(?=\r?\n)", body))
        quoted = frame.select(pl.all().str.count_matches(delimiter, literal=True).sum()).row(0) if b'"' in body else ()
        if count_byte(body, delimiter) - sum(quoted) != (frame.height - empty_lines) * (width - 1):
            return None
    return frame


def _read_carefully(body: bytes, delimiter: str, width: int, start: int) -> pl.DataFrame:
    """For line breaks and stray quotes inside cells, and to name the line of a row that does not fit."""
    rows = _even_rows(body, delimiter, width, start)
    schema = dict.fromkeys(numbered_header(width), pl.String)
    frames = []
    while batch := list(islice(rows, max(_BATCH_CELLS // width, 100))):
        columns = ([cell or None for cell in column] for column in zip(*batch, strict=True))
        frames.append(pl.DataFrame(dict(zip(schema, columns, strict=True)), schema=schema))
    return pl.concat(frames)


def _even_rows(body: bytes, delimiter: str, width: int, start: int) -> Iterator[list[str]]:
    after_gap, remark = False, None
    for row, line in _rows(_lines(body), delimiter, start, whole=True):
        filled = extent(row)
        if not filled:
            after_gap, row = True, []
        elif len(row) < width and is_closing_remark(row, after_gap):
            remark = remark or _ragged(row, line, width)
        elif remark or len(row) < width or filled > width:
            raise remark or _ragged(row, line, width)
        yield row if len(row) == width else [*row, *[""] * width][:width]


def _ragged(row: Row, line: int, width: int) -> InputError:
    return InputError(
        f"Line {line:,} has {len(row)} cells, but the header has {width}. Give every row one cell for each column, "
        "and quote cells that hold the delimiter. If the file was cut up wrongly, set `delimiter` or `header_row`.",
        "/file",
        delimiter=[],
        header_row=[],
    )
