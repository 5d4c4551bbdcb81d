"""A process that runs a plan's parts for the Python interface. It ends when its standard input does."""

import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from functools import cache
from typing import Any, BinaryIO, NoReturn

from tenfold.errors import TenfoldError


def run_part(work: Any, number: int, cores: int) -> Any:
    """BLAS keeps to one thread, as on a server, since its rounding depends on their number."""
    from tenfold.fitting import threads

    with threads(cores), _blas().limit(limits=1):
        return work.run(number)


@cache
def _blas() -> Any:
    import scipy.linalg  # noqa: F401  SciPy has a BLAS of its own, and the controller sees only what is loaded.
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


def main() -> NoReturn:
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What an estimator prints must not land among the answers.
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests, inbox), daemon=True).start()
    work: Any = None
    while True:
        message, answer = inbox.get(), None
        try:
            if isinstance(message, tuple):
                answer = run_part(work, *message)
            else:
                work = message and pickle.loads(message)
        except Exception as error:
            answer = error if isinstance(error, TenfoldError) else RuntimeError(traceback.format_exc())
        sys.stdout.flush()
        pickle.dump(answer, answers, pickle.HIGHEST_PROTOCOL)
        answers.flush()


def _listen(requests: BinaryIO, inbox: "queue.SimpleQueue[Any]") -> NoReturn:
    try:
        while True:
            inbox.put(pickle.load(requests))
    finally:
        os.killpg(0, signal.SIGKILL)  # With any process that an estimator started.
        os._exit(1)


if __name__ == "__main__":
    main()
