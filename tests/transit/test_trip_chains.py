"""Taps that carry their position."""

import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from qgis.core import QgsProcessingException
from scipy import stats

from support import Log, layer
from support.transit import CORNER, LINES, STOPS, at, chains, network, stages, taps
from urbimetry.core.networks import network_from_stops
from urbimetry.core.transit import trip_chains

COMMUTE = [
    ("a", "07:47:37", "1", "A"),
    ("a", "07:58", "2", "D"),
    ("a", "17:13", "2", "I"),
    ("a", "17:25", "1", "D"),
]


def ends(table):
    return [f"{on}{off}" for on, off in table[["board_stop", "alight_stop"]].fillna("-").to_numpy()]


def test_a_commute_with_a_transfer_each_way_is_two_journeys():
    result = chains(**network(), **taps(*COMMUTE))
    found, journey = result["OUTPUT"], result["JOURNEYS"].iloc[0]
    assert ends(found) == ["AD", "DI", "ID", "DA"]
    assert found.rule.tolist() == ["next boarding"] * 3 + ["first boarding"]
    assert found.journey.tolist() == [1, 1, 2, 2]
    assert found.geometry[0] == shapely.LineString([CORNER + STOPS[stop] for stop in "AD"])
    assert journey[["first_stop", "last_stop", "transfers", "metres"]].tolist() == [
        "A",
        "I",
        1,
        3000,
    ]
    assert journey.ride_minutes == 10  # 3 km at 18 km/h
    assert journey.minutes == pytest.approx(15 + 23 / 60, abs=0.01)


def test_with_no_network_the_stops_are_where_a_line_is_boarded():
    found = chains(**taps(*COMMUTE, ("b", "09:00", "1", (30, 20))))["OUTPUT"]
    assert found.board_stop[4] == found.board_stop[0]
    assert found.alight_stop[:4].tolist() == found.board_stop[[1, 2, 3, 0]].tolist()


@pytest.mark.parametrize(("walk", "rule"), [(1000, "next boarding"), (999, "Poisson")])
def test_the_next_boarding_counts_only_within_walking_distance(walk, rule):
    found = stages(("a", "08:01", "1", "A"), ("a", "12:00", "2", "H"), WALK_DISTANCE=walk)
    assert found.rule[0] == rule


def test_boarding_again_at_the_same_stop_says_nothing_of_the_ride_between():
    assert stages(("a", "08:01", "1", "A"), ("a", "12:00", "1", "A")).rule[0] == "Poisson"


def test_a_lone_ride_ends_at_the_cards_usual_stop():
    usual = [
        ("a", at(t, d), "1", stop) for d in (1, 2) for t, stop in (("08:01", "A"), ("17:00", "E"))
    ]
    found = stages(("a", "08:01", "1", "A"), *usual, ("a", at("12:00", 3), "1", "C"))
    assert found.loc[0, ["alight_stop", "rule"]].tolist() == ["E", "usual stop"]


def test_poisson_takes_the_likeliest_number_of_stops_and_the_nearer_of_two():
    pair = [("a", "08:01", "1", "A"), ("a", "17:00", "1", "D")]  # three stops each way
    lone = stages(*pair, ("b", "09:00", "1", "A")).iloc[2]
    chances = stats.poisson(3).pmf(range(1, 6))
    assert lone[["alight_stop", "rule"]].tolist() == ["C", "Poisson"]
    assert lone.confidence == pytest.approx(chances[1] / chances.sum(), abs=1e-3)


def test_riders_with_no_clue_are_spread_as_the_others_are():
    rows = [(f"c{n}", "08:01", "1", "A") for n in range(200)]
    rows += [(f"c{n}", "17:00", "1", "F" if n % 4 else "C") for n in range(100)]
    lone = stages(*rows)[100:200]
    assert set(lone.rule) == {"similar rides"}
    assert (lone.alight_stop == "F").sum() == pytest.approx(75, abs=3)


def test_weights_expand_the_placed_rides_to_all_boardings():
    rows = [*COMMUTE, ("b", "08:00", "1", "B"), (None, "08:10", "1", "B")]
    result = chains(**network(), **taps(*rows), LAST_RESORT=2)
    counts = result["STOP_COUNTS"].set_index("stop")
    assert result["OUTPUT"].weight[:4].tolist() == [3, 1, 1, 1]
    assert counts.boardings.sum() == counts.alightings.sum() == 6
    assert counts.loc["D", ["alightings_morning", "alightings_evening"]].tolist() == [3, 1]
    assert result["BALANCE"] == pytest.approx(stats.pearsonr([3, 2, 1], [1, 4, 1])[0])


