"""The stops, times, distances and waits of stages whose two ends are settled."""

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from ...arrays import Array, Floats, Integers
from ...networks.transit.network import TransitNetwork
from ...networks.transit.timetable import Timetable
from ...ranges import group_starts, take_or_fill
from ..periods import Periods
from .alighting import TAP_OUT
from .boarding import OBSERVED, PLANNED
from .planned_runs import planned_calls

TIMINGS = ("tap-out", "GPS", "timetable", "speed")
_RAIL_SPEED_FACTOR = 2.0


def measure_rides(
    stages: pd.DataFrame,
    calls: pd.DataFrame,
    network: TransitNetwork,
    periods: Periods,
    speed: float,
) -> pd.DataFrame:
    """Adds `board_stop`, `alight_stop`, `metres`, `alight_seconds`, `timing` and `headway`.

    `speed`, in metres a second, times the bus rides that nothing else does.
    """
    board, alight = stages.board.to_numpy(), stages.alight.to_numpy()

    def at(name: str, rows: Integers, missing: float = np.nan) -> Array:
        return take_or_fill(calls[name].to_numpy(), rows, missing)

    tapped_out = (stages.rule == TAP_OUT).to_numpy()
    on = at("stop", board, -1)
    off = np.where(tapped_out & (alight < 0), stages.exit_stop, at("stop", alight, -1))
    metres = at("metres", alight) - at("metres", board)
    by_rail = take_or_fill(network.lines.rail.to_numpy(), stages.line.to_numpy(), False)
    unmeasured = by_rail & np.isnan(metres) & (off >= 0)
    metres[unmeasured] = _rail_metres(network, on[unmeasured], off[unmeasured])
    straight = np.hypot(*(take_or_fill(network.xy, off) - take_or_fill(network.xy, on)).T)
    metres = np.where(np.isfinite(metres), metres, straight)

    start, source = stages.seconds.to_numpy(), at("source", board, -1)
    timings = np.array(
        [
            np.where(tapped_out, stages.exit_seconds, np.nan),
            np.where(source == OBSERVED, at("arrival", alight), np.nan),
            np.where(
                source == PLANNED, start + at("arrival", alight) - at("departure", board), np.nan
            ),
            start + metres / (speed * np.where(by_rail, _RAIL_SPEED_FACTOR, 1)),
        ]
    )
    usable = (timings > start) & (off >= 0)
    timing = np.where(usable.any(axis=0), usable.argmax(axis=0), -1)
    end = np.where(timing >= 0, timings[timing, np.arange(len(stages))], np.nan)
    # The ride was over when the card was next tapped.
    goes_on = np.append(~group_starts(stages.card.to_numpy())[1:], False) & (
        np.roll(start, -1) > start
    )
    end = np.where(goes_on & (timing > 0), np.minimum(end, np.roll(start, -1)), end)

    direction = take_or_fill(calls.direction.cat.codes.to_numpy(), board)
    direction[np.isnan(at("metres", board))] = np.nan  # the line's stops are in no order
    rides = stages.assign(
        direction=direction, board_stop=on, alight_stop=off, metres=metres, rail=by_rail
    )
    rides = rides.assign(alight_seconds=end.round(), timing=timing, headway=at("headway", board))
    gated = rides[by_rail & (on >= 0) & rides.headway.isna()]
    if network.timetable is not None and len(gated):
        rides.loc[gated.index, "headway"] = _rail_headways(
            gated, network, network.timetable, periods
        )
    return rides


def _rail_metres(network: TransitNetwork, on: Integers, off: Integers) -> Floats:
    """By the shortest way along the railways; infinite where none is known."""
    railways = [pattern for pattern in network.railways if pattern.is_ordered]
    if not railways or not len(on):
        return np.full(len(on), np.inf)
    at = network.stations
    links = [np.c_[at[p.stops[:-1]], at[p.stops[1:]], np.diff(p.metres)] for p in railways]
    start, end, metres = pd.DataFrame(np.vstack(links)).drop_duplicates([0, 1]).to_numpy().T
    stations, ends = np.unique(np.concatenate([start, end, at[on], at[off]]), return_inverse=True)
    start, end, on, off = np.split(ends, np.cumsum([len(start), len(end), len(on)]))
    graph = csr_matrix((metres, (start, end)), (len(stations),) * 2)
    entries, entry = np.unique(on, return_inverse=True)
    return dijkstra(graph, directed=False, indices=entries)[entry, off]


def _rail_headways(
    rides: pd.DataFrame, network: TransitNetwork, timetable: Timetable, periods: Periods
) -> pd.Series:
    """Gates do not say which train was taken, so a station has the median of its lines."""
    found, lines, at = [], np.flatnonzero(network.lines.rail), network.stations
    for _, taps in rides.groupby("day"):
        calls = planned_calls(taps, timetable, lines, periods)
        usual = calls.groupby([at[calls.stop], "period"]).headway.median()
        wanted = pd.MultiIndex.from_arrays([at[taps.board_stop], taps.period])
        found.append(usual.reindex(wanted).set_axis(taps.index))
    return pd.concat(found)
