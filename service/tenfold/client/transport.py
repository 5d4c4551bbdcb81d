"""What the Python interface asks of whatever computes for it."""

from typing import TYPE_CHECKING, Protocol

from tenfold.client.call import Call
from tenfold.schemas import Result

if TYPE_CHECKING:
    from tenfold.studies import Outcome


class Transport(Protocol):
    def score(self, name: str, call: Call) -> Result:
        """The result of `/v1/metrics/{name}`."""

    def study(self, kind: str, call: Call) -> "Outcome":
        """The result of `/v1/studies/{kind}`, once it has ended."""

    def close(self) -> None: ...
