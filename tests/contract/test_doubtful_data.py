"""Every tool on codes for "missing", on stray points, and on values that are one person's."""

import numpy as np
import pandas as pd
import pytest
import shapely
from qgis.core import Qgis, QgsProcessingException, QgsVectorLayer

from support import Log, algorithm, cells, frame, layer, run
from support.contract import every_tool, given, inputs_of
from support.reports import model_text, page_text
from support.sample import output_files

pytestmark = pytest.mark.exhaustive

ALARMS = (
    "count as unknown",
    "far from all the rest",
    "far outside the region",
    "far more rows than one person",
    "several places at once",
    "only surrounds",
    "fall at night",
    "fewer than 5 people",
)
# Their rows are places and buildings, whose classes are public.
WITHOUT_PEOPLE = ("landusemix", "poitfidf", "builtenvironment", "todpotential", "validategrowth")
WITHOUT_EXTENT = ("osmlayers", "widetolong", "estimatelogit", "applylogit")
IDS = ("USER", "CARD", "PERSON", "GROUP", "OBSERVATION", "ZONE", "ORIGIN", "DESTINATION", "PLACE")
NOT_VALUES = (
    *IDS,
    "LINE",
    "VEHICLE",
    "NAME",
    "X",
    "Y",
    "CHOICE",
    "FIELDS",
)  # FIELDS are only copied
SECRET = "07700 900123x"


def chosen_fields(tool, inputs):
    """Each field that the tool's case names: its parameter, its layer's parameter and its name."""
    return [
        (parameter.name(), parameter.parentLayerParameterName(), name)
        for parameter in given(tool, inputs, "field")
        for name in np.atleast_1d(inputs[parameter.name()]).tolist()
    ]


def changed(source, change):
    table, original = frame(source), QgsVectorLayer(source)
    table = change(table.drop(columns="fid", errors="ignore"))
    table = table.assign(
        **{n: c.map(str, "ignore") for n, c in table.select_dtypes("datetime").items()}
    )
    shapes = table.pop("geometry") if "geometry" in table else None
    return layer(table, shapes, original.crs().authid())


def outcome(tool, inputs, folder, passed_through=()):
    """The numbers in the results, or the error."""
    folder.mkdir()
    try:
        results = run(tool, **inputs, **output_files(tool, folder))
    except QgsProcessingException as error:
        assert "Traceback" not in str(error)
        return str(error)
    found = {}
    for output in algorithm(tool).outputDefinitions():
        name, kind = output.name(), output.type()
        if kind == "outputVector" and name in results:
            numbers = frame(results[name]).select_dtypes("number")
            found[name] = numbers.drop(columns=[*passed_through, "seconds"], errors="ignore")
        elif kind in ("outputRaster", "outputNumber") and name in results:
            found[name] = cells(results[name]) if kind == "outputRaster" else results[name]
    return found


def assert_same(found, expected):
    assert found.keys() == expected.keys()
    for name in found:
        np.testing.assert_allclose(found[name], expected[name], 1e-6, 1e-9, err_msg=name)


@every_tool
def test_the_clean_city_raises_no_alarm(tool, city, tmp_path):
    run(tool, log := Log(), **inputs_of(tool, city), **output_files(tool, tmp_path))
    assert not [line for line in log.lines if any(alarm in line for alarm in ALARMS)]


@every_tool
def test_a_code_for_missing_is_as_good_as_a_null(tool, city, tmp_path):
    inputs, fields = inputs_of(tool, city), {}
    for parameter, parent, name in chosen_fields(tool, inputs):
        values = pd.to_numeric(frame(inputs[parent])[name], errors="coerce")
        if parameter.removesuffix("_FIELD") not in NOT_VALUES and values.min() >= 0:
            fields[parent] = sorted({*fields.get(parent, ()), name})
    if not fields:
        pytest.skip("is given no field of numbers")

    def with_gaps(filler):
        def change(table, names):
            table[names] = table[names].apply(pd.to_numeric).astype(float)
            for place, name in enumerate(names):
                table.loc[place::31, name] = filler
            return table

        return inputs | {
            parent: changed(inputs[parent], lambda table, names=names: change(table, names))
            for parent, names in fields.items()
        }

    names = [name for each in fields.values() for name in each]
    coded = outcome(tool, with_gaps(-9), tmp_path / "coded", names)
    if tool == "estimatelogit":  # it asks for a NULL to be filled in, and leaves a code out
        assert coded["OUTPUT"].estimate.notna().all()
    else:
        assert_same(coded, outcome(tool, with_gaps(np.nan), tmp_path / "null", names))


@every_tool
def test_a_stray_point_sets_no_extent_and_no_score(tool, city, tmp_path):
    inputs = inputs_of(tool, city)
    source = QgsVectorLayer(str(inputs.get("INPUT")))
    if not source.isValid() or source.wkbType() != Qgis.WkbType.Point or tool in WITHOUT_EXTENT:
        pytest.skip("makes nothing of where points lie")

    def with_one_more(shift):
        def change(table):
            extra = table[:1].copy()
            extra["geometry"] = shift and shapely.transform(extra.geometry, lambda xy: xy + shift)
            return pd.concat([table, extra], ignore_index=True)

        return inputs | {"INPUT": changed(inputs["INPUT"], change)}

    far = 0.5 if source.crs().isGeographic() else 50_000
    stray, unplaced = (outcome(tool, with_one_more(s), tmp_path / str(s)) for s in (far, None))
    tables = [name for name, value in stray.items() if isinstance(value, pd.DataFrame)]
    if tool != "poitfidf":  # its rows are cells, and the others' are the points
        stray, unplaced = ({n: r[n] for n in r if n not in tables} for r in (stray, unplaced))
    assert_same(stray, unplaced)


@every_tool
def test_one_persons_value_reaches_no_report_and_no_model(tool, city, tmp_path):
    inputs = inputs_of(tool, city)
    fields = [each for each in chosen_fields(tool, inputs) if each[1] == "INPUT"]
    if tool in WITHOUT_PEOPLE or not fields:
        pytest.skip("is given no field of people")

    def with_secret(table):
        for place, (parameter, _, name) in enumerate(fields):
            if parameter not in ("CHOICE_FIELD", "OBSERVATION_FIELD", "ALTERNATIVE_FIELD"):
                table[name] = table[name].map(str, "ignore").astype(object)
                table.loc[3 * place, name] = SECRET
        return table

    inputs["INPUT"] = changed(inputs["INPUT"], with_secret)
    try:
        results = run(tool, **inputs, **output_files(tool, tmp_path))
    except QgsProcessingException as error:
        assert tool == "estimatelogit", error  # which takes no gap
        return
    assert "REPORT" not in results or SECRET not in page_text(results["REPORT"])
    assert "MODEL" not in results or SECRET not in model_text(results["MODEL"])
