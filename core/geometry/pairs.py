"""Finding what lies near what, in bulk and without a geometry object for each point."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Floats, Integers
from ..ranges import batches, expand_ranges
from .pair_limits import MOST_NEIGHBOURS, check_pairs, sample_of

PAIRS_PER_BATCH = 100_000
"""Few enough to stay in the processor's cache."""
_MOST_STRIPS = 4096


def linked_groups(count: int, first: Integers, second: Integers) -> Integers:
    """A number for each item, the same for all that a chain of pairs links."""
    from scipy.sparse import coo_array, csgraph  # slow to load, and the overlay needs neither

    links = coo_array((np.ones(len(first), bool), (first, second)), (count, count))
    return csgraph.connected_components(links, directed=False)[1]


def near_groups(points: Floats, metres: float, what: str) -> Integers:
    """A number for each point, the same for all that steps of this length link."""
    from scipy.spatial import KDTree

    tree, (some, many) = KDTree(points, balanced_tree=False), sample_of(points)
    check_pairs(
        many * (tree.query_ball_point(some, metres, return_length=True) - 1).sum() / 2,
        MOST_NEIGHBOURS,
        f"pairs of {what} within {metres:g} m of each other",
        "Check the layer's CRS, or choose a shorter distance.",
    )
    return linked_groups(len(points), *tree.query_pairs(metres, output_type="ndarray").T)


@dataclass(frozen=True)
class PointsInBoxes:
    """The points in or just beside each box. They are sorted by strip, and by x within it."""

    order: Integers
    box: Integers
    start: Integers
    count: Integers

    @classmethod
    def find(cls, xy: Floats, boxes: Floats) -> "PointsInBoxes":
        """`boxes` holds rows of west, south, east and north. NaN matches nothing."""
        usable = np.flatnonzero(~np.isnan(boxes[:, 0]))
        west, south, east, north = boxes[usable].T
        left, width = west.min(), east.max() - west.min() + 1
        bottom, height = south.min(), north.max() - south.min() + 1
        strip = max(np.mean(np.maximum(north - south, east - west)) / 2, height / _MOST_STRIPS)

        x, y = xy[:, 0] - left, xy[:, 1] - bottom
        keys = np.where((x >= 0) & (x < width), np.floor(y / strip) * width + x, np.nan)
        order = np.argsort(keys)
        keys = keys[order]
        lowest, highest = (np.floor((side - bottom) / strip).astype(int) for side in (south, north))
        box, strips = expand_ranges(lowest, highest - lowest + 1)
        start = np.searchsorted(keys, strips * width + (west - left)[box])
        stop = np.searchsorted(keys, strips * width + (east - left)[box], "right")
        return cls(order, usable[box], start, stop - start)

    def batches(self) -> list[slice]:
        """Parts to pass to `pairs`. No box is in two of them."""
        parts = batches(np.bincount(self.box, self.count), PAIRS_PER_BATCH)
        return [slice(*np.searchsorted(self.box, (part.start, part.stop))) for part in parts]

    def pairs(self, part: slice) -> tuple[Integers, Integers]:
        """Boxes and points."""
        run, indices = expand_ranges(self.start[part], self.count[part])
        return self.box[part][run], self.order[indices]
