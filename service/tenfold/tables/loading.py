"""The one table that a request refers to, wherever it comes from."""

from collections.abc import Callable
from typing import Any

from tenfold.errors import InputError, NotFoundError, listing
from tenfold.limits import Limits
from tenfold.tables.column import Source
from tenfold.tables.files import read_table
from tenfold.tables.inline import inline_columns
from tenfold.tables.options import FILE_SETTINGS, ReadOptions
from tenfold.tables.samples import SAMPLES, sample_table
from tenfold.tables.table import Table
from tenfold.tables.values import InlineTable


class TableSpec(ReadOptions):
    """Any request that can take a table."""

    dataset: InlineTable | None = None
    """A stored dataset's id, a sample's name (`diabetes`, `breast_cancer`, `wine`, `iris`, `digits`), an object of
    columns, or a list of records. Any per-row field may then be a column name."""


def load_table(
    spec: TableSpec, file: bytes | None, stored: Callable[[str], bytes | None], limits: Limits
) -> Table | None:
    """The uploaded file or the request's `dataset`, if it has either. `stored` looks an id up."""
    if file is not None:
        if spec.dataset is not None:
            raise InputError("The request has both a file and `dataset`. Send only one of them.", "/dataset")
        return read_table(file, spec, limits)
    if spec.dataset is None:
        return None
    table = referenced_table(spec.dataset, stored, limits, "/dataset")
    for name in FILE_SETTINGS:
        if getattr(spec, name) not in (None, getattr(table.source.options, name)):
            raise InputError(f"`{name}` only applies to a file. Give it when the file is uploaded.", f"/{name}")
    return table.with_options(spec)


def referenced_table(name: Any, stored: Callable[[str], bytes | None], limits: Limits, pointer: str) -> Table:
    """The table behind an `InlineTable` field."""
    if not isinstance(name, str):
        return Table(inline_columns(name, limits, pointer), Source())
    if name in SAMPLES:
        return sample_table(name)
    if (found := stored(name)) is None:
        raise NotFoundError(
            f"There is no dataset {name[:60]!r}. Give the id that an upload answered with, "
            f"or one of the samples: {listing(SAMPLES)}.",
            pointer,
        )
    return Table.from_bytes(found)
