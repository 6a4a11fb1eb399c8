import math

import numpy as np
import pytest
import shapely
from qgis.core import QgsProcessingException

from support import METRIC, Log, frame, layer, run

CORNER = np.array([500_000, 5_000_000])


def placed(shapes, columns=None, name="input"):
    moved = shapely.transform(np.array(shapes), lambda xy: xy + CORNER)
    return layer(columns or {"id": range(len(shapes))}, moved, name=name)


def indicators(log=None, **inputs):
    """For two square kilometres side by side, unless other zones are given."""
    zones = placed(shapely.box([0, 1000], 0, [1000, 2000], 1000))
    return frame(run("builtenvironment", log, **{"ZONES": zones} | inputs)["OUTPUT"])


def lattice(steps):
    """Long streets that share a vertex at each junction but are not split there."""
    lines = [[(a, b) for b in steps] for a in steps] + [[(b, a) for b in steps] for a in steps]
    return placed(shapely.linestrings(lines))


def native(name, **settings):
    import processing

    return processing.run(f"native:{name}", settings | {"OUTPUT": "memory:"})["OUTPUT"]


def test_streets_that_are_not_split_give_length_and_intersections():
    result = indicators(ROADS=lattice([100, 500, 900, 1300]))
    assert result.road_density.tolist() == pytest.approx([6 * 0.9, 0.9 + 3 * 0.3])
    assert result.intersection_density.tolist() == pytest.approx([8, 2])  # corners are bends
    assert list(result)[1:-1] == ["road_density", "intersection_density"]


BUILDINGS = (
    shapely.box([0, 200, 400, 950, 950], 0, [100, 300, 500, 1050, 1050], 100),
    {"floors": ["2.5", None, None, "10", "4"], "height": [30, 12, None, None, None]},
)


def test_floors_come_from_the_field_then_the_height_then_the_default():
    log, fields = Log(), {"FLOORS_FIELD": "floors", "HEIGHT_FIELD": "height"}
    result = indicators(log, BUILDINGS=placed(*BUILDINGS), DEFAULT_FLOORS=2, **fields)
    assert result.far.tolist() == pytest.approx([(2.5 + 4 + 2 + 5) / 100, 5 / 100])
    assert result.coverage.tolist() == pytest.approx([0.035, 0.005])
    assert "1 of 4 buildings have neither floors nor a height" in log.text
    assert "1 features of 'input' that repeat another's footprint" in log.text


def test_floors_that_no_building_has_are_unknown():
    fields = {"FLOORS_FIELD": "floors", "HEIGHT_FIELD": "height"}
    houses = placed(BUILDINGS[0][:2], {"floors": [1990, 9999], "height": [12, 9999]})
    assert indicators(BUILDINGS=houses, **fields).far[0] == pytest.approx((4 + 4) / 100)


def test_warehousing_and_non_residential_land_are_no_housing():
    names = ["Warehousing", "Non-residential", "Public housing", "Public open space"]
    parcels = placed(
        shapely.box([0, 100, 300, 700], 0, [100, 300, 700, 1000], 1000), {"use": names}
    )
    result = indicators(LANDUSE=parcels, CLASS_FIELD="use")
    assert [result.housing_share[0], result.job_share[0]] == pytest.approx([0.4, 0.1])


def test_bus_stops_that_all_lie_elsewhere_are_pointed_out():
    log = Log()
    indicators(log, BUS_STOPS=placed(shapely.points([(9000, 0)]), name="stops"))
    assert "'stops': it does not overlap the zones" in log.warnings[0]


def test_stops_count_once_and_distances_run_from_the_centre():
    stops = placed(shapely.points([(1000, 500), (10, 10), (500, 1300)]))
    result = indicators(BUS_STOPS=stops, STATIONS=stops, CENTRE=placed(shapely.points([(500, 0)])))
    assert result.bus_stop_density.tolist() == result.station_density.tolist() == [1, 1]
    assert result.station_distance.tolist() == pytest.approx([500, 500])
    assert result.centre_distance.tolist() == pytest.approx([500, math.hypot(1000, 500)])