def test_every_tap_is_placed_or_has_its_reason():
    rows = {
        "placed": ("a", "08:01", "1", "A"),
        "repeated tap": ("a", "08:01:05", "1", "A"),
        "no card": (None, "08:01", "1", "A"),
        "no time": ("b", None, "1", "A"),
        "unknown line": ("c", "08:01", "9", "A"),
        "no position": ("d", "08:01", "1", None),
        "far from the line": ("e", "08:01", "1", "J"),
    }
    log = Log()
    assert stages(*rows.values(), log=log).status.tolist() == list(rows)
    assert all(f"1 taps ({reason})" in log.text for reason in list(rows)[1:])


def test_a_ride_that_cannot_be_placed_still_breaks_the_chain():
    found = stages(("a", "08:01", "1", "A"), ("a", "09:00", "2", None), ("a", "17:00", "1", "F"))
    assert found.rule[0] != "next boarding"


# The study's table: the kinds of line, the limit in metres, and the peak and off-peak minutes.
TRANSFER_TABLE = [
    ({}, 500, 16.9, 21.9),
    ({"SUBURBS": True}, 700, 24.7, 34.7),
    ({"RAIL_LINES": "2"}, 770, 18.1, 21.2),
    ({"RAIL_LINES": "1"}, 770, 20.7, 25.7),
]


@pytest.mark.parametrize(("kinds", "metres", "peak", "off_peak"), TRANSFER_TABLE)
def test_transfers_keep_to_the_studys_table(kinds, metres, peak, off_peak):
    stops = STOPS | {"near": (1500.0, metres), "far": (1500.0, metres + 1.0)}
    lines = {"1": LINES["1"], "2": ["near", "far", "J"]}
    if "SUBURBS" in kinds:
        kinds = {"SUBURBS": layer({"id": [1]}, [shapely.Point(CORNER).buffer(9000)])}
    cases = [("08:00", peak, "near"), ("08:00", peak + 0.05, "near"), ("08:00", 5, "far")]
    cases += [("12:00", off_peak, "near"), ("12:00", off_peak + 0.05, "near")]
    rows, types = [], ["in", "out", "in", "out"] * len(cases)
    for card, (clock, minutes, stop) in enumerate(cases):
        times = pd.Timestamp(at(clock)) + pd.to_timedelta([-9, 0, minutes, 45], "min").round("s")
        rows += zip([card] * 4, map(str, times), "1122", ("A", "D", stops[stop], "J"), strict=True)
    named = [stop for case in cases for stop in ("A", "D", case[2], "J")]
    given = taps(*rows, type=types, at=named) | network(lines, stops) | {"TAP_STOP_FIELD": "at"}
    journeys = chains(**given, **kinds)["JOURNEYS"]
    assert journeys.groupby("card").transfers.max().tolist() == [1, 0, 0, 1, 0]


def test_a_rail_line_that_is_not_in_the_network_is_refused():
    with pytest.raises(QgsProcessingException, match="'M2' in RAIL_LINES.*'1', '2'"):
        stages(*COMMUTE, RAIL_LINES="1, M2")


def test_stops_in_no_order_are_warned_of():
    log = Log()
    stages(*COMMUTE[:1], log=log, **network({"1": "AFBECD"}) | {"STOP_ORDER_FIELD": None})
    assert any("line '1' are in no clear order" in warning for warning in log.warnings)


def test_riding_back_is_a_new_journey_on_any_line():
    both = network(LINES | {"3": "ABCD"})
    for line in "13":
        found = stages(("a", "08:01", "1", "A"), ("a", "08:10", line, "D"), **both)
        assert found.journey.tolist() == [1, 2]


def test_an_exit_closes_its_entry_even_with_another_tap_between():
    rows = [("a", "08:01", "1", "A"), ("a", "08:20", "2", "D"), ("a", "08:21", "1", "E")]
    rows += [("b", "08:30", "1", "B")]
    result = chains(**network(), **taps(*rows, kind=["Tap on", "Tap on", "Tap off", "Tap off"]))
    found = result["OUTPUT"]
    assert found.status.tolist() == ["placed", "placed", "exit of a ride", "exit with no entry"]
    assert found.loc[0, ["alight_stop", "rule", "confidence"]].tolist() == ["E", "tap-out", 1]
    assert result["EXIT_ACCURACY"] == 1  # the next boarding, at D, is 500 m from E


def test_exits_under_other_names_are_given_by_their_values():
    given = taps(("a", "08:01", "1", "A"), ("a", "08:21", "1", "E"), kind=[21, 22]) | network()
    assert ends(chains(**given, TYPE_FIELD="kind", EXIT_VALUES="22")["OUTPUT"]) == ["AE", "--"]
    with pytest.raises(QgsProcessingException, match="'kind'.*'21', '22'.*EXIT_VALUES"):
        chains(**given, TYPE_FIELD="kind")


