"""The points of a request, the sets that a search tries, and the subsets of a given set."""

from collections.abc import Iterator
from itertools import count

import numpy as np

from tenfold.arrays import Floats, Ints, generator
from tenfold.errors import InputError
from tenfold.limits import Limits
from tenfold.studies.shattering.schemas import MOST_DIMENSIONS, MOST_POINTS, ShatteringRequest
from tenfold.tables import Fields, Table

LARGEST_COORDINATE = 1e30


def given_points(request: ShatteringRequest, table: Table | None, limits: Limits) -> Floats | None:
    sent = [(value, place) for value, place in ((request.points, "/points"), (request.X, "/X")) if value is not None]
    if len(sent) > 1:
        raise InputError("`X` is another name for `points`. Leave one out.", "/X")
    if not sent and table is not None:
        sent = [(table.names, "/dataset")]
    if not sent:
        return None
    (value, pointer), fields = sent[0], Fields(table, limits, request)
    points = fields.matrix(value, pointer)
    size, dimensions = points.shape
    if size > MOST_POINTS or dimensions > MOST_DIMENSIONS:
        most = f"Give at most {MOST_POINTS} of at most {MOST_DIMENSIONS}."
        raise InputError(f"There are {size:,} points of {dimensions:,} coordinates. {most}", pointer)
    if request.dimensions not in (None, dimensions):
        raise InputError(f"The points have {dimensions} coordinates. Leave `dimensions` out.", "/dimensions")
    rows = points.tolist()
    for index, row in enumerate(rows):
        if not all(abs(each) <= LARGEST_COORDINATE for each in row):
            raise InputError(f"Point {index} is {row}. Give numbers within ±{LARGEST_COORDINATE:g}.", pointer)
        if row in rows[:index]:
            raise InputError(f"Points {rows.index(row)} and {index} are the same. Leave one out.", pointer)
    return np.array(rows)


def point_sets(size: int, dimensions: int, seed: int) -> Iterator[Floats]:
    """Points spread round a circle (a line's best case), then halving in size (a sine's), then random ones."""
    places, axes = np.arange(size)[:, None], np.arange(dimensions)
    circle = np.cos(2 * np.pi * places / size * (axes // 2 + 1) - np.pi / 2 * (axes % 2))
    yield np.asarray(np.round(circle, 6) + 0.0 if dimensions > 1 else places + 1, dtype=np.float64)
    yield np.tile(0.5 ** (places + 1), dimensions)
    for key in count():
        yield np.round(generator(seed, "points", size, key).standard_normal((size, dimensions)), 6)


def largest_shattered_subset(represented: Ints, points: int) -> int:
    """The most points on which the represented labellings show every pattern."""
    for subset in sorted(range(2**points), key=int.bit_count, reverse=True):
        patterns = 2 ** subset.bit_count()
        if patterns <= len(represented) and len(np.unique(represented & subset)) == patterns:
            return subset.bit_count()
    return 0
