import math

import numpy as np
import pytest
import shapely
from qgis.core import QgsProcessingException

from support import Log, frame, layer, raster, run

X, Y = 500_000, 5_000_000
CORNER = np.array([X, Y])


def box(west, south, east, north):
    return shapely.box(X + west, Y + south, X + east, Y + north)


def zones():
    return layer(
        {"id": [1, 2, 3]}, [box(0, 0, 100, 100), box(100, 0, 200, 100), box(900, 0, 999, 9)]
    )


def mix(classes, shapes, log=None, columns=None, **settings):
    land = layer({"use": classes} | (columns or {}), shapes, name="land")
    settings = {"ZONES": zones(), "INPUT": land, "CLASS_FIELD": "use"} | settings
    return frame(run("landusemix", log, **settings)["OUTPUT"])


def entropy(*shares):
    return -sum(share * math.log(share) for share in shares)


PARCELS = ["a", "b", "c"], [box(0, 0, 25, 100), box(25, 0, 200, 100), box(500, 0, 600, 100)]


def test_polygons_weigh_by_area_inside_the_zone_over_all_classes():
    result = mix(*PARCELS)
    assert result.mix[:2].tolist() == pytest.approx([entropy(0.25, 0.75) / math.log(3), 0])
    assert result.share_a[0] == pytest.approx(0.25)
    assert result.n_classes.tolist() == [2, 1, 0]
    assert result.dominant[0] == "b"
    assert result.loc[2, ["mix", "dominant", "share_a"]].isna().all()


def test_a_zone_with_no_geometry_is_unknown_throughout():
    result = mix(*PARCELS, ZONES=layer({"id": [1, 2]}, [box(0, 0, 100, 100), None]))
    assert result.drop(columns="id").loc[1].isna().all()


def test_a_parcel_drawn_for_each_of_many_flats_counts_once():
    shapes = [box(0, 0, 50, 100)] * 11_000 + [box(50, 0, 100, 100)]
    assert mix(["a"] * 11_000 + ["b"], shapes).mix[0] == pytest.approx(1)


def test_normalising_by_the_classes_in_the_zone():
    assert mix(*PARCELS, NORMALISE=1).mix[0] == pytest.approx(entropy(0.25, 0.75) / math.log(2))


def test_overlapping_polygons_of_one_class_count_once():
    shapes = [box(0, 0, 40, 100), box(10, 0, 50, 100), box(10, 0, 50, 100), box(50, 0, 100, 100)]
    assert mix(["a", "A ", "a", "b"], shapes).mix[0] == pytest.approx(1)


def test_lines_weigh_by_length_and_points_by_count():
    lines = shapely.linestrings(np.array([[(0, 9), (30, 9)], [(90, 9), (150, 9)]]) + CORNER)
    assert mix(["a", "b"], lines).share_a[0] == pytest.approx(0.75)
    log, points = Log(), np.array([(5, 5), (6, 6), (7, 7), (500, 7)]) + CORNER
    assert mix(["a", "a", "b", "b"], points, log).share_a[0] == pytest.approx(2 / 3)
    assert "1 features of 'land' outside every zone" in log.text


def test_a_weight_is_shared_out_by_area():
    log = Log()
    shapes = [box(0, 0, 10, 10), box(0, 70, 9, 79), box(75, 0, 175, 10), box(0, 50, 9, 59)]
    jobs = {"jobs": [30, 99, 40, None]}
    result = mix(["a", None, "b", "b"], shapes, log, jobs, WEIGHT_FIELD="jobs")
    assert result.share_a[0] == pytest.approx(0.75)
    assert "1 features of 'land' with no weight" in log.text
    assert "1 features of 'land' with no class" in log.text


@pytest.mark.parametrize(("kind", "nodata"), [("u1", 0), ("f4", -9999), ("f4", np.nan)])
def test_a_raster_counts_the_parts_of_cells_inside_and_no_nodata(kind, nodata, tmp_path):
    values = np.array([[1, 7, nodata]] * 2, kind)
    path = raster(tmp_path / "use.tif", values, 80, (X, Y + 160), nodata=nodata)
    result = frame(run("landusemix", ZONES=zones(), RASTER=path)["OUTPUT"])
    assert result.share_1[:2].tolist() == pytest.approx([0.8, 0])
    assert result.share_7[:2].tolist() == pytest.approx([0.2, 1])


def test_a_raster_in_degrees_weighs_by_ground_area(tmp_path):
    path = raster(tmp_path / "use.tif", np.array([[1], [2]], "u1"), 1, (3, 61), "EPSG:4326")
    zone = layer({"id": [1]}, [shapely.box(3.1, 59, 3.2, 61).segmentize(0.01)], "EPSG:4326")
    north, south = (math.cos(math.radians(latitude)) for latitude in (60.5, 59.5))
    result = frame(run("landusemix", ZONES=zone, RASTER=path)["OUTPUT"])
    assert result.share_1[0] == pytest.approx(north / (north + south), abs=2e-4)


