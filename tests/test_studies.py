"""The shipped models, from the sample city's raw files to their last outputs."""

from pathlib import Path

import pytest
from qgis.core import QgsRasterLayer, QgsVectorLayer

from urbimetry.scripts.demo import run_study, study_models


@pytest.mark.exhaustive
@pytest.mark.parametrize("study", ["beijing", "hong_kong", "jimo", "jinan", "nanjing"])
def test_a_study_makes_all_its_outputs(study, city, tmp_path):
    files = run_study(study_models()[study], city.folder / "city", tmp_path)
    assert any(file.endswith(".html") for file in files.values())
    for title, file in files.items():
        assert Path(file).stat().st_size > 0, title
        if file.endswith(".tif"):
            assert QgsRasterLayer(file).renderer().type() != "singlebandgray", title
        elif file.endswith(".gpkg"):
            assert QgsVectorLayer(file).featureCount() > 0, title
