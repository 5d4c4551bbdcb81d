"""Pickled messages over a socket. Large byte strings travel beside the pickle, so that only the kernel copies them."""

import pickle
import select
import socket
import struct
from io import BytesIO
from typing import Any

_HEADER = struct.Struct("=QQ")
_LARGE_BYTES = 64 << 10
_BUFFER_BYTES = 1 << 20


class _Pickler(pickle.Pickler):
    def __init__(self, file: BytesIO) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self.blobs: list[bytes] = []

    def persistent_id(self, value: Any) -> int | None:
        if type(value) is not bytes or len(value) < _LARGE_BYTES:
            return None
        self.blobs.append(value)
        return len(self.blobs) - 1


class _Unpickler(pickle.Unpickler):
    blobs: list[bytes]

    def persistent_load(self, place: int) -> bytes:
        return self.blobs[place]


class Channel:
    """One end of a connection between the server and a worker. A lost peer raises EOFError or OSError."""

    def __init__(self, connection: socket.socket) -> None:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER_BYTES)
        self._socket, self._poller = connection, select.poll()
        self._poller.register(connection, select.POLLIN)

    def send(self, message: Any) -> None:
        pickler = _Pickler(pickled := BytesIO())
        pickler.dump(message)
        sizes = struct.pack(f"={len(pickler.blobs)}Q", *map(len, pickler.blobs))
        self._socket.sendall(_HEADER.pack(pickled.tell(), len(pickler.blobs)) + sizes + pickled.getvalue())
        for blob in pickler.blobs:
            self._socket.sendall(blob)

    def receive(self) -> Any:
        size, count = _HEADER.unpack(self._read(_HEADER.size))
        sizes = struct.unpack(f"={count}Q", self._read(8 * count))
        unpickler = _Unpickler(BytesIO(self._read(size)))
        unpickler.blobs = [self._read(size) for size in sizes]
        return unpickler.load()

    def poll(self, seconds: float = 0) -> bool:
        """Whether a message, or the end of the connection, comes in that time."""
        return bool(self._poller.poll(1000 * seconds))

    def close(self) -> None:
        self._socket.close()

    def _read(self, size: int) -> bytes:
        pieces = []
        while size:
            if not (piece := self._socket.recv(size, socket.MSG_WAITALL)):
                raise EOFError
            pieces.append(piece)
            size -= len(piece)
        return b"".join(pieces)
