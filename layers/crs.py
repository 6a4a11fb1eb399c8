"""Coordinate transforms, through `osr`: pyproj's Transformer crashes in background tasks."""

from functools import lru_cache

import numpy as np
from osgeo import ogr, osr
from qgis.core import Qgis, QgsCoordinateReferenceSystem

from ..core.arrays import Floats
from ..core.errors import InputError
from ..core.geometry.earth import earth_centred
from ..core.progress import Progress
from ..core.threads import in_parallel, slices

LONLAT = "EPSG:4326"
_POINTS_PER_CALL = 100_000
_LINE_HEADER_BYTES = 9


def wkt_of(crs: QgsCoordinateReferenceSystem) -> str:
    """Empty for no CRS, and for one that is not tied to the earth."""
    if not crs.isValid() or crs.type() == Qgis.CrsType.Engineering:
        return ""
    # A CRS that QGIS first made in a thread keeps only its code once that thread has ended.
    wkt = crs.toWkt(Qgis.CrsWktVariant.PreferredGdal)
    return wkt or str(
        reference(crs.authid() if crs.authid().startswith("EPSG") else crs.toProj()).ExportToWkt()
    )


def qgis_crs(crs: str) -> QgsCoordinateReferenceSystem:
    return QgsCoordinateReferenceSystem.fromWkt(
        reference(crs).ExportToWkt(["FORMAT=WKT2"]) if crs else ""
    )


def reference(crs: str) -> osr.SpatialReference:
    """A new object each time, because threads must not share one. x comes first."""
    result = osr.SpatialReference()
    result.SetFromUserInput(crs)
    result.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return result


@lru_cache(maxsize=64)
def same_crs(first: str, second: str) -> bool:
    if not (first and second):
        return first == second
    return first == second or bool(reference(first).IsSame(reference(second)))


def transform(xy: Floats, source: str, target: str, progress: Progress | None = None) -> Floats:
    """Rows of x and y in another CRS; NaN where there is no such position."""
    if same_crs(source, target):
        return xy
    result = np.full(xy.shape, np.nan)
    usable = np.isfinite(xy[:, 0]) & np.isfinite(xy[:, 1])
    if reference(source).IsGeographic():
        usable &= (np.abs(xy[:, 0]) <= 360) & (np.abs(xy[:, 1]) <= 90)
    points = xy if usable.all() else xy[usable]
    parts = slices(len(points), _POINTS_PER_CALL)
    if parts:
        moved = in_parallel(
            lambda part: _transform(points[part], source, target), parts, progress or Progress()
        )
        result[usable] = np.concatenate(moved)
    return result


def ground_steps(xy: Floats, step: tuple[float, float], crs: str) -> tuple[Floats, Floats]:
    """The metres on the ground of a small step in x, and in y, centred on each point."""
    half_x, half_y = np.diag(step) / 2
    ends = np.concatenate([xy - half_x, xy + half_x, xy - half_y, xy + half_y])
    west, east, south, north = np.split(earth_centred(transform(ends, crs, LONLAT)), 4)
    return np.linalg.norm(east - west, axis=1), np.linalg.norm(north - south, axis=1)


def _transform(xy: Floats, source: str, target: str) -> Floats:
    # Passed as one line: `TransformPoints` makes a Python tuple per point, and is 5 times slower.
    header = b"\x01\x02\x00\x00\x00" + len(xy).to_bytes(4, "little")
    with ogr.ExceptionMgr(), osr.ExceptionMgr():
        line = ogr.CreateGeometryFromWkb(header + xy.astype("<f8").tobytes())
        try:
            operation = osr.CoordinateTransformation(reference(source), reference(target))
        except RuntimeError as error:
            names = " and ".join(f"'{reference(crs).GetName()}'" for crs in (source, target))
            raise InputError(f"There is no way between {names}. Check each layer's CRS.") from error
        try:
            line.Transform(operation)
        except RuntimeError:  # some point cannot be projected to the target
            with osr.ExceptionMgr(useExceptions=False):
                moved = np.array(operation.TransformPoints(xy.tolist()))[:, :2]
            return np.where(np.isfinite(moved), moved, np.nan)
        wkb = line.ExportToWkb(ogr.wkbNDR)
    return np.frombuffer(wkb, "<f8", offset=_LINE_HEADER_BYTES).reshape(-1, 2)
