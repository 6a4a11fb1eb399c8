import numpy as np
import pandas as pd
import pytest
import shapely
from qgis.core import QgsProcessingException

from support import METRIC, Log, frame, layer, run

X, Y = 500_000, 5_000_000
SQUARES = [shapely.box(X + 1000 * n, Y, X + 1000 * (n + 1), Y + 1000) for n in range(3)]
BY_ID = {"ZONE_FIELD": "id", "ORIGIN_FIELD": "from", "DESTINATION_FIELD": "to"}
BY_XY = {
    "ORIGIN_X_FIELD": "x",
    "ORIGIN_Y_FIELD": "y",
    "DESTINATION_X_FIELD": "x2",
    "DESTINATION_Y_FIELD": "y2",
}


def zones(ids=(12, 7, 3), geometry=SQUARES, jobs=(10, 20, 30)):
    return layer({"id": ids, "jobs": jobs}, geometry, name="zones")


def attached(trips, log=None, **options):
    options = {"ZONES": zones(), "FIELDS": "jobs"} | options
    return frame(run("attachzones", log, INPUT=trips, **options)["OUTPUT"])


@pytest.mark.parametrize("zone_ids", [[12, 7, 3], [12.0, 7.0, 3.0], ["012", "007", "003"]])
@pytest.mark.parametrize("ids", [[12, 3], [12.0, 3.0], [" 12", "3.0"]])
def test_ids_match_across_text_integer_and_real(ids, zone_ids):
    found = attached(layer({"from": ids, "to": ids[::-1]}), ZONES=zones(zone_ids), **BY_ID)
    assert (list(found.o_jobs), list(found.d_jobs)) == ([10, 30], [30, 10])
    assert found.o_jobs.dtype.kind == "i"
    assert list(found.distance) == pytest.approx([2000, 2000])


def test_ids_with_no_zone_are_counted_and_listed():
    log = Log()
    found = attached(layer({"from": [12, 99, 99, 5, None], "to": [7] * 5}), log, **BY_ID)
    assert list(found.o_jobs.notna()) == list(found.distance.notna()) == [True] + [False] * 4
    assert list(found.d_jobs) == [20] * 5
    assert "no zone for 3 rows whose id is not in 'zones' (2 ids). They are '99', '5'" in log.text
    assert "1 rows whose origin is not given" in log.text


@pytest.mark.parametrize("geometry", [SQUARES, shapely.centroid(SQUARES)])
def test_a_trip_inside_one_zone_gets_the_stated_distance(geometry):
    log, trips = Log(), layer({"from": [7, 7], "to": [7, 3]})
    found = attached(trips, log, ZONES=zones(geometry=geometry), **BY_ID)
    assert list(found.distance) == pytest.approx([510, 1000])
    assert list(found.intrazonal) == [True, False]
    assert "1 take an intrazonal distance of 0.51" in log.text


def test_coordinates_place_each_end_and_measure_the_trip():
    # On an edge; within one zone; back to the start; to the outside.
    x, x2 = np.array([[1000, 100, 100, 100], [2500, 400, 100, 5100]]) + X
    trips, log = layer({"x": x, "y": Y + 500, "x2": x2, "y2": Y + 500}), Log()
    found = attached(trips, log, CRS=METRIC, **BY_XY)
    assert list(found.o_jobs) == [20, 10, 10, 10]
    assert list(found.d_jobs.fillna(0)) == [30, 10, 10, 0]
    assert list(found.distance) == pytest.approx([1500, 300, 510, 5000])
    assert "1 rows whose destination is outside every zone" in log.text


def test_coordinates_that_stand_for_unknown_give_no_distance():
    ends = {"x2": [X + 900, 0, -99], "y2": [Y + 500, 0, -99]}
    found = attached(layer({"x": X + 100, "y": Y + 500} | ends), CRS=METRIC, **BY_XY)
    np.testing.assert_allclose(found.distance, [800, np.nan, np.nan])


def test_lines_in_degrees_give_their_ends():
    import processing

    ends = [[(100, 100), (9000, 9000), (2500, 800)], [(1500, 500), (1500, 500)]]
    lines = layer({"n": [1, 2, 3]}, [*(shapely.LineString(np.add(e, (X, Y))) for e in ends), None])
    settings = {"INPUT": lines, "TARGET_CRS": "EPSG:4326", "OUTPUT": "memory:"}
    found = attached(processing.run("native:reprojectlayer", settings)["OUTPUT"])
    assert list(found.d_jobs.fillna(0)) == [30, 20, 0]
    np.testing.assert_allclose(found.distance, [2500, 510, np.nan])


