"""Connections, transactions and migrations: all that differs between SQLite and PostgreSQL."""

import fcntl
import shutil
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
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
PAGE_BYTES = 32 << 10
"""Of a new SQLite file. With the usual 4 KiB, storing and erasing a table takes three times as long."""
CHECKPOINT_BYTES = 4 << 20
OLDEST_SQLITE = (3, 35)
"""The first with RETURNING."""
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

    @contextmanager
    def erasing(self, connection: Connection, size: int, for_good: bool = False) -> Iterator[None]:
        """Around the deletion of `size` bytes. `for_good` also clears any log of them when the transaction ends."""
        yield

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
        if sqlite3.sqlite_version_info < OLDEST_SQLITE:
            raise UnavailableError(
                f"This Python has SQLite {sqlite3.sqlite_version}, and Tenfold needs 3.35 or later. "
                "Use a newer Python or the container, or set TENFOLD_DATABASE_URL to a PostgreSQL database."
            )
        self._path, self._must_clear_log = path, False
        self._prepare_files()
        engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"isolation_level": None, "timeout": 30},
            max_overflow=-1,
            hide_parameters=True,
        )
        event.listen(engine, "connect", self._configure)
        super().__init__(engine, "(julianday('now') - 2440587.5) * 86400.0")

    def _prepare_files(self) -> None:
        """Make the files private, and see that the folder can hold a write-ahead log."""
        path = self._path
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self._locked():
                path.touch(0o600)
                for file in (Path(f"{path}{suffix}") for suffix in ("", "-wal", "-shm", "-lock")):
                    with suppress(PermissionError, FileNotFoundError):  # Another user may own it.
                        file.chmod(0o600)
                with closing(sqlite3.connect(path, timeout=30, isolation_level=None)) as connection:
                    connection.execute(f"PRAGMA page_size = {PAGE_BYTES}")
                    if (mode := connection.execute("PRAGMA journal_mode = WAL").fetchone()[0]) != "wal":
                        raise sqlite3.OperationalError(f"the journal mode stays {mode}")
                    connection.executescript("BEGIN IMMEDIATE; ROLLBACK;")
        except (OSError, sqlite3.Error) as error:
            raise UnavailableError(
                f"The folder {path.parent} cannot hold a SQLite database in WAL mode ({error}). It must be writable "
                "and on a local disk, not a network share. Change TENFOLD_DATA_DIR, or set TENFOLD_DATABASE_URL."
            ) from None

    @staticmethod
    def _configure(connection: sqlite3.Connection, _record: Any) -> None:
        pages = CHECKPOINT_BYTES // connection.execute("PRAGMA page_size").fetchone()[0]
        connection.executescript(
            f"PRAGMA synchronous = FULL; PRAGMA journal_size_limit = 33554432; PRAGMA wal_autocheckpoint = {pages};"
            "PRAGMA temp_store = MEMORY; PRAGMA secure_delete = ON;"
        )

    def insert(self, table: Table) -> sqlite.Insert:
        return sqlite.insert(table)

    @contextmanager
    def erasing(self, connection: Connection, size: int, for_good: bool = False) -> Iterator[None]:
        """The zeros go through the log. Where the disk has no room for them, freeing space matters more."""
        self._must_clear_log |= for_good
        if not size or size < shutil.disk_usage(self._path.parent).free:
            yield
            return
        log.warning("deleted_without_overwriting", bytes=size, cause="The disk is nearly full.")
        connection.exec_driver_sql("PRAGMA secure_delete = FAST")
        try:
            yield
        finally:
            connection.exec_driver_sql("PRAGMA secure_delete = ON")

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """SQLite's own lock makes writers sleep and retry, and before 3.51.3 lets a checkpoint race with a commit."""
        with open(f"{self._path}-lock", "a") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield

    @contextmanager
    def _transaction(self, size: int, alone: bool) -> Iterator[Connection]:
        with self._locked():
            with self._engine.begin() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                if size:
                    self._check_space(connection, size)
                yield connection
            if self._must_clear_log:
                with (
                    suppress(exc.OperationalError),
                    self._engine.connect() as connection,
                ):  # The next write tries again.
                    self._must_clear_log = bool(connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar())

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
                connect_args={"prepare_threshold": None},  # A pooler gives each transaction another session.
                pool_pre_ping=True,
                pool_timeout=10,
                hide_parameters=True,
            )
        except ImportError:
            raise UnavailableError("PostgreSQL needs its driver: pip install 'psycopg[binary]'.") from None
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
