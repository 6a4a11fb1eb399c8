"""The one reader of where trips start and end."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import pyarrow.compute as pc
import shapely
from qgis.core import Qgis, QgsWkbTypes

from ..core.arrays import Floats
from ..core.geometry.coordinates import line_ends
from ..core.threads import cancellable
from .table import Table
from .vector_reader import VectorInput
from .wkb import Shapes

_NO_LINES = (Qgis.GeometryType.Point, Qgis.GeometryType.Polygon)
_LINE = b"\x01\x02\x00\x00\x00"  # how a flat, single line opens
_HEADER = 9  # its bytes before the points


@dataclass(frozen=True)
class TripInput:
    layer: VectorInput
    end_fields: list[list[str]]
    """For the origin and for the destination: the X and Y fields, or none."""
    crs: str

    def read(self, *fields: str | None, whole: bool = False) -> Table:
        """These fields, and what `ends` needs."""
        coordinates = chain.from_iterable(self.end_fields)
        return self.layer.read(
            *fields, *coordinates, whole=whole, geometry=not all(self.end_fields)
        )

    def ends(self, trips: Table) -> list[Table | None]:
        """The trips as points at their origins, and at their destinations; None where unknown.

        Fields come before geometry. A layer of points or polygons is itself the origins.
        """
        ends = [None, None] if all(self.end_fields) else geometry_ends(trips)
        return [
            replace(trips, coordinates=_coordinates(trips, fields), crs=self.crs or trips.crs)
            if fields
            else end
            for fields, end in zip(self.end_fields, ends, strict=True)
        ]

    def both_ends(self, trips: Table) -> tuple[Table, Table]:
        origins, destinations = self.ends(trips)
        if origins is None or destinations is None:
            raise trips.error(
                "it holds no lines from origin to destination. Choose another layer, or give "
                "ORIGIN_X_FIELD and the other coordinate fields."
            )
        return origins, destinations


def _coordinates(trips: Table, fields: list[str]) -> Floats:
    xy = trips.coordinates_in(*fields)
    x, y = xy.T
    stands_for_unknown = (x == y) & (x <= 0)  # such as 0, 0 or -99, -99
    xy[np.isnan(x + y) | stands_for_unknown] = np.nan
    return xy


def geometry_ends(trips: Table) -> list[Table | None]:
    """As `TripInput.ends`, from the geometry alone."""
    shapes = trips.shapes
    if shapes is None or not trips.has_geometry:
        return [None, None]
    if QgsWkbTypes.geometryType(shapes.declared) not in _NO_LINES:
        ends = _plain_line_ends(shapes) or cancellable(lambda: _line_ends(shapes), trips.progress)
        if not np.isnan(ends[0][:, 0]).all():
            return [replace(trips, coordinates=xy) for xy in ends]
    return [trips, None]


def _line_ends(shapes: Shapes) -> Sequence[Floats]:
    # Unrepaired, because a trip that ends where it starts is an invalid line but a trip.
    lines = shapes.geometries()
    lines[shapely.get_dimensions(lines) != 1] = None
    return line_ends(lines)


def _plain_line_ends(shapes: Shapes) -> Sequence[Floats]:
    """Cut from the bytes if all are flat, single lines, which needs no geometry objects."""
    lines = shapes.wkb.drop_null()
    plain = pc.and_(pc.starts_with(lines, _LINE), pc.greater(pc.binary_length(lines), _HEADER))
    if not pc.all(plain).as_py():
        return []
    ends = np.full((2, len(shapes.wkb), 2), np.nan)
    for end, edges in zip(ends, [(_HEADER, _HEADER + 16), (-16, 2**31)], strict=True):
        points = pc.binary_slice(lines, *edges).buffers()[2]
        end[np.asarray(shapes.wkb.is_valid())] = np.frombuffer(
            points, "<f8", 2 * len(lines)
        ).reshape(-1, 2)
    return list(ends)
