"""Parquet and Arrow files. PyArrow reads them, because Polars ends the whole process on some damaged ones."""

from base64 import b64decode
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from tenfold.limits import Limits
from tenfold.tables.column import Source
from tenfold.tables.distinct import SHORT, Cells, from_dictionary
from tenfold.tables.files.arrow_types import TEXT, as_cells, is_readable
from tenfold.tables.files.sizes import check_shape, check_unpacked
from tenfold.tables.files.wide_integers import REFUSAL, as_digits, declared_as_bytes
from tenfold.tables.table import Table, name_columns, skipped_columns

_LZ4_MARK, _ZSTD_MARK = 0x184D2204, 0xFD2FB528
_BAD_VALUES = (pa.ArrowNotImplementedError, pl.exceptions.PolarsError, ValueError, LookupError)


def read_columnar(file: bytes, limits: Limits) -> Table:
    read = _read_parquet if file.startswith(b"PAR1") else _read_arrow
    try:
        return read(file, {}, limits)
    except pa.ArrowNotImplementedError as error:
        if REFUSAL not in str(error):
            raise
        return read(*declared_as_bytes(file), limits)
    except TypeError:  # Once imported, pandas fails on the type of its own `cut`. Renamed, that is left to us.
        return read(file.replace(b"pandas.interval", b"pandas_interval"), {}, limits)


def _read_parquet(file: bytes, wide: Mapping[str, bool], limits: Limits) -> Table:
    """`wide` names the columns of 128-bit integers, and says which are signed."""
    footer = pq.read_metadata(pa.BufferReader(file))
    groups = [footer.row_group(place) for place in range(footer.num_row_groups)]
    check_shape(max(footer.num_rows, sum(group.num_rows for group in groups)), footer.num_columns, limits)
    check_unpacked(sum(group.total_byte_size for group in groups), limits)
    texts = {field.name for field in footer.schema.to_arrow_schema() if field.type in TEXT}
    reader = pq.ParquetFile(  # In nanoseconds, the default, Spark's INT96 dates wrap round after 2262.
        pa.BufferReader(file), metadata=footer, read_dictionary=list(texts), coerce_int96_timestamp_unit="us"
    )
    schema, categoricals = reader.schema_arrow, _categoricals(footer)
    wanted = [field.name for field in schema if field.name in wide or is_readable(field)]

    def convert(cells: Any, field: Any) -> Cells:
        return _decoded(cells, limits) if field.name in texts else as_cells(cells, field, field.name in categoricals)

    return _table(reader.read(None if len(wanted) == len(schema) else wanted), schema.names, wide, convert)


def _categoricals(footer: Any) -> set[str]:
    """PyArrow restores only the categoricals of text. The others show in the schema that the writer stored."""
    if not (stored := (footer.metadata or {}).get(b"ARROW:schema")):
        return set()
    schema = pa.ipc.read_schema(pa.py_buffer(b64decode(stored)))
    return {field.name for field in schema if pa.types.is_dictionary(field.type)}


def _read_arrow(file: bytes, wide: Mapping[str, bool], limits: Limits) -> Table:
    check_unpacked(_packed_buffers_size(file), limits)
    table = (pa.ipc.open_file if file.startswith(b"ARROW1") else pa.ipc.open_stream)(file).read_all()
    check_shape(table.num_rows, table.num_columns, limits)
    return _table(table, table.column_names, wide, as_cells)


def _packed_buffers_size(file: bytes) -> int:
    """Arrow writes each compressed buffer on an 8-byte boundary: its unpacked size, then the codec's own mark."""
    words = np.frombuffer(file, "<u8", len(file) // 8)
    marks = np.frombuffer(file, "<u4", 2 * len(words))[2::2]
    sizes = words[:-1][(marks == _LZ4_MARK) | (marks == _ZSTD_MARK)]
    return int(sizes[sizes < 2**48].sum())  # Anything larger is data that happens to stand before such a mark.


def _table(table: Any, names: list[str], wide: Mapping[str, bool], convert: Callable[[Any, Any], Cells]) -> Table:
    """A column that cannot be read is left out with a warning, since the request may not need it."""
    table.validate()
    read, columns = [], []
    for field, cells in zip(table.schema, table.columns, strict=True):
        if field.name in wide or is_readable(field):
            with suppress(*_BAD_VALUES):
                cells.validate(full=True)
                columns.append(as_digits(cells, wide[field.name]) if field.name in wide else convert(cells, field))
                read.append(field.name)
    kept = set(read)
    skipped = skipped_columns([name for name in names if name not in kept])
    return Table(name_columns(read, columns, "/file"), Source(from_file=True), skipped)


def _decoded(cells: Any, limits: Limits) -> Cells:
    """Text that the file holds once counts for every row that has it."""
    if sum(chunk.dictionary.nbytes * len(chunk) for chunk in cells.chunks) > limits.max_body_bytes:
        lengths = (
            pl.Series(chunk.dictionary).str.len_bytes().gather(pl.Series(chunk.indices)) for chunk in cells.chunks
        )
        check_unpacked(int(pl.concat(lengths).cast(pl.Int64).sum()), limits)
    if len(cells) <= SHORT:
        return list(cells.cast(pa.large_string()).to_pylist())
    if sum(len(chunk.dictionary) for chunk in cells.chunks) <= SHORT:
        return from_dictionary(cells.combine_chunks())
    return pl.concat(pl.Series(chunk.dictionary).gather(pl.Series(chunk.indices)) for chunk in cells.chunks)
