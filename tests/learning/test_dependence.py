import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.inspection import partial_dependence as sklearn_dependence

from urbimetry.core.learning.data.examples import Examples
from urbimetry.core.learning.explanation.dependence import grid_of, partial_dependence
from urbimetry.core.learning.learners.trainer import fit
from urbimetry.core.learning.learners.tree_conversion import from_sklearn
from urbimetry.core.learning.models.ensembles import Blend
from urbimetry.core.progress import Progress


def rows():
    random = np.random.default_rng(0)
    x = np.column_stack([random.normal(size=(300, 3)), random.integers(0, 6, 300)])
    return x, np.digitize(x[:, 0] * x[:, 1] + np.isin(x[:, 3], (1, 4)), (0, 1))


@pytest.mark.parametrize("variables", [(1,), (0, 1)])
def test_dependence_equals_scikit_learn(variables):
    x, y = rows()
    forest = RandomForestClassifier(4, random_state=0).fit(x, y)
    expected = sklearn_dependence(forest, x, variables, grid_resolution=9, method="brute")
    found = partial_dependence(from_sklearn(forest), x, variables, expected.grid_values, Progress())
    np.testing.assert_allclose(np.moveaxis(found, -1, 0), expected.average, atol=1e-12)


def test_boosted_trees_with_categories_and_gaps_equal_predicting_every_point():
    x, y = rows()
    x[::7, 2] = x[::9, 0] = np.nan
    trees = fit("boosted", Examples(x, y, 3, category_counts=(0, 0, 0, 6)), rounds=10)
    grids = [np.arange(6.0), grid_of(x[:, 0], 32)]
    quick, plain = (
        partial_dependence(predictor, x, (3, 0), grids, Progress())
        for predictor in (trees, Blend([trees], [1.0]))
    )
    np.testing.assert_allclose(quick, plain, atol=1e-12)


def test_a_grid_holds_all_of_few_values_and_skips_the_tails_of_many():
    assert grid_of(np.array([3, 1, np.nan, 3.0])).tolist() == [1, 3]
    assert grid_of(np.arange(1001.0), 3).tolist() == [10, 500, 990]
