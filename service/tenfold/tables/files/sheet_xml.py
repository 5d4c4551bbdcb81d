"""What the workbook reader does not tell, read from the sheets' own XML: their extent and their merged cells."""

import io
import re
import zipfile
from bisect import bisect_left
from collections.abc import Callable
from pathlib import PurePosixPath
from xml.etree import ElementTree

import numpy as np
import polars as pl

from tenfold.errors import TooLargeError
from tenfold.limits import Limits
from tenfold.tables.files.sizes import check_shape

_FILLED_CELL = r"""\sr\s*=\s*["'][A-Za-z]*\d+["'][^>/]*>"""
_REFERENCES = re.compile(rb"""(\sr(?:ef)?\s*=\s*["'])([A-Za-z\d:]+)""")
_CELL = re.compile(r"([A-Za-z]*)(\d+)")
_MERGED = re.compile(rb"""mergeCell\s+ref\s*=\s*["']([A-Za-z]+)(\d{1,9}):[A-Za-z]+(\d{1,9})""")
_KEPT_ROWS = 1000
"""Rows that `header_row` can name keep their numbers."""
_SMALL, _SPARSE = 1_000_000, 50


def without_gaps(file: bytes, limits: Limits) -> bytes:
    """The workbook with far-off cells moved in, since the reader fills the whole rectangle around a sheet's cells."""
    with zipfile.ZipFile(io.BytesIO(file)) as archive:
        moved = {}
        for member in archive.infolist():
            with archive.open(member) as stream:  # This fails where a member is larger than it claims.
                content = stream.read(member.file_size + 1)
            if b"sheetData" in content and (closer := _closed_up(content, limits)):
                moved[member.filename] = closer
        if not moved:
            return file
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as copy:
            for name in dict.fromkeys(archive.namelist()):
                copy.writestr(name, moved.get(name) or archive.read(name))
    return buffer.getvalue()


def _closed_up(sheet: bytes, limits: Limits) -> bytes | None:
    """The sheet with each run of empty rows or columns cut to one; None where it is compact enough."""
    cells = pl.Series([sheet.decode(errors="replace")]).str.extract_all(_FILLED_CELL)[0]
    columns = sorted(set(map(_column_number, cells.str.extract(r"""["']([A-Za-z]*)""").unique())))
    rows = cells.str.extract(r"(\d{1,15})").cast(pl.Int64).unique().sort().to_list()
    most = max(_SMALL, _SPARSE * len(cells))
    if not rows or rows[-1] * max(columns[-1], 1) <= most:
        check_shape(max(rows, default=0), max(columns, default=0), limits)
        return None
    new_row, new_column = _renumbering(rows, _KEPT_ROWS), _renumbering(columns, 1)
    height, width = new_row(rows[-1]), new_column(columns[-1])
    if height * width > most:
        raise TooLargeError(
            f"A sheet's cells are scattered over {len(rows):,} rows and {len(columns):,} columns that are nearly "
            "empty. Copy the table to a workbook of its own, or save it as CSV.",
            "/file",
        )
    check_shape(height, width, limits)

    def moved(cell: re.Match[str]) -> str:
        return _column_letters(new_column(_column_number(cell[1]))) + str(new_row(int(cell[2])))

    return _REFERENCES.sub(lambda found: found[1] + _CELL.sub(moved, found[2].decode()).encode(), sheet)


def _renumbering(filled: list[int], kept: int) -> Callable[[int], int]:
    """New numbers in which no gap after the first `kept` is longer than one."""
    later = [kept, *(number for number in filled if number > kept)]
    places = (kept + np.minimum(np.diff(later, prepend=kept), 2).cumsum()).tolist()

    def renumbered(number: int) -> int:
        after = bisect_left(later, number + 1)
        return number if number <= kept else int(places[after - 1] + (later[after - 1] != number))

    return renumbered


def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**power for power, letter in enumerate(letters.upper()[:9][::-1]))


def _column_letters(number: int) -> str:
    return _column_letters((number - 1) // 26) + chr(ord("A") + (number - 1) % 26) if number else ""


def merged_rows(file: bytes, sheet: str) -> dict[int, list[tuple[int, int]]]:
    """The first and last row of each merged range, by its first column, all counting from 0."""
    with zipfile.ZipFile(io.BytesIO(file)) as archive:
        sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        attributes = {each.get("name"): each.attrib for each in sheets}[sheet]
        link = {key.rpartition("}")[2]: value for key, value in attributes.items()}["id"]
        path = str(PurePosixPath("/xl", {each.get("Id"): each.attrib["Target"] for each in links}[link]))[1:]
        members = {name.lower(): name for name in archive.namelist()}
        content = archive.read(members.get(path.lower()) or members[path.lower().removeprefix("xl/")])
    merged: dict[int, list[tuple[int, int]]] = {}
    for letters, top, bottom in _MERGED.findall(content):
        merged.setdefault(_column_number(letters.decode()) - 1, []).append((int(top) - 1, int(bottom) - 1))
    return merged
