"""The keys of `grid` and `tune`: what each one sets, and the parameters that a combination gives."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from tenfold.errors import InputError, listing, pointer_step, suggest
from tenfold.learners.external import ExternalSpec
from tenfold.learners.learner import Learner
from tenfold.learners.parameters import Parameters
from tenfold.learners.spec import AnyLearnerSpec, LearnerSpec
from tenfold.learners.steps import STEPS, Step
from tenfold.schemas import InvalidFieldsError, validate

P = TypeVar("P", bound=Parameters)


@dataclass(frozen=True)
class Setting:
    """One value of one key."""

    key: str
    value: Any
    pointer: str
    step: int | None
    """The step that it belongs to; None for the learner."""
    place: int
    """Its position among the key's values."""

    @property
    def parameter(self) -> str:
        return self.key if self.step is None else self.key.partition(".")[2]


def searched(spec: AnyLearnerSpec, field: str, pointer: str) -> list[list[Setting]]:
    """The settings of each key of `grid` or `tune`."""
    owners = dict.fromkeys(getattr(spec, field)) if isinstance(spec, ExternalSpec) else _keys(spec)
    steps = [] if isinstance(spec, ExternalSpec) else [step.type for step in spec.preprocess]
    axes = []
    for key, values in getattr(spec, field).items():
        place = f"{pointer}/{field}/{pointer_step(key[:60])}"
        if key not in owners and (step := key.partition(".")[0]) in STEPS and step not in steps:
            raise InputError(f"{place}: There is no {step} step. Add it to `preprocess`.", place)
        if key not in owners:
            raise InputError(f"{place}: {spec.type!r} has no parameter {key[:60]!r}. {suggest(key, owners)}", place)
        if field == "tune" and key in spec.grid:
            raise InputError(f"{place}: {key!r} is in both `grid` and `tune`. Keep it in one.", place)
        if steps.count(key.partition(".")[0]) > 1:
            raise InputError(f"{place}: {key!r} could mean either of two steps. Keep one such step.", place)
        axes.append([Setting(key, value, f"{place}/{index}", owners[key], index) for index, value in enumerate(values)])
    return axes


def vary(spec: LearnerSpec, settings: Sequence[Setting]) -> tuple[Learner, tuple[Step, ...], list[str] | None]:
    """The learner, steps and features under a combination of settings."""
    learner = _changed(spec.params, [s for s in settings if s.step is None and s.key != "features"])
    steps = [_changed(step.params, [s for s in settings if s.step == i]) for i, step in enumerate(spec.preprocess)]
    return learner, tuple(steps), features_under(spec, settings)


def features_under(spec: AnyLearnerSpec, settings: Sequence[Setting]) -> list[str] | None:
    return next((_feature_names(setting) for setting in settings if setting.key == "features"), spec.features)


def pointer_to(parameter: str, step: int | None, settings: Sequence[Setting], learner: str) -> str:
    """Where the request sets a parameter of the learner at the pointer `learner`, or of one of its steps."""
    for setting in settings:
        if (setting.step, setting.parameter) == (step, parameter):
            return setting.pointer
    owner = learner if step is None else f"{learner}/preprocess/{step}"
    return owner if parameter == "type" else f"{owner}/params/{parameter.replace('.', '/params/')}"


def _keys(spec: LearnerSpec) -> dict[str, int | None]:
    keys: dict[str, int | None] = dict.fromkeys([*type(spec.params).model_fields, "features"])
    keys |= {f"{name}.{inner}": None for name, base in spec.params.nested().items() for inner, _ in base}
    for index, step in enumerate(spec.preprocess):
        keys |= {f"{step.type}.{name}": index for name, _ in step.params}
    return keys


def _feature_names(setting: Setting) -> list[str]:
    names = [setting.value] if isinstance(setting.value, str) else setting.value
    if not isinstance(names, list) or not all(isinstance(name, str) for name in names):
        raise InputError(
            f"{setting.pointer}: Give a feature's name or a list of names, not {listing([str(setting.value)])}.",
            setting.pointer,
        )
    return names


def _changed(parameters: P, settings: Sequence[Setting]) -> P:
    for setting in sorted(settings, key=lambda setting: "." in setting.parameter):
        try:
            parameters = _with(parameters, setting.parameter, setting.value)
        except InvalidFieldsError as error:
            cause = error.faults[0]["detail"].partition(": ")[2]
            raise InputError(f"{setting.pointer}: {cause}", setting.pointer) from None
    return parameters


def _with(parameters: P, path: str, value: Any) -> P:
    name, _, inner = path.partition(".")
    if inner:
        base = parameters.nested()[name]
        value = {"type": base.type, "params": _with(base, inner, value)}
    return validate(type(parameters), parameters.given() | {name: value})
