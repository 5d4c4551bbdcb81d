"""The ways a job can fail."""

import traceback
from dataclasses import dataclass
from typing import Any, Self

from tenfold.errors import TenfoldError


class TimeLimitError(TenfoldError):
    status, code, title = 422, "time_limit", "Time limit reached"

    def __init__(self, seconds: float) -> None:
        super().__init__(
            f"The job ran for longer than the time limit of {seconds:g} seconds. "
            "Use fewer rows, candidates or splits, or have the operator raise TENFOLD_MAX_JOB_SECONDS."
        )


class MemoryLimitError(TenfoldError):
    status, code, title = 422, "memory_limit", "Memory limit reached"

    def __init__(self, limit: str) -> None:
        super().__init__(
            f"The job needed more memory than {limit}. "
            "Use fewer rows or features or a smaller model, or have the operator raise TENFOLD_MAX_JOB_MEMORY_BYTES."
        )


class CrashError(TenfoldError):
    code, title = "crashed", "The job kept crashing"

    def __init__(self, process: str, times: int) -> None:
        super().__init__(
            f"The {process} died {times} times at the same point of this job, perhaps for want of memory. "
            "Try a smaller study, or have the operator look at the log."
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
        problem = TenfoldError(f"The study stopped on an unexpected {name}: {str(error)[:500]}").problem()
        return cls(problem, "".join(traceback.format_tb(error.__traceback__)) + name)
