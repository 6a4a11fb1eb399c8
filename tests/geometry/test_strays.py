import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from urbimetry.core.geometry.strays import strays

TOWN = np.random.default_rng(0).uniform(0, 10_000, (1000, 2))


@pytest.mark.parametrize(
    "far", [[(25_000, 5000)], [(-5e5, -5e6)] * 100, [(3e4, 0), (0, 9e5)], TOWN[:40] + 1e6]
)
def test_a_few_places_far_from_the_rest_are_strays(far):
    assert list(np.flatnonzero(strays(np.vstack([TOWN, far])))) == [*range(1000, 1000 + len(far))]


def test_a_second_town_is_not():
    assert not strays(np.vstack([TOWN, TOWN[:50] / 10 + 60_000])).any()


@given(st.integers(0, 10_000), st.integers(4, 2000))
def test_an_even_scatter_has_none(seed, count):
    assert not strays(np.random.default_rng(seed).uniform(0, 1, (count, 2))).any()
