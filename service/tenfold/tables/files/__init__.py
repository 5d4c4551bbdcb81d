"""A file's bytes, cut into columns. The format is told from the content, since file names mislead."""

import gzip
import io
import re
import struct
import zipfile
import zlib
from dataclasses import replace
from pathlib import PurePosixPath
from xml.etree.ElementTree import ParseError

from fastexcel import FastExcelError
from polars.exceptions import PanicException, PolarsError
from pyarrow import ArrowException

from tenfold.errors import InputError, listing
from tenfold.limits import Limits
from tenfold.tables.files.columnar import read_columnar
from tenfold.tables.files.delimited import read_delimited
from tenfold.tables.files.records import is_json, read_json
from tenfold.tables.files.sizes import check_unpacked
from tenfold.tables.files.text import as_utf8
from tenfold.tables.files.workbook import read_workbook
from tenfold.tables.options import ReadOptions
from tenfold.tables.table import Table

_GZIP, _ZIP, _OLD_OFFICE = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_READER_ERRORS = (
    *(ArrowException, PolarsError, PanicException, FastExcelError, zipfile.BadZipFile, zlib.error, ParseError),
    *(struct.error, OSError, EOFError, ValueError, RuntimeError, LookupError, TypeError),
)
_OTHER_FORMATS = {
    "Weka's ARFF": re.compile(rb"\s*(?:%.*\n\s*)*+@relation\s", re.IGNORECASE),
    "LIBSVM (svmlight)": re.compile(rb"(?:#.*\n)*+[-+\d.,e]+(?:[ \t]+(?:\d+|qid):[-+\d.eE]+)++[ \t]*(?:[#\r\n]|$)"),
}


def read_table(file: bytes, options: ReadOptions, limits: Limits) -> Table:
    """A CSV, TSV, Parquet, Arrow, JSON, JSON Lines or xlsx file, perhaps in gzip or zip."""
    try:
        table = _read(_unpacked(file, limits), options, limits)
    except MemoryError:  # PyArrow's is also one of its own errors, but says nothing about the file.
        raise
    except _READER_ERRORS as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"The file is damaged or cut short ({cause}). Save it again.", "/file") from None
    return table.with_options(options)


def _unpacked(file: bytes, limits: Limits) -> bytes:
    if file.startswith(_GZIP):
        size = 0
        with gzip.GzipFile(fileobj=io.BytesIO(file)) as stream:  # Measured first, so that a bomb is never held.
            while chunk := stream.read(1 << 20):
                check_unpacked(size := size + len(chunk), limits)
            stream.rewind()
            return stream.read(size)
    if not file.startswith(_ZIP):
        return file
    with zipfile.ZipFile(io.BytesIO(file)) as archive:
        check_unpacked(sum(member.file_size for member in archive.infolist()), limits)
        names = [name for name in archive.namelist() if name[-1:] != "/" and PurePosixPath(name).name[:1] != "."]
        if "xl/workbook.xml" in names:
            return file
        if len(names) != 1:
            raise InputError(f"The zip file holds {listing(names)}. Send one table, as CSV or xlsx.", "/file")
        with archive.open(names[0]) as member:
            return member.read(archive.getinfo(names[0]).file_size)


def _read(file: bytes, options: ReadOptions, limits: Limits) -> Table:
    if file.startswith((b"PAR1\x15", b"ARROW1\0\0", b"\xff\xff\xff\xff")) or file[:4] == file[-4:] == b"PAR1":
        return read_columnar(file, limits)
    if file.startswith(_ZIP):
        return read_workbook(file, options, limits)
    if file.startswith(_OLD_OFFICE):
        raise InputError("The file is an old xls workbook, or has a password. Save it as plain xlsx or CSV.", "/file")
    text, warnings = as_utf8(file, options.encoding)
    for name, start in _OTHER_FORMATS.items():
        if options.delimiter is None and start.match(text):
            raise InputError(f"The file is in {name} format, which is not read. Save it as CSV or Parquet.", "/file")
    table = read_json(text, limits) if is_json(text) else read_delimited(text, options, limits)
    return replace(table, warnings=(*warnings, *table.warnings))
