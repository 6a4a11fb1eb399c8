"""A layer that has been read, with its geometry as stored and in metres."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import shapely
from qgis.core import Qgis, QgsWkbTypes

from ..core.arrays import Floats, Geometries, Integers
from ..core.errors import InputError
from ..core.progress import Progress
from ..core.tables.geometry import centroids, repaired
from ..core.tables.names import find_cut_name
from ..core.tables.table import Table
from ..core.tables.times.local_clock import time_zone_at
from ..core.threads import cancellable, in_parallel, slices
from .crs import LONLAT, same_crs, transform
from .space import Space, working_space
from .wkb import Shapes

_SAMPLE_SIZE = 500
_GEOMETRIES_PER_TASK = 100_000
_NO_LINES = (Qgis.GeometryType.Point, Qgis.GeometryType.Polygon)


@dataclass
class LayerTable(Table):
    crs: str = ""
    stored_shapes: Shapes | None = None
    coordinates: Floats | None = None
    """From X and Y fields, in place of stored geometry."""
    fields_crs: str = ""
    """That of the coordinates of trip ends in its fields, if it is not the layer's."""
    space: Space | None = None
    """The plane that it shares with a tool's other inputs. Without one it takes its own."""

    def __len__(self) -> int:
        return len(self.stored_shapes.wkb) if self.stored_shapes else len(self.columns)

    @property
    def has_geometry(self) -> bool:
        if self.stored_shapes is not None:
            return bool(self.stored_shapes.wkb.null_count < len(self))
        return self.coordinates is not None

    @property
    def is_plain_points(self) -> bool:
        if self.coordinates is not None:
            return True
        return self.stored_shapes is not None and self.stored_shapes.point_coordinates() is not None

    @property
    def has_known_units(self) -> bool:
        return bool(self.crs)

    @property
    def shapes(self) -> Shapes | None:
        """The geometry as it came, for an output that keeps it."""
        if self.coordinates is not None:
            return Shapes.of(self.coordinates, self.crs)
        return self.stored_shapes and replace(self.stored_shapes, crs=self.crs)

    def geometries(self) -> Geometries:
        space, geometries = self._plane(), self._own_geometries
        if space.metres_per_unit != 1 or not same_crs(self.crs, space.crs):
            xy, owner = shapely.get_coordinates(geometries, return_index=True)
            xy = space.from_crs(xy, self.crs, self.progress)
            geometries = shapely.set_coordinates(geometries.copy(), np.nan_to_num(xy))
            geometries[owner[np.isnan(xy[:, 0])]] = None
        geometries = repaired(geometries, self.name, self.progress)
        self._require_geometry(not shapely.is_missing(geometries).all())
        return geometries

    def stored_geometry(self) -> pa.Array | None:
        return self.stored_shapes and self.stored_shapes.wkb

    def geometry_of(self, rows: Integers) -> Self:
        shapes = self.shapes
        return replace(
            self.select([]), coordinates=None, stored_shapes=shapes and shapes.take(rows)
        )

    def geometry_ends(self) -> tuple[Self | None, Self | None]:
        shapes = self.shapes
        if shapes is None or not self.has_geometry:
            return None, None
        if QgsWkbTypes.geometryType(shapes.declared) not in _NO_LINES:
            starts, ends = cancellable(shapes.line_ends, self.progress)
            if not np.isnan(starts[:, 0]).all():
                return replace(self, coordinates=starts), replace(self, coordinates=ends)
        return replace(self), None

    def xy(self) -> Floats:
        space, points = self._plane(), self._own_points
        if "_own_geometries" in vars(self) and not same_crs(self.crs, space.crs):
            xy = centroids(self.geometries())  # a centroid in degrees lies elsewhere
        else:
            xy = space.from_crs(points, self.crs, self.progress)
        self._require_geometry(not np.isnan(xy[:, 0]).all())
        return xy

    def ground_positions(self) -> tuple[Floats, float | None]:
        if (unit := self.true_metres_per_unit()) is None:
            return transform(self._own_points, self.crs, LONLAT, self.progress), None
        return self._own_points, unit

    def true_metres_per_unit(self) -> float | None:
        """None unless its CRS is true to scale where it lies."""
        space = working_space([self], Progress())
        return space.metres_per_unit if space.crs == self.crs else None

    def longitude(self) -> float:
        longitudes = transform(self.sample_points(), self.crs, LONLAT)[:, 0]
        return float(np.nanquantile(longitudes, 0.5, method="lower"))  # no mean: the date line

    def sample_points(self) -> Floats:
        points = self._own_points
        rows = np.flatnonzero(np.isfinite(points[:, 0]) & np.isfinite(points[:, 1]))
        self._require_geometry(len(rows) > 0)
        rows = rows[:: -(-len(rows) // _SAMPLE_SIZE)]
        if "_own_geometries" in vars(self):  # a few large polygons reach well beyond their centres
            return shapely.bounds(self._own_geometries[rows]).reshape(-1, 2)
        return points[rows]

    @cached_property
    def _own_geometries(self) -> Geometries:
        shapes = self.shapes
        if shapes is None:
            raise self._no_geometry()
        parts = slices(len(self), _GEOMETRIES_PER_TASK)
        return np.concatenate(
            in_parallel(
                lambda part: replace(shapes, wkb=shapes.wkb[part]).geometries(),
                parts,
                self.progress,
            )
        )

    @cached_property
    def _own_points(self) -> Floats:
        if self.coordinates is not None:
            return self.coordinates
        xy = self.stored_shapes.point_coordinates() if self.stored_shapes else None
        if xy is None:
            xy = centroids(self._own_geometries)
        return xy

    def _find(self, name: str) -> str | None:
        """Also among names that a shapefile has cut short."""
        found = super()._find(name)
        if found is None and name not in self.roles:
            cut = find_cut_name(name, self.field_names)
            if cut and cut not in self.actual_names.values():
                self.progress.note(f"Layer '{self.name}': '{cut}' is taken as '{name}', cut short.")
                found = self.actual_names[name] = cut
        return found

    def _plane(self) -> Space:
        if self.space is None:
            self.space = working_space([self], self.progress, allow_no_crs=True)
        return self.space

    def _at(self, coordinates: Floats) -> Self:
        return replace(self, coordinates=coordinates, crs=self.fields_crs or self.crs)

    def _usual_area(self) -> float:
        shapes = self.stored_shapes
        kind = shapes and QgsWkbTypes.geometryType(shapes.declared)
        if not (shapes and kind == Qgis.GeometryType.Polygon and self.has_geometry):
            return 0.0
        if not self.crs:
            return np.inf  # in unknown units, polygons are most likely zones
        rows = np.flatnonzero(shapes.wkb.is_valid())
        sample = self.geometry_of(rows[:: 1 + len(rows) // _SAMPLE_SIZE])
        areas = shapely.area(replace(sample, progress=Progress(), space=None).geometries())
        return float(np.nanmedian(areas))

    def _local_time_zone(self) -> str:
        return time_zone_at(self.longitude()) if self.crs and self.has_geometry else ""

    def _require_geometry(self, present: bool) -> None:
        if not present:
            raise self._no_geometry()

    def _no_geometry(self) -> InputError:
        return self.error(
            "no feature has a usable geometry. Check its CRS or, for a table, "
            "give its X and Y fields under the advanced parameters."
        )
