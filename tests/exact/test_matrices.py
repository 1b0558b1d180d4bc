"""Chains built by hand, against closed forms and against exact arithmetic."""

import math

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import driftlab as dl


def random_logs(seed, size, spread):
    """An irreducible chain whose probabilities differ by up to e^spread."""
    rng = np.random.default_rng(seed)
    logs = np.where(rng.random((size, size)) < 0.5, -spread * rng.random((size, size)), -np.inf)
    logs[np.arange(size), np.arange(size) - 1] = -spread * rng.random(size)
    return logs - np.logaddexp.reduce(logs, axis=1, keepdims=True)


def generator_matrix(logs):
    """I - P in mpmath, with the diagonal summed from the moves."""
    matrix = -mp.matrix(logs.tolist()).apply(lambda log: mp.exp(log, dps=30))
    for i in range(len(logs)):
        matrix[i, i] = -mp.fsum(matrix[i, j] for j in range(len(logs)) if j != i)
    return matrix


def logs_of(column):
    return [float(mp.ln(entry, dps=30)) if entry > mp.eps * 1e20 else -math.inf for entry in column]


@given(st.integers(0, 10**6), st.integers(3, 10), st.sampled_from([1, 50, 800]))
def test_the_solver_meets_exact_arithmetic(seed, size, spread):
    logs = random_logs(seed, size, spread)
    chain = dl.MarkovChain(logs, log=True)
    with mp.workdps(40 + spread * size // 2):
        matrix = generator_matrix(logs)
        times = logs_of(mp.lu_solve(matrix[1:, 1:], mp.ones(size - 1, 1)))
        chances = logs_of(mp.lu_solve(matrix[2:, 2:], -matrix[2:, 0]))
        weights = [1, *mp.lu_solve(matrix[1:, 1:].T, -matrix[0, 1:].T)]
        stationary = logs_of([weight / mp.fsum(weights) for weight in weights])
    absorbed = [chain.log10_absorption_probability(0, before=1, start=start) for start in range(2, size)]
    assert chain.log10_expected_runtimes(until=0)[1:] * math.log(10) == pytest.approx(times, abs=1e-10)
    assert np.multiply(absorbed, math.log(10)) == pytest.approx(chances, abs=1e-10)
    assert chain.stationary_distribution(log=True) == pytest.approx(stationary, abs=1e-10)


@pytest.mark.parametrize("density", [1, 0.02])
def test_larger_chains_meet_a_linear_solve(density):
    rng = np.random.default_rng(1)
    matrix = rng.random((300, 300)) * (rng.random((300, 300)) < density) + np.roll(np.eye(300), 1, axis=1)
    matrix /= matrix.sum(axis=1, keepdims=True)
    chain = dl.MarkovChain(matrix, until=0)
    assert chain.expected_runtimes()[1:] == pytest.approx(
        np.linalg.solve(np.eye(299) - matrix[1:, 1:], np.ones(299))
    )
    assert chain.stationary_distribution() @ matrix == pytest.approx(
        chain.stationary_distribution(), rel=1e-10
    )


def test_a_walk_on_a_large_cycle_stays_sparse():
    size = 50_000
    step = sparse.eye(size, k=1) + sparse.eye(size, k=1 - size)
    times = dl.MarkovChain((step + step.T) / 2, until=0).expected_runtimes()
    assert times == pytest.approx(np.arange(size) * (size - np.arange(size)), rel=1e-9)


def test_the_time_is_infinite_only_where_the_target_may_be_missed():
    matrix = [[1, 0, 0, 0, 0], [0.5, 0.5, 0, 0, 0], [0, 1, 0, 1e-200, 0], [0, 0, 0, 0, 1], [0, 0, 0, 1, 0]]
    chain = dl.MarkovChain(matrix, states=list("abcde"))
    assert chain.expected_runtimes().tolist() == pytest.approx([0, 2, math.inf, math.inf, math.inf])
    assert chain.expected_runtime(start=[0.5, 0.5, 0, 0, 0]) == pytest.approx(1)
    assert chain.absorption_probability(["d", "e"], start="c") == pytest.approx(1e-200, rel=1e-9, abs=0)
    with pytest.raises(ValueError, match="2 closed classes"):
        chain.stationary_distribution()


def test_rows_may_be_off_by_rounding():
    assert dl.MarkovChain([[1, 0], [1e-30, 1]]).expected_runtime(start=1) == pytest.approx(1e30)
    thirds = [[1, 0, 0], [0.3333333, 0.3333333, 0.3333333], [-1e-17, 0, 1]]
    assert dl.MarkovChain(thirds).expected_runtime(start=1) == pytest.approx(1.5, rel=1e-12)


@pytest.mark.parametrize("p", [0.3, 1e-3, 1e-17])
def test_a_geometric_time_has_its_law_far_into_both_tails(p):
    times = np.array([0, 1, 2, round(1 / p), round(40 / p)])
    law = dl.MarkovChain([[1, 0], [p, 1 - p]]).runtime_distribution(times, start=1)
    survival = np.exp(times * math.log1p(-p))
    assert law.survival == pytest.approx(survival, rel=1e-9, abs=0)
    assert law.cdf == pytest.approx(-np.expm1(times * math.log1p(-p)), rel=1e-9, abs=0)
    assert law.pmf == pytest.approx((times > 0) * survival * p / (1 - p), rel=1e-9, abs=0)


@pytest.mark.parametrize("times", [[3, 0, 1], [700, 5, 5]])
def test_laws_moments_and_drift_meet_matrix_products(times):
    matrix, values = np.exp(random_logs(1, 40, 3)), np.arange(40.0) ** 2
    chain = dl.MarkovChain(matrix, fitness=values)
    laws = np.array([np.linalg.matrix_power(matrix, time)[7] for time in times])
    mean, variance = chain.fitness_moments(times, start=7)
    assert chain.distribution(times, start=7) == pytest.approx(laws)
    assert (mean, variance + mean**2) == (pytest.approx(laws @ values), pytest.approx(laws @ values**2))
    assert chain.drift(lambda state: state**2) == pytest.approx(values - matrix @ values)
    assert chain.transition_matrix() == pytest.approx(matrix)


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        ([[0.5, 0.4], [0, 1]], {}, "row 0 of matrix sums to 0.9"),
        ([[1, 0], [1.5, -0.5]], {}, "-0.5 in row 1, column 1"),
        ([[1, 0], [np.nan, 1]], {}, "nan at index 1, 0"),
        ([[1, 0, 0], [0, 1, 0]], {}, r"square .* \(2, 3\)"),
        ([], {}, "square"),
        (np.broadcast_to(0.0, (10**5, 10**5)), {}, "10,000,000,000 entries"),
        (np.eye(2), {"states": ["a", "a"]}, "2 distinct labels"),
        (np.eye(2), {"states": ["low", "high"], "until": "hihg"}, "did you mean 'high'"),
    ],
)
def test_what_is_no_chain_is_refused(matrix, options, message):
    with pytest.raises(ValueError, match=message):
        dl.MarkovChain(matrix, **options)


