"""The land near the streets that are reached."""

import numpy as np
import shapely
from contourpy import contour_generator  # it comes with Matplotlib
from scipy.spatial import KDTree

from ...arrays import Floats

_BLOCK_RADIUS = 100.0
"""Land between two streets counts if it is nowhere further than this from them."""
_VERGE_SHARE = 0.25
"""Of that radius: the land beside the outermost streets that is within reach too."""
_CELL = 25.0
_CELLS_PER_RADIUS = 3
_MOST_CELLS = 400_000
_LARGEST_BLOCK = 16
"""In squares of the radius: what lies beyond that radius in a block 600 m wide."""


def point_spacing(points: Floats) -> float:
    """How closely to trace streets that are spread as widely as these points."""
    return max(_CELL, float(np.ptp(points, axis=0).prod() / _MOST_CELLS) ** 0.5)


def land_near(
    points: Floats, streets: shapely.STRtree | None, spacing: float = 0
) -> shapely.Geometry:
    """A verge round points along streets, with the blocks between them filled in.

    It is a morphological closing: the points are widened by a radius, and narrowed again. A block
    that is too large for that is filled if it is surrounded and holds none of the `streets`.
    """
    cell = point_spacing(points)
    radius = max(_BLOCK_RADIUS, _CELLS_PER_RADIUS * cell, 2.5 * spacing)
    # Contours of the distance to the points, as a union of their circles would take GEOS minutes.
    margin = radius + 2 * cell
    x, y = map(np.arange, points.min(axis=0) - margin, points.max(axis=0) + margin, (cell, cell))
    tree = KDTree(points, balanced_tree=False, compact_nodes=False)
    distance = tree.query(np.dstack(np.meshgrid(x, y)), distance_upper_bound=margin)[0]
    contours = contour_generator(x, y, distance.clip(0, margin), fill_type="OuterOffset")
    parts = []
    for corners, offsets in zip(*contours.filled(-1, radius), strict=True):
        outline, *holes = np.split(corners, offsets[1:-1])
        parts.append(
            shapely.Polygon(outline, [h for h in holes if not _is_block(h, radius, streets)])
        )
    # One by one, as a filled block may cover an island.
    narrowed = shapely.buffer(
        shapely.simplify(parts, cell / 25), (_VERGE_SHARE - 1) * radius, quad_segs=4
    )
    return shapely.union_all(narrowed)


def _is_block(ring: Floats, radius: float, streets: shapely.STRtree | None) -> bool:
    hole = shapely.Polygon(ring)
    is_small = hole.area < _LARGEST_BLOCK * radius**2
    return streets is not None and is_small and not len(streets.query(hole, "intersects"))
