"""Taps that name only their vehicle."""

import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsProcessingException

from support import layer, run
from support.sample import all_cases
from support.transit import MONDAY, at, chains, network, points, taps


def visits(*runs):
    """Each run is a bus, its start and its stops. Stops are two minutes apart, and take 20 s."""
    rows = []
    for number, (bus, start, stops) in enumerate(runs, 1):
        times = pd.Timestamp(at(start)) + pd.to_timedelta(2 * np.arange(len(stops)), "min")
        leaving = times + pd.Timedelta(seconds=20)
        own = {"stop": list(stops), "arrival": times.astype(str), "departure": leaving.astype(str)}
        rows.append(pd.DataFrame(own).assign(vehicle=bus, line="1", run=number, direction=stops[0]))
    table = pd.concat(rows)
    return layer(table, points(table.stop), name="arrivals")


DAY = [("x", "08:00", "ABCDEF"), ("y", "08:10", "ABCDEF"), ("x", "17:00", "FEDCBA")]


def ride(*rows, runs=DAY, **parameters):
    card, time, bus = zip(*rows, strict=True)
    given = taps(*zip(card, time, ["1"] * len(rows), [None] * len(rows), strict=True), bus=bus)
    given |= {"ARRIVALS": visits(*runs), "VEHICLE_FIELD": "bus"}
    return chains(**network() | given | parameters)


def test_the_boarding_stop_is_where_the_bus_was_within_three_minutes():
    times = ("08:02:10", "08:03:10", "08:03:50", "07:57:00", "07:56:59")
    found = ride(*((str(n), time, "x") for n, time in enumerate(times)))["OUTPUT"]
    assert found.board_stop[:4].tolist() == ["B", "B", "C", "A"]
    assert found.status[4] == "vehicle at no stop"


@pytest.mark.parametrize("changes", [{}, {"STOPS": None}])
def test_times_waits_and_loads_follow_the_run(changes):
    result = ride(
        *(("a", "08:00:10", "x"), ("a", "17:02:10", "x")),
        *(("b", "08:04:10", "x"), ("b", "17:00:10", "x")),
        **changes,
    )
    assert result["OUTPUT"].alight_time[0] == MONDAY + pd.Timedelta("08:08:00")
    assert result["LOADS"].load[:6].tolist() == [1, 1, 2, 2, 1, 0]
    assert result["JOURNEYS"].loc[0, ["load", "wait", "metres"]].tolist() == [1.5, 5, 2000]


def test_a_ride_ends_before_the_cards_next_tap():
    runs = [("x", "08:00", "ABCDEF"), ("y", "08:03", "FEDCBA")]
    found = ride(("a", "08:00:10", "x"), ("a", "08:03:10", "y"), runs=runs)["OUTPUT"]
    assert found.alight_stop[0] in "BC"
    assert found.alight_time[0] <= found.board_time[1]


def test_on_a_loop_a_rider_stays_on_through_the_terminus():
    runs = [("x", start, "ABCDEFA") for start in ("08:00", "08:13", "17:00")]
    found = ride(("a", "08:08:10", "x"), ("a", "17:04:10", "x"), runs=runs)["OUTPUT"]
    assert found.loc[0, ["board_stop", "alight_stop", "metres"]].tolist() == ["E", "C", 4000]


def test_a_tap_off_on_a_bus_is_placed_by_its_time():
    given = taps(
        ("a", "08:00:10", "1", None),
        ("a", "08:05:55", "1", None),
        bus=["x", "x"],
        kind=["on", "off"],
    )
    found = chains(**network(), **given, ARRIVALS=visits(*DAY), VEHICLE_FIELD="bus")["OUTPUT"]
    assert found.loc[0, ["alight_stop", "rule"]].tolist() == ["D", "tap-out"]


def test_a_tap_with_a_position_and_no_vehicle_takes_the_run_that_was_there():
    found = chains(**network(), **taps(("a", "08:12:30", "1", "B")), ARRIVALS=visits(*DAY))
    assert found["OUTPUT"].run[0] == "2"


def test_fare_boxes_are_matched_through_the_id_map_or_shown_beside_the_vehicles():
    rows = [("a", "08:02:10", "box 1"), ("b", "08:02:10", "box 2")]
    with pytest.raises(
        QgsProcessingException, match="'bus'.*'box 1'.*'arrivals'.*'x', 'y'.*ID_MAP"
    ):
        ride(*rows)
    found = ride(*rows, ID_MAP=layer({"box": ["box 1"], "bus": ["x"]}))["OUTPUT"]
    assert found.status.tolist() == ["placed", "unknown vehicle"]
    with pytest.raises(QgsProcessingException, match="'box 1' two meanings"):
        ride(*rows, ID_MAP=layer({"box": ["box 1"] * 2, "bus": ["x", "y"]}))


def test_a_map_of_fare_boxes_is_not_taken_for_one_of_lines():
    runs, pairs = [("2", "08:00", "ABCDEF")], {"in_taps": [1], "in_gps": [2]}
    with pytest.raises(QgsProcessingException, match="'1' could pair lines or vehicles.*'kind'"):
        ride(("a", "08:02:10", "1"), runs=runs, ID_MAP=layer(pairs))
    found = ride(("a", "08:02:10", "1"), runs=runs, ID_MAP=layer({"Kind": ["Vehicle"]} | pairs))
    assert found["OUTPUT"].board_stop[0] == "B"


def test_an_id_map_as_a_spreadsheet_saves_it(tmp_path):
    text = "\ufeffFare boxes, March\r\n\r\nBox;Bus;Depot\r\n007; x ;North\r\n;;\r\n8;y;South\r\n"
    (tmp_path / "map.csv").write_bytes(text.encode())
    found = ride(("a", "08:02:10", 7), ("b", "08:14:10", 8), ID_MAP=tmp_path / "map.csv")
    assert found["OUTPUT"].board_stop.tolist() == ["B", "C"]


def test_taps_in_utc_meet_arrivals_in_local_time():
    found = ride(("a", "2024-03-04T00:02:10Z", "x"), TIME_ZONE="Asia/Shanghai")["OUTPUT"]
    assert found.board_stop[0] == "B"


def test_taps_in_another_time_zone_are_refused(city, tmp_path):
    shifted = pd.read_csv(city / "bus_taps.csv", parse_dates=["time"])
    shifted["time"] -= pd.Timedelta(hours=5)
    shifted.to_csv(tmp_path / "taps.csv", index=False)
    with pytest.raises(QgsProcessingException, match="5 hour.s. behind.*TIME_ZONE"):
        run(
            "tripchains",
            **all_cases()["tripchains"].inputs(city) | {"INPUT": tmp_path / "taps.csv"},
        )
