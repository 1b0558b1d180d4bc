import numpy as np
import pytest
from oracles import all_strings, assert_kernel_matches_definition, assert_runs_follow_chain

import driftlab as dl


def string(n, level, zeros, ones, rng):
    """A string with these leading ones and zeros in its first half, and these ones in its second."""
    half = n // 2
    behind = rng.permutation(np.arange(half - level - 1) >= zeros - 1)
    first = np.concatenate([np.ones(level), [0], behind])[:half]
    return np.concatenate([first, rng.permutation(np.arange(half) < ones)]).astype(np.uint8)


def walk_along_the_borders(n, steps=150):
    """Strings at the edges of every region, each followed by a few mutants."""
    rng, half, walk = np.random.default_rng(n), n // 2, []
    for _ in range(steps):
        zeros = int(np.clip(rng.choice([0, n**0.5, half]) + rng.integers(-1, 3), 0, half))
        level = rng.choice([0, rng.integers(half - zeros + 1), half - zeros]) if zeros else half
        ones = rng.choice([n // 16, 7 * n // 16]) + rng.integers(-1, 3)
        walk.append(string(n, level, zeros, ones, rng))
        walk.append(walk[-1] ^ (np.arange(n) == level) ^ (rng.random(n) < 1 / n))
        walk.append(walk[-1] ^ (rng.random(n) < 2 / n))
    return np.array(walk)


@pytest.mark.parametrize(
    ("level", "zeros", "ones", "fitness", "sets"),
    [
        (32, 0, 0, 262144, {"optimum"}),
        (32, 0, 16, 262144, {"optimum"}),
        (3, 9, 5, 197, set()),
        (3, 9, 27, 219, set()),
        (31, 1, 16, 2000, set()),
        (3, 9, 4, 12288, {"trap", "lower_trap"}),
        (3, 9, 28, 12288, {"trap", "upper_trap"}),
        (23, 9, 32, 94208, {"trap", "upper_trap"}),
        (3, 8, 28, 0, {"ditch"}),
        (24, 8, 4, 0, {"ditch"}),
        (0, 9, 28, 0, {"ditch"}),
    ],
)
def test_values_and_sets_on_both_sides_of_each_border(level, zeros, ones, fitness, sets):
    balance, bits = dl.Balance(64), string(64, level, zeros, ones, np.random.default_rng(1))
    assert balance.fitness(bits) == fitness
    assert {name for name in balance.sets if balance.contains(name, bits)} == sets


@pytest.mark.parametrize("n", [2, 4, 8, 10])
def test_the_optima_are_the_fittest_and_a_trap_beats_the_whole_slope(n):
    balance, strings = dl.Balance(n), all_strings(n)
    fitness = np.array([balance.fitness(x) for x in strings])
    optimal, trapped = (
        np.array([balance.contains(name, x) for x in strings]) for name in ("optimum", "trap")
    )
    assert (optimal == (fitness == fitness.max())).all()
    assert trapped.any() == (n >= 8)
    assert (fitness[trapped] > fitness[~optimal & ~trapped].max()).all()


@pytest.mark.parametrize("n", [2, 4, 10, 16, 18, 30, 64, 100])
def test_kernel_matches_the_definition(n):
    balance, walk = dl.Balance(n), walk_along_the_borders(n)
    assert n < 8 or all(any(balance.contains(name, x) for x in walk) for name in balance.sets)
    assert_kernel_matches_definition(balance, walk)


def test_kernel_matches_the_definition_where_the_optimum_overflows_an_integer():
    n, rng = 2_200_000, np.random.default_rng(1)
    walk = [
        string(n, level, zeros, n // 2, rng) for level, zeros in [(1, 9), (n // 2, 0), (n // 2 - 2001, 2001)]
    ]
    assert_kernel_matches_definition(dl.Balance(n), walk)


def test_observables_are_those_of_the_recorded_strings():
    balance = dl.Balance(20)
    paths = dl.trajectories(
        dl.OnePlusOneEA(), balance, times=range(0, 300, 10), observe=["bits", *balance.observables], seed=1
    )
    a, b = np.split(paths["bits"], 2, axis=-1)
    assert (paths["leading_ones"] == np.cumprod(a, axis=-1).sum(axis=-1)).all()
    assert (paths["first_half_zeros"] == (a == 0).sum(axis=-1)).all()
    assert (paths["second_half_ones"] == b.sum(axis=-1)).all()


def test_runs_follow_the_full_chain():
    assert_runs_follow_chain(dl.OnePlusOneEA(), dl.Balance(8))


def test_runs_end_in_a_trap_as_often_as_the_chain_says():
    model = dl.OnePlusOneEA(), dl.Balance(8)
    runs = dl.runtimes(*model, until=["optimum", "trap"], runs=20_000, seed=1)
    exact = dl.markov_chain(*model).absorption_probability("trap", before="optimum")
    assert (runs.reached("trap") != runs.reached("optimum")).all()
    assert runs.reached("trap").mean() == pytest.approx(
        exact, abs=5 * np.sqrt(exact * (1 - exact) / len(runs))
    )


def test_the_top_of_a_trap_is_left_by_flipping_its_zeros_at_once():
    chain = dl.markov_chain(dl.OnePlusOneEA(), dl.Balance(8))
    assert chain.expected_runtime(start="10001111") == pytest.approx(8**3 * 8 / 7)


@pytest.mark.parametrize(
    ("n", "message"),
    [(63, "not 63; the nearest are 62 and 64"), (1, "at least 2, not 1"), (10**8, "at most")],
)
def test_impossible_sizes_are_refused_with_the_nearest(n, message):
    with pytest.raises(ValueError, match=message):
        dl.Balance(n)
