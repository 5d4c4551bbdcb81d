"""Give jobs what tells them apart in a list, and a notice."""

import json
from contextlib import suppress
from typing import Any

from alembic import op
from sqlalchemy import JSON, Column, Text, bindparam, text

revision = "2"
down_revision = "1"

_READ = text("SELECT content FROM chunks WHERE holder = :id AND name = 'request' AND position = 0")
_WRITE = text("UPDATE jobs SET description = :description WHERE id = :id").bindparams(
    bindparam("description", type_=JSON)
)


def upgrade() -> None:
    op.add_column("jobs", Column("description", JSON))
    op.add_column("jobs", Column("notice", Text))
    connection = op.get_bind()
    datasets = connection.execute(text("SELECT id, description FROM datasets").columns(description=JSON))
    names = {id: description.get("name") for id, description in datasets}
    for id, file_size in connection.execute(text("SELECT id, file_size FROM jobs")).all():
        request: dict[str, Any] = {}
        with suppress(ValueError):  # A request of over one chunk is left unread.
            request = json.loads(bytes(connection.scalar(_READ, {"id": id})))
        dataset, target = (
            value if isinstance(value := request.get(key), str) else None for key in ("dataset", "target")
        )
        problem = request.get("problem")
        source = names.get(dataset, dataset) or (problem.get("name") if isinstance(problem, dict) else problem)
        description = {"source": source, "dataset": dataset, "target": target, "had_file": file_size > 0}
        connection.execute(_WRITE, {"id": id, "description": description})
