"""Handlers that do as they are told. Workers import this, so it stays light."""

import hashlib
import os
import signal
import time
from pathlib import Path

import polars as pl
import pyarrow as pa

from tenfold.server.handlers.context import Reply


def echo(context, body):
    return Reply(body)


def count_threads(context):
    return Reply(bytes([pl.thread_pool_size(), pa.cpu_count()]))


def spin(context, trail):
    with open(trail, "a") as pids:
        pids.write(f"{os.getpid()}\n")
    hashlib.pbkdf2_hmac("sha256", b"", b"", 2_000_000_000)


def hog(context):
    held = b"x" * 100_000_000
    time.sleep(600)
    return held


def die(context):
    os.kill(os.getpid(), signal.SIGKILL)


def divide(context):
    raise ZeroDivisionError("private value")


def stream_and_die_once(context, mark):
    def chunks():
        yield b"one "
        if not Path(mark).exists():
            Path(mark).touch()
            die(context)
        yield b"two"

    return Reply(chunks())
