import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from urbimetry.core.geometry.smoothing import gaussian_sums
from urbimetry.core.learning.models.surroundings import Surroundings, measure_surroundings
from urbimetry.core.progress import Progress


@settings(max_examples=20, derandomize=True, deadline=None)
@given(st.integers(0, 1000), st.integers(1, 300), st.sampled_from([500, 1500]))
def test_gaussian_sums_are_near_the_sum_over_all_pairs(seed, count, sigma):
    random = np.random.default_rng(seed)
    xy, amounts = random.uniform(-4000, 4000, (count, 2)), random.random((count, 2))
    kernel = np.exp(-cdist(xy, xy, "sqeuclidean") / (2 * sigma**2)) / (2 * np.pi * sigma**2)
    exact = kernel @ amounts
    found = gaussian_sums(xy, amounts, sigma, Progress())
    np.testing.assert_allclose(found, exact, rtol=0.09, atol=0.01 * exact.max())


def test_the_land_between_two_cities_costs_nothing():
    xy = np.array([[0.0, 0.0], [9e6, 9e6]])
    found = gaussian_sums(xy, np.array([[1.0], [3.0]]), 500, Progress())
    assert found[1] == pytest.approx(3 * found[0])


def test_an_even_city_is_even_to_its_edges_whatever_its_zones():
    seeds = shapely.multipoints(np.random.default_rng(0).uniform(0, 5000, (80, 2)))
    zones = shapely.get_parts(shapely.voronoi_polygons(seeds))
    zones = np.append(shapely.intersection(zones, shapely.box(0, 0, 5000, 5000)), None)
    fields = pd.DataFrame({"pois": 40 * shapely.area(zones) / 1e6, "far": 2.0})
    fields.loc[:9, "far"] = np.nan
    wanted = [Surroundings("pois", 500, is_count=True), Surroundings("far", 1500, is_count=False)]
    found = measure_surroundings(wanted, fields, zones, Progress())
    np.testing.assert_allclose(found["pois nearby (500 m)"], [40] * 80 + [np.nan])
    np.testing.assert_allclose(found["far nearby (1500 m)"], [np.nan] * 10 + [2] * 70 + [np.nan])
