"""What runs in the fork server and in the workers that it forks."""

import gc
import os
import signal
import socket
import sys
import threading
import traceback
import warnings
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NoReturn

from tenfold.errors import TenfoldError
from tenfold.server.logs import configure_logs
from tenfold.server.workers.channel import Channel
from tenfold.server.workers.context import Task, WorkerContext
from tenfold.server.workers.failures import Failure, MemoryLimitError

PRELOADED = ("tenfold.server.jobs.planning", "tenfold.server.jobs.tasks", "tenfold.server.handlers")
"""The modules that tasks come from."""


def main(requests: socket.socket) -> None:
    threading.Thread(target=_exit_with_server, daemon=True).start()
    configure_logs("warning")
    from tenfold.server.workers import warming

    for module in PRELOADED:
        import_module(module)
    warming.preload()
    gc.freeze()  # Collections in a worker then neither scan nor copy what was imported.
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    warnings.simplefilter("ignore")  # They would put users' data in the log.
    with suppress(ConnectionError):
        while descriptors := socket.recv_fds(requests, 1, 1)[1]:
            if os.fork() == 0:
                requests.close()
                _work(descriptors[0], warming)
            os.close(descriptors[0])
            requests.send(b"f")
    _exit_with_server()


def _work(descriptor: int, warming: ModuleType) -> NoReturn:
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        threading.Thread(target=_exit_with_server, daemon=True).start()
        with suppress(OSError):  # Where Linux runs out of memory, it should kill a worker and not the server.
            Path("/proc/self/oom_score_adj").write_text("1000")
        channel = Channel(socket.socket(fileno=descriptor))
        warm = channel.receive()
        warm(warming)
        channel.send(os.getpid())
        contexts: dict[str, WorkerContext] = {}
        while True:
            _serve_one(channel, contexts)
    except (EOFError, ConnectionError):
        pass
    except BaseException:
        traceback.print_exc()
    os._exit(1)


def _exit_with_server() -> NoReturn:
    """The whole process group goes, since a worker deep in a fit may not get to run this itself."""
    os.read(0, 1)
    os.killpg(0, signal.SIGKILL)
    os._exit(1)


def _serve_one(channel: Channel, contexts: dict[str, WorkerContext]) -> None:
    key, kept, plan, task, threads = channel.receive()
    for name in contexts.keys() - kept:
        del contexts[name]
    if key not in contexts:
        contexts[key] = WorkerContext(channel, plan)
    del plan  # The context drops these bytes once it has unpickled them.
    contexts[key].threads = threads
    channel.send(("done", _attempt(task, contexts[key])))


def _attempt(task: Task, context: WorkerContext) -> Any:
    try:
        return task(context)
    except TenfoldError as error:
        return Failure(error.problem())
    except MemoryError:
        return Failure(MemoryLimitError().problem())
    except Exception as error:
        return Failure.of_fault(error)


if __name__ == "__main__":
    main(socket.socket(fileno=int(sys.argv[1])))
