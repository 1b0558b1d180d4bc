import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from oracles import all_strings, assert_follows_law, assert_same_law

import driftlab as dl
from driftlab.genetics import Haploid, Population

RUGGED = dl.Table([0, 2, -1, 3, 1, 0, 5, 2])


def plain_populations(population, landscape, generations, runs, rng):
    """Every individual by itself. Gumbel noise picks each parent in proportion to exp(beta f)."""
    N, n = population.N, landscape.n
    values, places = np.array([landscape.fitness(x) for x in all_strings(n)]), 2 ** np.arange(n)[::-1]
    strings = rng.integers(2, size=(runs, 1, n)).repeat(N, axis=1)
    for _ in range(generations):
        scores = population.beta * values[strings @ places][:, None] + rng.gumbel(size=(runs, N, N))
        strings = np.take_along_axis(strings, scores.argmax(axis=2)[..., None], axis=1)
        strings ^= rng.random(strings.shape) < population.mutation_rate
    return strings, values[strings @ places]


@pytest.mark.parametrize(
    ("population", "generations"),
    [(Population(4, 0.5, 0.1), 4), (Population(3, 1, 0.6), 2), (Population(5, 0.2, 0.005), 30)],
    ids=repr,
)
def test_clones_have_the_law_of_individuals(population, generations):
    N, runs = population.N, 20_000
    paths = population.trajectories(RUGGED, times=generations, runs=runs, observe=["frequencies"], seed=1)
    strings, values = plain_populations(population, RUGGED, generations, runs, np.random.default_rng(1))
    ones = np.rint(N * paths["frequencies"][:, 0])
    assert_same_law(list(map(tuple, ones)), list(map(tuple, strings.sum(axis=1))))
    totals = np.rint(N * paths["mean_fitness"][:, 0])
    assert_same_law(
        list(zip(paths.fitness[:, 0], totals, strict=True)),
        list(zip(values.max(axis=1), values.sum(axis=1), strict=True)),
    )


@pytest.mark.parametrize(("rate", "time"), [(0.03, 15), (1e-4, 2000)])
def test_strings_of_one_bit_are_a_haploid_locus(rate, time):
    paths = Population(50, 0.1, rate).trajectories(dl.OneMax(1), times=time, start=0, runs=10_000, seed=1)
    locus = Haploid(50, [1, np.exp(0.1)], mutation_rate=rate, back_rate=rate)
    law = locus.markov_chain().distribution([time], start=0)[0]
    assert_follows_law(np.rint(50 * paths["mean_fitness"][:, 0]).astype(int), law)


def test_with_the_rarest_mutations_it_jumps_by_exact_fixation_probabilities():
    from scipy.linalg import expm

    N, beta, rate, strings = 8, 0.15, 1e-12, all_strings(3)
    jumps = np.zeros((8, 8))
    for (i, x), (j, y) in itertools.permutations(enumerate(strings), 2):
        if (x != y).sum() == 1:
            locus = Haploid(N, np.exp([beta * RUGGED.fitness(x), beta * RUGGED.fitness(y)]))
            jumps[i, j] = N * locus.markov_chain().absorption_probability(N, start=1)
    paths = Population(N, beta, rate).trajectories(
        RUGGED, times=10**12, start="zeros", runs=20_000, observe="frequencies", seed=1
    )
    law = expm(jumps - np.diag(jumps.sum(axis=1)))[0]
    assert_follows_law((paths["frequencies"][:, 0] @ [4, 2, 1]).astype(int), law)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(1, 200), st.integers(1, 40), st.floats(0, 1e300), st.floats(1e-12, 0.999))
def test_on_onemax_the_mean_fitness_is_the_sum_of_the_frequencies(N, n, beta, rate):
    paths = Population(N, beta, rate).trajectories(
        dl.OneMax(n), times=[7, 0, 3], runs=3, observe=["frequencies"], seed=1
    )
    assert paths["mean_fitness"] == pytest.approx(paths["frequencies"].sum(axis=2))
    assert (paths["mean_fitness"] <= paths.fitness).all()
    assert np.isin(paths["frequencies"][:, 1], [0, 1]).all()


@pytest.mark.parametrize(
    ("typed", "error", "message"),
    [
        ("Population(2.5, 1, 0.1)", ValueError, "N must be a whole number"),
        ("Population(10, -1, 0.1)", ValueError, "beta must be at least 0"),
        ("Population(10, 1, 0)", ValueError, "mutation_rate must be at least 1e-12"),
        ("Population(10, 1, 1)", ValueError, "mutation_rate must lie strictly between"),
        ("small.trajectories(dl.OneMax, times=1)", TypeError, "the class OneMax itself"),
        ("small.trajectories(dl.BinVal(100), times=1)", TypeError, "needs fitness values"),
        ("small.trajectories(ones, times=1, start='01')", ValueError, "start must have n=1000 bits"),
        ("small.trajectories(ones, times=1, observe=['frequency'])", ValueError, "did you mean"),
        ("small.trajectories(ones, times=1, observe=True)", TypeError, "observe must be a list"),
        ("small.trajectories(ones, times=0)['frequencies']", KeyError, "observe="),
        ("small.trajectories(ones, times=range(10**4), observe='frequencies')", ValueError, "memory"),
        ("Population(10**7, 1, 0.1).trajectories(ones, times=1)", ValueError, "the limit is 1,000,000,000"),
        ("Population(10**6, 1, 0.1).trajectories(ones, times=1, workers=8)", ValueError, "workers=8"),
    ],
)
def test_bad_arguments_are_refused(typed, error, message):
    names = {"dl": dl, "Population": Population, "small": Population(10, 1, 0.1), "ones": dl.OneMax(1000)}
    with pytest.raises(error, match=message):
        eval(typed, names)
