"""The points at which a station may be built."""

import numpy as np
import pandas as pd
import shapely

from ...arrays import Floats
from ...geometry.coordinates import distinct_points, simple_parts
from ...geometry.overlay import overlay_points
from ...progress import Progress
from ...ranges import expand_ranges
from ...tables.table import Table
from ..zone_amounts import leave_out

MOST_CANDIDATES = 2_000_000
_STEPS_PER_DISTANCE = 16
"""Along a line."""
_SQUARES_PER_DISTANCE = 8


def in_corridor(corridor: Table, centres: Floats, distance: float, progress: Progress) -> Floats:
    """Its points, points along its lines, or the cells' centres in its polygons."""
    shapes = corridor.geometries()
    shapes = simple_parts(
        shapes[leave_out(corridor, {"with no geometry": shapely.is_missing(shapes)})]
    )[0]
    points, lines, areas = (shapes[shapely.get_dimensions(shapes) == n] for n in range(3))
    steps = (
        np.ceil(shapely.length(lines) * _STEPS_PER_DISTANCE / distance - 1e-6)
        .astype(np.int64)
        .clip(1)
    )
    if steps.sum() > MOST_CANDIDATES:
        raise corridor.error(
            f"its lines hold {steps.sum():,} possible sites; the limit is {MOST_CANDIDATES:,}. "
            "Choose fewer lines, or a longer DISTANCE."
        )
    line, step = expand_ranges(np.zeros_like(steps), steps + 1)
    along = shapely.line_interpolate_point(lines[line], step / steps[line], normalized=True)
    xy = shapely.get_coordinates(np.append(points, along))
    if len(areas):
        xy = np.vstack([xy, centres[overlay_points(areas, centres, progress).feature]])
    return distinct_points(xy)[1]


def thinned(xy: Floats, distance: float) -> Floats:
    """Of the points in each small square, that nearest its middle."""
    square, within = np.divmod(xy * _SQUARES_PER_DISTANCE / distance, 1)
    order = np.argsort(np.hypot(*(within - 0.5).T), kind="stable")
    return xy[order[~pd.DataFrame(square[order]).duplicated()]]
