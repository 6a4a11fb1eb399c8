import numpy as np
import pandas as pd
import pytest
import shapely
from qgis.core import QgsProcessingException
from scipy import sparse
from scipy.ndimage import gaussian_filter
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.spatial.distance import cdist, pdist

from support import Log, frame, layer, run
from support.timetables import places, streets
from support.transit import CORNER
from urbimetry.core.built_environment import station_sites
from urbimetry.core.progress import Progress


def along_a_line(values, log=None, **parameters):
    """Cells 500 m apart. Gives each site's metres along the line, and its gain."""
    cells = places([(500 * n, 0) for n in range(len(values))], people=values)
    found = frame(
        run("stationsites", log, INPUT=cells, VALUE_FIELD="people", **parameters)["OUTPUT"]
    )
    assert found["rank"].tolist() == list(range(1, len(found) + 1))
    return list(zip((shapely.get_x(found.geometry) - CORNER[0]).round(), found.gain, strict=True))


def test_the_best_pair_does_without_the_best_single_site():
    values = [3, 0, 10, 0, 9, 0, 3]
    assert along_a_line(values, COUNT=1) == [(1500, 19)]
    assert along_a_line(values, COUNT=2) == [(500, 13), (2500, 12)]


def test_cells_that_a_station_serves_add_nothing_and_sites_keep_their_distance():
    values, today = [90, 90, 50, 1, 2, 3], places([(0, 0)])
    assert along_a_line(values, STATIONS=today, COUNT=1) == [(1500, 53)]
    assert along_a_line(values, STATIONS=today, COUNT=1, SPACING=2000) == [(2000, 6)]


def test_fewer_sites_come_where_no_more_add_anything():
    assert along_a_line([5, 6, 5], log := Log()) == [(500, 16)]
    assert "Only 1 of the 10 sites" in log.text


def test_sites_lie_on_a_line_in_a_polygon_or_at_a_point():
    values = [99, 0, 0, 0, 0, 7, 0, 0]
    assert along_a_line(values, CORRIDOR=streets([[(2000, 600), (3000, 600)]])) == [(2500, 7)]
    assert along_a_line(values, CORRIDOR=places([(3111, 0), (1200, 0)])) == [(3111, 7)]
    plot = layer({"id": [1]}, [shapely.Point(CORNER + np.array([3000, 0])).buffer(100)])
    assert along_a_line(values, CORRIDOR=plot) == [(3000, 7)]


@pytest.mark.parametrize(
    ("values", "changes", "message"),
    [
        ([0, 0], lambda: {}, "no value is above 0"),
        ([5, 5], lambda: {"STATIONS": places([(0, 0)])}, "served already"),
        ([5, 5], lambda: {"STATIONS": places([(90_000, 0)])}, "90 km from the cells"),
        ([5, 5], lambda: {"CORRIDOR": places([(9000, 0)])}, "No possible site"),
        ([0, 0, 5], lambda: {"STATIONS": places([(0, 0)]), "SPACING": 5000}, "Lower SPACING"),
    ],
)
def test_errors_name_the_cause(values, changes, message):
    with pytest.raises(QgsProcessingException, match=message):
        along_a_line(values, **changes())


def optimum(xy, values, count, spacing):
    """By integer programming: a variable for each site, and one for each cell's being covered."""
    gaps, size = cdist(xy, xy), len(xy)
    first, second = np.nonzero(np.triu(gaps < spacing, 1))
    rows = sparse.eye(size, 2 * size, format="csr")
    is_site = np.repeat([1, 0], size)
    constraints = [
        LinearConstraint(np.hstack([-1.0 * (gaps <= 800), np.eye(size)]), ub=0),
        LinearConstraint(is_site, ub=count),
        LinearConstraint(rows[first] + rows[second], ub=1),
    ]
    costs = np.append(np.zeros(size), -values)
    found = milp(costs, integrality=is_site, bounds=Bounds(0, 1), constraints=constraints)
    return -found.fun


@pytest.mark.parametrize("seed", range(100, 112))
def test_small_cases_come_within_two_per_cent_of_the_optimum(seed):
    rng = np.random.default_rng(seed)
    xy = 400.0 * np.mgrid[:10, :10].reshape(2, -1).T + rng.uniform(0, 300 * (seed % 2), (100, 2))
    values = np.exp(gaussian_filter(rng.normal(0, 1 + seed % 3, (10, 10)), seed % 3 / 2)).ravel()
    count, spacing = int(rng.integers(3, 8)), float(rng.choice([500, 1000, 1500]))
    cells = pd.DataFrame({"x": xy[:, 0], "y": xy[:, 1], "value": values})
    settings = {"count": count, "spacing": spacing, "progress": Progress()}
    sites = station_sites(cells, value_field="value", **settings).sites
    covered = values @ (cdist(xy, sites[["x", "y"]]) <= 800).any(axis=1)
    assert sites.gain.sum() == pytest.approx(covered)
    assert sites.gain.is_monotonic_decreasing
    assert pdist(sites[["x", "y"]]).min() >= spacing
    assert covered >= 0.98 * optimum(xy, values, count, spacing)


def test_fine_cells_lose_little_by_having_fewer_candidates():
    xy = 40.0 * np.mgrid[:100, :100].reshape(2, -1).T
    values = np.exp(-((xy - (1730, 2210)) ** 2).sum(axis=1) / 900**2)
    cells = pd.DataFrame({"x": xy[:, 0], "y": xy[:, 1], "value": values})
    sites = station_sites(cells, value_field="value", count=1, progress=Progress()).sites
    assert sites.gain[0] > 0.99 * values @ (np.hypot(*(xy - (1730, 2210)).T) <= 800)
