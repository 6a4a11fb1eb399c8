"""The one writer of rasters, whole or tile by tile."""

from collections.abc import Sequence
from pathlib import Path
from types import TracebackType

import numpy as np
from numpy.typing import DTypeLike
from osgeo import gdal, gdal_array

from ...core.arrays import Array
from ...core.errors import InputError
from ...core.grid import Grid
from ...core.progress import Progress
from ...core.threads import slices
from ..crs import reference
from .formats import RASTER_DRIVERS

FLOAT_NODATA = -9999.0
_CELLS_PER_BLOCK = 2_000_000
_SAMPLE_SIZE = 50_000
_OF_ONE_BAND = ("asc", "sdat", "nc")


def raster_format(path: Path, band_count: int = 1) -> str:
    ending = path.suffix.lower().removeprefix(".")
    if ending not in RASTER_DRIVERS:
        raise InputError(
            f"A raster cannot be saved as '{path.name}' with all of its values, bands and nodata. "
            "End its name in .tif, .img, .asc, .sdat or .nc."
        )
    if band_count > 1 and ending in _OF_ONE_BAND:
        raise InputError(
            f"'{path.name}' can hold one band, and this raster has {band_count}. End its name in "
            ".tif or .img."
        )
    return RASTER_DRIVERS[ending]


class RasterWriter:
    """Floats mark nodata as NaN; integers by `nodata`, by default their type's largest value."""

    def __init__(
        self,
        path: Path,
        grid: Grid,
        dtype: DTypeLike,
        band_names: Sequence[str],
        progress: Progress,
        nodata: float | None = None,
    ) -> None:
        self._path, self._progress = path, progress
        self._dtype: np.dtype = np.dtype(dtype)
        floats = self._dtype.kind == "f"
        usual = FLOAT_NODATA if floats else np.iinfo(self._dtype.name).max
        self._nodata = usual if nodata is None else nodata
        self._stride = max(1, round((grid.rows * grid.columns / _SAMPLE_SIZE) ** 0.5))
        self._samples: list[Array] = []
        self._driver = raster_format(path, len(band_names))
        self._tiff = path if self._driver == "GTiff" else path.with_suffix(".draft.tif")
        # Compressing floats would take longer than most tools need to compute them.
        options = ["BIGTIFF=IF_SAFER", "INTERLEAVE=BAND"] + (
            [] if floats else ["COMPRESS=PACKBITS"]
        )
        kind = gdal_array.NumericTypeCodeToGDALTypeCode(self._dtype)
        self._dataset = gdal.GetDriverByName("GTiff").Create(
            str(self._tiff), grid.columns, grid.rows, len(band_names), kind, options
        )
        self._dataset.SetGeoTransform(grid.geotransform)
        if grid.crs:
            self._dataset.SetSpatialRef(reference(grid.crs))
        for number, name in enumerate(band_names, 1):
            self._dataset.GetRasterBand(number).SetDescription(name)
            self._dataset.GetRasterBand(number).SetNoDataValue(float(self._nodata))

    def put(self, block: Array, row: int = 0, column: int = 0, band: int = 1) -> None:
        for rows in slices(len(block), max(1, _CELLS_PER_BLOCK // block.shape[1])):
            self._progress.check()
            part = block[rows].astype(self._dtype, copy=False)
            if self._dtype.kind == "f" and not (known := np.isfinite(part)).all():
                part = np.where(known, part, self._dtype.type(self._nodata))
            self._dataset.GetRasterBand(band).WriteArray(part, column, row + rows.start)
            if band == 1:
                self._samples.append(part[:: self._stride, :: self._stride].flatten())
        self._dataset.FlushCache()  # or GDAL holds up to 5% of the machine's memory

    def sample(self) -> Array:
        """Some of the first band's known values, to choose colours by."""
        values = np.concatenate(self._samples)
        known: Array = values[values != self._nodata]
        return known

    def __enter__(self) -> "RasterWriter":
        return self

    def __exit__(
        self, failure: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._dataset.Close()
        if failure is None and self._tiff != self._path:
            gdal.Translate(str(self._path), str(self._tiff), format=self._driver).Close()
            gdal.GetDriverByName("GTiff").Delete(str(self._tiff))
