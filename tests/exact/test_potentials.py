import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import driftlab as dl


def test_the_bounds_for_rls_are_the_textbook_ones():
    """With z zeros the drift is z/n, so from 10 zeros only the rates 1/n to 10/n matter."""
    n, harmonic = 50, sum(1 / z for z in range(1, 11))
    analysis = dl.markov_chain(dl.RLS(), dl.OneMax(n)).drift_analysis(
        lambda ones: n - ones, start=dl.zeros(10)
    )
    expected = np.array([n, 10 * n, n * (1 + math.log(10)), n * harmonic])
    assert analysis.table["drift"].tolist() == pytest.approx(np.arange(10, 0, -1) / n)
    assert analysis.bounds["bound"].tolist() == pytest.approx(expected)
    assert analysis.bounds["ratio"].tolist() == pytest.approx(expected / (n * harmonic))
    assert analysis.bounds["limited_by"].tolist()[:2] == [40, 49]
    assert "Exact expected runtime: 146.448" in repr(analysis)


@given(st.integers(0, 10**6), st.integers(2, 7))
def test_the_bounds_enclose_the_exact_time_and_the_time_itself_attains_them(seed, size):
    rng = dl.generator(seed)
    matrix = rng.dirichlet(np.ones(size), size) * 0.3 ** np.arange(size)
    chain = dl.MarkovChain(matrix / matrix.sum(axis=1, keepdims=True), until=0)
    lower, additive, multiplicative, variable = chain.drift_analysis(
        np.append(0, rng.uniform(0.01, 3, size - 1))
    ).bounds["ratio"]
    assert lower <= 1 + 1e-9
    assert 1 - 1e-9 <= variable <= min(additive, multiplicative) * (1 + 1e-9)
    tight = chain.drift_analysis(chain.expected_runtimes()).bounds["ratio"].drop("multiplicative")
    assert tight.tolist() == pytest.approx([1, 1, 1])


def test_it_finds_the_states_in_which_a_claim_breaks():
    """Metropolis loses z/n zeros and gains (1 - z/n)/e, which is a loss only if z > n/(1 + e)."""
    analysis = dl.markov_chain(dl.Metropolis(1), dl.OneMax(20)).drift_analysis(lambda ones: 20 - ones)
    assert analysis.violations(at_least=0).index.tolist() == [19, 18, 17, 16, 15]
    assert analysis.violations(at_least=lambda z: z / 20).index[0] in (15, 16, 17, 18, 19)
    assert analysis.violations(at_most=lambda z: z / 20).empty
    assert analysis.bounds["bound"].tolist()[1:] == [math.inf] * 3


def test_a_drift_that_cancels_is_zero():
    chain = dl.MarkovChain([[1, 0, 0], [0.5, 0, 0.5], [1, 0, 0]])
    assert chain.drift_analysis([0, 0.1 + 0.2, 0.6]).bounds.loc["additive", "bound"] == math.inf


@pytest.mark.parametrize(
    ("potential", "message"),
    [
        (lambda ones: 6 - ones, "1 in state 5, where a run ends"),
        (lambda ones: 0, "state 0, where a run goes on"),
    ],
)
def test_a_potential_must_be_a_distance(potential, message):
    with pytest.raises(ValueError, match=message):
        dl.markov_chain(dl.RLS(), dl.OneMax(5)).drift_analysis(potential)


def test_a_lower_bound_beyond_a_float_is_not_called_infinite():
    chain = dl.MarkovChain([[0, -2000], [-np.inf, 0]], log=True)
    assert math.isnan(chain.drift_analysis([1, 0], start=0).bounds.loc["additive, lower", "bound"])
