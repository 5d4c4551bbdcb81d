"""Dense ranks, which keep ties together."""

from dataclasses import dataclass

import numpy as np

from tenfold.arrays import Floats, Ints
from tenfold.metrics.compiled import kernel, reads, writes
from tenfold.metrics.sorting import MAGNITUDE, sort_keys

_PACKED_FROM = 5_000


@dataclass(frozen=True)
class Steps:
    """Equal values share a step; steps are numbered from the smallest value."""

    of_row: Ints
    order: Ints
    """The rows, smallest value first."""
    count: int
    """The most steps that any set of rows has."""


def steps(values: Floats) -> Steps:
    values = np.ascontiguousarray(values, dtype=np.float64)
    rows = values.shape[-1]
    of_row = np.empty(values.shape, dtype=np.int64)
    if values.ndim == 1 and rows >= _PACKED_FROM:
        order, distinct = _packed_order(values, of_row)
    else:
        order = np.argsort(values, axis=-1)
        ordered = np.take_along_axis(values, order, -1)
        distinct = np.ones(values.shape, dtype=bool)
        np.not_equal(ordered[..., 1:], ordered[..., :-1], out=distinct[..., 1:])
    count = _number(order.reshape(-1, rows), distinct.reshape(-1, rows), of_row.reshape(-1, rows))
    return Steps(of_row, order, int(count))


def _packed_order(values: Floats, scratch: Ints) -> tuple[Ints, np.ndarray]:
    """The order, and where a new value starts in it.

    Sorting integers is several times faster than an argsort, so each row's number replaces the last bits of its
    value. Only neighbours that agree in all other bits are then compared in full.
    """
    mask = (1 << len(values).bit_length()) - 1
    order = np.empty(len(values), dtype=np.int64)
    _pack(values.view(np.int64), mask, order)
    sort_keys(order, scratch)
    distinct, unsettled = np.empty(len(values), dtype=bool), np.zeros(len(values), dtype=bool)
    _unpack(order, mask, values, distinct, unsettled)
    places = np.flatnonzero(unsettled)
    if len(places):
        close = values[order[places]]
        exact = np.argsort(close)
        order[places], close = order[places[exact]], close[exact]
        distinct[places[1:]] = close[1:] != close[:-1]
    return order, distinct


@kernel(reads(np.int64), np.int64, writes(np.int64))
def _pack(bits: Ints, mask: int, keys: Ints) -> None:
    for row in range(len(bits)):
        magnitude = bits[row] & MAGNITUDE
        keys[row] = ((-magnitude if bits[row] < 0 else magnitude) & ~mask) | row


@kernel(writes(np.int64), np.int64, reads(np.float64), writes(np.bool_), writes(np.bool_))
def _unpack(keys: Ints, mask: int, values: Floats, distinct: np.ndarray, unsettled: np.ndarray) -> None:
    start = 0
    while start < len(keys):
        head, end, mixed = keys[start], start + 1, False
        keys[start], distinct[start] = head & mask, True
        while end < len(keys) and (keys[end] ^ head) & ~mask == 0:
            keys[end], distinct[end] = keys[end] & mask, False
            mixed |= values[keys[end]] != values[head & mask]
            end += 1
        if mixed:
            for place in range(start, end):
                unsettled[place] = True
        start = end


@kernel(reads(np.int64, 2), reads(np.bool_, 2), writes(np.int64, 2))
def _number(order: Ints, distinct: np.ndarray, of_row: Ints) -> int:
    most = 0
    for batch in range(order.shape[0]):
        count = 0
        for place in range(order.shape[1]):
            count += distinct[batch, place]
            of_row[batch, order[batch, place]] = count - 1
        most = max(most, count)
    return most
