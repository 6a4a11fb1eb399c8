import math

import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from pyproj import Geod
from qgis.core import QgsProcessingException

from support import METRIC, Log, frame, layer, run
from urbimetry.core.geometry.duplicates import repeated

CORNER = np.array([500_000, 5_000_000])


def weights(classes, xy, log=None, columns=None, **settings):
    pois = layer({"kind": classes} | (columns or {}), np.array(xy) + CORNER, name="pois")
    settings = {"INPUT": pois, "CLASS_FIELD": "kind", "CELL_SIZE": 100} | settings
    return frame(run("poitfidf", log, **settings)["OUTPUT"])


def areas(*boxes):
    shapes = [shapely.box(*np.add(box, np.tile(CORNER, 2))) for box in boxes]
    return layer({"id": range(len(boxes))}, shapes)


FOUR_CELLS = ["shop", "shop", "school", "shop"], [(5, 5), (6, 6), (7, 7), (350, 50)]


def test_weights_follow_the_formula_and_count_empty_cells():
    result = weights(*FOUR_CELLS)
    assert result.poi_count.tolist() == [3, 0, 0, 1]
    assert result.tfidf_shop.tolist() == pytest.approx([2 / 3, 0, 0, 1])
    assert result.tfidf_school.tolist() == pytest.approx([2 / 3, 0, 0, 0])
    assert result.dominant.fillna("").tolist() == ["shop", "", "", "shop"]


def test_a_boundary_sets_the_cells_and_leaves_out_pois_beyond_it():
    log = Log()
    result = weights(*FOUR_CELLS, log, BOUNDARY=areas((0, 0, 200, 400)))
    assert (len(result), result.poi_count.sum()) == (8, 3)
    assert result.tfidf_school.max() == pytest.approx(math.log2(8) / 3)
    assert "1 features of 'pois' outside the boundary" in log.text


def test_zones_replace_the_grid_and_those_beyond_the_boundary_are_null():
    zones = areas((0, 0, 100, 100), (100, 0, 400, 100), (900, 0, 999, 100))
    result = weights(*FOUR_CELLS, ZONES=zones, BOUNDARY=areas((0, 0, 900, 100)))
    assert result.id.tolist() == [0, 1, 2]
    assert result.tfidf_school[0] == pytest.approx(1 / 3)
    assert result.loc[2, ["poi_count", "tfidf_school"]].isna().all()


@pytest.mark.parametrize("shape", [0, 1])
def test_pois_on_edges_and_corners_count_once(shape):
    lattice = [(x, y) for x in range(0, 301, 50) for y in range(0, 301, 50)]
    assert weights(["a"] * 49, lattice, CELL_SHAPE=shape).poi_count.sum() == 49
    assert weights(["a"], [(0, 0)], CELL_SHAPE=shape).poi_count.sum() == 1


def test_duplicates_need_the_same_name_class_and_place():
    classes = ["shop", "shop", "bank", "shop", "shop", "shop", "shop"]
    names = {"name": ["Ada", "ada ", "Ada", "Ada", "Bo", None, None]}
    xy = [(5, 5), (6, 6), (5, 5), (50, 5), (5, 5), (5, 5), (5, 5)]
    assert weights(classes, xy, None, names, NAME_FIELD="name").poi_count.sum() == 6
    assert weights(classes, xy, None, names).poi_count.sum() == 7


@given(st.integers(0, 10_000))
def test_row_order_does_not_change_which_pois_stay(seed):
    random = np.random.default_rng(seed)
    xy, names = random.integers(0, 20, (60, 2)).astype(float), random.integers(-1, 3, 60)
    kept = []
    for rows in (np.arange(60), random.permutation(60)):
        stay = rows[~repeated(xy[rows], names[rows], np.zeros(60, int), 3)]
        kept.append(sorted(map(tuple, np.column_stack([xy, names])[stay])))
    assert kept[0] == kept[1]


def test_a_table_with_coordinates_gives_the_same_weights():
    classes, xy = FOUR_CELLS
    x, y = (np.array(xy) + CORNER).astype(str).T
    table = {"INPUT": layer({"kind": classes, "x": x, "y": y}), "X_FIELD": "x", "Y_FIELD": "y"}
    pd.testing.assert_frame_equal(weights(*FOUR_CELLS, **table, CRS=METRIC), weights(*FOUR_CELLS))


def test_a_stray_poi_is_counted_and_changes_no_cell():
    log, town = Log(), [(n, n) for n in range(200)]
    found = weights(["a"] * 201, [*town, (9000, 0)], log)
    pd.testing.assert_frame_equal(found, weights(["a"] * 200, town))
    assert "1 features of 'pois' far from all the rest" in log.text


def test_cells_over_a_boundary_in_degrees_are_metres_on_the_ground():
    boundary = layer({"id": [1]}, [shapely.box(10, 60, 10.03, 60.02)], "EPSG:4326")
    pois = layer({"kind": ["a"]}, [(10.01, 60.01)], "EPSG:4326")
    cells = weights(["a"], [(0, 0)], INPUT=pois, BOUNDARY=boundary, CELL_SIZE=500).geometry
    for cell in cells:
        corners = shapely.get_coordinates(cell).T
        assert Geod(ellps="WGS84").line_lengths(*corners) == pytest.approx([500] * 4, rel=1e-3)


def test_pois_with_no_crs_are_refused():
    pois = layer({"kind": ["a"]}, [(5, 5)], None, "pois")
    with pytest.raises(QgsProcessingException, match="'pois' has no CRS.*Set one"):
        run("poitfidf", INPUT=pois, CLASS_FIELD="kind")


def test_vancouver_in_degrees_equals_the_formula_on_a_true_grid(data):
    import processing

    def metric(source):
        settings = {"INPUT": source, "TARGET_CRS": "EPSG:32610", "OUTPUT": "memory:"}
        return frame(processing.run("native:reprojectlayer", settings)["OUTPUT"])

    source = f"{data}/city_vancouver/layers.gpkg|layername=pois"
    output = run("poitfidf", INPUT=source, CLASS_FIELD="category")["OUTPUT"]
    cells, pois = metric(output), metric(source)
    assert output.crs().authid() == "EPSG:4326"
    assert shapely.area(cells.geometry.to_numpy()) == pytest.approx(600**2)
    assert cells.poi_count.sum() == 8553

    place = shapely.STRtree(cells.geometry).query(pois.geometry, "within")[1]
    counts = pd.crosstab(place, pois.category).reindex(cells.index, fill_value=0)
    expected = counts.div(counts.sum(axis=1), axis=0) * np.log2(len(cells) / (counts > 0).sum())
    np.testing.assert_allclose(cells["tfidf_" + counts.columns], expected.fillna(0), atol=1e-12)
