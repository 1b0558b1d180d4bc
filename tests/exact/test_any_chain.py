"""Chains from a step, costs, variances and quantiles, against linear algebra and closed forms."""

import functools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import assert_follows_law
from scipy import stats

import driftlab as dl

from_step = dl.MarkovChain.from_step


def random_chain(seed):
    """The last state absorbs. Also the matrix among the others."""
    rng = np.random.default_rng(seed)
    size = rng.integers(2, 9)
    weights = rng.random((size, size)) * (rng.random((size, size)) < 0.5)
    weights[np.arange(size - 1), np.arange(1, size)] += 0.2
    weights[-1] = np.arange(size) == size - 1
    matrix = weights / weights.sum(axis=1, keepdims=True)
    return dl.MarkovChain(matrix, start=0), matrix[:-1, :-1], rng.integers(0, 4, size)


@given(st.integers(0, 10**6))
def test_mean_and_variance_of_a_cost_solve_their_equations(seed):
    chain, inner, cost = random_chain(seed)
    fundamental, price = np.linalg.inv(np.eye(len(inner)) - inner), cost[:-1]
    mean = fundamental @ price
    square = fundamental @ (price**2 + 2 * price * (inner @ mean))
    assert chain.expected_runtime(cost=cost) == pytest.approx(mean[0], rel=1e-9, abs=1e-12)
    assert chain.runtime_variance(cost=cost) == pytest.approx(square[0] - mean[0] ** 2, rel=1e-8, abs=1e-9)


@given(st.integers(0, 10**6))
def test_a_quantile_is_the_first_time_at_which_its_level_is_reached(seed):
    chain, inner, _ = random_chain(seed)
    levels = np.array([0.013, 0.51, 0.99])
    for level, time in zip(levels, np.asarray(chain.runtime_quantiles(levels), int), strict=True):
        before, then = (1 - np.linalg.matrix_power(inner, t)[0].sum() for t in (time - 1, time))
        assert before < level <= then + 1e-12


@given(st.integers(0, 10**6))
def test_quantiles_of_a_cost_are_those_of_the_chain_that_carries_its_total(seed):
    chain, inner, cost = random_chain(seed)
    cost = cost + 1
    arriving, law = 1 - inner.sum(axis=1), np.zeros((4000, len(inner)))
    law[0, 0], ended = 1, np.zeros(4000)
    for total in range(3990):
        for state, price in enumerate(cost[:-1]):
            law[total + price] += law[total, state] * inner[state]
            ended[total + price] += law[total, state] * arriving[state]
        if ended[:total].sum() > 0.51:
            break
    else:
        return
    assert chain.runtime_quantiles(0.51, cost=cost) == np.argmax(ended.cumsum() >= 0.51)


def test_independent_values():
    ea = dl.OnePlusOneEA()
    onemax = dl.markov_chain(ea, dl.OneMax(100))
    assert math.sqrt(onemax.runtime_variance()) == pytest.approx(338.3291401510853, rel=1e-9)
    assert onemax.runtime_quantiles(0.5) == 1010
    for landscape in (dl.Binary(100), dl.Blocks(lambda left, right: 100 * left + right, sizes=[50, 50])):
        assert dl.markov_chain(ea, landscape).expected_runtime() == pytest.approx(
            1093.1801500594393, rel=1e-9
        )


def test_the_one_plus_twenty_ea_from_a_step():
    n, flips = 100, np.arange(101)

    def step(ones):
        child = np.convolve(
            stats.binom.pmf(flips[: ones + 1], ones, 1 - 1 / n), stats.binom.pmf(flips, n - ones, 1 / n)
        )
        at_most = child.cumsum()[ones : n + 1] ** 20
        return dict(zip(range(ones, n + 1), np.diff(at_most, prepend=0), strict=True))

    chain = from_step(step, start=dict(enumerate(stats.binom.pmf(flips, n, 0.5))), until=n)
    assert chain.expected_runtime() == pytest.approx(76.06476261834231, rel=1e-9)


@pytest.mark.parametrize("exponent", [1, 12, 100, 250, 1000])
def test_a_long_wait_keeps_its_digits(exponent):
    log_p = -exponent * math.log(10)
    p = math.exp(log_p)
    chain = dl.MarkovChain([[math.log1p(-p), log_p], [-np.inf, 0]], log=True, start=0)
    assert chain.log10_runtime_variance() == pytest.approx(2 * exponent + math.log10(1 - p), abs=1e-9)
    median = math.log10(7) if exponent == 1 else exponent + math.log10(math.log(2))
    assert chain.log10_runtime_quantiles(0.5) == pytest.approx(median, abs=1e-9)


def test_a_tiny_variance_beside_a_large_mean_is_not_lost():
    chain = dl.MarkovChain.on_line([1 - 2.0**-40] * 1000, start=0)
    assert chain.runtime_variance() == pytest.approx(1000 * 2.0**-40, rel=1e-9)


def test_a_run_that_may_never_end():
    chain = from_step(
        lambda state: {"won": 0.3, "lost": 0.7} if state == "go" else {state: 1}, start="go", until="won"
    )
    assert chain.expected_runtime() == chain.runtime_variance() == math.inf
    assert chain.runtime_quantiles([0.3, 0.31]).tolist() == [1, math.inf]


