"""The shapes that every request and result is built from."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError

from tenfold.errors import InputError, pointer_step, suggest

Task = Literal["classification", "regression"]
Label = bool | int | str


class Spec(BaseModel):
    """Any part of a request. An unknown field is an error that suggests the right one."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_fields(cls, data: Any) -> Any:
        if isinstance(data, Mapping):
            known = [field.alias or name for name, field in cls.model_fields.items()]
            for name in data:
                if name not in known:
                    raise PydanticCustomError(
                        "unknown_field",
                        "Unknown field {shown}. {remedy}",
                        {"field": str(name), "shown": repr(str(name)[:60]), "remedy": suggest(str(name), known)},
                    )
        return data


class Request(Spec):
    """What every request that computes something takes."""

    confidence: float = Field(default=0.95, ge=0.5, le=0.9999)
    """The level of every interval."""
    seed: int = Field(default=0, ge=0, lt=2**63)
    """The same request and seed give the same result."""
    intervals: bool = True
    """False leaves the bounds out, which is faster."""


class Result(BaseModel):
    """Any part of an answer."""

    model_config = ConfigDict(use_attribute_docstrings=True, defer_build=True)


def build_validators(models: Iterable[type[BaseModel]] = (Spec, Result)) -> None:
    """Now, and for later models as they are defined. A script needs few, so each otherwise waits for its first use."""
    for model in models:
        model.model_config["defer_build"] = False
        model.model_rebuild()
        build_validators(model.__subclasses__())


def omitted() -> Any:
    """The default of an optional field of a result that is left out of the answer while it is None."""
    return Field(default=None, exclude_if=lambda value: value is None)


def finite(value: float | None) -> float | None:
    """A number that JSON can carry, or None."""
    return float(value) if value is not None and math.isfinite(value) else None


class Estimate(Result):
    """A figure with its interval. An undefined quantity has a null value and a reason."""

    value: float | None
    lower: float | None = None
    upper: float | None = None
    method: str | None = None
    """How the interval was made."""
    reason: str | None = omitted()
    """Why the value, or its interval, is missing."""
    p_value: float | None = omitted()

    @classmethod
    def of(
        cls,
        value: float | None,
        lower: float | None = None,
        upper: float | None = None,
        method: str | None = None,
        *,
        reason: str = "It is undefined for this data.",
        **fields: Any,
    ) -> Self:
        """An Estimate from raw numbers; `reason` is given only where `value` is not finite."""
        if (number := finite(value)) is None:
            return cls(value=None, reason=reason, **fields)
        return cls(value=number, lower=finite(lower), upper=finite(upper), method=method, **fields)

    @classmethod
    def undefined(cls, reason: str) -> Self:
        return cls(value=None, reason=reason)


class Difference(Estimate):
    """A metric of model `a` minus that of model `b`, on the same rows."""

    a: str
    b: str
    metric: str
    p_value: float | None = None
    p_adjusted: float | None = None
    """The p-value after Holm's adjustment over the pairs."""


class Notice(Result):
    """A warning with a stable code."""

    code: str
    message: str
    models: list[str] | None = omitted()
    """In `no_better_than_baseline`, the models that it is about."""
    metric: str | None = omitted()
    """The metric that it was judged by."""


class ProblemCause(Result):
    pointer: str
    """A JSON pointer into the request; empty where no one field is at fault."""
    detail: str
    remedies: dict[str, list[Any]] | None = omitted()
    """The fields that could settle it, each with any values to consider."""


class InvalidFieldsError(InputError):
    """Every fault that validation found in a request, up to a readable number."""

    def __init__(self, detail: str, faults: list[dict[str, str]] | None = None) -> None:
        super().__init__(detail)
        self.faults = faults or []

    def causes(self) -> list[dict[str, Any]]:
        return self.faults


S = TypeVar("S", bound=BaseModel)


def validate(model: type[S], data: Any, pointer: str = "") -> S:
    """Build a request, or the part of one at `pointer`, from parsed JSON."""
    try:
        return model.model_validate(data)
    except ValidationError as error:
        faults = [_fault(fault, data, pointer) for fault in error.errors(include_url=False)[:10]]
        raise InvalidFieldsError(" ".join(fault["detail"] for fault in faults[:3]), faults) from None


def _fault(error: ErrorDetails, data: Any, pointer: str) -> dict[str, str]:
    context, given = error.get("ctx", {}), error["input"]
    steps = _steps_in(data, error["loc"], missing=error["type"] == "missing")
    message = error["msg"].removeprefix("Value error, ").rstrip(".")
    if error["type"] == "unknown_field":
        steps.append(context["field"][:60])
    elif error["type"] == "union_tag_invalid":
        tags = [tag.strip("'") for tag in context["expected_tags"].split(", ")]
        message = f"Unknown name {context['tag'][:60]!r}. {suggest(context['tag'], tags)}".rstrip(".")
    elif error["type"] != "value_error" and isinstance(given, str | int | float | None):
        message += f", not {repr(given)[:60]}"
    pointer += "".join("/" + pointer_step(step) for step in steps)
    ending = "" if message.endswith("?") else "."
    return {"pointer": pointer, "detail": f"{pointer or 'Request'}: {message}{ending}"}


def _steps_in(data: Any, location: tuple[int | str, ...], missing: bool) -> list[str]:
    """The steps of pydantic's location that the request really has: it also lists the branches of unions."""
    steps = []
    for depth, step in enumerate(location, 1):
        in_list = isinstance(data, list) and isinstance(step, int) and step < len(data)
        if in_list or (isinstance(data, Mapping) and step in data):
            data = data[step]
        elif not (missing and depth == len(location)):
            continue
        steps.append(str(step))
    return steps
