"""The learners of a study that names none."""

from pydantic import TypeAdapter

from tenfold.learners.spec import LearnerSpec
from tenfold.tables.dataset import Dataset

_SPECS: TypeAdapter[list[LearnerSpec]] = TypeAdapter(list[LearnerSpec])


def first_look(data: Dataset) -> list[LearnerSpec]:
    """A baseline, a standardised linear model and a booster."""
    linear = {"type": "ridge" if data.classes is None else "logistic", "preprocess": ["standardize"]}
    return _SPECS.validate_python(["baseline", linear, "hist_gradient_boosting"])
