import contextlib

import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import example, given
from hypothesis import strategies as st
from qgis.core import QgsProcessingException

from support import Log, frame, layer, run
from support.sample import SIZE
from urbimetry.core.errors import InputError
from urbimetry.core.networks.fares import read_taxi_rates
from urbimetry.sample.city import City
from urbimetry.sample.parts.transit import Transit, card_of
from urbimetry.sample.transit.riders import TASTES

X, Y = 500_000, 5_000_000
STOPS = {"home": 0, "home_across": 20, "shop": 2000, "gym": 3000, "work": 5000}
"""Metres along one straight street."""
WEEK = range(4, 9)
OUT, BACK = ("07:30", "home", "work"), ("17:00", "work", "home_across")


def line(first, last, stops=STOPS):
    return last and shapely.LineString([(X + stops[first], Y), (X + stops[last], Y)])


def journeys(days, card="007", **changes):
    """`days` gives each day of March 2024 its journeys: a time, a first and a last stop."""
    rows = [(f"2024-03-0{day} {at}", *ends) for day, own in days.items() for at, *ends in own]
    table = pd.DataFrame(rows, columns=["departure", "first_stop", "last_stop"])
    usual = {"minutes": 26.0, "ride_minutes": 20.0, "metres": 5200.0, "walk": 100.0, "wait": 6.0}
    usual |= {"card": card, "transfers": 1, "rail_stages": 0, "load": 20.0}
    arrival = (pd.to_datetime(table.departure) + pd.Timedelta(minutes=26)).astype(str)
    return table.assign(arrival=arrival, **usual | changes)


REGULAR = journeys(dict.fromkeys(WEEK, (OUT, BACK)), "regular")


def choices(*tables, stops=STOPS, zones=None, log=None, **parameters):
    table = pd.concat(tables, ignore_index=True)
    shapes = [
        None if pd.isna(last) else line(first, last, stops)
        for first, last in zip(table.first_stop, table.last_stop, strict=True)
    ]
    zones = zones or [
        shapely.box(X + x - 500, Y - 500, X + x + 500, Y + 1100) for x in (10, 2000, 3000, 5000)
    ]
    result = run(
        "choicesets",
        log,
        INPUT=layer(table, shapes, name="journeys"),
        ROADS=layer({"n": [1]}, [shapely.LineString([(X - 900, Y), (X + 50_000, Y)])]),
        ZONES=layer({"n": range(len(zones))}, zones),
        **parameters,
    )
    return frame(result["OUTPUT"])


def private_trips(days, **parameters):
    others = journeys({4: [("11:00", "gym", "work"), ("14:00", "shop", "home")]}, "other")
    found = choices(journeys(days), REGULAR, others, **parameters)
    found = found[(found.alternative == "private") & (found.chosen == 1)]
    return list(
        zip(found.departure.map("{:%d %H:%M}".format), found.origin, found.destination, strict=True)
    )


def test_all_six_attributes_by_hand():
    found = choices(REGULAR).head(2).set_index("alternative")
    taxi, fuel = 9 + 1.4 * 1.99, 4.99 * 0.0685 * 7.025
    attributes = ["chosen", "time", "distance", "cost", "comfort", "walk", "wait"]
    expected = [
        [0, 9.98, 4990, 0.29 * fuel + 0.71 * taxi, 1, 300, 0],
        [1, 20, 5200, 4, 0.75, 400, 6],
    ]
    np.testing.assert_allclose(found.loc[["private", "transit"], attributes], expected)


@pytest.mark.parametrize(
    ("km", "clock", "fare"),
    [
        (2, "07:30", 9),
        (3, "07:30", 9),
        (10, "07:30", 9 + 7 * 1.4),
        (35, "07:30", 18.8 + 25 * 2.1),
        (40, "07:30", 71.3 + 5 * 2.8),
        (2, "23:00", 9),
        (12, "22:00", 9 + 7 * 1.8 + 2 * 2.5),
        (12, "04:59", 26.6),
        (12, "05:00", 23),
    ],
)
def test_the_studys_taxi_fares(km, clock, fare):
    table = journeys(dict.fromkeys(WEEK, ((clock, "home", "work"),)))
    stops, everyone = {"home": 0, "work": 1000 * km}, layer({"card": ["007"]})
    found = choices(table, stops=stops, COMMUTERS=everyone, CAR_OWNERSHIP=0)
    taxi = found[(found.alternative == "private") & (found.chosen == 0)]
    np.testing.assert_allclose(taxi.cost, fare)


