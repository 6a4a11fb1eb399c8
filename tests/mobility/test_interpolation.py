import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pykrige import OrdinaryKriging

from urbimetry.core.mobility.surfaces.fit import Interpolation, fit_surface
from urbimetry.core.mobility.surfaces.interpolation import Interpolator, Samples
from urbimetry.core.mobility.surfaces.variogram import MODELS, Lags, Variogram, fit_variogram
from urbimetry.core.progress import Progress


def samples_of(xy, values):
    return Samples.of(np.array(xy, float), np.array(values, float), "Samples", Progress())


def scattered(count, seed=0):
    random = np.random.default_rng(seed)
    xy = 1000 * random.uniform(size=(count, 2)) ** 2
    return xy, np.sin(xy[:, 0] / 150) + xy[:, 1] / 500 + random.normal(0, 0.1, count)


def lattice(steps, low=-200, high=1200):
    return np.array(np.meshgrid(*[np.linspace(low, high, steps)] * 2))


@pytest.mark.parametrize("neighbours", [2, 12, 32, 120])
@pytest.mark.parametrize("model", MODELS)
def test_estimates_and_errors_equal_pykrige(model, neighbours):
    xy, values = scattered(120)
    x, y = lattice(80)
    xy[0] = x[30, 30], y[30, 30]
    method = Interpolator(samples_of(xy, values), neighbours, Variogram(model, 0.05, 0.9, 400))
    peer = OrdinaryKriging(*xy.T, values, model.lower(), [0.95, 400, 0.05])
    local = {"backend": "C", "n_closest_points": neighbours} if neighbours < 120 else {}
    expected, variances = peer.execute("grid", x[0], y[:, 0], **local)
    estimates, errors = method.at(x, y, Progress())
    np.testing.assert_allclose(estimates, expected, rtol=0, atol=1e-9)
    np.testing.assert_allclose(errors**2, variances, rtol=0, atol=1e-9)


@pytest.mark.parametrize("neighbours", [8, 30])
def test_leaving_out_equals_kriging_without_that_sample(neighbours):
    samples = samples_of(*scattered(30))
    method = Interpolator(samples, neighbours, Variogram("exponential", 0.05, 0.9, 400))
    estimates, errors = method.leaving_out(np.arange(30), Progress())
    for row in range(30):
        others = np.delete(samples.xy, row, axis=0).T, np.delete(samples.values, row)
        peer = OrdinaryKriging(*others[0], others[1], "exponential", [0.95, 400, 0.05])
        expected = peer.execute(
            "points", *samples.xy[row], backend="loop", n_closest_points=min(neighbours, 29)
        )
        assert (estimates[row], errors[row] ** 2) == pytest.approx(np.ravel(expected))


@pytest.mark.parametrize(
    ("neighbours", "power", "expected"),
    [(3, 2, (10 + 20 / 4 + 50 / 16) / (21 / 16)), (2, 2, 12), (2, 1, 40 / 3), (1, 2, 10)],
)
def test_inverse_distance_by_hand(neighbours, power, expected):
    method = Interpolator(
        samples_of([(1, 0), (0, 2), (-4, 0)], [10, 20, 50]), neighbours, None, power
    )
    estimates, _ = method.at(np.array([0.0, -4.0]), np.zeros(2), Progress())
    assert estimates == pytest.approx([expected, 50])


def test_ties_on_a_lattice_do_not_depend_on_the_other_targets():
    xy = lattice(11, 0, 100).reshape(2, -1).T
    samples = samples_of(xy, np.random.default_rng(0).normal(size=len(xy)))
    method = Interpolator(samples, 6, Variogram("spherical", 0, 1, 40))
    x, y = lattice(21, 0, 100)
    cells = zip(x.reshape(-1, 1, 1), y.reshape(-1, 1, 1), strict=True)
    alone = [method.at(*cell, Progress())[0].item() for cell in cells]
    np.testing.assert_allclose(method.at(x, y, Progress())[0].ravel(), alone, atol=1e-10)


@pytest.mark.parametrize("neighbours", [16, 101])
@pytest.mark.parametrize("model", MODELS)
def test_samples_a_hair_apart_with_no_nugget_give_finite_estimates(model, neighbours):
    xy, values = scattered(100)
    samples = samples_of([*xy, xy[0] + 1e-11], [*values, values[0]])
    method = Interpolator(samples, neighbours, Variogram(model, 0, 1, 2000))
    assert np.isfinite(method.at(*lattice(20), Progress())).all()


@pytest.mark.parametrize("model", MODELS)
def test_fit_recovers_the_variogram_that_made_the_lags(model):
    distance = np.linspace(50, 1500, 15)
    lags = Lags(distance, Variogram(model, 2, 7, 800)(distance), np.full(15, 100))
    for given_parts in ((None, None, None), (2, None, None), (None, 7, 800)):
        found = fit_variogram(lambda: lags, model, *given_parts)
        assert (found.nugget, found.partial_sill, found.range) == pytest.approx((2, 7, 800), 1e-4)


@given(st.integers(0, 10_000), st.integers(20, 80), st.sampled_from([None, 8]))
def test_row_order_origin_and_units_change_nothing(seed, count, neighbours):
    xy, values = scattered(count, seed)
    order = np.random.default_rng(seed).permutation(count)
    recipe = Interpolation(neighbours=neighbours)
    plain = fit_surface(samples_of(xy, values), recipe, Progress())
    moved = samples_of(3 * xy[order] + 4e6, 1000 * values[order] + 5e4)
    assert fit_surface(moved, recipe, Progress()).rmse == pytest.approx(1000 * plain.rmse, 1e-3)


def test_the_nugget_of_many_samples_is_found_from_close_pairs():
    random = np.random.default_rng(0)
    xy = random.uniform(0, 50_000, (30_000, 2))
    values = np.sin(xy[:, 0] / 400) * np.sin(xy[:, 1] / 400) + random.normal(0, 0.2, len(xy))
    fit = fit_surface(samples_of(xy, values), Interpolation(), Progress())
    assert fit.interpolator.variogram.nugget == pytest.approx(0.2**2, rel=0.3)
    assert np.mean(np.abs(fit.residuals) < 1.96 * fit.standard_errors) == pytest.approx(
        0.95, abs=0.03
    )


def test_a_warped_grid_equals_its_cells_as_a_list():
    method = Interpolator(samples_of(*scattered(200)), 12, Variogram("spherical", 0.1, 1, 300))
    x, y = lattice(90)
    x, y = x + y**2 / 2000, y - 0.4 * x
    listed = method.at(x.ravel(), y.ravel(), Progress())
    np.testing.assert_allclose(np.reshape(method.at(x, y, Progress()), (2, -1)), listed, atol=1e-10)
