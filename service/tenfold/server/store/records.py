"""What goes in to the store and what comes out."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any, Generic, Literal, TypeVar

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
UNFINISHED: tuple[Status, ...] = ("queued", "running")
T = TypeVar("T")


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    next: str | None
    """The cursor of the next page."""


@dataclass(frozen=True)
class StoredDataset:
    id: str
    description: dict[str, Any]
    size: int
    created_at: datetime
    expires_at: datetime | None


@dataclass(frozen=True)
class Submission:
    """A study as it arrived, which is all that any runner needs to plan it again."""

    owner: str
    kind: str
    request: bytes
    file: bytes | None = None
    dataset: str | None = None
    """The request's `dataset`, where that is an id or a name."""
    expires_in: float | None = None
    idempotency_key: str | None = None
    copies: Mapping[str, bytes] = field(default_factory=dict)
    """Other stored tables that it names, by id. The job keeps its own copies until it ends."""
    source: str | None = None
    """The name of the file, sample or problem. A stored dataset's own name takes its place."""
    target: str | None = None

    @cached_property
    def key(self) -> str | None:
        return _digest(self.idempotency_key.encode()) if self.idempotency_key else None

    @cached_property
    def fingerprint(self) -> str | None:
        """Tells a retry from another request under the same key."""
        return _digest(self.kind.encode(), self.request, self.file or b"") if self.key else None


@dataclass(frozen=True)
class Job:
    id: str
    owner: str
    kind: str
    status: Status
    done: int
    total: int
    eta_seconds: float | None
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    expires_at: datetime | None
    error: dict[str, Any] | None
    result: bytes | None
    """As JSON."""
    source: str | None = None
    dataset: str | None = None
    target: str | None = None
    had_file: bool = False
    has_predictions: bool = False
    notice: str | None = None

    @property
    def ended(self) -> bool:
        return self.status not in UNFINISHED


@dataclass(frozen=True)
class Claim:
    """A runner's right to work on a job. It lapses when the job ends or is claimed again."""

    id: str
    owner: str
    attempt: int = 1
    seconds: float = 0
    """How long earlier attempts ran."""
    takeovers: int = 0
    """Runners that died with the job since it last made progress."""
    input_bytes: int = 0
    """The size of the request, file and dataset that the runner has to read."""


@dataclass(frozen=True)
class JobInputs:
    kind: str
    request: bytes
    file: bytes | None
    datasets: dict[str, bytes]
    """The stored tables that the request names, by id."""


@dataclass(frozen=True)
class Progress:
    done: int
    total: int
    seconds: float
    eta_seconds: float | None


def _digest(*pieces: bytes) -> str:
    return hashlib.sha256(b"".join(hashlib.sha256(piece).digest() for piece in pieces)).hexdigest()
