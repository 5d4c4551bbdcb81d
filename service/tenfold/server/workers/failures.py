"""The ways that work can fail in a worker."""

import traceback
from dataclasses import dataclass
from typing import Any, Self

from tenfold.errors import TenfoldError


class TimeLimitError(TenfoldError):
    status, code, title = 422, "time_limit", "Time limit reached"

    def __init__(self, noun: str, seconds: float) -> None:
        super().__init__(
            f"The {noun} did not end within the time limit of {seconds:g} seconds. Use fewer rows, models or rounds, "
            f"send fewer {noun}s at once, or have the operator raise TENFOLD_MAX_{noun.upper()}_SECONDS."
        )


class MemoryLimitError(TenfoldError):
    status, code, title = 422, "memory_limit", "Memory limit reached"

    def __init__(self, noun: str = "work", limit: int | None = None) -> None:
        allowed = f"the limit of {limit:,} bytes" if limit else "the server had free"
        remedy = f"raise TENFOLD_MAX_{noun.upper()}_MEMORY_BYTES" if limit else "give the server more memory"
        super().__init__(
            f"The {noun} needed more memory than {allowed}. "
            f"Use fewer rows or columns, or fewer or smaller models, or have the operator {remedy}."
        )


class CrashError(TenfoldError):
    code, title = "crashed", "The work kept crashing"

    def __init__(self, process: str, noun: str, times: int) -> None:
        super().__init__(
            f"The {process} died {times} times at the same point of this {noun}, perhaps for want of memory. "
            "Try a smaller one, or have the operator look at the log."
        )


@dataclass(frozen=True)
class Failure:
    """A task's answer when it fails. It is a value, because exceptions do not all survive pickling."""

    problem: dict[str, Any]
    trace: str | None = None
    """Where an unexpected exception arose. It is for the log, so it leaves out the message, which may quote data."""

    @classmethod
    def of_fault(cls, error: Exception) -> Self:
        name = type(error).__name__
        problem = TenfoldError(f"The work stopped on an unexpected {name}: {str(error)[:500]}").problem()
        return cls(problem, "".join(traceback.format_tb(error.__traceback__)) + name)


class WorkerError(TenfoldError):
    """A worker's Failure, raised again in the server."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure.problem["detail"])
        self.failure, self.status = failure, failure.problem["status"]

    def problem(self) -> dict[str, Any]:
        return self.failure.problem
