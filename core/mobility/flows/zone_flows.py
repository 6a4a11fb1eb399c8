"""Trips or links summed from zone to zone, and the lines that show them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import shapely

from ...arguments import checked
from ...arrays import Array, Floats, Geometries, Integers
from ...errors import InputError
from ...geometry.zone_lookup import zone_at, zone_of_id
from ...privacy import Tally
from ...progress import Progress
from ...ranges import sums_by
from ...tables.frames import TableLike, as_table
from ...tool_result import ToolResult
from .links import whole_if_possible

MOST_MATRIX_ZONES = 5_000
_ALONG = np.linspace(0, 1, 13)
_BEND, _LOOP_RADIUS = 0.1, 0.12


@dataclass(frozen=True)
class NamedAreas:
    """Features that share an id are one zone."""

    ids: pd.Categorical
    areas: Geometries

    def at(self, xy: Floats, progress: Progress) -> Integers:
        """Each point's zone, or -1. Where zones overlap, the smallest takes it."""
        named = np.flatnonzero(self.ids.codes >= 0)
        named = named[np.argsort(self.ids.codes[named])]  # so that row order settles no tie
        return np.append(self.ids.codes[named], -1)[zone_at(self.areas[named], xy, progress)]

    @cached_property
    def _anchors(self) -> tuple[Array, Floats]:
        """A point inside each zone's largest feature, as x + iy, and that feature's area."""
        sizes = np.nan_to_num(shapely.area(self.areas))
        largest = pd.Series(sizes).groupby(self.ids.codes).idxmax().loc[0:].to_numpy()
        inside = shapely.bounds(shapely.point_on_surface(self.areas[largest]))
        return inside[:, 0] + 1j * inside[:, 1], sizes[largest]

    def lines(self, origins: Integers, destinations: Integers) -> Geometries:
        """Arcs that bend to their right, so that both directions show, and loops within a zone."""
        anchors, sizes = self._anchors
        start, step = anchors[origins, None], (anchors[destinations] - anchors[origins])[:, None]
        radius = np.where(origins == destinations, _LOOP_RADIUS * np.sqrt(sizes[origins]), 0)
        path = start + step * (_ALONG - 4j * _BEND * _ALONG * (1 - _ALONG))
        path += radius[:, None] * 1j * (1 - np.exp(2j * np.pi * _ALONG))
        lines, drawn = np.full(len(path), None), np.isfinite(path[:, 0])
        lines[drawn] = shapely.linestrings(path.real[drawn], path.imag[drawn])
        return lines


@dataclass(frozen=True, repr=False)
class ZoneFlows(ToolResult):
    names: pd.Index
    cells: pd.DataFrame
    """`origin` and `destination` as indices among `names`, `count`, and `people`: the fewest that
    can stand behind it."""
    dropped: pd.DataFrame
    _zones: NamedAreas

    @cached_property
    def flows(self) -> pd.DataFrame:
        """A curved line for each `origin` and `destination`, with its `count`."""
        origins, destinations = (self.cells[end].to_numpy() for end in ("origin", "destination"))
        ends = {"origin": self.names[origins], "destination": self.names[destinations]}
        lines = self._zones.lines(origins, destinations)
        return pd.DataFrame({**ends, "count": self.cells["count"].to_numpy(), "geometry": lines})

    @cached_property
    def matrix(self) -> pd.DataFrame:
        """A row per `origin`, and a column `to_<zone>`. Dropped cells are unknown, not 0."""
        if (size := len(self.names)) > MOST_MATRIX_ZONES:
            raise InputError(
                f"A matrix takes at most {MOST_MATRIX_ZONES:,} zones, and there are {size:,}. "
                "Leave MATRIX out: the flow lines hold the same counts."
            )
        counts = np.zeros((size, size))
        counts[self.cells["destination"], self.cells["origin"]] = self.cells["count"]
        counts[self.dropped["destination"], self.dropped["origin"]] = np.nan
        columns = {f"to_{name}": column for name, column in zip(self.names, counts, strict=True)}
        return pd.DataFrame({"origin": self.names, **columns}, copy=False)


