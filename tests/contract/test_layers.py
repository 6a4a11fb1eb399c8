"""Every tool on layers as users have them, each form of input paired with a form of output."""

import zlib
from pathlib import Path

import pytest
from qgis.core import (
    Qgis,
    QgsExpressionContextUtils,
    QgsProcessingException,
    QgsRenderContext,
    QgsVectorLayer,
)

from support import algorithm, forms, frame, run
from support.comparison import assert_same_results
from support.contract import every_tool, given, in_memory, inputs_of
from support.sample import all_cases, output_files

MARKUP = "<i>\"a\" 'é' $"
POINT = Qgis.WkbType.Point
LONLAT_FIELDS = {"X_FIELD": "X", "Y_FIELD": "Y", "CRS": "EPSG:4326"}


def in_form(tool, city, form):
    """The tool's usual inputs, each vector layer replaced by `form(layer, parameter's name)`."""
    inputs = inputs_of(tool, city)
    changes = {p.name(): form(inputs[p.name()], p.name()) for p in given(tool, inputs, "source")}
    for parameter in given(tool, inputs, "multilayer"):
        name = parameter.name()
        if inputs[name][0].endswith(".gpkg"):
            changes[name] = [form(each, f"{name}{n}") for n, each in enumerate(inputs[name])]
    if not changes:
        pytest.skip("takes no vector layer")
    return inputs | changes


def fields_of(tool, inputs):
    """Each parameter that names one field, with that of its layer."""
    return [
        (parameter.name(), parameter.parentLayerParameterName())
        for parameter in given(tool, inputs, "field")
        if not parameter.allowMultiple()
    ]


def saved_as(ending, tool, folder):
    return {n: path.replace(".gpkg", ending) for n, path in output_files(tool, folder).items()}


def assert_no_markup(results):
    if "REPORT" in results:
        assert '<i>"a"' not in Path(results["REPORT"]).read_text(encoding="utf-8")


@pytest.mark.exhaustive
@every_tool
def test_degrees_and_numbers_as_text_over_earlier_outputs(tool, city, tmp_path):
    inputs = in_form(tool, city, lambda s, _: forms.as_text(forms.reprojected(s, "EPSG:4326")))
    outputs = output_files(tool, tmp_path)
    for name, path in outputs.items():
        if path.endswith(".gpkg"):
            forms.native("savefeatures", city / "centre.gpkg", path, LAYER_NAME=name)
        else:
            Path(path).write_text("earlier")
    assert_same_results(tool, city, run(tool, **inputs, **outputs))


@every_tool
def test_multipart_z_m_in_web_mercator_to_shapefiles_in_an_odd_folder(tool, city, tmp_path):
    folder = tmp_path / "my données 数据"
    folder.mkdir()
    inputs = in_form(tool, city, lambda s, n: forms.raised_multipart(s, folder / f"in {n}.gpkg"))
    assert_same_results(tool, city, run(tool, **inputs, **saved_as(".shp", tool, folder)))


@pytest.mark.exhaustive
@every_tool
def test_a_selection_in_feet_with_markup_in_its_names_to_geojson(
    tool, city, tmp_path, qgis_new_project
):
    inputs = in_form(tool, city, lambda source, _: forms.reprojected(source, forms.FEET))
    for name, parent in fields_of(tool, inputs):
        source = inputs[parent]
        place, inputs[name] = source.fields().indexOf(inputs[name]), MARKUP + inputs[name]
        source.dataProvider().renameAttributes({place: inputs[name]})
        source.updateFields()
    for parameter in given(tool, inputs, "source"):
        inputs[parameter.name()].setName(MARKUP)
        inputs[parameter.name()] = forms.selection(inputs[parameter.name()])
    results = run(tool, **inputs, **saved_as(".geojson", tool, tmp_path))
    assert_same_results(tool, city, results, text=lambda text: text.replace(MARKUP, ""))
    assert_no_markup(results)


@pytest.mark.exhaustive
@every_tool
def test_shapefiles_with_their_cut_names_to_csv(tool, city, tmp_path):
    inputs = in_form(tool, city, lambda s, name: forms.shapefile(s, tmp_path / f"in {name}.shp"))
    results = run(tool, **inputs, **saved_as(".csv", tool, tmp_path))
    assert_same_results(tool, city, results, text=lambda text: text[:10])


@pytest.mark.exhaustive
@every_tool
def test_geojson_into_one_geopackage_that_holds_another_layer(tool, city, tmp_path):
    def geojson(source, name):
        source = forms.reprojected(source, "EPSG:4326")
        return forms.native("savefeatures", source, tmp_path / f"{name}.geojson")

    inputs, together = in_form(tool, city, geojson), tmp_path / "all.gpkg"
    forms.native("savefeatures", city / "stations.gpkg", together, LAYER_NAME="mine")
    outputs = {
        name: f"ogr:dbname='{together}' table=\"{name}\" (geom)" if path.endswith(".gpkg") else path
        for name, path in output_files(tool, tmp_path).items()
    }
    assert_same_results(tool, city, run(tool, **inputs, **outputs))
    assert frame(f"{together}|layername=mine").equals(frame(city / "stations.gpkg"))


