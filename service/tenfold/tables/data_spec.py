"""How a study's request names its data, and how its result accounts for it."""

from typing import Literal

from pydantic import Field

from tenfold.schemas import Label, Result, Task, omitted
from tenfold.tables.loading import TableSpec
from tenfold.tables.values import Matrix, Values


class DataSpec(TableSpec):
    """The data of a study: a table and its `target`, or `X` and `y`."""

    target: str | None = None
    """The column to predict."""
    X: Matrix | None = None
    """The features as an array of rows, named x0, x1 and so on, or as an object of columns."""
    y: Values | None = None
    """The value to predict for each row of `X`."""
    task: Task | None = None
    """Left out, the learners' types or the target's values decide."""
    features: list[str] | None = None
    """The columns to learn from. Left out, it is every other column that is not an identifier."""
    exclude: list[str] | None = None
    """Columns not to learn from."""
    groups: Values | None = None
    """Rows with the same value here, such as one patient's, stay on one side of every split.

    Left out, an identifier that repeats with many values serves, unless it is in `features` or `exclude`.
    """
    time: Values | None = None
    """Each row's time, as numbers or dates, so that no model is trained on the future."""
    series: Values | None = None
    """With `time`: which series, such as a shop's, each row belongs to. Every series is tested on its own future."""
    positive: Label | float | None = None
    """Which of two classes is the positive one."""
    missing: Literal["impute", "drop"] = "impute"
    """Whether missing features are imputed inside each fit, or their rows dropped."""


class IgnoredColumn(Result):
    name: str
    reason: str


class DataReport(Result):
    """The data that a study ran on."""

    rows: int
    features: list[str]
    ignored: list[IgnoredColumn] = Field(default_factory=list)
    """The columns that were neither the target nor a feature."""
    task: Task | None = None
    target: str | None = None
    classes: list[Label] | None = None
    positive: Label | None = None
    groups: str | None = omitted()
    """The column whose rows were kept together, whether the request named it or not."""
    rows_without_target: int = 0
    rows_dropped: int = 0
    """Other rows that were left out for a missing value."""
    imputed: dict[str, int] = Field(default_factory=dict)
    """How many missing cells of each numeric feature were filled in, for the learners that cannot take them."""
    missing_level: dict[str, int] = Field(default_factory=dict)
    """How many rows of each category are missing. They make a level of their own."""
