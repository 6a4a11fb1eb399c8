"""Who may take a 1,000 m shortcut, and who has to go 3,000 m round."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from qgis.core import QgsProcessingException
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from support import Log, frame, layer, run
from support.timetables import streets, trip
from urbimetry.core.accessibility import travel_times
from urbimetry.core.networks.streets.dijkstra import Search, timed_graph
from urbimetry.core.progress import Progress

ROUND, SHORTCUT = [(0, 0), (0, 1000), (1000, 1000), (1000, 0)], [(0, 0), (1000, 0)]
WALK, BICYCLE, CAR = 1, 2, 3


def ways(columns):
    """For walking, cycling and driving: whether the shortcut is taken east, and west."""
    roads = pd.DataFrame(columns).assign(geometry=[*map(shapely.LineString, (ROUND, SHORTCUT))])
    ends = pd.DataFrame({"x": [0, 1000], "y": 0})
    found = []
    for mode in ("walk", "bicycle", "car"):
        metres = travel_times(ends, streets=roads, mode=mode, progress=Progress()).times.distance
        found.append(">" * int(metres[1] == 1000) + "<" * int(metres[2] == 1000) or "-")
    return " ".join(found)


@pytest.mark.parametrize(
    ("tags", "expected"),
    [
        ("highway=residential", ">< >< ><"),
        ("railway=rail", "- - -"),
        ("highway=construction foot=yes", "- - -"),
        ("highway=lava_tube", "- - -"),
        ("highway=motorway", "- - >"),
        ("highway=motorway oneway=no", "- - ><"),
        ("highway=trunk motorroad=yes", "- - ><"),
        ("highway=primary junction=roundabout", ">< > >"),
        ("highway=primary oneway=-1", ">< < <"),
        ("highway=primary oneway=yes;no", ">< > >"),
        ("highway=primary oneway=yse", ">< > >"),
        ("highway=primary oneway=yes oneway:bicycle=no", ">< >< >"),
        ("highway=primary oneway=yes cycleway=opposite_lane", ">< >< >"),
        ("highway=primary access=no", "- - -"),
        ("highway=primary access=private foot=yes bicycle=designated", ">< >< -"),
        ("highway=primary access=destination", ">< >< ><"),
        ("highway=primary motor_vehicle=no", ">< >< -"),
        ("highway=primary vehicle=no motorcar=yes", ">< - ><"),
        ("highway=primary foot=no bicycle=no", "- - ><"),
        ("highway=cycleway", ">< >< -"),
        ("highway=footway access=yes", ">< - -"),
        ("highway=footway bicycle=yes", ">< >< -"),
    ],
)
@pytest.mark.parametrize("form", ["fields", "other_tags", "tags"])
def test_tags_open_and_close_a_way_wherever_they_are_kept(tags, expected, form):
    tags = dict(tag.split("=") for tag in tags.split())
    columns = {"highway": ["residential", tags.pop("highway", None)]}
    if form == "fields":
        columns |= {key: [None, value] for key, value in tags.items()}
    else:
        packed = ",".join(f'"{key}"=>"{value}"' for key, value in tags.items())
        columns[form] = ['"lit"=>"yes"', packed if form == "other_tags" else json.dumps(tags)]
    assert ways(columns) == expected


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"fclass": ["residential", "primary"], "oneway": ["B", "T"]}, ">< < <"),
        ({"highway": ["residential", "['primary', 'trunk']"], "oneway": [False, True]}, ">< > >"),
        ({"class": ["local", "motorway"], "type": ["highway=road", "highway=trunk"]}, ">< >< ><"),
        ({"class": ["Residential", "Arterial"], "access": ["Full", "Limited"]}, ">< >< ><"),
        ({"class": ["A Road", "Motorway"]}, "- - ><"),
        ({"highway": ["residential", None], "osm_id": [1, None]}, ">< >< ><"),
    ],
    ids=[
        "Geofabrik",
        "OSMnx",
        "osmlayers",
        "a city's own",
        "one line for both carriageways",
        "a street drawn in",
    ],
)
def test_other_tools_exports_are_understood(columns, expected):
    assert ways(columns) == expected


@pytest.mark.parametrize(
    ("highway", "limit", "km_per_hour"),
    [
        ("residential", "30 mph", 48.28),
        ("residential", "60", 60),
        ("residential", "50;40", 40),
        ("residential", "DE:urban", 50),
        ("primary", "signals", 50),
        ("primary", "0", 50),
        ("motorway", "none", 90),
        ("living_street", None, 10),
    ],
)
def test_cars_drive_at_the_limit_or_by_the_class_of_the_road(highway, limit, km_per_hour):
    roads = streets([SHORTCUT], highway=[highway], maxspeed=[limit])
    assert trip(*SHORTCUT, ROADS=roads, MODE=CAR).minutes == pytest.approx(
        60 / km_per_hour, abs=1e-3
    )
    routed = frame(run("carroutes", INPUT=streets([SHORTCUT]), ROADS=roads)["OUTPUT"])
    assert routed.car_minutes[0] == pytest.approx(60 / km_per_hour, abs=1e-3)


def test_a_speed_field_may_mix_units_and_decimal_commas():
    roads = streets([SHORTCUT, [(1000, 0), (2000, 0)]], v=["30 mph", "7,5"])
    found = trip((0, 0), (2000, 0), ROADS=roads, MODE=CAR, SPEED_FIELD="v")
    assert found.minutes == pytest.approx(60 / 48.28 + 8, abs=1e-3)


@pytest.mark.parametrize("empty", [np.nan, ""])
def test_a_speed_field_with_no_value_is_refused(empty):
    given = {"ROADS": streets([SHORTCUT], v=[empty]), "SPEED_FIELD": "v"}
    with pytest.raises(QgsProcessingException, match=r"'v'.*every value is empty"):
        run("carroutes", INPUT=streets([SHORTCUT]), **given)
    with pytest.raises(QgsProcessingException, match=r"'v'.*every value is empty"):
        trip(*SHORTCUT, MODE=CAR, **given)


def test_cyclists_push_along_a_footway_and_everyone_walks_to_the_street():
    roads = streets([SHORTCUT, [(1000, 0), (1400, 0)]], highway=["residential", "footway"])
    found = trip((0, 80), (1400, 0), ROADS=roads, MODE=BICYCLE)
    assert [found.minutes, found.distance] == [1 + 4 + 5, 1480]


@pytest.mark.parametrize(("tag", "metres"), [("bridge", 3000), ("tunnel", 3000), ("lit", 1000)])
@pytest.mark.parametrize("miss", [0, 0.02])
def test_a_bridge_or_tunnel_joins_the_streets_only_at_its_ends(tag, metres, miss):
    below, above = [(0, 0), (250, 0), (1000, 0)], [(250, -100), (250, miss), (250, 1000)]
    roads = streets(
        [below, above, [(1000, 0), (1000, 1000), (250, 1000)]], **{tag: ["no", "yes", None]}
    )
    assert trip((0, 0), (250, 750), ROADS=roads, MODE=WALK).distance == pytest.approx(
        metres, abs=0.1
    )


def test_the_layers_of_a_drawing_are_no_levels():
    cross = [[(0, 0), (500, 0), (1000, 0)], [(500, -500), (500, 0), (500, 500)]]
    assert trip((0, 0), (500, 500), ROADS=streets(cross, layer=[1, 2]), MODE=WALK).distance == 1000


def test_a_house_above_a_tunnel_is_reached_from_the_street():
    roads = streets([ROUND, SHORTCUT], tunnel=[None, "yes"])
    assert trip((100, 30), (0, 500), ROADS=roads, MODE=WALK).distance == 100 + 470


def test_an_island_keeps_its_own_streets_and_is_out_of_reach_of_the_rest():
    roads, log = streets([ROUND, [(0, -300), (1000, -300)]]), Log()
    assert trip((0, -300), (800, -300), ROADS=roads, MODE=WALK).minutes == 10
    assert trip((0, -300), (0, 0), log, ROADS=roads, MODE=WALK) is None


def test_a_place_beside_a_gated_estate_takes_the_public_street():
    roads, log = streets([[(0, 0), (80_000, 0)], [(0, 100), (6000, 100), (6000, 900)]]), Log()
    assert trip((0, 70), (1000, 0), ROADS=roads, MODE=WALK).distance == 1070
    assert trip((5990, 800), (1000, 0), log, ROADS=roads, MODE=WALK) is None
    assert "1 origins lie on streets that do not join the main network" in log.text


def test_with_no_streets_a_way_is_the_straight_line_with_a_detour():
    found = trip((0, 0), (3000, 4000), log := Log(), MODE=BICYCLE, DETOUR=1.3)
    assert [found.minutes, found.distance] == [26, 6500]
    assert "no streets" in log.warnings[0]


@given(st.integers(0, 10_000))
def test_the_search_equals_scipys(seed):
    random = np.random.default_rng(seed)
    start, end = np.array(nx.gnm_random_graph(30, 60, seed).edges).T
    seconds, limit = random.uniform(1, 9, 60), random.uniform(5, 30)
    allowed = np.array([np.ones(60, bool), np.zeros(60, bool)])
    search = Search(timed_graph(30, (start, end), allowed, seconds, seconds))
    expected = dijkstra(csr_matrix((seconds, (start, end)), (30, 30)), limit=limit)
    for source in range(30):
        search.run(np.array([source]), limit)
        np.testing.assert_allclose(search.seconds, expected[source])


@given(st.integers(0, 10_000))
def test_times_by_car_equal_those_of_networkx(seed):
    random, graph, rows = np.random.default_rng(seed), nx.DiGraph(), []
    for a, b in nx.grid_2d_graph(5, 5).edges:
        one, other = 200 * np.array([a, b])
        bend = (one + other) / 2 + random.uniform(-30, 30, 2)
        line, sign, speed = (
            shapely.LineString([one, bend, other]),
            random.choice([0, 0, 0, 1]),
            random.integers(10, 90),
        )
        graph.add_edges_from([(a, b), (b, a)][: 2 - sign], weight=0.06 * line.length / speed)
        rows.append({"oneway": sign, "maxspeed": speed, "geometry": line})
    nodes = sorted(max(nx.strongly_connected_components(graph), key=len))[::3]
    ends = pd.DataFrame(200 * np.array(nodes), columns=["x", "y"])
    found = travel_times(ends, streets=pd.DataFrame(rows), mode="car", progress=Progress()).times
    expected = [nx.dijkstra_path_length(graph, a, b) for a in nodes for b in nodes]
    np.testing.assert_allclose(found.minutes, expected, atol=1e-3)


@pytest.mark.parametrize(
    "source", ["helsinki.osm.pbf|layername=lines", "layers.gpkg|layername=roads"]
)
def test_every_trip_in_helsinki_has_a_route_by_car(data, source):
    pois = shapely.get_coordinates(
        frame(f"{data}/city_helsinki/layers.gpkg|layername=pois").geometry
    )
    ends = pois[np.random.default_rng(0).integers(0, len(pois), (200, 2))]
    trips = layer({"n": range(200)}, shapely.linestrings(ends), "EPSG:4326")
    found = frame(run("carroutes", INPUT=trips, ROADS=f"{data}/city_helsinki/{source}")["OUTPUT"])
    assert found.car_minutes.notna().all()
