import math

import numpy as np
import pytest
import shapely
from qgis.core import QgsProcessingException

from support import Log, frame, layer, run
from support.timetables import CORNER, TUESDAY, places, streets, timetable

STEPS = range(-2000, 2001, 100)
LATTICE = [[(a, b) for b in STEPS] for a in STEPS] + [[(b, a) for b in STEPS] for a in STEPS]


def areas(where=((0, 0),), **parameters):
    found = frame(run("isochrones", INPUT=places(where), **parameters)["OUTPUT"])
    return found.assign(geometry=shapely.transform(found.geometry, lambda xy: xy - CORNER))


def test_a_walk_on_a_lattice_covers_diamonds_that_nest():
    found = areas([(0, 0), None], ROADS=streets(LATTICE), MODE=1, LIMITS="15 min; 7.5")
    assert found[["id", "minutes"]].to_numpy().tolist() == [[0, 15], [1, 15], [0, 7.5], [1, 7.5]]
    assert found.geometry.isna().tolist() == [False, True] * 2
    for row, metres in ((0, 1200), (2, 600)):
        diamond = shapely.Polygon([(metres, 0), (0, metres), (-metres, 0), (0, -metres)])
        assert found.geometry[row].hausdorff_distance(diamond) < 50
        assert found.area_km2[row] == pytest.approx(diamond.area / 1e6, rel=0.05)
    assert found.geometry[0].covers(found.geometry[2])


@pytest.mark.parametrize(("limit", "warnings"), [("20", 0), ("30", 1)])
def test_an_isochrone_that_runs_off_the_streets_is_named(limit, warnings):
    run(
        "isochrones",
        log := Log(),
        INPUT=places([(0, 0)]),
        ROADS=streets(LATTICE),
        MODE=1,
        LIMITS=limit,
    )
    assert log.text.count("reach the edge of 'streets'") == warnings


def test_the_far_bank_is_reached_only_by_the_bridge():
    banks = [[(-3000, y), (3000, y)] for y in (0, 300)]
    area = areas(ROADS=streets([*banks, [(600, 0), (600, 300)]]), MODE=1, LIMITS="15").geometry[0]
    points = [(-1190, 0), (320, 300), (880, 300), (-1260, 0), (250, 300), (0, 150)]
    assert shapely.contains_xy(area, points).tolist() == [True] * 3 + [False] * 3


def test_a_large_block_is_filled_unless_it_holds_streets_that_are_not_reached():
    ring = [(0, 0), (500, 0), (500, 500), (0, 500), (0, 0)]
    for inner, is_filled in (([], True), ([[(130, 250), (370, 250)]], False)):
        area = areas(ROADS=streets([ring, *inner]), MODE=1, LIMITS="20").geometry[0]
        assert area.contains(shapely.Point(250, 250)) == is_filled


def test_a_car_goes_only_with_a_one_way_street():
    roads = streets([[(-3000, 0), (3000, 0)]], oneway=["yes"])
    bounds = areas(ROADS=roads, MODE=3, LIMITS="2").geometry[0].bounds
    assert bounds[::2] == pytest.approx((-25, 1025), abs=5)


@pytest.mark.parametrize("has_streets", [True, False])
def test_transit_reaches_an_island_round_each_stop(tmp_path, has_streets):
    given = {"GTFS": timetable(tmp_path / "feed.zip", {"a": "A 08:02, B 08:10"}), "DATE": TUESDAY}
    roads = streets([[(-3000, 0), (7000, 0)]]) if has_streets else None
    area = areas(**given, ROADS=roads, WINDOW=0, DETOUR=1, LIMITS="15").geometry[0]
    extents = sorted(shapely.bounds(shapely.get_parts(area))[:, ::2].tolist())
    np.testing.assert_allclose(extents, [(-1200, 1200), (3600, 4400)], atol=30)


def test_with_no_streets_a_walk_covers_a_circle():
    assert areas(MODE=1, LIMITS="13").area_km2[0] == pytest.approx(math.pi * 0.8**2, rel=1e-3)


@pytest.mark.parametrize("limits", ["", "soon", "0, 5", "5, 9000", "-5"])
def test_limits_that_are_no_times_are_refused(limits):
    with pytest.raises(QgsProcessingException, match="LIMITS"):
        areas(MODE=1, LIMITS=limits or " ")


def test_in_las_palmas_an_isochrone_holds_the_places_that_are_within_its_time(data, tmp_path):
    folder = data / "access_las_palmas"
    made = run("osmlayers", INPUT=folder / "las_palmas.osm.pbf", STREETS=tmp_path / "streets.gpkg")
    start, pois = layer({"n": [1]}, [(-15.43, 28.14)], "EPSG:4326"), frame(made["POIS"])
    given = {"ROADS": made["STREETS"], "GTFS": folder / "gtfs.zip", "DATE": "2023-02-14"}
    area = frame(run("isochrones", INPUT=start, LIMITS="30", **given)["OUTPUT"]).geometry[0]
    times = frame(run("traveltimes", ORIGINS=start, DESTINATIONS=made["POIS"], **given)["OUTPUT"])
    inside = shapely.intersects(area, pois.geometry.to_numpy()[times.destination - 1])
    assert inside[times.minutes < 29].mean() > 0.98
    assert inside[times.minutes > 32].mean() < 0.02
