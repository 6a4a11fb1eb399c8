"""A layer that has been read: columns in the form a method needs, and geometry in metres."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely
from qgis.core import Qgis, QgsWkbTypes

from ..core.arrays import Floats, Geometries, Integers, Mask
from ..core.errors import InputError
from ..core.geometry.coordinates import centroids
from ..core.progress import Progress
from ..core.tables.categories import to_ids, to_labels
from ..core.tables.column import Column
from ..core.tables.local_clock import LocalClock, require_plain_unit, zone_at
from ..core.tables.missing_codes import (
    MissingValues,
    likely_codes,
    without_coded_classes,
    without_codes,
)
from ..core.tables.numbers import DecimalMark, UsualMark, holds_numbers, plain_numbers, to_numbers
from ..core.tables.panels import codes_of, group_field
from ..core.tables.placeholders import without_placeholders
from ..core.tables.time_text import DAY
from ..core.tables.times import Readings, TimeRules, Times
from ..core.threads import in_parallel, slices
from .crs import LONLAT, same_crs, transform
from .space import Space, working_space
from .wkb import Shapes

_SAMPLE_SIZE = 500
_LARGEST_PLOT = 2000  # m²
_GEOMETRIES_PER_TASK = 20_000


@dataclass
class Table:
    name: str
    columns: pa.Table
    crs: str
    progress: Progress
    stored_shapes: Shapes | None = None
    coordinates: Floats | None = None
    """From X and Y fields, in place of stored geometry."""
    actual_names: dict[str, str] = field(default_factory=dict)
    """The column that each name given by the user turned out to mean."""
    aliases: dict[str, str] = field(default_factory=dict)
    decimal_mark: DecimalMark = ""
    usual_mark: UsualMark = ""
    missing: MissingValues = field(default_factory=MissingValues)
    counts_from_1904: bool = False
    """A workbook from an old Mac, whose dates GDAL gives four years and a day too early."""
    coded: dict[str, Mask] = field(default_factory=dict)
    """For each field that has been read and holds codes for "missing", their rows."""
    _settled_rules: dict[TimeRules, TimeRules] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.stored_shapes.wkb) if self.stored_shapes else len(self.columns)

    def error(self, problem: str, name: str | None = None) -> InputError:
        return (
            self.column(name).error(problem)
            if name
            else InputError(f"Layer '{self.name}': {problem}")
        )

    def column(self, name: str) -> Column:
        self.progress.check()  # converting one column after another adds up
        values = self.columns[self.actual_names.get(name, name)]
        return Column(values, f"Layer '{self.name}', field '{name}'", self.progress, name)

    def numbers(
        self, name: str, *, allow_empty: bool = False, known: tuple[float, float] | None = None
    ) -> Floats:
        """NaN where unknown. Values in the `known` range are real, however like codes they look."""
        column = self.column(name)
        stored = to_numbers(column, self.decimal_mark, self.usual_mark)
        values = without_codes(stored, self.missing.of(name), column, known)
        if values is not stored:
            self.coded[name] = np.isnan(values) & ~np.isnan(stored)
        self._require_values(name, allow_empty or not np.isnan(values).all())
        return values

    def coordinates_in(self, x: str, y: str) -> Floats:
        """Rows of x and y. Any small number may be a coordinate."""
        return np.column_stack([self.numbers(name, known=(-180, 180)) for name in (x, y)])

    def weights(self, name: str | None) -> Floats:
        """Numbers that cannot be negative; ones where no field is given."""
        if name is None:
            return np.ones(len(self))
        values = self.numbers(name)
        if (values < 0).any():
            row = int((values < 0).argmax())
            raise self.error(
                f"feature {row + 1:,} has the weight {values[row]:g}. Weights cannot be negative.",
                name,
            )
        return values

    def labels(
        self, name: str, *, allow_empty: bool = False, known: Sequence[str] = ()
    ) -> pd.Categorical:
        """The `known` classes are real, however like codes they look."""
        column = self.column(name)
        stored = to_labels(column)
        labels = without_coded_classes(stored, self.missing.of(name), column, known)
        if labels is not stored:
            self.coded[name] = labels.isna() & ~stored.isna()
        self._require_values(name, allow_empty or len(labels.categories) > 0)
        return labels

    def ids(self, name: str, *, allow_empty: bool = False) -> pd.Categorical:
        ids = to_ids(self.column(name), self.decimal_mark or self.usual_mark)
        self._require_values(name, allow_empty or len(ids.categories) > 0)
        return ids

    def people(
        self, name: str, *, allow_empty: bool = False, most_rows: float = np.inf
    ) -> pd.Categorical:
        """The ids of people, cards or households, with none for a stand-in such as 0."""
        ids, where = self.ids(name, allow_empty=allow_empty), self.column(name).where
        return without_placeholders(ids, where, self.progress, most_rows)

    def likely_people(self) -> Integers:
        """Each row's person, as far as the values show. Otherwise every row is one."""
        name = group_field(self.columns, ())
        return codes_of(self.columns[name]) if name else np.arange(len(self))

    def times(
        self, name: str, rules: TimeRules, dates: str | Column | None = None, place_zone: str = ""
    ) -> Times:
        """All fields are on the clock of the first that is read.

        `dates` is their field, where they stand apart. `place_zone` is that of a feed.
        """
        column = self.column(name)
        dates = self.column(dates) if isinstance(dates, str) else dates
        if dates is not None:
            require_plain_unit(column)
        readings = Readings.of(column, rules.date_order, dates)
        clock = LocalClock(column.where, lambda: place_zone or self._zone_of_place(), self.progress)
        unmarked_hours = readings.unmarked_hours()
        if rules not in self._settled_rules:
            self._settled_rules[rules] = clock.settled(rules, unmarked_hours)
        rules = self._settled_rules[rules]
        times = readings.times(rules)
        self._require_values(name, not np.isnan(times.seconds).all())
        if self.counts_from_1904 and np.nanmax(times.seconds) > 2 * DAY:
            raise self.error(
                "the workbook uses the 1904 date system, which QGIS misreads by four years. "
                "Save the sheet as 'CSV UTF-8'.",
                name,
            )
        zone = clock.zone(times.zone, rules)
        clock.tell(zone, rules, bool(unmarked_hours.any()))
        return replace(times, zone=zone)

    def variables(self, names: Sequence[str], categorical: Sequence[str] = ()) -> pd.DataFrame:
        """A frame of floats, and of categories for the fields so named and those of words."""

        def if_plain(name: str) -> Floats | None:
            if name in categorical:
                return None
            values = plain_numbers(self.column(name), self.decimal_mark, self.usual_mark)
            if values is None or np.isnan(values).all() or self.missing.of(name):
                return None
            return None if likely_codes(values) else values

        # The other fields write to the log, so they are read in turn.
        columns: dict[str, Any] = dict(
            zip(names, in_parallel(if_plain, names, self.progress), strict=True)
        )
        for name in [name for name, values in columns.items() if values is None]:
            as_labels = name in categorical or not holds_numbers(self.column(name))
            columns[name] = self.labels(name) if as_labels else self.numbers(name)
        words = [
            n
            for n, values in columns.items()
            if values.dtype == "category" and n not in categorical
        ]
        if words:
            self.progress.note(f"Taken as categories, because they hold words: {', '.join(words)}.")
        return pd.DataFrame(columns, copy=False)

    @property
    def has_geometry(self) -> bool:
        if self.stored_shapes is not None:
            return bool(self.stored_shapes.wkb.null_count < len(self))
        return self.coordinates is not None

    @property
    def holds_zones(self) -> bool:
        """Polygons larger than homes and their plots, so that its rows are no people."""
        shapes = self.stored_shapes
        kind = shapes and QgsWkbTypes.geometryType(shapes.declared)
        if not (shapes and kind == Qgis.GeometryType.Polygon and self.has_geometry):
            return False
        if not self.crs:
            return True
        wkb = shapes.wkb.drop_null()
        some = replace(shapes, wkb=wkb.take(np.arange(0, len(wkb), 1 + len(wkb) // _SAMPLE_SIZE)))
        sample = Table(self.name, pa.table({}), self.crs, Progress(), some)
        areas = shapely.area(sample.geometries(working_space([sample], Progress())))
        return bool(np.nanmedian(areas) > _LARGEST_PLOT)

    @property
    def shapes(self) -> Shapes | None:
        """The geometry as it came, for an output that keeps it."""
        if self.coordinates is not None:
            return Shapes.of(self.coordinates, self.crs)
        return self.stored_shapes and replace(self.stored_shapes, crs=self.crs)

    def geometries(self, space: Space) -> Geometries:
        """Valid, flat geometries in metres; None where a feature has none."""
        geometries = self._own_geometries
        if space.metres_per_unit != 1 or not same_crs(self.crs, space.crs):
            xy, owner = shapely.get_coordinates(geometries, return_index=True)
            xy = space.from_crs(xy, self.crs, self.progress)
            geometries = shapely.set_coordinates(geometries.copy(), np.nan_to_num(xy))
            geometries[owner[np.isnan(xy[:, 0])]] = None
        parts = slices(len(geometries), _GEOMETRIES_PER_TASK)
        repairs = in_parallel(lambda part: _repair(geometries[part]), parts, self.progress)
        if repaired := sum(count for _, count in repairs):
            self.progress.note(f"Layer '{self.name}': repaired {repaired:,} invalid geometries.")
        geometries = np.concatenate([valid for valid, _ in repairs])
        self._require_geometry(not shapely.is_missing(geometries).all())
        return geometries

    def xy(self, space: Space) -> Floats:
        """Each feature's point or centroid in metres, NaN where it has none."""
        points = self._own_points
        if "_own_geometries" in vars(self) and not same_crs(self.crs, space.crs):
            xy = centroids(self.geometries(space))  # a centroid in degrees lies elsewhere
        else:
            xy = space.from_crs(points, self.crs, self.progress)
        self._require_geometry(not np.isnan(xy[:, 0]).all())
        return xy

    def lonlat(self) -> Floats:
        """The same points in degrees, for data too wide for one flat map."""
        return transform(self._own_points, self.crs, LONLAT, self.progress)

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
        parts = slices(len(self), 5 * _GEOMETRIES_PER_TASK)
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

    def _zone_of_place(self) -> str:
        return zone_at(self.longitude()) if self.crs and self.has_geometry else ""

    def _require_values(self, name: str, present: bool) -> None:
        if not present:
            raise self.error("every value is empty (NULL). Choose another field.", name)

    def _require_geometry(self, present: bool) -> None:
        if not present:
            raise self._no_geometry()

    def _no_geometry(self) -> InputError:
        return self.error(
            "no feature has a usable geometry. Check its CRS or, for a table, "
            "give its X and Y fields under the advanced parameters."
        )


def _repair(geometries: Geometries) -> tuple[Geometries, int]:
    geometries = geometries.copy()
    raised = shapely.has_z(geometries)
    geometries[raised] = shapely.force_2d(geometries[raised])
    invalid = np.flatnonzero(~shapely.is_valid(geometries) & ~shapely.is_missing(geometries))
    for row in invalid:
        # Repair can add slivers of a lower dimension, which are no part of the feature.
        parts = shapely.get_parts(shapely.make_valid(geometries[row]))
        parts = parts[shapely.get_dimensions(parts) == shapely.get_dimensions(geometries[row])]
        geometries[row] = shapely.union_all(parts) if len(parts) else None
    return geometries, len(invalid)
