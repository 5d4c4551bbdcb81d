"""Errors a caller can act on. Each becomes an RFC 9457 problem object."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import islice
from typing import Any

_CLOSE = 0.75
"""The least similarity of a suggestion: one slip in four letters."""
_MOST_VALUES = 200


class TenfoldError(Exception):
    """`detail` names the field, the offending value or row, and the remedy; `pointer` locates it in the request.

    `remedies` names the fields that could settle it, each with any values to consider, so that a form can offer them.
    """

    status = 500
    code = "internal_error"
    title = "Internal error"

    def __init__(self, detail: str, pointer: str = "", **remedies: Iterable[object]) -> None:
        super().__init__(detail)
        self.detail = detail
        self.pointer = pointer
        self.remedies = {field: list(islice(values, _MOST_VALUES)) for field, values in remedies.items()}

    def causes(self) -> list[dict[str, Any]]:
        cause = {"pointer": self.pointer, "detail": self.detail}
        return [{**cause, "remedies": self.remedies} if self.remedies else cause]

    def problem(self) -> dict[str, Any]:
        return {
            "type": f"urn:tenfold:problem:{self.code}",
            "title": self.title,
            "status": self.status,
            "detail": self.detail,
            "errors": self.causes(),
        }


class InputError(TenfoldError):
    status, code, title = 422, "invalid_input", "Invalid input"


class TooLargeError(TenfoldError):
    status, code, title = 413, "too_large", "Too large"


class NotFoundError(TenfoldError):
    status, code, title = 404, "not_found", "Not found"


class ConflictError(TenfoldError):
    status, code, title = 409, "conflict", "Conflict"


class BusyError(TenfoldError):
    status, code, title = 429, "busy", "Too many requests"


class UnavailableError(TenfoldError):
    status, code, title = 503, "unavailable", "Service unavailable"


def pointer_step(key: str) -> str:
    """A key as one step of an RFC 6901 JSON pointer."""
    return key.replace("~", "~0").replace("/", "~1")


def listing(items: Iterable[object], most: int = 10) -> str:
    """The first few items, quoted and shortened, for use in a message."""
    shown = [repr(item[:60]) if isinstance(item, str) else str(item) for item in islice(items, most + 1)]
    return ", ".join(shown[:most]) + (", …" if len(shown) > most else "")


def suggest(name: str, options: Iterable[str]) -> str:
    """The remedy for an unknown name: a known one that is really close, or else what there is."""
    known = {option.casefold(): option for option in options}
    wanted = name[:200].casefold()
    close = get_close_matches(wanted, known, n=1, cutoff=_CLOSE) or [key for key in known if wanted in key.split("_")]
    if len(close) == 1:
        return f"Did you mean {known[close[0]]!r}?"
    return f"Choose from {listing(known.values(), 40)}." if known else "Leave it out."
