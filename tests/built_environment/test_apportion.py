import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from qgis.core import QgsProcessingException

from support import Log, frame, layer, raster, run
from urbimetry.core.built_environment import apportion
from urbimetry.core.progress import Progress

X, Y = 500_000, 5_000_000


def boxes(*spans, height=1000):
    return [shapely.box(X + west, Y, X + east, Y + height) for west, east in spans]


def tracts(**columns):
    columns = columns or {"people": [1000, 300], "income": [10.0, 40.0]}
    return layer(columns, boxes((0, 1000), (1000, 3000)))


def shared_out(zones, log=None, **parameters):
    zones = layer({"id": range(len(zones))}, zones)
    return frame(run("apportion", log, ZONES=zones, **parameters)["OUTPUT"])


def test_counts_go_by_area_and_what_lies_outside_is_counted():
    zones, log = boxes((0, 500), (500, 2000), (4000, 5000)), Log()
    found = shared_out(zones, log, INPUT=tracts(), FIELDS=["people"], RATES=["income"])
    np.testing.assert_allclose(found.people, [500, 650, np.nan])
    np.testing.assert_allclose(found.people_density, [1000, 650 / 1.5, np.nan])
    np.testing.assert_allclose(found.income, [10, (0.5 * 10 + 40) / 1.5, np.nan])
    np.testing.assert_allclose(found.area_km2, [0.5, 1.5, 1])
    assert "Outside every zone: 150 of 'people' (11.5%)." in log.warnings


def test_rates_can_be_weighed_by_the_people_that_they_describe():
    rates = {"RATES": ["income"], "RATE_WEIGHT_FIELD": "people"}
    found = shared_out(boxes((500, 2000)), INPUT=tracts(), **rates)
    assert found.income[0] == pytest.approx((500 * 10 + 150 * 40) / 650)


def test_an_unknown_value_is_no_zero():
    source = tracts(people=[1000, None], income=[None, 40.0])
    zones = boxes((500, 2000), (2000, 3000))
    found = shared_out(zones, INPUT=source, FIELDS=["people"], RATES=["income"])
    np.testing.assert_allclose(found.people, [500, np.nan])
    np.testing.assert_allclose(found.income, [40, 40])


def test_zones_that_overlap_each_get_their_count_but_the_total_counts_it_once():
    log = Log()
    found = shared_out(boxes((0, 600), (200, 800)), log, INPUT=tracts(), FIELDS=["people"])
    np.testing.assert_allclose(found.people, [600, 600])
    assert "Outside every zone: 500 of 'people'" in log.text


def test_points_count_once_and_a_zone_without_any_has_none():
    points = layer({"jobs": [5, 7, 11]}, [(X + 100, Y + 10), (X + 500, Y + 10), (X + 900, Y + 10)])
    zones = boxes((0, 500), (500, 1000), (1000, 1500))
    assert shared_out(zones, INPUT=points, FIELDS=["jobs"]).jobs.tolist() == [5, 18, 0]


def test_a_mask_places_counts_by_floor_space_and_loses_none():
    # The second building straddles two zones. The second tract has none.
    buildings = layer({"floors": [6, 1]}, boxes((0, 100), (400, 800), height=100))
    zones = boxes((0, 500), (500, 900), (900, 1000), (1000, 2000))
    masked = {"INPUT": tracts(), "FIELDS": ["people"], "MASK": buildings}
    np.testing.assert_allclose(shared_out(zones, **masked).people, [400, 600, 0, 150])
    found = shared_out(zones, **masked, MASK_WEIGHT_FIELD="floors")
    np.testing.assert_allclose(found.people, [700, 300, 0, 150])


def test_a_mask_may_be_points():
    homes = layer({"id": [1, 2, 3, 4]}, [(X + x, Y + 10) for x in (100, 200, 300, 900)])
    found = shared_out(boxes((0, 500)), INPUT=tracts(), FIELDS=["people"], MASK=homes)
    assert found.people[0] == pytest.approx(750)


@pytest.mark.parametrize(("unit", "per_cell"), [(0, 1), (1, 0.25), (2, 25)])
def test_a_raster_counts_by_the_part_of_each_cell(unit, per_cell, tmp_path):
    cells = np.array([[10, 20, -1], [30, 40, -1]], "f4")
    path = raster(tmp_path / "people.tif", cells, 500, (X, Y + 1000), nodata=-1)
    zones = boxes((0, 750), (750, 1100), (1100, 1500), (2000, 2500))
    found = shared_out(zones, RASTER=path, RASTER_UNIT=unit)
    np.testing.assert_allclose(found.population, per_cell * np.array([70, 30, 0, np.nan]))


