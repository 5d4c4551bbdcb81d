"""Every problem. Validation, the catalogue, OpenAPI and the common tests all follow this one list."""

from typing import Annotated, Any, get_args

from pydantic import BeforeValidator, Field

from tenfold.schemas import Result, Task
from tenfold.synthetic import classification, regression
from tenfold.synthetic.problem import ProblemFamily

AnyProblem = (
    regression.HeightProblem
    | regression.CurveProblem
    | regression.WavesProblem
    | regression.Friedman1Problem
    | regression.Friedman2Problem
    | regression.Friedman3Problem
    | regression.LinearProblem
    | classification.GaussianClassesProblem
    | classification.EslKnnProblem
    | classification.EslLinearProblem
    | classification.NoiseProblem
)

ProblemSpec = Annotated[
    AnyProblem,
    Field(discriminator="name"),
    BeforeValidator(lambda given: {"name": given} if isinstance(given, str) else given),
]

PROBLEMS: dict[str, type[ProblemFamily]] = {
    get_args(family.model_fields["name"].annotation)[0]: family for family in get_args(AnyProblem)
}


class ProblemEntry(Result):
    """A problem in the catalogue."""

    name: str
    summary: str
    tasks: list[Task]
    """The first is the default."""
    params: dict[str, dict[str, Any]]
    """The JSON Schema of each parameter, with its default."""


def catalog() -> list[ProblemEntry]:
    entries = []
    for name, family in PROBLEMS.items():
        schema = family.model_json_schema()
        del schema["properties"]["name"]
        entries.append(
            ProblemEntry(
                name=name, summary=schema["description"], tasks=list(family.tasks), params=schema["properties"]
            )
        )
    return entries
