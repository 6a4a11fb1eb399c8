"""How fast each street is driven in each period, from the buses on it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from ..arrays import Floats, Integers
from ..geometry.coordinates import points_along
from ..networks.streets.graph import StreetGraph
from ..networks.streets.network import USUAL_KM_PER_HOUR
from ..networks.streets.routes import Speeds
from ..progress import Progress
from ..ranges import in_time_order
from ..tables.frames import TableLike, as_table
from ..tables.times.readings import TimeRules, Times
from ..tables.times.record_times import record_times
from ..threads import in_parallel, slices
from .periods import PERIODS, Periods

ALL_DAY = len(PERIODS)
"""The period of a trip with no time."""
_SECONDS_BETWEEN = (3, 180)
_METRES_A_SECOND = (1.5, 40.0)  # slower is a stop or a layover, faster a false position
_SPACING, _REACH = 25.0, 35.0
_LEAST_ALIGNMENT = 0.87  # the cosine of 30 degrees
_LEAST_PASSES = 5
_MOST_SAMPLES = 1_500_000
_SAMPLES_PER_TASK = 100_000


@dataclass(frozen=True)
class BusMoves:
    """From one ping of a vehicle to its next."""

    layer: str
    start: Floats
    step: Floats
    speed: Floats
    period: Integers


def read_bus_moves(
    pings: TableLike | None, clock: Times, periods: Periods, rules: TimeRules, progress: Progress
) -> BusMoves | None:
    """Times in UTC are put on the `clock`."""
    if pings is None:
        return None
    pings = as_table(pings, "bus_pings", progress)
    vehicle, xy = pings.ids("vehicle").codes, pings.xy()
    times = record_times(pings, "time", rules, str(clock.zone or ""))
    usable = (vehicle >= 0) & np.isfinite(times.seconds + xy[:, 0])
    progress.left_out((~usable).sum(), "bus positions with no vehicle, time or position")
    rows = in_time_order(vehicle, times.seconds, usable)
    step, gap = np.diff(xy[rows], axis=0), np.diff(times.seconds[rows])
    speed = np.hypot(*step.T) / np.maximum(gap, 1e-9)
    moving = (np.diff(vehicle[rows]) == 0) & (gap == np.clip(gap, *_SECONDS_BETWEEN))
    moving &= speed == np.clip(speed, *_METRES_A_SECOND)
    first, period = rows[:-1][moving], period_or_all_day(times, periods)
    return BusMoves(pings.name, xy[first], step[moving], speed[moving], period[first])


def period_or_all_day(times: Times, periods: Periods) -> Integers:
    local = times.local_seconds()
    return np.where(np.isnan(local), ALL_DAY, periods.period(np.nan_to_num(local)))


def road_speeds(
    graph: StreetGraph,
    moves: BusMoves | None,
    own_km_per_hour: Floats,
    other_km_per_hour: float | None,
    progress: Progress,
) -> Speeds:
    """`own_km_per_hour` is each segment's speed where no bus runs, or NaN."""
    speeds = np.full((ALL_DAY + 1, 2 * len(graph.start)), np.nan)
    if moves is not None:
        move, directed = _passes(graph, moves, progress)
        speed = pd.Series(moves.speed[move])
        for cells in (
            moves.period[move] * speeds.shape[1] + directed,
            ALL_DAY * speeds.shape[1] + directed,
        ):
            found = speed.groupby(cells, sort=False).agg(["median", "size"])
            speeds.put(found.index, found["median"].where(found["size"] >= _LEAST_PASSES))
    usual = pd.DataFrame(speeds.T).median()
    usual = usual.fillna(usual[ALL_DAY]).fillna(USUAL_KM_PER_HOUR / 3.6).to_numpy()
    # A street whose buses do not run in a period slows and clears as the others do.
    speeds = np.where(np.isnan(speeds), speeds[ALL_DAY] * (usual / usual[ALL_DAY])[:, None], speeds)
    measured = np.isfinite(speeds)
    elsewhere = usual if other_km_per_hour is None else np.full(len(usual), other_km_per_hour / 3.6)
    own = np.tile(own_km_per_hour / 3.6, 2)
    speeds = np.where(measured, speeds, np.where(own > 0, own, elsewhere[:, None]))

    low, high = (f"{3.6 * speed:.0f}" for speed in (elsewhere.min(), elsewhere.max()))
    if moves is not None:
        share = np.average(measured[ALL_DAY], weights=np.tile(graph.length, 2))
        progress.note(f"Buses time {share:.0%} of the streets.")
    span = low if low == high else f"{low} to {high}"
    progress.note(f"Streets with no other speed are driven at {span} km/h.")
    return Speeds(speeds, measured, elsewhere)


def measured_segments(graph: StreetGraph, speeds: Speeds) -> pd.DataFrame:
    """The speeds in km/h of each direction that buses timed, and its line in that direction."""
    directed = np.flatnonzero(speeds.measured[ALL_DAY])
    against, segment = np.divmod(directed, len(graph.start))
    *by_period, all_day = 3.6 * speeds.metres_a_second[:, directed]
    columns = {f"speed_{name}": each for name, each in zip(PERIODS, by_period, strict=True)}
    lines = graph.segments[segment]
    lines = np.where(against, shapely.reverse(lines), lines)
    return pd.DataFrame({"speed": all_day, **columns, "geometry": lines})


def _passes(graph: StreetGraph, moves: BusMoves, progress: Progress) -> tuple[Integers, Integers]:
    """Each move with each directed segment that it runs beside and along."""
    along = graph.nodes[graph.end] - graph.nodes[graph.start]
    segment, street_points = points_along(graph.nodes[graph.start], along, _SPACING)
    tree, headings = KDTree(street_points, balanced_tree=False), along / graph.length[:, None]
    metres = np.hypot(*moves.step.T)
    kept = np.arange(len(metres))[:: 1 + int((1 + metres / _SPACING).sum() // _MOST_SAMPLES)]
    move, samples = points_along(moves.start[kept], moves.step[kept], _SPACING)
    move = kept[move]

    def match(part: slice) -> Integers:
        gap, nearest = tree.query(samples[part], distance_upper_bound=_REACH)
        own, beside = move[part][np.isfinite(gap)], segment[nearest[np.isfinite(gap)]]
        alignment = np.einsum("ij,ij->i", moves.step[own], headings[beside]) / metres[own]
        pairs = (2 * own.astype(np.int64) + (alignment < 0)) * len(along) + beside
        return pairs[np.abs(alignment) > _LEAST_ALIGNMENT]

    found = in_parallel(match, slices(len(samples), _SAMPLES_PER_TASK), progress)
    return np.divmod(pd.unique(np.concatenate([move[:0], *found])), 2 * len(along))
