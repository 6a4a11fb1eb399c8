import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from qgis.core import QgsProcessingException

from support import Log, algorithm, frame, layer, run
from support.tracks import CORNER, plain_stays, spans, stays_of
from urbimetry.core.geometry.earth import earth_centred
from urbimetry.core.mobility.stays.detection import find_stays
from urbimetry.core.mobility.stays.kernels import onto_globe
from urbimetry.core.mobility.stays.tracks import track_batches
from urbimetry.core.mobility.stays.types import Fixes, StayRules
from urbimetry.core.progress import Progress
from urbimetry.core.tables.times.readings import Times
from urbimetry.sample.city import ORIGIN, City
from urbimetry.sample.parts.phones import PhoneNetwork, people_of

DEGREES = {"X_FIELD": "lon", "Y_FIELD": "lat", "CRS": "EPSG:4326"}
FIELDS = {"USER_FIELD": "user", "TIME_FIELD": "time"}
AT_HOME = [("a", "08:00", 0), ("a", "08:20", 300), ("a", "08:40", 60)]


def found_in(users, seconds, xy, **rules):
    fixes = Fixes(pd.Categorical(users), Times(np.asarray(seconds, float), None), xy, 1.0)
    return find_stays(fixes, replace(StayRules(500, 30, 1440, False, 300, 0), **rules), Progress())


def test_a_stay_lies_at_the_mean_of_its_fixes():
    stays = stays_of([*AT_HOME, ("a", "08:50", 501)])
    assert spans(stays) == ["08:00-08:40"]
    assert (stays.minutes[0], stays.fixes[0], stays.user[0]) == (40, 3, "a")
    assert stays.geometry[0].x == pytest.approx(CORNER[0] + 120)


def test_the_distance_and_the_duration_themselves_are_enough():
    assert spans(stays_of([("a", "08:00", 0), ("a", "08:30", 500)])) == ["08:00-08:30"]


def test_the_anchor_moves_on_by_one_fix():
    rows = [("a", "08:00", 0), ("a", "08:10", 400), ("a", "08:20", 700), ("a", "08:45", 700)]
    assert spans(stays_of(rows)) == ["08:10-08:45"]


@pytest.mark.parametrize(("rule", "span"), [(0, "08:00-08:06"), (1, "08:00-08:23")])
def test_end_rules(rule, span):
    rows = [("a", "08:00", 0), ("a", "08:06", 0), ("a", "08:23", 5000)]
    assert spans(stays_of(rows, DURATION=5, END_RULE=rule)) == [span]
    assert "ends at its last fix" in algorithm("staypoints").shortHelpString()


def test_a_long_silence_ends_a_stay():
    rows = [*AT_HOME, ("a", "2024-03-27 08:41", 0), ("a", "2024-03-27 09:30", 0)]
    assert spans(stays_of(rows)) == ["08:00-08:40", "08:41-09:30"]


def test_a_stay_takes_the_place_it_spent_longest_at_not_the_one_with_most_fixes():
    rows = [("a", f"08:0{n}", "busy", 0) for n in range(4)]
    rows += [("a", "08:04", "007", 100), ("a", "08:50", "busy", 0)]
    assert list(stays_of(rows).place) == ["007"]


def test_a_person_with_one_fix_is_counted_and_changes_nothing():
    log = Log()
    assert spans(stays_of([("b", "08:10", 0), *AT_HOME], log)) == ["08:00-08:40"]
    assert "People with no stay: 1." in log.text


def test_no_stay_gives_an_empty_layer_and_advice():
    log = Log()
    assert stays_of(AT_HOME[:2], log).empty
    assert "There are no stays" in log.warnings[0]


@pytest.mark.parametrize("order", [1, -1])
def test_of_two_fixes_at_one_time_the_nearer_to_the_last_is_kept(order):
    log = Log()
    stays = stays_of([("a", "08:00", 100), *[("a", "08:40", 30), ("a", "08:40", 80)][::order]], log)
    assert stays.geometry[0].x == pytest.approx(CORNER[0] + 90)
    assert "1 fixes at the same time" in log.text


def test_an_impossible_jump_does_not_split_a_stay():
    rows, log = [*AT_HOME, ("a", "08:30", 90_000)], Log()
    assert spans(stays_of(rows, log)) == ["08:00-08:40"]
    assert "1 fixes that jump" in log.text
    assert stays_of(rows, MAX_SPEED=0).empty


def test_tower_ping_pong_does_not_split_a_stay_but_an_errand_does():
    def with_far_fix(time, **settings):
        rows = [("a", t, "near", 0) for t in ("08:00", "08:40", "09:00", "09:40")]
        return spans(stays_of([*rows, ("a", time, "far", 900)], **settings))

    assert with_far_fix("08:59") == ["08:00-09:40"]
    assert with_far_fix("08:50") == ["08:00-08:40", "09:00-09:40"]
    assert with_far_fix("08:59", PING_PONG=0) == ["08:00-08:40", "09:00-09:40"]


