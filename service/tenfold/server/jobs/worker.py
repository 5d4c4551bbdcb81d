"""What runs in the fork server and in the workers that it forks."""

import gc
import os
import pickle
import signal
import socket
import sys
import threading
import traceback
import warnings
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn

from tenfold.errors import TenfoldError
from tenfold.server.jobs.failures import Failure, MemoryLimitError
from tenfold.server.jobs.worker_context import WorkerContext

NICENESS = 10
"""Fits yield to the web process, which must stay quick while they fill every core."""


def main(requests: socket.socket) -> None:
    threading.Thread(target=_exit_with_runner, daemon=True).start()
    from tenfold.server.jobs import planning, tasks  # noqa: F401

    planning.preload()
    gc.freeze()  # Collections in a worker then neither scan nor copy what was imported.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    warnings.simplefilter("ignore")  # They would put users' data in the log.
    with suppress(ConnectionError):
        while descriptors := socket.recv_fds(requests, 1, 1)[1]:
            if os.fork() == 0:
                requests.close()
                _work(Connection(descriptors[0]), planning.warm)
            os.close(descriptors[0])
            requests.send(b"f")
    _exit_with_runner()


def _work(connection: Connection, warm: Callable[[], None]) -> NoReturn:
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        threading.Thread(target=_exit_with_runner, daemon=True).start()
        warm()
        os.nice(NICENESS)
        with suppress(OSError):  # Where Linux runs out of memory, it should kill a worker and not the server.
            Path("/proc/self/oom_score_adj").write_text("1000")
        _serve(connection)
    except (EOFError, ConnectionError):
        pass
    except BaseException:
        traceback.print_exc()
    os._exit(1)


def _exit_with_runner() -> NoReturn:
    """The whole process group goes, since a worker deep in a fit may not get to run this itself."""
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)
    os._exit(1)


def _serve(connection: Connection) -> NoReturn:
    connection.send(os.getpid())
    contexts: dict[str, WorkerContext] = {}
    while True:
        key, kept, task = connection.recv()
        contexts = {name: contexts[name] for name in kept}
        if key not in contexts:
            contexts[key] = WorkerContext(connection, connection.recv_bytes())
        connection.send(("done", _attempt(task, contexts[key])))


def _attempt(task: bytes, context: WorkerContext) -> Any:
    try:
        return pickle.loads(task)(context)
    except TenfoldError as error:
        return Failure(error.problem())
    except MemoryError:
        return Failure(MemoryLimitError("the machine could give").problem())
    except Exception as error:
        return Failure.of_fault(error)


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])))
