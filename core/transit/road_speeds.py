"""How fast each street is driven in each period, from the buses on it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from ..arrays import Floats, Geometries, Integers, Mask
from ..geometry.street_graph import StreetGraph
from ..progress import Progress
from ..ranges import spread
from ..threads import in_parallel, slices
from .periods import PERIODS

ALL_DAY = len(PERIODS)
"""The period of a trip with no time."""
USUAL_KM_PER_HOUR = 30.0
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

    start: Floats
    step: Floats
    speed: Floats
    period: Integers

    @classmethod
    def of(cls, vehicle: Integers, seconds: Floats, xy: Floats, period: Integers) -> "BusMoves":
        rows = np.flatnonzero((vehicle >= 0) & np.isfinite(seconds) & np.isfinite(xy[:, 0]))
        rows = rows[np.lexsort((seconds[rows], vehicle[rows]))]
        step, gap = np.diff(xy[rows], axis=0), np.diff(seconds[rows])
        speed = np.hypot(*step.T) / np.maximum(gap, 1e-9)
        moving = (np.diff(vehicle[rows]) == 0) & (gap == np.clip(gap, *_SECONDS_BETWEEN))
        moving &= speed == np.clip(speed, *_METRES_A_SECOND)
        first = rows[:-1][moving]
        return cls(xy[first], step[moving], speed[moving], period[first])


@dataclass(frozen=True)
class Speeds:
    metres_a_second: Floats
    """By period (and all day) and lane: each segment as drawn, then each the other way."""
    measured: Mask
    """The same: where buses gave the speed."""
    elsewhere: Floats
    """By period: that of streets with neither buses nor a speed of their own."""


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
        move, lane = _passes(graph, moves, progress)
        speed = pd.Series(moves.speed[move])
        for cells in (
            moves.period[move] * speeds.shape[1] + lane,
            ALL_DAY * speeds.shape[1] + lane,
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


def measured_lanes(graph: StreetGraph, speeds: Speeds) -> tuple[dict[str, Floats], Geometries]:
    """The speeds in km/h of each direction that buses timed, and its line in that direction."""
    lanes = np.flatnonzero(speeds.measured[ALL_DAY])
    against, segment = np.divmod(lanes, len(graph.start))
    *by_period, all_day = 3.6 * speeds.metres_a_second[:, lanes]
    columns = {f"speed_{name}": each for name, each in zip(PERIODS, by_period, strict=True)}
    lines = graph.segments[segment]
    return {"speed": all_day} | columns, np.where(against, shapely.reverse(lines), lines)


def _passes(graph: StreetGraph, moves: BusMoves, progress: Progress) -> tuple[Integers, Integers]:
    """Each move with each lane that it runs beside and along."""
    along = graph.nodes[graph.end] - graph.nodes[graph.start]
    segment, marks = _beads(graph.nodes[graph.start], along)
    tree, headings = KDTree(marks, balanced_tree=False), along / graph.length[:, None]
    metres = np.hypot(*moves.step.T)
    kept = np.arange(len(metres))[:: 1 + int((1 + metres / _SPACING).sum() // _MOST_SAMPLES)]
    move, samples = _beads(moves.start[kept], moves.step[kept])
    move = kept[move]

    def match(part: slice) -> Integers:
        gap, mark = tree.query(samples[part], distance_upper_bound=_REACH)
        own, beside = move[part][np.isfinite(gap)], segment[mark[np.isfinite(gap)]]
        alignment = np.einsum("ij,ij->i", moves.step[own], headings[beside]) / metres[own]
        pairs = (2 * own.astype(np.int64) + (alignment < 0)) * len(along) + beside
        return pairs[np.abs(alignment) > _LEAST_ALIGNMENT]

    found = in_parallel(match, slices(len(samples), _SAMPLES_PER_TASK), progress)
    return np.divmod(pd.unique(np.concatenate([move[:0], *found])), 2 * len(along))


def _beads(start: Floats, step: Floats) -> tuple[Integers, Floats]:
    """Evenly spaced points along straight lines, with the line of each."""
    count = np.ceil(np.hypot(*step.T) / _SPACING).astype(int)
    line, place = spread(np.zeros_like(count), count)
    return line, start[line] + ((place + 0.5) / count[line])[:, None] * step[line]
