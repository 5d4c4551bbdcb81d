"""Turns a stored job back into its plan, and readies a worker to run one."""

import io
import sys

import numpy as np
import polars as pl

from tenfold import fitting, metrics
from tenfold.limits import Limits
from tenfold.schemas import validate
from tenfold.studies import STUDIES, versions
from tenfold.studies.study import Plan
from tenfold.tables import TableSpec, load_table, parse_json


def plan_again(kind: str, request: bytes, file: bytes | None, dataset: bytes | None, limits: Limits) -> Plan:
    study = STUDIES[kind]
    spec = validate(study.request, parse_json(request, limits))
    table = load_table(spec, file, lambda _id: dataset, limits) if isinstance(spec, TableSpec) else None
    return study.plan(spec, table, limits)


def preload() -> None:
    """Runs once, before workers are forked, so it must start no thread. On macOS, neither may it use BLAS."""
    versions()
    if sys.platform == "linux":
        fitting.warm()
        metrics.warm()


def warm() -> None:
    """Runs in each new worker."""
    fitting.warm()
    metrics.warm()
    pl.DataFrame({"row": np.arange(2)}).write_parquet(io.BytesIO())