def test_a_stay_across_a_clock_change_has_its_true_length():
    rows = [("a", "2023-03-26T01:50+01:00", 0), ("a", "2023-03-26T03:10+02:00", 0)]
    log = Log()
    stays = stays_of(rows, log, DURATION=10, TIME_ZONE="Europe/Berlin")
    assert list(stays.minutes) == [20]
    assert stays.departure[0] == pd.Timestamp("2023-03-26T03:10+02:00")
    assert "Europe/Berlin" in log.text


@pytest.mark.parametrize("offset", ["", "+08:00", "Z"])
def test_times_keep_their_zone_in_parquet(tmp_path, offset):
    rows = [("a", f"2024-03-26T0{hour}:00:00{offset}", 0) for hour in (8, 9)]
    stays = stays_of(rows, OUTPUT=tmp_path / "stays.parquet")
    assert stays.arrival[0].isoformat() == pd.Timestamp(rows[0][1]).isoformat()


def test_fractions_of_a_second_count():
    rows = [("a", "2021-02-03 08:15:30.25+00", 0), ("a", "2021-02-03 08:45:31.75+00", 0)]
    stays = stays_of(rows)
    assert stays.arrival[0] == pd.Timestamp("2021-02-03T08:15:30.25Z")
    assert stays.minutes[0] == pytest.approx(30 + 1.5 / 60)


def test_an_unreadable_time_is_named_and_left_out():
    log = Log()
    assert spans(stays_of([*AT_HOME, ("a", "yesterday", 9000)], log)) == ["08:00-08:40"]
    assert "'input', field 'time'" in log.text
    assert "'yesterday' in feature 4" in log.text
    assert "1 fixes with no time" in log.text
    with pytest.raises(QgsProcessingException, match="most values are not times"):
        stays_of([("a", "yesterday", 0), ("a", "today", 0), ("a", "08:00", 0)])


def test_date_and_time_may_be_separate_numbers():
    columns = {"user": [1, 1], "day": [20211025, 20211026], "time": [233000, 1500]}
    result = run("staypoints", INPUT=layer(columns, [CORNER] * 2), DATE_FIELD="day", **FIELDS)
    assert list(frame(result["OUTPUT"]).minutes) == [45]


def test_a_stay_on_the_date_line_stays_there():
    columns = {"user": [1, 1], "time": ["2024-03-26 08:00", "2024-03-26 09:00"]}
    fixes = layer(columns, [(179.9995, -17), (-179.9985, -17)], "EPSG:4326")
    point = frame(run("staypoints", INPUT=fixes, **FIELDS)["OUTPUT"]).geometry[0]
    assert (point.x, point.y) == pytest.approx((-179.9995, -17))


@pytest.mark.parametrize(
    ("crs", "start", "inside", "outside"),
    [("EPSG:2263", (1e6, 2e5), 1630, 1650), ("EPSG:3857", (0, 8_399_738), 990, 1010)],
)
def test_the_distance_is_ground_metres_in_feet_and_in_web_mercator(crs, start, inside, outside):
    columns = {"user": [1, 1, 2, 2], "time": ["2024-03-26 08:00", "2024-03-26 09:00"] * 2}
    xy = np.add(start, [(0, 0), (inside, 0), (0, 0), (outside, 0)])
    stays = frame(run("staypoints", INPUT=layer(columns, xy, crs), **FIELDS)["OUTPUT"])
    assert list(stays.user) == ["1"]
    assert stays.geometry[0].x == pytest.approx(start[0] + inside / 2)


@pytest.mark.parametrize(("day", "by_day"), [("26", "work"), ("30", "other")])
def test_home_is_the_night_place_and_work_the_weekday_one(day, by_day):
    plan = [("00:30", "07:30", 0), ("09:00", "16:00", 5000), ("17:00", "18:00", 9000)]
    rows = [
        ("a", f"2024-03-{day} {time}", east)
        for *times, east in [*plan, ("19:00", "20:00", 200)]
        for time in times
    ]
    assert list(stays_of(rows).activity) == ["home", by_day, "other", "home"]


def test_home_and_work_follow_the_local_clock():
    rows = [("a", "01:00", 0), ("a", "09:00", 0), ("a", "13:00", 5000), ("a", "22:00", 5000)]
    assert list(stays_of(rows, TIME_ZONE="Asia/Shanghai").activity) == ["home", "work"]
    in_utc = stays_of(rows, TIME_ZONE="Asia/Shanghai", UNMARKED_TIMES=0)
    assert list(in_utc.activity) == ["work", "home"]


