"""A transit scenario as a whole GTFS feed."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
import pandas as pd

from ...arguments import checked
from ...arrays import Floats
from ...errors import InputError
from ...geometry.earth import earth_centred
from ...networks.transit.gtfs import Feed
from ...progress import Progress
from ...tables.frames import TableLike, as_optional_table
from ...tables.times.periods import one_period
from ...tool_result import ToolResult
from ...within import Within
from .changes import parse_changes
from .feed_tables import FeedTables
from .new_lines import NewLine, read_new_lines
from .new_service import ROUTE_TYPES, ToDegrees, add_lines
from .thinning import change_lines

_ANY_DATES = "20000101", "20991231"
_ANOTHER_CITY = 50_000.0
_LINE_COLUMNS = {"km": float, "stops": int, "minutes": float, "headway": float}
_STOP_COLUMNS = {"stop": str, "name": str, "line": str, "metres": float, "x": float, "y": float}


@dataclass(frozen=True, repr=False)
class TransitScenario(ToolResult):
    stops: pd.DataFrame
    """The new ones: `stop` (the id), `name`, `line`, `metres` along it, `x` and `y`."""
    new_lines: pd.DataFrame
    """By name: `km`, `stops`, `minutes` from end to end, `headway`, and the `vehicles` on the
    move."""
    changed_lines: pd.DataFrame
    """By name: the `change`, and the trips `before` and `after` on an ordinary weekday."""
    _feed: FeedTables

    def save(self, path: str | Path, progress: Progress | None = None) -> None:
        """As a GTFS ZIP file."""
        self._feed.save(Path(path), progress or Progress())


@checked
def transit_scenario(
    gtfs: str | Path | None = None,
    lines: TableLike | None = None,
    stations: TableLike | None = None,
    *,
    to_degrees: ToDegrees | None = None,
    spacing: Annotated[float, Within(least=50)] = 800,
    headway: Annotated[float, Within(least=0.5, most=1440)] = 6,
    speed: Annotated[float, Within(least=1, most=500)] = 30,
    changes: str = "",
    hours: str = "05:00-24:00",
    vehicle: Literal["metro", "tram", "bus", "rail"] = "metro",
    progress: Progress | None = None,
) -> TransitScenario:
    """Add drawn lines to a feed, and close or thin out its own.

    A new line runs both ways on every day of the feed, at a headway and with no fixed times.

    Args:
        gtfs: A feed or a folder of feeds. If None, the new lines are the whole feed.
        lines: The new lines, perhaps each with its own `name`, `headway` and `speed`.
        stations: Points, perhaps with a `name`. Each line calls at those within 200 m of it.
        to_degrees: From the x and y of the lines to longitudes and latitudes, such as
            `pyproj.Transformer.from_crs(32628, 4326, always_xy=True).transform`.
        spacing: Metres between stops, where no stations are given.
        headway: In minutes.
        speed: In km/h, with the time at stops included.
        changes: "close 12", "12: headway x 2" or "12: headway 20", separated by semicolons.
        hours: In which new trips start.
        vehicle: The kind of the new lines.

    Example:
        >>> lines = pd.DataFrame({"geometry": [shapely.LineString([(0, 0), (4000, 0)])]})
        >>> at_the_equator = lambda x, y: (3 + x / 111_320, y / 110_574)
        >>> scenario = transit_scenario(lines=lines, to_degrees=at_the_equator)
        >>> scenario.new_lines
                km  stops  minutes  headway  vehicles
        New 1  4.0      6      8.0      6.0         3
        >>> scenario.save("scenario.zip")
    """
    progress = progress or Progress.in_python()
    period, wanted = one_period(hours, "HOURS"), parse_changes(changes)
    lines = as_optional_table(lines, "lines", progress)
    if lines is None and not wanted:
        raise InputError("The scenario changes nothing. Give new LINES, or CHANGES to the feed's.")
    if wanted and gtfs is None:
        raise InputError("CHANGES are to the lines of a feed. Give GTFS.")
    new: list[NewLine] = []
    if lines is not None:
        stations = as_optional_table(stations, "stations", progress)
        new = read_new_lines(
            lines, stations, spacing, {"headway": headway, "speed": speed}, progress
        )
    progress.advance(0.1)

    source = None if gtfs is None else Feed(Path(gtfs), progress.part(0, 0))
    feed = FeedTables.read(source.files, progress) if source else FeedTables()
    progress.advance(0.4)
    changed = pd.DataFrame(columns=["change", "before", "after"])
    if source and wanted:
        changed = change_lines(feed, source, wanted, progress)
    progress.advance(0.8)

    stops = pd.DataFrame(columns=list(_STOP_COLUMNS)).astype(_STOP_COLUMNS)
    if new:
        if to_degrees is None:
            raise InputError("New lines need to_degrees, as a feed has longitudes and latitudes.")
        lonlat = np.column_stack(to_degrees(*new[0].stops[["x", "y"]].to_numpy().T))
        if source:
            _require_same_city(source, lonlat)
        if not len(feed.tables.get("agency", ())):
            zone = f"Etc/GMT{-round(lonlat[0, 0] / 15):+d}"  # the sign is POSIX's
            agency = {"agency_name": "Scenario", "agency_url": "https://example.org"}
            feed.append("agency", pd.DataFrame([agency]).assign(agency_timezone=zone))
        dates = _dates(source) if source else _ANY_DATES
        stops = add_lines(feed, new, ROUTE_TYPES[vehicle], period, dates, to_degrees)
    if not len(feed.tables["trips"]):
        raise InputError("CHANGES close every line, which leaves no feed. Keep one, or add LINES.")
    return TransitScenario(stops[list(_STOP_COLUMNS)], _summary(new), changed, feed)


def _require_same_city(source: Feed, lonlat: Floats) -> None:
    stops = earth_centred(source.stops[["x", "y"]].to_numpy())
    nearest = min(
        np.linalg.norm(stops - end, axis=1).min() for end in earth_centred(lonlat[[0, -1]])
    )
    if nearest > _ANOTHER_CITY:
        raise InputError(
            f"The new line lies {nearest / 1000:,.0f} km from every stop of '{source.name}'. "
            "Choose this city's feed (GTFS), or check the CRS of LINES."
        )


def _dates(source: Feed) -> tuple[str, str]:
    calendar, exceptions = source.calendars()
    days = np.concatenate([calendar.start, calendar.end, exceptions.day[exceptions.added]])
    if not len(days):
        return _ANY_DATES
    first, last = (f"{pd.Timestamp(int(day), unit='D'):%Y%m%d}" for day in (days.min(), days.max()))
    return first, last


def _summary(lines: list[NewLine]) -> pd.DataFrame:
    rows = [(each.metres / 1000, len(each.stops), each.minutes, each.headway) for each in lines]
    table = pd.DataFrame(rows, [each.name for each in lines], list(_LINE_COLUMNS))
    table = table.astype(_LINE_COLUMNS)
    return table.assign(vehicles=np.ceil(2 * table.minutes / table.headway).astype(int))
