"""What an endpoint that answers at once is made of."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tenfold.limits import Limits
from tenfold.schemas import Request, Result
from tenfold.tables import Table


@dataclass(frozen=True)
class Endpoint:
    name: str
    """The last segment of its path."""
    summary: str
    request: type[Request]
    result: type[Result]
    run: Callable[[Any, Table | None, Limits], Result]
    example: dict[str, Any]
    quick: Callable[[Any], bool] = lambda request: False
    """Whether a request with short inline arrays is sure to take only a few milliseconds."""
