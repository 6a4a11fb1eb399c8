"""The size of a raster's cells on the ground."""

import numpy as np

from ...core.geometry.earth import earth_centred
from ...core.grid import CellSizes, Grid
from ..crs import LONLAT, transform


def ground_cell_sizes(grid: Grid) -> CellSizes:
    """Measured down the middle of the grid."""
    x, y = grid.centres()
    centres = np.column_stack([np.full(grid.rows, x.mean()), y])
    east, south = (
        earth_centred(transform(centres + half, grid.crs, LONLAT))
        - earth_centred(transform(centres - half, grid.crs, LONLAT))
        for half in np.diag([grid.cell_width, -grid.cell_height]) / 2
    )
    widths, areas = np.linalg.norm(east, axis=1), np.linalg.norm(np.cross(east, south), axis=1)
    skew = np.nanmedian(np.sum(east * south, axis=1) / widths**2)
    return CellSizes(widths, areas / widths, round(float(skew), 3))
