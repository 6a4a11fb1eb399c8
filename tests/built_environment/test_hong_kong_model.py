"""The shipped model on the user's own layers. `test_studies.py` runs it on the file alone."""

import pytest
import shapely
from qgis.core import QgsProcessingException

from support import frame, layer, run
from urbimetry.sample.city import CRS
from urbimetry.scripts.demo import study_models

pytestmark = pytest.mark.exhaustive


def scored_cells(**inputs):
    model = study_models()["hong_kong"].name()
    results = run(model, cell_size=800, service_distance=800, **inputs)
    return frame(results["tod_potential"])


def own(city, **files):
    return {name: city / f"{file}.gpkg" for name, file in files.items()}


def test_own_layers_give_what_the_tools_give_one_by_one(city):
    layers = own(city, own_pois="pois", own_stations="stations", own_streets="streets")
    layers |= own(city, own_buildings="buildings", own_land_use="land_use")
    found = scored_cells(**layers, poi_class="class", floors="floors", land_class="class")

    cells = run("poitfidf", INPUT=layers["own_pois"], CLASS_FIELD="class", CELL_SIZE=800)["OUTPUT"]
    land = {"INPUT": layers["own_land_use"], "CLASS_FIELD": "class", "NORMALISE": 1}
    cells = run("landusemix", ZONES=cells, **land)["OUTPUT"]
    built = {"ROADS": layers["own_streets"], "BUILDINGS": layers["own_buildings"]}
    cells = run("builtenvironment", ZONES=cells, **built, FLOORS_FIELD="floors")["OUTPUT"]
    expected = frame(run("todpotential", INPUT=cells, STATIONS=layers["own_stations"])["OUTPUT"])
    assert found.potential.tolist() == pytest.approx(expected.potential.tolist())


def test_pois_and_stations_are_enough(city):
    cells = scored_cells(**own(city, own_pois="pois", own_stations="stations"), poi_class="class")
    assert cells.potential.notna().all()
    assert "mix" in cells
    assert "far" not in cells


def test_own_stations_and_boundary_go_with_a_file(city):
    stations = frame(city / "stations.gpkg").geometry[1:]
    area = shapely.MultiPoint(stations.tolist()).buffer(1200)
    given = {"own_stations": stations, "boundary": [area]}
    layers = {name: layer({}, shapes, crs=CRS) for name, shapes in given.items()}
    cells = scored_cells(city=city / "city.osm", **layers)
    assert cells.has_station.sum() == len(stations)
    assert len(cells) < area.buffer(1200).area / 800**2
    assert cells.far.max() > 0


@pytest.mark.parametrize("files", [{}, {"own_pois": "pois", "own_stations": "stations"}])
def test_missing_layers_and_class_fields_are_named(city, files):
    with pytest.raises(QgsProcessingException, match="Give an OpenStreetMap file, or your own"):
        scored_cells(**own(city, **files))
