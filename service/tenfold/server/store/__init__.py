"""Datasets and jobs in SQLite or PostgreSQL."""

from tenfold.server.store.records import Claim, Job, JobInputs, Page, Progress, Status, StoredDataset, Submission
from tenfold.server.store.store import Store

__all__ = ["Claim", "Job", "JobInputs", "Page", "Progress", "Status", "Store", "StoredDataset", "Submission"]