def test_a_parameter_in_the_state():
    n = 12

    def step(state):
        ones, lam = state
        success = 1 - (ones / n) ** lam
        return {(ones + 1, max(1, lam // 2)): success, (ones, min(8, 2 * lam)): 1 - success}

    @functools.cache
    def cost(ones, lam):
        success = 1 - (ones / n) ** lam
        onward = lam + (success * cost(ones + 1, max(1, lam // 2)) if ones + 1 < n else 0)
        return onward / success if lam == 8 or success == 1 else onward + (1 - success) * cost(ones, 2 * lam)

    chain = from_step(step, start=(0, 1), until=lambda state: state[0] == n)
    assert chain.expected_runtime(cost=lambda state: state[1]) == pytest.approx(cost(0, 1), rel=1e-9)
    assert chain.expected_runtime(start=(3, 2), cost=lambda state: state[1]) == pytest.approx(
        cost(3, 2), rel=1e-9
    )
    drawn = np.asarray(chain.sample_runtimes(runs=20_000, seed=1), int)
    law = np.asarray(chain.runtime_distribution(range(drawn.max() + 1)).pmf)
    assert_follows_law(drawn, law)


SIDE = 317


def torus(state):
    x, y = state
    return [(((x + i) % SIDE, (y + j) % SIDE), 0.25) for i, j in ((0, 1), (1, 0), (0, -1), (-1, 0))]


@pytest.mark.parametrize(
    ("step", "start", "until", "mean"),
    [
        (lambda i: {i + 1: 0.5, abs(i - 1): 0.5} if i else {1: 1}, 0, 10**5, 1e10),
        # From a neighbour, a walk on a regular graph needs one step less than there are states.
        (torus, (0, 1), [(0, 0)], SIDE**2 - 1),
        (lambda i: {0: 1} if i else dict.fromkeys(range(1, 10**5 + 1), 1e-5), 0, 1, 2e5 - 1),
        (
            lambda i: {i // 2: 1} if i >= 2**16 else dict.fromkeys([i // 2, 2 * i, 2 * i + 1], 1 / 3),
            1,
            0,
            2**18 - 3,
        ),
    ],
    ids=["line", "torus", "star", "tree"],
)
def test_a_hundred_thousand_states(step, start, until, mean):
    assert from_step(step, start=start, until=until).expected_runtime() == pytest.approx(mean, rel=1e-9)


@pytest.mark.parametrize(
    ("step", "error", "message"),
    [
        (lambda i: {i + 1: 0.5 if i == 2 else 1}, ValueError, "state 2: its chances add up to 0.5"),
        (lambda i: {1: 1.5, 2: -0.5}, ValueError, "negative chance"),
        (lambda i: {1: math.nan}, ValueError, "add up to nan"),
        (lambda i: i + 1, TypeError, "state 0: it must give a dictionary"),
        (lambda i: {i + 1: 1 / (1 - i)}, ZeroDivisionError, "state 1"),
        (lambda i: {0: 1}, ValueError, "until is met in none"),
        (lambda i: {i - 1: 1}, ValueError, "limit of 1,000,000 states"),
    ],
)
def test_a_bad_step_is_refused(step, error, message):
    with pytest.raises(error, match=message):
        from_step(step, start=0, until=5)


def test_bad_questions_are_refused():
    chain = dl.markov_chain(dl.RLS(), dl.OneMax(3))
    with pytest.raises(ValueError, match="cost must be at least 0"):
        chain.expected_runtime(cost=lambda ones: ones - 1)
    with pytest.raises(TypeError, match="either unit= or cost="):
        chain.expected_runtime(cost=2, unit="evaluations")
    with pytest.raises(ValueError, match="levels must be chances"):
        chain.runtime_quantiles([50, 99])


@pytest.mark.parametrize(("waits", "barrier"), [(2, 250), (2, 311), (3, 500), (5, 2000)])
def test_quantiles_of_several_long_waits_are_erlangs_at_any_size(waits, barrier):
    """Each wait is for two rare steps in a row, with a coin between them."""
    logs = np.full((2 * waits + 1,) * 2, -np.inf)
    for low in range(0, 2 * waits, 2):
        logs[low, low], logs[low, low + 1] = 0, -barrier
        logs[low + 1, low : low + 3] = math.log(0.5), math.log(0.5), -barrier
    logs[-1, -1], levels = 0, [1e-6, 0.5, 0.999]
    found = dl.MarkovChain(logs, log=True, start=0).log10_runtime_quantiles(levels) * math.log(10)
    expected = 2 * barrier - math.log(2) + np.log(stats.gamma(waits).ppf(levels))
    assert np.allclose(found, expected, rtol=0, atol=1e-9)


def test_quantiles_of_a_long_chain_are_the_coupon_collectors():
    n, levels = 5000, np.array([0.01, 0.5, 0.99])
    times = dl.markov_chain(dl.RLS(), dl.OneMax(n)).runtime_quantiles(levels, start="zeros")

    def collected(time):
        return math.fsum((-1) ** k * math.comb(n, k) * math.exp(time * math.log1p(-k / n)) for k in range(40))

    assert all(
        collected(time - 1) < level <= collected(time) for time, level in zip(times, levels, strict=True)
    )


@given(st.integers(0, 10**6))
def test_stepping_a_banded_chain_with_traps_is_a_matrix_power(seed):
    rng, size = np.random.default_rng(seed), 40
    band = np.abs(np.subtract.outer(range(size), range(size))) <= rng.integers(1, 4)
    matrix = band * (rng.random((size, size)) < 0.6) * rng.random((size, size)) + 0.01 * np.eye(size)
    matrix[:, rng.integers(size)] += 0.1 * (trap := rng.random() < 0.5)
    matrix[rng.random(size) < 0.15] *= 0
    matrix[-1] *= not trap
    matrix += np.diag(matrix.sum(axis=1) == 0)
    matrix /= matrix.sum(axis=1, keepdims=True)
    start = int(rng.integers(size))
    laws = dl.MarkovChain(matrix).distribution([1, 2, 9], start=start)
    assert np.allclose(
        laws, [np.linalg.matrix_power(matrix, t)[start] for t in (1, 2, 9)], rtol=1e-12, atol=0
    )