@pytest.mark.parametrize(("discount", "cost"), [(0, 7), (0.5, 6), (2, 3), (99, 3)])
def test_a_transfer_discount_spares_the_dearest_ride(discount, cost):
    found = choices(REGULAR.assign(transfers=2, rail_stages=1), TRANSFER_DISCOUNT=discount)
    np.testing.assert_allclose(found.cost[found.alternative == "transit"], cost)


def test_a_taxi_night_may_last_all_day():
    found = choices(REGULAR, CAR_OWNERSHIP=0, TAXI_NIGHT="00:00-24:00")
    assert found.cost[0] == pytest.approx(9 + 1.8 * 1.99)


def test_the_wait_is_half_the_headways_unless_that_seen_is_asked_for():
    table = REGULAR.assign(usual_wait=9.0)
    assert (choices(table).wait[1], choices(table, TRANSIT_WAIT=1).wait[1]) == (9, 6)


def test_a_missed_tap_is_no_private_trip():
    days = dict.fromkeys(WEEK, (OUT, BACK))
    days |= {5: [("07:45", "shop", "work"), BACK], 6: [OUT, ("17:00", "work", "gym")]}
    assert private_trips(days) == []
    found = choices(journeys(days))
    assert found[found.chosen == 1].origin.tolist() == ["home", "work"] * 5


def test_a_ride_from_another_stop_or_hour_is_measured_as_a_drive_would_be():
    days, stops = dict.fromkeys(WEEK, (OUT, BACK)), STOPS | {"corner": 400}
    odd = {5: [("07:30", "corner", "work"), ("16:25", "work", "home")]}
    others = journeys(odd, "other", wait=30.0)
    found = choices(journeys(days | odd), others, stops=stops, COMMUTERS=layer({"card": ["007"]}))
    assert found[found.alternative == "transit"].wait.tolist() == [6] * 10


def test_a_chain_of_close_stops_is_not_one_place():
    stops = STOPS | {f"s{n:02}": 2000 + 100 * n for n in range(1, 30)}
    others = journeys({4: [("11:00", "home", name) for name in list(stops)[2:]]}, "other")
    assert choices(REGULAR, others, stops=stops)["distance"][0] == pytest.approx(4990, abs=120)


def test_a_closed_chain_has_no_private_trip():
    assert private_trips(dict.fromkeys(WEEK, (OUT, BACK))) == []


def test_each_break_is_a_private_trip_at_the_usual_time():
    days = {4: [OUT, BACK], 5: [BACK], 6: [OUT], 7: [OUT, BACK], 8: [OUT, ("19:00", "gym", "home")]}
    expected = [
        ("05 07:30", "home", "work"),
        ("06 17:00", "work", "home"),
        ("08 17:00", "work", "gym"),
    ]
    assert private_trips(days) == expected


def test_a_weekday_without_taps_repeats_the_usual_day():
    days = {4: [OUT, BACK], 5: [OUT, BACK, ("20:00", "home", "shop"), ("21:00", "shop", "home")]}
    days |= {6: [OUT, BACK], 8: [OUT, BACK]}
    assert private_trips(days) == [("07 07:30", "home", "work"), ("07 17:00", "work", "home")]
    assert private_trips(days, BLANK_DAYS=False) == []


def test_an_unplaced_alighting_makes_no_private_trip():
    log, days = Log(), dict.fromkeys(WEEK, (OUT, BACK)) | {6: [("07:30", "home", None), BACK]}
    assert private_trips(days, log=log) == []
    assert "1 trips with an unknown stop" in log.text


def test_a_trips_own_journey_does_not_measure_it():
    slow = journeys({4: [OUT]}, "slow", ride_minutes=80.0)
    found = choices(slow, REGULAR, COMMUTERS=layer({"card": ["slow", "regular"]}))
    mornings = found[(found.alternative == "transit") & (found.period == "morning peak")]
    assert list(mornings.time[mornings.person == "regular"]) == [(4 * 20 + 80) / 5] * 5
    assert list(mornings.time[mornings.person == "slow"]) == [20] + [(5 * 20 + 80) / 6] * 4


def test_the_bus_network_measures_what_no_other_journey_does():
    segments = pd.DataFrame(
        [("A", "work", "gym", 2000, 20, 10), ("B", "gym", "shop", 1200, 24, 6)],
        columns=["line", "from_stop", "to_stop", "metres", "speed", "headway"],
    ).assign(direction=0)
    for period in ("morning", "midday", "evening", "night"):
        segments[[f"speed_{period}", f"headway_{period}"]] = segments[["speed", "headway"]]
    network = layer(segments, [line("work", "gym"), line("gym", "shop")])
    errand = journeys({6: [("12:00", "work", "shop")]}, "regular")
    found = choices(REGULAR, errand, SEGMENTS=network)
    found = found[(found.source == "the bus network") & (found.alternative == "transit")]
    np.testing.assert_allclose(found[["time", "distance", "cost", "wait"]], [[9, 3200, 4, 8]])
    assert len(choices(REGULAR, errand)) == 2 * len(REGULAR)


