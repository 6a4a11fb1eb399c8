"""Closes lines of a feed, and takes trips out of others."""

import numpy as np
import pandas as pd
import pyarrow as pa

from ...arrays import Floats, Mask
from ...networks.routing.service_days import day_text, ordinary_weekday, timetable_of
from ...networks.transit.gtfs import Feed
from ...progress import Progress
from .changes import Change, changes_by_line
from .feed_tables import FeedTables

_METRES_PER_DEGREE = 111_000


def change_lines(
    feed: FeedTables, source: Feed, changes: list[Change], progress: Progress
) -> pd.DataFrame:
    """Gives each line's `change`, and its trips `before` and `after` on an ordinary day."""
    network = source.network(lambda lonlat: _METRES_PER_DEGREE * lonlat, with_shapes=False)
    by_line, timetable = changes_by_line(changes, network), timetable_of(network)
    trips, stop = timetable.trips, timetable.calls.stop.to_numpy()
    last = trips["first"] + trips["count"] - 1
    trips = trips.assign(origin=stop[trips["first"]], destination=stop[last])

    share_kept = _lengthen_headways(feed, trips, by_line)
    dropped = _dropped_trips(trips[~trips.id.isin(share_kept.index)], by_line)
    share_kept = pd.concat([share_kept, pd.Series(0.0, dropped)])
    closed = [network.lines.index[line] for line in by_line if np.isinf(by_line[line].factor)]
    every = feed.tables["trips"].select(["trip_id", "route_id"]).to_pandas()
    feed.remove("trip", [*dropped, *every.trip_id[every.route_id.isin(closed)]])
    feed.remove("route", closed)

    day = ordinary_weekday(network)
    progress.note(f"Trips are counted on {day_text(day)}, an ordinary day.")
    running = trips[timetable.running(day)]
    counts = running.id.map(share_kept).fillna(1).groupby(running.line).agg(["size", "sum"])
    counts = counts.reindex(list(by_line), fill_value=0).round().astype(int)
    changed = counts.set_axis(["before", "after"], axis=1).set_axis(
        network.line_labels[list(by_line)]
    )
    changed.insert(0, "change", [change.text for change in by_line.values()])
    for name in changed.index[(changed.before == changed.after) & (changed.before > 0)]:
        progress.warn(f"Line '{name}' keeps all its trips: CHANGES only ever takes some away.")
    return changed


def _lengthen_headways(
    feed: FeedTables, trips: pd.DataFrame, by_line: dict[int, Change]
) -> pd.Series:
    """In frequencies.txt. Gives the share of each of its trips' runs that is left."""
    if not len(table := feed.tables.get("frequencies", ())):
        return pd.Series(dtype=float)
    periods = table.to_pandas()
    lines = periods.trip_id.map(trips.drop_duplicates("id").set_index("id").line)
    changes = [by_line.get(line, Change("")) for line in lines]
    before = pd.to_numeric(periods.headway_secs, errors="coerce")
    after = before * [change.factor for change in changes]
    after = np.maximum(after, [change.least_headway for change in changes]).round()
    is_thinned = (after > before) & np.isfinite(after)
    periods.loc[is_thinned, "headway_secs"] = after[is_thinned].astype(int).astype(str)
    feed.tables["frequencies"] = pa.Table.from_pandas(periods, table.schema)
    return (1 / after).groupby(periods.trip_id).sum() / (1 / before).groupby(periods.trip_id).sum()


def _dropped_trips(trips: pd.DataFrame, by_line: dict[int, Change]) -> list[str]:
    """`trips` have fixed times, and an `id`, `line`, `service`, `departure`, `origin` and
    `destination`. Each branch is thinned by itself, so that none loses all its trips."""
    dropped = []
    changed = trips[trips.line.isin(by_line)].sort_values("departure", kind="stable")
    for (line, *_), own in changed.groupby(["line", "service", "origin", "destination"]):
        dropped += own.id[~_kept(own.departure.to_numpy(), by_line[line])].tolist()
    return dropped


def _kept(departures: Floats, change: Change) -> Mask:
    if np.isinf(change.factor):
        return np.zeros(len(departures), bool)
    if change.least_headway:  # the first in each period of that length
        slots = (departures - departures[0]) // change.least_headway
    else:
        slots = np.arange(len(departures)) // change.factor
    return np.diff(slots, prepend=-1) > 0