@pytest.mark.parametrize(
    "text",
    [
        "type,class\na,a\nb,a\nc,\n",
        "\ufeffType;Class\r\n A ;a\r\n;\r\nB;A\r\nb;a\r\nc;\r\n",
        "a,a\nb,a\nc,\n",
        "My classes\n\ntype,class\nc,\n*,a\n",
        "class,type\na,a\na,b\n,c\n",
        "group,use\na,a\na,b\n,c\n",
        "row,use,description,class,\n1,a,Flats,a,\n2,b,Houses,a,\n3,c,Sea,,\n",
    ],
)
def test_a_class_map_groups_types_however_it_is_saved(text, tmp_path):
    (tmp_path / "map.csv").write_text(text, encoding="utf-8")
    result = mix(*PARCELS, CLASS_MAP=tmp_path / "map.csv")
    assert [name.lower() for name in result if name.startswith("share")] == ["share_a"]
    assert result.mix[0] == 0


def test_a_class_map_that_has_lost_the_codes_leading_zeros_still_lists_them():
    table = layer({"code": [1, 2, 10], "use": ["home", "home", "work"]}, name="map")
    result = mix(["01", "02", "10"], PARCELS[1], CLASS_MAP=table)
    assert result.share_home[0] == 1


@pytest.mark.parametrize(
    "columns",
    [
        {"code": [1, 2], "description": ["Flats", "Houses"], "level_1": ["home", "home"]},
        {"row": [1, 2], "code": [2, 1], "class": ["home", "work"]},
    ],
)
def test_a_class_map_whose_columns_are_unclear_is_refused(columns):
    with pytest.raises(QgsProcessingException, match="'map'.*3 columns.*'type' and 'class'"):
        mix([1, 2, 2], PARCELS[1], CLASS_MAP=layer(columns, name="map"))


def test_a_class_map_keeps_unlisted_types_and_refuses_two_classes_for_one():
    log = Log()
    result = mix(*PARCELS, log, CLASS_MAP=layer({"type": ["a"], "class": ["home"]}))
    assert result.share_b[0] == pytest.approx(0.75)
    assert "2 types are not in the class map" in log.text
    with pytest.raises(QgsProcessingException, match="'a' has two classes"):
        mix(*PARCELS, CLASS_MAP=layer({"type": ["a", "a"], "class": ["home", "work"]}))


def test_errors_say_what_to_change():
    with pytest.raises(QgsProcessingException, match="'land'.*does not overlap"):
        mix(["a"], [box(5000, 0, 5100, 100)])
    with pytest.raises(QgsProcessingException, match="'use'.*2,000 different classes.*CLASS_MAP"):
        mix(range(2000), [(X, Y)] * 2000)
    with pytest.raises(QgsProcessingException, match="'jobs'.*every weight inside the zones is 0"):
        mix(*PARCELS, None, {"jobs": [0, 0, 9]}, WEIGHT_FIELD="jobs")
    with pytest.raises(QgsProcessingException, match="either.*INPUT.*RASTER"):
        run("landusemix", ZONES=zones())


def test_vancouver_equals_an_independent_overlay_in_any_crs(data):
    import processing

    def projected(name, crs):
        source = f"{data}/city_vancouver/layers.gpkg|layername={name}"
        settings = {"INPUT": source, "TARGET_CRS": crs, "OUTPUT": "memory:"}
        return processing.run("native:reprojectlayer", settings)["OUTPUT"]

    def ours(crs):
        layers = {"ZONES": projected("zones", crs), "INPUT": projected("zoning", crs)}
        return frame(run("landusemix", **layers, CLASS_FIELD="zoning_classification")["OUTPUT"]).mix

    areas, zoning = (frame(projected(name, "EPSG:26910")) for name in ("zones", "zoning"))
    merged = zoning.groupby("zoning_classification").geometry.agg(
        lambda shapes: shapely.union_all(shapely.make_valid(shapes.to_numpy()))
    )
    amounts = shapely.area(
        shapely.intersection(areas.geometry.to_numpy()[:, None], merged.to_numpy())
    )
    expected = [entropy(*row[row > 0] / row.sum()) / math.log(8) for row in amounts]
    np.testing.assert_allclose(ours("EPSG:26910"), expected, atol=1e-9)
    for crs in ("EPSG:4326", "EPSG:3857", "EPSG:2285"):  # the last is in feet
        np.testing.assert_allclose(ours(crs), expected, atol=1e-4)
