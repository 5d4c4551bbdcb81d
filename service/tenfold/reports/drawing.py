"""Charts to SVG and PNG, in another process: the renderer would hold this one's interpreter while it works."""

import atexit
import json
import subprocess
import sys
import threading
from contextlib import suppress
from multiprocessing import Pipe
from pathlib import Path
from typing import Any, Literal

from tenfold.errors import UnavailableError
from tenfold.reports.report import Chart
from tenfold.reports.wording import wrapped

Format = Literal["svg", "png", "json"]
_PATIENCE_SECONDS = 60


class _Renderer:
    """Starts with the first chart, and again if it has died."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        atexit.register(self._stop)

    def draw(self, spec: str, as_png: bool) -> bytes:
        with self._lock:
            answer: bytes | ValueError | None = self._ask(spec, as_png) or self._ask(spec, as_png)
        if answer is None:
            raise UnavailableError("A chart could not be drawn. Try again; the JSON result has the same figures.")
        if isinstance(answer, ValueError):
            raise answer
        return answer

    def _ask(self, spec: str, as_png: bool) -> Any:
        """None if the process has died or hangs; the next call then starts another."""
        if self._process is None:
            self._start()
        with suppress(EOFError, ConnectionError):
            self._connection.send((spec, as_png))
            if self._connection.poll(_PATIENCE_SECONDS):
                return self._connection.recv()
        self._stop()
        return None

    def _start(self) -> None:
        self._connection, theirs = Pipe()
        with theirs:
            command = [sys.executable, "-P", str(Path(__file__).with_name("renderer.py"))]
            self._process = subprocess.Popen(command, stdin=theirs.fileno(), process_group=0)

    def _stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
            self._process = None


_RENDERER = _Renderer()


def _heading(chart: Chart) -> dict[str, Any]:
    """What the page says around a chart, for one that is shown without it."""
    subtitle = [*wrapped(chart.about, 66), *wrapped(chart.caption, 66)]
    return {"title": {"text": wrapped(chart.title, 48), "subtitle": subtitle}, "description": chart.caption.strip()}


def draw(chart: Chart, format: Format, *, titled: bool = True) -> bytes:
    spec = json.dumps(chart.spec | (_heading(chart) if titled else {}))
    return spec.encode() if format == "json" else _RENDERER.draw(spec, format == "png")
