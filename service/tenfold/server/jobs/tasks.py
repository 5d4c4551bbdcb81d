"""What a worker does for a job. Only bytes and plain values come back, so a runner never unpickles a plan."""

import io
import json
import pickle
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from tenfold.errors import UnavailableError
from tenfold.fitting import threads
from tenfold.server.workers.context import WorkerContext
from tenfold.studies.study import Part, Plan, versions

TURN_SECONDS = 0.25


class PickledPlan(NamedTuple):
    """A pickled plan, with what a runner needs to know of it."""

    plan: bytes
    fits: list[int]
    checkpoints: list[int]


def pack(plan: Plan) -> PickledPlan:
    pickled = pickle.dumps(plan, pickle.HIGHEST_PROTOCOL)
    return PickledPlan(pickled, list(map(int, plan.fits)), list(map(int, plan.checkpoints)))


def make_plan(planner: Callable[[], Plan], _context: WorkerContext) -> PickledPlan:
    return pack(planner())


def run(
    numbers: Sequence[int], decision: bytes, runner_versions: dict[str, str], context: WorkerContext
) -> tuple[dict[int, bytes], float]:
    """As many of the parts as fit in one turn, at least one, and the seconds they took."""
    if runner_versions != versions():
        raise UnavailableError(f"A worker has {versions()}, but the runner has {runner_versions}. Install the same.")
    plan = context.plan().given(decode(decision)) if decision else context.plan()
    started, parts = time.monotonic(), {}
    for number in numbers:
        with threads(context.threads):
            parts[number] = encode(plan.run(number))
        if time.monotonic() - started > TURN_SECONDS:
            break
    return parts, time.monotonic() - started


def decide(count: int, in_memory: Mapping[int, bytes], context: WorkerContext) -> bytes | None:
    """What the parts after a checkpoint need to know, or None where those before it suffice."""
    plan, parts = context.plan(), Parts(range(count), in_memory, context)
    return None if plan.enough(parts) else encode(plan.decide(parts))


def summarise(count: int, in_memory: Mapping[int, bytes], context: WorkerContext) -> tuple[bytes, bytes | None]:
    """The result as JSON and the predictions as Parquet."""
    outcome = context.plan().summarise(Parts(range(count), in_memory, context))
    result = outcome.result.model_dump_json(by_alias=True).encode()
    if outcome.predictions is None:
        return result, None
    outcome.predictions.write_parquet(file := io.BytesIO(), compression="lz4", statistics=False)
    return result, file.getvalue()


class Parts(Sequence[Part]):
    """Parts that are each decoded, and fetched if need be, only as it is read."""

    def __init__(self, numbers: range, in_memory: Mapping[int, bytes], context: WorkerContext) -> None:
        self._numbers, self._in_memory, self._context = numbers, in_memory, context

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return Parts(self._numbers[index], self._in_memory, self._context)
        number = self._numbers[index]
        return decode(self._in_memory.get(number) or self._context.call(number))


def encode(part: Part) -> bytes:
    """A line of JSON, then the bytes of each array that it describes."""
    arrays = {name: value for name, value in part.items() if isinstance(value, np.ndarray)}
    if any(array.dtype.hasobject for array in arrays.values()):
        raise TypeError("A part cannot hold an array of objects.")
    shapes = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
    values = {name: None if name in arrays else value for name, value in part.items()}
    header = json.dumps([values, shapes], default=lambda value: value.tolist())
    return b"".join([header.encode(), b"\n", *(array.tobytes() for array in arrays.values())])


def decode(encoded: bytes) -> Part:
    offset = encoded.index(b"\n") + 1
    values, shapes = json.loads(encoded[:offset])
    part: Part = values
    for name, (dtype, shape) in shapes.items():
        part[name] = np.ndarray(shape, dtype, encoded, offset).copy()
        offset += part[name].nbytes
    return part