def test_land_shares_are_of_the_zones_area_and_a_class_may_serve_both():
    parcels = shapely.box([0, 100, 300, 600], 0, [200, 300, 400, 1200], 1000)
    classes = {"use": ["Residential", "01", "Mixed, tall", "Light industry"]}
    land = {"LANDUSE": placed(parcels, classes, "land"), "CLASS_FIELD": "use"}
    named = indicators(**land)
    assert named.housing_share.tolist() == pytest.approx([0.2, 0])
    assert named.job_share.tolist() == pytest.approx([0.4, 0.2])
    typed = indicators(
        **land, HOUSING_CLASSES='residential, 1, "Mixed, tall"', JOB_CLASSES="mixed, tall;"
    )
    assert [typed.housing_share[0], typed.job_share[0]] == pytest.approx([0.4, 0.1])
    with pytest.raises(QgsProcessingException, match="'land'.*JOB_CLASSES names 'shops'"):
        indicators(**land, JOB_CLASSES="shops")


def test_layers_in_feet_give_the_same_metric_figures():
    inputs = {
        "ZONES": placed([shapely.box(0, 0, 1000, 1000)]),
        "ROADS": lattice([100, 500, 1300]),
        "STATIONS": placed(shapely.points([(0, 0)])),
    }
    feet = "PROJ:+proj=utm +zone=31 +datum=WGS84 +units=us-ft"
    moved = {n: native("reprojectlayer", INPUT=v, TARGET_CRS=feet) for n, v in inputs.items()}
    assert moved["ZONES"].extent().width() == pytest.approx(3280.83, abs=0.01)
    assert inputs["ZONES"].crs().authid() == METRIC
    np.testing.assert_allclose(*(indicators(**x).drop(columns="geometry") for x in (inputs, moved)))


def test_a_straight_catchment_is_a_circle_around_a_point():
    stops = placed(shapely.points([(300, 0), (600, 0)]))
    result = indicators(
        ZONES=placed(shapely.points([(0, 0)])), BUS_STOPS=stops, CATCHMENT=1, CATCHMENT_DISTANCE=500
    )
    assert result.bus_stop_density[0] == pytest.approx(1 / (math.pi * 0.25), rel=1e-3)


def street_catchment(roads, zone):
    settings = {"CATCHMENT": 2, "CATCHMENT_DISTANCE": 750, "CATCHMENTS": "memory:"}
    found = run("builtenvironment", ZONES=placed([zone]), ROADS=roads, **settings)["CATCHMENTS"]
    return shapely.transform(frame(found).geometry[0], lambda xy: xy - CORNER)


def test_a_catchment_along_a_street_lattice_is_a_diamond():
    found = street_catchment(lattice(range(-1000, 1001, 100)), shapely.Point(0, 0))
    diamond = shapely.Polygon([(750, 0), (0, 750), (-750, 0), (0, -750)])
    assert found.hausdorff_distance(diamond) < 50
    assert found.area == pytest.approx(diamond.buffer(25).area, rel=0.1)


def test_a_catchment_does_not_reach_a_street_that_is_not_joined():
    roads = placed(shapely.linestrings([[(-5000, 0), (5000, 0)], [(-5000, 200), (5000, 200)]]))
    found = street_catchment(roads, shapely.box(0, -10, 100, 10))
    assert found.bounds == pytest.approx((-775, -35, 875, 35), abs=3)


def test_railways_are_no_streets_and_a_bridge_makes_no_intersection():
    lines = [[(0, 500), (300, 500), (600, 500), (1000, 500)]]
    lines += [[(x, 0), (x, 500), (x, 1000)] for x in (300, 600)]
    tags = {"highway": ["primary", "primary", None]}
    tags["other_tags"] = [None, '"bridge"=>"yes"', '"railway"=>"rail"']
    found = indicators(ROADS=placed([shapely.LineString(line) for line in lines], tags))
    assert [found.road_density[0], found.intersection_density[0]] == pytest.approx([2, 0])


