"""Create the tables."""

from alembic import op
from sqlalchemy import JSON, BigInteger, Column, Double, Integer, LargeBinary, Text

revision = "1"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "owners",
        Column("name", Text, primary_key=True),
        Column("stored_bytes", BigInteger, nullable=False),
    )
    op.create_table(
        "datasets",
        Column("id", Text, primary_key=True),
        Column("owner", Text, nullable=False),
        Column("description", JSON, nullable=False),
        Column("size", BigInteger, nullable=False),
        Column("created_at", Double, nullable=False),
        Column("expires_at", Double),
    )
    op.create_index("datasets_by_owner", "datasets", ["owner", "id"])
    op.create_index("datasets_by_expiry", "datasets", ["expires_at"])
    op.create_table(
        "jobs",
        Column("id", Text, primary_key=True),
        Column("owner", Text, nullable=False),
        Column("kind", Text, nullable=False),
        Column("status", Text, nullable=False),
        Column("dataset", Text),
        Column("key", Text),
        Column("fingerprint", Text),
        Column("size", BigInteger, nullable=False),
        Column("file_size", BigInteger, nullable=False),
        Column("done", BigInteger, nullable=False),
        Column("total", BigInteger, nullable=False),
        Column("error", JSON),
        Column("runner", Text),
        Column("attempt", Integer, nullable=False),
        Column("takeovers", Integer, nullable=False),
        Column("seconds", Double, nullable=False),
        Column("leased_until", Double),
        Column("created_at", Double, nullable=False),
        Column("started_at", Double),
        Column("expected_at", Double),
        Column("finished_at", Double),
        Column("expires_in", Double),
        Column("expires_at", Double),
    )
    op.create_index("jobs_by_owner", "jobs", ["owner", "id"])
    op.create_index("jobs_by_status", "jobs", ["status", "owner"])
    op.create_index("jobs_by_key", "jobs", ["key", "owner"])
    op.create_index("jobs_by_expiry", "jobs", ["expires_at"])
    op.create_index("jobs_by_end", "jobs", ["finished_at"])
    op.create_table(
        "chunks",
        Column("holder", Text, primary_key=True),
        Column("name", Text, primary_key=True),
        Column("position", Integer, primary_key=True),
        Column("content", LargeBinary, nullable=False),
    )
