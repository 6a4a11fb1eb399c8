import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from qgis.core import QgsProcessingException

from support import Log, frame, layer, run
from support.transit import CORNER, MONDAY, STOPS, network

START = MONDAY + pd.Timedelta(hours=8)


def drive(*knots, interval=10, bus="x", line="1"):
    """Pings of a bus that is at each stop or place at its second after 08:00."""
    times = np.array([time for time, _ in knots])
    path = np.array([STOPS.get(place, place) for _, place in knots])
    seconds = np.arange(times[0], times[-1] + 1, interval)
    x, y = (np.interp(seconds, times, values) for values in path.T)
    stamps = (START + pd.to_timedelta(seconds, unit="s")).astype(str)
    return pd.DataFrame({"bus": bus, "line": line, "time": stamps, "x": x, "y": y})


def arrivals(pings, log=None, output="OUTPUT", **parameters):
    positions = layer(pings[["bus", "line", "time"]], CORNER + pings[["x", "y"]].to_numpy())
    fields = {"VEHICLE_FIELD": "bus", "LINE_FIELD": "line", "TIME_FIELD": "time"}
    given = network() | fields | {output: "TEMPORARY_OUTPUT"} | parameters
    table = frame(run("stoparrivals", log, INPUT=positions, **given)[output])
    for name in {"arrival", "departure"} & set(table):
        table[name] = (table[name] - START).dt.total_seconds()
    return table


def runs(table):
    return table.groupby("run").stop.agg("".join).tolist()


def test_times_are_those_of_entering_and_leaving_the_stop_radius():
    found = arrivals(drive((0, "A"), (50, "B"), (80, "B"), (280, "F")))  # 10 m/s, 30 s at B
    assert found.arrival.tolist() == [0, 47, 127, 177, 227, 277]
    assert found.departure.tolist() == [3, 83, 133, 183, 233, 280]
    assert found.metres.tolist() == [0, 500, 1000, 1500, 2000, 2500]


@pytest.mark.parametrize("interval", [1, 30, 120])
def test_out_and_back_are_two_runs_and_the_layover_opens_the_second(interval):
    pings = drive((0, "A"), (480, "F"), (840, "F"), (1320, "A"), interval=interval)
    found = arrivals(pings)
    assert runs(found) == ["ABCDEF", "FEDCBA"]
    assert found.direction.tolist() == ["0"] * 6 + ["1"] * 6
    assert found.iloc[6][["arrival", "departure"]].tolist() == pytest.approx([480, 846], abs=15)


def test_a_terminus_reached_between_two_pings_is_on_both_runs():
    found = arrivals(drive((0, "A"), (420, "F"), (840, "A"), interval=120))
    assert runs(found) == ["ABCDEF", "FEDCBA"]
    assert found.arrival[5] == pytest.approx(415, abs=5)


def test_a_short_turn_ends_the_run_where_the_bus_turned():
    found = arrivals(drive((0, "A"), (300, "D"), (600, "D"), (900, "A")))
    assert runs(found) == ["ABCD", "DCBA"]
    assert found.iloc[4][["arrival", "departure"]].tolist() == [294, 606]


def test_each_lap_of_a_loop_is_a_run():
    stops = STOPS | {"K": (0.0, 500.0)}
    lap = ["A", "D", "G", (0, 500)]
    pings = drive(*((200 * n, place) for n, place in enumerate([*lap, *lap, "A"])), interval=20)
    assert runs(arrivals(pings, **network({"1": "ABCDGKA"}, stops))) == ["ABCDGKA"] * 2


def test_a_detour_and_a_wild_fix_do_not_break_the_run():
    pings = drive((0, "A"), (100, "B"), (200, (1000, 600)), (300, "D"), (500, "F"))
    pings.loc[4, "x"] = 2400
    log = Log()
    assert runs(arrivals(pings, log)) == ["ABCDEF"]
    assert "pings off their line's route" in log.text


def test_a_short_gap_is_bridged_and_a_long_one_is_not():
    pings = drive((0, "A"), (1000, "F")).drop(range(45, 56))
    assert runs(arrivals(pings)) == ["ABCDEF"]
    assert runs(arrivals(pings, LONGEST_GAP=1)) == ["ABC", "DEF"]


def test_passing_the_first_stops_on_the_way_to_a_layover_is_no_run():
    stops = {f"s{n:02}": (200.0 * n, 0.0) for n in range(40)}
    pings = drive((0, "A"), (60, "B"), (120, (250, 300)), (180, "A"), (1180, (7800, 0)))
    found = arrivals(pings, **network({"1": list(stops)}, stops))
    assert found.stop.tolist() == list(stops)


def test_a_bus_that_changes_line_has_a_run_on_each():
    first, second = drive((0, "A"), (300, "D")), drive((310, "D"), (710, "J"), line="2")
    found = arrivals(pd.concat([first, second]))
    assert runs(found) == ["ABCD", "DGHIJ"]


