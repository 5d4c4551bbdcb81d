"""How a request names its learners."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

from pydantic import Field, TypeAdapter

from tenfold.learners.external import ExternalSpec
from tenfold.learners.kinds import LEARNERS
from tenfold.learners.learner import Learner
from tenfold.learners.steps import STEPS, Step
from tenfold.learners.unions import Named, Searchable, named_models, named_union, tagged_union
from tenfold.schemas import Task


class NamedStep(Named):
    params: Step


if TYPE_CHECKING:
    StepSpec = NamedStep
else:
    StepSpec = named_union(NamedStep, STEPS.values(), "Spec")


class NamedLearner(Searchable, Named):
    params: Learner
    name: str | None = Field(default=None, min_length=1, max_length=200)
    """What results call it. Left out, its type."""
    preprocess: list[StepSpec] = Field(default_factory=list, max_length=20)
    """Steps fitted inside each split, after any imputation and one-hot coding."""


if TYPE_CHECKING:
    LearnerSpec = NamedLearner
    AnyLearnerSpec = NamedLearner | ExternalSpec
else:
    _MODELS = named_models(NamedLearner, LEARNERS.values(), "Spec")
    LearnerSpec = tagged_union(_MODELS)
    AnyLearnerSpec = tagged_union(_MODELS, ExternalSpec)


def parse_learner(spec: object) -> LearnerSpec:
    """A learner of the catalogue, from the form in which a request gives it."""
    return _parser().validate_python(spec)


@cache
def _parser() -> TypeAdapter[LearnerSpec]:
    return TypeAdapter(LearnerSpec)


def task_hint(specs: Sequence[AnyLearnerSpec]) -> Task | None:
    """The task, where the learners that can do only one all do the same."""
    abilities = [spec.params.estimators for spec in specs if isinstance(spec, NamedLearner)]
    tasks = {task for estimators in abilities if len(estimators) == 1 for task in estimators}
    return tasks.pop() if len(tasks) == 1 else None


def named_features(specs: Sequence[AnyLearnerSpec], pointer: str = "/learners") -> dict[str, str]:
    """Every feature that one of the catalogue's learners names, with a pointer to a place that names it."""
    return {
        name: f"{pointer}/{index}/{place}"
        for index, spec in enumerate(specs)
        if isinstance(spec, NamedLearner)
        for name, place in _mentions(spec)
    }


def _mentions(spec: LearnerSpec) -> Iterator[tuple[str, str]]:
    for name in spec.features or ():
        yield name, "features"
    for field, search in (("grid", spec.grid), ("tune", spec.tune)):
        for index, names in enumerate(search.get("features", ())):
            for name in names if isinstance(names, list) else [names]:
                if isinstance(name, str):
                    yield name, f"{field}/features/{index}"
