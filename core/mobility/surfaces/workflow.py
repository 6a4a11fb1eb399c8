"""A raster surface from values at points."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from ...arguments import checked
from ...arrays import Floats, Mask
from ...errors import InputError
from ...geometry.strays import strays
from ...grid import Bounds, Grid, bounds_of
from ...progress import Progress
from ...rasters import Raster
from ...tables.frames import TableLike, as_optional_table, as_table
from ...threads import one_blas_thread, stream
from ...tool_result import ToolResult
from .cells import round_size, snapped, strips_of
from .fit import Interpolation, SurfaceFit, fit_surface
from .interpolation import Estimates, Samples


@dataclass(frozen=True)
class SurfaceArea:
    """Where a surface is drawn, in metres."""

    template: Raster | None
    mask: shapely.Geometry | None
    extent: Bounds | None

    @classmethod
    def of(
        cls,
        extent: Bounds | None,
        template: Raster | None,
        mask: TableLike | None,
        progress: Progress,
    ) -> "SurfaceArea":
        areas = as_optional_table(mask, "mask", progress)
        if template is not None:
            extent = bounds_of(template.to_plane(template.grid.lattice(21)))
        return cls(
            template, None if areas is None else shapely.union_all(areas.geometries()), extent
        )

    def strays(self, xy: Floats, values: Floats) -> Mask:
        """But for those in the area that the user asked for."""
        far = strays(np.where(np.isnan(values)[:, None], np.nan, xy))
        asked = self.mask
        if asked is None and self.extent is not None:
            asked = shapely.box(*self.extent)
        if asked is not None:
            far[far] = ~shapely.intersects_xy(asked, xy[far])
        return far

    def grid(self, samples: Samples, cell_size: float | None, source: str) -> Grid:
        around = np.array([*samples.xy.min(axis=0), *samples.xy.max(axis=0)])
        masked = None if self.mask is None else shapely.bounds(self.mask)
        given = {"TEMPLATE" if self.template else "EXTENT": self.extent, "MASK": masked}
        for name, bounds in given.items():
            if bounds is not None and not shapely.box(*bounds).intersects(shapely.box(*around)):
                raise InputError(
                    f"{source}: the points do not overlap {name}. Check the extent and CRS of both."
                )
        if self.template is not None:
            return self.template.grid
        edges = np.array(self.extent or (around if masked is None else masked))
        size = cell_size or round_size(edges)
        return Grid.covering(tuple((edges if self.extent else snapped(edges, size)).tolist()), size)

    def centres(self, window: Grid) -> Floats:
        """Each cell's x, then each cell's y, in metres."""
        centres = np.array(np.meshgrid(*window.centres(), copy=False), order="C")
        if self.template is None:
            return centres
        moved = self.template.to_plane(centres.reshape(2, -1).T)
        return np.ascontiguousarray(moved.T).reshape(centres.shape)

    def inside(self, x: Floats, y: Floats) -> Mask | bool:
        if self.mask is None or np.isnan(x).all():
            return True
        # Each strip gets a piece of its own: threads cannot share a prepared geometry.
        box = shapely.box(np.nanmin(x) - 1, np.nanmin(y) - 1, np.nanmax(x) + 1, np.nanmax(y) + 1)
        piece = shapely.intersection(self.mask, box)
        shapely.prepare(piece)
        return shapely.intersects_xy(piece, x, y)


@dataclass(frozen=True, repr=False)
class Surface(ToolResult):
    grid: Grid
    """That of the template, or else in metres."""
    fit: SurfaceFit
    """Has the leave-one-out `rmse`, and the variograms that were tried."""
    _area: SurfaceArea
    _strips: list[slice]
    _progress: Progress

    @cached_property
    def values(self) -> Floats:
        """The estimate at the centre of each cell, from north to south."""
        return np.vstack([values for _, (values, _) in self.strips(with_errors=False)])

    @cached_property
    def standard_errors(self) -> Floats:
        """NaN for inverse distance."""
        return np.vstack([errors for _, (_, errors) in self.strips(with_errors=True)])

    def strips(self, with_errors: bool) -> Iterator[tuple[slice, Estimates]]:
        """Both in runs of rows, for a surface that is larger than memory."""

        def estimate(rows: slice) -> Estimates:
            x, y = self._area.centres(self.grid.window(rows))
            inside = self._area.inside(x, y)
            with one_blas_thread():
                return self.fit.interpolator.at(x, y, self._progress, inside, with_errors)

        return zip(self._strips, stream(estimate, self._strips, self._progress), strict=True)


@checked
def kriging(
    samples: TableLike,
    *,
    field: str,
    extent: Bounds | None = None,
    template: Raster | None = None,
    mask: TableLike | None = None,
    interpolation: Interpolation = Interpolation(),
    progress: Progress | None = None,
) -> Surface:
    """Make a raster surface from values at points, and say how far it can be trusted.

        estimate = Σ λ z, with Σ λ = 1

    Ordinary kriging picks the weights λ of the nearest values z so that the expected error is
    least. Samples at one point are averaged.

    Args:
        samples: Points. Lines and polygons count as their centres.
        field: The column to estimate.
        extent: West, south, east and north. By default that of the mask, else of the points.
        template: Its grid is used, in place of cell size and extent.
        mask: Polygons. Cells whose centres lie outside them are NaN.

    Example:
        The middle of a square is as near to each corner, so it takes their mean.

        >>> samples = pd.DataFrame({"x": [0, 900, 0, 900], "y": [0, 0, 900, 900]})
        >>> samples["depth"] = [1, 2, 3, 6]
        >>> surface = kriging(samples, field="depth", interpolation=Interpolation(cell_size=300))
        >>> round(float(surface.values[1, 1]), 6)
        3.0
    """
    progress = progress or Progress.in_python()
    table = as_table(samples, "samples", progress)
    values, area = table.numbers(field), SurfaceArea.of(extent, template, mask, progress)
    source = table.column(field).where
    usable = usable_samples(table.xy(), values, area, source, progress)
    return surface_of(usable, area, interpolation, source, progress)


def usable_samples(
    xy: Floats, values: Floats, area: SurfaceArea, source: str, progress: Progress
) -> Samples:
    """`source` names the values in errors and warnings."""
    if (far := area.strays(xy, values)).any():
        progress.warn(
            f"{source}: left out {far.sum():,} point(s) far from all the rest. An EXTENT or "
            "MASK around them takes them in."
        )
    return Samples.of(xy[~far], values[~far], source, progress)


def surface_of(
    samples: Samples,
    area: SurfaceArea,
    settings: Interpolation,
    source: str,
    progress: Progress,
    floor: float = -np.inf,
) -> Surface:
    grid = area.grid(samples, settings.cell_size, source)
    strips = strips_of(grid)
    with one_blas_thread():
        fit = fit_surface(samples, settings, progress.part(0, 0.15), floor)
    for doubt in fit.doubts:
        progress.warn(f"{source}: {doubt}")
    return Surface(grid, fit, area, strips, progress.part(0.15, 1))
