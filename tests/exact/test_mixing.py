"""Mixing times, against their definition step by step and against closed forms."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import driftlab as dl


def by_definition(matrix, epsilon):
    stationary = np.linalg.svd(matrix.T - np.eye(len(matrix)))[2][-1]
    laws, time = np.eye(len(matrix)), 0
    while np.abs(laws - stationary / stationary.sum()).sum(axis=1).max() / 2 > epsilon:
        laws, time = laws @ matrix, time + 1
    return time


@given(st.integers(0, 10**6), st.integers(1, 8), st.booleans(), st.sampled_from([1e-6, 0.1, 0.7]))
def test_it_is_the_first_time_within_epsilon(seed, size, lazy, epsilon):
    rng = np.random.default_rng(seed)
    weights = rng.random((size, size)) ** 6 + np.diag(30 * rng.random(size) ** 3)
    matrix = weights / weights.sum(axis=1, keepdims=True)
    expected = by_definition((matrix + np.eye(size)) / 2 if lazy else matrix, epsilon)
    assert dl.MarkovChain(matrix).mixing_time(lazy=lazy, epsilon=epsilon) == expected


@pytest.mark.parametrize("p", [0.01, 1e-6, 1e-20, 1e-250])
def test_two_states_meet_the_closed_form(p):
    """The distance is 3/4 (1 - 4p)^t."""
    expected = math.ceil(math.log(4 / 3 / (2 * math.e)) / math.log1p(-4 * p))
    time = dl.MarkovChain([[1 - p, p], [3 * p, 1 - 3 * p]]).mixing_time()
    assert time == pytest.approx(expected, rel=1e-11)


def test_a_model_mixes_over_its_own_states():
    ridge = (dl.Metropolis(4), dl.Unitation([0, 1, 2, 3, 2, 1, 0]))
    ones, strings = (dl.markov_chain(*ridge, reduction=name) for name in ("ones", "full"))
    for chain in (ones, strings):
        assert chain.mixing_time() == by_definition(chain.transition_matrix(), 1 / (2 * math.e))
    assert ones.mixing_time() < strings.mixing_time()


def test_a_periodic_chain_mixes_only_when_lazy():
    walk = dl.markov_chain(dl.RandomWalk(), dl.OneMax(6))
    with pytest.raises(ValueError, match=r"period 2.*lazy=True"):
        walk.mixing_time()
    assert walk.mixing_time(lazy=True) == by_definition(
        (walk.transition_matrix() + np.eye(7)) / 2, 0.5 / math.e
    )


@pytest.mark.parametrize(
    ("chain", "options", "error", "message"),
    [
        (dl.MarkovChain(np.eye(2)), {}, ValueError, "not unique"),
        (dl.MarkovChain([[0, -1e6], [-1e6, 0]], log=True), {}, OverflowError, "time is over 1e30103"),
        (dl.MarkovChain([[1]]), {"epsilon": 1}, ValueError, "epsilon"),
        (dl.MarkovChain([[1]]), {"epsilon": 1e-20}, ValueError, "epsilon must be at least"),
        (
            dl.markov_chain(dl.RLS(), dl.OneMax(10**4), reduction="ones"),
            {},
            ValueError,
            "at most 2100 states",
        ),
        (dl.markov_chain(dl.RLS(), dl.OneMax(10**4)), {}, ValueError, "by ones is not exact"),
        (dl.markov_chain(dl.RLS(), dl.LeadingOnes(50)), {}, ValueError, "by level is not exact"),
    ],
)
def test_what_has_no_mixing_time_is_refused(chain, options, error, message):
    with pytest.raises(error, match=message):
        chain.mixing_time(**options)


@pytest.mark.parametrize("log_p", [-600, -623, -800, -5000])
@pytest.mark.parametrize("lazy", [False, True])
def test_a_mixing_time_has_no_limit_at_the_end_of_floats(log_p, lazy):
    """The distance is (1 - 2p)^t / 2, so it reaches 1/(2e) at t = 1/(2p)."""
    time = dl.MarkovChain([[0, log_p], [log_p, 0]], log=True).mixing_time(lazy=lazy)
    assert math.log(time) == pytest.approx(-log_p - math.log(1 if lazy else 2), rel=0, abs=1e-9)
