"""Unknown floors, and buildings that are points."""

import json

import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from qgis.core import QgsProcessingException

from support import METRIC, Log, frame, layer, run
from urbimetry.core.built_environment import built_environment
from urbimetry.core.built_environment.floors import completed_floors
from urbimetry.core.progress import Progress

CORNER = np.array([500_000, 5_000_000])
TWO_ZONES = shapely.box([0, 1000], 0, [1000, 2000], 1000)
NAN = np.nan


def placed(shapes, **columns):
    moved = shapely.transform(np.array(shapes), lambda xy: xy + CORNER)
    return layer(columns or {"id": range(len(shapes))}, moved)


def indicators(log=None, **inputs):
    return frame(run("builtenvironment", log, **{"ZONES": placed(TWO_ZONES)} | inputs)["OUTPUT"])


def floors_of(floors, x, areas, progress=None):
    xy = np.column_stack([x, np.zeros(len(x))])
    areas = np.broadcast_to(areas, len(x))
    return completed_floors(np.array(floors, float), xy, areas, None, progress or Progress())


def test_a_building_takes_the_floors_of_its_own_quarter():
    found = floors_of([2, NAN, 2, 9, NAN, 9], [0, 30, 60, 4000, 4030, 4060], 100)
    assert found == pytest.approx([2, 2, 2, 9, 9, 9])


def test_neighbours_weigh_by_distance_and_by_likeness_in_size():
    # One is 200 m away, and the other, with eight times the footprint, as if 600 m.
    near, unlike = (1 / 400 - 1 / 1700) ** 2, (1 / 800 - 1 / 1700) ** 2
    found = floors_of([NAN, 2, 10], [0, 200, 0], [100, 100, 800])[0]
    assert found == pytest.approx((2 * near + 10 * unlike) / (near + unlike))


@pytest.mark.parametrize(
    ("floors", "x"), [([40, NAN], [0, 1600]), ([0, NAN], [0, 9]), ([40] + [NAN] * 150, range(151))]
)
def test_a_distant_tower_a_flat_lot_or_a_lone_landmark_is_no_guide(floors, x):
    progress = Progress()
    assert set(floors_of(floors, x, 100, progress)[1:]) == {1}
    assert "lower bound" in progress.notes[-1].text


@settings(max_examples=20)
@given(st.integers(0, 1000))
def test_estimates_stay_in_range_and_ignore_the_order_of_a_lattice(seed):
    random = np.random.default_rng(seed)
    xy, areas = 50.0 * np.argwhere(np.ones((8, 8))), np.full(64, 100)
    floors = np.where(random.random(64) < 0.3, NAN, random.integers(2, 9, 64))
    order = random.permutation(64)
    found = completed_floors(floors, xy, areas, None, Progress())
    shuffled = completed_floors(floors[order], xy[order], areas, None, Progress())
    np.testing.assert_allclose(found[order], shuffled)
    assert 2 - 1e-9 < found.min() <= found.max() < 8 + 1e-9


def test_default_floors_overrule_the_estimate():
    houses = placed(shapely.box([0, 200], 0, [100, 300], 100), floors=[6, None])
    log, inputs = Log(), {"BUILDINGS": houses, "FLOORS_FIELD": "floors"}
    assert indicators(log, **inputs).far[0] == pytest.approx(0.12)
    assert "6.0 on average, and make up 50% of the floor area" in log.text
    assert indicators(**inputs, DEFAULT_FLOORS=1).far[0] == pytest.approx(0.07)


def test_a_field_named_floors_is_taken_and_zones_beyond_the_buildings_are_doubted():
    houses = placed(shapely.box([0, 900], [0, 900], [100, 1000], [100, 1000]), Floors=[6, 2])
    assert indicators(log := Log(), BUILDINGS=houses).far[0] == pytest.approx(0.08)
    assert "1 zones reach well beyond the extent" in log.text


def test_points_with_no_area_give_their_density_alone(tmp_path):
    log, points = Log(), placed(shapely.points([(5, 5), (5, 5), (9, 9), (1500, 9)]))
    found = indicators(log, BUILDINGS=points, REPORT=tmp_path / "r.html")
    assert list(found)[1:-1] == ["building_density"]
    assert found.building_density.tolist() == pytest.approx([2, 1])
    assert "no floor area ratio" in log.text
    with pytest.raises(QgsProcessingException, match="does not overlap"):
        indicators(BUILDINGS=placed(shapely.points([(9000, 0)])))


