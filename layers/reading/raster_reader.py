"""The one reader of rasters: through GDAL, by window, onto any grid."""

import math
import re
from collections.abc import Iterator, Sequence

import numpy as np
from osgeo import gdal
from qgis.core import QgsRasterLayer

from ...core.arrays import Floats
from ...core.grid import NO_CLASS, CellSizes, ClassGrid, GeoTransform, Grid
from ...core.progress import Progress
from ...core.ranges import group_starts
from ...core.rasters import Raster
from ...core.tables.missing_codes import numbers_among
from ...core.threads import slices
from ..crs import reference, same_crs, transform, wkt_of
from ..space import Space, share_crs, working_space
from .cell_sizes import ground_cell_sizes
from .legends import class_names
from .resampling import resampled
from .sources import uri_parts

MOST_CELLS_IN_MEMORY = 500_000_000
MOST_CELLS_RESAMPLED = 5_000_000_000
_CELLS_PER_BLOCK = 4_200_000
_FILLER = 1e38  # ArcGIS marks nodata with the lowest float, and does not always say so
_USUAL_NODATA = (-999, -9999, -32767, -32768, -99999)
_STOCK_NAME = re.compile(r"((layer|band)[ _]?\d+)?", re.IGNORECASE)

Window = tuple[slice, slice]
"""Rows and columns."""


