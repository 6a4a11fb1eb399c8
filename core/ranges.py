"""Ragged ranges of rows, handled in bulk."""

from itertools import pairwise

import numpy as np

from .arrays import Array, Floats, Integers, Mask


def expand_ranges(first: Integers, count: Integers) -> tuple[Integers, Integers]:
    """Every row of the ranges: the range that it belongs to, and the row itself."""
    owner = np.repeat(np.arange(len(count), dtype=np.int64), count)
    return owner, np.arange(len(owner)) + (first - (np.cumsum(count) - count))[owner]


def group_starts(*keys: Array) -> Mask:
    """Where a new group begins, in rows that are sorted by group."""
    new = np.zeros(len(keys[0]), bool)
    new[:1] = True
    for key in keys:
        new[1:] |= key[1:] != key[:-1]
    return new


def group_bounds(new: Mask) -> tuple[Integers, Integers]:
    """For each row, the first row of its group and the one after its last."""
    edges, group = np.append(np.flatnonzero(new), len(new)), np.cumsum(new) - 1
    return edges[group], edges[group + 1]


def sums_by(group: Integers, values: Array | None, count: int = 0) -> Floats:
    """For at least `count` groups. With no values, each row counts as one."""
    return np.bincount(group, values, count).astype(float, copy=False)


def argmin_by_group(values: Floats, owner: Integers) -> Integers:
    """The row of each owner's least finite value, the first among equals. Owners are sorted."""
    if not len(values):
        return np.zeros(0, int)
    new = group_starts(owner)
    lowest = np.fmin.reduceat(values, np.flatnonzero(new))[np.cumsum(new) - 1]
    rows = np.flatnonzero((values == lowest) & np.isfinite(values))
    return rows[group_starts(owner[rows])]


def batches(count: Integers | Floats, size: int = 500_000) -> list[slice]:
    """Consecutive ranges that hold about this many rows together."""
    edges = [*np.flatnonzero(group_starts((np.cumsum(count) - count) // size)), len(count)]
    return [slice(int(a), int(b)) for a, b in pairwise(edges)]


def take_or_fill(values: Array, rows: Integers, missing: float = np.nan) -> Array:
    """The values at these rows, where -1 is no row."""
    if not len(values):
        return np.full((len(rows), *values.shape[1:]), missing)
    return np.where((rows >= 0).reshape(-1, *[1] * (values.ndim - 1)), values[rows], missing)


def in_time_order(owner: Integers, seconds: Floats, usable: Mask) -> Integers:
    """The usable rows by owner and then time. Logs are nearly in time order, which sorts fast."""
    rows = np.argsort(seconds, kind="stable")
    rows = rows[usable[rows]]
    return rows[np.argsort(owner[rows], kind="stable")]
