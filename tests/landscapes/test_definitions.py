import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from oracles import all_strings, assert_kernel_matches_definition, random_walk_over

import driftlab as dl


@pytest.mark.parametrize(
    ("landscape", "value"),
    [
        (dl.OneMax(5), 3),
        (dl.LeadingOnes(5), 2),
        (dl.Linear([1, 10, 100, 1000, 10000]), 1011),
        (dl.BinVal(5), 1 + 2 + 8),
        (dl.Unitation.from_function(lambda ones: -(ones**2), 5), -9),
    ],
    ids=repr,
)
def test_a_value_by_hand_and_the_optima_by_search(landscape, value):
    assert landscape.fitness("11010") == landscape.fitness([1, 1, 0, 1, 0]) == value
    values = [landscape.fitness(x) for x in all_strings(5)]
    assert [landscape.is_optimal(x) for x in all_strings(5)] == [one == max(values) for one in values]


@pytest.mark.parametrize("family", [dl.OneMax, dl.LeadingOnes, dl.BinVal])
@pytest.mark.parametrize("n", [1, 2, 7, 53, 54, 1000])
def test_kernels_match_their_definitions(family, n):
    assert_kernel_matches_definition(family(n), random_walk_over(n))


@given(st.lists(st.integers(-3, 3).map(lambda k: k / 10) | st.integers(-9, 9), min_size=2, max_size=12))
def test_kernels_with_values_match_their_definitions(values):
    assert_kernel_matches_definition(dl.Linear(values), random_walk_over(len(values), steps=45))
    assert_kernel_matches_definition(dl.Unitation(values), random_walk_over(len(values) - 1, steps=45))


def test_a_linear_fitness_does_not_wander_over_a_long_run():
    linear = dl.Linear(np.random.default_rng(1).exponential(size=50))
    paths = dl.trajectories(dl.RandomWalk(), linear, times=[10**6], runs=5, observe=["bits"], seed=1)
    assert paths.fitness[:, 0].tolist() == [linear.fitness(bits) for bits in paths["bits"][:, 0]]


def test_a_tiny_weight_beside_a_huge_one_still_counts():
    linear = dl.Linear([1e20, 1])
    assert linear.compare("11", "10") == 1
    assert dl.markov_chain(dl.RLS(), linear).stationary_distribution().tolist() == [0, 0, 0, 1]


def test_binval_compares_exactly_at_any_size():
    high, low = "1" + "0" * 1998 + "1", "0" * 1999 + "1"
    assert dl.BinVal(2000).compare(high, low) == 1
    assert dl.BinVal(2000).fitness(high) == 2**1999 + 1


@pytest.mark.parametrize("x", ["1101", "11012", [1, 1, 0, 2, 0], 5])
def test_what_is_no_string_of_n_bits_is_refused(x):
    with pytest.raises(ValueError, match="x must"):
        dl.OneMax(5).fitness(x)
