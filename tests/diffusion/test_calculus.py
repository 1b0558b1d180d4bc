import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import ALPHA
from scipy import stats

from driftlab.diffusion import Paths, brownian, ito_integral, stratonovich_integral


def test_brownian_increments_are_independent_normals_on_an_uneven_grid():
    times = np.array([0, 0.01, 0.5, 3, 1000])
    paths = brownian(times, runs=20_000, seed=1)
    standard = np.diff(paths.values) / np.sqrt(np.diff(times))
    assert not paths.values[:, 0].any()
    for normals in (
        *standard.T,
        standard.sum(axis=1) / 2,
        standard.reshape(-1, 100, 4).sum(axis=1)[:, 0] / 10,
    ):
        assert stats.kstest(normals, "norm").pvalue > ALPHA
    assert len(np.unique(standard)) == standard.size


def test_sums_by_hand():
    paths = Paths(np.array([0.0, 1, 2]), np.array([[0.0, 2, 1]]))
    assert ito_integral([3, 5, 9], paths).tolist() == [[0, 6, 1]]
    assert stratonovich_integral([3, 5, 9], paths).tolist() == [[0, 8, 1]]


@given(st.integers(1, 60), st.integers(0, 100))
def test_the_integral_of_a_path_along_itself(steps, seed):
    paths = brownian(np.linspace(0, 2, steps + 1), runs=3, seed=seed)
    squares, variation = paths.values[:, -1] ** 2, (np.diff(paths.values) ** 2).sum(axis=1)
    assert ito_integral(paths.values, paths)[:, -1] == pytest.approx((squares - variation) / 2)
    assert stratonovich_integral(paths.values, paths)[:, -1] == pytest.approx(squares / 2)


def test_a_coarser_grid_keeps_the_paths():
    paths = brownian(range(7), runs=2, seed=1)
    assert paths.every(3).times.tolist() == [0, 3, 6]
    assert np.array_equal(paths.every(3).values, paths.values[:, [0, 3, 6]])


@pytest.mark.parametrize(
    ("integrand", "times", "message"),
    [([1, 2], [0, 1, 2], "integrand has shape"), (np.nan, [0, 1], "finite"), (1, [0, 2, 1], "must increase")],
)
def test_bad_integrals_are_refused(integrand, times, message):
    with pytest.raises(ValueError, match=message):
        ito_integral(integrand, brownian(times, seed=1))
