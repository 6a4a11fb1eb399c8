"""The paths in shapes.txt, and where each trip's stops lie on them."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import shapely

from ...arrays import Floats
from ...geometry.coordinates import cumulative_length, subpath
from ...ranges import group_starts
from .feed_set import FeedSet

_FURTHEST_FROM_SHAPE = 300.0
_TOLERANCE = 3.0

Projection = Callable[[Floats], Floats]
"""From rows of longitude and latitude to rows of x and y in metres."""


def read_shapes(files: FeedSet, to_metres: Projection) -> dict[str, Floats]:
    """Rows of x, y and the feed's own distance along the shape, which is NaN where it has none."""
    rows = files.read(
        "shapes.txt", "shape_id shape_pt_lon shape_pt_lat shape_pt_sequence", "shape_dist_traveled"
    )
    xy = to_metres(rows.degrees("shape_pt"))
    points = np.column_stack([xy, rows.numbers("shape_dist_traveled")])
    shape, names = pd.factorize(rows.text("shape_id"))
    order = np.lexsort((rows.numbers("shape_pt_sequence"), shape))
    order = order[np.isfinite(xy[order, 0])]
    return {
        names[shape[own[0]]]: shapely.get_coordinates(
            shapely.simplify(shapely.linestrings(points[own]), _TOLERANCE, preserve_topology=False),
            include_z=True,
        )
        for own in np.split(order, np.flatnonzero(group_starts(shape[order])))
        if len(own) > 1
    }


def on_shape(stops: Floats, stated: Floats, shape: Floats | None) -> tuple[Floats, Floats | None]:
    """Each stop's metres from the first, and the path from the first to the last if it is known.

    `stated` are the stops' distances along the shape, in the feed's own unit.
    """
    straight = cumulative_length(stops)
    if shape is None or len(shape) < 2:
        return straight, None
    path = shape[:, :2]
    for place in (lambda: _as_stated(stops, stated, shape), lambda: _by_position(stops, path)):
        found, gaps = place()
        if gaps.max() <= _FURTHEST_FROM_SHAPE and found[-1] - found[0] >= straight[-1] / 2:
            return found - found[0], subpath(path, found[0], found[-1])
    return straight, None  # the shape of another trip, or one drawn backwards


def _as_stated(stops: Floats, stated: Floats, shape: Floats) -> tuple[Floats, Floats]:
    """Each stop's metres along the shape, and from it."""
    x, y, distance = shape.T
    if not ((np.diff(stated) >= 0).all() and (np.diff(distance) >= 0).all()):
        return stated, np.full(len(stops), np.inf)
    metres, *on_path = (
        np.interp(stated, distance, v) for v in (cumulative_length(shape[:, :2]), x, y)
    )
    return metres, np.hypot(*(stops.T - on_path))


def _by_position(stops: Floats, shape: Floats) -> tuple[Floats, Floats]:
    """The same, in order even where the shape passes one of the stops twice."""
    step, offset = np.diff(shape, axis=0), stops[:, None] - shape[:-1]
    share = ((offset * step).sum(axis=2) / np.maximum((step**2).sum(axis=1), 1e-9)).clip(0, 1)
    gap = np.linalg.norm(offset - share[..., None] * step, axis=2)
    metres = cumulative_length(shape)[:-1] + share * np.hypot(*step.T)

    cost = gap.copy()
    for stop in range(1, len(stops)):
        same_segment = cost[stop - 1] + (metres[stop - 1] - metres[stop]).clip(0)
        earlier = np.append(np.inf, np.minimum.accumulate(cost[stop - 1])[:-1])
        cost[stop] += np.minimum(same_segment, earlier)
    segments = [int(cost[-1].argmin())]
    for stop in range(len(stops) - 2, -1, -1):
        before = cost[stop, : segments[-1] + 1].copy()
        before[-1] += max(0, metres[stop, segments[-1]] - metres[stop + 1, segments[-1]])
        segments.append(int(before.argmin()))

    chosen = np.arange(len(stops)), segments[::-1]
    return np.maximum.accumulate(metres[chosen]), gap[chosen]
