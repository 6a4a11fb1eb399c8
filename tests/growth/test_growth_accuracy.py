import numpy as np
import pytest
import shapely

from support import cells, frame, run
from support.sample import SIZE
from urbimetry.core.grid import Grid
from urbimetry.sample.city import City

pytestmark = pytest.mark.exhaustive


def plum_island(data, urban, learning=None, rule=0):
    """Calibrated on 1985-91; only the amounts of 1999 reach the simulation.

    Gives the mean scores of five seeds, and the last run's transitions.
    """
    folder, scores = data / "ca_plum_island", []
    first, second, third = (folder / f"lu_pie_{year}.tif" for year in (1985, 1991, 1999))
    drivers = [str(folder / f"ef_00{n}.tif") for n in (1, 2, 3)]
    for seed in range(1, 6):
        shared = {"URBAN_CLASSES": urban, "SEED": seed}
        past = {"START": first, "END": second, "MODEL": "TEMPORARY_OUTPUT", **(learning or {})}
        model = run("growthpotential", **past, **shared, DRIVERS=drivers)["MODEL"]
        ahead = {"START": second, "MODEL": model, "DEMAND_MAP": third, "RULE": rule}
        grown = run("simulategrowth", **ahead, **shared, DRIVERS=drivers)["OUTPUT"]
        scores.append(
            run("validategrowth", START=second, OBSERVED=third, SIMULATED=grown, **shared)
        )
    start, end = cells(second), cells(grown)
    np.testing.assert_array_equal(np.isnan(end), np.isnan(start))
    table = [[((start == a) & (end == b)).sum() for b in (1, 2, 3)] for a in (1, 2, 3)]
    return *(np.mean([s[name] for s in scores]) for name in ("FOM", "NEAREST_FOM")), table


def test_plum_island_urban_gain_is_placed_twice_as_well_as_by_molusce(data):
    merit, nearest, table = plum_island(data, "2")
    assert table[0][1] + table[2][1] == 3247
    assert merit >= 2 * 0.031
    assert nearest == pytest.approx(0.033, abs=0.001)


def test_plum_island_with_all_classes_meets_every_transition(data):
    merit, nearest, table = plum_island(data, "")
    assert table == [[44425, 2183, 423], [8, 40208, 134], [944, 1064, 24174]]
    assert (merit, nearest) == pytest.approx((0.050, 0.027), abs=0.003)


@pytest.mark.parametrize(("learner", "merit"), [(1, 0.037), (2, 0.036)])
def test_plum_island_by_the_recipe_of_the_study_scores_as_documented(learner, merit, data):
    learning = {"LEARNER": learner, "NEIGHBOURHOODS": 1, "STAYS_PER_GAIN": 1}
    assert plum_island(data, "2", learning, rule=1)[0] == pytest.approx(merit, abs=0.004)


def test_the_sample_city_beats_nearest_first_and_spares_its_reserves(city):
    scores = city.result("validategrowth")
    districts = frame(scores["OUTPUT_ZONES"])
    assert districts.fom.mean() > districts.nearest_fom.mean() + 0.05
    assert scores["FOM"] > scores["NEAREST_FOM"]
    before, after = (
        cells(city / "land_cover_2015.tif"),
        cells(city.result("simulategrowth")["OUTPUT"]),
    )
    x, y = np.meshgrid(*Grid.covering(City(SIZE).bounds, 30).centres())
    reserves = shapely.union_all(frame(city / "protected.gpkg").geometry)
    inside = shapely.contains_xy(reserves, x, y)
    assert inside.any()
    np.testing.assert_array_equal(after[inside], before[inside])


def test_the_last_land_cover_of_the_sample_city_shows_its_blocks(city):
    plan, cover = City(SIZE), cells(city / "land_cover_2025.tif")
    west, _, _, north = plan.bounds
    rows, columns = (north - plan.blocks.y) // 30, (plan.blocks.x - west) // 30
    at_centres = cover[rows.astype(int), columns.astype(int)]
    np.testing.assert_array_equal(at_centres == 1, plan.blocks.built)
    assert (cover == 1).mean() == pytest.approx(plan.blocks.built.mean(), abs=0.01)
