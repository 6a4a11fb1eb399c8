"""Rasters as the methods see them, whether they are arrays or files that QGIS has opened."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence

import numpy as np

from .arrays import Array, Floats, Integers
from .errors import InputError
from .grid import NO_CLASS, CellSizes, ClassGrid, Grid
from .progress import Progress


class Raster(ABC):
    name: str
    progress: Progress
    class_names: Mapping[int, str]
    named_codes: list[float] | None
    """The values that the user names as missing. With None the cells decide."""
    bands: Sequence[int] = (1,)

    @property
    @abstractmethod
    def grid(self) -> Grid: ...

    @abstractmethod
    def cell_sizes(self) -> CellSizes: ...

    def from_plane(self, xy: Floats) -> Floats:
        """Positions as tables give them, in metres, in the coordinates of the grid."""
        return xy

    def to_plane(self, xy: Floats) -> Floats:
        """The reverse."""
        return xy

    @abstractmethod
    def values(self, band: int | None = None, onto: Grid | None = None) -> Floats:
        """As 32-bit floats, NaN for nodata."""

    @abstractmethod
    def classes(self, band: int | None = None, onto: Grid | None = None) -> ClassGrid: ...

    @property
    def unit(self) -> str:
        """Of the first band's values; empty as a rule."""
        return ""

    @property
    def has_crs_in_feet(self) -> bool:
        """Or in another length than the metre, which its heights may then share."""
        return False

    def band_name(self, band: int) -> str:
        return self.name

    def align_with(self, template: "Raster") -> None:
        """Check that it can be read onto the template's grid."""
        self._require_own_grid(template.grid)

    def error(self, problem: str) -> InputError:
        return InputError(f"Layer '{self.name}': {problem}")

    def _require_own_grid(self, grid: Grid | None) -> None:
        if grid and (grid.shape != self.grid.shape or self.grid.offset_of(grid) != (0, 0)):
            raise self.error("its grid is not that of the other rasters. Resample it first.")

    def _class_grid(self, blocks: Iterable[tuple[slice, Floats]], grid: Grid) -> ClassGrid:
        """From runs of rows and their values."""
        codes = np.full(grid.shape, NO_CLASS, np.uint8)
        seen: dict[int, int] = {}
        for rows, block in blocks:
            known = ~np.isnan(block)
            found, indices = self._distinct_classes(block[known])
            lookup = [seen.setdefault(int(value), len(seen)) for value in found[:NO_CLASS]]
            if len(seen) >= NO_CLASS:
                raise self._not_classes(f"more than {NO_CLASS - 1} different values")
            codes[rows][known] = np.array(lookup, np.uint8)[indices]
        return ClassGrid.recoded(codes, seen)

    def _distinct_classes(self, cells: Floats) -> tuple[Array, Integers]:
        if (fractions := cells[cells != np.rint(cells)]).size:
            raise self._not_classes(f"fractions such as {fractions[0]:g}")
        if len(cells) and cells.min() >= 0 and cells.max() < 2**16:  # counting beats sorting
            whole = cells.astype(np.int64)
            present = np.bincount(whole) > 0
            return np.flatnonzero(present), (np.cumsum(present) - 1).astype(np.uint16)[whole]
        found, indices = np.unique(cells, return_inverse=True)
        return found, indices

    def _not_classes(self, evidence: str) -> InputError:
        return self.error(
            f"it holds {evidence}, so it is continuous, not classes. Reclassify it first."
        )


class ArrayRaster(Raster):
    """An array with its grid. All rasters of one call must have the same grid.

    Args:
        cells: Rows from north to south, with NaN or a mask for nodata.
        grid: Where the cells lie, in the metres of the call's tables.
        name: What messages and results call it.
        nodata: A further value that stands for nodata.
    """

    def __init__(
        self, cells: Array, grid: Grid, name: str = "raster", nodata: float | None = None
    ) -> None:
        self.name, self.progress, self.class_names = name, Progress.in_python(), {}
        self.named_codes = None if nodata is None else [nodata]
        if cells.shape != grid.shape:
            raise self.error(f"its cells have the shape {cells.shape}, but its grid {grid.shape}.")
        if min(grid.cell_width, grid.cell_height) <= 0:
            raise self.error("its grid's cell width and height must both be above 0.")
        if np.ma.isMaskedArray(cells):
            cells = np.ma.filled(cells.astype(float), np.nan)
        self.cells, self._grid, self.nodata = cells, grid, nodata

    @property
    def grid(self) -> Grid:
        return self._grid

    def cell_sizes(self) -> CellSizes:
        grid = self.grid
        return CellSizes(np.full(grid.rows, grid.cell_width), np.full(grid.rows, grid.cell_height))

    def values(self, band: int | None = None, onto: Grid | None = None) -> Floats:
        return self._known(onto).astype(np.float32)

    def classes(self, band: int | None = None, onto: Grid | None = None) -> ClassGrid:
        return self._class_grid([(slice(None), self._known(onto))], self.grid)

    def _known(self, onto: Grid | None) -> Floats:
        self._require_own_grid(onto)
        return np.where(np.isin(self.cells, self.named_codes or []), np.nan, self.cells)


class BandStack(Raster):
    """Named bands on another raster's grid: `stack["slope"]` is an array.

    A band is worked out each time that it is read, so that only one need be in memory.
    """

    def __init__(
        self,
        name: str,
        template: Raster,
        makers: Mapping[str, Callable[[Progress], Floats]],
        progress: Progress,
    ) -> None:
        self.name, self.progress, self.class_names, self.named_codes = name, progress, {}, None
        self.names, self.bands = list(makers), range(1, len(makers) + 1)
        self._template, self._makers = template, makers

    def __getitem__(self, name: str) -> Floats:
        step = list(self.progress.steps(len(self.names)))[self.names.index(name)]
        cells = self._makers[name](step)
        step.advance(1)
        return cells

    @property
    def grid(self) -> Grid:
        return self._template.grid

    def band_name(self, band: int) -> str:
        return self.names[band - 1]

    def cell_sizes(self) -> CellSizes:
        return self._template.cell_sizes()

    def values(self, band: int | None = None, onto: Grid | None = None) -> Floats:
        self._require_own_grid(onto)
        return self[self.band_name(band or 1)]

    def classes(self, band: int | None = None, onto: Grid | None = None) -> ClassGrid:
        return self._class_grid([(slice(None), self.values(band, onto))], self.grid)
