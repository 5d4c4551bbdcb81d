"""Failed and unconverged fits, carried from a study's parts to its warnings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from tenfold.fitting import Fitted
from tenfold.learners import Candidate
from tenfold.schemas import Notice
from tenfold.studies.assessment.notices import fit_warnings
from tenfold.studies.study import Part


@dataclass
class Troubles:
    """Both are by candidate."""

    failures: dict[int, str] = field(default_factory=dict)
    unconverged: Counter[int] = field(default_factory=Counter)

    def note(self, fitted: Fitted, which: Sequence[int]) -> None:
        self.failures = {which[place]: cause for place, cause in fitted.test.failures.items()} | self.failures
        self.unconverged += Counter(dict(zip(which, fitted.unconverged.tolist(), strict=True)))

    def pack(self) -> Part:
        return {name: [list(item) for item in found.items()] for name, found in vars(self).items()}

    def read(self, part: Part) -> None:
        self.failures = dict(part["failures"]) | self.failures
        self.unconverged.update(dict(part["unconverged"]))


def trouble_warnings(candidates: list[Candidate], sweep: Sequence[Troubles]) -> list[Notice]:
    failures = {index: cause for troubles in sweep for index, cause in troubles.failures.items()}
    unconverged = [sum(troubles.unconverged[index] for troubles in sweep) for index in range(len(candidates))]
    return fit_warnings(candidates, failures, np.array(unconverged))
