"""Prints reference.md from the registries and the settings: `make reference`."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from inspect import cleandoc
from typing import Any, get_args

from tenfold import learners, metrics, synthetic
from tenfold.resampling import Resampling
from tenfold.server.settings import Settings

Schemas = Mapping[str, Mapping[str, Any]]


def table(title: str, header: str, rows: Iterable[Iterable[object]]) -> Iterator[str]:
    yield f"\n## {title}\n\n| {header} |\n|{'---|' * (header.count('|') + 1)}"
    for row in rows:
        yield "| " + " | ".join(" ".join(str(cell).split()).replace("|", "\\|") for cell in row) + " |"


def defaults(schemas: Schemas) -> str:
    return ", ".join(
        f"`{name}`" + (f" = {json.dumps(schema['default'])}" if "default" in schema else "")
        for name, schema in schemas.items()
        if name != "method"
    )


def tasks(names: Sequence[str]) -> str:
    return names[0] if len(names) == 1 else "both"


def lines() -> Iterator[str]:
    yield "# Reference\n"
    yield "`make reference` writes this page from the code. `GET /v1/catalog/{metrics,learners,steps,problems}` adds"
    yield "each metric's range and needs, and each parameter with its default."
    for task in ("classification", "regression"):
        yield from table(
            f"Metrics for {task}",
            "Name | Meaning | Better",
            ((f"`{each.name}`", each.description, each.direction) for each in metrics.catalog() if each.task == task),
        )
    yield from table(
        "Learners",
        "Type | Meaning | Tasks",
        ((f"`{each.type}`", each.summary, tasks(each.tasks)) for each in learners.catalog()),
    )
    yield from table(
        "Preprocessing steps",
        "Type | Meaning | Parameters and defaults",
        ((f"`{each.type}`", each.summary, defaults(each.parameters)) for each in learners.step_catalog()),
    )
    yield from table(
        "Resampling",
        "Method | Meaning | Parameters and defaults",
        (
            (
                f"`{method.model_fields['method'].default}`",
                cleandoc(method.__doc__),
                defaults(method.model_json_schema()["properties"]),
            )
            for method in get_args(get_args(Resampling)[0])
        ),
    )
    yield from table(
        "Problems",
        "Name | Meaning | Tasks",
        ((f"`{each.name}`", each.summary, tasks(each.tasks)) for each in synthetic.catalog()),
    )
    yield from table(
        "Settings",
        "Variable | Default | Meaning",
        (
            (
                f"`TENFOLD_{name.upper()}`",
                "" if field.default in (None, []) else f"`{field.default}`",
                field.description,
            )
            for name, field in Settings.model_fields.items()
        ),
    )


if __name__ == "__main__":
    print(*lines(), sep="\n")
