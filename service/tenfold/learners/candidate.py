"""One pipeline that a study compares with others."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from tenfold.arrays import Ints
from tenfold.learners.coding import Coding
from tenfold.learners.external import External
from tenfold.learners.learner import DfMethod, Learner
from tenfold.learners.steps import StandardizeStep, Step
from tenfold.metrics.metric import Needs
from tenfold.metrics.predictions import OUTPUTS


@dataclass(frozen=True)
class Inputs:
    """What a learner is fed. Candidates with equal inputs share each split's preprocessing."""

    columns: tuple[int, ...] | range
    """Positions in the dataset's features."""
    steps: tuple[Step, ...]
    """Those that follow the coding."""
    coding: Coding = field(default_factory=Coding)

    @property
    def supervised(self) -> bool:
        """Whether the coding or a step looks at the target."""
        return bool(self.coding.targeted) or any(step.supervised for step in self.steps)

    @cached_property
    def index(self) -> Ints | slice:
        """The columns as an index into arrays."""
        return slice(None) if isinstance(self.columns, range) else np.array(self.columns, dtype=np.int64)


@dataclass(frozen=True)
class Candidate:
    name: str
    source: int
    """Its place in the request's `learners`."""
    params: dict[str, Any]
    """The given parameters, the grid's values, and any that were settled from the data."""
    varied: dict[str, Any]
    """The grid's values alone; for an alternative of `tune`, the values that it tries."""
    pipeline: tuple[str, ...]
    learner: Learner
    inputs: Inputs
    width: int
    """At most how many columns the learner sees."""
    df_method: DfMethod | None
    """The closed form of its effective parameters. None where there is none, or where a step or `tune` chooses."""
    vc_dimension: float | None = None
    alternatives: tuple["Candidate", ...] = ()
    """What `tune` chooses from in every fit. `learner` and `inputs` are then those of the first."""
    external: External | None = None
    """Where its predictions come from, if not from the catalogue."""

    @property
    def type(self) -> str:
        return self.learner.type

    @property
    def columns(self) -> tuple[int, ...] | range:
        return self.inputs.columns

    @cached_property
    def output(self) -> Needs:
        """The most that it gives for classes, whichever alternative is picked."""
        return min((option.learner.output for option in self.alternatives or (self,)), key=OUTPUTS.index)

    @property
    def probabilistic(self) -> bool:
        return self.output == "probabilities"

    def gives(self, needs: Needs) -> bool:
        return OUTPUTS.index(self.output) >= OUTPUTS.index(needs)

    @property
    def linear(self) -> bool:
        return self.learner.linear

    @property
    def distance_based(self) -> bool:
        return self.learner.distance_based

    @property
    def scaled(self) -> bool:
        return any(isinstance(step, StandardizeStep) and step.with_std for step in self.inputs.steps)

    @property
    def convergence_advice(self) -> str:
        scaling = "" if self.scaled or self.external else " A `standardize` step may also help."
        return self.learner.convergence_advice + scaling

    @cached_property
    def family(self) -> Hashable:
        """Among candidates with the same inputs, those of one family share their fits."""
        if self.external is not None:
            return self.source, self.external.setting
        return self.name if self.alternatives else self.learner.family()

    @cached_property
    def complexity(self) -> tuple[Any, ...]:
        """Smaller is simpler. Types rank in the order of the request."""
        steps = tuple(figure for step in self.inputs.steps for figure in step.complexity())
        return self.source, self.width, steps, self.learner.complexity()
