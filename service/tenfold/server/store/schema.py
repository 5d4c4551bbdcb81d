"""The tables. Times are seconds since 1970 by the database's clock. Any change here needs a migration."""

from sqlalchemy import JSON, BigInteger, Column, Double, Index, Integer, LargeBinary, MetaData, Table, Text

metadata = MetaData()

owners = Table(
    "owners",
    metadata,
    Column("name", Text, primary_key=True),
    Column("stored_bytes", BigInteger, nullable=False),
)

datasets = Table(
    "datasets",
    metadata,
    Column("id", Text, primary_key=True),
    Column("owner", Text, nullable=False),
    Column("description", JSON, nullable=False),
    Column("size", BigInteger, nullable=False),
    Column("created_at", Double, nullable=False),
    Column("expires_at", Double),
    Index("datasets_by_owner", "owner", "id"),
    Index("datasets_by_expiry", "expires_at"),
)

jobs = Table(
    "jobs",
    metadata,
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
    Column("description", JSON),
    Column("notice", Text),
    Index("jobs_by_owner", "owner", "id"),
    Index("jobs_by_status", "status", "owner"),
    Index("jobs_by_key", "key", "owner"),
    Index("jobs_by_expiry", "expires_at"),
    Index("jobs_by_end", "finished_at"),
)

chunks = Table(
    "chunks",
    metadata,
    Column("holder", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)