@given(st.lists(st.tuples(st.floats(0.01, 0.5), st.floats(0, 0.5)), min_size=1, max_size=12))
def test_a_walk_on_a_line_takes_the_time_of_the_ladder_recurrence(gaps):
    up, down = np.transpose(gaps)
    crossing, total = 0, 0
    for forward, back in zip(up, [0, *down], strict=False):
        crossing = (1 + back * crossing) / forward
        total += crossing
    walk = dl.MarkovChain.on_line(up, down, until=len(gaps))
    assert walk.expected_runtime(start=0) == pytest.approx(total, rel=1e-9)


def test_a_line_takes_one_number_for_all_gaps():
    assert dl.MarkovChain.on_line([0.5, 0.25]).expected_runtime(start=0) == pytest.approx(6)
    assert dl.MarkovChain.on_line(0, [0.5, 0.25]).expected_runtime(start=2) == pytest.approx(6)


@pytest.mark.parametrize(
    ("up", "down", "message"),
    [
        (0.5, 0.5, "flat lists"),
        ([], 0, "flat lists"),
        ([0.5, 0.5], [0.1], r"shapes are \(2,\) and \(1,\)"),
        ([[0.5]], 0, "flat lists"),
        ([0.5, 0.7], [0.4, 0], "leaving state 1 add up to 1.1"),
        ([0.5, -0.1], 0, "negative entry -0.1 in row 1"),
    ],
)
def test_a_line_with_impossible_chances_is_refused(up, down, message):
    with pytest.raises(ValueError, match=message):
        dl.MarkovChain.on_line(up, down)