def test_rail_taps_join_the_bus_rides_of_their_card():
    rail = {"card": ["a", "a"], "entry_time": [at("08:10"), at("17:00")]}
    rail |= {"entry_station": ["D", "J"], "exit_station": ["J", None]}
    rail |= {"exit_time": [at("08:20"), None]}
    bus = taps(("a", "08:01", "1", "A"), ("a", "17:15", "1", "D"))
    result = chains(**network(), **bus, RAIL_TAPS=layer(rail), RAIL_LINES="2")
    assert ends(result["RAIL_STAGES"]) == ["DJ", "JD"]
    assert result["RAIL_STAGES"].rule.tolist() == ["tap-out", "next boarding"]
    journeys = result["JOURNEYS"][["first_stop", "last_stop", "rail_stages", "metres"]]
    assert journeys.to_numpy().tolist() == [["A", "J", 1, 3500], ["J", "A", 1, 3500]]


HOURLY = [("a", "08:00", "2", "D"), ("a", "08:00", "1", "A"), ("a", "17:00", "2", "I")]


def test_taps_of_one_hour_go_by_their_sequence_field():
    log = Log()
    result = chains(log, **network(), **taps(*HOURLY, n=[2, 1, 3]), SEQUENCE_FIELD="n")
    assert ends(result["OUTPUT"])[:2] == ["DI", "AD"]
    assert not result["OUTPUT"].tied.any()
    assert result["JOURNEYS"].transfers.tolist() == [1, 0]
    assert result["JOURNEYS"].minutes.isna().all()
    assert any("field 'time'" in warning and "60 minutes" in warning for warning in log.warnings)


def test_taps_of_one_hour_otherwise_keep_their_order_and_are_flagged():
    log = Log()
    found = stages(*HOURLY, log=log)
    assert found.tied.tolist() == [True, True, False]
    assert found.journey.tolist() == [1, 2, 3]
    assert found.alight_time.isna().all()
    assert any("field 'time'" in warning for warning in log.warnings)


def test_the_one_field_of_dates_is_found_and_two_are_asked_about():
    rows = [(card, None, line, stop) for card, _, line, stop in COMMUTE]
    more = {"hour": [7, 8, 17, 18], "date": ["27/11/2019"] * 4}
    found = chains(**taps(*rows, **more) | {"TIME_FIELD": "hour"})["OUTPUT"]
    assert found.board_time[0] == pd.Timestamp("2019-11-27 07:00")
    with pytest.raises(QgsProcessingException, match="'date', 'billed'.*DATE_FIELD"):
        chains(**taps(*rows, **more, billed=["2019-11-30"] * 4) | {"TIME_FIELD": "hour"})


@settings(max_examples=5)
@given(st.integers(0, 1000))
def test_row_order_does_not_matter(seed):
    random, rows = np.random.default_rng(seed), []
    for minute in random.choice(900, 80, replace=False):
        line = random.choice(list(LINES))
        time = f"{6 + minute // 60:02}:{minute % 60:02}"
        rows.append(
            (f"c{random.integers(25)}", time, str(line), str(random.choice(list(LINES[line]))))
        )
    order = random.permutation(len(rows))
    shuffled = stages(*(rows[n] for n in order))
    pd.testing.assert_frame_equal(stages(*rows).take(order).reset_index(drop=True), shuffled)


def test_taps_with_no_way_to_place_them_say_what_is_needed():
    rows = [("a", "08:01", "1", None)]
    with pytest.raises(QgsProcessingException, match="'taps'.*no positions.*GTFS"):
        chains(**taps(*rows))
    with pytest.raises(QgsProcessingException, match="no position.*ARRIVALS.*X_FIELD"):
        stages(*rows)


def test_confidence_falls_with_the_walk_to_the_next_boarding():
    """B and C lie 300 m and 600 m from the next boarding, and an error weighs as 500 m does."""
    stops = pd.DataFrame({"stop": [*"ABCDE"], "line": [1, 1, 1, 2, 2]})
    stops = stops.assign(x=[1000, 4000, 4900, 4300, 4300], y=[1000, 1000, 1000, 1000, 9000])
    taps = pd.DataFrame({"card": "c", "line": [1, 2], "stop": ["A", "D"]})
    taps["time"] = ["2024-03-04 08:01", "2024-03-04 12:32"]
    first = trip_chains(taps, network_from_stops(stops)).stages.iloc[0]
    weights = np.exp(-np.array([300, 600, 500]) / 150)
    assert first.alight_stop == "B"
    assert first.confidence == pytest.approx(weights[0] / weights.sum(), abs=1e-3)
