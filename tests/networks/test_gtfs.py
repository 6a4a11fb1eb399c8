import contextlib
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import Log, layer
from support.transit import FEED, MONDAY, at, chains, feed, taps
from urbimetry.core.errors import InputError
from urbimetry.core.networks.transit.gtfs import Feed
from urbimetry.core.progress import Progress

DAY = (MONDAY - pd.Timestamp(0)).days
TIMES = "trip_id,arrival_time,departure_time,stop_id,stop_sequence\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "feed.zip"


def read(path):
    return Feed(path, Progress()).network(lambda degrees: degrees * 100_000)


def visits_on(timetable, day):
    runs = timetable.runs(day * 86_400, (day + 2) * 86_400)
    return timetable.visits(runs[runs.day == day])


def calls(path, day=0):
    network = read(path)
    visits = visits_on(network.timetable, DAY + day)
    clock = pd.to_datetime(network.timetable.local(visits.departure.to_numpy()), unit="s").strftime(
        "%H:%M:%S"
    )
    return list(zip(network.stop_ids(visits.stop), clock, strict=True))


@pytest.mark.parametrize("place", [(0, 0), None])
@pytest.mark.parametrize("day_start", [3, 0])
def test_a_tap_after_midnight_matches_a_departure_past_24_hours(path, place, day_start):
    late = "t,25:10:00,25:10:00,A,1\nt,25:20:00,25:20:00,B,2\nt,25:30:00,25:30:00,C,3"
    tapped = taps(("a", at("01:10", day=1), "1", place))
    stage = chains(**tapped, GTFS=feed(path, stop_times=TIMES + late), DAY_START=day_start)[
        "OUTPUT"
    ]
    assert stage[["run", "board_stop", "timing"]].to_numpy().tolist() == [["t", "A", "timetable"]]
    assert str(stage.alight_time[0]) == at("01:20", day=1)


def test_a_tap_with_no_position_is_not_guessed_between_two_departures(path):
    close = "t,08:00:00,08:00:00,A,1\nt,08:02:00,08:02:00,B,2\nt,08:10:00,08:10:00,C,3"
    tapped = taps(("a", "08:01", "1", None), ("b", "08:04", "1", None))
    stages = chains(**tapped, GTFS=feed(path, stop_times=TIMES + close))["OUTPUT"]
    assert stages.status.tolist() == ["no position", "placed"]


def test_calendar_dates_alone_give_service_on_those_dates(path):
    feed(path, calendar=None, calendar_dates="service_id,date,exception_type\ns,20240305,1")
    assert (len(calls(path, day=0)), len(calls(path, day=1))) == (0, 3)


def test_a_removed_date_has_no_service(path):
    feed(path, calendar_dates="service_id,date,exception_type\ns,20240304,2")
    assert (len(calls(path, day=0)), len(calls(path, day=7))) == (0, 3)


def test_with_neither_calendar_the_error_names_both(path):
    with pytest.raises(InputError, match="calendar.txt nor calendar_dates.txt"):
        read(feed(path, calendar=None))


def test_a_blank_time_is_interpolated(path):
    feed(path, stop_times=TIMES + "t,08:10:00,08:10:00,C,30\nt,,,B,4\nt,8:00:00,8:00:00,A,1")
    assert calls(path) == [("A", "08:00:00"), ("B", "08:05:00"), ("C", "08:10:00")]


def test_ids_that_differ_by_zeros_or_letters_stay_apart(path):
    ids = ("007", "7", "7A")
    feed(
        path,
        stops="stop_id,stop_lon,stop_lat\n007,3.00,0\n7,3.01,0\n7A,3.02,0",
        trips="route_id,service_id,trip_id\n" + "\n".join(f"r,{i},{i}" for i in ids),
        stop_times=TIMES
        + "\n".join(f"{t},0{n}:00:00,,{s},{n}" for t in ids for n, s in enumerate(ids, 6)),
        calendar=None,
        calendar_dates="service_id,date,exception_type\n007,20240304,1\n7,20240305,1\n"
        "7A,20240305,1",
    )
    assert list(read(path).timetable.trips.id) == list(ids)
    assert [stop for stop, _ in calls(path)] == list(ids)
    assert [stop for stop, _ in calls(path, day=1)] == 2 * list(ids)


def test_frequencies_repeat_a_trip_until_before_their_end(path):
    feed(path, frequencies="trip_id,start_time,end_time,headway_secs\nt,06:00:00,06:30:00,600")
    assert [time for stop, time in calls(path) if stop == "B"] == [
        "06:04:00",
        "06:14:00",
        "06:24:00",
    ]


def test_a_stop_passed_twice_is_placed_on_the_shape_in_order(path):
    feed(
        path,
        trips="route_id,service_id,trip_id,shape_id\nr,s,t,p",
        stop_times=TIMES + "\n".join(f"t,08:0{n}:00,,{s},{n}" for n, s in enumerate("ABCB")),
        shapes="shape_id,shape_pt_lon,shape_pt_lat,shape_pt_sequence\n"
        "p,3,0,1\np,3.025,0,2\np,3.025,0.0001,3\np,3.02,0.0001,4\np,3,0.0001,10",
    )
    assert read(path).patterns[0].metres == pytest.approx([0, 1000, 2000, 4010])


