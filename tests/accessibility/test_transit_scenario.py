import zipfile

import pandas as pd
import pytest
from qgis.core import QgsProcessingException

from support import Log, frame, run
from support.timetables import every, minutes, places, streets, timetable

TODAY = every(10, "a", {"A": 0, "B": 10}) | every(15, "b", {"B": 0, "C": 10})
NORTH = [(8000, 0), (8000, 4000)]
REFERENCES = [
    ("trips", "route_id", "routes"),
    ("trips", "service_id", "calendar"),
    ("trips", "shape_id", "shapes"),
    ("routes", "agency_id", "agency"),
    ("stop_times", "trip_id", "trips"),
    ("trips", "trip_id", "stop_times"),
    ("stop_times", "stop_id", "stops"),
    ("frequencies", "trip_id", "trips"),
    ("fare_rules", "route_id", "routes"),
]


def valid_tables(path):
    with zipfile.ZipFile(path) as archive:
        feed = {n[:-4]: pd.read_csv(archive.open(n), dtype=str) for n in archive.namelist()}
    for table, field, home in REFERENCES:
        if field in feed.get(table, ()):
            assert feed[table][field].dropna().isin(feed[home][field]).all(), (table, field)
    for table in ("stop", "route", "trip"):
        assert feed[f"{table}s"][f"{table}_id"].is_unique
    assert feed["agency"][["agency_name", "agency_url", "agency_timezone"]].notna().all(axis=None)
    return feed


@pytest.fixture
def scenario(tmp_path):
    def scenario(log=None, name="plan.zip", **parameters):
        fares = "fare_id,route_id\nf,a\nf,b"
        usual = {"GTFS": timetable(tmp_path / "today.zip", TODAY, fare_rules=fares)}
        outputs = {"OUTPUT": tmp_path / name, "STOPS": "memory:", "REPORT": tmp_path / "r.html"}
        result = run("transitscenario", log, **usual | outputs | parameters)
        return result["OUTPUT"], valid_tables(result["OUTPUT"]), frame(result["STOPS"])

    return scenario


def test_a_drawn_line_runs_both_ways_at_its_speed_and_headway(scenario):
    path, feed, stops = scenario(LINES=streets([NORTH]))
    assert stops.metres.tolist() == pytest.approx([0, 800, 1600, 2400, 3200, 4000])
    assert [minutes(*ends, GTFS=path) for ends in ("CD", "DC", "AB")] == [1 + 3 + 8, 12, 20]
    assert len(feed["trips"]) == len(TODAY) + 2


def test_lines_take_their_own_fields_and_the_stations_near_them(scenario):
    lines = streets([NORTH], Name=['"Blue", east'], headway=[20], speed=[60])
    stations = places([(8000, 3000), (8050, 0), (9000, 1000)], name=["Park", "Hub", "Far"])
    path, feed, stops = scenario(log := Log(), LINES=lines, STATIONS=stations)
    assert stops[["name", "line"]].to_numpy().tolist() == [
        [n, '"Blue", east'] for n in ("Hub", "Park")
    ]
    assert '"Blue", east' in feed["routes"].route_short_name.tolist()
    assert minutes((8050, 0), (8000, 3000), GTFS=path) == 1 + 10 + 3
    assert "1 stations that are not within 200 m" in log.text


def test_new_lines_alone_make_a_feed_and_a_scenario_takes_another(scenario):
    first = scenario(GTFS=None, LINES=streets([NORTH]), HOURS="22:00-01:00")[0]
    assert minutes("C", "D", GTFS=first, DEPARTURE="00:30", DATE="") == 12
    second, feed, _ = scenario(name="more.zip", GTFS=first, LINES=streets([[(0, 0), (8000, 0)]]))
    assert len(feed["routes"]) == 2
    assert minutes("A", "D", GTFS=second, DEPARTURE="22:30") == (4 + 16) + (4 + 8)


@pytest.mark.parametrize(
    ("changes", "kept"),
    [
        ("close a", {"b": 13}),
        ("A: closed", {"b": 13}),
        ("a: headway x 2", {"a": 10, "b": 13}),
        ("a, b: headway 30", {"a": 7, "b": 7}),
        ("a: every 20 min; close line b", {"a": 10}),
        ("a: headway × 1,5\nb: headway = 5", {"a": 13, "b": 13}),
    ],
)
def test_lines_are_closed_and_thinned_out(scenario, changes, kept):
    _, feed, stops = scenario(CHANGES=changes)
    assert feed["trips"].route_id.value_counts().to_dict() == kept
    assert feed["fare_rules"].route_id.tolist() == list(kept)
    assert stops.empty


def test_a_line_that_runs_at_a_frequency_gets_a_longer_one(scenario, tmp_path):
    periods = "trip_id,start_time,end_time,headway_secs\na,07:00:00,09:00:00,300"
    today = timetable(tmp_path / "f.zip", {"a": "A 00:00, B 00:10"}, frequencies=periods)
    assert minutes("A", "B", GTFS=scenario(GTFS=today, CHANGES="a: headway x 4")[0]) == 21


def test_a_folder_of_feeds_becomes_one(scenario, tmp_path):
    (folder := tmp_path / "feeds").mkdir()
    timetable(folder / "bus.zip", {"a": "A 08:05, B 08:15"})
    timetable(folder / "rail.zip", {"a": "A 08:20, B 08:30"}, {"A": (4080, 0), "B": (8000, 0)})
    path, feed, _ = scenario(GTFS=folder, LINES=streets([NORTH]))
    assert minutes("A", "D", GTFS=path) == 30 + 12
    assert feed["routes"].agency_id.nunique() == 2
    with pytest.raises(QgsProcessingException, match="one more feed"):
        scenario(name="feeds/plan.zip", GTFS=folder, CHANGES="close a")


def test_sao_paulos_feed_loses_its_repeated_rows_and_stays_valid(scenario, data):
    feed = scenario(GTFS=data / "gtfs_sao_paulo/gtfs.zip", CHANGES="close METRÔ L1")[1]
    assert (len(feed["routes"]), len(feed["agency"])) == (18, 1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({}, "changes nothing"),
        ({"CHANGES": "shut a"}, "'shut a' in CHANGES is no change.*close 12"),
        ({"CHANGES": "close z"}, "'z' in CHANGES is no line.*'a', 'b'"),
        ({"CHANGES": "a: headway x 0.5"}, "more service"),
        ({"CHANGES": "close a; a: headway 20"}, "twice"),
        ({"CHANGES": "close a, b"}, "close every line"),
        ({"CHANGES": "close a", "GTFS": None}, "Give GTFS"),
        ({"LINES": [(0, 90_000), (0, 99_000)]}, "86 km from every stop"),
        ({"LINES": NORTH, "STATIONS": "C"}, "fewer than two STATIONS"),
    ],
)
def test_faults_are_named(scenario, changes, message):
    makers = {"LINES": lambda line: streets([line]), "STATIONS": places}
    with pytest.raises(QgsProcessingException, match=message):
        scenario(**{name: makers.get(name, lambda v: v)(value) for name, value in changes.items()})