@given(st.integers(0, 10_000), st.booleans(), st.sampled_from([5, 30, 90]))
def test_shuffled_random_walks_equal_the_plain_loop(seed, until_next_fix, duration):
    random = np.random.default_rng(seed)
    seconds = np.cumsum(random.choice([60, 300, 900, 9000], 300, p=[0.5, 0.3, 0.18, 0.02]))
    xy, order = np.cumsum(random.normal(0, 130, (300, 2)), axis=0), random.permutation(300)
    rules = {"duration": duration, "longest_gap": 120, "until_next_fix": until_next_fix}
    stays = found_in([1] * 300, seconds[order], xy[order], top_speed=0, **rules)
    expected = plain_stays(
        seconds, lambda a, b: math.dist(xy[a], xy[b]), 500, 60 * duration, 7200, until_next_fix
    )
    assert list(stays.table.minutes) == [(end - seconds[a]) / 60 for a, _, end in expected]
    centres = np.reshape([xy[a : b + 1].mean(axis=0) for a, b, _ in expected], (-1, 2))
    np.testing.assert_allclose(stays.xy, centres, atol=1e-6)


@given(st.integers(0, 10_000))
def test_row_order_changes_nothing_even_with_repeats_and_jumps(seed):
    random = np.random.default_rng(seed)
    users, seconds = random.integers(3, size=400), 120 * random.integers(200, size=400)
    xy = random.choice([0.0, 100, 300, 900, 90_000], (400, 2), p=[0.5, 0.3, 0.14, 0.04, 0.02])
    one, other = (
        found_in(users[order], seconds[order], xy[order], ping_pong=5)
        for order in (np.arange(400), random.permutation(400))
    )
    pd.testing.assert_frame_equal(one.table, other.table)
    np.testing.assert_array_equal(one.xy, other.xy)


