import contextlib

import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from qgis.core import QgsProcessingException

from support import METRIC, Log, frame, layer, run
from urbimetry.core.errors import InputError
from urbimetry.core.zones.survey.bands import banded, parse_limits
from urbimetry.core.zones.survey.statistics import weighted_quantiles

TRIPS = {
    "mode": ["walk", "Walk ", "car", "car", "car", None],
    "km": [1, 2, 4, 10, -1, 3],
    "minutes": [10, 30, 11, 61, None, 5],
    "purpose": ["work", "shop", "work", "work", "shop", "work"],
    "weight": [3, 1, 1, 2, 3, 9],
}
ALL = {
    "DISTANCE_FIELD": "km",
    "DURATION_FIELD": "minutes",
    "PURPOSE_FIELD": "purpose",
    "WEIGHT_FIELD": "weight",
}


def profile(trips, log=None, **options):
    source = layer(trips) if isinstance(trips, dict | pd.DataFrame) else trips
    result = run(
        "travelprofile", log, INPUT=source, MODE_FIELD="mode", CLEANED="memory:", **options
    )
    return frame(result["OUTPUT"]).set_index("mode").rename(str.lower), frame(result["CLEANED"])


def test_shares_means_and_medians_are_weighted():
    log = Log()
    modes, _ = profile(TRIPS, log, **ALL)
    assert modes.loc["walk"].tolist() == [2, 4, 0.4, 1.25, 1, 15, 10]
    assert modes.loc["car"].tolist() == pytest.approx([3, 6, 0.6, 8, 10, 133 / 3, 61])
    assert "1 rows with no mode" in log.text
    assert "1 negative values of 'km'" in log.text


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(1, 4)), min_size=1), st.floats(0.01, 99))
def test_weighted_quantiles_are_those_of_repeated_values(pairs, scale):
    values, counts = np.array(pairs).T
    levels = np.array([0, 0.25, 0.5, 0.75, 1])
    expected = np.quantile(values.repeat(counts), levels, method="averaged_inverted_cdf")
    np.testing.assert_allclose(weighted_quantiles(values, counts * scale, levels), expected)


def test_the_report_gives_each_purposes_modes_and_keeps_names_as_text(tmp_path):
    names = ["purpose", "shop", "<b>shop</b>"]
    profile(TRIPS, NAMES=names, REPORT=tmp_path / "report.html", **ALL)
    page = (tmp_path / "report.html").read_text().replace(' class="number"', "")
    assert "&lt;/b&gt;</td><td>2</td><td>40.0%</td><td>75.0%</td><td>25.0%</td>" in page
    assert "<td>Left out: rows with no mode</td><td>1</td>" in page
    assert "<b>shop" not in page


def test_the_studys_cleaning_and_bands():
    bands = ["km", "5, 10, 15, 20, 30", "Weight", "1,5; 2"]
    _, cleaned = profile(TRIPS, COMPLETE_ONLY=True, BANDS=bands, **ALL)
    assert list(cleaned.band_km) == [1, 1, 1, 2]
    assert list(cleaned.band_minutes) == [1, 3, 2, 6]
    assert list(cleaned.band_weight) == [3, 1, 1, 2]


def test_codes_take_names_and_merge():
    names = ["mode", 3, "car", "mode", "4", "Car", "mode", 1, "walk"]
    modes, _ = profile({"mode": [1, 3, 4, 4, 9]}, NAMES=names)
    assert modes.trips.to_dict() == {"walk": 1, "car": 3, "9": 1}


@pytest.mark.parametrize(
    ("identifier", "options", "trips"),
    [
        ("age", {"TIME_FIELD": "left"}, 3),
        ("Person ID", {}, 3),
        ("Person ID", {"TIME_FIELD": "left"}, 2),
        ("trip_id", {}, 2),
        ("trip_id", {"DUPLICATES": 2}, 3),
        ("age", {"DUPLICATES": 1}, 2),
    ],
)
def test_equal_rows_are_dropped_only_if_they_are_one_trip(identifier, options, trips):
    table = {"fid": [1, 2, 3], identifier: [7, 7, 8], "mode": "bus", "left": "08:00", "gap": None}
    assert profile(table, **options)[0].trips["bus"] == trips


def test_a_trip_with_either_end_outside_is_left_out():
    area = layer({"n": [1]}, [shapely.box(500_000, 0, 501_000, 1000)])
    x, x2 = np.array([[1, 1, 2000, np.nan], [9, 2000, 9, 9]]) + 500_000
    fields = {
        "ORIGIN_X_FIELD": "x",
        "ORIGIN_Y_FIELD": "y",
        "DESTINATION_X_FIELD": "x2",
        "DESTINATION_Y_FIELD": "y",
    }
    log, trips = Log(), {"mode": list("abcd"), "x": x, "x2": x2, "y": 500}
    modes, _ = profile(trips, log, BOUNDARY=area, CRS=METRIC, **fields)
    assert list(modes.index) == ["a"]
    assert "2 rows outside the study area" in log.text
    assert "1 rows with no coordinates" in log.text


@pytest.mark.parametrize(
    ("times", "options"),
    [
        (["08:15", "17:40", "24:30"], {}),
        (["8:15 AM", "5:40 pm", "12:30 AM"], {}),
        (["2024-03-26 08:15", "2024-03-26 17:40", "2024-03-27 00:30"], {}),
        (["2024-03-26T00:15Z", "2024-03-26T09:40Z", "2024-03-26T16:30Z"], {"TIME_ZONE": "+08:00"}),
        ([8.25, 17.67, 24.5], {}),
        ([0.344, 0.736, 0.021], {}),
        (["0815", "1740", "2430"], {}),
        ([81500, 174000, 3000], {}),
        ([495, 1060, 1470], {}),
        ([315, 880, -150], {"DAY_START": 3, "TIME_UNIT": 3}),
        ([29700, 63600, 1800], {}),
        ([45377.344, 45377.736, 45378.021], {}),
        ([1711440900, 1711474800, 1711499400], {"TIME_ZONE": "UTC"}),
    ],
)
def test_departure_times_are_read_in_their_usual_spellings(times, options):
    trips = {"mode": np.repeat(list("abc"), [10, 10, 1]), "left": np.repeat(times, [10, 10, 1])}
    assert list(profile(trips, TIME_FIELD="left", **options)[0].peak_hour) == [8, 17, 0]


