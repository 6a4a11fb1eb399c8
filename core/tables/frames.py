"""DataFrames as tables, so that a script's data get the same checks as a layer's."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from ..arrays import Floats, Geometries, Integers
from ..errors import InputError, listed
from ..progress import Progress
from .geometry import centroids, line_ends, repaired
from .missing_codes import MissingValues
from .numbers import DecimalMark
from .table import Table

TableLike: TypeAlias = pd.DataFrame | Table
_LEAST_EXTENT = 10  # metres; no study area is smaller


@dataclass
class FrameTable(Table):
    index: pd.Index
    shapes: Geometries | None = None
    coordinates: Floats | None = None
    """In place of `shapes`."""

    def __len__(self) -> int:
        return len(self.index)

    def stored_name(self, name: str) -> str:
        if not self.has(name):
            raise InputError(
                f"Layer '{self.name}' has no field '{self.roles.get(name) or name}', only "
                f"{listed(self.field_names, 30)}. Correct the name, or rename the column."
            )
        return super().stored_name(name)

    def without_fields(self) -> Self:
        return self.select(["x", "y"] if self._has_xy_fields else [])

    def per_row(self, columns: Mapping[str, Any] | pd.DataFrame) -> pd.DataFrame:
        return super().per_row(columns).set_axis(self.index)

    @property
    def has_geometry(self) -> bool:
        return self.shapes is not None or self.coordinates is not None or self._has_xy_fields

    @property
    def is_plain_points(self) -> bool:
        return self.shapes is None

    def xy(self) -> Floats:
        if self.coordinates is not None:
            xy = self.coordinates
        elif self.shapes is None and self._has_xy_fields:
            xy = self.coordinates_in("x", "y")
        else:
            xy = centroids(self.geometries())
        self._check_for_degrees(xy)
        return xy

    def geometries(self) -> Geometries:
        if not self.has_geometry:
            raise self.error("it has no 'geometry' column, and no columns 'x' and 'y'. Add them.")
        if self.shapes is None:
            xy = self.xy()
            return np.where(np.isfinite(xy).all(axis=1), shapely.points(xy), np.array(None))
        self._check_for_degrees(shapely.bounds(self.shapes)[:, :2])
        return repaired(self.shapes, self.name, self.progress)

    def stored_geometry(self) -> pa.Array | None:
        return None if self.shapes is None else pa.array(shapely.to_wkb(self.shapes), pa.binary())

    def geometry_of(self, rows: Integers) -> Self:
        bare = replace(self.select([]), index=self.index[rows])
        if self.shapes is None:
            return bare._at(self.xy()[rows])
        return replace(bare, shapes=self.shapes[rows])

    def geometry_ends(self) -> tuple[Self | None, Self | None]:
        if self.shapes is None or not (is_line := shapely.get_dimensions(self.shapes) == 1).any():
            return (replace(self) if self.has_geometry else None), None
        starts, ends = line_ends(np.where(is_line, self.shapes, np.array(None)))
        return self._at(starts), self._at(ends)

    @property
    def _has_xy_fields(self) -> bool:
        return self.has("x") and self.has("y")

    def _at(self, coordinates: Floats) -> Self:
        return replace(self, shapes=None, coordinates=coordinates)

    def _usual_area(self) -> float:
        return 0.0 if self.shapes is None else float(np.nanmedian(shapely.area(self.shapes)))

    def _check_for_degrees(self, xy: Floats) -> None:
        some = xy[:: 1 + len(xy) // 1000]
        some = some[np.isfinite(some).all(axis=1)]
        if len(some) and (np.abs(some) <= (180, 90)).all() and (some % 1).any():
            problem = "its coordinates look like degrees, but are taken as metres. Project them."
            if 0 < np.ptp(some, axis=0).max() < _LEAST_EXTENT:
                raise self.error(problem)
            self.progress.warn(f"Layer '{self.name}': {problem}")


def read_frame(
    frame: pd.DataFrame,
    name: str = "table",
    *,
    missing_values: str = "",
    decimal_mark: DecimalMark = "",
    progress: Progress | None = None,
) -> Table:
    """A DataFrame with rules for reading its values. Every function takes this in its place.

    Args:
        frame: A DataFrame or GeoDataFrame.
        name: What messages call it.
        missing_values: The codes for "missing", as in "-9, 99", "none" or "age: 99". If empty,
            usual codes count as unknown where they stand apart from the other values.
        decimal_mark: "." or ",", for numbers stored as text that could be read both ways.

    Example:
        >>> depths = pd.DataFrame({"depth": ["1,5", "2,25", "7"]})
        >>> read_frame(depths, missing_values="7").numbers("depth")
        array([1.5 , 2.25,  nan])
    """
    if frame.empty:
        raise InputError(f"Layer '{name}': it has no rows.")
    shapes = None
    if "geometry" in frame:
        crs = getattr(frame.geometry, "crs", None)
        if crs is not None and crs.axis_info[0].unit_name != "metre":
            raise InputError(f"Layer '{name}': its CRS is not in metres. Project it with to_crs.")
        shapes = np.array(frame.geometry, object)
        shapes[pd.isna(shapes)] = None
        if not shapely.is_valid_input(shapes).all():
            raise InputError(f"Layer '{name}': 'geometry' must hold shapely objects, not text.")
        shapes[shapely.is_empty(shapes)] = None
    columns = {str(n): _arrow_column(values) for n, values in frame.items() if n != "geometry"}
    return FrameTable(
        name,
        pa.table(columns),
        (progress or Progress.in_python()).part(0, 0),
        frame.index,
        shapes,
        decimal_mark=decimal_mark,
        missing=MissingValues.parse(missing_values),
    )


def as_table(data: TableLike, name: str, progress: Progress) -> Table:
    return data if isinstance(data, Table) else read_frame(data, name, progress=progress)


def as_optional_table(data: TableLike | None, name: str, progress: Progress) -> Table | None:
    return None if data is None else as_table(data, name, progress)


def _arrow_column(values: pd.Series) -> pa.Array:
    if pd.api.types.infer_dtype(values) in ("mixed", "mixed-integer"):
        values = values.astype("string")
    column = pa.array(values, from_pandas=True)
    return column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column
