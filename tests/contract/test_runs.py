"""The rules that every tool keeps, checked on each tool's case in `cases/`."""

import gc
import re
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import pytest
import shapely
from qgis.core import (
    Qgis,
    QgsFeatureRequest,
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt

from support import Log, algorithm, frame, run
from support.comparison import assert_same_results
from support.contract import TOOLS, every_tool, given, in_memory, inputs_of, run_as_tasks
from support.sample import all_cases, output_files
from urbimetry.core.palette import CLASSES, GREY, NO_DATA


def assert_styled(layer, inputs):
    if isinstance(layer, QgsRasterLayer):
        assert layer.renderer().type() in ("singlebandpseudocolor", "paletted")
        return
    own = {"fid", "source_fid"}
    for source in inputs.values():
        if isinstance(source, str) and source.endswith((".gpkg", ".csv")):
            own |= set(QgsVectorLayer(source).fields().names())
    for field in layer.fields():
        assert field.name() in own or field.alias() not in ("", field.name()), field.name()
    if layer.isSpatial() and layer.renderer().type() == "singleSymbol":  # not QGIS's random colour
        assert layer.renderer().symbol().color().name() in (*CLASSES, GREY, NO_DATA)


@pytest.mark.parametrize("tool", TOOLS)
def test_help_covers_the_tool_and_every_parameter(tool):
    found = algorithm(tool)
    assert found.shortDescription().endswith(".")
    assert Path(found.svgIconPath()).is_file()
    for entry in found.declarations():
        assert entry.label
        assert entry.help.endswith("."), entry.name
    for field in (p for p in found.parameterDefinitions() if p.type() == "field"):
        assert field.dataType() == Qgis.ProcessingFieldParameterDataType.Any
        assert found.parameterDefinition(field.parentLayerParameterName())


@pytest.mark.exhaustive
@every_tool
def test_background_runs_load_styled_and_repeat_on_any_thread_count(
    tool, city, tmp_path, monkeypatch
):
    inputs = inputs_of(tool, city)
    for threads, in_files in (("1", True), ("3", False)):
        monkeypatch.setenv("URBIMETRY_THREADS", threads)
        outputs = output_files(tool, tmp_path)
        layers = [
            p.name()
            for p in algorithm(tool).destinationParameterDefinitions()
            if p.type() in ("sink", "rasterDestination")
        ]
        for name in layers:
            place = outputs[name] if in_files else "TEMPORARY_OUTPUT"
            outputs[name] = QgsProcessingOutputLayerDefinition(place, QgsProject.instance())
        log, steps = Log(), []
        log.progressChanged.connect(steps.append, Qt.ConnectionType.DirectConnection)
        [(results, context)] = run_as_tasks([(tool, inputs | outputs)], log)

        assert len(set(steps)) >= 3
        assert steps == sorted(steps)
        assert steps[-1] == 100
        assert set(context.layersToLoadOnCompletion()) == {
            results[n] for n in layers if n in results
        }
        for name in set(layers) & set(results):
            loaded = QgsProcessingUtils.mapLayerFromString(results[name], context)
            assert_styled(loaded, inputs)
            if isinstance(loaded, QgsVectorLayer):
                results[name] = loaded
        assert_same_results(tool, city, results, tolerance=1e-12)


@every_tool
def test_saved_layers_reopen_styled_and_reports_stand_alone(tool, city):
    for path in map(str, city.result(tool).values()):
        if path.endswith((".gpkg", ".tif")):
            reopened = QgsRasterLayer(path) if path.endswith(".tif") else QgsVectorLayer(path)
            assert_styled(reopened, inputs_of(tool, city))
        elif path.endswith(".html"):
            page = Path(path).read_text(encoding="utf-8")
            assert 'src="data:image' in page
            assert not re.search(r'<script|(src|href)="(?!data:)|>nan<', page)
            assert str(city.folder) not in page
    assert not list(city.folder.rglob(".urbimetry-*"))


@every_tool
def test_inputs_come_through_whole(tool, city):
    for output, source in all_cases()[tool].extends.items():
        before, after = frame(inputs_of(tool, city)[source]), frame(city.result(tool)[output])
        if "geometry" in before:
            assert shapely.equals(before.pop("geometry"), after["geometry"]).all()
        pd.testing.assert_frame_equal(before, after[before.columns])


@pytest.mark.exhaustive
@every_tool
@pytest.mark.parametrize("moment", [0, 30, 60, 94])
def test_cancel_answers_soon_and_harms_no_file(tool, moment, city, tmp_path):
    city.result(tool)  # compiles the kernels
    outputs = output_files(tool, tmp_path)
    earlier = [Path(path) for path in outputs.values() if Path(path).suffix in (".tif", ".html")]
    for file in earlier:
        file.write_text("earlier")
    log, cancelled = Log(), []

    def cancel_at_moment(percent):
        if percent >= moment and not cancelled:
            cancelled.append(time.monotonic())
            log.cancel()

    log.progressChanged.connect(cancel_at_moment, Qt.ConnectionType.DirectConnection)
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run(tool, log, **inputs_of(tool, city), **outputs)
    assert time.monotonic() - cancelled[0] < 2
    assert sorted(tmp_path.iterdir()) == sorted(earlier)
    assert all(file.read_text() == "earlier" for file in earlier)


@pytest.mark.exhaustive
@every_tool
def test_bad_input_is_named_and_leaves_no_file(tool, city, tmp_path):
    inputs = inputs_of(tool, city)

    def error_with(**changes):
        with pytest.raises(QgsProcessingException) as caught:
            run(tool, **inputs | changes, **output_files(tool, tmp_path))
        assert "Traceback" not in str(caught.value)
        assert not list(tmp_path.iterdir())
        return str(caught.value)

    for parameter in given(tool, inputs, "source"):
        empty = QgsVectorLayer(inputs[parameter.name()]).materialize(QgsFeatureRequest([]))
        empty.setName("my layer")
        # A city may well have no stations, and each of that tool's layers is optional.
        if tool != "builtenvironment" or parameter.name() == "ZONES":
            assert re.search("my layer.*no features", error_with(**{parameter.name(): empty}))

    for parameter in given(tool, inputs, "field"):
        parent = parameter.parentLayerParameterName()
        source = in_memory(inputs[parent])
        assert re.search(
            "my layer.*'nowhere'", error_with(**{parent: source, parameter.name(): "nowhere"})
        )
        if (
            not parameter.flags() & Qgis.ProcessingParameterFlag.Optional
            and not parameter.allowMultiple()
        ):
            name = inputs[parameter.name()]
            blank = {source.fields().indexOf(name): None}
            source.dataProvider().changeAttributeValues(
                dict.fromkeys(source.allFeatureIds(), blank)
            )
            assert re.search(f"my layer.*'{name}'.*NULL", error_with(**{parent: source}))


@every_tool
def test_no_output_replaces_a_read_only_file_or_an_input(tool, city, tmp_path):
    inputs, outputs = inputs_of(tool, city), output_files(tool, tmp_path)
    for name, path in outputs.items():
        earlier = Path(path)
        earlier.write_text("earlier")
        earlier.chmod(0o444)
        with pytest.raises(QgsProcessingException, match="read-only"):
            run(tool, **inputs, **outputs)
        assert list(tmp_path.iterdir()) == [earlier]
        assert earlier.read_text() == "earlier"
        earlier.unlink()

        files = [each for v in inputs.values() for each in (v if isinstance(v, list) else [v])]
        for source in (file for file in files if earlier.suffix == Path(str(file)).suffix != ""):
            with pytest.raises(QgsProcessingException, match="would overwrite the input"):
                run(tool, **inputs, **outputs | {name: source})


def test_tools_run_at_once(city, tmp_path):
    tools = ["kriging", "trainmodel", "staypoints", "twostepcluster", "landusemix", "kriging"]
    runs = []
    for place, tool in enumerate(tools):
        (tmp_path / str(place)).mkdir()
        runs.append((tool, inputs_of(tool, city) | output_files(tool, tmp_path / str(place))))
    for tool, (results, _) in zip(tools, run_as_tasks(runs, Log()), strict=True):
        assert_same_results(tool, city, results)


@pytest.mark.exhaustive
@every_tool
def test_no_object_of_qgis_or_gdal_is_left_to_the_garbage_collector(tool, city, tmp_path):
    """It runs in any thread, and freeing a layer in the wrong one crashes QGIS."""
    inputs, stopping = inputs_of(tool, city) | output_files(tool, tmp_path), Log()
    stopping.progressChanged.connect(
        lambda percent: percent > 30 and stopping.cancel(), Qt.ConnectionType.DirectConnection
    )
    city.result(tool)
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        with suppress(QgsProcessingException):
            run(tool, stopping, **inputs)
        run(tool, **inputs)
        gc.collect()
        kinds = {type(each) for each in gc.garbage}
    finally:
        gc.set_debug(0)
        gc.garbage.clear()
    native = (kind for kind in kinds if issubclass(kind, sip.simplewrapper) or "osgeo" in str(kind))
    assert not sorted(map(str, native))
