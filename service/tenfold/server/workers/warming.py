"""Paying for imports, kernels and thread pools before a worker's first task."""

import io
import os
import sys

import numpy as np
import polars as pl
import pyarrow as pa
from threadpoolctl import threadpool_limits

from tenfold import fitting, metrics
from tenfold.limits import Limits
from tenfold.schemas import build_validators
from tenfold.server.workers import machine
from tenfold.studies import versions
from tenfold.tables import SAMPLES, TableSpec
from tenfold.tables.files import read_table
from tenfold.tables.samples import sample_table

FIT_NICENESS = 10
"""Fits yield to requests, which must stay quick while the fits fill every core."""


def preload() -> None:
    """Runs once, before workers are forked, so it must start no thread. On macOS, neither may it use BLAS."""
    build_validators()
    versions()
    for name in SAMPLES:
        sample_table(name)
    if sys.platform == "linux":
        fitting.warm()
        metrics.warm()


def warm_for_jobs() -> None:
    fitting.warm()
    metrics.warm()
    _parquet()
    os.nice(FIT_NICENESS)


def warm_for_requests(cores: int) -> None:
    """A request is one task, so its libraries get every core."""
    machine.reuse_freed_memory()
    os.environ["POLARS_MAX_THREADS"] = str(cores)
    pl.Config.reload_env_vars()
    pa.set_cpu_count(cores)
    threadpool_limits(cores, "blas")
    metrics.warm()
    for file in (_parquet(), b"row\n0\n1\n"):
        read_table(file, TableSpec(), Limits()).describe()


def _parquet() -> bytes:
    pl.DataFrame({"row": np.arange(2)}).write_parquet(file := io.BytesIO())
    return file.getvalue()
