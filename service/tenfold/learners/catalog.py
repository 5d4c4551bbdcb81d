"""What exists, with parameters."""

import re
from inspect import cleandoc
from typing import Any

from tenfold.learners.kinds import LEARNERS
from tenfold.learners.kinds.boosting_extra import installed
from tenfold.learners.parameters import Parameters
from tenfold.learners.steps import STEPS
from tenfold.learners.titles import TITLES
from tenfold.schemas import Result, Task


class StepEntry(Result):
    type: str
    summary: str
    parameters: dict[str, dict[str, Any]]
    """The JSON schema of each parameter, with its default."""


class LearnerEntry(StepEntry):
    title: str
    """Its name in plain words."""
    installed: bool
    """Whether this server has the package that it needs."""
    tasks: list[Task]
    probabilities: bool
    """Whether it gives class probabilities with its default parameters."""
    estimators: dict[Task, str]
    """The Python class that is fitted."""
    shared: list[str]
    """Parameters for which one fit serves every value of a grid."""


def catalog() -> list[LearnerEntry]:
    return [
        LearnerEntry(
            **_described(learner),
            title=TITLES[learner.type],
            installed=all(installed(re.split("[.:]", path)[0]) for path in learner.estimators.values()),
            tasks=sorted(learner.estimators),
            probabilities="classification" in learner.estimators and learner().probabilistic,
            estimators={task: path.replace(":", ".") for task, path in learner.estimators.items()},
            shared=list(learner.varies),
        )
        for learner in LEARNERS.values()
    ]


def step_catalog() -> list[StepEntry]:
    return [StepEntry(**_described(step)) for step in STEPS.values()]


def _described(kind: type[Parameters]) -> dict[str, Any]:
    parameters = {
        name: {key: value for key, value in schema.items() if key != "title"}
        for name, schema in kind.model_json_schema()["properties"].items()
    }
    for name in kind().nested():
        # The full schema refers to every other learner's.
        parameters[name] = {**parameters[name], "anyOf": [{"type": "string"}, {"type": "object"}, {"type": "null"}]}
    return {"type": kind.type, "summary": cleandoc(kind.__doc__ or ""), "parameters": parameters}