@pytest.mark.parametrize(
    ("trips", "options", "message"),
    [
        (TRIPS, {"BANDS": ["km", "5, 2"]}, "'5, 2' in BANDS"),
        (TRIPS, {"BANDS": ["km", "near"]}, "'near' in BANDS"),
        (TRIPS, {"BANDS": ["km", "1,000; 5,000"]}, "could be read in two ways"),
        (TRIPS, {"BANDS": ["km", "2,5 10"]}, "could be read in two ways"),
        (TRIPS, {"NAMES": ["nowhere", "1", "a"]}, "no field 'nowhere'"),
        (TRIPS, {"WEIGHT_FIELD": "km"}, "'km'.*cannot be negative"),
        (TRIPS | {"weight": 0}, ALL, "'weight'.*every weight is zero"),
        ({"mode": ["a", None], "w": [None, 1]}, {"WEIGHT_FIELD": "w"}, "no mode, with no weight"),
        (TRIPS | {"day": "2024-03-26"}, {"TIME_FIELD": "day"}, "'day'.*no time of day"),
        ({"mode": range(200)}, {}, "'mode'.*200 different values"),
    ],
)
def test_what_cannot_be_profiled_is_named(trips, options, message):
    with pytest.raises(QgsProcessingException, match=message):
        profile(trips, **options)


def test_puget_sound_shares_equal_a_direct_calculation(data, tmp_path):
    weights = pd.read_csv(data / "survey_psrc/households.csv").set_index("hhid").hh_wt_revised
    trips = pd.read_csv(data / "survey_psrc/trips.csv").assign(weight=lambda t: t.hhno.map(weights))
    trips.to_csv(tmp_path / "trips.csv", index=False)
    log, fields = Log(), {"WEIGHT_FIELD": "weight", "TIME_FIELD": "deptm"}
    modes, _ = profile(tmp_path / "trips.csv", log, DISTANCE_FIELD="travdist", **fields)
    totals = trips.groupby("mode").weight.sum()
    np.testing.assert_allclose(modes.share, totals / totals.sum(), rtol=1e-12)
    assert "18 rows with no weight" in log.text

    # Its minutes count from 03:00, which is noticed rather than drawn three hours early.
    assert "peak_hour" not in modes
    assert "set DAY_START" in log.text
    modes, _ = profile(tmp_path / "trips.csv", DAY_START=3, **fields)
    hours = trips.weight.groupby([trips["mode"], (trips.deptm // 60 + 3) % 24]).sum().unstack()
    assert list(modes.peak_hour) == list(hours.idxmax(axis=1))


def test_numbers_within_a_household_do_not_show_rows_to_be_one_trip():
    # Each row stands twice, for two households that the table does not name.
    trips = pd.DataFrame({"pno": [1, 2] * 60, "trip_no": 1, "left": range(400, 520), "mode": "bus"})
    twice = pd.concat([trips, trips])
    assert profile(twice, TIME_FIELD="left")[0].trips["bus"] == 240
    named = twice.assign(hhno=twice.left // 2)
    assert profile(named, TIME_FIELD="left")[0].trips["bus"] == 120


def test_equal_rows_with_no_trip_id_are_kept():
    assert profile({"trip_id": [1, 1, None, None], "mode": "bus"})[0].trips["bus"] == 3


def test_a_field_named_purpose_does_not_replace_the_purpose(tmp_path):
    trips = TRIPS | {"reason": ["errand"] * 6}
    profile(trips, PURPOSE_FIELD="reason", FIELDS=["purpose"], REPORT=tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "errand" in page
    assert "shop" in page


def test_a_row_of_nines_far_above_the_rest_is_no_answer():
    log, fields = Log(), {"DISTANCE_FIELD": "m", "DURATION_FIELD": "minutes", "TIME_FIELD": "left"}
    trips = {
        "m": [600, 800, 999, 601],
        "minutes": [10, 20, 999, 998],
        "left": [815, 830, 1700, 9999],
    }
    modes, _ = profile(trips | {"mode": "bus"}, log, **fields)
    assert list(modes.loc["bus", ["mean_distance", "mean_minutes", "peak_hour"]]) == [750, 15, 8]
    assert "'minutes': 2 value(s) are 998, 999, and count as unknown" in log.text


def test_day_numbers_are_not_taken_for_seconds():
    log = Log()
    modes, _ = profile({"mode": "bus", "day": [45377, 45378, 45390]}, log, TIME_FIELD="day")
    assert "peak_hour" not in modes
    assert "every trip within one hour" in log.text


@pytest.mark.parametrize("text", ["0.5, 2, 10", "0.5,2,10", " 0.5 2 10 ", "0,5; 2; 10;"])
def test_limits_are_read_in_their_usual_spellings(text):
    assert parse_limits(text) == [0.5, 2, 10]


@given(st.lists(st.sampled_from([*"019.,; -e_\n", "nan", "inf"]) | st.text(max_size=2)))
def test_any_text_gives_bands_or_a_clear_error(pieces):
    with contextlib.suppress(InputError):
        limits = parse_limits("".join(pieces))
        assert list(banded(np.array(limits), limits).codes) == list(range(len(limits)))
