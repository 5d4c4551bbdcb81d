"""A study whose parts do as they are told. Workers import this, so it stays light."""

import hashlib
import json
import os
import signal
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl
import psutil
from threadpoolctl import threadpool_info

from tenfold.errors import InputError
from tenfold.schemas import Result
from tenfold.studies.study import Outcome, Plan

PATIENCE_SECONDS = 180


class Sums(Result):
    sums: list[int]
    pids: list[int]


@dataclass
class Toy(Plan):
    """Part n gives `size` copies of n + `offset`, and notes in `trail` that it began, and in which process."""

    parts: int = 4
    seconds: float = 0
    size: int = 1
    offset: int = 0
    trail: str | None = None
    act: str | None = None
    checkpoints: list[int] = field(default_factory=list)
    enough_at: int = 0

    @property
    def fits(self):
        return [3] * self.parts

    def run(self, part):
        if self.trail:
            with open(self.trail, "a") as trail:
                trail.write(f"{part} {os.getpid()}\n")
        if self.act:
            ACTS[self.act](self, part)
        time.sleep(self.seconds)
        return {"values": np.full(self.size, part + self.offset), "pid": os.getpid()}

    def enough(self, parts):
        return len(parts) >= self.enough_at

    def summarise(self, parts):
        sums, pids = [int(part["values"].sum()) for part in parts], [part["pid"] for part in parts]
        return Outcome(Sums(sums=sums, pids=pids), pl.DataFrame({"sum": sums}))

    def open_gate(self, parts):
        for part in range(parts):
            Path(f"{self.trail}.{part}").touch()

    def begun(self):
        """The part and process of each start."""
        lines = Path(self.trail).read_text().splitlines() if Path(self.trail).exists() else []
        return [tuple(map(int, line.split())) for line in lines]


def refuse(toy, part):
    raise InputError("Too few rows.", "/dataset")


def count_threads(toy, part):
    raise InputError(f"Thread pools of { ({pool['num_threads'] for pool in threadpool_info()}) }.")


def wait_for_gate(toy, part):
    until(Path(f"{toy.trail}.{part}").exists)


def hog(toy, part):
    held = np.ones(100_000_000, np.uint8)
    time.sleep(600)
    return held


ACTS = {
    "spin": lambda toy, part: hashlib.pbkdf2_hmac("sha256", b"", b"", 2_000_000_000),
    "hog": hog,
    "count threads": count_threads,
    "wait for gate": wait_for_gate,
    "refuse": refuse,
    "divide": lambda toy, part: 1 / 0,
    "die": lambda toy, part: os.kill(os.getpid(), signal.SIGKILL),
    "die twice": lambda toy, part: len(toy.begun()) <= 2 and os.kill(os.getpid(), signal.SIGKILL),
}


def plan_toy(kind, request, file, datasets, limits):
    toy = Toy(**json.loads(request))
    toy.offset += int(file or 0) + sum(map(int, datasets.values()))
    return toy


def until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.02)
    return value


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
