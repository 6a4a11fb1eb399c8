"""Finds the zones at the ends of trips, and takes their fields."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ...core.arrays import Floats, Geometries, Integers
from ...core.errors import listed
from ...core.geometry.zone_lookup import dissolved, zone_at, zone_of_id
from ...core.progress import Progress
from ...core.zones.trip_ends import End, desire_lines, separation
from ...layers.space import Space
from ...layers.table import Table
from ...layers.wkb import Shapes
from .attach_zones import AttachZones

_ENDS = ("origin", "destination")


def attach(
    tool: AttachZones, trips: Table, zone_table: Table, id_fields: list[str | None]
) -> tuple[dict[str, Any], Shapes | None]:
    """The new fields and, if they are wanted, the desire lines."""
    places = tool.INPUT.ends(trips)
    if id_fields[0] and places[0] is trips and places[1] is None:
        places[0] = None  # beside an origin's id, a lone point could be any place
    if not any(id_fields) and places[0] is None and places[1] is None:
        raise trips.error(
            "it has no geometry. Give its zone ids (ORIGIN_FIELD, DESTINATION_FIELD), or its "
            "coordinates under the advanced parameters."
        )
    by_id_alone = all(field or not place for field, place in zip(id_fields, places, strict=True))
    space = None if by_id_alone and not zone_table.has_geometry else tool.space(zone_table, *places)
    zones, progress = _ZoneFinder.of(zone_table, tool.ZONE_FIELD, tool.FIELDS, space), tool.progress

    ends: list[End] = []
    columns: dict[str, Any] = {}
    for number, (name, field, place) in enumerate(zip(_ENDS, id_fields, places, strict=True)):
        step = progress.part(0.4 * number, 0.4 * (number + 1))
        if field or place:
            xy = place.xy(space) if place and space else None
            ends.append(zones.end(name, trips, field, xy, step))
            columns |= zones.columns(f"{name[0]}_", ends[-1], tool.FIELDS)
        step.advance(1)
    if len(ends) < 2 or space is None or zones.geometries is None:
        lack = "only one end is given" if len(ends) < 2 else "the zones have no geometry"
        if tool.DESIRE_LINES.wanted:
            raise trips.error(f"no desire lines can be drawn, as {lack}. Skip that output.")
        progress.note(f"There is no distance, as {lack}.")
        return columns, None

    apart = separation(ends[0], ends[1], zones.geometries, tool.INTRAZONAL_FACTOR)
    both = (ends[0].zone >= 0) & (ends[1].zone >= 0)
    progress.note(
        f"{both.sum():,} of {len(trips):,} rows have a zone at both ends. "
        f"{apart.intrazonal.sum():,} take an intrazonal distance of {tool.INTRAZONAL_FACTOR:g} "
        "times the zone's width (the root of its area, or the distance to the nearest centroid)."
    )
    columns["distance"] = apart.distance
    columns["intrazonal"] = pd.arrays.BooleanArray(apart.intrazonal, np.isnan(apart.distance))
    if not tool.DESIRE_LINES.wanted:
        return columns, None
    lines = desire_lines(apart.origin, apart.destination)
    return columns, space.shapes(lines, trips.crs or zone_table.crs)


@dataclass(frozen=True)
class _ZoneFinder:
    table: Table
    rows: Integers
    """A feature of each zone, since several may share an id."""
    ids: pd.Index | None
    geometries: Geometries | None

    @classmethod
    def of(
        cls, table: Table, id_field: str | None, fields: list[str], space: Space | None
    ) -> "_ZoneFinder":
        geometries = None if space is None else table.geometries(space)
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

    def columns(self, prefix: str, end: End, fields: list[str]) -> dict[str, Any]:
        rows = pa.array(self.rows[end.zone], mask=end.zone < 0)
        return {
            prefix + name: pd.arrays.ArrowExtensionArray(self.table.column(name).values.take(rows))
            for name in fields
        }