def test_a_feed_as_people_save_it_reads_the_same(path, tmp_path):
    clean = calls(feed(path))
    untidy = tmp_path / "untidy.zip"
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(untidy, "w") as target:
        source.extractall(tmp_path / "folder")
        for name in source.namelist():
            text = source.read(name).decode().replace(",", ", ").replace("\n", "\r\n\r\n")
            target.writestr(f"gtfs/{name}", "\ufeff" + text)
    assert calls(untidy) == calls(tmp_path / "folder/stops.txt") == clean


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r"),
        lambda text: "\n" + text + "\n,,\n  \n",
        lambda text: text.replace("\n", ",unused,more\n", 1),  # every row is short
        lambda text: text.replace("\n", ",\n").replace(",\n", "\n", 1) + ",",
        lambda text: '"' + text.replace(",", '","').replace("\n", '"\n"') + '"',
        lambda text: text.replace("\n", ',"two,\nlines"\n').replace('"two,\nlines"', "desc", 1),
        lambda text: text.replace("_id", "_ID").replace("stop_l", "Stop_L"),
    ],
)
def test_files_as_agencies_write_them_read_the_same(path, change):
    clean = calls(feed(path))
    assert calls(feed(path, **{name: change(text) for name, text in FEED.items()})) == clean


def test_optional_files_may_be_empty_and_optional_fields_absent(path):
    clean = calls(feed(path))
    empty = {"shapes": "", "calendar_dates": "service_id,date,exception_type", "frequencies": " \n"}
    bare = {"routes": "route_id\nr", "agency": "agency_timezone\nAfrica/Lagos"}
    assert calls(feed(path, **empty, **bare)) == clean
    assert Feed(path, Progress()).zone == "Africa/Lagos"


def test_times_that_wrap_at_midnight_run_on(path):
    feed(path, stop_times=TIMES + "t,23:50:00,,A,1\nt,23:59:30,00:00:30,B,2\nt,00:10:00,,C,3")
    assert read(path).timetable.calls.departure.tolist() == [85_800, 86_430, 87_000]


def test_entrances_and_stops_at_zero_are_no_stops(path):
    more = "\nD,0,0,\nE,3.00,0.001,2\nF,,,3"
    feed(path, stops=FEED["stops"].replace("_lat", "_lat,location_type") + more)
    assert list(read(path).stops.index) == ["A", "B", "C"]


BACK = "\nu,17:00:00,,C,1\nu,17:06:00,,B,2\nu,17:10:00,,A,3"


def test_without_direction_ids_the_way_back_is_another_direction(path):
    feed(path, trips=FEED["trips"] + "\nr,s,u", stop_times=FEED["stop_times"] + BACK)
    assert sorted(read(path).timetable.trips.direction) == ["0", "1"]


@pytest.mark.parametrize(("out", "back", "line"), [("1", "1", "1"), ("r", "r2", "r")])
def test_routes_of_one_name_are_one_line_where_taps_use_the_name(path, out, back, line):
    routes = FEED["routes"] + "\nr2,1,3\nmetro,1,1"
    feed(
        path, routes=routes, trips=FEED["trips"] + "\nr2,s,u", stop_times=FEED["stop_times"] + BACK
    )
    result = chains(**taps(("a", "08:01", out, (0, 0)), ("a", "17:01", back, (2224, 0))), GTFS=path)
    assert result["OUTPUT"][["run", "alight_stop"]].to_numpy().tolist() == [["t", "C"], ["u", "A"]]
    assert result["LOADS"].line[0] == line


@pytest.mark.parametrize("gates", [("W", "N"), ("West", "North")])
def test_gates_name_a_station_and_trains_call_at_its_platforms(path, gates):
    stops = "stop_id,stop_name,stop_lon,stop_lat,parent_station\nW,West,3,0,\nw,West,3,0,W\n"
    stops += "X,Cross,3.02,0,\nx1,Cross,3.02,0,X\nx2,Cross,3.02,0.002,X\n"  # 221 m apart
    stops += "N,North,3.02,0.022,\nn,North,3.02,0.022,N"
    times = "t,08:00:00,,w,1\nt,08:04:00,,x1,2\nu,08:00:00,,x2,1\nu,08:04:00,,n,2"
    feed(
        path,
        stops=stops,
        routes="route_id,route_type\nr,1\nr2,1",
        trips=FEED["trips"] + "\nr2,s,u",
        stop_times=TIMES + times,
        frequencies="trip_id,start_time,end_time,headway_secs\nt,07:00:00,09:00:00,600",
    )
    rail = {"card": ["a"], "entry_time": [at("08:01")], "exit_time": [at("08:21")]}
    rail |= {"entry_station": gates[:1], "exit_station": gates[1:]}
    result = chains(**taps(("b", "08:01", "r", (0, 0))), GTFS=path, RAIL_TAPS=layer(rail))
    journey = result["JOURNEYS"].set_index("card").loc["a"]
    assert journey[["metres", "wait"]].tolist() == pytest.approx([2225 + 2211, 5], abs=1.5)


