import json

import numpy as np
import pandas as pd
import pytest
import shapely
from qgis.core import QgsProcessingException

from support import METRIC, Log, frame, layer, run
from support.tracks import CORNER, SQUARES, TAXI_ENDS, lines


def flows(trips, log=None, ids=("A", "B", "C"), **parameters):
    zones = {"ZONES": layer({"id": ids}, SQUARES), "ZONE_FIELD": "id"}
    result = run(
        "aggregateflows", log, INPUT=trips, MATRIX="TEMPORARY_OUTPUT", **zones, **parameters
    )
    return frame(result["OUTPUT"]), frame(result["MATRIX"]).set_index("origin")


def counts(table):
    return (
        dict(zip(table.origin + table.destination, table["count"], strict=True))
        if len(table)
        else {}
    )


def test_journeys_count_once_by_direction_and_carry_no_ids():
    trips = lines({"card": [1, 2, 3, 4]}, [(10, 1500), (900, 1100), (1500, 10), (20, 20)])
    table, matrix = flows(trips)
    assert counts(table) == {"AA": 1, "AB": 2, "BA": 1}
    assert list(table) == ["origin", "destination", "count", "geometry"]
    assert matrix.to_numpy().tolist() == [[1, 2, 0], [1, 0, 0], [0, 0, 0]]


def test_lines_join_the_zones_and_the_two_directions_lie_apart():
    there, back = flows(lines({"n": [1, 1]}, [(10, 1500), (1500, 10)]))[0].geometry
    assert there.coords[0] == back.coords[-1] == tuple(CORNER + np.array([500, 0]))
    assert there.centroid.y < CORNER[1] - 20 < CORNER[1] + 20 < back.centroid.y


def test_small_cells_are_dropped_after_summing_and_are_null_in_the_matrix():
    links, log = lines({"count": [3, 2, 4]}, [(10, 1500), (20, 1600), (10, 2500)]), Log()
    table, matrix = flows(links, log, MIN_COUNT=5)
    assert counts(table) == {"AB": 5}
    np.testing.assert_array_equal(matrix.loc["A"].astype(float), [0, 5, np.nan])
    assert "1 pairs of zones with a count under 5" in log.text
    assert flows(links, MIN_COUNT=6)[0].empty


def test_an_end_on_a_border_counts_once_and_one_outside_is_counted():
    log = Log()
    assert counts(flows(lines({"n": [1, 1]}, [(10, 2000), (10, 9000)]), log)[0]) == {"AC": 1}
    assert "1 rows whose destination is unknown or in no zone" in log.text
    with pytest.raises(QgsProcessingException, match="No trip both starts and ends in a zone"):
        flows(lines({"n": [1]}, [(10, 9000)]))


def test_features_that_share_an_id_are_one_zone_and_those_with_none_are_none():
    trips = lines({"n": [1, 1]}, [(10, 2500), (10, 1500)])
    assert counts(flows(trips, ids=("A", None, "A"))[0]) == {"AA": 1}


def test_integer_zone_ids_match_reals_and_strangers_are_listed():
    trips, log = layer({"from": [12.0, 12.0, 99.0], "to": [13.0, 13.0, 12.0]}), Log()
    table, _ = flows(trips, log, (12, 13, 14), ORIGIN_FIELD="from", DESTINATION_FIELD="to")
    assert counts(table) == {"1213": 2}
    assert (
        "'from': no zone for 1 rows whose id is not in 'input' (1 ids). They are '99'" in log.text
    )


def test_shenzhens_taxi_trips_equal_a_plain_overlay(data):
    trips, zones = data / "shenzhen_taxi_od/taxi_od.csv", data / "shenzhen_taxi_od/districts.gpkg"
    result = run("aggregateflows", INPUT=trips, ZONES=zones, ZONE_FIELD="qh", **TAXI_ENDS)
    table, districts = pd.read_csv(trips), frame(zones)
    table["origin"] = table["destination"] = None
    for name, area in zip(districts.qh, districts.geometry, strict=True):
        table.loc[shapely.contains_xy(area, table.slon, table.slat), "origin"] = name
        table.loc[shapely.contains_xy(area, table.elon, table.elat), "destination"] = name
    expected = table.groupby(["origin", "destination"]).size().reset_index(name="count")
    assert counts(frame(result["OUTPUT"])) == counts(expected)


@pytest.mark.parametrize(
    "odd",
    [
        None,
        "LINESTRING EMPTY",
        "MULTILINESTRING ((1 1, 2 2))",
        "LINESTRING Z (1 1 1, 2 2 2)",
    ],
)
def test_lines_count_from_their_first_point_to_their_last(odd, tmp_path):
    path = [[500_010, 5e6], [502_500, 5e6], [501_500, 5e6]]
    shapes = [shapely.LineString(path), shapely.from_wkt(odd)]
    features = [
        {"type": "Feature", "geometry": json.loads(shapely.to_geojson(s) or "null")} for s in shapes
    ]
    crs = {"type": "name", "properties": {"name": METRIC}}
    collection = {"type": "FeatureCollection", "crs": crs, "features": features}
    (tmp_path / "trips.geojson").write_text(json.dumps(collection))
    assert counts(flows(tmp_path / "trips.geojson")[0]) == {"AB": 1}
