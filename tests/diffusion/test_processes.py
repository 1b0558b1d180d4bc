import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from driftlab.diffusion import Additive, Linear, Multiplicative

positive = st.floats(0.1, 5)


def test_additive_moments():
    mean, variance = Additive(b=-2, sigma=3).moments([2, 0], start=1, start_variance=5)
    assert (mean.tolist(), variance.tolist()) == ([-3, 1], [23, 5])


@given(positive, positive, positive, positive, positive)
def test_moments_are_those_of_the_noncentral_chi_squared_law(a, b, variance, start, t):
    scale = variance * -np.expm1(-a * t) / (4 * a)
    mean, spread = stats.ncx2(4 * a * b / variance, start * np.exp(-a * t) / scale, scale=scale).stats()
    assert np.ravel(Linear(a, b, 0, -variance).moments(t, start=start)) == pytest.approx([mean, spread])
    # Seen from 10, the same process has noise that falls with the state.
    mirrored = Linear(a, 10 - b, 10 * variance, variance).moments(t, start=10 - start)
    assert np.ravel(mirrored) == pytest.approx([10 - mean, spread])


@given(positive, positive, positive, positive)
def test_multiplicative_moments_are_those_of_a_poisson_sum_of_exponentials(b, sigma, start, t):
    size = sigma**2 * -np.expm1(-b * t) / (2 * b)
    count = start * np.exp(-b * t) / size
    moments = np.ravel(Multiplicative(b, sigma).moments(t, start=start))
    assert moments == pytest.approx([count * size, 2 * count * size**2], rel=1e-9, abs=0)


@given(positive, positive, positive)
def test_a_random_start_obeys_the_law_of_total_variance(first, second, t):
    process = Linear(0.7, 2, 6, 1)
    means, variances = np.hstack([process.moments(t, start=start) for start in (first, second)])
    mixed = process.moments(t, start=(first + second) / 2, start_variance=np.var([first, second]))
    assert np.ravel(mixed) == pytest.approx([means.mean(), variances.mean() + means.var()])


def test_moments_at_the_ends_of_time():
    mean, variance = Linear(2, 3, 8, 1).moments([1e-30, 1e300], start=0)
    assert mean == pytest.approx([6e-30, 3], rel=1e-12, abs=0)
    assert variance == pytest.approx([8e-30, 1.25], rel=1e-12, abs=0)
    with pytest.raises(OverflowError):
        Additive(1e300, 1).moments(1e300, start=0)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Additive(1, -1), "sigma must be at least 0"),
        (lambda: Additive(1, 1e200), "sigma must be at most"),
        (lambda: Multiplicative(0, 1), "b must be greater than 0"),
        (lambda: Linear(1, 1, -1, 0), "alpha must be at least 0"),
        (lambda: Linear(1, 3, 2, 1), "negative variance -1 at b=3"),
        (lambda: Linear(1, 1, 2, 1).moments(1, start=4), "negative variance -2 at start=4"),
        (lambda: Multiplicative(1, 1).sample(1, start=[1, -1], runs=2), "negative variance -1 at start=-1"),
        (lambda: Additive(1, 1).moments(1, start=0, start_variance=-1), "start_variance"),
    ],
)
def test_negative_variances_and_other_bad_coefficients_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_processes_are_values():
    process = Linear(1, 2, 3, 0.5)
    assert repr(process) == "Linear(a=1, b=2, alpha=3, beta=0.5)"
    assert pickle.loads(pickle.dumps(process)) == process
    with pytest.raises(AttributeError, match="immutable"):
        process.a = 2
