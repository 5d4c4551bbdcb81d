"""The one way in to everything that is stored."""

from sqlalchemy import func, select

from tenfold.server.settings import Settings
from tenfold.server.store.database import PostgreSQL, open_database
from tenfold.server.store.datasets import Datasets
from tenfold.server.store.jobs import Jobs
from tenfold.server.store.leases import Leases
from tenfold.server.store.schema import owners


class Store:
    """Connects and migrates. Every method blocks, and raises UnavailableError while the database cannot serve."""

    def __init__(self, settings: Settings) -> None:
        self._database = open_database(settings)
        self.is_shared = isinstance(self._database, PostgreSQL)
        """Whether other machines can use the same store."""
        self.datasets = Datasets(self._database, settings)
        self.jobs = Jobs(self._database, settings)
        self.leases = Leases(self._database, settings)

    def ping(self) -> None:
        with self._database.read() as connection:
            connection.execute(select(owners.c.name).limit(1)).all()

    def stored_bytes(self, owner: str | None = None) -> int:
        query = select(func.sum(owners.c.stored_bytes))
        with self._database.read() as connection:
            return int(connection.scalar(query.where(owners.c.name == owner) if owner else query) or 0)

    def sweep(self) -> None:
        """Free the space of what has expired. It is already hidden from its owner."""
        self.jobs.sweep()
        self.datasets.sweep()

    def close(self) -> None:
        self._database.close()
