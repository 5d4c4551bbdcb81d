"""Problems whose target is a class. Some also serve for regression."""

from typing import Annotated, ClassVar, Literal, Self

import numpy as np
from pydantic import Field, model_validator
from scipy.special import ndtr, ndtri, softmax

from tenfold.arrays import Floats
from tenfold.schemas import Task
from tenfold.synthetic.problem import ProblemFamily, Sizes, Spreads, listed
from tenfold.synthetic.regression import MOST_INPUTS

Share = Annotated[float, Field(gt=0, lt=1)]
LEAST_CLASS_SPREAD = 1e-6


def two_classes(positive: Floats) -> Floats:
    return np.column_stack([1 - positive, positive])


class GaussianClassesProblem(ProblemFamily):
    """Each class is a round Gaussian cloud of spread `noise_sd`, with its centre on the diagonal."""

    tasks: ClassVar[tuple[Task, ...]] = ("classification",)

    name: Literal["gaussian_classes"]
    n: Sizes = 200
    n_features: int = Field(default=2, ge=1, le=MOST_INPUTS)
    """How many inputs."""
    separation: float = Field(default=2.0, ge=0, le=1e3)
    """The distance from each class's centre to the next."""
    shares: list[Share] = Field(default=[0.5, 0.5], min_length=2, max_length=20)
    """The share of each class; they sum to 1."""

    @model_validator(mode="after")
    def _be_a_distribution(self) -> Self:
        if abs(sum(self.shares) - 1) > 0.011:
            raise ValueError(f"The shares sum to {sum(self.shares):g}: make them sum to 1")
        if min(listed(self.noise_sd)) < LEAST_CLASS_SPREAD:
            raise ValueError(f"noise_sd is the spread of each class: make it at least {LEAST_CLASS_SPREAD:g}")
        return self

    @property
    def width(self) -> int:
        return self.n_features

    @property
    def centres(self) -> Floats:
        """Each class's position along the diagonal."""
        return self.separation * (np.arange(len(self.shares)) - (len(self.shares) - 1) / 2)

    def draw(self, n: int, noise_sd: float, rng: np.random.Generator) -> Floats:
        normal = rng.standard_normal((n, self.width + 1))
        cuts = ndtri(np.cumsum(self.shares)[:-1] / sum(self.shares))
        centres = self.centres[np.searchsorted(cuts, normal[:, :1])]
        return np.asarray(centres / np.sqrt(self.width) + noise_sd * normal[:, 1:])

    def probabilities(self, X: Floats, noise_sd: float) -> Floats:
        along = X.sum(axis=1, keepdims=True) / np.sqrt(self.width)
        return np.asarray(softmax(np.log(self.shares) - ((along - self.centres) / noise_sd) ** 2 / 2, axis=1))


class StepFamily(ProblemFamily):
    """The class is 1 where a margin plus the noise is positive. For regression the noise is added to the 0 or 1."""

    tasks: ClassVar[tuple[Task, ...]] = ("classification", "regression")
    relevant: ClassVar[int]

    n: Sizes = 80
    noise_sd: Spreads = 0.0
    n_features: int = Field(default=20, ge=10, le=MOST_INPUTS)
    """How many uniform inputs."""

    @property
    def width(self) -> int:
        return self.n_features

    def margin(self, X: Floats) -> Floats:
        return np.asarray(X[:, : self.relevant].sum(axis=1) - self.relevant / 2)

    def mean(self, X: Floats) -> Floats:
        return (self.margin(X) > 0).astype(np.float64)

    def probabilities(self, X: Floats, noise_sd: float) -> Floats:
        with np.errstate(over="ignore"):
            return two_classes(ndtr(self.margin(X) / noise_sd) if noise_sd else self.mean(X))


class EslKnnProblem(StepFamily):
    """The left half of ESL's figure 7.3: y = 1 where x1 > ½, else 0. For classification or regression."""

    relevant: ClassVar[int] = 1
    name: Literal["esl_knn"]


class EslLinearProblem(StepFamily):
    """The right half of ESL's figure 7.3: y = 1 where x1 + … + x10 > 5, else 0. For classification or regression."""

    relevant: ClassVar[int] = 10
    name: Literal["esl_linear"]


class NoiseProblem(ProblemFamily):
    """Standard normal inputs that say nothing of the target: random labels, or for regression pure noise."""

    tasks: ClassVar[tuple[Task, ...]] = ("classification", "regression")

    name: Literal["noise"]
    n: Sizes = 50
    n_features: int = Field(default=10, ge=1, le=MOST_INPUTS)
    """How many inputs."""
    positive_share: Share = 0.5
    """The share of class 1."""

    @property
    def width(self) -> int:
        return self.n_features

    def draw(self, n: int, noise_sd: float, rng: np.random.Generator) -> Floats:
        return rng.standard_normal((n, self.width))

    def mean(self, X: Floats) -> Floats:
        return np.zeros(len(X))

    def probabilities(self, X: Floats, noise_sd: float) -> Floats:
        return two_classes(np.full(len(X), self.positive_share))
