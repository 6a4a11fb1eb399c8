"""The cells of a north-up raster: where they lie, how large they are, and their classes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .arrays import Floats, Integers
from .errors import InputError

Bounds = tuple[float, float, float, float]
"""West, south, east, north."""
GeoTransform = tuple[float, float, float, float, float, float]
"""GDAL's: x and its steps by column and by row, then the same of y."""

MOST_CELLS = 2_000_000_000
NO_CLASS = 255
_ALIGNMENT_TOLERANCE = 1e-4  # of a cell


@dataclass(frozen=True)
class Grid:
    """Coordinates and sizes are in the units of `crs` (WKT; empty where there is none)."""

    west: float
    north: float
    cell_width: float
    cell_height: float
    rows: int
    columns: int
    crs: str = ""

    @classmethod
    def covering(cls, bounds: Bounds, cell_size: float, crs: str = "") -> "Grid":
        west, south, east, north = bounds
        rows, columns = _cell_count(north - south, cell_size), _cell_count(east - west, cell_size)
        if rows * columns > MOST_CELLS:
            raise InputError(
                f"A cell size of {cell_size:g} gives {columns:,} x {rows:,} cells; the limit is "
                f"{MOST_CELLS:,}. Choose larger cells or a smaller extent."
            )
        return cls(west, north, cell_size, cell_size, rows, columns, crs)

    @classmethod
    def upright(cls, geotransform: GeoTransform, shape: tuple[int, int], crs: str) -> "Grid":
        """The grid that covers a raster, which may be flipped or rotated, with cells as large."""
        x, x_across, x_down, y, y_across, y_down = geotransform
        rows, columns = shape
        width, height = math.hypot(x_across, y_across), math.hypot(x_down, y_down)
        return cls(
            x + min(0, columns * x_across) + min(0, rows * x_down),
            y + max(0, columns * y_across) + max(0, rows * y_down),
            width,
            height,
            _cell_count(columns * abs(y_across) + rows * abs(y_down), height),
            _cell_count(columns * abs(x_across) + rows * abs(x_down), width),
            crs,
        )

    @property
    def shape(self) -> tuple[int, int]:
        return self.rows, self.columns

    @property
    def bounds(self) -> Bounds:
        south = self.north - self.rows * self.cell_height
        return self.west, south, self.west + self.columns * self.cell_width, self.north

    @property
    def geotransform(self) -> GeoTransform:
        return self.west, self.cell_width, 0.0, self.north, 0.0, -self.cell_height

    def centres(self) -> tuple[Floats, Floats]:
        """The x of each column and the y of each row."""
        return (
            self.west + (np.arange(self.columns) + 0.5) * self.cell_width,
            self.north - (np.arange(self.rows) + 0.5) * self.cell_height,
        )

    def lattice(self, side: int) -> Floats:
        """Rows of x and y: so many points along each side, the corners among them."""
        west, south, east, north = self.bounds
        axes = np.meshgrid(np.linspace(west, east, side), np.linspace(south, north, side))
        return np.column_stack([axis.ravel() for axis in axes])

    def offset_of(self, other: "Grid") -> tuple[int, int] | None:
        """The row and column at which a grid in the same CRS starts, if its cells line up."""
        row = (self.north - other.north) / self.cell_height
        column = (other.west - self.west) / self.cell_width
        drift = (
            row - round(row),
            column - round(column),
            other.rows * (other.cell_height / self.cell_height - 1),
            other.columns * (other.cell_width / self.cell_width - 1),
        )
        return (round(row), round(column)) if max(map(abs, drift)) < _ALIGNMENT_TOLERANCE else None

    def halves(self) -> tuple[int, list["Grid"]]:
        """The longer axis, and the two grids on either side of its middle."""
        axis, middle = int(self.columns > self.rows), max(self.shape) // 2
        parts = slice(middle), slice(middle, None)
        return axis, [self.window(slice(None), p) if axis else self.window(p) for p in parts]

    def window(self, rows: slice, columns: slice = slice(None)) -> "Grid":
        top, bottom, _ = rows.indices(self.rows)
        left, right, _ = columns.indices(self.columns)
        west, north = self.west + left * self.cell_width, self.north - top * self.cell_height
        return Grid(
            west, north, self.cell_width, self.cell_height, bottom - top, right - left, self.crs
        )


@dataclass(frozen=True)
class ClassGrid:
    codes: Integers
    """One byte a cell: its index among `values`, or NO_CLASS."""
    values: tuple[int, ...]
    """The raster values that occur, in rising order."""

    @classmethod
    def recoded(cls, cells: Integers, byte_of: Mapping[int, int]) -> "ClassGrid":
        """From bytes, and the byte that stands for each raster value. Any other is nodata."""
        values, table = sorted(byte_of), bytearray([NO_CLASS] * 256)
        for code, value in enumerate(values):
            table[byte_of[value]] = code
        # Several times faster than indexing an array.
        codes = np.frombuffer(bytearray(cells.data).translate(table), np.uint8)
        return cls(codes.reshape(cells.shape), tuple(values))

    def without(self, value: int) -> "ClassGrid":
        """With this value's cells as nodata."""
        kept = {each: code for code, each in enumerate(self.values) if each != value}
        return self.recoded(self.codes, kept)


@dataclass(frozen=True)
class CellSizes:
    """In metres, for each row: they vary in a raster of degrees."""

    widths: Floats
    heights: Floats
    """At right angles to the row."""
    skew: float = 0.0
    """How many cells further east each row lies than the one above, as on MODIS's grid."""

    @property
    def hectares(self) -> Floats:
        return self.widths * self.heights / 1e4

    @property
    def metres(self) -> float:
        """The side of a typical cell."""
        return float(100 * self.hectares.mean() ** 0.5)


def _cell_count(length: float, cell_size: float) -> int:
    # Rounded first, so that a length of exactly n cells does not gain one from float error.
    return max(1, math.ceil(min(round(length / cell_size, 6), 1e15)))


def bounds_of(xy: Floats) -> Bounds:
    """Of the points of an extent that has been moved to another CRS."""
    if np.isnan(xy).all():
        raise InputError("The EXTENT or TEMPLATE does not fit its CRS. Check both.")
    (west, south), (east, north) = np.nanmin(xy, axis=0), np.nanmax(xy, axis=0)
    return west, south, east, north
