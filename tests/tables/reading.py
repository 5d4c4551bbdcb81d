"""Short ways to take a file or a request as far as its arrays."""

import io
import json
from pathlib import Path

import pytest

from tenfold.errors import TenfoldError
from tenfold.limits import Limits
from tenfold.schemas import validate
from tenfold.tables import DataSpec, Fields, ReadOptions, Table, load_table, parse_json, prepare, read_table

LIMITS = Limits()
AWKWARD = {
    case["id"]: case for case in json.loads((Path(__file__).parents[1] / "reference/awkward-inputs.json").read_text())
}


def as_bytes(file):
    return file.encode() if isinstance(file, str) else file


def written(write, **settings):
    buffer = io.BytesIO()
    write(buffer, **settings)
    return buffer.getvalue()


def table_of(file, limits=LIMITS, **options):
    """The table as a job sees it: read, stored and loaded again."""
    return Table.from_bytes(read_table(as_bytes(file), ReadOptions(**options), limits).to_bytes())


def fields_of(file=None, limits=LIMITS, **options):
    return Fields(None if file is None else table_of(file, limits, **options), limits, ReadOptions(**options))


def prepared(file=None, *, hint=None, reserved=None, named=(), **request):
    spec = validate(DataSpec, parse_json(json.dumps(request).encode(), LIMITS))
    table = load_table(spec, None if file is None else as_bytes(file), lambda _: None, LIMITS)
    return prepare(spec, table and Table.from_bytes(table.to_bytes()), LIMITS, hint, reserved, named)


def column_file(cells, delimiter="\t"):
    """A file whose column `a` holds the cells, beside a target `y`."""
    return "\n".join([f"a{delimiter}y", *(f"{cell}{delimiter}{'pq'[row % 2]}" for row, cell in enumerate(cells))])


def refusal(action, *words, status=422):
    with pytest.raises(TenfoldError) as caught:
        action()
    assert caught.value.status == status
    for word in words:
        assert word in caught.value.detail
    return caught.value
