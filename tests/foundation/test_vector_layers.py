"""Layers and tables in and out, in the forms that users have."""

import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
import shapely
from qgis.core import (
    QgsFeature,
    QgsFeatureRequest,
    QgsField,
    QgsGeometry,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorLayer,
    QgsVectorLayerJoinInfo,
)
from qgis.PyQt.QtCore import QDate, QDateTime, QMetaType, Qt

from support import frame, layer
from support.probe import copy
from urbimetry.layers.writing.features import Features
from urbimetry.layers.writing.vector_writer import _fitted

SQUARES = [shapely.box(500_000 + n, 0, 500_001 + n, 1) for n in range(3)]


@pytest.fixture
def mixed():
    source = layer(
        {
            "code": ["007", None, "人口"],
            "n": [1, 2, 3],
            "x": [0.5, None, 2.5],
            "ok": [True, False, True],
        },
        SQUARES,
    )
    extra = [QgsField("day", QMetaType.Type.QDate), QgsField("at", QMetaType.Type.QDateTime)]
    source.dataProvider().addAttributes(extra)
    source.updateFields()
    moment = QDateTime.fromString("2024-03-26T08:15:30.250+08:00", Qt.DateFormat.ISODateWithMs)
    source.dataProvider().changeAttributeValues({1: {4: QDate(2024, 3, 26), 5: moment}})
    return source


@pytest.mark.parametrize("ending", ["gpkg", "geojson", "sqlite"])
def test_every_value_survives_a_file_and_the_bulk_reader_equals_qgis(mixed, tmp_path, ending):
    path = copy(mixed, tmp_path / f"é 人.{ending}")
    original = frame(mixed)
    pd.testing.assert_frame_equal(frame(path)[original.columns], original, check_dtype=False)
    by_feature = QgsVectorLayer(path).materialize(QgsFeatureRequest())
    pd.testing.assert_frame_equal(frame(copy(path)), frame(copy(by_feature)))


@pytest.mark.parametrize("ending", ["gpkg", "geojson", "sqlite", "fgb", "shp"])
@pytest.mark.parametrize("name", ["id", "ID", "ogc_fid", "OBJECTID", "wkb_geometry", "geometry"])
def test_a_field_may_have_a_name_that_a_format_uses(tmp_path, ending, name):
    path = copy(layer({name: [7, 5, 6]}, SQUARES), tmp_path / f"a.{ending}")
    assert sorted(frame(copy(path, FIELDS=[name])).total_2) == [5, 6, 7]


def test_aliases_reach_the_next_tool_through_a_geopackage(tmp_path):
    path = copy(layer({"n": [1]}, SQUARES[:1]), tmp_path / "a.gpkg")
    assert copy(path).fields().field("total").alias() == "Sum of the fields"


def test_a_shapefile_keeps_long_names_apart_and_its_style(tmp_path):
    source = layer(
        {"population_2010": [1], "population_2020": [2], "人口密度人口": ["é"]}, SQUARES[:1]
    )
    saved = QgsVectorLayer(copy(source, tmp_path / "a.shp", FIELDS=["population_2020"]))
    assert saved.fields().names() == ["population", "populati_2", "人口密", "total"]
    assert frame(copy(saved)).iloc[0, :4].tolist() == [1, 2, "é", 2]
    assert saved.renderer().classAttribute() == "total"


def test_a_shapefile_takes_over_ten_million_narrow_rows(tmp_path):
    rows = Features.of({"n": np.zeros(10_000_001, np.int32)}, None)  # too slow to write here
    assert len(_fitted(rows, "ESRI Shapefile", tmp_path / "a.shp").columns) == 10_000_001


def test_a_name_clash_gets_a_suffix_and_the_style_follows_it():
    result = copy(layer({"TOTAL": [5]}, SQUARES[:1]), FIELDS=["TOTAL"])
    assert result.fields().names() == ["TOTAL", "total_2"]
    assert result.renderer().classAttribute() == "total_2"


@pytest.mark.parametrize("fid", [[1, 1, 1], [3, 2, 1], ["a", "b", "c"]])
def test_a_fid_that_is_no_key_is_kept_under_another_name(tmp_path, fid):
    result = frame(copy(layer({"fid": fid, "geom": [1, 2, 3]}, SQUARES), tmp_path / "a.gpkg"))
    assert result.source_fid.tolist() == fid
    assert result.geom.tolist() == [1, 2, 3]


def test_selections_filters_edits_joins_and_virtual_fields_are_honoured(tmp_path, qgis_new_project):
    source = QgsVectorLayer(
        copy(layer({"n": range(40)}, [(n, n) for n in range(40)]), tmp_path / "a.gpkg")
    )
    QgsProject.instance().addMapLayer(source)
    source.selectByExpression("n % 3 = 0")
    selection = QgsProcessingFeatureSourceDefinition(source.id(), selectedFeaturesOnly=True)
    assert frame(copy(selection)).n.tolist() == list(range(0, 40, 3))

    source.setSubsetString("n < 2")
    assert frame(copy(source)).n.tolist() == [0, 1]
    source.setSubsetString("")

    source.startEditing()
    source.changeAttributeValue(1, 1, 99)
    assert frame(copy(source)).n[0] == 99
    source.rollBack()

    source.addExpressionField("n * 2", QgsField("twice", QMetaType.Type.Int))
    other, join = layer({"n": [1], "name": ["one"]}, name="other"), QgsVectorLayerJoinInfo()
    join.setJoinLayer(other), join.setJoinFieldName("n"), join.setTargetFieldName("n")
    source.addJoin(join)
    row = frame(copy(source, FIELDS=["twice"])).iloc[1]
    assert (row.total_2, row.other_name) == (2, "one")


