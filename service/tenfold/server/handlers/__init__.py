"""The part of each request that takes time or memory. It runs in a worker, and imports no web or SQL library."""

from tenfold.server.handlers import metrics, reports, studies, tables, unpacking

__all__ = ["metrics", "reports", "studies", "tables", "unpacking"]
