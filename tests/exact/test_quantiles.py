"""Quantiles where the cost is zero or random, and on chains too large to square and too slow to step through."""

import itertools
import math

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, stats

import driftlab as dl
from driftlab.exact import quantiles

from_step = dl.MarkovChain.from_step
LEVELS = np.array([0.001, 0.013, 0.51, 0.99, 1 - 1e-6])


def assert_first_times(times, survival, levels=LEVELS, slack=0.0):
    for time, level in zip(np.asarray(times).tolist(), levels, strict=True):
        margin = math.floor(slack * time)
        assert survival(int(time) - 1 - margin) > 1 - mpmath.mpf(level) >= survival(int(time) + margin)


@given(st.integers(0, 10**6), st.sampled_from([3, 59]))
def test_free_steps_cost_nothing(seed, dear):
    """The law of the total, one unit of cost at a time, with the free states solved as a linear system."""
    rng = np.random.default_rng(seed)
    size = rng.integers(3, 20)
    weights = rng.random((size, size)) * (rng.random((size, size)) < 0.3)
    weights[np.arange(size), rng.choice([-2, -1], size, p=[0.1, 0.9])] += 0.2
    weights[-2:] = np.eye(size)[-2:]
    matrix, cost = weights / weights.sum(axis=1, keepdims=True), rng.choice([0, 0, 1, dear], size - 2)
    start = rng.dirichlet(np.ones(size))
    free, law = np.append(cost == 0, [False, False]), np.zeros((41 * dear, size))
    law[0], through = start, np.linalg.inv(np.eye(size) - free[:, None] * matrix)
    for total in range(40 * dear):
        law[total] = law[total] @ through
        for state in np.flatnonzero(cost):
            law[total + cost[state]] += law[total, state] * matrix[state]
    ended, levels = law[: 40 * dear, -1].cumsum(), rng.random(4)
    expected = [np.argmax(ended >= level) / 4 if ended[-1] >= level else math.inf for level in levels]
    chain = dl.MarkovChain(matrix, until=size - 1)
    assert chain.runtime_quantiles(levels, start=start, cost=[*cost / 4, 1, 1]).tolist() == expected


def test_the_visits_to_one_state_of_a_long_walk_are_geometric():
    n = 10**5
    walk = dl.MarkovChain.on_line([1] + [0.5] * (n - 1), [0.5] * (n - 1) + [0], start=0)
    visits = walk.runtime_quantiles(LEVELS, cost=lambda state: state == 0)
    assert visits.tolist() == stats.geom(1 / n).ppf(LEVELS).tolist()
    assert walk.runtime_quantiles([0.5, 1], cost=0).tolist() == [0, 0]


def test_all_dead_ends_count_against_a_level():
    fates = {"won": 0.3, "lost": 0.35, "drawn": 0.35}
    chain = from_step(lambda state: fates if state == "go" else {state: 1}, start="go", until="won")
    assert chain.runtime_quantiles([0.3, 0.31]).tolist() == [1, math.inf]


def test_rounding_in_a_row_does_not_add_up_over_the_steps():
    n, time = 2200, 10**7
    law = dl.markov_chain(dl.OnePlusOneEA(), dl.Jump(n, 2)).runtime_distribution([time], start=dl.zeros(2))
    assert law.survival == pytest.approx(stats.geom((1 - 1 / n) ** (n - 2) / n**2).sf(time), rel=1e-9)


def test_a_very_dear_step():
    """Cheap tries and then dear ones, each a fair coin."""
    dear, chain = 10**5, dl.MarkovChain.on_line([0.5, 0.5], start=0)
    totals = sorted(
        (cheap + dear * tries, 0.5 ** (cheap + tries)) for cheap in range(1, 60) for tries in range(1, 30)
    )
    times, chances = np.transpose(totals)
    expected = times[np.searchsorted(chances.cumsum(), LEVELS)]
    assert chain.runtime_quantiles(LEVELS, cost=[1, dear, 0]).tolist() == expected.tolist()


def test_a_low_level_of_a_long_wait_behind_a_spread_out_law():
    chain = dl.markov_chain(dl.Metropolis(alpha=5), dl.OneMax(5000))
    assert chain.runtime_quantiles(1e-4) == pytest.approx(
        -math.log1p(-1e-4) * chain.expected_runtime(), rel=1e-7
    )


def test_costs_need_a_common_measure_but_not_a_rational_one():
    chain = dl.MarkovChain.on_line([1, 1], start=0)
    assert chain.runtime_quantiles(1, cost=[math.pi, 2 * math.pi, 0]) == pytest.approx(3 * math.pi)
    with pytest.raises(ValueError, match="whole multiples of one number"):
        chain.runtime_quantiles(1, cost=[math.pi, 1, 0])