def test_z_m_curves_and_missing_geometry_come_through(tmp_path):
    for kind, text in [
        ("PointZM", "Point ZM (1 2 3 4)"),
        ("CircularString", "CircularString (0 0, 1 1, 2 0)"),
    ]:
        source = QgsVectorLayer(f"{kind}?crs=EPSG:32631", "a", "memory")
        features = [QgsFeature(), QgsFeature()]
        features[0].setGeometry(QgsGeometry.fromWkt(text))
        source.dataProvider().addFeatures(features)
        result = copy(copy(source, tmp_path / f"{kind}.gpkg"))
        assert [f.geometry().asWkt() for f in result.getFeatures()] == [text, ""]


def test_other_layers_of_a_geopackage_survive(tmp_path):
    path = tmp_path / "city.gpkg"
    copy(layer({"n": [1]}, SQUARES[:1]), f"ogr:dbname='{path}' table=\"keep\" (geom)")
    for n in (2, 3):
        uri = copy(layer({"n": [n]}, SQUARES[:1]), path)
    assert frame(uri).n.tolist() == [3]
    assert frame(f"{path}|layername=keep").n.tolist() == [1]
    assert QgsVectorLayer(uri).renderer().type() == "graduatedSymbol"


def test_an_output_never_replaces_an_input_or_a_read_only_file(tmp_path):
    path = copy(layer({"n": [1]}, SQUARES[:1]), tmp_path / "a.gpkg")
    with pytest.raises(QgsProcessingException, match="would overwrite the input 'a'"):
        copy(path, path)
    (tmp_path / "a.gpkg").chmod(0o444)
    with pytest.raises(QgsProcessingException, match="read-only"):
        copy(layer({"n": [2]}), path)
    with pytest.raises(QgsProcessingException, match="does not exist"):
        copy(path, tmp_path / "nowhere" / "b.gpkg")
    assert frame(path).n.tolist() == [1]
    (tmp_path / "notes.gpkg").write_text("mine")
    with pytest.raises(QgsProcessingException, match="no database"):
        copy(path, tmp_path / "notes.gpkg")


def test_an_input_opened_without_its_layer_name_is_not_replaced(tmp_path):
    named = f"ogr:dbname='{tmp_path / 'city.gpkg'}' table=\"zones\" (geom)"
    copy(layer({"n": [1]}, SQUARES[:1]), named)
    with pytest.raises(QgsProcessingException, match="would overwrite the input"):
        copy(tmp_path / "city.gpkg", named)


def test_unsaved_features_come_last():
    source = layer({"n": [1, 2]}, SQUARES[:2])
    source.startEditing()
    for n in (3, 4):
        source.addFeature(next(layer({"n": [n]}, SQUARES[:1]).getFeatures()))
    assert frame(copy(source)).n.tolist() == [1, 2, 3, 4]


def test_a_name_that_a_shapefile_cut_is_found_unless_it_has_a_twin(tmp_path):
    source = layer(
        {"job_density": [1], "population_2010": [2], "population_2020": [3]}, SQUARES[:1]
    )
    path = copy(source, tmp_path / "a.shp")
    assert frame(copy(path, FIELDS=["job_density"])).total_2[0] == 1
    with pytest.raises(QgsProcessingException, match="no field 'population_2020'"):
        copy(path, FIELDS=["population_2020"])


def test_one_field_in_two_spellings_is_one_field():
    assert frame(copy(layer({"Cars": [2]}), FIELDS=["cars", "CARS"])).total[0] == 2


def test_the_style_of_another_layer_with_the_same_stem_is_left_alone(tmp_path):
    source = layer({"n": [1]}, SQUARES[:1])
    copy(source, tmp_path / "zones.shp")
    (tmp_path / "zones.qml").write_text("mine")
    copy(source, tmp_path / "zones.geojson")
    assert (tmp_path / "zones.qml").read_text() == "mine"
    (tmp_path / "zones.geojson").unlink()
    assert (
        QgsVectorLayer(copy(source, tmp_path / "zones.shp")).renderer().type() == "graduatedSymbol"
    )


def test_a_large_temporary_result_is_a_styled_layer_on_a_file():
    source = layer({"n": range(20_001)}, [(n, n) for n in range(20_001)])
    result = copy(source, "TEMPORARY_OUTPUT", FIELDS=["n"])
    assert (result.storageType(), result.isTemporary()) == ("GPKG", True)
    assert result.renderer().classAttribute() == "total"
    assert frame(result).total.tolist() == list(range(20_001))
    assert copy(result, "memory:").providerType() == "memory"


def test_a_layer_past_the_limit_is_refused_before_it_is_read(tmp_path):
    path = copy(layer({"n": [1]}, SQUARES[:1]), tmp_path / "a.gpkg")
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("UPDATE gpkg_ogr_contents SET feature_count = 900000000")
    with pytest.raises(QgsProcessingException, match="900,000,000 features.*limit"):
        copy(path)