def test_one_dense_track_of_near_stays_is_not_quadratic():
    # A scan from every anchor would take some 10¹¹ steps, and this test would never end.
    count = 1_000_000
    xy = np.column_stack([np.arange(count) // 400_000 * 600.0, np.ones(count)])
    seconds = np.arange(count) * (29 * 60 / 400_000)
    assert found_in(np.zeros(count, int), seconds, xy).table.empty


def on_the_ellipsoid(lon, lat):
    """By the radii of curvature at the mean latitude, which is exact over short distances."""
    lon, lat = np.radians(lon).tolist(), np.radians(lat).tolist()

    def apart(a, b):
        middle = (lat[a] + lat[b]) / 2
        squeeze = 1 - 0.00669438 * math.sin(middle) ** 2
        east = (lon[a] - lon[b]) * math.cos(middle) / squeeze**0.5
        return 6_378_137 * math.hypot(east, (lat[a] - lat[b]) * 0.99330562 / squeeze**1.5)

    return apart


@pytest.mark.parametrize(("name", "count"), [("points.csv", 114), ("labelled_points.csv", None)])
def test_geolife_equals_the_plain_loop(data, name, count):
    path = data / "geolife" / name
    result = run(
        "staypoints",
        INPUT=path,
        USER_FIELD="user",
        TIME_FIELD="datetime",
        UNMARKED_TIMES=1,
        **DEGREES,
    )
    stays, expected = frame(result["OUTPUT"]), []
    fixes = pd.read_csv(path, dtype={"user": str}, parse_dates=["datetime"])
    for user, own in fixes.sort_values("datetime").groupby("user"):
        seconds = (own.datetime - own.datetime.min()).dt.total_seconds().tolist()
        for first, last, _ in plain_stays(seconds, on_the_ellipsoid(own.lon, own.lat)):
            run_ = own.iloc[first : last + 1]
            times = run_.datetime.min(), run_.datetime.max()
            expected.append((user, *times, len(run_), run_.lon.mean(), run_.lat.mean()))
    assert stays[["user", "arrival", "departure", "fixes"]].to_numpy().tolist() == [
        list(row[:4]) for row in expected
    ]
    centres = np.reshape([row[4:] for row in expected], (-1, 2))
    np.testing.assert_allclose(shapely.get_coordinates(stays.geometry), centres, atol=1e-6, rtol=0)
    assert count in (None, len(stays))


def test_the_diary_is_matched_at_least_as_well_as_by_trackintel(data):
    path = data / "ssi_gps_diary/points.csv.gz"
    columns = {"X_FIELD": "longitude", "Y_FIELD": "latitude", "CRS": "EPSG:4326"}
    result = run(
        "staypointsfiles", INPUT=path, USER_FIELD="user_id", TIME_FIELD="timestamp", **columns
    )
    fixes, stays = pd.read_csv(path), frame(result["OUTPUT"])
    times, still = pd.to_datetime(fixes.timestamp, format="ISO8601"), False
    for stay in stays.itertuples():
        still |= (fixes.user_id == stay.user) & times.between(stay.arrival, stay.departure)
    assert (still == fixes.stop).mean() >= 0.8716  # trackintel's, in `./run bench full_diary`


def test_hangzhous_towers_give_the_stays_of_its_gps(data, tmp_path):
    records = pd.read_csv(data / "hangzhou_signalling/signalling.csv").assign(user=1)
    records["tower"] = records.groupby(["CELLLAT", "CELLLNG"]).ngroup()
    records.to_csv(path := tmp_path / "records.csv")
    given = {"INPUT": path, "USER_FIELD": "user", "TIME_FIELD": "TIMES", "DATE_FIELD": "DAYS"}
    given |= {"CRS": "EPSG:4326", "END_RULE": 1}
    gps, towers = (
        frame(run("staypoints", **given, X_FIELD=x, Y_FIELD=y, PLACE_FIELD=place)["OUTPUT"])
        for x, y, place in (("LNG", "LAT", None), ("CELLLNG", "CELLLAT", "tower"))
    )
    minutes = pd.date_range("2021-10-25", "2021-10-30", freq="min")
    one, other = (
        np.any([(minutes >= s.arrival) & (minutes < s.departure) for s in stays.itertuples()], 0)
        for stays in (gps, towers)
    )
    assert (len(gps), len(towers)) == (10, 9)
    assert (one & other).sum() / (one | other).sum() > 0.98


def test_the_sample_citys_homes_and_workplaces_are_found(city):
    town = City(0.25)
    days = PhoneNetwork.of(town).days(people_of(town))
    stays = frame(city.result("staypoints")["OUTPUT"])
    for stop, activity, truly in ((0, "home", np.ones_like(days.works)), (1, "work", days.works)):
        found = stays[stays.activity == activity].drop_duplicates("user")
        people = found.user.astype(int).to_numpy() - 1
        miss = shapely.get_coordinates(found.geometry) - ORIGIN - days.stops[stop, people]
        right = truly[people] & (np.hypot(*miss.T) < 500)
        assert right.mean() > 0.95
        assert right.sum() / truly.sum() > 0.8


def test_fixes_at_0_0_have_no_position():
    columns = {"user": 1, "time": [f"2024-03-26 {hour:02}:00" for hour in (8, 9, 10, 11)]}
    fixes, log = layer(columns, [(5, 52), (0, 0), (0, 0), (5, 52)], "EPSG:4326"), Log()
    assert spans(frame(run("staypoints", log, INPUT=fixes, **FIELDS)["OUTPUT"])) == ["08:00-11:00"]
    assert "2 fixes with no position" in log.text


@pytest.mark.parametrize(
    ("longitude", "zone", "activity"), [(116, "", "work"), (116, "UTC", "home"), (5, "", "home")]
)
def test_unix_times_far_from_greenwich_follow_the_longitude(longitude, zone, activity):
    columns = {"user": 1, "time": [1_711_414_800, 1_711_440_000]}  # 01:00 to 08:00 UTC
    fixes = layer(columns, [(longitude, 40)] * 2, "EPSG:4326")
    stays = frame(run("staypoints", INPUT=fixes, TIME_ZONE=zone, **FIELDS)["OUTPUT"])
    assert list(stays.activity) == [activity]


def test_dates_alone_are_refused_and_times_of_day_alone_are_doubted():
    with pytest.raises(QgsProcessingException, match="no time of day.*DATE_FIELD"):
        stays_of([("a", "2024-03-26", 0), ("a", "2024-03-27", 0)])
    log = Log()
    assert list(stays_of([("a", "8:00", 0), ("a", "9:00", 0)], log).minutes) == [60]
    assert "no dates" in log.warnings[0]


def test_the_kernels_positions_on_the_globe_equal_numpys():
    lonlat = np.random.default_rng(0).uniform([-360, -90], [360, 90], (1000, 2))
    onto_globe(lonlat.ravel(), at := np.empty(3000))
    np.testing.assert_allclose(at, earth_centred(lonlat).ravel(), rtol=0, atol=1e-6)


def test_tracks_are_in_the_order_of_a_plain_sort():
    random = np.random.default_rng(0)
    people, seconds = random.integers(0, 30, 5000), random.random(5000)
    batches = track_batches(people, np.ones(5000, bool))
    rows = np.concatenate([tracks.in_time_order(seconds, []) for tracks in batches])
    np.testing.assert_array_equal(rows, np.lexsort((seconds, people)))