def test_the_evaluations_of_fils_are_those_of_every_order_of_every_scan():
    n, law = 5, np.array([0, 1.0])
    for zeros in range(1, n + 1):
        firsts = [
            min(order.index(bit) for bit in range(zeros)) + 1 for order in itertools.permutations(range(n))
        ]
        law = np.convolve(law, np.bincount(firsts) / len(firsts))
    truth = stats.rv_discrete(values=(range(law.size), law))
    for reduction in ("ones", "full"):
        chain = dl.markov_chain(dl.FILS(), dl.OneMax(n), reduction=reduction)
        question = {"start": "zeros", "unit": "evaluations"}
        assert chain.runtime_variance(**question) == pytest.approx(truth.var(), rel=1e-9)
        assert chain.runtime_quantiles([*LEVELS, 1], **question).tolist() == [*truth.ppf(LEVELS), 16]
        drawn = np.asarray(chain.sample_runtimes(runs=20_000, seed=1, **question), int)
        assert stats.chisquare(np.bincount(drawn)[6:], 20_000 * law[6:17]).pvalue > 1e-4


def test_fils_that_may_get_stuck_has_only_its_lower_quantiles():
    chain = dl.markov_chain(dl.FILS(), dl.Jump(4, 2))
    assert chain.runtime_quantiles([1 / 16, 0.99], unit="evaluations").tolist() == [1, math.inf]
    with pytest.raises(ValueError, match="through its scans"):
        dl.markov_chain(dl.FILS(), dl.OneMax(10**4)).runtime_variance(unit="evaluations")


@pytest.mark.parametrize("boundary", ["reflects", "holds"])
def test_a_long_walk_has_the_quantiles_of_its_cosine_series(boundary):
    """The first has period 2, and the second all but has it."""
    n, holds = 20_000, boundary == "holds"
    walk = from_step(
        lambda i: [(i + 1, 0.5), (max(i - 1, 0) if holds else abs(i - 1), 0.5)], start=0, until=n
    )

    @mpmath.workdps(30)
    def survival(time):
        # Unfolded at its boundary, it is a free walk between two ends.
        width = 2 * n + holds
        angles = [mpmath.pi * k / width for k in (*range(1, 200), *range(width - 200, width)) if k % 2]
        return sum(2 * mpmath.cot(a / 2) * mpmath.sin(a * n) * mpmath.cos(a) ** time for a in angles) / width

    assert_first_times(walk.runtime_quantiles(LEVELS), survival)


@pytest.mark.parametrize("p", [1e-5, 1e-14, 1e-200])
def test_many_equal_waits_add_up_to_a_negative_binomial(p):
    waits = 2500
    found = np.asarray(dl.MarkovChain.on_line([p] * waits, start=0).runtime_quantiles(LEVELS))
    expected = stats.gamma(waits).ppf(LEVELS) / p if p < 1e-10 else waits + stats.nbinom(waits, p).ppf(LEVELS)
    assert found == pytest.approx(expected, rel=1e-10, abs=0)


def test_restarts_after_a_fixed_time():
    cutoff, needed, p = 1000, 4, 1e-5

    def step(state):
        time, wins = state
        return {(0, 0): 1} if time == cutoff - 1 else {(time + 1, wins + 1): p, (time + 1, wins): 1 - p}

    @mpmath.workdps(40)
    def survival(time):
        def fails(trials):
            q = mpmath.mpf(p)
            return sum(math.comb(trials, k) * q**k * (1 - q) ** (trials - k) for k in range(needed))

        return fails(cutoff - 1) ** (time // cutoff) * fails(time % cutoff)

    chain = from_step(step, start=(0, 0), until=lambda state: state[1] == needed)
    assert_first_times(chain.runtime_quantiles(LEVELS), survival, slack=1e-11)


@pytest.mark.parametrize("seed", range(40))
def test_leaping_agrees_with_squaring(seed):
    """Stiff chains with circles of any period, and a trap. Only the choice of the method is forced."""
    rng = np.random.default_rng(seed)
    size = rng.integers(4, 14)
    weights = 10 ** -rng.uniform(3, 8, (size, size)) * (rng.random((size, size)) < 0.2)
    weights[:, -1] += 1e-9
    weights[np.arange(size), rng.integers(size - 2, size=size)] += 1
    weights[np.arange(size), np.arange(size)] += rng.random(size) * (rng.random() < 0.7)
    weights[-2:] = np.eye(size)[-2:]
    chain = dl.MarkovChain(
        sparse.csr_array(weights / weights.sum(axis=1, keepdims=True)), until=size - 1, start=0
    )
    squared = np.asarray(chain.runtime_quantiles(LEVELS))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(quantiles, "MAX_SQUARED_STATES", 0)
        patch.setattr(quantiles, "WORTH_LEAPING", 0)
        assert np.asarray(chain.runtime_quantiles(LEVELS)) == pytest.approx(squared, rel=1e-9, abs=0)


def test_a_leap_is_not_taken_over_what_it_cannot_follow(monkeypatch):
    """A circle of 3000 states with one rare shortcut has no period, but keeps turning for 10^15 steps."""
    monkeypatch.setattr(quantiles, "PATIENCE", 10**8)
    circle = from_step(
        lambda i: {(i + 1) % 3001: 1} if i else {1: 1 - 2e-15, 2: 1e-15, "end": 1e-15}, start=0, until="end"
    )
    with pytest.raises(ValueError, match="still changes quickly"):
        circle.runtime_quantiles(1e-4)
