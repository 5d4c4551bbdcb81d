"""A radix sort, whose speed does not hang on the processor.

NumPy's sort is as fast where its AVX-512 code runs well. It takes twice as long with AVX2, and ten times as long on
AMD Zen 4, and only a setting made before NumPy is imported can steer it.
"""

import numpy as np

from tenfold.arrays import Floats, Ints
from tenfold.metrics.compiled import kernel, reads, writes

MAGNITUDE = np.int64(2**63 - 1)
"""A double's bits sort as integers once those of a negative one are replaced by minus its magnitude."""

_RADIX_FROM = 20_000
_NEARLY_SORTED = 24
_MOST_SLOTS = 16_384
"""A part with fewer keys than this is spread over three slots a key, which all but sorts it."""
_MOST_PIECES, _PIECE = 4_096, 200
"""A longer part is first cut into pieces of at least this many keys on average."""


def sort_keys(keys: Ints, scratch: Ints) -> None:
    """In place. `scratch` is as long as `keys`."""
    if len(keys) < _RADIX_FROM:
        keys.sort()
    else:
        pending = np.empty((len(keys) // _NEARLY_SORTED + 1, 2), np.int64)
        _radix_sort(keys, scratch, np.empty(_MOST_SLOTS, np.int64), pending)


def sorted_values(values: Floats) -> Floats:
    """`np.sort` along the last axis."""
    if values.ndim > 1 or len(values) < _RADIX_FROM:
        return np.sort(values)
    keys, rising = np.empty(len(values), np.int64), np.empty(len(values), np.int64)
    _recode(np.ascontiguousarray(values).view(np.int64), keys)
    sort_keys(keys, rising)
    _recode(keys, rising)
    return rising.view(np.float64)


@kernel(reads(np.int64), writes(np.int64))
def _recode(given: Ints, recoded: Ints) -> None:
    """A double's bits to its key, or back."""
    for row in range(len(given)):
        recoded[row] = -(given[row] & MAGNITUDE) if given[row] < 0 else given[row]


@kernel(writes(np.int64), writes(np.int64), writes(np.int64), writes(np.int64, 2), passes=5)
def _radix_sort(keys: Ints, scratch: Ints, counts: Ints, pending: Ints) -> None:
    """Most significant digit first, over the span that each part has, until insertion can finish the job."""
    pending[0, 0], pending[0, 1], waiting = 0, len(keys), 1
    while waiting:
        waiting -= 1
        start = pending[waiting, 0]
        part = keys[start : pending[waiting, 1]]
        low = high = part[0]
        for place in range(len(part)):
            low, high = min(low, part[place]), max(high, part[place])
        if low == high:
            continue
        # Keys of both signs span more than an int64 holds, and Numba leaves a signed overflow undefined.
        base, shift = np.uint64(low), np.uint64(0)
        span = np.uint64(high) - base
        slots = np.uint64(
            min(3 * len(part), _MOST_SLOTS) if len(part) < _MOST_SLOTS else min(len(part) // _PIECE, _MOST_PIECES)
        )
        while span >> shift >= slots:
            shift += np.uint64(1)
        used, reached = np.int64(span >> shift) + 1, 0
        for slot in range(used):
            counts[slot] = 0
        for place in range(len(part)):
            scratch[place] = part[place]
            counts[(np.uint64(part[place]) - base) >> shift] += 1
        for slot in range(used):
            size, counts[slot] = counts[slot], reached
            if size > _NEARLY_SORTED:
                pending[waiting, 0], pending[waiting, 1] = start + reached, start + reached + size
                waiting += 1
            reached += size
        for place in range(len(part)):
            digit = (np.uint64(scratch[place]) - base) >> shift
            part[np.uint64(counts[digit])] = scratch[place]
            counts[digit] += 1
    for row in range(1, len(keys)):
        key, place = keys[row], row
        if key < keys[row - 1]:
            while place > 0 and keys[np.uint64(place - 1)] > key:
                keys[np.uint64(place)] = keys[np.uint64(place - 1)]
                place -= 1
            keys[np.uint64(place)] = key
