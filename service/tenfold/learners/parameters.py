"""Typed, bounded parameters, shared by learners and preprocessing steps."""

import json
import re
from dataclasses import dataclass
from functools import cache
from pkgutil import resolve_name
from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from pydantic import (
    ConfigDict,
    Field,
    ModelWrapValidatorHandler,
    ValidatorFunctionWrapHandler,
    field_validator,
    model_validator,
)

from tenfold.errors import InputError
from tenfold.schemas import Label, Spec, Task

SINGLE_PRECISION_MAX = float(np.finfo(np.float32).max)

_WITHOUT_EFFECT = ("n_jobs", "verbose", "cache_size", "copy_X")
"""Settings of scikit-learn that change no prediction. They are accepted, and left out."""

Count = Annotated[int, Field(ge=1, le=100_000_000)]
Iterations = Annotated[int, Field(ge=1, le=10_000_000)]
Members = Annotated[int, Field(ge=1, le=100_000)]
Positive = Annotated[float, Field(gt=0, le=1e30)]
NonNegative = Annotated[float, Field(ge=0, le=1e30)]
Proportion = Annotated[float, Field(ge=0, le=1)]
Share = Annotated[float, Field(gt=0, le=1)]
ProperShare = Annotated[float, Field(gt=0, lt=1)]
Seed = Annotated[
    Annotated[int, Field(ge=0, lt=2**32)] | None,
    Field(description="Fixes the randomness of every fit. Left out, it derives from the request's seed and the split."),
]
ClassWeight = Annotated[
    Literal["balanced"] | dict[str, NonNegative] | None,
    Field(description="An object from class to weight, or `balanced` to weight each by the inverse of its share."),
]


def by_task() -> Any:
    """The default of a parameter that the estimator settles for itself, by the task."""
    return Field(default_factory=lambda: None)


class ParameterError(InputError):
    """A parameter that cannot work. Whoever knows its place in the request supplies the pointer."""

    def __init__(self, parameter: str, detail: str) -> None:
        super().__init__(detail)
        self.parameter = parameter


@dataclass(frozen=True)
class Shape:
    """What is known of a training set before any fit. Rows and columns are at most these."""

    rows: int
    columns: int
    classes: int | None
    lowest_target: float = 0.0
    grouped: bool = False
    labels: tuple[Label, ...] = ()
    positive: int | None = None

    @property
    def encoded_width(self) -> int:
        """How many numbers describe a target: one, or a share for each of more than two classes."""
        return self.classes if self.classes and self.classes > 2 else 1

    @property
    def task(self) -> Task:
        return "regression" if self.classes is None else "classification"

    @property
    def cells(self) -> int:
        return self.rows * self.columns

    def require_counts(self, parameter: str, above_zero: bool = False) -> None:
        """Refuse a Poisson or gamma loss on targets that it is not defined for."""
        if self.lowest_target < 0 or (above_zero and self.lowest_target == 0):
            raise ParameterError(
                parameter, f"This {parameter} is undefined for the target {self.lowest_target:g}. Choose another."
            )


class Parameters(Spec):
    """Fields have scikit-learn's names and defaults. Only those that were given are passed on."""

    model_config = ConfigDict(frozen=True)

    type: ClassVar[str]

    @model_validator(mode="wrap")
    @classmethod
    def _drop_settings_without_effect(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        if isinstance(given, dict):
            given = {name: value for name, value in given.items() if name not in _WITHOUT_EFFECT}
        return validate(given)

    @field_validator("*", mode="wrap")
    @classmethod
    def _refuse_truth_for_number(cls, given: Any, validate: ValidatorFunctionWrapHandler) -> Any:
        value = validate(given)
        if isinstance(given, bool) and not isinstance(value, bool):
            raise ValueError(f"Give a number, not {str(given).lower()}")
        return value

    def given(self) -> dict[str, Any]:
        return {name: value for name, value in self.__dict__.items() if name in self.model_fields_set}

    def seeded(self, seed: int) -> dict[str, Any]:
        """The given parameters, with `seed` as the random state where one is taken and none was given."""
        if self.__dict__.get("random_state", 0) is None:
            return self.given() | {"random_state": seed}
        return self.given()

    def nested(self) -> "dict[str, Parameters]":
        """The parameters that are themselves learners."""
        return {}

    def check(self, shape: Shape) -> None:
        """Raise ParameterError for what cannot work on such data."""

    def at_most(self, name: str, available: int, what: str) -> None:
        """Refuse a whole-number parameter that exceeds what the data has."""
        value = getattr(self, name)
        if isinstance(value, int) and value > available:
            raise ParameterError(
                name, f"{name} is {value:,}, but there are only {available:,} {what}. Give at most {available:,}."
            )


def spelt(value: Any) -> str:
    """A value as text, the way that JSON writes it as an object's key."""
    return value if isinstance(value, str) else json.dumps(value)


@cache
def scikit_learn_version() -> tuple[int, int]:
    major, minor = load("sklearn:__version__").split(".")[:2]
    return int(major), int(re.split(r"\D", minor)[0])


@cache
def load(path: str) -> Any:
    """Import a class on first use, so that a process that only validates requests never loads scikit-learn."""
    return resolve_name(path)
