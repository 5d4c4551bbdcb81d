"""Turns a stored job back into its plan, and readies a worker to run one."""

import io
import sys
from collections.abc import Mapping

import numpy as np
import polars as pl

from tenfold import fitting, metrics
from tenfold.limits import Limits
from tenfold.schemas import validate
from tenfold.studies import STUDIES, versions
from tenfold.studies.planning import plan_study
from tenfold.studies.study import Plan
from tenfold.tables import parse_json


def plan_again(kind: str, request: bytes, file: bytes | None, datasets: Mapping[str, bytes], limits: Limits) -> Plan:
    study = STUDIES[kind]
    return plan_study(study, validate(study.request, parse_json(request, limits)), file, datasets.get, limits)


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
