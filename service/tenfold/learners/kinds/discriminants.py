"""Classifiers that model each class as a Gaussian."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from tenfold.learners import design
from tenfold.learners.learner import FIT_OVERHEAD, DfMethod, Learner, Training
from tenfold.learners.parameters import NonNegative, ParameterError, Proportion, Shape
from tenfold.schemas import Task

Shrinkage = Annotated[
    Proportion | Literal["auto"] | None,
    Field(description="Pulls the covariance towards a diagonal one. It needs another solver than `svd`."),
]


class GaussianLearner(Learner):
    priors: tuple[Proportion, ...] | None = Field(default=None, max_length=100_000)
    """The classes' probabilities, in the order of their sorted labels. Left out, their shares of the rows."""

    def check(self, shape: Shape) -> None:
        super().check(shape)
        if self.priors is not None and (len(self.priors) != shape.classes or abs(sum(self.priors) - 1) > 1e-6):
            raise ParameterError("priors", f"Give {shape.classes} priors, one for each class, that sum to 1.")
        given = self.given()
        if given.get("shrinkage") is not None and given.get("solver", "svd") == "svd":
            raise ParameterError("shrinkage", "The 'svd' solver takes no shrinkage. Set solver to 'eigen'.")


class LdaLearner(GaussianLearner):
    """Linear discriminant analysis: Gaussian classes with one covariance."""

    type = "lda"
    estimators: ClassVar[dict[Task, str]] = {
        "classification": "sklearn.discriminant_analysis:LinearDiscriminantAnalysis"
    }
    takes_weights = False

    solver: Literal["svd", "lsqr", "eigen"] = "svd"
    shrinkage: Shrinkage = None
    tol: NonNegative = 1e-4

    def complexity(self) -> tuple[float, ...]:
        return (-self.shrinkage if isinstance(self.shrinkage, float) else 0,)

    def df_method(self, shape: Shape) -> DfMethod | None:
        return None if self.shrinkage else "parameters"

    def df(self, model: Any, training: Training) -> float:
        return design.rank(training.X, True) * ((training.classes or 2) - 1)


class QdaLearner(GaussianLearner):
    """Quadratic discriminant analysis: Gaussian classes, each with its own covariance."""

    type = "qda"
    estimators: ClassVar[dict[Task, str]] = {
        "classification": "sklearn.discriminant_analysis:QuadraticDiscriminantAnalysis"
    }
    takes_weights = False

    reg_param: Proportion = 0.0
    """Pulls each covariance towards the identity. One-hot columns need some."""
    solver: Literal["svd", "eigen"] = "svd"
    shrinkage: Shrinkage = None
    tol: NonNegative = 1e-4

    def complexity(self) -> tuple[float, ...]:
        return -self.reg_param, -self.shrinkage if isinstance(self.shrinkage, float) else 0


class NaiveBayesLearner(GaussianLearner):
    """Gaussian classes with independent features."""

    type = "naive_bayes"
    estimators: ClassVar[dict[Task, str]] = {"classification": "sklearn.naive_bayes:GaussianNB"}

    var_smoothing: NonNegative = 1e-9
    """The share of the largest variance that is added to every variance."""

    def complexity(self) -> tuple[float, ...]:
        return (-self.var_smoothing,)

    def seconds(self, shape: Shape, queries: int) -> float:
        return FIT_OVERHEAD + 2e-8 * shape.cells
