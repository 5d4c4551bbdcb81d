"""What a study is: a request becomes a plan, the plan's parts run anywhere, and their results are summarised."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.metadata import distributions
from typing import Any

import numpy as np
import polars as pl
from pydantic import Field

from tenfold import __version__
from tenfold.fitting import FitRequest
from tenfold.limits import Limits
from tenfold.schemas import Notice, Request, Result
from tenfold.tables import DataReport, Table

Part = dict[str, Any]
"""What running one part gives: each value is a numeric array or plain JSON, so that it is stored without pickle."""


@cache
def versions() -> dict[str, str]:
    """The versions of everything installed that can change a result."""
    libraries = ("scikit-learn", "numpy", "scipy", "xgboost", "xgboost-cpu", "lightgbm")
    return {"tenfold": __version__} | {name: found.version for name in libraries for found in distributions(name=name)}


class JobRequest(Request):
    """What every study takes."""

    expires_in: float | None = Field(default=None, gt=0, le=1e10)
    """Seconds from its end until the job and its result are deleted. Without it they stay."""


class StudyResult(Result):
    """What every study gives."""

    data: DataReport
    versions: dict[str, str] = Field(default_factory=versions)
    warnings: list[Notice] = []


@dataclass(frozen=True)
class Outcome:
    result: StudyResult
    predictions: pl.DataFrame | None = None
    """Out-of-sample predictions for download."""


class Plan(ABC):
    """A study cut into parts. It pickles, never changes, and is the same whenever the same request is planned."""

    fits: Sequence[int]
    """How many models each part fits; its length is the number of parts."""
    checkpoints: Sequence[int] = ()
    """Rising counts of parts after which the study may stop early, if `enough` says so, or `decide` how to go on."""

    @abstractmethod
    def run(self, part: int) -> Part: ...

    def requests(self) -> Iterator[FitRequest]:
        """Every fit that external learners must make, in a study that `takes_predictions`."""
        raise NotImplementedError

    def enough(self, parts: Sequence[Part]) -> bool:
        """Whether the parts up to a checkpoint suffice."""
        return False

    def decide(self, parts: Sequence[Part]) -> Part:
        """What the parts after a checkpoint need to know of those before it."""
        return {}

    def given(self, decision: Part) -> "Plan":
        """The plan that runs the parts after that checkpoint."""
        return self

    @abstractmethod
    def summarise(self, parts: Sequence[Part]) -> Outcome:
        """`parts` is in order, and may load each part only as it is read."""

    def execute(self, run: Callable[["Plan", range], Iterable[Part]]) -> Outcome:
        """The whole study in this process, where `run` gives a plan's parts with these numbers, in order."""
        plan: Plan = self
        parts: list[Part] = []
        for stop in (*self.checkpoints, len(self.fits)):
            parts += map(_as_stored, run(plan, range(len(parts), stop)))
            if stop == len(self.fits) or self.enough(parts):
                break
            plan = self.given(self.decide(parts))
        return self.summarise(parts)


def _as_stored(part: Part) -> Part:
    """Arrays in row order, as a job reads them back, since the last digit of a sum depends on that."""
    return {name: np.asarray(each, order="C") if isinstance(each, np.ndarray) else each for name, each in part.items()}


@dataclass(frozen=True)
class Study:
    kind: str
    """The last segment of its path."""
    summary: str
    request: type[JobRequest]
    result: type[StudyResult]
    plan: Callable[[Any, Table | None, Limits], Plan]
    """Takes a `request`. Fits nothing, and raises for whatever can be known to be wrong."""
    example: dict[str, Any]
    """A request that runs as it stands, in about a second."""
    takes_predictions: bool = False
    """Whether its fits can be listed beforehand, so that a learner may be fitted elsewhere."""
