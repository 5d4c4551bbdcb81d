"""What results call candidates and the stages of their pipelines."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from tenfold.errors import InputError
from tenfold.learners.parameters import Parameters, spelt
from tenfold.learners.spec import AnyLearnerSpec


def learner_names(specs: Sequence[AnyLearnerSpec], pointer: str) -> list[str]:
    seen: set[str] = set()
    for index, spec in enumerate(specs):
        if spec.name in seen:
            raise InputError(f"Two learners are named {spec.name!r}. Rename one.", f"{pointer}/{index}/name")
        seen.update([spec.name] if spec.name else [])
    unnamed = Counter(spec.type for spec in specs if spec.name is None)
    return [spec.name or label(spec.type, shown(spec.params) if unnamed[spec.type] > 1 else {}) for spec in specs]


def numbered(names: list[str]) -> Iterator[str]:
    taken, copies = set(names), Counter[str]()
    for name in names:
        copies[name] += 1
        while copies[name] > 1 and f"{name} #{copies[name]}" in taken:
            copies[name] += 1
        yield name if copies[name] == 1 else f"{name} #{copies[name]}"


def shown(parameters: Parameters | dict[str, Any]) -> dict[str, Any]:
    return parameters if isinstance(parameters, dict) else parameters.model_dump(mode="json", exclude_unset=True)


def label(name: str, values: dict[str, Any]) -> str:
    return f"{name}({', '.join(f'{key}={_text(value)}' for key, value in values.items())})" if values else name


def stage_labels(*stages: Parameters) -> list[str]:
    return [label(stage.type, shown(stage)) for stage in stages]


def _text(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_text, value[:12]))}{', …' if len(value) > 12 else ''}]"
    if isinstance(value, float):
        return f"{value:.6g}"
    return spelt(value)
