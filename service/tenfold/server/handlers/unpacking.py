"""A body that was sent with `Content-Encoding: gzip`."""

import gzip
import zlib
from io import BytesIO

from tenfold.errors import TooLargeError
from tenfold.server.handlers.context import RequestContext

_PIECE_BYTES = 1 << 20


def gunzip(context: RequestContext, packed: bytes) -> bool:
    """Emit the unpacked bytes; False if they are not whole gzip. They are counted first, so a bomb costs no memory."""
    try:
        with gzip.open(BytesIO(packed)) as stream:
            while stream.read(_PIECE_BYTES):
                context.limits.check("max_body_bytes", stream.tell(), "bytes or more in its body", error=TooLargeError)
    except (OSError, EOFError, zlib.error):
        return False
    with gzip.open(BytesIO(packed)) as stream:
        while piece := stream.read(_PIECE_BYTES):
            context.emit(piece)
    return True
