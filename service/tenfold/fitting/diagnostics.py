"""The one record of failed and unconverged fits."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from tenfold.errors import listing
from tenfold.learners import Candidate
from tenfold.schemas import Notice


@dataclass
class FitDiagnostics:
    """Both are by candidate."""

    failures: dict[int, str] = field(default_factory=dict)
    """The cause of each candidate's first failed fit."""
    unconverged: Counter[int] = field(default_factory=Counter)
    """How many of its fits stopped short of convergence."""

    def add(self, other: "FitDiagnostics", which: Sequence[int] | None = None) -> None:
        """Take in later fits. `which` gives the candidate behind each of their positions."""
        for position, cause in other.failures.items():
            self.failures.setdefault(position if which is None else which[position], cause)
        for position, count in other.unconverged.items():
            self.unconverged[position if which is None else which[position]] += count

    @classmethod
    def of(cls, runs: Iterable["FitDiagnostics"]) -> Self:
        merged = cls()
        for run in runs:
            merged.add(run)
        return merged

    def pack(self, prefix: str = "") -> dict[str, Any]:
        return {prefix + name: [list(item) for item in found.items()] for name, found in vars(self).items()}

    @classmethod
    def unpack(cls, packed: Mapping[str, Any], prefix: str = "") -> Self:
        return cls(dict(packed[f"{prefix}failures"]), Counter(dict(packed[f"{prefix}unconverged"])))

    def warnings(self, candidates: Sequence[Candidate]) -> list[Notice]:
        notices = []
        if failed := sorted(self.failures):
            message = (
                f"Fits of {listing(candidates[index].name for index in failed)} failed, and nothing is averaged over "
                f"only the fits that worked. The first cause: {self.failures[failed[0]]}"
            )
            notices.append(Notice(code="candidate_failed", message=message))
        by_advice: dict[str, list[int]] = {}
        for index in sorted(+self.unconverged):
            by_advice.setdefault(candidates[index].convergence_advice, []).append(index)
        if by_advice:
            message = " ".join(
                f"{sum(self.unconverged[index] for index in stopped):,} fits of "
                f"{listing(candidates[index].name for index in stopped)} stopped before they converged. {advice}"
                for advice, stopped in by_advice.items()
            )
            notices.append(Notice(code="not_converged", message=message))
        return notices
