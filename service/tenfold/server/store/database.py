"""Connections, transactions and migrations: all that differs between SQLite and PostgreSQL."""

import fcntl
import shutil
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

import structlog
from alembic import command, util
from alembic.config import Config
from sqlalchemy import URL, Connection, Double, Engine, Table, create_engine, event, exc, literal_column, make_url
from sqlalchemy.dialects import postgresql, sqlite

from tenfold.errors import UnavailableError
from tenfold.server.settings import Settings

RESERVE_BYTES = 6 << 20
ABANDONED_SECONDS = 30
"""PostgreSQL ends a write that is silent for this long. A host that vanished would hold its locks for hours."""

log = structlog.get_logger()


class Database(ABC):
    def __init__(self, engine: Engine, clock: str) -> None:
        self._engine = engine
        self.now = literal_column(f"({clock})", Double)
        """The database's clock, which all replicas share."""

    @abstractmethod
    def insert(self, table: Table) -> sqlite.Insert | postgresql.Insert:
        """An insert that can say what to do on a conflict."""

    @abstractmethod
    def _transaction(self, size: int, alone: bool) -> AbstractContextManager[Connection]: ...

    @contextmanager
    def read(self) -> Iterator[Connection]:
        with _outages(), self._engine.connect() as connection:
            yield connection

    @contextmanager
    def write(self, size: int = 0, alone: bool = False) -> Iterator[Connection]:
        """A transaction that adds `size` bytes, on disk when the block ends. Those that are `alone` take turns."""
        with _outages(), self._transaction(size, alone) as connection:
            yield connection

    def migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", "tenfold.server.store:migrations")
        with self.write(alone=True) as config.attributes["connection"]:
            try:
                command.upgrade(config, "head")
            except util.CommandError as error:
                raise UnavailableError(
                    f"A newer Tenfold, or another program, wrote this database ({error}). Upgrade, or use another."
                ) from None

    def close(self) -> None:
        self._engine.dispose()


class SQLite(Database):
    def __init__(self, path: Path) -> None:
        with _outages():
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self._path = path
        engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"isolation_level": None, "timeout": 30},
            max_overflow=-1,
            hide_parameters=True,
        )
        event.listen(engine, "connect", self._configure)
        super().__init__(engine, "(julianday('now') - 2440587.5) * 86400.0")

    @staticmethod
    def _configure(connection: sqlite3.Connection, _record: Any) -> None:
        connection.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 33554432;"
            "PRAGMA temp_store = MEMORY; PRAGMA secure_delete = FAST;"
        )

    def insert(self, table: Table) -> sqlite.Insert:
        return sqlite.insert(table)

    @contextmanager
    def _transaction(self, size: int, alone: bool) -> Iterator[Connection]:
        # SQLite's own lock makes writers sleep and retry, and before 3.51.3 lets a checkpoint race with a commit.
        with open(f"{self._path}-lock", "a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            with self._engine.begin() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                if size:
                    self._check_space(connection, size)
                yield connection

    def _check_space(self, connection: Connection, size: int) -> None:
        """Bytes go to the log and then to the database. Once these fill the disk, not even a deletion can be logged."""
        lacking = 2 * size + RESERVE_BYTES - shutil.disk_usage(self._path.parent).free
        if lacking > 0:
            free_pages = "SELECT freelist_count * page_size FROM pragma_freelist_count, pragma_page_size"
            lacking -= min(connection.exec_driver_sql(free_pages).scalar_one(), size + RESERVE_BYTES)
            if lacking > min(Path(f"{self._path}-wal").stat().st_size, size):
                raise OSError("The disk is full.")


class PostgreSQL(Database):
    def __init__(self, url: URL) -> None:
        patience = {"connect_timeout": "3", "tcp_user_timeout": "10000", "keepalives_idle": "5"}
        try:
            engine = create_engine(
                url.set(drivername="postgresql+psycopg", query={**patience, **url.query}),
                pool_pre_ping=True,
                pool_timeout=10,
                hide_parameters=True,
            )
        except ImportError:
            raise UnavailableError("PostgreSQL needs an extra: pip install 'tenfold[postgres]'.") from None
        super().__init__(engine, "extract(epoch from clock_timestamp())::float8")

    def insert(self, table: Table) -> postgresql.Insert:
        return postgresql.insert(table)

    @contextmanager
    def _transaction(self, size: int, alone: bool) -> Iterator[Connection]:
        with self._engine.begin() as connection:
            connection.exec_driver_sql(f"SET LOCAL idle_in_transaction_session_timeout = '{ABANDONED_SECONDS}s'")
            if alone:
                connection.exec_driver_sql("SELECT pg_advisory_xact_lock(hashtext('tenfold'))")
            yield connection


def open_database(settings: Settings) -> Database:
    database = _choose(settings)
    try:
        database.migrate()
    except UnavailableError:
        database.close()
        raise
    return database


def _choose(settings: Settings) -> Database:
    address = settings.database_url
    if address is None:
        return SQLite(settings.data_dir.absolute() / "tenfold.db")
    if address.startswith("sqlite:///"):
        return SQLite(Path(address.removeprefix("sqlite:///")).absolute())
    if address.startswith(("postgresql://", "postgres://", "postgresql+")):
        return PostgreSQL(make_url(address))
    raise UnavailableError("TENFOLD_DATABASE_URL must start with postgresql:// or sqlite:///.")


@contextmanager
def _outages() -> Iterator[None]:
    """The cause names hosts and paths, so it goes to the log and not to the caller."""
    try:
        yield
    except (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.TimeoutError, OSError) as error:
        cause = str(getattr(error, "orig", error)).partition("\n")[0]
        log.warning("database_unavailable", cause=cause)
        if "disk is full" in cause or "No space left" in cause:
            raise UnavailableError("The server's disk is full. Try again once space has been freed.") from None
        raise UnavailableError("The database cannot be reached or written to. Try again shortly.") from None
