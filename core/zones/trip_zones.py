"""The zones at the ends of trips, and their fields."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..arguments import checked
from ..arrays import Floats, Geometries, Integers
from ..errors import InputError, listed
from ..geometry.zone_lookup import dissolved, zone_at, zone_of_id
from ..progress import Progress
from ..tables.frames import TableLike, as_table
from ..tables.table import Table
from ..tool_result import ToolResult
from ..within import Within
from .trip_ends import End, Separation, desire_lines, separation

_ENDS = ("origin", "destination")


@dataclass(frozen=True, repr=False)
class TripZones(ToolResult):
    trips: pd.DataFrame
    """For each trip: `o_<field>`, `d_<field>` and, with both ends, `distance` and `intrazonal`."""
    _separation: Separation | None
    _refusal: str = ""

    @cached_property
    def desire_lines(self) -> pd.DataFrame:
        """The same, with a straight line as `geometry`."""
        if self._separation is None:
            raise InputError(self._refusal)
        ends = self._separation.origin, self._separation.destination
        return self.trips.assign(geometry=desire_lines(*ends))


@checked
def attach_zones(
    trips: TableLike,
    zones: TableLike,
    *,
    fields: Sequence[str],
    zone_field: str | None = None,
    origin_field: str | None = None,
    destination_field: str | None = None,
    intrazonal_factor: Annotated[float, Within(most=10)] = 0.51,
    progress: Progress | None = None,
) -> TripZones:
    """Give each trip the fields of the zones at both its ends, and the distance between them.

    An end is found by its zone id or, with none, by its position. A trip inside one zone that
    cannot be measured gets

        distance = intrazonal_factor √(area of the zone)

    Args:
        trips: Lines, points, or columns `origin_x`, `origin_y`, `destination_x`, `destination_y`;
            or zone ids alone.
        zones: Polygons. To match by id, centroids or a table will do.
        fields: The zones' columns to attach.
        zone_field: The zones' id.
        origin_field: The trips' id of the origin or home zone.
        destination_field: That of the destination or work zone.
        intrazonal_factor: The default gives the mean distance between two points in a circle.

    Example:
        >>> zones = pd.DataFrame({"id": [1, 2], "jobs": [40, 900], "x": [0, 3000], "y": [0, 4000]})
        >>> trips = pd.DataFrame({"home": [1], "work": [2]})
        >>> ids = {"zone_field": "id", "origin_field": "home", "destination_field": "work"}
        >>> attach_zones(trips, zones, fields=["jobs"], **ids).trips
           o_jobs  d_jobs  distance  intrazonal
        0      40     900    5000.0       False
    """
    progress = progress or Progress.in_python()
    trips, zones = as_table(trips, "trips", progress), as_table(zones, "zones", progress)
    id_fields = origin_field, destination_field
    points = list(trips.trip_ends)
    if origin_field and points[1] is None and not trips.has("origin_x"):
        points[0] = None  # beside an origin's id, a lone point could be anywhere on the trip
    if not any(id_fields) and not any(points):
        raise trips.error(
            "it has no geometry. Give its zone ids (ORIGIN_FIELD, DESTINATION_FIELD), or its "
            "coordinates under the advanced parameters."
        )
    by_id_alone = all(field or not point for field, point in zip(id_fields, points, strict=True))
    geometries = None if by_id_alone and not zones.has_geometry else zones.geometries()
    finder = _ZoneFinder.of(zones, zone_field, fields, geometries)

    ends: list[End] = []
    columns: dict[str, Any] = {}
    for number, (name, field, point) in enumerate(zip(_ENDS, id_fields, points, strict=True)):
        step = progress.part(0.4 * number, 0.4 * (number + 1))
        if field or point:
            xy = point.xy() if point and geometries is not None else None
            ends.append(finder.end(name, trips, field, xy, step))
            columns |= finder.columns(f"{name[0]}_", ends[-1], fields)
        step.advance(1)
    if len(ends) < 2 or finder.geometries is None:
        lack = "only one end is given" if len(ends) < 2 else "the zones have no geometry"
        progress.note(f"There is no distance, as {lack}.")
        refusal = trips.error(f"no desire lines can be drawn, as {lack}. Skip that output.")
        return TripZones(trips.per_row(columns), None, str(refusal))

    apart = separation(ends[0], ends[1], finder.geometries, intrazonal_factor)
    both = (ends[0].zone >= 0) & (ends[1].zone >= 0)
    progress.note(
        f"{both.sum():,} of {len(trips):,} rows have a zone at both ends. "
        f"{apart.intrazonal.sum():,} take an intrazonal distance of {intrazonal_factor:g} "
        "times the zone's width (the root of its area, or the distance to the nearest centroid)."
    )
    columns["distance"] = apart.distance
    columns["intrazonal"] = pd.arrays.BooleanArray(apart.intrazonal, np.isnan(apart.distance))
    return TripZones(trips.per_row(columns), apart)


@dataclass(frozen=True)
class _ZoneFinder:
    table: Table
    rows: Integers
    """A feature of each zone, since several may share an id."""
    ids: pd.Index | None
    geometries: Geometries | None

    @classmethod
    def of(
        cls,
        table: Table,
        id_field: str | None,
        fields: Sequence[str],
        geometries: Geometries | None,
    ) -> "_ZoneFinder":
        if id_field is None:
            return cls(table, np.arange(len(table)), None, geometries)
        ids = table.ids(id_field)
        table.progress.left_out(int(ids.isna().sum()), f"zones with no '{id_field}'")
        named = np.flatnonzero(ids.codes >= 0)
        rows = named[np.unique(ids.codes[named], return_index=True)[1]]
        extra = np.setdiff1d(named, rows)
        for name in fields if len(extra) else ():
            values = table.column(name).distinct()[1]
            if len(clashes := extra[values[extra] != values[rows[ids.codes[extra]]]]):
                raise table.error(
                    f"several zones have the id {listed(ids[clashes].unique())}, and they differ "
                    f"in '{name}'. Choose a field that identifies each zone, or dissolve them.",
                    id_field,
                )
        if len(extra):
            table.progress.note(f"{len(extra):,} features repeat an id and join that zone.")
        if geometries is not None:
            geometries = dissolved(geometries, ids.codes)
        return cls(table, rows, ids.categories, geometries)

    def end(
        self, name: str, trips: Table, id_field: str | None, xy: Floats | None, progress: Progress
    ) -> End:
        """By id where a trip has one, and otherwise by its coordinates."""
        zone, unnamed = np.full(len(trips), -1), np.ones(len(trips), bool)
        if id_field:
            if self.ids is None:
                raise self.table.error(f"give its id field (ZONE_FIELD), to match '{id_field}'.")
            ids = trips.ids(id_field)
            zone = zone_of_id(ids, self.ids, trips.column(id_field), self.table.name)
            unnamed = ids.isna()
        xy = np.full((len(trips), 2), np.nan) if xy is None else xy
        sought = unnamed & ~np.isnan(xy[:, 0])
        if sought.any() and self.geometries is not None:
            zone[sought] = zone_at(self.geometries, xy[sought], progress)
        if (zone < 0).all():
            raise trips.error(
                f"no {name} lies in a polygon of '{self.table.name}'. Check the CRS of each "
                "layer, and that X and Y are not swapped."
            )
        causes = {"outside every zone": sought & (zone < 0), "not given": unnamed & ~sought}
        for cause, rows in causes.items():
            if rows.any():
                progress.warn(f"No zone for {rows.sum():,} rows whose {name} is {cause}.")
        return End(zone, xy)

    def columns(self, prefix: str, end: End, fields: Sequence[str]) -> dict[str, Any]:
        rows = pa.array(self.rows[end.zone], mask=end.zone < 0)
        return {
            prefix + name: pd.arrays.ArrowExtensionArray(self.table.column(name).values.take(rows))
            for name in fields
        }
