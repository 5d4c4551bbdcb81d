"""The process that draws charts. It runs as a script, so that it imports nothing else of Tenfold."""

from contextlib import suppress
from multiprocessing.connection import Connection

import vl_convert


def serve(connection: Connection) -> None:
    """Ends with the connection, and so with the server, however that dies."""
    with suppress(EOFError, ConnectionError):
        while True:
            spec, as_png = connection.recv()
            try:
                svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
                connection.send(vl_convert.svg_to_png(svg, scale=2) if as_png else svg.encode())
            except ValueError as error:
                connection.send(error)


if __name__ == "__main__":
    serve(Connection(0))
