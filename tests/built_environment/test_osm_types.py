"""The ready class map for raw OpenStreetMap types."""

import numpy as np
import pandas as pd
import pytest
import shapely

from support import Log, frame, layer, run
from urbimetry.core.built_environment import land_use_mix
from urbimetry.core.built_environment.class_fields import poi_classes
from urbimetry.core.progress import Progress
from urbimetry.core.tables.frames import read_frame

SHOP, PUBLIC = "commercial", "institutional"


def classes(types, field="kind", **settings):
    table = read_frame(pd.DataFrame({field: types}), progress=Progress())
    return pd.Series(poi_classes(table, field, **settings)).astype(object).fillna("").tolist()


@pytest.mark.parametrize(
    ("field", "types"),
    [
        ("kind", ["cafe", "school", "bench", "toilets", "parking"]),
        ("kind", ["Fast food", "SCHOOL;cafe", "Bench", "Toilets", "Parking "]),
        ("amenity", ["bank", "library", "post_box", "toilets", "parking"]),
        ("fclass", ["bookshop", "town_hall", "recycling_glass", "toilet", "parking_bicycle"]),
        ("type", ["shop=rare", "office=ngo", "shop=vacant", "railway=halt", "amenity=parking"]),
    ],
)
def test_types_are_grouped_and_street_furniture_is_left_out(field, types):
    assert classes(types, field) == [SHOP, PUBLIC, "", "", ""]


@pytest.mark.parametrize(
    ("field", "types"),
    [
        ("kind", ["Restaurant", "School", "Park", "Parking", "Bus stop", "Toilets"]),
        ("amenity", ["cafe", "restaurant", "school"]),
        ("kind", ["bench", "cafe", "school", "Shops", "Homes"]),
        ("amenity", ["bench", "toilets"]),
    ],
)
def test_a_users_own_classes_and_selections_stay(field, types):
    assert classes(types, field) == types


def test_types_of_one_class_stay_apart():
    assert classes(["cafe", "bar", "bench"]) == ["cafe", "bar", ""]


def test_a_class_map_or_the_switch_overrules():
    types = ["cafe", "school", "bench"]
    own = read_frame(pd.DataFrame({"type": ["bench"], "class": ["rest"]}), progress=Progress())
    assert classes(types, class_map=own) == ["cafe", "school", "rest"]
    assert classes(types, group_osm_types=False) == types


def test_the_log_names_what_was_left_out_and_what_is_unknown():
    types = ["cafe", "school", "bench", "bench", "resta"]
    log, pois = Log(), layer({"kind": types}, [(500_000 + n, 5) for n in range(5)])
    cells = frame(run("poitfidf", log, INPUT=pois, CLASS_FIELD="kind")["OUTPUT"])
    assert cells.poi_count.sum() == 2
    assert "no destinations: 2 features ('bench')" in log.text
    assert "no class for 1 features ('resta')" in log.warnings[0]
    raw = frame(run("poitfidf", INPUT=pois, CLASS_FIELD="kind", GROUP_OSM_TYPES=False)["OUTPUT"])
    assert raw.poi_count.sum() == 5


def test_a_car_park_is_land_for_transport_but_no_poi():
    types = "parking park forest residential retail industrial cemetery allotments meadow quarry"
    types = [*types.split(), "scrub", "grass", "orchard"]
    zones = pd.DataFrame({"geometry": [shapely.box(0, 0, 1300, 100)]})
    parcels = shapely.box(np.arange(0, 1300, 100), 0, np.arange(100, 1400, 100), 100)

    def shares(shapes):
        land = pd.DataFrame({"fclass": types, "geometry": shapes})
        return land_use_mix(zones, land, class_field="fclass", progress=Progress()).zones.iloc[0]

    assert shares(parcels)[["share_transport", "share_green"]].tolist() == pytest.approx(
        [1 / 13, 5 / 13]
    )
    assert "share_transport" not in shares(shapely.centroid(parcels))


def test_new_yorks_bicycle_stands_are_no_pois(data):
    source = f"{data}/ridership_new_york/layers.gpkg|layername=pois"
    cells = frame(run("poitfidf", INPUT=source, CLASS_FIELD="fclass", CELL_SIZE=2000)["OUTPUT"])
    assert cells.filter(like="tfidf_").shape[1] == 4
    # Less bicycle stands and hire, benches, taps, post boxes, toilets, car parks, cash machines.
    destinations = 16_936 - 4861 - 405 - 477 - 280 - 268 - 219 - 191 - 124
    assert 0.94 * destinations < cells.poi_count.sum() < destinations
