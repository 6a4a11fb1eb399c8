"""Rows in any order, cut into batches of whole tracks: each person's rows in order of time."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...arrays import Array, Floats, Integers, Mask
from ...compiled import kernel

_ROWS_PER_BATCH = 100_000
_STEPS_SAMPLED = 24
_LEAP_METRES, _PLANE_SPEED = 2000, 300  # m/s


@dataclass(frozen=True)
class Tracks:
    rows: Integers
    starts: Integers
    """Where each person's rows begin, and then where the last one's end."""

    @property
    def people(self) -> Integers:
        """Each row's person, counted from 0 within this batch."""
        return np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))

    def in_time_order(self, seconds: Floats, tie_breakers: Sequence[Array]) -> Integers:
        """The rows, with equal times ordered by their other values and never by row order."""
        rows, times = self.rows.astype(np.int64), seconds[self.rows]
        _sort_by_time(rows, times, self.starts)
        repeats = np.append(False, times[1:] == times[:-1])
        repeats[self.starts[:-1]] = False
        tied = np.flatnonzero(repeats | np.roll(repeats, -1))
        keys = [values[rows[tied]] for values in reversed(tie_breakers)]
        rows[tied] = rows[tied][np.lexsort([*keys, np.cumsum(~repeats[tied])])]
        return rows


def track_batches(people: Integers, usable: Mask) -> list[Tracks]:
    """The usable rows, of which there may be none. `people` are codes from 0."""
    rows, starts = group_rows(people, usable, int(people.max(initial=0)) + 1)
    starts = starts[np.append(True, starts[1:] > starts[:-1])]
    cuts = np.unique(np.searchsorted(starts, [*range(0, len(rows), _ROWS_PER_BATCH), len(rows)]))
    batches = [starts[first : last + 1] for first, last in pairwise(cuts)] or [starts]
    return [Tracks(rows[edges[0] : edges[-1]], edges - edges[0]) for edges in batches]


def group_rows(groups: Integers, usable: Mask, count: int) -> tuple[Integers, Integers]:
    """The usable rows by group, and where each group begins."""
    rows, starts = np.empty(np.count_nonzero(usable), np.int32), np.zeros(count + 2, np.int64)
    _counting_sort(groups.astype(np.int32, copy=False), usable, rows, starts)
    return rows, starts[:-1]


@kernel
def _counting_sort(groups: Integers, usable: Mask, rows: Integers, starts: Integers) -> None:
    for row in range(len(groups)):
        if usable[row]:
            starts[groups[row] + 2] += 1
    for group in range(2, len(starts)):
        starts[group] += starts[group - 1]
    for row in range(len(groups)):
        if usable[row]:
            rows[starts[groups[row] + 1]] = row
            starts[groups[row] + 1] += 1


@kernel
def _sort_by_time(rows: Integers, times: Floats, starts: Integers) -> None:
    """A Shell sort of each track: quick on short and on sorted ones, and on none quadratic."""
    for track in range(len(starts) - 1):
        first, end = starts[track], starts[track + 1]
        step = 0
        for index in range(first + 1, end):
            if times[index] < times[index - 1]:
                step = end - first
                break
        while step > 1:
            step = 1 if step < 40 else (step * 3 // 11) | 1
            for index in range(first + step, end):
                row, time, hole = rows[index], times[index], index
                while hole - step >= first and times[hole - step] > time:
                    rows[hole], times[hole] = rows[hole - step], times[hole - step]
                    hole -= step
                rows[hole], times[hole] = row, time


def shared_tracks(times: Floats, at: Floats, starts: Integers) -> Mask:
    """The tracks that keep leaping faster than a plane, as under an id that many devices share."""
    lengths = np.diff(starts)
    shared: Mask = lengths > 2 * _STEPS_SAMPLED
    indices = np.arange(_STEPS_SAMPLED) * (lengths[shared, None] - 1) // _STEPS_SAMPLED
    steps = starts[:-1][shared, None] + indices
    metres = np.linalg.norm(at[steps + 1] - at[steps], axis=-1)
    leaps = (metres > _LEAP_METRES) & (metres > _PLANE_SPEED * (times[steps + 1] - times[steps]))
    shared[shared] = leaps.mean(axis=1) > 1 / 3
    return shared
