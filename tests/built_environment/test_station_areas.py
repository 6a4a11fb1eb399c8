import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from qgis.core import QgsProcessingException

from support import Log, frame, layer, run
from support.reports import figures, words_of
from support.timetables import every, places, streets, timetable
from support.transit import CORNER
from urbimetry.core.built_environment import station_areas
from urbimetry.core.progress import Progress

CIRCLE_KM2 = np.pi * 0.8**2


def land(*boxes, **columns):
    shapes = [shapely.box(*(np.tile(CORNER, 2) + box)) for box in boxes]
    return layer(columns, shapes, name="tracts")


def even_land():
    """1,000 residents a km², in one polygon as large as a county."""
    return land((-20_000, -20_000, 20_000, 20_000), residents=[1_600_000])


def homes(where, residents):
    return places(where, residents=residents)


def measured(stations, people=None, log=None, **parameters):
    if people is not None:
        parameters |= {"PEOPLE": people, "RESIDENTS_FIELD": "residents"}
    stations = places(stations) if isinstance(stations, list) else stations
    return frame(run("stationareas", log, STATIONS=stations, **parameters)["OUTPUT"])


def test_overlapping_circles_share_the_people_of_their_union():
    found = measured([(0, 0), (800, 0), (9000, 0)], even_land())
    lens = 0.8**2 * (2 * np.pi / 3 - 3**0.5 / 2)
    shared = 1000 * (CIRCLE_KM2 - lens / 2)
    np.testing.assert_allclose(found.residents, [shared, shared, 1000 * CIRCLE_KM2], 0.01)
    np.testing.assert_allclose(found.residents_within, 1000 * CIRCLE_KM2, 0.01)
    np.testing.assert_allclose(found.resident_density, 1000, 0.01)
    np.testing.assert_allclose(found.spacing, [800, 800, 8200])


def test_a_stations_share_halves_with_each_quarter_of_the_distance():
    found = measured([(0, 0), (800, 0)], homes([(200, 0), (0, 801)], [100, 7]))
    np.testing.assert_allclose(found.residents, [80, 20])


def test_a_catchment_follows_the_streets_and_stops_at_a_river():
    # The far bank is 300 m away, and its bridge 2 km.
    roads = streets(
        [[(-2000, 0), (0, 0), (2000, 0)], [(-2000, 300), (2000, 300)], [(2000, 0), (2000, 300)]]
    )
    people = homes([(700, 10), (0, 300), (900, 0)], [5, 60, 700])
    found = measured([(0, 0)], people, ROADS=roads).iloc[0]
    assert (found.residents, found.residents_within) == (5, 65)
    assert found.area_km2 < 0.2


def test_the_walk_and_not_the_straight_line_decides_the_share():
    # Both stations are 300 m from the home, and the second is a walk of 700 m.
    roads = streets([[(-2000, 0), (0, 0), (200, 0), (200, 300), (0, 300), (-2000, 300)]])
    found = measured([(-300, 0), (0, 300)], homes([(0, 0)], [100]), ROADS=roads)
    np.testing.assert_allclose(found.residents, [80, 20])


def test_a_station_beyond_the_streets_gets_a_circle_and_no_street_figures():
    roads, log = streets([[(-2000, 0), (2000, 0)]]), Log()
    found = measured([(0, 0), (9000, 0)], even_land(), log, ROADS=roads)
    assert found.residents[1] == pytest.approx(1000 * CIRCLE_KM2 / 1.3**2, 0.01)
    assert found.road_density.isna().tolist() == [False, True]
    assert "1 of 2 stations lie over 300 m from any street" in log.text


def test_several_points_for_one_station_are_doubted():
    stations = places([(0, 0), (90, 0), (3000, 0), (3100, 0)], **{"Stop Name": list("AAAB")})
    measured(stations, even_land(), log := Log())
    assert (
        "2 stations lie at the very point of another, or beside one of their name: 'A'." in log.text
    )


def test_a_station_beyond_the_census_has_unknown_people():
    found = measured([(0, 0), (20_500, 0), (30_000, 0)], even_land())
    assert found.residents.isna().tolist() == found["rank"].isna().tolist() == [False, True, True]


@pytest.fixture
def metro(tmp_path):
    """19 trains from A to C, and 7 buses from B to D."""
    trips = every(10, "metro", {"A": 0, "B": 10, "C": 40}) | every(30, "bus", {"B": 0, "D": 50})
    return timetable(tmp_path / "feed", trips)


def test_service_counts_trains_apart_from_the_buses_that_feed_them(metro):
    found = measured(["A", (4100, 0), "C", "E"], log=(log := Log()), GTFS=metro)
    np.testing.assert_array_equal(found.departures, [19, 19, 0, np.nan])
    np.testing.assert_array_equal(found.bus_departures, [0, 7, 0, np.nan])
    np.testing.assert_array_equal(found.routes, [1, 1, 1, np.nan])
    np.testing.assert_array_equal(found.terminus, [1, 0, 1, np.nan])
    np.testing.assert_array_equal(found.reach, [2, 1, 1, np.nan])
    assert found.node.isna().tolist() == [False, False, False, True]
    assert "Nothing in the feed calls within 300 m of 1 stations" in log.text


