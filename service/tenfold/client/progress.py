"""The progress bar of long work."""

import sys
import threading

from tqdm import tqdm

_QUIET_SECONDS = 1.5


def progress_bar(total: int, shown: bool | None) -> "tqdm[None]":
    """It counts fits. Unasked, it shows only to a person: in a terminal or a notebook."""
    if shown is None:
        shown = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
    return _Bar(total=total, unit="fit", delay=_QUIET_SECONDS, leave=False, disable=not shown, miniters=0)


class _Bar(tqdm):  # type: ignore[type-arg]
    monitor_interval = 0
    """No thread is left to watch it."""


_Bar.set_lock(threading.RLock())  # Its usual lock is a semaphore, which starts a process to clean up after it.
