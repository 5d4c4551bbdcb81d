"""Named columns that stay uninterpreted until their role is known."""

import io
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import polars as pl
from pydantic_core import from_json, to_json

from tenfold.errors import InputError, listing, suggest
from tenfold.schemas import Notice
from tenfold.tables.column import Column, Source
from tenfold.tables.description import TableDescription, describe_columns
from tenfold.tables.distinct import Cells, Distinct
from tenfold.tables.options import ColumnType, ReadOptions

_MAGIC = b"tenfold table 1\n"
_SEPARATORS = re.compile(r"[\s_-]+")


@dataclass(frozen=True)
class Table:
    cells: dict[str, Cells]
    source: Source
    warnings: tuple[Notice, ...] = ()
    """What was assumed while its file was read."""

    @property
    def rows(self) -> int:
        return len(next(iter(self.cells.values())))

    @property
    def names(self) -> list[str]:
        return list(self.cells)

    def find(self, name: str) -> str | None:
        """The column of that name, or the only one that differs from it just by letter case and spacing."""
        if name in self.cells:
            return name
        alike = self._by_likeness.get(_likeness(name), [])
        return alike[0] if len(alike) == 1 else None

    def resolve(self, name: str, pointer: str) -> str:
        """As `find`, but an unknown name is an error."""
        if (found := self.find(name)) is None:
            remedies = " ".join([suggest(name, self.cells), *(warning.message for warning in self.warnings)])
            raise InputError(f"{pointer}: the table has no column {name[:60]!r}. {remedies}", pointer)
        return found

    def column(self, name: str, pointer: str) -> Column:
        name = self.resolve(name, pointer)
        return Column(self.cells[name], self.source, f"Column {name[:60]!r}", pointer, self._types.get(name))

    def describe(self) -> TableDescription:
        """Each column's type, missing count and first values."""
        columns = describe_columns((name, self.column(name, "/file")) for name in self.cells)
        return TableDescription(rows=self.rows, columns=columns[0], warnings=[*self.warnings, *columns[1]])

    def with_options(self, options: ReadOptions) -> Self:
        """The same cells, with the given settings in place of those that they were read with."""
        if not (given := options.reading_settings()):
            return self
        types = {self.resolve(name, "/column_types"): kind for name, kind in (options.column_types or {}).items()}
        merged = self.source.options.model_copy(update={**given, "column_types": {**self._types, **types}})
        return replace(self, source=replace(self.source, options=merged))

    def to_bytes(self) -> bytes:
        """A version line, a line of JSON, then Arrow. Columns of mixed JSON values stay in the JSON."""
        lists = {name: cells for name, cells in self.cells.items() if isinstance(cells, list)}
        typed = [
            pl.Series(name, cells.as_text() if isinstance(cells, Distinct) else cells)
            for name, cells in self.cells.items()
            if name not in lists
        ]
        source = {**vars(self.source), "options": self.source.options.reading_settings()}
        buffer = io.BytesIO()
        buffer.write(_MAGIC)
        buffer.write(to_json({"names": self.names, "lists": lists, "source": source, "warnings": self.warnings}))
        buffer.write(b"\n")
        if typed:
            pl.DataFrame(typed).write_ipc_stream(buffer, compression="lz4")
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, stored: bytes) -> Self:
        if not stored.startswith(_MAGIC):
            raise ValueError("The stored table is in a format that this version of Tenfold does not know.")
        end = stored.index(b"\n", len(_MAGIC))
        header, arrow = from_json(stored[len(_MAGIC) : end]), stored[end + 1 :]
        cells: dict[str, Any] = header["lists"] | (pl.read_ipc_stream(arrow).to_dict() if arrow else {})
        source = Source(**header["source"] | {"options": ReadOptions(**header["source"]["options"])})
        warnings = tuple(Notice(**warning) for warning in header["warnings"])
        return cls({name: cells[name] for name in header["names"]}, source, warnings)

    @property
    def _types(self) -> dict[str, ColumnType]:
        return self.source.options.column_types or {}

    @cached_property
    def _by_likeness(self) -> dict[str, list[str]]:
        alike: dict[str, list[str]] = {}
        for name in self.cells:
            alike.setdefault(_likeness(name), []).append(name)
        return alike


def name_columns(headers: Sequence[str | None], columns: Sequence[Cells], pointer: str) -> dict[str, Cells]:
    """Columns under their trimmed headers. One without a header is named as pandas would, or dropped if empty."""
    named: dict[str, Cells] = {}
    for place, (header, cells) in enumerate(zip(headers, columns, strict=True)):
        name = (header or "").strip()
        if not name and isinstance(cells, pl.Series) and cells.null_count() == len(cells):
            continue
        name = name or f"Unnamed: {place}"
        if name in named:
            raise InputError(f"Two columns are named {listing([name])}. Give each its own name.", pointer)
        named[name] = cells
    if not named or not len(next(iter(named.values()))):
        raise InputError("The table is empty: it has no rows of data. Send a header and at least one row.", pointer)
    return named


def skipped_columns(names: Sequence[str]) -> tuple[Notice, ...]:
    message = f"Columns that hold lists, objects, bytes or invalid values were left out: {listing(names)}."
    return (Notice(code="columns_skipped", message=message),) if names else ()


def _likeness(name: str) -> str:
    return _SEPARATORS.sub("_", unicodedata.normalize("NFKC", name).strip().removeprefix("# ").casefold())
