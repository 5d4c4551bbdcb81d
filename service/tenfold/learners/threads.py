"""How many threads one fit may use. The results never depend on it."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, TypeVar

from tenfold.learners.parameters import load

T = TypeVar("T")
U = TypeVar("U")

_THREADS = ContextVar("threads", default=1)
_FEWEST_CELLS = 20_000
"""On a smaller table, threads mostly wait for one another."""


@contextmanager
def threads(count: int) -> Iterator[None]:
    """Let forests, histogram boosting, XGBoost, LightGBM and k-NN use `count` threads, whatever OMP_NUM_THREADS says.

    BLAS is left alone, since its rounding depends on its threads.
    """
    token = _THREADS.set(max(count, 1))
    try:
        yield
    finally:
        _THREADS.reset(token)


def thread_count(cells: int) -> int:
    """The threads for a fit on a table of this size."""
    return _THREADS.get() if cells >= _FEWEST_CELLS else 1


def openmp(cells: int) -> AbstractContextManager[Any]:
    """Sets the threads of scikit-learn's compiled code."""
    limit: AbstractContextManager[Any] = openmp_runtimes().limit(limits=thread_count(cells))
    return limit


@cache
def openmp_runtimes() -> Any:
    load("sklearn")  # The controller sees only the libraries that are loaded.
    return load("threadpoolctl:ThreadpoolController")().select(user_api="openmp")


def threaded_map(function: Callable[[T], U], items: Iterable[T], count: int) -> Iterator[U]:
    """`map` on `count` threads, in order."""
    if count == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(count) as pool:
        yield from pool.map(function, items)
