"""How a request names its learners."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from tenfold.learners.kinds import LEARNERS
from tenfold.learners.learner import Learner
from tenfold.learners.steps import STEPS, Step
from tenfold.learners.unions import Named, named_union
from tenfold.schemas import Task

Search = dict[str, Annotated[list[Any], Field(min_length=1)]]


class NamedStep(Named):
    params: Step


if TYPE_CHECKING:
    StepSpec = NamedStep
else:
    StepSpec = named_union(NamedStep, STEPS.values(), "Spec")


class NamedLearner(Named):
    params: Learner
    name: str | None = Field(default=None, min_length=1, max_length=200)
    """What results call it. Left out, its type."""
    features: list[str] | None = None
    """The only features that it may use."""
    preprocess: list[StepSpec] = Field(default_factory=list, max_length=20)
    """Steps fitted inside each split, after any imputation and one-hot coding."""
    grid: Search = Field(default_factory=dict)
    """One candidate for each combination. Keys are parameters, `step.parameter` or `features`."""
    tune: Search = Field(default_factory=dict)
    """Combinations searched by inner resampling in every fit. Keys are as in `grid`."""
    vc_dimension: float | None = Field(default=None, gt=0, le=1e12)
    """For the VC bounds of the criteria study."""


if TYPE_CHECKING:
    LearnerSpec = NamedLearner
else:
    LearnerSpec = named_union(NamedLearner, LEARNERS.values(), "Spec")


def task_hint(specs: Sequence[LearnerSpec]) -> Task | None:
    """The task, where the learners that can do only one all do the same."""
    tasks = {task for spec in specs if len(spec.params.estimators) == 1 for task in spec.params.estimators}
    return tasks.pop() if len(tasks) == 1 else None


def named_features(specs: Sequence[LearnerSpec], pointer: str = "/learners") -> dict[str, str]:
    """Every feature that a learner names, with a pointer to a place that names it."""
    return {name: f"{pointer}/{index}/{place}" for index, spec in enumerate(specs) for name, place in _mentions(spec)}


def _mentions(spec: LearnerSpec) -> Iterator[tuple[str, str]]:
    for name in spec.features or ():
        yield name, "features"
    for field, search in (("grid", spec.grid), ("tune", spec.tune)):
        for index, names in enumerate(search.get("features", ())):
            for name in names if isinstance(names, list) else [names]:
                if isinstance(name, str):
                    yield name, f"{field}/features/{index}"
