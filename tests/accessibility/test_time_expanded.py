"""RAPTOR against a plain Dijkstra on the time-expanded graph of random small feeds."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.timetables import TUESDAY, timetable, to_metres
from urbimetry.core.accessibility import travel_times
from urbimetry.core.networks import Routing, read_gtfs
from urbimetry.core.progress import Progress

EIGHT = 8 * 3600


def random_trips(random, stops):
    """Lists of a stop, its time, and whether riders may board and alight. Trips overtake."""
    trips = {}
    for line in "abcde":
        served = random.choice(stops, random.integers(2, 7))
        rules = random.random((2, len(served))) > 0.1
        for number in range(random.integers(1, 6)):
            hops = random.choice([0, 60, 90, 200, 420], len(served))
            times = EIGHT + 30 * random.integers(-10, 80) + hops.cumsum()
            trips[f"{line}{number}"] = list(zip(served, times, *rules, strict=True))
    return trips


def earliest_arrivals(trips, change, access, egress, start, most_rides):
    """A node for each arrival and departure with each count of rides. An edge costs its time."""
    graph, events = nx.DiGraph(), [(t, n, *c) for t in trips for n, c in enumerate(trips[t])]
    graph.add_node("start")
    for trip, number, stop, time, may_board, may_alight in events:
        if may_board and start + access[stop] + 60 <= time:
            graph.add_edge("start", ("leaves", trip, number, 1), weight=time - start)
        for rides in range(1, most_rides + 1):
            arrives, leaves = (("arrives", trip, number, rides), ("leaves", trip, number, rides))
            graph.add_edge(arrives, leaves, weight=0)
            if number + 1 < len(trips[trip]):
                hop = trips[trip][number + 1][1] - time
                graph.add_edge(leaves, ("arrives", trip, number + 1, rides), weight=hop)
            if not may_alight:
                continue
            for end, walk in enumerate(egress[stop]):
                graph.add_edge(arrives, end, weight=walk)
            for other, call, there, then, boards, _ in events if rides < most_rides else ():
                if boards and time + change(trip, stop, other, there) <= then:
                    graph.add_edge(arrives, ("leaves", other, call, rides + 1), weight=then - time)
    return nx.single_source_dijkstra_path_length(graph, "start")


@settings(max_examples=60)
@given(
    st.integers(0, 10**6),
    st.sampled_from([0, 3, 4]),
    st.integers(1, 4),
    st.sampled_from([0, 500, 1100]),
)
def test_times_equal_a_time_expanded_dijkstra(tmp_path_factory, seed, window, most_rides, max_walk):
    random = np.random.default_rng(seed)
    stops = dict(zip("ABCDEFGH", random.uniform(0, 3000, (8, 2)), strict=True))
    xy, trips = random.uniform(0, 3000, (4, 2)), random_trips(random, list(stops))
    rules = {
        (*random.choice(list(stops), 2), random.choice(["", "a", "b"])): random.choice(
            [0, 150, 400, np.inf]
        )
        for _ in range(10)
    }

    def walk(one, other):
        metres = np.hypot(*(one - other))
        return round(0.75 * metres) if metres <= (max_walk or np.inf) else np.inf

    def change(trip, stop, other, there):
        usual = rules.get((stop, there, ""), walk(stops[stop], stops[there]) + 60)
        return rules.get((stop, there, other[0]), usual)

    expected = {}
    egress = {stop: [walk(stops[stop], end) for end in xy] for stop in stops}
    for origin, here in enumerate(xy):
        access = {stop: walk(here, stops[stop]) for stop in stops}
        starts = EIGHT + 60 * np.arange(max(window, 1))
        found = [earliest_arrivals(trips, change, access, egress, s, most_rides) for s in starts]
        for end, there in enumerate(xy):
            seconds = np.median([min(each.get(end, np.inf), walk(here, there)) for each in found])
            if np.isfinite(seconds):
                expected[origin + 1, end + 1] = seconds / 60

    written = {
        trip: ", ".join(
            f"{stop} {pd.Timestamp(time, unit='s'):%H:%M:%S}"
            + " -on" * (not on)
            + " -off" * (not off)
            for stop, time, on, off in calls
        )
        for trip, calls in trips.items()
    }
    transfers = "from_stop_id,to_stop_id,to_route_id,transfer_type,min_transfer_time"
    for key, seconds in rules.items():
        kind = {0: "1,", np.inf: "3,"}.get(seconds, f"2,{seconds}")
        transfers += f"\n{','.join(key)},{kind}"
    path = timetable(
        tmp_path_factory.getbasetemp() / "random.zip", written, stops, transfers=transfers
    )
    routing = Routing(
        TUESDAY, window=window, max_rides=most_rides, max_walk=max_walk, detour=1, max_minutes=300
    )
    network = read_gtfs(path, to_metres)
    places = pd.DataFrame(xy, columns=["x", "y"])
    times = travel_times(places, network=network, routing=routing, progress=Progress()).times
    assert times.set_index(["origin", "destination"]).minutes.to_dict() == pytest.approx(
        expected, abs=1e-3
    )
    parts = times.walk_minutes + times.wait_minutes + times.ride_minutes
    np.testing.assert_allclose(parts, times.minutes, atol=0.002)
    assert (times.wait_minutes >= 0).all()
    assert (times.rides <= most_rides).all()
