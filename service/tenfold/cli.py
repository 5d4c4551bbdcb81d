"""The `tenfold` command. Slow imports wait until a command needs them, so that the server listens early."""

import argparse
import json
import os
import signal
import sys
from collections.abc import Sequence

from pydantic import ValidationError

from tenfold import __version__
from tenfold.client import command as run_command
from tenfold.errors import TenfoldError
from tenfold.server.logs import configure_logs
from tenfold.server.settings import Settings, check_variables
from tenfold.server.workers.forkserver import FORKSERVER


def main(arguments: Sequence[str] | None = None) -> None:
    options = vars(_parser().parse_args(arguments))
    command = options.pop("command")
    if command is run_command.run:
        sys.exit(command(**options))
    try:
        settings = Settings(**options)
    except ValidationError as error:
        faults = (f"TENFOLD_{str(fault['loc'][0]).upper()}: {fault['msg']}." for fault in error.errors())
        sys.exit("\n".join(faults).replace("Value error, ", ""))
    configure_logs(settings.log_level)
    for stop in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop, lambda *_: sys.exit(0))
    try:
        check_variables(os.environ)
        command(settings)
    except (TenfoldError, OSError) as error:
        sys.exit(f"Tenfold could not start: {error}")


def _serve(settings: Settings, with_api: bool = True) -> None:
    """Start the API and one job runner."""
    _keep_kernels_with_data(settings)
    FORKSERVER.start()
    from tenfold.server.api.server import serve

    serve(settings, with_api)


def _worker(settings: Settings) -> None:
    """Start a job runner alone. It serves /healthz, /readyz and /metrics, on a free port unless one is given."""
    port = settings.port if "port" in settings.model_fields_set else 0
    _serve(settings.model_copy(update={"port": port, "no_worker": False}), with_api=False)


def _keep_kernels_with_data(settings: Settings) -> None:
    """Numba caches beside the code or in the home folder. Where it cannot, each start would compile again."""
    if not any(os.access(folder, os.W_OK) for folder in (os.path.dirname(__file__), os.path.expanduser("~"))):
        os.environ.setdefault("NUMBA_CACHE_DIR", str(settings.data_dir.absolute() / "kernels"))


def _openapi(_: Settings) -> None:
    """Print the OpenAPI document."""
    from tenfold.server.api.app import create_app

    print(json.dumps(create_app().openapi(), indent=1))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="tenfold",
        description="Tenfold tells you how good a model really is.",
        epilog="Every setting is also a variable, such as TENFOLD_PORT or TENFOLD_API_KEYS.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    run = commands.add_parser("run", help=run_command.run.__doc__, epilog=run_command.EPILOG)
    run.set_defaults(command=run_command.run)
    run_command.add_arguments(run)
    for name, command, settings in (
        ("serve", _serve, ("host", "port", "data_dir", "workers", "no_worker")),
        ("worker", _worker, ("host", "port", "data_dir", "workers")),
        ("openapi", _openapi, ()),
    ):
        options = commands.add_parser(name, help=command.__doc__, argument_default=argparse.SUPPRESS)
        options.set_defaults(command=command)
        for setting in settings:
            field = Settings.model_fields[setting]
            options.add_argument(
                "--" + setting.replace("_", "-"),
                action="store_true" if field.annotation is bool else "store",
                help=f"{field.description} Default: {field.default}." if field.default else field.description,
            )
    return parser