def test_a_home_point_and_a_work_zone_id_combine():
    homes = layer({"to": [3, 12]}, [(X + 100, Y + 500)] * 2)
    found = attached(homes, ZONE_FIELD="id", DESTINATION_FIELD="to")
    assert list(found.distance) == pytest.approx([2400, 510])


def test_one_end_or_a_plain_table_of_zones_gives_no_distance():
    trips = layer({"from": [7], "to": [3]})
    assert list(attached(trips, ZONE_FIELD="id", ORIGIN_FIELD="from")) == ["from", "to", "o_jobs"]
    assert list(attached(trips, ZONES=zones(geometry=None), **BY_ID))[2:] == ["o_jobs", "d_jobs"]


def test_a_point_in_overlapping_zones_takes_the_smallest():
    nested = [SQUARES[0].buffer(9), SQUARES[0], SQUARES[0].buffer(99)]
    found = attached(layer({"n": [1]}, [(X + 5, Y + 5)]), ZONES=zones(geometry=nested))
    assert list(found.o_jobs) == [20]


def test_features_that_share_an_id_are_one_zone():
    parts = zones(ids=(1, 1, 2), jobs=(10, 10, 30))
    found = attached(layer({"from": [1, 1], "to": [2, 1]}), ZONES=parts, **BY_ID)
    assert list(found.distance) == pytest.approx([1500, 510 * 2**0.5])


def test_desire_lines_run_between_the_centroids():
    trips = layer({"from": [12, 99], "to": [3, 3]})
    result = run(
        "attachzones", INPUT=trips, ZONES=zones(), FIELDS="jobs", DESIRE_LINES="memory:", **BY_ID
    )
    line, nothing = frame(result["DESIRE_LINES"]).geometry
    assert line.equals(shapely.LineString([(X + 500, Y + 500), (X + 2500, Y + 500)]))
    assert nothing is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "'input'.*no geometry.*ORIGIN_FIELD"),
        ({"ORIGIN_FIELD": "from"}, "'zones'.*ZONE_FIELD"),
        (BY_ID | {"ZONE_FIELD": "jobs"}, "'from'.*none of its ids, such as '7'.*'10'"),
        (BY_ID | {"ids": (7, 7, 3)}, "'zones'.*id '7'.*differ in 'jobs'"),
        ({"ORIGIN_X_FIELD": "from"}, "both ORIGIN_X_FIELD and ORIGIN_Y_FIELD"),
        ({"ORIGIN_X_FIELD": "from", "ORIGIN_Y_FIELD": "to"}, "'input' has no CRS"),
        ({"ORIGIN_X_FIELD": "from", "ORIGIN_Y_FIELD": "to", "CRS": METRIC}, "no origin lies in"),
    ],
)
def test_what_cannot_be_joined_is_named(options, message):
    with pytest.raises(QgsProcessingException, match=message):
        attached(
            layer({"from": [7], "to": [3]}, crs=None),
            ZONES=zones(options.get("ids", (12, 7, 3))),
            **options,
        )


def test_ids_and_coordinates_agree_on_the_sample_city(city):
    places = ("origin_x", "origin_y", "destination_x", "destination_y")
    found = attached(
        city / "trips.csv",
        ZONES=city / "zones.gpkg",
        FIELDS="zone_id",
        **dict(zip(BY_XY, places, strict=True)),
    )
    # Coordinates are rounded to the metre, which moves a few across an edge.
    assert (found.d_zone_id == found.destination_zone.astype(int)).mean() > 0.995


def test_every_puget_sound_worker_gets_both_ends(data):
    homes = pd.read_csv(data / "survey_psrc/households.csv")[["hhid", "final_home_tract"]]
    people = pd.read_csv(data / "survey_psrc/persons.csv")[["hhid", "work_tract"]]
    found = attached(
        layer(people.dropna().merge(homes)),
        ZONES=data / "survey_psrc/tracts.gpkg",
        FIELDS=["GEOID10", "ALAND10"],
        ZONE_FIELD="GEOID10",
        ORIGIN_FIELD="final_home_tract",
        DESTINATION_FIELD="work_tract",
    )
    assert len(found.dropna()) == 3053
    assert (found.d_GEOID10.astype(float) == found.work_tract).all()
    tracts = frame(data / "survey_psrc/tracts.gpkg").set_index("GEOID10").geometry
    home, work = (tracts[found[end]].to_numpy() for end in ("o_GEOID10", "d_GEOID10"))
    feet = shapely.distance(shapely.centroid(home), shapely.centroid(work))
    feet = np.where(feet > 0, feet, 0.51 * shapely.area(home) ** 0.5)
    np.testing.assert_allclose(found.distance, feet * 1200 / 3937)
