"""A plan as bytes for a worker, with the very code that the caller's process runs."""

import os
import sys
from contextlib import ExitStack, suppress
from types import ModuleType
from typing import Any

import cloudpickle
import psutil

_TRIES = 3
"""A fit that is under way may fill one of the plan's caches while it is being written."""


def pickled(work: Any) -> bytes | None:
    """None where it cannot be pickled."""
    with ExitStack() as registered:
        for module in _edited_modules():
            if module.__name__ not in cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(module)
                registered.callback(cloudpickle.unregister_pickle_by_value, module)
        for _ in range(_TRIES):
            with suppress(Exception):
                return bytes(cloudpickle.dumps(work))
    return None


def _edited_modules() -> list[ModuleType]:
    """The caller's modules that were saved since this process began. A worker's import might get another version."""
    began, edited = psutil.Process().create_time(), []
    for name, module in sys.modules.copy().items():
        names = vars(module) if type(module) is ModuleType else {}
        path = names.get("__file__") or ""
        if names.get("__name__") == name and name.partition(".")[0] != "tenfold" and "-packages" not in path:
            with suppress(OSError):
                edited += [module] if path.endswith(".py") and os.path.getmtime(path) > began else []
    return edited
