"""Stay points: where a person kept within a distance for some time."""

from dataclasses import replace
from functools import partial, reduce
from operator import add

import numpy as np
import pandas as pd

from ...arrays import Floats, Integers, Mask
from ...geometry.earth import to_lonlat
from ...privacy import Tally
from ...progress import Progress
from ...tables.times.time_text import DAY
from ...threads import in_parallel
from . import kernels
from .activities import label_activities
from .tracks import Tracks, shared_tracks, track_batches
from .types import ACTIVITIES, LENGTH_EDGES, Fixes, StayRules, Stays, StaySummary

_OF_NO_PERSON = 4
"""A fix's status, after those that the kernels give."""


def find_stays(fixes: Fixes, rules: StayRules, progress: Progress) -> Stays:
    """In order of user and time."""
    usable, unusable = _usable(fixes)
    places = fixes.places
    if places is None:
        places = pd.Categorical.from_codes(np.full(len(usable), -1, np.int8), pd.Index([], str))
    batches = track_batches(fixes.users.codes, usable)
    found = in_parallel(partial(_batch_stays, fixes, places, rules), batches, progress)
    columns = {name: np.concatenate([part[name] for part, _ in found]) for name in found[0][0]}
    summary = reduce(add, (summary for _, summary in found))
    left_out = np.array([*unusable, *summary.left_out])
    table = pd.DataFrame(
        {
            "user": fixes.users.take(columns["row"]),
            "arrival": fixes.times.at(columns["arrival"]).stamps(),
            "departure": fixes.times.at(columns["departure"]).stamps(),
            "minutes": (columns["departure"] - columns["arrival"]) / 60,
            "fixes": columns["fixes"],
            "place": pd.Categorical.from_codes(columns["place"], dtype=places.dtype),
            "activity": pd.Categorical.from_codes(columns["activity"], ACTIVITIES),
        },
        copy=False,
    )
    people = len(fixes.users.categories)
    summary = replace(summary, fixes=len(usable), people=people, left_out=left_out)
    return Stays(table, columns["xy"], summary, fixes.metres_per_unit is None)


def _usable(fixes: Fixes) -> tuple[Mask, list[int]]:
    """The fixes that have a user, a time and a position, and how many first lack each."""
    x, y = fixes.xy.T
    limits = (360, 90) if fixes.metres_per_unit is None else (1e12, 1e12)
    located = (np.abs(x) <= limits[0]) & (np.abs(y) <= limits[1])
    located &= (x != 0) | (y != 0)  # what devices write while they have no position
    usable, counts = np.ones(len(x), bool), [len(x)]
    for known in (fixes.users.codes >= 0, np.isfinite(fixes.times.seconds), located):
        usable &= known
        counts.append(int(np.count_nonzero(usable)))
    return usable, list(-np.diff(counts))


def _batch_stays(
    fixes: Fixes, places: pd.Categorical, rules: StayRules, tracks: Tracks
) -> tuple[dict[str, Floats], StaySummary]:
    unit = fixes.metres_per_unit
    rows = tracks.in_time_order(fixes.times.seconds, [*fixes.xy.T, places.codes])
    times, at = fixes.times.seconds[rows], _in_metres(fixes.xy.take(rows, axis=0), unit)
    distance, duration = float(rules.distance), 60.0 * rules.duration

    status = np.zeros(len(rows), np.int8)
    kernels.mark_same_times(times, at, tracks.starts, status)
    limits = distance, duration, rules.top_speed / 3.6, 60.0 * rules.ping_pong
    kernels.mark_false_excursions(times, at, tracks.starts, status, *limits)
    people = tracks.people
    if (shared := shared_tracks(times, at, tracks.starts)).any():
        status[np.repeat(shared, np.diff(tracks.starts))] = _OF_NO_PERSON
    if status.any():
        kept = np.flatnonzero(status == kernels.KEPT)
        rows, times, at, people = rows[kept], times[kept], at.take(kept, axis=0), people[kept]

    breaks = (people[1:] != people[:-1]) | (np.diff(times) > 60 * rules.longest_gap)
    runs, track_starts = np.empty((len(rows), 3), np.int64), _starts(breaks, len(rows))
    count = kernels.find_runs(
        times, at, track_starts, runs, distance, duration, rules.until_next_fix
    )
    first, last, ending = runs[:count].T
    centres, longest = np.zeros((count, 3)), np.full(count, -1, np.int32)
    codes, spent = places.codes[rows].astype(np.int32), np.zeros(len(places.categories) + 1)
    kernels.describe_runs(runs[:count], times, at, codes, spent, centres, longest)

    owners, arrival, departure = people[first], times[first], times[ending]
    local = [fixes.times.at(moment).local_seconds() for moment in (arrival, departure)]
    starts = _starts(owners[1:] != owners[:-1], count)
    activity = label_activities(centres, local[0], local[1], starts, distance)
    lengths = np.searchsorted(LENGTH_EDGES, (departure - arrival) / 60, "right")
    summary = StaySummary(
        len(status),
        len(tracks.starts) - 1,
        len(starts) - 1 if count else 0,
        int(np.count_nonzero(departure > 2 * DAY)),
        int(np.count_nonzero(np.mod([arrival, departure], DAY) * np.mod(local, DAY))),
        np.bincount(status, minlength=_OF_NO_PERSON + 1)[1:],
        Tally.of(activity, len(ACTIVITIES), owners),
        Tally.of(lengths, len(LENGTH_EDGES) + 1, owners),
        Tally.of(np.floor(local[0] / 3600).astype(np.int64) % 24, 24, owners),
    )
    columns = {
        "row": rows[first],
        "arrival": arrival,
        "departure": departure,
        "fixes": last + 1 - first,
        "place": longest,
        "activity": activity,
        "xy": to_lonlat(centres) if unit is None else centres[:, :2] / unit,
    }
    return columns, summary


def _in_metres(xy: Floats, metres_per_unit: float | None) -> Floats:
    at = np.zeros((len(xy), 3))
    if metres_per_unit is None:
        kernels.onto_globe(xy.ravel(), at.ravel())
    else:
        at[:, :2] = xy * metres_per_unit
    return at


def _starts(breaks: Mask, length: int) -> Integers:
    return np.concatenate([[0], np.flatnonzero(breaks) + 1, [length]])
