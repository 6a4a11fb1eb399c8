from itertools import islice

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from qgis.core import QgsProcessingException

from support import Log, frame, layer, run
from support.sample import SIZE
from urbimetry.core.networks.streets.network import StreetNetwork
from urbimetry.core.networks.streets.routes import Router
from urbimetry.core.progress import Progress
from urbimetry.core.tables import read_frame
from urbimetry.core.transit.road_speeds import ALL_DAY, road_speeds
from urbimetry.sample.city import City
from urbimetry.sample.transit.buses import road_speed

CORNER = np.array([500_000, 5_000_000])
SQUARE = [[(0, 0), (1000, 0)], [(1000, 0), (1000, 500), (0, 500), (0, 0)]]


def lines(coordinates):
    return [points and shapely.LineString(CORNER + points) for points in coordinates]


def route(trips, streets=SQUARE, fields=None, log=None, times=None, **parameters):
    roads = layer(fields or {"n": range(len(streets))}, lines(streets), name="streets")
    columns = {"departure": times} if times else {"n": range(len(trips))}
    result = run("carroutes", log, INPUT=layer(columns, lines(trips)), ROADS=roads, **parameters)
    return frame(result["ROUTES" if "ROUTES" in parameters else "OUTPUT"])


@given(st.integers(0, 10_000), st.integers(0, 6))
def test_routes_equal_those_of_networkx(seed, paths):
    random, grid = np.random.default_rng(seed), nx.grid_2d_graph(6, 6)
    xy = {node: 100 * np.array(node) + random.uniform(-25, 25, 2) for node in grid}
    edges = [edge for edge in grid.edges if random.random() < 0.85]
    signs, speeds = random.choice([0, 0, 0, 1, -1], len(edges)), random.uniform(10, 60, len(edges))
    graph = nx.DiGraph()
    for (a, b), sign, speed in zip(edges, signs, speeds, strict=True):
        metres = np.hypot(*(xy[a] - xy[b]))
        arcs = [(a, b)] * int(sign >= 0) + [(b, a)] * int(sign <= 0)
        graph.add_edges_from(arcs, metres=metres, minutes=0.06 * metres / speed)
    nodes = sorted(max(nx.strongly_connected_components(graph), key=len))
    trips = [(nodes[a], nodes[b]) for a, b in random.integers(0, len(nodes), (8, 2))]

    streets = {"oneway": signs, "geometry": shapely.linestrings([[xy[a], xy[b]] for a, b in edges])}
    roads = StreetNetwork.read(
        read_frame(pd.DataFrame(streets), progress=Progress()), "car", Progress()
    )
    timed = road_speeds(roads.graph, None, speeds[roads.graph.line], None, Progress())
    origin, destination = (np.array([xy[trip[end]] for trip in trips]) for end in (0, 1))
    found = Router(roads, timed, paths, 1).route(
        origin, destination, np.full(8, ALL_DAY), Progress()
    )
    for trip, minutes, metres in zip(trips, found.minutes, found.metres, strict=True):
        ways = islice(
            nx.shortest_simple_paths(graph, *trip, "metres" if paths else "minutes"), paths or 1
        )
        totals = [[nx.path_weight(graph, way, w) for w in ("minutes", "metres")] for way in ways]
        assert [minutes, metres] == pytest.approx(
            min(t for t in totals if t[1] <= 2 * totals[0][1])
        )


def test_trips_join_the_nearest_street_between_its_vertices():
    found = route([[(200, -30), (700, 20)], [(1020, 100), (900, -5)], [(300, 9), (300, -9)]])
    np.testing.assert_allclose(found.car_distance, [500, 200, 0], atol=1e-6)
    np.testing.assert_allclose(found.car_minutes, [1, 0.4, 0], atol=1e-9)


@pytest.mark.parametrize(
    ("values", "there", "back"),
    [
        (["yes", None], 500, 2500),
        ([-1, 0], 2500, 500),
        ([True, False], 500, 2500),
        (["T", "B"], 2500, 500),
        ([" No", "no"], 500, 500),
    ],
)
def test_one_way_streets_are_honoured(values, there, back):
    found = route([[(200, 0), (700, 0)], [(700, 0), (200, 0)]], fields={"OneWay": values})
    np.testing.assert_allclose(found.car_distance, [there, back])


def test_openstreetmaps_lines_give_one_way_streets_and_no_footways():
    tags = {"highway": ["primary", "service", "footway"]}
    tags["other_tags"] = ['"lanes"=>"2","oneway"=>"yes"', '"oneway:bus"=>"yes"', None]
    found = route([[(700, 0), (200, 0)]], [*SQUARE, [(1000, 0), (500, -99), (0, 0)]], tags)
    assert found.car_distance[0] == pytest.approx(2500)


def test_a_street_drawn_once_each_way_runs_both_ways():
    streets = [*SQUARE, [(1000, 0), (400, 0), (0, 0)]]
    found = route([[(200, 0), (700, 0)], [(700, 0), (200, 0)]], streets, {"oneway": [1, 0, 1]})
    np.testing.assert_allclose(found.car_distance, [500, 500])


def test_a_bridge_joins_nothing_below_it():
    bridge = [(500, 500), (500, -200)]
    assert route([[(500, -200), (400, 0)]], [*SQUARE, bridge]).car_distance[0] == pytest.approx(
        2100
    )