def test_segments_give_the_median_headway_and_speed():
    buses = [drive((t, "A"), (t + 500, "F"), bus=str(t)) for t in (0, 600, 1200, 2400)]
    segment = arrivals(pd.concat(buses), output="SEGMENTS").iloc[1]
    assert segment[["from_stop", "to_stop", "runs", "metres"]].tolist() == ["B", "C", 4, 500]
    assert segment[["speed", "speed_morning", "headway"]].tolist() == [18, 18, 10]
    assert pd.isna(segment.speed_evening)


def test_unusable_pings_are_counted_by_cause():
    pings = drive((0, "A"), (500, "F"))
    pings.loc[3, "time"], pings.loc[5, "line"], pings.loc[7, "bus"] = None, "99", None
    log = Log()
    assert runs(arrivals(pd.concat([pings, pings[10:12]]), log)) == ["ABCDEF"]
    for counted in ("1 pings with no time", "1 pings with no line", "1 pings with no vehicle"):
        assert counted in log.text
    assert "2 pings at the same time" in log.text


@settings(max_examples=5)
@given(st.integers(0, 1000))
def test_row_order_does_not_matter(seed):
    pings = pd.concat([drive((0, "A"), (500, "F"), (900, "B"), bus=bus) for bus in "xy"])
    pings[["x", "y"]] += np.random.default_rng(seed).normal(0, 10, (len(pings), 2))
    pd.testing.assert_frame_equal(
        arrivals(pings), arrivals(pings.sample(frac=1, random_state=seed))
    )


def test_stops_numbered_within_each_line_are_told_apart():
    stops = network()
    table = frame(stops["STOPS"])
    stops["STOPS"] = layer(table[["line", "order"]].assign(stop=table.order), table.geometry)
    found = arrivals(drive((0, "D"), (400, "J"), line="2"), **stops)
    assert found.stop.tolist() == ["2:0", "2:1", "2:2", "2:3", "2:4"]


def stop_table(**changes):
    table = frame(network()["STOPS"]).assign(**changes)
    return layer(table.drop(columns="geometry"), table.geometry, name="stops")


def test_a_line_with_no_direction_runs_both_ways_beside_those_with_one():
    stops = stop_table(way=lambda table: table.line.map({"2": "north"}))
    pings = drive((0, "A"), (500, "F"), (1000, "A"))
    assert runs(arrivals(pings, STOPS=stops, STOP_DIRECTION_FIELD="way")) == ["ABCDEF", "FEDCBA"]


def test_a_stop_far_outside_the_region_is_left_out():
    stops = network(stops=STOPS | {"C": (-500_000, 0)})
    assert runs(arrivals(drive((0, "A"), (500, "F")), **stops)) == ["ABDEF"]


def test_a_stop_that_lists_its_lines_is_refused():
    stops = stop_table(line=lambda table: table.line.mask(table.stop == "D", "1; 2"))
    with pytest.raises(QgsProcessingException, match="'stops'.*several lines.*'1; 2'"):
        arrivals(drive((0, "A"), (500, "F")), STOPS=stops)


def test_times_of_day_take_the_dates_beside_them():
    pings = drive((0, "A"), (500, "F"))
    pings = pd.concat([pings.assign(day=day) for day in ("2024-03-04", "2024-03-05")])
    pings = layer(pings.assign(time=pings.time.str[11:]), CORNER + pings[["x", "y"]].to_numpy())
    fields = {"VEHICLE_FIELD": "bus", "LINE_FIELD": "line", "TIME_FIELD": "time"}
    found = frame(run("stoparrivals", INPUT=pings, **network(), **fields)["OUTPUT"])
    assert found.arrival.dt.day.tolist() == [4] * 6 + [5] * 6


def test_without_an_order_field_the_rows_give_it_unless_they_zigzag():
    pings = drive((0, "A"), (500, "F"))
    assert runs(arrivals(pings, STOP_ORDER_FIELD=None)) == ["ABCDEF"]
    with pytest.raises(QgsProcessingException, match="'stops'.*'1'.*STOP_ORDER_FIELD"):
        arrivals(pings, **network({"1": "AFBECD"}) | {"STOP_ORDER_FIELD": None})


@pytest.mark.parametrize(
    ("line", "y", "changes", "message"),
    [
        ("L1", 0, {}, "'line'.*'L1'.*'stops'.*'1', '2'"),
        ("1", 5000, {}, "No vehicle runs along its line"),
        ("1", 0, {"STOPS": None}, "GTFS.*STOPS"),
        ("1", 0, {"STOP_FIELD": None}, "'stops'.*STOP_FIELD"),
    ],
)
def test_inputs_that_do_not_fit_together_are_explained(line, y, changes, message):
    with pytest.raises(QgsProcessingException, match=message):
        arrivals(drive((0, (0, y)), (500, (2500, y)), line=line), **changes)
