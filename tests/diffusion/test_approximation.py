import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import ALPHA, assert_follows_law
from scipy import stats
from scipy.integrate import cumulative_trapezoid

import driftlab as dl

LOCAL = [dl.RLS(), dl.RandomWalk(), dl.Metropolis(1), dl.SSWM(2, 1)]
NOISES = ["variance", "second moment"]
CURVED = dl.Unitation(4 * np.sqrt(np.arange(21)))


@given(st.lists(st.integers(0, 4), min_size=2, max_size=7), st.sampled_from([*LOCAL, dl.OnePlusOneEA(0.5)]))
def test_coefficients_are_the_moments_of_a_step_on_the_whole_cube(values, algorithm):
    landscape = dl.Unitation(values)
    cube = dl.markov_chain(algorithm, landscape, reduction="full")
    ones = np.array([state.count("1") for state in cube.states])
    steps, p = ones - ones[:, None], cube.transition_matrix()
    mean, second = (p * steps).sum(axis=1), (p * steps**2).sum(axis=1)
    for noise, variance in zip(NOISES, (second - mean**2, second), strict=True):
        sde = dl.diffusion_approximation(algorithm, landscape, noise=noise)
        assert sde.drift[ones] == pytest.approx(mean)
        assert sde.noise_variance[ones] == pytest.approx(variance)


def test_a_gain_on_leading_ones_has_mean_2_and_second_moment_6():
    sde = dl.diffusion_approximation(dl.RLS(), dl.LeadingOnes(60), noise="second moment")
    assert 60 * sde.drift[[0, -2, -1]] == pytest.approx([2, 1, 0])
    assert 60 * sde.noise_variance[[0, -2, -1]] == pytest.approx([6, 1, 0])


@pytest.mark.parametrize("start", ["zeros", "uniform", 80])
@pytest.mark.parametrize("algorithm", LOCAL, ids=repr)
def test_accuracy_on_onemax(algorithm, start):
    times, landscape = np.arange(1, 1001), dl.OneMax(100)
    mean, variance = dl.markov_chain(algorithm, landscape).fitness_moments(times, start=start)
    ours, theirs = (
        dl.diffusion_approximation(algorithm, landscape, noise=noise).moments(times, start=start)
        for noise in NOISES
    )
    assert np.abs(ours[0] / mean - 1).mean() < 0.01
    assert np.abs(ours[1] - variance).max() < 0.02 * variance.max()
    if start == "zeros":
        assert np.abs(theirs[1] - variance).max() > 0.3 * variance.max()


def test_the_second_moment_gives_rls_a_binomial_variance_at_any_size():
    n = 100_000
    moments = dl.diffusion_approximation(dl.RLS(), dl.OneMax(n), noise="second moment").moments(n, start=0)
    assert np.ravel(moments) == pytest.approx(stats.binom(n, 1 - 1 / np.e).stats())


@pytest.mark.parametrize("noise", NOISES)
def test_the_grid_agrees_with_the_closed_form_on_a_landscape_that_is_nearly_linear(noise):
    times, algorithm = [50, 0, 5, 20, 1e10], dl.Metropolis(1)
    bent = dl.Unitation(np.arange(31) + 1e-9 * np.arange(31) ** 2)
    grid, closed = (
        np.array(
            dl.diffusion_approximation(algorithm, landscape, noise=noise).moments(times, start="uniform")
        )
        for landscape in (bent, dl.OneMax(30))
    )
    assert grid == pytest.approx(closed, rel=1e-4)


@pytest.mark.parametrize("noise", NOISES)
def test_the_grid_reaches_the_stationary_law_that_an_integral_gives(noise):
    algorithm = dl.SSWM(3, 0.4)
    by_second = dl.diffusion_approximation(algorithm, CURVED, noise="second moment")
    x = np.linspace(1, 20, 20_000)
    drift, second = (np.interp(x, range(21), y) for y in (by_second.drift, by_second.noise_variance))
    variance = second - (noise == "variance") * drift**2
    density = np.exp(cumulative_trapezoid(2 * drift / variance, x, initial=0)) / variance
    mean = np.average(x, weights=density)
    moments = dl.diffusion_approximation(algorithm, CURVED, noise=noise).moments(1e4, start=0)
    # The integral leaves out the little mass beyond the last state.
    assert np.ravel(moments) == pytest.approx([mean, np.average((x - mean) ** 2, weights=density)], rel=0.01)


