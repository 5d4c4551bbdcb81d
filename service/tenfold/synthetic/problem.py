"""A Problem is a source of fresh samples whose Bayes model is known."""

from dataclasses import dataclass
from itertools import product
from typing import Annotated, ClassVar, Self, TypeVar

import numpy as np
from pydantic import Field

from tenfold.arrays import Floats, Ints
from tenfold.errors import InputError
from tenfold.limits import Limits
from tenfold.schemas import Spec, Task
from tenfold.tables.dataset import Dataset, Feature

MOST_IN_A_SWEEP = 50
T = TypeVar("T")

Size = Annotated[int, Field(ge=2, le=10_000_000)]
Sizes = Annotated[
    Size | Annotated[list[Size], Field(min_length=1, max_length=MOST_IN_A_SWEEP)],
    Field(description="Rows in a training sample. A list is a sweep."),
]
Deviation = Annotated[float, Field(ge=0, le=1e6)]
Spreads = Annotated[
    Deviation | Annotated[list[Deviation], Field(min_length=1, max_length=MOST_IN_A_SWEEP)],
    Field(description="The standard deviation of the Gaussian noise. A list is a sweep."),
]


def listed(value: T | list[T]) -> list[T]:
    return value if isinstance(value, list) else [value]


class ProblemFamily(Spec):
    """What every problem declares. The first of its `tasks` is its default."""

    tasks: ClassVar[tuple[Task, ...]] = ("regression",)

    name: str
    n: Sizes = 100
    noise_sd: Spreads = 1.0
    fixed_inputs: bool = False
    """Keep the training inputs and redraw only the noise."""

    @property
    def width(self) -> int:
        """How many inputs it has."""
        raise NotImplementedError

    def draw(self, n: int, noise_sd: float, rng: np.random.Generator) -> Floats:
        """Inputs, drawn row by row so that a larger sample extends a smaller one."""
        return rng.random((n, self.width))

    def mean(self, X: Floats) -> Floats:
        """The Bayes model for regression."""
        raise NotImplementedError

    def probabilities(self, X: Floats, noise_sd: float) -> Floats:
        """The Bayes model for classification: rows by classes."""
        raise NotImplementedError

    def variants(self) -> list[tuple[Self, dict[str, float]]]:
        """One spec for each value of a swept parameter of its own, with that value."""
        return [(self, {})]

    def sweep(self, task: Task | None = None, limits: Limits | None = None) -> list["Problem"]:
        """One Problem for each combination of the swept values, with the noise varying fastest."""
        if task is not None and task not in self.tasks:
            raise InputError(
                f"The problem {self.name!r} is for {self.tasks[0]}, but the task or a learner asks for {task}. "
                "Choose another problem or other learners.",
                "/problem/name",
            )
        cells = max(listed(self.n)) * (self.width + 1)
        (limits or Limits()).check("max_cells", cells, "cells in one sample", "/problem/n")
        return [
            Problem(family, task or self.tasks[0], n, noise_sd, {**own, "n": n, "noise_sd": noise_sd})
            for (family, own), n, noise_sd in product(self.variants(), listed(self.n), listed(self.noise_sd))
        ]


@dataclass(frozen=True)
class Problem:
    """Generators in the same state give common random numbers, whatever the size and the noise."""

    family: ProblemFamily
    task: Task
    n: int
    noise_sd: float
    setting: dict[str, float]
    """Its place in a sweep: the value of every parameter that can be swept."""

    @property
    def fixed_inputs(self) -> bool:
        return self.family.fixed_inputs

    @property
    def width(self) -> int:
        return self.family.width

    def inputs(self, n: int, rng: np.random.Generator) -> Floats:
        """A problem without inputs gets one constant column, since learners need a column."""
        return self.family.draw(n, self.noise_sd, rng) if self.width else np.zeros((n, 1))

    def bayes(self, X: Floats) -> Floats:
        """The mean of the target at each row, or rows by class probabilities."""
        if self.task == "regression":
            return self.family.mean(X)
        return self.family.probabilities(X, self.noise_sd)

    def noise(self, X: Floats) -> Floats:
        """The least possible error at each row: squared for regression, 0-1 for classes."""
        if self.task == "regression":
            return np.full(len(X), self.noise_sd**2)
        return np.asarray(1 - self.bayes(X).max(axis=1))

    def observe(self, X: Floats, rng: np.random.Generator) -> Dataset:
        """Fresh targets at the given inputs."""
        names = [f"x{column}" for column in range(1, self.width + 1)] or ["constant"]
        features, truth = tuple(map(Feature, names)), self.bayes(X)
        if self.task == "regression":
            return Dataset(X, truth + self.noise_sd * rng.standard_normal(len(X)), features)
        classes = tuple(range(truth.shape[1]))
        return Dataset(X, draw_classes(truth, rng), features, classes, positive=1 if len(classes) == 2 else None)

    def sample(self, n: int, rng: np.random.Generator) -> Dataset:
        for_inputs, for_targets = rng.spawn(2)
        return self.observe(self.inputs(n, for_inputs), for_targets)


def draw_classes(probabilities: Floats, rng: np.random.Generator) -> Ints:
    """One class for each row, from one uniform number a row."""
    passed = np.cumsum(probabilities[:, :-1], axis=1) <= rng.random((len(probabilities), 1))
    return np.asarray(passed.sum(axis=1), dtype=np.int64)