def test_a_trip_passes_over_a_scrap_of_street_that_is_cut_off():
    found = route([[(300, 100), (1000, 0)]], [*SQUARE, [(280, 100), (320, 100)]])
    assert found.car_distance[0] == pytest.approx(700)


def test_trips_with_no_route_get_null_and_are_counted():
    log, trips = Log(), [[(0, 0), (900, 0)], [(900, 0), (0, 0)], [(0, 0), (0, 5000)], None]
    found = route(trips, SQUARE[:1], {"oneway": ["yes"]}, log)
    np.testing.assert_equal(found.car_distance.to_numpy(), [900, np.nan, np.nan, np.nan])
    for cause in ("with no line", "with an end over 1,000 m", "that no route serves"):
        assert f"1 trips {cause}" in log.text


def test_the_route_follows_the_streets():
    found = route([[(900, -20), (1010, 400)]], ROUTES="memory:")
    expected = lines([[(900, 0), (1000, 0), (1000, 400)]])[0]
    assert shapely.equals_exact(found.geometry[0], expected, 1e-6)


def pings(runs, zone=""):
    """Along the square's south side, every 20 s, after a layover: hour, m/s and direction."""
    tables = []
    for number, (hour, speed, way) in enumerate(runs * 5):
        along = np.append(np.zeros(30), np.arange(0, 1001, 20 * speed))
        stamps = pd.Timestamp(2024, 3, 4, hour) + pd.to_timedelta(20 * np.arange(len(along)), "s")
        x = along if way > 0 else 1000 - along
        tables.append(pd.DataFrame({"vehicle": number, "time": stamps.astype(str) + zone, "x": x}))
    table = pd.concat(tables).sample(frac=1, random_state=1)
    return layer(table, [CORNER + np.array([x, 8]) for x in table.x], name="pings")


def test_buses_time_a_street_by_period_and_direction():
    gps, east = pings([(8, 5, 1), (12, 10, 1), (8, 12.5, -1)]), [(0, 0), (600, 0)]
    times = [f"2024-03-05 {hour}:15" for hour in ("07", "14", "07", "07")]
    found = route([east, east, east[::-1], [(0, 0), (0, 500)]], times=times, GPS=gps, SPEED=60)
    np.testing.assert_allclose(found.car_minutes, [2, 1, 0.8, 0.5])
    assert list(found.bus_timed) == [1, 1, 1, 0]


@pytest.mark.parametrize("paths", [3, 0])
def test_the_same_trip_takes_another_way_in_the_peak(paths):
    gps, trip = pings([(8, 2, 1), (12, 10, 1)]), [(0, 0), (1000, 0)]
    streets = [SQUARE[0], [(1000, 0), (1000, 200), (0, 200), (0, 0)]]
    times = ["2024-03-05 07:15", "2024-03-05 14:15"]
    found = route([trip, trip], streets, times=times, GPS=gps, SPEED=30, PATHS=paths)
    np.testing.assert_allclose(found.car_distance, [1400, 1000])


def test_cars_can_be_made_faster_than_the_buses():
    found = route([[(0, 0), (600, 0)]], GPS=pings([(8, 5, 1)]), SPEED_FACTOR=1.25)
    assert found.car_minutes[0] == pytest.approx(1.6)


def test_positions_in_utc_are_put_on_the_clock_of_the_trips():
    gps = pings([(0, 5, 1), (4, 10, 1)], "Z")
    found = route([[(0, 0), (600, 0)]], times=["2024-03-05T07:15+08:00"], GPS=gps)
    assert found.car_minutes[0] == pytest.approx(2)


def test_the_sample_citys_speeds_are_recovered(city):
    found = frame(city.result("carroutes")["SPEEDS"])
    middles = shapely.get_coordinates(shapely.centroid(found.geometry))
    for period, hour in (("morning", 7.4), ("midday", 12.5)):
        ratio = found[f"speed_{period}"] / (3.6 * road_speed(City(SIZE), middles, hour * 3600))
        assert 0.7 < ratio.median() < 0.85  # the buses halt at their stops


@pytest.mark.parametrize(
    ("trip", "parameters", "message"),
    [
        (
            [(0, 0), (9, 0)],
            {"fields": {"oneway": ["T", "F"]}},
            "'streets', field 'oneway'.*'f', 't'",
        ),
        ([(0, 9000), (9, 9000)], {}, "no trip has a route on 'streets'"),
        (
            [(0, 0), (9, 0)],
            {"streets": [[(0, 300), (900, 300)]], "GPS": True},
            "'pings'.*no street",
        ),
    ],
)
def test_faults_are_named(trip, parameters, message):
    gps = {"GPS": pings([(8, 5, 1)])} if "GPS" in parameters else {}
    with pytest.raises(QgsProcessingException, match=message):
        route([trip], **parameters | gps)


def test_a_table_with_the_coordinates_of_both_ends_is_routed():
    ends = ["ORIGIN_X_FIELD", "ORIGIN_Y_FIELD", "DESTINATION_X_FIELD", "DESTINATION_Y_FIELD"]
    trips = layer({"a": [500_100], "b": 5_000_000, "c": 500_900, "d": 5_000_000})
    streets = layer({"n": [1, 2]}, lines(SQUARE))
    fields = dict(zip(ends, "abcd", strict=True))
    result = run("carroutes", INPUT=trips, ROADS=streets, CRS=streets.crs(), **fields)
    assert list(frame(result["OUTPUT"]).car_distance) == pytest.approx([800])