@pytest.mark.exhaustive
@every_tool
def test_csv_with_semicolons_decimal_commas_and_a_title_to_memory(tool, city, tmp_path):
    inputs = in_form(tool, city, lambda s, name: forms.european_csv(s, tmp_path / f"{name}.csv"))
    outputs = {
        name: "memory:" if path.endswith(".gpkg") else path
        for name, path in output_files(tool, tmp_path).items()
    }
    assert_same_results(tool, city, run(tool, **inputs, **outputs))


@pytest.mark.exhaustive
@every_tool
def test_points_as_a_table_of_longitudes_and_latitudes(tool, city, tmp_path):
    inputs, tables = inputs_of(tool, city), {}
    for field in (p for p in algorithm(tool).parameterDefinitions() if p.type() == "field"):
        prefix, name = field.name().removesuffix("X_FIELD"), field.parentLayerParameterName()
        takes_points = prefix != field.name() and algorithm(tool).parameterDefinition(
            f"{prefix}CRS"
        )
        if takes_points and name in inputs and QgsVectorLayer(inputs[name]).wkbType() == POINT:
            tables[name] = forms.lonlat_csv(inputs[name], tmp_path / f"{name}.csv")
            tables |= {f"{prefix}{n}": value for n, value in LONLAT_FIELDS.items()}
    if not tables:
        pytest.skip("is given no points")
    results = run(tool, **inputs | tables, **output_files(tool, tmp_path))
    assert_same_results(tool, city, results)


@pytest.mark.exhaustive
@every_tool
def test_curves_under_a_filter_with_unsaved_edits(tool, city, tmp_path):
    inputs = in_form(tool, city, lambda source, _: forms.curved_filtered_and_edited(source))
    assert_same_results(tool, city, run(tool, **inputs, **output_files(tool, tmp_path)))


@pytest.mark.exhaustive
@every_tool
def test_invalid_geometry_is_repaired(tool, city, tmp_path):
    inputs = in_form(tool, city, lambda source, _: forms.with_spikes(source))
    assert_same_results(tool, city, run(tool, **inputs, **output_files(tool, tmp_path)))


@pytest.mark.exhaustive
@every_tool
def test_the_order_of_the_rows_does_not_change_the_result(tool, city, tmp_path):
    if reason := all_cases()[tool].follows_row_order:
        pytest.skip(reason)
    seed = zlib.crc32(tool.encode())
    inputs = in_form(tool, city, lambda source, _: forms.shuffled(source, seed))
    results = run(tool, **inputs, **output_files(tool, tmp_path))
    assert_same_results(tool, city, results, any_order=True)


@pytest.mark.exhaustive
@every_tool
def test_markup_in_classes_stays_text_and_every_feature_is_drawn(tool, city, tmp_path):
    inputs = in_form(tool, city, lambda source, _: in_memory(source))
    for parameter in given(tool, inputs, "field"):
        source, names = inputs[parameter.parentLayerParameterName()], inputs[parameter.name()]
        for name in names if parameter.allowMultiple() else [names]:
            values = frame(source)[name]
            last = max(map(str, values.dropna()))
            if values.nunique() < 30 and last.replace(" ", "").isalpha():
                change = {source.fields().indexOf(name): last + MARKUP}
                rows = [f.id() for f in source.getFeatures() if f[name] == last]
                source.dataProvider().changeAttributeValues(dict.fromkeys(rows, change))
    if "SCENARIO" in inputs:
        del inputs["SCENARIO"]
    results = run(tool, **inputs, **output_files(tool, tmp_path))
    assert_no_markup(results)
    for output in algorithm(tool).outputDefinitions():
        if output.type() == "outputVector" and output.name() in results:
            assert_all_drawn(QgsVectorLayer(results[output.name()]))


def assert_all_drawn(layer):
    if not layer.isSpatial():
        return
    context, renderer = QgsRenderContext(), layer.renderer().clone()
    context.expressionContext().appendScope(QgsExpressionContextUtils.layerScope(layer))
    renderer.startRender(context, layer.fields())
    hidden = 0
    for feature in layer.getFeatures():
        context.expressionContext().setFeature(feature)
        hidden += not renderer.willRenderFeature(feature, context)
    renderer.stopRender(context)
    assert not hidden, layer.source()


@pytest.mark.exhaustive
@every_tool
def test_features_with_no_geometry_or_values_are_passed_over_and_come_through(tool, city, tmp_path):
    inputs = in_form(tool, city, lambda source, _: forms.with_holes(source))
    case, outputs = all_cases()[tool], output_files(tool, tmp_path)
    if case.refuses_holes:
        with pytest.raises(QgsProcessingException, match=case.refuses_holes):
            run(tool, **inputs, **outputs)
        return
    results = run(tool, **inputs, **outputs)
    for output, source in case.extends.items():
        assert len(frame(results[output])) == inputs[source].featureCount()


@pytest.mark.exhaustive
@every_tool
def test_one_feature_gives_a_result_or_a_clear_error(tool, city, tmp_path):
    inputs = in_form(tool, city, lambda source, _: forms.first_feature(source))
    try:
        results = run(tool, **inputs, **output_files(tool, tmp_path))
    except QgsProcessingException as error:
        assert "Traceback" not in str(error)
        assert not list(tmp_path.iterdir())
    else:
        assert all(len(frame(results[output])) == 1 for output in all_cases()[tool].extends)