def test_new_stations_take_nothing_from_the_rows_of_todays(metro, tmp_path):
    stops = {"A": (0, 0), "B": (4000, 0), "N": (800, 0)}
    planned = timetable(
        tmp_path / "plan", every(60, "metro", {"A": 0, "N": 2, "B": 9}), stops=stops
    )
    new = {"NEW_STATIONS": places([(800, 0)], name=["Mill Lane"]), "SCENARIO_GTFS": planned}
    found = measured(["A", "B"], homes([(200, 0)], [100]), GTFS=metro, **new)
    assert found.label.tolist() == ["Station 1", "Station 2", "Mill Lane"]
    assert found.is_new.tolist() == [0, 0, 1]
    np.testing.assert_allclose(found.residents, [100, 0, 20])
    np.testing.assert_allclose(found.departures, [19, 19, 4])
    np.testing.assert_allclose(found.spacing, [4000, 4000, 800])
    np.testing.assert_allclose(shapely.get_x(found.geometry) - CORNER[0], [0, 4000, 800])


def test_scores_kinds_and_gaps_by_hand(tmp_path):
    where = [(5000 * n, 0) for n in range(5)]
    stations = places(where, trains=[50, 40, 30, 20, 10], name=list("VWXYZ"))
    people, report = homes(where, [5000, 2000, 3000, 4000, 1000]), tmp_path / "report.html"
    found = measured(stations, people, SERVICE_FIELDS=["trains"], REPORT=report)
    np.testing.assert_allclose(found.node, [0.9, 0.7, 0.5, 0.3, 0.1])
    np.testing.assert_allclose(found.place, [0.9, 0.3, 0.5, 0.7, 0.1])
    kinds = ["stressed", "unbalanced node", "balanced", "unbalanced place", "dependent"]
    assert found.kind.tolist() == kinds
    np.testing.assert_allclose(found.gap, [0, 2000, 0, -2000, 0], atol=1e-3)
    assert (found["rank"][1], found["rank"][3]) == (1, 5)
    assert "is that of W. It would take about 2,000 more residents and jobs" in words_of(report)
    assert len(figures(report)) == 2


def test_with_no_service_the_least_developed_ranks_first(tmp_path):
    where = [(0, 0), (5000, 0), (10_000, 0)]
    found = measured(where, homes(where, [30, 10, 20]), REPORT=tmp_path / "report.html")
    assert found["rank"].tolist() == [3, 1, 2]
    assert found[["node", "kind", "gap"]].isna().all(axis=None)


def test_the_indicators_are_those_of_the_other_tools_in_the_catchments(city):
    layers = {
        "ROADS": city / "streets.gpkg",
        "BUILDINGS": city / "buildings.gpkg",
        "FLOORS_FIELD": "floors",
        "BUS_STOPS": city / "bus_stops.gpkg",
        "LANDUSE": city / "land_use.gpkg",
        "CLASS_FIELD": "class",
    }
    areas = run("stationareas", STATIONS=city / "stations.gpkg", CATCHMENTS="memory:", **layers)
    found = frame(areas["CATCHMENTS"])
    zones = layer({"id": found.index}, found.geometry, areas["CATCHMENTS"].crs().authid())
    expected = frame(run("builtenvironment", ZONES=zones, **layers)["OUTPUT"])
    mix = run("landusemix", ZONES=zones, INPUT=layers["LANDUSE"], CLASS_FIELD="class")
    expected["mix"] = frame(mix["OUTPUT"]).mix
    names = ["far", "intersection_density", "road_density", "bus_stop_density", "mix"]
    np.testing.assert_allclose(found[names], expected[names])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (lambda _: {"people": None}, "Give at least one of PEOPLE"),
        (lambda _: {"people": homes([(90_000, 0)], [5])}, "none of its people lies within 800 m"),
        (lambda _: {"people": land((9000, 0, 9900, 900), residents=[5])}, "none of its people"),
        (lambda _: {"people": homes([(0, 0)], [-250])}, "cannot be negative"),
        (lambda _: {"POIS": places([(90_000, 0)])}, "none of its points"),
        (lambda _: {"ROADS": streets([[(9000, 0), (9900, 0)]])}, "from any street"),
        (lambda feed: {"GTFS": feed}, "No stop of .* lies within 300 m of a station"),
        (lambda feed: {"SCENARIO_GTFS": feed}, "serves NEW_STATIONS"),
    ],
)
def test_layers_that_lie_elsewhere_and_other_errors(changes, message, metro):
    with pytest.raises(QgsProcessingException, match=message):
        measured([(0, 1000)], **{"people": even_land()} | changes(metro))


@given(st.integers(0, 2**32 - 1))
def test_everyone_within_a_walk_counts_once(seed):
    rng = np.random.default_rng(seed)
    stations, people = (
        pd.DataFrame(rng.uniform(0, 2500, (n, 2)), columns=["x", "y"]) for n in (6, 80)
    )
    people["count"] = rng.uniform(1, 50, 80)
    found = station_areas(stations, people=people, residents_field="count", progress=Progress())
    gaps = np.hypot(*(people[["x", "y"]].to_numpy()[:, None] - stations.to_numpy()).T)
    assert found.stations.residents.sum() == pytest.approx(
        people["count"] @ (gaps <= 800).any(axis=0)
    )
    np.testing.assert_allclose(found.stations.residents_within, (gaps <= 800) @ people["count"])