def test_densities_taken_for_counts_are_doubted(tmp_path):
    path, log = raster(tmp_path / "d.tif", np.full((9, 9), 9000, "f4"), 100, (X, Y + 900)), Log()
    shared_out(boxes((0, 500)), log, RASTER=path)
    assert "900,000 people per km², more than any city has" in log.text


def test_a_raster_with_a_mask(tmp_path):
    path = raster(tmp_path / "people.tif", np.array([[80, 20]], "f4"), 1000, (X, Y + 1000))
    buildings = layer({"id": [1, 2]}, boxes((0, 300), (800, 900), height=100))
    found = shared_out(boxes((0, 500), (500, 1500)), RASTER=path, MASK=buildings)
    np.testing.assert_allclose(found.population, [60, 20 + 10])


def test_a_field_named_like_a_rate_is_doubted():
    shared_out(boxes((0, 500)), log := Log(), INPUT=tracts(), FIELDS=["income"])
    assert "named like a rate" in log.text


@pytest.mark.parametrize(
    ("span", "changes", "message"),
    [
        ((50_000, 51_000), {}, "does not overlap the zones"),
        ((0, 500), {"FIELDS": []}, "Choose what to share out"),
        ((0, 500), {"RATES": ["people"]}, "in both FIELDS and RATES"),
        ((0, 500), {"INPUT": None, "FIELDS": []}, "either a layer"),
    ],
)
def test_errors_name_the_cause(span, changes, message):
    with pytest.raises(QgsProcessingException, match=message):
        shared_out(boxes(span), **{"INPUT": tracts(), "FIELDS": ["people"]} | changes)


@given(st.integers(0, 2**32 - 1))
def test_any_two_tilings_keep_the_total(seed):
    rng, land = np.random.default_rng(seed), shapely.box(X, Y, X + 1000, Y + 1000)

    def tiling():
        seeds = shapely.multipoints(rng.uniform(0, 1000, (8, 2)) + np.array([X, Y]))
        cells = shapely.get_parts(shapely.voronoi_polygons(seeds, extend_to=land))
        return pd.DataFrame({"geometry": shapely.intersection(cells, land)})

    source = tiling().assign(people=rng.uniform(0, 500, 8))
    found = apportion(tiling(), source, fields=["people"], progress=Progress())
    assert found.zones.people.sum() == pytest.approx(source.people.sum())
    assert found.totals.outside.people == 0


def test_boroughs_that_were_dissolved_from_the_source_get_all_their_people(data):
    import processing

    areas = f"{data}/ridership_london/layers.gpkg|layername=lsoas"
    areas = processing.run("native:fixgeometries", {"INPUT": areas, "OUTPUT": "memory:"})["OUTPUT"]
    dissolve = {"INPUT": areas, "FIELD": ["LAD11NM"], "OUTPUT": "memory:"}
    boroughs = processing.run("native:dissolve", dissolve)["OUTPUT"]
    found = frame(run("apportion", ZONES=boroughs, INPUT=areas, FIELDS=["USUALRES"])["OUTPUT"])
    expected = frame(areas).groupby("LAD11NM").USUALRES.sum()[found.LAD11NM]
    np.testing.assert_allclose(found.USUALRES_2, expected, atol=1)


def test_london_equals_an_overlay_of_every_pair(data):
    path = f"{data}/ridership_london/layers.gpkg|layername=lsoas"
    areas = frame(path)
    corners = np.mgrid[520_000:540_000:2500, 170_000:190_000:2500].reshape(2, -1).T
    zones = shapely.buffer(shapely.points(corners), 1200)
    given_zones = layer({"id": range(len(zones))}, zones, "EPSG:27700")
    found = run("apportion", ZONES=given_zones, INPUT=path, FIELDS=["USUALRES"], RATES=["HHOLDS"])
    polygons = shapely.make_valid(areas.geometry.to_numpy())
    shared = shapely.area(shapely.intersection(zones[:, None], polygons))
    found = frame(found["OUTPUT"])
    np.testing.assert_allclose(found.USUALRES, shared @ (areas.USUALRES / shapely.area(polygons)))
    np.testing.assert_allclose(found.HHOLDS, shared @ areas.HHOLDS / shared.sum(axis=1))