class RasterInput(Raster):
    space: Space | None = None
    """The plane of the tool's tables. Without one they are in the raster's own CRS."""

    def __init__(
        self, layer: QgsRasterLayer, progress: Progress, codes: Sequence[str] | None = None
    ) -> None:
        """`codes` are the values that the user names as missing. With None the cells decide."""
        self.named_codes = None if codes is None else numbers_among(codes)
        self.name = layer.name()
        self.crs = wkt_of(layer.crs())
        self.progress = progress
        if layer.providerType() != "gdal":
            raise self.error("it is not a file of values. Export it as a GeoTIFF.")
        options = uri_parts("gdal", layer.source()).get("openOptions", [])
        name = layer.source().partition("|option:")[0]
        self._dataset = gdal.OpenEx(name, gdal.OF_RASTER, open_options=options)
        self._geotransform: GeoTransform = self._dataset.GetGeoTransform(can_return_null=True)
        if self._geotransform is None:
            raise self.error("its cells have no coordinates. Georeference or warp it first.")
        if self._geotransform[2] or self._geotransform[4]:
            progress.warn(f"Layer '{self.name}' is rotated, so it is resampled to north-up cells.")
        provider = layer.dataProvider()
        self.bands = [
            band
            for band in range(1, self._dataset.RasterCount + 1)
            if self._dataset.GetRasterBand(band).GetColorInterpretation() != gdal.GCI_AlphaBand
        ]
        self._user_nodata = {band: provider.userNoDataValues(band) for band in self.bands}
        self.class_names = class_names(layer, self._dataset)
        self._keeps_nodata = {band: provider.useSourceNoDataValue(band) for band in self.bands}

    @property
    def grid(self) -> Grid:
        """North-up, also where the file is not."""
        shape = self._dataset.RasterYSize, self._dataset.RasterXSize
        return Grid.upright(self._geotransform, shape, self.crs)

    def band_name(self, band: int) -> str:
        """Its description, unless that is a format's own, such as Layer_1."""
        name: str = self._dataset.GetRasterBand(band).GetDescription()
        if not _STOCK_NAME.fullmatch(name):
            return name
        return self.name if len(self.bands) == 1 else f"{self.name}_{band}"

    @property
    def unit(self) -> str:
        return str(self._dataset.GetRasterBand(1).GetUnitType())

    @property
    def has_crs_in_feet(self) -> bool:
        crs = reference(self.crs)
        return bool(crs.IsProjected() and crs.GetLinearUnits() != 1)

    def cell_sizes(self) -> CellSizes:
        """As the CRS states them if it is true to scale, and otherwise on the ground."""
        space, grid = working_space([self], Progress()), self.grid
        if space.crs != self.crs:
            return ground_cell_sizes(grid)
        metres = np.full(grid.rows, space.metres_per_unit)
        return CellSizes(metres * grid.cell_width, metres * grid.cell_height)

    def from_plane(self, xy: Floats) -> Floats:
        return xy if self.space is None else self.space.to_crs(xy, self.crs)

    def to_plane(self, xy: Floats) -> Floats:
        return xy if self.space is None else self.space.from_crs(xy, self.crs)

    def sample_points(self) -> Floats:
        return self.grid.lattice(5)

    def align_with(self, template: Raster) -> None:
        """Check that the two overlap, and say so if this one will be resampled."""
        if isinstance(template, RasterInput) and (self.crs or template.crs):
            share_crs([template, self], self.progress)
        own, grid = self.grid, template.grid
        if self._offset_of(grid) == (0, 0):
            return
        cells = _size(self._window_under(grid, margin=False))
        if not cells:
            raise self.error(
                f"it does not overlap '{template.name}'. Check both layers' extent and CRS."
            )
        if self._offset_of(grid) is not None:
            return
        if cells > MOST_CELLS_RESAMPLED:
            raise self.error(
                f"{cells:,} of its cells lie within '{template.name}'; the limit is "
                f"{MOST_CELLS_RESAMPLED:,}. Resample it to larger cells first."
            )
        self.progress.warn(
            f"Layer '{self.name}' ({_describe(own)}) is resampled to the grid of "
            f"'{template.name}' ({_describe(grid)})."
        )

    def values(self, band: int | None = None, onto: Grid | None = None) -> Floats:
        """The band as 32-bit floats, NaN for nodata; interpolated where `onto` is another grid."""
        grid = onto or self.grid
        self._check_size(grid, bytes_per_cell=4)
        values = np.empty(grid.shape, np.float32)
        for rows, block in self._blocks(band or self._first_band(), grid, "bilinear"):
            if block.shape == grid.shape:
                return block.astype(np.float32, copy=False)
            values[rows] = block
        return values

    def classes(self, band: int | None = None, onto: Grid | None = None) -> ClassGrid:
        """The band as classes; by nearest neighbour where `onto` is another grid."""
        band, grid = band or self._first_band(), onto or self.grid
        self._check_size(grid, bytes_per_cell=1)
        if (plain := self._plain_bytes(band, grid)) is not None:
            return plain
        return self._class_grid(self._blocks(band, grid, "near"), grid)

    def _first_band(self) -> int:
        if len(self.bands) > 1:
            self.progress.warn(
                f"Layer '{self.name}' has {len(self.bands)} bands, and only the first is read."
            )
        return 1

    def _plain_bytes(self, band: int, grid: Grid) -> ClassGrid | None:
        """Most land cover is bytes on its own grid, which need no detour through floats."""
        source, source_window = self._dataset.GetRasterBand(band), self._stored_window(grid)
        if (
            source_window is None
            or source.DataType != gdal.GDT_Byte
            or source.GetMaskFlags() not in (gdal.GMF_ALL_VALID, gdal.GMF_NODATA)
            or (source.GetScale() or 1, source.GetOffset() or 0) != (1, 0)
            or self._user_nodata[band]
        ):
            return None
        stored = source.ReadAsArray(*_area(source_window))
        self._dataset.FlushCache()
        cells, nodata = stored.ravel(), source.GetNoDataValue()
        # Only where a run of equal cells starts, which leaves few to count.
        values = np.flatnonzero(np.bincount(cells.compress(group_starts(cells)))).tolist()
        unknown = [*(self.named_codes or ()), nodata if self._keeps_nodata[band] else None]
        codes = {value: value for value in values if value not in unknown}
        return ClassGrid.recoded(stored, codes) if len(codes) < NO_CLASS else None

    def _check_size(self, grid: Grid, bytes_per_cell: int) -> None:
        cells = grid.rows * grid.columns
        if cells > MOST_CELLS_IN_MEMORY:
            raise self.error(
                f"{grid.columns:,} x {grid.rows:,} cells would need "
                f"{cells * bytes_per_cell / 1e9:,.1f} GB of memory; the limit is "
                f"{MOST_CELLS_IN_MEMORY:,} cells. Clip it or use larger cells."
            )

    def _blocks(self, band: int, grid: Grid, resampling: str) -> Iterator[tuple[slice, Floats]]:
        if self._offset_of(grid) is not None:
            resampling = "near"
        for rows in slices(grid.rows, max(1, _CELLS_PER_BLOCK // grid.columns)):
            window = grid.window(rows)
            source_window = self._stored_window(window)
            yield (
                rows,
                self._read(band, source_window)
                if source_window
                else self._warp(band, window, resampling),
            )

    def _read(self, band: int, source_window: Window) -> Floats:
        """Cells as the file holds them, scaled, with NaN for every kind of nodata."""
        self.progress.check()
        source = self._dataset.GetRasterBand(band)
        stored, flags = source.ReadAsArray(*_area(source_window)), source.GetMaskFlags()
        if stored.dtype.kind == "c":
            raise self.error("it holds complex numbers. Convert it to real ones first.")
        block: Floats = stored.astype(np.result_type(stored.dtype, np.float32), copy=False)
        if flags != gdal.GMF_ALL_VALID and (flags != gdal.GMF_NODATA or self._keeps_nodata[band]):
            block[source.GetMaskBand().ReadAsArray(*_area(source_window)) == 0] = np.nan
        self._dataset.FlushCache()  # or GDAL holds up to 5% of the machine's memory
        block[(block > _FILLER) | (block < -_FILLER)] = np.nan
        if self.named_codes is not None:
            block[np.isin(block, np.array(self.named_codes, block.dtype))] = np.nan
        elif (lowest := np.fmin.reduce(block, axis=None)) in _USUAL_NODATA:
            block[block == lowest] = np.nan
            if not self._user_nodata[band]:
                self.progress.warn(f"Layer '{self.name}': {lowest:.0f} is taken as nodata.")
        scale, offset = source.GetScale() or 1, source.GetOffset() or 0
        if (scale, offset) != (1, 0):
            block = (block.astype(float) * scale + offset).astype(block.dtype)
        for span in self._user_nodata[band]:  # an open end is NaN
            low, high = np.clip([span.min(), span.max()], -_FILLER, _FILLER).astype(block.dtype)
            block[~((block < low) | (block > high))] = np.nan
        return block

    def _warp(self, band: int, window: Grid, resampling: str) -> Floats:
        """From cells already read, so that neither nodata nor pyramids blend into the result."""
        source_window = self._window_under(window, margin=True)
        if not _size(source_window):
            return np.full(window.shape, np.nan, np.float32)
        if _size(source_window) > 4 * _CELLS_PER_BLOCK and max(window.shape) > 8:
            axis, halves = window.halves()
            return np.concatenate([self._warp(band, half, resampling) for half in halves], axis)
        cells, (rows, columns) = self._read(band, source_window), source_window
        x, y = gdal.ApplyGeoTransform(self._geotransform, columns.start, rows.start)
        geotransform = (x, *self._geotransform[1:3], y, *self._geotransform[4:])
        return resampled(cells, geotransform, self.crs, window, resampling)

    def _offset_of(self, grid: Grid) -> tuple[int, int] | None:
        return self.grid.offset_of(grid) if same_crs(self.crs, grid.crs) else None

    def _stored_window(self, grid: Grid) -> Window | None:
        """Where the file holds all of the grid's cells as they are, if it does."""
        own, (row, column) = self.grid, self._offset_of(grid) or (-1, -1)
        inside = 0 <= row <= own.rows - grid.rows and 0 <= column <= own.columns - grid.columns
        if not inside or own.geotransform != self._geotransform:
            return None
        return slice(row, row + grid.rows), slice(column, column + grid.columns)

    def _window_under(self, grid: Grid, *, margin: bool) -> Window:
        """The file's cells that lie under the grid, and perhaps those that interpolation needs."""
        xy = transform(grid.lattice(33), grid.crs, self.crs)
        west, _, east, _ = self.grid.bounds
        if east > 181 and not same_crs(self.crs, grid.crs) and reference(self.crs).IsGeographic():
            xy[xy[:, 0] < west, 0] += 360  # its longitudes run on past the date line
        inverse = np.reshape(gdal.InvGeoTransform(self._geotransform), (2, 3))
        cells = (xy[np.isfinite(xy[:, 0])] @ inverse[:, 1:].T + inverse[:, 0])[:, ::-1].round(6)
        if not len(cells):
            return slice(0, 0), slice(0, 0)
        low, high = cells.min(axis=0), cells.max(axis=0)
        extra = 3 + (high - low) * (0.01 + 2 / np.array(grid.shape).clip(8)) if margin else 0
        shape = self._dataset.RasterYSize, self._dataset.RasterXSize
        ends = np.clip([np.floor(low - extra), np.ceil(high + extra)], 0, shape).astype(int)
        return slice(*ends[:, 0].tolist()), slice(*ends[:, 1].tolist())


def _area(source_window: Window) -> tuple[int, int, int, int]:
    rows, columns = source_window
    return columns.start, rows.start, columns.stop - columns.start, rows.stop - rows.start


def _size(source_window: Window) -> int:
    return math.prod(_area(source_window)[2:])


def _describe(grid: Grid) -> str:
    return f"origin {grid.west:.10g}, {grid.north:.10g}; cells of {grid.cell_width:.6g}"
