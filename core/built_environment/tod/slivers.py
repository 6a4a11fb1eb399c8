"""Station cells of which the study area holds too little to learn from."""

import numpy as np
import shapely

from ...arrays import Geometries, Mask
from ...geometry.overlay import Overlay, zone_sums
from ...progress import Progress

_SMALL = 0.25  # of the median cell's area
_MARGIN = 0.1  # of its side
_ENCLOSED = 0.9  # of that margin; along one side of a square it is over a fifth


def station_slivers(shapes: Geometries, has_station: Mask, empty: Mask, progress: Progress) -> Mask:
    """Those at the edge of the study area that are cut small, or are whole and empty.

    A grid keeps a cell whole if any of it is inside the boundary, but not the POIs beyond.
    """
    areas = shapely.area(shapes)
    usual = np.median(areas)
    slivers: Mask = has_station & (empty | (areas < _SMALL * usual))
    if slivers.any():
        suspects = shapes[slivers]
        widened = shapely.buffer(suspects, _MARGIN * usual**0.5, quad_segs=2)
        margins = shapely.difference(widened, suspects)
        covered, _ = zone_sums(margins, shapes, Overlay.by_zone, progress)
        slivers[slivers] = covered < _ENCLOSED * shapely.area(margins)
    return slivers
