"""Counts by polygon as counts at closely spaced points, each of which has one walk to a station."""

import numpy as np
import shapely

from ...arrays import Floats, Geometries, Integers
from ...progress import Progress
from ...ranges import batches, expand_ranges
from ...threads import in_parallel, slices

DOTS_PER_RADIUS = 25
_WIDEST_UNCUT = 4  # radii
_DOTS_PER_TASK = 100_000
_PIECES_PER_TASK = 200


def dots_near(
    polygons: Geometries, stations: Floats, radius: float, progress: Progress
) -> tuple[Floats, Integers, Floats]:
    """Dots over the polygons near the stations, the polygon of each, and the m² it stands for."""
    pieces, owner = _pieces_near(polygons, stations, radius, progress.part(0, 0.3))
    if not len(pieces):
        return np.zeros((0, 2)), owner, np.zeros(0)
    bounds = shapely.bounds(pieces)
    corner, size = bounds[:, :2], bounds[:, 2:] - bounds[:, :2]
    across = (size * DOTS_PER_RADIUS / radius + 0.4).astype(np.int64).clip(1)
    step = size / across

    def fill(part: slice) -> tuple[Floats, Integers]:
        count = across[part].prod(axis=1)
        piece, index = expand_ranges(np.zeros_like(count), count)
        piece += part.start
        cell = np.column_stack(np.divmod(index, across[piece, 1]))
        xy = corner[piece] + (cell + 0.5) * step[piece]
        shapely.prepare(pieces[part])
        inside = shapely.contains_xy(pieces[piece], xy)
        shapely.destroy_prepared(pieces[part])
        return xy[inside], piece[inside]

    parts = batches(across.prod(axis=1) + 10, _DOTS_PER_TASK)
    xy, piece = map(
        np.concatenate, zip(*in_parallel(fill, parts, progress.part(0.3, 1)), strict=True)
    )
    thin = np.flatnonzero(np.bincount(piece, minlength=len(pieces)) == 0)
    xy = np.vstack([xy, shapely.get_coordinates(shapely.point_on_surface(pieces[thin]))])
    piece = np.append(piece, thin)
    return xy, owner[piece], (shapely.area(pieces) / np.bincount(piece))[piece]


def _pieces_near(
    polygons: Geometries, stations: Floats, radius: float, progress: Progress
) -> tuple[Geometries, Integers]:
    """A polygon as large as a county is cut down to the tiles around its stations."""
    around = (stations // radius)[:, None] + np.mgrid[-1:2, -1:2].reshape(2, -1).T
    corners = np.unique(around.reshape(-1, 2), axis=0)
    tiles = shapely.box(*(corners * radius).T, *((corners + 1) * radius).T)
    polygon, tile = shapely.STRtree(tiles).query(polygons)
    bounds = shapely.bounds(polygons)
    is_wide = ((bounds[:, 2:] - bounds[:, :2]).max(axis=1) > _WIDEST_UNCUT * radius)[polygon]
    whole, wide, tile = np.unique(polygon[~is_wide]), polygon[is_wide], tile[is_wide]
    cuts = in_parallel(
        lambda part: shapely.intersection(polygons[wide[part]], tiles[tile[part]]),
        slices(len(wide), _PIECES_PER_TASK),
        progress,
    )
    pieces, owner = np.concatenate([polygons[whole], *cuts]), np.append(whole, wide)
    has_area = shapely.area(pieces) > 0
    return pieces[has_area], owner[has_area]
