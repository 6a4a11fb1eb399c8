"""From values at points to a raster, strip by strip, for tools with `SurfaceSettings`."""

from contextlib import ExitStack
from dataclasses import dataclass

import numpy as np
import shapely

from ...core.arrays import Floats, Mask
from ...core.errors import InputError
from ...core.geometry.strays import strays
from ...core.grid import Bounds, Grid
from ...core.mobility.interpolation import Estimates, Samples
from ...core.mobility.surface_fit import SurfaceFit, fit_surface
from ...core.mobility.surface_grid import round_size, snapped, strips_of
from ...core.progress import Progress
from ...core.threads import one_blas_thread, stream
from ...framework.layer_results import RasterResult
from ...layers.layer_table import LayerTable
from ...layers.space import Space, working_space
from ...layers.styles import Surface
from .surface_settings import SurfaceSettings

_VALUES, _ERRORS = range(2)


@dataclass(frozen=True)
class SurfaceFrame:
    """Where a tool's surfaces are drawn. Make it first, and measure the points in its `space`."""

    settings: SurfaceSettings
    space: Space
    mask: shapely.Geometry | None
    extent: Bounds | None
    """Of the template or as the user gave it, in metres."""

    @classmethod
    def of(
        cls, settings: SurfaceSettings, points: LayerTable, *, allow_no_crs: bool = False
    ) -> "SurfaceFrame":
        template, areas = settings.TEMPLATE, settings.MASK.read() if settings.MASK else None
        space = working_space((points, template, areas), points.progress, allow_no_crs=allow_no_crs)
        mask = None if areas is None else shapely.union_all(areas.geometries())
        extent = None
        if template is not None:
            extent = _bounds_in(space, template.grid.bounds, template.crs)
        elif settings.EXTENT is not None:
            bounds, crs = settings.EXTENT
            extent = _bounds_in(space, bounds, crs if crs and space.crs else points.crs)
        return cls(settings, space, mask, extent)

    def draw(
        self,
        xy: Floats,
        values: Floats,
        source: str,
        output: RasterResult,
        progress: Progress,
        *,
        error_output: RasterResult | None = None,
        at_least_zero: bool = False,
        ramp: str = "blue",
        dtype: str = "float32",
    ) -> SurfaceFit:
        """Fit and write one surface. `source` names the values in errors and warnings."""
        if (far := self._strays(xy, values)).any():
            progress.warn(
                f"{source}: left out {far.sum():,} point(s) far from all the rest. An EXTENT or "
                "MASK around them takes them in."
            )
            xy, values = xy[~far], values[~far]
        samples, settings = Samples.of(xy, values, source, progress), self.settings
        grid = self._grid(samples, source)
        strips, recipe = strips_of(grid), settings.surface_recipe(0 if at_least_zero else -np.inf)
        fit = fit_surface(samples, recipe, progress.part(0, 0.15))
        for doubt in fit.doubts:
            progress.warn(f"{source}: {doubt}")
        outputs = {_VALUES: (output, ramp)} if output.wanted else {}
        if error_output is not None and error_output.wanted:
            if recipe.kriging:
                outputs[_ERRORS] = error_output, "purple"
            else:
                progress.warn("Inverse distance gives no standard error, so none is written.")

        def estimate(rows: slice) -> Estimates:
            x, y = self._centres(grid.window(rows))
            return fit.interpolator.at(x, y, progress, self._inside(x, y), _ERRORS in outputs)

        strips = strips if outputs else []
        with ExitStack() as stack:
            if _ERRORS in outputs and fit.interpolator.solves_once:
                stack.enter_context(one_blas_thread())
            writers = {
                place: stack.enter_context(result.open(grid, Surface(colours), dtype=dtype))
                for place, (result, colours) in outputs.items()
            }
            blocks = stream(estimate, strips, progress.part(0.15, 1))
            for rows, block in zip(strips, blocks, strict=True):
                for place, writer in writers.items():
                    writer.put(block[place], rows.start)
        return fit

    def _strays(self, xy: Floats, values: Floats) -> Mask:
        """But for those in the area that the user asked for."""
        far = strays(np.where(np.isnan(values)[:, None], np.nan, xy))
        asked = self.mask
        if asked is None and self.extent is not None:
            asked = shapely.box(*self.extent)
        if asked is not None:
            far[far] = ~shapely.intersects_xy(asked, xy[far])
        return far

    def _grid(self, samples: Samples, source: str) -> Grid:
        template, size = self.settings.TEMPLATE, self.settings.CELL_SIZE
        around = np.array([*samples.xy.min(axis=0), *samples.xy.max(axis=0)])
        masked = None if self.mask is None else shapely.bounds(self.mask)
        for name, bounds in (("TEMPLATE" if template else "EXTENT", self.extent), ("MASK", masked)):
            if bounds is not None and not shapely.box(*bounds).intersects(shapely.box(*around)):
                raise InputError(
                    f"{source}: the points do not overlap {name}. Check the extent and CRS of both."
                )
        if template is not None:
            return template.grid
        edges = np.array(self.extent or (around if masked is None else masked))
        size = size or round_size(edges)
        edges = edges if self.extent else snapped(edges, size)
        unit = self.space.metres_per_unit
        return Grid.covering(tuple((edges / unit).tolist()), size / unit, self.space.crs)

    def _centres(self, window: Grid) -> Floats:
        """Each cell's x, then each cell's y, in metres."""
        centres = np.array(np.meshgrid(*window.centres(), copy=False), order="C")
        moved = self.space.from_crs(centres.reshape(2, -1).T, window.crs)
        return np.ascontiguousarray(moved.T).reshape(centres.shape)

    def _inside(self, x: Floats, y: Floats) -> Mask | bool:
        if self.mask is None or np.isnan(x).all():
            return True
        # Each strip gets a piece of its own: threads cannot share a prepared geometry.
        box = shapely.box(np.nanmin(x) - 1, np.nanmin(y) - 1, np.nanmax(x) + 1, np.nanmax(y) + 1)
        piece = shapely.intersection(self.mask, box)
        shapely.prepare(piece)
        return shapely.intersects_xy(piece, x, y)


def _bounds_in(space: Space, bounds: Bounds, crs: str) -> Bounds:
    """Straight edges bend in another CRS, so more than the corners are moved."""
    lattice = np.meshgrid(np.linspace(*bounds[::2], 21), np.linspace(*bounds[1::2], 21))
    xy = space.from_crs(np.column_stack([axis.ravel() for axis in lattice]), crs)
    if np.isnan(xy).all():
        raise InputError("The EXTENT or TEMPLATE does not fit its CRS. Check both.")
    (west, south), (east, north) = np.nanmin(xy, axis=0), np.nanmax(xy, axis=0)
    return west, south, east, north
