"""Times by transit, worked by hand. People walk 80 m a minute, and take one to board."""

import pytest
from qgis.core import QgsProcessingException

from support import Log, frame, run
from support.timetables import (
    STOPS,
    TUESDAY,
    WEEK,
    every,
    minutes,
    places,
    streets,
    timetable,
    trip,
)

RULES = "from_stop_id,to_stop_id,transfer_type,min_transfer_time,from_route_id,to_route_id,"
RULES += "from_trip_id,to_trip_id\n"
FREQUENCIES = "trip_id,start_time,end_time,headway_secs,exact_times\n"
CHANGE = {
    "a": "A 08:05, B 08:15",
    "b1": "B 08:15, C 08:25",
    "b2": "B 08:17, C 08:27",
    "b3": "B 08:30, C 08:40",
}


@pytest.fixture
def gtfs(tmp_path):
    return lambda trips, **more: timetable(tmp_path / "feed.zip", trips, **more)


def test_a_trip_is_its_walks_waits_and_rides(gtfs):
    found = trip((-240, 0), (8000, 400), GTFS=gtfs(CHANGE))
    assert found[2:].tolist() == pytest.approx([32, 8, 4, 20, 2])


def test_a_vehicle_that_leaves_within_a_minute_is_missed(gtfs):
    feed = gtfs({"a1": "A 08:00:59, B 08:10", "a2": "A 08:01:00, B 08:11"})
    assert minutes("A", "B", GTFS=feed) == 11


@pytest.mark.parametrize(("window", "wait"), [(60, 5.5), (5, 8), (1, 10), (0, 10)])
def test_a_window_gives_the_median_with_the_first_wait(gtfs, window, wait):
    found = trip("A", "B", GTFS=gtfs(every(10, "a", {"A": 0, "B": 12})), WINDOW=window)
    assert [found.minutes, found.wait_minutes, found.ride_minutes] == [12 + wait, wait, 12]


def test_a_trip_that_most_departures_miss_is_out_of_reach(gtfs, tmp_path):
    feed, log = gtfs({"a": "A 08:20, B 08:30"}), Log()
    assert minutes("A", "B", log, GTFS=feed, WINDOW=60, REPORT=tmp_path / "r.html") is None
    assert "1 of the 1 pairs have no way" in log.text
    assert minutes("A", "B", GTFS=feed, WINDOW=21) == 21  # of 11 to 30 minutes, and one miss


def test_walking_all_the_way_counts_where_it_is_quicker_and_not_too_far(gtfs):
    feed = gtfs({"a": "A 08:50, B 09:00"})
    assert trip("A", "B", GTFS=feed, MAX_WALK=0)[2:].tolist() == [50, 50, 0, 0, 0]
    assert minutes("A", "B", GTFS=feed) == 60


def test_limits_on_rides_and_minutes_hold(gtfs):
    feed = gtfs(CHANGE | {"c": "A 08:05, C 08:50"})
    assert [minutes("A", "C", GTFS=feed, MAX_RIDES=n) for n in (1, 2)] == [50, 27]
    assert [minutes("A", "C", GTFS=feed, MAX_MINUTES=n) for n in (26, 27)] == [None, 27]


def test_an_express_overtakes_a_stopping_trip_of_its_line(gtfs):
    feed = gtfs({"a1": "A 08:02, B 08:20, C 08:40", "a2": "A 08:05, B 08:10, C 08:15"})
    assert minutes("A", "C", GTFS=feed) == 15


def test_nobody_boards_or_alights_where_the_feed_forbids_it(gtfs):
    feed = gtfs({"a1": "A 08:02, B 08:10 -on -off, C 08:20", "a2": "A 08:22, B 08:30, C 08:40"})
    assert [minutes(*ends, GTFS=feed) for ends in ("AB", "BC", "AC")] == [30, 40, 20]


def test_a_blank_time_lies_between_its_neighbours(gtfs):
    assert minutes("A", "B", GTFS=gtfs({"a": "A 08:02, B -, E 08:32"})) == 12


