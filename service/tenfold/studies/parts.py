"""Cutting a study's fits into parts, by their guessed cost and never by the number of workers."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from tenfold.fitting import Engine
from tenfold.fitting.batching import bundles
from tenfold.limits import Limits
from tenfold.resampling import Split

# A part is long enough to be worth handing to a worker, and short enough that little is lost with one.
SHORTEST_SECONDS, LONGEST_SECONDS = 0.01, 1.0
PARTS_WANTED = 8


@dataclass(frozen=True)
class Batch:
    """Some candidates on some of the splits."""

    which: tuple[int, ...]
    splits: slice
    fits: int


def part_seconds(total: float) -> float:
    """How long a part should be, in a study of `total` seconds.

    Each part has an overhead, and cores idle while the last one runs. The sum of both is least at a square root.
    """
    balanced = min(total / PARTS_WANTED, math.sqrt(total * SHORTEST_SECONDS))
    return min(max(balanced, SHORTEST_SECONDS), LONGEST_SECONDS)


def batches(seconds_each: float, count: int, target: float | None = None) -> list[slice]:
    """`count` equal pieces of work, in runs of about `target` seconds."""
    total = seconds_each * count
    runs = min(count, max(1, math.ceil(total / (target or part_seconds(total)) - 1e-9)))
    return [slice(start, stop) for start, stop in pairwise(count * run // runs for run in range(runs + 1))]


def cut(engine: Engine, splits: Sequence[Split], limits: Limits) -> list[Batch]:
    """Every candidate on every split. Each candidate's batches are in split order, and the costliest come first."""
    families, typical = engine.families(), splits[len(splits) // 2]
    limits.check("max_fits", len(splits) * sum(map(engine.fits, families)), "model fits", "/resampling")
    costs = [engine.seconds(family, len(typical.train), len(typical.test)) for family in families]
    target = part_seconds(sum(costs) * len(splits))
    costliest_first = sorted(zip(costs, families, strict=True), key=lambda pair: -pair[0])
    return [
        Batch(tuple(sorted(which)), run, fits * (run.stop - run.start))
        for seconds, which in bundles(costliest_first, target)  # A bundle shares each split's preprocessing.
        for fits in [engine.fits(which)]
        for run in batches(seconds, len(splits), target)
    ]


def in_whole_rounds(
    engine: Engine, which: tuple[int, ...], splits: int, round_size: int, seconds: float, target: float | None = None
) -> list[Batch]:
    """Batches that hold whole rounds of `seconds` each, so that their parts need keep sums and not predictions."""
    runs = batches(seconds, math.ceil(splits / round_size), target)
    spans = [slice(run.start * round_size, min(run.stop * round_size, splits)) for run in runs]
    return [Batch(which, span, engine.fits(which) * (span.stop - span.start)) for span in spans]
