"""What a learner sees of a cell: its drivers, and the land in windows around it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from scipy import ndimage

from ...arrays import Array, Floats, Integers, Mask
from ...grid import NO_CLASS
from ...model_file import stored
from ...threads import slices
from ..cover import NEIGHBOURHOOD, Scheme, open_sides

OF_CLASS = ("share", "edge")
OF_DRIVER = ("mean", "relief", "contrast")
_COUNTED = {
    "share": "known",
    "edge": "known",
    "mean": "measured",
    "relief": "measured",
    "contrast": "target",
}
"""The cells over which each kind of feature averages."""
_MOST_REACH = 30
_TILE_SIDE = 256
_CORE = 3


@stored("growth feature")
@dataclass(frozen=True)
class Feature:
    """Within a square window of `size` cells:

    share: of a class. edge: the length of a class's outline per cell. mean: of a driver.
    relief: how far a driver, in the middle 3 x 3 cells, lies above its mean.
    contrast: how far the cell's driver lies above its mean on land of the gaining class.
    """

    kind: str
    subject: int
    """A class's raster value, or a driver's index in the stack."""
    size: int

    def __post_init__(self) -> None:
        if self.kind not in OF_CLASS + OF_DRIVER or self.size not in range(1, 2 * _MOST_REACH + 2):
            raise ValueError(f"there is no feature {self}")


def rich_features(scheme: Scheme, target: int, driver_count: int) -> list[Feature]:
    of_drivers = (("mean", 1), ("mean", _CORE), ("mean", 11), ("relief", 21), ("contrast", 11))
    return [
        *(Feature("share", v, size) for v in scheme.values for size in (1, 3, 5, 11, 21, 61)),
        *(Feature("edge", scheme.values[target], size) for size in (5, 11, 31)),
        *(Feature(kind, n, size) for n in range(driver_count) for kind, size in of_drivers),
    ]


def study_features(scheme: Scheme, target: int, driver_count: int) -> list[Feature]:
    return [
        Feature("share", scheme.values[target], NEIGHBOURHOOD),
        *(Feature("mean", n, 1) for n in range(driver_count)),
    ]


@dataclass(frozen=True)
class Landscape:
    scheme: Scheme
    states: Integers
    drivers: Sequence[Floats]

    @cached_property
    def measured(self) -> Mask:
        """The cells that have a class and every driver."""
        known = self.states != NO_CLASS
        for driver in self.drivers:
            known &= ~np.isnan(driver)
        return known

    @property
    def tiles(self) -> list[tuple[slice, slice]]:
        rows, columns = (slices(length, _TILE_SIDE) for length in self.states.shape)
        return [(down, across) for down in rows for across in columns]


class Tile:
    """A piece of a landscape, with a margin as wide as the largest window reaches."""

    def __init__(self, landscape: Landscape, window: tuple[slice, slice], target: int) -> None:
        self._landscape, self._window, self._target = landscape, window, target
        self._states = self._cut(landscape.states, NO_CLASS)
        self._measured = self._cut(landscape.measured, False)
        self._last_plane: tuple[tuple[str, int], Array] = ("", 0), self._states

    def features(self, features: Sequence[Feature], cells: Mask) -> Floats:
        """A row per marked cell, stored column by column."""
        sizes = {(feature.kind, feature.size) for feature in features} | {("mean", _CORE)}
        wanted = sorted({(_COUNTED[kind], size) for kind, size in sizes})
        counts = {(over, size): self._sums(over, 0, size, cells) for over, size in wanted}
        divisors = {key: np.maximum(count, 1) for key, count in counts.items()}
        own = cache(lambda driver: self._landscape.drivers[driver][self._window][cells])

        def mean(plane: str, feature: Feature, size: int) -> Floats:
            sums = self._sums(plane, feature.subject, size, cells)
            return np.divide(sums, divisors[_COUNTED[feature.kind], size], out=sums)

        matrix = np.empty((len(features), np.count_nonzero(cells)), np.float32)
        for column, feature in zip(matrix, features, strict=True):
            kind, subject, size = feature.kind, feature.subject, feature.size
            if kind in OF_CLASS:
                column[:] = mean(kind, feature, size)
            elif kind == "contrast":
                usual = mean("driver on target", feature, size)
                column[:] = np.where(counts["target", size] > 0, own(subject) - usual, 0)
            elif kind == "relief":
                column[:] = mean("driver", feature, _CORE) - mean("driver", feature, size)
            else:
                column[:] = mean("driver", feature, size) if size > 1 else own(subject)
        return matrix.T

    def _sums(self, plane: str, subject: int, size: int, cells: Mask) -> Floats:
        """Over the window of each marked cell."""
        if self._last_plane[0] != (plane, subject):  # the features of one plane follow each other
            self._last_plane = (plane, subject), self._plane(plane, subject)
        values, reach = self._last_plane[1], size // 2
        (rows, columns), unused = values.shape, _MOST_REACH - reach
        means = values[unused : rows - unused, unused : columns - unused]
        if size > 1:
            means = ndimage.uniform_filter(means, size, float)[reach:-reach, reach:-reach]
        sums = means[cells] * float(size**2)
        is_count = values.dtype.kind != "f"
        return (sums.round() if is_count else sums).astype(np.float32)

    def _plane(self, plane: str, subject: int) -> Array:
        if plane in OF_CLASS:
            inside = self._states == self._landscape.scheme.state(subject)
            if plane == "share":
                return inside
            return open_sides(inside, ~inside & (self._states != NO_CLASS))
        if plane == "known":
            return self._states != NO_CLASS
        counted = self._measured
        if plane.endswith("target"):
            counted = counted & (self._states == self._target)
        if plane.startswith("driver"):
            return np.where(counted, self._cut(self._landscape.drivers[subject], 0), 0)
        return counted

    def _cut(self, values: Array, beyond: int) -> Array:
        """With the margin, which is `beyond` outside the map."""
        spans = [(part.start - _MOST_REACH, part.stop + _MOST_REACH) for part in self._window]
        inside = values[tuple(slice(max(first, 0), end) for first, end in spans)]
        padding = [
            (max(-first, 0), max(end - length, 0))
            for (first, end), length in zip(spans, values.shape, strict=True)
        ]
        return np.pad(inside, padding, constant_values=beyond) if np.any(padding) else inside
