"""Named bytes that belong to a dataset or a job, cut into chunks because both databases cap a value near 1 GB."""

from collections.abc import Collection, Mapping
from io import BytesIO
from itertools import islice
from typing import Any

from sqlalchemy import Connection, bindparam, delete, select, text

from tenfold.server.store.schema import chunks

CHUNK_BYTES = 4 << 20
COPY = "dataset:"
"""Begins the name of a job's own copy of a stored table."""

_HELD = chunks.c.holder == bindparam("holder")
# A write whose commit was never acknowledged is tried again, and may find its rows there.
_WRITE = text("INSERT INTO chunks VALUES (:holder, :name, :position, :content) ON CONFLICT DO NOTHING")
_READ = select(chunks.c.content).where(_HELD, chunks.c.name == bindparam("name")).order_by(chunks.c.position)
_NAMES = select(chunks.c.name).where(_HELD, chunks.c.position == 0)
_KEEP_ONLY = delete(chunks).where(_HELD, chunks.c.name != bindparam("kept"))


def size(blobs: Mapping[Any, bytes]) -> int:
    return sum(map(len, blobs.values()))


def write(connection: Connection, holder: str, blobs: Mapping[str, bytes]) -> None:
    rows = (
        {"holder": holder, "name": name, "position": position, "content": memoryview(blob)[start : start + CHUNK_BYTES]}
        for name, blob in blobs.items()
        for position, start in enumerate(range(0, len(blob) or 1, CHUNK_BYTES))
    )
    while batch := list(islice(rows, 16)):
        connection.execute(_WRITE, batch)


def read(connection: Connection, holder: str, name: str) -> bytes | None:
    """One statement reads every chunk, so a blob that is being deleted comes whole or not at all."""
    content, found = BytesIO(), False
    for piece in connection.scalars(_READ, {"holder": holder, "name": name}, execution_options={"yield_per": 4}):
        content.write(piece)
        found = True
    return content.getvalue() if found else None


def names(connection: Connection, holder: str) -> set[str]:
    return set(connection.scalars(_NAMES, {"holder": holder}))


def keep_only(connection: Connection, holder: str, name: str) -> None:
    connection.execute(_KEEP_ONLY, {"holder": holder, "kept": name})


def remove(connection: Connection, holders: Collection[str]) -> None:
    connection.execute(delete(chunks).where(chunks.c.holder.in_(holders)))
