"""Which clock times with no offset are on."""

import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsProcessingException

from support import Log, frame, layer, run

CARDS = {"CARD_FIELD": "card", "TIME_FIELD": "time"}


def taps(city, hours=0):
    table = pd.read_csv(city / "bus_taps.csv")[["card", "time"]]
    times = pd.to_datetime(table.time) + pd.Timedelta(hours=hours)
    return {"INPUT": layer(table.assign(time=times.astype(str))), **CARDS}


@pytest.mark.parametrize(
    ("hours", "zone", "clock"),
    [(0, "Asia/Shanghai", "local time"), (-8, "Asia/Shanghai", "UTC"), (6, "-06:00", "UTC")],
)
def test_a_time_zone_changes_no_commuter_whichever_clock_the_taps_have(city, hours, zone, clock):
    expected, log = run("findcommuters", **taps(city))["COMMUTERS"], Log()
    assert run("findcommuters", log, **taps(city, hours), TIME_ZONE=zone)["COMMUTERS"] == expected
    assert f"times with no offset are taken as {clock}." in log.text


def test_a_busy_night_with_no_place_is_refused_until_the_user_decides(city):
    with pytest.raises(QgsProcessingException, match="at night.*TIME_ZONE.*UNMARKED_TIMES"):
        run("findcommuters", **taps(city, -5))
    assert len(frame(run("findcommuters", **taps(city, -5), UNMARKED_TIMES=1)["OUTPUT"]))


@pytest.mark.parametrize("tool", ["staypoints", "staypointsfiles"])
def test_geolifes_utc_is_found_from_its_rhythm_and_its_place(tool, data):
    fields = {"USER_FIELD": "user", "TIME_FIELD": "datetime", "X_FIELD": "lon", "Y_FIELD": "lat"}
    given = {"INPUT": data / "geolife/points.csv", "CRS": "EPSG:4326", **fields}
    found, told = (
        frame(run(tool, **given, **clock)["OUTPUT"])
        for clock in ({}, {"TIME_ZONE": "Asia/Shanghai", "UNMARKED_TIMES": 0})
    )
    assert found.equals(told)


def test_numbers_that_could_be_two_times_of_day_are_refused():
    table = layer({"card": 1, "time": [609, 615, 650], "date": "2024-03-26"})
    with pytest.raises(QgsProcessingException, match="609 for 06:09.*minutes after midnight"):
        run("findcommuters", INPUT=table, **CARDS)


def test_times_of_day_with_no_date_follow_their_rhythm_too():
    hours = np.repeat(np.arange(6, 22), [5, 9, 60, *[9] * 13])
    trips = layer({"mode": "bus", "left": [f"{(hour - 8) % 24:02}:30" for hour in hours.repeat(2)]})
    given = {"MODE_FIELD": "mode", "TIME_FIELD": "left", "TIME_ZONE": "+08:00"}
    assert frame(run("travelprofile", INPUT=trips, **given)["OUTPUT"]).peak_hour[0] == 8
