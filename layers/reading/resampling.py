"""Cells in memory, put on another grid by GDAL."""

from dataclasses import replace

import numpy as np
from osgeo import gdal, gdal_array

from ...core.arrays import Floats
from ...core.grid import GeoTransform, Grid
from ...core.threads import thread_count
from ..crs import reference, same_crs


def resampled(
    cells: Floats, geotransform: GeoTransform, crs: str, grid: Grid, method: str
) -> Floats:
    """By "near" or "bilinear". NaN is nodata, in the cells and beyond them."""
    source, result = gdal_array.OpenArray(cells), np.empty(grid.shape, cells.dtype)
    own = Grid.upright(geotransform, cells.shape, crs)
    if np.isnan(cells).any():  # declared only then, since it makes GDAL three times as slow
        source.GetRasterBand(1).SetNoDataValue(np.nan)
    elif (
        method == "bilinear" and own.geotransform == geotransform and (area := _enlarged(own, grid))
    ):
        # The same values as a warp's, several times as fast.
        source.ReadAsArray(*area, buf_obj=result, resample_alg=gdal.GRIORA_Bilinear)
        return result

    result.fill(np.nan)
    target = gdal_array.OpenArray(result)
    # So that a centre on the edge of two cells takes the same one, however the file is turned.
    nudge = 1e-6 * grid.cell_width
    target.SetGeoTransform(
        replace(grid, west=grid.west + nudge, north=grid.north - nudge).geotransform
    )
    source.SetGeoTransform(geotransform)
    if not same_crs(crs, grid.crs):
        for dataset, flat in ((source, reference(crs)), (target, reference(grid.crs))):
            flat.DemoteTo2D(None)  # or GDAL would shift the values, as if they were heights
            dataset.SetProjection(flat.ExportToWkt(["FORMAT=WKT2"]))
    threads = [f"NUM_THREADS={thread_count()}"]
    gdal.Warp(target, source, resampleAlg=method, warpOptions=threads, warpMemoryLimit=512)
    target.FlushCache()
    return result


def _enlarged(own: Grid, grid: Grid) -> tuple[float, ...] | None:
    """The column, row, width and height of the part of `own` that a finer grid shows, if any."""
    west, south, east, north = grid.bounds
    cell = np.array([own.cell_width, own.cell_height])
    corner, size = (west - own.west, own.north - north) / cell, (east - west, north - south) / cell
    inside = (corner >= 0).all() and (corner + size <= own.shape[::-1]).all()
    finer = (size >= 2).all() and (size < grid.shape[::-1]).all()
    return (*corner, *size) if inside and finer and same_crs(own.crs, grid.crs) else None
