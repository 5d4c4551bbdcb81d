"""What the methods of `Tenfold.metrics` and `Tenfold.studies` share."""

import inspect
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from pydantic import BaseModel

from tenfold.errors import InputError, NotFoundError, TooLargeError

F = TypeVar("F", bound=Callable[..., Any])


def taking(request: type[BaseModel]) -> Callable[[F], F]:
    """Show the request's fields as the method's keywords, in its signature and its docstring."""

    def document(method: F) -> F:
        signature = inspect.signature(method)
        given = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
        lines = [inspect.cleandoc(method.__doc__ or ""), "", "Keywords", "--------"]
        for name, field in request.model_fields.items():
            default = inspect.Parameter.empty if field.is_required() else field.get_default(call_default_factory=True)
            if name not in signature.parameters:
                given.append(inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default))
            lines += [name, textwrap.indent(field.description or "", "    ")]
        method.__signature__ = signature.replace(parameters=given)  # type: ignore[attr-defined]
        method.__doc__ = "\n".join(lines)
        return method

    return document


@contextmanager
def plain_errors() -> Iterator[None]:
    """Bad input is one kind of exception, whose traceback ends at the caller's own line."""
    try:
        yield
    except (InputError, NotFoundError, TooLargeError) as error:
        pointer = error.pointer or next((cause["pointer"] for cause in error.causes()), "")
        raise InputError(error.detail, pointer) from None