def test_heights_may_state_their_unit():
    boxes = shapely.box([0, 200, 400], 0, [100, 300, 500], 100)
    buildings = placed(boxes, {"height": ["30 m", "100 ft", "4,5"]})
    found = indicators(BUILDINGS=buildings, HEIGHT_FIELD="height")
    assert found.far[0] == pytest.approx(0.01 * (30 + 30.48 + 4.5) / 3)


def test_two_entrances_of_one_station_have_much_the_same_catchment(data):
    source = f"{data}/city_vancouver/layers.gpkg|layername="
    found = indicators(ZONES=f"{source}stations", ROADS=f"{source}streets", CATCHMENT=2)
    one, other = found.intersection_density[found.station == "Commercial - Broadway"]
    assert one == pytest.approx(other, rel=0.15)


def test_an_empty_layer_gives_no_indicator_and_stops_no_model():
    stops, none = (placed(shapely.points([(5, 5)])) for _ in range(2))
    none.dataProvider().truncate()
    assert list(indicators(BUS_STOPS=stops, STATIONS=none))[1:-1] == ["bus_stop_density"]


def test_errors_say_what_to_give():
    stops = placed(shapely.points([(5, 5)]), name="stops")
    for inputs, message in (
        ({}, "at least one of ROADS"),
        ({"ZONES": stops, "STATIONS": stops}, "'stops'.*choose a CATCHMENT"),
        ({"STATIONS": stops, "CATCHMENT": 2}, "needs ROADS"),
        ({"ROADS": lattice([9000, 9100])}, "does not overlap"),
    ):
        with pytest.raises(QgsProcessingException, match=message):
            indicators(**inputs)


def test_vancouver_equals_the_native_tools(data):
    def metric(name):
        source = f"{data}/city_vancouver/layers.gpkg|layername={name}"
        return native("reprojectlayer", INPUT=source, TARGET_CRS="EPSG:26910")

    zones, streets, stops, zoning = map(metric, ("zones", "streets", "bus_stops", "zoning"))
    land = {"LANDUSE": zoning, "CLASS_FIELD": "zoning_classification"}
    ours = indicators(ZONES=zones, ROADS=streets, BUS_STOPS=stops, **land)
    square_km = shapely.area(ours.geometry.to_numpy()) / 1e6

    drawn = frame(native("sumlinelengths", LINES=streets, POLYGONS=zones)).LENGTH
    kilometres = ours.road_density * square_km
    assert kilometres.sum() == pytest.approx(drawn.sum() / 1000, rel=1e-3)
    # QGIS counts the streets that are drawn twice, some a millimetre apart, unless they are merged.
    snapped = native("snappointstogrid", INPUT=streets, HSPACING=0.05, VSPACING=0.05)
    once = shapely.union_all(frame(snapped).geometry, grid_size=0.05)
    merged = layer({"id": range(len(once.geoms))}, once.geoms, "EPSG:26910")
    metres = frame(native("sumlinelengths", LINES=merged, POLYGONS=zones)).LENGTH
    np.testing.assert_allclose(kilometres, metres / 1000, rtol=1e-3)
    counted = frame(native("countpointsinpolygon", POINTS=stops, POLYGONS=zones)).NUMPOINTS
    np.testing.assert_allclose(ours.bus_stop_density, counted / square_km, rtol=1e-9)
    homes = native(
        "extractbyexpression", INPUT=zoning, EXPRESSION="zoning_classification LIKE 'Res%'"
    )
    covered = frame(native("calculatevectoroverlaps", INPUT=zones, LAYERS=[homes])).iloc[:, -2]
    np.testing.assert_allclose(ours.housing_share, covered / 100, rtol=1e-3, atol=1e-6)


def test_manhattans_unsplit_streets_meet_as_if_they_were_split(data):
    streets = f"{data}/city_lower_manhattan/layers.gpkg|layername=streets"
    zone = layer({"id": [1]}, [shapely.box(583_300, 4_506_300, 584_300, 4_507_300)], "EPSG:26918")
    whole, split = (
        indicators(ZONES=zone, ROADS=roads).intersection_density[0]
        for roads in (streets, native("explodelines", INPUT=streets))
    )
    assert whole == split > 100