@pytest.mark.parametrize("packed", [("bus/stops.txt", "rail/stops.txt"), ("bus.zip", "rail.zip")])
def test_several_feeds_in_one_zip_are_not_mixed(path, packed):
    with zipfile.ZipFile(path, "w") as archive:
        for name in packed:
            archive.writestr(name, FEED["stops"])
    with pytest.raises(InputError, match="'bus.*'rail.*choose one"):
        read(path)


FULL = FEED | {
    "trips": "route_id,service_id,trip_id,shape_id,direction_id\nr,s,t,p,",
    "shapes": "shape_id,shape_pt_lon,shape_pt_lat,shape_pt_sequence\np,3,0,1\np,3.02,0,2",
    "frequencies": "trip_id,start_time,end_time,headway_secs\nt,06:00:00,06:30:00,600",
    "calendar_dates": "service_id,date,exception_type\ns,20240305,1",
}
CELLS = st.sampled_from(["", "0", "-1", "inf", "nan", "1e300", "99:99", '"', "A", "t", "\n", "1,5"])


@settings(max_examples=150)
@given(
    st.lists(
        st.tuples(st.sampled_from(list(FULL)), st.integers(0, 99), CELLS | st.text(max_size=8)),
        min_size=1,
        max_size=3,
    )
)
def test_any_feed_is_read_or_refused_clearly(tmp_path_factory, edits):
    files = {name: [row.split(",") for row in text.split("\n")] for name, text in FULL.items()}
    for name, place, text in edits:
        rows = files[name][place > 9 :]
        row = rows[place % len(rows)]
        row[place // 3 % len(row)] = text
    texts = {name: "\n".join(map(",".join, rows)) for name, rows in files.items()}
    with contextlib.suppress(InputError):
        network = read(feed(tmp_path_factory.getbasetemp() / "fuzzed.zip", **texts))
        visits = visits_on(network.timetable, DAY)
        assert np.isfinite(visits[["metres", "arrival", "departure"]].to_numpy(float)).all()


@given(st.integers(0, 10_000), st.binary(min_size=1, max_size=4))
def test_a_damaged_zip_is_read_or_refused_clearly(tmp_path_factory, place, damage):
    path = feed(tmp_path_factory.getbasetemp() / "damaged.zip")
    content = bytearray(path.read_bytes())
    content[place % len(content) : place % len(content) + len(damage)] = damage
    path.write_bytes(content)
    with contextlib.suppress(InputError):
        assert len(read(path).stops) == 3


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"stops": None}, "no stops.txt"),
        ({"trips": "route_id,trip_id\nr,t"}, "trips.txt has no field 'service_id'"),
        ({"stop_times": TIMES}, "stop_times.txt has no rows"),
        ({"stop_times": TIMES + "t,soon,soon,A,1\nt,late,late,B,2"}, "'arrival_time'.*'soon'"),
        ({"stop_times": TIMES + "t,08:00:00,,X,1\nt,08:10:00,,Y,2"}, "no trip.*two stops"),
        ({"routes": "route_id\nr,1,3"}, "routes.txt, has more values"),
        ({"calendar_dates": "service_id,date,exception_type\ns,May,1"}, "'May' is not a date"),
    ],
)
def test_a_broken_feed_is_named_with_its_fault(path, files, message):
    with pytest.raises(InputError, match=f"feed.zip.*{message}"):
        read(feed(path, **files))


def test_a_file_that_is_no_zip_is_refused(path):
    path.write_text("stop_id")
    with pytest.raises(InputError, match="cannot be opened"):
        read(path)


def test_sao_paulo_runs_as_often_as_its_frequencies_say(data):
    path = data / "gtfs_sao_paulo/gtfs.zip"
    with zipfile.ZipFile(path) as archive:
        rows = pd.read_csv(archive.open("frequencies.txt"))
    spans = (pd.to_timedelta(rows.end_time) - pd.to_timedelta(rows.start_time)).dt.total_seconds()
    network = read(path)
    assert len(network.timetable.trips) == np.ceil(spans / rows.headway_secs).sum()
    assert (len(network.stops), network.lines.rail.sum()) == (654, 13)


def test_on_a_day_with_no_service_rides_are_timed_by_speed(path):
    tapped = taps(("a", at("08:01", day=1), "1", (0, 0)), ("a", at("17:00", day=1), "1", (1112, 0)))
    for lines in ("", "1"):
        log = Log()
        stages = chains(log, **tapped, GTFS=feed(path), RAIL_LINES=lines)["OUTPUT"]
        assert "no service on '2024-03-05'" in log.text
        assert stages.loc[0, ["alight_stop", "timing"]].tolist() == ["B", "speed"]
