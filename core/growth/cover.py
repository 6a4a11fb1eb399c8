"""Land cover as states: its classes, with the urban ones taken as one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Integers, Mask
from ..grid import NO_CLASS, CellSizes, ClassGrid
from ..model_file import stored
from ..ranges import group_starts
from ..threads import slices

MOST_CLASSES = 50
LARGEST_VALUE = 999_999_999
NEIGHBOURHOOD = 5
"""The side, in cells, of the study's neighbourhood."""
_CELLS_AT_A_TIME = 250_000


@stored("land-cover scheme")
@dataclass(frozen=True)
class Scheme:
    values: list[int]
    """The raster value of each state. The first of `urban` stands for them all."""
    urban: list[int]
    """Empty where every class may turn into every other."""

    @classmethod
    def of(cls, values: Sequence[int], urban: Sequence[int]) -> "Scheme":
        return cls(sorted((set(values) - set(urban)) | set(urban[:1])), list(urban))

    def __len__(self) -> int:
        return len(self.values)

    @property
    def classes(self) -> list[int]:
        """Every raster value, with each urban one."""
        return sorted({*self.values, *self.urban})

    @property
    def targets(self) -> list[int]:
        """The states that may gain land."""
        return [self.state(self.urban[0])] if self.urban else list(range(len(self)))

    @property
    def names(self) -> list[str]:
        return ["Urban" if value in self.urban else f"Class {value}" for value in self.values]

    def state(self, value: int) -> int:
        return self.values.index(self.urban[0] if value in self.urban else value)

    def states(self, cover: ClassGrid) -> Integers:
        """One byte a cell: its state, or NO_CLASS."""
        found = [self.state(value) for value in cover.values]
        if found == list(range(len(found))):
            return cover.codes
        return np.array(found + [NO_CLASS] * (NO_CLASS + 1 - len(found)), np.uint8)[cover.codes]


def cross_table(first: Integers, second: Integers, size: int) -> Integers:
    """The cells of each state in `first` (rows) and `second` (columns), where both have one."""
    first, second = first.ravel(), second.ravel()
    counts = np.zeros((size + 1) ** 2, np.int64)
    for part in slices(len(first), _CELLS_AT_A_TIME):
        one, other = first[part], second[part]
        # Land comes in runs, and counting those is several times faster than counting cells.
        firsts = np.flatnonzero(group_starts(one, other))
        rows, columns = (np.minimum(states[firsts].astype(int), size) for states in (one, other))
        lengths = np.diff(firsts, append=len(one))
        counts += np.bincount(rows * (size + 1) + columns, lengths, len(counts)).astype(np.int64)
    return counts.reshape(size + 1, -1)[:size, :size]


def area_changes(scheme: Scheme, start: Integers, end: Integers, sizes: CellSizes) -> pd.DataFrame:
    """Each state's hectares `before`, `gained` and `lost`, where both maps have data."""
    rows, hectares = len(start), sizes.hectares
    parts = slices(rows, rows if np.ptp(hectares) == 0 else 1)
    table = sum(hectares[p.start] * cross_table(start[p], end[p], len(scheme)) for p in parts)
    moved = table - np.diag(np.diag(table))
    areas = {
        "before": np.sum(table, axis=1),
        "gained": moved.sum(axis=0),
        "lost": moved.sum(axis=1),
    }
    return pd.DataFrame(areas, scheme.names)


def in_new_patches(start: Integers, end: Integers, state: int) -> int:
    """How many cells of the state at the end are joined to none that it had at the start."""
    from scipy import ndimage

    before = start == state
    patches, count = ndimage.label((end == state) & (start != NO_CLASS) | before, np.ones((3, 3)))
    is_new = np.arange(count + 1) > 0
    is_new[patches[before]] = False
    return int(np.count_nonzero(is_new[patches]))


def neighbour_count(mask: Mask) -> Integers:
    """How many of the other cells in each cell's neighbourhood are in the mask."""
    rows, columns = mask.shape
    padded = np.pad(mask.view(np.uint8), NEIGHBOURHOOD // 2)
    down = np.add.reduce([padded[n : n + rows] for n in range(NEIGHBOURHOOD)], dtype=np.uint8)
    total = -mask.view(np.uint8)
    for shift in range(NEIGHBOURHOOD):
        total += down[:, shift : shift + columns]
    return total


def open_sides(mask: Mask, outside: Mask) -> Integers:
    """For each cell outside, how many of its four sides touch the mask."""
    padded = np.pad(mask.view(np.uint8), 1)
    return (padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]) * outside
