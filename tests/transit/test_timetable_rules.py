"""Trip chains and stop arrivals under the rules of GTFS that a plain feed does not use."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsProcessingException

from support import frame, layer, run
from support.timetables import TUESDAY, timetable
from support.transit import chains, network, points

STOPS = {name: (400.0 * number, 0.0) for number, name in enumerate("ABCDE")}
BACK = {"back": "E 17:00, D 17:03, C 17:06, B 17:09, A 17:12"}
FREQUENCIES = "trip_id,start_time,end_time,headway_secs,exact_times\n"


@pytest.fixture
def ride(tmp_path):
    """Each tap is a time, a line and a stop, of one card unless `card` says otherwise."""

    def ride(trips, taps, /, card="1", stops=STOPS, output="OUTPUT", **files):
        time, line, stop = zip(*(tap.split() for tap in taps), strict=True)
        time = [each if "T" in each else f"{TUESDAY} {each}" for each in time]
        table = layer(
            {
                "card": card,
                "time": time,
                "line": line,
                "stop": [None if s == "-" else s for s in stop],
            }
        )
        fields = {"CARD_FIELD": "card", "TIME_FIELD": "time", "LINE_FIELD": "line"}
        feed = timetable(tmp_path / "feed.zip", trips, stops, **files)
        return chains(INPUT=table, **fields, TAP_STOP_FIELD="stop", GTFS=feed)[output]

    return ride


@pytest.mark.parametrize("clock", ["08:00", "11:00"], ids=["on a run", "on none"])
def test_nobody_alights_where_there_is_no_drop_off(ride, clock):
    trips = BACK | {"a": "A 08:00, B 08:03, C 08:06 -off, D 08:09, E 08:12"}
    assert ride(trips, [f"{clock} a A", "17:06 back C"]).alight_stop[0] in "BD"


def test_a_trip_with_no_pick_up_is_not_boarded_and_shortens_no_wait(ride):
    trips = {f"a{n}": f"A 08:{n}0, B 08:{n}3{' -on' * (n % 2)}, C 08:{n}6" for n in range(6)}
    assert ride(trips, ["08:30 a B"]).run[0] == "a2"
    assert ride(trips, ["08:30 a B"], output="JOURNEYS").wait[0] == 10


@pytest.mark.parametrize(("exact", "status"), [(1, "placed"), (0, "no position")])
def test_a_tap_with_no_stop_is_placed_only_by_fixed_times(ride, exact, status):
    periods = f"{FREQUENCIES}a,06:00:00,22:00:00,1800,{exact}"
    found = ride(
        {"a": "A 00:00, B 00:10, C 00:20"},
        ["08:10 a -", "09:00 a A"],
        ["1", "2"],
        frequencies=periods,
    )
    assert found.status.tolist() == [status, "placed"]


@pytest.mark.parametrize("offset", ["", "+02:00"])
def test_runs_are_found_on_the_night_that_summer_time_starts(ride, offset):
    trips = {"n1": "A 27:30, B 27:35", "n2": "A 28:30, B 28:35"}
    taps = [f"2024-03-31T0{hour}:30{offset} n A" for hour in (4, 5)]
    assert ride(trips, taps, ["1", "2"]).run.tolist() == ["n1", "n2"]


def test_a_train_may_run_for_days(ride):
    friday = "service_id,date,exception_type\ns,20240322,1"
    calls = "trip_id,stop_sequence,stop_id,arrival_time,departure_time\nt,1,A,20:00:00,20:00:00\n"
    calls += "t,2,B,101:00:00,101:00:00\nt,3,C,112:00:00,112:00:00"
    found = ride(
        {"t": "A 00:00, B 00:01"},
        ["05:00 t B"],
        stop_times=calls,
        calendar=None,
        calendar_dates=friday,
    )
    assert (found.run[0], str(found.alight_time[0])) == ("t", f"{TUESDAY} 16:00:00")


@pytest.mark.parametrize(
    ("files", "stop"),
    [
        ({"blocks": {"a": "bus", "b": "bus"}}, "E"),
        ({"transfers": "from_trip_id,to_trip_id,transfer_type\na,b,4"}, "E"),
        ({}, "B"),
    ],
)
def test_riders_stay_on_board_from_one_trip_into_the_next(ride, files, stop):
    trips = BACK | {"a": "A 08:00, B 08:03", "b": "B 08:04, C 08:07, D 08:10, E 08:13"}
    assert ride(trips, ["08:00 a A", "17:00 back E"], **files).alight_stop[0] == stop


def test_a_line_may_be_called_na_among_numbers(ride):
    trips = {"NA": "A 08:00, B 08:03"}
    assert ride(trips, ["08:00 NA A", "09:00 7 A"], ["1", "2"]).run[0] == "NA"


def test_a_stop_called_total_is_no_row_of_totals(tmp_path):
    (tmp_path / "stops.csv").write_text("name,x,y\nA,3.00,50\nB,3.01,50\nTotal,3.02,50", "utf-8")
    fields = {"X_FIELD": "x", "Y_FIELD": "y", "CRS": "EPSG:4326", "ORIGIN_FIELD": "name"}
    found = frame(run("traveltimes", ORIGINS=tmp_path / "stops.csv", **fields, MODE=1)["OUTPUT"])
    assert set(found.origin) == {"A", "B", "Total"}


def test_stated_distances_place_a_stop_on_the_way_back_from_a_spur(ride):
    calls = "trip_id,stop_sequence,stop_id,arrival_time,departure_time,shape_dist_traveled\n"
    calls += "t,1,A,08:00:00,08:00:00,0\nt,2,B,08:12:00,08:12:00,1.826"
    shape = "shape_id,shape_pt_lon,shape_pt_lat,shape_pt_sequence,shape_dist_traveled\n"
    shape += "p,3,0,1,0\np,3.01,0,2,1.113\np,3,0,3,2.226"
    trips = "route_id,service_id,trip_id,shape_id\nt,s,t,p"
    found = ride(
        {"t": "A 00:00, B 00:01"}, ["08:00 t A"], stop_times=calls, shapes=shape, trips=trips
    )
    assert found.metres[0] == pytest.approx(1826, abs=1)


def pings(path):
    """Three buses along a path, at 5 m a second."""
    xy = np.concatenate([np.linspace(a, b, 21)[:-1] for a, b in pairwise(path)])
    times = pd.Timestamp(f"{TUESDAY} 08:00") + pd.to_timedelta(10 * np.arange(len(xy) + 1), "s")
    table = pd.concat(
        [pd.DataFrame({"bus": n, "line": "a", "time": times.astype(str)}) for n in range(3)]
    )
    fields = {"VEHICLE_FIELD": "bus", "TIME_FIELD": "time", "LINE_FIELD": "line"}
    return {"INPUT": layer(table, points(map(tuple, [*xy, path[-1]] * 3)))} | fields


def test_trips_that_list_only_their_ends_hide_no_stops(tmp_path):
    trips = {f"a{n}": "A 08:00, E 08:10" for n in range(5)}
    trips["a9"] = "A 08:00, B 08:02, C 08:04, D 08:06, E 08:08"
    feed = timetable(tmp_path / "feed.zip", trips, STOPS)
    found = frame(run("stoparrivals", **pings([(0, 0), (800, 0), (1600, 0)]), GTFS=feed)["OUTPUT"])
    assert found.stop.tolist() == list("ABCDE") * 3


def test_stops_that_are_shifted_from_the_vehicles_are_named():
    path = [(0, 0), (1000, 0), (1000, 1000), (2000, 1000)]
    shifted = {name: (x + 450, y - 220) for name, (x, y) in zip("ABCD", path, strict=True)}
    with pytest.raises(QgsProcessingException, match="shifted by about 500 m.*GCJ-02"):
        run("stoparrivals", **pings(path), **network({"a": "ABCD"}, shifted))
