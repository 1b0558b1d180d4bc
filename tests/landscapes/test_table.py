import numpy as np
import pytest
from oracles import all_strings, assert_kernel_matches_definition, random_walk_over

import driftlab as dl


def test_values_are_listed_in_binary_order_from_the_left():
    table = dl.Table([5, 7, 11, 2])
    assert [table.fitness(x) for x in ("00", "01", "10", "11")] == [5, 7, 11, 2]
    assert [table.is_optimal(x) for x in all_strings(2)] == [False, False, True, False]


def test_kernel_matches_the_definition():
    values = np.random.default_rng(1).integers(-5, 5, 2**7) / 3
    assert_kernel_matches_definition(dl.Table(values), random_walk_over(7))


def test_a_table_of_onemax_has_its_runtime():
    chain = dl.markov_chain(dl.RLS(), dl.Table(all_strings(4).sum(axis=1)))
    assert chain.expected_runtime(start="zeros") == pytest.approx(4 * (1 + 1 / 2 + 1 / 3 + 1 / 4))


def test_a_size_that_is_no_power_of_two_is_refused_with_the_nearest():
    with pytest.raises(ValueError, match=r"not 6; the nearest are 4 and 8"):
        dl.Table(range(6))