def test_points_with_an_area_give_floor_space_also_from_a_table():
    xy, columns = np.array([(5, 5), (1500, 9)]), {"m2": [2000, 500], "floors": [3, 4]}
    found = indicators(
        BUILDINGS=placed(shapely.points(xy), **columns), AREA_FIELD="m2", FLOORS_FIELD="floors"
    )
    assert found.far.tolist() == pytest.approx([0.006, 0.002])
    assert found.coverage.tolist() == pytest.approx([0.002, 0.0005])
    x, y = (xy + CORNER).T
    from_table = indicators(
        BUILDING_POINTS=layer(columns | {"x": x, "y": y}),
        POINT_X_FIELD="x",
        POINT_Y_FIELD="y",
        POINT_CRS=METRIC,
        POINT_AREA_FIELD="m2",
        POINT_FLOORS_FIELD="floors",
    )
    pd.testing.assert_frame_equal(found, from_table)


FOOTPRINTS = shapely.box([700, 850], 0, [800, 950], 100)
POINTS = shapely.points([(750, 50), (760, 50), (500, 500), (1500, 500)])
FLOORS = [None, 2, 5, 3, 4, 4]


def assert_points_fill_the_gaps(found):
    """Two points lie in the first footprint. The second zone has nothing but a guess."""
    assert found.building_density.tolist() == pytest.approx([3, 1])
    assert [found.far[0], found.coverage[0]] == pytest.approx([(5 + 2 + 4) / 100, 0.03])
    assert found.loc[1, ["far", "coverage"]].isna().all()


def test_a_layer_of_points_fills_the_gaps_among_footprints():
    found = indicators(
        BUILDINGS=placed(FOOTPRINTS, floors=FLOORS[:2]),
        FLOORS_FIELD="floors",
        BUILDING_POINTS=placed(POINTS, storeys=FLOORS[2:]),
        POINT_FLOORS_FIELD="storeys",
    )
    assert_points_fill_the_gaps(found)


def test_one_file_may_hold_points_and_footprints(tmp_path):
    shapes = shapely.transform([*FOOTPRINTS, *POINTS], lambda xy: xy + CORNER)
    features = [
        {"type": "Feature", "properties": {"floors": n}, "geometry": shape.__geo_interface__}
        for n, shape in zip(FLOORS, shapes, strict=True)
    ]
    crs = {"type": "name", "properties": {"name": METRIC}}
    file = tmp_path / "buildings.geojson"
    text = json.dumps({"type": "FeatureCollection", "crs": crs, "features": features})
    file.write_text(text, encoding="utf-8")
    assert_points_fill_the_gaps(indicators(BUILDINGS=file, FLOORS_FIELD="floors"))


def test_a_point_far_from_every_known_area_leaves_its_zone_unknown():
    zones = pd.DataFrame({"geometry": [shapely.box(0, 0, 9000, 1000)]})
    buildings = pd.DataFrame({"geometry": [*FOOTPRINTS, shapely.Point(8000, 50)]})
    found = built_environment(zones, buildings=buildings, progress=Progress()).zones
    assert found.iloc[0].tolist() == pytest.approx([NAN, NAN, 3 / 9], nan_ok=True)


def projected(source, crs):
    import processing

    settings = {"INPUT": source, "TARGET_CRS": crs, "OUTPUT": "memory:"}
    return frame(processing.run("native:reprojectlayer", settings)["OUTPUT"])


def test_helsinkis_station_and_the_error_on_hidden_floors(data):
    path = data / "city_helsinki/helsinki.osm.pbf"
    layers = run("osmlayers", INPUT=path, BUILDINGS="memory:", STATIONS="memory:")
    inputs = {"ZONES": layers["STATIONS"], "BUILDINGS": layers["BUILDINGS"], "CATCHMENT": 1}
    inputs |= {"CATCHMENT_DISTANCE": 400, "FLOORS_FIELD": "floors", "HEIGHT_FIELD": "height"}
    far = [
        indicators(**inputs, DEFAULT_FLOORS=floors).set_index("name").far["Helsinki"]
        for floors in (1, None)
    ]
    assert far == pytest.approx([1.15, 1.8], abs=0.05)

    known = projected(layers["BUILDINGS"], "EPSG:3067").query("floors > 0")
    floors, shapes = known.floors.to_numpy(float), known.geometry.to_numpy()
    xy, areas = shapely.get_coordinates(shapely.centroid(shapes)), shapely.area(shapes)
    fold, guesses = np.random.default_rng(0).integers(0, 3, len(known)), np.zeros(len(known))
    for hidden in (fold == n for n in range(3)):
        left = np.where(hidden, NAN, floors)
        guesses[hidden] = completed_floors(left, xy, areas, None, Progress())[hidden]
    assert np.abs(guesses - floors).mean() < 2.1 < np.abs(floors.mean() - floors).mean()
    assert guesses @ areas == pytest.approx(floors @ areas, rel=0.05)