def many_cards(count):
    return [REGULAR.assign(card=f"card {number}") for number in range(count)]


def test_zones_share_a_stops_riders_by_overlap():
    # The zones meet 250 m east of the stop, which leaves 19.6% of its circle to the eastern one.
    zones = [
        shapely.box(X - 740, Y - 600, X + 260, Y + 600),
        shapely.box(X + 260, Y - 600, X + 6260, Y + 600),
    ]
    from_home = "alternative == 'transit' and period == 'morning peak'"
    drawn = choices(*many_cards(200), zones=zones, UNKNOWNS=1).query(from_home)
    assert (drawn.zone == 2).mean() == pytest.approx(0.196, abs=0.07)
    assert (drawn.groupby("person").zone.nunique() == 1).all()
    np.testing.assert_allclose(drawn.walk, np.where(drawn.zone == 1, 350, 3350))
    mean = choices(REGULAR, zones=zones).query(from_home)
    np.testing.assert_allclose(mean.walk, 350 + 0.1955 * 3000, rtol=1e-3)


def test_owners_are_drawn_in_the_stated_share_unless_they_are_known():
    drawn = choices(*many_cards(100), UNKNOWNS=1).query("alternative == 'private'")
    assert drawn.person[drawn.cost < 9].nunique() == 29
    owners = layer({"card": ["card 0", "card 1"], "has_car": ["yes", "no"]})
    known = choices(*many_cards(2), COMMUTERS=owners).query("alternative == 'private'")
    np.testing.assert_allclose(known.groupby("person").cost.mean(), [4.99 * 0.4812125, 11.786])


def test_row_order_does_not_matter():
    table = pd.concat([*many_cards(5), journeys({4: [OUT, BACK], 5: [BACK], 6: [OUT]})])
    first, second = (choices(t, UNKNOWNS=1) for t in (table, table.sample(frac=1, random_state=1)))
    pd.testing.assert_frame_equal(first, second)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        (lambda: {"COMMUTERS": layer({"card": ["x"]})}, "none of its cards .'x'.*'regular'"),
        (lambda: {"COMMUTERS": layer({"card": ["regular"], "commuter": [0]})}, "No commuter"),
        (lambda: {"zones": [shapely.box(X, Y + 9000, X + 9, Y + 9009)]}, "near no zone"),
        (lambda: {"TAXI_RATES": "cheap"}, "TAXI_RATES"),
    ],
)
def test_faults_are_named(parameters, message):
    with pytest.raises(QgsProcessingException, match=message):
        choices(REGULAR, **parameters())


@given(st.text("0123.,;=: \n", max_size=12) | st.text())
@example("3=" + "9" * 400)
@example("3=1;" + " " * 1000 + "10=2")
def test_any_taxi_rates_are_read_or_refused_clearly(text):
    with contextlib.suppress(InputError):
        rates = read_taxi_rates(text)
        assert len(rates) == text.count("=") + text.count(":")
        assert np.isfinite(rates).all()


@pytest.fixture(scope="module")
def sample_choices(city):
    return city.result("choicesets")["OUTPUT"]


def test_the_sample_citys_private_trips_are_found(sample_choices):
    found, true = (
        frame(sample_choices).query("alternative == 'private'"),
        Transit(City(SIZE)).travel.trips,
    )
    true = true[~true.transit].assign(person=lambda t: card_of(t.person).astype(str))
    true = true[true.person.isin(found.person)]
    seconds = (pd.to_datetime(found.departure) - pd.Timestamp(0)).dt.total_seconds()
    ours = set(
        zip(found.person[found.chosen == 1], seconds[found.chosen == 1] // 43_200, strict=True)
    )
    theirs = set(zip(true.person, true.start // 43_200, strict=True))
    assert len(ours & theirs) > 0.9 * len(theirs)
    assert len(ours & theirs) > 0.95 * len(ours)


def test_the_sample_citys_choice_sets_give_back_the_signs_they_were_made_with(sample_choices):
    result = run(
        "estimatelogit", INPUT=sample_choices, PERSON_FIELD="person", VARIABLES=list(TASTES)
    )
    found = frame(result["OUTPUT"]).set_index("term")
    assert (found.estimate[list(TASTES)] < 0).all()
    # Homes are known only by zone, which tells too little of the walk for so few people.
    assert (found.robust_z[["time", "cost", "wait"]] < -1.96).all()
