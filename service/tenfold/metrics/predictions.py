"""What several models said about the same rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, Self, get_args

import numpy as np
from numpy.typing import NDArray

from tenfold.arrays import Bools, Floats, Ints
from tenfold.metrics.metric import Needs

OUTPUTS: tuple[Needs, ...] = get_args(Needs)
"""What a model can give. Each serves every metric that those before it serve."""


@dataclass(frozen=True)
class Predictions:
    """Candidates by predicted rows, with the rows of several splits end to end."""

    rows: Ints
    """The dataset's row behind each prediction."""
    bounds: Ints
    """Split i made the predictions from `bounds[i]` up to `bounds[i + 1]`."""
    values: NDArray[np.float64 | np.int64]
    """Candidates by rows: numbers, or positions in the dataset's classes."""
    scores: Floats | None = None
    """Candidates by rows by all of the dataset's classes; higher means likelier. None unless asked for."""
    outputs: Ints | None = None
    """For each candidate, the position in OUTPUTS of what it gives. None where all give probabilities."""
    failures: dict[int, str] = field(default_factory=dict)
    """The cause for each candidate with a failed fit. Its values and scores mean nothing."""

    def gives(self, needs: Needs) -> Bools:
        """For each candidate, whether it has what a metric needs."""
        return np.ones(len(self.values), bool) if self.outputs is None else self.outputs >= OUTPUTS.index(needs)

    @property
    def splits(self) -> Ints:
        """The split behind each prediction."""
        return np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))

    def span(self, split: int) -> slice:
        return slice(int(self.bounds[split]), int(self.bounds[split + 1]))

    def take(self, places: Ints | slice, bounds: Ints | None = None) -> Self:
        """The predictions at `places`, as one split unless `bounds` says otherwise."""
        rows = self.rows[places]
        return replace(
            self,
            rows=rows,
            bounds=np.array([0, len(rows)]) if bounds is None else bounds,
            values=self.values[:, places],
            scores=None if self.scores is None else self.scores[:, places],
        )

    def of_splits(self, start: int, stop: int) -> Self:
        bounds = self.bounds[start : stop + 1]
        return self.take(slice(bounds[0], bounds[-1]), bounds - bounds[0])

    def of_candidates(self, places: Ints | slice) -> Self:
        kept = np.arange(len(self.values))[places].tolist() if self.failures else []
        return replace(
            self,
            values=self.values[places],
            scores=None if self.scores is None else self.scores[places],
            outputs=None if self.outputs is None else self.outputs[places],
            failures={new: self.failures[old] for new, old in enumerate(kept) if old in self.failures},
        )

    @classmethod
    def concatenate(cls, runs: Sequence[Self]) -> Self:
        """The same candidates' predictions, split after split."""
        if len(runs) == 1:
            return runs[0]
        outputs = [run.outputs for run in runs if run.outputs is not None]
        scores = [run.scores for run in runs if run.scores is not None]
        return cls(
            rows=np.concatenate([run.rows for run in runs]),
            bounds=np.concatenate([[0], *(np.diff(run.bounds) for run in runs)]).cumsum(),
            values=np.concatenate([run.values for run in runs], axis=1),
            scores=np.concatenate(scores, axis=1) if scores else None,
            outputs=np.min(outputs, axis=0) if outputs else None,
            failures={position: cause for run in reversed(runs) for position, cause in run.failures.items()},
        )

    @classmethod
    def stack(cls, runs: Sequence[Self]) -> Self:
        """Different candidates' predictions of the same rows. None of them has failed."""
        names = [name for name in ("values", "scores", "outputs") if getattr(runs[0], name) is not None]
        stacked: dict[str, Any] = {name: np.concatenate([getattr(run, name) for run in runs]) for name in names}
        return replace(runs[0], **stacked)

    def pack(self, prefix: str = "") -> dict[str, Any]:
        """As arrays and JSON, which is what a job's checkpoint may hold."""
        packed = {each.name: getattr(self, each.name) for each in fields(self)}
        packed["failures"] = [[int(index), cause] for index, cause in self.failures.items()]
        return {prefix + name: value for name, value in packed.items()}

    @classmethod
    def unpack(cls, packed: Mapping[str, Any], prefix: str = "") -> Self:
        found = {each.name: packed[prefix + each.name] for each in fields(cls)}
        found["failures"] = dict(found["failures"])
        return cls(**found)
