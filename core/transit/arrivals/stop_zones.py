"""When a tracked vehicle entered and left the zone round each stop."""

import numpy as np
import pandas as pd

from ...arrays import Array, Floats, Integers, Mask
from ...networks.transit.network import STOP_AREA_RADIUS, TransitNetwork
from ...ranges import expand_ranges, group_starts
from .map_matching import MatchedPings

_USUAL_SPEED, _BRISK_SPEED = 5.0, 10.0
"""Metres a second, for the unseen stretch between the pings of two runs."""
_SHORTEST_RUN = 3
_FALSE_START = 0.1


class StopZones:
    """Each pattern's stops, with the stretch of the way on which a vehicle is at each."""

    def __init__(self, network: TransitNetwork, radius: float) -> None:
        patterns = network.patterns
        self.count = np.array([len(pattern.stops) for pattern in patterns])
        self.first = self.count.cumsum() - self.count
        self.line = np.array([pattern.line for pattern in patterns], np.int32)
        self.direction = pd.factorize(pd.Series([(p.line, p.direction) for p in patterns]))[0]
        self.stop = np.concatenate([pattern.stops for pattern in patterns]).astype(np.int32)
        self.metres = np.concatenate([pattern.metres for pattern in patterns])
        last = self.first + self.count - 1
        self.length = self.metres[last]
        self.xy = network.xy
        self.start_xy, self.end_xy = self.xy[self.stop[self.first]], self.xy[self.stop[last]]
        half = np.diff(self.metres, append=0) / 2
        half[last] = np.inf
        self.enter = self.metres - np.minimum(radius, np.roll(half, 1))
        self.leave = self.metres + np.minimum(radius, half)

    def visits(
        self, matched: MatchedPings, seconds: Floats, trace: Integers, longest_gap: float
    ) -> tuple[pd.DataFrame, int]:
        """The visits, and how many pings lie on their runs."""
        pattern, ping_run = matched.pattern[matched.starts_run], np.cumsum(matched.starts_run) - 1
        run_trace = trace[matched.starts_run]
        run, seconds, metres = self._with_turns(matched, ping_run, seconds, trace, longest_gap)
        # An offset for each run keeps the distances rising, so one binary search serves all runs.
        origin = np.append(0, np.cumsum(self.length[pattern] + 1e4))[:-1]
        reached = np.maximum.accumulate(origin[run] + metres)
        not_past = np.minimum.accumulate((origin[run] + metres)[::-1])[::-1]
        edges = np.searchsorted(run, np.arange(len(pattern) + 1))
        first, last = edges[:-1], edges[1:] - 1

        owner, call = expand_ranges(self.first[pattern], self.count[pattern])
        enter, leave = origin[owner] + self.enter[call], origin[owner] + self.leave[call]
        passed = (leave >= not_past[first[owner]]) & (enter <= reached[last[owner]])
        stops = np.bincount(owner[passed], minlength=len(pattern))
        is_run = self._are_runs(pattern, stops, metres[first], metres[last], run_trace)
        owner, call, enter, leave = (v[passed & is_run[owner]] for v in (owner, call, enter, leave))

        def time_at(curve: Floats, metres_at: Floats, after: Integers) -> Floats:
            low, high = (k.clip(first[owner], last[owner]) for k in (after - 1, after))
            share = (metres_at - curve[low]) / np.maximum(curve[high] - curve[low], 1e-9)
            return np.round(seconds[low] + share * (seconds[high] - seconds[low]))

        arrival = time_at(reached, enter, np.searchsorted(reached, enter))
        departure = time_at(not_past, leave, np.searchsorted(not_past, leave, "right"))
        # Where a run starts from the stop area in which the last one ended, the layover is its own.
        new = np.flatnonzero(group_starts(owner))[1:]
        apart = np.hypot(*(self.xy[self.stop[call[new]]] - self.xy[self.stop[call[new - 1]]]).T)
        new = new[(apart < STOP_AREA_RADIUS) & (run_trace[owner[new]] == run_trace[owner[new - 1]])]
        arrival[new] = departure[new - 1] = arrival[new - 1]
        next_arrival = np.where(np.diff(owner, append=-1) == 0, np.roll(arrival, -1), np.inf)
        visits = {
            "run": owner,
            "line": self.line[pattern[owner]],
            "pattern": pattern[owner].astype(np.int32),
            "call": (call - self.first[pattern[owner]]).astype(np.int32),
            "stop": self.stop[call],
            "metres": self.metres[call],
            "arrival": arrival,
            "departure": np.maximum(arrival, np.minimum(departure, next_arrival)),
        }
        return pd.DataFrame(visits), int(is_run[ping_run].sum())

    def _are_runs(
        self, pattern: Integers, stops: Integers, start: Floats, end: Floats, trace: Integers
    ) -> Mask:
        """On the way to its layover a bus may pass the first stops, and then come round again."""
        early = _FALSE_START * self.length[pattern]
        again = ~group_starts(self.direction[pattern], trace) & (start < early)
        false_start = (end < early) & np.roll(again, -1)
        return (stops >= np.minimum(_SHORTEST_RUN, self.count[pattern])) & ~false_start

    def _with_turns(
        self,
        matched: MatchedPings,
        run: Integers,
        seconds: Floats,
        trace: Integers,
        longest_gap: float,
    ) -> tuple[Integers, Floats, Floats]:
        """The pings, and points that carry both runs to where the vehicle turned.

        That is the terminus if it could have got there between two pings, and else the further
        of those pings.
        """
        new = np.flatnonzero(matched.starts_run)[1:]
        old, gap = matched.pattern[new - 1], seconds[new] - seconds[new - 1]
        before, done = matched.metres[new - 1], matched.metres[new]
        rest = self.length[old] - before
        link = np.hypot(*(self.start_xy[matched.pattern[new]] - self.end_xy[old]).T)
        unseen = rest + link + done
        follows = (trace[new] == trace[new - 1]) & (gap <= longest_gap)
        most = np.where(follows, _BRISK_SPEED * np.maximum(gap, 30), -1)
        at_terminus, out, back = unseen <= most, matched.lead_out - before, done - matched.lead_in
        pace = np.minimum(gap / np.maximum(unseen, 1), 1 / _USUAL_SPEED)
        end = seconds[new - 1] + rest * pace
        points = (  # whether it is added, and its run, time and distance
            (at_terminus, run[new] - 1, end, self.length[old]),
            (at_terminus, run[new], end + link * pace, np.zeros(len(new))),
            (at_terminus, run[new], seconds[new] - done * pace, np.zeros(len(new))),
            (
                ~at_terminus & (out > 0) & (out <= most),
                run[new] - 1,
                seconds[new],
                matched.lead_out,
            ),
            (
                ~at_terminus & (back > 0) & (back <= most),
                run[new],
                seconds[new - 1],
                matched.lead_in,
            ),
        )
        columns: list[Array] = [np.column_stack(each).ravel() for each in zip(*points, strict=True)]
        wanted, more_runs, more_seconds, more_metres = columns
        at = new.repeat(len(points))[wanted]
        return (
            np.insert(run, at, more_runs[wanted]),
            np.insert(seconds, at, more_seconds[wanted]),
            np.insert(matched.metres, at, more_metres[wanted]),
        )
