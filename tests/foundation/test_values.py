"""Numbers, labels, ids and times, as people write them."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import Log
from urbimetry.core.errors import InputError
from urbimetry.core.progress import Progress
from urbimetry.core.tables.categories import match_ids, match_labels, to_ids, to_labels
from urbimetry.core.tables.column import Column
from urbimetry.core.tables.numbers import holds_numbers, to_numbers
from urbimetry.core.tables.times.readings import Readings, TimeRules
from urbimetry.core.tables.times.time_text import read_clock_times


def to_times(column, rules, dates=None):
    return Readings.of(column, rules.date_order, dates).times(rules)


def column(*values):
    return Column(pa.chunked_array([pa.array(values)]), "Layer 'l', field 'f'", Progress(Log()))


def stamps(*values, dates=None, **rules):
    times = to_times(column(*values), TimeRules(**rules), dates and column(*dates))
    return [stamp.isoformat() for stamp in times.stamps()]


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        (["1.5", " 2 ", "1e3"], [1.5, 2, 1000]),
        (["1,5", "2"], [1.5, 2]),
        (["1.234,5", "7"], [1234.5, 7]),
        (["1,234.5", "1,000"], [1234.5, 1000]),
        (["1 234 567,25", "1'000"], [1234567.25, 1000]),
        (["\u22123", "$4", "5 €"], [-3, 4, 5]),
        (["(3.5)", "2-"], [-3.5, -2]),
        (["0,125", "1,250"], [0.125, 1.25]),
        (["12.5%", "50 %", "0.25"], [0.125, 0.5, 0.25]),
        (["1", "-3.4028235e+38", "1.797e308"], [1, np.nan, np.nan]),
        (["12e3456", "1 000", "7"], [np.nan, 1000, 7]),
        (["2,500-", "51,250", "250,000+", "1,000,000"], [2500, 51250, 250_000, 1e6]),
        (["yes", "FALSE"], [1, 0]),
        (["3", "NA", "", None, "inf", "4"], [3, np.nan, np.nan, np.nan, np.nan, 4]),
    ],
)
def test_text_that_is_a_number_is_a_number(text, numbers):
    np.testing.assert_array_equal(to_numbers(column(*text)), numbers)


def test_a_comma_that_could_mean_two_things_names_the_parameter_that_settles_it():
    with pytest.raises(InputError, match=r"'1,234'.*DECIMAL_MARK"):
        to_numbers(column("1,234", "5"))
    assert to_numbers(column("1,234"), ",")[0] == 1.234
    assert to_numbers(column("1,234"), ".")[0] == 1234
    assert to_numbers(column("1.234"), usual_mark=",")[0] == 1234


def test_a_few_words_among_numbers_are_counted_and_many_are_an_error():
    few = column("1", "2", "12 m")
    assert np.isnan(to_numbers(few)[2])
    assert "'12 m' in feature 3" in few.progress.feedback.text
    with pytest.raises(InputError, match="field 'f': most values are not numbers"):
        to_numbers(column("1", "a", "b"))
    assert holds_numbers(column("1", "2,5", "NA"))
    assert not holds_numbers(column("yes", "no"))


def test_labels_merge_case_and_spacing_under_the_commonest_spelling():
    labels = to_labels(column("Park", " park.", "Park", "zone 10", "Zone  9", "", None))
    assert list(labels.categories) == ["Park", "Zone  9", "zone 10"]
    assert list(labels.codes) == [0, 0, 0, 2, 1, -1, -1]
    assert list(match_labels(labels, ["ZONE 9", "PARK"])) == [1, 1, 1, -1, 0, -1, -1]


def test_ids_keep_leading_zeros_and_match_across_types():
    assert list(to_ids(column("007", "7", "7A")).categories) == ["007", "7", "7A"]
    for values in ([12, 53033000100], [12.0, 53033000100.0], ["12.0", " 53033000100"]):
        assert list(to_ids(column(*values))) == ["12", "53033000100"]
    assert list(match_ids(to_ids(column(6075, 1, None)), ["06001", "06075"])) == [1, -1, -1]
    assert list(match_ids(to_ids(column("7", "007")), ["007", "7"])) == [1, 0]


def test_ids_that_a_spreadsheet_respelt_are_the_plain_ones():
    for text in ("2,660,006", "2.660.006", "2 660 006", "2.660006E+06", "\uff12660006"):
        assert list(to_ids(column(text, "1e+05", "NA", "NULL")).categories) == ["100000", "2660006"]
    assert list(to_ids(column("101.010", "7")).categories) == ["101.010", "7"]
    assert list(to_ids(column("101.010", "7"), ",").categories) == ["7", "101010"]
    assert list(to_ids(column("NA", "1e5", "NULL", "#REF!")).categories) == ["1e5", "NA"]


def test_ids_that_a_spreadsheet_shortened_are_refused():
    with pytest.raises(InputError, match=r"'6.22848E\+15' have lost digits"):
        to_ids(column("6.22848E+15", "6.22849E+15"))
    with pytest.raises(InputError, match="stored as reals"):
        to_ids(column(6.228480000000000123e18, 7.0))


def test_garbled_labels_are_refused_before_they_merge():
    with pytest.raises(InputError, match=r"garbled.*encoding"):
        to_labels(column("\ufffd\ufffd", "Park"))


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-26 20:15:00",
        "2024-03-26T20:15",
        "2024/3/26 20:15:00",
        "26/03/2024 20:15",
        "26.03.2024 20:15:00",
        "26.03.24, 20:15",
        "3/26/2024 8:15:00 PM",
        "26-Mar-2024 20:15",
        "March 26, 2024 8:15 pm",
        "Tue, 26 Mar 2024 20:15:00",
        "2024年3月26日 20:15",
        "20240326201500",
        "20240326T201500",
        "45377.84375",
        "26MAR2024:20:15:00",
        "26MAR24:20:15",
        "26-MAR-24 08.15.00.000000 PM",
        "2024-03-26-20.15.00.000000",
        "26/03/2024 8:15:00 p. m.",
        "26/03/2024 8:15:00\u00a0p.\u00a0m.",
        "26/mar./2024 20:15",
        "26 de marzo de 2024 20:15",
        "26. März 2024 20:15",
        "2024/3/26 下午 8:15:00",
        "2024-03-26 오후 8:15:00",
        "Tue Mar 26 20:15:00 2024",
        "8:15 PM 3/26/2024",
        "March 26, 2024 at 08:15 PM",
        "26.03.2024, 20:15 Uhr",
        "20240326 2015",
    ],
)
def test_the_usual_spellings_of_a_time(text):
    assert stamps(text) == ["2024-03-26T20:15:00"]


@pytest.mark.parametrize(
    "text",
    [
        "26 March 8pm",
        "March 2024 20:15",
        "2024-03-26 20:15 EST",
        "2024-03-26 20:15 to 21:00",
        "2024-03-26 13:15 am",
        "2024-03-26 20:15+25:00",
        "26 March 2024 7 20:15",
    ],
)
def test_no_part_of_a_time_is_ignored_or_made_up(text):
    assert stamps(text, "2024-01-01 08:00", "2024-01-02 08:00")[0] == "NaT"


@pytest.mark.parametrize("filler", ["1900-01-01 00:00:00", "1970-01-01 00:00", "9999-12-31 00:00"])
def test_a_databases_null_date_is_no_midnight(filler):
    assert stamps(filler, "2024-03-26 08:00")[0] == "NaT"


def test_a_date_with_a_months_name_follows_the_date_order():
    assert stamps("24-Mar-26") == ["2026-03-24T00:00:00"]
    assert stamps("24-Mar-26", date_order="year") == ["2024-03-26T00:00:00"]
    with pytest.raises(InputError, match=r"'24-mar-26' the year.*DATE_ORDER"):
        stamps("24-Mar-26 08:00", "24-Mar-27 08:00")


@pytest.mark.parametrize(
    "times",
    [
        [609, 480, 1075],
        [36540, 28800, 64500, 36599],
        [1009, 800, 1755],
        ["10:09", "08:15-09:00", "x 08:00", "07:00", "07:01"],
        ["1899-12-30 10:09:00"],
        ["0 days 10:09:00"],
    ],
)
def test_times_of_day_are_read_in_the_unit_that_they_show(times):
    found = stamps(*times, dates=["2024-03-26"] * len(times))
    assert found[0] == "2024-03-26T10:09:00"
    assert found.count("NaT") == 2 * ("x 08:00" in times)


def test_fractions_offsets_and_unix_times_are_instants():
    assert stamps("2021-02-03 08:15:30.25+00") == ["2021-02-03T08:15:30.250000+00:00"]
    for unix in (1711484100, "1711484100000", 1711484100.0):
        assert stamps(unix, time_zone="Asia/Shanghai") == ["2024-03-27T04:15:00+08:00"]


def test_times_stored_with_a_zone_keep_their_offset_as_ids_and_as_times_of_day():
    stored = pd.Timestamp("2024-03-26 08:15", tz="Asia/Shanghai")
    assert list(to_ids(column(stored))) == ["2024-03-26T08:15:00.000+08:00"]
    assert stamps(stored, dates=["2024-04-01"]) == ["2024-04-01T08:15:00+08:00"]


def test_a_clock_change_does_not_lengthen_a_stay():
    values = column("2023-03-26T01:50+01:00", "2023-03-26T03:10+02:00")
    assert np.diff(to_times(values, TimeRules()).seconds) == 20 * 60
    assert str(to_times(values, TimeRules()).zone) == "UTC+01:00"
    local = TimeRules("Europe/Berlin", unmarked_times="local")
    assert np.diff(to_times(column("2023-03-26 01:50", "2023-03-26 03:10"), local).seconds) == 1200


@pytest.mark.parametrize(("unmarked", "hour"), [("", 2), ("local", 2), ("utc", 10)])
def test_unmarked_times_are_local_unless_said_to_be_utc(unmarked, hour):
    times = to_times(column("2008-10-23 02:53:04"), TimeRules("+08:00", unmarked))
    assert times.local_seconds()[0] % 86400 == hour * 3600 + 53 * 60 + 4


def test_date_and_time_in_separate_fields():
    assert stamps(61553, 213418, dates=[20211025] * 2) == [
        "2021-10-25T06:15:53",
        "2021-10-25T21:34:18",
    ]
    assert stamps("7", dates=["27/11/2019"]) == ["2019-11-27T07:00:00"]
    assert stamps("25:10:00", dates=["2024-01-01"]) == ["2024-01-02T01:10:00"]


def test_a_date_that_could_mean_two_days_names_the_parameter_that_settles_it():
    with pytest.raises(InputError, match=r"'03/04/2024'.*DATE_ORDER"):
        stamps("03/04/2024 08:00")
    assert stamps("03/04/2024", date_order="month") == ["2024-03-04T00:00:00"]
    assert stamps("03/04/2024", "13/04/2024")[0] == "2024-04-03T00:00:00"


def test_dates_that_could_start_with_the_year_name_the_parameter_too():
    with pytest.raises(InputError, match=r"'24/03/26' the year.*DATE_ORDER"):
        stamps("24/03/26 08:00", "24/03/27 08:00")
    assert stamps("24/03/26", date_order="year") == ["2024-03-26T00:00:00"]
    assert stamps("31/12/23", "01/01/24")[1] == "2024-01-01T00:00:00"


def test_one_bad_time_is_named_and_many_are_an_error():
    values = column("2024-01-01 08:00", "yesterday", "2024-01-01 09:00")
    assert np.isnan(to_times(values, TimeRules()).seconds).tolist() == [False, True, False]
    assert "'yesterday' in feature 2" in values.progress.feedback.text
    with pytest.raises(InputError, match="most values are not times"):
        stamps("yesterday", "today", "2024-01-01")


@given(
    st.datetimes(pd.Timestamp("1971-01-01"), pd.Timestamp("2060-01-01")),
    st.sampled_from(["%d.%m.%Y %H:%M:%S", "%Y/%m/%d %I:%M:%S %p", "%d %b %Y %H:%M:%S"]),
)
def test_any_time_survives_being_written_out(moment, spelling):
    assert stamps(moment.strftime(spelling)) == [moment.replace(microsecond=0).isoformat()]


@given(
    st.lists(
        st.text("0123456789:/.,- +TZe年apmMar\u0663²", max_size=22) | st.none(),
        min_size=1,
        max_size=5,
    )
)
def test_any_text_gives_values_or_a_clear_error(values):
    readers = (
        to_numbers,
        to_labels,
        to_ids,
        lambda c: to_times(c, TimeRules()).stamps(),
        lambda c: to_times(c, TimeRules(), c).stamps(),
    )
    for read in readers:
        try:
            assert len(read(column(*values))) == len(values)
        except InputError as error:
            assert "field 'f'" in str(error)


@pytest.mark.parametrize(
    ("written", "minutes"),
    [
        (["8.30", "9.00", "17.45"], 8 * 60 + 30),
        ([f"8.{minute}" for minute in range(10, 58, 4)], 8 * 60 + 10),
        (["8.5", "9", "17.25"], 8 * 60 + 30),
        (["8.3", "9.7", "17.1"], 8 * 60 + 18),
    ],
)
def test_decimals_that_never_pass_59_are_minutes(written, minutes):
    assert read_clock_times(pa.array(written))[0][0] == 60 * minutes