@pytest.mark.parametrize("gap", [2, 3, 6])
def test_the_grid_leaves_a_local_optimum_when_the_sde_does(gap):
    """The area A(x) between the mean and the optimum solves drift A' + variance A'' / 2 = x - 20."""
    top = 20 - gap
    jump = dl.Unitation([*range(gap, 21), *range(gap - 1, 0, -1), 20 + gap])
    sde = dl.diffusion_approximation(dl.OnePlusOneEA(), jump, noise="second moment")
    offsets = np.geomspace(1e-13, 1, 5000)
    x = np.unique([*np.linspace(2, 20, 50_000)[:-1], top, *(top - offsets), *(top + offsets)])
    drift, variance = (np.interp(x, sde.states, y) for y in (sde.drift, sde.noise_variance))
    scale = np.exp(-cumulative_trapezoid(2 * drift / variance, x, initial=0))
    slope = scale * cumulative_trapezoid(2 * (20 - x) / (variance * scale), x, initial=0)
    area = cumulative_trapezoid(slope[x >= top], x[x >= top])[-1]
    times = np.append(0, np.geomspace(0.1, 30 * area, 1000))
    solved = cumulative_trapezoid(20 - sde.moments(times, start=top)[0], times)[-1]
    assert solved == pytest.approx(area, rel=0.02)


@pytest.mark.parametrize(
    ("algorithm", "landscape", "start", "noise", "scheme"),
    [
        (dl.RLS(), dl.OneMax(20), "zeros", "variance", "milstein"),
        (dl.OnePlusOneEA(), dl.OneMax(20), "zeros", "second moment", "euler"),
        (dl.OnePlusOneEA(), dl.LeadingOnes(6), "uniform", "second moment", "euler"),
        (dl.Metropolis(1), CURVED, dl.zeros(19), "variance", "milstein"),
    ],
)
def test_sampled_paths_have_the_solved_moments(algorithm, landscape, start, noise, scheme):
    sde, times = dl.diffusion_approximation(algorithm, landscape, noise=noise), [4, 25]
    values = sde.sample(times, start=start, runs=10_000, step=0.02, scheme=scheme, seed=1).values
    mean, variance = sde.moments(times, start=start)
    assert stats.ttest_1samp(values - mean, 0).pvalue.min() > ALPHA
    assert stats.ttest_1samp((values - mean) ** 2 - variance, 0).pvalue.min() > ALPHA


def test_random_starts_follow_their_law_and_do_not_depend_on_the_runs():
    sde = dl.diffusion_approximation(dl.RLS(), dl.OneMax(8))
    starts = sde.sample(0, runs=10_000, seed=1).values[:, 0]
    assert_follows_law(starts.astype(int), stats.binom(8, 0.5).pmf(range(9)))
    assert np.array_equal(sde.sample([0, 1], runs=70, seed=1).values[:, 0], starts[:70])


def test_a_path_that_overshoots_a_local_optimum_at_an_end_does_not_run_away():
    sde = dl.diffusion_approximation(dl.RLS(), dl.Unitation([3, 2, 1, 2, 5]), noise="second moment")
    values = sde.sample([100, 1000], start=2, runs=500, step=1, seed=1).values
    assert np.abs(np.abs(values - 2) - 2).max() < 1e-3


@pytest.mark.parametrize(
    ("algorithm", "landscape", "reason"),
    [
        (dl.Metropolis(1), dl.LeadingOnes(5), "only for elitist algorithms"),
        (dl.RLS(), dl.Linear([1, 2, 3]), "the whole string"),
        (dl.RLS(), dl.BinVal(100), "the whole string"),
    ],
)
def test_pairs_without_a_line_are_refused_with_the_reason(algorithm, landscape, reason):
    with pytest.raises(ValueError, match=f"no one-dimensional reduction.*{reason}"):
        dl.diffusion_approximation(algorithm, landscape)


def test_bad_questions_are_refused():
    with pytest.raises(ValueError, match="did you mean 'second moment'"):
        dl.diffusion_approximation(dl.RLS(), dl.OneMax(5), noise="second-moment")
    sde = dl.diffusion_approximation(dl.RLS(), dl.LeadingOnes(5))
    with pytest.raises(ValueError, match="not exact for start='zeros'"):
        sde.moments(1, start="zeros")
    with pytest.raises(ValueError, match="start must be at most 5"):
        sde.moments(1, start=6)
    with pytest.raises(ValueError, match="unstable"):
        sde.sample(100, step=20)
    with pytest.raises(ValueError, match="use sample"):
        sde.moments(1e11)
    with pytest.raises(ValueError, match="4,001 states"):
        dl.diffusion_approximation(dl.Metropolis(1), dl.Unitation(np.sqrt(np.arange(5000)))).moments(1)


def test_it_pickles():
    sde = dl.diffusion_approximation(dl.RLS(), dl.OneMax(5), noise="second moment")
    assert np.array_equal(pickle.loads(pickle.dumps(sde)).noise_variance, sde.noise_variance)
