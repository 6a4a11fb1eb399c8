import pytest
from qgis.core import QgsProcessingException

from support import run


def test_the_sample_city_replaces_an_earlier_one_but_not_the_users_files(tmp_path):
    (tmp_path / "zones.gpkg").write_text("mine")
    with pytest.raises(QgsProcessingException, match="its own 'zones.gpkg'"):
        run("sampledata", SIZE=0.05, OUTPUT=tmp_path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["mine"]
    for seed in (1, 2):
        run("sampledata", SIZE=0.05, SEED=seed, OUTPUT=tmp_path / "city")
    assert "seed 2" in (tmp_path / "city/ABOUT.txt").read_text()