@checked
def aggregate_flows(
    trips: TableLike,
    zones: TableLike,
    *,
    zone_field: str,
    count_field: str | None = None,
    min_count: float = 0,
    origin_field: str | None = None,
    destination_field: str | None = None,
    person_field: str | None = None,
    progress: Progress | None = None,
) -> ZoneFlows:
    """Sum links or journeys from zone to zone, as flow lines and as a matrix.

    Args:
        trips: Lines, or `origin_x` and so on, or zone ids.
        zones: Polygons. Those that share an id are one zone.
        zone_field: Their id.
        count_field: By default `count` if there is one, and else 1 for each row.
        min_count: Smaller flows are dropped after summing. 5 suits publishing.
        origin_field: Zone ids, in place of geometry.
        destination_field: The same.
        person_field: Who travelled. By default `card`, or the number in `people`.

    Example:
        >>> zones = pd.DataFrame({"geometry": shapely.box([0, 900], 0, [900, 1800], 900)})
        >>> zones["id"] = ["W", "E"]
        >>> trips = pd.DataFrame({"home": ["W", "W", "E"], "work": ["E", "E", "E"]})
        >>> ids = {"zone_field": "id", "origin_field": "home", "destination_field": "work"}
        >>> aggregate_flows(trips, zones, **ids).matrix
          origin  to_E  to_W
        0      E   1.0   0.0
        1      W   2.0   0.0
    """
    progress = progress or Progress.in_python()
    trips, zones = as_table(trips, "trips", progress), as_table(zones, "zones", progress)
    id_fields = list(filter(None, (origin_field, destination_field)))
    if len(id_fields) == 1:
        raise InputError("Give both ORIGIN_FIELD and DESTINATION_FIELD, or neither.")
    if not count_field and trips.has("count"):
        count_field = "count"
        progress.note("Each row counts as much as its field 'count' says.")
    areas = NamedAreas(zones.ids(zone_field), zones.geometries())
    progress.left_out(int(areas.ids.isna().sum()), "zones with no id")
    if id_fields:
        origins, destinations = (
            zone_of_id(trips.ids(name), areas.ids.categories, trips.column(name), zones.name)
            for name in id_fields
        )
    else:
        starts, ends = trips.both_trip_ends()
        origins = areas.at(starts.xy(), progress.part(0.2, 0.5))
        destinations = areas.at(ends.xy(), progress.part(0.5, 0.8))
    people: pd.Categorical | Floats | None = None
    if person_field or trips.has("card"):
        people = trips.people(person_field or "card", allow_empty=True)
    elif trips.has("people"):
        people = trips.numbers("people", allow_empty=True)
    counts = trips.weights(count_field)
    return _sum_flows(areas, (origins, destinations), counts, people, min_count, progress)


def _sum_flows(
    zones: NamedAreas,
    ends: tuple[Integers, Integers],
    counts: Floats,
    people: pd.Categorical | Floats | None,
    least: float,
    progress: Progress,
) -> ZoneFlows:
    """`people` says who made each trip, or how many made each link. Cells under `least` go."""
    faults = {
        "whose origin is unknown or in no zone": ends[0] < 0,
        "whose destination is unknown or in no zone": ends[1] < 0,
        "with no count, or a count of 0": ~(counts > 0),
    }
    usable = progress.usable("rows", faults)
    if not usable.any():
        raise InputError(
            "No trip both starts and ends in a zone. Check the CRS of both layers, or their ids."
        )
    names = zones.ids.categories
    keys = ends[0].astype(np.int64) * len(names) + ends[1]
    pairs, pair = np.unique(keys[usable], return_inverse=True)
    fewest: Array = np.zeros(len(pairs))
    if isinstance(people, pd.Categorical):
        fewest = Tally.of(pair, len(pairs), people.codes[usable]).people
    elif people is not None:  # the same people may be on every link of a cell
        np.maximum.at(fewest, pair, np.nan_to_num(people[usable]))
    origins, destinations = np.divmod(pairs, len(names))
    sums = whole_if_possible(sums_by(pair, counts[usable]))
    cells = pd.DataFrame(
        {"origin": origins, "destination": destinations, "count": sums, "people": fewest}
    )
    small = sums < least
    progress.left_out(int(small.sum()), f"pairs of zones with a count under {least:g}")
    return ZoneFlows(names, cells[~small], cells[small], zones)
