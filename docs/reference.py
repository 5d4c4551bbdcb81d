"""Prints reference.md from the registries and the settings: `make reference`."""

import json
from collections.abc import Iterable, Iterator, Mapping
from inspect import cleandoc
from typing import Any, get_args

from tenfold import learners, metrics, synthetic
from tenfold.resampling import Resampling
from tenfold.server.settings import Settings
from tenfold.studies import STUDIES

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


def bounds(metric: metrics.MetricEntry) -> str:
    low, high = metric.minimum, metric.maximum
    return f"{'−∞' if low is None else f'{low:g}'} to {'∞' if high is None else f'{high:g}'}"


def lines() -> Iterator[str]:
    yield "# Reference\n"
    yield "`make reference` writes this page from the code. `/docs` and `/v1/catalog` add each parameter's"
    yield "type, range and meaning."
    yield from table(
        "Endpoints that compute",
        "Path | Gives",
        [(f"`/v1/metrics/{each.name}`", each.summary) for each in metrics.ENDPOINTS.values()]
        + [(f"`/v1/studies/{each.kind}`", each.summary) for each in STUDIES.values()],
    )
    for task in ("classification", "regression"):
        yield from table(
            f"Metrics for {task}",
            "Name | Meaning | Better | Range | Needs | Over folds",
            (
                (
                    f"`{each.name}`",
                    each.description,
                    each.direction,
                    bounds(each),
                    each.needs + ", `positive`" * each.needs_positive,
                    "pooled" if each.pooled else "averaged",
                )
                for each in metrics.catalog()
                if each.task == task
            ),
        )
    yield from table(
        "Learners",
        "Type | Meaning | Tasks | Parameters and defaults",
        (
            (f"`{each.type}`", each.summary, ", ".join(each.tasks), defaults(each.parameters))
            for each in learners.catalog()
        ),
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
        "Name | Meaning | Tasks | Parameters and defaults",
        (
            (f"`{each.name}`", each.summary, ", ".join(each.tasks), defaults(each.params))
            for each in synthetic.catalog()
        ),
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
