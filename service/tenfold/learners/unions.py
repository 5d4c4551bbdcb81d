"""Request models for "a type's name, or an object with `type` and `params`", generated from a registry."""

from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, ModelWrapValidatorHandler, create_model, model_validator

from tenfold.learners.parameters import Parameters
from tenfold.schemas import Spec


class Named(Spec):
    model_config = ConfigDict(frozen=True)

    type: str
    params: Parameters

    @model_validator(mode="wrap")
    @classmethod
    def _refuse_loose_parameters(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        kind: Any = cls.model_fields["params"].annotation
        for name in given if isinstance(given, dict) else ():
            if name in kind.model_fields:
                raise ValueError(f'{name!r} is a parameter. Put it in `params`, as in "params": {{"{name}": …}}')
        return validate(given)


Search = dict[str, Annotated[list[Any], Field(min_length=1)]]


class Searchable(Spec):
    """What any learner takes, whoever fits it."""

    features: list[str] | None = None
    """The only features that it may use."""
    grid: Search = Field(default_factory=dict)
    """One candidate for each combination. Keys are parameters, `step.parameter` or `features`."""
    tune: Search = Field(default_factory=dict)
    """Combinations searched by inner resampling in every fit. Keys are as in `grid`."""
    vc_dimension: float | None = Field(default=None, gt=0, le=1e12)
    """For the VC bounds of the criteria study."""


def named_union(base: type[Named], kinds: Iterable[type[Parameters]], suffix: str) -> Any:
    """A field type with one subclass of `base` for each kind, told apart by `type`."""
    return tagged_union(named_models(base, kinds, suffix))


def named_models(base: type[Named], kinds: Iterable[type[Parameters]], suffix: str) -> dict[str, Any]:
    models = {
        kind.type: create_model(
            kind.__name__ + suffix,
            __base__=base,
            __doc__=kind.__doc__,
            __cls_kwargs__={"use_attribute_docstrings": False},  # The search for a source it lacks takes seconds.
            type=(_one_of(kind.type), ...),
            params=(kind, Field(default_factory=kind)),
        )
        for kind in kinds
    }
    # Pickle finds a class by its module and name.
    for model in models.values():
        model.__module__ = __name__
        globals()[model.__name__] = model
    return models


def tagged_union(models: dict[str, Any], *others: type[Spec]) -> Any:
    """Each of `models` may also be given as its bare name."""
    union: Any = Annotated[reduce(or_, [*models.values(), *others]), Field(discriminator="type")]
    return Annotated[union, BeforeValidator(_as_object, json_schema_input_type=_one_of(*models) | union)]


def _one_of(*names: str) -> Any:
    return Literal[names]


def _as_object(value: Any) -> Any:
    if isinstance(value, dict) and "type" not in value:
        raise ValueError("Give a type's name, or an object with `type` and any `params`")
    return {"type": value} if isinstance(value, str) else value