@pytest.mark.parametrize(
    ("rules", "expected"),
    [
        ("B,B,0,", 27),
        ("B,B,1,", 25),
        ("B,B,2,120", 27),
        ("B,B,2,121", 40),
        ("B,B,3,", None),
        ("hub,hub,2,300", 40),
        ("hub,hub,2,300\nB,B,2,60", 27),
        ("B,B,3,,a,b", None),
        ("B,B,3,,b,a", 27),
        ("B,B,3,,,,a,b2", 40),
        ("B,B,3,\nB,B,1,,,,a,b1", 25),
        ("B,B,3,,,,a,gone", 27),
        ("B,B,4,,,,a,b1", 25),
    ],
)
def test_the_most_specific_transfer_rule_holds(gtfs, rules, expected):
    feed = gtfs(CHANGE, parents={"B": "hub"}, transfers=RULES + rules)
    assert minutes("A", "C", GTFS=feed) == expected


def test_a_rider_who_stays_on_board_makes_one_ride(gtfs):
    blocks = {"a": "bus", "b1": "bus"}
    found = trip("A", "C", GTFS=gtfs(CHANGE, blocks=blocks), MAX_RIDES=1)
    assert [found.minutes, found.rides] == [25, 1]
    assert (
        minutes("A", "C", GTFS=gtfs(CHANGE, blocks=blocks, transfers=RULES + ",,5,,,,a,b1")) == 27
    )


def test_platforms_of_a_station_are_joined_where_the_streets_are_not(gtfs):
    trips = {"a": "A 08:05, B 08:15", "b1": "F 08:17, D 08:25", "b2": "F 08:18, D 08:26"}
    stops = STOPS | {"F": (4000, 160), "D": (8000, 160)}
    apart = streets([[(0, 0), (8000, 0)], [(0, 160), (8000, 160)]])
    ends = "A", (8000, 160)
    assert minutes(*ends, GTFS=gtfs(trips, stops=stops), ROADS=apart) is None
    feed = gtfs(trips, stops=stops, parents={"B": "hub", "F": "hub"})
    assert minutes(*ends, GTFS=feed, ROADS=apart) == 26


def test_walks_follow_the_streets_and_reach_stops_beyond_them_straight(gtfs):
    feed = gtfs(every(1, "a", {"A": 0, "B": 10}), stops={"A": (0, 0), "B": (4000, 1600)})
    roads = streets([[(0, 0), (400, 0), (400, 400), (0, 400)], [(400, 0), (4000, 0)]])
    found = trip((0, 400), (4000, 0), GTFS=feed, ROADS=roads)
    assert [found.minutes, found.walk_minutes] == [15 + 1 + 10 + 20, 35]


@pytest.mark.parametrize(("exact", "expected"), [(1, 22), (0, 1 + 6 + 10), ("", 17)])
def test_a_service_with_no_fixed_times_costs_half_its_headway(gtfs, exact, expected):
    periods = f"{FREQUENCIES}a,07:00:00,09:00:00,720,{exact}"
    feed = gtfs({"a": "A 00:00, B 00:10"}, frequencies=periods)
    assert minutes("A", "B", GTFS=feed) == expected
    assert minutes("A", "B", GTFS=feed, DEPARTURE="06:30") == 40
    assert minutes("A", "B", GTFS=feed, DEPARTURE="09:00") is None


def test_last_nights_trips_run_after_midnight_on_a_day_with_no_service(gtfs):
    mondays = f"service_id,{WEEK},start_date,end_date\ns,1,0,0,0,0,0,0,20240101,20241231"
    feed = gtfs({"a": "A 24:40, B 24:50"}, calendar=mondays)
    assert minutes("A", "B", GTFS=feed, DEPARTURE="00:30") == 20


def test_a_trip_before_midnight_goes_on_with_the_next_days_service(gtfs):
    assert minutes("A", "B", GTFS=gtfs({"a": "A 00:10, B 00:20"}), DEPARTURE="23:50") == 30


def test_times_count_from_noon_on_the_night_that_the_clocks_change(gtfs):
    feed = gtfs({"a": "A 27:30, B 27:40"})
    assert minutes("A", "B", GTFS=feed, DATE="2024-03-31", DEPARTURE="04:00") == 40


def test_feeds_in_a_folder_join_and_keep_their_ids_apart(tmp_path):
    timetable(tmp_path / "bus.zip", {"a": "A 08:05, B 08:15"})
    weekends = f"service_id,{WEEK},start_date,end_date\ns,0,0,0,0,0,1,1,20240101,20241231"
    timetable(tmp_path / "ferry.zip", {"a": "A 08:01, C 08:02"}, calendar=weekends)
    timetable(tmp_path / "rail.zip", {"a": "A 08:20, B 08:30"}, {"A": (4080, 0), "B": (8000, 0)})
    log = Log()
    assert minutes("A", "C", log, GTFS=tmp_path) == 30
    assert "'ferry' have no service on Tuesday" in log.text


