import copy
import json
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qgis.core import QgsProcessingException

from support import Log, cells, frame, layer, raster, run
from urbimetry.core.errors import InputError
from urbimetry.core.learning.explanation.shap_values import shap_values
from urbimetry.core.learning.models.model import Model
from urbimetry.core.learning.names import LEARNERS
from urbimetry.core.learning.prediction import prediction_columns
from urbimetry.core.model_file import load_model
from urbimetry.core.progress import Progress

ROWS = pd.DataFrame(
    {"km": np.arange(180) % 20, "kind": np.arange(180) % 3 + 1, "side": np.arange(180) // 90}
)
ROWS["minutes"] = 2.0 * ROWS.km + 10 * (ROWS.kind == 2)
ROWS["mode"] = np.where(ROWS.minutes > 20, "bus", "walk")


def trained(folder, target="minutes", learner="linear", rows=ROWS, **more):
    parameters = {"INPUT": layer(rows), "TARGET": target, "FEATURES": ["km", "kind"]}
    how = {"CATEGORICAL": ["kind"], "LEARNER": list(LEARNERS).index(learner)}
    run("trainmodel", **parameters, **how, **more, MODEL=folder / "model.urbimodel")
    return folder / "model.urbimodel"


@pytest.fixture(scope="module")
def line(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("line"))


@pytest.fixture(scope="module")
def trees(tmp_path_factory):
    return trained(tmp_path_factory.mktemp("trees"), "mode", "boosted", TREES=30)


def predict(model, rows, log=None, **more):
    return frame(
        run("predict", log, INPUT=layer(rows), MODEL=model, OUTPUT="TEMPORARY_OUTPUT", **more)[
            "OUTPUT"
        ]
    )


def test_fields_are_found_in_any_order_case_or_under_a_mapped_name(line):
    rows = {"KIND": ["2", "1"], "length": [5, 7]}
    assert predict(line, rows, FIELD_MAP=["km", "length"]).predicted.tolist() == pytest.approx(
        [20, 14]
    )
    with pytest.raises(QgsProcessingException, match="'input'.*'km'"):
        predict(line, rows)
    with pytest.raises(QgsProcessingException, match="FIELD_MAP.*'miles'"):
        predict(line, rows, FIELD_MAP=["miles", "length"])


def test_fields_in_reverse_order_give_the_same_predictions(trees):
    reverse = ROWS[ROWS.columns[::-1]]
    assert predict(trees, reverse).p_bus.tolist() == predict(trees, ROWS).p_bus.tolist()


def test_gaps_are_counted(trees):
    rows = predict(trees, {"km": [np.nan, 3], "kind": 1}, log := Log())
    assert rows.predicted.notna().all()
    assert "with the gap as unknown: km (1)" in log.text


def test_a_layer_with_one_category_gets_what_it_gets_in_the_full_layer(trees):
    last = (ROWS.kind == 3).to_numpy()
    full = predict(trees, ROWS)
    assert predict(trees, ROWS[last]).p_bus.tolist() == full.p_bus[last].tolist()
    assert (full.predicted == full["mode"]).mean() > 0.95


def test_unfamiliar_rows_are_predicted_and_flagged_and_empty_ones_are_null(line):
    log = Log()
    rows = predict(line, {"km": [19, 25, 3, -1, None], "kind": [1, 1, 9, 9, None]}, log)
    assert rows.predicted[:3].tolist() == pytest.approx([38, 50, 6 + 10 / 3])
    assert rows.out_of_range[:4].tolist() == [0, 1, 1, 1]
    assert rows.range_fields[1:4].tolist() == ["km", "kind", "km, kind"]
    assert rows.loc[4, ["predicted", "out_of_range"]].isna().all()
    assert "They are '9'" in log.text


def test_each_segment_has_its_model_and_others_the_pooled_one(tmp_path):
    rows = ROWS.assign(minutes=ROWS.km * np.where(ROWS.side, 3.0, 1.0))
    model = trained(tmp_path, rows=rows, SEGMENT_FIELD="side")
    predicted = predict(model, {"km": 10, "kind": 1, "side": [0, 1, 7]}).predicted
    assert predicted[:2].tolist() == pytest.approx([10, 30])
    assert predicted[2] == pytest.approx(20, abs=1)


def test_rasters_are_predicted_on_the_first_grid_with_classes_not_interpolated(line, tmp_path):
    km = raster(tmp_path / "km.tif", np.array([[1, 2, 3, 4], [5, -9, 7, 30]], float), nodata=-9)
    kind = raster(tmp_path / "soil.tif", np.array([[1, 2]], np.uint8), cell=60)
    given = {"MODEL": line, "RASTERS": [km, kind], "OUTPUT_RASTER": tmp_path / "out.tif"}
    predicted, flags = cells(run("predict", **given, FIELD_MAP=["kind", "soil"])["OUTPUT_RASTER"])
    np.testing.assert_allclose(predicted, [[2, 4, 16, 18], [10, np.nan, 24, 70]], atol=1e-4)
    np.testing.assert_array_equal(flags, [[0, 0, 0, 0], [0, np.nan, 0, 1]])
    with pytest.raises(QgsProcessingException, match="band named 'kind'.*'km', 'soil'"):
        run("predict", **given)


def test_cells_get_the_probabilities_of_features(trees, tmp_path):
    bands = [
        raster(tmp_path / f"{n}.tif", ROWS[n].to_numpy(np.int16).reshape(9, 20))
        for n in ("kind", "km")
    ]
    result = run("predict", MODEL=trees, RASTERS=bands, OUTPUT_RASTER=tmp_path / "out.tif")
    chosen, bus, _, _ = cells(result["OUTPUT_RASTER"]).reshape(4, -1)
    expected = predict(trees, ROWS)
    np.testing.assert_allclose(bus, expected.p_bus, atol=1e-6)
    np.testing.assert_array_equal(chosen, np.where(expected.predicted == "bus", 1, 2))


def rewritten(model, target, change):
    with zipfile.ZipFile(model) as old, zipfile.ZipFile(target, "w") as new:
        for name in old.namelist():
            new.writestr(
                name, change(old.read(name).decode()) if name == "model.json" else old.read(name)
            )
    return target


def test_a_cut_or_newer_model_file_says_so(trees, tmp_path):
    (tmp_path / "cut.urbimodel").write_bytes(trees.read_bytes()[:900])
    with pytest.raises(QgsProcessingException, match="'cut.urbimodel' is damaged"):
        predict(tmp_path / "cut.urbimodel", ROWS)
    newer = rewritten(
        trees, tmp_path / "new.urbimodel", lambda t: json.dumps(json.loads(t) | {"format": 99})
    )
    with pytest.raises(QgsProcessingException, match="newer version"):
        predict(newer, ROWS)


def places_in(node):
    """Every (holder, key) of a JSON document."""
    keys = node if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ()
    return [place for key in keys for place in [(node, key), *places_in(node[key])]]


@settings(max_examples=200)
@given(
    st.sampled_from(sorted(Path(__file__).with_name("models").glob("*.urbimodel"))),
    st.integers(0, 10**4),
    st.sampled_from([None, True, -1, 1.5, "", "x", [], ["x", "x"], "another"]),
    st.integers(0, 10**4),
)
def test_a_model_file_with_a_wrong_entry_works_or_is_refused(trees, saved, place, entry, other):
    def change(text):
        places = places_in(document := json.loads(text))
        (holder, key), (source, name) = (places[n % len(places)] for n in (place, other))
        holder[key] = copy.deepcopy(source[name]) if entry == "another" else entry
        return json.dumps(document)

    try:
        model = load_model(rewritten(saved, trees.with_name("copy"), change), Model)
    except InputError:
        return
    x = np.ones((3, len(model.variables)))
    predicted = model.predict(x, Progress(), np.zeros(3, int) if model.segments else None)
    assert len(prediction_columns(model, predicted)["predicted"]) == 3
    assert shap_values(model, x, Progress(), draws=1).values.shape == x.shape
    assert len(pd.Categorical([], model.names).categories) == x.shape[1]
