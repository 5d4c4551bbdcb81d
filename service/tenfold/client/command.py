"""`tenfold run`: any endpoint or study, for a terminal or a build pipeline."""

import argparse
import os
import sys
import traceback
from pathlib import Path
from typing import Any

from tenfold.client import Tenfold
from tenfold.errors import InputError, TenfoldError, suggest

EXIT_CODES = {"pass": 0, "fail": 1, "inconclusive": 3}
BAD_INPUT, COULD_NOT_RUN, INTERRUPTED = 2, 4, 130
EPILOG = "It exits 0 on success or `pass`, 1 on `fail`, 2 on bad input, 3 on `inconclusive`, and 4 if it could not run."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("endpoint", help="The path below /v1, such as metrics/comparison or studies/error.")
    parser.add_argument("file", nargs="?", help="The table: a file, or a sample's name.")
    parser.add_argument("--spec", help="The request's JSON: a file, - for standard input, or the object itself.")
    parser.add_argument("--report", metavar="PATH", help="Also save the HTML report.")
    parser.add_argument("--json", action="store_true", help="Print the result as JSON, not as tables.")
    parser.add_argument("--url", help="A server to run it on. Its key, if it needs one, is read from TENFOLD_KEY.")


def run(endpoint: str, file: str | None, spec: str | None, report: str | None, json: bool, url: str | None) -> int:
    """Run any endpoint or study, with no server unless --url names one."""
    try:
        if report and not Path(report).absolute().parent.is_dir():
            raise InputError(f"There is no folder for the report {report!r}.")
        with Tenfold(url, os.environ.get("TENFOLD_KEY")) as tf:
            result = _method(tf, endpoint)(file, **_fields(spec))
        _show(result.model_dump_json() if json else str(result))
        if report:
            result.report(report)
    except (TenfoldError, OSError) as error:
        print(f"tenfold: {error}", file=sys.stderr)
        return BAD_INPUT if isinstance(error, InputError) else COULD_NOT_RUN
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception:  # Python's own exit code, 1, would pass for a failed gate.
        traceback.print_exc()
        return COULD_NOT_RUN
    gate = getattr(result, "gate", None)
    return EXIT_CODES[gate.verdict] if gate else 0


def _show(text: str) -> None:
    """A reader that stops early, as `head` does, must not change a gate's exit code."""
    try:
        print(text, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more as it exits.


def _method(tf: Tenfold, endpoint: str) -> Any:
    path = endpoint.strip("/").removeprefix("v1/").replace("_", "-")
    groups = [name for name in ("metrics", "studies") if path.startswith(f"{name}/")] or ["metrics", "studies"]
    methods = {
        f"{group}/{name.replace('_', '-')}": getattr(getattr(tf, group), name)
        for group in groups
        for name in dir(getattr(tf, group))
        if not name.startswith("_")
    }
    if path not in methods:
        raise InputError(f"There is no endpoint {endpoint[:60]!r}. {suggest(path, methods)}")
    return methods[path]


def _fields(spec: str | None) -> dict[str, Any]:
    from tenfold.client.methods import plain_errors
    from tenfold.limits import Limits
    from tenfold.tables import parse_json

    if spec is None:
        return {}
    try:
        inline = spec.lstrip().startswith("{")
        text = spec.encode() if inline else sys.stdin.buffer.read() if spec == "-" else Path(spec).read_bytes()
    except OSError as error:
        raise InputError(f"The spec {spec!r} cannot be read: {error.strerror}.") from None
    with plain_errors():
        return parse_json(text, Limits.from_environment())
