"""Numba kernels with one signature each, compiled or loaded from the cache when first needed."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial, wraps
from typing import Any, TypeVar

import numpy as np

T = TypeVar("T")
U = TypeVar("U")
F = TypeVar("F", bound=Callable[..., Any])

LARGE = 100_000
"""The rows from which a second thread pays for itself on two items. On many it does so sooner."""

_BLOCK = 1 << 16
_HELPER = "metrics"
_LOADERS: list[Callable[[], object]] = []
_interpreted_up_to = 50_000


def reads(dtype: type, dimensions: int = 1, layout: str = "C") -> tuple[Any, ...]:
    return dtype, dimensions, layout, True


def writes(dtype: type, dimensions: int = 1) -> tuple[Any, ...]:
    return dtype, dimensions, "C", False


def compile_cached(function: F, *signature: Any, **options: Any) -> F:
    """Numba's `njit`, with a cache wherever there is a folder to write it in."""
    import numba

    jit: Callable[..., Callable[[F], F]] = partial(numba.njit, *signature, nogil=True, **options)
    try:
        return jit(cache=True)(function)
    except RuntimeError:  # A read-only install with no home.
        return jit()(function)


def kernel(*arguments: type | tuple[Any, ...], passes: int = 1) -> Callable[[F], F]:
    """Compile for these argument types. Kernels fill arrays that NumPy made, which compiles and pages in faster.

    Until a kernel has had more work than loading it would cost, Python runs it as it stands, so a script with a few
    rows never imports Numba. `passes` is about how often it goes through its first array.
    """

    def declare(function: F) -> F:
        work = 0

        @cache
        def load() -> Any:
            import numba

            def typed(dtype: type, *array: Any) -> Any:
                item = numba.from_dtype(np.dtype(dtype))
                return numba.types.Array(item, *array) if array else item

            signature = tuple(typed(*each) if isinstance(each, tuple) else typed(each) for each in arguments)
            return compile_cached(function, signature, error_model="numpy")

        @wraps(function)
        def call(*values: Any) -> Any:
            nonlocal work
            work += passes * values[0].size + 1
            if work > _interpreted_up_to:
                return load()(*values)
            with np.errstate(all="ignore"):
                return function(*values)

        _LOADERS.append(load)
        return call  # type: ignore[return-value]

    return declare


def warm() -> None:
    """Load every kernel, so that no request waits for the compiler or the interpreter."""
    global _interpreted_up_to
    _interpreted_up_to = 0
    for load in _LOADERS:
        load()


def is_warm() -> bool:
    return not _interpreted_up_to


def side_by_side(function: Callable[[T], U], items: Sequence[T], rows: int) -> list[U]:
    """Map over the items, on two threads where there are many rows."""
    if rows * min(len(items), 10) < 2 * LARGE or len(items) < 2 or threading.current_thread().name.startswith(_HELPER):
        return [function(item) for item in items]

    def quietly(item: T) -> U:
        with np.errstate(all="ignore"):
            return function(item)

    with ThreadPoolExecutor(2, _HELPER) as pool:
        return list(pool.map(quietly, items))


def blocks(rows: int, width: int = 1) -> list[slice]:
    """Runs of rows whose temporary arrays stay in the processor's cache."""
    size = max(1, _BLOCK // width)
    return [slice(start, start + size) for start in range(0, rows, size)]
