"""Every error leaves as an RFC 9457 problem."""

import json
from collections.abc import Mapping

from starlette.responses import Response
from starlette.types import Scope

from tenfold.errors import TenfoldError

PROBLEM_JSON = "application/problem+json"
_HEADERS = {
    401: {"WWW-Authenticate": 'Basic realm="Tenfold", Bearer realm="Tenfold"'},
    429: {"Retry-After": "1"},
    503: {"Retry-After": "1"},
}


class MalformedError(TenfoldError):
    status, code, title = 400, "malformed", "Malformed request"


class UnauthorizedError(TenfoldError):
    status, code, title = 401, "unauthorized", "Key required"


class ForbiddenError(TenfoldError):
    status, code, title = 403, "forbidden", "Forbidden"


class WrongMethodError(TenfoldError):
    status, code, title = 405, "method_not_allowed", "Method not allowed"


class StalledError(TenfoldError):
    status, code, title = 408, "stalled", "Request timeout"


class UnsupportedError(TenfoldError):
    status, code, title = 415, "unsupported_encoding", "Unsupported encoding"


class DisconnectedError(TenfoldError):
    """Nobody reads the answer. The status, which is nginx's, is for the log."""

    status, code, title = 499, "disconnected", "Client closed request"

    def __init__(self) -> None:
        super().__init__("The client hung up.")


def unexpected_error(scope: Scope) -> TenfoldError:
    return TenfoldError(f"Tenfold has a fault. The server's log shows where, under request {scope['request_id']}.")


def problem_response(error: TenfoldError, headers: Mapping[str, str] | None = None) -> Response:
    # A message may quote text that is not valid Unicode, which json escapes and faster writers refuse.
    body = json.dumps(error.problem())
    return Response(body, error.status, {**_HEADERS.get(error.status, {}), **(headers or {})}, PROBLEM_JSON)
