"""One JSON object a line on standard error, holding neither keys nor data."""

import logging
import sys
import traceback
from functools import partial

import orjson
import structlog
from structlog.typing import EventDict


def configure_logs(level: str) -> None:
    structlog.configure(
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso", key="time"),
            partial(_describe_exception, quote=level == "debug"),
            structlog.processors.JSONRenderer(orjson.dumps),
        ],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=structlog.BytesLoggerFactory(sys.stderr.buffer),
        cache_logger_on_first_use=True,
    )
    logging.basicConfig(level=logging.WARNING, handlers=[_LibraryHandler()])
    # This parser logs the bytes that it refuses, and the client is told of them anyway.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)


class _LibraryHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        structlog.get_logger().log(record.levelno, record.getMessage(), logger=record.name, exc_info=error)


def _describe_exception(_logger: object, _method: str, event: EventDict, *, quote: bool) -> EventDict:
    """An exception's type and place. Its text often quotes a user's values, so it is kept only on request."""
    if given := event.pop("exc_info", None):
        error = given if isinstance(given, BaseException) else sys.exception()
        event["exception"] = repr(error) if quote else type(error).__name__
        frames = traceback.extract_tb(error.__traceback__ if error else None)
        event["stack"] = [f"{frame.filename}:{frame.lineno} {frame.name}" for frame in frames]
    return event
