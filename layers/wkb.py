"""Geometry as a column of well-known binary, converted in bulk."""

from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import shapely
from qgis.core import Qgis, QgsGeometry, QgsWkbTypes

from ..core.arrays import Array, Floats, Geometries, Integers
from ..core.tables.buffers import offsets_and_bytes
from ..core.tables.geometry import line_ends
from ..core.threads import no_garbage_collection

_POINT = np.dtype([("order", "u1"), ("type", "<u4"), ("xy", "<f8", 2)])
_STRAIGHT_TYPES = range(1, 7)  # points, lines and polygons, single and multipart


@dataclass(frozen=True)
class Shapes:
    """A layer's geometries exactly as stored, with their CRS (WKT; empty where there is none)."""

    wkb: pa.LargeBinaryArray
    crs: str
    declared: Qgis.WkbType = Qgis.WkbType.Unknown

    @classmethod
    def of(cls, geometry: Geometries | Floats, crs: str) -> "Shapes":
        """From shapely geometries, or from rows of x and y."""
        if geometry.dtype == object:
            return cls(pa.array(shapely.to_wkb(geometry), pa.large_binary()), crs)
        points = np.empty(len(geometry), _POINT)
        points["order"], points["type"], points["xy"] = 1, 1, geometry
        wkb = pa.FixedSizeBinaryArray.from_buffers(
            pa.binary(_POINT.itemsize), len(points), [None, pa.py_buffer(points)]
        ).cast(pa.large_binary())
        known = np.isfinite(geometry).all(axis=1)
        return cls(wkb if known.all() else pc.if_else(known, wkb, None), crs, Qgis.WkbType.Point)

    def take(self, rows: Array) -> "Shapes":
        return replace(self, wkb=self.wkb.take(rows))

    def point_coordinates(self) -> Floats | None:
        """Rows of x and y if all are plain points, which needs no geometry objects."""
        present = self.wkb.drop_null()
        offsets, data = offsets_and_bytes(present)
        if (np.diff(offsets) != _POINT.itemsize).any():
            return None
        points = data[offsets[0] : offsets[-1]].view(_POINT)
        if (points["type"] != 1).any():
            return None
        xy = np.full((len(self.wkb), 2), np.nan)
        xy[self.wkb.is_valid().to_numpy(zero_copy_only=False)] = points["xy"]
        return xy

    def line_ends(self) -> tuple[Floats, Floats]:
        """The first and last point of each line; NaN for other geometry."""
        # Unrepaired, because a trip that ends where it starts is an invalid line but a trip.
        geometries = self.geometries()
        geometries[shapely.get_dimensions(geometries) != 1] = None
        return line_ends(geometries)

    @no_garbage_collection()
    def geometries(self) -> Geometries:
        """With curves as short segments, and None for empty ones. Not yet repaired."""
        wkb = self.wkb.to_numpy(zero_copy_only=False)
        types = _type_codes(self.wkb)
        straight = np.isin((types & 0xFFFF) % 1000, _STRAIGHT_TYPES)
        geometries = shapely.from_wkb(np.where(straight, wkb, np.array(None)), on_invalid="ignore")
        for row in np.flatnonzero(shapely.is_missing(geometries) & (types > 0)):
            geometries[row] = _through_qgis(wkb[row])
        geometries[shapely.is_empty(geometries)] = None
        return geometries

    def uniform(self) -> "Shapes":
        """Of one declared type, as a layer needs: single parts join multipart ones."""
        codes = _type_codes(self.wkb)
        found = {Qgis.WkbType(int(code)) for code in np.unique(codes[codes > 0])}
        if not found:
            return self
        multipart = {QgsWkbTypes.multiType(kind) for kind in found}
        if len(multipart) > 1:
            same_kind = {QgsWkbTypes.geometryType(kind) for kind in {*found, self.declared}}
            return self if len(same_kind) == 1 else replace(self, declared=Qgis.WkbType.Unknown)
        if len(found) == 1 and (found == multipart or not QgsWkbTypes.isMultiType(self.declared)):
            return replace(self, declared=found.pop())
        kind = multipart.pop()
        header = b"\x01" + int(kind).to_bytes(4, "little") + (1).to_bytes(4, "little")
        header, nothing = (pa.scalar(part, pa.large_binary()) for part in (header, b""))
        wrapped = pc.binary_join_element_wise(header, self.wkb, nothing)
        return Shapes(pc.if_else(codes == int(kind), self.wkb, wrapped), self.crs, kind)


def _type_codes(wkb: pa.LargeBinaryArray) -> Integers:
    """0 where there is no geometry."""
    offsets, data = offsets_and_bytes(wkb)
    present = wkb.is_valid().to_numpy(zero_copy_only=False) & (np.diff(offsets) >= 5)
    starts = offsets[:-1][present]
    little_endian = data[starts[:, None] + np.arange(1, 5)].view("<u4")[:, 0]
    codes = np.zeros(len(wkb), np.uint32)
    codes[present] = np.where(data[starts] == 1, little_endian, little_endian.byteswap())
    return codes


def _through_qgis(wkb: bytes) -> shapely.Geometry | None:
    """For what GEOS will not read: curves, and rings that are open or too short."""
    geometry = QgsGeometry()
    geometry.fromWkb(wkb)
    geometry.convertToStraightSegment()
    geometry = geometry.makeValid()
    if geometry.isNull():
        return None
    return shapely.from_wkb(bytes(geometry.asWkb()), on_invalid="ignore")