def test_with_no_date_an_ordinary_weekday_is_taken(gtfs):
    calendar = f"service_id,{WEEK},start_date,end_date\ns,1,1,1,1,1,0,0,20240301,20240331"
    strike = "service_id,date,exception_type\ns,20240305,2"
    feed, log = gtfs(CHANGE, calendar=calendar, calendar_dates=strike), Log()
    assert minutes("A", "B", log, GTFS=feed, DATE="") == 15
    assert "Wednesday 2024-03-06" in log.text


def test_with_no_date_a_long_calendar_gives_its_newest_timetable(tmp_path):
    weeks = "old,1,1,1,1,1,0,0,20150101,20231231\ns,1,1,1,1,1,0,0,20240101,20241231"
    feed = timetable(
        tmp_path / "feed.zip",
        {"slow": "A 08:00, B 08:40", "fast": "A 08:05, B 08:15"},
        trips="route_id,trip_id,service_id\nslow,slow,old\nfast,fast,s",
        calendar=f"service_id,{WEEK},start_date,end_date\n{weeks}",
    )
    assert minutes("A", "B", log := Log(), GTFS=feed, DATE="") == 15
    assert "Tuesday 2024-01-09" in log.text


def test_with_no_date_a_long_calendar_gives_the_year_of_its_exceptions(gtfs):
    calendar = f"service_id,{WEEK},start_date,end_date\ns,1,1,1,1,1,0,0,20150101,20301231"
    christmas = "service_id,date,exception_type\ns,20241225,2"
    feed, log = gtfs(CHANGE, calendar=calendar, calendar_dates=christmas), Log()
    assert minutes("A", "B", log, GTFS=feed, DATE="") == 15
    assert "Tuesday 2024-01-09" in log.text


@pytest.mark.parametrize(
    ("date", "departure"), [("26/03/2024", "8"), ("20240326", "8.00"), ("26 March 2024", "8:00 AM")]
)
def test_the_date_and_time_may_be_spelt_in_other_ways(gtfs, date, departure):
    feed = gtfs(
        CHANGE, calendar=None, calendar_dates="service_id,date,exception_type\ns,20240326,1"
    )
    assert minutes("A", "B", GTFS=feed, DATE=date, DEPARTURE=departure) == 15


def test_ids_keep_their_type_and_a_place_is_no_time_from_itself(gtfs):
    zones = places([(0, 30), "B", None], code=["007", "7", "x"])
    roads, given = streets([[(0, 0), (4000, 0)]]), {"GTFS": gtfs(CHANGE), "DATE": TUESDAY}
    found = frame(
        run("traveltimes", ORIGINS=zones, ORIGIN_FIELD="code", ROADS=roads, WINDOW=0, **given)[
            "OUTPUT"
        ]
    )
    assert found.iloc[:, :3].to_numpy().tolist() == [
        ["007", "007", 0],
        ["007", "7", 15],
        ["7", "7", 0],
    ]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"DATE": "2025-03-25"}, "no service on Tuesday 2025-03-25.*to 2024-12-31.*another DATE"),
        ({"DATE": "03/04/2024"}, "day or its month first"),
        ({"DATE": "soon"}, "not a date"),
        ({"DEPARTURE": "early"}, "DEPARTURE.*not a time"),
        ({"GTFS": None}, "Give GTFS"),
        ({"ORIGINS": [(90_000, 0)]}, "nearest stop.*78 km.*this city's feed"),
        ({"ROADS": [[(0, 5000), (900, 5000)]]}, "over 1,000 m from any usable street.*ROADS"),
        ({"ORIGINS": "AB", "ORIGIN_FIELD": "same"}, "'same'.*several features have the id '1'"),
    ],
)
def test_what_cannot_be_routed_is_named_with_what_to_change(gtfs, changes, message):
    makers = {"ORIGINS": lambda where: places(where, same=1), "ROADS": streets}
    changes = {name: makers.get(name, lambda v: v)(value) for name, value in changes.items()}
    with pytest.raises(QgsProcessingException, match=message):
        trip("A", "B", **{"GTFS": gtfs(CHANGE)} | changes)
