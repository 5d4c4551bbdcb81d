"""Problems whose target is a function of the inputs plus Gaussian noise."""

from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from tenfold.arrays import Floats
from tenfold.synthetic.problem import MOST_IN_A_SWEEP, ProblemFamily, Sizes, Spreads, listed

Number = Annotated[float, Field(ge=-1e6, le=1e6)]
Complexity = Annotated[int, Field(ge=1, le=100)]
MOST_INPUTS = 50_000


class HeightProblem(ProblemFamily):
    """No inputs: predict an adult's height in centimetres."""

    name: Literal["height"]
    n: Sizes = 10
    noise_sd: Spreads = 7.0
    true_mean: Number = 178.0
    """The mean height in the population."""

    @property
    def width(self) -> int:
        return 0

    def mean(self, X: Floats) -> Floats:
        return np.full(len(X), self.true_mean)


class CurveProblem(ProblemFamily):
    """One uniform input on [0, 1]: y = amplitude·sin(2πx)."""

    name: Literal["curve"]
    n: Sizes = 50
    amplitude: Number = 2.0
    """The height of the curve."""

    @property
    def width(self) -> int:
        return 1

    def mean(self, X: Floats) -> Floats:
        return self.amplitude * np.sin(2 * np.pi * X[:, 0])


class WavesProblem(ProblemFamily):
    """One uniform input on [0, 1]: y = √(2/c)·(cos πx + cos 2πx + … + cos cπx), of variance 1 at any complexity c."""

    name: Literal["waves"]
    noise_sd: Spreads = 0.5
    complexity: Complexity | Annotated[list[Complexity], Field(min_length=1, max_length=MOST_IN_A_SWEEP)] = 3
    """How many waves the Bayes model adds up. A list is a sweep."""

    @property
    def width(self) -> int:
        return 1

    def variants(self) -> list[tuple[Self, dict[str, float]]]:
        return [
            (self.model_copy(update={"complexity": waves}), {"complexity": waves}) for waves in listed(self.complexity)
        ]

    def mean(self, X: Floats) -> Floats:
        (waves,) = listed(self.complexity)
        total = sum(np.cos(wave * np.pi * X[:, 0]) for wave in range(1, waves + 1))
        return np.asarray(np.sqrt(2 / waves) * total)


class Friedman1Problem(ProblemFamily):
    """Uniform inputs on [0, 1]: y = 10·sin(π·x1·x2) + 20·(x3 − ½)² + 10·x4 + coefficient·x5."""

    name: Literal["friedman1"]
    n: Sizes = 500
    n_features: int = Field(default=10, ge=5, le=MOST_INPUTS)
    """How many inputs; only the first five matter."""
    coefficient: Number = 5.0
    """The coefficient of x5."""

    @property
    def width(self) -> int:
        return self.n_features

    def mean(self, X: Floats) -> Floats:
        x1, x2, x3, x4, x5 = X[:, :5].T
        return np.asarray(10 * np.sin(np.pi * x1 * x2) + 20 * (x3 - 0.5) ** 2 + 10 * x4 + self.coefficient * x5)


class CircuitFamily(ProblemFamily):
    """Friedman's alternating-current circuit: resistance, angular frequency, inductance and capacitance."""

    n: Sizes = 200

    @property
    def width(self) -> int:
        return 4

    def draw(self, n: int, noise_sd: float, rng: np.random.Generator) -> Floats:
        return rng.uniform([0, 40 * np.pi, 0, 1], [100, 560 * np.pi, 1, 11], (n, 4))

    @staticmethod
    def reactance(X: Floats) -> Floats:
        return X[:, 1] * X[:, 2] - 1 / (X[:, 1] * X[:, 3])


class Friedman2Problem(CircuitFamily):
    """Four uniform inputs on unequal scales: y = √(x1² + (x2·x3 − 1/(x2·x4))²)."""

    name: Literal["friedman2"]
    noise_sd: Spreads = 125.0

    def mean(self, X: Floats) -> Floats:
        return np.hypot(X[:, 0], self.reactance(X))


class Friedman3Problem(CircuitFamily):
    """Four uniform inputs on unequal scales: y = arctan((x2·x3 − 1/(x2·x4))/x1)."""

    name: Literal["friedman3"]
    noise_sd: Spreads = 0.1

    def mean(self, X: Floats) -> Floats:
        return np.arctan2(self.reactance(X), X[:, 0])


class LinearProblem(ProblemFamily):
    """Standard normal inputs: y = intercept + Σ coefficient·x."""

    name: Literal["linear"]
    n_features: int = Field(default=10, ge=1, le=MOST_INPUTS)
    """How many inputs."""
    coefficients: list[Number] | None = Field(default=None, min_length=1, max_length=MOST_INPUTS)
    """Those of the first inputs; the other inputs do not matter. By default 1 for the first five."""
    intercept: Number = 0.0
    """The mean of the target."""
    correlation: float = Field(default=0.0, ge=0, lt=1)
    """The correlation between any two inputs."""

    @model_validator(mode="after")
    def _have_an_input_for_each_coefficient(self) -> Self:
        if self.coefficients and len(self.coefficients) > self.n_features:
            raise ValueError(f"There are {len(self.coefficients)} coefficients: raise n_features to at least that")
        return self

    @property
    def width(self) -> int:
        return self.n_features

    def draw(self, n: int, noise_sd: float, rng: np.random.Generator) -> Floats:
        normal = rng.standard_normal((n, self.width + 1))
        return np.asarray(np.sqrt(1 - self.correlation) * normal[:, 1:] + np.sqrt(self.correlation) * normal[:, :1])

    def mean(self, X: Floats) -> Floats:
        coefficients = np.array(self.coefficients or [1.0] * min(5, self.width))
        return np.asarray(self.intercept + X[:, : len(coefficients)] @ coefficients)
