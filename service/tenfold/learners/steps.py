"""Preprocessing steps, fitted inside each split."""

from collections.abc import Sequence
from math import comb
from typing import Any, ClassVar, Literal

from pydantic import Field

from tenfold.learners.parameters import Count, NonNegative, ParameterError, Parameters, ProperShare, Seed, Shape, load
from tenfold.schemas import Task


class Step(Parameters):
    transformer: ClassVar[str]
    stateless: ClassVar[bool] = False
    """Whether it does the same to a row whatever it was fitted on."""
    supervised: ClassVar[bool] = False
    """Whether it looks at the target."""

    def build(self, task: Task, seed: int, indicators: int = 0) -> Any:
        """The unfitted transformer, for a matrix whose last `indicators` columns are one-hot."""
        return load(self.transformer)(**self.seeded(seed))

    def width(self, shape: Shape) -> int:
        """At most how many columns it gives."""
        return shape.columns

    def complexity(self) -> tuple[float, ...]:
        return ()


class CodingStep(Step):
    """A step that works on the table's own columns, before any other."""


class ImputeStep(CodingStep):
    """Fill in missing numbers, even for a learner that takes them as they are."""

    type = "impute"
    transformer = "sklearn.impute:SimpleImputer"

    strategy: Literal["mean", "median"] = "mean"
    add_indicator: bool = False
    """Add a column of 0 and 1 for each number that has missing cells in training."""


class OneHotStep(CodingStep):
    """A column for each level of a category, however many it has, even for a learner that takes categories."""

    type = "one_hot"
    transformer = "sklearn.preprocessing:OneHotEncoder"


class TargetEncodeStep(CodingStep):
    """Cross-fitted target encoding: each level becomes its shrunk mean of the target, or its share of each class."""

    type = "target_encode"
    transformer = "sklearn.preprocessing:TargetEncoder"
    supervised = True

    columns: tuple[str, ...] | None = None
    """The categories to encode. Left out, all of them."""
    smooth: NonNegative | Literal["auto"] = "auto"
    """How many rows the overall mean counts for. `auto` is the empirical Bayes estimate."""
    cv: int = Field(default=5, ge=2, le=100)
    """The folds of the cross-fitting. They keep groups together."""


class StandardizeStep(Step):
    """Centre each column and scale it to unit variance."""

    type = "standardize"
    transformer = "tenfold.learners.estimators.standardizer:Standardizer"

    with_mean: bool = True
    with_std: bool = True
    indicators: bool = True
    """False leaves the 0 and 1 of one-hot columns as they are, so that a penalty shrinks rare levels most."""

    def build(self, task: Task, seed: int, indicators: int = 0) -> Any:
        return load(self.transformer)(self.with_mean, self.with_std, 0 if self.indicators else indicators)


class PolynomialStep(Step):
    """All products of the columns up to a degree."""

    type = "polynomial"
    transformer = "sklearn.preprocessing:PolynomialFeatures"
    stateless = True

    degree: int = Field(default=2, ge=0, le=100)
    interaction_only: bool = False
    """Leave out the powers of a single column."""
    include_bias: bool = True

    def check(self, shape: Shape) -> None:
        if self.degree == 0 and not self.include_bias:
            raise ParameterError("degree", "Degree 0 without include_bias leaves no columns. Raise the degree.")

    def width(self, shape: Shape) -> int:
        if self.interaction_only:
            return sum(comb(shape.columns, degree) for degree in range(1, self.degree + 1)) + self.include_bias
        return comb(shape.columns + self.degree, self.degree) - 1 + self.include_bias

    def complexity(self) -> tuple[float, ...]:
        return (self.degree,)


class SplineStep(Step):
    """A B-spline basis for each column."""

    type = "spline"
    transformer = "sklearn.preprocessing:SplineTransformer"

    n_knots: int = Field(default=5, ge=2, le=1000)
    degree: int = Field(default=3, ge=0, le=20)
    knots: Literal["uniform", "quantile"] = "uniform"
    extrapolation: Literal["constant", "linear", "continue", "periodic"] = "constant"
    include_bias: bool = True

    def check(self, shape: Shape) -> None:
        if self.degree == 0 and self.extrapolation == "constant":
            raise ParameterError("degree", "For degree 0, set extrapolation to 'continue', which is constant too.")
        if self.extrapolation == "periodic" and self.n_knots <= self.degree:
            raise ParameterError("n_knots", f"A periodic spline of degree {self.degree} needs more knots than that.")

    def width(self, shape: Shape) -> int:
        splines = self.n_knots - 1 + (0 if self.extrapolation == "periodic" else self.degree)
        return shape.columns * (splines - 1 + self.include_bias)

    def complexity(self) -> tuple[float, ...]:
        return (self.n_knots, self.degree)


class PcaStep(Step):
    """The leading principal components."""

    type = "pca"
    transformer = "sklearn.decomposition:PCA"

    n_components: Count | ProperShare | None = None
    """A count, or the share of the variance to keep. Null keeps them all."""
    whiten: bool = False
    svd_solver: Literal["auto", "full", "covariance_eigh", "randomized"] = "auto"
    random_state: Seed = None

    def check(self, shape: Shape) -> None:
        self.at_most("n_components", shape.columns, "columns")
        self.at_most("n_components", shape.rows, "rows")
        if isinstance(self.n_components, float) and self.svd_solver == "randomized":
            raise ParameterError("n_components", "The randomized solver needs a count of components, not a share.")

    def width(self, shape: Shape) -> int:
        return self.n_components if isinstance(self.n_components, int) else min(shape.rows, shape.columns)

    def complexity(self) -> tuple[float, ...]:
        return (self.n_components or float("inf"),)


class SelectKBestStep(Step):
    """The columns with the highest F statistic against the target."""

    type = "select_k_best"
    transformer = "sklearn.feature_selection:SelectKBest"
    supervised = True

    k: Count | Literal["all"] = 10
    """More than there are columns keeps them all."""
    score_func: Literal["f_classif", "f_regression"] | None = None
    """Left out, the one that suits the task."""

    def build(self, task: Task, seed: int, indicators: int = 0) -> Any:
        name = self.score_func or ("f_regression" if task == "regression" else "f_classif")
        return load(self.transformer)(load(f"sklearn.feature_selection:{name}"), k=self.k)

    def check(self, shape: Shape) -> None:
        if self.score_func == "f_classif" and shape.classes is None:
            raise ParameterError("score_func", "f_classif needs classes. Use f_regression, or leave it out.")

    def width(self, shape: Shape) -> int:
        return shape.columns if self.k == "all" else min(self.k, shape.columns)

    def complexity(self) -> tuple[float, ...]:
        return (float("inf") if self.k == "all" else self.k,)


_ALL: Sequence[type[Step]] = (
    *(ImputeStep, TargetEncodeStep, OneHotStep),
    *(StandardizeStep, PolynomialStep, SplineStep, PcaStep, SelectKBestStep),
)
STEPS = {step.type: step for step in _ALL}
