from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from urbimetry.core.errors import InputError
from urbimetry.core.growth.class_text import allowed_transitions, state_totals, urban_values
from urbimetry.core.growth.cover import Scheme
from urbimetry.core.growth.simulation.demand import Supply
from urbimetry.core.progress import Progress

numbers = st.sampled_from(
    ["1", "2", "3", "3.0", "0", "40", "1,000", "-1", "nan", "1e999", "9" * 30]
)
texts = numbers | st.text("0123456789,.;-e \uff0c\u0663") | st.text()
tables = st.lists(st.tuples(numbers | texts, numbers | texts), max_size=4)


@pytest.mark.parametrize(
    "text", ["21,22", " 21; 22;", "21 22 21", "21.0, 22", "\uff121\uff0c22", "21、22"]
)
def test_a_list_of_classes_is_read_however_it_is_typed(text):
    assert urban_values(text) == [21, 22]


@pytest.mark.parametrize("text", ["21-24", "21.5", "urban", ",", "1e12", "1 " + "9" * 5000])
def test_what_is_no_list_of_classes_is_refused(text):
    with pytest.raises(InputError, match="URBAN_CLASSES"):
        urban_values(text)


@pytest.mark.parametrize("text", ["12000", "12,000", "12.000", "12\u202f000", "12'000", "12000.0"])
def test_a_total_may_have_its_thousands_marked(text):
    assert state_totals([("2", text)], Scheme([1, 2], [])) == {1: 12_000}


@settings(max_examples=200)
@given(texts)
def test_any_text_gives_classes_or_a_clear_error(text):
    with suppress(InputError):
        values = urban_values(text)
        assert urban_values(", ".join(map(str, values))) == values


@settings(max_examples=200)
@given(tables, tables, st.sampled_from([[], [1], [3, 1]]))
def test_any_tables_give_their_totals_by_allowed_moves_or_a_clear_error(rows, moves, urban):
    scheme = Scheme.of([1, 2, 3], urban)
    land = np.full(len(scheme), 30)
    with suppress(InputError):
        totals, allowed = state_totals(rows, scheme), allowed_transitions(moves, scheme)
        past = np.zeros(allowed.shape, int)
        for quota in Supply(scheme, land.copy(), land.copy(), allowed).for_totals(
            totals, past, Progress()
        ):
            assert allowed[quota.sources, quota.target].all()
            land[quota.target] += quota.cells
            land[quota.sources] -= quota.cells
        assert all(land[state] == totals[state] for state in set(totals) & set(scheme.targets))
