"""The plane in which a tool measures: metres, whatever the CRSs of its inputs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from ..core.arrays import Array, Floats, Geometries
from ..core.errors import InputError
from ..core.grid import Bounds, Grid, bounds_of
from ..core.progress import Progress
from ..core.threads import in_parallel, slices
from .crs import LONLAT, ground_steps, reference, transform
from .wkb import Shapes

MOST_SCALE_ERROR = 0.01
_GEOMETRIES_PER_TASK = 20_000
_UTM_SCALE_ERROR = 0.002
_WEB_MERCATOR = ("3857", "900913", "102100")


class Located(Protocol):
    """A table or a raster."""

    name: str
    crs: str

    def sample_points(self) -> Floats:
        """Some finite coordinates, in its own CRS, spread over the data."""


@dataclass(frozen=True)
class Space:
    crs: str
    """WKT. Empty where coordinates are taken as they stand."""
    metres_per_unit: float = 1.0

    def from_crs(self, xy: Floats, crs: str, progress: Progress | None = None) -> Floats:
        return transform(xy, crs, self.crs, progress) * self.metres_per_unit

    def to_crs(self, xy: Floats, crs: str) -> Floats:
        return transform(xy / self.metres_per_unit, self.crs, crs)

    def geometries_to_crs(self, geometries: Geometries, crs: str) -> Geometries:
        if self.metres_per_unit == 1 and crs == self.crs:
            return geometries
        moved: Geometries = shapely.transform(geometries, lambda xy: self.to_crs(xy, crs))
        return moved

    def shapes(self, geometry: Array, crs: str, progress: Progress | None = None) -> Shapes:
        """Geometries, or rows of x and y, made in this space, ready to be written in `crs`."""
        if geometry.dtype != object:
            return Shapes.of(self.to_crs(geometry, crs), crs)
        # Rows often share one object, as the rides between two stops do. Each is converted once.
        codes, identities = pd.factorize(np.fromiter(map(id, geometry), np.intp, len(geometry)))
        distinct = np.empty(len(identities), object)
        distinct[codes] = geometry
        parts = in_parallel(
            lambda part: Shapes.of(self.geometries_to_crs(distinct[part], crs), crs).wkb,
            slices(len(distinct), _GEOMETRIES_PER_TASK) or [slice(0)],
            progress or Progress(),
        )
        return Shapes(pa.concat_arrays(parts), crs).uniform().take(codes)

    def bounds_from_crs(self, bounds: Bounds, crs: str) -> Bounds:
        """Straight edges bend in another CRS, so more than the corners are moved."""
        lattice = np.meshgrid(np.linspace(*bounds[::2], 21), np.linspace(*bounds[1::2], 21))
        return bounds_of(self.from_crs(np.column_stack([axis.ravel() for axis in lattice]), crs))

    def own_grid(self, grid: Grid) -> Grid:
        """A grid in metres, in the units of the CRS."""
        lengths = grid.west, grid.north, grid.cell_width, grid.cell_height
        west, north, width, height = (length / self.metres_per_unit for length in lengths)
        return Grid(west, north, width, height, grid.rows, grid.columns, self.crs)


def working_space(
    inputs: Sequence[Located | None], progress: Progress, *, allow_no_crs: bool = False
) -> Space:
    """The first input's CRS if it is true to scale, otherwise a local projection."""
    given = [layer for layer in inputs if layer is not None]
    if allow_no_crs and not any(layer.crs for layer in given):
        progress.warn(f"Layer '{given[0].name}' has no CRS, so distances are in its own units.")
        return Space("")
    share_crs(given, progress)
    main = given[0]
    lonlat = _typical_lonlat(main)
    own = reference(main.crs)
    if own.IsProjected() and own.GetAuthorityCode(None) not in _WEB_MERCATOR:
        space = Space(main.crs, own.GetLinearUnits())
        if _scale_error(space, lonlat) < MOST_SCALE_ERROR:
            return space

    space = _local_projection(lonlat)
    progress.note(f"Distances and areas are measured in {reference(space.crs).GetName()}.")
    error = _scale_error(space, lonlat)
    if error > MOST_SCALE_ERROR:
        progress.warn(
            f"Layer '{main.name}' is too wide for one flat map: far from its centre, distances "
            f"are off by up to {error:.0%}. Run each region by itself for exact figures."
        )
    return space


def share_crs(inputs: Sequence[Located], progress: Progress) -> None:
    """Give each input with no CRS that of another which lies in the same area."""
    donors = [layer for layer in inputs if layer.crs]
    for layer in (layer for layer in inputs if not layer.crs):
        points = layer.sample_points()
        donor = next((d for d in donors if _coincide(points, d.sample_points())), None)
        if donor is None:
            raise InputError(
                f"Layer '{layer.name}' has no CRS, so distances and areas are unknown. Set one in "
                "its properties or, for a table with X and Y fields, in the CRS parameter."
            )
        layer.crs = donor.crs
        progress.warn(
            f"Layer '{layer.name}' has no CRS. It lies within '{donor.name}' and takes its CRS."
        )


def _coincide(first: Floats, second: Floats) -> bool:
    def holds(outer: Floats, inner: Floats) -> bool:
        centre = np.median(inner, axis=0)
        return bool(((outer.min(axis=0) <= centre) & (centre <= outer.max(axis=0))).all())

    return holds(first, second) or holds(second, first)


def _typical_lonlat(layer: Located) -> Floats:
    """Where the data lie, without the stray points that would drag a projection away."""
    points = layer.sample_points()
    lonlat = transform(points, layer.crs, LONLAT)
    lonlat = lonlat[np.isfinite(lonlat).all(axis=1) & (np.abs(lonlat[:, 1]) <= 90)]
    if len(lonlat) < len(points) / 2:
        raise InputError(
            f"Layer '{layer.name}': coordinates such as ({points[0, 0]:g}, {points[0, 1]:g}) "
            f"do not fit its CRS, {reference(layer.crs).GetName()}. Set the right CRS, and check "
            "that X and Y are not swapped."
        )
    lonlat = lonlat[lonlat.any(axis=1)] if lonlat.any() else lonlat  # 0, 0 stands for unknown
    lonlat[:, 0] = (lonlat[:, 0] - lonlat[0, 0] + 180) % 360 - 180 + lonlat[0, 0]  # date line
    remoteness = np.hypot(*(lonlat - np.median(lonlat, axis=0)).T)
    return lonlat[remoteness <= np.quantile(remoteness, 0.98, method="higher")]


def _local_projection(lonlat: Floats) -> Space:
    lon, lat = np.median(lonlat, axis=0)
    zone = int((lon + 180) % 360 // 6) + 1
    utm = Space(reference(f"EPSG:{(32600 if lat >= 0 else 32700) + zone}").ExportToWkt())
    if _scale_error(utm, lonlat) < _UTM_SCALE_ERROR:
        return utm
    lon = (lon + 180) % 360 - 180
    local = reference(f"+proj=laea +lat_0={lat:.1f} +lon_0={lon:.1f} +datum=WGS84")
    local.SetProjCS(f"Equal-area projection around {lon:.1f}, {lat:.1f}")
    return Space(local.ExportToWkt())


def _scale_error(space: Space, lonlat: Floats) -> float:
    steps = ground_steps(transform(lonlat, LONLAT, space.crs), (10, 10), space.crs)
    errors = np.abs(10 * space.metres_per_unit / np.concatenate(steps) - 1)
    return float(np.nan_to_num(errors, nan=1.0).max())
