"""Patterns applied through templates, against Python's `re` on each value."""

import re
import time

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from urbimetry.core.tables.templates import Templates

CLOCK = re.compile(r"(?P<before>.*\D)?(?P<hour>[1-9]\d*):(?P<minute>\d\d)?", re.ASCII)
values = st.lists(st.none() | st.text("0019:., -日", max_size=9), max_size=12)


@pytest.fixture(scope="module", params=[pa.string(), pa.large_string()], ids=str)
def templates_of(request):
    """Of a slice, whose bytes do not start where its buffer does."""
    return lambda texts: Templates.of(pa.array(["12", *texts, "34"], request.param)[1:-1])


def test_values_that_differ_only_in_their_digits_share_a_template(templates_of):
    found = templates_of(["08:15", "07:30", "10:05", "0", "0"])
    assert found.distinct == ["09:99", "99:09", "0"]
    assert found.codes.tolist() == [0, 0, 1, 2, 2]


@given(values)
def test_matches_and_groups_are_those_of_each_value(templates_of, texts):
    found, matches = templates_of(texts), [CLOCK.fullmatch(text or "") for text in texts]
    assert found.matches(CLOCK).tolist() == [match is not None for match in matches]
    for name, group in found.groups(CLOCK).items():
        assert group.to_pylist() == [(match and match[name]) or "" for match in matches]


@given(values)
def test_respelling_keeps_each_values_own_digits(templates_of, texts):
    def respell(text):
        return re.sub(r"(\d)[ 日](\d)", r"\1 – \2", text).replace(",", "")

    expected = [respell(text or "") for text in texts]
    assert templates_of(texts).respelt(respell).text.to_pylist() == expected


@given(values)
def test_numbers_are_those_of_each_value(templates_of, texts):
    def plain(text):
        return text.replace(",", ".") if re.fullmatch(r"-?\d+(,\d+)?", text) else None

    expected = [plain(text or "") and float(plain(text)) for text in texts]
    assert templates_of(texts).floats(plain).to_pylist() == expected


def test_an_essay_is_no_match_and_takes_no_time(templates_of):
    started = time.process_time()
    found = templates_of(["1" * 200_000, "8:15"])
    assert found.matches(CLOCK).tolist() == [False, True]
    assert time.process_time() - started < 1
