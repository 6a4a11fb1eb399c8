import pandas as pd
import pytest
from qgis.core import QgsProcessingException

from support import Log, frame, layer, run
from support.transit import at

WEEK = [("regular", at(clock, day)) for day in range(5) for clock in ("07:31", "17:02")]


def cards(rows, log=None, **parameters):
    taps = layer(pd.DataFrame(rows, columns=["card", "time"]))
    result = run(
        "findcommuters", log, INPUT=taps, CARD_FIELD="card", TIME_FIELD="time", **parameters
    )
    return frame(result["OUTPUT"]).set_index("card")[["day_share", "peak_share", "commuter"]]


@pytest.mark.parametrize(
    ("days", "clocks", "expected"),
    [
        ((0, 1, 2), ("06:30", "17:59"), [0.6, 1, True]),
        ((0, 1, 5, 6), ("07:00",), [0.4, 1, False]),  # the weekend does not count
        (range(5), ("09:00", "17:00"), [1, 0.5, False]),
        (range(5), ("08:50", "09:10", "09:30"), [1, 1, True]),  # two transfers
        ((1, 2, 5), ("02:30",), [0.6, 0, False]),  # the nights after Monday, Tuesday and Friday
    ],
)
def test_shares_of_weekdays_and_of_departures(days, clocks, expected):
    rows = [("007", at(clock, day)) for day in days for clock in clocks]
    assert cards(WEEK + rows).loc["007"].tolist() == expected


def test_a_stray_date_is_no_weekday_of_the_data():
    rows = [(f"{card} {n}", time) for n in range(11) for card, time in WEEK]
    assert cards([*rows, ("stray", "2001-01-01 08:00")]).day_share["regular 0"] == 1


def test_rail_rides_count_for_the_same_card():
    rail = layer({"card": [7, 7, 8], "entry_time": [at("07:00", day) for day in (1, 2, 3)]})
    found = cards([*WEEK, ("7", at("07:00"))], RAIL_TAPS=rail)
    assert found.day_share.to_dict() == {"7": 0.6, "regular": 1, "8": 0.2}


def test_taps_without_card_or_time_and_too_few_days_are_reported():
    log = Log()
    cards([*WEEK[:4], (None, at("08:00")), ("a", None)], log)
    for part in ("1 taps with no card", "1 taps with no time", "only 2 weekday(s)"):
        assert part in log.text


@pytest.mark.parametrize(
    ("rows", "parameters", "message"),
    [
        (WEEK, {"MORNING_PEAK": "early"}, "'early' in MORNING_PEAK"),
        (WEEK, {"MORNING_PEAK": "6-7, 8-9"}, "MORNING_PEAK is not one period"),
        (WEEK, {"MORNING_PEAK": "17-19"}, "out of order"),
        ([("a", at("08:01", day=5))], {}, "No tap.*weekday"),
        ([("a", "2024-03-04"), ("a", "2024-03-05")], {}, "'time'.*no time of day"),
        ([("a", "08:01"), ("a", "17:00")], {}, "'time'.*no dates.*DATE_FIELD"),
    ],
)
def test_what_cannot_be_answered_is_explained(rows, parameters, message):
    with pytest.raises(QgsProcessingException, match=message):
        cards(rows, **parameters)


@pytest.mark.parametrize("spelling", ["3/{}/2024 8:00 AM", "{}.03.24 08:00", "{} Mar 2024 08:00"])
def test_every_spelling_of_a_date_keeps_the_days_apart(spelling):
    taps = layer({"card": "a", "time": [spelling.format(day) for day in (13, 14, 15)]})
    result = run("findcommuters", INPUT=taps, CARD_FIELD="card", TIME_FIELD="time")
    assert frame(result["OUTPUT"]).days.tolist() == [3]


def test_dates_that_cannot_be_read_are_not_taken_as_one_day():
    taps = layer({"card": "a", "time": ["13 elokuuta 2024 08:00", "14 août 2024 08:00"]})
    with pytest.raises(QgsProcessingException, match="not times, such as '13 elokuuta"):
        run("findcommuters", INPUT=taps, CARD_FIELD="card", TIME_FIELD="time")
