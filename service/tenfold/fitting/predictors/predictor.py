"""The seam between making predictions and judging them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple
from warnings import WarningMessage

import numpy as np

from tenfold.arrays import Floats, Ints
from tenfold.fitting.preprocessing import Columns
from tenfold.learners import Answer, Candidate


@dataclass(frozen=True)
class Size:
    """A fitted model's effective parameters, counting the intercept, where they have a closed form."""

    df: float | None = None
    method: str | None = None
    subset: tuple[str, ...] | None = None
    """The columns that it chose, if it chooses."""


UNMEASURED = Size()


class Fit(NamedTuple):
    answer: Answer | None = None
    """In the dataset's classes. None where the fit failed."""
    failure: str = ""
    unconverged: bool = False
    size: Size = UNMEASURED


@dataclass
class Predictor(ABC):
    """Predicts the `query` rows with models trained on the `train` rows."""

    columns: Columns
    train: Ints
    query: Ints
    seed: int
    scores: bool
    """Whether each class's score is wanted."""
    caught: list[WarningMessage]
    """Where convergence warnings arrive."""
    converge: bool = False
    measure: bool = False
    """Whether to find each model's Size."""
    shortcuts: bool = True

    @abstractmethod
    def predict(self, family: Sequence[Candidate]) -> Iterator[Fit]:
        """One Fit for each candidate. A fit that goes wrong is a failed Fit, and never raises."""


def in_all_classes(scores: Floats, seen: Ints, classes: int, probabilities: bool) -> Floats:
    """A class that the model never saw gets no probability, or a margin below all others."""
    widened = np.full((len(scores), classes), 0.0 if probabilities else scores.min(initial=0) - 1)
    widened[:, seen] = scores
    return widened
