import _thread
import threading
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import ALPHA
from scipy import stats

from driftlab.diffusion import Additive, Linear, Multiplicative, Paths, brownian, stratonovich_integral

STRIDES = np.array([8, 16, 32, 64])


@pytest.fixture(scope="module")
def errors():
    """At time 1, by scheme and stride. X = Y^2 solves the SDE while dY = -Y/20 dt + dB keeps Y positive."""
    noise = brownian(np.linspace(0, 1, 1025), runs=2000, seed=1)
    y = np.exp(-1 / 20) * (6 + stratonovich_integral(np.exp(noise.times / 20), noise)[:, -1])
    process = Linear(a=0.1, b=10, alpha=0, beta=-4)
    return {
        scheme: [
            process.driven_by(noise.every(stride), start=36, scheme=scheme).values[:, -1] - y**2
            for stride in STRIDES
        ]
        for scheme in ("euler", "milstein")
    }


def order(errors):
    return np.polyfit(np.log(STRIDES), np.log(np.abs(errors)), 1)[0]


@pytest.mark.parametrize(("scheme", "expected"), [("euler", 0.5), ("milstein", 1)])
def test_strong_order(errors, scheme, expected):
    assert order(np.abs(errors[scheme]).mean(axis=1)) == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("scheme", ["euler", "milstein"])
def test_weak_order_is_one(scheme):
    process = Multiplicative(b=1, sigma=0.2)
    ends = [process.sample(1, start=50, step=k / 512, scheme=scheme, runs=40_000, seed=k) for k in STRIDES]
    assert order([one.values.mean() - 50 / np.e for one in ends]) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize("scheme", ["euler", "milstein"])
def test_paths_follow_the_noncentral_chi_squared_law(scheme):
    a, b, variance, start, t = 1.5, 2, 1.2, 0.5, 0.8
    ends = Linear(a, b, 0, -variance).sample(t, start=start, scheme=scheme, runs=10_000, seed=1).values[:, 0]
    scale = variance * -np.expm1(-a * t) / (4 * a)
    law = stats.ncx2(4 * a * b / variance, start * np.exp(-a * t) / scale, scale=scale)
    assert stats.kstest(ends, law.cdf).pvalue > ALPHA


@pytest.mark.parametrize("scheme", ["euler", "milstein"])
def test_past_a_boundary_a_path_follows_the_drift_alone(scheme):
    noise = Paths(np.array([0, 0.5, 1, 1.5]), np.array([[0, -0.5, 7, -9]]))
    path = Multiplicative(b=1, sigma=1).driven_by(noise, start=0.25, scheme=scheme).values[0]
    overshoot = 0.25 - 0.125 - 0.25 + (scheme == "milstein") * (0.25 - 0.5) / 4
    assert path == pytest.approx([0.25, overshoot, overshoot / 2, overshoot / 4])


def test_overshoots_do_not_bias_the_mean():
    ends = Multiplicative(b=1, sigma=2).sample(1, start=0.2, step=0.1, runs=40_000, seed=1).values[:, 0]
    assert stats.ttest_1samp(ends, 0.2 * 0.9**10).pvalue > ALPHA
    assert stats.ttest_1samp(ends.clip(0), 0.2 * 0.9**10).pvalue < ALPHA


def test_long_paths_match_a_plain_loop():
    noise = brownian(np.linspace(0, 1, 2500) ** 2, runs=70, seed=1)
    x = starts = np.linspace(0, 3, 70)
    for dt, dB in zip(np.diff(noise.times), np.diff(noise.values).T, strict=True):
        x = x + 2 * (1 - x) * dt + np.sqrt(np.maximum(3 - 0.5 * x, 0)) * dB
    assert Linear(2, 1, 3, 0.5).driven_by(noise, start=starts).values[:, -1] == pytest.approx(x)


@given(st.integers(1, 200), st.integers(1, 3))
def test_a_path_depends_on_the_seed_and_its_number_alone(runs, workers):
    def sample(**options):
        return Multiplicative(1, 1).sample([0, 0.3, 1.5], start=2, **options).values

    assert np.array_equal(sample(runs=runs, workers=workers, seed=5), sample(runs=200, seed=5)[:runs])


def test_seeds_are_kept_and_labels_matter():
    fresh = brownian(1)
    assert np.array_equal(brownian(1, seed=fresh.seed).values, fresh.values)
    assert not np.isin(brownian(1, seed=(1, "a")).values, brownian(1, seed=1).values).any()


@given(st.lists(st.floats(0, 5), min_size=1, max_size=8))
def test_times_come_back_in_the_order_given(times):
    paths = Additive(b=2, sigma=0).sample(times, start=1, step=0.3, runs=2, seed=1)
    assert paths.times.tolist() == times
    assert paths.values[1] == pytest.approx(1 + 2 * np.array(times))


def test_memory_does_not_grow_with_the_steps():
    process = Multiplicative(1, 1)
    process.sample(0.1, start=1, seed=1)
    tracemalloc.start()
    process.sample(1, start=1, step=1e-5, runs=64, seed=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 64 * 10**5 / 20


def test_ctrl_c_stops_the_workers():
    process = Multiplicative(1, 1)
    process.sample(0.1, start=1, seed=1)
    threads = set(threading.enumerate())
    timer = threading.Timer(0.2, _thread.interrupt_main)
    with pytest.raises(KeyboardInterrupt):
        timer.start()
        process.sample(1, start=1, step=1e-11, seed=1)
    timer.join()
    assert set(threading.enumerate()) <= threads


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"step": 0.5}, "unstable"),
        ({"step": 0}, "step must be greater than 0"),
        ({"step": 1e-15}, "the limit"),
        ({"scheme": "milsten"}, "did you mean 'milstein'"),
        ({"runs": 10**10}, "memory"),
        ({"runs": 10**6, "times": range(10**4)}, "memory"),
        ({"times": [-1]}, "at least 0"),
        ({"start": [1, 2]}, "one for each of 100 runs"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        Multiplicative(b=5, sigma=1).sample(**{"times": [1], "start": 1, **options})


def test_a_brownian_grid_that_is_too_coarse_is_refused():
    with pytest.raises(ValueError, match="unstable"):
        Multiplicative(b=5, sigma=1).driven_by(brownian([0, 1], seed=1), start=1)


def test_overflow_is_an_error():
    with pytest.raises(OverflowError, match="paths"):
        Additive(1e300, 1).sample(1e100, start=0, seed=1)
